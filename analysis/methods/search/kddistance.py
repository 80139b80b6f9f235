"""The distances that the searches of the tree are made of, all squared.

*Rough* distances are in the tree's precision and units, a vector at a time. *Exact* ones are
measured in the cloud. A query's *reach* is the rough distance within which its true neighbours
are sure to lie; only candidates within reach need to be measured exactly.
"""

import numpy as np
from numpy import uint64
from numpy.typing import NDArray

from ..threads import in_parallel, spans
from .cloud import Cloud, Rows
from .kdtree import Reals, Tree
from .lanes import WIDTH, Lanes, filled, inlined, kernel, load, maximum, minimum, signed, where


def distances_to(cloud: Cloud, rows: Rows, found: NDArray[np.int64]) -> NDArray[np.float64]:
    """Measure from `rows` to the row found for each, not squared; a copy found becomes -1.

    The result has an entry for each of the cloud's rows, infinite where nothing is measured.
    """
    distances = np.full(len(found), np.inf)
    parts = (rows[start:stop] for start, stop in spans(len(rows), 32768))
    in_parallel(lambda part: _measure(cloud, part, found, distances), parts)
    return distances


@kernel
def _measure(
    cloud: Cloud, rows: Rows, found: NDArray[np.int64], distances: NDArray[np.float64]
) -> None:
    for i in range(len(rows)):
        row = rows[i]
        square = exact(cloud, len(cloud.starts), signed(row), found[row]) if found[row] >= 0 else 0
        if square > 0:
            distances[row] = np.sqrt(square)
        else:
            found[row] = -1


@inlined
def exact(cloud: Cloud, dimension: int, row: int, other: int) -> float:
    """Between two points, as a brute force has it: summed in order, with no fused step."""
    square = 0.0
    for c in range(dimension):
        here = cloud.values[uint64(cloud.starts[c] + row * cloud.stride)]
        there = cloud.values[uint64(cloud.starts[c] + other * cloud.stride)]
        square += (here - there) * (here - there)
    return square


@inlined
def point_to_leaf(
    squares: Lanes, axes: range, points: Reals, column: int, coordinates: Reals, first: int
) -> Lanes:
    """From a column of `points` to the leaf at slot `first`: add some axes to `squares`."""
    for c in axes:
        apart = filled(squares, points[uint64(c), uint64(column)]) - load(coordinates, (c, first))
        squares = squares + apart * apart
    return squares


@inlined
def outside_window(
    squares: Lanes, times: NDArray[np.int32], first: int, time: int, theiler: int
) -> Lanes:
    """Make the distances to a leaf's points infinite inside the Theiler window around `time`."""
    # With the window's start wrapped round to -2**31, one comparison tests both of its ends.
    shifted = load(times, (first,)) - np.int32(np.int64(time) - theiler + 2**31)
    return where(shifted > 2 * theiler - 2**31, squares, np.inf)


@inlined
def point_to_boxes(point: Reals, time: int, tree: Tree, block: int, theiler: int) -> Lanes:
    """From a point, as a column, to each box of a block; infinite inside its Theiler window."""
    boxes = tree.boxes
    squares = filled(load(boxes, (block, 0, 0, 0)), 0)
    for c in range(len(point)):
        low, high = load(boxes, (block, c, 0, 0)), load(boxes, (block, c, 1, 0))
        gaps = minimum(maximum(low, point[c, 0]), high) - point[c, 0]
        squares = squares + gaps * gaps
    first, last = load(tree.periods, (block, 0, 0)), load(tree.periods, (block, 1, 0))
    return where(first < time - theiler, squares, where(last > time + theiler, squares, np.inf))


@inlined
def leaf_to_box(
    squares: Lanes, axes: range, coordinates: Reals, first: int, boxes: Reals, block: int, lane: int
) -> Lanes:
    """From the leaf at slot `first` to one box of a block: add some axes to `squares`."""
    for c in axes:
        low = boxes[uint64(block), uint64(c), 0, uint64(lane)]
        high = boxes[uint64(block), uint64(c), 1, uint64(lane)]
        values = load(coordinates, (c, first))
        gaps = values - minimum(maximum(values, low), high)
        squares = squares + gaps * gaps
    return squares


@inlined
def box_to_boxes(boxes: Reals, node: int, dimension: int, block: int) -> Lanes:
    """From one node's box to each box of a block, in the first coordinates."""
    own_block, own_lane = uint64(node // WIDTH), uint64(node % WIDTH)
    squares = filled(load(boxes, (block, 0, 0, 0)), 0)
    for c in range(dimension):
        above = load(boxes, (block, c, 0, 0)) - boxes[own_block, c, 1, own_lane]
        below = load(boxes, (block, c, 1, 0)) - boxes[own_block, c, 0, own_lane]
        gaps = maximum(above, 0) - minimum(below, 0)
        squares = squares + gaps * gaps
    return squares
