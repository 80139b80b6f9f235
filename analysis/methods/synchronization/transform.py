"""A signal's Fourier transform, taken once for its phase and for all its correlations."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from ..signal.spectrum import fast_length

# A fifth of the record, which is the longest lag tried, and room to interpolate there.
_LONGEST_LAG_SHARE, SPARE_LAGS = 0.2, 13


@dataclass(frozen=True, slots=True, eq=False)
class Transform:
    samples: int
    reach: int
    """The longest lag at which a correlation does not wrap round."""
    length: int
    """With the zeros that pad the signal."""
    coefficients: NDArray[np.complex128]
    norms: NDArray[np.float64]
    """Of the samples that a later signal overlaps, at lags −reach ... reach."""

    @classmethod
    def of(cls, values: NDArray[np.float64]) -> Self:
        reach = int(_LONGEST_LAG_SHARE * len(values)) + SPARE_LAGS
        length, squares = fast_length(len(values) + reach), values**2
        head, tail = squares[:reach].cumsum(), squares[: -reach - 1 : -1].cumsum()
        overlapped = squares.sum() - np.concatenate([head[::-1], [0], tail])
        norms = np.sqrt(np.maximum(overlapped, 1e-12))
        return cls(len(values), reach, length, np.fft.rfft(values, length), norms)

    def correlation(self, later: Self) -> NDArray[np.float64]:
        """Correlate with another signal of the same length, at lags −reach ... reach."""
        products = np.fft.irfft(self.coefficients.conj() * later.coefficients, self.length)
        in_order = np.concatenate([products[-self.reach :], products[: self.reach + 1]])
        return in_order / (self.norms * later.norms[::-1])
