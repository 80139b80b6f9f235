"""Segments in the form of the paper's Table III, with each signal's own dimension m(x)."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ....daq import Capture
from ....hardware.parts import coupling_strength
from ...methods.result import VERSION, Record
from ..batch.results import SegmentAnalysis
from ..views.table import LEGEND, NOTHING, Formula, Table, cells, periods_cell

_CSV_KEYS = (
    "joint_dimension",
    "joint_low",
    "joint_high",
    "synchrony",
    "exponent",
    "method",
    "threshold",
)
# The paper prints 5 (in units of 1e-4) where our k is 0.05; see docs/validation/paper.md.
_PAPER_UNITS_PER_K = 100
_MOST_CHANNEL_COLUMNS = 3


@dataclass(frozen=True)
class ReportedSegment:
    capture: Capture
    segment: SegmentAnalysis

    @property
    def scalar_dimensions(self) -> tuple[int | None, ...]:
        """The dimension that each channel needs when it is taken alone."""
        reading = self.segment.reading
        return self.segment.dimensions if reading is None else reading.subspace.alone

    @property
    def strength(self) -> float | None:
        """The circuit's k: as entered, or as measured if the signals contradict that."""
        reading = self.segment.reading
        ohm = reading.placed_ohm if reading else self.segment.resistance_ohm
        return None if ohm is None else coupling_strength(ohm)

    @property
    def file(self) -> str:
        return Path(self.segment.file).name

    @property
    def remarks(self) -> str:
        segment, windows = self.segment, len(self.segment.windows)
        agreeing = f"{round((segment.agreement or 0) * windows)} of {windows} windows agree"
        way = "on the way back" * (segment.approach == "falling")
        remarks = (
            way,
            segment.problem,
            cells(segment.reading)["Remarks"],
            agreeing * (windows > 1),
        )
        return "; ".join(filter(None, remarks))

    def to_record(self) -> Record:
        segment = self.segment
        shared = segment.reading.to_records()[0] if segment.reading else {}
        return {
            "file": self.file,
            "segment": segment.index + 1,
            "coupling": segment.coupling,
            "strength": segment.strength if self.strength is None else self.strength,
            **{f"m_x{n}": m for n, m in enumerate(self.scalar_dimensions, start=1)},
            **{f"m{n}": m for n, m in enumerate(segment.dimensions, start=1)},
            **{key: shared.get(key) for key in (*_CSV_KEYS, "ratio", "samples", "version")},
            "remarks": self.remarks,
        }


def paper_table(reported: Sequence[ReportedSegment]) -> Table:
    numbers = range(1, max(len(one.scalar_dimensions) for one in reported) + 1)
    several_files = len({one.segment.file for one in reported}) > 1
    quantity = next((one.segment.quantity for one in reported if one.segment.quantity), "Coupling")
    numbered = not several_files or any(one.segment.index for one in reported)
    rows = []
    for one in reported:
        segment, found = one.segment, cells(one.segment.reading)
        row = {"File": one.file * several_files, "No.": str(segment.index + 1) * numbered}
        row |= {quantity: segment.coupling, "Measured": found.pop("Measured")}
        row[Formula("Strength ($10^{-4}$)")] = (
            "" if one.strength is None else f"{_PAPER_UNITS_PER_K * one.strength:.3g}"
        )
        alone, together = found.pop("Alone"), found.pop("Dimensions")
        if len(numbers) > _MOST_CHANNEL_COLUMNS:
            row |= {Formula("$m(x_{i})$"): alone, Formula("$m_{i}$"): together}
        else:
            each = dict(enumerate((str(m or NOTHING) for m in one.scalar_dimensions), start=1))
            row |= {Formula(f"$m(x_{{{n}}})$"): each.get(n, "") for n in numbers}
            row[Formula(f"${', '.join(f'm_{{{n}}}' for n in numbers)}$")] = together
        del found["Remarks"]
        rows.append(row | found | periods_cell(segment.reading) | {"Remarks": one.remarks})
    return Table.of(rows)


def table_note(reported: Sequence[ReportedSegment], method: str) -> str:
    """Say where the table comes from, and how to read it."""
    simulated = [one.capture.info.simulated for one in reported]
    sentences = (
        ("Simulated data." if all(simulated) else "Some data are simulated.") * any(simulated),
        f"Subspace dimensions by multivariate false nearest neighbours: the {method} method of "
        f"Twinscope {VERSION}.",
        "The strength is in the units of Boccaletti et al. (2002), taken as 100 kΩ / R."
        * any(one.strength is not None for one in reported),
        LEGEND.replace("Alone is", "m(x) is"),
    )
    return " ".join(filter(None, sentences))
