"""Finds a wandering baseline: drift, ground noise, or any slow signal added to the circuit's.

A fixed high-pass filter would also take the circuit's own slow content, and so add to its
dimension. But the misfit of a clean flow has a white spectrum, whatever the flow's own is. The
bands in which it stands higher hold an addition, which a Wiener filter then estimates.

Series have a value at every `STEP` of the channel's cycle, and spectra are cosine transforms.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from .cosines import from_cosines, to_cosines
from .misfit import FAINTEST, STEP, Floats, Misfit, nearing

# In the channel's cycles. The misfit above it gives the white floor.
_HIGHEST = 0.6
# An octave of n cosines holds an addition from _PROOF (1 + _CHANCE / √n) times the floor. Once
# one octave does, the others need only this share of that.
_PROOF, _CHANCE, _ONCE_FOUND = 2, 6, 0.3
_ITERATIONS = 4
# In standard deviations. If no more is known of a baseline, it may be the flow's own slow content.
_MOST_ERROR = 0.05
_CLOSER = 0.9


class Baseline(NamedTuple):
    values: Floats
    error: float = 0.0
    """The rms by which it is expected to miss."""

    def was_added(self, cleaned: Floats) -> bool:
        """Say whether it is known well, and the flow's close returns are closer without it."""
        return 0 < self.error <= _MOST_ERROR and nearing(cleaned + self.values, cleaned) < _CLOSER


@dataclass(frozen=True, slots=True, eq=False)
class Excess:
    """What a series holds beyond its flow, as far as the misfit shows."""

    misfit: Misfit
    stiffness: Floats
    pulls: Floats

    @classmethod
    def of(cls, series: Floats, misfit: Misfit) -> Self:
        stiffness = misfit.stiffness(np.arange(series.size) / (2 * series.size))
        return cls(misfit, stiffness, to_cosines(misfit.pull(series)) / misfit.share_seen)

    @property
    def values(self) -> Floats:
        """A noisy estimate at every frequency, from which narrow lines can be picked."""
        return from_cosines(self.pulls / self.stiffness)

    def baseline(self, taken: Floats) -> Baseline:
        """Estimate the whole baseline, given what has already been `taken` out of the series."""
        size, known = taken.size, taken.any()
        top = round(2 * size * _HIGHEST * STEP)
        floor = float(np.mean(self.pulls[top:] ** 2 / self.stiffness[top:])) + 1e-12
        before = to_cosines(taken) if known else np.zeros(size)
        whitened = (before + self.pulls / self.stiffness) ** 2 * self.stiffness / floor
        heights, counts = _octave_means(whitened, top)
        proof = _PROOF * (1 + _CHANCE / np.sqrt(counts)) * (_ONCE_FOUND if known else 1)
        bins = 1 + np.flatnonzero((heights > np.maximum(proof, 1))[1:])
        # The addition's power over the error's, which the filter passes by.
        ratios, stiffness = heights[bins] - 1, self.stiffness[bins]
        if np.sum(ratios * floor / stiffness) < size * FAINTEST**2:
            return Baseline(np.zeros(size))
        error = math.sqrt(np.sum(floor / stiffness / (1 + 1 / ratios)) / size)
        return Baseline(self._filtered(bins, stiffness / ratios, before), error)

    def _filtered(self, bins: NDArray[np.intp], penalties: Floats, before: Floats) -> Floats:
        """Minimise the misfit plus the penalties, by conjugate gradients.

        The pull at some moments is far more telling than at others, so no plain filter will do.
        """

        def series(amplitudes: Floats) -> Floats:
            spectrum = np.zeros(before.size)
            spectrum[bins] = amplitudes
            return from_cosines(spectrum)

        found, scales = before[bins], 1 / (self.stiffness[bins] + penalties)
        left = self.pulls[bins] - penalties * found
        direction, length = scales * left, np.sum(scales * left**2)
        for _ in range(_ITERATIONS):
            response = to_cosines(self.misfit.pull(series(direction)))[bins] + penalties * direction
            step = length / (np.sum(direction * response) + 1e-300)
            found, left = found + step * direction, left - step * response
            last, length = length, np.sum(scales * left**2)
            direction = scales * left + length / (last + 1e-300) * direction
        return series(found)


def _octave_means(powers: Floats, count: int) -> tuple[Floats, NDArray[np.int64]]:
    """Average the octave around each of the first bins, and say over how many. Bin 0 is a mean."""
    bins, totals = np.arange(count), np.cumsum(powers) - powers[0]
    low, high = (bins / math.sqrt(2)).astype(np.int64), (bins * math.sqrt(2)).astype(np.int64) + 1
    return (totals[high] - totals[low]) / (high - low), high - low
