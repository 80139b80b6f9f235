"""Keeps Ctrl-C out of HDF5, which calls back into Python and must meet no exception there."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import FrameType


@contextmanager
def ctrl_c_deferred() -> Iterator[Callable[[], None]]:
    """Hold a Ctrl-C back until the block ends, or calls the function that it is given."""
    handler = signal.getsignal(signal.SIGINT)
    if threading.current_thread() is not threading.main_thread() or not callable(handler):
        yield lambda: None
        return
    pending: list[FrameType | None] = []

    def heed() -> None:
        if pending:
            pending.clear()
            handler(signal.SIGINT, None)

    signal.signal(signal.SIGINT, lambda _, frame: pending.append(frame))
    try:
        yield heed
    finally:
        signal.signal(signal.SIGINT, handler)
        heed()
