"""Build the tree that the neighbour search walks.

Points are halved again and again along their coordinate of greatest variance, until WIDTH are
left: a leaf. Five rounds of halving make one level of the tree, so a node has WIDTH children, and
one vector holds a coordinate of all the points of a leaf or a side of all the boxes of a node.
"""

import math
from functools import partial
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy import uint64
from numpy.typing import NDArray

from ....jit import wait_for_precompiler
from ..threads import in_parallel, spans, thread_count
from . import lanes
from .cloud import MAX_TIME, Cloud, Rows
from .lanes import OCTET, WIDTH, aligned, bit_count, bits, filled, inlined, kernel, load, where

Reals: TypeAlias = NDArray[Any]
"""In the tree's own precision: float32, or float64 where that cannot tell the points apart."""

_Slots: TypeAlias = NDArray[np.int64]
"""A part of the points, or a stack of parts: start, stop, and the side on which they lie."""

MAX_LEVELS = 8

_SMALLEST_JOB = 12288

# For each mask of 8 bits: the lanes whose bit is set, and then the others.
_SET_BITS_FIRST = np.argsort(
    ~np.arange(256)[:, None] >> np.arange(OCTET) & 1, axis=1, kind="stable"
).astype(np.int32)


class Tree(NamedTuple):
    """Block b holds the WIDTH nodes from b * WIDTH on, which are the children of node b - 1.

    Block 0 is the root's. Leaf i is node `first_leaf + i`, and holds the slots from i * WIDTH on.
    """

    coordinates: Reals
    """(coordinate, slot): (value - centre) * scale; infinite for NaN, and in spare slots."""
    rows: Rows
    """The point in each slot."""
    times: NDArray[np.int32]
    boxes: Reals
    """(block, coordinate, low or high, lane): the bounds of node block * WIDTH + lane."""
    periods: NDArray[np.int32]
    """(block, first or last, lane): the same for the times of the node's points."""
    tiny: NDArray[np.bool_]
    """For each leaf, whether its box is little wider than rounding could make it."""
    first_leaf: int
    centre: NDArray[np.float64]
    scale: float
    margins: Reals
    """(a, b, c): if a point at x has a candidate at r, any that is truly as near is found within
    a * r + b * |x| + c. The terms cover rounding in the sum, in the coordinates, and underflow."""


def build_tree(cloud: Cloud, rows: Rows) -> Tree:
    """Arrange some points of a cloud for searching."""
    wait_for_precompiler()
    tree = _build(cloud, rows, np.float32)
    if not _is_blurred(tree, cloud):
        return tree
    del tree
    return _build(cloud, rows, np.float64)


def _build(cloud: Cloud, rows: Rows, real: type[np.floating]) -> Tree:
    dimension, slots = len(cloud.starts), math.ceil(len(rows) / WIDTH) * WIDTH
    # Every level above the leaves has room for all its nodes, used or not.
    upper_blocks, room = 0, WIDTH**2
    while room < slots:
        upper_blocks, room = upper_blocks * WIDTH + 1, room * WIDTH
    blocks = upper_blocks + math.ceil(slots / WIDTH**2)
    centre, scale, margins = _frame(cloud, rows, real)

    # Each halving moves its points to the other of two sides. Rows an odd number of leaves long
    # keep the coordinates of one point from competing for the same place in the cache.
    coordinates = aligned((2, dimension, slots | WIDTH), real)
    members = aligned((2, slots), np.uint32)
    members[0, : len(rows)], members[0, len(rows) :] = rows, rows[-1]
    coordinates[0, :, len(rows) :] = np.inf
    copy = partial(_copy_in, cloud, rows, centre, scale, coordinates[0])
    in_parallel(lambda span: copy(*span), spans(len(rows), _SMALLEST_JOB))

    tree = Tree(
        coordinates=coordinates[0],
        rows=members[0],
        times=aligned((slots,), np.int32),
        boxes=aligned((blocks, dimension, 2, WIDTH), real),
        periods=np.zeros((blocks, 2, WIDTH), np.int32),
        tiny=np.empty(slots // WIDTH, np.bool_),
        first_leaf=upper_blocks * WIDTH,
        centre=centre,
        scale=scale,
        margins=margins,
    )
    # A block's spare lanes keep these inside-out bounds, which nothing can reach.
    tree.boxes[:, :, 0], tree.boxes[:, :, 1], tree.periods[:, 0] = np.inf, -np.inf, MAX_TIME
    _divide_into_leaves(coordinates, members, cloud.times, tree)
    _enclose_blocks(tree.boxes, tree.periods)
    return tree


def _frame(
    cloud: Cloud, rows: Rows, real: type[np.floating]
) -> tuple[NDArray[np.float64], float, Reals]:
    """Choose the tree's centre, scale and margins."""
    dimension, precision = len(cloud.starts), np.finfo(real)
    summing, underflow = 1 + (dimension + 8) * precision.eps, math.sqrt(dimension * precision.tiny)
    if real is np.float64:
        return np.zeros(dimension), 1.0, np.array([summing, 0, underflow], real)
    # A median, since float32 is finest near zero and a spike must not drag the rest away.
    sample = np.sort(cloud.take(rows[:: len(rows) // 32 + 1]), axis=1)
    centre = np.fmin(sample[:, sample.shape[1] // 2], cloud.largest)
    # As large as sums of squares allow, which leaves the most room above underflow.
    scale = 2.0**40 / (cloud.largest or 1.0)
    return centre, scale, np.array([summing, 2.5 * precision.eps, underflow], real)


def _divide_into_leaves(
    coordinates: Reals, members: Rows, times: NDArray[np.int32], tree: Tree
) -> None:
    # Parts above this size are halved only once, so that the threads can share the halves.
    slots, threads = len(tree.rows), thread_count()
    share = slots if threads == 1 else max(_SMALLEST_JOB, slots // (2 * threads))

    def divide(part: _Slots) -> _Slots:
        pending = np.empty((64, 3), np.int64)
        pending[0] = part
        once = part[1] - part[0] > share
        return pending[: _divide(coordinates, members, times, tree, pending, once)]

    parts = [np.array([0, slots, 0], np.int64)]
    while parts:
        parts.sort(key=lambda part: part[0] - part[1])  # The longest first.
        parts = [part for halves in in_parallel(divide, parts) for part in halves]


def _is_blurred(tree: Tree, cloud: Cloud) -> bool:
    """Say whether many leaves hold points that differ, but by little more than their rounding."""
    tiny = np.flatnonzero(tree.tiny)
    # Such points are compared pair by pair, at a quadratic cost.
    bearable = 8 * math.sqrt(len(tree.rows)) / WIDTH
    if len(tiny) <= bearable:
        return False
    step = len(tiny) // 64 + 1
    points = cloud.take(tree.rows.reshape(-1, WIDTH)[tiny[::step]])
    differing = (np.abs(points - points[:, :, :1]) > 0).any(axis=(0, 2))
    return bool(step * differing.sum() > bearable)


@kernel
def _copy_in(
    cloud: Cloud,
    rows: Rows,
    centre: NDArray[np.float64],
    scale: float,
    coordinates: Reals,
    start: int,
    stop: int,
) -> None:
    for c in range(len(centre)):
        first, middle = cloud.starts[c], centre[c]
        for i in range(start, stop):
            value = cloud.values[uint64(first + rows[uint64(i)] * cloud.stride)]
            coordinates[c, uint64(i)] = (value - middle) * scale if value == value else np.inf


@kernel
def _divide(
    coordinates: Reals,
    members: Rows,
    times: NDArray[np.int32],
    tree: Tree,
    pending: _Slots,
    once: bool,
) -> int:
    """Halve `pending[0]`, once or down to its leaves; return how many parts are left there."""
    count = 1
    while count:
        count -= 1
        start, stop, side = pending[count, 0], pending[count, 1], pending[count, 2]
        if stop - start == WIDTH:
            _finish_leaf(coordinates, members, times, tree, side, start)
            continue
        # Cut between whole nodes of the highest level that fits.
        node = WIDTH
        while node * WIDTH < stop - start:
            node *= WIDTH
        middle = start + ((stop - start + node) >> lanes.lowest_bit(2 * node)) * node
        _halve(coordinates, members, side, start, middle, stop)
        pending[count, 0], pending[count, 1], pending[count, 2] = middle, stop, 1 - side
        count += 1
        pending[count, 0], pending[count, 1], pending[count, 2] = start, middle, 1 - side
        count += 1
        if once:
            break
    return count


@inlined
def _halve(
    coordinates: Reals, members: Rows, side: int, start: int, middle: int, stop: int
) -> None:
    """Move points to the other side, with the lowest along the widest axis before `middle`."""
    axis = _widest_axis(coordinates, side, start, stop)
    low, high, spare = _median_band(coordinates, side, axis, start, middle, stop)
    left, right = start, stop - OCTET
    for i in range(start, stop, OCTET):
        keys = lanes.load_octet(coordinates, (side, axis, i))
        lower = bits(keys <= low)
        tied = bits(keys <= high) & ~lower if spare else 0
        while tied and spare:
            lower |= tied & -tied
            tied &= tied - 1
            spare -= 1
        # Write all eight at both ends: those at the wrong end are overwritten by the next.
        order = lanes.load_octet(_SET_BITS_FIRST, (lower, 0))
        for c in range(coordinates.shape[1]):
            moved = lanes.permuted(lanes.load_octet(coordinates, (side, c, i)), order)
            lanes.store(coordinates, (1 - side, c, left), moved)
            lanes.store(coordinates, (1 - side, c, right), moved)
        names = lanes.permuted(lanes.load_octet(members, (side, i)), order)
        lanes.store(members, (1 - side, left), names)
        lanes.store(members, (1 - side, right), names)
        left += bit_count(lower)
        right -= OCTET - bit_count(lower)


@inlined
def _widest_axis(coordinates: Reals, side: int, start: int, stop: int) -> int:
    """The coordinate of greatest variance, judged from one vector in 17 where there are many."""
    step = WIDTH * min(1 + (stop - start) // 512, 17)
    share = coordinates.dtype.type(1 / (WIDTH * len(range(start, stop, step))))
    widest, most = 0, -1.0
    for c in range(coordinates.shape[1]):
        # Unused slots, which are infinite, gather at one end.
        origin = min(coordinates[side, c, start], coordinates[side, c, stop - 1])
        sums = squares = filled(load(coordinates, (side, c, start)), 0)
        for i in range(start, stop, step):
            offsets = load(coordinates, (side, c, i)) - origin
            offsets = where(offsets < np.inf, offsets, 0)
            sums, squares = sums + offsets, squares + offsets * offsets
        spread = lanes.total(squares) - lanes.total(sums) * share * lanes.total(sums)
        if spread > most:
            widest, most = c, spread
    return widest


@inlined
def _median_band(
    coordinates: Reals, side: int, axis: int, start: int, middle: int, stop: int
) -> tuple[Any, Any, int]:
    """Return (low, high, spare): the keys up to `low` and `spare` more up to `high` fill the half.

    The band is narrowed by interpolation, counting the keys below each guess. It need not
    close, since boxes are drawn around the points afterwards, wherever they went.
    """
    real = coordinates.dtype.type
    low, high = real(-np.inf), lanes.ceiling(coordinates)
    wanted, below, within = middle - start, 0, stop - start
    least, stalled = low, True
    while within - below > (stop - start) // 64:
        if stalled:
            lows = filled(load(coordinates, (side, axis, start)), high)
            highs = filled(lows, low)
            for i in range(start, stop, WIDTH):
                keys = load(coordinates, (side, axis, i))
                lows = lanes.minimum(lows, where(keys > low, keys, high))
                highs = lanes.maximum(highs, where(keys <= high, keys, low))
            least, high = lanes.smallest(lows), lanes.largest(highs)
            if least >= high:
                break
        guess = least + (high - least) * (real(wanted - below + 1) / real(within - below + 2))
        guess = guess if guess < high else least
        count = 0
        for i in range(start, stop, WIDTH):
            count += bit_count(bits(load(coordinates, (side, axis, i)) <= guess))
        if count == wanted:
            return guess, guess, 0
        stalled = not below < count < within
        if count < wanted:
            low, least, below = guess, guess, count
        else:
            high, within = guess, count
    return low, high, wanted - below


@inlined
def _finish_leaf(
    coordinates: Reals, members: Rows, times: NDArray[np.int32], tree: Tree, side: int, start: int
) -> None:
    """Bring a leaf to side 0, which is the tree's, and note its bounds in space and time."""
    node = tree.first_leaf + start // WIDTH
    block, lane = uint64(node // WIDTH), uint64(node % WIDTH)
    lanes.store(members, (0, start), load(members, (side, start)))
    for slot in range(start, start + WIDTH):
        tree.times[uint64(slot)] = times[members[0, uint64(slot)]]
    tree.periods[block, 0, lane] = lanes.smallest(load(tree.times, (start,)))
    tree.periods[block, 1, lane] = lanes.largest(load(tree.times, (start,)))
    width = size = coordinates.dtype.type(0)
    for c in range(coordinates.shape[1]):
        values = load(coordinates, (side, c, start))
        lanes.store(coordinates, (0, c, start), values)
        low, high = lanes.smallest(values), lanes.largest(where(values < np.inf, values, -np.inf))
        tree.boxes[block, c, 0, lane], tree.boxes[block, c, 1, lane] = low, high
        width, size = max(width, high - low), max(size, max(high, -low))
    tree.tiny[uint64(start // WIDTH)] = width < 4 * (tree.margins[1] * size + tree.margins[2])


@kernel
def _enclose_blocks(boxes: Reals, periods: NDArray[np.int32]) -> None:
    """From the leaves up, give each node the bounds of its block of children."""
    for block in range(len(boxes) - 1, 0, -1):
        above, lane = uint64((block - 1) // WIDTH), uint64((block - 1) % WIDTH)
        periods[above, 0, lane] = lanes.smallest(load(periods, (block, 0, 0)))
        periods[above, 1, lane] = lanes.largest(load(periods, (block, 1, 0)))
        for c in range(boxes.shape[1]):
            boxes[above, c, 0, lane] = lanes.smallest(load(boxes, (block, c, 0, 0)))
            boxes[above, c, 1, lane] = lanes.largest(load(boxes, (block, c, 1, 0)))
