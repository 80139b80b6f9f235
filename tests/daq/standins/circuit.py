"""The voltages at the stand-ins' inputs: the simulated circuit pair, at any instant."""

from functools import cache

import numpy as np

from twinscope.daq.simulation.simulate import simulate

PERIOD_S = 8
_TABLE_HZ = 200_000


@cache
def table():
    """Eight seconds made periodic, and cut off at 7 kHz so that 20 kS/s holds all of it."""
    signals = simulate(samples=PERIOD_S * 20_000, seed=4, digitizer=None).signals
    spectrum = np.fft.rfft(signals)[:, : PERIOD_S * 7_000]
    return (10 * np.fft.irfft(spectrum, PERIOD_S * _TABLE_HZ)).astype(np.float32)


def circuit(channel, times_s):
    """Return x1 for even channels and x2 for odd ones, counted from 0."""
    volts = table()[channel % 2]
    position = np.asarray(times_s) * _TABLE_HZ
    index = position.astype(int)
    before, after = volts[index % len(volts)], volts[(index + 1) % len(volts)]
    return before + (position - index) * (after - before)
