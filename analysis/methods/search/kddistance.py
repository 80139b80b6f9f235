"""The distances that the searches of the tree are made of, all squared.

*Rough* distances are in the tree's precision and units, a vector at a time. *Exact* ones are
measured in the cloud. A query's *reach* is the rough distance within which its true neighbours
are sure to lie; only candidates within reach need to be measured exactly.

The rough distance from a point to another, or to a node, that lies wholly inside its Theiler
window is infinite.
"""

import numpy as np
from numpy import uint64
from numpy.typing import NDArray

from ..threads import in_parallel, spans
from .cloud import Cloud
from .kdtree import Reals, Tree
from .lanes import WIDTH, Lanes, filled, inlined, kernel, load, maximum, minimum, where


def distances_to(cloud: Cloud, found: NDArray[np.int64]) -> NDArray[np.float64]:
    """Measure from each row to the row found for it: not squared, and infinite for -1."""
    distances = np.empty(len(found))
    in_parallel(lambda span: _measure(cloud, found, distances, *span), spans(len(found), 8192))
    return distances


@kernel
def _measure(
    cloud: Cloud, found: NDArray[np.int64], distances: NDArray[np.float64], start: int, stop: int
) -> None:
    for row in range(start, stop):
        other = found[uint64(row)]
        distances[uint64(row)] = np.sqrt(exact(cloud, row, other)) if other >= 0 else np.inf


@inlined
def exact(cloud: Cloud, row: int, other: int) -> float:
    """Between two points, as a brute force has it: summed in order, with no fused step."""
    square = 0.0
    for c in range(len(cloud.starts)):
        here = cloud.values[uint64(cloud.starts[c] + row * cloud.stride)]
        there = cloud.values[uint64(cloud.starts[c] + other * cloud.stride)]
        square += (here - there) * (here - there)
    return square


@inlined
def point_to_leaf(
    points: Reals, column: int, time: int, tree: Tree, leaf: int, theiler: int
) -> Lanes:
    """From one column of `points` to each point of a leaf."""
    first = leaf * WIDTH
    apart = load(tree.coordinates, (0, first)) - points[0, uint64(column)]
    squares = apart * apart
    for c in range(1, len(points)):
        apart = load(tree.coordinates, (c, first)) - points[uint64(c), uint64(column)]
        squares = squares + apart * apart
    # With the window's start wrapped round to -2**31, one comparison tests both of its ends.
    shifted = load(tree.times, (first,)) - np.int32(np.int64(time) - theiler + 2**31)
    return where(shifted > 2 * theiler - 2**31, squares, np.inf)


@inlined
def point_to_boxes(point: Reals, time: int, tree: Tree, block: int, theiler: int) -> Lanes:
    """From a point, as a column, to each box of a block."""
    boxes = tree.boxes
    squares = filled(load(boxes, (block, 0, 0, 0)), 0)
    for c in range(len(point)):
        low, high = load(boxes, (block, c, 0, 0)), load(boxes, (block, c, 1, 0))
        gaps = minimum(maximum(low, point[c, 0]), high) - point[c, 0]
        squares = squares + gaps * gaps
    first, last = load(tree.periods, (block, 0, 0)), load(tree.periods, (block, 1, 0))
    return where(first < time - theiler, squares, where(last > time + theiler, squares, np.inf))


@inlined
def leaf_to_box(tree: Tree, leaf: int, times: NDArray[np.int32], node: int, theiler: int) -> Lanes:
    """From each point of a leaf to one node's box."""
    coordinates, boxes = tree.coordinates, tree.boxes
    block, lane = uint64(node // WIDTH), uint64(node % WIDTH)
    squares = filled(load(coordinates, (0, 0)), 0)
    for c in range(len(coordinates)):
        values = load(coordinates, (c, leaf * WIDTH))
        gaps = values - minimum(maximum(values, boxes[block, c, 0, lane]), boxes[block, c, 1, lane])
        squares = squares + gaps * gaps
    first, last = tree.periods[block, 0, lane], tree.periods[block, 1, lane]
    if last - first > 2 * theiler:
        return squares
    now = load(times, (leaf * WIDTH,))
    return where(now > first + theiler, squares, where(now < last - theiler, squares, np.inf))


@inlined
def box_to_boxes(boxes: Reals, node: int, block: int) -> Lanes:
    """From one node's box to the box of each node in a block."""
    own_block, own_lane = uint64(node // WIDTH), uint64(node % WIDTH)
    squares = filled(load(boxes, (block, 0, 0, 0)), 0)
    for c in range(boxes.shape[1]):
        above = load(boxes, (block, c, 0, 0)) - boxes[own_block, c, 1, own_lane]
        below = load(boxes, (block, c, 1, 0)) - boxes[own_block, c, 0, own_lane]
        gaps = maximum(above, 0) - minimum(below, 0)
        squares = squares + gaps * gaps
    return squares
