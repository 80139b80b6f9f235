"""Largest Lyapunov exponents of the flows and maps in `signals`, from their equations."""

import math

import numpy as np

from . import signals


def of_flow(name, cycles=3000):
    """Return the exponent for one nominal cycle, from two orbits that are kept close together."""
    cycle, near, _ = signals.FLOWS[name]
    kind = list(signals.FLOWS).index(name)
    pair = np.array([[*near[:3], 1.0, 0.0]] * 2)
    pair[1, :3] += 1e-8

    def advance():
        pair[:, :3] = signals._integrate(kind, pair, cycle / 120, 120, 1)[:, :, 0]
        return pair[:, :3]

    return _mean_growth(advance, cycles)


def of_map(name, steps=20_000):
    pair = np.array([[0.1, 0.15], [0.1 + 1e-8, 0.15]])

    def advance():
        pair[:] = [signals.MAPS[name](*state) for state in pair]
        return pair

    return _mean_growth(advance, steps)


def _mean_growth(advance, steps):
    growths = []
    for _ in range(steps + 100):
        first, second = advance()
        growth = math.dist(first, second) / 1e-8
        second[:] = first + (second - first) / growth
        growths.append(math.log(growth))
    return float(np.mean(growths[100:]))
