"""Change points to the very sample, in short, clean records of many variables (Hou et al., 2022).

As published, an ensemble is fitted anew to a short window that slides one sample at a time.
Unlike there, it forecasts every variable, and a change is a jump of the errors over their own
recent size, far beyond the jumps that the record makes in the ordinary way.
"""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from ..forecasting.forecast import MANY_VARIABLES
from ..forecasting.gaussian_process import fit_and_forecast

_MOST_SAMPLES = 10_000
_WINDOW = 50
_MODELS = 5
_NOISE = 1e-8
_RECENT = 25
_SUMMED = 4
_LEAST_JUMP = 6.0
_JUMP_OVER_ORDINARY = 7.0
_TRIALS = 25
# In standard deviations: errors above the first hide a jump, and below the second are no jump.
_LARGEST_USABLE_ERROR = 6e-4
_SMALLEST_USUAL = 5e-5
_ERROR_FLOOR = 1e-6


@dataclass(frozen=True, slots=True, eq=False)
class SuddenChanges:
    indices: list[int]
    samples: NDArray[np.int64]
    log_errors: NDArray[np.float64]


def sudden_changes(values: NDArray[np.float64]) -> SuddenChanges | None:
    """Return `None` if the record is not of the kind on which this works."""
    channels, samples = values.shape
    fits = channels >= MANY_VARIABLES and 4 * _WINDOW <= samples <= _MOST_SAMPLES
    if not fits or np.isnan(values).any() or not np.ptp(values, axis=1).any():
        return None
    sizes = values.std(axis=1, keepdims=True)
    values = values / np.where(sizes > 0, sizes, 1)
    trials = np.linspace(_WINDOW, samples - 1, _TRIALS).astype(np.int64)
    if np.median(_rms(_errors(values, trials))) > _LARGEST_USABLE_ERROR:
        return None
    times = np.arange(_WINDOW, samples)
    errors = _errors(values, times)
    usual = _rms(sliding_window_view(errors, _RECENT, axis=0))[:-_SUMMED] + _SMALLEST_USUAL
    runs = sliding_window_view(errors[_RECENT:], _SUMMED, axis=0) / usual[..., None]
    # Noise gives successive errors opposite signs, and a new law gives them the same.
    jumps = _rms(runs.sum(axis=-1)) / np.sqrt(_SUMMED)
    # Spiky or kinked dynamics jump in every cycle, and a change must stand out from that too.
    ordinary = np.median(np.maximum.reduceat(jumps, np.arange(0, len(jumps), _WINDOW)))
    limit = max(_LEAST_JUMP, _JUMP_OVER_ORDINARY * float(ordinary))
    indices: list[int] = []
    blind_until = 0
    for row in np.flatnonzero(jumps > limit):
        singles = _rms(runs[row].T)
        time = int(times[_RECENT + row + np.argmax(singles > min(_LEAST_JUMP, singles.max() / 2))])
        # Until the window has cleared a change, it mixes two laws.
        if time > blind_until:
            blind_until = time + _WINDOW + _SUMMED
            if not _is_glitch(values, time, errors):
                indices.append(time)
    return SuddenChanges(indices, times, np.log(_rms(errors) + _ERROR_FLOOR))


def _is_glitch(values: NDArray[np.float64], time: int, errors: NDArray[np.float64]) -> bool:
    """Say whether one bad sample explains the jump at `time`: that one, or the one before.

    With its forecast in its place the next two are then forecast well; under a new law, not.
    """
    for suspect in (time - 1, time):
        mended = values[:, suspect + 1 - _WINDOW : suspect + 3].copy()
        mended[:, _WINDOW - 1] += errors[suspect - _WINDOW]
        following = _rms(_errors(mended, np.arange(_WINDOW, mended.shape[1])))
        if following.max(initial=0) < _rms(errors[time - _WINDOW]) / 2:
            return True
    return False


def _errors(values: NDArray[np.float64], times: NDArray[np.int64]) -> NDArray[np.float64]:
    """Forecast each variable's step at each time, as the median of the models."""
    random = np.random.default_rng(0)
    errors = np.empty((len(times), len(values)))
    for row, time in zip(errors, times, strict=True):
        window = values[:, time - _WINDOW : time]
        sizes = window.std(axis=1) + _ERROR_FLOOR
        scaled = (window - window.mean(axis=1, keepdims=True)) / sizes[:, None]
        tuples = np.argsort(random.random((_MODELS, len(values))))[:, : 3 * len(values) // 4]
        steps = fit_and_forecast(scaled[tuples].mT, np.diff(scaled), _NOISE).forecasts
        row[:] = window[:, -1] + sizes * np.median(steps, axis=0) - values[:, time]
    return errors


def _rms(values: NDArray[np.float64]) -> NDArray[np.float64]:
    return np.asarray(np.sqrt(np.mean(values**2, axis=-1)))
