"""One recording of a running stream: which samples go to the file, and where they lie in it."""

import os
from collections import deque
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from pathlib import Path
from threading import RLock

from .errors import CaptureError
from .recent import RecentSamples, Stretch
from .storage.files.paths import check_new_file
from .storage.files.rescue import fallback_paths
from .storage.hdf5.recorder import Recorder
from .stream import StreamInfo
from .timeline import Cause, Ending, Note, StoredReading

# Readings and notes refer to the recent past, so older spans need not be remembered.
_REMEMBERED_SPANS = 64


class SweepStep:
    """A request for the next `seconds` of settled samples, as one step of a sweep."""

    def __init__(self, seconds: float, keep_samples: int) -> None:
        self.seconds = seconds
        self.recorded_s = 0.0
        self.result: Future[Stretch | None] = Future()
        """The longest unbroken part, or its last `keep_samples`; `None` if nothing came."""
        self._keep_samples = keep_samples
        self._recent = RecentSamples(keep_samples)
        self._longest: Stretch | None = None
        self._segment_start: int | None = None
        self._recorded_samples = 0

    def accept(self, stretch: Stretch, rate_hz: float) -> tuple[Stretch, bool]:
        """Return the part of `stretch` that is wanted, and whether it is the last."""
        lacking = max(1, round(self.seconds * rate_hz)) - self._recorded_samples
        settled = stretch.settled()
        wanted = settled.between(settled.start, settled.start + lacking)
        if len(wanted):
            if wanted.segment.start != self._segment_start:
                self._keep_longest()
                self._segment_start = wanted.segment.start
            self._recent.add(wanted)
            self._recorded_samples += len(wanted)
            self.recorded_s = self._recorded_samples / rate_hz
        return wanted, len(wanted) == lacking

    def end(self) -> None:
        self._keep_longest()
        self.result.set_result(self._longest)

    def _keep_longest(self) -> None:
        newest = self._recent.newest(self._keep_samples)
        if newest is not None and (self._longest is None or len(newest) > len(self._longest)):
            self._longest = newest


@dataclass(slots=True)
class _Span:
    """Stream samples that lie unbroken in the file from `file_start` on."""

    first: Stretch
    stop: int
    file_start: int


class Recording:
    """Made by `Acquisition.start_recording`. Its file is created with the first sample.

    A `held` recording stores only what `record_step` asks for.
    """

    def __init__(self, path: Path, *, held: bool = False) -> None:
        self._path = check_new_file(path)
        self._warning = ""
        self.ending: Ending | None = None
        self.outcome: Future[Path | None] = Future()
        """The finished file, `None` if no sample came, or a `CaptureError`."""
        self._held = held
        self._step: SweepStep | None = None
        self._recorder: Recorder | None = None
        self._rate_hz = 1.0
        self._samples = 0
        self._spans: deque[_Span] = deque(maxlen=_REMEMBERED_SPANS)
        self._early_notes: list[Note] = []
        self._lock = RLock()

    @property
    def active(self) -> bool:
        return self.ending is None

    @property
    def path(self) -> Path:
        """The name that the file is to have. It changes if its folder is moved or removed."""
        return self._recorder.path if self._recorder else self._path

    @property
    def warning(self) -> str:
        """Where the samples go now, if not where they were meant to."""
        return (self._recorder.warning if self._recorder else "") or self._warning

    @property
    def recorded_s(self) -> float:
        return self._samples / self._rate_hz

    @property
    def safe_s(self) -> float:
        """The seconds that a crash or a power cut could no longer take away."""
        return self._recorder.safe_samples / self._rate_hz if self._recorder else 0.0

    @property
    def backlog_s(self) -> float:
        """How far the disk is behind."""
        return self._recorder.backlog_s if self._recorder and self.active else 0.0

    def wait_for_room(self, timeout_s: float) -> bool:
        """Return whether the samples that wait for the disk leave room for more."""
        return self._recorder is None or not self.active or self._recorder.wait_for_room(timeout_s)

    def add(self, stretch: Stretch, info: StreamInfo, age_s: float = 0.0) -> None:
        """Store samples, the last of which came `age_s` ago. It never waits for the disk."""
        with self._lock:
            if not self.active or (self._held and self._step is None):
                return
            self._rate_hz = info.rate_hz or 1.0
            complete = False
            if self._step is not None:
                stretch, complete = self._step.accept(stretch, self._rate_hz)
            try:
                if len(stretch):
                    self._write(stretch, info, age_s)
            except CaptureError as error:
                self.finish(Ending("failed", str(error)))
            if complete:
                self.end_step()

    def record_step(self, seconds: float, keep_samples: int) -> SweepStep:
        with self._lock:
            self.end_step()
            step = self._step = SweepStep(seconds, keep_samples)
            if not self.active:
                self.end_step()
            return step

    def end_step(self) -> None:
        """Stop the step under way, keeping what it has."""
        with self._lock:
            step, self._step = self._step, None
            if step is not None:
                step.end()

    def note(self, note: Note) -> None:
        """Store a note whose `sample` is the stream's, at the nearest recorded sample."""
        with self._lock:
            if not self.active:
                return
            # Between a sweep's steps the user is asked to change the dynamics.
            if note.kind == "change" and not self._span_of(note.sample, note.sample + 1):
                return
            if self._recorder is None:
                self._early_notes.append(replace(note, sample=0))
                return
            span = next((s for s in reversed(self._spans) if s.first.start <= note.sample), None)
            if span is not None:
                sample = span.file_start + min(note.sample, span.stop) - span.first.start
                self._recorder.note(replace(note, sample=sample))

    def store_reading(self, reading: StoredReading) -> int | None:
        """Store a reading if all its samples are in the file, and return its start there."""
        with self._lock:
            span = self._span_of(reading.start, reading.stop)
            if span is None or self._recorder is None or not self.active:
                return None
            shift = span.file_start - span.first.start
            moved = replace(reading, start=reading.start + shift, stop=reading.stop + shift)
            self._recorder.reading(moved)
            return moved.start

    def finish(self, ending: Ending) -> Future[Path | None]:
        """End the recording, and publish its file in the background. The first ending holds."""
        with self._lock:
            if self.active:
                self.ending = ending
                self.end_step()
                closer = ThreadPoolExecutor(1, "twinscope-finish")
                closer.submit(self._publish, ending)
                closer.shutdown(wait=False)
        return self.outcome

    def _span_of(self, start: int, stop: int) -> _Span | None:
        return next((s for s in self._spans if s.first.start <= start and stop <= s.stop), None)

    def _publish(self, ending: Ending) -> None:
        recorder = self._recorder
        try:
            path = recorder.close(ending) if recorder else None
        except Exception as error:
            self.outcome.set_exception(error)
            return
        # The disk may have filled while the last samples were still on their way.
        if recorder is not None and recorder.error is not None:
            self.ending = Ending("failed", str(recorder.error))
            self._samples = recorder.safe_samples
        self.outcome.set_result(path)

    def _write(self, stretch: Stretch, info: StreamInfo, age_s: float) -> None:
        if self._recorder is None:
            self._replace_lost_folder()
            age = timedelta(seconds=age_s + len(stretch) / self._rate_hz)
            self._recorder = Recorder(self.path, info, started=datetime.now().astimezone() - age)
        if self._recorder.error is not None:
            raise self._recorder.error
        last = self._spans[-1] if self._spans else None
        if (
            last
            and last.stop == stretch.start
            and last.first.segment.start == stretch.segment.start
        ):
            last.stop = stretch.stop
        else:
            self._begin_segment(self._recorder, stretch, last)
        self._recorder.write(stretch.volts)
        self._samples += len(stretch)
        while self._early_notes:
            self._recorder.note(self._early_notes.pop(0))

    def _replace_lost_folder(self) -> None:
        """The first sample may come minutes after the name was checked."""
        wanted = self._path
        if not os.access(wanted.parent, os.F_OK):
            self._path = next(iter(fallback_paths(wanted)), wanted)
            self._warning = (
                f"The folder of {wanted} is gone, so the recording goes to {self._path}."
            )

    def _begin_segment(self, recorder: Recorder, stretch: Stretch, last: _Span | None) -> None:
        segment = stretch.segment
        cause: Cause = "start"
        skipped = 0
        if last is not None:
            skipped = stretch.start + stretch.missed_samples - last.stop - last.first.missed_samples
            recoupled = segment.resistance_ohm != last.first.segment.resistance_ohm
            cause = "coupling" if self._held and recoupled else segment.cause
        unsettled = max(0, segment.start + segment.settle_samples - stretch.start)
        recorder.begin_segment(
            replace(segment, cause=cause, settle_samples=unsettled, skipped_samples=skipped)
        )
        self._spans.append(_Span(stretch, stretch.stop, self._samples))
