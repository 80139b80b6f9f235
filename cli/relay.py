"""Standard output and error that can neither hold up nor end a recording."""

import io
import os
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from queue import Full, Queue
from threading import Thread
from typing import Any

_MOST_WAITING_WRITES = 10_000
_POLL_S = 0.01
_HURRIED_WAIT_S = 1.0


class Relay(io.RawIOBase):
    """Writes from a thread of its own, so that a write neither waits nor raises."""

    def __init__(self, stream: io.TextIOWrapper) -> None:
        self.name = getattr(stream, "name", "")
        self.error: OSError | None = None
        """Why nothing more is written: the pipe or terminal is closed, or the disk is full."""
        # Unbuffered, since Python aborts at exit if the thread then holds the buffer's lock.
        self._target: Any = getattr(stream.buffer, "raw", stream.buffer)
        self._waiting: Queue[bytes] = Queue(_MOST_WAITING_WRITES)
        Thread(target=self._run, name="twinscope-output", daemon=True).start()

    @property
    def busy(self) -> bool:
        return self._waiting.unfinished_tasks > 0

    def writable(self) -> bool:
        return True

    def isatty(self) -> bool:
        return bool(self._target.isatty())

    def fileno(self) -> int:
        return int(self._target.fileno())

    def write(self, data: bytes) -> int:  # type: ignore[override]
        with suppress(Full):
            self._waiting.put_nowait(bytes(data))
        return len(data)

    def _run(self) -> None:
        while True:
            data = self._waiting.get()
            try:
                while data and self.error is None:
                    # A pipe that another program has made non-blocking gives None when full.
                    if not (written := self._target.write(data)):
                        time.sleep(_POLL_S)
                    data = data[written or 0 :]
            except OSError as error:
                self.error = error
            self._waiting.task_done()


@contextmanager
def relayed_output(hurry: Callable[[], object]) -> Iterator[dict[str, Relay]]:
    """Put relays behind "stdout" and "stderr". At the end, wait for them unless told to hurry."""
    streams = {name: getattr(sys, name) for name in ("stdout", "stderr")}
    relays: dict[str, Relay] = {}
    for name, stream in streams.items():
        if not isinstance(stream, io.TextIOWrapper):
            continue
        with suppress(OSError):
            stream.flush()
        # Lines for one terminal or file share a relay, which keeps them in order.
        shared = next((relays[other] for other in relays if _same(streams[other], stream)), None)
        relay = relays[name] = shared or Relay(stream)
        text = _Text(relay, stream.encoding, stream.errors, write_through=True)
        setattr(sys, name, text)
    try:
        yield relays
    finally:
        patience_s = _HURRIED_WAIT_S
        while patience_s > 0 and any(relay.busy for relay in relays.values()):
            time.sleep(_POLL_S)
            patience_s -= _POLL_S if hurry() else 0
        for name, relay in relays.items():
            if not relay.busy and relay.error is None:  # Else a later print would block or raise.
                setattr(sys, name, streams[name])


class _Text(io.TextIOWrapper):
    def close(self) -> None:
        """Leave the relay open, since the other stream may share it."""


def _same(first: io.TextIOWrapper, second: io.TextIOWrapper) -> bool:
    # Windows gives every pipe and console the same number, 0.
    with suppress(OSError):
        one, other = (os.fstat(stream.fileno()) for stream in (first, second))
        return os.path.samestat(one, other) and (one.st_ino > 0 or first.isatty() & second.isatty())
    return False
