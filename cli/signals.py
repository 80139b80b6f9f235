"""Turns Ctrl-C, SIGTERM and a closed terminal into a request to stop."""

import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from threading import Event

INTERRUPTED_STATUS = 130
_TERMINAL_CLOSED = "Stopped because the terminal was closed."
# SIGBREAK is Ctrl-Break on Windows.
_STOP_SIGNALS = {
    "SIGINT": "Stopped by Ctrl-C.",
    "SIGBREAK": "Stopped by Ctrl-Break.",
    "SIGTERM": "Stopped by SIGTERM.",
    "SIGHUP": _TERMINAL_CLOSED,
}
_CTRL_CLOSE_EVENT = 2


@contextmanager
def heeding_signals(on_stop: Callable[[str], None]) -> Iterator[None]:
    """Have Ctrl-C and its kin call `on_stop` with the reason, instead of ending the program."""
    reasons = {getattr(signal, n): why for n, why in _STOP_SIGNALS.items() if hasattr(signal, n)}

    def heed(number: int, _: object) -> None:
        on_stop(reasons[number])

    with ExitStack() as undo:
        for number in reasons:
            # A run under nohup must outlive its terminal.
            if number.name != "SIGHUP" or signal.getsignal(number) != signal.SIG_IGN:
                undo.callback(signal.signal, number, signal.signal(number, heed))
        if sys.platform == "win32":
            undo.enter_context(_heeding_console_close(on_stop))
        yield


if sys.platform == "win32":

    @contextmanager
    def _heeding_console_close(on_stop: Callable[[str], None]) -> Iterator[None]:
        """Windows ends the program as soon as this handler returns, or after five seconds."""
        import ctypes

        finished = Event()

        def heed(event: int) -> bool:
            if event != _CTRL_CLOSE_EVENT:
                return False
            on_stop(_TERMINAL_CLOSED)
            return finished.wait()

        handler = ctypes.WINFUNCTYPE(ctypes.c_int, ctypes.c_uint)(heed)
        ctypes.windll.kernel32.SetConsoleCtrlHandler(handler, True)
        try:
            yield
        finally:
            finished.set()
            ctypes.windll.kernel32.SetConsoleCtrlHandler(handler, False)
