"""Shortens the start and the end of a process that runs nothing but a command.

All of this changes the whole interpreter, so none of it is done to a Python user's program.
"""

import atexit
import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager

# numba imports these only to see whether they are installed. No kernel of ours needs them.
_PROBED_BY_NUMBA = ("scipy.linalg", "cffi", "yaml")

_starting = False


def begin() -> None:
    """Keep the garbage collector from searching the 200 000 lasting objects that imports make."""
    global _starting
    _starting = True
    gc.disable()
    atexit.register(gc.freeze)


def finish(*, with_kernels: bool) -> None:
    """Call this when the options have been parsed, and before any thread starts."""
    global _starting
    if not _starting:
        return
    _starting = False
    if with_kernels:
        load_numba(precompiling=True)
    gc.freeze()
    gc.enable()


def load_numba(*, precompiling: bool) -> None:
    with _hidden(_PROBED_BY_NUMBA):
        from .. import jit
        from . import precompile

        if precompiling:
            precompile.start_when_needed()
        jit.first_kernel()


@contextmanager
def _hidden(modules: tuple[str, ...]) -> Iterator[None]:
    """Make an import of these fail for a while, in every thread."""
    unloaded = [name for name in modules if name not in sys.modules]
    sys.modules.update(dict.fromkeys(unloaded))  # type: ignore[arg-type]
    try:
        yield
    finally:
        for name in unloaded:
            del sys.modules[name]
