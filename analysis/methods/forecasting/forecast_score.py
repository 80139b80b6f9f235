"""How good the forecasts are on samples that they have not seen, beside two simple rivals."""

from collections.abc import Callable
from dataclasses import asdict, dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from ....charts.chart import Chart, Series
from ..result import Record, Result
from ..signal.arrays import whole_number
from ..signal.inputs import SignalsLike, signals_of
from ..threads import in_parallel, thread_count
from .forecast import Forecast, ForecastPlan, forecast_from, plan_forecast

METHODS = ("ensemble", "persistence", "autoregression")
_FEWEST_TRIALS = 10
_HIGHEST_ORDER = 40
_FARTHEST_DEVIATIONS = 10
_NO_SKILL = 0.85


@dataclass(frozen=True, eq=False, repr=False)
class ForecastScore(Result):
    """R.m.s. errors against the measured samples, in the signal's unit, for each step ahead."""

    plan: ForecastPlan
    name: str
    trials: int
    errors: dict[str, NDArray[np.float64]]
    """For each of `METHODS`; empty if there is a `reason`."""
    spreads: NDArray[np.float64]
    """The ensemble's mean spread."""
    deviation: float | None
    """The standard deviation of the samples that were forecast: the error of a blind guess."""
    latest: Forecast | None
    """The forecast beyond the end of the record."""
    reason: str | None = None

    def verdict(self) -> str:
        if self.reason:
            return self.reason
        ranked = sorted(METHODS, key=lambda method: self.errors[method][0])
        listed = ", ".join(f"{method} {self.errors[method][0]:.3g}" for method in ranked)
        return (
            f"R.m.s. error of {self.name} one sample ahead, over {self.trials} forecasts: "
            f"{listed}. The signal's standard deviation is {self.deviation:.3g}."
        )

    def summary(self) -> str:
        return self.reason or f"{self.verdict()}\n{self.plan.describe()}"

    def charts(self) -> tuple[Chart, ...]:
        if self.reason:
            return ()
        ahead = np.arange(1, self.plan.steps + 1)
        curves = tuple(
            Series(method, ahead, self.errors[method], color, "marked")
            for method, color in zip(METHODS, (None, 3, 4), strict=True)
        )
        y_label = "R.m.s. error (the signal's unit)"
        errors = Chart(f"Forecasts of {self.name}", "Samples ahead", y_label, curves, log_y=True)
        return (errors, *(self.latest.charts() if self.latest else ()))

    def to_records(self) -> list[Record]:
        return [
            {"channel": self.name, "step": step + 1}
            | {f"{method}_error": float(errors[step]) for method, errors in self.errors.items()}
            | {"spread": float(spread)}
            for step, spread in enumerate(self.spreads)
        ]

    def to_json(self) -> dict[str, Any]:
        return {
            "channel": self.name,
            "reason": self.reason,
            "trials": self.trials,
            "standard_deviation": self.deviation,
            "scores": self.to_records(),
            "forecast": self.latest.to_records() if self.latest else [],
            "method": self.plan.describe(),
            "settings": asdict(self.plan),
            "version": self.version,
        }


def score_forecasts(
    signals: SignalsLike,
    *,
    trials: int | None = None,
    name: str | None = None,
    progress: Callable[[float], None] | None = None,
    **settings: Any,
) -> ForecastScore:
    """Forecast from `trials` moments spread over the record, each time from the past alone.

    Persistence repeats the last sample. The autoregression is linear in the target's own past,
    and is fitted to the same samples as the ensemble. `settings` are those of `forecast`.
    """
    given = signals_of(signals, as_stored=True)
    values, plan = given.values, plan_forecast(given, **settings)
    name = name or given.names[plan.target]
    if trials is None:
        trials = 400 if plan.copies == 1 else 50
    origins = _origins(
        values, plan, whole_number(trials, "The number of trials", least=_FEWEST_TRIALS)
    )

    def refusal(reason: str) -> ForecastScore:
        return ForecastScore(plan, name, 0, {}, np.empty(0), None, None, reason)

    if len(origins) < _FEWEST_TRIALS:
        needed = plan.samples + plan.steps + _FEWEST_TRIALS - 1
        return refusal(f"Too short: {needed} samples without a gap are needed.")
    target = values[plan.target]
    guesses, observed, spreads = [], [], []
    forecasts: list[Forecast] = []
    for done in range(0, len(origins), at_once := 2 * thread_count()):
        if progress is not None:
            progress(done / len(origins))
        pasts = [values[:, :origin] for origin in origins[done : done + at_once]]
        forecasts += in_parallel(partial(forecast_from, plan=plan), pasts)
    for origin, made in zip(origins, forecasts, strict=True):
        if made.reason is None:
            past = target[origin - plan.samples : origin]
            guesses.append([made.values, np.full(plan.steps, past[-1]), _extend(past, plan.steps)])
            observed.append(target[origin : origin + plan.steps])
            spreads.append(made.spreads)
    if len(observed) < _FEWEST_TRIALS:
        return refusal(f"There is nothing to forecast: {name} is flat.")
    errors = np.sqrt(np.mean((np.array(guesses) - np.array(observed)[:, None]) ** 2, axis=0))
    blind = np.sqrt(np.mean((np.array(observed)[:, 0] - np.nanmean(target)) ** 2))
    if errors[:, 0].min() > _NO_SKILL * blind:
        return refusal(f"No method forecasts {name} much better than its mean does: it is noise.")
    return ForecastScore(
        plan=plan,
        name=name,
        trials=len(observed),
        errors=dict(zip(METHODS, errors, strict=True)),
        spreads=np.mean(spreads, axis=0),
        deviation=float(np.nanstd(target)),
        latest=forecast_from(values, plan),
    )


def _origins(values: NDArray[np.float64], plan: ForecastPlan, trials: int) -> NDArray[np.int64]:
    """Choose the first samples to be forecast, at random, where past and future have no gap."""
    span = plan.samples + plan.steps
    gaps = np.concatenate([[0], np.cumsum(np.isnan(values).any(axis=0))])
    clear = np.flatnonzero(gaps[span:] == gaps[:-span]) + plan.samples
    random = np.random.default_rng(plan.seed)
    return np.sort(random.choice(clear, min(trials, len(clear)), replace=False))


def _extend(past: NDArray[np.float64], steps: int) -> NDArray[np.float64]:
    """Run on a linear autoregression, whose order is chosen by the corrected Akaike criterion."""
    highest = min(_HIGHEST_ORDER, len(past) // 4)
    center, size = past.mean(), past.std()
    series = list((past - center) / size)
    rows = sliding_window_view(np.array(series), highest + 1)[:, ::-1]
    design = np.column_stack([np.ones(len(rows)), rows[:, 1:]])
    # The last column of one QR factor holds the residuals of every order.
    parts = np.linalg.qr(np.column_stack([design, rows[:, 0]])).R[:, -1]
    terms = np.arange(2, highest + 2)
    variances = np.cumsum(parts[::-1] ** 2)[::-1][terms] / len(rows) + 1e-24
    criterion = np.log(variances) + (len(rows) + terms) / np.maximum(len(rows) - terms - 2, 1)
    weights = np.linalg.lstsq(design[:, : terms[np.argmin(criterion)]], rows[:, 0])[0]
    # A fit to few samples may be unstable, and one runaway would swamp the rival's whole score.
    for _ in range(steps):
        value = weights[0] + weights[1:] @ series[: -len(weights) : -1]
        series.append(np.clip(value, -_FARTHEST_DEVIATIONS, _FARTHEST_DEVIATIONS))
    return np.asarray(center + size * np.array(series[-steps:]), dtype=np.float64)
