"""Seeded sets of points whose fractal dimensions are known."""

import math

import numpy as np

from . import signals

_TRIANGLE = [(0, 0), (1, 0), (0.5, math.sqrt(0.75))]
_RING_OF_EIGHT = [(x, y) for x in range(3) for y in range(3) if (x, y) != (1, 1)]


def self_similar(corners, ratio):
    """Points of the set that is made of one copy of itself, `ratio` the size, at each corner."""

    def draw(count, random):
        places = np.array(corners, dtype=float)
        depth = math.ceil(math.log(1e-9, ratio))
        return sum(
            ratio**k * places[random.integers(len(places), size=count)] for k in range(depth)
        )

    return draw


def orbit(step):
    def draw(count, random):
        state, states = tuple(random.uniform(0, 0.1, 2).tolist()), []
        for _ in range(count + 200):
            state = step(*state)
            states.append(state)
        return np.array(states[200:])

    return draw


def lorenz(count, random, step=0.02):
    start = np.array([[*random.normal((1, 1, 20)), 1.0, 0.0]])
    kind, skipped = list(signals.FLOWS).index("lorenz"), round(30 / step)
    substeps = math.ceil(step / 0.005)
    return signals._integrate(kind, start, step / substeps, substeps, count + skipped)[0].T[
        skipped:
    ]


def sphere(coordinates):
    def draw(count, random):
        points = random.normal(size=(count, coordinates))
        return points / np.linalg.norm(points, axis=1, keepdims=True)

    return draw


def koch(count, random):
    turn = np.exp(1j * np.pi / 3)
    scales = np.array([1, turn, 1 / turn, 1]) / 3
    shifts = np.array([0, 1, 1 + turn, 2]) / 3
    z = np.zeros(count, complex)
    for piece in random.integers(4, size=(18, count)):
        z = scales[piece] * z + shifts[piece]
    return np.column_stack([z.real, z.imag])


def _copies(corners, ratio):
    dimension = math.log(len(corners), 1 / ratio)
    return self_similar(corners, ratio), dimension, dimension


# Name: (how to draw it, box-counting dimension, correlation dimension); None if not known.
SHAPES = {
    "sierpinski": _copies(_TRIANGLE, 1 / 2),
    "henon": (orbit(signals.MAPS["henon"]), 1.26, 1.21),
    "lorenz": (lorenz, None, 2.05),
    "line": (lambda count, random: np.outer(random.random(count), (1, 2)), 1, 1),
    "circle": (sphere(2), 1, 1),
    "square": (lambda count, random: random.random((count, 2)), 2, 2),
    "cantor": _copies([(0,), (1,)], 1 / 3),
    "cube": (lambda count, random: random.random((count, 3)), 3, 3),
    "koch": (koch, math.log(4, 3), math.log(4, 3)),
    "carpet": _copies(_RING_OF_EIGHT, 1 / 3),
    "cantor_dust": _copies([(0, 0), (0, 1), (1, 0), (1, 1)], 1 / 3),
    "vicsek": _copies([(0, 0), (0, 2), (2, 0), (2, 2), (1, 1)], 1 / 3),
    "thin_cantor": _copies([(0,), (1,)], 1 / 5),
    "tetrahedron": _copies([(1, 1, 1), (1, -1, -1), (-1, 1, -1), (-1, -1, 1)], 1 / 2),
    "sphere": (sphere(3), 2, 2),
}


def shape(name, count, *, seed=0):
    """Points of shape (count, coordinates), turned, scaled and moved at random."""
    random = np.random.default_rng(seed)
    points = SHAPES[name][0](count, random)
    rotation = np.linalg.qr(random.normal(size=(points.shape[1],) * 2))[0]
    return (points @ rotation + random.normal(0, 5)) * 10 ** random.uniform(-3, 3)
