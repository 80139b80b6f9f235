"""What the instrument did to a channel: its noise, its steps, its clipping and its glitches."""

import math

import numpy as np
from numpy.typing import NDArray

from .trace import spread_indices

_PROBES = 4000
# The sixth difference passes white noise with unit gain, and 0.7% of a sine of 8 samples a cycle.
SIXTH_DIFFERENCE = np.array([1, -6, 15, -20, 15, -6, 1]) / math.sqrt(924)
MEDIAN_TO_SIGMA = 1.4826
# A glitch leaps this many times as far as the signal's largest usual step.
_LEAP = 2


def probe(values: NDArray[np.float64]) -> NDArray[np.float64]:
    """Return a sorted sample of the known values, taken from all over the record."""
    sample = values[spread_indices(values.size, _PROBES)]
    known = sample[~np.isnan(sample)]
    return np.sort(known if known.size else values[~np.isnan(values)])


def is_flat(values: NDArray[np.float64]) -> bool:
    """Say whether a channel, rare glitches aside, takes no more than two values."""
    sample = probe(values)
    rare = sample.size // 500
    return int(np.count_nonzero(np.diff(sample[rare : sample.size - rare]))) < 2


def without_glitches(values: NDArray[np.float64]) -> NDArray[np.float64]:
    """Turn into gaps the rare values that lie far outside the signal's range, or off its course."""
    sample = probe(values)
    rare = sample.size // 500
    low, high = sample[rare], sample[-1 - rare]
    margin = 2 * (high - low)
    wild = (values < low - margin) | (values > high + margin)
    starts = spread_indices(values.size - 1, _PROBES)
    steps = np.abs(values[starts + 1] - values[starts])
    if (steps := np.sort(steps[steps > 0])).size:
        leaps = np.diff(values)
        at = np.flatnonzero(np.abs(leaps[:-1]) > _LEAP * steps[-1 - steps.size // 500])
        # A single sample leaps away, and as far back again.
        wild[at[np.abs(leaps[at] + leaps[at + 1]) < np.abs(leaps[at]) / 2] + 1] = True
    return np.where(wild, np.nan, values) if wild.any() else values


def resolution(values: NDArray[np.float64]) -> float:
    """Return the smallest difference between the values of a channel that is not flat."""
    steps = np.diff(probe(values))
    return float(steps.min(where=steps > 0, initial=steps.max()))


def roughness(values: NDArray[np.float64]) -> NDArray[np.float64]:
    """Return sizes of sixth differences: a smooth signal cancels in them, and its noise is left."""
    starts = spread_indices(values.size - 6, _PROBES)
    total = np.zeros(starts.size)
    for step, weight in enumerate(SIXTH_DIFFERENCE):
        total += weight * values[starts + step]
    sizes = np.abs(total[~np.isnan(total)])
    return sizes if sizes.size else np.zeros(1)


def clipped_fraction(
    values: NDArray[np.float64], limits: tuple[float, float] | None, *, look_for_piles: bool
) -> float:
    """Return the share of samples at the instrument's limits, or piled up at either extreme."""
    known = values[~np.isnan(values)] if np.isnan(values).any() else values
    low, high = (-math.inf, math.inf) if limits is None else limits
    # A converter's last code can lie one 8-bit step short of its nominal limit.
    slack = (high - low) / 250 if math.isfinite(high - low) else 0.0
    top = int(np.count_nonzero(known >= high - slack))
    bottom = int(np.count_nonzero(known <= low + slack))
    if look_for_piles:
        sample = probe(known)
        top = top or _pile(known, known.max(), sample)
        bottom = bottom or _pile(known, known.min(), sample)
    return float(top + bottom) / max(1, known.size)


def _pile(values: NDArray[np.float64], extreme: float, sample: NDArray[np.float64]) -> int:
    count = np.count_nonzero(values == extreme)
    # A periodic signal repeats its values only to within rounding.
    rounding = 1e-6 * (sample[-1] - sample[0])
    others = sample[np.abs(sample - extreme) > rounding]
    if count < max(5, values.size // 2000) or others.size == 0:
        return 0
    beside = np.abs(values - others[np.argmin(np.abs(others - extreme))]) <= rounding
    # A smooth peak also lingers in its last code, but at most 2.4 times as long as in the next.
    return int(count) if count > 3 * np.count_nonzero(beside) + 5 else 0
