"""How a record is cut into pieces, and the frequencies at which the equations are compared.

Filters act on each piece's Fourier transform, which also works for y's filter, although that is
unstable forward in time. Their outputs are compared in time, away from the piece's ends.
"""

import math

import numpy as np
import scipy  # It loads scipy.fft, a tenth of a second, only at the first use.
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from .equation import Rates, Spectrum

# Frequencies are in units of the oscillation's own, and times in its cycles.
PIECE_CYCLES = 128
FEWEST_CYCLES = 50
FEWEST_SAMPLES_A_CYCLE = 7.5
_EDGE_CYCLES = 9
_TAPER_CYCLES = 3
_BAND_EDGES = (0.22, 0.5, 3.0, 4.2)
_BASELINE_EDGES = (0.17, 0.25)
_HIGHEST_MEASURED = 10.0


class Band:
    """The frequencies that are fitted. Offsets, drift and hum lie below them, and noise above.

    x is interpolated to `points_a_cycle` before the rectifier is applied.
    """

    def __init__(
        self, samples: int, rate_hz: float, frequency_hz: float, points_a_cycle: int
    ) -> None:
        self.rate_hz, self.frequency_hz = rate_hz, frequency_hz
        self.omega = 2 * math.pi * frequency_hz
        self.period = period = rate_hz / frequency_hz
        self.length = scipy.fft.prev_fast_len(min(samples, round(PIECE_CYCLES * period)), real=True)
        """The samples in a piece."""
        self.cycles = cycles = self.length / period
        self.edge_samples = round(_EDGE_CYCLES * period)
        self.taper = _rise(np.linspace(0, 1, round(_TAPER_CYCLES * period)))
        self.fine_points = scipy.fft.next_fast_len(int(points_a_cycle * cycles), real=True)
        step = np.complex64(2j * math.pi * rate_hz / self.length)
        self.all_s: Spectrum = np.arange(self.fine_points // 2 + 1, dtype=np.float32) * step
        self.measured_bins = min(int(_HIGHEST_MEASURED * cycles), (self.length + 1) // 2)

        low, passed, falling, high = _BAND_EDGES
        squeeze = min(1.0, 0.85 * period / 2 / high)
        self.bins = int(high * squeeze * cycles)
        self.s = self.all_s[: self.bins]
        relative = np.arange(self.bins) / cycles
        self.window = _rise(relative, low, passed) * _rise(relative / squeeze, high, falling)
        self.above_baseline = _rise(relative[: int(_BASELINE_EDGES[1] * cycles)], *_BASELINE_EDGES)
        self._points = scipy.fft.next_fast_len(self.bins)
        self._edge_points = math.ceil(_EDGE_CYCLES * self._points / cycles)

    @property
    def inner_cycles(self) -> float:
        return self.cycles - 2 * _EDGE_CYCLES

    def cut(
        self, signals: NDArray[np.float64], most: int
    ) -> tuple[NDArray[np.int64], NDArray[np.float64]]:
        """Return the first samples of up to `most` pieces, and (channels, pieces, samples).

        The pieces are spread evenly, and overlap by their ends. Those with a gap are left out.
        """
        room = signals.shape[1] - self.length
        hops = room / (self.length - 2 * self.edge_samples)
        count = min(1 + math.ceil(hops - 0.05), most)
        starts = np.linspace(room, 0, count).astype(np.int64)[::-1]
        pieces = sliding_window_view(signals, self.length, axis=1)[:, starts]
        whole = np.isfinite(pieces.sum(axis=(0, 2)))
        if not whole.any():
            raise ValueError(
                f"The record has too many gaps: {self.length} unbroken samples are needed."
            )
        return (starts, pieces) if whole.all() else (starts[whole], pieces[:, whole])

    def response(self, rates: Rates) -> Spectrum:
        """Return x over the rectifier's output, at every frequency."""
        return -rates.fold(self.all_s) / rates.linear(self.all_s)

    def in_time(self, spectra: Spectrum) -> Spectrum:
        """Return the analytic signals of spectra, without the ends that the filters spoil."""
        series = scipy.fft.ifft(spectra, self._points, norm="forward")
        return np.asarray(series[..., self._edge_points : -self._edge_points])


def frequency_of(signal: NDArray[np.float64], rate_hz: float) -> float:
    """Return the frequency at which a signal, not flat, oscillates.

    It is the median of the squared spectrum, weighted by frequency: squared so that noise does not
    count, and weighted so that hum and drift do not.
    """
    values = np.nan_to_num(
        signal[: scipy.fft.prev_fast_len(len(signal), real=True)] - np.nanmean(signal)
    )
    spectrum = scipy.fft.rfft(values / np.abs(values).max(), norm="forward")
    weights = (np.abs(spectrum) ** 2 * np.arange(len(spectrum))) ** 2
    median = np.searchsorted(np.cumsum(weights), weights.sum() / 2)
    return float(max(median, 1)) * rate_hz / len(values)


def _rise(values: NDArray[np.floating], start: float = 0, end: float = 1) -> NDArray[np.float32]:
    share = np.clip((values - start) / (end - start), 0, 1)
    return np.asarray(np.sin(math.pi / 2 * share) ** 2, dtype=np.float32)
