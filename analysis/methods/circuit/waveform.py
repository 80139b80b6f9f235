"""A recorded x, made ready for the equations: as spectra, and finely sampled for the rectifier."""

import math

import numpy as np
import scipy  # It loads scipy.fft, a tenth of a second, only at the first use.
from numpy.typing import NDArray

from .band import Band
from .equation import Spectrum

Fine = NDArray[np.float32]

_NOISE_SAMPLES = 2500
_SMALLER_QUARTILE_SIGMAS = 0.3186
_LEAST_NOISE = 1e-7
# With fewer samples a cycle, the signal itself raises both estimates of the noise.
_FEW_SAMPLES_A_CYCLE = 12
_GLITCH_FACTOR = 3.0
_UNEQUAL_PEAKS = 0.25


class Waveform:
    """One channel's pieces: upright, without their baseline, and in units of their r.m.s.

    The rectifier sees the height of each peak, so it feels what the record has wrong outside the
    band: hum and drift below it, and aliasing above. `restore` takes those from the equations.
    `high_pass_hz` is the corner of the input's AC coupling, which is undone. `flipped` takes the
    opposite polarity to the one that its shape suggests.
    """

    def __init__(
        self,
        pieces: NDArray[np.float64],
        band: Band,
        high_pass_hz: float = 0.0,
        *,
        flipped: bool = False,
    ) -> None:
        self.band = band
        centred = pieces - pieces.mean(axis=1, keepdims=True)
        swing = float(np.abs(centred[:, ::5]).max()) or 1.0
        values = np.divide(centred, swing, out=centred).astype(np.float32)
        values[:, : len(band.taper)] *= band.taper
        values[:, -len(band.taper) :] *= band.taper[::-1]
        measured = transform(values)[:, : band.measured_bins]
        measured[:, : len(band.above_baseline)] *= band.above_baseline
        if high_pass_hz:
            corner = np.float32(2 * math.pi * high_pass_hz)
            measured[:, 1:] *= 1 + corner / band.all_s[1 : band.measured_bins]
        power = measured.real**2 + measured.imag**2
        rms = math.sqrt(2 * median(power.sum(axis=1))) or 1.0
        asymmetry = _asymmetry(measured[:: 1 + len(measured) // 8], band) / rms**3
        sign = -1 if (asymmetry < 0) != flipped else 1
        self.asymmetry = abs(asymmetry)
        """How clearly its shape shows the channel's polarity."""
        self.scale = sign * rms * swing
        """The record's units in one of ours; negative if it was inverted."""
        floor = math.sqrt(median(power[:, -band.measured_bins // 8 :].mean(axis=1))) / rms
        self.floor = max(floor, _LEAST_NOISE)
        """The r.m.s. in a bin at the highest frequencies: white noise, and what is aliased."""
        white = _white_noise(centred[len(centred) // 2]) / rms / math.sqrt(band.length)
        self.noise = (
            min(self.floor, max(white, _LEAST_NOISE))
            * min(1.0, band.period / _FEW_SAMPLES_A_CYCLE) ** 0.6
        )
        """The same for white noise alone."""
        self._measured: Spectrum = measured * np.float32(sign / rms)
        self._take(self._measured)

    def restore(self, predicted: Spectrum) -> None:
        """Fill in x outside the measured frequencies. `predicted`, a whole spectrum, is used up."""
        band, known, slow = self.band, self.band.measured_bins, len(self.band.above_baseline)
        baseline = predicted[:, 1:slow] * (1 - band.above_baseline[1:])
        predicted[:, :known] = self._measured
        predicted[:, 1:slow] += baseline
        # What lay above the Nyquist frequency was recorded mirrored below it.
        mirrored = predicted[:, band.length - known + 1 : band.length][:, ::-1]
        predicted[:, known - mirrored.shape[1] : known] -= mirrored.conj()
        self._take(predicted)

    def rectify(self, threshold: float, headroom: float) -> tuple[Fine, Spectrum]:
        """Return max(x − θ, 0), up to where the rectifier's op-amp saturates, and its spectrum."""
        excess = np.subtract(self.fine, np.float32(threshold), order="C")
        flat = excess.ravel()
        above = flat > 0
        kinks = np.flatnonzero(above[1:] != above[:-1])
        rises = flat[kinks + 1] - flat[kinks]
        shares = -flat[kinks] / rises
        np.clip(excess, np.float32(0), np.float32(headroom * max(threshold, 1)), out=excess)
        # Where a kink falls between two points sets the error in its pulse's area (Euler and
        # Maclaurin). On a periodic signal that error would not average away.
        missing = np.abs(rises) * (shares * (shares - 1) + 1 / 6) / 2
        nearest = kinks + (shares > 0.5)
        plain = flat[nearest]
        flat[nearest] += missing
        spectrum = transform(excess)
        flat[nearest] = plain
        return excess, spectrum

    def duty(self, excess: Fine) -> float:
        """Return the share of the time for which the rectifier passes noise, given its output."""
        # Where the noise alone lifts x over the threshold, only a part of it gets through.
        knee = 0.7 * self.floor * math.sqrt(2 * self.band.measured_bins)
        return float(np.minimum(excess, np.float32(knee)).mean()) / knee

    def peak_excess(self, threshold: float) -> tuple[float, float]:
        """Return how far the peaks pass θ, and how nearly they are of one height, from 0 to 1.

        Only peaks of unequal heights tell a larger κ from a lower θ.
        """
        x = self.fine.ravel()
        tops = x[1:-1][(x[1:-1] > x[:-2]) & (x[1:-1] >= x[2:]) & (x[1:-1] > threshold)] - threshold
        if len(tops) < 2:
            return 1.0, 1.0
        low, height, high = np.quantile(
            tops, (0.15, 0.5, 0.85), weights=tops, method="inverted_cdf"
        )
        return float(height), 1 / (1 + float((high - low) / height / _UNEQUAL_PEAKS) ** 4)

    def _take(self, whole: Spectrum) -> None:
        self.spectrum: Spectrum = whole[:, : self.band.bins]
        self.fine: Fine = scipy.fft.irfft(whole, self.band.fine_points, norm="forward")


def transform(values: Fine) -> Spectrum:
    return np.asarray(scipy.fft.rfft(values, norm="forward"))


def median(values: NDArray[np.floating]) -> float:
    """Return the lower median, many times sooner than numpy does for a few values."""
    return float(np.sort(values)[(len(values) - 1) // 2])


def free_of_glitches(variances: NDArray[np.floating]) -> NDArray[np.bool_]:
    """Say which pieces are free of glitches, given what the equations leave of each."""
    return np.asarray(~(variances > _GLITCH_FACTOR**2 * median(variances)))


def _asymmetry(spectra: Spectrum, band: Band) -> float:
    """Correlate the second harmonic with the fundamental's square, which it leads by 0.6 rad."""
    parts = np.zeros((2, len(spectra), band.bins), dtype=np.complex64)
    low, middle, high = (int(edge * band.cycles) for edge in (0.7, 1.5, 2.5))
    parts[0, :, low:middle] = spectra[:, low:middle]
    parts[1, :, middle:high] = spectra[:, middle:high]
    first, second = band.in_time(parts)
    return median(((first * first).conj() * second * np.exp(-0.6j)).real.sum(axis=1))


def _white_noise(signal: NDArray[np.float64]) -> float:
    """Take the r.m.s. from the smaller eighth differences, which lie between the peaks."""
    sizes = np.abs(np.diff(signal[:_NOISE_SAMPLES], 8)) / math.sqrt(math.comb(16, 8))
    return float(np.partition(sizes, len(sizes) // 4)[len(sizes) // 4]) / _SMALLER_QUARTILE_SIGMAS
