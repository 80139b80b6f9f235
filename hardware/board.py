"""One board's part values, and the coefficients of its equations."""

import math
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from typing import Any, NamedTuple, Self

from .parts import COUPLING_RESISTORS, HEADROOM_V, PARTS, SUPPLY_V
from .values import format_resistance, parse_part_value

NOMINAL_VALUES: Mapping[str, float] = {
    part.reference: parse_part_value(part.reference, part.value)
    for part in PARTS
    if part.reference[0] in "RC"
}
"""Ohms or farads, by reference."""


class Oscillator(NamedTuple):
    """The rates, per second, in one oscillator's equations. c is its input from the coupler.

    dx/dt = −x_damping·x − y_into_x·y − z_into_x·z − c_into_x·c
    dy/dt = x_into_y·x + y_growth·y
    dz/dt = w_into_z·slope·max(x − threshold_v, 0) − z_damping·z
    """

    x_damping: float
    y_into_x: float
    z_into_x: float
    c_into_x: float
    x_into_y: float
    y_growth: float
    w_into_z: float
    slope: float
    threshold_v: float
    z_damping: float


class Coupling(NamedTuple):
    """The coupler's outputs: c1 = x1_gain·x1 − x2_gain·x2, and c2 = −inverter_gain·c1."""

    x1_gain: float
    x2_gain: float
    inverter_gain: float


@dataclass(frozen=True)
class Calibration:
    """What a fit to the board's own signals found, beside the part values that stand for it."""

    date: str
    residual: float
    """What the equations left unexplained, as a share of dx/dt."""
    oscillator1: dict[str, tuple[float, float]]
    """Each fitted number and its standard error, for the record."""
    oscillator2: dict[str, tuple[float, float]]
    high_pass_hz: float = 0.0
    """The corner of the inputs' AC coupling."""
    skew_s: float = 0.0
    """How much later x2 is sampled than the instrument says."""
    known_resistor_ohm: float | None = None
    """The coupling resistor that fixed the scale in ohms, if one did."""

    def __post_init__(self) -> None:
        if not 0 <= self.high_pass_hz <= 1000 or not abs(self.skew_s) <= 1e-3:
            raise ValueError("high_pass_hz must be from 0 to 1000, and skew_s within ±0.001")


@dataclass(frozen=True)
class Board:
    """The parts table, with any values that differ on one particular board."""

    changes: Mapping[str, float] = field(default_factory=dict)
    """Ohms or farads, by reference."""
    supply_v: float = SUPPLY_V
    calibration: Calibration | None = None
    """Present if the values were fitted: together they behave like the board, but no single one
    is a measurement of its part."""

    def __post_init__(self) -> None:
        if unknown := sorted(self.changes.keys() - NOMINAL_VALUES.keys()):
            raise ValueError(f"The board has no resistor or capacitor called {unknown[0]}.")

    def __getitem__(self, reference: str) -> float:
        return self.changes.get(reference, NOMINAL_VALUES[reference])

    def with_part(self, reference: str, value: float) -> Self:
        """Return the same board with one resistor (in ohms) or capacitor (in farads) changed."""
        if not value > 0:
            raise ValueError(f"{reference} must be above zero, not {value:g}.")
        return replace(self, changes={**self.changes, reference: float(value)})

    @property
    def description(self) -> str:
        if (fitted := self.calibration) is None:
            count = len(self.changes) + (self.supply_v != SUPPLY_V)
            return f"the design, with {count} of its values changed" if count else "the design"
        ohm = fitted.known_resistor_ohm
        scale = f", scale fixed by {format_resistance(ohm)}" if ohm else ""
        return f"calibrated {fitted.date}, residual {fitted.residual:.1%}{scale}"

    def to_json(self) -> dict[str, Any]:
        changes = {part: v if math.isfinite(v) else "inf" for part, v in self.changes.items()}
        return asdict(replace(self, changes={})) | {"changes": changes}

    @classmethod
    def from_json(cls, values: object) -> Self:
        import msgspec

        return msgspec.convert(values, cls, strict=False)

    @property
    def swing_v(self) -> float:
        """The largest output that an op-amp can give."""
        return self.supply_v - HEADROOM_V

    def oscillator(self, number: int) -> Oscillator:
        """Compute the coefficients of oscillator 1 or 2."""

        def r(position: int) -> float:
            return self[f"R{100 * number + position}"]

        x_farad, y_farad, z_farad = (self[f"C{100 * number + position}"] for position in (1, 2, 3))
        summer_into_y = r(7) / (r(8) * y_farad)
        return Oscillator(
            x_damping=1 / (r(4) * x_farad),
            y_into_x=1 / (r(1) * x_farad),
            z_into_x=1 / (r(2) * x_farad),
            c_into_x=1 / (r(3) * x_farad),
            x_into_y=summer_into_y / r(5),
            y_growth=summer_into_y / r(6) - 1 / (r(9) * y_farad),
            w_into_z=1 / (r(13) * z_farad),
            slope=r(12) / r(10),
            threshold_v=self.supply_v * r(10) / r(11),
            z_damping=1 / (r(14) * z_farad),
        )

    def fitted_ohm(self, resistance_ohm: float) -> float:
        """Return the resistor really fitted at a selector setting; other values pass unchanged."""
        for resistor in COUPLING_RESISTORS:
            if NOMINAL_VALUES[resistor.reference] == resistance_ohm:
                return self[resistor.reference]
        return resistance_ohm

    def coupling(self, resistance_ohm: float) -> Coupling:
        """Compute the coupler's gains with a given coupling resistor."""
        gain = self["R305"] / self.fitted_ohm(resistance_ohm)
        inverting = self["R302"] / self["R301"]
        non_inverting = (1 + inverting) / (1 + self["R303"] / self["R304"])
        return Coupling(gain * inverting, gain * non_inverting, self["R307"] / self["R306"])
