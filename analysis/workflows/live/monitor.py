"""The analysis thread: reads the newest window again and again, and watches for changes."""

import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, replace
from threading import Event, Thread
from typing import Literal, Self, TypeAlias

import numpy as np

from ....charts.chart import Chart, Guide
from ....daq import Acquisition, Note, Segment, Status, StreamInfo, Stretch
from ....daq.coupling import coupling_label
from ...methods.changes.detector import ChangeDetector
from ..calibration.measurement import MeasuredCoupling
from ..calibration.steady import steady_part
from ..reading import AUTOMATIC, Reading, ReadingSettings, board_in_force, read_stretch
from ..views.trends import history_chart, trend_columns
from ..windows import LONGEST_WINDOW_SAMPLES
from .knob import KnobFollower, TurnWatch, Visits

_WINDOW_S = 2.0
_WINDOW_SAMPLES = 40_000
# After a change, a first reading is given as soon as this share of the window has filled.
_FIRST_SHARE = 0.25
_HISTORY_READINGS = 4_000
_POLL_S = 0.02

Stage: TypeAlias = Literal["preparing", "settling", "filling", "turning", "reading"]
_STAGE_NOTES: dict[Stage, str] = {
    "preparing": "Preparing the analysis (the first start compiles it)…",
    "settling": "Settling…",
    "filling": "Collecting samples…",
    "turning": "The coupling is changing; turn more slowly, or pause, for a reading…",
    "reading": "",
}


@dataclass(frozen=True, slots=True)
class LiveUpdate:
    """What to show now. Unless the stage is "reading", `reading` is out of date."""

    stage: Stage = "preparing"
    reading: Reading | None = None
    reading_count: int = 0
    time_s: float = 0.0
    """When the reading's last sample was taken. Times here run from the start, gaps included."""
    history: Chart | None = None
    changes_s: tuple[float, ...] = ()
    """When the dynamics changed although no new resistor was entered."""
    error: str = ""
    """Why the last attempt at a reading failed. The recording goes on regardless."""
    measured: MeasuredCoupling | None = None
    """The coupling in the newest tenth of a second, if a board is in force."""
    visited: tuple[Reading, ...] = ()
    """A reading for each coupling on the way so far, in order: the curves against coupling."""

    @property
    def note(self) -> str:
        return self.error or _STAGE_NOTES[self.stage]


class LiveMonitor:
    """Takes a reading at most every `interval_s`, and stores each with the recording.

    `settings` may be replaced at any time. `on_reading` is called on the analysis thread.
    """

    def __init__(
        self,
        acquisition: Acquisition,
        settings: ReadingSettings = AUTOMATIC,
        *,
        interval_s: float = 0.15,
        on_reading: Callable[[Reading], None] | None = None,
    ) -> None:
        self.settings = settings
        self._latest = LiveUpdate()
        self._acquisition = acquisition
        self._interval_s = interval_s
        self._on_reading = on_reading
        self._history = np.empty((0, 0))
        self._marks: deque[Guide] = deque(maxlen=_HISTORY_READINGS)
        self._segment: Segment | None = None
        self._steady_since = 0
        self._watch = _ChangeWatch()
        self._follower = KnobFollower(acquisition, lambda: self.settings)
        self._turns, self._visits = TurnWatch(), Visits()
        self._last_attempt: tuple[int, ReadingSettings] | None = None
        self._stopping = Event()
        self._thread = Thread(target=self._run, name="twinscope-analysis", daemon=True)

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    @property
    def latest(self) -> LiveUpdate:
        latest = replace(
            self._latest, measured=self._follower.measured, visited=self._visits.readings
        )
        resistance_ohm = self._acquisition.status.resistance_ohm
        # The thread may still be busy with the old setting, whose reading must not pass as new.
        if latest.reading is not None and latest.reading.resistance_ohm != resistance_ohm:
            return replace(latest, stage="settling")
        return latest

    def start(self) -> None:
        self._thread.start()
        self._follower.start()

    def clear_curves(self) -> None:
        """Forget the `visited` readings."""
        self._visits = Visits()

    def stop(self, *, wait: bool = True) -> None:
        self._stopping.set()
        self._follower.stop(wait=wait)
        if wait and self._thread.is_alive():
            self._thread.join()

    def finish(self) -> Reading | None:
        """Stop, and end with a reading of the last window, however short it is."""
        self.stop()
        self._attempt(last=True)
        return self._latest.reading

    def _run(self) -> None:
        due = 0.0
        while not self._stopping.wait(max(0.0, due - time.monotonic())):
            began = time.monotonic()
            due = began + (self._interval_s if self._attempt() else _POLL_S)

    def _attempt(self, *, last: bool = False) -> bool:
        """Return whether there was anything to analyse."""
        try:
            return self._step(self._acquisition.status, self.settings, last)
        except Exception as error:
            known = isinstance(error, ValueError)
            message = str(error) if known else f"The analysis failed: {error!r}"
            self._latest = replace(self._latest, error=message)
            return True

    def _step(self, status: Status, settings: ReadingSettings, last: bool) -> bool:
        info = status.info
        if info is None or (status.samples, settings) == self._last_attempt:
            return False
        window = window_samples(status, settings)
        stretch = self._acquisition.newest(window)
        if stretch is None:
            return False
        self._follow_segment(stretch, info)
        settled = stretch.settled()
        enough = 1 if last else min(_FIRST_SHARE * window, _WINDOW_SAMPLES)
        steady, measured, turning = settled.between(self._steady_since, settled.stop), None, False
        if (board := board_in_force(info, settings)) is not None and len(steady) >= enough:
            part, measured = steady_part(steady.volts, info, board, newest=True)
            time_s = _seconds(steady.stop, stretch, info)
            turning = self._turns.turning(measured, whole_window=not part.start, time_s=time_s)
            steady, enough = steady.between(steady.start + part.start, steady.stop), 1
        if turning:
            self._watch.restart_at(settled.stop)
        if changes := self._watch.changes_in(settled):
            for sample in changes:
                self._mark_change(sample, stretch, info)
            return self._step(status, settings, last)
        if len(steady) < enough:
            if self._latest.stage != "preparing":
                changed = stretch.segment.cause == "coupling" or steady.start > settled.start
                self._latest = replace(self._latest, stage="settling" if changed else "filling")
            return False
        self._last_attempt = (stretch.stop, settings)
        if measured is None or measured.steady or last:
            self._publish(read_stretch(steady, info, settings, measured), steady, info)
        else:
            self._latest = replace(self._latest, stage="turning")
        return True

    def _follow_segment(self, stretch: Stretch, info: StreamInfo) -> None:
        before, segment = self._segment, stretch.segment
        self._segment = segment
        if before is None or before.start == segment.start:
            return
        at_s = _seconds(segment.start, stretch, info)
        if segment.cause == "coupling" or segment.resistance_ohm != before.resistance_ohm:
            self._mark(Guide(coupling_label(segment.resistance_ohm), "x", at_s), info)
        elif segment.cause == "gap":
            self._mark(Guide("gap", "x", at_s), info)

    def _mark_change(self, sample: int, stretch: Stretch, info: StreamInfo) -> None:
        settle_samples = round(self._acquisition.coupler.settle_s * (info.rate_hz or 0.0))
        self._steady_since = sample + settle_samples
        at_s = _seconds(sample, stretch, info)
        changes_s = (*self._latest.changes_s, at_s)[-_HISTORY_READINGS:]
        self._latest = replace(self._latest, changes_s=changes_s)
        self._mark(Guide("changed", "x", at_s), info)
        self._acquisition.note(Note(sample, "The dynamics changed here.", "change"))

    def _mark(self, mark: Guide, info: StreamInfo) -> None:
        self._marks.append(mark)
        chart = history_chart(self._history, info.channel_names, self._marks)
        self._latest = replace(self._latest, history=chart)

    def _publish(self, reading: Reading, stretch: Stretch, info: StreamInfo) -> None:
        if (recording := self._acquisition.recording) is not None:
            recording.store_reading(reading.to_stored())
        before, time_s = self._latest, _seconds(reading.stop, stretch, info)
        # The history keeps only the numbers that it draws, and not each reading's curves.
        newest = trend_columns([(time_s, reading)], len(info.channels))
        older = self._history[:, 1 - _HISTORY_READINGS :].reshape(len(newest), -1)
        self._history = np.hstack([older, newest])
        full = before.reading_count >= _HISTORY_READINGS
        while full and self._marks and self._marks[0].value < self._history[0, 0]:
            self._marks.popleft()
        chart = history_chart(self._history, info.channel_names, self._marks)
        count = before.reading_count + 1
        self._visits.add(reading)
        self._latest = LiveUpdate("reading", reading, count, time_s, chart, before.changes_s)
        if self._on_reading is not None:
            self._on_reading(reading)


class _ChangeWatch:
    """Gives the detector each sample once, and starts it anew wherever the samples break."""

    def __init__(self) -> None:
        self._detector: ChangeDetector | None = None
        self._segment_start = self._origin = self._next = self._earliest = 0

    def restart_at(self, sample: int) -> None:
        """Forget the past, and look at nothing before `sample`."""
        self._detector, self._earliest = None, sample

    def changes_in(self, settled: Stretch) -> list[int]:
        settled = settled.between(self._earliest, settled.stop)
        broken = settled.segment.start != self._segment_start or settled.start > self._next
        if self._detector is None or broken:
            self._detector = ChangeDetector()
            self._segment_start = settled.segment.start
            self._origin = self._next = settled.start
        fresh = settled.between(self._next, settled.stop)
        if len(fresh) < len(fresh.volts):
            return []
        self._next = fresh.stop
        return [self._origin + index for index in self._detector.push(fresh.volts)]


def window_samples(status: Status, settings: ReadingSettings) -> int:
    """Size the live window: as asked, or else 2 s, 40 000 samples or a scope's whole record."""
    rate_hz = (status.info and status.info.rate_hz) or 1.0
    if settings.window_s is not None:
        return min(max(1, round(settings.window_s * rate_hz)), LONGEST_WINDOW_SAMPLES)
    automatic = max(round(_WINDOW_S * rate_hz), _WINDOW_SAMPLES, status.block_samples)
    return min(automatic, LONGEST_WINDOW_SAMPLES)


def _seconds(sample: int, stretch: Stretch, info: StreamInfo) -> float:
    return (sample + stretch.missed_samples) / (info.rate_hz or 1.0)
