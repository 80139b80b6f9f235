"""Points as the neighbour search reads them: in place, whatever their layout in memory."""

import math
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

Rows: TypeAlias = NDArray[np.uint32]
"""Some of a cloud's points, by number."""

MAX_TIME = 2**30 - 1
"""Times run from 0 to this, so that their differences fit the 32-bit lanes of the search."""


class Cloud(NamedTuple):
    """Coordinate c of point i is `values[starts[c] + i * stride]`.

    That describes an array stored by rows or by columns, and also delay vectors, which need
    never be copied out of their signals. Make one with `cloud_of`.
    """

    values: NDArray[np.float64]
    starts: NDArray[np.int64]
    stride: int
    times: NDArray[np.int32]
    extent: float
    """No two values are further apart than this."""
    unit: float
    """What a distance of 1 between `values` is in the caller's units: a power of two."""

    def take(self, rows: Rows) -> NDArray[np.float64]:
        """Copy out some points, with the coordinate as a new first axis."""
        return self.values[np.add.outer(self.starts, rows.astype(np.int64) * self.stride)]


def cloud_of(
    values: NDArray[np.float64], starts: NDArray[np.int64], stride: int, times: NDArray[np.int32]
) -> Cloud:
    """Describe points within flat, finite values. NaN may stand in points that are never used."""
    low, high = float(np.fmin.reduce(values)), float(np.fmax.reduce(values))
    exponent = math.frexp(max(-low, high))[1]
    unit = 1.0
    if not -200 < exponent < 400:
        # Squares would underflow or overflow. Scaling by a power of two changes no digit.
        unit = math.ldexp(1.0, max(exponent - 400, -1000))
        values = values / unit
    # numba would compile everything a second time for arrays that differ in being writable.
    values = values.view()
    values.flags.writeable = False
    return Cloud(values, starts, stride, times, high / unit - low / unit, unit)
