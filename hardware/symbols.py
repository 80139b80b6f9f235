"""Our own schematic symbols, in KiCad's format.

Everything is drawn in grid steps of 1.27 mm, with y pointing down as it does on the sheet.
"""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, TypeAlias

from .parts import POSITIVE_INPUT, QUAD_OPAMP_PINS, Part

LIBRARY = "twinscope"
_GRID_MM = 1.27

Point: TypeAlias = tuple[float, float]
Align: TypeAlias = Literal["left", "center", "right"]
Side: TypeAlias = Literal["left", "bottom", "right", "top"]
_PIN_ANGLES: dict[Side, int] = {"left": 0, "bottom": 90, "right": 180, "top": 270}


@dataclass(frozen=True, slots=True)
class Pin:
    number: int | str
    at: Point
    side: Side
    length: float
    electrical: str = "passive"


@dataclass(frozen=True, slots=True)
class Unit:
    """What is placed on the sheet in one go, and where its reference and value are written."""

    shapes: tuple[str, ...]
    pins: tuple[Pin, ...]
    reference_at: tuple[Point, Align]
    value_at: tuple[Point, Align]


@dataclass(frozen=True, slots=True)
class Symbol:
    name: str
    prefix: str
    units: tuple[Unit, ...]
    numbered_pins: bool = False

    def definition(self, name: str) -> str:
        lines = [
            f"(symbol {quoted(name)}{' (power)' if self.prefix.startswith('#') else ''}",
            "  (pin_names (hide yes))"
            + ("" if self.numbered_pins else " (pin_numbers (hide yes))"),
            "  (exclude_from_sim no) (in_bom yes) (on_board yes)",
        ]
        first = self.units[0]
        for key, text, ((x, y), align) in (
            ("Reference", self.prefix, first.reference_at),
            ("Value", self.name, first.value_at),
        ):
            lines.append("  " + field(key, text, (x, -y), align, hidden=text.startswith("#")))
        for number, unit in enumerate(self.units, start=1):
            lines.append(f'  (symbol "{self.name}_{number}_1"')
            lines += [f"    {item}" for item in (*unit.shapes, *map(_pin, unit.pins))]
            lines.append("  )")
        return "\n".join([*lines, ")"])


def quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def mm(*steps: float) -> str:
    return " ".join(f"{round(step * _GRID_MM, 4) + 0.0:.7g}" for step in steps)


def font(size: float = 1, *, bold: bool = False) -> str:
    return f"(font (size {mm(size, size)}){' (bold yes)' if bold else ''})"


def field(key: str, text: str, at: Point, align: Align = "center", *, hidden: bool = False) -> str:
    style = ("" if align == "center" else f" (justify {align})") + (" (hide yes)" if hidden else "")
    return f"(property {quoted(key)} {quoted(text)} (at {mm(*at)} 0) (effects {font()}{style}))"


def library_file(symbols: Iterable[Symbol]) -> str:
    body = "\n".join(symbol.definition(symbol.name) for symbol in symbols)
    return f'(kicad_symbol_lib (version 20241209) (generator "{LIBRARY}")\n{body}\n)\n'


def _pin(pin: Pin) -> str:
    x, y = pin.at
    return (
        f"(pin {pin.electrical} line (at {mm(x, -y)} {_PIN_ANGLES[pin.side]}) "
        f'(length {mm(pin.length)}) (name "~" (effects {font()})) '
        f'(number "{pin.number}" (effects {font(0.8)})))'
    )


def _pen(fill: str) -> str:
    return f"(stroke (width 0.2) (type default)) (fill (type {fill}))"


def _line(*points: Point, fill: str = "none") -> str:
    return f"(polyline (pts {' '.join(f'(xy {mm(x, -y)})' for x, y in points)}) {_pen(fill)})"


def _circle(x: float, y: float, radius: float) -> str:
    return f"(circle (center {mm(x, -y)}) (radius {mm(radius)}) {_pen('none')})"


def _box(left: float, top: float, right: float, bottom: float) -> str:
    return f"(rectangle (start {mm(left, -top)}) (end {mm(right, -bottom)}) {_pen('background')})"


def _plus(x: float, y: float) -> tuple[str, str]:
    return _line((x - 0.5, y), (x + 0.5, y)), _line((x, y - 0.5), (x, y + 0.5))


def _inline(name: str, prefix: str, half_body: float, rise: float, *shapes: str) -> Symbol:
    """A two-pin part that lies along the signal, with its reference and value above it."""
    pins = (Pin(1, (-4, 0), "left", 4 - half_body), Pin(2, (4, 0), "right", 4 - half_body))
    unit = Unit(shapes, pins, ((-0.3, -rise), "right"), ((0.6, -rise), "left"))
    return Symbol(name, prefix, (unit,))


def _upright(name: str, prefix: str, half_body: float, *shapes: str) -> Symbol:
    """A two-pin part that stands between two rails, with its reference and value beside it."""
    pins = (Pin(1, (0, -3), "top", 3 - half_body), Pin(2, (0, 3), "bottom", 3 - half_body))
    unit = Unit(shapes, pins, ((2.2, -0.9), "left"), ((2.2, 0.9), "left"))
    return Symbol(name, prefix, (unit,))


def _upright_capacitor(name: str, *marks: str) -> Symbol:
    return _upright(name, "C", 0.5, *(_line((-1.5, y), (1.5, y)) for y in (-0.5, 0.5)), *marks)


def _upright_diode(name: str, *hook: Point) -> Symbol:
    """The cathode is on top, and `hook` is how the right end of its bar is bent."""
    bar = _line(*((-x, -2 - y) for x, y in reversed(hook)), (-1, -1), (1, -1), *hook)
    return _upright(name, "D", 1, bar, _line((0, -1), (-1, 1), (1, 1), (0, -1)))


def _mosfet(name: str, down: int) -> Symbol:
    """It lies along a rail. `down` is 1 for a P channel, with its gate below, and -1 for an N."""

    def line(*points: Point, fill: str = "none") -> str:
        return _line(*((x, y * down) for x, y in points), fill=fill)

    tip, tail = (0.3, 1.3) if down == 1 else (1.8, 0.8)
    shapes = (
        *(line((x - 0.5, 2), (x + 0.5, 2)) for x in (-1.5, 0, 1.5)),
        line((-2, 2.6), (2, 2.6)),
        line((-2, 0), (-1.5, 0), (-1.5, 2)),
        line((0, 2), (0, 0), (2, 0)),
        line((1.5, 0), (1.5, 2)),
        line((0, tip), (-0.4, tail), (0.4, tail), (0, tip), fill="outline"),
    )
    pins = (
        Pin(1, (0, 6 * down), "bottom" if down == 1 else "top", 3.4),
        Pin(2, (-4, 0), "left", 2),
        Pin(3, (4, 0), "right", 2),
    )
    unit = Unit(shapes, pins, ((-1.8, -2.6 * down), "right"), ((-0.9, -2.6 * down), "left"))
    return Symbol(name, "Q", (unit,), numbered_pins=True)


def _potentiometer(name: str, *frame: Pin) -> Symbol:
    arrow = _line((0, 0.8), (-0.5, 1.8), (0.5, 1.8), (0, 0.8), fill="outline")
    case = (_line((1.4, 1.5), (3, 1.5), (3, 0.7)),) if frame else ()
    wiper = Pin(2, (0, 3), "bottom", 1.2)
    pins = (Pin(1, (-4, 0), "left", 1.6), wiper, Pin(3, (4, 0), "right", 1.6), *frame)
    unit = Unit((_line(*_ZIGZAG), arrow, *case), pins, ((0.2, -1.9), "right"), ((1, -1.9), "left"))
    return Symbol(name, "VR", (unit,))


def _jumper(name: str, right: int) -> Symbol:
    """The link is drawn on pins 1 and 2. `right` is 1 if pins 1 and 3 point right, else -1."""
    shapes = (
        _box(-1.2, -5.2, 1.2, 5.2),
        *(_circle(0, y, 0.5) for y in (-4, 0, 4)),
        _line((0, -3.5), (0, -0.5)),
    )
    ends: Side = "right" if right == 1 else "left"
    common: Side = "left" if right == 1 else "right"
    pins = (
        Pin(1, (4 * right, -4), ends, 3.5),
        Pin(2, (-4 * right, 0), common, 3.5),
        Pin(3, (4 * right, 4), ends, 3.5),
    )
    align: Align = "right" if right == 1 else "left"
    unit = Unit(shapes, pins, ((-1.8 * right, -4.6), align), ((-1.8 * right, -2.9), align))
    return Symbol(name, "JP", (unit,), numbered_pins=True)


def _quad_opamp() -> Symbol:
    shapes = (
        _line((-4, -4), (4, 0), (-4, 4), (-4, -4), fill="background"),
        _line((-3.3, -2), (-2.3, -2)),
        *_plus(-2.8, 2),
    )

    def amplifier(output: int, minus: int, plus: int) -> Unit:
        inputs = (Pin(pin, (-6, y), "left", 2, "input") for pin, y in ((minus, -2), (plus, 2)))
        pins = (Pin(output, (6, 0), "right", 2, "output"), *inputs)
        return Unit(shapes, pins, ((0, 3.6), "left"), ((0, 5.3), "left"))

    amplifiers = (amplifier(*pins) for pins in QUAD_OPAMP_PINS[:4])
    positive, negative = QUAD_OPAMP_PINS[4]
    supply = Unit(
        (_box(-2, -4, 2, 4), *_plus(0, -2.6), _line((-0.5, 2.6), (0.5, 2.6))),
        (
            Pin(positive, (0, -7), "top", 3, "power_in"),
            Pin(negative, (0, 7), "bottom", 3, "power_in"),
        ),
        ((-2.8, -0.9), "right"),
        ((-2.8, 0.9), "right"),
    )
    return Symbol("Quad_Opamp", "U", (*amplifiers, supply), numbered_pins=True)


def _selector(positions: int) -> Symbol:
    """Its origin is the first position. The last two have room for the knob and terminals."""
    rows = [4 * row for row in range(positions - 2)]
    rows += [rows[-1] + 10, rows[-1] + 21]
    tip = (-0.8, rows[1])
    shapes = (
        _box(-3, -2, 9, rows[-1] + 2),
        *(_circle(-1.5, y, 0.5) for y in rows),
        _circle(7.5, 22, 0.5),
        _line((7, 22), (3, 22), (3, rows[1]), tip),
        _line(tip, (0.6, rows[1] - 0.5), (0.6, rows[1] + 0.5), tip, fill="outline"),
    )
    pins = (
        *(Pin(number, (-8, y), "left", 6) for number, y in enumerate(rows, start=1)),
        Pin(positions + 1, (14, 22), "right", 6),
    )
    unit = Unit(shapes, pins, ((10, -1), "left"), ((10, 0.8), "left"))
    return Symbol("Selector", "SW", (unit,), numbered_pins=True)


def _loop_terminal(name: str, *ground: Pin) -> Symbol:
    """Screws for something outside the board that sits in the signal's path."""
    screws = (-3, 3, 0) if ground else (-3, 3)
    shapes = (_box(-5, -1.5, 5, 1.5), *(_circle(x, 0, 0.8) for x in screws))
    pins = (Pin(1, (-9, 0), "left", 5.2), Pin(2, (9, 0), "right", 5.2), *ground)
    unit = Unit(shapes, pins, ((-3.4, -2.8), "right"), ((-2.6, -2.8), "left"))
    return Symbol(name, "J", (unit,), numbered_pins=True)


def _connector(
    name: str, prefix: str, x: float, y: float, shapes: list[str], pins: list[Pin]
) -> Symbol:
    """Its reference is centred on (x, y), with its value on the line below."""
    unit = Unit(tuple(shapes), tuple(pins), ((x, y), "center"), ((x, y + 1.7), "center"))
    return Symbol(name, prefix, (unit,), numbered_pins=len(pins) > 2)


def _marker(name: str, prefix: str, electrical: str, text_y: float, *shapes: str) -> Symbol:
    text: tuple[Point, Align] = ((0, text_y), "center")
    return Symbol(
        name, prefix, (Unit(shapes, (Pin(1, (0, 0), "top", 0, electrical),), text, text),)
    )


def _rail(name: str, down: int) -> Symbol:
    arrow = _line((-0.6, down), (0, 2 * down), (0.6, down))
    return _marker(name, "#PWR", "power_in", 3.1 * down, _line((0, 0), (0, 2 * down)), arrow)


POSITIVE_SUPPLY, NEGATIVE_SUPPLY = _rail("Positive_Rail", -1), _rail("Negative_Rail", 1)
GROUND_MARK = _marker(
    "Ground", "#PWR", "power_in", 3.1, _line((0, 0), (0, 1), (1, 1), (0, 2), (-1, 1), (0, 1))
)
_FLAG = _line((0, 0), (0, -1), (-0.8, -1.5), (0, -2), (0.8, -1.5), (0, -1))
SUPPLY_FLAG = _marker("PWR_FLAG", "#FLG", "power_out", -3.1, _FLAG)

_ZIGZAG = [(-2.4, 0.0), *((-2 + 0.8 * n, 0.7 * (-1) ** (n + 1)) for n in range(6)), (2.4, 0.0)]
_CAPACITOR = _inline("Capacitor", "C", 0.5, 2.6, *(_line((x, -1.5), (x, 1.5)) for x in (-0.5, 0.5)))
_OPAMP = _quad_opamp()
_JACK = [
    _box(-3, -6, 6, 6),
    _line((-3, -4), (-1.5, -4), (-0.5, -3), (0.5, -4)),
    _line((-3, 0), (0.5, 0), (1.5, -1), (2.5, 0)),
    _line((-3, 4), (4, 4), (4, -4), (5, -4), (5, 4), (4, 4)),
]
_JACK_PINS = [Pin(name, (-6, y), "left", 3) for name, y in (("T", -4), ("R", 0), ("S", 4))]
_BNC_PINS = [Pin(1, (-4, 0), "left", 3.6), Pin(2, (0, 4), "bottom", 2.4)]
_LOOP_PINS = [Pin(1, (0, 0), "top", 2)]
_BY_KIND = {
    "resistor": _inline("Resistor", "R", 2.4, 1.9, _line(*_ZIGZAG)),
    "capacitor": _CAPACITOR,
    "compensation": _CAPACITOR,
    "blocking": _CAPACITOR,
    "diode": _inline(
        "Diode", "D", 1, 2.2, _line((-1, -1), (-1, 1)), _line((-1, 0), (1, -1), (1, 1), (-1, 0))
    ),
    "bypass": _upright_capacitor("Bypass_Capacitor"),
    "reservoir": _upright_capacitor("Polarised_Capacitor", *_plus(-1.3, -1.6)),
    "zener": _upright_diode("Zener_Diode", (1.4, -0.5)),
    "clamp": _upright_diode("Schottky_Diode", (1, -1.5), (0.6, -1.5)),
    "p_mosfet": _mosfet("P_MOSFET", 1),
    "n_mosfet": _mosfet("N_MOSFET", -1),
    "trimmer": _potentiometer("Trimmer"),
    "knob": _potentiometer("Potentiometer", Pin("MP", (3, 3), "bottom", 1.5)),
    "test_point": _connector("Test_Point", "TP", 0, 4.4, [_circle(0, 2.6, 0.6)], _LOOP_PINS),
    "jack": _connector("Stereo_Jack", "J", 1.5, -9, _JACK, _JACK_PINS),
    "bnc": _connector("BNC", "J", 0, -4.5, [_circle(0, 0, 1.6), _circle(0, 0, 0.4)], _BNC_PINS),
    "opamp": _OPAMP,
    "opamp_power": _OPAMP,
}
_SCREWS = [_box(-1.5, -6, 1.5, 6), *(_circle(0, y, 0.8) for y in (-4, 0, 4))]
_SCREW_PINS = [Pin(n, (5, 4 * n - 8), "right", 4.2) for n in (1, 2, 3)]
_SUPPLY_TERMINAL = _connector("Supply_Terminal", "J", 0, -9, _SCREWS, _SCREW_PINS)


def symbol_for(part: Part) -> Symbol:
    if part.kind == "selector":
        return _selector(len(part.nets) - 1)
    if part.kind == "jumper":
        merges = str(part.nets[1]).startswith("tap")
        return _jumper("Merging_Jumper", -1) if merges else _jumper("Splitting_Jumper", 1)
    if part.kind != "terminal":
        return _BY_KIND[part.kind]
    if POSITIVE_INPUT in part.nets:
        return _SUPPLY_TERMINAL
    if len(part.nets) == 2:
        return _loop_terminal("Loop_Terminal")
    return _loop_terminal("Grounded_Loop_Terminal", Pin(3, (0, 4), "bottom", 3.2))
