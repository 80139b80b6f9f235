"""The axis of what was swept: the strength with the resistor beside it, or another quantity."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from ....charts.chart import Chart, Ticks
from ....hardware.parts import coupling_resistance, coupling_strength
from ....hardware.values import format_resistance
from ..reading import Reading

# The least room between the labels of ticks, as a share of the axis.
_TICK_GAP = 0.125
_WIDEST_LINEAR = 5
# Resistors that span less than these ratios also get ticks of one, two and three digits.
_SPANS_FOR_DIGITS = (10, 3, 1.3)


@dataclass(frozen=True, slots=True)
class Swept:
    """The quantity that was swept: the resistor, a model's coupling constant, or the user's."""

    by_resistor: bool
    quantity: str = ""

    @classmethod
    def of(cls, reading: Reading) -> Self | None:
        if reading.placed_ohm is not None:
            return cls(True)
        return None if reading.strength is None else cls(False, reading.quantity)

    def place(self, reading: Reading) -> float:
        """Give a reading's x: the strength, for a resistor."""
        ohm = reading.placed_ohm
        return (reading.strength or 0.0) if ohm is None else coupling_strength(ohm)

    def value(self, x: float) -> float:
        return float(f"{coupling_resistance(x):.12g}") if self.by_resistor else x

    def text(self, x: float) -> str:
        return format_resistance(self.value(x)) if self.by_resistor else f"{x:.4g}"

    def frame(self, places: Sequence[float]) -> Chart:
        """Make an empty chart, whose x axis suits readings at these places."""
        label = self.quantity or f"Coupling strength {'k' if self.by_resistor else 'ε'}"
        chart, distinct = Chart("", label, "", ()), np.unique(places)
        if distinct.size < 2:
            top = tuple((float(x), self.text(x)) for x in distinct)
        else:
            chart = _with_knee(chart, distinct.tolist())
            top = _spread(chart, _resistor_places(distinct[0], distinct[-1]), distinct)
            top = tuple((x, self.text(x)) for x, _ in top)
        if not self.by_resistor:
            return chart
        return replace(chart, top_label="Coupling resistor (Ω)", top_ticks=top)


def _with_knee(chart: Chart, places: list[float]) -> Chart:
    """Keep a few strong couplings from crowding all the others into a corner."""
    middle, last = float(np.median(places)), places[-1]
    if places[0] < 0 or len(places) < 3 or last < _WIDEST_LINEAR * middle:
        return chart
    knee, *beyond = _round_numbers(0.8 * middle, last)
    label = f"{chart.x_label} (logarithmic above {knee:g})"
    chart = replace(chart, x_knee=knee, x_label=label)
    linear = [0.0, knee, knee / 2, *([knee / 4, 3 * knee / 4] * (f"{knee:e}"[0] == "2"))]
    wanted = [x for x in (*linear, *beyond[::-1]) if places[0] <= x <= last]
    return replace(chart, x_ticks=_spread(chart, wanted, places))


def _resistor_places(weakest: float, strongest: float) -> list[float]:
    """List the strengths of round resistors within the range, the roundest first."""
    least = coupling_resistance(strongest)
    most = coupling_resistance(max(weakest, strongest / 100))
    ohms = _round_numbers(least, most)
    ohms.sort(key=lambda ohm: f"{ohm:e}"[0] != "1")
    for digits in range(1, 1 + sum(most < span * least for span in _SPANS_FOR_DIGITS)):
        ohms += [float(f"{ohm:.{digits}g}") for ohm in np.geomspace(least, most, 60)]
    places = (0.0, *map(coupling_strength, ohms))
    return [x for x in places if weakest * (1 - 1e-9) <= x <= strongest * (1 + 1e-9)]


def _round_numbers(low: float, high: float) -> list[float]:
    powers = range(math.floor(math.log10(low)), math.floor(math.log10(high) + 1e-9) + 1)
    numbers = (float(f"{digit}e{power}") for power in powers for digit in (1, 2, 5))
    return [number for number in numbers if low * (1 - 1e-9) <= number <= high * (1 + 1e-9)]


def _spread(chart: Chart, wanted: Iterable[float], places: Iterable[float]) -> Ticks:
    """Take each wanted tick in turn, if it keeps clear of those already taken."""
    gap = _TICK_GAP * np.ptp(chart.x_position([*places]))
    taken: dict[float, float] = {}
    candidates = [*dict.fromkeys(wanted)]
    for x, at in zip(candidates, chart.x_position(candidates).tolist(), strict=True):
        if all(abs(at - other) >= gap for other in taken.values()):
            taken[x] = at
    return tuple((x, f"{x:g}") for x in sorted(taken))
