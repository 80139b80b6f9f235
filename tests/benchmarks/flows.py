"""Scores the methods on flows that we did not write: `python -m tests.benchmarks.flows`.

It needs `pip install dysts neurokit2`. Constants are chosen on the development half only.
"""

import warnings
from collections import Counter, defaultdict

import numpy as np

from tests import signals as known
from tests.benchmarks.orbits import SAMPLES_A_CYCLE, orbits
from tests.benchmarks.timing import parser, peer, print_table
from twinscope.analysis import describe, lyapunov_exponent, subspace_dimensions
from twinscope.daq import Digitizer

_STRIDE = SAMPLES_A_CYCLE // 30


def recordings(orbit, variable=1):
    """Give one variable at 30 samples a cycle: clean, and as two instruments would."""
    clean = orbit.states[variable - 1, ::_STRIDE]
    volts = 4 * (clean - clean.mean()) / np.abs(clean - clean.mean()).max()
    bench = Digitizer()
    noise = np.random.default_rng(0).normal(0, bench.noise_v, volts.size)
    yield "clean", clean
    yield "the bench's digitiser", np.round((volts + noise) / bench.step_v)
    yield "8 bits, 1% noise", known.measured(clean, noise=0.01, bits=8)


def family(orbit):
    if orbit.positive == 0:
        return "cycle or torus"
    if orbit.positive > 1:
        return "hyperchaos"
    return "three variables" if len(orbit.states) == 3 else "more variables, one exponent"


def is_right(orbit, dimension, motion):
    if orbit.positive == 0:
        return motion in ("periodic", "quasi-periodic")
    most = 3 if len(orbit.states) == 3 else 2 * len(orbit.states)
    return dimension is not None and orbit.positive + 2 <= dimension <= most


def without_false_neighbors(description):
    """No fraction exceeds this threshold, so only the motion and the least dimension are left."""
    return subspace_dimensions(description, threshold=1 - 1e-9, ratio=1e9)


def by_neurokit(signal, delay):
    """Its default, Cao's method; then false neighbours, at the first fraction under 1%."""
    neurokit = peer("neurokit2")
    if neurokit is None:
        return {}
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        signal = signal[:10_000] + 1e-9 * signal.std() * np.random.default_rng(0).random(10_000)
        cao = neurokit.complexity_dimension(signal, delay=delay, dimension_max=7)[0]
        fractions = neurokit.complexity_dimension(
            signal, delay=delay, dimension_max=7, method="fnn", window=30
        )[1]["f1"]
    fnn = next((m for m, share in enumerate(fractions, start=1) if share < 0.01), None)
    return {"neurokit2, Cao": int(cao), "neurokit2, false neighbours": fnn}


def score(orbit, signal, counts, *, peers):
    description = describe(signal)
    result = subspace_dimensions(description)
    (channel,) = result.channels
    right = is_right(orbit, channel.dimension, channel.motion)
    (bare,) = without_false_neighbors(description).channels
    counts.update(
        {
            "flows": 1,
            "right": right,
            "firm and right": channel.firm and right,
            "firm and wrong": channel.firm and not right,
            "without false neighbours": is_right(orbit, bare.dimension, bare.motion),
        }
    )
    for name, dimension in (by_neurokit(signal, channel.delay.samples) if peers else {}).items():
        counts[name] += is_right(orbit, dimension, "periodic" if dimension in (1, 2) else None)
    found, true = lyapunov_exponent(description, embedding=result), orbit.exponents[0] * _STRIDE
    covered = found.exponent is None or abs(found.exponent - true) <= found.uncertainty
    counts.update({"exponents given": found.exponent is not None})
    counts.update({"interval holds it": found.exponent is not None and covered})
    return (channel.summary() if not right else "", "" if covered else f"{found}; true {true:.3g}")


def main():
    arguments = parser(__doc__)
    arguments.add_argument("--part", choices=("development", "held-out"), default="held-out")
    arguments.add_argument(
        "--peers", action="store_true", help="score neurokit2 too, on the clean signals"
    )
    arguments.add_argument("--variable", type=int, default=1, choices=(1, 2, 3), help="to record")
    arguments.add_argument("--list", action="store_true", help="list the misses")
    given = arguments.parse_args()
    chosen = [orbit for orbit in orbits() if orbit.part == given.part][: 3 if given.quick else None]
    counts = defaultdict(Counter)
    for orbit in chosen:
        for recording, signal in recordings(orbit, given.variable):
            peers = given.peers and recording == "clean"
            misses = score(orbit, signal, counts[recording, family(orbit)], peers=peers)
            for miss in filter(None, misses if given.list else ()):
                print(f"{orbit.name}, {recording}: {miss}", flush=True)
    for recording in dict.fromkeys(recording for recording, _ in counts):
        parts = {name: found for (which, name), found in counts.items() if which == recording}
        columns = list(next(iter(parts.values())))
        rows = [(name, *(found[c] for c in columns)) for name, found in sorted(parts.items())]
        rows.append(("all", *(sum(found[c] for found in parts.values()) for c in columns)))
        print_table(f"The {given.part} half: {recording}", ("", *columns), rows)


if __name__ == "__main__":
    main()
