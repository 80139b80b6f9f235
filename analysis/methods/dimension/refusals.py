"""The reasons, in plain words, for which a channel gets no dimension."""

import math
from typing import NamedTuple

from .motion import Motion
from .recurrences import SPAN_DELAYS
from .subspace_result import Cause
from .survey import Survey

_FEWEST_SAMPLES, _FEWEST_CYCLES = 500, 25
SURE_CYCLES = 100
"""With fewer, rare states may not have occurred, and no verdict is firm."""
_MOST_SWELL = 5


class Refusal(NamedTuple):
    cause: Cause
    detail: str


def unresolved(size: int) -> Refusal:
    return Refusal("unresolved", f"false neighbours remain at dimension {size}")


def unusable(channel: Survey | None, known_samples: int, theiler: int) -> Refusal | None:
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
    if channel.values.size < _samples_for(channel, 3, theiler):
        return starved(channel, 3, theiler)
    return None


def without_attractor(channel: Survey, motion: Motion | None) -> Refusal | None:
    """Say why the calibrated method sees no attractor in a channel, if it does not."""
    if motion is None:
        return starved(channel, 1, 0)
    if motion.kind == "noise-like":
        detail = "no more predictable than filtered noise, so noise or of too many dimensions"
        if channel.cycles < SURE_CYCLES:
            detail += f"; {math.ceil(SURE_CYCLES * channel.period)} samples would be surer"
        return Refusal("noise-like", detail)
    if channel.swell > _MOST_SWELL:
        detail = f"its amplitude changes over {_MOST_SWELL}-fold; choose a stretch that is steady"
        return Refusal("unsteady", detail)
    return None


def starved(channel: Survey, size: int, theiler: int) -> Refusal:
    """Say why a channel has too few vectors at this dimension."""
    needed = _samples_for(channel, size, theiler)
    if channel.values.size < needed:
        why = f" for dimension {size} at this delay and Theiler window"
        return _too_short(channel.values.size, needed, why)
    if channel.known_samples == channel.values.size:
        return Refusal("unresolved", "it takes too few distinct values; try a smaller range")
    unbroken = SPAN_DELAYS * channel.own_delay + size * channel.delay.samples
    return Refusal("too short", f"gaps leave too few whole stretches of {unbroken} samples")


def _samples_for(channel: Survey, size: int, theiler: int) -> int:
    return size * channel.delay.samples + 2 * theiler + _FEWEST_SAMPLES // 2


def _too_short(samples: int, needed: int, why: str = "") -> Refusal:
    return Refusal("too short", f"{samples} samples, and at least {needed} are needed{why}")
