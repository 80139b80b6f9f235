"""The channels that have a dimension, ready to be read as states of their joint attractor."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from ..dimension.subspace import SubspaceDimensions, subspace_dimensions
from ..signal.description import Description
from ..signal.trace import spread_times
from ..signal.waveform import Waveform

_MOST_POINTS = 100_000


@dataclass(frozen=True, slots=True, eq=False)
class Attractor:
    reading: SubspaceDimensions
    channels: tuple[Waveform, ...]
    dimensions: tuple[int, ...]
    """Each of those channels' dimension."""

    def parts(self) -> list["Attractor"]:
        """Give each channel's own attractor if none needs its partners, and else the whole."""
        read = [channel for channel in self.reading.channels if channel.dimension is not None]
        if any(channel.alone != channel.dimension for channel in read):
            return [self]
        return [
            Attractor(replace(self.reading, channels=(one,)), (waveform,), (dimension,))
            for one, waveform, dimension in zip(read, self.channels, self.dimensions, strict=True)
        ]

    @property
    def reason(self) -> str | None:
        """Why there is no attractor, if there is none."""
        if self.channels:
            return None
        if len(set(self.reading.reasons)) == 1:
            return self.reading.reasons[0]
        return "; ".join(f"{c.name} is {c.cause}" for c in self.reading.channels)

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(c.name for c in self.reading.channels if c.dimension is not None)

    @property
    def motions(self) -> set[str | None]:
        return {c.motion for c in self.reading.channels if c.dimension is not None}

    @property
    def regular(self) -> bool:
        return self.motions <= {"periodic", "quasi-periodic"}

    @property
    def firm(self) -> bool:
        return all(c.firm for c in self.reading.channels if c.dimension is not None)

    @property
    def is_flow(self) -> bool:
        return all(channel.is_flow for channel in self.channels)

    @property
    def delay(self) -> int:
        """The longest delay that the channels themselves suggest: about a quarter of a cycle."""
        return max(channel.own_delay for channel in self.channels)

    @property
    def noise(self) -> float:
        """The noisiest channel's noise, as a share of its standard deviation."""
        return max(
            c.noise_fraction or 0.0 for c in self.reading.channels if c.dimension is not None
        )

    def times(self, most: int) -> NDArray[np.float64]:
        """Spread instants over the record: between the samples too, if the orbit repeats them."""
        fastest = min(self.channels, key=lambda channel: channel.period)
        if self.is_flow and "periodic" in self.motions:
            return spread_times(fastest.values.size, most)
        return fastest.times(most)

    def points(self) -> tuple[NDArray[np.float64], NDArray[np.int64]]:
        """Give delay vectors as rows, and the sample of each."""
        times = self.times(_MOST_POINTS)
        return self.states(times, self.dimensions).T, times.astype(np.int64)

    def states(self, times: NDArray[np.float64], dimensions: Sequence[int]) -> NDArray[np.float64]:
        """Give delay vectors as (coordinates, times), with NaN in gaps and off the end."""
        return np.vstack(
            [
                channel.trace.at(times, channel.delay.samples * np.arange(size))
                for channel, size in zip(self.channels, dimensions, strict=True)
            ]
        )


def attractor_of(description: Description, reading: SubspaceDimensions | None = None) -> Attractor:
    """Reconstruct the attractor. `reading` spares the search, if these signals have had one."""
    reading = subspace_dimensions(description) if reading is None else reading
    if (len(reading.channels), reading.samples) != (len(description.channels), description.samples):
        raise ValueError("embedding is of other signals; give that of these, or none.")
    found = [
        (one.waveform.with_delay(channel.delay.samples), channel.dimension)
        for one, channel in zip(description.channels, reading.channels, strict=True)
        if channel.dimension is not None and one.waveform is not None
    ]
    return Attractor(reading, tuple(one for one, _ in found), tuple(m for _, m in found))
