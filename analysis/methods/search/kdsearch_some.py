"""Find the k nearest neighbours of some points, one query at a time.

Every point met within reach goes on a shortlist, in no order. Whenever that has grown by half,
the reach shrinks to about its kth entry. This is several times quicker than a heap.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy import uint64
from numpy.typing import NDArray

from ..threads import in_parallel, spans
from . import lanes
from .cloud import Cloud, Rows
from .kddistance import exact, outside_window, point_to_boxes, point_to_leaf
from .kdtree import MAX_LEVELS, Reals, Tree
from .lanes import (
    WIDTH,
    aligned,
    bits,
    filled,
    inlined,
    kernel,
    load,
    lowest_bit,
    signed,
    store,
    where,
)

_LANE_NUMBERS = np.arange(WIDTH, dtype=np.int32)


class _Walk(NamedTuple):
    """Working memory for one query."""

    point: Reals
    blocks: NDArray[np.int64]
    """For each depth, the block being visited."""
    gaps: Reals
    """For each depth, the rough distances to the boxes not yet entered."""
    rows: Rows
    """The shortlist."""
    rough: Reals
    squares: NDArray[np.float64]
    buckets: NDArray[np.uint32]
    order: NDArray[np.uint32]


def k_nearest_of_some(
    tree: Tree, cloud: Cloud, queries: Rows, k: int, theiler: int
) -> tuple[NDArray[np.int64], NDArray[np.float64]]:
    """Return the k nearest neighbours of any rows of the cloud, and the distances to them."""
    found = np.full((len(queries), k), -1, np.int64)
    squares = np.full((len(queries), k), np.inf)
    # Ties can put every point on the shortlist. Memory that is never touched costs nothing.
    real, room = tree.coordinates.dtype, len(tree.rows) + WIDTH

    def search(span: tuple[int, int]) -> None:
        walk = _Walk(
            point=np.empty((len(cloud.starts), 1), real),
            blocks=np.empty(MAX_LEVELS, np.int64),
            gaps=aligned((MAX_LEVELS, WIDTH), real),
            rows=np.empty(room, np.uint32),
            rough=np.empty(room, real),
            squares=np.empty(room),
            buckets=np.empty(2 * room, np.uint32),
            order=np.empty(room, np.uint32),
        )
        part = slice(*span)
        _search_points(tree, cloud, queries[part], theiler, walk, found[part], squares[part])

    in_parallel(search, spans(len(queries), 1 + 16384 // (8 + k)))
    return found, np.sqrt(squares, out=squares)


@kernel
def _search_points(
    tree: Tree,
    cloud: Cloud,
    queries: Rows,
    theiler: int,
    walk: _Walk,
    found: NDArray[np.int64],
    squares: NDArray[np.float64],
) -> None:
    point, k, real = walk.point, found.shape[1], walk.point.dtype.type
    axes = range(len(point))
    for q in range(len(queries)):
        query, norm = signed(queries[q]), 0.0
        for c in range(len(point)):
            value = cloud.values[uint64(cloud.starts[c] + query * cloud.stride)]
            point[c, 0] = (value - tree.centre[c]) * tree.scale
            norm += point[c, 0] * point[c, 0]
        slack = real(np.sqrt(norm) * tree.margins[1] + tree.margins[2])
        reach, time = lanes.ceiling(point), cloud.times[query]

        # Down from the root, always into the nearest box not yet entered.
        depth, block, count, enough = signed(-1), signed(0), signed(0), k
        while block >= 0 or depth >= 0:
            if block >= 0:
                depth += 1
                walk.blocks[uint64(depth)] = block
                store(walk.gaps, (depth, 0), point_to_boxes(point, time, tree, block, theiler))
            node = _next_node(walk.blocks, walk.gaps, depth, reach)
            block = node + 1 if 0 <= node < tree.first_leaf else -1
            if node < 0:
                depth -= 1
            elif block < 0:
                first = (node - tree.first_leaf) * WIDTH
                rough = filled(load(walk.gaps, (0, 0)), 0)
                rough = point_to_leaf(rough, axes, point, signed(0), tree.coordinates, first)
                rough = outside_window(rough, tree.times, first, time, theiler)
                if k == 1:
                    least = lanes.smallest(where(rough > 0, rough, reach))
                    reach = _shortened(reach, least, tree.margins[0], slack)
                count = _shortlist(rough, reach, tree.rows, first, walk.rough, walk.rows, count)
            if k > 1 and (count > enough or depth < 0):
                reach = _shortened(reach, _kth(walk.rough, count, k, reach), tree.margins[0], slack)
            if count > enough or depth < 0:
                count = _drop_beyond(reach, walk.rough, walk.rows, count)
                enough = count + count // 2 + 4

        for i in range(count):
            walk.squares[i] = exact(cloud, len(point), query, signed(walk.rows[i]))
        _sort_roughly(walk.squares, count, walk.buckets, walk.order)
        _keep_best(walk.rows, walk.squares, walk.order, count, found[q], squares[q])


@inlined
def _next_node(blocks: NDArray[np.int64], gaps: Reals, depth: int, reach: Any) -> int:
    """Take the nearest node not yet entered at this depth; -1 if none is within reach."""
    waiting = load(gaps, (depth, 0))
    gap = lanes.smallest(waiting)
    if gap > reach:
        return -1
    lane = lowest_bit(bits(waiting <= gap))
    store(gaps, (depth, 0), where(load(_LANE_NUMBERS, (0,)) != lane, waiting, np.inf))
    return signed(blocks[uint64(depth)] * WIDTH + lane)


@inlined
def _shortened(reach: Any, rough: Any, margin: Any, slack: Any) -> Any:
    """The reach, once it is known that enough neighbours lie within a rough distance."""
    radius = np.sqrt(rough) * margin + slack
    return min(reach, radius * radius)


@inlined
def _shortlist(
    scan: lanes.Lanes, reach: Any, tree_rows: Rows, slot: int, rough: Reals, rows: Rows, count: int
) -> int:
    """Append the points of a leaf that are within reach, and return the new count."""
    first, candidates = count, bits(scan <= reach)
    store(rough, (first,), scan)
    while candidates:
        lane = lowest_bit(candidates)
        candidates &= candidates - 1
        rough[uint64(count)] = rough[uint64(first + lane)]
        rows[uint64(count)] = tree_rows[uint64(slot + lane)]
        count += 1
    return count


@inlined
def _kth(rough: Reals, count: int, k: int, reach: Any) -> Any:
    """Return a value at or a little above the kth least above zero, or `reach` if too few."""
    highest = filled(load(rough, (0,)), 0)
    store(rough, (count,), highest)
    for i in range(0, count, WIDTH):
        highest = lanes.maximum(highest, load(rough, (i,)))
    guess = lanes.largest(highest)
    low, high, half = rough.dtype.type(0), reach, rough.dtype.type(0.5)
    for _ in range(12):
        within = 0
        for i in range(0, count, WIDTH):
            values = load(rough, (i,))
            within += lanes.bit_count(bits(where(values > 0, values, np.inf) <= guess))
        low, high = (guess, high) if within < k else (low, guess)
        if low >= lanes.largest(highest) or k <= within <= k + k // 16:
            break
        guess = (low + high) * half
    return high


@inlined
def _drop_beyond(reach: Any, rough: Reals, rows: Rows, count: int) -> int:
    kept = 0
    for i in range(count):
        value = rough[i]
        rough[uint64(kept)], rows[uint64(kept)] = value, rows[i]
        kept += value <= reach
    return kept


@inlined
def _sort_roughly(
    squares: NDArray[np.float64], count: int, buckets: NDArray[np.uint32], order: NDArray[np.uint32]
) -> None:
    """Deal into twice as many buckets as there are values, which leaves few out of order."""
    farthest = 1e-290
    for i in range(count):
        farthest = max(farthest, squares[i])
    per_square = (2 * count - 1) / farthest
    for i in range(2 * count + 1):
        buckets[i] = 0
    for i in range(count):
        buckets[uint64(signed(squares[i] * per_square) + 1)] += 1
    before = 0
    for i in range(2 * count):
        before += buckets[i]
        buckets[i] = before
    for i in range(count):
        bucket = uint64(signed(squares[i] * per_square))
        order[buckets[bucket]] = i
        buckets[bucket] += 1


@inlined
def _keep_best(
    rows: Rows,
    squares: NDArray[np.float64],
    order: NDArray[np.uint32],
    count: int,
    best_rows: NDArray[np.int64],
    best_squares: NDArray[np.float64],
) -> None:
    """Sort the shortlist into the results by insertion: by distance, then by row, without zeros."""
    k, kept = len(best_rows), 0
    for i in range(count):
        square, row = squares[order[i]], rows[order[i]]
        if square == 0:
            continue
        place = kept
        while place:
            square_ahead, row_ahead = best_squares[uint64(place - 1)], best_rows[uint64(place - 1)]
            if (square_ahead < square) | (square_ahead == square) & (row_ahead < row):
                break
            if place < k:
                best_squares[uint64(place)], best_rows[uint64(place)] = square_ahead, row_ahead
            place -= 1
        if place < k:
            best_squares[uint64(place)], best_rows[uint64(place)] = square, row
        kept += kept < k
