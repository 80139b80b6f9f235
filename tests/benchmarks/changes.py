"""Change points: hits, false alarms, the smallest step, and the cost.

The detector's limits were chosen on seeds below 1000; every run here uses a higher one.
"""

import math
import time

import numpy as np

from tests import signals as known
from tests.benchmarks.timing import measure, parser, peer, print_table
from tests.networks import CHANGES, lorenz_network
from twinscope.analysis import ChangeDetector, change_points
from twinscope.daq import simulate_network
from twinscope.daq.simulation.digitizer import Digitizer
from twinscope.daq.simulation.simulate import simulate
from twinscope.hardware.parts import STANDARD_RESISTORS_OHM
from twinscope.hardware.values import format_resistance

RATE_HZ = 20_000
WITHIN = RATE_HZ // 10
WEAK = (math.inf, 20e3, 16e3, 12e3)
STEPS = [*((4990, ohm) for ohm in WEAK), *((ohm, 4990) for ohm in WEAK), (14e3, 12e3), (12e3, 14e3)]


def run(ohms, samples, seed, **noise):
    digitizer = Digitizer(**noise)
    return simulate(samples=samples, resistance_ohm=ohms, seed=seed, digitizer=digitizer).signals


def try_step(ohms, runs, **noise):
    """Return the hits, the largest misplacement in milliseconds, and the other alarms."""
    misplacements, others = [], 0
    for seed in range(1000, 1000 + runs):
        samples = int(np.random.default_rng(seed).integers(10_000, 30_000))
        away = [abs(i - samples) for i in change_points(run(ohms, samples, seed, **noise)).indices]
        hit = [min(away)] if away and min(away) <= WITHIN else []
        misplacements += hit
        others += len(away) - len(hit)
    worst_ms = 1e3 * max(misplacements) / RATE_HZ if misplacements else None
    return len(misplacements), worst_ms, others


def steps(runs):
    rows = [
        (" → ".join(map(format_resistance, ohms)), *try_step(ohms, runs), *noisy)
        for ohms in STEPS
        for noisy in [try_step(ohms, runs, noise_v=0.02)]
    ]
    header = ("Hits", "Worst (ms)", "Others")
    print_table(f"Steps, {runs} runs each: 1 mV, then 20 mV of noise", ("Step", *header * 2), rows)


def smallest_steps(runs):
    percents = (-20, -10, -5, -2, 2, 5, 10, 20)
    rows = [
        (format_resistance(ohm), *(try_step((ohm, ohm * (1 + p / 100)), runs)[0] for p in percents))
        for ohm in (20e3, 16e3, 12e3, 4990)
    ]
    print_table(f"Hits in {runs} runs, by the change of resistance", ("From", *percents), rows)


def steady(minutes):
    """One unbroken run at each setting, pushed 50 ms at a time as the live monitor does."""
    rows = []
    for number, ohm in enumerate(STANDARD_RESISTORS_OHM):
        signals = run(ohm, round(60 * minutes * RATE_HZ), 2000 + number)
        detector, started = ChangeDetector(), time.process_time()
        firsts = range(0, signals.shape[1], 1000)
        alarms = [i for first in firsts for i in detector.push(signals[:, first : first + 1000])]
        load = 100 * (time.process_time() - started) / (60 * minutes)
        rows.append((format_resistance(ohm), len(alarms), load))
    print_table(f"{minutes:g} steady minutes", ("Resistor", "Alarms", "% of a core"), rows)


def lorenz(runs):
    rows = []
    for noise in (0.0, 2e-4, 0.01):
        hits = others = steady_alarms = refused = 0
        for seed in range(1000, 1000 + runs):
            found = change_points(lorenz_network(seed, changing=True, noise=noise))
            near = sum(any(abs(i - change) <= 3 for i in found.indices) for change in CHANGES)
            hits, others = hits + near, others + len(found.indices) - near
            refused += found.reason is not None
            steady_alarms += len(change_points(lorenz_network(seed, noise=noise)).indices)
        rows.append((noise, hits, others, steady_alarms, refused))
    header = ("Noise", "Hits", "Others", "Alarms with no change", "Runs given a reason")
    print_table(f"Ten Lorenz units, {2 * runs} changes", header, rows)


def other_systems(most):
    """Steady runs only: every alarm is false."""
    flows = list(known.FLOWS)[:most]
    cases = {
        "one flow, 100 000 samples": [known.flow(name, 100_000, seed=1000) for name in flows],
        "one map, 100 000 samples": [known.iterated_map(n, 100_000, seed=1000) for n in known.MAPS],
        "filtered noise, 100 000 samples": [
            known.noise(n, 100_000, seed=1000) for n in known.NOISES
        ],
        "ten coupled flows, 1500 samples at 200 a cycle": [
            known.coupled_flows(name, 10, 0.02, 1500, per_cycle=200.0, seed=1000) for name in flows
        ],
    }
    rows = []
    for case, runs in cases.items():
        # A few of the networks diverge.
        results = [change_points(signals) for signals in runs if np.isfinite(signals).all()]
        searched = sum(result.reason is None for result in results)
        rows.append((case, len(results), searched, sum(len(result.indices) for result in results)))
    print_table("Other systems, unchanging", ("Signals", "Runs", "Searched", "Alarms"), rows)


def channels(runs):
    """Unlinked oscillators of close frequencies, whose phases beat and wander past each other."""
    rows = []
    for count in (2, 8, 64):
        alarms = hits = 0
        for seed in range(1000, 1000 + runs):
            signals = simulate_network("1:2", samples=40_000, strength=0, oscillators=64, seed=seed)
            for some in signals.signals.reshape(-1, count, 40_000):
                alarms += len(change_points(some).indices)
            some = signals.signals[:count].copy()
            some[1, 20_000:] *= 1.3
            hits += any(abs(i - 20_000) <= WITHIN for i in change_points(some).indices)
        rows.append((count, runs * 64 // count, alarms, f"{hits} of {runs}"))
    header = ("Channels", "Steady records", "Alarms", "One channel grows by 30%: found")
    print_table("Records of 2 s", header, rows)


def speed(samples):
    """The peer looks for changes of distribution, told that there is exactly one."""
    signals = run((14e3, 12e3), samples // 2, 1000)
    ours = measure(lambda: change_points(signals).indices)
    rows = [("twinscope", ours.cpu_s, 1.0, ours.value)]
    if ruptures := peer("ruptures"):
        searches = {
            "ruptures KernelCPD": lambda: ruptures.KernelCPD("rbf", params={"gamma": 0.1}),
            "ruptures Binseg, normal": lambda: ruptures.Binseg("normal", min_size=1000, jump=100),
        }
        for name, make in searches.items():
            theirs = measure(lambda make=make: make().fit_predict(signals.T.astype(float), 1)[:-1])
            rows.append((name, theirs.cpu_s, theirs.cpu_s / ours.cpu_s, theirs.value))
    title = f"14k → 12k at sample {samples // 2}"
    print_table(title, ("", "CPU (s)", "× ours", "Found"), rows)


def main():
    arguments = parser(__doc__)
    arguments.add_argument(
        "parts", nargs="*", help="steps, smallest, steady, lorenz, others, channels or speed"
    )
    given = arguments.parse_args()
    runs = 1 if given.quick else 10
    parts = {
        "steps": lambda: steps(runs),
        "smallest": lambda: smallest_steps(runs // 2 or 1),
        "steady": lambda: steady(0.1 if given.quick else 10),
        "lorenz": lambda: lorenz(runs),
        "others": lambda: other_systems(2 if given.quick else None),
        "channels": lambda: channels(runs // 2 or 1),
        "speed": lambda: speed(20_000 if given.quick else 40_000),
    }
    change_points(run(20e3, 5000, 0))
    for name in given.parts or parts:
        parts[name]()


if __name__ == "__main__":
    main()
