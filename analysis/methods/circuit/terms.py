"""The terms of one coupled oscillator's equation, filtered and reduced to their inner products."""

import math

import numpy as np

from .equation import Floats, Model, Spectrum
from .waveform import Waveform, transform

# What the known terms leave out of balance, the other's x and its slope, and then the equation's
# derivatives by α / ω (which is x itself), by the logarithms of ω², g, κ and d, and by θ.
IMBALANCE, OTHER, OTHER_SLOPE, SELF, FREQUENCY, GROWTH, FOLD, FOLD_DAMPING, THRESHOLD = range(9)
TERMS = 9
# θ is about 1.5 times the r.m.s., and coupling takes out a part of the energy too.
_BALANCE = 2.5
_LEAST_DUTY = 0.01


class Terms:
    """Each term is weighted, frequency by frequency, by the inverse of the equation's noise."""

    def __init__(self, wave: Waveform, model: Model, *, below_threshold: bool = False) -> None:
        """`below_threshold` starts θ above every peak, as if the rectifier never conducted."""
        self.wave, self.model = wave, model
        self.threshold = (
            float(wave.fine.max()) if below_threshold else _balancing_threshold(wave, model)
        )
        self._response = wave.band.response(model.rates)
        self._rectify()
        rates, s, omega = model.rates, wave.band.s, wave.band.omega
        duty = max(wave.duty(self._excess[:4]), _LEAST_DUTY)
        weights = wave.band.window / rates.noise_gain(s, duty)
        y, fold = rates.frequency_squared / (s - rates.y_growth), rates.fold(s)
        own, other, folded = np.zeros((3, TERMS, len(s)), dtype=np.complex64)
        own[IMBALANCE], own[SELF], own[FREQUENCY] = rates.linear(s), omega, y
        own[GROWTH] = y * rates.y_growth / (s - rates.y_growth)
        other[OTHER], other[OTHER_SLOPE] = omega, s
        folded[IMBALANCE] = folded[FOLD] = fold
        folded[FOLD_DAMPING] = -fold * rates.z_damping / (s + rates.z_damping)
        self._own, self._other, self._folded = own * weights, other * weights, folded * weights
        switched = duty * (1 - duty) * _products(self._folded)
        self.own_noise = _products(self._own + duty * self._folded) + switched
        """What white noise on this channel, of 1 in each bin, adds to the products."""
        self.other_noise = _products(self._other)

    def advance(self, threshold_step: float) -> None:
        """Restore x from the equations, and move θ."""
        self.threshold += threshold_step
        # To first order, since `_rectified` still belongs to the old threshold.
        self.wave.restore(self._rectified * self._response)
        self._rectify()

    def multiply(self, other: Spectrum, pieces: slice) -> Floats:
        """Return the mean products of the terms, of shape (pieces, terms, terms)."""
        band = self.wave.band
        x, rectified = self.wave.spectrum[pieces], self._rectified[pieces, : band.bins]
        conducting = transform((self._excess[pieces] > 0).astype(np.float32))
        spectra = np.empty((len(x), TERMS, band.bins), dtype=np.complex64)
        spectra[:, IMBALANCE] = self._own[IMBALANCE] * x + self._folded[IMBALANCE] * rectified
        spectra[:, OTHER:SELF] = self._other[OTHER:SELF] * other[pieces, None]
        spectra[:, SELF:FOLD] = self._own[SELF:FOLD] * x[:, None]
        spectra[:, FOLD:THRESHOLD] = self._folded[FOLD:THRESHOLD] * rectified[:, None]
        spectra[:, THRESHOLD] = -self._folded[FOLD] * conducting[:, : band.bins]
        series = band.in_time(spectra)
        return _products(series) / int(series.shape[-1])

    def _rectify(self) -> None:
        self._excess, self._rectified = self.wave.rectify(self.threshold, self.model.headroom)


def _products(rows: Spectrum) -> Floats:
    # In single precision, the small difference between two locked signals would be lost.
    parts = rows.astype(np.complex128).view(np.float64)
    return np.asarray(parts @ parts.swapaxes(-1, -2))


def _balancing_threshold(wave: Waveform, model: Model) -> float:
    """Return about the θ at which the fold takes out what the linear part puts in."""
    rates = model.rates
    loss = rates.fold_gain * rates.z_damping / (rates.z_damping**2 + rates.frequency_squared)
    mean_excess = max(rates.y_growth - rates.x_damping, 0.0) / loss / _BALANCE
    tops = np.sort(wave.fine[:, :: math.ceil(wave.fine.size / 4000)], axis=None)[::-1]
    tops = tops[len(tops) // 500 :]  # A glitch may have made the very highest.
    means = (np.cumsum(tops) - tops * np.arange(1, len(tops) + 1)) / len(tops)
    return float(tops[min(int(np.searchsorted(means, mean_excess)), len(tops) // 2)])
