"""What a calibration found, and what to do about it."""

import math
from dataclasses import asdict, dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from ....charts.chart import Chart, Series
from ....hardware.board import NOMINAL_VALUES, Board
from ....hardware.values import format_part_value
from ...methods.circuit.equation import Floats
from ...methods.result import Record, Result
from .bring_up import Cure, cures
from .diagnosis import Fault


@dataclass(frozen=True, slots=True)
class FittedNumber:
    """One of an oscillator's six numbers, with its standard error."""

    oscillator: int
    key: str
    name: str
    unit: str
    value: float
    error: float
    design: float
    off: bool
    """It is further from the design than the parts' tolerances allow."""


@dataclass(frozen=True, eq=False, repr=False)
class BoardFit(Result):
    """The circuit's equations, fitted to an uncoupled record."""

    board: Board | None = None
    """It behaves like the measured one. There is none unless the fit `matches`."""
    residual: float = math.nan
    """What the worse oscillator's equation leaves unexplained, as a share of dx/dt."""
    reason: str = ""
    """Why it does not match."""
    numbers: tuple[FittedNumber, ...] = ()
    faults: tuple[Fault, ...] = ()
    unexplained: bool = False
    """An oscillator is too far from the design for a few wrong parts to explain."""
    remarks: tuple[str, ...] = ()
    signals: Floats = field(default_factory=lambda: np.empty((2, 0)))
    """The record, with any inverted channel turned upright."""

    @property
    def matches(self) -> bool:
        return self.board is not None

    @property
    def suspects(self) -> tuple[str, ...]:
        """The parts that may be wrong, likeliest first: up to four for each wrong part."""
        ranked = sorted((n, part) for f in self.faults for n, part in enumerate(f.values))
        return tuple(dict.fromkeys(part for _, part in ranked))

    @cached_property
    def cures(self) -> tuple[Cure, ...]:
        """One for each oscillator that is periodic. The first use simulates the board."""
        return () if self.board is None else cures(self.board, self.signals)

    @property
    def verdict(self) -> tuple[str, ...]:
        if not self.matches:
            return (self.reason,)
        sound = () if self.unexplained else ("No part is out of tolerance.",)
        return (
            f"The equations fit, with a residual of {self.residual:.2%}.",
            *self.remarks,
            *(tuple(map(_blame, self.faults)) or sound),
            *(cure.summary() for cure in self.cures),
        )

    def table(self) -> tuple[list[str], list[list[str]]]:
        headings = ["Oscillator", "Number", "Fitted", "Error", "Design", "Difference", ""]
        rows = [
            [
                str(n.oscillator),
                f"{n.name} ({n.unit})",
                f"{n.value:.4g}",
                f"±{n.error / n.design:.2%}",
                f"{n.design:.4g}",
                f"{n.value / n.design - 1:+z.1%}",
                "off" * n.off,
            ]
            for n in self.numbers
        ]
        return headings, rows

    def summary(self) -> str:
        off = (
            f"Oscillator {n.oscillator}'s {n.name}, is {n.value / n.design - 1:+.0%} off design."
            for n in self.numbers
            if n.off
        )
        return "\n".join((self.verdict[0], *off, *self.verdict[1:]))

    def charts(self) -> tuple[Chart, ...]:
        series = []
        for index in (0, 1) if self.numbers else ():
            own = [n for n in self.numbers if n.oscillator == index + 1]
            values, errors = 100 * np.array([(n.value - n.design, n.error) for n in own]).T
            designs = np.array([n.design for n in own])
            bounds = ((values - 2 * errors) / designs, (values + 2 * errors) / designs)
            at, label = np.arange(len(own)), f"oscillator {index + 1}"
            series.append(Series(label, at, values / designs, index, "points", interval=bounds))
        if not series:
            return ()
        ticks = tuple((float(at), n.name.split(", ")[1]) for at, n in enumerate(own))
        return (Chart("Calibration", "Number", "Off the design (%)", tuple(series), x_ticks=ticks),)

    def to_records(self) -> list[Record]:
        return [asdict(number) for number in self.numbers]

    def to_json(self) -> dict[str, Any]:
        return {
            "matches": self.matches,
            "reason": self.reason or None,
            "residual": self.residual if math.isfinite(self.residual) else None,
            "numbers": self.to_records(),
            "suspects": list(self.suspects),
            "faults": [fault.values for fault in self.faults],
            "periodic": [asdict(cure) for cure in self.cures],
            "remarks": list(self.remarks),
            "board": self.board and self.board.to_json(),
            "version": self.version,
        }


def _blame(fault: Fault) -> str:
    choices = (
        f"{part} is about {format_part_value(part, value, digits=3)}, "
        f"not {format_part_value(part, NOMINAL_VALUES[part])}"
        for part, value in fault.values.items()
    )
    return f"A part is wrong: {'; or '.join(choices)}."
