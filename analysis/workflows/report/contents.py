"""Analyses the captures of a report, and gathers what it will say of them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from ....daq import Capture
from ...methods.result import VERSION
from ..batch.analyze import analyze_capture
from ..batch.engine import Progress
from ..batch.pool import Task, open_pool
from ..calibration.twin import Twin, predict_transition
from ..reading import Reading, ReadingSettings, board_in_force, with_exponent
from ..transition.transition import Transition
from ..windows import describe_range
from .paper_table import ReportedSegment
from .sections import Section, changes_section, segment_sections

_MOST_DETAILED = 24


@dataclass(frozen=True)
class Contents:
    rows: list[ReportedSegment]
    transition: Transition
    details: list[Section]
    detailed: int
    """How many of the segments the details show."""

    @property
    def readings(self) -> list[Reading]:
        return [row.segment.reading for row in self.rows if row.segment.reading]


def contents_of(
    captures: Sequence[Capture],
    settings: ReadingSettings,
    *,
    chaos: bool,
    model: bool,
    progress: Progress,
) -> Contents:
    """Read every window as `analyze` does, then look further at each segment's typical one."""
    twin = _twin(captures[0], settings) if model else None
    rows = _rows(captures, replace(settings, exponent=False), progress)
    read = {at: row.segment.reading for at, row in enumerate(rows) if row.segment.reading}
    if not read:
        raise ValueError("There are no settled samples to report on. Record longer.")
    evenly = np.linspace(0, len(read) - 1, min(len(read), _MOST_DETAILED)).round().astype(int)
    detailed = np.take([*read], evenly).tolist()
    sections: dict[int, list[Section]] = {}

    def examine(at: int) -> tuple[Reading, list[Section]]:
        reading, capture = read[at], rows[at].capture
        signals = describe_range(capture, reading.start, reading.stop)
        if settings.for_transition().exponent:
            reading = _with_stored_exponent(reading, capture) or with_exponent(reading, signals)
        if at not in detailed:
            return reading, []
        return reading, segment_sections(at + 1, rows[at], reading, signals, chaos)

    def keep(at: int, found: tuple[Reading, list[Section]]) -> None:
        reading, sections[at] = found
        rows[at] = replace(rows[at], segment=rows[at].segment.with_reading(reading))
        progress(len(sections), len(read))

    with open_pool() as pool:
        for at, reading in read.items():
            values = (reading.stop - reading.start) * len(reading.dimensions)
            pool.waiting.append(Task(partial(examine, at), partial(keep, at), values))
        pool.run()
    details = [changes_section(n, one) for n, one in enumerate(captures if chaos else (), start=1)]
    details += [section for at in detailed for section in sections[at]]
    return Contents(rows, Transition.of(*_runs(rows), model=twin), details, len(detailed))


def _rows(
    captures: Sequence[Capture], settings: ReadingSettings, progress: Progress
) -> list[ReportedSegment]:
    rows = [
        ReportedSegment(capture, segment)
        for capture in captures
        for segment in analyze_capture(capture, settings, progress=progress).segments
    ]
    # Files come in the order of their names, and refining steps in none.
    if len(rows) == len(captures) or any(row.segment.approach for row in rows):
        rows.sort(key=lambda row: row.strength or row.segment.strength or 0.0)
    return rows


def _with_stored_exponent(reading: Reading, capture: Capture) -> Reading | None:
    """Take the exponent that a sweep stored, if this version took the very same reading then."""
    for stored in capture.readings:
        same = (stored.start, stored.stop, stored.version) == (reading.start, reading.stop, VERSION)
        if same and stored.settings.get("exponent"):
            then = Reading.from_stored(stored)
            if then.subspace.to_json() == reading.subspace.to_json():
                return replace(
                    reading, exponent=then.exponent, exponent_uncertainty=then.exponent_uncertainty
                )
    return None


def _runs(rows: Sequence[ReportedSegment]) -> list[list[Reading]]:
    """Give each capture's readings, in the order in which they were taken."""
    runs: dict[int, list[Reading]] = {}
    for row in sorted(rows, key=lambda row: row.segment.index):
        if row.segment.reading:
            runs.setdefault(id(row.capture), []).append(row.segment.reading)
    return list(runs.values())


def _twin(capture: Capture, settings: ReadingSettings) -> Twin:
    board = board_in_force(capture.info, settings)
    if board is None:
        raise ValueError("`model` needs a calibration. Give the board's file with `board`.")
    return predict_transition(board)
