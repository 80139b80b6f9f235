"""What the tests of synchronization need of one channel, measured once for all its pairs."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Self

import numpy as np
from numpy.typing import NDArray

from ..signal.arrays import standardized_with_scale
from ..signal.description import Description
from ..signal.gaps import longest_stretch
from ..signal.quality import is_flat
from ..signal.spectrum import Carrier, carrier
from . import phase
from .interdependence import NeighborMap
from .transform import Transform

if TYPE_CHECKING:
    from ..dimension.subspace import SubspaceDimensions

# A chaotic flow needs three coordinates alone, even if fewer do beside its partner's.
_FEWEST_DIMENSIONS = 3
# More noise than this widens no limit, or anything would match.
_MOST_NOISE = 0.22


@dataclass(frozen=True, eq=False)
class Oscillator:
    """A standardised stretch of one channel, without gaps."""

    values: NDArray[np.float64]
    period: float
    dimension: int
    delay: int
    is_white: bool
    noise_share: float
    """Of the variance."""
    _phases: dict[int, NDArray[np.float64]] = field(default_factory=dict, init=False)

    @cached_property
    def is_flat(self) -> bool:
        return is_flat(self.values)

    @cached_property
    def carrier(self) -> Carrier:
        return carrier(self.values)

    @cached_property
    def transform(self) -> Transform:
        return Transform.of(self.values)

    @cached_property
    def neighbor_map(self) -> NeighborMap | None:
        return NeighborMap.of(self.values, dimension=self.dimension, delay=self.delay)

    def part(self, start: int, samples: int) -> Self:
        return replace(self, values=self.values[start : start + samples])

    def phase_at(self, points: int) -> NDArray[np.float64]:
        if points not in self._phases:
            period = self.carrier.period_samples
            self._phases[points] = phase.unwrapped_phase(self.transform, period, points)
        return self._phases[points]


def phases_of(first: Oscillator, second: Oscillator) -> phase.Phases | None:
    """Return `None` unless both have a rhythm."""
    if not (first.carrier.stands_out and second.carrier.stands_out):
        return None
    shortest, longest = sorted(one.carrier.period_samples for one in (first, second))
    points = phase.grid_points(first.transform, shortest)
    radians = [first.phase_at(points), second.phase_at(points)]
    return phase.settled(radians, first.transform.length / points, longest)


class Oscillators:
    """Gives out a description's channels in pairs, sharing what has been measured of each."""

    def __init__(self, description: Description, embedding: "SubspaceDimensions | None") -> None:
        self.description, self._embedding = description, embedding
        self._known: dict[int, tuple[int, Oscillator]] = {}

    def stretches(self, *channels: int) -> tuple[int, list[Oscillator]]:
        """Return where these channels' longest common stretch starts, and each one's part of it.

        None of them may be flat throughout.
        """
        waveforms = [self.description.channels[channel].waveform for channel in channels]
        start, rows = 0, [one.values for one in waveforms if one]
        if any(one.known_samples < one.values.size for one in waveforms if one):
            start, whole = longest_stretch(np.array(rows))
            rows = list(whole)
        return start, [self._of(c, start, row) for c, row in zip(channels, rows, strict=True)]

    def _of(self, channel: int, start: int, values: NDArray[np.float64]) -> Oscillator:
        """Only a channel's latest stretch is kept, since gaps could give each pair its own."""
        known = self._known.get(channel)
        if known is None or (known[0], len(known[1].values)) != (start, len(values)):
            known = self._known[channel] = start, self._described(channel, values)
        return known[1]

    def _described(self, channel: int, values: NDArray[np.float64]) -> Oscillator:
        described, embedding = self.description.channels[channel], self._embedding
        waveform = described.waveform
        assert waveform is not None
        noise = (described.noise or 0.0) * waveform.is_flow
        motion = None if described.refusal else described.motion
        whole = len(values) == waveform.known_samples == waveform.values.size
        return Oscillator(
            waveform.values if whole else standardized_with_scale(values)[0],
            waveform.period if waveform.cycles else len(values),
            max((embedding and embedding.dimensions[channel]) or 0, _FEWEST_DIMENSIONS),
            embedding.delays[channel] if embedding else waveform.own_delay,
            motion is not None and motion.kind == "noise-like" and not waveform.is_flow,
            noise**2 if noise < _MOST_NOISE else 0.0,
        )
