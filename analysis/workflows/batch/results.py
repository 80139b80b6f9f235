"""What a batch found: for each segment, what its windows read and how far they agree."""

import json
import math
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Self

from ....charts.chart import Chart
from ....daq.coupling import coupling_label, coupling_record
from ....daq.storage.files.new_file import new_file
from ....daq.storage.files.paths import PathLike, check_new_file
from ....daq.storage.table import write_csv
from ...methods.result import VERSION, Record, Result
from ..reading import Approach, Reading
from ..transition.transition import Transition
from ..views.table import NOTHING, Table, cells, exponent_cell, periods_cell
from ..views.trends import dimensions_chart

if TYPE_CHECKING:
    from ..calibration.twin import Twin

_PER_WINDOW = ("start", "stop", "dimensions", "joint_dimension", "synchrony", "delays", "reasons")
_MOST_CHARTS = 12


@dataclass(frozen=True, eq=False)
class SegmentAnalysis:
    """One segment. Its answer is the one that most of its windows gave."""

    file: str
    index: int
    """From 0, as in `capture.segments`. Tables and JSON give its number, from 1."""
    start: int
    stop: int
    rate_hz: float | None
    channel_names: tuple[str, ...]
    resistance_ohm: float | None = None
    strength: float | None = None
    windows: tuple[Reading, ...] = ()
    seed: int | None = None
    """Of a scan's simulation."""
    approach: Approach | None = None
    """How a refining step came to its coupling."""
    quantity: str = ""
    """The name and unit of what `strength` holds, if another quantity was swept."""

    def with_windows(self, readings: Iterable[Reading]) -> Self:
        return replace(self, windows=tuple(replace(r, approach=self.approach) for r in readings))

    def with_reading(self, reading: Reading) -> Self:
        """Put a fuller reading of the typical window in its place."""
        return self.with_windows(reading if one is self.reading else one for one in self.windows)

    @cached_property
    def reading(self) -> Reading | None:
        """The typical window: the middle one of those with the commonest answer."""
        if not self.windows:
            return None
        dimensions = Counter(window.dimensions for window in self.windows).most_common(1)[0][0]
        alike = [window for window in self.windows if window.dimensions == dimensions]
        answer = Counter(map(_answer, alike)).most_common(1)[0][0]
        alike = [window for window in alike if _answer(window) == answer]
        alike.sort(key=lambda w: j if math.isfinite(j := w.subspace.joint_dimension) else math.inf)
        return alike[(len(alike) - 1) // 2]

    @property
    def problem(self) -> str | None:
        return None if self.windows else "too short: no settled samples to read"

    @property
    def dimensions(self) -> tuple[int | None, ...]:
        return self.reading.dimensions if self.reading else (None,) * len(self.channel_names)

    @property
    def synchrony(self) -> str | None:
        return _answer(self.reading)[1] if self.reading else None

    @property
    def agreement(self) -> float | None:
        """The share of the windows that read the same dimensions and synchronization."""
        answers = [_answer(window) for window in self.windows]
        return answers.count(_answer(self.reading)) / len(answers) if self.reading else None

    @property
    def coupling(self) -> str:
        return coupling_label(self.resistance_ohm, self.strength)

    def to_json(self) -> dict[str, Any]:
        """Give the typical window's reading, the segment's place, and each window in brief."""
        place = self._place(self.start, self.stop)
        if self.reading is None:
            count = len(self.channel_names)
            nothing = {"dimensions": [None] * count, "reasons": [self.problem] * count}
            pair = {"synchrony": None} if count == 2 else {}
            return place | nothing | pair | {"agreement": None, "windows": [], "version": VERSION}
        summary = {
            "agreement": self.agreement,
            "typical_window": self.windows.index(self.reading) + 1,
            "windows": [
                {key: values[key] for key in _PER_WINDOW if key in values}
                for values in map(Reading.to_json, self.windows)
            ],
        }
        return place | self.reading.to_json() | place | summary

    def to_records(self) -> list[Record]:
        """Give a row for each channel in each window."""
        if not self.windows:
            nothing = {"dimension": None, "reason": self.problem, "version": VERSION}
            place = self._place(self.start, self.stop)
            return [place | {"channel": name} | nothing for name in self.channel_names]
        return [
            self._place(window.start, window.stop, window=number) | record
            for number, window in enumerate(self.windows, start=1)
            for record in window.to_records()
        ]

    def rows(self, *, by_window: bool) -> list[dict[str, str]]:
        """Give the table's row, or one for each window."""
        lead = {"File": self.file, "Segment": str(self.index + 1), "Coupling": self.coupling}
        lead["Way"] = "back" * (self.approach == "falling")
        tail = {"Remarks": self.problem} if self.problem else {}
        tail["Seed"] = "" if self.seed is None else str(self.seed)
        found: list[tuple[str, str, Reading | None]]
        if by_window and self.windows:
            found = [(self._span(w.start, w.stop), "", w) for w in self.windows]
        else:
            found = [(self._span(self.start, self.stop), self._tally(), self.reading)]
        return [
            lead | {"Range": at, "Windows": tally} | _findings(reading) | tail
            for at, tally, reading in found
        ]

    def _place(self, start: int, stop: int, **window: int) -> Record:
        return {
            "file": self.file,
            "segment": self.index + 1,
            **window,
            **({} if self.seed is None else {"seed": self.seed}),
            "start": start,
            "stop": stop,
            "start_s": self.rate_hz and start / self.rate_hz,
            "stop_s": self.rate_hz and stop / self.rate_hz,
            "rate_hz": self.rate_hz,
            **coupling_record(self.resistance_ohm, self.strength),
        }

    def _span(self, start: int, stop: int) -> str:
        if self.rate_hz is None:
            return f"samples {start}-{stop}"
        return f"{start / self.rate_hz:.6g}-{stop / self.rate_hz:.6g} s"

    def _tally(self) -> str:
        if len(self.windows) <= 1:
            return ""
        answers = Counter(
            f"{','.join(str(m or NOTHING) for m in dimensions)} {state or ''}".strip()
            for dimensions, state in map(_answer, self.windows)
        )
        if len(answers) == 1:
            return f"all {len(self.windows)} agree"
        said = [f"{count} read {answer}" for answer, count in answers.most_common(4)]
        return "; ".join(said + ["..."] * (len(answers) > 4))


@dataclass(frozen=True, eq=False, repr=False)
class Analysis(Result):
    """The segments of one capture, of many files, or of a scan."""

    segments: tuple[SegmentAnalysis, ...]
    failures: tuple[str, ...] = ()
    """A line for each input that gave no result."""
    remarks: tuple[str, ...] = ()
    """What the importers changed or left out."""
    resumed_windows: int = 0
    by_window: bool = False
    """The user asked for sliding windows, so the table shows each."""
    _hidden_columns: ClassVar[tuple[str, ...]] = ()

    def table(self) -> Table:
        rows = [row for s in self.segments for row in s.rows(by_window=self.by_window)]
        numbered = any(segment.index for segment in self.segments)
        table = Table.of(rows, *self._hidden_columns, *(() if numbered else ("Segment",)))
        quantity = next((s.quantity for s in self.segments if s.quantity), "Coupling")
        return table._replace(headings=[quantity if h == "Coupling" else h for h in table.headings])

    def transition(self, model: "Twin | None" = None) -> Transition:
        """Place the segments against their coupling, and find where each state sets in."""
        return Transition.of(*self.runs(), model=model)

    def runs(self) -> list[list[Reading]]:
        """Give each file's readings, one a segment, in the order in which they were taken."""
        return [[s.reading for s in file if s.reading] for file in self._files()]

    def summary(self) -> str:
        return "\n".join([self.table().to_text(), *self.remarks, *self.failures]).strip()

    def charts(self) -> tuple[Chart, ...]:
        """Chart the dimensions against time, for each of the first twelve files."""
        return tuple(map(_history, self._files()[:_MOST_CHARTS]))

    def to_records(self) -> list[Record]:
        return [record for segment in self.segments for record in segment.to_records()]

    def to_json(self) -> list[dict[str, Any]]:
        transition = self.transition()
        return [
            segment.to_json() | (transition.onsets_at(segment.reading) if segment.reading else {})
            for segment in self.segments
        ]

    def write(self, path: PathLike) -> None:
        """Write a new .csv (the records) or .json file."""
        if check_table_path(path).suffix.lower() == ".csv":
            write_csv(self.to_records(), path)
            return
        with new_file(path) as draft, draft.open("w", encoding="utf-8") as file:
            json.dump(self.to_json(), file, indent=2, allow_nan=False)

    def _files(self) -> list[list[SegmentAnalysis]]:
        files: dict[str, list[SegmentAnalysis]] = {}
        for segment in self.segments:
            files.setdefault(segment.file, []).append(segment)
        return list(files.values())


def check_table_path(path: PathLike) -> Path:
    if Path(path).suffix.lower() not in (".csv", ".json"):
        raise ValueError(f"Cannot tell the format of {path}. End it in .csv or .json.")
    return check_new_file(path)


def _findings(reading: Reading | None) -> dict[str, str]:
    said = cells(reading)
    remarks = {"Remarks": said.pop("Remarks")}
    return said | periods_cell(reading) | exponent_cell(reading) | remarks


def _answer(reading: Reading) -> tuple[tuple[int | None, ...], str | None]:
    return reading.dimensions, reading.state


def _history(segments: list[SegmentAnalysis]) -> Chart:
    title, rate_hz = Path(segments[0].file).name or "History", segments[0].rate_hz
    placed = [((w.start + w.stop) / 2 / (rate_hz or 1), w) for s in segments for w in s.windows]
    return dimensions_chart(title, "Time (s)" if rate_hz else "Sample", placed)
