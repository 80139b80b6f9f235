"""Takes a bench's interference out of a channel, and says what it was."""

from dataclasses import dataclass, replace

import numpy as np

from .additions import hidden_additions
from .hum import MAINS_HZ, Hum, find_hum
from .misfit import STEP, Floats, nearing
from .spectrum import hann
from .trace import Trace
from .waveform import Waveform

# A baseline that turns less than once in this many of the circuit's cycles is a drift.
_DRIFT_CYCLES = 100
# Less is taken out without a word, since every bench has some.
_WORTH_A_REMARK = 0.01
# A trend is fitted to the means of so many blocks. A smaller one is left to the baseline.
_TREND_BLOCKS, _LEAST_TREND = 32, 0.1
HUM_ALONE = 3
"""Hum that is this many times the rest is all that the probe picks up."""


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
    level, trend = _without_trend(Waveform.of(values))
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


def _without_trend(raw: Waveform) -> tuple[Waveform, Floats | None]:
    """Take out a cubic, lest a large drift hide the cycles or their sheet. Give it in raw units."""
    size = raw.values.size // _TREND_BLOCKS
    if not size:
        return raw, None
    blocks = raw.values[: size * _TREND_BLOCKS].reshape(_TREND_BLOCKS, size)
    weights = np.where(np.isnan(blocks), 0, hann(size + 1)[1:])
    counts, times = weights.sum(axis=1), size * (np.arange(_TREND_BLOCKS) + 0.5) - 0.5
    if (known := counts > 0).sum() < _TREND_BLOCKS / 2:
        return raw, None
    means = np.nansum(blocks * weights, axis=1)[known] / counts[known]
    cubic = np.polynomial.Polynomial.fit(times[known], means, 3)
    if not _LEAST_TREND < cubic(times[known]).std() < 1 - 1e-3:
        return raw, None
    left = raw.without(trend := cubic(np.arange(raw.values.size)))
    return (left, trend * raw.scale) if _is_cleaner(left, raw) else (raw, None)


def _without_plain_hum(raw: Waveform, mains: list[float]) -> tuple[Waveform, Hum]:
    """Take out the mains' lines that the spectrum shows, and give them in the unit of the rest."""
    hum = find_hum(raw.values, mains)
    if not hum.frequency:
        return raw, hum
    left = raw.without(hum.values)
    share = left.scale / raw.scale
    # A circuit that itself runs at the mains frequency still does so without its line.
    runs_at_it = abs(left.period * hum.frequency - 1) < 0.5 and 0.05 < share < 0.8
    if left.is_flow and (runs_at_it or (share > 1 / HUM_ALONE and not _is_cleaner(left, raw))):
        return raw, Hum(np.zeros(raw.values.size), 0.0)
    return left, Hum(hum.values * raw.scale / left.scale, hum.frequency)


def _is_cleaner(left: Waveform, raw: Waveform) -> bool:
    """Say whether a flow's close returns are closer than before something was taken out of it."""
    if not (left.is_flow and left.cycles):
        return False
    times = np.arange(0, raw.values.size, STEP * left.period)
    after = left.trace.at(times, [0])[0]
    taken = Trace(raw.values * (raw.scale / left.scale) - left.values).at(times, [0])[0]
    # The more is taken out, the closer they must come.
    return nearing(after + taken, after) < 1 - min(float(np.nanstd(taken)), 0.5)
