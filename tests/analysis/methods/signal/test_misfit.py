"""The parts of the cleaning, against slow and obvious versions."""

import numpy as np
import pytest
from scipy.fft import dct

from tests import signals as known
from twinscope.analysis.methods.signal.cosines import from_cosines, to_cosines
from twinscope.analysis.methods.signal.misfit import FAINTEST, STEP, Misfit


@pytest.fixture(scope="module")
def series():
    values = known.flow("lorenz", 12_000, per_cycle=4 / STEP)[::4]
    values = values / values.std()
    values[700:720] = np.nan
    return values


@pytest.mark.parametrize("size", [2, 20, 1250])
def test_the_cosine_transform_is_scipys(size):
    values = np.random.default_rng(size).normal(size=size)
    assert to_cosines(values) == pytest.approx(dct(values, norm="ortho"))
    assert from_cosines(to_cosines(values)) == pytest.approx(values)


def test_the_pull_is_each_stretchs_distance_from_its_cell_over_the_cells_covariance(series):
    misfit, expected = Misfit.of(series), np.zeros(series.size)
    stretches = np.lib.stride_tricks.sliding_window_view(series, 7)
    assert list(misfit.cells < 0) == list(np.isnan(stretches).any(axis=1))
    for cell in range(misfit.counts.size):
        starts = np.flatnonzero(misfit.cells == cell)
        apart = stretches[starts] - stretches[starts].mean(axis=0)
        covariance = np.cov(apart.T, bias=True) + FAINTEST**2 * np.eye(7)
        for start, pull in zip(starts, np.linalg.solve(covariance, apart.T).T, strict=True):
            expected[start : start + 7] += pull
    assert misfit.pull(series) == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("frequency", [0.01, 0.13, 0.4])
def test_the_stiffness_is_the_mean_pull_on_a_sine(series, frequency):
    misfit, sine = Misfit.of(series), np.sin(2 * np.pi * frequency * np.arange(series.size))
    measured = sine @ misfit.pull(sine) / (sine @ sine)
    assert misfit.stiffness(np.array([frequency])) == pytest.approx(measured, rel=0.15)


@pytest.mark.parametrize("values", [np.ones(5), np.arange(90.0), np.full(5000, np.nan)])
def test_too_few_whole_stretches_give_no_model(values):
    assert Misfit.of(values) is None
