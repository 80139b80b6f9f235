"""A channel that is not flat: its samples, ready for analysis, and its time scales."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from .arrays import standardized_with_scale
from .delay import QUARTER_CYCLE, Delay, cycle_of, delay_of
from .quality import probe, resolution
from .trace import Trace, spread_times

# Smoothing, as a share of the delay. It takes 2.5% off a sine and 20% off its third harmonic.
_SMOOTHING = 1 / 7


@dataclass(frozen=True, slots=True, eq=False)
class Waveform:
    """Amplitudes are in the channel's standard deviations, and times in samples."""

    values: NDArray[np.float64]
    trace: Trace
    """A flow smoothed and thinned to suit its cycle; a map as it is."""
    period: float
    """The mean time from one peak to the next; NaN if there are no cycles."""
    is_flow: bool
    """False for a map, or for noise, whose samples jump."""
    first_minimum: Delay
    """The delay that mutual information gives (Fraser and Swinney 1986)."""
    delay: Delay
    """The delay to embed with: the user's, or else `own_delay`."""
    own_delay: int
    """`first_minimum`, or a quarter of a cycle if that comes late."""
    known_samples: int
    step: float
    """The smallest difference between two of its values: one code of the converter."""
    offset: float
    scale: float
    """A sample in the channel's own unit is `offset + scale * value`."""
    residue: float = 0.0
    """The rms that is expected to be left of a baseline that was taken out."""

    @classmethod
    def of(cls, samples: NDArray[np.float64]) -> Self:
        values, offset, scale = standardized_with_scale(samples)
        period, is_flow = cycle_of(values)
        delay = minimum = delay_of(values, period, is_flow)
        if is_flow and minimum.samples > max(2, 0.3 * period):
            delay = replace(minimum, samples=max(1, round(period / 4)), rule=QUARTER_CYCLE)
        trace = Trace.smoothed(values, _SMOOTHING * delay.samples) if is_flow else Trace(values)
        known, step = values.size - int(np.count_nonzero(np.isnan(values))), resolution(values)
        own = delay.samples
        return cls(values, trace, period, is_flow, minimum, delay, own, known, step, offset, scale)

    def without(self, added: NDArray[np.float64]) -> Self:
        """Measure it again, less a signal that is given in its standard deviations."""
        left = self.of(self.values - added)
        offset, scale = self.offset + self.scale * left.offset, self.scale * left.scale
        return replace(left, step=self.step / left.scale, offset=offset, scale=scale)

    def with_delay(self, samples: int | None) -> Self:
        if samples is None:
            return self
        return replace(self, delay=replace(self.delay, samples=samples, rule="given"))

    @property
    def cycles(self) -> float:
        return self.known_samples / self.period if self.period > 0 else 0.0

    @property
    def amplitude_ratio(self) -> float:
        """The amplitude of the record's strongest quarter over that of its weakest."""
        sample = self.trace.at(self.times(2000), [0])[0]
        known = sample[~np.isnan(sample)]
        spreads = known[: known.size // 4 * 4].reshape(4, -1).std(axis=1)
        return float(spreads.max() / max(spreads.min(), 1e-9))

    @property
    def middle_range(self) -> float:
        """The range that holds the middle 60% of the values."""
        sample = probe(self.values)
        return float(sample[-1 - sample.size // 5] - sample[sample.size // 5])

    def times(self, count: int, *, between_samples: bool = False) -> NDArray[np.float64]:
        """Spread up to `count` of the trace's own instants over the record.

        Between samples, a spike would be misread, differently for each point. But a regular
        motion whose period is a whole number of samples shows its whole orbit only there.
        """
        places = spread_times(self.trace.values.size, count)
        whole = np.floor(places)
        return (places if between_samples and self.is_flow else whole) * self.trace.stride
