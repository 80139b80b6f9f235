"""A dirty bench reads like a clean one, and a clean signal is left alone."""

import math
from functools import cache

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests import signals as known
from tests.benchmarks.dirty_bench import read
from tests.benchmarks.synchrony import pair
from tests.interference import KINDS, RATE_HZ, with_interference
from twinscope.analysis import Interference, describe, subspace_dimensions, synchrony

pytestmark = pytest.mark.filterwarnings("error")


@cache
def bench(ohm):
    return pair("circuit", ohm, 40_000, 77)


@cache
def clean_reading(ohm):
    return read(bench(ohm), RATE_HZ)


def cleaned(signal, rate_hz=RATE_HZ):
    waveform = describe(signal, rate_hz=rate_hz).channels[0].waveform
    return waveform.offset + waveform.scale * waveform.values


@pytest.mark.parametrize("ohm", [math.inf, 12e3, 4990])
@pytest.mark.parametrize(
    ("kind", "share", "rate_hz"),
    [
        ("hum", 0.02, RATE_HZ),
        ("hum with harmonics", 0.1, RATE_HZ),
        ("hum with harmonics", 0.1, None),
        ("ramp", 0.3, None),
        ("ramp", 10, RATE_HZ),
        ("random walk", 0.3, RATE_HZ),
        ("ground noise to 120 Hz", 0.05, RATE_HZ),
        ("ground noise to 500 Hz", 0.05, RATE_HZ),
    ],
)
def test_the_joint_dimension_and_the_state_are_those_of_the_clean_bench(ohm, kind, share, rate_hz):
    joint, answer = read(with_interference(bench(ohm), kind, share), rate_hz)
    assert joint == pytest.approx(clean_reading(ohm)[0], abs=0.15)
    assert answer == clean_reading(ohm)[1]


def test_ground_noise_is_parted_from_the_circuits_own_slow_content():
    signal = bench(4990)[0]
    dirty = with_interference(signal, "ground noise to 500 Hz", 0.05)
    assert np.std(cleaned(dirty) - signal) < 0.25 * np.std(dirty - signal)


@pytest.mark.parametrize(
    ("kind", "field", "words"),
    [
        ("hum", "hum_fraction", "10% mains hum at 49.9 Hz taken out (ground everything"),
        ("slow swing", "drift_fraction", "10% drift taken out"),
        ("ground noise to 120 Hz", "low_noise_fraction", "10% low-frequency noise taken out"),
    ],
)
def test_the_reading_says_what_was_found_and_the_cure(kind, field, words):
    dirty = with_interference(bench(math.inf)[0], kind, 0.1)
    result = subspace_dimensions(dirty, rate_hz=RATE_HZ)
    assert result.to_records()[0][field] == pytest.approx(0.1, rel=0.05)
    assert words.replace("49.9", f"{result.channels[0].interference.hum_hz or 0:.1f}") in repr(
        result
    )
    assert result.channels[0].interference.hum_hz in (None, pytest.approx(49.85, abs=0.02))


@pytest.mark.parametrize("name", ["lorenz", "chua", "rossler", "shimizu_morioka", "van_der_pol"])
def test_a_signals_own_slow_content_is_left_alone(name):
    signal = known.flow(name, 30_000, per_cycle=21.7)
    assert describe(signal, rate_hz=RATE_HZ).channels[0].interference == Interference()


@pytest.mark.parametrize("seed", range(4))
def test_a_long_cycle_of_spikes_and_ripples_is_left_alone(seed):
    random, t = np.random.default_rng(seed), np.arange(30_000)
    phase = 2 * np.pi * t / random.uniform(310, 350)
    spikes = np.exp(40 * (np.cos(phase + 0.2 * np.sin(phase / 5)) - 1))
    signal = spikes + 0.03 * np.sin(9 * phase + np.sin(2 * phase / 5))
    (channel,) = subspace_dimensions(signal).channels
    assert (channel.motion, channel.interference) == ("periodic", Interference())


@pytest.mark.parametrize("name", ["pink", "red"])
def test_slow_noise_by_itself_is_left_alone(name):
    assert describe(known.noise(name, 30_000)).channels[0].interference == Interference()


@pytest.mark.parametrize("name", ["lorenz", "chua"])
@pytest.mark.parametrize(
    ("kind", "share", "left"),
    [
        ("hum with harmonics", 0.1, 0.05),
        ("ripple", 0.1, 0.05),
        ("ramp", 0.3, 0.05),
        ("random walk", 0.3, 0.1),
        ("ground noise to 120 Hz", 0.05, 0.3),
    ],
)
def test_what_hides_under_a_double_scrolls_slow_content_is_found(name, kind, share, left):
    signal = known.flow(name, 40_000)
    dirty = with_interference(signal, kind, share)
    assert np.std(cleaned(dirty) - signal) < left * np.std(dirty - signal)
    assert subspace_dimensions(dirty, rate_hz=RATE_HZ).dimensions == (3,)


@pytest.mark.parametrize("name", ["van_der_pol", "rossler_period_2"])
@pytest.mark.parametrize(("kind", "share"), [("sawtooth ripple", 0.1), ("warm-up", 0.3)])
@pytest.mark.parametrize("per_cycle", [15.2, 20.7])
def test_a_dirty_cycle_is_periodic(name, kind, share, per_cycle):
    dirty = with_interference(known.flow(name, 40_000, per_cycle=per_cycle), kind, share)
    (channel,) = subspace_dimensions(known.measured(dirty, noise=0.002), rate_hz=RATE_HZ).channels
    assert (channel.dimension, channel.motion) == (2, "periodic")


@pytest.mark.parametrize("hz", [25, 50, 100, 120, 150])
def test_a_slow_circuits_own_lines_are_not_hum(hz):
    signal = known.flow("rossler_classic", 20_000, per_cycle=30.7)
    rate_hz = hz * describe(signal).channels[0].waveform.period
    assert np.std(cleaned(signal, rate_hz) - signal) < 0.02 * signal.std()


def test_a_generator_at_twice_the_mains_frequency_is_a_signal():
    sine = known.measured(np.sin(2 * np.pi * 100 / RATE_HZ * np.arange(40_000)), noise=0.002)
    assert subspace_dimensions(sine, rate_hz=RATE_HZ).channels[0].motion == "periodic"


def test_hum_whose_frequency_wanders_is_followed():
    signal = known.flow("rossler", 200_000)
    phase = 2 * np.pi * np.cumsum(np.linspace(49.95, 50.05, signal.size)) / RATE_HZ
    assert np.std(cleaned(signal + np.sin(phase)) - signal) < 0.03


def test_ripple_near_a_slow_circuits_frequency_is_taken_out():
    signal = known.flow("rossler", 80_000, per_cycle=130)
    dirty = with_interference(signal, "ripple", 0.1)
    assert np.std(cleaned(dirty) - signal) < 0.3 * np.std(dirty - signal)


def test_hum_above_a_slow_circuits_frequency_is_taken_out():
    signal = known.flow("rossler", 60_000, per_cycle=2000)
    assert np.std(cleaned(with_interference(signal, "hum", 0.1)) - signal) < 0.02 * signal.std()


def test_a_circuit_that_runs_at_the_mains_frequency_keeps_its_line():
    signal = known.flow("rossler", 40_000, per_cycle=40)
    rate_hz = 50 * describe(signal).channels[0].waveform.period
    (channel,) = subspace_dimensions(signal, rate_hz=rate_hz).channels
    assert (channel.dimension, channel.interference.hum_fraction) == (3, 0)


@pytest.mark.parametrize("noise", [0, 0.02])
def test_two_loose_probes_carry_hum_and_are_not_synchronized(noise):
    hum = KINDS["hum with harmonics"](np.arange(40_000) / RATE_HZ, 0)
    description = describe(known.measured([hum, hum], noise=noise, bits=12), rate_hz=RATE_HZ)
    assert [c.cause for c in subspace_dimensions(description).channels] == ["mains hum"] * 2
    found = synchrony(description)
    assert (found.state, "hum" in found.reason) == ("none", True)


def test_a_loose_probe_with_slow_noise_carries_hum():
    hum = KINDS["hum with harmonics"](np.arange(40_000) / RATE_HZ, 0)
    noise = known.noise("low_pass", 40_000)
    found = subspace_dimensions(hum + 0.1 * noise / noise.std(), rate_hz=RATE_HZ)
    assert found.channels[0].cause == "mains hum"


def test_chaos_under_far_more_hum_is_still_read():
    dirty = with_interference(bench(math.inf)[0], "hum", 5)
    assert subspace_dimensions(dirty, rate_hz=RATE_HZ).dimensions == (3,)


def test_an_oscilloscopes_shots_each_have_their_own_hum():
    signal = bench(4990)[0]
    shots = [
        with_interference(shot, "hum", 0.1, seed=n) for n, shot in enumerate(np.split(signal, 8))
    ]
    dirty = np.concatenate(shots)
    dirty[np.arange(signal.size) % 5000 < 8] = np.nan
    assert np.nanstd(cleaned(dirty) - signal) < 0.01 * signal.std()


def test_gaps_do_not_stop_the_cleaning():
    signal = bench(4990)[0]
    dirty = with_interference(with_interference(signal, "hum", 0.1), "ramp", 0.3)
    dirty[9000:9400] = dirty[::1013] = np.nan
    assert np.nanstd(cleaned(dirty) - signal) < 0.01 * signal.std()


@settings(max_examples=40)
@given(
    st.sampled_from(list(KINDS)),
    st.sampled_from([0.01, 0.3, 30]),
    st.sampled_from(["lorenz", "van_der_pol", "white", "pink"]),
    st.sampled_from([300, 2500, 9000]),
    st.sampled_from([None, 130.0, 1e3, RATE_HZ, 1e9]),
)
def test_any_mixture_gets_a_dimension_or_a_reason(kind, share, name, samples, rate_hz):
    signal = (known.flow if name in known.FLOWS else known.noise)(name, samples)
    (channel,) = subspace_dimensions(
        with_interference(signal, kind, share), rate_hz=rate_hz
    ).channels
    assert (channel.dimension is None) == bool(channel.reason)
    assert name in known.FLOWS or channel.motion != "chaotic"
