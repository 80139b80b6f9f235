"""numba's `njit`, for machines where nothing may be written. Every kernel is compiled by this."""

from collections.abc import Callable
from subprocess import Popen
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])

_njit: Any = numba.njit  # noqa: TID251

precompiler: Popen[bytes] | None = None
"""The process that compiles the neighbour search, if a command has started one."""


def njit(**options: Any) -> Callable[[Function], Function]:
    """Compile without a cache if neither the installation nor the home folder can hold one."""

    def decorate(function: Function) -> Function:
        try:
            kernel = _njit(**options)(function)
        except RuntimeError:
            kernel = _njit(**options | {"cache": False})(function)
        return cast(Function, kernel)

    return decorate


def wait_for_precompiler() -> None:
    """Its kernels are then loaded from the cache. If it failed, they are compiled as usual."""
    if precompiler is not None:
        precompiler.wait()


@njit(cache=True)
def first_kernel() -> None:
    """Do nothing. numba loads the rest of itself at the first call of any kernel."""
