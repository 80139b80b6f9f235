import math

import numpy as np
import pytest

from tests import signals as known
from twinscope.analysis import describe, examine_chaos, return_map, subspace_dimensions
from twinscope.analysis.methods.signal.delay import peak_indices
from twinscope.analysis.methods.signal.motion import Motion, reconciled
from twinscope.analysis.methods.signal.peaks import Peaks, close_returns
from twinscope.daq import Capture, simulate
from twinscope.hardware.board import Board


def only(signal, **options):
    return subspace_dimensions(signal, **options).channels[0]


def bursts(heights, repeats, per_cycle=24.3):
    """A smooth wave with one peak of each height in turn."""
    cycles = np.arange(round(len(heights) * repeats * per_cycle)) / per_cycle
    return (
        np.resize(heights, len(heights) * repeats + 1)[cycles.astype(int)]
        * np.sin(np.pi * cycles) ** 2
    )


@pytest.mark.parametrize("seed", range(3))
def test_peaks_are_those_that_scipy_finds_by_prominence(seed):
    from scipy.signal import find_peaks

    values = known.noise("low_pass", 3000, seed=seed)
    assert list(peak_indices(values, 0.7)[:, 0]) == list(find_peaks(values, prominence=0.7)[0])


def test_close_returns_are_the_scatter_about_each_places_mean():
    heights = np.random.default_rng(0).normal(size=60)
    run = Peaks(np.arange(60.0), heights, np.ones(60, bool), np.ones(60))
    for length in (1, 2, 5, 15):
        places = heights.reshape(-1, length)
        plain = math.sqrt(np.sum((places - places.mean(axis=0)) ** 2) / (60 - length))
        assert close_returns(run)[length - 1] == pytest.approx(plain)


@pytest.mark.parametrize("ohm", [129e3, 132e3, 136e3])
def test_the_boards_narrow_chaos_is_chaos(ohm):
    board = Board({"R106": ohm, "R206": ohm})
    capture = simulate(samples=30_000, resistance_ohm=math.inf, board=board, seed=8)
    assert [c.motion for c in subspace_dimensions(capture).channels] == ["chaotic"] * 2
    assert examine_chaos(capture, surrogates=19).verdict.chaotic is True


@pytest.mark.parametrize("noise", [0.01, 0.03])
def test_narrow_chaos_in_noise_is_chaos_or_undecided(noise):
    capture = simulate("system2", samples=30_000, strength=0.5, seed=8)
    noisy = known.measured(capture.signals, noise=noise).astype(np.float32)
    assert all(c.motion == "chaotic" or not c.firm for c in subspace_dimensions(noisy).channels)
    verdict = examine_chaos(Capture.from_signals(noisy, capture.info), surrogates=19).verdict
    assert verdict.chaotic is not False


@pytest.mark.parametrize("length", [5, 23, 60])
@pytest.mark.parametrize("noise", [0, 0.01])
def test_a_long_cycle_is_periodic_with_its_period(length, noise):
    heights = np.random.default_rng(length).uniform(0.3, 1, length)
    signal = known.measured(bursts(heights, 900 // length), noise=noise)
    assert (only(signal).motion, return_map(signal).period) == ("periodic", length)


@pytest.mark.parametrize("part", [{"R101": 270e3}, {"R114": 68e3}])
def test_sharp_peaks_that_beat_with_the_sampling_keep_their_period(part):
    capture = simulate(samples=20_000, resistance_ohm=math.inf, board=Board(part), seed=1)
    assert return_map(capture["x1"]).period == 2


def test_a_map_that_turns_slowly_and_saturates_is_not_periodic():
    assert only(known.iterated_map("delayed_logistic", 5000, seed=7)).motion == "chaotic"


def test_spikes_of_one_height_at_irregular_times_are_not_periodic():
    intervals = 20 + 30 * known.iterated_map("logistic", 600)
    phase = np.interp(np.arange(intervals.sum() - 60), intervals.cumsum(), np.arange(600))
    assert only(np.cos(2 * np.pi * phase)).motion == "chaotic"


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("sensor", [np.abs, np.square, np.tanh])
@pytest.mark.parametrize("per_cycle", [8, 30])
def test_noise_through_a_curved_sensor_is_not_chaos(sensor, per_cycle, seed):
    noise = known.noise("sharp_resonance", 12_000, per_cycle=per_cycle, seed=seed)
    assert only(sensor(noise / noise.std())).dimension is None


@pytest.mark.parametrize("per_cycle", [20, 50, 111.32, 313.86])
@pytest.mark.parametrize("edge", [6, 1000])
def test_a_square_wave_is_periodic(per_cycle, edge):
    square = np.tanh(edge * np.sin(2 * np.pi * np.arange(30_000) / per_cycle + 0.1))
    assert only(known.measured(square, noise=0.002)).motion == "periodic"


def test_glitches_within_the_signals_range_are_gaps():
    signal = known.measured(known.flow("rossler_period_2", 40_000), noise=0.002)
    signal[[5000, 17_777, 31_234]] += 2 * signal.std()
    channel = only(signal)
    assert (channel.motion, channel.missing_samples) == ("periodic", 3)


@pytest.mark.parametrize("seed", range(3))
def test_a_cycle_that_noise_shakes_is_not_chaos(seed):
    random = np.random.default_rng(seed)
    phase = np.cumsum(0.3 + 0.02 * random.normal(size=40_000))
    swing = 1 + 0.05 * known.noise("red", 40_000, seed=seed)
    signal = swing * (np.sin(phase) + 0.4 * np.sin(2 * phase))
    assert only(signal).motion != "chaotic"
    capture = Capture.from_signals(
        np.array([signal, signal], np.float32), simulate(samples=100).info
    )
    assert examine_chaos(capture, surrogates=19).verdict.chaotic is not True


def test_an_array_is_refused_where_a_capture_is_needed():
    with pytest.raises(TypeError, match="takes a Capture"):
        examine_chaos(np.zeros(1000))


def test_clipped_noise_is_not_chaos():
    noise = known.noise("flat_band", 40_000, seed=3)
    assert only(np.clip(noise / noise.std(), -1.3, 1.3)).dimension is None


def test_sharp_spikes_are_a_flows_and_not_a_maps():
    spiky = np.exp(1.5 * known.flow("rossler", 20_000, per_cycle=13) / 4)
    assert describe(spiky).channels[0].waveform.is_flow


@pytest.mark.parametrize("name", ["lorenz", "rossler", "sprott_f"])
@pytest.mark.parametrize("cycles", [30, 60, 150])
def test_a_short_deterministic_record_is_never_called_noise(name, cycles):
    channel = only(known.measured(known.flow(name, 25 * cycles, per_cycle=25), noise=0.03, bits=8))
    assert channel.motion == "chaotic" or channel.cause == "too short"


@pytest.mark.parametrize("per_cycle", [9.3, 18.7, 150.1])
def test_peaks_are_interpolated_between_samples(per_cycle):
    found = return_map(7 + 3 * np.cos(2 * np.pi * np.arange(60 * per_cycle) / per_cycle))
    assert found.peaks == pytest.approx(10, abs=0.01)
    assert found.times / per_cycle == pytest.approx(np.round(found.times / per_cycle), abs=0.003)
    assert found.period == 1


def test_a_return_map_of_chaos_is_a_curve_without_a_period_and_skips_gaps():
    signal = known.flow("rossler_classic", 20_000)
    signal[7000:7100] = np.nan
    found = return_map(signal)
    points = max(found.charts()[0].series, key=lambda series: len(series.x))
    assert (found.period, found.motion, len(points.x)) == (None, "chaotic", found.peaks.size - 2)
    assert np.median(np.abs(np.diff(points.y[np.argsort(points.x)]))) < 0.01 * points.y.std()


def test_a_flat_signal_has_no_peaks():
    assert (return_map(np.zeros(1000)).peaks.size, return_map(np.zeros(1000)).period) == (0, None)


@pytest.mark.parametrize(
    ("resistor", "period"), [("45", 1), ("69.5", 4), ("70.75", None), ("72", None), ("95", None)]
)
def test_the_measured_jerk_circuit(shared, resistor, period):
    path = shared / "data" / "measured" / "jerk" / f"Rv_{resistor}.txt"
    for signal in np.loadtxt(path, delimiter=",", skiprows=12).T[1:]:
        assert return_map(signal).period == period
        assert only(signal, rate_hz=1000).dimension == (2 if period else 3)


def test_the_lasers_first_thousand_samples_are_chaos(shared):
    channel = only(np.load(shared / "data" / "measured" / "laser.npy")[:1000, 0])
    assert (channel.motion, channel.dimension) == ("chaotic", 3)


@pytest.mark.parametrize("seed", range(3))
def test_lines_in_noise_with_the_spectrum_of_narrow_chaos_are_not_chaos(seed):
    signal = simulate("system2", samples=30_000, strength=0.5, seed=seed).signals[0]
    scrambled = known.phase_scrambled(known.measured(signal, noise=0.01), seed=3)
    assert only(scrambled).motion != "chaotic"


@pytest.mark.parametrize("name", ["delayed_logistic", "holmes"])
def test_a_map_that_turns_slowly_or_lies_in_noise_is_right_or_not_firm(name):
    channel = only(known.measured(known.iterated_map(name, 10_000, seed=1), noise=0.03, bits=8))
    assert channel.dimension == 2 or not channel.firm


@pytest.mark.parametrize(("samples", "seed"), [(40_000, 5), (200_000, 0)])
def test_chaos_in_four_bands_is_chaos_when_a_quarter_of_its_peaks_are_asked(samples, seed):
    capture = simulate("system2", samples=samples, strength=0.5, seed=seed)
    assert subspace_dimensions(capture).dimensions == (3, 3)


@pytest.mark.parametrize("proven", [True, False])
def test_a_locked_partner_is_chaotic_as_surely_as_the_other(proven):
    channels = describe(simulate(samples=5000, resistance_ohm=4990, seed=1)).usable
    motions = {0: Motion("chaotic", proven=proven), 1: Motion("periodic", 2, disturbed=True)}
    assert reconciled(channels, motions)[1] == Motion("chaotic", proven=proven)
