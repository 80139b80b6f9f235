import numpy as np
import pytest

from tests import signals as known
from tests.benchmarks.forecast import with_scikit_learn
from tests.networks import lorenz_network
from twinscope.analysis.methods.forecasting.forecast import forecast
from twinscope.analysis.methods.forecasting.forecast_score import score_forecasts
from twinscope.analysis.methods.forecasting.gaussian_process import fit_and_forecast
from twinscope.daq import simulate


@pytest.mark.parametrize(("pairs", "size", "noise"), [(29, 4, 1e-6), (10, 1, 1.0), (63, 7, 1e-2)])
def test_the_batch_gives_scikit_learns_forecasts_for_whole_and_short_rows(pairs, size, noise):
    pytest.importorskip("sklearn")
    random = np.random.default_rng(pairs)
    inputs, outputs = random.normal(size=(5, pairs + 1, size)), random.normal(size=(2, pairs))
    outputs[1, -3:] = np.nan
    whole, short = fit_and_forecast(inputs, outputs, noise).forecasts.T
    np.testing.assert_allclose(whole, with_scikit_learn(inputs, outputs[0], noise), atol=1e-6)
    fewer = np.delete(inputs, [-4, -3, -2], axis=1)
    np.testing.assert_allclose(short, with_scikit_learn(fewer, outputs[1, :-3], noise), atol=1e-6)


def test_the_tuple_that_holds_the_cause_fits_best():
    inputs = np.random.default_rng(0).normal(size=(20, 31, 3))
    assert fit_and_forecast(inputs, inputs[None, 7, :-1, 0] ** 2, 1e-3).misfits.argmin() == 7


def test_the_lorenz_benchmark_beats_persistence():
    errors = score_forecasts(lorenz_network(1)[:, 2370:], trials=30).errors
    assert errors["ensemble"][0] < errors["persistence"][0] / 100


def test_the_noisy_lorenz_benchmark_beats_the_autoregression_too():
    score = score_forecasts(lorenz_network(1, noise=0.5)[:, 2370:], trials=200)
    assert (score.plan.training, score.plan.copies) == (30, 1)
    assert min(score.errors, key=lambda method: score.errors[method][0]) == "ensemble"
    assert score.errors["ensemble"][0] > 0.45, "the samples' own noise cannot be forecast"


def test_a_forecast_runs_on_from_the_record_and_says_that_it_used_delays():
    values = known.coupled_flows("rossler", 2, 0.05, 3000) * [[1e3], [1e-3]] + 5
    made = forecast(values[:, :-10], target=1, steps=10)
    assert np.abs(made.values - values[1, -10:]).max() < values[1].std() / 4
    assert "delayed copies" in made.summary()
    assert "our adaptation" in made.summary()
    assert len(made.charts()) == 2


def test_the_forecast_is_the_expectation_of_its_density():
    made = forecast(lorenz_network(2, noise=0.2)[:, :2500], steps=3)
    np.testing.assert_allclose(np.trapezoid(made.densities, made.grids), 1, atol=1e-4)
    means = np.trapezoid(made.densities * made.grids, made.grids)
    np.testing.assert_allclose(means, made.values, rtol=1e-4)
    assert (made.spreads > 0).all()


def test_the_autoregression_is_a_fair_rival_and_gaps_are_stepped_round():
    wave = known.sine(3000, per_cycle=17.3) + known.sine(3000, per_cycle=7.1)
    wave[1000:1010] = np.nan
    score = score_forecasts(wave, steps=3, trials=10, training=60)
    assert score.errors["autoregression"].max() < 1e-6
    assert np.isfinite(score.errors["ensemble"]).all()


def test_one_model_is_enough_for_a_density():
    made = forecast(known.sine(500), models=1)
    assert made.values[0] == pytest.approx(known.sine(501)[-1], abs=1e-3)


@pytest.mark.parametrize(
    ("values", "reason"),
    [
        (known.sine(100), "Too short: 2"),
        (np.ones(1000), "flat"),
        (known.noise("white", 1000), "noise"),
        (np.where(np.arange(1000) % 100, known.sine(1000), np.nan), "gap"),
    ],
)
def test_short_flat_or_noisy_input_gets_a_reason_and_no_number(values, reason):
    for result in (forecast(values), score_forecasts(values, trials=10)):
        assert reason in result.summary()
        assert result.to_records() == []


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ({"target": 1}, "from 0 to 0"),
        ({"steps": 0}, "steps"),
        ({"steps": 101}, "allow 100 steps"),
        ({"training": 10**6}, "at most"),
        ({"training": 1000, "models": 10_000}, "too long"),
        ({"tuple_size": 13}, "12 variables"),
    ],
)
def test_impossible_settings_are_refused(setting, message):
    with pytest.raises(ValueError, match=message):
        forecast(known.sine(1000), **setting)


def test_an_unstable_autoregression_does_not_run_away():
    x1, x2 = simulate(samples=4000, seed=1).signals
    signals = [x[shift : shift + 3000] for x in (x1, x2) for shift in (0, 300, 600, 900)]
    errors = score_forecasts(signals, steps=10, trials=200, models=2).errors
    assert errors["autoregression"].max() < 3 * x1.std()


def test_the_summary_never_draws_more_copies_than_there_are():
    made = forecast(simulate(samples=1000, seed=1).signals)
    assert "7 delayed copies, drawn from 6 a channel" in made.summary()


def test_the_target_may_be_named():
    values = np.array([known.sine(600), known.flow("rossler", 600)])
    by_name, by_row = (forecast(values, target=target, models=4) for target in ("x2", 1))
    assert by_name.values == by_row.values
    with pytest.raises(ValueError, match="one of x1, x2, or a row from 0 to 1, not '2'"):
        forecast(values, target="2")
