"""Slow, obvious versions of the kernels, for the tests to compare with."""

import numpy as np


def k_nearest(points, k, *, theiler, times=None, queries=None):
    points = np.asarray(points, dtype=float)
    times = np.arange(len(points)) if times is None else np.asarray(times)
    queries = range(len(points)) if queries is None else queries
    indices = np.full((len(queries), k), -1)
    distances = np.full((len(queries), k), np.inf)
    for row, query in enumerate(queries):
        squares = sum((column - column[query]) ** 2 for column in points.T)
        allowed = np.flatnonzero((squares > 0) & (np.abs(times - times[query]) > theiler))
        best = allowed[np.argsort(squares[allowed], kind="stable")[:k]]
        indices[row, : len(best)] = best
        distances[row, : len(best)] = np.sqrt(squares[best])
    return indices, distances


def nearest(points, **options):
    indices, distances = k_nearest(points, 1, **options)
    return indices[:, 0], distances[:, 0]


def neighbor_jumps(signals, dimensions, delays, theiler):
    """Distances to the nearest neighbours, and each channel's jump in its next coordinate."""
    settings = list(zip(signals, dimensions, delays, strict=True))
    vectors = {}
    for t in range(len(signals[0]) - max(m * delay for _, m, delay in settings)):
        vector = [x[t + k * delay] for x, m, delay in settings for k in range(m)]
        following = [x[t + m * delay] for x, m, delay in settings]
        if not np.isnan(vector + following).any():
            vectors[t] = vector, following
    points, following = (np.array(part) for part in zip(*vectors.values(), strict=True))
    indices, distances = nearest(points, theiler=theiler, times=list(vectors))
    found = indices >= 0
    return distances[found], np.abs(following[found] - following[indices[found]]).T


def false_neighbors(signals, dimensions, delays, *, theiler, ratio=10.0):
    distances, jumps = neighbor_jumps(signals, dimensions, delays, theiler)
    return np.mean(np.sqrt(distances**2 + jumps**2) >= ratio * distances, axis=1)


def fnn_curve(signal, delay, max_dimension, *, theiler, ratio=10.0):
    """Rows of fractions: by ratio, by size, combined."""
    fractions = []
    for m in range(1, max_dimension + 1):
        distances, (jumps,) = neighbor_jumps([signal], [m], [delay], theiler)
        by_ratio = jumps > ratio * distances
        by_size = np.sqrt(distances**2 + jumps**2) > 2 * np.nanstd(signal)
        fractions.append([by_ratio.mean(), by_size.mean(), (by_ratio | by_size).mean()])
    return np.transpose(fractions)
