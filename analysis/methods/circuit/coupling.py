"""Measures how hard two known oscillators pull on each other.

With the board's numbers known, only k is left to find. Each channel's gain, sign, offset and
threshold are taken from the record itself, so they need not be those of the calibration.
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from .band import FEWEST_CYCLES, FEWEST_SAMPLES_A_CYCLE, Band
from .equation import Floats, Model
from .search import SIGNIFICANT, Search, with_relative_error
from .terms import FOLD, OTHER_SLOPE, Terms
from .track import Track
from .waveform import Waveform

MOST_PIECES = 256
"""A record of more pieces than this, about 25 s, is sampled evenly."""
_USUAL_PIECES = 7
# Where k / ω is below this many times the residual, noise sets its error, and every piece helps.
_WEAK = 2.5
CLEAN_RESIDUAL = 0.01
_POINTS_A_CYCLE = 36
_FAINT_ASYMMETRY = 0.15
# Below this k / ω, neither oscillator can keep the other under its threshold.
_SUPPRESSING = 0.07
_LEAST_ASYMMETRY = 0.03
# The equations do not hold if they leave a larger share of dx/dt unexplained (beyond the noise,
# and in all), or if α / ω or the logarithm of ω², g, κ or d has changed by more.
_MOST_MISFIT = 0.025
_MOST_RESIDUAL = 0.15
_ANOTHER_BOARD = np.array([0.15, 0.35, 0.6, 0.7, 0.6])
_ERROR_FROM_NOISE = 5.0
# A change in k / ω that is too small to matter.
_STEADY_FLOOR = 0.002


@dataclass(frozen=True, slots=True, eq=False)
class CouplingFit:
    """What a record says of the coupling. It means nothing unless the equations `hold`."""

    holds: bool
    rates_per_s: Floats
    """k in the first oscillator's equation, and in the second's."""
    covariance: Floats
    track: Track
    residual: float
    """What the worse equation leaves unexplained, as a share of dx/dt."""
    drift: Floats
    """Of shape (2, 5): each rate's change, as a share of itself, where it is clear; else 0."""
    skew_s: float
    """How much later than stated the second channel was sampled, where that is clear; else 0."""


# Equations that do not hold can overflow; the NaNs then make `holds` false.
@np.errstate(all="ignore")
def fit_coupling(
    signals: Floats,
    models: tuple[Model, Model],
    *,
    rate_hz: float,
    high_pass_hz: float = 0.0,
    skew_s: float = 0.0,
    dense: bool = False,
) -> CouplingFit:
    """Fit k, in each direction, to two channels. NaN marks a gap.

    Most of a second is taken, from all over the record; more if k moved, or is weak beside the
    noise, or if the track is to be `dense`.

    Raises:
        ValueError: The record is too short, or sampled too slowly.
    """
    omega = math.sqrt(sum(model.rates.frequency_squared for model in models) / 2)
    require_enough(signals.shape[1], rate_hz, omega / (2 * math.pi))
    band = Band(signals.shape[1], rate_hz, omega / (2 * math.pi), _POINTS_A_CYCLE)
    if not dense and signals.shape[1] > _USUAL_PIECES * band.length and not np.isnan(signals).any():
        fit = _upright_fit(band, *band.cut(signals, _USUAL_PIECES), models, high_pass_hz, skew_s)
        weak = (
            fit.residual > CLEAN_RESIDUAL and fit.rates_per_s.mean() < _WEAK * fit.residual * omega
        )
        if fit.track.steady and not weak:
            return fit
    return _upright_fit(band, *band.cut(signals, MOST_PIECES), models, high_pass_hz, skew_s)


def _upright_fit(
    band: Band,
    starts: NDArray[np.int64],
    pieces: Floats,
    models: tuple[Model, Model],
    high_pass_hz: float,
    skew_s: float,
) -> CouplingFit:
    """Fit, trying more than one start where the signals leave it open."""

    def wave(channel: int, flipped: bool = False) -> Waveform:
        return Waveform(pieces[channel], band, high_pass_hz, flipped=flipped)

    waves = [wave(0), wave(1)]
    faint = int(waves[1].asymmetry < waves[0].asymmetry)
    # An oscillator that never reaches its threshold shows neither θ nor its channel's polarity.
    # Each trial is (below its threshold, flipped); the partner's polarity is tried first.
    opposed = waves[0].scale * waves[1].scale < 0
    trials = [(False, False), (True, opposed), (True, not opposed), (False, True)]
    if waves[faint].asymmetry < _FAINT_ASYMMETRY * waves[1 - faint].asymmetry:
        trials[:2] = trials[1::-1]
    fits: list[CouplingFit] = []
    for below_threshold, flipped in trials:
        if fits or flipped:
            waves[1 - faint], waves[faint] = wave(1 - faint), wave(faint, flipped)
        first, second = (
            Terms(waves[n], models[n], below_threshold=below_threshold and n == faint)
            for n in (0, 1)
        )
        fits.append(fit := _fit((first, second), starts, skew_s))
        free = not below_threshold and fit.rates_per_s.max() < _SUPPRESSING * band.omega
        if _plausible(fit) and (free or not fit.drift.any()):
            return fit
    return min(fits, key=lambda fit: (not _plausible(fit), not fit.holds, fit.residual))


def _plausible(fit: CouplingFit) -> bool:
    return fit.holds and fit.rates_per_s.sum() > -SIGNIFICANT * math.sqrt(fit.covariance.sum())


def _fit(pair: tuple[Terms, Terms], starts: NDArray[np.int64], skew_s: float) -> CouplingFit:
    band, omega = pair[0].wave.band, pair[0].wave.band.omega
    search = Search(pair, skew_s * omega)
    best = search.converge()
    rates, errors, variances = search.balance.track(best.values)
    inner = (starts + band.edge_samples, starts + band.length - band.edge_samples)
    floor = _STEADY_FLOOR * omega
    drift = np.zeros((2, 5))
    if (track := Track(*inner, rates * omega, errors * omega, floor)).steady:
        best, drift = search.allow_for_skew_and_drift(still=track.still)
        rates, errors, variances = search.balance.track(best.values)
    balance = search.balance
    slopes = balance.size(OTHER_SLOPE) + np.finfo(float).tiny
    unexplained = np.maximum(variances - balance.variances_from_noise(best.values), 0)
    residual = math.sqrt(np.max(variances / slopes))
    holds = (
        residual < _MOST_RESIDUAL
        and math.sqrt(np.max(unexplained / slopes)) < max(_MOST_MISFIT, 2 * residual / 3)
        and bool(np.any(balance.size(FOLD) > 9 * unexplained + variances / 4))
        and max(terms.wave.asymmetry for terms in pair) > _LEAST_ASYMMETRY
        and bool(np.all(np.abs(drift) < _ANOTHER_BOARD))
    )
    # The correction for noise grows with its square and with k, and is itself rough.
    best = with_relative_error(best, _ERROR_FROM_NOISE * residual**2 * abs(best.values[:2].mean()))
    drift[:, 0] *= omega / np.array([max(terms.model.rates.x_damping, 1.0) for terms in pair])
    return CouplingFit(
        holds,
        best.values[:2] * omega,
        best.covariance[:2, :2] * omega**2,
        Track(*inner, rates * omega, errors * omega, floor),
        residual,
        drift,
        search.skew / omega - skew_s,
    )


def require_enough(samples: int, rate_hz: float, frequency_hz: float) -> None:
    """Refuse a record that cannot show the equations of an oscillation at this frequency."""
    period = rate_hz / frequency_hz
    if period < FEWEST_SAMPLES_A_CYCLE:
        raise ValueError(
            f"The record is sampled too slowly: {period:.1f} samples a cycle, where "
            f"{FEWEST_SAMPLES_A_CYCLE:g} are needed."
        )
    if samples < FEWEST_CYCLES * period:
        raise ValueError(
            f"The record is too short: {samples / period:.0f} cycles, "
            f"where {FEWEST_CYCLES} are needed."
        )
