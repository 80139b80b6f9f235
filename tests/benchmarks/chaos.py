"""Times the tests for chaos beside nolds, NeuroKit2 and pyunicorn, where they are installed.

Each peer is handed the delay and the dimension, which Twinscope finds for itself in the time given.
"""

import warnings

import numpy as np

from twinscope import analysis
from twinscope.analysis.workflows.studies.chaos import examine_chaos
from twinscope.daq import simulate

from .. import exponents, shapes, signals
from .timing import measure, parser, peer, print_table

DELAY, DIMENSION, THEILER, ROUNDS = 5, 4, 25, 50
# These peers hold a distance matrix, which takes 0.8 GB at this many points.
MOST_FOR_A_MATRIX = 10_000


def correlation(x):
    def ours():
        points = analysis.embed(x, DIMENSION, DELAY).points
        return analysis.correlation_dimension(points, theiler=THEILER).dimension

    small = len(x) <= MOST_FOR_A_MATRIX
    return ours, {
        "nolds": small and (lambda m: m.corr_dim(x, DIMENSION, lag=DELAY, fit="poly")),
        "neurokit2": small and (lambda m: m.fractal_correlation(x, DELAY, DIMENSION)[0]),
    }


def lyapunov(x):
    def kit(module, method):
        return module.complexity_lyapunov(x, DELAY, DIMENSION, method, separation=THEILER)[0]

    small = len(x) <= MOST_FOR_A_MATRIX
    return lambda: analysis.lyapunov_exponent(x).exponent, {
        "nolds": small and (lambda m: m.lyap_r(x, DIMENSION, DELAY, THEILER, fit="poly")),
        "neurokit2": small and (lambda m: kit(m, "rosenstein1993")),
        "neurokit2 (k-d tree)": lambda m: kit(m, "makowski"),
    }


def lyapunov_given_the_embedding(x):
    """Like for like: the peers are handed theirs."""
    description = analysis.describe(x)
    found = analysis.subspace_dimensions(description)
    return lambda: analysis.lyapunov_exponent(description, embedding=found).exponent, lyapunov(x)[1]


def cao(x):
    return lambda: analysis.cao_statistics(x, DELAY, 8).dimension, {
        "neurokit2": lambda m: m.complexity_dimension(x, DELAY, 8, "afnn")[0]
    }


def surrogate(x):
    def error(values):
        wanted, found = (np.abs(np.fft.rfft(np.ravel(y))) for y in (x, values))
        return float(np.linalg.norm(found - wanted) / np.linalg.norm(wanted))

    def unicorn(module):
        return module.Surrogates(x[None].copy(), silence_level=2).refined_AAFT_surrogates(ROUNDS)

    return lambda: error(analysis.iaaft_surrogate(x, iterations=ROUNDS)), {
        "neurokit2": lambda m: error(m.signal_surrogate(x, max_iter=ROUNDS, random_state=0)),
        "pyunicorn.timeseries": lambda m: error(unicorn(m)),
    }


def compare(task, samples):
    ours, peers = task(signals.flow("lorenz", samples, seed=7).copy())
    mine = measure(ours)
    rows = [(task.__name__, samples, "twinscope", 1e3 * mine.cpu_s, None, mine.value)]
    for name, work in peers.items():
        if work and (module := peer(name.split()[0])):
            with warnings.catch_warnings(action="ignore"):
                theirs = measure(lambda work=work, module=module: work(module))
            rows.append(("", "", name, 1e3 * theirs.cpu_s, theirs.cpu_s / mine.cpu_s, theirs.value))
    return rows


def main(words=None):
    quick = parser(__doc__).parse_args(words).quick
    examine_chaos(simulate(samples=4000, seed=0), surrogates=19)
    sizes = (2000,) if quick else (5000, 50_000)
    rows = [
        row
        for task in (correlation, lyapunov, lyapunov_given_the_embedding, cao, surrogate)
        for n in sizes
        for row in compare(task, n)
    ]
    true = exponents.of_flow("lorenz") / 20
    print_table(
        f"Lorenz x: dimension 2.05, exponent {true:.3f} a sample; a surrogate's spectral error",
        ("Task", "Samples", "Package", "CPU (ms)", "Times ours", "Answer"),
        rows,
    )
    rows = []
    for count in (5000,) if quick else (10_000, 100_000, 1_000_000):
        points, capture = shapes.shape("sierpinski", count), simulate(samples=count, seed=0)
        works = (
            lambda points=points: analysis.box_counting_dimension(points),
            lambda points=points: analysis.correlation_dimension(points),
            lambda capture=capture: examine_chaos(capture),
        )
        rows.append((count, *(1e3 * measure(work).cpu_s for work in works)))
    print_table(
        "CPU (ms), with no peer",
        ("Points or samples", "Box counting", "Correlation", "examine_chaos, two channels"),
        rows,
    )


if __name__ == "__main__":
    main()
