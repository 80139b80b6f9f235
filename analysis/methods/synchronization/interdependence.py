"""The neighbour test of generalized synchronization (after Rulkov and others, 1995).

If one oscillator's state is a function of the other's, then moments that look alike in the one
look alike in the other, and the neighbours of a delay vector tell the partner's value.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from ..search.neighbors import k_nearest

# A fixed library keeps the answer, and the cost, the same for every length of window.
_LIBRARY = 8000
_QUERIES = 400
_NEIGHBORS = 20
_THEILER_DELAYS = 4
_RIDGE = 1e-3


@dataclass(frozen=True, slots=True, eq=False)
class NeighborMap:
    """How a source's neighbours tell any other signal: by a plane fitted through them."""

    query_times: NDArray[np.int64]
    """The samples to be told."""
    neighbor_times: NDArray[np.int64]
    """For each, the samples that tell it."""
    slope_weights: NDArray[np.float64]
    """What each of those adds to their mean, by the plane's slope."""

    @classmethod
    def of(cls, source: NDArray[np.float64], *, dimension: int, delay: int) -> Self | None:
        """Return `None` if too few neighbours are found."""
        span = (dimension - 1) * delay
        starts = len(source) - span
        if starts <= 4 * _NEIGHBORS:
            return None
        # An even stride could fall in step with the oscillation and see only one phase of it.
        random = np.random.default_rng(0)
        times = np.sort(random.choice(starts, min(starts, _LIBRARY), replace=False))
        points = source[times[:, None] + delay * np.arange(dimension)]
        queries = np.sort(random.choice(len(times), min(len(times), _QUERIES), replace=False))
        theiler = _THEILER_DELAYS * delay
        neighbors, _ = k_nearest(points, _NEIGHBORS, theiler=theiler, times=times, queries=queries)
        whole = neighbors[:, -1] >= 0
        if whole.mean() < 0.5:
            return None
        queries, neighbors = queries[whole], neighbors[whole]
        # A flow is told best in the middle of a vector, and a map at its end.
        told = times + (span if delay == 1 else span // 2)
        weights = _slope_weights(points[neighbors], points[queries])
        return cls(told[queries], told[neighbors], weights)

    def error(self, target: NDArray[np.float64]) -> float:
        """Return the r.m.s. error of telling a standardised signal: 1 is no better than a guess."""
        values = target[self.neighbor_times]
        # A plane through neighbours that share a few codes of the converter must not run away.
        reach = np.ptp(values, axis=1)
        guesses = values.mean(axis=1) + np.vecdot(self.slope_weights, values).clip(-reach, reach)
        return float(np.sqrt(np.mean((guesses - target[self.query_times]) ** 2)))


def _slope_weights(around: NDArray[np.float64], at: NDArray[np.float64]) -> NDArray[np.float64]:
    center = around.mean(axis=1)
    spread = around - center[:, None]
    scatter = spread.mT @ spread
    # The attractor is thin, so directions across it must not be extrapolated.
    ridge = _RIDGE * np.trace(scatter, axis1=1, axis2=2) + 1e-18
    scatter += ridge[:, None, None] * np.eye(at.shape[1])
    return np.asarray(spread @ np.linalg.solve(scatter, (at - center)[..., None]))[..., 0]
