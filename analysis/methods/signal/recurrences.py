"""Moments at which a channel's recent past was alike, and what followed each of them."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..regression import fit, fitted
from ..search.neighbors import k_nearest
from .peak_forecasts import APART
from .quality import MEDIAN_TO_SIGMA, SIXTH_DIFFERENCE
from .trace import Trace, complete, spread_indices
from .waveform import Waveform

_STATES, _QUERIES, _NEIGHBORS, _COORDINATES = 8000, 500, 4, 5
# In delays: how far back the linear forecast looks, and how far ahead it is tried.
_MEMORY, _HORIZONS = 16, np.array([1, 2, 4, 8])
SPAN_DELAYS = _MEMORY + int(_HORIZONS[-1])
# The correlation of neighbours' errors that filtered noise does not reach, chance aside.
_SHARED = 0.3
# Run backward, dissipative chaos lies farther than this from itself; noise gives 0.9 to 1.1.
_IRREVERSIBLE = 1.2
_RIDGE = 0.003


@dataclass(frozen=True, slots=True, eq=False)
class Recurrences:
    channel: Waveform
    times: NDArray[np.float64]
    states: NDArray[np.float64]
    """A column for each of the times."""
    groups: NDArray[np.int64]
    """Positions in `times`, by columns: a moment, then its nearest neighbours."""
    distances: NDArray[np.float64]
    """From each of those moments to its nearest."""

    def noise(self, *, smoothed: bool) -> float:
        """Return the rms noise on the channel's samples, or on its smoothed trace.

        Between neighbours the signal cancels, and what is rough in the difference is noise.
        """
        channel = self.channel
        # A map has nothing smooth to remove. Its noise counts as one step has stretched it.
        trace, offsets, weights = channel.trace, np.ones(1), np.ones(1)
        if channel.is_flow:
            trace = trace if smoothed else Trace(channel.values)
            spacing = math.ceil(channel.own_delay / 3) if smoothed else 1
            offsets, weights = -spacing * np.arange(1.0, 8.0), SIXTH_DIFFERENCE
        here, there = (trace.at(self.times[row], offsets) for row in self.groups[:2])
        sizes = np.abs(fitted(weights[None], (here - there)[:, complete(here, there)]))
        return MEDIAN_TO_SIGMA * float(np.median(sizes)) / math.sqrt(2) if sizes.size else 0.0

    def is_nonlinear(self) -> bool | None:
        """Say whether neighbours share the errors of the best linear forecast.

        No filtered noise can, since those errors are independent of its past. Noise through a
        curved sensor can, but it looks the same backward. `None` if gaps leave too little to tell.
        """
        channel, delay = self.channel, self.channel.own_delay
        # Each moment counts once in the fit, however often it is a neighbour.
        rows, groups = np.unique(self.groups, return_inverse=True)
        past = channel.trace.at(self.times[rows], -delay * np.arange(_MEMORY))
        future = channel.trace.at(self.times[rows], delay * _HORIZONS)
        past, known = np.vstack([past, np.ones(rows.size)]), complete(past, future)
        groups = groups.reshape(self.groups.shape)
        groups = groups[:, known[groups[0]] & known[groups[1:]].any(axis=0)]
        if np.count_nonzero(known) < 8 * _MEMORY or not groups.size:
            return None
        errors = future - fitted(fit(past[:, known], future[:, known], ridge=_RIDGE), past)
        own, theirs = errors[:, groups[0]], np.nansum(errors[:, groups[1:]], axis=1)
        scales = own.std(axis=1) * theirs.std(axis=1) + 1e-30
        shared = np.mean((own - own.mean(axis=1, keepdims=True)) * theirs, axis=1) / scales
        return shared.max() > _SHARED + 1 / math.sqrt(channel.cycles) and self._is_irreversible()

    def _is_irreversible(self) -> bool:
        asked, count = self.groups[0], self.times.size
        found, distances = k_nearest(
            np.hstack([self.states, self.states[::-1, asked]]).T,
            _NEIGHBORS,
            theiler=round(APART * self.channel.known_samples),
            times=np.r_[self.times, self.times[asked]].astype(np.int64),
            queries=count + np.arange(asked.size),
        )
        backward = np.where((found >= 0) & (found < count), distances, np.inf).min(axis=1)
        return bool(np.median(backward) > _IRREVERSIBLE * np.median(self.distances))


def find_recurrences(channel: Waveform) -> Recurrences | None:
    """Return `None` if the channel has too few distinct states, for gaps or coarse steps."""
    times = channel.times(_STATES)
    states = channel.trace.at(times, -channel.own_delay * np.arange(_COORDINATES))
    whole = complete(states)
    times, states = times[whole], states.compress(whole, axis=1)
    if times.size <= _NEIGHBORS:
        return None
    asked = spread_indices(times.size, _QUERIES)
    apart = round(APART * channel.known_samples)
    found, distances = k_nearest(
        states.T, _NEIGHBORS, theiler=apart, times=times.astype(np.int64), queries=asked
    )
    full = found[:, -1] >= 0
    groups = np.vstack([asked, found.T])[:, full]
    return Recurrences(channel, times, states, groups, distances[full, 0]) if full.any() else None
