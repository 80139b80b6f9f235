"""The options for reading other programs' files, given to every command that takes a file."""

import inspect
from collections.abc import Callable
from functools import wraps
from typing import Annotated, Any, Literal, TypeAlias

from typer import Option

Importing: TypeAlias = dict[str, Any]
"""Keywords for `load`: only those that the user gave."""


def _option(flag: str, text: str) -> Any:
    return Option(flag, help=text, rich_help_panel="Reading other programs' files")


_OPTIONS: dict[str, Any] = {
    "rate_hz": Annotated[
        float | None, _option("--rate", "Samples a second, for a file with no time base.")
    ],
    "time_column": Annotated[
        str | None, _option("--time-column", "The time column, by name or position, or none.")
    ],
    "time_unit": Annotated[
        str | None, _option("--time-unit", "The time column's unit: s, ms, us, ns, min, samples.")
    ],
    "dataset": Annotated[
        str | None, _option("--dataset", "Which variables or group of a MAT, NPZ, HDF5 or TDMS.")
    ],
    "decimal": Annotated[
        Literal["point", "comma"] | None, _option("--decimal", "The decimal mark of a text file.")
    ],
}


def with_import_options(command: Callable[..., None]) -> Callable[..., None]:
    """Show the options in place of the command's keyword `importing`, and gather them into it."""

    @wraps(command)
    def gathering(**arguments: Any) -> None:
        given = {name: arguments.pop(name) for name in _OPTIONS}
        command(**arguments, importing={k: v for k, v in given.items() if v is not None})

    own = [p for p in inspect.signature(command).parameters.values() if p.name != "importing"]
    added = [
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation)
        for name, annotation in _OPTIONS.items()
    ]
    gathering.__dict__["__signature__"] = inspect.Signature(own + added)
    gathering.__annotations__ = {p.name: p.annotation for p in own + added}
    return gathering
