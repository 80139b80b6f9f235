"""Walk the tree: a leaf of queries at a time for all points, or one query at a time for a few.

Distances here are squared. A query's *reach* is the rough distance, in the tree's precision,
within which its true neighbours are sure to lie. Only candidates within reach are measured
exactly, from the cloud.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy import uint64
from numpy.typing import NDArray

from . import lanes
from .cloud import Cloud, Rows
from .kdtree import Reals, Tree
from .lanes import (
    WIDTH,
    Lanes,
    aligned,
    bit_count,
    bits,
    filled,
    inlined,
    kernel,
    load,
    lowest_bit,
    maximum,
    minimum,
    smallest,
    store,
    where,
)
from .threads import in_parallel, spans

_DEPTH = 8
_SCANS = 256
_LANE_NUMBERS = np.arange(WIDTH, dtype=np.int32)


class _Packet(NamedTuple):
    """Working memory for the queries of one leaf, each in its lane."""

    least: Reals
    """The least rough distance above zero so far."""
    reach: Reals
    best: NDArray[np.int64]
    """The nearest point among the scans already judged, or -1."""
    stack: NDArray[np.int64]
    scans: Reals
    """The rough distances from one query to one leaf, for each scan not yet judged."""
    scan_least: Reals
    scan_places: NDArray[np.uint32]
    """The query's lane and the leaf's first slot."""
    relevant: NDArray[np.uint32]


class _Shortlist(NamedTuple):
    """Working memory for a single query."""

    point: Reals
    gaps: Reals
    """For each depth, the distances to the boxes not yet entered."""
    blocks: NDArray[np.int64]
    rough: Reals
    rows: Rows
    exact: NDArray[np.float64]
    buckets: NDArray[np.uint32]
    order: NDArray[np.uint32]


def nearest_of_all(
    tree: Tree, cloud: Cloud, query_times: NDArray[np.int32], theiler: int
) -> NDArray[np.int64]:
    """Return the nearest neighbour of each point in the tree, by row; -1 for all other rows."""
    found = np.full(len(cloud.times), -1, np.int64)
    real = tree.coordinates.dtype

    def search(span: tuple[int, int]) -> None:
        packet = _Packet(
            aligned((WIDTH,), real),
            aligned((WIDTH,), real),
            np.empty(WIDTH, np.int64),
            np.empty(_DEPTH * WIDTH, np.int64),
            aligned((_SCANS, WIDTH), real),
            np.empty(_SCANS, real),
            np.empty((_SCANS, 2), np.uint32),
            np.empty(_SCANS, np.uint32),
        )
        _search_leaves(tree, cloud, query_times, theiler, packet, found, *span)

    in_parallel(search, spans(len(tree.rows) // WIDTH, 128))
    return found


def k_nearest_of_some(
    tree: Tree, cloud: Cloud, queries: Rows, k: int, theiler: int
) -> tuple[NDArray[np.int64], NDArray[np.float64]]:
    """Return the k nearest neighbours of any rows of the cloud, and their squared distances."""
    found = np.full((len(queries), k), -1, np.int64)
    squares = np.full((len(queries), k), np.inf)
    # Ties can put every point on the shortlist. Memory that is never touched costs nothing.
    real, room = tree.coordinates.dtype, len(tree.rows) + 2 * WIDTH

    def search(span: tuple[int, int]) -> None:
        shortlist = _Shortlist(
            np.empty((len(cloud.starts), 1), real),
            aligned((_DEPTH, WIDTH), real),
            np.empty(_DEPTH, np.int64),
            aligned((room,), real),
            np.empty(room, np.uint32),
            np.empty(room),
            np.empty(2 * room, np.uint32),
            np.empty(room, np.uint32),
        )
        part = slice(*span)
        _search_points(tree, cloud, queries[part], theiler, shortlist, found[part], squares[part])

    in_parallel(search, spans(len(queries), 1 + 4096 // (8 + k)))
    return found, squares


def squared_distances(cloud: Cloud, found: NDArray[np.int64]) -> NDArray[np.float64]:
    """Measure from each row of the cloud to the row `found` for it; infinite where that is -1."""
    squares = np.empty(len(found))
    in_parallel(lambda span: _measure(cloud, found, squares, *span), spans(len(found), 32768))
    return squares


@kernel
def _measure(
    cloud: Cloud, found: NDArray[np.int64], squares: NDArray[np.float64], start: int, stop: int
) -> None:
    for row in range(start, stop):
        other = found[uint64(row)]
        squares[uint64(row)] = _exact(cloud, row, other) if other >= 0 else np.inf


@inlined
def _exact(cloud: Cloud, row: int, other: int) -> float:
    """The distance as a brute force has it: in float64, summed in order, with no fused step."""
    square = 0.0
    for c in range(len(cloud.starts)):
        here = cloud.values[uint64(cloud.starts[c] + row * cloud.stride)]
        there = cloud.values[uint64(cloud.starts[c] + other * cloud.stride)]
        square += (here - there) * (here - there)
    return square


@inlined
def _scan(
    coordinates: Reals,
    times: NDArray[np.int32],
    first: int,
    points: Reals,
    point: int,
    time: int,
    theiler: int,
) -> Lanes:
    """Rough distances from a column of `points` to a leaf; infinite inside the Theiler window."""
    apart = load(coordinates, (0, first)) - points[0, uint64(point)]
    squares = apart * apart
    for c in range(1, len(coordinates)):
        apart = load(coordinates, (c, first)) - points[uint64(c), uint64(point)]
        squares = squares + apart * apart
    # With the window's start wrapped round to -2**31, one comparison tests both of its ends.
    shifted = load(times, (first,)) - np.int32(time - theiler + 2**31)
    return where(shifted > 2 * theiler - 2**31, squares, np.inf)


# A leaf of queries at a time


@kernel
def _search_leaves(
    tree: Tree,
    cloud: Cloud,
    query_times: NDArray[np.int32],
    theiler: int,
    packet: _Packet,
    found: NDArray[np.int64],
    start: int,
    stop: int,
) -> None:
    coordinates, boxes, stack = tree.coordinates, tree.boxes, packet.stack
    for leaf in range(start, stop):
        home = leaf * WIDTH
        norms = filled(load(packet.reach, (0,)), 0)
        for c in range(len(coordinates)):
            norms = norms + load(coordinates, (c, home)) * load(coordinates, (c, home))
        slack = lanes.sqrt(norms) * tree.margins[1] + tree.margins[2]
        reach = where(norms < np.inf, filled(norms, np.finfo(coordinates.dtype).max), -1)
        store(packet.least, (0,), filled(norms, np.inf))
        for lane in range(WIDTH):
            packet.best[lane] = -1

        # From the home leaf outward: its siblings, then its parent's, and so on to the root.
        stack[0], ancestor, top, scans = leaf, leaf, 1, 0
        while top or ancestor >= 0:
            if top:
                top -= 1
                node = stack[uint64(top)]
                reached = _gaps_to_box(coordinates, home, boxes, node) <= reach
                asking, block, done = bits(reached), tree.children[uint64(node)], 0
                if asking and block < 0:
                    scans = _scan_for(
                        asking,
                        coordinates,
                        tree.times,
                        home,
                        node * WIDTH,
                        query_times,
                        theiler,
                        packet,
                        scans,
                    )
                    radius = lanes.sqrt(load(packet.least, (0,))) * tree.margins[0] + slack
                    reach = minimum(radius * radius, reach)
            else:
                reached = reach > -1
                asking, block, done = 1, ancestor // WIDTH, 1 << ancestor % WIDTH
                ancestor = tree.parents[uint64(block)]
            if asking and block >= 0:
                top = _push_children(
                    boxes, leaf, block, done, lanes.largest(where(reached, reach, 0)), stack, top
                )
            if scans > _SCANS - WIDTH or (top == 0 and ancestor < 0):
                store(packet.reach, (0,), reach)
                _judge(cloud, tree.rows, home, packet, scans)
                scans = 0
        for lane in range(WIDTH):
            if packet.reach[lane] >= 0:
                found[tree.rows[uint64(home + lane)]] = packet.best[lane]


@inlined
def _gaps_to_box(coordinates: Reals, home: int, boxes: Reals, node: int) -> Lanes:
    """Rough distances from each point of a leaf to one node's box."""
    block, lane = uint64(node // WIDTH), uint64(node % WIDTH)
    squares = filled(load(coordinates, (0, home)), 0)
    for c in range(len(coordinates)):
        values = load(coordinates, (c, home))
        gaps = values - minimum(maximum(values, boxes[block, c, 0, lane]), boxes[block, c, 1, lane])
        squares = squares + gaps * gaps
    return squares


@inlined
def _push_children(
    boxes: Reals, leaf: int, block: int, done: int, reach: Any, stack: NDArray[np.int64], top: int
) -> int:
    """Stack the nodes of a block that lie within `reach` of a leaf's box, the closest on top."""
    own_block, own_lane = uint64(leaf // WIDTH), uint64(leaf % WIDTH)
    squares = zeros = filled(load(boxes, (block, 0, 0, 0)), 0)
    for c in range(boxes.shape[1]):
        above = load(boxes, (block, c, 0, 0)) - boxes[own_block, c, 1, own_lane]
        below = load(boxes, (block, c, 1, 0)) - boxes[own_block, c, 0, own_lane]
        gaps = maximum(above, zeros) - minimum(below, zeros)
        squares = squares + gaps * gaps
    close = bits(squares <= reach / 16) & ~done
    queue = bits(squares <= reach) & ~done & ~close | close << WIDTH
    while queue:
        stack[uint64(top)] = block * WIDTH + lowest_bit(queue) % WIDTH
        queue &= queue - 1
        top += 1
    return top


@inlined
def _scan_for(
    asking: int,
    coordinates: Reals,
    times: NDArray[np.int32],
    home: int,
    first: int,
    query_times: NDArray[np.int32],
    theiler: int,
    packet: _Packet,
    scans: int,
) -> int:
    """Scan one leaf for each query in the mask `asking`, and note the outcomes for later."""
    while asking:
        lane = lowest_bit(asking)
        asking &= asking - 1
        time = np.int64(query_times[uint64(home + lane)])
        squares = _scan(coordinates, times, first, coordinates, home + lane, time, theiler)
        least = smallest(squares)
        store(packet.scans, (scans, 0), squares)
        packet.scan_least[uint64(scans)] = least
        packet.scan_places[uint64(scans), 0], packet.scan_places[uint64(scans), 1] = lane, first
        scans += 1
        if least == 0:
            least = smallest(where(squares > 0, squares, np.inf))
        packet.least[lane] = min(packet.least[lane], least)
    return scans


@inlined
def _judge(cloud: Cloud, rows: Rows, home: int, packet: _Packet, scans: int) -> None:
    """Pick the best among the scanned points still within reach. Mostly there is only one."""
    count = 0
    for scan in range(scans):
        packet.relevant[uint64(count)] = scan
        count += packet.scan_least[scan] <= packet.reach[packet.scan_places[scan, 0]]
    for i in range(count):
        noted = packet.relevant[i]
        lane, first = packet.scan_places[noted, 0], packet.scan_places[noted, 1]
        query, best = np.int64(rows[uint64(home + lane)]), packet.best[lane]
        candidates = bits(load(packet.scans, (noted, 0)) <= packet.reach[lane])
        while candidates:
            place = lowest_bit(candidates)
            candidates &= candidates - 1
            row = np.int64(rows[uint64(first + place)])
            if best < 0 and packet.scans[noted, place] > 0:
                best = row
                continue
            square = _exact(cloud, query, row)
            if square > 0:
                to_beat = _exact(cloud, query, best) if best >= 0 else np.inf
                if (square < to_beat) | (square == to_beat) & (row < best):
                    best = row
        packet.best[lane] = best


# One query at a time


@kernel
def _search_points(
    tree: Tree,
    cloud: Cloud,
    queries: Rows,
    theiler: int,
    shortlist: _Shortlist,
    found: NDArray[np.int64],
    squares: NDArray[np.float64],
) -> None:
    point, gaps, blocks, k = shortlist.point, shortlist.gaps, shortlist.blocks, found.shape[1]
    real = point.dtype.type
    for q in range(len(queries)):
        query, norm = np.int64(queries[q]), 0.0
        for c in range(len(point)):
            value = cloud.values[uint64(cloud.starts[c] + query * cloud.stride)]
            point[c, 0] = (value - tree.centre[c]) * tree.scale
            norm += point[c, 0] * point[c, 0]
        slack = real(np.sqrt(norm) * tree.margins[1] + tree.margins[2])
        reach, time = np.finfo(real).max, np.int64(cloud.times[query])

        # Down from the root, always into the nearest box not yet entered.
        depth, block, count, enough = -1, len(tree.boxes) - 1, 0, k
        while block >= 0 or depth >= 0:
            if block >= 0:
                depth += 1
                blocks[uint64(depth)] = block
                store(gaps, (depth, 0), _gaps_to_block(point, tree.boxes, block))
            waiting, block = load(gaps, (depth, 0)), -1
            gap = smallest(waiting)
            if gap <= reach:
                lane = lowest_bit(bits(waiting <= gap))
                store(gaps, (depth, 0), where(load(_LANE_NUMBERS, (0,)) != lane, waiting, np.inf))
                node = blocks[uint64(depth)] * WIDTH + lane
                block = tree.children[uint64(node)]
                if block >= 0:
                    continue
                rough = _scan(tree.coordinates, tree.times, node * WIDTH, point, 0, time, theiler)
                store(shortlist.rough, (count,), rough)
                if k == 1:
                    radius = (
                        np.sqrt(smallest(where(rough > 0, rough, reach))) * tree.margins[0] + slack
                    )
                    reach = min(reach, radius * radius)
                first, candidates = count, bits(rough <= reach)
                while candidates:
                    lane = lowest_bit(candidates)
                    candidates &= candidates - 1
                    shortlist.rough[uint64(count)] = shortlist.rough[uint64(first + lane)]
                    shortlist.rows[uint64(count)] = tree.rows[uint64(node * WIDTH + lane)]
                    count += 1
            else:
                depth -= 1
            if (count > enough and k > 1) or depth < 0:
                if k > 1:
                    radius = (
                        np.sqrt(_kth_bound(shortlist.rough, count, k, reach)) * tree.margins[0]
                        + slack
                    )
                    reach = min(reach, radius * radius)
                count = _drop_beyond(reach, shortlist.rough, shortlist.rows, count)
                enough = count + count // 2
        _rank(cloud, query, shortlist, count, found, squares, q)


@inlined
def _gaps_to_block(point: Reals, boxes: Reals, block: int) -> Lanes:
    """Rough distances from one point to the box of each node in a block."""
    squares = filled(load(boxes, (block, 0, 0, 0)), 0)
    for c in range(len(point)):
        low, high = load(boxes, (block, c, 0, 0)), load(boxes, (block, c, 1, 0))
        gaps = minimum(maximum(low, point[c, 0]), high) - point[c, 0]
        squares = squares + gaps * gaps
    return squares


@inlined
def _kth_bound(rough: Reals, count: int, k: int, reach: Any) -> Any:
    """Return a value little above the kth least distance above zero, or `reach` if too few."""
    high_lanes = filled(load(rough, (0,)), 0)
    store(rough, (count,), high_lanes)
    for i in range(0, count, WIDTH):
        high_lanes = maximum(high_lanes, load(rough, (i,)))
    guess = lanes.largest(high_lanes)
    low, high, half = rough.dtype.type(0), reach, rough.dtype.type(0.5)
    for _ in range(12):
        within = 0
        for i in range(0, count, WIDTH):
            values = load(rough, (i,))
            within += bit_count(bits(where(values > 0, values, np.inf) <= guess))
        low, high = (guess, high) if within < k else (low, guess)
        if high == reach or k <= within <= k + k // 16:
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
def _rank(
    cloud: Cloud,
    query: int,
    shortlist: _Shortlist,
    count: int,
    found: NDArray[np.int64],
    squares: NDArray[np.float64],
    q: int,
) -> None:
    """Measure the shortlist exactly and write its best, in order, to row q of the results."""
    exact, buckets, order, k = shortlist.exact, shortlist.buckets, shortlist.order, found.shape[1]
    farthest = 1e-290
    for i in range(count):
        exact[i] = _exact(cloud, query, np.int64(shortlist.rows[i]))
        farthest = max(farthest, exact[i])

    # Dealing into buckets by distance leaves the insertion sort next to nothing to move.
    per_distance = (2 * count - 1) / farthest
    for i in range(2 * count + 1):
        buckets[i] = 0
    for i in range(count):
        buckets[uint64(int(exact[i] * per_distance) + 1)] += 1
    before = 0
    for i in range(2 * count):
        before += buckets[i]
        buckets[i] = before
    for i in range(count):
        bucket = uint64(int(exact[i] * per_distance))
        order[buckets[bucket]] = i
        buckets[bucket] += 1

    filled_places, row_q = 0, uint64(q)
    for i in range(count):
        square, row = exact[order[i]], shortlist.rows[order[i]]
        if square == 0:
            continue
        place = filled_places
        while place:
            ahead, row_ahead = squares[row_q, uint64(place - 1)], found[row_q, uint64(place - 1)]
            if (ahead < square) | (ahead == square) & (row_ahead < row):
                break
            if place < k:
                squares[row_q, uint64(place)], found[row_q, uint64(place)] = ahead, row_ahead
            place -= 1
        if place < k:
            squares[row_q, uint64(place)], found[row_q, uint64(place)] = square, row
        filled_places = min(filled_places + 1, k)
