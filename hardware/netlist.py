"""Writes the board as a SPICE netlist, op-amp by op-amp."""

import math

from .board import Board
from .parts import (
    COUPLING_RESISTORS,
    DEFAULT_RESISTOR_OHM,
    GROUND,
    HEADROOM_V,
    NEGATIVE_RAIL,
    PARTS,
    POSITIVE_RAIL,
    Part,
)

TRANSIENT_S = 0.05
"""The start of a run, which is not saved."""
_OPEN_OHM = 1e12
_PASSIVES = ("resistor", "capacitor", "compensation")
_PREFIXES = (
    (1e12, "T"), (1e9, "G"), (1e6, "Meg"), (1e3, "k"), (1, ""),
    (1e-3, "m"), (1e-6, "u"), (1e-9, "n"),
)  # fmt: skip
# From rest the oscillation takes 0.1 s to build up, so the x capacitors start charged.
_START_V = {"x1": 1.5, "x2": -1.0}

_MODELS = f"""\
* A TL074 reduced to one pole: gain 200 000, 3 MHz, 13 V/us, {HEADROOM_V:g} V short of each rail.
.subckt TL074 out minus plus vcc vee
Bgain 0 pole I=13m*tanh(1.45*v(plus,minus))
Cpole pole 0 1n
Rpole pole 0 10.6Meg
Bclamp pole 0 I=uramp(v(pole,vcc)+{HEADROOM_V:g})-uramp(v(vee,pole)+{HEADROOM_V:g})
Gout 0 out pole 0 20m
Rout out 0 50
.ends

* A small-signal silicon diode: about 0.6 V at 1 mA.
.model D1N4148 D(is=2.5n n=1.75 rs=0.6 cjo=2p tt=6n)"""


def spice_netlist(
    board: Board | None = None, resistance_ohm: float = DEFAULT_RESISTOR_OHM, seconds: float = 0.3
) -> str:
    """Return a netlist that ngspice runs as it stands, keeping `seconds` after the transient."""
    board = board or Board()
    lines = [
        "Two piecewise-linear Rossler oscillators with a difference coupler",
        "* Generated from parts.py by `python -m twinscope.hardware.generate`.",
        "* Run it with `ngspice -b coupled_rossler.cir`; add `-r run.raw` to keep the waveforms.",
        "",
        f"* The coupling resistor. Open is {_number(math.inf)}, and a megohm is Meg.",
        f".param rsel={_number(board.fitted_ohm(resistance_ohm))}",
        "",
        f"Vpositive {POSITIVE_RAIL} 0 {board.supply_v:g}",
        f"Vnegative {NEGATIVE_RAIL} 0 {-board.supply_v:g}",
    ]
    for part in PARTS:
        lines += _elements(part, board)
    lines += [
        "",
        _MODELS,
        "",
        "* Keep the 10 us limit on the step: longer steps lower the frequency.",
        f".tran 10u {TRANSIENT_S + seconds:.9g} {TRANSIENT_S:g} 10u uic",
        ".save " + " ".join(f"v({net}{n})" for n in (1, 2) for net in ("x", "y", "z", "out")),
        *(f".meas tran x{n}_{end} {end} v(x{n})" for n in (1, 2) for end in ("min", "max")),
        ".end",
    ]
    return "\n".join(lines) + "\n"


def _elements(part: Part, board: Board) -> list[str]:
    nodes = " ".join("0" if net == GROUND else str(net) for net in part.nets)
    if part.kind == "opamp":
        stage = f"X{part.name} {nodes} {POSITIVE_RAIL} {NEGATIVE_RAIL} {part.value}"
        return ["", f"* {part.name}: {part.purpose}", stage]
    if part.kind == "diode":
        cathode, anode = part.nets
        return [f"{part.reference} {anode} {cathode} D{part.value}"]
    if part.kind == "selector":
        return [
            "",
            f"* {part.reference} with whichever resistor it selects",
            f"Rsel {COUPLING_RESISTORS[0].nets[0]} {part.nets[-1]} {{rsel}}",
        ]
    # Decoupling does nothing across ideal supplies, and Rsel stands for all the selector's taps.
    if part.kind not in _PASSIVES or str(part.nets[1]).startswith("tap"):
        return []
    element = f"{part.reference} {nodes} {_number(board[part.reference])}"
    if part.kind == "capacitor":
        element += f" ic={0.0 - _START_V.get(str(part.nets[1]), 0.0):g}"
    return [element]


def _number(value: float) -> str:
    value = min(value, _OPEN_OHM)
    scale, prefix = next((pair for pair in _PREFIXES if value >= pair[0]), (1e-12, "p"))
    return f"{value / scale:.6g}{prefix}"
