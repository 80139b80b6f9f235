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
from numpy.typing import NDArray

from .scales import DELAYS_A_CYCLE, Scales
from .standing_ensemble import LAGS, StandingEnsemble, fit_ensemble
from .steps import (
    ERROR_RISE,
    FEWEST_BLOCKS,
    KEPT_BLOCKS,
    STATISTIC_STEP,
    find_step,
    recent_blocks,
    shifts,
)

_MOST_BLOCKS_A_FIT = 1024
_MOST_BLOCKS_AT_ONCE = 64
_FORECASTS_A_BLOCK = 64
_TRAINING_MOMENTS = 1024
_UNDERTRAINED_RISE = 4.0
# The mean logarithm of the size of a standard normal value is −0.64.
_NO_SKILL = -0.9

ErrorListener: TypeAlias = Callable[[NDArray[np.int64], NDArray[np.float64]], None]
"""Is given the blocks' first samples, and their mean log errors of shape (blocks, channels)."""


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
        self._starts: deque[int] = deque(maxlen=KEPT_BLOCKS)
        self._copies: deque[NDArray[np.float32]] = deque(maxlen=KEPT_BLOCKS)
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
        older = self._features[-KEPT_BLOCKS:]
        self._features = np.vstack([older, self._features_of(copies)])
        stops = len(older) + 1 + np.arange(len(starts))
        stepped = (np.abs(shifts(self._features, stops)) - self._least_steps).max(axis=1) > 0
        step, count = None, 0
        while step is None and count < len(starts):
            self._starts.append(int(starts[count]))
            self._copies.append(copies[:, :, count])
            if stepped[count]:
                step = self._step(self._features[: stops[count]][-KEPT_BLOCKS:])
            count += 1
        self._report_errors(starts[:count], self._features[len(older) :][:count])
        return step

    def _refit(self) -> Step | None:
        """Learn from all but the newest blocks, which may belong to the next regime."""
        copies = np.stack(self._copies, axis=2)
        trained = len(self._copies) - int(recent_blocks(len(self._copies)))
        moments = copies[:, :, :trained].reshape(self._channels, LAGS + 1, -1)
        chosen = np.random.default_rng(0).permutation(moments.shape[-1])[:_TRAINING_MOMENTS]
        is_first = self.ensemble is None
        self.ensemble = fit_ensemble(moments[..., chosen], self.ensemble)
        self._features = self._features_of(copies)
        self._next_fit += min(self._taken, _MOST_BLOCKS_A_FIT)

        # An ensemble trained on few cycles has missed the rarely visited parts of the attractor.
        cycles = trained * self.scales.block / max(self.scales.period, DELAYS_A_CYCLE)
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
        if (found := find_step(features, self._least_steps, self._channels)) is None:
            return None
        sample, confirmed = self._starts[-found.blocks_back], self._starts[-1] + self.scales.block
        return Step(sample, confirmed, found.errors_rose, found.statistics_moved)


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
