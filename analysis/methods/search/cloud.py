"""Points as the neighbour search reads them: in place, whatever their layout in memory."""

import math
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

Rows: TypeAlias = NDArray[np.uint32]
"""Some of a cloud's points, by number."""

MAX_TIME = 2**30 - 1
"""Times run from 0 to this, so that their differences fit the 32-bit lanes of the search."""

# Between these sizes, no square of a difference underflows, and no sum of squares overflows.
_TINY, _HUGE = 2.0**-450, 2.0**480


class Cloud(NamedTuple):
    """Coordinate c of point i is `values[starts[c] + i * stride]`.

    That describes an array stored by rows or by columns, and also delay vectors, which need
    never be copied out of their signals. A point with a NaN has no neighbour and is nobody's. Make
    a cloud with `cloud_of`.
    """

    values: NDArray[np.float64]
    starts: NDArray[np.int64]
    stride: int
    times: NDArray[np.int32]
    largest: float
    """The greatest magnitude among the values."""
    unit: float
    """What a distance of 1 between `values` is in the caller's units: a power of two."""

    def first(self, dimension: int) -> "Cloud":
        """Keep only the first coordinates."""
        return Cloud(self.values, self.starts[:dimension], *self[2:])

    def take(self, rows: Rows) -> NDArray[np.float64]:
        """Copy out some points, with the coordinate as a new first axis."""
        return self.values[np.add.outer(self.starts, rows.astype(np.int64) * self.stride)]


def cloud_of(
    values: NDArray[np.float64], starts: NDArray[np.int64], stride: int, times: NDArray[np.int32]
) -> Cloud:
    """Describe points within flat values, none of them infinite."""
    sizes, unit = np.abs(values), 1.0
    largest = float(np.fmax.reduce(sizes))
    if largest > _HUGE or np.count_nonzero(sizes < _TINY) > np.count_nonzero(sizes == 0):
        # Scaling by a power of two changes no digit. What is tiny even then lies 280 orders of
        # magnitude below the largest value, and counts as zero.
        unit = math.ldexp(1 / _HUGE, max(math.frexp(largest)[1], -540))
        values = np.where(sizes / unit < _TINY, 0, values / unit)
    # numba would compile everything a second time for arrays that differ in being writable.
    values = values.view()
    values.flags.writeable = False
    return Cloud(values, starts, stride, times, largest / unit, unit)
