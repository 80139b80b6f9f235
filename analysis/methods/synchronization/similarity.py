"""The similarity function of two signals (Rosenblum, Pikovsky, Kurths 1997)."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray

from .transform import SPARE_LAGS

_STEPS_A_SAMPLE = 32
_TAPS = SPARE_LAGS - 1
_PEAKS_TRIED = 8
_SHOWN_PERIODS = 1.5
_MOST_SHOWN_LAGS = 2000


@dataclass(frozen=True, slots=True, eq=False)
class Similarity:
    """S(lag): the r.m.s. of second(t + lag) − first(t), in standard deviations."""

    lags: NDArray[np.float64]
    values: NDArray[np.float64]
    at_zero: float
    best: float
    best_lag: float
    """In samples, and positive if the second signal follows the first."""
    inverted: bool
    """True if the second signal was turned over, since only then does it match."""


def similarity(correlation: NDArray[np.float64], period: float, match: float) -> Similarity:
    """Find the best lag in a pair's `Transform.correlation`.

    The best lag is sought within half a period, since the function repeats nearly every period.
    A longer lag is taken only if it alone brings the function below `match`.
    """
    zero = len(correlation) // 2
    reach = zero - SPARE_LAGS
    span = min(int(np.ceil(period / 2)), reach)

    best, best_lag = _best_near(correlation, 0, span)
    turned, turned_lag = _best_near(-correlation, 0, span)
    # A sine turned over is the same sine half a cycle late, so a tie goes to the shorter lag.
    inverted = turned < match and (
        turned < best / 2 or (turned < 2 * best and abs(turned_lag) < 0.5)
    )
    if inverted:
        correlation, best, best_lag = -correlation, turned, turned_lag
    # Sampling can lower a peak, but even that of white noise only to 2/π of its height.
    if best >= match and _distance(np.pi / 2 * correlation.max()) < match:
        far = _best_peak(correlation, -reach, reach)
        if far[0] < match and far[0] < best / 2:
            best, best_lag = far
    shown = min(int(max(_SHOWN_PERIODS * period, abs(best_lag) + period, _TAPS)), reach)
    lags = np.arange(-shown, shown + 1, 1 + 2 * shown // _MOST_SHOWN_LAGS)
    values = _distance(correlation[zero + lags])
    place = np.searchsorted(lags, best_lag)
    return Similarity(
        lags=np.insert(lags.astype(np.float64), place, best_lag),
        values=np.insert(values, place, best),
        at_zero=float(_distance(correlation[zero])),
        best=best,
        best_lag=best_lag,
        inverted=inverted,
    )


def _best_near(correlation: NDArray[np.float64], lag: int, span: int) -> tuple[float, float]:
    """Return the least similarity within `span` of a lag, and where it lies."""
    zero = len(correlation) // 2
    at = zero + lag - span + int(np.argmax(correlation[zero + lag - span :][: 2 * span + 1]))
    offset, height = _peak_between_samples(correlation[at - _TAPS - 1 : at + _TAPS + 2])
    return float(_distance(height)), at - zero + offset


def _best_peak(correlation: NDArray[np.float64], first: int, last: int) -> tuple[float, float]:
    """Sampling lowers a peak that falls between samples, so several are looked at closely."""
    zero = len(correlation) // 2
    before, middle, after = (
        correlation[zero + first + k :][: last - first + 1] for k in (-1, 0, 1)
    )
    tops = np.flatnonzero((middle >= before) & (middle >= after))
    bends = np.maximum(2 * middle[tops] - before[tops] - after[tops], 1e-12)
    heights = middle[tops] + (after[tops] - before[tops]) ** 2 / (8 * bends)
    highest = tops[np.argsort(heights)[-_PEAKS_TRIED:]] + first
    return min((_best_near(correlation, int(lag), 0) for lag in highest), default=(2.0, 0.0))


def _distance(correlation: NDArray[np.float64] | float) -> NDArray[np.float64]:
    return np.asarray(np.sqrt(2 * np.maximum(1 - correlation, 0)))


def _peak_between_samples(around: NDArray[np.float64]) -> tuple[float, float]:
    """Find the top within a sample of the middle value, by band-limited interpolation."""
    curve = (np.array([around[1:-2], around[2:-1]]) @ _sinc_weights()).ravel()
    top = int(np.argmax(curve))
    if top in (0, len(curve) - 1):
        return top / _STEPS_A_SAMPLE - 1, float(curve[top])
    before, height, after = curve[top - 1 : top + 2]
    shift = (after - before) / (2 * (2 * height - before - after))
    return float((top + shift) / _STEPS_A_SAMPLE - 1), float(height + shift * (after - before) / 4)


@cache
def _sinc_weights() -> NDArray[np.float64]:
    away = np.arange(1 - _TAPS, _TAPS + 1)[:, None] - np.arange(_STEPS_A_SAMPLE) / _STEPS_A_SAMPLE
    weights = np.sinc(away) * np.i0(10 * np.sqrt(1 - (away / _TAPS) ** 2))
    return np.asarray(weights / weights.sum(axis=0))
