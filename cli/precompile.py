"""Compiles the neighbour search on a second core, while a command compiles its other kernels.

numba compiles one kernel at a time in a process, whatever its threads. So a second process
searches a few points, and leaves the kernels for that in numba's cache.
"""

import atexit
import subprocess
import sys
from contextlib import suppress
from typing import Any

import numba.core.event

from .. import jit
from ..analysis.methods.threads import thread_count

_PROGRAM = """
from twinscope.cli import startup
startup.begin()
startup.load_numba(precompiling=False)
import numpy
from twinscope.analysis.methods.search.neighbors import k_nearest
k_nearest(numpy.random.default_rng(0).random((100, 3)), 2, theiler=0)
"""


def start_when_needed() -> None:
    """Start the process as soon as any kernel proves to be missing from the cache."""
    if thread_count() > 1:
        numba.core.event.register("numba:compile", _CacheMisses())  # type: ignore[no-untyped-call]


class _CacheMisses(numba.core.event.Listener):
    def on_start(self, event: Any) -> None:
        is_cached = event.data["dispatcher"].stats.cache_path is not None
        if is_cached and jit.precompiler is None:
            with suppress(OSError):  # The command then compiles everything itself.
                _start()

    def on_end(self, event: Any) -> None:
        pass


def _start() -> None:
    # -P keeps a user's own random.py, in the working folder, from being imported.
    command, unheard = [sys.executable, "-P", "-c", _PROGRAM], subprocess.DEVNULL
    jit.precompiler = subprocess.Popen(command, stdin=unheard, stdout=unheard, stderr=unheard)
    atexit.register(jit.precompiler.kill)
