"""Finds hum and a baseline that a flow's own broad spectrum hides, by their misfit."""

import numpy as np

from .baseline import Baseline, Excess
from .hum import Hum, find_hum, strongest_line
from .misfit import FAINTEST, STEP, Floats, Misfit
from .spectrum import fast_length
from .trace import Trace
from .waveform import Waveform

_MOST_ROUNDS = 8


def hidden_additions(channel: Waveform, hum: Hum, lines: list[float]) -> tuple[Hum, Baseline]:
    """Give the whole hum and the baseline of a channel from which `hum` has been taken.

    `lines` are the frequencies that hum may have; with none, any slow line is taken. Each round
    leaves the attractor thinner, so that the next sees more.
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
        if np.nanstd(series - before) < max(FAINTEST, baseline.error):
            break
    if baseline.was_added(series):
        return hum, Baseline(at_samples(baseline.values), baseline.error)
    return hum, none
