"""Unbroken samples, for methods that cannot drop single vectors."""

import numpy as np
from numpy.typing import NDArray

_LONGEST_BRIDGE = 2


def stretches(known: NDArray[np.intp]) -> list[NDArray[np.intp]]:
    """Cut the positions of known samples wherever more than one or two are missing."""
    return np.split(known, np.flatnonzero(np.diff(known) > _LONGEST_BRIDGE + 1) + 1)


def longest_stretch(signals: NDArray[np.float64]) -> tuple[int, NDArray[np.float64]]:
    """Return where the longest stretch without a gap starts, and its samples.

    One or two missing samples do not end a stretch: they are filled in from those around them.
    """
    whole = np.flatnonzero(~np.isnan(signals).any(axis=0))
    if whole.size in (0, signals.shape[1]):
        return 0, signals[:, : whole.size]
    known = max(stretches(whole), key=len)
    stretch = signals[:, known[0] : known[-1] + 1].copy()
    for channel in stretch:
        missing = np.isnan(channel)
        if missing.any():
            from scipy.interpolate import CubicSpline

            spline = CubicSpline(np.flatnonzero(~missing), channel[~missing])
            channel[missing] = spline(np.flatnonzero(missing))
    return int(known[0]), stretch
