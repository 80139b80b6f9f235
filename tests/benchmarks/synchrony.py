"""The named states against the known regimes, and the cost of a reading and of a spectrum.

The limits were chosen on seeds below 1000; every run here uses a higher one.
"""

import math
from collections import Counter

import numpy as np

from tests import signals as known
from tests.benchmarks.timing import measure, parser, print_table
from twinscope.analysis import spectrum, synchrony
from twinscope.analysis.workflows.reading import prepared_signals
from twinscope.daq.simulation.simulate import simulate
from twinscope.hardware.values import format_resistance

CIRCUIT = (math.inf, 20e3, 18e3, 16e3, 14e3, 12e3, 10e3, 8060, 4990, 1000)
PAPER = {"system2": (0.02, 0.05, 0.13, 0.16, 0.5), "system3": (0.008, 0.012)}


def pair(system, coupling, samples, seed):
    setting = {"resistance_ohm" if system == "circuit" else "strength": coupling}
    capture = simulate(system, samples=samples, seed=seed, **setting)
    return prepared_signals(capture.signals, capture.info)


def twins(samples, seed):
    """Two separate runs of one Rössler oscillator: the same frequency, and no coupling."""
    return np.array([pair("system2", 0.0, samples, seed + 500 * run)[0] for run in (0, 1)])


def tally(results):
    return ", ".join(f"{s} {n}" for s, n in Counter(r.state for r in results).most_common())


def states(lengths):
    cases = [("circuit", ohm) for ohm in CIRCUIT] + [(s, k) for s in PAPER for k in PAPER[s]]
    rows = []
    for system, coupling in cases:
        runs = [pair(system, coupling, n, 1000 + seed) for seed, n in enumerate(lengths)]
        clean = [synchrony(run) for run in runs]
        noisy = [synchrony(known.measured(run * [[1], [0.2]], noise=0.03, bits=8)) for run in runs]
        measures = [(r.phase_locking, r.similarity_at_zero, r.best_similarity) for r in clean]
        error = np.median([min(r.mapping_errors) for r in clean])
        label = format_resistance(coupling) if system == "circuit" else coupling
        rows.append((system, label, tally(clean), tally(noisy), *np.median(measures, 0), error))
    header = ("System", "Coupling", "States", "3% noise, 8 bits", "Locking", "S(0)", "Least S")
    print_table(f"Windows of {sorted(set(lengths))} samples", (*header, "Mapping error"), rows)


def independent(runs):
    rows = []
    for samples in (10_000, 40_000):
        results = [synchrony(twins(samples, 1000 + seed)) for seed in range(runs)]
        steady = sum(r.slips == 0 and r.phase_locking > 0.65 for r in results)
        rows.append((samples, steady, tally(results)))
    print_table("Uncoupled twins", ("Samples", "No slip, locking over 0.65", "States"), rows)


def speed(lengths):
    """No public package names the state; SciPy is timed on two of the measures behind it."""
    from scipy import signal

    def phases_and_correlation(values):
        difference = np.subtract(*np.unwrap(np.angle(signal.hilbert(values))))
        return abs(np.exp(1j * difference).mean()), signal.correlate(*values)

    rows = []
    for samples in lengths:
        values = pair("circuit", 12e3, samples, 1000)
        piece = 2 * (len(spectrum(values).frequencies) - 1)
        jobs = (
            synchrony,
            phases_and_correlation,
            spectrum,
            lambda v, n=piece: signal.welch(v, nperseg=n),
        )
        rows.append((samples, *(1e3 * measure(lambda j=j, v=values: j(v)).cpu_s for j in jobs)))
    header = ("Samples", "synchrony", "SciPy: phases and correlation", "spectrum", "SciPy: welch")
    print_table("CPU (ms) for two channels", header, rows)


def main():
    arguments = parser(__doc__)
    arguments.add_argument("parts", nargs="*", help="states, independent or speed")
    given = arguments.parse_args()
    lengths = [10_000] if given.quick else [10_000] * 4 + [40_000] * 3 + [100_000] * 2 + [500_000]
    parts = {
        "states": lambda: states(lengths),
        "independent": lambda: independent(3 if given.quick else 100),
        "speed": lambda: speed(sorted(set(lengths))),
    }
    for name in given.parts or parts:
        parts[name]()


if __name__ == "__main__":
    main()
