"""Takes captures, files or simulations through a pool: plan each, read its windows, collect."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, Protocol, TypeAlias, TypeVar

from ....daq.storage.files.paths import PathLike
from ...methods.result import VERSION
from ..reading import Reading
from ..windows import Window
from .checkpoint import Checkpoint, discard_stale_checkpoints
from .pool import Pool, Task, open_pool
from .results import Analysis, SegmentAnalysis, check_table_path

Progress: TypeAlias = Callable[[int, int], object]
"""Gets the work done and the total. It may raise, to interrupt."""
Parts: TypeAlias = Sequence[tuple[SegmentAnalysis, Sequence[Window]]]
"""Each segment, as yet unread, with the windows that cover it."""
_Value = TypeVar("_Value")
_Analysis = TypeVar("_Analysis", bound=Analysis)

_PROGRESS_STEPS = 1000
_SHORT_WINDOW_VALUES = 250_000
_INPUTS_WORTH_PROCESSES = 100


@dataclass(frozen=True, slots=True)
class JobPlan:
    parts: Parts
    identity: Any = None
    """All that a reading depends on, in JSON's values, which names its checkpoint. With `None`
    there is no checkpoint, and the readings keep their curves."""
    remarks: tuple[str, ...] = ()
    sole_reading: Reading | None = None
    """The reading of an input that is one short window, taken while it was open."""


class Job(Protocol):
    """One input. It is sent to the workers, which call these."""

    @property
    def name(self) -> str: ...
    def plan(self) -> JobPlan: ...
    def read(self, identity: Any, window: Window) -> Reading: ...


@dataclass
class _JobProgress:
    job: Job
    plan: JobPlan | None = None
    readings: dict[Window, Reading] = field(default_factory=dict)
    windows: int = 0
    failure: str | None = None

    @property
    def steps_done(self) -> int:
        if self.failure or (self.plan and not self.windows):
            return _PROGRESS_STEPS
        return _PROGRESS_STEPS * len(self.readings) // max(self.windows, 1)


def run_batch(
    jobs: Sequence[Job],
    template: _Analysis,
    *,
    scheduler: str | None = None,
    processes: bool = False,
    out: PathLike | None = None,
    progress: Progress | None = None,
    raising: bool = False,
) -> _Analysis:
    """Fill `template` with the jobs' results, in their order, and write it to `out`.

    A job's fault becomes a line of `failures`, unless `raising`.
    """
    if out is not None:
        check_table_path(out)
    discard_stale_checkpoints()
    with open_pool(scheduler, processes=processes and len(jobs) >= _INPUTS_WORTH_PROCESSES) as pool:
        batch = _Batch(jobs, pool, progress, raising)
        pool.run()
    done = [
        (entry.plan, entry.readings) for entry in batch.entries if entry.plan and not entry.failure
    ]
    found = replace(
        template,
        segments=tuple(
            segment.with_windows(readings[window] for window in windows)
            for plan, readings in done
            for segment, windows in plan.parts
        ),
        failures=(*template.failures, *(e.failure for e in batch.entries if e.failure)),
        remarks=tuple(remark for plan, _ in done for remark in plan.remarks),
        resumed_windows=batch.resumed_windows,
    )
    if out is not None and found.segments:
        found.write(out)
    # The checkpoints stay until the results are written.
    for checkpoint in batch.checkpoints.values():
        checkpoint.discard()
    return found


class _Batch:
    def __init__(
        self, jobs: Sequence[Job], pool: Pool, progress: Progress | None, raising: bool
    ) -> None:
        self.entries = [_JobProgress(job) for job in jobs]
        self.checkpoints: dict[str, Checkpoint] = {}
        self.resumed_windows = 0
        self._pool, self._progress, self._steps_done = pool, progress, 0
        self._raising = raising
        pool.waiting.extend(
            self._task(entry, partial(_plan, entry.job), partial(self._planned, entry))
            for entry in self.entries
        )

    def _task(
        self,
        entry: _JobProgress,
        work: Callable[[], _Value],
        then: Callable[[_Value], None],
        values: int = 0,
    ) -> Task:
        def arrived(outcome: _Value | str) -> None:
            before = entry.steps_done
            if not isinstance(outcome, str):
                then(outcome)
            elif entry.failure is None:
                entry.failure = outcome
            self._steps_done += entry.steps_done - before
            if self._progress is not None:
                self._progress(self._steps_done, _PROGRESS_STEPS * len(self.entries))

        guarded = work if self._raising else partial(_attempt, work, entry.job.name, VERSION)
        lost = f"{entry.job.name}: its worker died twice, perhaps for lack of memory."
        return Task(guarded, arrived, values, partial(arrived, lost))

    def _planned(self, entry: _JobProgress, plan: JobPlan) -> None:
        checkpoint = None if plan.identity is None else Checkpoint(plan.identity)
        kept = checkpoint.readings() if checkpoint else {}
        # A copy of an earlier file shares that file's checkpoint, and does not count as resumed.
        resuming = (
            checkpoint is not None
            and self.checkpoints.setdefault(checkpoint.name, checkpoint) is checkpoint
        )
        tasks = []
        for segment, windows in plan.parts:
            for window in windows:
                keep = partial(_keep, entry, checkpoint, window)
                if reading := kept.get((window.start, window.stop)):
                    entry.readings[window] = reading
                    self.resumed_windows += resuming
                elif plan.sole_reading is not None:
                    keep(plan.sole_reading)
                else:
                    work = partial(entry.job.read, plan.identity, window)
                    values = len(window) * len(segment.channel_names)
                    tasks.append(self._task(entry, work, keep, values))
        entry.plan, entry.windows = plan, len(tasks) + len(entry.readings)
        # Ahead of the files not yet opened, so that only a few are open at a time.
        self._pool.waiting.extendleft(reversed(tasks))


def _keep(
    entry: _JobProgress, checkpoint: Checkpoint | None, window: Window, reading: Reading
) -> None:
    if checkpoint is not None:
        checkpoint.add(stored := reading.to_stored())
        reading = Reading.from_stored(stored)  # As a resumed batch would have it: without curves.
    entry.readings[window] = reading


def _plan(job: Job) -> JobPlan:
    """Read a small input at once, so that no second worker has to open it."""
    plan = job.plan()
    windows = [(w, len(segment.channel_names)) for segment, found in plan.parts for w in found]
    if len(windows) != 1 or Checkpoint(plan.identity).exists():
        return plan
    ((window, channels),) = windows
    if len(window) * channels > _SHORT_WINDOW_VALUES:
        return plan
    return replace(plan, sole_reading=job.read(plan.identity, window))


def _attempt(work: Callable[[], _Value], name: str, version: str) -> _Value | str:
    """Run in a worker. A fault comes back as a line of text, and stops only its own input."""
    if version != VERSION:
        return f"{name}: a worker has Twinscope {VERSION}, not {version}. Install the same on all."
    try:
        return work()
    except (ValueError, OSError) as error:
        return str(error) if name in str(error) else f"{name}: {error}"
    except Exception as error:
        return f"{name}: the analysis failed with {error!r}."
