"""Reanalyses stored runs segment by segment: one open capture, or any number of files."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from ....daq import Capture
from ....daq.storage.files.paths import PathLike
from ....daq.storage.load import main_channels
from ..file_couplings import Given
from ..reading import AUTOMATIC, Reading, ReadingSettings, read_range
from ..windows import Window
from .engine import JobPlan, Progress, run_batch
from .file_job import FileJob, close_files
from .inputs import find_coupled_inputs
from .results import Analysis
from .selection import EVERYTHING, Selection, plan_capture


def analyze_capture(
    capture: Capture,
    settings: ReadingSettings = AUTOMATIC,
    selection: Selection = EVERYTHING,
    *,
    progress: Progress | None = None,
) -> Analysis:
    """Read every segment of an open capture, on all cores, and keep the readings' curves.

    `progress(done, total)` is called after each window, and may raise to cancel.
    """
    capture = main_channels(capture, selection.channels)
    job = _CaptureJob(str(capture.path or ""), capture, settings, selection)
    template = Analysis((), by_window=selection.window is not None)
    return run_batch([job], template, progress=progress, raising=True)


def analyze_files(
    names: PathLike | Iterable[PathLike],
    settings: ReadingSettings = AUTOMATIC,
    selection: Selection = EVERYTHING,
    *,
    pair: bool = False,
    couplings: Given = "names",
    quantity: str | None = None,
    importing: Mapping[str, Any] | None = None,
    scheduler: str | None = None,
    processes: bool = False,
    out: PathLike | None = None,
    progress: Progress | None = None,
) -> Analysis:
    """Read every segment of many files. After an interruption, the same call goes on.

    Args:
        names: Files, folders and patterns.
        settings: How to analyse.
        selection: Which channels, times and windows.
        pair: Join the files that hold the channels of one recording, by their names.
        couplings: For files that state none: "names" (R12k.csv, 4k7), a table's path, a value
            for each file in order or by name, or `None`. The files are never changed.
        quantity: The name and unit of those values, such as "Rv (kΩ)", if they are not the
            coupling resistor.
        importing: Keywords for `load`.
        scheduler: A Dask scheduler's address. Its workers must see the files at the same paths.
        processes: Allow worker processes, which are faster for hundreds of small files. A script
            then needs the guard `if __name__ == "__main__"`.
        out: A new .csv or .json file for the table.
        progress: Called with the work done and the total; it may raise to interrupt.

    Returns:
        The segments in order. A file that gives no result has a line in `failures`.
    """
    listed = [names] if isinstance(names, str | os.PathLike) else list(names)
    keywords = dict(importing or {})
    inputs, unpaired = find_coupled_inputs(listed, couplings, quantity, pair=pair)
    jobs = [
        FileJob(
            str(path), path.absolute() if scheduler else path, settings, selection, keywords, given
        )
        for path, given in inputs.items()
    ]
    template = Analysis((), failures=tuple(unpaired), by_window=selection.window is not None)
    try:
        return run_batch(
            jobs, template, scheduler=scheduler, processes=processes, out=out, progress=progress
        )
    finally:
        close_files()


@dataclass(frozen=True, slots=True)
class _CaptureJob:
    """A capture that is open already, so that only this process can read it."""

    name: str
    capture: Capture
    settings: ReadingSettings
    selection: Selection

    def plan(self) -> JobPlan:
        return plan_capture(self.capture, self.selection, self.name, self.settings)

    def read(self, identity: None, window: Window) -> Reading:
        return read_range(self.capture, window.start, window.stop, self.settings, split=False)
