"""Small least-squares fits, with a row for each variable and a column for each observation.

BLAS shares a large product among threads, which then spin for longer than these products take.
So the observations are taken in pieces that are too small for that.
"""

import numpy as np
from numpy.typing import NDArray

# OpenBLAS keeps a product of up to this many multiplications on the calling thread.
_UNTHREADED_PRODUCT = 262_144


def fit(
    inputs: NDArray[np.float64], targets: NDArray[np.float64], *, ridge: float
) -> NDArray[np.float64]:
    """Return weights of shape (targets, inputs), as if each input had noise of rms `ridge`."""
    penalty = ridge**2 * inputs.shape[1] * np.eye(len(inputs))
    weights = np.linalg.solve(products(inputs, inputs) + penalty, products(inputs, targets))
    return np.asarray(weights.T, np.float64)


def fitted(weights: NDArray[np.float64], inputs: NDArray[np.float64]) -> NDArray[np.float64]:
    values = np.empty((len(weights), inputs.shape[1]))
    for piece in _pieces(inputs.shape[1], weights.size):
        np.matmul(weights, inputs[:, piece], out=values[:, piece])
    return values


def products(first: NDArray[np.float64], second: NDArray[np.float64]) -> NDArray[np.float64]:
    """Return `first @ second.T`."""
    total = np.zeros((len(first), len(second)))
    for piece in _pieces(first.shape[1], total.size):
        total += first[:, piece] @ second[:, piece].T
    return total


def _pieces(observations: int, multiplications_each: int) -> list[slice]:
    # A product with a single row or column is shared among threads sooner.
    length = min(max(_UNTHREADED_PRODUCT // max(multiplications_each, 1) // 8 * 8, 8), 4096)
    return [slice(start, start + length) for start in range(0, observations, length)]
