"""Finds hum with its harmonics, by the narrow lines that it puts in the spectrum.

Frequencies are in cycles a sample, and amplitudes in standard deviations of the channel.
"""

import math
from collections.abc import Iterator, Sequence
from itertools import pairwise, product, starmap
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .gaps import stretches
from .misfit import FAINTEST
from .spectrum import hann

MAINS_HZ = (50.0, 60.0)
_TOLERANCE = 0.015
# The mains frequency wanders, so each piece of about this many cycles is fitted by itself.
_PIECE_CYCLES, _FEWEST_CYCLES = 100, 6
# A line has this many times the median power of the bins around it; by chance, once in 2^20.
_LINE, _AROUND_BINS = 20, 16
_HARMONICS, _WIDEST_GAP, _HIGHEST = 60, 4, 0.4
# A rectifier's ripple leads with the second harmonic, a transformer's field with the third.
_LEADING = (1, 2, 3)
# A stronger line there is the signal itself, as from a generator set to 100 Hz.
_MOST_RIPPLE = 0.5


class Hum(NamedTuple):
    values: NDArray[np.float64]
    frequency: float
    """0 if there is no hum."""


def find_hum(values: NDArray[np.float64], frequencies: Sequence[float]) -> Hum:
    """Fit the strongest line that one of the frequencies could cause, and its other harmonics."""
    hum, found = np.zeros(values.size), []
    if min(frequencies, default=1) > _HIGHEST:
        return Hum(hum, 0.0)
    for piece in _pieces(values, min(frequencies)):
        hum[piece], frequency = _fit(values[piece], frequencies)
        found += [frequency] * bool(frequency)
    return Hum(hum, float(np.median(found)) if found else 0.0)


def _pieces(values: NDArray[np.float64], frequency: float) -> Iterator[slice]:
    """Cut the record at its gaps, over which the hum's phase is unknown, and where it is long."""
    if not (known := np.flatnonzero(~np.isnan(values))).size:
        return
    for stretch in stretches(known):
        first, last = stretch[0], stretch[-1]
        if (cycles := (last + 1 - first) * frequency) >= _FEWEST_CYCLES:
            edges = np.linspace(first, last + 1, max(1, round(cycles / _PIECE_CYCLES)) + 1)
            yield from starmap(slice, pairwise(edges.astype(int)))


def strongest_line(values: NDArray[np.float64], period: float) -> float | None:
    """Return the strongest frequency well below the channel's own, if it is a narrow line."""
    piece = values[: round(2000 * period)]
    amplitudes = _amplitudes(_tapered(piece))
    # A drift or the channel's own broad content can be stronger, but is as strong a few bins on.
    slow = amplitudes[: round(piece.size / period / 5) + 4]
    heights = (slow[4:-4] - np.maximum(slow[:-8], slow[8:]))[_FEWEST_CYCLES - 4 :]
    if not heights.size:
        return None
    line = _line_near(amplitudes, _FEWEST_CYCLES + int(np.argmax(heights)), 1)
    return line and line / piece.size


def _fit(piece: NDArray[np.float64], frequencies: Sequence[float]) -> Hum:
    count, weighted = piece.size, _tapered(piece)
    amplitudes = _amplitudes(weighted)
    leading = [
        (amplitudes[round(line)], line / harmonic)
        for harmonic, frequency in product(_LEADING, frequencies)
        if (place := harmonic * frequency * count) < _HIGHEST * count
        and (line := _line_near(amplitudes, place, _TOLERANCE * place))
        and (harmonic == 1 or amplitudes[round(line)] < _MOST_RIPPLE)
    ]
    if not leading:
        return Hum(np.zeros(count), 0.0)
    strongest, place = max(leading)
    harmonics: list[int] = []
    for harmonic in range(1, min(_HARMONICS, int((amplitudes.size - 3) / place)) + 1):
        # Hum's harmonics form a comb. A lone line far beyond its end is the circuit's own.
        if harmonic > max(harmonics, default=0) + _WIDEST_GAP:
            break
        line = _line_near(amplitudes, harmonic * place, 0.5)
        # A line that outgrows the hum's leading one is the circuit's own.
        if line and amplitudes[round(line)] <= strongest:
            harmonics.append(harmonic)
    return Hum(_sines(weighted, np.array(harmonics) * place / count), place / count)


def _sines(weighted: NDArray[np.float64], frequencies: NDArray[np.float64]) -> NDArray[np.float64]:
    """Add up the sines of these frequencies that tapered samples hold."""
    # With the samples in a square, each wave is a row's turn times a column's: few exponentials.
    side = math.isqrt(weighted.size) + 1
    square = np.pad(weighted, (0, side**2 - weighted.size)).reshape(side, side)
    phases = 2j * np.pi * np.outer(frequencies, np.arange(side))
    rows, columns = np.exp(side * phases), np.exp(phases)
    parts = np.vstack([columns.real, columns.imag])
    real, imaginary = np.split(np.einsum("rc,hc->hr", square, parts), 2)
    rows *= 2 * np.sum((real - 1j * imaginary) * rows.conj(), axis=1, keepdims=True)
    sines = np.einsum("hr,hc->rc", np.vstack([rows.real, -rows.imag]), parts)
    return np.ravel(sines)[: weighted.size]


def _tapered(piece: NDArray[np.float64]) -> NDArray[np.float64]:
    """Apply weights that sum to 1, and keep the circuit's strong lines from leaking into a fit."""
    taper, gaps = hann(piece.size), np.isnan(piece)
    return np.where(gaps, 0, piece * taper) / max(taper.sum() - taper[gaps].sum(), 1)


def _amplitudes(weighted: NDArray[np.float64]) -> NDArray[np.float64]:
    return np.asarray(math.sqrt(2) * np.abs(np.fft.rfft(weighted)))


def _line_near(amplitudes: NDArray[np.float64], place: float, reach: float) -> float | None:
    """Return where, between the bins, a line stands within `reach` bins of a place."""
    first, last = math.floor(place - reach), min(math.ceil(place + reach), amplitudes.size - 2)
    top = first + int(np.argmax(amplitudes[first : last + 1]))
    before, peak, after = amplitudes[top - 1 : top + 2]
    if peak < max(before, after, FAINTEST):
        return None
    # On a slope, such as a drift's spectrum, the higher side is the one to beat.
    sides = amplitudes[max(0, top - _AROUND_BINS) : top], amplitudes[top + 1 :][:_AROUND_BINS]
    if peak < math.sqrt(_LINE) * max(np.sort(side)[(side.size - 1) // 2] for side in sides):
        return None
    # Exact for a sine under a Hann window.
    found = top + 2 * (after - before) / (before + 2 * peak + after)
    return float(found) if abs(found - place) <= max(reach, 0.2) else None
