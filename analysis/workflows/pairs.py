"""One pair out of a reading's channels: its state, its frequencies and its details."""

from dataclasses import replace
from typing import NamedTuple

from ...daq.stream import StreamInfo, Volts
from ..methods.signal.inputs import measured_signals
from ..methods.synchronization.states import State
from ..methods.synchronization.synchrony import synchrony
from ..methods.synchronization.synchrony_result import Synchrony
from .reading import Reading


class PairState(NamedTuple):
    state: State | None
    """`None` if there is no pair, or a channel of it is flat or too short."""
    frequencies: tuple[float, float] | None
    """In hertz or, without a sampling rate, in cycles a sample."""

    @property
    def frequency_difference(self) -> float | None:
        return self.frequencies and abs(self.frequencies[0] - self.frequencies[1])


def pair_state(reading: Reading, pair: tuple[int, int]) -> PairState:
    """Look up what the reading already knows of two channels."""
    if (found := reading.synchrony) is not None:
        state = None if found.best_similarity is None else found.state
        first, second = found.cycles_per_sample
    elif (network := reading.network) is not None:
        causes = {reading.subspace.channels[channel].cause for channel in pair}
        state = None if causes & {"flat", "too short"} else network.state(*pair)
        first, second = (network.cycles_per_sample[channel] for channel in pair)
    else:
        return PairState(None, None)
    rate = reading.rate_hz or 1.0
    return PairState(state, (rate * first, rate * second) if first and second else None)


def pair_synchrony(
    reading: Reading, volts: Volts, info: StreamInfo, pair: tuple[int, int]
) -> Synchrony:
    """Work out the measures and curves behind a pair's state, from the reading's samples."""
    of_pair = replace(info, channels=tuple(info.channels[channel] for channel in pair))
    channels = tuple(reading.subspace.channels[channel] for channel in pair)
    embedding = replace(reading.subspace, channels=channels)
    return synchrony(measured_signals(volts[list(pair)], of_pair), embedding=embedding)
