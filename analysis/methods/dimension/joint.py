"""The joint dimension: the attractor's fractal dimension, at the scales that a record resolves."""

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from ..search.neighbors import k_nearest
from ..signal.description import Description
from ..signal.trace import complete, spread_indices
from ..signal.waveform import Waveform
from .growth import COVERAGE, Dimensions, block_variance

_POINTS, _FEWEST_POINTS, _QUERIES = 10_000, 300, 400
# More points a cycle than this line up along the trajectory, which then reads as a curve.
_POINTS_A_CYCLE = 20
_RANKS = np.array([6, 14, 32])
# ψ(k), the mean logarithm of the mass out to the k-th neighbour, up to a constant.
_LOG_MASS = np.cumsum(1 / np.arange(1, _RANKS[-1]))[_RANKS - 2]
_CLEAR_OF_NOISE = 2.0
# Unless the attractor is this many neighbourhoods wide, its edges make the estimate read low.
_NEIGHBORHOODS_ACROSS = 3.5


class JointDimension(NamedTuple):
    value: float = math.nan
    interval: tuple[float, float] = (math.nan, math.nan)
    at_least: bool = False
    """True if the attractor must have more dimensions than the record's scales show."""


def joint_dimension(
    description: Description, channels: Mapping[int, Waveform], dimensions: Dimensions, theiler: int
) -> JointDimension:
    """Estimate the dimension, with an interval, from how neighbours' distances grow with rank.

    On a set of dimension D the k-th neighbour lies at a distance that goes as k^(1/D)
    (Pettis and others 1979). The interval covers the sampling error and the change of D
    between the nearer and farther ranks.
    """
    if not dimensions:
        return JointDimension()
    fastest = min((channels[c] for c in dimensions), key=lambda channel: channel.period)
    count = min(_POINTS, round(_POINTS_A_CYCLE * fastest.cycles))
    kinds = {c: motion.kind for c, motion in description.motions.items() if c in dimensions}
    regular = not {"periodic", "quasi-periodic"}.isdisjoint(kinds.values())
    flows = all(channels[c].is_flow for c in dimensions)
    times = fastest.times(count, between_samples=regular and flows)
    points = np.vstack(
        [
            channels[c].trace.at(times, channels[c].delay.samples * np.arange(size))
            for c, size in dimensions.items()
        ]
    )
    whole = complete(points)
    points, samples = points[:, whole], times[whole].astype(np.int64)
    noises = {c: description.channels[c].trace_noise for c in kinds if kinds[c] != "noise-like"}
    noise_distance = math.sqrt(2 * sum(dimensions[c] * noise**2 for c, noise in noises.items()))
    radii = np.empty((0, _RANKS.size))
    while samples.size >= _FEWEST_POINTS:
        queries = spread_indices(samples.size, _QUERIES)
        _, distances = k_nearest(
            points.T, int(_RANKS[-1]), theiler=theiler, times=samples, queries=queries
        )
        radii = distances[np.isfinite(distances[:, -1])][:, _RANKS - 1]
        # Noise fills every coordinate. Fewer points lie farther apart, clear of it.
        if not radii.size or np.median(radii[:, 0]) > _CLEAR_OF_NOISE * noise_distance:
            break
        points, samples = points[:, ::3], samples[::3]
    if len(radii) < _QUERIES // 8:
        return JointDimension()
    logs = np.log(radii)
    rise = logs[:, -1] - logs[:, 0]
    slopes = np.diff(logs.mean(axis=0)) / np.diff(_LOG_MASS)
    if slopes.min() * 2 * len(points) < 1:
        # All neighbours lie at one distance: the points are a few clusters, as on a map's cycle.
        return JointDimension(0.0, (0.0, 0.0))
    dimension = float((_LOG_MASS[-1] - _LOG_MASS[0]) / rise.mean())
    sampling = COVERAGE * dimension * math.sqrt(block_variance(rise)) / float(rise.mean())
    error = math.hypot(sampling, float(np.ptp(1 / slopes)) / 2)
    low, high = max(0.0, dimension - error), dimension + error
    if _NEIGHBORHOODS_ACROSS**dimension > max(count, 3000) / _RANKS[-1]:
        return JointDimension(dimension, (low, max(high, len(points))), at_least=True)
    # A chaotic flow has over 2, even if its bands are too fine for the record.
    return JointDimension(
        dimension, (low, high), flows and "chaotic" in kinds.values() and high < 2
    )
