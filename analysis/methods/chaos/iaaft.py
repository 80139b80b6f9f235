"""Iterated amplitude-adjusted Fourier transform (IAAFT) surrogates.

They keep the signals' values, spectra and cross-spectra, and no other structure.

Schreiber and Schmitz, Phys. Rev. Lett. 77, 635 (1996); for several channels, Physica D 142, 346
(2000).
"""

from functools import reduce

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..signal.arrays import as_signals, standardized, whole_number

ITERATIONS = 100


def iaaft_surrogate(
    signals: ArrayLike, *, seed: int | None = 0, iterations: int = ITERATIONS
) -> NDArray[np.float64]:
    """Return one surrogate, of the signals' shape: each channel's own values in another order.

    The spectrum and the values are imposed in turn, until the order stops changing or for
    `iterations` rounds. All channels' phases shift together, which keeps their cross-correlations.
    The same seed gives the same surrogate, and `None` a new one each time.
    """
    values = as_signals(signals)
    rounds = whole_number(iterations, "The number of iterations", least=1)
    if np.isnan(values).any():
        raise ValueError("A surrogate needs samples without gaps (NaN); choose an unbroken part.")
    order = Iaaft(standardized(values)).order(generator(seed), rounds)
    surrogate = np.empty(values.size)
    surrogate[order] = np.sort(values).ravel()
    return surrogate.reshape(np.shape(signals))


def generator(seed: int | None) -> np.random.Generator:
    return np.random.default_rng(None if seed is None else whole_number(seed, "The seed", least=0))


class Iaaft:
    """Makes surrogates of standardised signals. Single precision is ample to put them in order."""

    def __init__(self, signals: NDArray[np.float64]) -> None:
        self._sorted = np.sort(signals).astype(np.float32)
        self._spectrum = np.fft.rfft(signals).astype(np.complex64)
        self._conjugate = self._spectrum.conj()
        self._places = np.arange(signals.size).reshape(signals.shape)

    def surrogate(self, random: np.random.Generator, rounds: int) -> NDArray[np.float32]:
        return self._arranged(self.order(random, rounds))

    def order(self, random: np.random.Generator, rounds: int) -> NDArray[np.int64]:
        """Say where, in the flattened surrogate, each channel's values go from the lowest up."""
        from scipy.fft import irfft, rfft  # In single precision it is much faster than numpy's.

        order = random.permuted(self._places, axis=1).ravel()
        for _ in range(rounds):
            # The one rotation at each frequency that brings all channels nearest to their phases.
            phases = reduce(np.add, rfft(self._arranged(order)) * self._conjugate)
            phases *= np.reciprocal(np.abs(phases) + np.float32(1e-30))
            shaped = irfft(self._spectrum * phases, self._sorted.shape[1])
            previous, order = order, self._ranked(shaped)
            if (order == previous).all():
                break
        return order

    def _arranged(self, order: NDArray[np.int64]) -> NDArray[np.float32]:
        values = np.empty(order.size, np.float32)
        values[order] = self._sorted.ravel()
        return values.reshape(self._sorted.shape)

    def _ranked(self, values: NDArray[np.floating]) -> NDArray[np.int64]:
        """Argsort, several times faster: each value's place rides in the low bits of a double."""
        keys = values.astype(np.float64)
        bits = keys.view(np.int64)
        bits |= self._places
        keys.sort()
        bits &= (1 << 29) - 1
        return bits.ravel()
