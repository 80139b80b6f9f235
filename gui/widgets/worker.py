"""Runs slow work off the window's thread, and hands the outcome back on it."""

import threading
import traceback
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

from PyQt5.QtCore import QObject, pyqtSignal

from .keywords import in_words

T = TypeVar("T")


class CancelledError(Exception):
    """Raised inside work that nobody is waiting for any more."""


def explain(error: BaseException) -> str:
    """Word an error for the user. One that no user could have caused is also printed in full."""
    if isinstance(error, ValueError | OSError):
        return in_words(str(error))
    traceback.print_exception(error)
    return f"Twinscope met a fault of its own ({type(error).__name__}: {error})."


@dataclass(eq=False)
class _Job:
    work: Callable[[], Any]
    done: Callable[[Any], object]
    failed: Callable[[Exception], object]
    cancelled: bool = False


class Worker(QObject):
    """One job at a time, in order. With `newest_only`, a new job replaces any that still waits."""

    _finished = pyqtSignal(object, object, object)

    def __init__(self, show_error: Callable[[str], object], *, newest_only: bool = False) -> None:
        super().__init__()
        self.progress = 0.0
        self._show_error = show_error
        self._newest_only = newest_only
        self._lock = threading.Lock()
        self._waiting: list[_Job] = []
        self._undelivered: list[_Job] = []
        self._running: _Job | None = None
        self._thread: threading.Thread | None = None
        self._finished.connect(self._deliver)

    @property
    def busy(self) -> bool:
        return bool(self._undelivered)

    def submit(
        self,
        work: Callable[[], T],
        done: Callable[[T], object],
        failed: Callable[[Exception], object] | None = None,
    ) -> None:
        job = _Job(work, done, failed or (lambda error: self._show_error(explain(error))))
        with self._lock:
            if self._newest_only:
                self._undelivered = [
                    other for other in self._undelivered if other not in self._waiting
                ]
                self._waiting.clear()
            self._waiting.append(job)
            self._undelivered.append(job)
            if self._thread is None:
                self._thread = threading.Thread(target=self._run, name="window work", daemon=True)
                self._thread.start()

    def cancel(self) -> None:
        """Drop every job. One that is running ends at its next `report`, and is not delivered."""
        with self._lock:
            for job in self._undelivered:
                job.cancelled = True
            self._undelivered.clear()
            self._waiting.clear()

    def report(self, done: float, total: float = 1.0) -> None:
        """Called by running work to say how far it is, and to be cancelled."""
        self.progress = done / total if total else 0.0
        if self._running is not None and self._running.cancelled:
            raise CancelledError

    def wait(self, timeout_s: float) -> None:
        if (thread := self._thread) is not None:
            thread.join(timeout_s)

    def _run(self) -> None:
        while True:
            with self._lock:
                if not self._waiting:
                    self._thread = self._running = None
                    return
                job = self._running = self._waiting.pop(0)
            self.progress = 0.0
            outcome, fault = None, None
            try:
                outcome = job.work()
            except Exception as error:
                fault = error
            if not job.cancelled:
                self._finished.emit(job, outcome, fault)

    def _deliver(self, job: _Job, outcome: Any, error: Exception | None) -> None:
        if job.cancelled:
            return
        self._undelivered.remove(job)
        if error is None:
            job.done(outcome)
        else:
            job.failed(error)
