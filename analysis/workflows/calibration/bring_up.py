"""For an oscillator that came out periodic: the gain resistor that makes it chaotic."""

import math
from dataclasses import dataclass
from functools import cache
from itertools import product

import numpy as np

from .... import daq
from ....hardware.board import Board
from ....hardware.values import format_resistance
from ...methods.chaos.return_map import return_map
from ...methods.circuit.equation import Floats
from .numbers import visible_parts

# The E96 series is 96 equal ratios a decade, rounded to three digits.
_STEPS_A_DECADE = 96
_GAIN_RANGE_OHM = (40e3, 140e3)
# Chaos must persist for this many E96 steps either way; the second is tried if the first fails.
# The margin covers 1% parts, the fit's errors and the op-amps, which shift the periodic windows.
_MARGINS_STEPS = (1.75, 1.0)
_TRIALS_A_STEP = 4
_CHAOTIC_PER_S = 200.0
_TRIAL_S = 0.3
# Nearly periodic: four troughs in five repeat to within this share of their spread.
_NEAR = 0.15
# The shortest period is taken whose mismatch is within this factor of the least, plus this floor.
_AS_NEAR, _EXACT = 1.5, 0.02
_LONGEST_REPEAT = 16


@dataclass(frozen=True, slots=True)
class Cure:
    """A periodic oscillator, and the nearest standard value of its Rg that is robustly chaotic."""

    oscillator: int
    period: int
    """How many peaks make one repeat."""
    reference: str
    resistance_ohm: float | None
    """`None` if no value of this part alone will do."""

    def summary(self) -> str:
        found = f"Oscillator {self.oscillator} is periodic or nearly so, with period {self.period}."
        if self.resistance_ohm is None:
            return f"{found} No value of {self.reference} alone makes it robustly chaotic."
        value = format_resistance(self.resistance_ohm)
        return f"{found} Fit {value} as {self.reference} to make it robustly chaotic."


def cures(board: Board, signals: Floats) -> tuple[Cure, ...]:
    periods = map(near_period, signals)
    return tuple(
        Cure(number, period, f"R{number}06", chaotic_gain_ohm(board, number))
        for number, period in enumerate(periods, start=1)
        if period is not None
    )


def near_period(signal: Floats) -> int | None:
    """Return after how many peaks a signal repeats, or so nearly that it is no use as chaos.

    A real board in a periodic window is jostled by noise, so its peaks never repeat exactly.
    The troughs of an upright x are compared: unlike its peaks, they are smooth between samples.
    """
    found = return_map(-signal)
    troughs = found.peaks
    repeats = np.arange(1, min(_LONGEST_REPEAT, len(troughs) // 4) + 1)
    misses = np.array([np.quantile(np.abs(troughs[n:] - troughs[:-n]), 0.8) for n in repeats])
    if found.period == 1 or not repeats.size or misses.min() >= _NEAR * troughs.std():
        return found.period
    return int(repeats[misses <= _AS_NEAR * misses.min() + _EXACT * troughs.std()][0])


def chaotic_gain_ohm(board: Board, oscillator: int) -> float | None:
    """Return the E96 value nearest the present Rg around which an oscillator stays chaotic."""
    # Two copies of the one oscillator, so that both leading exponents are its own.
    own = {f"{p[0]}{n}{p[2:]}": board[p] for p in visible_parts(oscillator) for n in (1, 2)}

    @cache
    def chaotic(step: float) -> bool:
        ohm = 10 ** (step / _STEPS_A_DECADE)
        twins = Board(own | {"R106": ohm, "R206": ohm}, board.supply_v)
        try:
            exponents = daq.lyapunov_spectrum(
                resistance_ohm=math.inf, board=twins, seconds=_TRIAL_S
            )
        except ValueError:  # It saturates.
            return False
        return bool(exponents[1] > _CHAOTIC_PER_S)

    low, high, now = (
        _STEPS_A_DECADE * math.log10(ohm) for ohm in (*_GAIN_RANGE_OHM, board[f"R{oscillator}06"])
    )
    steps = sorted(range(round(low), round(high)), key=lambda step: abs(step - now))
    for margin, step in product(_MARGINS_STEPS, steps):
        reach = round(margin * _TRIALS_A_STEP)
        trials = sorted(range(-reach, reach + 1), key=abs)
        if all(chaotic(step + trial / _TRIALS_A_STEP) for trial in trials):
            return float(f"{10 ** (step / _STEPS_A_DECADE):.3g}")
    return None
