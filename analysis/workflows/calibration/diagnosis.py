"""Part values that account for an oscillator's fitted numbers, and the parts to blame.

Fifteen parts make six numbers, so the answer is the likeliest one given the parts' tolerances.
Parts that enter the same numbers cannot be told apart, and are named together.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ....hardware.board import NOMINAL_VALUES, Board
from ...methods.circuit.equation import Floats
from .numbers import numbers_of, visible_parts

_MOST_SUSPECTS = 4
# Relative standard deviations. An even spread within 1% has 0.58%; more is allowed before a
# resistor is blamed. The design asks for 1% capacitors, but 5% ones are common and are not blamed.
_RESISTOR, _LENIENT_RESISTOR = 0.0058, 0.008
_CAPACITORS = (0.0058, 0.027)
_WRONG_PART = 2.0
_FURTHEST = np.log(50)
# By how much the op-amps, the diodes and the supply can move each number from its ideal value.
_NOT_IDEAL = np.array([0.015, 0.003, 0.006, 0.01, 0.006, 0.012])
_BLAME_CHI2 = 17.0
_ALIKE_CHI2 = 7.0
_MOST_WRONG_PARTS = 3
_STEPS = 12


@dataclass(frozen=True, slots=True, eq=False)
class Observed:
    """The fitted numbers of oscillator 1 or 2, on a board with a given supply."""

    oscillator: int
    numbers: Floats
    covariance: Floats
    supply_v: float


@dataclass(frozen=True, slots=True)
class Fault:
    """One wrong part. It is one of `values`, which gives what each would have to be."""

    values: dict[str, float]

    @property
    def likeliest(self) -> str:
        return next(iter(self.values))


@dataclass(frozen=True, slots=True, eq=False)
class _Explanation:
    values: dict[str, float]
    chi2: float
    log_evidence: float


def find_faults(observed: Observed) -> list[Fault] | None:
    """Return the fewest wrong parts that account for the numbers, or `None` if a few cannot."""
    faults: list[Fault] = []
    chi2 = _explain_leniently(observed, ()).chi2
    while chi2 > _BLAME_CHI2 and len(faults) < _MOST_WRONG_PARTS:
        blamed = [fault.likeliest for fault in faults]
        parts = (part for part in visible_parts(observed.oscillator) if part not in blamed)
        trials = {part: _explain_leniently(observed, (*blamed, part)) for part in parts}
        ranked = sorted(trials, key=lambda part: trials[part].chi2)[:_MOST_SUSPECTS]
        best = trials[ranked[0]].chi2
        if chi2 - best < _BLAME_CHI2 * (3 if faults else 1):
            break
        alike = (part for part in ranked if trials[part].chi2 < best + _ALIKE_CHI2)
        faults.append(Fault({part: trials[part].values[part] for part in alike}))
        chi2 = best
    return faults if chi2 < 5 * _BLAME_CHI2 else None


def likeliest_values(pair: Sequence[Observed], wrong: Sequence[str]) -> dict[str, float]:
    """Return values with which the board behaves as observed, letting the `wrong` ones go."""
    # A board's capacitors are of one grade, so the two oscillators choose it together.
    grades = (
        [_explain(one, _widths(one, _RESISTOR, capacitor, wrong), one.covariance) for one in pair]
        for capacitor in _CAPACITORS
    )
    first, second = max(grades, key=lambda both: sum(one.log_evidence for one in both))
    return first.values | second.values


def tolerance_covariance(observed: Observed) -> Floats:
    """Return the covariance of the fitted numbers about the design's, on a sound board."""
    widths = _widths(observed, _LENIENT_RESISTOR, _CAPACITORS[-1], ())
    slopes = _slopes(observed, np.zeros(len(widths)))[1] * widths
    return np.asarray(slopes @ slopes.T + _covariance_with_op_amps(observed))


def _explain_leniently(observed: Observed, wrong: Sequence[str]) -> _Explanation:
    widths = _widths(observed, _LENIENT_RESISTOR, _CAPACITORS[-1], wrong)
    return _explain(observed, widths, _covariance_with_op_amps(observed))


def _covariance_with_op_amps(observed: Observed) -> Floats:
    design = numbers_of(Board(supply_v=observed.supply_v), observed.oscillator)
    sizes = np.maximum(np.abs(observed.numbers), design * [1, 0, 1, 0, 0, 0])
    return np.asarray(observed.covariance + np.diag((_NOT_IDEAL * sizes) ** 2))


def _widths(observed: Observed, resistor: float, capacitor: float, wrong: Sequence[str]) -> Floats:
    usual = {"R": resistor, "C": capacitor}
    parts = visible_parts(observed.oscillator)
    return np.array([_WRONG_PART if part in wrong else usual[part[0]] for part in parts])


def _explain(observed: Observed, widths: Floats, covariance: Floats) -> _Explanation:
    """Find the likeliest logarithms of the parts over their design values, by Gauss-Newton."""
    logs, sizes = np.zeros(len(widths)), np.sqrt(np.diag(covariance))
    correlation = covariance / np.outer(sizes, sizes)
    for _ in range(_STEPS):
        numbers, slopes = _slopes(observed, logs)
        slopes, gap = slopes / sizes[:, None], (observed.numbers - numbers) / sizes
        spread = (slopes * widths**2) @ slopes.T + correlation
        pull = np.linalg.solve(spread, gap + slopes @ logs)
        chi2 = float((gap + slopes @ logs) @ pull)
        step = np.clip(widths**2 * (slopes.T @ pull), -_FURTHEST, _FURTHEST) - logs
        logs = logs + step / max(1.0, float(np.abs(step).max()))
        if np.abs(step).max() < 1e-4:
            break
    # The linear estimate of χ² is too low if a part reached its limit or has not converged.
    gap = (observed.numbers - _numbers(observed, logs)) / sizes
    chi2 = max(
        chi2, float(gap @ np.linalg.solve(_spread_without_wrong_parts(spread, slopes, widths), gap))
    )
    evidence = -(chi2 + np.linalg.slogdet(spread)[1]) / 2
    return _Explanation(_values(observed, logs), chi2, float(evidence))


def _spread_without_wrong_parts(spread: Floats, slopes: Floats, widths: Floats) -> Floats:
    """Return the spread of the numbers that remains with the wrong parts held still."""
    loose = slopes * np.where(widths == _WRONG_PART, widths, 0)
    return np.asarray(spread - loose @ loose.T)


def _values(observed: Observed, logs: Floats) -> dict[str, float]:
    factors = zip(visible_parts(observed.oscillator), np.exp(logs).tolist(), strict=True)
    return {part: NOMINAL_VALUES[part] * factor for part, factor in factors}


def _numbers(observed: Observed, logs: Floats) -> Floats:
    return numbers_of(Board(_values(observed, logs), observed.supply_v), observed.oscillator)


def _slopes(observed: Observed, logs: Floats) -> tuple[Floats, Floats]:
    numbers, nudge = _numbers(observed, logs), 1e-6
    moved = np.array([_numbers(observed, logs + step) for step in nudge * np.eye(len(logs))])
    return numbers, (moved - numbers).T / nudge
