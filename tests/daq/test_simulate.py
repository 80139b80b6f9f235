import json
import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.integrate import solve_ivp

from tests.hardware.measures import frequencies_hz
from twinscope.daq import lyapunov_from_equations, simulate
from twinscope.daq.simulation import kernel
from twinscope.daq.simulation.digitizer import Digitizer
from twinscope.daq.simulation.systems import DivergenceError, find_system
from twinscope.hardware.board import NOMINAL_VALUES, Board


def circuit(_, state, k=1 / 12):
    x, y, z = np.reshape(state[:6], (2, 3)).T
    dx = -0.05 * x - np.array([100 / 221, 100 / 178]) * y - z + k * (x[::-1] - x)
    dy = x + (10 / 57.6 - 0.1 / 4.99) * y
    dz = 15 * np.maximum(x - 15 * 10 / 49.9, 0) - z
    return [*(1e4 * np.stack([dx, dy, dz]).T.ravel()), 0]


def system2(_, state, strength=0.05):
    x, y, z = np.reshape(state[:6], (2, 3)).T
    omega = np.array([0.99, 0.95])
    slopes = [-omega * y - z + strength * (x[::-1] - x), omega * x + 0.15 * y, 0.2 + z * (x - 10)]
    return [*np.stack(slopes).T.ravel(), 0]


def system3(_, state, strength=0.012):
    x1, y1, z1, x2, y2, z2, w2 = state
    return [
        -0.925 * y1 - z1 + strength * (x2 - x1),
        0.925 * x1 + 0.15 * y1,
        0.2 + z1 * (x1 - 10),
        w2 + 0.25 * x2 + z2 + strength * (x1 - x2),
        3 + y2 * w2,
        -0.5 * y2 + 0.05 * z2,
        -x2 - y2,
    ]


def clean(samples=4000, **arguments):
    return simulate(samples=samples, seed=1, digitizer=None, **arguments).signals


@pytest.mark.parametrize(
    ("name", "number", "equations", "coupling"),
    [
        ("circuit", kernel.CIRCUIT, circuit, 12e3),
        ("system2", kernel.ROSSLER_PAIR, system2, 0.05),
        ("system3", kernel.HYPERCHAOTIC_PAIR, system3, 0.012),
    ],
)
def test_the_kernel_follows_scipy_on_the_written_equations(name, number, equations, coupling):
    system, signals = find_system(name), np.empty((2, 140), np.float32)
    period, skew = system.units_per_s / 19_000, system.units_per_s * 7e-6
    gaps = (skew / system.step, (period - skew) / system.step)
    coefficients = np.array(system.coefficients(coupling))
    kernel.integrate(number, coefficients, system.start, system.step, 1e4, gaps, 0.0, signals)
    times = np.arange(140) * period
    exact = solve_ivp(
        equations, (0, 140 * period), system.start, rtol=1e-9, atol=1e-9, dense_output=True
    ).sol
    assert exact(times)[2].max() > 0.5, "the stretch must include a spike of z"
    assert_allclose(signals, [exact(times)[0], exact(times + skew)[3]], atol=0.01)


def test_a_seed_repeats_and_an_unseeded_run_records_its_own():
    first, second = simulate(samples=500), simulate(samples=500)
    assert not np.array_equal(first.signals, second.signals)
    again = simulate(samples=500, seed=first.info.settings["seed"])
    assert_array_equal(again.signals, first.signals)


def test_the_trajectory_does_not_depend_on_the_rate():
    assert_allclose(clean(200_000, rate_hz=1e6)[:, ::50], clean(), atol=1e-5)
    assert_allclose(clean(2, rate_hz=10), clean()[:, ::2000], atol=1e-5)


@pytest.mark.parametrize("seed", range(5))
def test_the_first_cycles_are_already_on_the_attractor(seed):
    assert (simulate(samples=400, seed=seed).signals.max(axis=1) > 3).all()


def test_several_resistors_make_one_unbroken_run():
    capture = simulate(samples=20_000, resistance_ohm=[math.inf, 1e3], seed=1, digitizer=None)
    apart, together = capture.segments
    assert (apart.resistance_ohm, together.resistance_ohm) == (math.inf, 1e3)
    assert (together.cause, together.start, together.settle_samples) == ("coupling", 20_000, 2000)
    assert_array_equal(capture.read(0, 20_000), clean(20_000, resistance_ohm=math.inf))
    assert abs(np.corrcoef(capture.read(0, 20_000))[0, 1]) < 0.1
    assert np.corrcoef(capture.read(together.settled_start, 40_000))[0, 1] > 0.98


def test_the_circuit_survives_any_switching():
    ohms = np.random.default_rng(0).choice([math.inf, 20e3, 4990, 1e3], 1000)
    assert np.abs(simulate(samples=200, resistance_ohm=ohms, seed=0).signals).max() < 4.5


def test_a_strength_on_the_circuit_chooses_the_resistor():
    segments = simulate(samples=1, strength=[0, 0.05]).segments
    assert [segment.resistance_ohm for segment in segments] == [math.inf, 20e3]


@pytest.mark.parametrize(("name", "strength"), [("system2", 0.02), ("system3", 0.008)])
def test_the_papers_systems_are_clean_at_about_20_samples_a_cycle(name, strength):
    capture = simulate(name, samples=20_000, seed=0)
    assert (capture.segments[0].strength, capture.segments[0].resistance_ohm) == (strength, None)
    assert capture.info.channels[0].step_v is None
    assert 18 < capture.rate_hz / frequencies_hz(capture)[0] < 24


def test_the_digitiser_quantises_and_clips():
    digitizer = Digitizer(range_v=2, bits=8, noise_v=0, skew_s=0)
    capture = simulate(samples=4000, seed=1, digitizer=digitizer)
    channel = capture.info.channels[0]
    assert (capture.signals.min(), capture.signals.max()) == (channel.low_v, channel.high_v)
    assert len(np.unique(capture.signals)) == 255
    assert np.abs(capture.signals - clean().clip(-2, 2)).max() < 0.501 * channel.step_v


def test_the_digitiser_adds_independent_noise_of_the_size_asked():
    noisy = simulate(samples=4000, seed=1, digitizer=Digitizer(noise_v=0.02, skew_s=0))
    noise = noisy.signals - clean()
    assert noise.std(axis=1) == pytest.approx([0.02, 0.02], rel=0.05)
    assert abs(np.corrcoef(noise)[0, 1]) < 0.06


@pytest.mark.parametrize(("asked_s", "granted_us"), [(14e-6, 14), (1.0, 25)])
def test_x2_is_late_by_the_skew_that_the_capture_states(asked_s, granted_us):
    capture = simulate(samples=400, seed=1, digitizer=Digitizer(bits=24, noise_v=0, skew_s=asked_s))
    assert [channel.skew_s for channel in capture.info.channels] == [0, granted_us / 1e6]
    x1, x2 = clean(20_000, rate_hz=1e6)
    assert_allclose(capture.signals, [x1[::50], x2[granted_us::50]], atol=1e-5)


def test_a_boards_values_reach_the_signals_and_the_record():
    design = simulate(samples=20_000, resistance_ohm=math.inf, seed=0)
    changes = {"C101": 1e-10, "C102": 1e-10, "C103": 1e-10, "R209": math.inf, "R206": 65.1e3}
    board = Board(changes, supply_v=12)
    own = simulate(samples=200_000, rate_hz=2e5, resistance_ohm=math.inf, seed=0, board=board)
    assert frequencies_hz(own) / frequencies_hz(design) == pytest.approx([10, 1], rel=0.01)
    assert own.signals.max() / design.signals.max() == pytest.approx(0.8, rel=0.02)
    recorded = json.loads(json.dumps(own.info.settings, allow_nan=False))
    assert recorded["changed_parts"] == changes | {"R209": "open"}


@pytest.mark.parametrize(
    "arguments", [{"system": "system3", "strength": 0.08}, {"board": Board({"R106": 20e3})}]
)
def test_divergence_is_an_error_that_says_so(arguments):
    with pytest.raises(DivergenceError, match="diverged"):
        simulate(samples=100_000, seed=0, **arguments)


@settings(max_examples=60)
@given(st.dictionaries(st.sampled_from(sorted(NOMINAL_VALUES)), st.floats(-2, 2), max_size=3))
def test_any_board_gives_finite_samples_or_a_message(decades):
    board = Board({name: NOMINAL_VALUES[name] * 10**power for name, power in decades.items()})
    try:
        outcome = clean(100, board=board)
    except ValueError as error:
        outcome = str(error)
    assert "Check" in outcome if isinstance(outcome, str) else np.abs(outcome).max() < 14


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"system": "lorenz"}, "Choose circuit, system2 or system3"),
        ({"resistance_ohm": [20e3, 999]}, "from 1k up to open"),
        ({"resistance_ohm": math.nan}, "from 1k up to open"),
        ({"resistance_ohm": []}, "empty"),
        ({"resistance_ohm": 20e3, "strength": 0.05}, "not both"),
        ({"strength": 2}, "from 0 to 1"),
        ({"system": "system2", "strength": -1}, "from 0 to 10"),
        ({"system": "system2", "resistance_ohm": 12e3}, "Give a strength"),
        ({"system": "system2", "board": Board()}, "apply to the circuit"),
        ({"samples": 0}, "at least 1"),
        ({"samples": 1.5}, "whole"),
        ({"samples": 10**12}, "record --unpaced"),
        ({"rate_hz": 0}, "rate"),
        ({"seed": -1}, "seed"),
    ],
)
def test_bad_arguments_are_refused(arguments, cause):
    with pytest.raises(ValueError, match=cause):
        simulate(**{"samples": 100} | arguments)


def test_lyapunov_exponents_from_the_equations():
    assert lyapunov_from_equations(resistance_ohm=math.inf) == pytest.approx(600, rel=0.1)
    limit_cycles = Board({"R106": 140e3, "R206": 140e3})
    assert abs(lyapunov_from_equations(resistance_ohm=math.inf, board=limit_cycles, seconds=1)) < 5
    # With no growth, both spiral in at half the sum of their damping rates.
    damped = Board({"R106": math.inf, "R206": math.inf})
    for wrong in ({"seconds": math.inf}, {"seconds": -1}, {"resistance_ohm": [2e4, 1e4]}):
        with pytest.raises(ValueError, match=r"above 0|one coupling"):
            lyapunov_from_equations(**wrong)
    at_rest = lyapunov_from_equations(resistance_ohm=math.inf, board=damped, seconds=1)
    assert at_rest == pytest.approx(-(500 + 200.4) / 2, rel=0.01)
    # The hyperchaotic Rössler oscillator is known to have about 0.11 a unit of time.
    assert lyapunov_from_equations("system3", strength=0) / 6000 == pytest.approx(0.11, rel=0.1)
