"""Gives a command a whole group of options, declared once as a function's parameters."""

import inspect
from collections.abc import Callable
from functools import wraps
from typing import Any, TypeAlias

Command: TypeAlias = Callable[..., None]


def with_options(keyword: str, gather: Callable[..., object]) -> Callable[[Command], Command]:
    """Show `gather`'s parameters in place of the command's `keyword`, which gets its result."""
    added = [p.replace(kind=p.KEYWORD_ONLY) for p in inspect.signature(gather).parameters.values()]

    def decorate(command: Command) -> Command:
        @wraps(command)
        def gathering(**arguments: Any) -> None:
            gathered = gather(**{p.name: arguments.pop(p.name) for p in added})
            command(**arguments, **{keyword: gathered})

        own = [p for p in inspect.signature(command).parameters.values() if p.name != keyword]
        gathering.__dict__["__signature__"] = inspect.Signature(own + added)
        gathering.__annotations__ = {p.name: p.annotation for p in own + added}
        return gathering

    return decorate
