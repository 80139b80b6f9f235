"""A regime's units of time and amplitude, and the delayed copies that are read in them."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..signal.description import mean_period
from ..signal.quality import is_flat, probe
from .standing_ensemble import LAGS

DELAYS_A_CYCLE = 9
_MOST_DEVIATIONS = 10.0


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
        return max(1, round(self.period / DELAYS_A_CYCLE))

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


def _middle_range(channel: NDArray[np.float64]) -> NDArray[np.float64]:
    known = probe(channel)
    return np.percentile(known, [2, 98]) if known.size else np.full(2, np.nan)
