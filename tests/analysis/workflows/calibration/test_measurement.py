import math
from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from tests.analysis.workflows.calibration.boards import BOARD, CLEAN, fine, fitted
from tests.spice_boards import INPUTS, Inputs, scattered
from twinscope.analysis import fix_scale, measure_coupling
from twinscope.daq import Capture, SourceSettings, simulate
from twinscope.daq.sources.simulated import SimulatedBench
from twinscope.hardware.board import Board


@cache
def scaled(inputs=CLEAN):
    return fix_scale(inputs.record(fine(10e3)), fitted(inputs).board, 10e3, rate_hz=inputs.rate_hz)


def measure(ohm, board=BOARD, inputs=CLEAN, **options):
    return measure_coupling(inputs.record(fine(ohm, board)), scaled(), rate_hz=20e3, **options)


@pytest.mark.parametrize("name", ["16 bits", "8 bits", "Hum, drift and offsets", "Sound card"])
@pytest.mark.parametrize("ohm", [50e3, 13e3, 4e3, 1e3])
def test_the_resistor_is_read_within_two_percent_and_five_from_a_tenth_of_a_second(name, ohm):
    inputs = INPUTS[name]
    signals = inputs.record(fine(ohm))
    for samples, allowed in ((None, 0.02), (round(0.1 * inputs.rate_hz), 0.05)):
        found = measure_coupling(signals[:, :samples], scaled(inputs), rate_hz=inputs.rate_hz)
        assert found.resistance_ohm == pytest.approx(ohm, rel=allowed)
        assert found.interval_ohm[0] < ohm < found.interval_ohm[1] < 1.15 * ohm
        assert found.strengths == pytest.approx((1e3 / ohm,) * 2, rel=0.08)
        assert found.remarks == ()


def test_noise_does_not_shrink_a_strong_coupling():
    found = measure(1e3, inputs=replace(CLEAN, noise_v=0.04))
    assert found.resistance_ohm == pytest.approx(1e3, rel=0.03)


def test_open_is_open_whatever_the_gains():
    found = measure(math.inf, inputs=replace(CLEAN, gains=(-3e4, 0.01), offsets_v=(1, -1)))
    assert (found.label, found.resistance_ohm) == ("open", math.inf)
    assert found.contradicts(200e3)
    assert not found.contradicts(math.inf)


def test_one_way_coupling_is_seen_in_its_direction():
    found = measure(8e3, BOARD.with_part("R103", math.inf))
    assert found.strengths == pytest.approx((0, 0.125), abs=0.005)
    assert "one-sided" in found.summary()


def test_an_oscillator_that_is_held_below_its_threshold_is_still_read():
    board = Board({"C101": 1.035e-9, "C102": 1.035e-9, "C201": 0.98e-9})
    signals = CLEAN.record(fine(10.5e3, board))
    assert signals[0].max() < 2.9
    for signs in ([[1], [1]], [[-1], [1]]):
        found = measure_coupling(signals * signs, board, rate_hz=20e3)
        assert found.resistance_ohm == pytest.approx(10.5e3, rel=0.01)


@pytest.mark.parametrize(("ohm", "allowed"), [(12e3, 0.01), (4990, 0.03), (2e3, 0.1), (1e3, 0.2)])
def test_a_multiplexers_skew_is_found_in_a_bare_array(ohm, allowed):
    signals = simulate(samples=20_000, resistance_ohm=ohm, seed=3).signals  # x2 is 4 µs late.
    found = measure_coupling(signals, Board(), rate_hz=20e3)
    assert found.resistance_ohm == pytest.approx(ohm, rel=allowed)
    assert not found.contradicts(ohm)
    assert found.skew_s == pytest.approx(4e-6, abs=1.5e-6)
    assert "later than stated" in found.summary()


@pytest.mark.parametrize("skew_s", [4e-6, -4e-6, 0.0])
def test_a_known_resistor_calibrates_a_small_skew_and_invents_none(skew_s):
    inputs = replace(CLEAN, skew_s=skew_s)
    board = fix_scale(inputs.record(fine(10e3)), fitted().board, 10e3, rate_hz=20e3)
    assert board.calibration.skew_s == pytest.approx(skew_s, rel=0.1)
    found = measure_coupling(inputs.record(fine(1e3)), board, rate_hz=20e3)
    assert (found.remarks, found.resistance_ohm) == ((), pytest.approx(1e3, rel=0.04))


def test_a_periodic_pairs_own_line_is_not_lost_with_the_hum():
    # At 3.5k the pair has period 3. These capacitors move its 370 Hz onto the hum's 8th harmonic.
    board = Board({f"C{n}0{m}": 1e-9 * 370.07 / 400.56 for n in (1, 2) for m in (1, 2, 3)})
    found = measure_coupling(Inputs(hum_v=0.3).record(fine(3500, board)), board, rate_hz=20e3)
    assert found.resistance_ohm == pytest.approx(3500, rel=0.01)


def test_skew_is_allowed_for_if_stated_and_found_if_the_coupling_is_weak():
    late = replace(CLEAN, skew_s=20e-6)
    assert measure(1e3, inputs=late, skew_s=20e-6).resistance_ohm == pytest.approx(1e3, rel=0.01)
    assert measure(15e3, inputs=late).skew_s == pytest.approx(20e-6, abs=1e-6)
    board = fix_scale(late.record(fine(15e3)), fitted().board, 15e3, rate_hz=20e3)
    found = measure_coupling(late.record(fine(2e3)), board, rate_hz=20e3)
    assert found.resistance_ohm == pytest.approx(2e3, rel=0.04)


@pytest.mark.parametrize(
    ("part", "factor", "said"),
    [("R106", 1.1, "1's y growth"), ("C201", 1.03, "2's frequency"), ("R214", 1.2, "2's z damp")],
)
def test_drift_is_pointed_out(part, factor, said):
    found = measure(20e3, BOARD.with_part(part, BOARD[part] * factor))
    assert said in found.summary()
    assert found.resistance_ohm == pytest.approx(20e3, rel=0.04)


@pytest.mark.parametrize("seed", range(6))
def test_a_board_that_is_as_given_never_seems_to_drift(seed):
    board, ohm = scattered(seed), float(np.geomspace(30e3, 1.5e3, 6)[seed])
    found = measure_coupling(CLEAN.record(fine(ohm, board)), board, rate_hz=20e3)
    assert (found.remarks, found.resistance_ohm) == ((), pytest.approx(ohm, rel=0.01))


def test_a_wrong_known_resistor_is_refused():
    with pytest.raises(ValueError, match="given as 20k, but the signals show"):
        fix_scale(CLEAN.record(fine(10e3)), fitted().board, 20e3, rate_hz=20e3)


@pytest.mark.parametrize("unchanged", [12, 28, 40])
def test_a_part_that_changes_in_a_locked_pair_is_not_taken_for_skew(unchanged):
    bench = SimulatedBench()
    bench.set_resistance(1e3)
    info = bench.start(SourceSettings(paced=False, seed=2))
    blocks = [bench.read(1).volts for _ in range(unchanged)]
    bench.set_board(Board({"R106": 52e3}))
    blocks += [bench.read(1).volts for _ in range(100 - unchanged)]
    found = measure_coupling(Capture.from_signals(np.hstack(blocks), info), Board())
    assert (found.drifted, found.skew_s, found.contradicts(1e3)) == (True, 0, False)
