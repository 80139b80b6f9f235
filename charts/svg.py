"""Writes a chart as a small SVG picture, in a millisecond or two.

A report holds hundreds of these, and matplotlib takes 30 ms over each. Shaded bands, a scale along
the top and a third axis are left out: figures that have them go through `journal`.
"""

import base64
import io
import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from html import escape
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray
from PIL import Image, ImageColor

from .chart import MOST_LEGEND_ENTRIES, MUTED_COLOR, Chart, Matrix, Series, Ticks

_Positions: TypeAlias = NDArray[np.float64]

# Lengths are in quarters of a pixel, so that whole numbers are exact enough.
_WIDTH, _TOP, _BOTTOM, _RIGHT = 1440, 100, 860, 1390
_FONT, _LETTER, _LINE = 44, 27, 60
_RASTER_STEP = 2
_MARGIN = 0.05
_MOST_TICKS = 6
_MOST_BOLD_POINTS = 2000
_DOTTED, _DASHED = 'stroke-dasharray="4 8"', 'stroke-dasharray="18 10"'
_SUPERSCRIPT = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
_DOTS = 'stroke-width="11" stroke-linecap="round"'
_CIRCLE = "m-9 0a9 9 0 1 0 18 0a9 9 0 1 0-18 0"
# A square, a circle, a triangle and a diamond, each around its point.
_MARKERS = ("m-15-15h30v30h-30z", _CIRCLE, "m0-12l11 20h-22z", "m0-12l12 12-12 12-12-12z")


@dataclass(frozen=True, slots=True)
class _Axis:
    """Maps the values from `low` to `high` (their logarithms, if `log`) to `start` to `end`."""

    low: float
    high: float
    log: bool
    ticks: Ticks
    start: float = 0
    end: float = 1

    def place(self, values: ArrayLike) -> _Positions:
        shares = (_scaled(values, self.log) - self.low) / (self.high - self.low)
        return np.asarray(np.round(self.start + shares * (self.end - self.start)))

    def placed_ticks(self) -> Iterator[tuple[float, str]]:
        places = self.place([value for value, _ in self.ticks]).tolist()
        for place, (_, label) in zip(places, self.ticks, strict=True):
            if min(self.start, self.end) <= place <= max(self.start, self.end):
                yield place, label


def svg_of(chart: Chart) -> str:
    x, y = _matrix_axes(chart, chart.matrix) if chart.matrix else _fitted_axes(chart)
    left = _LINE + 36 + _LETTER * max((len(label) for _, label in y.ticks), default=0)
    x, y = replace(x, start=max(left, 4 * _FONT), end=_RIGHT), replace(y, start=_BOTTOM, end=_TOP)
    legend, height = _legend(chart, x.start, _BOTTOM + 2 * _LINE + 10)
    parts = [
        *_frame(chart, x, y),
        *(_cells(chart.matrix, x, y) if chart.matrix else ()),
        *(part for series in chart.series for part in _series(series, x, y)),
        _guides(chart, x, y),
        *legend,
    ]
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {_WIDTH} {height:.0f}" '
        f'width="{_WIDTH // 4}" font-family="system-ui, sans-serif" font-size="{_FONT}" '
        f'fill="#1c1e21" stroke-width="4" stroke-linejoin="round">{"".join(parts)}</svg>'
    )


def _scaled(values: ArrayLike, log: bool) -> _Positions:
    """Values that have no place on the axis become NaN."""
    numbers = np.asarray(values, np.float64)
    numbers = np.log10(np.where(numbers > 0, numbers, np.nan)) if log else numbers
    return np.where(np.isfinite(numbers), numbers, np.nan)


def _fitted_axes(chart: Chart) -> tuple[_Axis, _Axis]:
    def guides(axis: str) -> list[float]:
        return [guide.value for guide in chart.guides if guide.axis == axis]

    xs = [one.x for one in chart.series]
    ys = [values for one in chart.series for values in (one.y, *(one.interval or ()))]
    return (
        _fitted([*xs, guides("x")], chart.log_x, chart.x_ticks),
        _fitted([*ys, guides("y"), chart.y_includes], chart.log_y, chart.y_ticks),
    )


def _fitted(values: list[Any], log: bool, ticks: Ticks | None) -> _Axis:
    known = _scaled(np.concatenate(values), log)
    known = known[~np.isnan(known)]
    low, high = (float(known.min()), float(known.max())) if known.size else (0.0, 1.0)
    constant = high - low <= 1e-9 * abs(high)
    margin = _MARGIN * ((abs(high) or 1) if constant else high - low)
    low, high = low - margin, high + margin
    return _Axis(low, high, log, ticks or (_log_ticks if log else _round_ticks)(low, high))


def _round_ticks(low: float, high: float) -> Ticks:
    least = (high - low) / _MOST_TICKS
    unit = 10.0 ** math.floor(math.log10(least))
    step = next(unit * factor for factor in (1, 2, 5, 10) if unit * factor >= least)
    values = (step * n for n in range(math.ceil(low / step), math.floor(high / step) + 1))
    return tuple((value, f"{value:.12g}".replace("-", "−")) for value in values)


def _log_ticks(low: float, high: float) -> Ticks:
    powers = range(math.ceil(low), math.floor(high) + 1)
    if high - low < 1:
        return _round_ticks(10**low, 10**high)
    if high - low < 2:
        values = (n * 10.0**power for power in range(powers[0] - 1, powers.stop) for n in (1, 2, 5))
        return tuple((value, f"{value:g}") for value in values if low < math.log10(value) < high)
    shown = powers[:: math.ceil(len(powers) / _MOST_TICKS)]
    return tuple((10.0**power, f"10{str(power).translate(_SUPERSCRIPT)}") for power in shown)


def _matrix_axes(chart: Chart, matrix: Matrix) -> tuple[_Axis, _Axis]:
    last, every = len(matrix.cells) - 0.5, matrix.name_stride
    return (
        _Axis(-0.5, last, False, (chart.x_ticks or ())[::every]),
        _Axis(last, -0.5, False, (chart.y_ticks or ())[::every]),
    )


def _frame(chart: Chart, x: _Axis, y: _Axis) -> Iterator[str]:
    across, down = list(x.placed_ticks()), list(y.placed_ticks())
    grid = [f"M{at:.0f} {_TOP}V{_BOTTOM}" for at, _ in across]
    grid += [f"M{x.start:.0f} {at:.0f}H{_RIGHT}" for at, _ in down]
    if not chart.matrix:
        yield _path("".join(grid), "#e8eaed")
        yield _path(f"M{x.start:.0f} {_TOP}H{_RIGHT}V{_BOTTOM}H{x.start:.0f}z", "#5a6069")
    needed = _LETTER * sum(len(label) + 1 for _, label in across)
    for at, label in across[:: math.ceil(needed / (_RIGHT - x.start)) or 1]:
        yield _text(label, at, _BOTTOM + 36)
    for at, label in down:
        yield _text(label, x.start - 16, at, "end")
    middle = (x.start + _RIGHT) / 2
    yield _text(chart.x_label, middle, _BOTTOM + 40 + _LINE)
    yield _text(chart.y_label, -(_TOP + _BOTTOM) / 2, _LINE / 2, more='transform="rotate(-90)"')
    size = min(1.1 * _FONT, _FONT * 2 * (_WIDTH - middle) / (_LETTER * (len(chart.title) or 1)))
    yield _text(chart.title, middle, _TOP / 2, more=f'font-size="{size:.0f}"')


def _series(series: Series, x: _Axis, y: _Axis) -> Iterator[str]:
    xs, ys = x.place(series.x), y.place(series.y)
    if series.interval is not None:
        lows, highs = map(y.place, series.interval)
        bars = _whole(xs, lows, highs).T.tolist()
        opacity = "" if series.has_markers else 'opacity=".2"'
        yield _path("".join(f"M{at} {low}V{high}" for at, low, high in bars), series.color, opacity)
    if series.is_dense_cloud:
        yield _raster(_whole(xs, ys), series.color)
    else:
        yield from _curve(series, xs, ys, _whole(xs, ys))


def _curve(series: Series, xs: _Positions, ys: _Positions, marked: NDArray[Any]) -> Iterator[str]:
    """Draw the line through `xs` and `ys`, and the markers at the columns of `marked`."""
    if series.style == "steps":
        xs, ys = xs.repeat(2)[1:], ys.repeat(2)[:-1]
    if series.style not in ("points", "cloud"):
        width = 3 if series.muted or xs.size > _MOST_BOLD_POINTS else 5
        yield _path(
            _line(xs, ys), series.color, f'stroke-width="{width}" {_DASHED * series.dashed}'
        )
    if series.style == "cloud":
        yield _path(_repeated("h0", marked), series.color, _DOTS)
    elif series.has_markers:
        channel = series.channel
        shape = _CIRCLE if channel is None else _MARKERS[channel % len(_MARKERS)]
        fill = series.color if channel is None and not series.dashed else "none"
        yield _path(_repeated(shape, marked), series.color, fill=fill)


def _repeated(outline: str, points: NDArray[Any]) -> str:
    return "".join(f"M{x} {y}{outline}" for x, y in points.T.tolist())


def _line(xs: _Positions, ys: _Positions) -> str:
    """Join the points by relative moves. NaN breaks the line."""
    known = np.flatnonzero(~np.isnan(xs + ys))
    moves = np.diff(_whole(xs, ys), prepend=0)
    begins = np.diff(known, prepend=-2) > 1
    kept = begins | moves.any(axis=0)
    steps = zip(begins[kept].tolist(), *moves[:, kept].tolist(), strict=True)
    return "".join(f"{'m' if begin else 'l'}{x} {y}" for begin, x, y in steps)


def _whole(*coordinates: _Positions) -> NDArray[np.int64]:
    """Give a column for each point that has all its coordinates."""
    points = np.array(coordinates)
    return points.compress(~np.isnan(points).any(axis=0), axis=1).astype(np.int64)


def _raster(points: NDArray[np.int64], color: str) -> str:
    """Draw thousands of dots as a two-colour PNG, which is a tenth the size of their path."""
    inked = np.zeros((_BOTTOM // _RASTER_STEP, _WIDTH // _RASTER_STEP), np.uint8)
    columns, rows = points // _RASTER_STEP
    for down, across in np.ndindex(2, 2):
        inked[rows - down, columns - across] = 1
    image, png = Image.fromarray(inked), io.BytesIO()
    image.putpalette([255, 255, 255, *ImageColor.getrgb(color)])
    image.save(png, "png", transparency=0, bits=1, compress_level=3)
    source = f"data:image/png;base64,{base64.b64encode(png.getvalue()).decode()}"
    return f'<image width="{_WIDTH}" height="{_BOTTOM}" href="{source}"/>'


def _guides(chart: Chart, x: _Axis, y: _Axis) -> str:
    upright = _whole(x.place([one.value for one in chart.guides if one.axis == "x"]))[0]
    level = _whole(y.place([one.value for one in chart.guides if one.axis == "y"]))[0]
    lines = [f"M{at} {_TOP}V{_BOTTOM}" for at in np.unique(upright)]
    lines += [f"M{x.start:.0f} {at}H{_RIGHT}" for at in level]
    return _path("".join(lines), MUTED_COLOR, _DOTTED)


def _cells(matrix: Matrix, x: _Axis, y: _Axis) -> Iterator[str]:
    edges = np.arange(len(matrix.cells) + 1) - 0.5
    xs, ys = x.place(edges).astype(int).tolist(), y.place(edges).astype(int).tolist()
    for index, key in enumerate(matrix.keys):
        places = np.argwhere(matrix.cells == index).tolist()
        boxes = (f"M{xs[c]} {ys[r]}H{xs[c + 1]}V{ys[r + 1]}H{xs[c]}z" for r, c in places)
        yield _path("".join(boxes), "white" if matrix.signed else "none", fill=key.color)
        for row, column in places if matrix.signed and key.sign else ():
            middle = (xs[column] + xs[column + 1]) / 2, (ys[row] + ys[row + 1]) / 2
            yield _text(key.sign, *middle, more=f'fill="{key.sign_color}"')


def _legend(chart: Chart, left: float, top: float) -> tuple[list[str], float]:
    """List the curves in rows beneath the axes. Also give the picture's height."""
    sample = np.array([0.0, _LINE]), np.zeros(2), np.array([[_LINE // 2], [0]])
    entries = {one.label: "".join(_curve(one, *sample)) for one in chart.series}
    entries |= {one.label: _path(f"M0 0h{_LINE}", MUTED_COLOR, _DOTTED) for one in chart.guides}
    for label, key in chart.matrix.legend().items() if chart.matrix else ():
        entries[label] = _path("M20-20h40v40h-40z", MUTED_COLOR, fill=key.color)
    entries.pop("", None)
    if not (chart.matrix or 1 < len(entries) <= MOST_LEGEND_ENTRIES):
        return [], top + _LINE / 2
    parts, x, y = [], left, top + _LINE / 2
    for label, symbol in entries.items():
        width = _LINE + 40 + _LETTER * len(label)
        if x > left and x + width > _WIDTH:
            x, y = left, y + _LINE
        name = _text(label, _LINE + 14, 0, "start")
        parts.append(f'<g transform="translate({x:.0f} {y:.0f})">{symbol}{name}</g>')
        x += width
    return parts, y + _LINE


def _path(outline: str, color: str, more: str = "", fill: str = "none") -> str:
    return f'<path d="{outline}" stroke="{color}" fill="{fill}" {more}/>' if outline else ""


def _text(text: str, x: float, y: float, anchor: str = "middle", more: str = "") -> str:
    # XML has no way to write a control character.
    words = escape("".join(letter if letter.isprintable() else " " for letter in text))
    return f'<text x="{x:.0f}" y="{y:.0f}" dy=".35em" text-anchor="{anchor}" {more}>{words}</text>'
