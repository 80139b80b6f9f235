"""Lays the parts table out on one sheet: a row for each oscillator, the coupler and the power.

Positions are in grid steps. Within a row, each stage's `y` is the line that the signal runs along.
"""

from collections import Counter
from collections.abc import Iterator

from .board import Board
from .parts import (
    COUPLING_RESISTORS,
    GROUND,
    NEGATIVE_RAIL,
    PAPER_RESISTORS_OHM,
    PARTS,
    POSITIVE_RAIL,
    SUPPLY_V,
    Kind,
    Part,
    coupling_strength,
)
from .sheet import Sheet
from .symbols import Point

_LEFT, _MIDDLE, _RIGHT = 11, 242, 319
_PITCH = 6
_BOARD = Board()
_UNIT_RATE_PER_S = _BOARD.oscillator(1).z_into_x

_NOTES = f"""\
Labels of the same name are joined.
a = {_UNIT_RATE_PER_S:,.0f} per second; x, y and z are in volts.
Resistors are 1% metal film; timing capacitors are 1% C0G.
R101 and R201 are the paper's R1.
Fit R106 and R206 (Rg) in sockets.
C104 and C204 cancel the rectifiers' lag: do not omit them.
The negative rail sets the amplitude: keep it quiet."""


def draw_schematic() -> Sheet:
    sheet = Sheet(
        "Coupled piecewise-linear Rössler oscillators",
        "A reconstruction: simulated, not yet built. Generated from hardware/parts.py.",
    )
    _oscillator(sheet, 1, top=11)
    _oscillator(sheet, 2, top=59)
    _coupler(sheet, top=107)
    _spare(sheet, top=107)
    _power(sheet, top=186)
    sheet.text("Notes", _MIDDLE + 4, 149, size=1.3, bold=True)
    sheet.text(_NOTES.replace("\n", "\n\n"), _MIDDLE + 4, 153)
    placed, listed = Counter(sheet.placed), Counter(PARTS)
    if misplaced := [part.name for part in (placed - listed) + (listed - placed)]:
        raise ValueError(f"The layout must place each part once, and does not for {misplaced}.")
    return sheet


def _oscillator(sheet: Sheet, n: int, top: int) -> None:
    sheet.frame(f"Oscillator {n}", _LEFT, top, _RIGHT, top + 46)
    rates = _BOARD.oscillator(n)
    x_gain, y_gain = (_BOARD[f"R{n}07"] / _BOARD[f"R{n}{into}"] for into in ("05", "06"))
    u_into_y = rates.x_into_y / x_gain

    def terms(signal: str, **rates_per_s: float) -> str:
        weights = {f"{name}{n}": rate / _UNIT_RATE_PER_S for name, rate in rates_per_s.items()}
        return f"d{signal}{n}/dt = −a ({_sum(weights)})"

    y_damping = y_gain * u_into_y - rates.y_growth
    x_rates = {"y": rates.y_into_x, "z": rates.z_into_x, "c": rates.c_into_x, "x": rates.x_damping}
    stages = (
        ("u", "Summer", f"u{n} = −({_sum({f'x{n}': x_gain, f'y{n}': y_gain})})"),
        ("y", "y integrator", terms("y", u=u_into_y, y=y_damping)),
        ("x", "x integrator", terms("x", **x_rates)),
        ("w", "Rectifier", f"w{n} = −{rates.slope:.3g} max(x{n} − {rates.threshold_v:.2f} V, 0)"),
        ("z", "z integrator", terms("z", w=rates.w_into_z, z=rates.z_damping)),
    )
    x: float = _LEFT + 3
    y = top + 28
    sheet.name(f"x{n}", (x, y))
    for signal, title, equation in stages:
        _title(sheet, title, equation, x + 5, top + 6)
        x = _inverting_stage(sheet, f"{signal}{n}", x, y)
    _title(sheet, "Output buffer", f"x{n} to the DAQ or oscilloscope", x + 7, top + 6)
    _output(sheet, n, x + 6, y)


def _inverting_stage(sheet: Sheet, output: str, x: float, y: float) -> float:
    """Draw the stage that makes a signal, fed by a wire that ends at (x, y). Return its end."""
    summing = f"sum_{output}"
    inputs = [part for part in _of("resistor", "compensation") if part.nets[1] == summing]
    for row, part in enumerate(inputs):
        level = y + _PITCH * row
        start, end = sheet.place(part, x + 13, level)
        sheet.wire(end, (x + 19, level), (x + 19, y))
        if part.nets[0] == inputs[0].nets[0]:
            sheet.wire((x, y), (x + 6, y), (x + 6, level), start)
        else:
            sheet.wire((x, level), start)
            sheet.name(part.nets[0], (x, level))
    sheet.wire((x + (19 if inputs else 0), y), (x + 22, y))
    return _amplifier(sheet, summing, output, x + 22, y)


def _amplifier(sheet: Sheet, summing: str, output: str, x: float, y: float) -> float:
    """Draw an op-amp with its feedback, from the summing node at (x, y). Return its end."""
    opamp = next(part for part in _of("opamp") if part.nets[1] == summing)
    out, minus, plus = sheet.place(opamp, x + 10, y + 2)
    sheet.wire((x, y), minus)
    if opamp.nets[2] == GROUND:
        sheet.wire(plus, (x + 2, y + 4), (x + 2, y + 6))
        sheet.name(GROUND, (x + 2, y + 6))
    returns = {opamp.nets[0]: x + 19}
    sheet.wire(out, (x + 19, y + 2))
    if opamp.nets[0] != output:  # A rectifier: a diode stands between the op-amp and the output.
        diode = next(part for part in _of("diode") if part.nets == (opamp.nets[0], output))
        cathode, anode = sheet.place(diode, x + 26, y + 2)
        returns[output] = x + 35
        sheet.wire((x + 19, y + 2), cathode)
        sheet.wire(anode, (x + 35, y + 2))
    feedback = [*_of("diode", "resistor", "capacitor", "compensation", starting_at=summing)]
    for row, part in enumerate(feedback, start=1):
        level, back = y + 1 - _PITCH * row, returns[part.nets[1]]
        start, end = sheet.place(part, x + 9, level)
        sheet.wire((x, y), (x, level), start)
        sheet.wire(end, (back, level), (back, y + 2))
    finish = returns[output] + 6
    sheet.wire((returns[output], y), (finish, y))
    sheet.name(output, (finish, y), at_end=True)
    return finish


def _follower(sheet: Sheet, opamp: Part, x: float, y: float) -> Point:
    """Draw a follower whose input is at (x, y), and return its output."""
    out, minus, plus = sheet.place(opamp, x + 12, y - 2)
    sheet.wire((x, y), plus)
    sheet.name(opamp.nets[2], (x, y))
    sheet.wire(minus, (x + 4, y - 4), (x + 4, y - 9), (x + 20, y - 9), (x + 20, y - 2), out)
    return x + 20, y - 2


def _output(sheet: Sheet, n: int, x: float, y: float) -> None:
    opamp = next(part for part in _of("opamp") if part.nets[2] == f"x{n}")
    buffered = _follower(sheet, opamp, x, y + 2)
    (resistor,) = _of("resistor", starting_at=opamp.nets[0])
    (socket,) = _of("bnc", starting_at=resistor.nets[1])
    start, end = sheet.place(resistor, x + 27, y)
    centre, shield = sheet.place(socket, x + 42, y)
    sheet.wire(buffered, start)
    sheet.wire(end, centre)
    sheet.name(resistor.nets[1], (x + 33, y))
    sheet.name(socket.nets[1], shield)


def _coupler(sheet: Sheet, top: int) -> None:
    sheet.frame("Coupler", _LEFT, top, _MIDDLE, top + 77)
    y = top + 35
    _title(sheet, "Difference amplifier", "diff = x2 − x1", _LEFT + 8, top + 6)
    x = _difference(sheet, _LEFT + 3, y)
    _title(
        sheet, "Coupling resistor Rsel", f"k = {coupling_strength(1e3):g}k / Rsel", x + 14, top + 6
    )
    x = _selector(sheet, x + 6, y)
    gain = f"{_BOARD['R305'] / 1e3:g}k / Rsel"
    _title(sheet, "Gain stage, to oscillator 1", f"c1 = −({gain}) diff", x + 16, top + 6)
    x = _inverting_stage(sheet, "c1", x, y)
    _title(sheet, "Inverter, to oscillator 2", "c2 = −c1", x + 11, top + 6)
    _inverting_stage(sheet, "c2", x, y)


def _spare(sheet: Sheet, top: int) -> None:
    sheet.frame("Spare op-amp, tied off", _MIDDLE + 2, top, _RIGHT, top + 36)
    _follower(sheet, next(_of("opamp", starting_at="spare")), _MIDDLE + 28, top + 23)


def _difference(sheet: Sheet, x: float, y: float) -> float:
    for summing, level in (("diff_minus", y), ("diff_plus", y + 13)):
        resistor = next(part for part in _of("resistor") if part.nets[1] == summing)
        start, end = sheet.place(resistor, x + 11, level)
        sheet.wire((x, level), start)
        sheet.wire(end, (x + 20, level))
        sheet.name(resistor.nets[0], (x, level))
    (divider,) = _of("resistor", starting_at="diff_plus")
    start, end = sheet.place(divider, x + 29, y + 13)
    sheet.wire((x + 24, y + 4), (x + 20, y + 4), (x + 20, y + 13), start)
    sheet.wire(end, (x + 39, y + 13), (x + 39, y + 15))
    sheet.name(divider.nets[1], (x + 39, y + 15))
    return _amplifier(sheet, "diff_minus", "diff", x + 20, y)


def _selector(sheet: Sheet, x: float, y: float) -> float:
    """Draw the bus at x, a branch from it to each position, and the switch. Return its end."""
    (switch,) = _of("selector")
    *positions, common = sheet.place(switch, x + 62, y - 22)
    taps = dict(zip(switch.nets, positions, strict=False))
    sheet.wire((x - 6, y), (x, y))

    def branch(part: Part, middle: float, tap: Point) -> Point:
        start, end, *ground = sheet.place(part, middle, tap[1])
        sheet.wire((x, y), (x, tap[1]), start)
        for pin in ground:
            sheet.name(GROUND, pin)
        return end

    def remark(text: str, tap: Point) -> None:
        sheet.text(text, x + 39, tap[1] - 1.9)

    remark("open: k = 0", (x, positions[0][1] + 0.8))
    for resistor in COUPLING_RESISTORS:
        tap, ohm = taps[resistor.nets[1]], _BOARD[resistor.reference]
        sheet.wire(branch(resistor, x + 14, tap), tap)
        remark(f"k = {coupling_strength(ohm):.3g}{' *' if ohm in PAPER_RESISTORS_OHM else ''}", tap)
    box, multiplier = _of("terminal", starting_at="diff")
    sheet.wire(branch(box, x + 14, taps[box.nets[1]]), taps[box.nets[1]])
    remark("your resistor", taps[box.nets[1]])
    (resistor,) = _of("resistor", starting_at=multiplier.nets[1])
    tap = taps[resistor.nets[1]]
    start, end = sheet.place(resistor, x + 31, tap[1])
    sheet.wire(branch(multiplier, x + 14, tap), start)
    sheet.wire(end, tap)
    remark(f"k = Y / {10 / coupling_strength(_BOARD[resistor.reference]):g} V", tap)
    sheet.text(
        "* The five settings that stand for the paper's Table III.\n\n"
        f"{box.reference}: a decade box, 1k or more, between pins 1 and 2.\n\n"
        f"{multiplier.reference}: a multiplier with W = X Y / 10 V. X to pin 1, W to pin 2,\n\n"
        "and 0 to 10 V from the DAQ to Y.",
        x + 78,
        y + 20,
    )
    return common[0]


def _power(sheet: Sheet, top: int) -> None:
    sheet.frame(f"Power, ±{SUPPLY_V:g} V", _LEFT, top, 233, top + 36)
    x, y = _LEFT + 8, top + 20
    upper, lower = y - 10, y + 10
    (terminal,) = _of("terminal", starting_at=POSITIVE_RAIL)
    positive, ground, negative = sheet.place(terminal, x, y)
    sheet.wire(positive, (x + 8, y - 4), (x + 8, upper), (x + 30, upper))
    sheet.wire(negative, (x + 8, y + 4), (x + 8, lower), (x + 30, lower))
    sheet.wire(ground, (x + 30, y))
    for level in (upper, y, lower):
        sheet.flag((x + 18, level))
    sheet.name(POSITIVE_RAIL, (x + 26, upper))
    sheet.name(NEGATIVE_RAIL, (x + 26, lower))
    reservoirs, bypasses = _of("reservoir"), _of("bypass")
    x += 30
    _capacitor_pair(sheet, reservoirs, x, y)
    for supply in _of("opamp_power"):
        for level in (upper, lower):
            sheet.wire((x, level), (x + 40, level))
        top_pin, bottom_pin = sheet.place(supply, x + 32, y)
        sheet.wire(top_pin, (x + 32, upper))
        sheet.wire(bottom_pin, (x + 32, lower))
        x += 40
        _capacitor_pair(sheet, bypasses, x, y)
    sheet.text("Place each 100n at its op-amp's supply pin.", _LEFT + 64, top + 6)


def _capacitor_pair(sheet: Sheet, capacitors: Iterator[Part], x: float, y: float) -> None:
    for level in (y - 5, y + 5):
        first, second = sheet.place(next(capacitors), x, level)
        sheet.wire((x, level - 5), first)
        sheet.wire(second, (x, level + 5))
    sheet.wire((x, y), (x + 10, y), (x + 10, y + 1))
    sheet.name(GROUND, (x + 10, y + 1))


def _title(sheet: Sheet, title: str, equation: str, x: float, y: float) -> None:
    sheet.text(title, x, y, size=1.3, bold=True)
    sheet.text(equation, x, y + 2.6, size=1)


def _sum(weights: dict[str, float]) -> str:
    return " + ".join(f"{weight:.3g} {name}".removeprefix("1 ") for name, weight in weights.items())


def _of(*kinds: Kind, starting_at: str | None = None) -> Iterator[Part]:
    """Give the parts of these kinds; if asked, only those whose first pin is on a given net."""
    for kind in kinds:
        yield from (p for p in PARTS if p.kind == kind and starting_at in (None, p.nets[0]))
