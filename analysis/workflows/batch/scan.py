"""Reads a simulated system at many couplings, each from a fresh start."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from ....charts.chart import Chart
from ....charts.figure import AxesChoice
from ....daq.simulation.systems import BoardLike, Circuit, find_system
from ....daq.storage.files.paths import PathLike
from ..couplings import MOST_RUNS, USUAL_RESISTORS, parse_resistors
from ..reading import AUTOMATIC, Reading, ReadingSettings
from ..transition.refinement import Step, next_steps
from ..windows import MOST_WINDOW_SAMPLES
from .engine import Progress, run_batch
from .results import Analysis, check_table_path
from .simulation_job import SimulationJob

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, eq=False, repr=False)
class Scan(Analysis):
    """A segment for each run, whose `file` is the system's name."""

    _hidden_columns = ("File", "Segment", "Range")

    @property
    def thresholds(self) -> dict[str, tuple[float, float]]:
        """For each state, the two couplings that bracket its onset: the smaller number first.

        They are in ohms for the circuit, and strengths for the paper's systems.
        """
        return self.transition().thresholds

    def runs(self) -> list[list[Reading]]:
        return [[segment.reading] for segment in self.segments if segment.reading]

    def summary(self) -> str:
        return f"{super().summary()}\n\n{self.transition().table().to_text()}".strip()

    def charts(self) -> tuple[Chart, ...]:
        return self.transition().charts()

    def plot(self, ax: "AxesChoice | None" = None) -> "Figure":
        return self.transition().plot(ax)


def scan_coupling(
    system: str = "circuit",
    settings: ReadingSettings = AUTOMATIC,
    *,
    resistors_ohm: Sequence[float] | None = None,
    strengths: Sequence[float] | None = None,
    samples: int = 100_000,
    repeats: int = 1,
    refine: bool = False,
    seed: int = 0,
    board: BoardLike = None,
    scheduler: str | None = None,
    processes: bool = False,
    out: PathLike | None = None,
    progress: Progress | None = None,
) -> Scan:
    """Simulate and read a system at each coupling, `repeats` times with seeds from `seed` on.

    The circuit takes resistors (from open to 1k, by default) or strengths; the paper's systems
    take strengths. A run that diverges has a line in `failures`. `refine` adds runs that narrow
    each onset to 2%, coming from the weakest coupling, and then look for hysteresis, coming from
    the strongest. The other arguments are those of `simulate` and `analyze_files`, and an
    interrupted scan goes on in the same way.
    """
    model = find_system(system, board)
    if resistors_ohm is not None and strengths is not None:
        raise ValueError("Give `resistors_ohm` or `strengths`, not both.")
    if strengths is not None:
        keyword, couplings = "strength", strengths
    elif isinstance(model, Circuit):
        ohms = parse_resistors(USUAL_RESISTORS) if resistors_ohm is None else resistors_ohm
        keyword, couplings = "resistance_ohm", ohms
    else:
        raise ValueError(f"There is no resistor in {system}. Give `strengths`, such as 0 to 0.2.")
    check_size(len(couplings) * repeats, samples)
    # The part values travel with each run, so the workers need no file.
    parts = model.board if isinstance(model, Circuit) else None
    settings = settings.for_transition()

    def read(keyword: str, steps: Sequence[Step], out: PathLike | None) -> Scan:
        runs = [(step, seed + repeat) for step in steps for repeat in range(repeats)]
        jobs = [
            SimulationJob(index, system, keyword, step, samples, run_seed, parts, settings)
            for index, (step, run_seed) in enumerate(runs)
        ]
        return run_batch(
            jobs, Scan(()), scheduler=scheduler, processes=processes, out=out, progress=progress
        )

    if out is not None:
        check_table_path(out)
    scan = read(keyword, [Step(float(value)) for value in couplings], None if refine else out)
    if not refine:
        return scan
    tried: set[Step] = set()
    while steps := next_steps(scan.runs(), tried):
        tried.update(steps)
        more = read("strength" if parts is None else "resistance_ohm", steps, None)
        scan = replace(
            scan, segments=scan.segments + more.segments, failures=scan.failures + more.failures
        )
    ordered = sorted(scan.segments, key=lambda s: s.strength or -(s.resistance_ohm or 0))
    scan = replace(scan, segments=tuple(replace(s, index=n) for n, s in enumerate(ordered)))
    if out is not None and scan.segments:
        scan.write(out)
    return scan


def check_size(runs: int, samples: int) -> None:
    if not 1 <= runs <= MOST_RUNS:
        raise ValueError(f"A scan takes 1 to {MOST_RUNS:,} runs, not {runs:,}.")
    if not 1 < samples <= MOST_WINDOW_SAMPLES:
        raise ValueError(f"A run takes 2 to {MOST_WINDOW_SAMPLES:,} samples, not {samples:,}.")
