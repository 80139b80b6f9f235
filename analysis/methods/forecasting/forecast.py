"""Forecasts by randomly distributed embedding (Ma, Leng, Aihara, Lin and Chen, 2018)."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ....charts.chart import Chart, Guide, Series
from ..result import Record, Result
from ..signal.arrays import whole_number
from ..signal.description import mean_period
from ..signal.inputs import Signals, SignalsLike, signals_of
from ..signal.quality import is_flat
from .gaussian_process import fit_and_forecast

MANY_VARIABLES = 8
"""From this many channels on, tuples are drawn from the channels alone, as published."""
_DELAYED_COPIES = 12
_DELAYS_A_CYCLE = 9
_PERIOD_SAMPLES = 20_000
_MOST_TRAINING = 1000
_MOST_MODELS = 10_000
# Models times the cube of the training length: some seconds for each forecast.
_MOST_WORK = 4e10
_NOISE_LEVELS = 10.0 ** np.array([-8, -6, -5, -4, -3, -2, -1, 0, 1, 2])
_ALL_NOISE = 10.0
_FEWEST_PILOT_MODELS = 3
_MODELS_PER_PILOT = 25
_GRID_POINTS = 128


@dataclass(frozen=True, slots=True)
class ForecastPlan:
    """The settings of a forecast, with every automatic choice made."""

    target: int
    steps: int
    training: int
    tuple_size: int
    models: int
    copies: int
    """Of each channel: 1 in the published method, more in our form for few channels."""
    delay: int
    seed: int

    @property
    def samples(self) -> int:
        """How many of the newest samples one forecast reads."""
        return self.training + (self.copies - 1) * self.delay

    def describe(self) -> str:
        source = "of the channels, without delays, as published"
        if self.copies > 1:
            source = (
                f"delayed copies, drawn from {self.copies} a channel that lie {self.delay} samples "
                "apart (our adaptation: the published method needs many channels)"
            )
        return (
            f"{self.models} Gaussian processes on {self.training} training samples, each reading "
            f"{self.tuple_size} {source}."
        )


def plan_forecast(
    signals: Signals,
    *,
    target: int | str = 0,
    steps: int = 1,
    training: int | None = None,
    tuple_size: int | None = None,
    models: int | None = None,
    seed: int = 0,
) -> ForecastPlan:
    """Check the settings of `forecast`, and fill in those left out."""
    channels, row = len(signals.values), _row_of(target, signals.names)
    many = channels >= MANY_VARIABLES
    copies = 1 if many else math.ceil(_DELAYED_COPIES / channels)
    period = math.nan if many else mean_period(signals.values[row, -_PERIOD_SAMPLES:])
    usual_training, usual_size, usual_models = (30, 4, 200) if many else (200, 7, 40)
    plan = ForecastPlan(
        target=row,
        steps=whole_number(steps, "The number of steps", least=1),
        training=whole_number(
            _or_default(training, usual_training), "The training length", least=8
        ),
        tuple_size=whole_number(_or_default(tuple_size, usual_size), "The tuple size", least=1),
        models=whole_number(_or_default(models, usual_models), "The number of models", least=1),
        copies=copies,
        delay=max(1, round(period / _DELAYS_A_CYCLE)) if math.isfinite(period) else 1,
        seed=whole_number(seed, "The seed", least=0),
    )
    if plan.training > _MOST_TRAINING or plan.models > _MOST_MODELS:
        raise ValueError(
            f"Use at most {_MOST_TRAINING} training samples and {_MOST_MODELS} models."
        )
    if plan.models * plan.training**3 > _MOST_WORK:
        raise ValueError(
            f"{plan.models} models of {plan.training} training samples would take too long; "
            "halving the training makes them eight times quicker."
        )
    if plan.tuple_size > channels * copies:
        raise ValueError(f"A tuple can hold at most the {channels * copies} variables there are.")
    if plan.steps > plan.training // 2:
        raise ValueError(
            f"{plan.training} training samples allow {plan.training // 2} steps ahead; ask for "
            "fewer steps or more training."
        )
    return plan


@dataclass(frozen=True, eq=False, repr=False)
class Forecast(Result):
    """The next samples of one channel. With a `reason`, there are none."""

    plan: ForecastPlan
    history: NDArray[np.float64]
    """The target's training samples."""
    values: NDArray[np.float64]
    """For 1, 2, ... samples ahead: the expectation of `density`."""
    spreads: NDArray[np.float64]
    """How far the models disagree, as a standard deviation. The error is usually larger."""
    grids: NDArray[np.float64]
    densities: NDArray[np.float64]
    """Each step's kernel density estimate, on its row of `grids`."""
    reason: str | None = None

    def summary(self) -> str:
        lines = [
            f"{row['step']} ahead: {row['forecast']:.5g} (spread {row['spread']:.2g})"
            for row in self.to_records()
        ]
        return self.reason or "\n".join([self.plan.describe(), *lines])

    def charts(self) -> tuple[Chart, ...]:
        if self.reason:
            return ()
        channel, ahead = self.plan.target, np.arange(1, self.plan.steps + 1)
        past = self.history[-max(3 * self.plan.steps, 30) :]
        band = (self.values - self.spreads, self.values + self.spreads)
        curves = (
            Series("measured", np.arange(1 - len(past), 1), past, channel),
            Series("forecast and spread", ahead, self.values, style="marked", interval=band),
        )
        density = (Series("density", self.grids[0], self.densities[0]),)
        expectation = (Guide("expectation", "x", float(self.values[0])),)
        return (
            Chart("Forecast", "Samples ahead", "Value (the signal's unit)", curves),
            Chart("The next sample", "Value (the signal's unit)", "Density", density, expectation),
        )

    def to_records(self) -> list[Record]:
        rows = enumerate(zip(self.values.tolist(), self.spreads.tolist(), strict=True), start=1)
        return [
            {"step": step, "forecast": value, "spread": spread} for step, (value, spread) in rows
        ]


def forecast(
    signals: SignalsLike,
    *,
    target: int | str = 0,
    steps: int = 1,
    training: int | None = None,
    tuple_size: int | None = None,
    models: int | None = None,
    seed: int = 0,
) -> Forecast:
    """Forecast the `steps` samples that follow the record, for the channel `target`.

    `target` is a name, or a row of the signals from 0. A capture's names are its own, and an
    array's are x1, x2 and so on.

    Each of `models` Gaussian processes reads a random tuple of `tuple_size` variables and is
    fitted to the last `training` samples. With fewer than 8 channels, the variables are delayed
    copies. Use `score_forecasts` to learn how good such forecasts are on your data.
    """
    given = signals_of(signals, as_stored=True)
    plan = plan_forecast(
        given,
        target=target,
        steps=steps,
        training=training,
        tuple_size=tuple_size,
        models=models,
        seed=seed,
    )
    return forecast_from(given.values, plan, refuse_noise=True)


def forecast_from(
    values: NDArray[np.float64], plan: ForecastPlan, *, refuse_noise: bool = False
) -> Forecast:
    """Forecast from the end of checked signals. A fair score must not refuse the noisy moments."""
    newest = values[:, -plan.samples :]
    history = newest[plan.target, -plan.training :]
    nothing = np.empty(0)
    if reason := _why_unusable(newest, plan):
        return Forecast(plan, history, nothing, nothing, nothing, nothing, reason)
    votes, noise = _member_forecasts(newest, plan)
    if refuse_noise and noise >= _ALL_NOISE:
        reason = "The training samples are noise: no tuple tells the next value."
        return Forecast(plan, history, nothing, nothing, nothing, nothing, reason)
    kept = [_without_outliers(row) * history.std() + history.mean() for row in votes]
    grids, densities = map(np.array, zip(*map(_density, kept), strict=True))
    expectations = np.vecdot(grids, densities) / densities.sum(axis=1)
    spreads = np.array([row.std() for row in kept])
    return Forecast(plan, history, expectations, spreads, grids, densities)


def _row_of(target: int | str, names: tuple[str, ...]) -> int:
    if target in names:
        return names.index(target)
    if isinstance(target, str) or whole_number(target, "The target", least=0) >= len(names):
        raise ValueError(
            f"The target must be one of {', '.join(names)}, or a row from 0 to {len(names) - 1}, "
            f"not {target!r}."
        )
    return int(target)


def _or_default(given: int | None, usual: int) -> int:
    return usual if given is None else given


def _why_unusable(newest: NDArray[np.float64], plan: ForecastPlan) -> str | None:
    if newest.shape[1] < plan.samples:
        return f"Too short: {plan.samples} samples are needed, and there are {newest.shape[1]}."
    if np.isnan(newest).any():
        return f"The last {plan.samples} samples, from which the forecast is made, hold a gap."
    if is_flat(newest[plan.target, -plan.training :]):
        return "The channel is flat."
    return None


def _member_forecasts(
    newest: NDArray[np.float64], plan: ForecastPlan
) -> tuple[NDArray[np.float64], float]:
    """Give the best-fitting half's standardised forecasts, a row a step, and the noise found."""
    windows = np.lib.stride_tricks.sliding_window_view(newest, plan.training, axis=1)
    pool = windows[:, :: -plan.delay].reshape(-1, plan.training)
    pool = pool - pool.mean(axis=1, keepdims=True)
    sizes = pool.std(axis=1, keepdims=True)
    pool /= np.where(sizes > 0, sizes, 1)
    present = plan.target * plan.copies
    order = np.random.default_rng(plan.seed).random((plan.models, len(pool)))
    if plan.copies > 1:
        # Without the present value, a tuple of delayed copies would forecast from further back.
        order[:, present] = -1
    inputs = pool[np.argsort(order, axis=1)[:, : plan.tuple_size]].mT

    # Each step ahead is fitted directly, so that errors do not feed back.
    outputs = np.full((plan.steps, plan.training - 1), np.nan)
    for step, row in enumerate(outputs, start=1):
        row[: plan.training - step] = pool[present, step:]
    # A few of the tuples choose each step's noise level for all.
    pilots = inputs[: max(_FEWEST_PILOT_MODELS, plan.models // _MODELS_PER_PILOT)]
    misfits = [fit_and_forecast(pilots, outputs, noise).misfits for noise in _NOISE_LEVELS]
    noises = _NOISE_LEVELS[np.argmin(np.median(misfits, axis=1), axis=0)]
    votes = np.empty((plan.steps, (plan.models + 1) // 2))
    for noise in np.unique(noises):
        fits = fit_and_forecast(inputs, outputs[noises == noise], noise)
        best = np.argsort(fits.misfits, axis=0)[: votes.shape[1]]
        votes[noises == noise] = np.take_along_axis(fits.forecasts, best, axis=0).T
    return votes, float(noises[0])


def _without_outliers(votes: NDArray[np.float64]) -> NDArray[np.float64]:
    """Keep what lies within Tukey's fences."""
    low, high = np.percentile(votes, [25, 75])
    fence = 1.5 * (high - low)
    return np.asarray(votes[(votes >= low - fence) & (votes <= high + fence)])


def _density(votes: NDArray[np.float64]) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Estimate a density with Gaussian kernels of Silverman's width."""
    width = max(1.06 * votes.std() * len(votes) ** -0.2, 1e-12 * np.abs(votes).max(), 1e-150)
    grid = np.linspace(votes.min() - 5 * width, votes.max() + 5 * width, _GRID_POINTS)
    kernels = np.exp(-(((grid[:, None] - votes) / width) ** 2) / 2)
    return grid, kernels.mean(axis=1) / (width * math.sqrt(2 * math.pi))
