"""Exact nearest neighbours that are not also close in time.

The answers are those of a brute force in float64. They are found like this:

1. Copies of a point beyond the few that can ever win are set aside (`copies`), so that 8-bit
   and flat signals cost no more than others.
2. The rest go, centred and rounded to float32, into a k-d tree with 32 points to a leaf and 32
   children to a node (`kdtree`), so that every step is a few SIMD instructions (`lanes`). If
   float32 cannot tell the points apart, as on a noise-free cycle, the tree is made in float64.
3. A whole leaf of queries searches at once, from that leaf outward, and in several dimensions if
   they are wanted (`kdsearch_all`). A few queries, or k above 1, go singly from the root
   (`kdsearch_some`).
4. Rounding only shortlists. Each bound is widened by the worst error that rounding can make, and
   where that leaves more than one candidate, the original float64 values decide.

Where a brute force would underflow or overflow, the values are first scaled (`cloud`).
"""

import math
import operator
from collections.abc import Callable
from functools import partial
from itertools import chain
from typing import TypeAlias, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..signal.arrays import MAX_VALUES, whole_number
from ..threads import in_parallel
from .cloud import MAX_TIME, Cloud, Rows, cloud_of
from .copies import hand_on, thinned
from .kddistance import distances_to
from .kdsearch_all import MAX_LAYERS, estimated_steps, nearest_of_all
from .kdsearch_some import k_nearest_of_some
from .kdtree import build_tree

Neighbors: TypeAlias = tuple[NDArray[np.int64], NDArray[np.float64]]
"""Row numbers and Euclidean distances."""

# Searching by leaves is so much quicker that, from this share of the points on, it pays to answer
# for all. For fewer queries than this it saves too little to be compiled for a first reading.
_SHARE_TO_SEARCH_ALL, _LEAST_TO_SEARCH_ALL = 0.15, 4000
_STEPS_A_TREE = 20_000
"""What the smallest tree costs to build, in the steps of `estimated_steps`."""
_MOST_TO_OVERLAP = 100_000
"""A tree of fewer points cannot keep the cores busy, so the next is built while it is searched."""

_Value = TypeVar("_Value")


def nearest(
    points: ArrayLike,
    *,
    theiler: int,
    times: ArrayLike | None = None,
    queries: ArrayLike | None = None,
) -> Neighbors:
    """Find each point's nearest neighbour, and the distance to it. See `k_nearest`."""
    indices, distances = k_nearest(points, 1, theiler=theiler, times=times, queries=queries)
    return indices[:, 0], distances[:, 0]


def k_nearest(
    points: ArrayLike,
    k: int,
    *,
    theiler: int,
    times: ArrayLike | None = None,
    queries: ArrayLike | None = None,
) -> Neighbors:
    """Find the k nearest neighbours of the rows `queries` (all, by default), nearest first.

    `points` has shape (n, d), and `times` gives the sample of each (its row, by default). Points
    at distance zero or at most `theiler` samples away in time are skipped. Ties go to the lower
    index; index -1 and an infinite distance mean that no neighbour qualifies.
    """
    cloud = _as_cloud(points, times)
    k = whole_number(k, "The number of neighbours", least=1)
    theiler = checked_theiler(theiler)
    rows = np.arange(len(cloud.times), dtype=np.uint32)
    asked = rows if queries is None else _as_rows(queries, len(rows))
    if len(asked) * k > MAX_VALUES:
        raise ValueError(f"{k} neighbours of {len(asked):,} points are too many; ask for fewer.")
    if len(asked) == 0 or theiler >= cloud.times.max():
        return np.full((len(asked), k), -1, np.int64), np.full((len(asked), k), np.inf)
    if k == 1 and len(asked) >= max(_SHARE_TO_SEARCH_ALL * len(rows), _LEAST_TO_SEARCH_ALL):
        indices, distances = nearest_in_cloud(cloud, rows, theiler)
        chosen = slice(None) if queries is None else asked
        indices, distances = indices[chosen, None], distances[chosen, None]
    else:
        tree = build_tree(cloud, thinned(cloud, rows, k, theiler).kept)
        indices, distances = k_nearest_of_some(tree, cloud, asked, k, theiler)
    return indices, distances if cloud.unit == 1 else distances * cloud.unit


def nearest_in_cloud(cloud: Cloud, rows: Rows, theiler: int) -> Neighbors:
    """Search among `rows`, and answer for all the cloud's rows, in its unit of distance."""
    search = _Search(cloud, rows, theiler)
    return search.in_each_dimension(lambda _, neighbors: neighbors, len(cloud.starts))[0]


def in_each_dimension(
    function: Callable[[int, Neighbors], _Value], cloud: Cloud, rows: Rows, theiler: int
) -> list[_Value]:
    """Apply a function to m and `nearest_in_cloud` of the first m coordinates, for m = 1, 2, ..."""
    values: list[_Value] = []
    while highest := len(cloud.starts) - len(values):
        search = _Search(cloud.first(highest), rows, theiler)
        lowest = search.lowest_dimension()
        jobs = [partial(search.in_each_dimension, function, lowest)]
        if 1 < lowest <= MAX_LAYERS and len(rows) < _MOST_TO_OVERLAP:
            lower = cloud.first(lowest - 1)
            jobs.append(partial(in_each_dimension, function, lower, rows, theiler))
        values = [*chain(*in_parallel(operator.call, jobs)[::-1]), *values]
        del search, jobs  # So that the next tree can have their memory.
    return values


class _Search:
    """Points made ready for asking all of them for their nearest neighbour."""

    def __init__(self, cloud: Cloud, rows: Rows, theiler: int) -> None:
        self.cloud, self.rows, self.theiler = cloud, rows, theiler
        self.kept, self.originals, times = thinned(cloud, rows, 1, theiler)
        self.tree = build_tree(cloud, self.kept)
        self.query_times = times.take(self.tree.rows) if self.originals.size else self.tree.times

    def lowest_dimension(self) -> int:
        """Find how many coordinates can be left off before a new tree would be quicker.

        The last ones hardly rearrange an attractor that the first already unfold.
        """
        lowest = len(self.cloud.starts)
        if lowest == 1:
            return 1
        limit = estimated_steps(self.tree, self.cloud, self.theiler)
        limit += _STEPS_A_TREE + int(len(self.rows) * math.log1p(len(self.rows) / 1000))
        for lower in range(lowest - 1, 0, -1)[: MAX_LAYERS - 1]:
            if estimated_steps(self.tree, self.cloud.first(lower), self.theiler, limit) > limit:
                break
            lowest = lower
        return lowest

    def in_each_dimension(
        self, function: Callable[[int, Neighbors], _Value], lowest: int
    ) -> list[_Value]:
        found = nearest_of_all(self.tree, self.cloud, lowest, self.query_times, self.theiler)
        return in_parallel(
            lambda m: function(m, self._completed(self.cloud.first(m), found[m - lowest])),
            range(lowest, lowest + len(found)),
        )

    def _completed(self, cloud: Cloud, layer: NDArray[np.int32]) -> Neighbors:
        """Add the distances, and the answers for the dropped copies."""
        found, theiler = layer.astype(np.int64), self.theiler
        distances = distances_to(cloud, self.kept, found)
        if self.originals.size:
            # An original has asked for all its dropped copies, as if it had no window.
            # The few for which the answer lies inside their own window ask again.
            again = np.empty_like(self.originals)
            again = again[: hand_on(self.originals, cloud.times, theiler, found, distances, again)]
            if again.size:
                indices, apart = k_nearest_of_some(self.tree, cloud, again, 1, theiler)
                found[again], distances[again] = indices[:, 0], apart[:, 0]
        return found, distances


def checked_theiler(theiler: int) -> int:
    return min(whole_number(theiler, "The Theiler window", least=0), MAX_TIME)


def _as_cloud(points: ArrayLike, times: ArrayLike | None) -> Cloud:
    array = np.asarray(points, dtype=np.float64)
    if array.ndim != 2 or array.size == 0:
        raise ValueError(f"Points must have shape (points, coordinates), not {array.shape}.")
    if not np.isfinite(array).all():
        raise ValueError("Points must be finite; leave out those that touch a gap.")
    count, dimension = array.shape
    starts, samples = np.arange(dimension, dtype=np.int64), _as_times(times, count)
    if array.flags.f_contiguous:
        return cloud_of(array.ravel("F"), starts * count, 1, samples)
    return cloud_of(array.ravel("C"), starts, dimension, samples)


def _as_times(times: ArrayLike | None, count: int) -> NDArray[np.int32]:
    if times is None:
        return np.arange(count, dtype=np.int32)
    samples = np.asarray(times)
    if samples.shape != (count,) or samples.dtype.kind not in "iu":
        raise ValueError(f"Times must be {count} whole numbers of samples, one for each point.")
    first = int(samples.min())
    if int(samples.max()) - first > MAX_TIME:
        raise ValueError(f"Times must lie within {MAX_TIME:,} samples of each other.")
    return (samples.astype(np.int64, copy=False) - first).astype(np.int32)


def _as_rows(queries: ArrayLike, count: int) -> Rows:
    rows = np.asarray(queries)
    if rows.ndim != 1 or (
        rows.size and (rows.dtype.kind not in "iu" or rows.min() < 0 or rows.max() >= count)
    ):
        raise ValueError(f"Queries must be a list of row numbers from 0 to {count - 1}.")
    return rows.astype(np.uint32)
