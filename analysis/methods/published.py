"""The paper's test for false neighbours, over all points of the joint embedding."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from .embedding import embed
from .growth import FEWEST_PAIRS, Sizes, false_fraction
from .motion import Motion
from .neighbors import nearest
from .subspace_result import FalseFraction
from .survey import Survey

THRESHOLD, RATIO = 0.005, 10.0


@dataclass(frozen=True, slots=True, eq=False)
class PublishedTest:
    channels: Mapping[int, Survey]
    motions: Mapping[int, Motion]
    theiler: int
    ratio: float

    def __call__(self, sizes: Sizes) -> Mapping[int, FalseFraction | None]:
        signals = np.array([self._values(c) for c in sizes])
        delays = [self.channels[c].delay.samples for c in sizes]
        try:
            verdicts = false_pairs(
                signals, list(sizes.values()), delays, theiler=self.theiler, ratio=self.ratio
            )
        except ValueError:  # The arguments are checked, so the record holds no pair of vectors.
            return dict.fromkeys(sizes)
        if verdicts.shape[1] < FEWEST_PAIRS:
            return dict.fromkeys(sizes)
        return dict(zip(sizes, map(false_fraction, verdicts), strict=True))

    def _values(self, channel: int) -> NDArray[np.float64]:
        values, motion = self.channels[channel].values, self.motions.get(channel)
        # Points a whole period apart differ only by rounding, and ratios of that mean nothing.
        return values.round(7) if motion and motion.kind == "periodic" else values


def false_pairs(signals, dimensions, delays, *, theiler, ratio):
    cloud = embed(signals, dimensions, delays, spare_delays=1)
    found, distances = nearest(cloud.points, theiler=theiler, times=cloud.times)
    here, there, distances = (
        cloud.times[found >= 0],
        cloud.times[found[found >= 0]],
        distances[found >= 0],
    )
    ahead = [x[m * lag :] for x, m, lag in zip(signals, dimensions, delays, strict=True)]
    return np.array([np.hypot(distances, x[here] - x[there]) >= ratio * distances for x in ahead])
