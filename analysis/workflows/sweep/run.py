"""Steps the coupling resistor, records each step into one capture, and reads it."""

from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from threading import Event, Thread
from typing import Literal, TypeAlias

from ....daq import Acquisition, Ending
from ....daq.recording import SweepStep
from ..reading import AUTOMATIC, Approach, Reading, ReadingSettings, read_stretch
from ..transition.refinement import Step, next_steps
from ..windows import LONGEST_WINDOW_SAMPLES
from .confirmation import ResistorWatch
from .plan import SweepPlan

Stage: TypeAlias = Literal["prompting", "settling", "recording", "analysing", "paused", "over"]
_POLL_S = 0.02
# How long the circuits stay at the coupling that a refining step comes from, once it has settled.
_APPROACH_S = 0.3


@dataclass(frozen=True, slots=True)
class SweepProgress:
    """A sweep at one moment. While "prompting", a person fits the resistor and confirms."""

    stage: Stage
    step_index: int
    resistance_ohm: float
    fraction: float = 0.0
    seconds_left: float = 0.0
    """Without the time that a person takes."""
    readings: tuple[Reading, ...] = ()
    problems: tuple[str, ...] = ()
    """Why a recorded step has no reading."""
    steps: int = 0
    """How many are known. Refining adds to them as it goes."""
    refining: bool = False


class Sweep:
    """Runs a plan on an acquisition, which the caller starts and stops.

    Prompts, pauses and settling are not recorded, so each step is one segment of `plan.seconds`.
    A step is analysed while the next is recorded.
    """

    def __init__(
        self,
        acquisition: Acquisition,
        plan: SweepPlan,
        path: str | PathLike[str],
        settings: ReadingSettings = AUTOMATIC,
    ) -> None:
        self.plan = plan
        self._acquisition = acquisition
        self._check_plan()
        self.recording = acquisition.start_recording(path, held=True)
        self._settings = settings.for_transition()
        self._watch = ResistorWatch(acquisition, settings)
        self._progress = SweepProgress(
            "settling", 0, plan.resistors_ohm[0], steps=len(plan.resistors_ohm)
        )
        self._step: SweepStep | None = None
        self._readings: tuple[Reading, ...] = ()
        self._problems: tuple[str, ...] = ()
        self._analyser = ThreadPoolExecutor(1, "twinscope-sweep-analysis")
        self._paused, self._skipped, self._confirmed = Event(), Event(), Event()
        self._aborted: Ending | None = None
        self._thread = Thread(target=self._run, name="twinscope-sweep", daemon=True)

    @property
    def outcome(self) -> Future[Path | None]:
        """The finished capture. `recording.ending` says how the sweep ended."""
        return self.recording.outcome

    @property
    def progress(self) -> SweepProgress:
        progress, step, steps = self._progress, self._step, self._progress.steps
        share = step.recorded_s / step.seconds if step else 0.0
        done = progress.step_index + share
        recording = progress.stage == "settling" and share > 0
        step_s = self.plan.seconds + self._acquisition.coupler.settle_s
        return replace(
            progress,
            stage="recording" if recording else progress.stage,
            fraction=done / steps,
            readings=self._readings,
            problems=self._problems,
            seconds_left=(steps - done) * step_s * (progress.stage != "over"),
        )

    @property
    def confirms_itself(self) -> bool:
        """Whether a board is in force, so that a step by hand begins once it is measured."""
        return self._watch.board is not None

    @property
    def paused(self) -> bool:
        return self._paused.is_set()

    def start(self) -> None:
        self._thread.start()

    def pause(self) -> None:
        """Finish the step under way, then hold."""
        self._paused.set()

    def resume(self) -> None:
        self._paused.clear()

    def skip(self) -> None:
        """Go on to the next resistor, keeping what this step has measured."""
        self._skipped.set()

    def confirm(self) -> None:
        """Say that the resistor asked for is in place."""
        self._confirmed.set()

    def abort(self, reason: str = "The sweep was stopped by the user.") -> None:
        """End now, keeping all that was measured."""
        self._aborted = Ending("stopped", reason)

    def _check_plan(self) -> None:
        for resistance_ohm in self.plan.resistors_ohm:
            self._acquisition.coupler.check(resistance_ohm)

    def _run(self) -> None:
        ending = Ending("finished")
        try:
            for index, step in enumerate(self._steps()):
                self._measure(index, step)
                if (early := self._early_ending()) is not None:
                    ending = early
                    break
        except Exception as error:
            ending = Ending("failed", str(error))
        self._enter("analysing")
        self._analyser.shutdown()
        self.recording.finish(ending)
        self._enter("over")

    def _steps(self) -> Iterator[Step]:
        """Go through the plan, then choose each further step from the readings so far."""
        yield from map(Step, self.plan.resistors_ohm)
        tried: set[Step] = set()
        while self.plan.refine and (steps := next_steps([self._await_readings()], tried)):
            known = len(self.plan.resistors_ohm) + len(tried) + len(steps)
            self._progress = replace(self._progress, steps=known, refining=True)
            tried.add(steps[0])
            yield steps[0]

    def _measure(self, index: int, planned: Step) -> None:
        self._skipped.clear()
        self._step = None
        self._progress = replace(self._progress, step_index=index, resistance_ohm=planned.value)
        if self.paused and not self._wait_in("paused", lambda: not self.paused):
            return
        start = planned.coming_from
        if start is not None and start != planned.value and not self._dwell_at(start):
            return
        if not self._set(planned.value):
            return
        if index == 0:
            # Some couplers learn their range only from their instrument.
            self._check_plan()
        step = self._step = self.recording.record_step(self.plan.seconds, LONGEST_WINDOW_SAMPLES)
        self._wait_in("settling", step.result.done)
        self.recording.end_step()
        self._await_readings()  # So that at most two steps' samples are held.
        self._analyser.submit(self._analyse, index, step, planned.approach)

    def _await_readings(self) -> tuple[Reading, ...]:
        self._enter("analysing")
        self._analyser.submit(lambda: None).result()
        return self._readings

    def _set(self, resistance_ohm: float) -> bool:
        """Return whether the resistor is in place, rather than skipped."""
        self._confirmed.clear()
        self._progress = replace(self._progress, stage="settling", resistance_ohm=resistance_ohm)
        by_hand = self._acquisition.coupler.by_hand
        if not self._wait_in("settling", lambda: self._acquisition.status.info is not None):
            return False
        seen = self._watch.awaiting(resistance_ohm)
        if by_hand and not self._wait_in("prompting", lambda: self._confirmed.is_set() or seen()):
            return False
        setting = self._acquisition.set_resistance(resistance_ohm)
        if not self._wait_in("settling", setting.done):
            return False
        setting.result()
        return True

    def _dwell_at(self, resistance_ohm: float) -> bool:
        if not self._set(resistance_ohm):
            return False
        status, seconds = self._acquisition.status, self._acquisition.coupler.settle_s + _APPROACH_S
        until = status.samples + seconds * ((status.info and status.info.rate_hz) or 1)
        return self._wait_in("settling", lambda: self._acquisition.status.samples >= until)

    def _analyse(self, index: int, step: SweepStep, approach: Approach | None) -> None:
        try:
            stretch, info = step.result.result(), self._acquisition.status.info
            if stretch is not None and info is not None:
                reading = replace(read_stretch(stretch, info, self._settings), approach=approach)
                stored_at = self.recording.store_reading(reading.to_stored())
                self._readings += (reading if stored_at is None else reading.moved_to(stored_at),)
        except Exception as error:
            self._problems += (f"Step {index + 1} is recorded, but has no reading: {error}",)

    def _enter(self, stage: Stage) -> None:
        self._progress = replace(self._progress, stage=stage)

    def _wait_in(self, stage: Stage, done: Callable[[], bool]) -> bool:
        """Return whether `done` came true, rather than a skip or an early end."""
        self._enter(stage)
        while not (self._skipped.is_set() or self._early_ending()):
            if done():
                return True
            self._acquisition.wait(_POLL_S)
        return False

    def _early_ending(self) -> Ending | None:
        stream = self._acquisition.ending
        if stream is not None and stream.status == "finished":
            stream = Ending("failed", "The source ran out of samples before the sweep was over.")
        return self._aborted or self.recording.ending or stream
