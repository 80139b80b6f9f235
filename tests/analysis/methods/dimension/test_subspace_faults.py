"""Noise, dead probes, clipping, gaps, cycles, short records and bad arguments."""

import json
import math
import re
import tracemalloc

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests import signals as known
from twinscope.analysis import subspace_dimensions

pytestmark = pytest.mark.filterwarnings("error")

SAMPLES = 20_000
BOTH = pytest.mark.parametrize("method", ["calibrated", "published"])


@pytest.fixture
def chaos():
    return known.flow("rossler", SAMPLES)


def only(signal, **options):
    (channel,) = subspace_dimensions(signal, **options).channels
    return channel


@pytest.mark.parametrize("name", known.NOISES)
@pytest.mark.parametrize(("samples", "per_cycle"), [(10_000, 9), (10_000, 200), (60_000, 21)])
def test_noise_gets_no_dimension(name, samples, per_cycle):
    result = subspace_dimensions(known.noise(name, samples, per_cycle=per_cycle, seed=3))
    assert result.dimensions == (None,)
    assert result.reasons[0].startswith(("noise-like", "too short"))
    assert math.isnan(result.joint_dimension)


@pytest.mark.parametrize(
    "sensor", [np.square, np.exp, np.abs, np.round, lambda x: x**3, lambda x: x.clip(-1, 1)]
)
@pytest.mark.parametrize("name", ["white", "low_pass", "narrow_band"])
def test_nor_does_noise_through_a_sensor_that_is_not_linear(name, sensor):
    assert only(sensor(known.noise(name, SAMPLES))).cause == "noise-like"


def test_nor_does_chaos_with_its_phases_scrambled(chaos):
    scrambled = known.phase_scrambled(chaos)
    same_values = np.sort(chaos)[np.argsort(np.argsort(scrambled))]
    assert subspace_dimensions([scrambled, same_values, chaos]).dimensions == (None, None, 3)


def test_nor_do_rare_spikes_on_an_idle_input():
    spikes = known.measured(np.random.default_rng(0).standard_cauchy(SAMPLES), bits=10)
    assert only(spikes).dimension is None


@BOTH
@pytest.mark.parametrize("toggle", [0, 0.01])
def test_a_flat_channel_is_named_and_the_other_is_read_as_if_alone(chaos, toggle, method):
    dead = 1 + toggle * np.random.default_rng(0).integers(0, 2, SAMPLES)
    result = subspace_dimensions([dead, chaos], method=method)
    alone = subspace_dimensions(chaos, method=method)
    assert result.dimensions == (None, *alone.dimensions)
    assert result.reasons[0].startswith("flat")
    assert result.joint_dimension == alone.joint_dimension


@pytest.mark.parametrize("bits", [5, 8])
def test_coarse_steps_do_not_change_the_dimension(chaos, bits):
    channel = only(known.measured(chaos, bits=bits))
    assert (channel.dimension, channel.clipped_fraction) == (3, 0)


@pytest.mark.parametrize("limits", [None, [(-12, 12)]])
def test_clipping_is_reported_with_its_share(chaos, limits):
    channel = only(chaos.clip(-12, 12), limits=limits)
    assert channel.clipped_fraction == pytest.approx(np.mean(np.abs(chaos) >= 12), rel=0.1)
    assert (channel.dimension, channel.certainty) == (3, "marginal")
    assert re.search(r"clipped in \d+% of the samples", channel.summary())


def test_a_channel_stuck_at_its_limit_is_flat_and_clipped():
    channel = only(np.full(SAMPLES, 5.0), limits=[(-5, 5)])
    assert (channel.cause, channel.clipped_fraction) == ("flat", 1)


@BOTH
@pytest.mark.parametrize("per_cycle", [4, 8, 20, 20.5, 31.4159, 100])
def test_a_sine_is_periodic_and_low(per_cycle, method):
    channel = only(known.sine(SAMPLES, per_cycle=per_cycle), method=method)
    assert channel.dimension in (1, 2)
    assert channel.remarks == ("periodic",)


@pytest.mark.parametrize("name", ["van_der_pol", "brusselator", "rossler_period_2"])
@pytest.mark.parametrize(("noise", "bits"), [(0, None), (0, 8), (0.03, 8)])
def test_a_limit_cycle_is_periodic(name, noise, bits):
    cycle = known.flow(name, SAMPLES, per_cycle=23.3)
    channel = only(known.measured(cycle, noise=noise, bits=bits))
    assert (channel.dimension, channel.periodic) == (2, True)


def test_cycles_whose_phase_wanders_or_that_disturb_each_other_are_not_chaos():
    phase = np.cumsum(0.3 + 0.01 * np.random.default_rng(0).normal(size=SAMPLES))
    signals = [np.sin(phase), *known.coupled_flows("van_der_pol", 2, 0.03, SAMPLES)]
    assert subspace_dimensions(signals).dimensions == (2, 2, 2)


def test_a_maps_cycle_is_periodic():
    channel = only(np.tile([0.5, 0.875, 0.383, 0.827], 1000))
    assert (channel.dimension, channel.periodic) == (1, True)


@BOTH
@pytest.mark.parametrize(("samples", "per_cycle"), [(200, 12), (3000, 200)])
def test_a_short_record_says_how_many_samples_would_do(samples, per_cycle, method):
    signal = known.flow("rossler", 10_000, per_cycle=per_cycle)
    channel = only(signal[:samples], method=method)
    assert (channel.dimension, channel.cause) == (None, "too short")
    needed = int(re.search(r"at least (\d+) are needed", channel.reason)[1])
    assert only(signal[: round(1.1 * needed)], method=method).cause != "too short"


@BOTH
@pytest.mark.parametrize("options", [{"delays": 9000}, {"theiler": 15_000}])
def test_so_does_one_too_short_for_the_settings(chaos, options, method):
    reason = only(chaos, method=method, **options).reason
    assert int(re.search(r"at least (\d+) are needed", reason)[1]) > SAMPLES


@BOTH
def test_gaps_are_left_out_and_counted(chaos, method):
    whole = only(chaos, method=method).dimension
    chaos[5000:5300] = chaos[::997] = np.nan
    channel = only(chaos, method=method)
    assert (channel.dimension, channel.missing_samples) == (whole, np.isnan(chaos).sum())
    assert str(channel.missing_samples) in channel.summary()


def test_a_record_that_is_mostly_gaps_says_so(chaos):
    chaos[::4] = np.nan
    assert "gaps" in only(chaos).reason


def test_one_wild_sample_does_not_set_the_scale(chaos):
    chaos[777] = 9.9e37
    channel = only(chaos)
    assert (channel.dimension, channel.missing_samples) == (3, 1)


def test_an_oscillation_that_stops_is_unsteady(chaos):
    chaos[12_000:] = 0
    assert only(chaos).cause == "unsteady"


def test_memory_stays_linear():
    signals = known.coupled_flows("rossler", 2, 0.02, 200_000)
    subspace_dimensions(signals[:, :2000])
    tracemalloc.start()
    dimensions = subspace_dimensions(signals).dimensions
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert dimensions == (3, 3)
    assert peak < 8 * signals.nbytes


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "best"}, "calibrated"),
        ({"threshold": 5}, "0.005 is 0.5%"),
        ({"threshold": math.nan}, "threshold"),
        ({"ratio": 1}, "above 1"),
        ({"delays": (5, 5, 5)}, "each of the 2 channels"),
        ({"delays": 0}, "delay"),
        ({"theiler": -1}, "Theiler"),
        ({"names": ["one"]}, "names takes one entry for each"),
    ],
)
def test_a_bad_setting_is_named(chaos, options, message):
    with pytest.raises(ValueError, match=message):
        subspace_dimensions([chaos, chaos], **options)


def test_samples_by_channels_is_refused_with_the_expected_shape(chaos):
    with pytest.raises(ValueError, match=r"\(channels, samples\)"):
        subspace_dimensions(np.column_stack([chaos, chaos]))


@st.composite
def awkward_signals(draw):
    """Pieces of chaos, noise, constants, steps and gaps, of any length, joined end to end."""
    pieces = []
    for seed in range(draw(st.integers(1, 4))):
        samples, per_cycle = draw(st.integers(3, 1500)), draw(st.sampled_from([3, 4, 9.5, 60]))
        choices = (
            known.flow("lorenz", samples, per_cycle=per_cycle),
            known.noise("red", samples, per_cycle=per_cycle, seed=seed),
            np.round(known.sine(samples, per_cycle=per_cycle)),
            np.arange(samples) % 7 * 1e-3,
            np.zeros(samples),
            np.full(samples, np.nan),
        )
        pieces.append(draw(st.sampled_from(choices)))
    signal = np.concatenate(pieces)
    return [signal, signal[::-1]][: draw(st.integers(1, 2))]


@settings(max_examples=150)
@given(awkward_signals(), st.sampled_from(["calibrated", "published"]))
def test_any_signal_gets_a_dimension_or_a_reason(signals, method):
    result = subspace_dimensions(signals, method=method)
    for channel in result.channels:
        assert (channel.dimension in range(1, 11)) != bool(channel.reason)
    json.dumps(result.to_json(), allow_nan=False)
