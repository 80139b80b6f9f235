"""One simulated run of a scan, as a job for the batch engine."""

from dataclasses import dataclass, replace
from typing import Any

from ....daq import Capture, simulate
from ....hardware.board import Board
from ..file_couplings import FileCoupling
from ..reading import Reading, ReadingSettings, read_range
from ..transition.refinement import Step
from ..windows import Window
from .engine import JobPlan
from .results import SegmentAnalysis

_SETTLE_SAMPLES = 4000


@dataclass(frozen=True, slots=True)
class SimulationJob:
    index: int
    system: str
    keyword: str
    step: Step
    samples: int
    seed: int
    board: Board | None
    settings: ReadingSettings
    swept: FileCoupling | None = None
    """What the scan steps, if that is not the coupling."""

    @property
    def name(self) -> str:
        if self.swept:
            return f"{self.swept.quantity} at {self.swept.label}, seed {self.seed}"
        return f"{self.system} at {self.step.value:g}, seed {self.seed}"

    def plan(self) -> JobPlan:
        start = self._simulate(1)
        segment = SegmentAnalysis(
            self.system,
            self.index,
            0,
            self.samples,
            start.rate_hz,
            start.channel_names,
            start.segments[-1].resistance_ohm,
            start.segments[-1].strength,
            seed=self.seed,
            approach=self.step.approach,
            quantity=self.swept.quantity if self.swept else "",
        )
        identity = repr(replace(self, index=0))
        return JobPlan([(segment, [Window(0, 0, self.samples)])], identity)

    def read(self, identity: Any, window: Window) -> Reading:
        if self.step.coming_from is None:
            return read_range(self._simulate(self.samples), settings=self.settings, split=False)
        # It runs at the first coupling, then settles at the second, and only then is read.
        run = self._simulate(self.samples + _SETTLE_SAMPLES)
        return read_range(
            run, run.samples - self.samples, settings=self.settings, split=False
        ).moved_to(0)

    def _simulate(self, samples: int) -> Capture:
        values = [value for value in (self.step.coming_from, self.step.value) if value is not None]
        coupling: dict[str, Any] = {self.keyword: values}
        run = simulate(self.system, samples=samples, seed=self.seed, board=self.board, **coupling)
        return self.swept.applied_to(run) if self.swept else run
