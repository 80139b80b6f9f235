"""Tells periodic, quasi-periodic and chaotic motion from noise.

False neighbours cannot do this: narrow-band noise has as few of them as chaos has. What no
filtered noise can show is structure in the errors of its best linear forecast, since those are
independent of its past. In chaos, neighbouring states share their errors.
"""

import math
from dataclasses import dataclass
from statistics import NormalDist
from typing import Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from .neighbors import k_nearest
from .quality import MEDIAN_TO_SIGMA, SIXTH_DIFFERENCE, probe
from .regression import fit, fitted
from .survey import Survey
from .trace import complete

Kind: TypeAlias = Literal["periodic", "quasi-periodic", "chaotic", "noise-like"]

_STATES, _QUERIES, _NEIGHBORS, _COORDINATES = 8000, 500, 4, 5
# In delays: how far back the linear forecast looks, and how far ahead it is tried.
_MEMORY, _HORIZONS = 16, np.array([1, 2, 4, 8])
_LONGEST_PERIOD_CYCLES = 16
# Signals that repeat to within this share of their standard deviation, noise aside, repeat.
_REPEAT = 0.03
_MOST_NOISE = 0.2
# Lines in a spectrum can be told from a narrow band only in a long record.
_QUASI_PERIODIC_CYCLES = 200
# Correlations of neighbours' errors: enough if a cycle can be foreseen, and enough in any case.
_SHARED, _PLAINLY_SHARED = 0.27, 0.5
_MOST_UNFORESEEN = 0.65
_NORMAL_SCORES = np.array([NormalDist().inv_cdf(rank / 66) for rank in range(1, 66)])


@dataclass(frozen=True, slots=True)
class Motion:
    kind: Kind
    noise: float
    """The rms by which noise sets a sample of the trace off, in standard deviations."""


def classify(channel: Survey, theiler: int) -> Motion | None:
    """Say what kind of motion a channel shows; `None` if gaps leave too little of it."""
    delay = channel.delay_for_tests
    times = channel.times(_STATES)
    states = channel.trace.at(times, -delay * np.arange(_COORDINATES))
    whole = complete(states) & (times >= _MEMORY * delay)
    times, states = times[whole], states[:, whole]
    if times.size < 100:
        return None
    queries = np.arange(0, times.size, max(1, times.size // _QUERIES))
    # Narrow-band noise resembles itself for some cycles, which must not pass for a recurrence.
    apart = max(theiler, math.ceil(3 * channel.period))
    found, _ = k_nearest(
        states.T, _NEIGHBORS, theiler=apart, times=times.astype(np.int64), queries=queries
    )
    groups = times[np.vstack([queries, found.T])[:, (found >= 0).all(axis=1)]]
    past = channel.trace.at(groups.ravel(), -delay * np.arange(_MEMORY))
    future = channel.trace.at(groups.ravel(), delay * _HORIZONS)
    if np.count_nonzero(complete(past, future)) < 10 * _MEMORY:
        return None
    noise = _noise(channel, groups[0], groups[1])
    lag, mismatch = _best_repeat(channel)
    if noise < _MOST_NOISE:
        if mismatch < _REPEAT + 1.25 * noise and _is_steady(channel, lag):
            return Motion("periodic", noise)
        if _has_line_spectrum(channel, groups, past, noise):
            return Motion("quasi-periodic", noise)
    # Lines in the spectrum outlast the forecast's memory, so it is also given earlier repeats.
    back = lag * math.ceil(delay * _HORIZONS[-1] / lag)
    echoes = np.nan_to_num(channel.trace.at(groups.ravel(), delay * _HORIZONS - back))
    past = np.vstack([past, echoes])
    shared, unforeseen = _shared_error(past, future, groups.shape)
    # A sensor that is not linear gives noise a structure too; normal scores undo that.
    levels = np.quantile(probe(channel.trace.values), np.linspace(0.002, 0.998, 65))
    scores = (np.interp(block, levels, _NORMAL_SCORES) for block in (past, future))
    shared = np.minimum(shared, _shared_error(next(scores), next(scores), groups.shape)[0])
    # Random kicks leave some structure too, but nothing that lasts a cycle (a map's one step).
    lasting = unforeseen[2 if channel.smooth else 0] < _MOST_UNFORESEEN
    needed = (_SHARED if lasting else _PLAINLY_SHARED) + 1 / math.sqrt(channel.cycles)
    return Motion("chaotic" if shared.max() > needed else "noise-like", noise)


def _noise(channel: Survey, here: NDArray[np.float64], there: NDArray[np.float64]) -> float:
    """Between neighbours the signal cancels, and what is rough in their difference is noise."""
    if channel.smooth:
        offsets = -math.ceil(channel.delay_for_tests / 3) * np.arange(1, 8)
        weights = SIXTH_DIFFERENCE
    else:
        # A map has nothing smooth to remove. Its noise counts as one step has stretched it.
        offsets, weights = np.ones(1), np.ones(1)
    apart = channel.trace.at(here, offsets) - channel.trace.at(there, offsets)
    sizes = np.abs(fitted(weights[None], apart[:, complete(apart)]))
    return MEDIAN_TO_SIGMA * float(np.median(sizes)) / math.sqrt(2) if sizes.size else 0.0


def _best_repeat(channel: Survey) -> tuple[float, float]:
    """Return the lag at which the signal best repeats, and the rms mismatch a sample."""
    step = max(1, channel.period // 16) if channel.smooth else 1
    reach = min(_LONGEST_PERIOD_CYCLES * channel.period, channel.values.size / 3)
    lags = np.arange(max(1, channel.period // 2), reach + 2, step)
    times = np.floor(channel.times(128))
    squares = _mean_square_change(channel, times, lags)
    before, at, after = squares[:-2], squares[1:-1], squares[2:]
    dips = np.flatnonzero((at < before) & (at <= after))
    if dips.size == 0:
        return float(lags[np.argmin(squares)]), math.inf
    best = lags[dips + 1]
    if channel.smooth:
        # The period is seldom a whole number of samples: close in on each dip with parabolas.
        best += step * _vertex(before[dips], at[dips], after[dips])
        around = (best + np.array([[-0.25], [0], [0.25]]) * step).ravel()
        best += step / 4 * _vertex(*_mean_square_change(channel, times, around).reshape(3, -1))
    lag = best[np.argmin(_mean_square_change(channel, times, best))]
    square = _mean_square_change(channel, channel.times(2000), np.array([lag]))[0]
    return float(lag), math.sqrt(square / 2)


def _vertex(
    before: NDArray[np.float64], at: NDArray[np.float64], after: NDArray[np.float64]
) -> NDArray[np.float64]:
    bend = np.maximum(before + after - 2 * at, 1e-12)
    return np.asarray(np.clip((before - after) / (2 * bend), -1, 1))


def _mean_square_change(
    channel: Survey, times: NDArray[np.float64], lags: NDArray[np.float64]
) -> NDArray[np.float64]:
    squares = np.square(channel.trace.at(times, lags) - channel.trace.at(times, [0]))
    known = ~np.isnan(squares)
    # With nothing to compare, this gives the value for unrelated samples.
    return np.asarray((squares.sum(axis=1, where=known) + 2e-9) / (known.sum(axis=1) + 1e-9))


def _is_steady(channel: Survey, lag: float) -> bool:
    """Very narrow-band noise repeats from one cycle to the next too, but its amplitude wanders."""
    offsets = np.linspace(0, lag, round(8 * lag / channel.period) * 4, endpoint=False)
    cycles = channel.trace.at(channel.times(32), offsets if channel.smooth else np.arange(lag))
    amplitudes = cycles[:, complete(cycles)].std(axis=0)
    return amplitudes.size < 2 or bool(amplitudes.std() < 0.05)


def _has_line_spectrum(
    channel: Survey, groups: NDArray[np.float64], past: NDArray[np.float64], noise: float
) -> bool:
    """Motion on a torus can be forecast a third of the record ahead; nothing else here can."""
    if channel.cycles < _QUASI_PERIODIC_CYCLES:
        return False
    future = channel.trace.at(groups.ravel(), [channel.values.size // 3])
    errors = _linear_errors(past, future, blur=0.02).reshape(groups.shape)
    distant = np.abs(groups[1:] - groups[0]) > channel.values.size / 10
    for left in (errors, (errors[1:] - errors[0])[distant] / math.sqrt(2)):
        known = left[~np.isnan(left)]
        if known.size > 100 and np.sqrt(np.mean(known**2)) < _REPEAT + 1.5 * noise:
            return True
    return False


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
    errors = _linear_errors(past, future, blur=0.003).reshape(-1, *shape)
    known = ~np.isnan(errors[:, 0]) & ~np.isnan(errors[:, 1:]).all(axis=1)
    own, theirs = np.where(known, errors[:, 0], 0), known * np.nansum(errors[:, 1:], axis=1)
    power = np.sum(own**2, axis=1)
    shared = np.sum(own * theirs, axis=1) / np.sqrt(power * np.sum(theirs**2, axis=1) + 1e-30)
    return shared, np.sqrt(power * (1 - shared**2) / np.maximum(known.sum(axis=1), 1))
