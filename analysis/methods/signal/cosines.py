"""The orthonormal cosine transform, in which a trend makes no jump at the ends (Makhoul 1980).

SciPy has it, but takes longer to import than a reading takes. Lengths must be even.
"""

import math
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray


def to_cosines(series: NDArray[np.float64]) -> NDArray[np.float64]:
    half = np.fft.rfft(np.concatenate([series[::2], series[::-2]])) * _turns(series.size)
    return np.concatenate([half.real, -half.imag[-2:0:-1]])


def from_cosines(cosines: NDArray[np.float64]) -> NDArray[np.float64]:
    size, middle = cosines.size, cosines.size // 2
    half = cosines[: middle + 1].astype(complex)
    half.imag[1:] = -cosines[: middle - 1 : -1]
    shuffled, series = np.fft.irfft(half / _turns(size)), np.empty(size)
    series[::2], series[::-2] = shuffled[:middle], shuffled[middle:]
    return series


@lru_cache(maxsize=2)
def _turns(size: int) -> NDArray[np.complex128]:
    turns = math.sqrt(2 / size) * np.exp(-0.5j * np.pi / size * np.arange(size // 2 + 1))
    turns[0] /= math.sqrt(2)
    return np.asarray(turns)
