"""Tells periodic, quasi-periodic and chaotic motion from noise.

False neighbours cannot: narrow-band noise has as few of them as chaos has. The peaks can:

- the return map: whether like peaks foretell the next better than the best linear forecast, which
  for filtered noise is the best of all (Casdagli 1992);
- sensitive dependence: whether they still do so far ahead, as on a torus but not in chaos;
- close returns: how nearly the peaks repeat (after Mindlin and Gilmore 1992).

Amplitudes are in standard deviations of the channel.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from .peak_forecasts import forecast_peaks
from .peaks import Peaks, close_returns, find_peaks
from .recurrences import Recurrences
from .waveform import Waveform

Kind: TypeAlias = Literal["periodic", "quasi-periodic", "chaotic", "noise-like"]

# How far a disturbance may move a regular motion's peaks, beyond the noise.
_DISTURBANCE = 0.035
# Peaks that scatter less repeat exactly; those that scatter more do not nearly repeat.
_EXACT, _NEAR_REPEAT = 3e-4, 0.15
# A shorter record is not called noise, nor a torus.
LONG_CYCLES = 200
# Bands of chaos can be this narrow, and more noise would hide them.
_NARROWEST_BAND = 0.003
# A torus can be foretold far ahead to this share of its peaks' ranks.
_FORESEEN = 0.05


@dataclass(frozen=True, slots=True)
class Motion:
    kind: Kind
    peaks_a_repeat: int | None = None
    """Of a periodic motion: 1, or 2, 4, ... after period doublings."""
    proven: bool = True
    """False for regular motion or noise that could yet be chaos, in bands that the noise hides or
    in a longer record; and for chaos that could be an oscillator driven by noise."""
    disturbed: bool = False
    """True for a periodic motion whose peaks scatter by more than the noise."""
    sensitive: bool = False
    """True for chaos whose peaks show by themselves that close returns part."""

    @property
    def name(self) -> Kind | None:
        """The kind, unless the record is too short to call it noise."""
        return self.kind if self.proven or self.kind != "noise-like" else None


def classify(
    channel: Waveform, recurrences: Recurrences | None, noise: float, *, clipped: bool
) -> tuple[Motion | None, Peaks]:
    """Name the motion, or give `None` if the record cannot tell; and give the peaks."""
    peaks = find_peaks(channel, noise)
    blur = _blur(channel, peaks, noise)
    resolution = blur if blur < _NEAR_REPEAT else _EXACT
    peaks, scatters = _closest_returns(channel, peaks, noise, resolution)
    run, length = peaks.longest_run(), _best_length(scatters, resolution)
    forecasts = forecast_peaks(run)
    # Under the resolution, a cycle's beat with the sampling can pass for a return map.
    has_map = forecasts.nonlinear and scatters[length - 1] > 0.7 * resolution
    # Rectified or clipped noise has a faint map too, where that of chaos is sharp.
    sharp = (channel.is_flow and not clipped) or forecasts.near < forecasts.linear / 2
    if has_map and sharp and forecasts.sensitive:
        clear = 1.5 * forecasts.near < forecasts.linear
        return Motion("chaotic", proven=clear, sensitive=True), peaks
    quiet = noise < _NARROWEST_BAND
    if scatters[length - 1] < resolution:
        return Motion("periodic", length, (quiet or length == 1) and not has_map), peaks
    # Only a long record tells a steady amplitude from that of narrow-band noise.
    share, lengths = min(1, run.times.size / LONG_CYCLES), np.arange(1, scatters.size + 1)
    close = lengths[scatters < np.hypot(resolution, _DISTURBANCE * share / np.sqrt(lengths))]
    if close.size:
        proven = quiet and not forecasts.sensitive
        return Motion("periodic", int(close[0]), proven, disturbed=True), peaks
    if share == 1 and forecasts.far < _FORESEEN:
        # A cycle whose spikes fall between the samples beats with them, and so mimics a torus.
        if scatters[length - 1] < 2 * blur:
            return Motion("periodic", proven=False, disturbed=True), peaks
        return Motion("quasi-periodic", proven=not forecasts.sensitive), peaks
    # Chaos of many dimensions, or with few peaks, can still show in the signal between them.
    nonlinear = recurrences.is_nonlinear() if recurrences else None
    if nonlinear is None:
        return None, peaks
    if nonlinear and forecasts.could_be_nonlinear:
        return Motion("chaotic", proven=False), peaks
    if nonlinear and scatters[length - 1] < _NEAR_REPEAT:
        return Motion("periodic", length, proven=False, disturbed=True), peaks
    return Motion("noise-like", proven=bool(channel.cycles >= LONG_CYCLES)), peaks


def reconciled(
    channels: Mapping[int, Waveform], motions: Mapping[int, Motion]
) -> dict[int, Motion]:
    """Call a channel chaotic if it may be, and keeps in step with one that is.

    Chaos in narrow bands can be too faint to prove in one of two locked oscillators.
    """
    chaotic = [channels[c].cycles for c, motion in motions.items() if motion.kind == "chaotic"]

    def is_driven(c: int, motion: Motion) -> bool:
        inexact = motion.kind == "periodic" and (motion.disturbed or not motion.proven)
        return inexact and any(abs(channels[c].cycles - cycles) < 1.6 for cycles in chaotic)

    return {c: Motion("chaotic") if is_driven(c, m) else m for c, m in motions.items()}


def _blur(channel: Waveform, peaks: Peaks, noise: float) -> float:
    """Return how far the measured heights of equal peaks can scatter."""
    # A cubic's error between samples goes as the fourth difference.
    stride = channel.trace.stride
    around = channel.trace.at(np.round(peaks.times / stride) * stride, stride * np.arange(-2, 3))
    rough = math.sqrt(np.nansum(np.diff(around, 4, axis=0) ** 2) / max(peaks.times.size, 1)) / 45
    return math.hypot(2 * noise, _EXACT, rough * channel.is_flow)


def _closest_returns(
    channel: Waveform, peaks: Peaks, noise: float, resolution: float
) -> tuple[Peaks, NDArray[np.float64]]:
    """Give the peaks, and by how much they miss a repeat of each length.

    A bump of just the size that counts as a peak comes and goes, and so hides a repeat. Coarser
    peaks are taken if they repeat exactly.
    """
    tried: list[tuple[Peaks, NDArray[np.float64]]] = []
    for doublings in range(5 if channel.is_flow else 1):
        peaks = find_peaks(channel, noise, coarser=2**doublings) if doublings else peaks
        if not tried or peaks.times.size < tried[-1][0].times.size:
            tried.append((peaks, scatters := close_returns(peaks.longest_run())))
            if scatters[_best_length(scatters, resolution) - 1] < resolution:
                return tried[-1]
    return tried[0]


def _best_length(scatters: NDArray[np.float64], resolution: float) -> int:
    """A repeat that is twice as long must be a tenth closer."""
    return 1 + int(
        np.argmin(np.hypot(scatters, resolution) * np.arange(1, scatters.size + 1) ** 0.15)
    )
