"""A channel that can be read at any instant, so that the sampling rate no longer matters."""

import math
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ....jit import njit


@dataclass(frozen=True, slots=True, eq=False)
class Trace:
    """Every `stride`-th value of a channel. Times are in the channel's own samples."""

    values: NDArray[np.float64]
    stride: int = 1

    @classmethod
    def smoothed(cls, values: NDArray[np.float64], width: float) -> "Trace":
        """Average over a Gaussian of `width` samples. No finite filter changes a dimension."""
        reach, stride = math.ceil(2.5 * width), max(1, int(width))
        weights = np.exp(-0.5 * (np.arange(-reach, reach + 1) / width) ** 2)
        padded, smooth = (
            np.pad(values, reach, constant_values=np.nan),
            np.empty(len(values[::stride])),
        )
        _filter(padded, weights / weights.sum(), stride, smooth)
        return cls(smooth, stride)

    def at(self, times: NDArray[np.float64], offsets: ArrayLike) -> NDArray[np.float64]:
        """Give a row for each offset and a column for each time: NaN in gaps and off the ends."""
        shifts = np.asarray(offsets, dtype=np.float64)
        rows = np.empty((shifts.size, times.size))
        _interpolate(self.values, times / self.stride, shifts / self.stride, rows)
        return rows


def spread_times(span: float, count: int) -> NDArray[np.float64]:
    """Return up to `count` rising times below `span`, one from each of as many equal stretches.

    Their places within the stretches are irregular, so they cannot keep step with any period.
    """
    count = max(0, min(count, int(span)))
    places = _places(1 << count.bit_length())[:count]
    return places * (span / max(count, 1))


def spread_indices(size: int, count: int) -> NDArray[np.int64]:
    """Return the whole parts of `spread_times`, to index with."""
    return spread_times(size, count).astype(np.int64)


def complete(*blocks: NDArray[np.float64]) -> NDArray[np.bool_]:
    """Mark the columns that hold no NaN in any of the blocks."""
    return np.asarray(~np.isnan(sum(block.sum(axis=0) for block in blocks)))


@cache
def _places(count: int) -> NDArray[np.float64]:
    # The fractional parts of n²φ are as good as random, and the same in every numpy.
    index = np.arange(count, dtype=np.uint64)
    return np.asarray(index + (index * index * np.uint64(0x9E3779B97F4A7C15) >> 40) / 2.0**24)


@njit(cache=True, nogil=True)
def _filter(
    padded: NDArray[np.float64], weights: NDArray[np.float64], stride: int, out: NDArray[np.float64]
) -> None:
    for index in range(out.size):
        total = weight = 0.0
        for k in range(weights.size):
            value = padded[np.uint64(index * stride + k)]
            if value == value:
                total += weights[k] * value
                weight += weights[k]
        # Beside a gap the average would be lopsided, and on a slope therefore wrong.
        out[index] = total / weight if weight > 0.9 else np.nan


@njit(cache=True, nogil=True)
def _interpolate(
    values: NDArray[np.float64],
    times: NDArray[np.float64],
    offsets: NDArray[np.float64],
    out: NDArray[np.float64],
) -> None:
    """Unsigned indices spare numba its check for negative ones."""
    for column in range(times.size):
        for row in range(offsets.size):
            time = times[column] + offsets[row]
            i = int(time)
            u = time - i
            if u == 0 and 0 <= i < values.size:
                out[row, column] = values[np.uint64(i)]
            elif 1 <= i < values.size - 2:
                a, b = values[np.uint64(i - 1)], values[np.uint64(i)]
                c, d = values[np.uint64(i + 1)], values[np.uint64(i + 2)]
                bend = (2 - u) * (a - 2 * b + c) + (1 + u) * (b - 2 * c + d)
                out[row, column] = b + u * (c - b) - u * (1 - u) * bend * (1 / 6)
            else:
                out[row, column] = np.nan
