"""The embedding dimension of one signal by itself: the scalar columns of the paper's tables."""

from numpy.typing import ArrayLike

from .subspace import subspace_dimensions


def scalar_dimension(
    signal: ArrayLike, delay: int, *, theiler: int, threshold: float = 0.005
) -> int | None:
    """Return the least m with at most `threshold` false neighbours; `None` if there is none.

    With one channel, the paper's method is the ratio test of Kennel, Brown and Abarbanel.
    """
    (dimension,) = subspace_dimensions(
        signal, method="published", delays=delay, theiler=theiler, threshold=threshold
    ).dimensions
    return dimension
