"""Exact nearest neighbours that are not also close in time."""

import numpy as np
from numba import njit
from numpy.typing import ArrayLike, NDArray

from .signals import whole_number


def nearest(
    points: ArrayLike,
    *,
    theiler: int,
    times: ArrayLike | None = None,
    queries: ArrayLike | None = None,
) -> tuple[NDArray[np.int64], NDArray[np.float64]]:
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
) -> tuple[NDArray[np.int64], NDArray[np.float64]]:
    """Find the k nearest neighbours of the rows `queries` (all, by default), nearest first.

    Points at distance zero or at most `theiler` samples away in time are skipped. Ties go to
    the lower index; index -1 and an infinite distance mean that no neighbour qualifies.
    """
    rows = np.ascontiguousarray(points, dtype=np.float64)
    every = np.arange(len(rows))
    return _search(
        rows,
        whole_number(k, "k", least=1),
        whole_number(theiler, "The Theiler window", least=0),
        every if times is None else np.ascontiguousarray(times, dtype=np.int64),
        every if queries is None else np.ascontiguousarray(queries, dtype=np.int64),
    )


@njit(cache=True, nogil=True)
def _search(points, k, theiler, times, queries):
    n, d = points.shape
    leaves = 1
    while leaves * 24 < n:
        leaves *= 2
    order = np.arange(n)
    start = np.zeros(2 * leaves, np.int64)
    stop = np.full(2 * leaves, n)
    low = np.full((2 * leaves, d), np.inf)
    high = np.full((2 * leaves, d), -np.inf)
    for node in range(1, 2 * leaves):
        a, b = start[node], stop[node]
        for i in order[a:b]:
            for c in range(d):
                low[node, c] = min(low[node, c], points[i, c])
                high[node, c] = max(high[node, c], points[i, c])
        if node < leaves:
            axis = 0
            for c in range(d):
                if high[node, c] - low[node, c] > high[node, axis] - low[node, axis]:
                    axis = c
            middle = (a + b) // 2
            start[2 * node], stop[2 * node] = a, middle
            start[2 * node + 1], stop[2 * node + 1] = middle, b
            b -= 1
            while a < b:
                pivot, i, j = points[order[middle], axis], a, b
                while i <= j:
                    while points[order[i], axis] < pivot:
                        i += 1
                    while points[order[j], axis] > pivot:
                        j -= 1
                    if i <= j:
                        order[i], order[j] = order[j], order[i]
                        i, j = i + 1, j - 1
                if j < middle:
                    a = i
                if middle < i:
                    b = j
    found = np.full((len(queries), k), -1)
    best = np.full((len(queries), k), np.inf)
    stack = np.empty(128, np.int64)
    for q, i in enumerate(queries):
        stack[0], top = 1, 1
        while top:
            top -= 1
            node = stack[top]
            gap, reach, lean = 0.0, 0.0, 0.0
            for c in range(d):
                x = points[i, c]
                gap += max(low[node, c] - x, x - high[node, c], 0.0) ** 2
                reach += abs(low[node, c] - x) + abs(high[node, c] - x)
                if node < leaves:
                    lean += (low[2 * node, c] + high[2 * node, c] - 2 * x) ** 2
                    lean -= (low[2 * node + 1, c] + high[2 * node + 1, c] - 2 * x) ** 2
            if gap > best[q, k - 1] or reach == 0:
                continue
            if node < leaves:
                stack[top], stack[top + 1] = 2 * node + (lean < 0), 2 * node + (lean >= 0)
                top += 2
                continue
            for j in order[start[node] : stop[node]]:
                s = 0.0
                for c in range(d):
                    s += (points[i, c] - points[j, c]) ** 2
                if s == 0 or abs(times[i] - times[j]) <= theiler:
                    continue
                p = k
                while p and (s < best[q, p - 1] or (s == best[q, p - 1] and j < found[q, p - 1])):
                    if p < k:
                        best[q, p], found[q, p] = best[q, p - 1], found[q, p - 1]
                    p -= 1
                if p < k:
                    best[q, p], found[q, p] = s, j
    return found, np.sqrt(best)
