"""What a default reading costs: `python -m tests.benchmarks.dimension`.

No public package implements the multivariate method, so the peer is the least that any version
of it must do: three bare cKDTree searches, at (1, 1), (2, 2) and (3, 3).
"""

from functools import partial
from itertools import permutations

from scipy.spatial import cKDTree

from tests.benchmarks.timing import measure, parser, print_table
from tests.interference import with_interference
from twinscope.analysis import embed, subspace_dimensions, take_reading
from twinscope.daq import simulate_network
from twinscope.daq.simulation.simulate import simulate


def three_searches(signals, delays):
    for size in (1, 2, 3):
        tree = cKDTree(embed(signals, size, delays).points, balanced_tree=False)
        tree.query(tree.data[tree.indices], k=2)


def live_table(quick):
    """Whole readings of 2 s, with the states of synchronization."""
    pair = simulate(samples=40_000, seed=3)
    dirty = with_interference(
        with_interference(pair.signals, "hum with harmonics", 0.05), "random walk", 0.2
    )
    cases = [
        ("the pair", pair.signals, pair.info),
        ("with hum and a random walk", dirty, pair.info),
    ]
    for count in () if quick else (28, 64):
        links = list(permutations(range(1, count + 1), 2))
        locked = simulate_network(links, samples=40_000, strength=0.6 / count, seed=1)
        cases.append((f"{count} locked channels", locked.signals, locked.info))
    rows = []
    for name, volts, info in cases:
        timing = measure(partial(take_reading, volts, info), repeats=15, budget_s=3)
        rows.append([name, timing.cpu_s, timing.wall_s, 2 / timing.wall_s])
    print_table("A live reading", ["signals", "CPU s", "wall s", "times real time"], rows)


def main():
    quick = parser(__doc__).parse_args().quick
    lengths = (10_000,) if quick else (10_000, 40_000, 500_000)
    record, rows = simulate(samples=lengths[-1], seed=11).signals, []
    for method in ("calibrated", "published"):
        subspace_dimensions(record[:, :2000], method=method)
    for samples in lengths:
        signals = record[:, :samples]
        ours = measure(partial(subspace_dimensions, signals), repeats=7)
        published = measure(partial(subspace_dimensions, signals, method="published"))
        peer = measure(partial(three_searches, signals, ours.value.delays))
        times_ms = [1e3 * timing.cpu_s for timing in (ours, published, peer)]
        rows.append([samples, *times_ms, peer.cpu_s / ours.cpu_s])
    header = ["samples", "calibrated", "published", "three cKDTree searches", "peer / calibrated"]
    print_table("CPU ms for a reading of two channels", header, rows)
    live_table(quick)


if __name__ == "__main__":
    main()
