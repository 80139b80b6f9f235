"""Power spectra by Welch's method."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from ....charts.chart import Chart, Series
from ..result import Record, Result
from .inputs import SignalsLike, signals_of

FEWEST_CYCLES = 20
_SHORTEST_PIECE = 16
_LONGEST_PIECE = 8192
# Few enough to stay in the cache, and to be allocated without the operating system's help.
_VALUES_AT_ONCE = 65_536
_HANN_POWER = 3 / 8
_FLOOR_BANDS = 16
_PROMINENCE, _CARRIER_SHARE = 3, 0.18
# A chart with a logarithmic axis cannot show the exact zeros of a clean periodic signal.
_CHART_RANGE = 1e-14


@dataclass(frozen=True, eq=False, repr=False)
class Spectrum(Result):
    """One-sided power spectral densities. Without a rate, frequencies are cycles a sample."""

    frequencies: NDArray[np.float64]
    density: NDArray[np.float64]
    """Of shape (channels, frequencies); a row sums, times the spacing, to the variance."""
    peaks: tuple[float | None, ...]
    """Each channel's strongest frequency."""
    reasons: tuple[str | None, ...]
    """Why a channel has no peak."""
    names: tuple[str, ...]
    rate_hz: float | None
    units: tuple[str, ...]

    def summary(self) -> str:
        unit = frequency_unit(self.rate_hz)
        return "\n".join(
            f"{name}: {reason}" if peak is None else f"{name}: strongest at {peak:.5g} {unit}"
            for name, peak, reason in zip(self.names, self.peaks, self.reasons, strict=True)
        )

    def charts(self) -> tuple[Chart, ...]:
        series = tuple(
            Series(name, self.frequencies[1:], np.maximum(row[1:], _CHART_RANGE * row.max()), index)
            for index, (name, row) in enumerate(zip(self.names, self.density, strict=True))
            if row.any()
        )
        unit = self.units[0] if len(set(self.units)) == 1 and self.units[0] else "unit"
        per = f"{unit}²/Hz" if self.rate_hz else f"{unit}² × samples"
        x_label = f"Frequency ({frequency_unit(self.rate_hz)})"
        return (Chart("Spectrum", x_label, f"Power density ({per})", series, log_y=True),)

    def to_records(self) -> list[Record]:
        key = "peak_hz" if self.rate_hz else "peak_cycles_per_sample"
        return [
            {"channel": name, key: peak, "reason": reason}
            for name, peak, reason in zip(self.names, self.peaks, self.reasons, strict=True)
        ]


def spectrum(
    signals: SignalsLike, *, rate_hz: float | None = None, names: Sequence[str] | None = None
) -> Spectrum:
    """Estimate each channel's power spectrum from half-overlapping Hann windows.

    Chaos shows a broad floor beneath its peaks, a limit cycle sharp lines only. Windows that
    touch a gap (NaN) are left out.
    """
    given = signals_of(signals, rate_hz=rate_hz, names=names)
    channels, rate = given.values, given.rate_hz or 1.0
    piece = _piece_length(channels.shape[1])
    frequencies = np.fft.rfftfreq(piece, 1 / rate).astype(np.float64)
    density = np.array([_welch(channel, piece) for channel in channels]) / rate
    reasons = tuple(
        _why_no_peak(channel, row, piece) for channel, row in zip(channels, density, strict=True)
    )
    peaks = tuple(
        None if reason else float(frequencies[1 + np.argmax(row[1:])])
        for row, reason in zip(density, reasons, strict=True)
    )
    return Spectrum(frequencies, density, peaks, reasons, given.names, given.rate_hz, given.units)


@dataclass(frozen=True, slots=True)
class Carrier:
    """The strongest band of a spectrum, around which a phase can be taken."""

    period_samples: float
    stands_out: bool
    """Whether it holds enough of the power, and is sampled finely enough, to be followed."""


def carrier(signal: NDArray[np.float64]) -> Carrier:
    """Find the band, a fifth as wide as its frequency, that rises most above the white floor."""
    piece = _piece_length(len(signal))
    density = _welch(signal, piece)[1:]
    if not density.any():
        return Carrier(2.0, False)
    bins = np.arange(1, len(density) + 1)
    low, high = np.floor(0.9 * (bins - 1)).astype(int), np.minimum(bins + bins // 10, bins[-1])
    total = np.concatenate([[0.0], np.cumsum(density)])
    floor = min(band.mean() for band in np.array_split(density, min(_FLOOR_BANDS, len(bins))))
    in_band = total[high] - total[low]
    band = int(np.argmax(in_band - floor * (high - low)))
    inside = slice(low[band], high[band])
    period = piece / float(np.average(bins[inside], weights=density[inside]))
    prominent = density[inside].mean() >= _PROMINENCE * density.mean()
    strong = in_band[band] >= _CARRIER_SHARE * total[-1]
    return Carrier(
        period, bool(prominent and strong and 3 <= period <= len(signal) / FEWEST_CYCLES)
    )


@lru_cache(maxsize=4)
def hann(samples: int) -> NDArray[np.float64]:
    return np.hanning(samples + 1)[:-1]


def fast_length(samples: int) -> int:
    """Return a length, at most a quarter longer, whose Fourier transform is quick."""
    unit = 1 << max(samples.bit_length() - 3, 0)
    return -(-samples // unit) * unit


def frequency_unit(rate_hz: float | None) -> str:
    return "Hz" if rate_hz else "cycles a sample"


def _piece_length(samples: int) -> int:
    eighth = 1 << max(samples // 8, 1).bit_length() - 1
    return min(max(eighth, _SHORTEST_PIECE), _LONGEST_PIECE)


def _welch(signal: NDArray[np.float64], piece: int) -> NDArray[np.float64]:
    """Return the density for a rate of 1; all zeros if no window is whole or none varies."""
    power, used = np.zeros(piece // 2 + 1), 0
    if len(signal) < piece:
        return power
    window = hann(piece)
    pieces = sliding_window_view(signal, piece)[:: piece // 2]
    for first in range(0, len(pieces), at_once := _VALUES_AT_ONCE // piece):
        some = pieces[first : first + at_once]
        # Taking off a sample first makes a constant vanish exactly.
        some = some - some[:, :1]
        sums = some.sum(axis=1, keepdims=True)
        if not (whole := np.isfinite(sums[:, 0])).all():
            some, sums = some[whole], sums[whole]
        some *= window
        transform = np.fft.rfft(some)
        # Through a Hann window, the mean reaches only the first two frequencies.
        transform[:, :2] -= sums * (0.5, -0.25)
        parts = transform.view(np.float64)
        squares = np.einsum("pf,pf->f", parts, parts)
        power += squares[::2] + squares[1::2]
        used += len(some)
    power[1:-1] *= 2
    return power / (max(used, 1) * piece * _HANN_POWER)


def _why_no_peak(
    signal: NDArray[np.float64], density: NDArray[np.float64], piece: int
) -> str | None:
    if density.any():
        return None
    if len(signal) < piece:
        return f"too short: a spectrum needs {piece} samples"
    if np.isnan(signal).any():
        return f"no stretch of {piece} samples both varies and is free of gaps"
    return "flat"
