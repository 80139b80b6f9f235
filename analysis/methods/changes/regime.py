"""One stretch of steady dynamics: what it has looked like, and the test for its end.

Samples are taken in blocks of some cycles. Each block gives a row of features: the mean log error
of an ensemble's forecasts for each channel, then second-order statistics (amplitudes and
correlations), which still show a change when noise hides it from the forecasts. The regime ends
when the features of the newest blocks have stepped away from all those before.
"""

import math
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike, NDArray

from ..signal.description import mean_period
from ..signal.quality import is_flat, probe
from .standing_ensemble import LAGS, StandingEnsemble, fit_ensemble

FEWEST_BLOCKS = 8
"""Needed on either side of a change."""
MOST_RECENT_BLOCKS = 16
_KEPT_BLOCKS = 256
_MOST_BLOCKS_A_FIT = 1024
_MOST_BLOCKS_AT_ONCE = 64
_FORECASTS_A_BLOCK = 64
_TRAINING_MOMENTS = 1024
_DELAYS_A_CYCLE = 9
_MOST_DEVIATIONS = 10.0

# docs/validation/changes.md gives the hits and false alarms that these limits lead to.
ERROR_RISE = 0.4
_UNDERTRAINED_RISE = 4.0
_ERROR_SIGMAS = 3.0
_UNMISTAKABLE_RISE = 2.5
STATISTIC_STEP = 0.08
_STATISTIC_SIGMAS = 6.0
_ABRUPT_SHARE = 0.7
_BLOCKS_A_FREEDOM = 8
# The mean logarithm of the size of a standard normal value is −0.64.
_NO_SKILL = -0.9

ErrorListener: TypeAlias = Callable[[NDArray[np.int64], NDArray[np.float64]], None]
"""Is given the blocks' first samples, and their mean log errors of shape (blocks, channels)."""


@dataclass(frozen=True, slots=True, eq=False)
class Scales:
    """The units of time and amplitude of a regime, taken from its first samples."""

    period: float
    centers: NDArray[np.float64]
    """NaN for a channel that held nothing but gaps, and is left out."""
    sizes: NDArray[np.float64]

    @classmethod
    def of(cls, signals: NDArray[np.float64]) -> "Scales":
        """The period is NaN if a channel moves but none has shown cycles yet."""
        moving = [channel for channel in signals if not is_flat(channel)]
        periods = [period for period in map(mean_period, moving) if math.isfinite(period)]
        ranges = np.array([_middle_range(channel) for channel in signals])
        sizes = np.diff(ranges)[:, 0] / 3
        period = max(periods, default=math.nan) if moving else 1.0
        return cls(period, ranges.mean(axis=1), np.where(sizes > 0, sizes, 1.0))

    @property
    def delay(self) -> int:
        return max(1, round(self.period / _DELAYS_A_CYCLE))

    @property
    def reach(self) -> int:
        """How many samples before a block its forecasts read."""
        return LAGS * self.delay

    @property
    def block(self) -> int:
        """14 cycles; down to 5 where cycles are long, so that short records still have blocks."""
        return round(max(100, 5 * self.period, min(14 * self.period, 250)))

    def copies(self, signals: NDArray[np.float64], times: NDArray[np.int64]) -> NDArray[np.float32]:
        """Gather what the ensemble reads at times of shape (blocks, moments).

        A flow's block is measured from its own mean, so that a drift is no change.
        """
        lags = self.delay * np.arange(LAGS + 1)
        gathered = signals.take(times - lags[:, None, None], axis=1)
        known = np.nan_to_num(gathered - self.centers[:, None, None, None]).mean(axis=1)
        # The taper keeps the oscillation itself out of the mean.
        taper = np.hanning(times.shape[1])
        levels = self.centers[:, None] + known @ (taper / taper.sum()) * (self.period > LAGS)
        gathered -= levels[:, None, :, None]
        gathered /= self.sizes[:, None, None, None]
        gathered[np.isnan(self.centers)] = 0
        return np.clip(gathered, -_MOST_DEVIATIONS, _MOST_DEVIATIONS).astype(np.float32)


@dataclass(frozen=True, slots=True)
class Step:
    """Where another regime begins, to the nearest block, and which features showed it."""

    sample: int
    confirmed: int
    """The end of the block that confirmed it."""
    errors_rose: NDArray[np.bool_]
    """For each channel."""
    statistics_moved: bool


class Regime:
    """Takes blocks one after another, until they show that the regime has ended."""

    def __init__(self, scales: Scales, listener: ErrorListener | None) -> None:
        self.scales = scales
        self.ensemble: StandingEnsemble | None = None
        self.forecastable = False
        self._listener = listener
        self._channels = len(scales.sizes)
        self._taken = 0
        self._next_fit = 2 * FEWEST_BLOCKS
        self._starts: deque[int] = deque(maxlen=_KEPT_BLOCKS)
        self._copies: deque[NDArray[np.float32]] = deque(maxlen=_KEPT_BLOCKS)
        self._features = np.empty((0, 0))
        self._least_steps = np.empty(0)

    @property
    def most_blocks(self) -> int:
        """How many blocks `take` accepts now."""
        return min(self._next_fit - self._taken, _MOST_BLOCKS_AT_ONCE)

    def take(self, signals: NDArray[np.float64], first: int, starts: range) -> Step | None:
        """Take the blocks that begin at `starts`; `signals` begins at sample `first`."""
        within = np.arange(_FORECASTS_A_BLOCK) * self.scales.block // _FORECASTS_A_BLOCK
        times = np.add.outer(np.array(starts) - first, within)
        copies = self.scales.copies(signals, times)
        copies, usable = _without_gaps(copies)
        kept = np.array(starts)[usable]
        self._taken += len(kept)
        step = None
        if self.ensemble is None:
            self._starts.extend(kept.tolist())
            self._copies.extend(np.moveaxis(copies, 2, 0))
        elif len(kept):
            step = self._test_blocks(kept, copies)
        return step or (self._refit() if self._taken == self._next_fit else None)

    def _test_blocks(self, starts: NDArray[np.int64], copies: NDArray[np.float32]) -> Step | None:
        """Score the blocks together, but test after each as if it had come alone."""
        older = self._features[-_KEPT_BLOCKS:]
        self._features = np.vstack([older, self._features_of(copies)])
        stops = len(older) + 1 + np.arange(len(starts))
        stepped = (np.abs(_shifts(self._features, stops)) - self._least_steps).max(axis=1) > 0
        step, count = None, 0
        while step is None and count < len(starts):
            self._starts.append(int(starts[count]))
            self._copies.append(copies[:, :, count])
            if stepped[count]:
                step = self._step(self._features[: stops[count]][-_KEPT_BLOCKS:])
            count += 1
        self._report_errors(starts[:count], self._features[len(older) :][:count])
        return step

    def _refit(self) -> Step | None:
        """Learn from all but the newest blocks, which may belong to the next regime."""
        copies = np.stack(self._copies, axis=2)
        trained = len(self._copies) - int(_recent_blocks(len(self._copies)))
        moments = copies[:, :, :trained].reshape(self._channels, LAGS + 1, -1)
        chosen = np.random.default_rng(0).permutation(moments.shape[-1])[:_TRAINING_MOMENTS]
        is_first = self.ensemble is None
        self.ensemble = fit_ensemble(moments[..., chosen], self.ensemble)
        self._features = self._features_of(copies)
        self._next_fit += min(self._taken, _MOST_BLOCKS_A_FIT)

        # An ensemble trained on few cycles has missed the rarely visited parts of the attractor.
        cycles = trained * self.scales.block / max(self.scales.period, _DELAYS_A_CYCLE)
        self._least_steps = np.full(self._features.shape[1], STATISTIC_STEP)
        self._least_steps[: self._channels] = ERROR_RISE + _UNDERTRAINED_RISE / math.sqrt(cycles)
        errors, log_sizes = np.split(self._features.mean(axis=0)[: 2 * self._channels], 2)
        self.forecastable |= bool(np.any(errors - log_sizes < _NO_SKILL, where=log_sizes > -3))
        if is_first:
            self._report_errors(np.array(self._starts), self._features)
        return self._step(self._features)

    def _features_of(self, copies: NDArray[np.float32]) -> NDArray[np.float64]:
        assert self.ensemble is not None
        errors = self.ensemble.log_errors(copies.reshape(self._channels, LAGS + 1, -1))
        by_block = errors.reshape(self._channels, -1, _FORECASTS_A_BLOCK).mean(axis=-1)
        return np.vstack([by_block, *_second_order_statistics(copies)], dtype=np.float64).T

    def _report_errors(self, starts: NDArray[np.int64], features: NDArray[np.float64]) -> None:
        if self._listener is not None:
            self._listener(starts, features[:, : self._channels])

    def _step(self, features: NDArray[np.float64]) -> Step | None:
        (shift,) = _shifts(features, np.array([len(features)]))
        large = np.abs(shift) > self._least_steps
        if not large.any():
            return None
        recent = int(_recent_blocks(len(features)))
        away, part = features - features[:-recent].mean(axis=0), recent // 4
        means = sliding_window_view(away, part, axis=0).mean(axis=-1)
        before, after = means[: 1 - recent - part], means[-recent + part - 1 :]
        # A steady system can wander as far by itself, but slowly.
        abrupt = (after[0] - before[-1]) * shift > _ABRUPT_SHARE * shift**2
        abrupt &= ~_wandering((before, after), away[-recent - part :], shift, self._channels)
        # Each further channel is another chance of a false alarm. Both tests' ratios have tails
        # like Student's t, which fall with the power of the degrees of freedom.
        caution = max(self._channels - 1, 1) ** (_BLOCKS_A_FREEDOM / len(features))

        rise, scatter = after.min(axis=0), away[:-recent].std(axis=0)
        rose = rise > np.maximum(self._least_steps, caution * _ERROR_SIGMAS * scatter)
        rose &= abrupt | (rise > _UNMISTAKABLE_RISE)
        scatter = np.sqrt((before.var(axis=0) + after.var(axis=0)) / 2)
        moved = large & abrupt & (np.abs(shift) > caution * _STATISTIC_SIGMAS * scatter)

        is_error = np.arange(len(shift)) < self._channels
        fired = np.where(is_error, rose, moved)
        if not fired.any():
            return None
        lately = (away[-recent - part :, fired] / shift[fired]).mean(axis=1)
        blocks_back = len(lately) - best_split(lately)
        confirmed = self._starts[-1] + self.scales.block
        return Step(
            self._starts[-blocks_back], confirmed, rose[is_error], bool(large[~is_error].any())
        )


def best_split(values: NDArray[np.floating]) -> int:
    """Return the first index of the high part of a series that steps up once (CUSUM)."""
    before = np.arange(1, len(values))
    below = -np.cumsum(values - values.mean())[:-1]
    return int(before[np.argmax(below / np.sqrt(before * (len(values) - before)))])


def _recent_blocks(blocks: ArrayLike) -> NDArray[np.int64]:
    """Ask for more blocks in a long regime, so that a rare burst is not taken for a change."""
    return np.asarray(
        np.minimum(np.maximum(np.asarray(blocks) // 3, FEWEST_BLOCKS), MOST_RECENT_BLOCKS)
    )


def _shifts(features: NDArray[np.float64], stops: NDArray[np.int64]) -> NDArray[np.float64]:
    """For the kept blocks before each stop, give the newest ones' mean less that of the others."""
    sums = np.vstack([np.zeros(features.shape[1]), features.cumsum(axis=0)])
    firsts = np.maximum(stops - _KEPT_BLOCKS, 0)
    splits = stops - _recent_blocks(stops - firsts)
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


def _middle_range(channel: NDArray[np.float64]) -> NDArray[np.float64]:
    known = probe(channel)
    return np.percentile(known, [2, 98]) if known.size else np.full(2, np.nan)


def _without_gaps(copies: NDArray[np.float32]) -> tuple[NDArray[np.float32], NDArray[np.bool_]]:
    """Replace a block's delay vectors that hold gaps by its others; drop it if most hold gaps."""
    whole = ~np.isnan(copies.sum(axis=(0, 1)))
    usable = whole.mean(axis=1) >= 0.5
    for block in np.flatnonzero(usable & ~whole.all(axis=1)):
        moments = np.resize(np.flatnonzero(whole[block]), _FORECASTS_A_BLOCK)
        copies[:, :, block] = copies[:, :, block][..., moments]
    return copies if usable.all() else copies[:, :, usable], usable


def _second_order_statistics(copies: NDArray[np.float32]) -> list[NDArray[np.float32]]:
    """Return each block's log amplitudes, then correlations within and between channels."""
    centered = copies[:, :5] - copies[:, :5].mean(axis=-1, keepdims=True)
    sizes = np.sqrt(np.vecdot(centered, centered) / _FORECASTS_A_BLOCK) + 1e-3
    unit = centered / sizes[..., None]
    pairs = [(unit[:, 0], unit[:, lag]) for lag in (1, 2, 4)]
    pairs += [(unit[1:, 0], unit[:-1, 0]), (unit[1:, 0], unit[:-1, 2]), (unit[1:, 2], unit[:-1, 0])]
    return [np.log(sizes[:, 0]), *(np.vecdot(*pair) / _FORECASTS_A_BLOCK for pair in pairs)]
