import math
import tracemalloc
from functools import cache

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests import signals as known
from tests.benchmarks.changes import STEPS, WITHIN, run
from tests.interference import with_interference
from tests.networks import CHANGES, lorenz_network
from twinscope.analysis import ChangeDetector, change_points
from twinscope.daq import simulate_network
from twinscope.daq.simulation.simulate import simulate


@cache
def locking():
    return run((14e3, 12e3), 12_100, 1)


@pytest.mark.parametrize("ohms", STEPS, ids=str)
def test_a_step_of_the_resistor_is_placed_once(ohms):
    assert change_points(run(ohms, 12_100, 2)).indices == pytest.approx([12_100], abs=WITHIN / 4)


@pytest.mark.parametrize("ohm", [math.inf, 20e3, 14e3, 13e3, 12e3, 8060, 4990])
def test_steady_running_raises_no_alarm(ohm):
    found = change_points(run(ohm, 100_000, 3))
    assert (found.indices, found.reason) == ((), None)


def test_chaos_that_falls_onto_a_limit_cycle_by_itself_is_no_second_change():
    values = run((4990, 8060, 8060, 8060, 8060, 8060, 8060, 8060), 10_000, 3)
    assert change_points(values).indices == pytest.approx([10_000], abs=WITHIN / 4)


def test_each_of_several_steps_is_found_through_noise():
    found = change_points(run((math.inf, 4990, 16e3, 12e3), 10_000, 4, noise_v=0.02), rate_hz=20e3)
    assert found.times_s == pytest.approx([0.5, 1.0, 1.5], abs=0.05)
    (chart,) = found.charts()
    assert [guide.value for guide in chart.guides] == list(found.times_s)
    assert (np.diff(chart.series[0].x) >= 0).all()


def test_other_systems_need_no_settings():
    rossler = simulate("system2", samples=10_000, strength=[0.16, 0.02], seed=5).signals
    assert change_points(rossler).indices == pytest.approx([10_000], abs=500)
    maps = np.concatenate([known.iterated_map(name, 3000) for name in ("henon", "lozi")])
    assert change_points(maps).indices == pytest.approx([3000], abs=100)
    assert change_points(known.flow("lorenz", 30_000)).indices == ()


def test_a_slow_beat_is_no_change():
    times = np.arange(20_000)
    for beat_samples in (3500, 4000, 4500):
        pair = np.sin(2 * np.pi * times * (1 / 20 + np.array([[0], [1 / beat_samples]])))
        assert change_points(known.measured(pair, noise=0.05)).indices == ()


def test_many_channels_raise_no_alarm_and_hide_no_change():
    signals = simulate_network("1:2", samples=16_000, strength=0, oscillators=64, seed=1).signals
    signals = signals[:24].copy()
    signals[5, 12_000:] *= 1.3
    assert change_points(signals).indices == pytest.approx([12_000], abs=300)


def test_fast_sampling_places_the_step_as_well():
    fast = simulate(samples=200_000, resistance_ohm=[20e3, 4990], rate_hz=500e3, seed=6).signals
    assert change_points(fast, rate_hz=500e3).times_s == pytest.approx([0.4], abs=0.02)


def test_the_lorenz_network_changes_to_the_sample():
    found = change_points(lorenz_network(1, changing=True)[:, 2400:])
    assert tuple(2400 + index for index in found.indices) == CHANGES
    steady = change_points(lorenz_network(1)[:, 2400:])
    assert (steady.indices, steady.reason) == ((), None)
    assert "Too short" in change_points(lorenz_network(1, changing=True, noise=0.01)).reason


@pytest.mark.parametrize("size", [0.01, 10])
def test_one_bad_sample_in_the_lorenz_network_is_no_change(size):
    values = lorenz_network(1)[:, 2600:].copy()
    values[3, 150] += size
    assert change_points(values).indices == ()


def test_a_network_that_spikes_in_every_cycle_has_not_changed():
    found = change_points(known.coupled_flows("rossler", 10, 0.02, 800, per_cycle=150.0))
    assert (found.indices, found.reason) == ((), None)


@settings(max_examples=5)
@given(st.lists(st.integers(0, 24_200), max_size=60))
def test_how_the_stream_is_cut_makes_no_difference(cuts):
    detector = ChangeDetector()
    pieces = np.split(locking(), sorted(cuts), axis=1)
    found = [index for piece in pieces for index in detector.push(piece)]
    assert tuple(found) == change_points(locking()).indices


def test_a_change_is_reported_within_a_quarter_of_a_second_and_not_before():
    detector = ChangeDetector()
    pushes = {stop: detector.push(locking()[:, stop - 2 : stop]) for stop in range(2, 24_200, 2)}
    (reported,) = (stop for stop, found in pushes.items() if found)
    assert 12_100 < reported < 12_100 + 5000


def test_memory_does_not_grow_with_the_run():
    detector, second = ChangeDetector(), np.array([known.sine(20_000), known.sine(20_000, seed=1)])
    held = []
    tracemalloc.start()
    for _ in range(16):
        detector.push(second)
        held.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert held[-1] < 1.1 * max(held[:7])


def test_units_gaps_glitches_and_a_dead_channel_do_not_matter():
    values = locking() * np.array([[1e-9], [1e6]]) + [[0], [1e7]]
    values[0, 50::211] = values[:, 5000:6000] = np.nan
    values[1, [300, 8000]] = 1e12
    values = np.vstack([values, np.zeros(24_200)])
    assert change_points(values).indices == pytest.approx([12_100], abs=WITHIN / 4)


def test_a_probe_that_comes_off_is_a_change():
    values = np.hstack([locking()[:, :12_000], np.zeros((2, 8000))])
    assert change_points(values).indices == pytest.approx([12_000], abs=300)


@pytest.mark.parametrize(
    ("values", "reason"),
    [
        (known.sine(5), "Too short"),
        (known.flow("rossler", 3000), "samples are needed, and there are 3000"),
        (np.ones((2, 5000)), "flat"),
        (known.noise("white", 10_000), "noise"),
        (np.where(np.arange(9000) % 5, known.sine(9000), np.nan), "gaps"),
    ],
)
def test_short_flat_or_noisy_input_gets_a_reason(values, reason):
    found = change_points(values)
    assert found.indices == ()
    assert reason in found.summary()
    found.charts()


@pytest.mark.parametrize("name", ["pink", "resonant", "very_narrow_band"])
def test_filtered_noise_raises_no_alarm(name):
    assert change_points(known.noise(name, 50_000)).indices == ()


def test_a_wrong_shape_is_named():
    with pytest.raises(ValueError, match=r"\(channels, samples\)"):
        change_points(np.zeros((5000, 2)))
    detector = ChangeDetector()
    detector.push(np.zeros((2, 1)))
    with pytest.raises(ValueError, match="same channels"):
        detector.push(np.zeros((3, 10)))


def test_real_circuits_and_a_laser_run_steadily(shared):
    folder = shared / "data" / "measured"
    for values in (np.loadtxt(folder / "rossler_circuit.txt"), np.load(folder / "laser.npy").T):
        found = change_points(values)
        assert (found.indices, found.reason) == ((), None)


@pytest.mark.parametrize("kind", ["ramp", "slow swing", "random walk", "hum"])
def test_interference_is_no_change_and_hides_none(kind):
    signals = simulate(samples=40_000, resistance_ohm=[12e3, 4990], seed=6).signals
    found = change_points(with_interference(signals, kind, 0.3 if kind != "hum" else 0.1))
    assert list(found.indices) == pytest.approx([40_000], abs=300)
