"""Delay vectors of one or more channels."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .signals import as_signals, whole_number

PerChannel: TypeAlias = int | Sequence[int] | NDArray[np.integer]
"""One number for each channel, or one for all."""


@dataclass(frozen=True, slots=True, eq=False)
class Embedding:
    """Delay vectors, one a row, with the first channel's coordinates first."""

    points: NDArray[np.float64]
    times: NDArray[np.int64]
    """The sample at which each vector starts. Gaps in the signals leave gaps here."""
    dropped: int = 0
    """How many vectors touched a gap and were left out."""


def embed(
    signals: ArrayLike, dimensions: PerChannel, delays: PerChannel, *, spare_delays: int = 0
) -> Embedding:
    """Build the vectors x(t), x(t + delay), ... of each channel, side by side.

    Delays run forward: a dissipative flow expands violently backward in time, so backward
    vectors never lose their false neighbours. A channel of dimension 0 is left out altogether.
    With `spare_delays`, only those vectors are kept whose channels all have that many further
    coordinates, inside the record and outside any gap.
    """
    values = as_signals(signals)
    channels, samples = values.shape
    counts = per_channel(dimensions, channels, "dimension", least=0)
    steps = per_channel(delays, channels, "delay", least=1)
    used = [channel for channel in range(channels) if counts[channel]]
    if not used:
        raise ValueError("At least one channel must have a dimension of 1 or more.")
    span = max((counts[c] + spare_delays - 1) * steps[c] for c in used)
    length = samples - span
    if length < 1:
        raise ValueError(
            f"Dimensions {counts} at delays {steps} need more than {span} samples, "
            f"and there are {samples}."
        )

    def shifted(row: NDArray[np.generic], channel: int, count: int) -> list[NDArray[np.generic]]:
        return [row[k * steps[channel] :][:length] for k in range(count)]

    # Stored coordinate by coordinate, which is how they are built and how the search reads them.
    columns = np.array([copy for c in used for copy in shifted(values[c], c, counts[c])])
    broken = np.zeros(length, dtype=bool)
    for channel in used:
        gaps = np.isnan(values[channel])
        if gaps.any():
            broken |= np.any(shifted(gaps, channel, counts[channel] + spare_delays), axis=0)
    times = np.flatnonzero(~broken).astype(np.int64, copy=False)
    if times.size == 0:
        raise ValueError(
            f"Every delay vector touches a gap; dimensions {counts} at delays {steps} need "
            f"stretches of more than {span} samples without NaN."
        )
    if times.size < length:
        columns = columns.take(times, axis=1)
    return Embedding(columns.T, times, length - times.size)


def per_channel(values: PerChannel, channels: int, name: str, *, least: int) -> tuple[int, ...]:
    """Return one checked whole number a channel; a single number stands for all channels."""
    numbers = np.asarray(values)
    if numbers.ndim == 0:
        numbers = np.repeat(numbers, channels)
    if numbers.shape != (channels,):
        raise ValueError(f"Give one {name} for each of the {channels} channels, not {values}.")
    return tuple(whole_number(number, f"A {name}", least=least) for number in numbers)
