import json
import math
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests import signals as known
from tests.benchmarks.synchrony import pair, twins
from twinscope.analysis import subspace_dimensions, synchrony
from twinscope.analysis.methods.synchronization.phase import locking_and_slips
from twinscope.analysis.workflows.reading import prepared_signals
from twinscope.daq.simulation.digitizer import Digitizer
from twinscope.daq.simulation.simulate import simulate
from twinscope.hardware.board import Board

REGIMES = [
    *(("circuit", ohm, "none") for ohm in (math.inf, 20e3, 16e3, 14e3)),
    ("circuit", 12e3, "phase"),
    ("circuit", 4990, "lag"),
    ("circuit", 1000, "complete"),
    ("system2", 0.02, "none"),
    ("system2", 0.05, "phase"),
    ("system2", 0.16, "lag"),
    ("system2", 0.5, "complete"),
]


@pytest.mark.parametrize(("system", "coupling", "state"), REGIMES)
def test_known_regimes_are_named_whatever_the_window_noise_and_gain(system, coupling, state):
    values = pair(system, coupling, 60_000, 3)
    assert synchrony(values).state == state
    rough = known.measured(values[:, :10_000] * [[1e3], [0.1]] + 7, noise=0.02, bits=8)
    assert synchrony(rough).state == state


@pytest.mark.parametrize(("strength", "state"), [(0.008, "none"), (0.012, "phase")])
def test_the_hyperchaotic_pair_locks_where_the_paper_says(strength, state):
    assert synchrony(pair("system3", strength, 100_000, 3)).state == state


@pytest.mark.parametrize(("ohm", "state"), [(12e3, "phase"), (4990, "lag")])
def test_the_embedding_that_was_found_gives_the_same_name(ohm, state):
    values = pair("circuit", ohm, 20_000, 4)
    assert synchrony(values, embedding=subspace_dimensions(values)).state == state


def test_slips_are_the_beat_between_the_frequencies():
    found = synchrony(pair("circuit", 20e3, 40_000, 5), rate_hz=20e3)
    first, second = found.frequencies_hz
    assert (first, second) == pytest.approx((1070, 1169), abs=4)
    assert found.slips == pytest.approx(2 * (second - first), abs=3)


def test_slips_count_in_both_directions_but_jitter_does_not():
    turns = np.interp(np.arange(900), [0, 200, 220, 500, 520, 900], [0, 0, 1, 1, 0, 0])
    turns[700:705] = 0.6
    assert locking_and_slips(2 * np.pi * turns + 3.0)[1] == 2


def test_uncoupled_twins_are_not_synchronized_though_their_phases_stay_together():
    results = [synchrony(twins(10_000, seed)) for seed in range(8)]
    assert sum(r.slips == 0 and r.phase_locking > 0.7 for r in results) >= 3
    assert {r.state for r in results} <= {"none", "unproven"}
    assert all(r.state == "unproven" for r in results if r.slips == 0 and r.phase_locking > 0.7)


def test_two_generators_are_synchronized_only_if_they_do_not_drift():
    angles = 0.3 * np.arange(20_000)
    assert synchrony([np.sin(angles), np.sin(angles * (1 + 2e-5))]).state == "unproven"
    assert synchrony([np.sin(angles), np.sin(angles - 1)]).state == "lag"


@settings(max_examples=15)
@given(st.floats(0.6, 400), st.booleans())
def test_a_lag_is_found_between_samples_and_beyond_a_cycle(lag, swapped):
    fine = known.flow("rossler", 110_000, per_cycle=200.0)
    times = 5000 + 10 * np.arange(10_000)
    values = np.array([fine[times], np.interp(times - 10 * lag, np.arange(len(fine)), fine)])
    found = synchrony(values[::-1] if swapped else values)
    assert found.state == "lag"
    assert found.best_lag_samples == pytest.approx(-lag if swapped else lag, abs=0.02)


def test_the_similarity_function_is_the_textbook_one():
    values = pair("circuit", 12e3, 10_000, 6)
    first, second = values - values.mean(axis=1, keepdims=True)
    lags, curve = synchrony(values).similarity_curve
    for lag in (1, 4, 15):
        a, b = first[:-lag], second[lag:]
        plain = np.sqrt(np.mean((a / np.sqrt(np.mean(a**2)) - b / np.sqrt(np.mean(b**2))) ** 2))
        assert curve[lags == lag] == pytest.approx(plain)


def test_the_converters_skew_is_not_lag():
    slow_card = Digitizer(skew_s=25e-6)
    capture = simulate(samples=20_000, resistance_ohm=1000, seed=7, digitizer=slow_card)
    assert synchrony(capture.signals).state == "lag"
    assert synchrony(prepared_signals(capture.signals, capture.info)).state == "complete"


@pytest.mark.parametrize("name", ["rossler", "lorenz", "henon"])
def test_a_function_of_the_other_signal_is_generalized_and_a_stranger_is_not(name):
    one = known.iterated_map(name, 30_000) if name in known.MAPS else known.flow(name, 30_000)
    squared = synchrony([one, one**2])
    assert squared.state == "generalized"
    assert squared.mapping_errors[0] < 0.05
    assert synchrony([one**2, one]).mapping_errors[1] < 0.05
    assert synchrony([one[:10_000], one[20_000:]]).state in ("none", "unproven")


def test_gaps_and_a_glitch_change_nothing():
    values = pair("circuit", 12e3, 30_000, 8).copy()
    values[0, 100::97] = values[:, 3000:3500] = np.nan
    values[1, 20_000] = 1e4
    found = synchrony(values)
    assert (found.state, found.slips, found.samples) == ("phase", 0, 26_500)


@pytest.mark.parametrize(
    ("other", "reason"),
    [
        (np.zeros(5000), "Channel 2 is flat"),
        (np.random.default_rng(0).integers(0, 2, 5000), "Channel 2 is flat"),
        (known.noise("white", 5000), "Channel 2 is noise"),
        (np.full(5000, np.nan), "Too short"),
        (known.sine(5000, per_cycle=1000), "20 cycles"),
    ],
)
def test_an_unusable_channel_gets_a_reason_and_no_numbers(other, reason):
    found = synchrony([known.flow("rossler", 5000), other], rate_hz=20e3)
    assert found.state == "none"
    assert reason in found.summary()
    assert (found.phase_locking, found.best_lag_samples) == (None, None)
    assert json.dumps(found.to_json(), allow_nan=False)
    assert not any(len(chart.series[0].x) for chart in found.charts())


@pytest.mark.parametrize("name", known.NOISES)
def test_filtered_noises_are_not_synchronized(name):
    assert synchrony([known.noise(name, 10_000, seed=seed) for seed in (1, 2)]).state == "none"


def test_only_a_pair_is_taken():
    with pytest.raises(ValueError, match="two channels, not 3"):
        synchrony(np.zeros((3, 1000)))
    with pytest.raises(ValueError, match=r"\(channels, samples\)"):
        synchrony(np.zeros((1000, 2)))


def test_the_same_samples_give_the_same_record():
    values = pair("circuit", 12e3, 10_000, 9)
    (record,) = synchrony(values, rate_hz=20e3).to_records()
    assert [record] == synchrony(values, rate_hz=20e3).to_records()
    assert record["best_lag_s"] == record["best_lag_samples"] / 20e3


def test_the_live_path_imports_no_slow_part_of_scipy():
    code = (
        "import sys; from twinscope.analysis import ChangeDetector, spectrum, synchrony; "
        "print({'scipy.signal', 'scipy.stats', 'scipy.interpolate'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


@pytest.mark.parametrize(("ohm", "state"), [(1000, "complete"), (4990, "lag")])
def test_an_inverted_probe_is_named_and_changes_no_state(ohm, state):
    values = pair("circuit", ohm, 20_000, 10)
    upright, turned = synchrony(values), synchrony(values * [[1], [-1]])
    assert (turned.state, turned.inverted, upright.inverted) == (state, True, False)
    assert "inverted" in turned.reason


def test_a_locked_pair_is_never_none_however_short_the_record():
    states = {synchrony(pair("circuit", 12e3, 700, seed)).state for seed in range(6)}
    assert "unproven" in states
    assert "none" not in states


@pytest.mark.parametrize("seed", range(6))
def test_independent_copies_of_narrow_chaos_are_not_synchronized(seed):
    board = Board({"R106": 132e3})
    runs = (
        simulate(samples=20_000, resistance_ohm=math.inf, board=board, seed=s)
        for s in (seed, seed + 20)
    )
    assert synchrony([run["x1"] for run in runs]).state in ("none", "unproven")


def test_surrogates_tell_locked_phases_from_independent_ones():
    assert synchrony(pair("circuit", 12e3, 20_000, 11)).surrogate_p < 1e-4
    assert np.median([synchrony(twins(10_000, seed)).surrogate_p for seed in range(8)]) > 0.2


@pytest.mark.parametrize("resistor", ["45", "69.5", "70.75", "72"])
def test_two_variables_of_one_measured_circuit_are_synchronized(shared, resistor):
    path = shared / "data" / "measured" / "jerk" / f"Rv_{resistor}.txt"
    found = synchrony(np.loadtxt(path, delimiter=",", skiprows=12).T[1:])
    assert found.state in ("phase", "generalized")
    assert max(found.mapping_errors) < 0.1
