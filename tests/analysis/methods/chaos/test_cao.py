import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.distance import cdist

from twinscope.analysis import cao_statistics

from .... import signals


def test_matches_the_definition():
    x, delay, theiler, highest = signals.iterated_map("henon", 700), 2, 3, 3
    count = x.size - (highest + 1) * delay
    vectors = np.array([x[k * delay :][:count] for k in range(highest + 2)]).T
    too_soon = np.abs(np.subtract.outer(np.arange(count), np.arange(count))) <= theiler
    stretch, jump = [], []
    for m in range(1, highest + 2):
        found = np.where(too_soon, np.inf, cdist(vectors[:, :m], vectors[:, :m])).argmin(axis=1)
        apart = vectors - vectors[found]
        lengths = [np.linalg.norm(apart[:, :size], axis=1) for size in (m, m + 1)]
        stretch.append(np.mean(lengths[1] / lengths[0]))
        jump.append(np.mean(np.abs(apart[:, m])))
    result = cao_statistics(x, delay, highest, theiler=theiler)
    assert_allclose(result.e1, np.divide(stretch[1:], stretch[:-1]), atol=0.005)
    assert_allclose(result.e2, np.divide(jump[1:], jump[:-1]), rtol=0.01)


@pytest.mark.parametrize(
    ("x", "dimension"),
    [
        (signals.iterated_map("henon", 5000), 2),
        (signals.flow("van_der_pol", 10_000, per_cycle=23.7), 2),
        (signals.flow("rossler", 30_000), 3),
    ],
)
def test_e1_levels_off_at_the_dimension(x, dimension):
    result = cao_statistics(x)
    assert (result.dimension, result.predictable) == (dimension, True)


def test_noise_has_no_dimension():
    white = cao_statistics(signals.noise("white", 5000))
    assert_allclose(white.e2, 1, atol=0.07)
    assert (white.dimension, white.predictable) == (None, False)
    narrow = cao_statistics(signals.noise("narrow_band", 10_000))
    assert (narrow.dimension, narrow.predictable) == (None, True)


@pytest.mark.parametrize(
    ("x", "delay", "cause"),
    [
        (np.zeros(5000), None, "flat"),
        (signals.flow("rossler", 200), None, "too short"),
        (signals.flow("rossler", 3000), 400, "too short"),
    ],
)
def test_a_reason_instead_of_a_number(x, delay, cause):
    result = cao_statistics(x, delay)
    assert cause in result.summary()
    assert (result.dimension, result.e1.size, result.charts()) == (None, 0, ())


def test_takes_one_channel():
    with pytest.raises(ValueError, match="one channel"):
        cao_statistics(np.zeros((2, 1000)))


def test_the_queries_do_not_keep_step_with_the_signal():
    # An even stride of 2 would see only the samples that the one before them foretells.
    values = np.random.default_rng(0).normal(size=10_000)
    values[1::2] = values[::2]
    whole, shifted = (cao_statistics(part, 1, 3) for part in (values, values[1:]))
    assert_allclose(whole.e2, shifted.e2, rtol=0.15)
