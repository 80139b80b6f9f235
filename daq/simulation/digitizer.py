"""What a converter does to a signal: noise, steps, clipping and a late second channel."""

import math
from dataclasses import dataclass

import numpy as np

from ..stream import Channel, Volts


@dataclass(frozen=True, slots=True)
class Digitizer:
    """By default, a multiplexed 16-bit card on a quiet bench."""

    range_v: float = 5.0
    """Signals beyond ± this are clipped."""
    bits: int = 16
    noise_v: float = 0.001
    """The rms of white noise added ahead of the converter."""
    skew_s: float = 4e-6
    """How long after x1 it samples x2. It grants at most half a sample period."""

    def __post_init__(self) -> None:
        if not 1e-3 <= self.range_v <= 1e6:
            raise ValueError(f"The range must be from 0.001 to a million, not {self.range_v:g}.")
        if not 2 <= self.bits <= 24:
            raise ValueError(f"The digitiser must have from 2 to 24 bits, not {self.bits}.")
        if not 0 <= self.noise_v <= 1e6:
            raise ValueError(f"The noise must be from 0 to a million, not {self.noise_v:g}.")
        if not 0 <= self.skew_s < math.inf:
            raise ValueError(f"The skew must be zero or more, not {self.skew_s:g} s.")

    @property
    def step_v(self) -> float:
        return self.range_v / ((1 << (self.bits - 1)) - 1)

    def channel(self, name: str, unit: str, skew_s: float) -> Channel:
        return Channel(name, unit, -self.range_v, self.range_v, self.step_v, skew_s)

    def convert(self, signals: Volts, random: np.random.Generator) -> None:
        """Turn true signals into what the converter reports, in place."""
        if self.noise_v:
            # Drawn in time order, so that the noise does not depend on the size of the blocks.
            noise = random.standard_normal(signals.shape[::-1], dtype=np.float32)
            noise *= self.noise_v
            signals += noise.T
        signals /= self.step_v
        np.rint(signals, out=signals)
        signals *= self.step_v
        np.clip(signals, -self.range_v, self.range_v, out=signals)
