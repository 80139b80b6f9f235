"""Signals of known dimension, crossed at random with the ways that they may be recorded."""

import math
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from tests import signals as known
from twinscope.daq.simulation.simulate import simulate

SAMPLES = (10_000, 20_000, 40_000, 100_000, 500_000)
BITS = (8, 10, 12, 16)
NOISE = (0.0, 0.003, 0.01, 0.02, 0.03)
PER_CYCLE = (8, 12, 20, 20, 50, 100, 200)

# What counts as right: a set of dimensions for each channel.
ONE, TWO, THREE, NONE = {1}, {2}, {3}, {None}
OVER_THREE, CYCLE, LOCKED = {4, 5}, {1, 2}, {2, 3}


@dataclass(frozen=True)
class Case:
    family: str
    name: str
    right: tuple[set, ...]
    recording: str
    signals: np.ndarray


def _flows(*names):
    def make(n, per_cycle, seed):
        return [
            known.flow(name, n, per_cycle=per_cycle * (1 + 0.137 * i), seed=seed + i)
            for i, name in enumerate(names)
        ]

    return make


def _ring(name, copies, strength):
    return lambda n, pc, seed: known.coupled_flows(
        name, copies, strength, n, per_cycle=pc, seed=seed
    )


def _simulated(system, value):
    coupling = {"resistance_ohm" if system == "circuit" else "strength": value}
    usual_per_cycle = 18 if system == "circuit" else 21

    def make(n, per_cycle, seed):
        rate_hz = 20e3 * per_cycle / usual_per_cycle
        capture = simulate(
            system, samples=n, seed=seed, rate_hz=rate_hz, digitizer=None, **coupling
        )
        return capture.signals

    return make


def _maps(*names):
    return lambda n, _, seed: [known.iterated_map(x, n, seed=seed + i) for i, x in enumerate(names)]


def _noise(name):
    return lambda n, pc, seed: [known.noise(name, n, per_cycle=pc, seed=seed)]


def _scrambled(make):
    return lambda n, pc, seed: [known.phase_scrambled(x, seed=seed) for x in make(n, pc, seed)]


def _dead(n, per_cycle, seed):
    return [np.zeros(n)]


def _beside(*makers):
    return lambda *how: [channel for make in makers for channel in make(*how)]


def _systems(
    flows, weak, cycles, maps, noises, ohms, locked_ohms, strengths, locked_strengths, hyper
):
    for name in flows:
        yield "one flow", name, (THREE,), _flows(name)
    for group in (*pairwise(flows), flows[:3], flows[-3:]):
        yield "uncoupled flows", " + ".join(group), (THREE,) * len(group), _flows(*group)
    for name, copies in zip(flows[:4], (3, 2, 2, 3), strict=True):
        strength = weak / known.FLOWS[name][0]
        yield (
            "weakly coupled",
            f"{copies} of {name}",
            (THREE,) * copies,
            _ring(name, copies, strength),
        )
    simulated = (
        ("weakly coupled", "circuit", ohms, (THREE, THREE)),
        ("weakly coupled", "system2", strengths, (THREE, THREE)),
        ("synchronized", "circuit", locked_ohms, (LOCKED, LOCKED)),
        ("synchronized", "system2", locked_strengths, (LOCKED, LOCKED)),
        ("hyperchaos", "system3", hyper, (THREE, OVER_THREE)),
    )
    for family, system, couplings, right in simulated:
        for coupling in couplings:
            yield family, f"{system} at {coupling:g}", right, _simulated(system, coupling)
    for name, right in maps.items():
        yield "maps", name, (right,), _maps(name)
    yield "maps", " + ".join(maps), tuple(maps.values()), _maps(*maps)
    for name in cycles:
        yield "limit cycles", name, (CYCLE,), _flows(name)
    for name in noises:
        yield "noise", name, (NONE,), _noise(name)
    for name in flows[:3]:
        yield "scrambled chaos", name, (NONE,), _scrambled(_flows(name))
    circuit = _simulated("circuit", ohms[-1])
    yield "scrambled chaos", "circuit", (NONE, NONE), _scrambled(circuit)
    for name, dead in (("flat", _dead), *((name, _noise(name)) for name in noises[:2])):
        yield "beside a dead channel", name, (THREE, NONE), _beside(_flows(flows[0]), dead)


PARTS = {
    "development": {
        "flows": (
            "rossler", "lorenz", "chua", "rossler_classic", "chen", "halvorsen", "jerk",
            "rucklidge", "shimizu_morioka", "arneodo", "sprott_f",
        ),
        "weak": 0.1,
        "cycles": ("van_der_pol", "brusselator"),
        "maps": {"logistic": ONE, "henon": TWO, "cubic": ONE, "lozi": TWO, "ricker": ONE,
                 "delayed_logistic": TWO},
        "noises": ("white", "resonant", "pink", "brown", "red", "low_pass", "sharp_resonance",
                   "narrow_band", "very_narrow_band", "brick_wall"),
        "ohms": (math.inf, 14e3, 20e3),
        "locked_ohms": (12e3, 8.06e3, 4.99e3, 1e3),
        "strengths": (0.02, 0.05),
        "locked_strengths": (0.13, 0.16, 0.5),
        "hyper": (0.008, 0.012),
    },
    # No constant was chosen on these. Keep it so: after tuning on one, move it up.
    "held-out": {
        "flows": (
            "genesio", "lu", "windmi", "moore_spiegel", "burke_shaw", "sprott_h", "sprott_n",
            "sprott_p", "rossler_funnel",
        ),
        "weak": 0.03,
        "cycles": ("fitzhugh_nagumo", "selkov"),
        "maps": {"tent": ONE, "sine": ONE, "gauss": ONE, "holmes": TWO},
        "noises": ("blue", "two_resonances", "second_order", "flat_band", "bell"),
        "ohms": (50e3, 16e3, 18e3),
        "locked_ohms": (11e3, 9.09e3, 6.04e3, 2e3),
        "strengths": (0.01, 0.035),
        "locked_strengths": (0.11, 0.2, 0.35),
        "hyper": (0.004, 0.01),
    },
}  # fmt: skip


def cases(part, rounds, *, samples=SAMPLES, first_round=0):
    """Yield every system of a part `rounds` times, each time recorded in another way."""
    for number in range(first_round, first_round + rounds):
        for position, (family, name, right, make) in enumerate(_systems(**PARTS[part])):
            random = np.random.default_rng([list(PARTS).index(part), number, position])
            n, bits, noise, per_cycle = (
                random.choice(options).item() for options in (samples, BITS, NOISE, PER_CYCLE)
            )
            per_cycle *= random.uniform(1, 1.05)
            seed = int(random.integers(1 << 30))
            clean = np.array(make(n, per_cycle, seed), dtype=np.float64)
            gains = 10 ** random.uniform(-0.5, 0.5, (len(clean), 1))
            offsets = random.normal(size=(len(clean), 1))
            signals = gains * known.measured(clean, noise=noise, bits=bits, seed=seed) + offsets
            recording = f"{n} samples, {per_cycle:.0f} a cycle, {bits} bits, {noise:.1%} noise"
            yield Case(family, name, right, recording, signals)
