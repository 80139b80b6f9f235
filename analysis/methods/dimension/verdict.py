"""From false neighbours to a channel's dimension: the bounds on it, and the doubts about it."""

import math
from collections.abc import Mapping
from typing import NamedTuple

from ..signal.delay import is_nearly_a_map
from ..signal.description import ChannelDescription
from ..signal.motion import Motion
from ..signal.waveform import Waveform
from .growth import Bounds
from .subspace_result import FalseFraction, SetBy

# In more dimensions the points of any record are all far apart.
_MOST_DIMENSIONS = 7
# A flow's attractor has fewer dimensions than the flow. At the scales of a record, one of just
# over 3 reads as low as 2.65, and one of just over 2 as high as 2.5, or if crumpled as 2.75.
_LEAST_ROOM, _SURE_ROOM, _CRUMPLED_ROOM = 0.35, 0.5, 0.25
_NEARLY_A_CURVE = 1.3
THINNEST_FLOW = 1.7
"""Samples that jump are a map's, unless they fill this many dimensions, as a flow's phase does."""
# With fewer, rare states may not have occurred.
_FIRM_CYCLES = 100
_FIRM_SAMPLES_A_CYCLE = 6
_FIRM_STEP, _FIRM_NOISE, _FIRM_MAP_NOISE = 0.15, 0.12, 0.05


class Verdict(NamedTuple):
    dimension: int
    set_by: SetBy
    doubts: tuple[str, ...]


def bounds_of(channel: Waveform, motion: Motion, fractal_dimension: float) -> Bounds:
    """Give the dimensions that a channel can have. `fractal_dimension` may be NaN.

    A closed orbit fits a plane, and no flow in a plane is chaotic (Poincaré–Bendixson). Over twice
    the fractal dimension is always enough (Sauer, Yorke and Casdagli 1991). An attractor that is
    little more than a sheet has three variables, even where its picture in three crosses itself.
    """
    is_flow = channel.is_flow or fractal_dimension > THINNEST_FLOW
    least = (3 if motion.kind == "chaotic" else 2) if is_flow else 1
    if motion.kind == "periodic":
        return Bounds(least, 2, most_suffices=True)
    if is_flow and 2 * fractal_dimension < _MOST_DIMENSIONS:
        most = 3 if fractal_dimension < 3 - _SURE_ROOM else math.floor(2 * fractal_dimension) + 1
        return Bounds(least, most, most_suffices=True)
    return Bounds(least, _MOST_DIMENSIONS)


def verdict(
    curve: Mapping[int, FalseFraction], threshold: float, bounds: Bounds, fractal_dimension: float
) -> Verdict:
    """Judge a growth that came to rest. `fractal_dimension` is NaN unless it bears on it."""
    dimension = max(curve)
    if bounds.most == 2 == dimension:
        return Verdict(dimension, "closed orbit", ())
    if curve[dimension].value > threshold:
        doubt = "false neighbours remain, though the fractal dimension asks for no more"
        return Verdict(dimension, "fractal dimension", (doubt,))
    evidence = f"its fractal dimension is {fractal_dimension:.1f}"
    room = dimension - fractal_dimension
    # Noise raises a fractal dimension too, so it overrules only a test that was not clear.
    if room < _LEAST_ROOM and curve[dimension].value > threshold / 2:
        doubt = f"false neighbours allow {dimension}, but {evidence}"
        return Verdict(math.ceil(fractal_dimension + _LEAST_ROOM), "fractal dimension", (doubt,))
    fewer_may_do = dimension > 1 and curve[dimension - 1].low <= threshold
    bounded = fewer_may_do and dimension == bounds.least
    close = curve[dimension].high > threshold or (fewer_may_do and not bounded)
    doubts = {
        "the false fraction is within its error of the threshold": close,
        f"{evidence}, which may need one more": room < _SURE_ROOM,
        f"{evidence}, which may need fewer": room > 1 + _CRUMPLED_ROOM and dimension > bounds.least,
        f"it does not repeat, yet {evidence}": fractal_dimension < _NEARLY_A_CURVE,
    }
    return Verdict(dimension, "chaos" if bounded else "measurement", _those_that_hold(doubts))


def doubts_of_record(
    description: ChannelDescription,
    channel: Waveform,
    motion: Motion | None,
    fractal_dimension: float,
    set_by: SetBy,
) -> tuple[str, ...]:
    """Say what in the way that a channel was recorded could have changed its dimension."""
    periodic = motion is not None and motion.kind == "periodic"
    unproven = motion.kind if motion and not motion.proven else None
    doubts = {
        f"only {channel.cycles:.0f} cycles; record {_FIRM_CYCLES}": channel.cycles < _FIRM_CYCLES,
        "clipped; widen the range": description.is_clipped,
        "sampled too slowly for a flow; take 10 samples a cycle or more": (
            channel.period < _FIRM_SAMPLES_A_CYCLE and not periodic
            if channel.is_flow
            else fractal_dimension > THINNEST_FLOW
        ),
        "much of it is noise, or an oscillation that is sampled too slowly": (
            channel.is_flow and (description.noise or 0) > _FIRM_NOISE
        ),
        "its noise could hide a weak further dimension": (
            not channel.is_flow and not periodic and (description.noise or 0) > _FIRM_MAP_NOISE
        ),
        "its samples lie so far apart that it could be a map, which needs fewer": (
            set_by == "chaos" and is_nearly_a_map(channel.values)
        ),
        "sampled too coarsely, in few steps of the converter; narrow the range": (
            channel.is_flow and channel.step > _FIRM_STEP and not periodic
        ),
        "it could be chaos in bands too narrow to resolve": (
            unproven in ("periodic", "quasi-periodic")
        ),
        "its peaks show no clear map, so it could be an oscillator that noise drives": (
            unproven == "chaotic"
        ),
    }
    return _those_that_hold(doubts)


def _those_that_hold(doubts: Mapping[str, bool]) -> tuple[str, ...]:
    return tuple(doubt for doubt, holds in doubts.items() if holds)
