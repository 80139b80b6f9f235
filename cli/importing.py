"""The options for reading other programs' files, given to every command that takes a file."""

from typing import Annotated, Any, Literal, TypeAlias

from typer import Option

from .bundles import with_options

Importing: TypeAlias = dict[str, Any]
"""Keywords for `load`: only those that the user gave."""


def _option(flag: str, text: str) -> Any:
    return Option(flag, help=text, rich_help_panel="Reading other programs' files")


def _importing(
    rate_hz: Annotated[
        float | None, _option("--rate", "Samples a second, for a file with no time base.")
    ] = None,
    time_column: Annotated[
        str | None, _option("--time-column", "The time column, by name or position, or none.")
    ] = None,
    time_unit: Annotated[
        str | None, _option("--time-unit", "Its unit (s, ms, us, ns), or samples to ignore it.")
    ] = None,
    dataset: Annotated[
        str | None, _option("--dataset", "The group or variables of a MAT, NPZ, HDF5 or TDMS.")
    ] = None,
    decimal: Annotated[
        Literal["point", "comma"] | None, _option("--decimal", "The decimal mark of a text file.")
    ] = None,
) -> Importing:
    given = {
        "rate_hz": rate_hz,
        "time_column": time_column,
        "time_unit": time_unit,
        "dataset": dataset,
        "decimal": decimal,
    }
    return {keyword: value for keyword, value in given.items() if value is not None}


with_import_options = with_options("importing", _importing)
