"""The reasons, in plain words, for which a channel gets no dimension."""

import math
from typing import Literal, NamedTuple, TypeAlias

from .conditioning import HUM_ALONE, Interference
from .motion import LONG_CYCLES, Motion
from .recurrences import SPAN_DELAYS
from .waveform import Waveform

_FEWEST_SAMPLES, _FEWEST_CYCLES = 500, 25
_MOST_AMPLITUDE_RATIO = 5
# In standard deviations: a signal whose middle values span less is at rest most of the time.
_RESTING = 0.15
# Noise under this share of the input's range is the instrument's own.
_IDLE_INPUT = 0.002

Cause: TypeAlias = Literal[
    "flat", "not oscillating", "mains hum", "noise-like", "too short", "unsteady", "unresolved",
]  # fmt: skip


class Refusal(NamedTuple):
    cause: Cause
    detail: str

    @property
    def reason(self) -> str:
        return f"{self.cause}: {self.detail}"


def unresolved(size: int) -> Refusal:
    return Refusal("unresolved", f"false neighbours remain at dimension {size}")


def hum_alone(interference: Interference) -> Refusal | None:
    if not interference.hum_hz or interference.hum_fraction < HUM_ALONE:
        return None
    detail = f"it carries little but hum at {interference.hum_hz:.1f} Hz; is the probe loose?"
    return Refusal("mains hum", detail)


def unusable(channel: Waveform | None, known_samples: int) -> Refusal | None:
    """Say why neither method can analyse a channel (`None` if it is flat), if that is so."""
    if channel is None and known_samples > 2:
        return Refusal("flat", "it stays at one or two values; check the probe and the range")
    if channel is None or (known_samples < _FEWEST_SAMPLES and not channel.cycles):
        return _too_short(known_samples, _FEWEST_SAMPLES)
    if not channel.cycles:
        needed = _FEWEST_CYCLES * known_samples // 2
        return _too_short(known_samples, needed, ", since it only drifts or has under two cycles")
    needed = math.ceil(_FEWEST_CYCLES * channel.period)
    if known_samples < needed > _FEWEST_SAMPLES:
        return _too_short(known_samples, needed, f" for {_FEWEST_CYCLES} cycles")
    if known_samples < _FEWEST_SAMPLES:
        return _too_short(known_samples, _FEWEST_SAMPLES)
    return None


def too_short_for_settings(channel: Waveform, theiler: int) -> Refusal | None:
    enough = channel.values.size >= _samples_for(channel, 3, theiler)
    return None if enough else too_few_vectors(channel, 3, theiler)


def without_attractor(
    channel: Waveform, motion: Motion | None, share_of_range: float | None
) -> Refusal | None:
    """Say why the calibrated method sees no attractor in a channel, if it does not."""
    if motion is None:
        return too_few_vectors(channel, 1, 0)
    if motion.kind == "noise-like":
        return _without_structure(channel, motion, share_of_range)
    if motion.kind != "periodic" and channel.middle_range < _RESTING:
        detail = "it rests between spikes, which hides the state; probe another variable"
        return Refusal("unresolved", detail)
    if channel.amplitude_ratio > _MOST_AMPLITUDE_RATIO:
        detail = f"its amplitude changes over {_MOST_AMPLITUDE_RATIO}-fold; choose a steady part"
        return Refusal("unsteady", detail)
    return None


def _without_structure(channel: Waveform, motion: Motion, share_of_range: float | None) -> Refusal:
    idle = "the circuit is not oscillating, or the probe is loose"
    if share_of_range is not None and share_of_range < _IDLE_INPUT:
        return Refusal("not oscillating", f"there is only faint noise, so {idle}")
    if not motion.proven:
        needed = math.ceil(LONG_CYCLES * channel.period)
        return _too_short(channel.known_samples, needed, " to tell this signal from noise")
    detail = "no more predictable than filtered noise, so noise or of too many dimensions"
    return Refusal("noise-like", detail if channel.is_flow else f"{detail}; perhaps {idle}")


def too_few_vectors(channel: Waveform, size: int, theiler: int) -> Refusal:
    """Say why a channel has too few vectors at this dimension."""
    needed = _samples_for(channel, size, theiler)
    if channel.values.size < needed:
        why = f" for dimension {size} at this delay and Theiler window"
        return _too_short(channel.values.size, needed, why)
    if channel.known_samples == channel.values.size:
        return Refusal("unresolved", "it takes too few distinct values; try a smaller range")
    unbroken = SPAN_DELAYS * channel.own_delay + size * channel.delay.samples
    return Refusal("too short", f"gaps leave too few whole stretches of {unbroken} samples")


def _samples_for(channel: Waveform, size: int, theiler: int) -> int:
    return size * channel.delay.samples + 2 * theiler + _FEWEST_SAMPLES // 2


def _too_short(samples: int, needed: int, why: str = "") -> Refusal:
    return Refusal("too short", f"{samples} samples, and at least {needed} are needed{why}")
