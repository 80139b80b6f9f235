"""Finds the straight part of a log-log curve, or that it has none."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

STEPS_AN_OCTAVE = 4
STEP = math.log(2) / STEPS_AN_OCTAVE
"""Between the logarithms of successive sizes."""

FEWEST_STEPS = 2 * STEPS_AN_OCTAVE
_NARROWNESS = 0.05
_MOST_DRIFT = 0.06


@dataclass(frozen=True, slots=True)
class Scaling:
    """The slope of a curve from its point `first` to its point `last`."""

    first: int
    last: int
    slope: float
    error: float
    """About two standard errors: the counting error, and the drift of the slope in the range."""


def scaling_range(
    logs: NDArray[np.float64], errors: NDArray[np.float64], *, noise_slope: float
) -> Scaling | None:
    """Choose the range whose slope is best known. `logs` rise from the smallest size on.

    Noise gives a straight part too, with `noise_slope`, below that of the set which it blurs.
    The set's own is then preferred.
    """
    found = sorted(_candidates(logs, errors), key=lambda candidate: candidate[0])
    if not found:
        return None
    best = found[0][1]
    if best.slope > noise_slope - 0.15:
        above = (s for _, s in found if s.first >= best.last and s.slope < best.slope - 0.3)
        return next(above, best)
    return best


def _candidates(
    logs: NDArray[np.float64], errors: NDArray[np.float64]
) -> list[tuple[float, Scaling]]:
    """For each width, give the straight ranges with their costs."""
    found = []
    for steps in range(FEWEST_STEPS, len(logs)):
        slopes = _slopes(logs, steps)
        half = steps // 2
        drift = _windows(_slopes(logs, half), steps - half).std(axis=1)
        counting = np.sqrt(_windows(errors**2, steps) @ np.abs(_weights(steps))) / math.sqrt(
            steps * STEP
        )
        error = 2 * np.hypot(drift, counting)
        cost = np.hypot(error, _NARROWNESS * slopes / (steps * STEP))
        straight = (slopes > 0.05) & (
            np.hypot(drift, counting) < _MOST_DRIFT * np.sqrt(slopes.clip(0))
        )
        found += [
            (float(cost[i]), Scaling(int(i), int(i) + steps, float(slopes[i]), float(cost[i])))
            for i in np.flatnonzero(straight)
        ]
    return found


def _windows(values: NDArray[np.float64], steps: int) -> NDArray[np.float64]:
    return np.lib.stride_tricks.sliding_window_view(values, steps + 1)


def _weights(steps: int) -> NDArray[np.float64]:
    x = STEP * (np.arange(steps + 1) - steps / 2)
    return np.asarray(x / np.sum(x**2))


def _slopes(logs: NDArray[np.float64], steps: int) -> NDArray[np.float64]:
    return np.correlate(logs, _weights(steps))
