"""The calibrated test for false neighbours. docs/method.md gives the reasons for each part."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from .growth import Sizes, false_fraction
from .motion import Motion
from .neighbors import nearest
from .regression import fit, fitted
from .subspace_result import FalseFraction
from .survey import Survey
from .trace import complete

THRESHOLD, RATIO = 0.02, 2.5

# Records of any length are thinned to the same number of points, and so to the same distances.
_POINTS = 10_000
# Every tenth point settles most cases; all are asked only if the threshold is within its error.
_QUICK_QUERIES = 1000
_FEWEST_PAIRS = 100
# The smallest differences that count, between the coordinates and outside them: in standard
# deviations of the signal, and of the noise in a difference.
_FLOOR_BETWEEN, _FLOOR_OUTSIDE = 0.08, 0.12
_SIGMAS_BETWEEN, _SIGMAS_OUTSIDE = 2.5, 4.0
# A partner is taken to act on a channel if it accounts for this share of the differences.
_LEAST_INFLUENCE = 0.03


@dataclass(frozen=True, slots=True, eq=False)
class _Pairs:
    here: NDArray[np.float64]
    there: NDArray[np.float64]
    """When each point, and its nearest neighbour in the channel's own coordinates, occurred."""
    distances: NDArray[np.float64]
    share_asked: float

    def differences(self, channel: Survey, offsets: NDArray[np.float64]) -> NDArray[np.float64]:
        return channel.trace.at(self.here, offsets) - channel.trace.at(self.there, offsets)


@dataclass(frozen=True, slots=True, eq=False)
class CalibratedTest:
    channels: Mapping[int, Survey]
    motions: Mapping[int, Motion]
    theiler: int
    ratio: float
    threshold: float
    _pairs: dict[tuple[int, int, int], _Pairs | None] = field(default_factory=dict)

    def least_dimension(self, channel: int) -> int:
        """A closed orbit needs a plane, and no flow in a plane is chaotic (Poincaré–Bendixson)."""
        if not self.channels[channel].smooth:
            return 1
        return 3 if self.motions[channel].kind == "chaotic" else 2

    def __call__(self, sizes: Sizes) -> dict[int, FalseFraction | None]:
        return {channel: self._measure(channel, sizes) for channel in sizes}

    def _measure(self, channel: int, sizes: Sizes) -> FalseFraction | None:
        for queries in (_QUICK_QUERIES, _POINTS):
            key = (channel, sizes[channel], queries)
            if key not in self._pairs:
                self._pairs[key] = self._find_pairs(*key)
            if (pairs := self._pairs[key]) is None:
                return None
            fraction = false_fraction(self._judge(pairs, channel, sizes), mutual=pairs.share_asked)
            decides = sizes[channel] >= self.least_dimension(channel)
            if not (decides and fraction.low <= self.threshold <= fraction.high):
                break
        return fraction

    def _find_pairs(self, channel: int, size: int, queries: int) -> _Pairs | None:
        survey = self.channels[channel]
        times = survey.times(_POINTS)
        points = survey.trace.at(times, _spacing(survey) * np.arange(-1, size + 1))
        whole = complete(points)
        times, points = times[whole], points[1:-1].compress(whole, axis=1)
        if times.size < _FEWEST_PAIRS:
            return None
        asked = np.arange(0, times.size, math.ceil(times.size / queries))
        found, distances = nearest(
            points.T, theiler=self.theiler, times=times.astype(np.int64), queries=asked
        )
        paired = found >= 0
        if np.count_nonzero(paired) < _FEWEST_PAIRS:
            return None
        share = asked.size / times.size
        return _Pairs(times[asked[paired]], times[found[paired]], distances[paired], share)

    def _judge(self, pairs: _Pairs, channel: int, sizes: Sizes) -> NDArray[np.bool_]:
        """A pair is false if it is apart now: between its coordinates, or both before and after.

        Chaos parts true neighbours too, but on one side only.
        """
        survey, size = self.channels[channel], sizes[channel]
        between = np.arange(0.5, size - 1) if survey.smooth else ()
        jumps = np.nan_to_num(
            pairs.differences(survey, _spacing(survey) * np.r_[-1, size, between])
        )
        jumps = np.minimum(
            np.abs(jumps), np.abs(self._without_partners(jumps, pairs, channel, sizes))
        )
        noise = math.sqrt(2) * self.motions[channel].noise
        parted = jumps > self.ratio * pairs.distances
        outside = parted[:2] & (jumps[:2] > math.hypot(_FLOOR_OUTSIDE, _SIGMAS_OUTSIDE * noise))
        inside = parted[2:] & (jumps[2:] > math.hypot(_FLOOR_BETWEEN, _SIGMAS_BETWEEN * noise))
        return np.asarray(outside.all(axis=0) | inside.any(axis=0))

    def _without_partners(
        self, jumps: NDArray[np.float64], pairs: _Pairs, channel: int, sizes: Sizes
    ) -> NDArray[np.float64]:
        """Take out what the other channels' coordinates explain, to first order in the coupling."""
        for other, size in sizes.items():
            if other != channel:
                partner = self.channels[other]
                apart = np.nan_to_num(
                    pairs.differences(partner, _spacing(partner) * np.arange(size))
                )
                left = jumps - fitted(fit(apart, jumps, blur=0.03), apart)
                if np.sum(left**2) < (1 - _LEAST_INFLUENCE) * np.sum(jumps**2):
                    jumps = left
        return jumps


def _spacing(channel: Survey) -> float:
    """Half a delay: over a longer window a flow's own stretching would pass for false neighbours."""
    return channel.delay.samples / 2 if channel.smooth else channel.delay.samples
