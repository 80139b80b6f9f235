"""The benchmark of the change-point paper: ten Lorenz units in a ring, 30 variables."""

from functools import cache

import numpy as np

UNITS = 10
CHANGES = (2500, 2700)


@cache
def _run(seed, steps, changing):
    random = np.random.default_rng(seed)
    ring = np.roll(np.eye(UNITS), 1, axis=1) + np.roll(np.eye(UNITS), -1, axis=1)
    state, links, sigma = random.random((3, UNITS)), ring, 10.0
    states = np.empty((steps, 3, UNITS))
    for step in range(steps):
        if changing and step in CHANGES:
            extra = (random.random((UNITS, UNITS)) < 0.2) & ~np.eye(UNITS, dtype=bool)
            links, sigma = np.maximum(ring, extra), 10.2 if step == CHANGES[0] else 10.0
        x, y, z = state
        slopes = [sigma * (y - x) + 0.1 * links @ x, x * (28 - z) - y, x * y - 8 / 3 * z]
        states[step] = state = state + 0.01 * np.array(slopes)
    return states.transpose(2, 1, 0).reshape(3 * UNITS, steps)


def lorenz_network(seed, *, steps=2900, changing=False, noise=0.0):
    """Return (30, steps), the first unit's x first. With `changing`, the law changes at CHANGES."""
    clean = _run(seed, steps, changing)
    return clean + noise * np.random.default_rng([seed, 1]).normal(size=clean.shape)
