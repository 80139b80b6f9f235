"""Tells whether a record that is offered as uncoupled really is."""

import math
from collections.abc import Sequence

import numpy as np

from .band import Band
from .coupling import MOST_PIECES, fit_coupling
from .equation import Floats, Model
from .waveform import Waveform

_LOCKED_COHERENCE = 0.5
_FEWEST_SIGMAS = 4.0


def coupling_sign(
    signals: Floats, candidates: Sequence[tuple[Model, Model]], *, rate_hz: float, folded: bool
) -> str | None:
    """Name what shows that two signals are coupled, or return `None`.

    Each of `candidates` is a pair of oscillators that they may be. If both signals are plainly
    `folded`, their phases are compared too, since the fit of a closely following oscillator
    takes its partner's pull for its own frequency.
    """
    for models in candidates:
        try:
            fit = fit_coupling(signals, models, rate_hz=rate_hz)
        except ValueError:
            continue
        errors = np.sqrt(np.diag(fit.covariance))
        together = fit.rates_per_s.sum() > _FEWEST_SIGMAS * math.sqrt(fit.covariance.sum())
        moved = not fit.track.steady
        if fit.holds and (together or moved or any(fit.rates_per_s > _FEWEST_SIGMAS * errors)):
            return "one pulls on the other"
    if folded and _coherence(signals, candidates[0][0], rate_hz) > _LOCKED_COHERENCE:
        return "they keep step"
    return None


def _coherence(signals: Floats, model: Model, rate_hz: float) -> float:
    frequency_hz = math.sqrt(model.rates.frequency_squared) / (2 * math.pi)
    band = Band(signals.shape[1], rate_hz, frequency_hz, points_a_cycle=24)
    first, second = (
        band.in_time(Waveform(pieces, band).spectrum * band.window)
        for pieces in band.cut(signals, MOST_PIECES)[1]
    )
    return float(abs(np.vdot(first, second)) / (np.linalg.norm(first) * np.linalg.norm(second)))
