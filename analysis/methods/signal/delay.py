"""The time scales of a signal: its cycle, the embedding delay and the Theiler window."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from ....charts.chart import Chart, Guide, Series
from ....jit import njit
from ..result import Record, Result
from .quality import roughness
from .trace import spread_indices

QUARTER_CYCLE = "a quarter of the mean cycle"

_BINS = 16
_PAIRS = 4000
_LAGS = 24
# A swing counts towards a cycle if it spans this many standard deviations, beyond the noise.
_SWING = 0.5
# Sixth differences: under 0.2 rms for flows at 8 samples a cycle, and 0.5 to 2 for most maps.
_ROUGH = 0.3
# A map peaks every few samples. Rough peaks farther apart than this are a flow's sharp spikes.
_SPIKES = 10


@dataclass(frozen=True, eq=False, repr=False)
class Delay(Result):
    """An embedding delay, the rule that gave it, and the mutual information behind it."""

    samples: int
    rule: str
    lags: NDArray[np.int64] = field(default_factory=lambda: np.empty(0, np.int64))
    information_bits: NDArray[np.float64] = field(default_factory=lambda: np.empty(0))

    def summary(self) -> str:
        return f"delay of {self.samples} samples ({self.rule})"

    def charts(self) -> tuple[Chart, ...]:
        return (self.chart_of([("signal", 0, self)]),)

    def to_records(self) -> list[Record]:
        return [{"delay_samples": self.samples, "delay_rule": self.rule}]

    @staticmethod
    def chart_of(delays: Sequence[tuple[str, int, "Delay"]]) -> Chart:
        """Chart the curves of several channels, each given as its name, position and delay."""
        return Chart(
            "Mutual information",
            "Lag (samples)",
            "Mutual information (bits)",
            tuple(Series(name, d.lags, d.information_bits, index) for name, index, d in delays),
            tuple(Guide(f"delay of {name}", "x", d.samples) for name, _, d in delays),
        )


FLAT_DELAY = Delay(1, "one sample, since the channel is flat")


def cycle_of(values: NDArray[np.float64]) -> tuple[float, bool]:
    """Return a standardised channel's mean time between peaks, and whether it is a flow."""
    starts = spread_indices(values.size - 1, _PAIRS)
    steps = np.square(values[starts + 1] - values[starts])
    # A mean square step under 0.4 is a correlation over 0.8 between successive samples.
    slow = np.nansum(steps) < 0.4 * np.count_nonzero(~np.isnan(steps))
    rough = roughness(values)
    is_flow = bool(slow or np.mean(np.square(rough)) < _ROUGH**2)
    fall = _SWING + (min(7 * float(np.median(rough)), 1.5) if is_flow else 0)
    count = len(peak_indices(values, fall))
    period = np.count_nonzero(~np.isnan(values)) / count if count > 1 else math.nan
    return float(period), is_flow or bool(period > _SPIKES)


def is_nearly_a_map(values: NDArray[np.float64]) -> bool:
    """Say whether a standardised channel is over half as rough as one that is taken for a map."""
    return bool(np.mean(np.square(roughness(values))) > (_ROUGH / 2) ** 2)


def delay_of(values: NDArray[np.float64], period: float, is_flow: bool) -> Delay:
    """Choose the delay of a standardised channel."""
    if not math.isfinite(period):
        return Delay(1, "one sample, since there are no cycles")
    reach = min(max(period, 8), values.size // 2)
    lags = np.unique(np.linspace(0, reach, _LAGS + 1).round().astype(np.int64))
    starts = spread_indices(values.size - lags[-1], _PAIRS)
    bits = _information(values, starts, lags, np.nanmin(values), np.nanmax(values))
    if not is_flow:
        return Delay(1, "one sample, as for a map", lags, bits)
    # A dip counts only if nothing lower follows at once, which passes over the estimate's ripple.
    ahead = max(1, lags.size // 10)
    for k in range(1, lags.size - 1):
        if bits[k - 1] > bits[k] <= bits[k + 1 : k + 1 + ahead].min():
            bend, slope, _ = np.polyfit(lags[k - 1 : k + 2] - lags[k], bits[k - 1 : k + 2], 2)
            lag = max(1, round(lags[k] - slope / (2 * bend)))
            return Delay(lag, "first minimum of mutual information", lags, bits)
    return Delay(max(1, round(period / 4)), QUARTER_CYCLE, lags, bits)


@njit(cache=True, nogil=True)
def peak_indices(values: NDArray[np.float64], fall: float) -> NDArray[np.int64]:
    """Find the maxima from which the values fall by more than `fall` on both sides.

    Each row gives a maximum, and where it has been left that far behind.
    """
    peaks = np.empty((values.size // 2 + 1, 2), np.int64)
    count, place, direction, extreme = 0, 0, -1.0, np.inf
    for index in range(values.size):
        beyond = direction * (values[index] - extreme)
        if beyond < -fall:
            peaks[count, 0], peaks[count, 1] = place, index
            count += direction > 0
            direction = -direction
        if beyond > 0 or beyond < -fall:
            place, extreme = index, values[index]
    return peaks[:count]


@njit(cache=True, nogil=True)
def _information(
    values: NDArray[np.float64],
    starts: NDArray[np.int64],
    lags: NDArray[np.int64],
    low: float,
    high: float,
) -> NDArray[np.float64]:
    """Each pair is shared among four bins, so that neither noise nor rounding makes false dips."""
    bits = np.zeros(lags.size)
    scale = (_BINS - 1.000001) / (high - low)
    for k in range(lags.size):
        # The last row and column hold the sums of the others.
        counts = np.zeros((_BINS + 1, _BINS + 1))
        for t in starts:
            u, v = (values[t] - low) * scale, (values[t + lags[k]] - low) * scale
            if u == u and v == v:
                i, j = int(u), int(v)
                u, v = u - i, v - j
                counts[i, j] += (1 - u) * (1 - v)
                counts[i + 1, j] += u * (1 - v)
                counts[i, j + 1] += (1 - u) * v
                counts[i + 1, j + 1] += u * v
        total = 0.0
        for i in range(_BINS):
            for j in range(_BINS):
                counts[i, -1] += counts[i, j]
                counts[-1, j] += counts[i, j]
                total += counts[i, j]
        for i in range(_BINS):
            for j in range(_BINS):
                if counts[i, j] > 1e-9:
                    excess = counts[i, j] * total / (counts[i, -1] * counts[-1, j])
                    bits[k] += counts[i, j] / total * math.log2(excess)
    return bits
