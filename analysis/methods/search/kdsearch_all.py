"""Find the nearest neighbour of every point in the tree, a whole leaf of queries at a time.

The queries of a leaf lie close together and need much the same boxes, so they walk the tree as
one packet, each in its lane. A scan that comes within its query's reach is only noted. The notes
shorten the reaches after each block, and are judged at the end: so no scan waits for the last.

One walk can answer in several dimensions, since a distance in m + 1 is that in m and one more
term. Each is a *layer*: layer 0 takes the first `lowest` coordinates, layer 1 one more, and so on.
"""

import math
from functools import cache
from typing import Any, TypeAlias

import numpy as np
from numpy import uint64
from numpy.typing import NDArray

from ..threads import in_parallel, spans
from . import lanes
from .cloud import Cloud, Rows
from .kddistance import box_to_boxes, exact, leaf_to_box, outside_window, point_to_leaf
from .kdtree import MAX_LEVELS, Reals, Tree
from .lanes import WIDTH, bits, filled, inlined, kernel, load, lowest_bit, signed, store, where

MAX_LAYERS = 8

_NOTES_TO_JUDGE = 128
_LEAVES_A_TRIAL = 64
_NO_LIMIT = 2**62

_Job: TypeAlias = tuple[Reals, int, int, int]
"""The tree's coordinates, the first slot of the queries' leaf, `lowest`, and how many layers."""


def nearest_of_all(
    tree: Tree, cloud: Cloud, lowest: int, query_times: NDArray[np.int32], theiler: int
) -> NDArray[np.int32]:
    """Give each row's nearest neighbour, as (layer, row), up to the cloud's own dimension.

    Rows that are not in the tree get -1, and one that has only copies of itself to choose from
    may get one of them. `query_times` says, for each slot, where its Theiler window lies.
    """
    found = np.full((len(cloud.starts) - lowest + 1, len(cloud.times)), -1, np.int32)

    def search(span: tuple[int, int]) -> None:
        _search(tree, cloud, query_times, theiler, _packet(tree), found, (*span, 1), _NO_LIMIT)

    in_parallel(search, spans(len(tree.rows) // WIDTH, 64))
    return found


def estimated_steps(tree: Tree, cloud: Cloud, theiler: int, limit: int = _NO_LIMIT) -> int:
    """Try a few leaves, to estimate the work of one layer. Give up once it is over `limit`.

    A step is the test of a box, the scan of a leaf or an exact distance, which cost about alike.
    """
    leaves, found = len(tree.rows) // WIDTH, np.empty((1, len(cloud.times)), np.int32)
    step = min(leaves, 2 * math.isqrt(leaves), _LEAVES_A_TRIAL)
    trial = (step // 2, leaves, step), limit // step
    return step * _search(tree, cloud, tree.times, theiler, _packet(tree), found, *trial)


def _packet(tree: Tree) -> NDArray[Any]:
    return lanes.aligned((1,), _packet_type(tree.coordinates.dtype))


@cache
def _packet_type(real: np.dtype[Any]) -> np.dtype[Any]:
    """Working memory for a leaf. In one record, all its parts lie at offsets fixed in advance."""
    queries, notes = (MAX_LAYERS, WIDTH), _NOTES_TO_JUDGE + WIDTH**2 + WIDTH
    fields = [
        ("times", np.int32, WIDTH),  # Where each query's Theiler window lies.
        ("least", real, queries),  # The least rough distance above zero so far.
        ("slack", real, queries),  # What rounding may hide; infinite if the point has a NaN.
        ("reach", real, queries),
        ("best", np.int64, queries),  # The nearest row among the notes already judged, or -1.
        ("stack", np.int64, MAX_LEVELS * WIDTH),  # Blocks to visit,
        ("passed", real, MAX_LEVELS * WIDTH),  # and up to what distance that is done.
        ("items", np.int64, notes),  # Nodes to enter, or places to judge,
        ("masks", np.int64, notes),  # and the lanes concerned.
        ("places", np.int64, notes),  # For each note: the leaf's first slot plus the query's lane,
        ("notes", real, (MAX_LAYERS, notes + 1, WIDTH)),  # and the distances.
    ]
    return np.dtype((np.record, fields))


@kernel
def _search(
    tree: Tree,
    cloud: Cloud,
    query_times: NDArray[np.int32],
    theiler: int,
    memory: NDArray[Any],
    found: NDArray[np.int32],
    leaves: tuple[int, int, int],
    limit: int,
) -> int:
    """Answer for a range of leaves, and count the steps taken. Stop once they pass `limit`."""
    packet, layers, steps = memory[0], len(found), 0
    lowest = len(cloud.starts) - layers + 1
    for leaf in range(*leaves):
        home, own = leaf * WIDTH, tree.first_leaf + leaf
        job = tree.coordinates, home, lowest, layers
        store(packet.times, (0,), load(query_times, (home,)))
        _scan_home(job, packet, tree.times, theiler, tree.margins)
        widest, count = _shorten_reaches(packet, layers, tree.margins), signed(WIDTH)

        # From the home leaf outward: its siblings, then its parent's, and so on to the root.
        searched, top = own, 1
        packet.stack[0], packet.passed[0] = own // WIDTH, -1
        while top:
            top -= 1
            block, horizon, noted = packet.stack[uint64(top)], widest, count
            gaps = box_to_boxes(tree.boxes, own, lowest, block)
            gaps = where(gaps > packet.passed[uint64(top)], gaps, np.inf)
            if widest == lanes.ceiling(tree.margins) and bits(gaps <= widest):
                # A query has no neighbour yet, as along a drift: take the nearest boxes first.
                packet.passed[uint64(top)] = horizon = lanes.smallest(gaps)
                top += 1
            near = bits(gaps <= horizon) & ~((searched // WIDTH == block) << searched % WIDTH)
            steps += lanes.bit_count(near)
            for i in range(_ask(job, packet, tree.boxes, tree.periods, theiler, block, near)):
                node, asking = packet.items[i], packet.masks[i]
                if node < tree.first_leaf:
                    packet.stack[uint64(top)], packet.passed[uint64(top)] = node + 1, -1
                    top += 1
                else:
                    count = _scan(job, packet, (node - tree.first_leaf) * WIDTH, asking, count)
                    steps += lanes.bit_count(asking)
            if count > noted:
                _complete_notes(job, packet, tree.times, theiler, noted, count)
                widest = _shorten_reaches(packet, layers, tree.margins)
            if not top and searched >= WIDTH:
                searched, top = searched // WIDTH - 1, 1
                packet.stack[0], packet.passed[0] = searched // WIDTH, -1
            if not top or count > _NOTES_TO_JUDGE:
                for layer in range(layers):
                    steps += _judge(packet, cloud, tree.rows, home, lowest + layer, layer, count)
                count = signed(0)

        for layer in range(layers):
            for lane in range(WIDTH):
                if packet.reach[layer, lane] >= 0:
                    found[layer, tree.rows[uint64(home + lane)]] = packet.best[layer, lane]
        if steps > limit:
            break
    return steps


@inlined
def _added_axis(lowest: int, layer: int) -> range:
    return range(lowest + layer - 1, lowest + layer)


@inlined
def _scan_home(
    job: _Job, packet: Any, times: NDArray[np.int32], theiler: int, margins: Reals
) -> None:
    """Begin with a note for each query, on its own leaf."""
    points, home, lowest, layers = job
    norms = zeros = filled(load(points, (0, 0)), 0)
    for lane in range(WIDTH):
        slot = packet.places[lane] = home + lane
        rough = outside_window(zeros, times, home, packet.times[lane], theiler)
        rough = point_to_leaf(rough, range(lowest), points, slot, points, home)
        store(packet.notes, (0, lane, 0), rough)
        for layer in range(1, layers):
            rough = point_to_leaf(rough, _added_axis(lowest, layer), points, slot, points, home)
            store(packet.notes, (layer, lane, 0), rough)
    for c in range(lowest + layers - 1):
        norms, layer = norms + load(points, (c, home)) * load(points, (c, home)), c + 1 - lowest
        if layer >= 0:
            # Distances are mutual, so a lane's least over all the notes is that of its own query.
            # Notes made without a window, from a negative time, must stay out of that.
            least = zeros + np.inf
            for lane in range(WIDTH):
                rough = load(packet.notes, (layer, lane, 0))
                if packet.times[lane] >= 0:
                    least = lanes.minimum(where(rough > 0, rough, np.inf), least)
            store(packet.least, (layer, 0), least)
            store(packet.slack, (layer, 0), lanes.sqrt(norms) * margins[1] + margins[2])
            store(packet.best, (layer, 0), filled(load(packet.best, (0, 0)), -1))


@inlined
def _shorten_reaches(packet: Any, layers: int, margins: Reals) -> Any:
    """Bring the reaches up to date, and return the longest. Points with a NaN reach nothing."""
    longest = filled(load(packet.reach, (0, 0)), 0)
    for layer in range(layers):
        slack = load(packet.slack, (layer, 0))
        radius = lanes.sqrt(load(packet.least, (layer, 0))) * margins[0] + slack
        reach = lanes.minimum(radius * radius, lanes.ceiling(margins))
        reach = where(slack < np.inf, reach, -1)
        store(packet.reach, (layer, 0), reach)
        longest = lanes.maximum(longest, reach)
    return lanes.largest(longest)


@inlined
def _ask(
    job: _Job, packet: Any, boxes: Reals, periods: Any, theiler: int, block: int, near: int
) -> int:
    """Of a block's nodes in the mask `near`, list and count those that some query reaches."""
    points, home, lowest, layers = job
    zeros, now, asked = filled(load(points, (0, 0)), 0), load(packet.times, (0,)), 0
    while near:
        lane = lowest_bit(near)
        near &= near - 1
        gaps = leaf_to_box(zeros, range(lowest), points, home, boxes, block, lane)
        first, last = periods[uint64(block), 0, lane], periods[uint64(block), 1, lane]
        if last - first <= 2 * theiler:
            gaps = where(now > first + theiler, gaps, where(now < last - theiler, gaps, np.inf))
        asking = bits(gaps <= load(packet.reach, (0, 0)))
        for layer in range(1, layers):
            gaps = leaf_to_box(gaps, _added_axis(lowest, layer), points, home, boxes, block, lane)
            asking |= bits(gaps <= load(packet.reach, (layer, 0)))
        packet.items[uint64(asked)], packet.masks[uint64(asked)] = block * WIDTH + lane, asking
        asked += asking != 0
    return asked


@inlined
def _scan(job: _Job, packet: Any, first: int, asking: int, count: int) -> int:
    """Scan the leaf at slot `first` for the queries in a mask. Return the new count of notes."""
    points, home, lowest, layers = job
    zeros = filled(load(points, (0, 0)), 0)
    while asking:
        lane = lowest_bit(asking)
        asking &= asking - 1
        slot = home + lane
        rough = point_to_leaf(zeros, range(lowest), points, slot, points, first)
        store(packet.notes, (0, count, 0), rough)
        packet.places[uint64(count)] = first + lane
        within = bits(rough <= packet.reach[0, lane])
        for layer in range(1, layers):
            rough = point_to_leaf(rough, _added_axis(lowest, layer), points, slot, points, first)
            within |= bits(rough <= packet.reach[uint64(layer), lane])
        count += within != 0
    return count


@inlined
def _complete_notes(
    job: _Job, packet: Any, times: NDArray[np.int32], theiler: int, start: int, stop: int
) -> None:
    """Do for new notes what most scans are spared: the window, the other layers, the least."""
    points, home, lowest, layers = job
    for note in range(start, stop):
        lane = packet.places[uint64(note)] % WIDTH
        slot, first = home + lane, packet.places[uint64(note)] - lane
        rough = load(packet.notes, (0, note, 0))
        rough = outside_window(rough, times, first, packet.times[lane], theiler)
        for layer in range(layers):
            if layer:
                axis = _added_axis(lowest, layer)
                rough = point_to_leaf(rough, axis, points, slot, points, first)
            store(packet.notes, (layer, note, 0), rough)
            least = lanes.smallest(where(rough > 0, rough, np.inf))
            packet.least[layer, lane] = min(packet.least[layer, lane], least)


@inlined
def _judge(
    packet: Any, cloud: Cloud, rows: Rows, home: int, dimension: int, layer: int, count: int
) -> int:
    """Pick each query's best among the noted points within its reach. Count the exact distances."""
    relevant = measured = 0
    for note in range(count):
        place = packet.places[note]
        reach = packet.reach[uint64(layer), place % WIDTH]
        candidates = bits(load(packet.notes, (layer, note, 0)) <= reach)
        packet.items[uint64(relevant)], packet.masks[uint64(relevant)] = place, candidates
        relevant += candidates != 0
    for i in range(relevant):
        lane, candidates = packet.items[i] % WIDTH, packet.masks[i]
        first, best = packet.items[i] - lane, packet.best[uint64(layer), lane]
        if best < 0:
            # Mostly there is just this one, and it need not be measured at all.
            best = signed(rows[uint64(first + lowest_bit(candidates))])
            candidates &= candidates - 1
        if candidates:
            query = signed(rows[uint64(home + lane)])
            to_beat = exact(cloud, dimension, query, best) or np.inf
            while candidates:
                row = signed(rows[uint64(first + lowest_bit(candidates))])
                candidates &= candidates - 1
                square = exact(cloud, dimension, query, row)
                better = (square > 0) & ((square < to_beat) | (square == to_beat) & (row < best))
                best = row if better else best
                to_beat = square if better else to_beat
                measured += 1
        packet.best[uint64(layer), lane] = best
    return measured
