"""Tests whether the newest blocks' features have stepped away from those before.

`features` has a row for each block. Its columns are each channel's mean log error, then their
second-order statistics, which end with three correlations for each pair of adjacent channels.
"""

from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike, NDArray

FEWEST_BLOCKS = 8
"""Needed on either side of a change."""
MOST_RECENT_BLOCKS = 16
KEPT_BLOCKS = 256

# docs/validation/changes.md gives the hits and false alarms that these limits lead to.
ERROR_RISE = 0.4
_ERROR_SIGMAS = 3.0
_UNMISTAKABLE_RISE = 2.5
STATISTIC_STEP = 0.08
_STATISTIC_SIGMAS = 6.0
_ABRUPT_SHARE = 0.7
_BLOCKS_A_FREEDOM = 8


class FeatureStep(NamedTuple):
    blocks_back: int
    errors_rose: NDArray[np.bool_]
    """For each channel, whether or not that alone would have shown the step."""
    statistics_moved: bool


def find_step(
    features: NDArray[np.float64], least_steps: NDArray[np.float64], channels: int
) -> FeatureStep | None:
    """Look for an abrupt, lasting step among the newest blocks."""
    (shift,) = shifts(features, np.array([len(features)]))
    large = np.abs(shift) > least_steps
    if not large.any():
        return None
    recent = int(recent_blocks(len(features)))
    away, part = features - features[:-recent].mean(axis=0), recent // 4
    means = sliding_window_view(away, part, axis=0).mean(axis=-1)
    before, after = means[: 1 - recent - part], means[-recent + part - 1 :]
    # A steady system can wander as far by itself, but slowly.
    abrupt = (after[0] - before[-1]) * shift > _ABRUPT_SHARE * shift**2
    abrupt &= ~_wandering((before, after), away[-recent - part :], shift, channels)
    # Each further channel is another chance of a false alarm. Both tests' ratios have tails
    # like Student's t, which fall with the power of the degrees of freedom.
    caution = max(channels - 1, 1) ** (_BLOCKS_A_FREEDOM / len(features))

    rise, scatter = after.min(axis=0), away[:-recent].std(axis=0)
    rose = rise > np.maximum(least_steps, caution * _ERROR_SIGMAS * scatter)
    rose &= abrupt | (rise > _UNMISTAKABLE_RISE)
    scatter = np.sqrt((before.var(axis=0) + after.var(axis=0)) / 2)
    moved = large & abrupt & (np.abs(shift) > caution * _STATISTIC_SIGMAS * scatter)

    is_error = np.arange(len(shift)) < channels
    fired = np.where(is_error, rose, moved)
    if not fired.any():
        return None
    lately = (away[-recent - part :, fired] / shift[fired]).mean(axis=1)
    return FeatureStep(
        len(lately) - best_split(lately),
        (shift > least_steps)[is_error],
        bool(large[~is_error].any()),
    )


def best_split(values: NDArray[np.floating]) -> int:
    """Return the first index of the high part of a series that steps up once (CUSUM)."""
    before = np.arange(1, len(values))
    below = -np.cumsum(values - values.mean())[:-1]
    return int(before[np.argmax(below / np.sqrt(before * (len(values) - before)))])


def recent_blocks(blocks: ArrayLike) -> NDArray[np.int64]:
    """Ask for more blocks in a long regime, so that a rare burst is not taken for a change."""
    return np.asarray(
        np.minimum(np.maximum(np.asarray(blocks) // 3, FEWEST_BLOCKS), MOST_RECENT_BLOCKS)
    )


def shifts(features: NDArray[np.float64], stops: NDArray[np.int64]) -> NDArray[np.float64]:
    """For the kept blocks before each stop, give the newest ones' mean less that of the others."""
    sums = np.vstack([np.zeros(features.shape[1]), features.cumsum(axis=0)])
    firsts = np.maximum(stops - KEPT_BLOCKS, 0)
    splits = stops - recent_blocks(stops - firsts)
    newest = (sums[stops] - sums[splits]) / (stops - splits)[:, None]
    return np.asarray(newest - (sums[splits] - sums[firsts]) / (splits - firsts)[:, None])


def _wandering(
    sides: tuple[NDArray[np.float64], ...],
    lately: NDArray[np.float64],
    shift: NDArray[np.float64],
    channels: int,
) -> NDArray[np.bool_]:
    """Mark the features whose shift may come from the phase between unlocked channels.

    It beats or wanders, and half a turn looks like a step. So a pair's three correlations count
    only if they rest on one side. If they have shifted by small moves, the pair's errors do not
    count either: the forecasts had learnt to lean on the partner's phase.
    """
    pairs = slice(len(shift) - 3 * (channels - 1), None)
    scatters = np.reshape([side[:, pairs].std(axis=0) for side in sides], (2, 3, -1))
    loose = scatters.max(axis=1).min(axis=0) > STATISTIC_STEP / 2
    moves = np.diff(lately[:, pairs], axis=0).reshape(len(lately) - 1, 3, -1)
    largest_move = np.linalg.norm(moves, axis=1).max(axis=0)
    # An abrupt step that falls inside a block is split in two.
    gradual = loose & (largest_move < np.linalg.norm(shift[pairs].reshape(3, -1), axis=0) / 2)
    marks = np.zeros(len(shift), bool)
    marks[pairs] = np.tile(loose, 3)
    marks[:channels] = np.append(gradual, False) | np.append(False, gradual)
    return marks
