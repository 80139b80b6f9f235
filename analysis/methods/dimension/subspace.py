"""Subspace dimensions of coupled systems (Boccaletti et al., Phys. Rev. E 65, 035204, 2002)."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from ..signal import refusals
from ..signal.delay import FLAT_DELAY
from ..signal.description import Describable, Description, describe, longest_cycle
from ..signal.inputs import Limits
from ..signal.refusals import Refusal
from ..signal.waveform import Waveform
from . import published
from .calibrated import CalibratedTest
from .embedding import PerChannel, per_channel
from .growth import Bounds, Growth, PairTest, grow
from .joint import joint_dimension
from .settings import checked_settings
from .subspace_result import ChannelDimension, Method, curve_of
from .subspace_result import SubspaceDimensions as SubspaceDimensions
from .verdict import THINNEST_FLOW, Verdict, bounds_of, doubts_of_record, verdict

# Coordinates enough that they do not cap a channel's own fractal dimension. A map folds too
# fast for so many.
_ROOMY = 7


def subspace_dimensions(
    signals: Describable,
    *,
    method: Method = "calibrated",
    delays: PerChannel | None = None,
    threshold: float | None = None,
    ratio: float | None = None,
    theiler: int | None = None,
    names: Sequence[str] | None = None,
    limits: Sequence[Limits] | None = None,
    rate_hz: float | None = None,
) -> SubspaceDimensions:
    """Find how many dimensions each channel's subsystem has, and the whole attractor.

    Args:
        signals: One channel for each subsystem: an array of shape (channels, samples) in which
            NaN is a gap, a `Capture`, or a `DataFrame`.
        method: "calibrated" needs no tuning and tells chaos from noise. "published" is the
            paper's, with forward delays and standardised channels; its answer depends on the
            record's length, and it gives noise a dimension. docs/method.md compares them.
        delays: In samples, one for all channels or one each; from mutual information by default.
        threshold: The false fraction δ above which a channel grows: 0.005 is 0.5%.
        ratio: σ. A neighbour is false if it parts σ times as far as the noise accounts for
            (calibrated), or as far as it was apart (published).
        theiler: Points this close in time are never neighbours; the longest cycle by default.
        names: What to call the channels; x1, x2, ... by default.
        limits: Each channel's input range as (low, high), if known, to report clipping by.
        rate_hz: Samples a second, if known, to name mains hum by.

    A channel that is flat, noise-like or too short gets `None` and a reason, and the others are
    analysed without it. The same signals always give the same result.
    """
    threshold, ratio = checked_settings(method, threshold, ratio, theiler=theiler)
    description = describe(signals, names=names, limits=limits, rate_hz=rate_hz)
    waveforms = _waveforms(description, method, delays)
    refused = _refusals(description, waveforms, method, theiler or 0)
    active = {c: one for c, one in waveforms.items() if c not in refused}
    theiler = longest_cycle([*active.values()]) if theiler is None else int(theiler)

    motions = description.motions
    test: PairTest = published.PublishedTest(active, motions, theiler, ratio)
    bounds = dict.fromkeys(active, published.BOUNDS)
    fractal: dict[int, float] = {}
    if method == "calibrated":
        regular = frozenset(c for c in active if motions[c].kind != "chaotic")
        test = CalibratedTest(active, regular, theiler, ratio, threshold)
        for c, one in active.items():
            if motions[c].kind != "periodic":
                own = joint_dimension(
                    description, active, {c: _ROOMY if one.is_flow else 3}, theiler
                ).value
                fractal[c] = own if one.is_flow or own > THINNEST_FLOW else math.nan
            bounds[c] = bounds_of(one, motions[c], fractal.get(c, math.nan))
    search = _Search(test, bounds, fractal, len(description.channels), threshold)
    growth, verdicts = search.run(*active)
    refused |= {c: refusals.unresolved(bounds[c].most) for c in active if c not in verdicts}
    for c, dimension in growth.too_few_vectors.items():
        refused[c] = refusals.too_few_vectors(active[c], dimension, theiler)

    def channel_result(c: int) -> ChannelDimension:
        channel, waveform = description.channels[c], waveforms.get(c)
        found, refusal, motion = verdicts.get(c), refused.get(c), motions.get(c)
        by_itself, alone = search.run(c) if found and len(active) > 1 else (growth, verdicts)
        doubts: tuple[str, ...] = ()
        if found:
            own = fractal.get(c, math.nan)
            doubts = found.doubts + doubts_of_record(channel, active[c], motion, own, found.set_by)
        return ChannelDimension(
            name=channel.name,
            dimension=found and found.dimension,
            firm=found is not None and not doubts,
            cause=refusal and refusal.cause,
            reason=refusal and refusal.reason,
            motion=motion.name if motion else None,
            clipped_fraction=channel.clipped_fraction,
            missing_samples=channel.missing_samples,
            noise_fraction=channel.noise,
            delay=waveform.delay if waveform else FLAT_DELAY,
            alone=alone[c].dimension if c in alone else None,
            alone_fractions=tuple(round(f.value, 3) for f in curve_of(by_itself.path, c).values()),
            set_by=found and found.set_by,
            doubts=doubts,
            interference=channel.interference,
        )

    dimensions = {c: found.dimension for c, found in verdicts.items()}
    joint = joint_dimension(description, active, dimensions, theiler)
    return SubspaceDimensions(
        channels=tuple(map(channel_result, range(len(description.channels)))),
        path=growth.path,
        joint_dimension=joint.value,
        joint_interval=joint.interval,
        joint_at_least=joint.at_least,
        method=method,
        threshold=threshold,
        ratio=ratio,
        theiler=theiler,
        samples=description.samples,
    )


def _waveforms(
    description: Description, method: Method, delays: PerChannel | None
) -> dict[int, Waveform]:
    """Give each channel that is not flat the delay that it is to be embedded with."""
    count = len(description.channels)
    given = [None] * count if delays is None else per_channel(delays, count, "delay", least=1)
    waveforms = {c: one.waveform for c, one in enumerate(description.channels) if one.waveform}
    if method == "published":
        waveforms = {c: replace(one, delay=one.first_minimum) for c, one in waveforms.items()}
    return {c: one.with_delay(given[c]) for c, one in waveforms.items()}


def _refusals(
    description: Description, waveforms: Mapping[int, Waveform], method: Method, theiler: int
) -> dict[int, Refusal]:
    refused = {}
    for c, channel in enumerate(description.channels):
        refusal = channel.refusal or refusals.too_short_for_settings(waveforms[c], theiler)
        if method == "calibrated" and not refusal:
            motion = description.motions.get(c)
            refusal = refusals.without_attractor(waveforms[c], motion, channel.share_of_range)
        if refusal:
            refused[c] = refusal
    return refused


@dataclass(frozen=True, slots=True, eq=False)
class _Search:
    test: PairTest
    bounds: Mapping[int, Bounds]
    fractal_dimensions: Mapping[int, float]
    channel_count: int
    threshold: float

    def run(self, *channels: int) -> tuple[Growth, dict[int, Verdict]]:
        """Grow these channels together, as if there were no others."""
        bounds = {c: self.bounds[c] for c in channels}
        growth = grow(self.test, bounds, self.channel_count, self.threshold)
        return growth, {c: self._verdict(c, growth) for c in growth.dimensions}

    def _verdict(self, channel: int, growth: Growth) -> Verdict:
        test, fractal = self.test, self.fractal_dimensions.get(channel, math.nan)
        # A driven channel's attractor holds its partner's dimensions too.
        if isinstance(test, CalibratedTest) and test.is_driven(channel, growth.dimensions):
            fractal = math.nan
        return verdict(
            curve_of(growth.path, channel), self.threshold, self.bounds[channel], fractal
        )
