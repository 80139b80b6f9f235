"""Brings a record from the rate that an oscilloscope chose down to the rate that was asked for."""

import math
from fractions import Fraction
from typing import Any

import numpy as np

from ..stream import Volts

EDGE_SAMPLES = 26
"""So many new samples at each end are dropped, because the filter reached past the record."""

# The filter is flat up to this share of the new rate. From a half on, it stops.
_PASS_BAND = 0.4
_STOP_DB = 80.0
_LARGEST_FACTOR = 20_000


def resample(volts: Volts, native_hz: float, rate_hz: float, samples: int) -> Volts:
    """Low-pass and resample to `rate_hz`, and keep at most `samples` from the middle."""
    ratio = _ratio(native_hz, rate_hz)
    if ratio != 1:
        from scipy.signal import firwin, kaiserord, resample_poly

        up, down = ratio.denominator, ratio.numerator
        length, beta = kaiserord(_STOP_DB, 2 * (0.5 - _PASS_BAND) / down)
        taps = firwin(length | 1, (0.5 + _PASS_BAND) / down, window=("kaiser", beta))
        # SciPy takes the taps themselves as the window, though its type stubs do not.
        window: Any = taps.astype(np.float32)
        filtered = resample_poly(volts, up, down, axis=1, window=window)
        volts = filtered[:, EDGE_SAMPLES:-EDGE_SAMPLES].astype(np.float32, copy=False)
    start = max(0, (volts.shape[1] - samples) // 2)
    return volts[:, start : start + samples].copy()


def resampled_rate_hz(native_hz: float, rate_hz: float) -> float:
    """Return the rate that `resample` really gives, which is a fraction of the native rate."""
    granted_hz = native_hz / _ratio(native_hz, rate_hz)
    return rate_hz if math.isclose(granted_hz, rate_hz, rel_tol=1e-6) else granted_hz


def _ratio(native_hz: float, rate_hz: float) -> Fraction:
    ratio = native_hz / rate_hz
    return Fraction(ratio).limit_denominator(max(1, _LARGEST_FACTOR // math.ceil(ratio)))
