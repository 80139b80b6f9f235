"""Thin out points that occur many times, as those of coarsely digitised signals do.

Ties go to the lower index, so of all the copies of a point a query wants only the first k
outside its Theiler window. Those are among the first k of all, the ones up to two windows after
them, and the next k: no window covers both an early and a late one. The rest are never needed.
"""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy import uint64
from numpy.typing import NDArray

from .cloud import MAX_TIME, Cloud, Rows
from .lanes import kernel

_COPIES_WORTH_THINNING = 2
_MIXER = uint64(0x9E3779B97F4A7C15)


class Thinned(NamedTuple):
    kept: Rows
    originals: Rows
    """For each of the cloud's rows: its first copy if it was dropped, or else the row itself.
    Empty if nothing was thinned."""
    query_times: NDArray[np.int32]
    """The cloud's times, but outside everybody's window for the originals of dropped points."""


def thinned(cloud: Cloud, rows: Rows, k: int, theiler: int) -> Thinned:
    """Keep those of `rows` that may be among somebody's k nearest neighbours."""
    # Among s points drawn from n, with g copies of each, s * s * (g - 1) / (2 * n) pairs match.
    weights = np.sqrt(np.pi + np.arange(len(cloud.starts)))
    sample = np.sort((weights[:, None] * cloud.take(rows[_sample(len(rows))])).sum(axis=0))
    repeats = np.count_nonzero(sample[1:] == sample[:-1])
    if 2 * len(rows) * repeats < _COPIES_WORTH_THINNING * len(sample) ** 2:
        return Thinned(rows, rows[:0], cloud.times)
    table = np.full(1 << (2 * len(rows)).bit_length(), -1, np.int32)
    # For each group: its first row, how many early and late copies it has, the last early time.
    groups = np.empty((len(rows), 3), np.int32)
    everyone = np.arange(len(cloud.times), dtype=np.uint32)
    result = Thinned(np.empty_like(rows), everyone, cloud.times.copy())
    patterns = (cloud.values + 0.0).view(uint64)  # Adding zero turns -0.0 into 0.0.
    kept = _thin(cloud, patterns, rows, k, theiler, table, groups, result)
    return result._replace(kept=result.kept[:kept])


@kernel
def hand_on(
    originals: Rows,
    times: NDArray[np.int32],
    theiler: int,
    found: NDArray[np.int64],
    distances: NDArray[np.float64],
    too_soon: Rows,
) -> int:
    """Give dropped points their original's answer. List and count those whose window it is in."""
    count = 0
    for row in range(len(originals)):
        original = originals[row]
        answer = found[row] = found[original]
        distances[row] = distances[original]
        if answer >= 0 and abs(times[uint64(answer)] - times[row]) <= theiler:
            too_soon[uint64(count)] = row
            count += 1
    return count


@lru_cache(maxsize=64)
def _sample(count: int) -> NDArray[np.int64]:
    size = min(count, 3 * math.isqrt(count))
    return np.random.default_rng(0).choice(count, size, replace=False, shuffle=False)


@kernel
def _thin(
    cloud: Cloud,
    patterns: NDArray[np.uint64],
    rows: Rows,
    k: int,
    theiler: int,
    table: NDArray[np.int32],
    groups: NDArray[np.int32],
    result: Thinned,
) -> int:
    """Fill `result`, finding each point's group of copies in a hash table. Return how many stay."""
    starts, stride, last_place = cloud.starts, cloud.stride, uint64(len(table) - 1)
    kept = group_count = 0
    for i in range(len(rows)):
        row, code = rows[i], uint64(0)
        for c in range(len(starts)):
            code ^= patterns[uint64(starts[c] + row * stride)]
            code = (code ^ code >> uint64(32)) * _MIXER
        place = code >> uint64(32) & last_place
        while table[place] >= 0:
            original, differences = groups[uint64(table[place]), 0], uint64(0)
            for c in range(len(starts)):
                here = patterns[uint64(starts[c] + row * stride)]
                differences |= here ^ patterns[uint64(starts[c] + original * stride)]
            if not differences:
                break
            place = place + uint64(1) & last_place
        if table[place] < 0:
            table[place] = group_count
            groups[group_count, 0], groups[group_count, 1], groups[group_count, 2] = row, 0, 0
            group_count += 1
        group, time = uint64(table[place]), cloud.times[row]
        original, counted, latest_early = groups[group, 0], groups[group, 1], groups[group, 2]
        if counted == 2 * k:
            result.originals[row], result.query_times[uint64(original)] = original, -MAX_TIME - 1
            continue
        groups[group, 1] += (counted < k) | (time > latest_early + 2 * theiler)
        groups[group, 2] = max(latest_early, time) if counted < k else latest_early
        result.kept[uint64(kept)] = row
        kept += 1
    return kept
