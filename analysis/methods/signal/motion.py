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

from .peak_forecasts import PeakForecasts, forecast_peaks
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
    run = peaks.longest_run()
    evidence = _Evidence(forecast_peaks(run), scatters, run.times.size, noise, blur, resolution)
    # Rectified or clipped noise has a faint map too, where that of chaos is sharp.
    motion = (
        evidence.chaos(must_be_sharp=clipped or not channel.is_flow)
        or evidence.regular_motion()
        or evidence.without_a_map(recurrences)
    )
    return motion, peaks


@dataclass(frozen=True, slots=True, eq=False)
class _Evidence:
    """What the longest unbroken run of peaks shows."""

    forecasts: PeakForecasts
    scatters: NDArray[np.float64]
    """By how much the peaks miss a repeat of 1, 2, ... of them."""
    peaks: int
    noise: float
    blur: float
    resolution: float
    """The blur, unless it is so large that the heights tell nothing."""

    @property
    def length(self) -> int:
        return _best_length(self.scatters, self.resolution)

    @property
    def scatter(self) -> float:
        return float(self.scatters[self.length - 1])

    @property
    def has_map(self) -> bool:
        # Under the resolution, a cycle's beat with the sampling can pass for a return map.
        return self.forecasts.nonlinear and self.scatter > 0.7 * self.resolution

    def chaos(self, *, must_be_sharp: bool) -> Motion | None:
        near, linear = self.forecasts.near, self.forecasts.linear
        if self.has_map and self.forecasts.sensitive and (2 * near < linear or not must_be_sharp):
            return Motion("chaotic", proven=1.5 * near < linear, sensitive=True)
        return None

    def regular_motion(self) -> Motion | None:
        quiet, steady = self.noise < _NARROWEST_BAND, not self.forecasts.sensitive
        if self.scatter < self.resolution:
            return Motion("periodic", self.length, (quiet or self.length == 1) and not self.has_map)
        # Only a long record tells a steady amplitude from that of narrow-band noise.
        share, lengths = min(1, self.peaks / LONG_CYCLES), np.arange(1, self.scatters.size + 1)
        allowed = np.hypot(self.resolution, _DISTURBANCE * share / np.sqrt(lengths))
        if (close := lengths[self.scatters < allowed]).size:
            return Motion("periodic", int(close[0]), quiet and steady, disturbed=True)
        if not (share == 1 and self.forecasts.far < _FORESEEN):
            return None
        # A cycle whose spikes fall between the samples beats with them, and so mimics a torus.
        if self.scatter < 2 * self.blur:
            return Motion("periodic", proven=False, disturbed=True)
        return Motion("quasi-periodic", proven=steady)

    def without_a_map(self, recurrences: Recurrences | None) -> Motion | None:
        """Chaos of many dimensions, or with few peaks, can still show in the signal itself."""
        if recurrences is None or (nonlinear := recurrences.is_nonlinear()) is None:
            return None
        if nonlinear and self.forecasts.could_be_nonlinear:
            return Motion("chaotic", proven=False)
        if nonlinear and self.scatter < _NEAR_REPEAT:
            return Motion("periodic", self.length, proven=False, disturbed=True)
        return Motion("noise-like", proven=bool(recurrences.channel.cycles >= LONG_CYCLES))


def reconciled(
    channels: Mapping[int, Waveform], motions: Mapping[int, Motion]
) -> dict[int, Motion]:
    """Call a channel chaotic if it may be, and keeps in step with one that is, as surely as that.

    Chaos in narrow bands can be too faint to prove in one of two locked oscillators.
    """

    def beside_partners(c: int, motion: Motion) -> Motion:
        proofs = [
            other.proven
            for partner, other in motions.items()
            if other.kind == "chaotic" and abs(channels[c].cycles - channels[partner].cycles) < 1.6
        ]
        unsure = motion.kind in ("periodic", "chaotic") and (motion.disturbed or not motion.proven)
        if unsure and proofs:
            return Motion("chaotic", proven=any(proofs), sensitive=motion.sensitive)
        return motion

    return {c: beside_partners(c, motion) for c, motion in motions.items()}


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
