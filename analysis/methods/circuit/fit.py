"""Fits one uncoupled oscillator's equations to its x."""

import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from .band import Band
from .equation import Floats, Model, Rates, Spectrum
from .waveform import Waveform, free_of_glitches, median

_START_DUTIES = (0.005, 0.015, 0.03, 0.05, 0.08, 0.12, 0.2, 0.3)
_ROUNDS = 5
# Rounds stop once the misfit grows by this factor.
_WORSE = 1.1
# An imbalance within this factor of what the noise floor causes counts as noise.
_NEARLY_NOISE = 1.5
_POINTS_A_CYCLE = 72
_MOST_PIECES = 12
_FAINTEST_FOLD = 0.001
_AS_GOOD = 0.003
_MOST_MISFIT = 0.2
_MOST_RESIDUAL = 0.12
# The unknowns are α / ω; the logarithms of ω², g, κ and d; and θ over the r.m.s.
# A faint pull towards the expected values settles those that the signal leaves open.
_PRIOR_WIDTHS = np.array([0.1, 1.0, 1.0, 1.0, 1.0, 10.0])
_HELD_FOLD_WIDTHS = np.array([0.1, 1.0, 1.0, 0.005, 1.0, 10.0])
_DOUBTFUL_FOLD = 0.08
# A periodic signal has this many times fewer independent points. Its θ can also be traded against
# κ, by this share of the height at which its peaks pass θ.
_FEWER_POINTS = 8
_THRESHOLD_FREEDOM = 0.25
_BOUNDS = np.array([1.0, 1.0, 3.5, 3.0, 2.5, 3.0])
_STEPS = np.array([1e-3, 1e-3, 1e-3, 1e-3, 1e-3, 3e-4])
# Errors that the equations themselves make do not average away as noise does.
_MOST_INDEPENDENT_POINTS = 1000


@dataclass(frozen=True, slots=True, eq=False)
class OscillatorFit:
    """The numbers that one signal shows, and how well they account for it."""

    rates: Rates
    threshold: float
    """θ in the record's units: volts times the channel's gain, which is negative if inverted."""
    covariance: Floats
    """Of the five rates and the size of θ, in that order."""
    mean: float
    """The mean of x that the equations imply, in the record's units."""
    residual: float
    """What the equation leaves unexplained, as a share of the r.m.s. of dx/dt."""
    residual_without_fold: float
    """The same for the best linear oscillator."""
    misfit: float
    """The part of `residual` that white noise on the record cannot account for."""
    nonlinearity: float
    """The same part of `residual_without_fold`."""

    @property
    def folded(self) -> bool:
        """Whether the signal is plainly more than a linear oscillation."""
        return self.nonlinearity > max(_FAINTEST_FOLD, self.residual / 3)

    @property
    def holds(self) -> bool:
        """Whether this is such an oscillator: the fold is plain to see, and little else is left."""
        explained = self.misfit < max(self.nonlinearity * _MOST_MISFIT, self.residual / 2)
        return self.folded and explained and self.residual < _MOST_RESIDUAL


@np.errstate(all="ignore")
def fit_oscillator(
    signal: Floats,
    expected: Model,
    *,
    rate_hz: float,
    frequency_hz: float,
    high_pass_hz: float = 0.0,
) -> OscillatorFit:
    """Fit α, ω², g, κ, d and θ to a signal that oscillates near `frequency_hz`.

    The equation's imbalance is divided, at each frequency, by what noise on x would cause there.
    That is the maximum-likelihood cost for errors in the variables, so noise does not shrink κ,
    and g cannot grow until its filter imitates the derivative. The search starts from
    `expected`.

    AC coupling cannot be fitted, since it looks almost exactly like more α and g and less κ. Its
    corner, `high_pass_hz`, has to come from elsewhere.
    """
    band = Band(len(signal), rate_hz, frequency_hz, _POINTS_A_CYCLE)
    _, (pieces,) = band.cut(signal[None], _MOST_PIECES)

    def search(widths: Floats, flipped: bool) -> OscillatorFit:
        wave = Waveform(pieces, band, high_pass_hz, flipped=flipped)
        return _search(_Problem(wave, expected, widths))

    free, flipped = search(_PRIOR_WIDTHS, False), False
    if not free.holds and (other := search(_PRIOR_WIDTHS, True)).residual < free.residual / 2:
        free, flipped = other, True
    if math.sqrt(free.covariance[3, 3]) < _DOUBTFUL_FOLD * free.rates.fold_gain:
        return free
    # With peaks of nearly one height, the least error drives κ and θ far along their trade-off.
    held = search(_HELD_FOLD_WIDTHS, flipped)
    return held if held.holds and held.misfit < free.misfit + _AS_GOOD else free


def _search(problem: "_Problem") -> OscillatorFit:
    from scipy.optimize import least_squares

    values = problem.centre
    fits: list[OscillatorFit] = []
    for _ in range(_ROUNDS):
        if fits:
            problem.restore(values)
        problem.weigh(values)
        found = least_squares(
            problem.residuals,
            values,
            problem.slopes,
            (problem.centre - _BOUNDS, problem.centre + _BOUNDS),
            x_scale=_STEPS,
            ftol=1e-4,
            max_nfev=15,
        )
        values = found.x
        slopes = np.vstack([np.asarray(found.jac)[: -len(values)], np.diag(1 / _PRIOR_WIDTHS)])
        fit = problem.result(values, np.linalg.inv(slopes.T @ slopes))
        # Restoring from equations that do not hold makes the record worse.
        if fits and not fit.misfit < _WORSE * fits[-1].misfit + fits[-1].residual / 2:
            break
        fits.append(fit)
    return fits[-1]


class _Problem:
    """The equation's imbalance, as a function of the unknowns."""

    def __init__(self, wave: Waveform, expected: Model, widths: Floats) -> None:
        self._wave, self._band, self._widths = wave, wave.band, widths
        self._omega = wave.band.omega
        time_scale = self._omega / math.sqrt(expected.rates.frequency_squared)
        # Near the design's frequency, expect a wrong part; far from it, a circuit scaled in time.
        powers = [0, 2, 0, 0, 0] if 0.5 < time_scale < 2 else [1, 2, 1, 2, 1]
        self._expected = np.array(expected.rates) * time_scale ** np.array(powers)
        self._headroom = expected.headroom
        self._rectified = lru_cache(maxsize=4)(self._rectify)
        self._spread, self._noise_share = 1.0, 1.0
        self._fixed_gain = np.zeros(wave.band.bins, dtype=np.float32)
        self._usable = free_of_glitches(
            np.sum(np.abs(wave.spectrum[:, -wave.band.bins // 4 :]) ** 2, axis=1)
        )
        trials = [
            np.array([self._expected[0] / self._omega, 0, 0, 0, 0, threshold])
            for threshold in np.quantile(wave.fine[:, ::7], 1 - np.array(_START_DUTIES))
        ]
        self.centre: Floats = min(trials, key=lambda trial: self._unexplained(trial, fold=True))

    def restore(self, values: Floats) -> None:
        for _ in range(2):
            rectified, _ = self._rectify(values[5])
            self._wave.restore(rectified * self._band.response(self._rates(values)))
        self._rectified.cache_clear()

    def weigh(self, values: Floats) -> None:
        """Take the imbalance at `values` as the size of the errors, with one to a cycle."""
        imbalance, self._fixed_gain = self._imbalance(values)
        from_noise = self._wave.floor * float(np.linalg.norm(self._fixed_gain * self._band.window))
        self._noise_share = min(1.0, _NEARLY_NOISE * from_noise / self._rms(imbalance)) ** 2
        points = min(self._band.inner_cycles * self._usable.sum(), _MOST_INDEPENDENT_POINTS)
        self._spread = float(np.linalg.norm(self._weighted(values))) / math.sqrt(points)

    def residuals(self, values: Floats) -> Floats:
        pull = (values - self.centre) / self._widths
        return np.append(self._weighted(values) / self._spread, pull)

    def slopes(self, values: Floats) -> Floats:
        here = self.residuals(values)
        moved = np.array([self.residuals(values + step) for step in np.diag(_STEPS)])
        return np.asarray((moved - here).T / _STEPS)

    def result(self, values: Floats, covariance: Floats) -> OscillatorFit:
        wave, band, rates = self._wave, self._band, self._rates(values)
        imbalance, gain = self._imbalance(values)
        size = self._rms(band.s * wave.spectrum)
        residual = self._rms(imbalance) / size
        without_fold = self._unexplained(values, fold=False) / size

        def beyond_noise(total: float, gains: NDArray[np.float32]) -> float:
            from_noise = wave.floor * float(np.linalg.norm(gains * band.window)) / size
            return math.sqrt(max(0.0, total**2 - from_noise**2))

        mean = median((self._rectified(values[5])[0][:, 0] * band.response(rates)[0]).real)
        height, alike = wave.peak_excess(values[5])
        valley = covariance[5] / covariance[5, 5] * height * alike * _THRESHOLD_FREEDOM
        covariance = covariance * (1 + _FEWER_POINTS * alike) + np.outer(valley, valley)
        units = np.array([self._omega, *rates[1:], abs(wave.scale)])
        return OscillatorFit(
            rates,
            float(values[5] + mean) * wave.scale,
            covariance * np.outer(units, units),
            mean * wave.scale,
            residual,
            without_fold,
            beyond_noise(residual, gain),
            beyond_noise(without_fold, rates.noise_gain(band.s, duty=0.0)),
        )

    def _rates(self, values: Floats) -> Rates:
        others = self._expected[1:] * np.exp(values[1:5])
        return Rates(float(values[0] * self._omega), *others.tolist())

    def _rectify(self, threshold: float) -> tuple[Spectrum, float]:
        excess, spectrum = self._wave.rectify(threshold, self._headroom)
        return spectrum, self._wave.duty(excess)

    def _imbalance(self, values: Floats) -> tuple[Spectrum, NDArray[np.float32]]:
        rates, s = self._rates(values), self._band.s
        rectified, duty = self._rectified(values[5])
        spectrum = rates.linear(s) * self._wave.spectrum + rates.fold(s) * rectified[:, : len(s)]
        return spectrum, rates.noise_gain(s, duty)

    def _weighted(self, values: Floats) -> Floats:
        spectrum, gain = self._imbalance(values)
        # Only the share that is noise grows with the gain; else a huge κ would excuse any misfit.
        gain = np.sqrt(self._noise_share * gain**2 + (1 - self._noise_share) * self._fixed_gain**2)
        weighted = self._band.in_time(spectrum[self._usable] * (self._band.window / gain)).ravel()
        return np.concatenate([weighted.real, weighted.imag], dtype=np.float64)

    def _unexplained(self, values: Floats, *, fold: bool) -> float:
        """Return the r.m.s. of dx/dt that is left by the best α, ω² and, with `fold`, κ."""
        rates, band, x = self._rates(values), self._band, self._wave.spectrum
        terms = [band.s * x, x, x * (self._omega**2 / (band.s - rates.y_growth))]
        if fold:
            terms.append(rates.fold(band.s) * self._rectified(values[5])[0][:, : band.bins])
        series = band.in_time(np.array(terms)[:, self._usable] * band.window)
        series = series.reshape(len(terms), -1).astype(np.complex128).view(np.float64)
        slope, design = series[0], series[1:].T
        left = slope - design @ np.linalg.lstsq(design, slope)[0]
        return math.sqrt(2 * float(np.mean(left**2)))

    def _rms(self, spectrum: Spectrum) -> float:
        series = self._band.in_time(spectrum[self._usable] * self._band.window)
        return math.sqrt(float(np.mean(np.abs(series).astype(np.float64) ** 2)))
