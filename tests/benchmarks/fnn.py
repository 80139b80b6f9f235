"""Time false nearest neighbours against a tuned scipy search, teaspoon and neurokit2.

Times are CPU seconds on one thread, but for the table of cores. The baseline breaks ties as it
likes, so its fractions equal ours only on float data. Where points repeat over 20 times,
it searches only the distinct ones, which spares it a quadratic cost but is not exact.
`--only` picks tables; the peers are timed if they are installed.
"""

import tracemalloc
import warnings
from functools import cache, partial

import numpy as np
from scipy.spatial import cKDTree

from tests import signals
from tests.benchmarks.timing import measure, parser, peer, print_table
from twinscope.analysis import embed, false_neighbors, fnn_curve
from twinscope.analysis.methods.search.neighbors import k_nearest
from twinscope.analysis.methods.signal.arrays import standardized
from twinscope.analysis.methods.threads import limit_threads, thread_count
from twinscope.daq.simulation.simulate import simulate

DELAY, THEILER, RATIO, HIGHEST = 5, 20, 10.0, 8
PEER_SAMPLES = 100_000


def baseline_nearest(points, theiler, k=1, queries=None):
    """cKDTree at its best: unbalanced, asked in tree order, for more only where needed."""
    tree = cKDTree(points, balanced_tree=False)
    indices, distances = np.full(len(points), -1), np.full(len(points), np.inf)
    waiting, count = tree.indices if queries is None else queries, k + 1
    while len(waiting):
        unanswered = []
        for rows in np.array_split(waiting, 1 + len(waiting) * count // 4_000_000):
            apart, found = tree.query(points[rows], min(count, len(points)))
            allowed = (apart > 0) & (np.abs(found - rows[:, None]) > theiler)
            kth = allowed if k == 1 else allowed.cumsum(axis=1) == k
            place = np.arange(len(rows)), kth.argmax(axis=1)
            done = kth[place]
            indices[rows[done]], distances[rows[done]] = found[place][done], apart[place][done]
            unanswered.append(rows[~done])
        waiting = np.concatenate(unanswered) if count < len(points) else []
        count *= 4
    return indices, distances


def baseline_distinct(points, theiler):
    """The same on distinct points only, since many repeats make a k-d tree quadratic.

    It ignores the Theiler window, so it is not exact, and errs on the quick side.
    """
    _, first, copy_of = np.unique(row_keys(points), return_index=True, return_inverse=True)
    indices, distances = baseline_nearest(points[first], 0)
    return first[indices][copy_of], distances[copy_of]


def row_keys(points):
    return (points * np.sqrt(np.pi + np.arange(points.shape[1]))).sum(axis=1)


def baseline_pairs(values, dimension, delay, theiler):
    points = np.ascontiguousarray(embed(values, dimension, delay, spare_delays=1).points)
    _, counts = np.unique(row_keys(points[:2000]), return_counts=True)
    copies = (counts * (counts - 1)).sum() * len(points) / 2000**2
    search = baseline_distinct if copies > 20 else baseline_nearest
    indices, distances = search(points, theiler)
    following = np.atleast_2d(values)[:, dimension * delay :]
    return distances, np.abs(following - following[:, indices])


def baseline_curve(values, delay=DELAY, theiler=THEILER):
    pairs = (baseline_pairs(values[0], m, delay, theiler) for m in range(1, HIGHEST + 1))
    return np.array([np.mean(jumps > RATIO * distances) for distances, jumps in pairs])


def baseline_steps(values, delay=DELAY, theiler=THEILER, dimensions=(1, 2, 3)):
    pairs = (baseline_pairs(values, m, delay, theiler) for m in dimensions)
    return np.array([np.mean(np.sqrt(d**2 + jumps**2) >= RATIO * d, axis=1) for d, jumps in pairs])


def our_curve(values, delay=DELAY, theiler=THEILER):
    return fnn_curve(values[0], delay, HIGHEST, theiler=theiler).by_ratio


def our_steps(values, delay=DELAY, theiler=THEILER, dimensions=(1, 2, 3)):
    return np.array([false_neighbors(values, m, delay, theiler=theiler) for m in dimensions])


JOBS = {"curve": (our_curve, baseline_curve), "steps": (our_steps, baseline_steps)}


def peer_curves():
    teaspoon, neurokit = peer("teaspoon.parameter_selection.FNN_n"), peer("neurokit2")
    return {
        "teaspoon": teaspoon
        and (lambda x: teaspoon.FNN_n(x, DELAY, HIGHEST + 1, Rtol=RATIO, threshold=-1)),
        "neurokit2": neurokit
        and (
            lambda x: neurokit.complexity_dimension(
                x, DELAY, HIGHEST, method="fnn", R=RATIO, window=THEILER
            )
        ),
    }


@cache
def rossler_pair(samples):
    capture = simulate("system2", samples=samples, strength=0.02, seed=1, digitizer=None)
    return standardized(capture.signals)


def digitized(values, bits):
    step = 2 * np.abs(values).max() / 2 ** (bits or 1)
    return values if bits is None else np.round(values / step) * step


def compare(job, values, **options):
    ours, baseline = (measure(partial(way, values, **options), budget_s=1) for way in JOBS[job])
    gap = float(np.abs(ours.value - baseline.value).max())
    return [ours.cpu_s, baseline.cpu_s, baseline.cpu_s / ours.cpu_s, f"{gap:.2%}"]


COMPARED = ["ours", "baseline", "times less", "fractions differ"]


def time_peer(curve, signal):
    if curve is None or len(signal) > PEER_SAMPLES:
        return None
    with warnings.catch_warnings(action="ignore"):
        try:
            return measure(partial(curve, signal), budget_s=0.5).cpu_s
        except (ValueError, IndexError):
            return "fails"


def main_table(sizes):
    peers = peer_curves()
    for job, title in ("curve", "fnn_curve, m = 1..8"), ("steps", "false_neighbors, to (3, 3)"):
        shown = peers if job == "curve" else {}
        rows = []
        for samples in sizes:
            for bits in None, 12, 8:
                values = digitized(rossler_pair(samples), bits)
                others = [time_peer(curve, values[0]) for curve in shown.values()]
                rows.append([samples, bits or "float", *compare(job, values), *others])
        print_table(title, ["samples", "bits", *COMPARED, *shown], rows)


def hard_table(sizes):
    samples = min(sizes[-1], 50_000)
    pair, noise = rossler_pair(samples), np.random.default_rng(0).normal(size=(2, samples))
    cycle = np.array([signals.sine(samples, seed=seed) for seed in (0, 1)])
    slow = signals.coupled_flows("rossler", 2, 0.02, samples, per_cycle=400)
    eight = signals.coupled_flows("rossler", 8, 0.02, samples)
    dirty = signals.measured(signals.flow("chua", samples), noise=0.02, bits=10)
    henon = signals.iterated_map("henon", samples)
    wide = {"delay": 100, "theiler": 400}
    cases = [
        ("Lorenz", "curve", signals.flow("lorenz", samples)[None], {"delay": 3}),
        ("two Lorenz", "steps", signals.coupled_flows("lorenz", 2, 0.02, samples), {"delay": 3}),
        ("Chua, 2% noise, 10 bits", "curve", dirty[None], {}),
        ("Hénon map", "curve", henon[None], {"delay": 1, "theiler": 0}),
        ("random walk", "curve", noise.cumsum(axis=1), {}),
        ("white noise", "curve", noise, {}),
        ("white noise", "steps", noise, {}),
        ("sine", "curve", signals.sine(samples, per_cycle=6.5 * np.pi)[None], {}),
        ("sine, period 20", "curve", cycle, {}),
        ("sine, period 20, 8 bits", "curve", digitized(cycle, 8), {}),
        ("two codes", "curve", (noise > 2).astype(float), {}),
        ("one channel flat", "steps", pair * [[1], [0]], {}),
        ("400 samples a cycle", "curve", slow, wide),
        ("400 samples a cycle, 8 bits", "steps", digitized(slow, 8), wide),
        ("8 channels", "steps", eight, {}),
        ("offset of 1e6", "steps", pair + 1e6, {}),
    ]
    rows = [[name, job, *compare(job, values, **options)] for name, job, values, options in cases]
    print_table(f"Hard signals, {samples} samples", ["signal", "job", *COMPARED], rows)


def live_table(sizes):
    rows = []
    for dimension, k, count in (1, 1, 2000), (3, 1, 2000), (6, 1, 2000), (3, 80, 2000):
        points = embed(rossler_pair(40_000), dimension, DELAY).points
        queries = np.arange(0, len(points), len(points) // count)
        ours = measure(partial(k_nearest, points, k, theiler=THEILER, queries=queries), repeats=9)
        theirs = measure(partial(baseline_nearest, points.copy("C"), THEILER, k, queries))
        times = [1e3 * ours.cpu_s, 1e3 * theirs.cpu_s, theirs.cpu_s / ours.cpu_s]
        rows.append([2 * dimension, k, *times])
    title = "2000 queries among 40 000 points, in milliseconds"
    print_table(title, ["coordinates", "k", *COMPARED[:3]], rows)


def cores_table(sizes):
    rows = []
    for job, (ours, _) in JOBS.items():
        for samples in sizes:
            seconds = []
            for threads in 1, 2:
                limit_threads(threads)
                # Many repeats, since the system takes a while to give a new thread its own core.
                work = partial(ours, rossler_pair(samples))
                seconds.append(measure(work, repeats=500, budget_s=3.0).wall_s)
            rows.append([job, samples, *seconds, seconds[0] / seconds[1], thread_count()])
    limit_threads(1)
    header = ["job", "samples", "one core", "two", "gain", "threads used"]
    print_table("Wall-clock seconds; needs an idle machine", header, rows)


def growth_table(sizes):
    rows = []
    for job, (ours, _) in JOBS.items():
        for samples in sizes[-1], 10 * sizes[-1]:
            work = partial(ours, rossler_pair(samples))
            cpu_s = measure(work).cpu_s
            tracemalloc.start()
            work()
            _, peak = tracemalloc.get_traced_memory()
            tracemalloc.stop()
            rows.append(
                [job, samples, cpu_s, 1e9 * cpu_s / samples / np.log2(samples), peak / samples]
            )
    print_table("Growth", ["job", "samples", "ours", "ns / (N log2 N)", "bytes a sample"], rows)


TABLES = {
    "main": main_table,
    "hard": hard_table,
    "live": live_table,
    "cores": cores_table,
    "growth": growth_table,
}


def main():
    arguments = parser(__doc__)
    arguments.add_argument("--only", nargs="+", choices=TABLES, default=list(TABLES))
    options = arguments.parse_args()
    limit_threads(1)
    # Compile, or load from the cache, everything that will be timed.
    for values in digitized(rossler_pair(5000), 6), signals.sine(5000)[None]:
        our_curve(values)
        k_nearest(values.T, 2, theiler=0)
    for table in options.only:
        TABLES[table]((20_000,) if options.quick else (20_000, 100_000, 500_000))


if __name__ == "__main__":
    main()
