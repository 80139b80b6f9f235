"""What a dirty bench adds to a signal. Each has a standard deviation of 1."""

import numpy as np

from . import signals as known

RATE_HZ = 20e3


def _hum(hz, harmonics):
    return lambda t, seed: sum(a * np.sin(2 * np.pi * hz * k * t + k + seed) for k, a in harmonics)


def _ground_noise(hz):
    return lambda t, seed: known.noise("brick_wall", t.size, per_cycle=RATE_HZ / hz, seed=seed)


KINDS = {
    "hum": _hum(49.85, [(1, 1)]),
    "hum with harmonics": _hum(60.1, [(1, 1), (2, 0.3), (3, 0.5), (5, 0.3), (7, 0.2)]),
    "ripple": _hum(50.05, [(2, 1), (4, 0.4), (6, 0.2)]),
    "sawtooth ripple": lambda t, seed: -((100.1 * t + 0.3 * seed) % 1),
    "warm-up": lambda t, seed: np.exp(-5 * t / t[-1]),
    "ramp": lambda t, seed: t,
    "slow swing": _hum(0.7, [(1, 1)]),
    "random walk": lambda t, seed: np.random.default_rng(seed).normal(size=t.size).cumsum(),
    "ground noise to 120 Hz": _ground_noise(120),
    "ground noise to 500 Hz": _ground_noise(500),
}


def with_interference(signals, kind, share, *, seed=0):
    """Add the same interference to every channel, as a share of each one's standard deviation."""
    added = KINDS[kind](np.arange(np.shape(signals)[-1]) / RATE_HZ, seed)
    return (
        signals
        + share * np.std(signals, axis=-1, keepdims=True) * (added - added.mean()) / added.std()
    )
