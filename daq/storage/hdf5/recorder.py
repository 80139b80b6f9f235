"""Takes samples from any thread and keeps them safe on the disk, from a thread of its own."""

import atexit
import errno
import os
import threading
from collections import deque
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from time import monotonic

import numpy as np

from ...errors import CaptureError
from ...stream import StreamInfo, Volts
from ...timeline import Ending, Note, Segment, StoredReading
from ..files.paths import PathLike, final_path
from . import layout
from .interrupts import ctrl_c_deferred
from .journal import NoRoomError
from .writer import BATCH_BYTES, CaptureWriter, Entry

COMMIT_INTERVAL_S = 0.2
QUEUE_BYTES = 64 * 2**20
"""Seven minutes of two channels at 20 kS/s, or eight seconds at 1 MS/s."""

_ROW_BYTES = 1024
_IDLE_CHECK_S = 0.5
_ABANDONED = Ending("interrupted", "The program ended without stopping the recording.")
_SHARING_VIOLATION = 32
_CAUSES = {
    errno.ENOSPC: "the disk is full",
    errno.EDQUOT: "the disk quota is used up",
    errno.EFBIG: "the file has reached the largest size allowed on this disk",
}


class Recorder:
    """Records to `run.partial.h5`, which `close` renames to `run.h5`.

    Methods queue and return at once. Once `error` is set, the file holds all that could be
    stored, and further samples are dropped. `wait_for_room` keeps the queue bounded.

    Raises:
        CaptureError: The name is taken, or the file cannot be made.
    """

    def __init__(
        self, path: PathLike, info: StreamInfo, *, started: datetime | None = None
    ) -> None:
        self.path = Path(path).expanduser()
        self.info = info
        self.samples = 0
        """How many samples were handed over: the index that the next one gets."""
        self.safe_samples = 0
        """How many would survive a power cut now."""
        self.error: CaptureError | None = None
        self.warning = ""
        """What has become of a file that someone moved or removed. `path` follows it."""
        self._rescue_failed = False
        self._changed = threading.Condition()
        self._queue: deque[tuple[float, Entry]] = deque()
        self._queued_bytes = 0
        self._storing_since: float | None = None
        self._next_segment: Segment | None = Segment(0, 0)
        self._ending: Ending | None = None
        self._published: Path | None = None
        self._closed = threading.Event()
        with ctrl_c_deferred():
            self._writer = CaptureWriter.create(path, info, started or datetime.now().astimezone())
            threading.Thread(target=self._run, name="twinscope-file", daemon=True).start()
            atexit.register(self._abandon)

    @property
    def backlog_s(self) -> float:
        """How long the oldest thing that is not yet safe has been waiting."""
        with self._changed:
            since = self._storing_since or (self._queue[0][0] if self._queue else None)
        return 0.0 if since is None else monotonic() - since

    def wait_for_room(self, timeout_s: float | None = None) -> bool:
        """Return whether the queue has room for more."""
        with self._changed:
            return self._changed.wait_for(lambda: self._queued_bytes < QUEUE_BYTES, timeout_s)

    def begin_segment(self, segment: Segment) -> None:
        """Start a segment at the next sample, whatever its own `start` and `stop`."""
        with self._changed:
            self._next_segment = segment

    def write(self, volts: Volts) -> None:
        """Append samples of shape (channels, samples)."""
        channels = len(self.info.channels)
        if np.ndim(volts) != 2 or len(volts) != channels:
            raise ValueError(f"Expected shape ({channels}, samples), not {np.shape(volts)}.")
        with self._changed:
            if self._ending is not None:
                raise ValueError(f"The recording {self.path} is closed.")
            if self._next_segment is not None and volts.size:
                segment = replace(self._next_segment, start=self.samples)
                self._put((layout.SEGMENTS, layout.SEGMENTS.to_row(segment)))
                self._next_segment = None
            # A copy, because a caller may use its buffer again before the disk has had it.
            for piece in _pieces(np.array(volts, np.float32), BATCH_BYTES // (4 * channels)):
                self._put(piece)
            self.samples += volts.shape[1]

    def note(self, note: Note) -> None:
        self._put((layout.NOTES, layout.NOTES.to_row(note)))

    def reading(self, reading: StoredReading) -> None:
        self._put((layout.READINGS, layout.READINGS.to_row(reading)))

    def close(self, ending: Ending) -> Path:
        """Store what is queued and publish the file; a second call only returns its name again.

        The name differs from `path` if another file took that meanwhile. If `error` is set, it
        is stored as the reason for the end.

        Raises:
            CaptureError: The file cannot be finished. The message says where the samples are.
        """
        self._end(ending)
        if self._published is None:
            raise CaptureError(str(self.error))
        return self._published

    def _end(self, ending: Ending) -> None:
        with self._changed:
            self._ending = self._ending or ending
            self._changed.notify_all()
        self._closed.wait()
        atexit.unregister(self._abandon)

    def _abandon(self) -> None:
        self._end(_ABANDONED)

    def _put(self, entry: Entry) -> None:
        with self._changed:
            if self.error is None and self._ending is None:
                self._queue.append((monotonic(), entry))
                self._queued_bytes += _size(entry)
                if len(self._queue) == 1 or self._queued_bytes >= BATCH_BYTES:
                    self._changed.notify_all()

    def _run(self) -> None:
        try:
            while (batch := self._next_batch()) is not None:
                if not self._rescue_failed:
                    self._rescue_if_misplaced()
                if batch:
                    self._store(batch)
        except Exception as error:
            self._fail(f"Recording to {self.path} stopped because {_cause(error)}.")
        with self._changed:
            self._changed.wait_for(lambda: self._ending)
        try:
            self._finish()
        finally:
            self._closed.set()

    def _next_batch(self) -> list[Entry] | None:
        """Wait until a commit is due, or for a while. None means that the recording is over."""
        with self._changed:
            self._storing_since = None
            self._changed.wait_for(lambda: self._queue or self._ending, _IDLE_CHECK_S)
            if not self._queue:
                return None if self._ending else []
            self._storing_since = self._queue[0][0]
            self._changed.wait_for(
                lambda: self._queued_bytes >= BATCH_BYTES or self._ending,
                COMMIT_INTERVAL_S - self.backlog_s if self.safe_samples else 0,
            )
            batch, size = [], 0
            while self._queue and size < BATCH_BYTES:
                batch.append(self._queue.popleft()[1])
                size += _size(batch[-1])
            self._queued_bytes -= size
            self._changed.notify_all()
            return batch

    def _store(self, batch: list[Entry]) -> None:
        try:
            self._writer.store(batch)
        except NoRoomError:
            # Store as much of it as fits. If all does, room has been made and the run goes on.
            pieces = [piece for entry in batch for piece in _pieces(entry, layout.CHUNK_SAMPLES)]
            if len(pieces) == 1:
                raise
            self._store(pieces[: len(pieces) // 2])
            self._store(pieces[len(pieces) // 2 :])
        self.safe_samples = self._writer.samples

    def _rescue_if_misplaced(self) -> None:
        if not self._writer.misplaced:
            return
        news = f"{self.path} or its folder was moved or removed."
        self._rescue_failed = not self._writer.rescue()
        if self._rescue_failed:
            self.warning = f"{news} No disk has room for a copy: make room before you stop."
        else:
            self.path = final_path(self._writer.partial)
            self.warning = f"{news} Nothing is lost: the recording goes on as {self.path}."

    def _fail(self, message: str) -> None:
        with self._changed:
            self.error = CaptureError(message)
            self._queue.clear()
            self._queued_bytes, self._storing_since = 0, None
            self._changed.notify_all()

    def _finish(self) -> None:
        assert self._ending is not None
        ending = self._ending if self.error is None else Ending("failed", str(self.error))
        try:
            self._rescue_if_misplaced()
            self._published = self.path.with_name(self._writer.finish(ending).name)
        except Exception as error:
            partial = self._writer.partial
            where = (
                f"What was recorded is in {partial}; `twinscope recover {partial.parent}` "
                "finishes it."
                if os.path.lexists(partial)
                else "Its folder is gone. If the disk or folder turns up, `twinscope recover` it."
            )
            self._fail(f"Cannot finish {self.path} because {_cause(error)}. {where}")


def _size(entry: Entry) -> int:
    return _ROW_BYTES if isinstance(entry, tuple) else entry.nbytes


def _pieces(entry: Entry, samples: int) -> Iterator[Entry]:
    if isinstance(entry, tuple):
        yield entry
    else:
        yield from (entry[:, at : at + samples] for at in range(0, entry.shape[1], samples))


def _cause(error: Exception) -> str:
    if isinstance(error, OSError) and error.errno in _CAUSES:
        return _CAUSES[error.errno]
    if getattr(error, "winerror", None) == _SHARING_VIOLATION:
        return "another program has it open. Nothing is lost; close that program"
    return f"of a fault in writing ({getattr(error, 'strerror', None) or error})"
