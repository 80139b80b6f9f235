"""The one description of a window's channels, which all the methods share."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import TypeAlias

import numpy as np

from ..threads import in_parallel
from . import refusals
from .arrays import standardized
from .conditioning import Interference, conditioned
from .delay import FLAT_DELAY, Delay, cycle_of
from .inputs import Limits, Signals, SignalsLike, one_channel, signals_of
from .motion import Motion, classify, reconciled
from .peaks import Peaks, in_own_unit
from .quality import clipped_fraction, is_flat, without_glitches
from .recurrences import Recurrences, find_recurrences
from .refusals import Refusal
from .waveform import Waveform

_WORTH_THREADS = 200_000
_HARMLESS_CLIPPING = 0.01


@dataclass(frozen=True, eq=False)
class ChannelDescription:
    """What is slow to measure is measured when it is first asked for."""

    name: str
    waveform: Waveform | None
    """Without interference; `None` if the channel is flat."""
    samples: int
    interference: Interference
    clipped_fraction: float
    missing_samples: int
    """Gaps, and rare values far outside the signal's range."""
    share_of_range: float | None
    """Its standard deviation over the input's range, if that is known."""

    @property
    def is_clipped(self) -> bool:
        """Whether enough samples are clipped to change a result."""
        return self.clipped_fraction > _HARMLESS_CLIPPING

    @cached_property
    def refusal(self) -> Refusal | None:
        """Why no method can analyse it, if that is so."""
        hum = refusals.hum_alone(self.interference)
        # A circuit's chaos can lie under any amount of hum.
        if hum and not (self.motion and self.motion.kind == "chaotic"):
            return hum
        return refusals.unusable(self.waveform, self.samples - self.missing_samples)

    @cached_property
    def noise(self) -> float | None:
        """The rms noise on its samples, as a share of its standard deviation."""
        return min(1.0, self._recurrences.noise(smoothed=False)) if self._recurrences else None

    @cached_property
    def trace_noise(self) -> float:
        """What smoothing leaves of that, and what cleaning has left of a baseline."""
        if not (found := self._recurrences):
            return 0.0
        return math.hypot(found.noise(smoothed=True), found.channel.residue)

    @property
    def motion(self) -> Motion | None:
        """As the channel shows it alone; `None` if it is flat, or has too few states."""
        return self._classified and self._classified[0]

    @property
    def peaks(self) -> Peaks:
        """In the channel's own unit."""
        if not (self.waveform and self._classified):
            return Peaks(np.empty(0), np.empty(0), np.empty(0, bool), np.empty(0))
        return in_own_unit(self.waveform, self._classified[1], self.trace_noise)

    @cached_property
    def _recurrences(self) -> Recurrences | None:
        return find_recurrences(self.waveform) if self.waveform and self.waveform.cycles else None

    @cached_property
    def _classified(self) -> tuple[Motion | None, Peaks] | None:
        if not self.waveform:
            return None
        return classify(self.waveform, self._recurrences, self.trace_noise, clipped=self.is_clipped)


@dataclass(frozen=True, eq=False)
class Description:
    """Give it to any method in place of the signals, and they are not described again."""

    channels: tuple[ChannelDescription, ...]
    samples: int
    rate_hz: float | None

    @property
    def usable(self) -> dict[int, Waveform]:
        """The channels that can be analysed, by position."""
        return {i: c.waveform for i, c in enumerate(self.channels) if c.waveform and not c.refusal}

    def select(self, *positions: int) -> "Description":
        return replace(self, channels=tuple(self.channels[c] for c in positions))

    @cached_property
    def motions(self) -> dict[int, Motion]:
        """The motion of each usable channel that has enough distinct states to tell."""
        found = {
            c: one.motion for c, one in enumerate(self.channels) if not one.refusal and one.motion
        }
        return reconciled(self.usable, found)


Describable: TypeAlias = SignalsLike | Description


def describe(
    signals: Describable,
    *,
    rate_hz: float | None = None,
    names: Sequence[str] | None = None,
    limits: Sequence[Limits] | None = None,
) -> Description:
    """Check signals, take out hum and drift, and measure each channel's cycle and delay."""
    if isinstance(signals, Description):
        return signals
    given = signals_of(signals, rate_hz=rate_hz, names=names, limits=limits)
    apply = in_parallel if given.values.size >= _WORTH_THREADS else map
    channels = apply(partial(_describe_channel, given), range(len(given.values)))
    return Description(tuple(channels), given.values.shape[1], given.rate_hz)


def describe_one(signal: Describable) -> Description:
    return describe(signal if isinstance(signal, Description) else one_channel(signal))


def mean_period(signal: SignalsLike) -> float:
    """Return the mean number of samples from one peak to the next; NaN if there is no cycle."""
    (values,) = one_channel(signal).values
    return math.nan if is_flat(values) else cycle_of(standardized(without_glitches(values))[0])[0]


def choose_delay(signal: Describable) -> Delay:
    """Choose the first minimum of the mutual information, or say which rule stood in for it."""
    waveform = describe_one(signal).channels[0].waveform
    return FLAT_DELAY if waveform is None else waveform.first_minimum


def theiler_window(signals: Describable) -> int:
    """Return the separation in time within which points are not neighbours: the longest cycle."""
    return longest_cycle([c.waveform for c in describe(signals).channels if c.waveform])


def longest_cycle(waveforms: Sequence[Waveform]) -> int:
    return math.ceil(max((one.period for one in waveforms if one.cycles), default=1))


def _describe_channel(signals: Signals, channel: int) -> ChannelDescription:
    values, limits = signals.values[channel], signals.limits[channel]
    waveform, interference = None, Interference()
    if not is_flat(values):
        waveform, interference = conditioned(without_glitches(values), signals.rate_hz)
    known = waveform.known_samples if waveform else int(np.count_nonzero(~np.isnan(values)))
    return ChannelDescription(
        signals.names[channel],
        waveform,
        values.size,
        interference,
        clipped_fraction(values, limits, look_for_piles=waveform is not None),
        values.size - known,
        waveform.scale / (limits[1] - limits[0]) if waveform and limits else None,
    )
