"""The parts table: every part of the board, its value and the nets on its pins.

The schematic, the SPICE netlist, the parts list and the simulated bench are all made from it.
After a change, run `python -m twinscope.hardware.generate`, and update the layout in KiCad.

References count from 101 in oscillator 1, 201 in oscillator 2, 301 in the coupler, 401 in
the power supply and 501 at the sound card's jack.
"""

import math
from dataclasses import dataclass
from typing import Literal, TypeAlias

from .values import parse_resistance

Kind: TypeAlias = Literal[
    "resistor", "capacitor", "compensation", "bypass", "reservoir", "blocking", "diode", "zener",
    "clamp", "p_mosfet", "n_mosfet", "opamp", "opamp_power", "selector", "jumper", "knob",
    "trimmer", "terminal", "bnc", "jack", "test_point",
]  # fmt: skip

SUPPLY_V = 15.0
HEADROOM_V = 1.5
"""How near its rails a TL074's output can come."""

GROUND, POSITIVE_RAIL, NEGATIVE_RAIL = "GND", "VCC", "VEE"
POSITIVE_INPUT, NEGATIVE_INPUT = "supply_plus", "supply_minus"
"""The supply's terminals, ahead of the protection."""
QUAD_OPAMP_PINS = ((1, 2, 3), (7, 6, 5), (8, 9, 10), (14, 13, 12), (4, 11))
"""Output, − and + of units A to D, then the positive and negative supplies."""
_LETTERED_PINS = {"jack": ("T", "R", "S"), "knob": ("1", "2", "3", "MP")}
"""Tip, ring and sleeve; and a potentiometer's mounting lugs. The names are the footprints'."""


@dataclass(frozen=True, slots=True)
class Part:
    """One part, or one unit of a quad op-amp."""

    reference: str
    kind: Kind
    value: str
    nets: tuple[str | None, ...]
    """In the order of `pins`; `None` is a pin left open. An op-amp's are output, −, +."""
    purpose: str
    unit: int = 1

    @property
    def name(self) -> str:
        """The reference, with its unit's letter if it is an op-amp: U1A."""
        return self.reference + ("ABCDE"[self.unit - 1] if self.kind.startswith("opamp") else "")

    @property
    def pins(self) -> tuple[str, ...]:
        if self.kind in ("opamp", "opamp_power"):
            return tuple(map(str, QUAD_OPAMP_PINS[self.unit - 1]))
        return _LETTERED_PINS.get(self.kind) or tuple(str(n + 1) for n in range(len(self.nets)))


def _resistor(number: int, value: str, start: str, end: str, purpose: str) -> Part:
    return Part(f"R{number}", "resistor", value, (start, end), purpose)


def _capacitor(number: int, value: str, start: str, end: str, purpose: str) -> Part:
    return Part(f"C{number}", "capacitor", value, (start, end), purpose)


def _compensation(number: int, value: str, start: str, end: str, purpose: str) -> Part:
    return Part(f"C{number}", "compensation", value, (start, end), purpose)


def _diode(number: int, *, cathode: str, anode: str, purpose: str) -> Part:
    return Part(f"D{number}", "diode", "1N4148", (cathode, anode), purpose)


def _opamp(name: str, output: str, minus: str, purpose: str, *, plus: str = GROUND) -> Part:
    unit = "ABCD".index(name[-1]) + 1
    return Part(name[:-1], "opamp", "TL074", (output, minus, plus), purpose, unit)


def _oscillator(n: int, *, y_to_x: str) -> tuple[Part, ...]:
    x, y, z, u, w, c = (f"{signal}{n}" for signal in "xyzuwc")
    sum_x, sum_y, sum_z, sum_u, sum_w = (f"sum_{signal}" for signal in (x, y, z, u, w))
    drive, buffered, output = f"drive_{w}", f"buffered_{x}", f"out{n}"
    base = 100 * n
    return (
        _opamp(f"U{n}A", x, sum_x, "x integrator"),
        _resistor(base + 1, y_to_x, y, sum_x, "y into x (the paper's R1)"),
        _resistor(base + 2, "100k", z, sum_x, "z into x"),
        _resistor(base + 3, "1M", c, sum_x, "coupling into x"),
        _resistor(base + 4, "2M", sum_x, x, "x damping"),
        _capacitor(base + 1, "1n", sum_x, x, "x timing"),
        _opamp(f"U{n}B", u, sum_u, "summer"),
        _resistor(base + 5, "10k", x, sum_u, "x into the summer"),
        _resistor(base + 6, "57.6k", f"fixed_{y}", sum_u, "y growth (Rg)"),
        _resistor(base + 7, "10k", sum_u, u, "summer feedback"),
        _opamp(f"U{n}C", y, sum_y, "y integrator"),
        _resistor(base + 8, "100k", u, sum_y, "summer into y"),
        _resistor(base + 9, "4.99M", sum_y, y, "y damping"),
        _capacitor(base + 2, "1n", sum_y, y, "y timing"),
        _opamp(f"U{n + 2}A", drive, sum_w, "rectifier"),
        _resistor(base + 10, "10k", x, sum_w, "x into the rectifier"),
        _resistor(base + 11, "49.9k", NEGATIVE_RAIL, sum_w, "rectifier threshold"),
        _resistor(base + 12, "150k", sum_w, w, "rectifier slope"),
        _diode(base + 1, cathode=drive, anode=w, purpose="conducts above the threshold"),
        _diode(base + 2, cathode=sum_w, anode=drive, purpose="conducts below the threshold"),
        _opamp(f"U{n}D", z, sum_z, "z integrator"),
        _resistor(base + 13, "100k", w, sum_z, "rectifier into z"),
        # A TL074 rectifier lags by about 1.5 µs, which puts oscillator 1 in a period-3 window.
        _compensation(base + 4, "15p", w, sum_z, "cancels the rectifier's lag"),
        _resistor(base + 14, "100k", sum_z, z, "z damping"),
        _capacitor(base + 3, "1n", sum_z, z, "z timing"),
        _opamp(f"U{n + 2}B", buffered, buffered, "output buffer", plus=x),
        _resistor(base + 15, "100", buffered, output, "isolates the cable's capacitance"),
        Part(f"J{base + 1}", "bnc", "BNC", (output, GROUND), "x output"),
    )


def _coupler(*settings: str) -> tuple[Part, ...]:
    taps = tuple(f"tap{position}" for position in range(2, len(settings) + 2))
    return (
        _opamp("U3C", "diff", "diff_minus", "difference amplifier", plus="diff_plus"),
        _resistor(301, "100k", "x1", "diff_minus", "difference amplifier"),
        _resistor(302, "100k", "diff_minus", "diff", "difference amplifier"),
        _resistor(303, "100k", "x2", "diff_plus", "difference amplifier"),
        _resistor(304, "100k", "diff_plus", GROUND, "difference amplifier"),
        _opamp("U4C", "c1", "sum_c1", "coupling gain"),
        _resistor(305, "10k", "sum_c1", "c1", "coupling gain"),
        _compensation(301, "22p", "sum_c1", "c1", "keeps the gain stage stable on long leads"),
        _opamp("U4D", "c2", "sum_c2", "coupling inverter"),
        _resistor(306, "10k", "c1", "sum_c2", "coupling inverter"),
        _resistor(307, "10k", "sum_c2", "c2", "coupling inverter"),
        *(
            _resistor(310 + position, value, "diff", f"tap{position}", "coupling resistor")
            for position, value in enumerate(settings, start=2)
        ),
        _resistor(308, "1k", "product", "tap_product", "multiplier input"),
        Part(
            "SW301",
            "selector",
            "1P12T",
            (None, *taps, "tap_variable", "tap_product", "sum_c1"),
            "coupling selector",
        ),
        Part("J301", "terminal", "DECADE BOX", ("diff", "box"), "decade box"),
        Part("J302", "terminal", "MULTIPLIER", ("diff", "product", GROUND), "multiplier"),
    )


def _power() -> tuple[Part, ...]:
    rails = (POSITIVE_RAIL, NEGATIVE_RAIL)
    above, below = (POSITIVE_RAIL, GROUND), (GROUND, NEGATIVE_RAIL)
    return (
        Part("J401", "terminal", "POWER", (POSITIVE_INPUT, GROUND, NEGATIVE_INPUT), "supply"),
        Part("C409", "reservoir", "10u", above, "supply reservoir"),
        Part("C410", "reservoir", "10u", below, "supply reservoir"),
        *(Part(f"U{n}", "opamp_power", "TL074", rails, "supply pins", 5) for n in range(1, 5)),
        *(
            Part(f"C{401 + index}", "bypass", "100n", nets, "decoupling, one at each supply pin")
            for index, nets in enumerate((above, below) * 4)
        ),
        _opamp("U3D", "spare", "spare", "unused, tied off"),
    )


def _protection() -> tuple[Part, ...]:
    """A diode in each rail would lower the threshold by 2 to 5%; a MOSFET drops millivolts.

    A MOSFET's pins are gate, drain, source, and a diode's are cathode, anode.
    """
    blocks, limits, holds = "blocks a reversed supply", "protects the gate", "holds a missing rail"
    return (
        Part("Q401", "p_mosfet", "IRF9540N", ("gate_p", POSITIVE_INPUT, POSITIVE_RAIL), blocks),
        Part("Q402", "n_mosfet", "IRF540N", ("gate_n", NEGATIVE_INPUT, NEGATIVE_RAIL), blocks),
        _resistor(401, "10k", GROUND, "gate_p", limits),
        _resistor(402, "10k", GROUND, "gate_n", limits),
        Part("D401", "zener", "1N5242B", (POSITIVE_RAIL, "gate_p"), limits),
        Part("D402", "zener", "1N5242B", ("gate_n", NEGATIVE_RAIL), limits),
        Part("D403", "clamp", "1N5819", (POSITIVE_RAIL, GROUND), holds),
        Part("D404", "clamp", "1N5819", (GROUND, NEGATIVE_RAIL), holds),
    )


def _potentiometer(number: int, kind: Kind, value: str, start: str, end: str, purpose: str) -> Part:
    """Clockwise lowers it. The wiper is tied to pin 1, so a dirty track never opens the circuit."""
    frame = (GROUND,) if kind == "knob" else ()
    return Part(f"VR{number}", kind, value, (start, start, end, *frame), purpose)


def _gain_trim(n: int) -> tuple[Part, ...]:
    """With the jumper on pins 2 and 3, 49.9k to 150k takes the place of Rg."""
    fixed, trim, trimmed = (f"{name}_y{n}" for name in ("fixed", "trim", "trimmed"))
    return (
        Part(f"JP{n}01", "jumper", "Rg", (fixed, f"y{n}", trim), "fixed or trimmed Rg"),
        _potentiometer(100 * n + 1, "trimmer", "100k", trim, trimmed, "trims Rg"),
        _resistor(100 * n + 18, "49.9k", trimmed, f"sum_u{n}", "the trimmer's end stop"),
    )


def _coupling_knob() -> tuple[Part, ...]:
    return (
        _potentiometer(301, "knob", "20k", "diff", "turned", "coupling knob"),
        _resistor(309, "1k", "turned", "knob", "the knob's end stop"),
        Part("JP301", "jumper", "POS 11", ("knob", "tap_variable", "box"), "knob or decade box"),
    )


def _sound_divider(n: int) -> tuple[Part, ...]:
    """The capacitor comes first, so that the card's own resistance hardly moves the corner."""
    blocked, line = f"blocked_x{n}", f"line{n}"
    return (
        Part(f"C{n}05", "blocking", "2.2u", (f"buffered_x{n}", blocked), "blocks DC"),
        _resistor(100 * n + 16, "10k", blocked, line, "sound card divider"),
        _resistor(100 * n + 17, "1k", line, GROUND, "sound card divider"),
    )


def _test_points(n: int) -> tuple[Part, ...]:
    return tuple(
        Part(f"TP{100 * n + number}", "test_point", net, (net,), "test point")
        for number, net in enumerate((f"x{n}", f"y{n}", f"z{n}", GROUND), start=1)
    )


CORE_PARTS: tuple[Part, ...] = (
    *_oscillator(1, y_to_x="221k"),
    *_oscillator(2, y_to_x="178k"),
    *_coupler("20k", "18k", "16k", "14k", "12k", "10k", "8.06k", "4.99k", "1k"),
)
"""The two oscillators and the coupler, whose values set the equations."""
PARTS: tuple[Part, ...] = (
    *CORE_PARTS,
    *_coupling_knob(),
    *(part for n in (1, 2) for part in (*_gain_trim(n), *_test_points(n), *_sound_divider(n))),
    Part("J501", "jack", "SOUND CARD", ("line1", "line2", GROUND), "x1 left, x2 right"),
    *_power(),
    *_protection(),
)

COUPLING_RESISTORS = tuple(part for part in PARTS if part.purpose == "coupling resistor")
STANDARD_RESISTORS_OHM = (math.inf, *(parse_resistance(part.value) for part in COUPLING_RESISTORS))
"""The selector's settings, weakest coupling first."""
PAPER_RESISTORS_OHM = (20e3, 18e3, 16e3, 14e3, 12e3)
"""The settings that stand for the five rows of the paper's Table III."""
DEFAULT_RESISTOR_OHM = 20e3
SMALLEST_RESISTOR_OHM = min(STANDARD_RESISTORS_OHM)


_OHM = {part.reference: parse_resistance(part.value) for part in PARTS if part.kind == "resistor"}
_UNIT_STRENGTH_OHM = _OHM["R305"] * _OHM["R102"] / _OHM["R103"]


def coupling_strength(ohm: float) -> float:
    """Return k, the weight of x2 − x1 in the equations, for a coupling resistor: 1k / R."""
    return _UNIT_STRENGTH_OHM / ohm


def coupling_resistance(strength: float) -> float:
    """Return the ohms that give a strength k: infinite, unless k is above zero."""
    return _UNIT_STRENGTH_OHM / strength if strength > 0 else math.inf
