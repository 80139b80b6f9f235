"""numba's `njit`, for machines where nothing may be written. Every kernel is compiled by this."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])

_njit: Any = numba.njit  # noqa: TID251


def njit(**options: Any) -> Callable[[Function], Function]:
    """Compile without a cache if neither the installation nor the home folder can hold one."""

    def decorate(function: Function) -> Function:
        try:
            kernel = _njit(**options)(function)
        except RuntimeError:
            kernel = _njit(**options | {"cache": False})(function)
        return cast(Function, kernel)

    return decorate


@njit(cache=True)
def load_numba() -> None:
    """Do nothing. numba loads the rest of itself at the first call of any kernel."""
