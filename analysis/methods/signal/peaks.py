"""A channel's successive peaks: the Poincaré section that one signal offers (Lorenz 1963)."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from ....jit import njit
from ..regression import fitted
from .delay import peak_indices
from .trace import Trace
from .waveform import Waveform

FEWEST_PEAKS, _LONGEST_REPEAT = 20, 128
_MOST_PEAKS = 30_000
# A peak counts if the signal falls this far on either side: in standard deviations, and noises.
_FALL, _FALL_IN_NOISES = 0.1, 10
_EDGE = 5
# How far the intervals of a repeat may scatter, as a share of their mean, and in samples.
_JITTER, _ROUNDING = 0.05, 0.6


@dataclass(frozen=True, slots=True, eq=False)
class Peaks:
    times: NDArray[np.float64]
    """In samples, and between them."""
    heights: NDArray[np.float64]
    follows: NDArray[np.bool_]
    """False where a gap may hide peaks between this one and the one before."""
    intervals: NDArray[np.float64]
    """From the fall after the peak before to that after this one: sharp even if tops are flat."""

    def longest_run(self) -> "Peaks":
        """Keep the most peaks that follow each other without a gap."""
        rows = max(np.split(np.arange(self.times.size), np.flatnonzero(~self.follows)), key=len)[1:]
        return Peaks(self.times[rows], self.heights[rows], self.follows[rows], self.intervals[rows])


def find_peaks(channel: Waveform, noise: float, *, coarser: float = 1.0) -> Peaks:
    """Find the peaks of a flow's smoothed trace. A map's samples stand for its peaks."""
    values, trace = channel.values, channel.trace
    if not channel.is_flow:
        known = np.flatnonzero(~np.isnan(values))
        follows = np.diff(known, prepend=-2) == 1
        return Peaks(known.astype(np.float64), values[known], follows, np.ones(known.size))
    found = peak_indices(trace.values, min(coarser * max(_FALL, _FALL_IN_NOISES * noise), 1.5))
    # At either end the smoothing is lopsided.
    near, falls = found[(found[:, 0] > _EDGE) & (found[:, 0] < trace.values.size - _EDGE - 1)].T
    times = near * float(trace.stride)
    for reach in (trace.stride, trace.stride / 3):
        times += reach * _vertex(*trace.at(times, [-reach, 0, reach]))
    # The last value before a gap can be the highest without being a peak.
    before, heights, after = trace.at(times, [-trace.stride, 0, trace.stride])
    whole = ~np.isnan(before + heights + after)
    missing = np.diff(np.searchsorted(np.flatnonzero(np.isnan(trace.values)), near), prepend=0)
    follows = (missing * trace.stride < channel.own_delay) & np.r_[False, whole][:-1]
    intervals = np.diff(falls, prepend=0) * float(trace.stride)
    return Peaks(times[whole], heights[whole], follows[whole], intervals[whole])


def in_own_unit(channel: Waveform, peaks: Peaks, noise: float) -> Peaks:
    """Measure the heights again on the samples themselves, since smoothing lowers them.

    Each is the top of a quartic through the nearest samples: the more noise, the more of them.
    """
    if channel.is_flow:
        reach = max(2, round(2 * channel.own_delay * noise**0.25))
        offsets, places = np.arange(-reach, reach + 1), np.linspace(-0.5, 0.5, 33)
        weights = np.vander(places, 5) @ np.linalg.pinv(np.vander(offsets / reach, 5))
        around = Trace(channel.values).at(peaks.times.round(), offsets)
        tops = fitted(weights, around).max(axis=0)
        peaks = replace(peaks, heights=np.where(np.isnan(tops), peaks.heights, tops))
    return replace(peaks, heights=channel.offset + channel.scale * peaks.heights)


def _vertex(
    before: NDArray[np.float64], at: NDArray[np.float64], after: NDArray[np.float64]
) -> NDArray[np.float64]:
    """Return where the parabola through three points has its top, from -1 to 1."""
    bend = np.maximum(2 * at - before - after, 1e-15)
    return np.asarray(np.nan_to_num((after - before) / (2 * bend)).clip(-1, 1))


def close_returns(run: Peaks) -> NDArray[np.float64]:
    """For repeats of 1, 2, ... peaks, give the rms by which heights miss their place's mean.

    It is taken over the whole run, so that an amplitude that wanders does not pass. It is infinite
    where the intervals do not repeat, as between spikes of one height at irregular times.
    """
    if run.times.size < FEWEST_PEAKS:
        return np.full(1, np.inf)
    longest = min(_LONGEST_REPEAT, run.times.size // 4)
    heights, intervals = (
        _scatter(x[:_MOST_PEAKS] - x.mean(), longest) for x in (run.heights, run.intervals)
    )
    return np.where(
        intervals < np.hypot(_JITTER * run.intervals.mean(), _ROUNDING), heights, np.inf
    )


@njit(cache=True, nogil=True)
def _scatter(heights: NDArray[np.float64], longest: int) -> NDArray[np.float64]:
    scatter = np.empty(longest)
    for repeat in range(1, longest + 1):
        squares = 0.0
        for place in range(repeat):
            total = square = count = 0.0
            for index in range(place, heights.size, repeat):
                total += heights[index]
                square += heights[index] ** 2
                count += 1
            squares += square - total**2 / count
        scatter[repeat - 1] = (max(squares, 0.0) / (heights.size - repeat)) ** 0.5
    return scatter
