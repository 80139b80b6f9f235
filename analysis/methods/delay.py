"""The time scales of a signal: its cycle, the embedding delay and the Theiler window."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from numba import njit
from numpy.typing import ArrayLike, NDArray

from .chart import Chart, Guide, Series
from .result import Record, Result
from .signals import as_signals

_BINS = 16
_PAIRS = 6000
_LAGS = 32
# A swing counts towards a cycle if it spans this many standard deviations.
_SWING = 0.6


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


def mean_period(signal: ArrayLike) -> float:
    """Return the mean number of samples from one peak to the next; NaN if there is no cycle."""
    return _mean_period(_one_channel(signal))


def theiler_window(signals: ArrayLike) -> int:
    """Return the separation in time within which points are not neighbours: the longest cycle."""
    return window_for([_mean_period(channel) for channel in as_signals(signals)])


def window_for(periods: Sequence[float]) -> int:
    return math.ceil(max((period for period in periods if math.isfinite(period)), default=1))


def choose_delay(signal: ArrayLike) -> Delay:
    """Choose the first minimum of the mutual information, or say which rule stood in for it."""
    values = _one_channel(signal)
    period = _mean_period(values)
    if not math.isfinite(period):
        return Delay(1, "no cycle")
    reach = min(max(period, 8), values.size // 4)
    lags = np.unique(np.linspace(0, reach, _LAGS + 1).round().astype(np.int64))
    information = _information(values, lags, np.nanmin(values), np.nanmax(values))
    if period < 4.5:
        return Delay(1, "one step, as for a map", lags, information)
    rises = np.flatnonzero(np.diff(information) > 0)
    if rises.size and rises[0] > 0:
        return Delay(int(lags[rises[0]]), "first minimum of mutual information", lags, information)
    return Delay(max(1, round(period / 4)), "a quarter of the mean cycle", lags, information)


def _one_channel(signal: ArrayLike) -> NDArray[np.float64]:
    signals = as_signals(signal)
    if len(signals) != 1:
        raise ValueError(f"expected one channel, but got {len(signals)}; pass signals[i]")
    return np.asarray(signals[0])


def _mean_period(values: NDArray[np.float64]) -> float:
    finite = values[np.isfinite(values)]
    if finite.size < 3 or np.ptp(finite) == 0:
        return math.nan
    swings = _count_swings(finite, _SWING * finite.std())
    return 2 * finite.size / swings if swings > 2 else math.nan


@njit(cache=True, nogil=True)
def _count_swings(values: NDArray[np.float64], least: float) -> int:
    swings, direction, extreme = 0, 1.0, values[0]
    for value in values:
        beyond = direction * (value - extreme)
        if beyond > 0:
            extreme = value
        elif beyond < -least:
            swings, direction, extreme = swings + 1, -direction, value
    return swings


@njit(cache=True, nogil=True)
def _information(
    values: NDArray[np.float64], lags: NDArray[np.int64], low: float, high: float
) -> NDArray[np.float64]:
    information = np.zeros(lags.size)
    room = values.size - lags[-1]
    scale = (_BINS - 1.000001) / (high - low)
    for k in range(lags.size):
        counts = np.zeros((_BINS, _BINS))
        for t in range(0, room, max(1, room // _PAIRS)):
            u, v = (values[t] - low) * scale, (values[t + lags[k]] - low) * scale
            if u == u and v == v:
                i, j = int(u), int(v)
                u, v = u - i, v - j
                counts[i, j] += (1 - u) * (1 - v)
                counts[i + 1, j] += u * (1 - v)
                counts[i, j + 1] += (1 - u) * v
                counts[i + 1, j + 1] += u * v
        rows, columns, total = counts.sum(1), counts.sum(0), counts.sum()
        for i in range(_BINS):
            for j in range(_BINS):
                if counts[i, j] > 0:
                    ratio = counts[i, j] * total / (rows[i] * columns[j])
                    information[k] += counts[i, j] / total * math.log2(ratio)
    return information
