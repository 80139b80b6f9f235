"""What a default reading costs: `python -m tests.benchmarks.dimension`.

No public package implements the multivariate method, so the peer is the least that any version
of it must do: three bare cKDTree searches, at (1, 1), (2, 2) and (3, 3).
"""

from functools import partial

from scipy.spatial import cKDTree

from tests.benchmarks.timing import measure, parser, print_table
from twinscope.analysis import embed, subspace_dimensions
from twinscope.daq.simulation.simulate import simulate


def three_searches(signals, delays):
    for size in (1, 2, 3):
        tree = cKDTree(embed(signals, size, delays).points, balanced_tree=False)
        tree.query(tree.data[tree.indices], k=2)


def main():
    lengths = (10_000,) if parser(__doc__).parse_args().quick else (10_000, 40_000, 500_000)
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


if __name__ == "__main__":
    main()
