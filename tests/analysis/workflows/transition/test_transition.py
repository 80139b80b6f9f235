import math
from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from twinscope.analysis import Transition, parse_resistors, read_range, scan_coupling
from twinscope.analysis.workflows.calibration.twin import Twin
from twinscope.analysis.workflows.couplings import USUAL_RESISTORS
from twinscope.analysis.workflows.transition.refinement import next_steps
from twinscope.daq import simulate


@cache
def template():
    return read_range(simulate(samples=5000, seed=1))


def reading(ohm, state, **fields):
    pair = replace(template().synchrony, state=state)
    return replace(template(), resistance_ohm=ohm, synchrony=pair, **fields)


class Relay:
    """Locks below one resistor, and lets go above another."""

    def __init__(self, locks_ohm, frees_ohm, resolution_ohm=None):
        self.limits, self.resolution_ohm, self.locked = (
            (locks_ohm, frees_ohm),
            resolution_ohm,
            False,
        )

    def read(self, ohm, approach=None):
        if self.resolution_ohm and ohm < math.inf:
            ohm = round(ohm / self.resolution_ohm) * self.resolution_ohm
        self.locked = ohm < self.limits[self.locked]
        return reading(ohm, "phase" if self.locked else "none", approach=approach)

    def refined(self, ohms):
        readings, tried = [self.read(ohm) for ohm in ohms], set()
        while steps := next_steps([readings], tried):
            tried.add(steps[0])
            self.read(steps[0].coming_from)
            readings.append(self.read(steps[0].value, steps[0].approach))
            assert len(tried) < 40
        return Transition.of(readings)


@pytest.mark.parametrize("ohms", [(math.inf, 20e3, 5e3), (5e3, 20e3, math.inf), (math.inf, 1e3)])
@pytest.mark.parametrize("seed", range(6))
def test_bisection_brackets_both_ends_of_a_hysteresis_loop(seed, ohms):
    locks = np.random.default_rng(seed).uniform(6e3, 40e3)
    frees = locks * (1, 1.1, 1.6)[seed % 3]
    found = Relay(locks, frees).refined(ohms)
    low, high = found.thresholds["phase"]
    assert low < locks <= high <= 1.0205 * low
    (row,) = found.to_records()
    assert row["hysteresis"] == (frees > locks)
    assert row["way_back_low"] < frees <= row["way_back_high"] <= 1.0205 * row["way_back_low"]


def test_a_coarse_coupler_and_a_state_that_stays_end_the_search():
    assert Relay(13.3e3, 13.3e3, 1000).refined((20e3, 5e3)).thresholds == {"phase": (13e3, 14e3)}
    assert "not lost" in Relay(13.3e3, 1e6).refined((20e3, 5e3)).summary()
    assert Relay(1e12, 1e12).refined((math.inf, 5e3)).thresholds["phase"][1] == math.inf


def test_files_in_no_order_are_one_curve_on_a_numeric_axis():
    states = {
        10e3: "phase",
        1e3: "lag",
        20e3: "none",
        18e3: "unproven",
        math.inf: "none",
        7e3: "none",
    }
    found = Transition.of(*([reading(*item)] for item in states.items()), [reading(None, "lag")])
    assert found.thresholds == {"phase": (10e3, 18e3), "lag": (1e3, 7e3)}
    assert found.table().rows[0][-1] == "7k"
    chart = found.chart("dimensions")
    assert not any(series.dashed for series in chart.series)
    assert chart.series[0].x == pytest.approx([0, 0.05, 1 / 18, 0.1, 1 / 7, 1])
    assert [set(s.y) for s in chart.series[:2]] == [{3}] * 2
    assert [band.label for band in chart.bands] == ["phase", "lag"]
    assert dict(chart.top_ticks)[0.05] == "20k"
    assert found.chart("exponent") is None
    assert found.bifurcation(1).series[0].y.size == 6 * len(template().peaks[1])


def test_another_quantity_may_unlock_as_it_rises():
    steps = ((1.0, "lag"), (2.0, "lag"), (3.0, "none"))
    found = Transition.of(reading(None, s, strength=v, quantity="Detuning (Hz)") for v, s in steps)
    assert found.thresholds == {"lag": (2, 3)}
    assert (found.charts()[0].x_label, found.charts()[0].top_ticks) == ("Detuning (Hz)", ())


def test_the_model_is_drawn_as_far_as_the_readings_go():
    model = Twin(np.array([0, 0.07, 1]), np.zeros((3, 6)), np.array([4, 3, 2]), 13e3)
    chart = Transition.of([reading(20e3, "none"), reading(10e3, "phase")], model=model).charts()[0]
    assert chart.series[-1].x == pytest.approx([0.05, 0.07, 0.1])
    assert chart.guides[0].value == pytest.approx(1 / 13)


def test_nothing_to_place():
    assert Transition.of([reading(None, "none")]).charts() == ()


def test_a_scan_finds_where_the_rossler_pair_locks():
    # Averaged over a cycle, the phases lock where the strength equals the detuning, 0.04.
    scan = scan_coupling("system2", strengths=[0.03, 0.045], samples=30_000, refine=True)
    low, high = scan.thresholds["phase"]
    assert 0.034 < low < high < min(1.021 * low, 0.042)
    assert sum("onsets" in row for row in scan.to_json()) == 1


def test_the_usual_resistors_include_the_generalized_stretch():
    ohms = [ohm for ohm in parse_resistors(USUAL_RESISTORS) if 7e3 < ohm < 10e3]
    scan = scan_coupling(resistors_ohm=ohms, samples=20_000)
    assert "generalized" in [segment.synchrony for segment in scan.segments]


def there_and_back(up, down):
    """Read each of `up` and then of `down`, which map resistors to states."""
    return Transition.of(reading(*item) for item in (*up.items(), *down.items()))


@pytest.mark.parametrize(("held_ohm", "expected"), [(7.1e3, None), (7.2e3, None), (7.9e3, True)])
def test_a_state_that_flickers_at_its_onset_is_no_hysteresis(held_ohm, expected):
    up = {9e3: "none", 7.1e3: "none", 6e3: "lag", 5e3: "lag"}
    found = there_and_back(up, {6e3: "lag", held_ohm: "lag", 9e3: "none"})
    assert found.onsets[0].hysteresis is expected
    assert ("unclear" in found.summary()) == (expected is None)


@pytest.mark.parametrize(
    ("between", "shaded"),
    [
        ({7.7e3: "phase", 7.4e3: "phase"}, ["generalized", "lag"]),
        ({7.7e3: "phase", 6.5e3: "phase"}, ["generalized", "phase", "lag"]),
        ({7.7e3: "none"}, ["generalized", "lag"]),
    ],
)
def test_a_brief_hop_between_two_states_gets_no_shade_of_its_own(between, shaded):
    found = there_and_back({9e3: "generalized", **between, 6e3: "lag"}, {})
    bands = found.chart("dimensions").bands
    assert [band.label for band in bands] == shaded
    assert (bands[0].high == bands[1].low) == ("none" not in between.values())


def test_the_resistors_on_the_axis_are_round():
    found = there_and_back(dict.fromkeys(np.geomspace(20.3e3, 4.61e3, 30).tolist(), "none"), {})
    assert all(
        len(text.strip("k0").replace(".", "")) < 3 for _, text in found.charts()[0].top_ticks
    )
