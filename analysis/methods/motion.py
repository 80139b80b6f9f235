"""Tells periodic, quasi-periodic and chaotic motion from noise.

False neighbours cannot do this: narrow-band noise has as few of them as chaos has. What no
filtered noise can show is structure in the errors of its best linear forecast, since those are
independent of its past. In chaos, neighbouring states share their errors.

All amplitudes are in standard deviations of the channel.
"""

import math
from dataclasses import dataclass
from statistics import NormalDist
from typing import Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from .neighbors import k_nearest
from .quality import MEDIAN_TO_SIGMA, SIXTH_DIFFERENCE, probe, roughness
from .regression import fit, fitted
from .repeats import best_repeat
from .survey import Survey
from .trace import Trace, complete

Kind: TypeAlias = Literal["periodic", "quasi-periodic", "chaotic", "noise-like"]

_STATES, _QUERIES, _NEIGHBORS, _COORDINATES = 8000, 500, 4, 5
# In delays: how far back the linear forecast looks, and how far ahead it is tried.
_MEMORY, _HORIZONS = 16, np.array([1, 2, 4, 8])
SPAN_DELAYS = _MEMORY + int(_HORIZONS[-1])
# Mismatches, noise aside: one that settles the matter, one that does if no chaos is found, and
# the most that a disturbance may add to a regular motion.
_EXACT_REPEAT, _NEAR_REPEAT, _DISTURBANCE = 0.005, 0.015, 0.035
# Very narrow-band noise repeats from one cycle to the next too, but its amplitude wanders: by
# less, the shorter the record.
_MOST_WANDER, _WANDER_A_CYCLE = 0.05, 1e-4
_MOST_NOISE = 0.2
# Lines in a spectrum can be told from a narrow band only in a long record.
_QUASI_PERIODIC_CYCLES = 200
# Correlations of neighbours' errors: enough if a cycle can be foreseen, and enough in any case.
_SHARED, _PLAINLY_SHARED = 0.27, 0.5
_MOST_UNFORESEEN = 0.65
_CLIPPING_ALLOWANCE = 0.22
_BLUR = 0.003
_NORMAL_SCORES = np.array([NormalDist().inv_cdf(rank / 66) for rank in range(1, 66)])


@dataclass(frozen=True, slots=True)
class Motion:
    kind: Kind
    noise: float
    """The rms by which noise sets a sample of the channel's trace off."""


def classify(channel: Survey) -> Motion | None:
    """Say what kind of motion a channel shows; `None` if gaps leave too little of it."""
    repeat = best_repeat(channel)
    groups = _neighborhoods(channel)
    past = channel.trace.at(groups.ravel(), -channel.own_delay * np.arange(_MEMORY))
    future = channel.trace.at(groups.ravel(), channel.own_delay * _HORIZONS)
    if np.count_nonzero(complete(past, future)) < 10 * _MEMORY:
        return None
    # Noise would spoil a repeat, so it is no larger than the mismatch.
    noise = min(_noise(channel, groups[0], groups[1]), repeat.mismatch)
    quiet = noise < _MOST_NOISE
    wander = min(_MOST_WANDER, _WANDER_A_CYCLE * channel.cycles)
    # What is rough in a flow cannot be interpolated between its samples, and so cannot repeat.
    rough = math.sqrt(np.mean(roughness(channel.trace.values) ** 2)) if channel.smooth else 0
    steady = quiet and repeat.wander < wander + noise / 2 + rough / 4
    if steady and repeat.mismatch < math.hypot(_EXACT_REPEAT, 1.3 * noise, rough / 10):
        return Motion("periodic", noise)
    near = _DISTURBANCE + 1.5 * noise
    if quiet and _far_error(channel, groups, past) < min(near, 0.7 * repeat.mismatch):
        return Motion("quasi-periodic", noise)
    # Chaos folds its orbit, so that successive cycles differ. A disturbed limit cycle does not.
    if steady and repeat.cycle_mismatch < math.hypot(_DISTURBANCE, 1.3 * noise):
        return Motion("periodic", noise)
    if _is_chaotic(channel, groups, past, future, repeat.lag):
        return Motion("chaotic", noise)
    if steady and repeat.mismatch < math.hypot(_NEAR_REPEAT, 1.7 * noise, rough / 10):
        return Motion("periodic", noise)
    return Motion("noise-like", noise)


def _neighborhoods(channel: Survey) -> NDArray[np.float64]:
    """Return times in columns: an instant, then those at which the recent past was most alike."""
    times = channel.times(_STATES)
    states = channel.trace.at(times, -channel.own_delay * np.arange(_COORDINATES))
    whole = complete(states) & (times >= _MEMORY * channel.own_delay)
    times, states = times[whole], states.compress(whole, axis=1)
    if times.size <= _NEIGHBORS:
        return np.empty((_NEIGHBORS + 1, 0))
    queries = np.arange(0, times.size, max(1, times.size // _QUERIES))
    # Narrow-band noise resembles itself for many cycles, which must not pass for a recurrence.
    apart = math.ceil(max(3 * channel.period, channel.values.size / 10))
    found, _ = k_nearest(
        states.T, _NEIGHBORS, theiler=apart, times=times.astype(np.int64), queries=queries
    )
    # A cycle of few values has too few distinct states; each then stands in for its neighbours.
    return np.asarray(times[np.vstack([queries, np.where(found.T < 0, queries, found.T)])])


def _noise(channel: Survey, here: NDArray[np.float64], there: NDArray[np.float64]) -> float:
    """Between neighbours the signal cancels, and what is rough in their difference is noise."""
    if channel.smooth:
        offsets = -math.ceil(channel.own_delay / 3) * np.arange(1.0, 8.0)
        weights = SIXTH_DIFFERENCE
    else:
        # A map has nothing smooth to remove. Its noise counts as one step has stretched it.
        offsets, weights = np.ones(1), np.ones(1)
    apart = channel.trace.at(here, offsets) - channel.trace.at(there, offsets)
    sizes = np.abs(fitted(weights[None], apart[:, complete(apart)]))
    return MEDIAN_TO_SIGMA * float(np.median(sizes)) / math.sqrt(2) if sizes.size else 0.0


def _far_error(channel: Survey, groups: NDArray[np.float64], past: NDArray[np.float64]) -> float:
    """Return the rms error of a forecast a third of the record ahead, which a torus allows."""
    if channel.cycles < _QUASI_PERIODIC_CYCLES:
        return math.inf
    future = channel.trace.at(groups.ravel(), [channel.values.size // 3])
    errors = _linear_errors(past, future, blur=0.02).reshape(groups.shape)
    distant = np.abs(groups[1:] - groups[0]) > channel.values.size / 10
    tries = (errors, (errors[1:] - errors[0])[distant] / math.sqrt(2))
    known = (left[~np.isnan(left)] for left in tries)
    return min((math.sqrt(np.mean(x**2)) for x in known if x.size > 100), default=math.inf)


def _is_chaotic(
    channel: Survey,
    groups: NDArray[np.float64],
    past: NDArray[np.float64],
    future: NDArray[np.float64],
    repeat_lag: float,
) -> bool:
    # Lines in the spectrum outlast the forecast's memory, so it is also given an earlier repeat.
    ahead = channel.own_delay * _HORIZONS
    echoes = ahead - repeat_lag * math.ceil(ahead[-1] / repeat_lag)
    past = np.vstack([past, np.nan_to_num(channel.trace.at(groups.ravel(), echoes))])
    shared, unforeseen = _shared_error(past, future, groups.shape)
    # Random kicks leave some structure too, but nothing that lasts a cycle (a map's one step).
    lasting = unforeseen[2 if channel.smooth else 0] < _MOST_UNFORESEEN
    needed = (_SHARED if lasting else _PLAINLY_SHARED) + 1 / math.sqrt(channel.cycles)
    # So does a sensor that is not linear. Normal scores undo that, except where it has clipped.
    sample = probe(channel.values)
    needed += min(_CLIPPING_ALLOWANCE, 4 * np.mean((sample == sample[0]) | (sample == sample[-1])))
    if shared.max() <= needed:
        return False
    past, future = _normal_scores(channel, past, future)
    return bool(np.minimum(shared, _shared_error(past, future, groups.shape)[0]).max() > needed)


def _normal_scores(channel: Survey, *blocks: NDArray[np.float64]) -> list[NDArray[np.float64]]:
    sample = probe(channel.trace.values)
    levels = sample[(np.linspace(0.002, 0.998, _NORMAL_SCORES.size) * sample.size).astype(int)]
    # Reading an even table is several times quicker than searching the levels for each value.
    grid, step = np.linspace(levels[0], levels[-1], 2048, retstep=True)
    table = Trace(np.interp(grid, levels, _NORMAL_SCORES))
    places = (np.clip((block - grid[0]) / max(step, 1e-12), 1, grid.size - 3) for block in blocks)
    return [table.at(place.ravel(), [0]).reshape(place.shape) for place in places]


def _linear_errors(
    past: NDArray[np.float64], future: NDArray[np.float64], *, blur: float
) -> NDArray[np.float64]:
    inputs, known = np.vstack([past, np.ones(past.shape[1])]), complete(past, future)
    if not known.any():
        return np.full_like(future, np.nan)
    weights = fit(inputs.compress(known, axis=1), future.compress(known, axis=1), blur=blur)
    return future - fitted(weights, inputs)


def _shared_error(
    past: NDArray[np.float64], future: NDArray[np.float64], shape: tuple[int, ...]
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """For each horizon: how errors correlate with the neighbours', and the rms that is left."""
    errors = _linear_errors(past, future, blur=_BLUR).reshape(-1, *shape)
    known = ~np.isnan(errors[:, 0]) & ~np.isnan(errors[:, 1:]).all(axis=1)
    own, theirs = np.where(known, errors[:, 0], 0), known * np.nansum(errors[:, 1:], axis=1)
    counts = np.maximum(known.sum(axis=1, keepdims=True), 1)
    own, theirs = (x - known * x.sum(axis=1, keepdims=True) / counts for x in (own, theirs))
    # Errors as small as the fit's own blur are of its making, and must not count as structure.
    power = np.sum(own**2, axis=1) + counts[:, 0] * (2 * _BLUR) ** 2
    shared = np.sum(own * theirs, axis=1) / np.sqrt(power * np.sum(theirs**2, axis=1) + 1e-30)
    left = power * np.maximum(0, 1 - shared**2)
    return shared, np.sqrt(left / counts[:, 0])
