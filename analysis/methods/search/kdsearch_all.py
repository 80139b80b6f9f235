"""Find the nearest neighbour of every point in the tree, a whole leaf of queries at a time.

The queries of a leaf lie close together and need much the same boxes, so they walk the tree as
one packet, each in its lane. Scans are only noted on the way, and judged at the end, when each
query's reach is final: that keeps unpredictable branches out of the inner loop.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy import uint64
from numpy.typing import NDArray

from ..threads import in_parallel, spans
from . import lanes
from .cloud import Cloud, Rows
from .kddistance import box_to_boxes, exact, leaf_to_box, point_to_leaf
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

_SCANS = 256


class _Packet(NamedTuple):
    """Working memory for the queries of one leaf."""

    least: Reals
    """Each query's least rough distance above zero so far."""
    reach: Reals
    best: NDArray[np.int64]
    """Each query's nearest point among the scans already judged, or -1."""
    stack: NDArray[np.int64]
    scans: Reals
    """The rough distances from one query to one leaf, for each scan not yet judged."""
    scan_least: Reals
    scan_places: NDArray[np.uint32]
    """The query's lane, and the leaf."""
    relevant: NDArray[np.uint32]


def nearest_of_all(
    tree: Tree, cloud: Cloud, query_times: NDArray[np.int32], theiler: int
) -> NDArray[np.int64]:
    """Return the nearest neighbour of each of the cloud's rows; -1 if it is not in the tree.

    `query_times` says, for each slot, where the Theiler window of its query lies.
    """
    found = np.full(len(cloud.times), -1, np.int64)
    real = tree.coordinates.dtype

    def search(span: tuple[int, int]) -> None:
        packet = _Packet(
            least=np.empty(WIDTH, real),
            reach=np.empty(WIDTH, real),
            best=np.empty(WIDTH, np.int64),
            stack=np.empty(MAX_LEVELS * WIDTH, np.int64),
            scans=aligned((_SCANS, WIDTH), real),
            scan_least=np.empty(_SCANS, real),
            scan_places=np.empty((_SCANS, 2), np.uint32),
            relevant=np.empty(_SCANS, np.uint32),
        )
        _search_leaves(tree, cloud, query_times, theiler, packet, found, *span)

    in_parallel(search, spans(len(tree.rows) // WIDTH, 128))
    return found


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
    for home in range(start, stop):
        norms = filled(load(coordinates, (0, 0)), 0)
        for c in range(len(coordinates)):
            values = load(coordinates, (c, home * WIDTH))
            norms = norms + values * values
        slack = lanes.sqrt(norms) * tree.margins[1] + tree.margins[2]
        # The last leaf's unused slots reach nothing.
        reach = where(norms < np.inf, filled(norms, np.finfo(coordinates.dtype).max), -1)
        store(packet.least, (0,), filled(norms, np.inf))
        for lane in range(WIDTH):
            packet.best[lane] = -1

        # From the home leaf outward: its siblings, then its parent's, and so on to the root.
        stack[0], ancestor = home, home
        top, scans = signed(1), signed(0)
        while top or ancestor >= 0:
            if top:
                top -= 1
                node = stack[uint64(top)]
                asking = leaf_to_box(tree, home, query_times, node, theiler) <= reach
                block, done = tree.children[uint64(node)], signed(0)
                if bits(asking) and block < 0:
                    scans = _scan(
                        tree, home, bits(asking), query_times, node, theiler, packet, scans
                    )
                    radius = lanes.sqrt(load(packet.least, (0,))) * tree.margins[0] + slack
                    reach = lanes.minimum(radius * radius, reach)
            else:
                asking = reach > 0
                block, done = ancestor // WIDTH, 1 << ancestor % WIDTH
                ancestor = tree.parents[uint64(block)]
            if bits(asking) and block >= 0:
                widest = lanes.largest(where(asking, reach, 0))
                top = _push_children(boxes, home, widest, block, done, stack, top)
            if scans > _SCANS - WIDTH or (top == 0 and ancestor < 0):
                store(packet.reach, (0,), reach)
                _judge(cloud, tree.rows, home, packet, scans)
                scans = signed(0)
        for lane in range(WIDTH):
            if packet.reach[lane] >= 0:
                found[tree.rows[uint64(home * WIDTH + lane)]] = packet.best[lane]


@inlined
def _push_children(
    boxes: Reals, home: int, reach: Any, block: int, done: int, stack: NDArray[np.int64], top: int
) -> int:
    """Stack the nodes of a block within reach of the home leaf, except the mask `done`."""
    gaps, real = box_to_boxes(boxes, home, block), boxes.dtype.type
    waiting = bits(gaps <= reach) & ~done
    # The closest end on top, since they are the likeliest to shorten the reach. Two classes do,
    # unless a query has no neighbour yet: along a drifting signal the order then matters greatly.
    inner, lost = reach * real(1 / 16), reach == np.finfo(real).max
    while waiting:
        queue = waiting & ~bits(gaps < inner)
        waiting &= ~queue
        inner = lanes.largest(where(gaps < inner, gaps, 0)) if lost else real(0)
        while queue:
            stack[uint64(top)] = block * WIDTH + lowest_bit(queue)
            queue &= queue - 1
            top += 1
    return top


@inlined
def _scan(
    tree: Tree,
    home: int,
    asking: int,
    times: NDArray[np.int32],
    leaf: int,
    theiler: int,
    packet: _Packet,
    scans: int,
) -> int:
    """Scan a leaf for each query in the mask `asking`; return how many scans are now noted."""
    while asking:
        lane = lowest_bit(asking)
        asking &= asking - 1
        slot, note = home * WIDTH + lane, uint64(scans)
        rough = point_to_leaf(tree.coordinates, slot, times[uint64(slot)], tree, leaf, theiler)
        least = lanes.smallest(rough)
        store(packet.scans, (note, 0), rough)
        packet.scan_least[note] = least
        packet.scan_places[note, 0], packet.scan_places[note, 1] = lane, leaf
        scans += 1
        if least == 0:
            least = lanes.smallest(where(rough > 0, rough, np.inf))
        packet.least[lane] = min(packet.least[lane], least)
    return scans


@inlined
def _judge(cloud: Cloud, rows: Rows, home: int, packet: _Packet, scans: int) -> None:
    """Pick each query's best among the scanned points that are still within its reach."""
    count = 0
    for scan in range(scans):
        packet.relevant[uint64(count)] = scan
        count += packet.scan_least[scan] <= packet.reach[packet.scan_places[scan, 0]]
    for i in range(count):
        note = packet.relevant[i]
        lane, first = packet.scan_places[note, 0], packet.scan_places[note, 1] * WIDTH
        candidates = bits(load(packet.scans, (note, 0)) <= packet.reach[lane])
        query, best = signed(rows[uint64(home * WIDTH + lane)]), packet.best[lane]
        if best < 0 and packet.scan_least[note] > 0:
            # Mostly there is just this one, and it need not be measured at all.
            best = signed(rows[uint64(first + lowest_bit(candidates))])
            candidates &= candidates - 1
        to_beat = exact(cloud, query, best) if candidates and best >= 0 else np.inf
        while candidates:
            row = signed(rows[uint64(first + lowest_bit(candidates))])
            candidates &= candidates - 1
            square = exact(cloud, query, row)
            better = (square > 0) & ((square < to_beat) | (square == to_beat) & (row < best))
            best = row if better else best
            to_beat = square if better else to_beat
        packet.best[lane] = best
