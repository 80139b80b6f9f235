import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_array_equal

from tests import naive
from twinscope.analysis.methods.search import neighbors
from twinscope.analysis.methods.search.cloud import cloud_of
from twinscope.analysis.methods.search.kdsearch_all import estimated_steps
from twinscope.analysis.methods.search.kdtree import build_tree
from twinscope.analysis.methods.search.neighbors import k_nearest, nearest


def cycle(random, shape):
    """A period of exactly 20 samples: 20 clusters, each no wider than rounding makes it."""
    return np.sin(np.pi / 10 * (np.arange(shape[0])[:, None] + 3 * np.arange(shape[1])))


def spiked(random, shape):
    points = random.normal(size=shape)
    points[shape[0] // 2] = 9.9e37
    return points


KINDS = {
    "noise": lambda random, shape: random.normal(size=shape),
    "few codes": lambda random, shape: random.integers(-2, 3, shape) * 0.1,
    "slow walk": lambda random, shape: random.normal(size=shape).cumsum(axis=0),
    "slow walk in codes": lambda random, shape: (random.normal(size=shape).cumsum(0) / 9).round(),
    "mostly flat": lambda random, shape: 1.0 * (random.random(shape) < 0.01),
    "flat": lambda random, shape: np.full(shape, 0.3),
    "large offset": lambda random, shape: 1e12 + random.normal(size=shape),
    "ties below float32": lambda random, shape: (
        random.integers(0, 9, shape) + 1e-9 * random.random(shape)
    ),
    "many scales": lambda random, shape: (
        random.normal(size=shape) * 10.0 ** random.integers(-25, 25, (shape[0], 1))
    ),
    "cycle": cycle,
    "spike": spiked,
}


@pytest.fixture(autouse=True)
def small_sets_are_searched_by_leaves(monkeypatch):
    monkeypatch.setattr(neighbors, "_LEAST_TO_SEARCH_ALL", 0)


def assert_same(found, expected):
    assert_array_equal(found[0], expected[0])
    assert_array_equal(found[1], expected[1])


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(
    ("count", "dimension", "theiler"), [(33, 2, 0), (700, 1, 9), (1100, 3, 60), (500, 11, 2)]
)
def test_every_neighbour_is_the_brute_force_one(kind, count, dimension, theiler):
    points = KINDS[kind](np.random.default_rng(count), (count, dimension))
    indices, distances = naive.k_nearest(points, 40, theiler=theiler)
    assert_same(nearest(points, theiler=theiler), (indices[:, 0], distances[:, 0]))
    for k in 2, 40:
        assert_same(k_nearest(points, k, theiler=theiler), (indices[:, :k], distances[:, :k]))


@pytest.mark.parametrize("kind", KINDS)
def test_a_tree_of_three_levels_built_by_several_threads(kind):
    random = np.random.default_rng(1)
    points = np.asfortranarray(KINDS[kind](random, (40_001, 3)))
    queries = random.integers(0, len(points), 20)
    options = {"theiler": 25, "times": random.integers(1, 3, len(points)).cumsum()}
    expected = naive.nearest(points, queries=queries, **options)
    assert_same([part[queries] for part in nearest(points, **options)], expected)
    assert_same(nearest(points, queries=queries, **options), expected)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("steps_a_tree", [-(10**9), 10**9], ids=["a tree each", "trees shared"])
def test_each_dimension_is_searched_as_if_alone(kind, steps_a_tree, monkeypatch, trees):
    monkeypatch.setattr(neighbors, "_STEPS_A_TREE", steps_a_tree)
    random = np.random.default_rng(5)
    points = KINDS[kind](random, (1100, 10))
    points[random.random(points.shape) < 0.08] = np.nan
    times = np.arange(len(points), dtype=np.int32)
    cloud = cloud_of(points.ravel(), np.arange(10), 10, times)
    answers = neighbors.in_each_dimension(lambda *given: given, cloud, times.view(np.uint32), 7)
    assert [m for m, _ in answers] == list(range(1, 11))
    assert len(trees) == (10 if steps_a_tree < 0 else 2)
    queries = np.arange(0, len(points), 3)
    for m, found in answers:
        expected = naive.nearest(points[:, :m], theiler=7, queries=queries)
        assert_same([part[queries] for part in found], expected)


@settings(max_examples=150, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.data())
def test_any_points_times_and_queries(data):
    count, dimension = data.draw(st.integers(1, 150)), data.draw(st.integers(1, 4))
    values = st.integers(-2, 2).map(float) | st.floats(-(2.0**60), 2.0**60, width=32)
    points = data.draw(arrays(float, (count, dimension), elements=values))
    options = {
        "theiler": data.draw(st.integers(0, 30)),
        "times": data.draw(st.none() | arrays(int, count, elements=st.integers(-99, 99))),
        "queries": data.draw(st.none() | st.lists(st.integers(0, count - 1), max_size=40)),
    }
    k = data.draw(st.sampled_from([1, 1, 3, 200]))
    assert_same(k_nearest(points, k, **options), naive.k_nearest(points, k, **options))


@pytest.mark.parametrize("exponent", [-1000, -500, -60, 60, 500, 1000])
def test_scale_changes_nothing_even_where_squares_would_overflow(exponent):
    points = np.random.default_rng(2).normal(size=(300, 3)).round(2)
    indices, distances = naive.nearest(points, theiler=3)
    found = nearest(np.ldexp(points, exponent), theiler=3)
    assert_same(found, (indices, np.ldexp(distances, exponent)))


def test_the_search_goes_on_past_the_whole_theiler_window():
    indices, distances = nearest(np.arange(3000.0)[:, None], theiler=1000)
    assert_array_equal(distances, 1001)
    assert indices[[0, 1000, 1001, 2999]].tolist() == [1001, 2001, 0, 1998]


def test_the_longest_times_and_window_do_not_wrap_round():
    points = np.tile([[0.0], [1.0], [3.0]], (100, 1))
    options = {
        "theiler": 2**30 - 9,
        "times": 10**15 + np.linspace(0, 2**30 - 1, 300).astype(np.int64),
    }
    assert_same(nearest(points, **options), naive.nearest(points, **options))


@pytest.fixture
def trees(monkeypatch):
    """The trees that searches build."""
    built = []

    def build(*arguments):
        built.append(build_tree(*arguments))
        return built[-1]

    monkeypatch.setattr(neighbors, "build_tree", build)
    return built


def test_repeated_points_stay_out_of_the_tree(trees):
    codes = np.random.default_rng(3).integers(0, 256, (200_000, 1))
    _, distances = nearest(codes, theiler=20)
    assert_array_equal(distances, 1)
    assert len(trees[0].rows) < 1000


def test_zeros_of_either_sign_are_copies_of_each_other(trees):
    nearest(np.random.default_rng(3).uniform(-0.4, 0.4, (5000, 12)).round(), theiler=0)
    assert len(trees[0].rows) == 32


def decay(count, orders):
    time = np.arange(count)[:, None] + np.array([0, 5, 10])
    return np.sin(0.3 * time) * 10.0 ** (-orders * time / count)


def test_a_decay_is_followed_where_plain_squares_would_underflow():
    points = decay(2000, orders=250)
    indices, distances = naive.nearest(np.ldexp(points, 480), theiler=3)
    assert_same(nearest(points, theiler=3), (indices, np.ldexp(distances, -480)))


@pytest.mark.parametrize("orders", [120, 250, 320, 1000])
def test_a_decay_takes_a_few_steps_a_point(trees, orders):
    points = decay(50_000, orders)
    nearest(points, theiler=20)
    cloud = cloud_of(points.ravel(), np.arange(3), 3, np.arange(len(points), dtype=np.int32))
    assert estimated_steps(trees[0], cloud, 20) < 10 * len(points)


@pytest.mark.parametrize(
    ("kind", "precision"),
    [
        ("noise", "float32"),
        ("large offset", "float32"),
        ("mostly flat", "float32"),
        ("cycle", "float64"),
    ],
)
def test_the_tree_is_float64_only_where_float32_would_blur_the_points(trees, kind, precision):
    nearest(KINDS[kind](np.random.default_rng(4), (20_000, 3)), theiler=200)
    assert trees[0].coordinates.dtype == precision


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"points": np.zeros(5)}, "shape"),
        ({"points": np.zeros((0, 2))}, "shape"),
        ({"points": [[0.0], [np.nan]]}, "finite"),
        ({"points": [[0.0], [np.inf]]}, "finite"),
        ({"k": 0}, "number of neighbours"),
        ({"k": 10**9}, "too many"),
        ({"theiler": -1}, "Theiler window"),
        ({"times": [0, 1]}, "one for each point"),
        ({"times": [0, 0.5, 1]}, "whole numbers"),
        ({"times": [0, 1, 2**31]}, "within"),
        ({"queries": [3]}, "from 0 to 2"),
        ({"queries": [-1]}, "from 0 to 2"),
        ({"queries": [True, False, True]}, "row numbers"),
    ],
)
def test_bad_arguments_are_named(arguments, message):
    with pytest.raises(ValueError, match=message):
        k_nearest(**{"points": np.eye(3), "k": 1, "theiler": 0} | arguments)


def test_the_kernels_as_plain_python_agree_and_stay_within_their_arrays():
    # Compiled, nothing checks an index, and a stray one may go unnoticed.
    program = """
import numpy as np
from tests import naive
from twinscope.analysis import fnn_curve
from twinscope.analysis.methods.search.neighbors import k_nearest
random = np.random.default_rng(0)
for points in random.normal(size=(300, 3)), random.integers(0, 3, (300, 2)):
    for k in 1, 5:
        expected = naive.k_nearest(points, k, theiler=4)
        np.testing.assert_equal(k_nearest(points, k, theiler=4), expected)
    curve = fnn_curve(points[:, 0], 2, 3, theiler=4)
    np.testing.assert_equal(curve.combined, naive.fnn_curve(points[:, 0], 2, 3, theiler=4)[2])
"""
    subprocess.run(
        [sys.executable, "-c", program],
        env=os.environ | {"NUMBA_DISABLE_JIT": "1"},
        cwd=Path(__file__).parents[4],
        check=True,
    )
