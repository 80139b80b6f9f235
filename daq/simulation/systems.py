"""What can be simulated: the circuit pair, and the paper's systems 2 and 3."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from os import PathLike
from typing import Any, Literal, TypeAlias

from ...hardware.board import Board
from ...hardware.board_file import load_board
from ...hardware.parts import SMALLEST_RESISTOR_OHM
from ...hardware.values import format_resistance

SystemName: TypeAlias = Literal["circuit", "system2", "system3"]
BoardLike: TypeAlias = Board | str | PathLike[str] | None
"""A board, a TOML file of part values, or `None` for the design's own."""

SETTLE_S = 0.1
"""About a hundred cycles: how long a system is given to forget its last coupling."""

# The paper's equations have no unit of time. This one makes 20 kS/s a sample every 0.3, which
# is about 20 a cycle, as on the circuit.
_PAPER_UNITS_PER_S = 6000.0
_STRONGEST_PAPER_COUPLING = 10.0
_CIRCUIT_STEP_S = 5e-6
_MOST_CIRCUIT_REFINEMENT = 20


class DivergenceError(ValueError):
    """The orbit left every bound, so there is no signal to give."""


@dataclass(frozen=True, eq=False)
class Circuit:
    """The circuit pair, in volts and seconds. Its coupling is the resistor, in ohms."""

    board: Board
    name = "circuit"
    description = "Simulated circuit pair"
    unit = "V"
    units_per_s = 1.0
    full_scale = 5.0
    start_scatter = 0.2

    @property
    def step(self) -> float:
        """5 µs, or less on a board whose parts make it over half as fast again as the design."""
        speedup = _fastest_rate(self.board) / _fastest_rate(Board())
        if not speedup < _MOST_CIRCUIT_REFINEMENT:
            raise ValueError(
                f"This board is over {_MOST_CIRCUIT_REFINEMENT} times as fast as the design, "
                "where op-amps are no longer ideal. Check its capacitors and resistors."
            )
        return _CIRCUIT_STEP_S / max(1, round(speedup))

    @property
    def bound(self) -> float:
        return self.board.swing_v

    @property
    def start(self) -> tuple[float, ...]:
        first, second = (self.board.oscillator(number).threshold_v for number in (1, 2))
        return (first / 2, 0.0, 0.0, -second / 3, 0.0, 0.0, 0.0)

    @property
    def settings(self) -> Mapping[str, Any]:
        changes = {
            reference: value if math.isfinite(value) else "open"
            for reference, value in self.board.changes.items()
        }
        return {"supply_v": self.board.supply_v, "changed_parts": changes}

    def coefficients(self, coupling: float) -> tuple[float, ...]:
        check_resistance(coupling)
        board = self.board
        return (*board.oscillator(1), *board.oscillator(2), *board.coupling(coupling), self.bound)

    def divergence(self, coupling: float) -> str:
        return (
            f"The simulated circuit diverged with the coupling resistor at "
            f"{format_resistance(coupling)}: it passed ±{self.bound:g} V, where a real board "
            "saturates. Check the part values; a larger R106 and R206 calm it."
        )


@dataclass(frozen=True, eq=False)
class PaperSystem:
    """Equations 2 or 3 of Boccaletti et al. (2002). Their coupling is the strength ε."""

    name: SystemName
    description: str
    frequencies: tuple[float, ...]
    start: tuple[float, ...]
    step: float
    full_scale: float
    default_strength: float
    unit = ""
    units_per_s = _PAPER_UNITS_PER_S
    start_scatter = 0.001
    bound = 1e4

    @property
    def settings(self) -> Mapping[str, Any]:
        return {"time_units_per_s": self.units_per_s}

    def coefficients(self, coupling: float) -> tuple[float, ...]:
        if not 0 <= coupling <= _STRONGEST_PAPER_COUPLING:
            raise ValueError(
                f"The strength must be from 0 to {_STRONGEST_PAPER_COUPLING:g}, not {coupling:g}."
            )
        return (coupling, *self.frequencies)

    def divergence(self, coupling: float) -> str:
        return (
            f"The equations of {self.name} diverged at strength {coupling:g}: the orbit escapes "
            f"to infinity. Try a weaker coupling, such as {self.default_strength:g}."
        )


System: TypeAlias = Circuit | PaperSystem

_PAPER_SYSTEMS = (
    PaperSystem(
        "system2",
        "Simulated Rössler pair (system 2)",
        frequencies=(0.99, 0.95),
        start=(1.0, 2.0, 0.1, -4.0, 1.0, 0.1, 0.0),
        step=0.03,
        full_scale=25.0,
        default_strength=0.02,
    ),
    PaperSystem(
        "system3",
        "Simulated Rössler and hyperchaotic Rössler (system 3)",
        frequencies=(0.925,),
        start=(0.1, 0.2, 0.3, 0.0, 0.0, 15.0, -20.0),
        step=0.004,
        full_scale=400.0,
        default_strength=0.008,
    ),
)


def as_board(board: BoardLike) -> Board:
    return board if isinstance(board, Board) else Board() if board is None else load_board(board)


def find_system(name: str, board: BoardLike = None) -> System:
    if name == "circuit":
        return Circuit(as_board(board))
    for system in _PAPER_SYSTEMS:
        if system.name == name:
            if board is not None:
                raise ValueError(f"A board's part values apply to the circuit, not to {name}.")
            return system
    raise ValueError(f"There is no system {name!r}. Choose circuit, system2 or system3.")


def check_resistance(resistance_ohm: float) -> None:
    """Refuse a coupling resistor that the circuit is not designed for."""
    if not resistance_ohm >= SMALLEST_RESISTOR_OHM:
        raise ValueError(
            f"The coupling resistor must be from {format_resistance(SMALLEST_RESISTOR_OHM)} "
            f"up to open, not {resistance_ohm:g} ohms."
        )


def _fastest_rate(board: Board) -> float:
    """Estimate, per second, how fast the quickest of the board's loops turns or decays."""
    coupling = board.coupling(SMALLEST_RESISTOR_OHM)
    return max(
        max(
            math.sqrt(oscillator.z_into_x * oscillator.w_into_z * oscillator.slope),
            math.sqrt(oscillator.y_into_x * oscillator.x_into_y),
            oscillator.x_damping + oscillator.c_into_x * (coupling.x1_gain + coupling.x2_gain),
            oscillator.z_damping,
        )
        for oscillator in (board.oscillator(1), board.oscillator(2))
    )
