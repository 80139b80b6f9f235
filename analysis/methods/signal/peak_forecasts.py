"""How well a channel's peaks can be foretold: by a linear forecast, and from close returns."""

import math
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from ..regression import fit, fitted
from ..search.neighbors import k_nearest
from .peaks import FEWEST_PEAKS, Peaks
from .trace import spread_indices

_MOST_PEAKS, _QUERIES, _NEIGHBORS = 2000, 500, 2
# How many peaks the linear forecast looks back, and how many a close return may have to match.
_MEMORY, _MATCHED = 16, (1, 2, 4)
APART = 0.05
"""Narrow-band noise resembles itself for many cycles, so returns lie this share apart."""


class PeakForecasts(NamedTuple):
    """Mean errors of the peaks' ranks from 0 to 1, which no monotonic sensor changes."""

    peaks: int
    linear: float = math.nan
    """Of the next peak, from the best linear forecast."""
    near: float = math.nan
    """Of the next peak, from the close returns of the last few."""
    far: float = math.nan
    """The same, a fifth of the record ahead. A blind guess scores 0.25."""

    @property
    def nonlinear(self) -> bool:
        """Noise gives a ratio near 1. The margin is for a curved sensor, and for chance."""
        return self.near < self.linear * (0.78 - 1 / math.sqrt(max(self.peaks, 1)))

    @property
    def could_be_nonlinear(self) -> bool:
        """False if the peaks are enough to show that a linear forecast is as good as any."""
        return not self.near > self.linear * (0.85 + 20 / max(self.peaks, 1))

    @property
    def sensitive(self) -> bool:
        """Whether close returns part with time, as in chaos. On a torus both errors are tiny."""
        return self.far > max(1.3 * self.near, self.near + 0.008)


def forecast_peaks(run: Peaks) -> PeakForecasts:
    middle = slice(max(0, run.times.size - _MOST_PEAKS) // 2, None)
    heights, times = run.heights[middle][:_MOST_PEAKS], run.times[middle][:_MOST_PEAKS]
    if heights.size < FEWEST_PEAKS:
        return PeakForecasts(heights.size)
    ranks = np.argsort(np.argsort(heights, kind="stable")) / heights.size - 0.5
    memory = min(_MEMORY, heights.size // 6)
    # Filtered noise is linear in its heights, and through a curved sensor more so in its ranks.
    linear = min(_linear_error(values, ranks, memory) for values in (heights, ranks))
    back = max(_MATCHED)
    past, ranks, times = sliding_window_view(ranks[:-1], back), ranks[back:], times[back:]

    # An even stride could keep step with the bands of the chaos, and ask about one band only.
    asked = spread_indices(ranks.size, _QUERIES)
    apart = round(APART * ranks.size)
    searches = (
        k_nearest(past[:, -m:], _NEIGHBORS, theiler=apart, queries=asked)[0] for m in _MATCHED
    )
    found = min(searches, key=lambda found: _error(ranks, asked, found))
    # Going on by time, not by count, passes over small peaks that only one of a pair has.
    later = np.minimum(asked + ranks.size // 5, ranks.size - 1)
    goals = times[found] + (times[later] - times[asked])[:, None]
    inside = (goals.max(axis=1) <= times[-1]) & (later - asked == ranks.size // 5)
    theirs = np.searchsorted((times[1:] + times[:-1]) / 2, goals[inside])
    far = _error(ranks, later[inside], theirs) if inside.any() else math.nan
    return PeakForecasts(heights.size, linear, _error(ranks, asked, found), far)


def _linear_error(values: NDArray[np.float64], ranks: NDArray[np.float64], memory: int) -> float:
    rows = sliding_window_view(values, memory + 1).T
    past = np.vstack([np.ones(rows.shape[1]), rows[:-1]])
    foretold = fitted(fit(past, rows[-1:], ridge=1e-5), past)[0]
    errors = ranks[memory:] - np.interp(foretold, np.sort(values), np.sort(ranks))
    return float(np.abs(errors).mean()) / math.sqrt(1 - len(past) / errors.size)


def _error(ranks: NDArray[np.float64], rows: NDArray[np.int64], theirs: NDArray[np.int64]) -> float:
    # The neighbours' mean has noise of its own, which the linear forecast has not.
    errors = np.abs(ranks[rows] - ranks[theirs].mean(axis=1))
    return float(errors.mean()) / math.sqrt(1 + 1 / _NEIGHBORS)
