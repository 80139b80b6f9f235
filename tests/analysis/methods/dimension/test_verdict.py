"""What a dimension rests on, when it is firm, and what a signal needs alone."""

import math

import numpy as np
import pytest

from tests import signals as known
from twinscope.analysis import Reading, correlation_dimension, read_range, subspace_dimensions
from twinscope.analysis.methods.dimension.calibrated import CalibratedTest
from twinscope.analysis.methods.dimension.growth import Bounds
from twinscope.analysis.methods.dimension.subspace_result import FalseFraction
from twinscope.analysis.methods.dimension.verdict import verdict
from twinscope.analysis.methods.signal.description import describe
from twinscope.daq import simulate
from twinscope.hardware.board import Board


def bench(ohm, **options):
    return simulate(samples=30_000, resistance_ohm=ohm, seed=31, **options)


@pytest.mark.parametrize(
    ("ohm", "alone"), [(math.inf, {3}), (25e3, {5, 6, 7}), (14e3, {5, 6, 7}), (1000, {3, 4})]
)
def test_a_weakly_coupled_signal_needs_more_alone_than_beside_its_partner(ohm, alone):
    result = subspace_dimensions(bench(ohm))
    assert result.dimensions == (3, 3)
    assert set(result.alone) <= alone


def test_alone_is_what_the_signal_reads_by_itself():
    signals = bench(18e3).signals
    assert subspace_dimensions(signals).alone == tuple(
        subspace_dimensions(signal).dimensions[0] for signal in signals
    )


def test_an_unrelated_partner_explains_nothing():
    stranger = simulate(samples=30_000, resistance_ohm=20e3, seed=32).signals[1]
    assert subspace_dimensions([bench(20e3).signals[0], stranger]).dimensions == (5, 5)


def test_each_of_several_drivers_is_taken_into_account():
    ring = known.coupled_flows("rossler", 4, 0.03, 30_000)
    result = subspace_dimensions(ring)
    assert result.dimensions == (3, 3, 3, 3)
    assert min(result.alone) > 3


def test_the_scatter_is_that_of_a_plain_least_squares_fit():
    test = CalibratedTest(describe(known.flow("lorenz", 5000)).usable, frozenset(), 20, 1.5, 0.5)
    around = test._neighborhoods(0, 2, 128)
    for terms, rest, scatter in zip(
        around.terms.transpose(1, 2, 0),
        around.earlier_and_next.transpose(1, 2, 0),
        around.scatter(None)[0],
        strict=True,
    ):
        left = rest[:, -1] - terms @ np.linalg.lstsq(terms, rest[:, -1])[0]
        plain = math.sqrt(left @ left / (len(terms) - terms.shape[1]))
        assert scatter == pytest.approx(plain, rel=0.01, abs=1e-4)


@pytest.mark.parametrize(
    ("fractions", "fractal", "expected"),
    [
        ((1, 0.9, 0.1), 2.1, (3, "measurement", 0)),
        ((1, 0.2, 0.1), 2.1, (3, "chaos", 0)),
        ((1, 0.9, 0.48), 2.1, (3, "measurement", 1)),
        ((1, 0.9, 0.7), 2.1, (3, "fractal dimension", 1)),
        ((1, 0.9, 0.4), 2.9, (4, "fractal dimension", 1)),
        ((1, 0.9, 0.1), 2.9, (3, "measurement", 1)),
        ((1, 0.9, 0.8, 0.2), 3.0, (4, "measurement", 0)),
        ((1, 0.2, 0.1), 1.1, (3, "chaos", 1)),
    ],
)
def test_conflicting_evidence_is_a_doubt(fractions, fractal, expected):
    curve = {m: FalseFraction(f, f - 0.05, f + 0.05) for m, f in enumerate(fractions, start=1)}
    found = verdict(curve, 0.5, Bounds(3, 7), fractal)
    assert (found.dimension, found.set_by, len(found.doubts)) == expected


def test_a_dimension_says_whether_a_bound_set_it():
    signal = bench(20e3).signals
    assert "3 (firm); measured; 5 alone" in repr(subspace_dimensions(signal))
    blind = subspace_dimensions(known.flow("lorenz", 20_000), threshold=0.99)
    assert "set by a bound" in repr(blind)


def test_all_of_it_is_stored_and_read_back():
    reading = read_range(bench(20e3))
    again = Reading.from_stored(reading.to_stored())
    assert (again.subspace.alone, again.summary()) == (reading.subspace.alone, reading.summary())


@pytest.mark.parametrize(("name", "per_cycle"), [("chua", 2.6), ("rossler", 3.5), ("lorenz", 4.5)])
def test_a_flow_that_is_sampled_too_slowly_is_not_taken_for_a_map(name, per_cycle):
    signal = known.measured(known.flow(name, 20_000, per_cycle=per_cycle), noise=0.01, bits=8)
    (channel,) = subspace_dimensions(signal).channels
    assert (channel.dimension, channel.firm) == (3, False)
    assert "sampled too slowly" in channel.summary()


def test_a_few_steps_of_the_converter_are_named():
    coarse = known.measured(known.flow("rossler", 20_000), bits=4)
    assert "sampled too coarsely" in repr(subspace_dimensions(coarse))


@pytest.mark.parametrize("per_cycle", [20, 60])
def test_a_signal_that_rests_between_spikes_is_unresolved(per_cycle):
    start = np.array([[1.0, 1.0, 0.1, 1.0, 0.0]])
    z = known._integrate(0, start, 0.5 / per_cycle, 12, 22_000)[0, 2, 2000:]
    assert subspace_dimensions(z).channels[0].cause == "unresolved"


def test_a_circuit_that_is_not_oscillating_is_named():
    result = subspace_dimensions(bench(20e3, board=Board({"R106": 120e3, "R206": 100e3})))
    assert [channel.cause for channel in result.channels] == ["not oscillating"] * 2


def test_a_joint_dimension_beyond_the_records_scales_is_a_lower_bound():
    three = [known.flow("rossler", 30_000, per_cycle=20 + 3 * i, seed=i) for i in range(3)]
    result = subspace_dimensions(three)
    assert result.joint_interval[0] < 6 <= result.joint_interval[1]
    assert "at least" in repr(result)
    narrow = simulate(samples=30_000, resistance_ohm=8060, seed=1)
    assert subspace_dimensions(narrow).joint_at_least
    assert not subspace_dimensions(bench(math.inf)).joint_at_least


def test_the_correlation_dimension_of_a_series_is_that_of_its_attractor():
    assert correlation_dimension(known.flow("lorenz", 40_000)).dimension == pytest.approx(
        2.05, abs=0.15
    )
    assert correlation_dimension(known.noise("low_pass", 20_000)).reason.startswith("noise-like")
