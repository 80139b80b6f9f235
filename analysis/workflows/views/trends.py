"""Many readings in one chart: against time, or against the coupling."""

from collections.abc import Sequence
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from ....charts.chart import Chart, Guide, Series, Style
from ..reading import Reading

Placed: TypeAlias = Sequence[tuple[float, Reading]]
"""Readings, each with its position on a chart's x axis."""


def trend_columns(placed: Placed, channels: int) -> NDArray[np.float64]:
    """Give a column for each reading.

    The rows are its position, the joint dimension and its two bounds, and then for each channel
    its dimension with its partners and its dimension alone.
    """
    columns = np.full((4 + 2 * channels, len(placed)), np.nan)
    for column, (position, reading) in zip(columns.T, placed, strict=True):
        found = reading.subspace
        bounds = (np.nan, np.nan) if found.joint_at_least else found.joint_interval
        whole = (m for channel in found.channels for m in (channel.dimension, channel.alone))
        values = (position, found.joint_dimension, *bounds, *whole)
        column[: len(values)] = values
    return columns


def history_chart(
    columns: NDArray[np.float64], names: Sequence[str], marks: Sequence[Guide]
) -> Chart:
    """Chart the `trend_columns` of live readings, whose positions are seconds."""
    series = _dimension_series(columns, names, marked=False)
    return Chart("History", "Time (s)", "Dimension", series, tuple(marks), whole_y=True)


def dimensions_chart(title: str, x_label: str, *legs: Placed) -> Chart:
    """Chart the dimensions, with a marker a reading. A second leg is the way back, and dashed."""
    widest = max((r.subspace.channels for leg in legs for _, r in leg), key=len, default=())
    names = [channel.name for channel in widest]
    series = (
        one
        for back, leg in enumerate(legs)
        for one in _dimension_series(trend_columns(leg, len(names)), names, back=bool(back))
    )
    return Chart(title, x_label, "Dimension", tuple(series), whole_y=True)


def _dimension_series(
    columns: NDArray[np.float64], names: Sequence[str], *, marked: bool = True, back: bool = False
) -> tuple[Series, ...]:
    if not columns.size:
        return ()
    suffix = ", way back" if back else ""
    at, joint, low, high, *whole = columns
    style: Style = "marked" if marked else "steps"
    together = (Series(n + suffix, at, whole[2 * i], i, style, back) for i, n in enumerate(names))
    alone = (
        Series(f"{n} alone{suffix}", at, whole[2 * i + 1], i, "points", back)
        if marked
        else Series(f"{n}, alone", at, whole[2 * i + 1], i, "steps", dashed=True)
        for i, n in enumerate(names)
        if len(names) > 1 and np.isfinite(whole[2 * i + 1]).any()
    )
    return (
        *together,
        *alone,
        Series("joint" + suffix, at, joint, None, style if marked else "line", back, (low, high)),
    )
