"""`twinscope forecast`."""

from typing import Annotated

from ... import analysis
from .. import options
from ..option_groups import FileRange, with_file_range
from ..output import console, print_table, showing_progress

_option = options.panel("Forecasting")


@with_file_range
def forecast(
    target: Annotated[
        str | None, _option("The channel to forecast, by name or position from 1.", "the first")
    ] = None,
    steps: Annotated[int | None, _option("How many samples ahead.", "10")] = None,
    training: Annotated[
        int | None, _option("Samples that each forecast learns from.", "200; 30 from 8 channels on")
    ] = None,
    tuple_size: Annotated[
        int | None, _option("Variables that each model reads.", "7; 4 from 8 channels on")
    ] = None,
    models: Annotated[
        int | None, _option("Random tuples in the ensemble.", "40; 200 from 8 channels on")
    ] = None,
    trials: Annotated[
        int | None, _option("Forecasts to score.", "50; 400 from 8 channels on")
    ] = None,
    seed: Annotated[int, _option("Draws the tuples and the moments to score.")] = 0,
    as_json: options.Json = False,
    *,
    part: FileRange,
) -> None:
    """Forecast by randomly distributed embedding, and score it against two simple rivals."""
    with showing_progress("Forecasting") as progress:
        score = analysis.forecast_capture(
            *part,
            target=target,
            steps=steps,
            training=training,
            tuple_size=tuple_size,
            models=models,
            trials=trials,
            seed=seed,
            progress=progress,
        )
    if as_json:
        part.print_json(score.to_json())
        return
    console().print(score.summary())
    if score.reason:
        return
    columns = [*score.errors.values(), score.spreads]
    print_table(
        ("Samples ahead", *map(str.capitalize, score.errors), "Ensemble's spread"),
        [(n, *(f"{x:.3g}" for x in row)) for n, row in enumerate(zip(*columns, strict=True), 1)],
        title="R.m.s. error on unseen samples",
    )
    if score.latest is not None and len(score.latest.values):
        values = ", ".join(f"{value:.4g}" for value in score.latest.values)
        console().print(f"After the last sample read, {score.name} should go: {values}")
