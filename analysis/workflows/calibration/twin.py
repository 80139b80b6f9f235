"""The board's twin: what its fitted equations predict, against the coupling."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from .... import daq
from ....charts.chart import Chart, Guide, Series
from ....daq.simulation.systems import BoardLike
from ....hardware.board import Board
from ....hardware.parts import SMALLEST_RESISTOR_OHM, coupling_resistance, coupling_strength
from ...methods.circuit.equation import Floats
from ...methods.result import Record, Result
from ...methods.synchronization.synchrony import synchrony
from ...methods.threads import in_parallel
from .measurement import required_board, rounded

_STRENGTHS = (0.0, *np.geomspace(0.02, coupling_strength(SMALLEST_RESISTOR_OHM), 33).tolist())
_SPECTRUM_S = 1.0
_LOCKING_SAMPLES = 40_000
_LOCKING_RATIO = 1.005
_SHOWN_EXPONENTS = 4
_ZERO_PER_S = 60.0


@dataclass(frozen=True, eq=False, repr=False)
class Twin(Result):
    """The model's figures, none of them measured. They are NaN where the board would saturate."""

    strengths: Floats
    exponents_per_s: Floats
    """Of shape (couplings, 6), largest first."""
    kaplan_yorke: Floats
    locking_ohm: float | None
    """The largest resistor at which the phases lock."""

    @property
    def resistors_ohm(self) -> Floats:
        return np.array([coupling_resistance(strength) for strength in self.strengths])

    def table(self) -> tuple[list[str], list[list[str]]]:
        numbers = range(1, _SHOWN_EXPONENTS + 1)
        headings = ["Resistor", *(f"λ{number} (/s)" for number in numbers), "Kaplan-Yorke"]
        columns = (self.resistors_ohm, self.exponents_per_s, self.kaplan_yorke)
        rows = [
            [rounded(ohm), *(f"{v:.0f}" for v in exponents[:_SHOWN_EXPONENTS]), f"{dimension:.2f}"]
            for ohm, exponents, dimension in zip(*columns, strict=True)
        ]
        return headings, rows

    def summary(self) -> str:
        if self.locking_ohm is None:
            return "The model's phases do not lock at any coupling."
        ohm = rounded(self.locking_ohm)
        return (
            f"The model locks at {ohm}. Its Kaplan-Yorke dimension falls from "
            f"{self.kaplan_yorke[0]:.2f} uncoupled to {self.kaplan_yorke[-1]:.2f} at 1k."
        )

    def charts(self) -> tuple[Chart, ...]:
        exponents = tuple(
            Series(f"λ{index + 1} (model)", self.strengths, self.exponents_per_s[:, index], index)
            for index in range(_SHOWN_EXPONENTS)
        )
        dimension = (Series("Kaplan-Yorke (model)", self.strengths, self.kaplan_yorke),)
        ohm, axis = self.locking_ohm, "Coupling strength (1k / R)"
        locks = (Guide(f"model locks, {rounded(ohm)}", "x", coupling_strength(ohm)),) if ohm else ()
        return (
            Chart("Lyapunov spectrum (model)", axis, "Exponent (1/s)", exponents, locks),
            Chart("Kaplan-Yorke dimension (model)", axis, "Dimension", dimension, locks),
        )

    def to_records(self) -> list[Record]:
        exponents = (f"exponent_{n}_per_s" for n in range(1, 7))
        names = ("strength", "resistance_ohm", "kaplan_yorke", *exponents)
        table = np.column_stack(
            [self.strengths, self.resistors_ohm, self.kaplan_yorke, self.exponents_per_s]
        )
        return [
            {name: v if math.isfinite(v) else None for name, v in zip(names, row, strict=True)}
            for row in table.tolist()
        ]

    def to_json(self) -> dict[str, Any]:
        return {"locking_ohm": self.locking_ohm, "spectrum": self.to_records()}


def predict_transition(
    board: BoardLike, *, progress: Callable[[float], None] | None = None
) -> Twin:
    """Compute a board's Lyapunov spectrum from open to 1k, and where it will lock.

    `progress` is called with the share done, and may raise to cancel.
    """
    fitted, done = required_board(board), []

    def spectrum(strength: float) -> Floats:
        ohm = max(coupling_resistance(strength), SMALLEST_RESISTOR_OHM)
        try:
            exponents = daq.lyapunov_spectrum(resistance_ohm=ohm, board=fitted, seconds=_SPECTRUM_S)
        except daq.DivergenceError:
            exponents = np.full(6, np.nan)
        done.append(strength)
        if progress is not None:
            progress(0.8 * len(done) / len(_STRENGTHS))
        return exponents

    exponents = np.array(in_parallel(spectrum, _STRENGTHS))
    dimensions = np.array([_dimension(row) for row in exponents])
    return Twin(np.array(_STRENGTHS), exponents, dimensions, predict_locking(fitted))


def predict_locking(board: BoardLike) -> float | None:
    """Return the largest resistor at which the model's phases lock, judged as a reading is."""
    fitted = required_board(board)
    unlocked = 1e6
    for locked in (50e3, *(30e3 / 1.2**step for step in range(19))):
        if _locks(fitted, locked):
            break
        unlocked = locked
    else:
        return None
    while unlocked / locked > _LOCKING_RATIO:
        middle = math.sqrt(unlocked * locked)
        unlocked, locked = (unlocked, middle) if _locks(fitted, middle) else (middle, locked)
    return math.sqrt(unlocked * locked)


def _locks(board: Board, resistance_ohm: float) -> bool:
    try:
        run = daq.simulate(
            samples=_LOCKING_SAMPLES, resistance_ohm=resistance_ohm, board=board, seed=0
        )
    except daq.DivergenceError:
        return False
    return synchrony(run).state != "none"


def _dimension(exponents: Floats) -> float:
    if np.isnan(exponents).any():
        return math.nan
    # A flow has an exponent of exactly zero, without which a limit cycle could count as a point.
    exact, nearest = exponents.copy(), np.abs(exponents).argmin()
    exact[nearest] *= abs(exact[nearest]) > _ZERO_PER_S
    return daq.kaplan_yorke_dimension(exact)
