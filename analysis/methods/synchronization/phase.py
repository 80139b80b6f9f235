"""Phases of two oscillations, and whether they are locked (Rosenblum, Pikovsky, Kurths 1996)."""

import cmath
import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..regression import fit, fitted
from ..signal.spectrum import fast_length, hann
from ..signal.trace import spread_times
from .transform import Transform

TURN = 2 * np.pi
# The filter has not settled this close to either end of the record.
_EDGE_CYCLES = 4
_POINTS_A_CYCLE = 4
# A slip counts once the difference is this far on its way to the next resting level.
_SLIP_TURNS = 0.75
_FEWEST_BINS = 8
_FAINTEST_JITTER_RAD = 2e-3
# The sharp lines of banded chaos give the smoothness a long tail.
_SMOOTHNESS_DISCOUNT = 2.0
_DRIFT_BLOCKS = 8
_HARMONICS = 4
_FITTED_POINTS = 2000


@dataclass(frozen=True, slots=True, eq=False)
class Phases:
    """Two unwrapped phases on a grid of a few points a cycle."""

    samples: NDArray[np.float64]
    radians: NDArray[np.float64]
    """Of shape (2, points)."""

    @property
    def difference(self) -> NDArray[np.float64]:
        return np.asarray(self.radians[0] - self.radians[1])

    @property
    def cycles(self) -> NDArray[np.float64]:
        return (self.radians[:, -1] - self.radians[:, 0]) / TURN

    @property
    def cycles_per_sample(self) -> NDArray[np.float64]:
        return self.cycles / float(self.samples[-1] - self.samples[0])


def grid_points(transform: Transform, shortest_period: float) -> int:
    """Return how many points, over the transform's length, a pair's phases are taken at."""
    return fast_length(int(_POINTS_A_CYCLE * transform.length / shortest_period))


def unwrapped_phase(transform: Transform, period: float, points: int) -> NDArray[np.float64]:
    """Take the phase from the analytic signal of a broad band around the signal's frequency.

    The band leaves out harmonics, drift and the small loops that a raw Hilbert phase miscounts.
    """
    band = transform.coefficients[:points]
    detuning = np.arange(len(band)) * (period / transform.length) - 1
    analytic = np.fft.ifft(band * np.exp(-np.square(np.square(detuning / 0.4))), points)
    angles = np.angle(analytic[: points * transform.samples // transform.length])
    # Unwrapping around the expected advance keeps a fast quarter turn from reading as backward.
    advance = TURN * transform.length / points / period
    angles[1:] += TURN * np.round((advance - np.diff(angles)) / TURN).cumsum()
    return angles


def settled(radians: list[NDArray[np.float64]], spacing: float, longest_period: float) -> Phases:
    """Pair two phases whose points lie `spacing` samples apart, without their ends."""
    edge = math.ceil(_EDGE_CYCLES * longest_period / spacing)
    samples = spacing * np.arange(edge, len(radians[0]) - edge, dtype=np.float64)
    return Phases(samples, np.array([phase[edge:-edge] for phase in radians]))


def locking_and_slips(difference: NDArray[np.float64]) -> tuple[float, int]:
    """Return the phase-locking value, and count the whole turns slipped in either direction."""
    turns = difference / TURN
    # Single precision is ample within a turn, and its sine is many times faster.
    within = (TURN * (turns - np.round(turns))).astype(np.float32)
    mean = complex(*(wave(within).mean(dtype=np.float64) for wave in (np.cos, np.sin)))
    turns -= cmath.phase(mean) / TURN
    levels = np.round(turns)
    visited = levels[np.abs(turns - levels) <= 1 - _SLIP_TURNS]
    return min(abs(mean), 1.0), int(np.abs(np.diff(visited)).sum())


def locking_evidence(found: Phases) -> tuple[float, float]:
    """Test whether the two oscillators speed up and slow down together.

    Independent oscillators of nearly equal frequency keep a steady phase difference for a long
    time, so steadiness is no proof of locking. But their fluctuations are unrelated: at every
    rate of fluctuation, the angle between the two Fourier coefficients is random. In a locked
    pair the slow ones agree, and the angle changes smoothly from rate to rate.

    Returns the shared wander, in standard errors, and the share of phase-randomised surrogates
    whose slow fluctuations would agree as well.
    """
    # Of a length whose transform is quick; the taper would hide most of the ends that this drops.
    steps = len(found.samples) - 1
    spare = steps % (1 << max(steps.bit_length() - 6, 0))
    rates = np.diff(found.radians)[:, spare // 2 :][:, : steps - spare]
    rates -= rates.mean(axis=1, keepdims=True)
    first, second = np.fft.rfft(rates * hann(rates.shape[1]))
    cross = (first * second.conj())[1 : int(found.cycles.min() * rates.shape[1] / steps / 2)]
    # Two perfect clocks differ only by rounding, whose agreement means nothing.
    rates_rad = TURN * np.arange(1, len(cross) + 1) / rates.shape[1]
    faintest = rates.shape[1] * (_FAINTEST_JITTER_RAD * rates_rad) ** 2
    angles = cross / np.maximum(np.abs(cross), faintest)
    wander = max(_slow_agreement(angles), _smoothness(angles) / _SMOOTHNESS_DISCOUNT)
    # The taper ties each rate to the next.
    return wander, _surrogate_p(angles[::2])


def _surrogate_p(angles: NDArray[np.complex128]) -> float:
    """Combine the slowest 4, 8, ... angles by Fisher's method, and allow for taking the best.

    A surrogate's angles are uniform, so the sum's distribution is known, and none need be drawn.
    """
    counts = _FEWEST_BINS // 2 << np.arange(min(6, (2 * len(angles) // _FEWEST_BINS).bit_length()))
    evidence = np.where(np.abs(angles) > 0.99, -np.log(np.abs(np.angle(angles)) / np.pi + 1e-3), 0)
    tails = []
    for count, total in zip(counts, evidence.cumsum()[counts - 1], strict=True):
        logs = np.log(max(total, 1e-9) / np.arange(1, count)).cumsum() - total
        tails.append(np.exp(-total) + np.exp(logs).sum())
    return float(min(1.0, len(tails) * min(tails))) if tails else 1.0


def _slow_agreement(angles: NDArray[np.complex128]) -> float:
    """Return the best agreement, in standard errors, among the slowest 8, 16, 32, ... rates."""
    counts = _FEWEST_BINS << np.arange((len(angles) // _FEWEST_BINS).bit_length())
    return float(np.max(np.cumsum(angles.real)[counts - 1] / np.sqrt(counts), initial=0.0))


def _smoothness(angles: NDArray[np.complex128]) -> float:
    """Compare, in standard errors, rates that are near but not tied together by the taper."""
    gaps = range(3, min(19, len(angles) // 2))
    parts = np.ascontiguousarray(angles).view(np.float64)
    total = sum(np.einsum("i,i", parts[2 * gap :], parts[: -2 * gap]) for gap in gaps)
    return float(total / np.sqrt(1.5 * sum(len(angles) - gap for gap in gaps) + 1))


def drift_rad(difference: NDArray[np.float64]) -> float:
    """Return the range of the phase difference, once its fast ripple is averaged away."""
    return float(np.ptp([block.mean() for block in np.array_split(difference, _DRIFT_BLOCKS)]))


def error_from_phase_alone(found: Phases, source: int, target: NDArray[np.float64]) -> float:
    """Return the r.m.s. error of telling `target` from nothing but channel `source`'s phase."""
    first, last = found.samples[[0, -1]]
    times = (first + spread_times(last - first, _FITTED_POINTS)).astype(np.int64)
    wave = np.exp(1j * np.interp(times, found.samples, found.radians[source]))
    waves = np.vander(wave, _HARMONICS + 1, increasing=True).T
    terms, wanted = np.vstack([waves.real, waves.imag[1:]]), target[None, times]
    return float(np.std(wanted - fitted(fit(terms, wanted, ridge=1e-6), terms)))
