"""Takes a bench's interference out of a channel, and says what it was."""

from dataclasses import dataclass, replace

import numpy as np

from .additions import hidden_additions
from .hum import MAINS_HZ, Hum, find_hum
from .misfit import Floats
from .trace import spread_times
from .waveform import Waveform

# A baseline that turns less than once in this many of the circuit's cycles is a drift.
_DRIFT_CYCLES = 100
# Less is taken out without a word, since every bench has some.
_WORTH_A_REMARK = 0.01


@dataclass(frozen=True, slots=True)
class Interference:
    """What was taken out. Each share is an rms, over that of the signal that is left."""

    hum_fraction: float = 0.0
    hum_hz: float | None = None
    """`None` also if the sampling rate is not known."""
    drift_fraction: float = 0.0
    low_noise_fraction: float = 0.0

    @property
    def remarks(self) -> tuple[str, ...]:
        hum = f"mains hum at {self.hum_hz:.1f} Hz" if self.hum_hz else "hum"
        found = (
            (self.hum_fraction, hum, "ground everything at one point, and shorten the leads"),
            (self.drift_fraction, "drift", "let the bench warm up, and check the supply"),
            (self.low_noise_fraction, "low-frequency noise", "check the ground lead"),
        )
        return tuple(
            f"{share:.0%} {what} taken out ({cure})"
            for share, what, cure in found
            if share >= _WORTH_A_REMARK
        )


def conditioned(values: Floats, rate_hz: float | None) -> tuple[Waveform, Interference]:
    """Measure a channel that is not flat, without its hum and its baseline."""
    mains = [hz / rate_hz for hz in MAINS_HZ] if rate_hz else []
    level, trend = _without_gross_trend(Waveform.of(values))
    channel, first_hum = _without_plain_hum(level, mains)
    hum, baseline = hidden_additions(channel, first_hum, mains)
    if not (first_hum.frequency or hum.frequency or baseline.error or trend is not None):
        return channel, Interference()
    left = channel.without(hum.values - first_hum.values + baseline.values)
    to_share = channel.scale / left.scale
    slow = baseline.values * to_share + (0 if trend is None else trend / left.scale)
    rms = float(slow.std())
    is_drift = np.diff(slow).std() * left.period / (2 * np.pi) <= rms / _DRIFT_CYCLES
    return replace(left, residue=baseline.error * to_share), Interference(
        float(hum.values.std()) * to_share,
        hum.frequency * rate_hz if hum.frequency and rate_hz else None,
        *((rms, 0.0) if is_drift else (0.0, rms)),
    )


def _without_gross_trend(raw: Waveform) -> tuple[Waveform, Floats | None]:
    """Take out a cubic that outweighs the rest, and so hides its cycles. Give it in raw units."""
    times = spread_times(raw.values.size, 400).astype(np.int64)
    if (times := times[~np.isnan(raw.values[times])]).size < 100:
        return raw, None
    cubic = np.polynomial.Polynomial.fit(times, raw.values[times], 3)
    if not 0.5 < cubic(times).var() / raw.values[times].var() < 1 - 1e-9:
        return raw, None
    left = raw.without(trend := cubic(np.arange(raw.values.size)))
    return (left, trend * raw.scale) if left.is_flow and left.cycles > 25 else (raw, None)


def _without_plain_hum(raw: Waveform, mains: list[float]) -> tuple[Waveform, Hum]:
    """Take out the mains' lines that the spectrum shows, and give them in the unit of the rest."""
    hum = find_hum(raw.values, mains)
    if not hum.frequency:
        return raw, hum
    left = raw.without(hum.values)
    # A circuit that itself runs at the mains frequency still does so without its line.
    same_period = left.is_flow and abs(left.period * hum.frequency - 1) < 0.5
    if same_period and 0.05 < left.scale / raw.scale < 0.8:
        return raw, Hum(np.zeros(raw.values.size), 0.0)
    return left, Hum(hum.values * raw.scale / left.scale, hum.frequency)
