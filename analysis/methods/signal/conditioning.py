"""Takes a bench's interference out of a channel, and says what it was."""

from dataclasses import dataclass, replace

import numpy as np

from .baseline import Baseline, Excess
from .hum import MAINS_HZ, Hum, find_hum, strongest_line
from .misfit import FAINTEST, STEP, Floats, Misfit
from .spectrum import fast_length
from .trace import Trace
from .waveform import Waveform

# A baseline that turns less than once in this many of the circuit's cycles is a drift.
_DRIFT_CYCLES = 100
# Less is taken out without a word, since every bench has some.
_WORTH_A_REMARK = 0.01
_MOST_ROUNDS = 4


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
    channel, first_hum = _without_plain_hum(Waveform.of(values), mains)
    hum, baseline = _hidden_additions(channel, first_hum, mains)
    if not (first_hum.frequency or hum.frequency or baseline.error):
        return channel, Interference()
    left = channel.without(hum.values - first_hum.values + baseline.values)
    to_share = channel.scale / left.scale
    slow = float(baseline.values.std()) * to_share
    turns_a_cycle = np.diff(baseline.values).std() * to_share * left.period / (2 * np.pi)
    is_drift = turns_a_cycle <= slow / _DRIFT_CYCLES
    return replace(left, residue=baseline.error * to_share), Interference(
        float(hum.values.std()) * to_share,
        hum.frequency * rate_hz if hum.frequency and rate_hz else None,
        *((slow, 0.0) if is_drift else (0.0, slow)),
    )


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


def _hidden_additions(channel: Waveform, hum: Hum, lines: list[float]) -> tuple[Hum, Baseline]:
    """Find the baseline, and fit the hum again, clear of the channel's own broad spectrum.

    Each round leaves the attractor thinner, so that the next sees more.
    """
    samples, step = channel.values.size, STEP * channel.period
    none = Baseline(np.zeros(samples))
    if not (channel.is_flow and channel.cycles):
        return hum, none
    times = step * np.arange(2 * fast_length(int(samples / step) // 2 + 2), dtype=np.float64)
    series, baseline = channel.trace.at(times, [0])[0], Baseline(np.zeros(times.size))

    def at_samples(values: Floats) -> Floats:
        return np.asarray(Trace(np.pad(values, 1, "edge")).at(np.arange(samples) / step, [1])[0])

    for _ in range(_MOST_ROUNDS):
        if (misfit := Misfit.of(series)) is None:
            break
        excess, before = Excess.of(series, misfit), series
        stray = excess.values
        # What is left of a baseline has an uneven spectrum, in which lines seem to stand.
        if not (lines or baseline.error) and (line := strongest_line(stray, 1 / STEP)):
            lines = [line / step]
        if hum.frequency or find_hum(stray, [line * step for line in lines]).frequency:
            # The sum with 0 marks the gaps, at which the hum's phase starts anew.
            last, hum = hum, find_hum(hum.values + at_samples(stray) + 0 * channel.values, lines)
            series = series - np.nan_to_num(Trace(hum.values - last.values).at(times, [0])[0])
            excess = Excess.of(series, misfit)
        taken, baseline = baseline.values, excess.baseline(baseline.values)
        series = series + taken - baseline.values
        if np.nanstd(series - before) < FAINTEST:
            break
    if baseline.was_added(series):
        return hum, Baseline(at_samples(baseline.values), baseline.error)
    return hum, none
