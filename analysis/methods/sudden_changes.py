"""Change points to the very sample, in short, clean records of many variables (Hou et al., 2022).

As published, an ensemble is fitted anew to a short window that slides one sample at a time.
Unlike there, it forecasts every variable, and a change is a leap of the errors over their own
recent size, which steady chaos does not make.
"""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from .forecast import MANY_VARIABLES
from .gaussian_process import fit_and_forecast

_MOST_SAMPLES = 10_000
_WINDOW = 30
_MODELS = 9
_NOISE = 1e-8
_RECENT = 15
_LEAP = 30.0
_TRIALS = 25
# In standard deviations: errors above the first hide a leap, and below the second are rounding.
_TOO_ROUGH = 2e-4
_ERROR_FLOOR = 1e-6


@dataclass(frozen=True, slots=True, eq=False)
class SuddenChanges:
    indices: list[int]
    samples: NDArray[np.int64]
    log_errors: NDArray[np.float64]


def sudden_changes(values: NDArray[np.float64]) -> SuddenChanges | None:
    """Return `None` if the record is not of the kind on which this works."""
    channels, samples = values.shape
    fits = channels >= MANY_VARIABLES and 3 * _WINDOW <= samples <= _MOST_SAMPLES
    if not fits or np.isnan(values).any() or not np.ptp(values, axis=1).any():
        return None
    sizes = values.std(axis=1, keepdims=True)
    values = values / np.where(sizes > 0, sizes, 1)
    trials = np.linspace(_WINDOW, samples - 1, _TRIALS).astype(np.int64)
    if np.median(_rms(_errors(values, trials))) > _TOO_ROUGH:
        return None
    times = np.arange(_WINDOW, samples)
    errors = _errors(values, times)
    usual = _rms(sliding_window_view(errors, _RECENT, axis=0)[:-1]) + _ERROR_FLOOR
    indices: list[int] = []
    for time in times[_RECENT:][_rms(errors[_RECENT:] / usual) > _LEAP].tolist():
        # Until the window has cleared a change, it mixes two laws.
        if not indices or time > indices[-1] + _WINDOW:
            indices.append(time)
    return SuddenChanges(indices, times, np.log(_rms(errors) + _ERROR_FLOOR))


def _errors(values: NDArray[np.float64], times: NDArray[np.int64]) -> NDArray[np.float64]:
    """Forecast each variable's step at each time, as the median of the models."""
    random = np.random.default_rng(0)
    errors = np.empty((len(times), len(values)))
    for row, time in zip(errors, times, strict=True):
        window = values[:, time - _WINDOW : time]
        sizes = window.std(axis=1) + _ERROR_FLOOR
        scaled = (window - window.mean(axis=1, keepdims=True)) / sizes[:, None]
        tuples = np.argsort(random.random((_MODELS, len(values))))[:, : len(values) // 2]
        steps = fit_and_forecast(scaled[tuples].mT, np.diff(scaled), _NOISE).forecasts
        row[:] = window[:, -1] + sizes * np.median(steps, axis=0) - values[:, time]
    return errors


def _rms(values: NDArray[np.float64]) -> NDArray[np.float64]:
    return np.sqrt(np.mean(values**2, axis=-1), dtype=np.float64)
