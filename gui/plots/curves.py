"""The pyqtgraph items behind a chart's series and guides. Each is made once, then given data."""

from dataclasses import replace
from itertools import product
from typing import Any, TypeAlias

import numpy as np
import pyqtgraph as pg
from numpy.typing import NDArray
from PyQt5.QtCore import QRectF, Qt
from PyQt5.QtGui import QColor, QPainter, QPainterPath, QPen, QPolygonF, QTransform
from PyQt5.QtWidgets import QGraphicsItem, QGraphicsPathItem

from ...charts.chart import Chart, Guide, Series
from ..widgets import theme

Values: TypeAlias = NDArray[np.float64]

_MOST_WIDE_POINTS = 400  # Qt draws wide or smoothed lines many times slower than thin ones.
_MOST_SMOOTH_POINTS = 1_500
_CELLS_IN_VIEW = 300
_GRID = 64
_FEW_CELLS = 40
_MOST_SPOT_DOTS = 3_000
_SPOT_PIXELS = 4
_SPARSE_PIXELS_A_DOT = 25
_MOST_LARGE_MARKERS = 20
# Each channel's is of another shape and size, so that equal values do not hide each other.
_MARKERS = (("s", "□", 11), ("o", "○", 6), ("t1", "△", 16), ("d", "◇", 18))
_LEVEL_WIDTHS = (4, 2)


def on_axis(values: Any, log: bool) -> Values:
    """Place values on a linear or logarithmic axis; those that have no place become NaN."""
    placed = np.asarray(values, dtype=np.float64)
    if log:
        placed = np.log10(np.where(placed > 0, placed, np.nan))
    return np.where(np.isfinite(placed), placed, np.nan)


def x_on_axis(values: Any, chart: Chart) -> Values:
    return on_axis(chart.x_position(np.asarray(values, dtype=np.float64)), log=False)


def color_of(series: Series) -> QColor:
    return QColor(theme.MUTED) if series.muted else theme.channel(series.channel)


def sign_of(series: Series) -> str:
    """Stand for a series in a legend."""
    if series.dashed or series.muted:
        return "- -" if series.dashed else "—"
    if series.style in ("marked", "points") and series.channel is not None:
        marker = _MARKERS[series.channel % len(_MARKERS)][1]
        return f"-{marker}-" if series.style == "marked" else marker
    return "●"


def part_in_view(series: Series, left: float, right: float) -> Series:
    """Cut and thin a series whose x rises, so that a long one costs no more to draw."""
    first, last = np.searchsorted(series.x, (left, right))
    kept = np.arange(max(0, first - 1), min(last + 1, len(series.x)))
    if series.style != "cloud":
        # Fixed cells of x pick the same points each time, so the curve scrolls without shimmering.
        cells = np.floor(series.x[kept] * (_CELLS_IN_VIEW / (right - left)))
        kept = kept[np.diff(cells, append=np.inf) > 0]
    bounds = series.interval and (series.interval[0][kept], series.interval[1][kept])
    return replace(series, x=series.x[kept], y=series.y[kept], interval=bounds)


class Cloud(QGraphicsItem):
    """Thousands of one-pixel dots. pyqtgraph's scatter plot is too slow for them at frame rate."""

    def __init__(self) -> None:
        super().__init__()
        self.points = QPolygonF()
        self.color = QColor()
        self._bounds = QRectF()
        self._in_spots = False

    def set_points(self, x: Values, y: Values) -> None:
        self.prepareGeometryChange()
        self._in_spots = len(x) > 0 and _cells_filled(x, y) <= _FEW_CELLS
        self.points = pg.functions.create_qpolygonf(len(x))
        memory = pg.functions.ndarray_from_qpolygonf(self.points)
        memory[:, 0], memory[:, 1] = x, y
        self._bounds = self.points.boundingRect()

    def boundingRect(self) -> QRectF:  # noqa: N802
        margin = 0.02 * (self._bounds.width() + self._bounds.height())
        return self._bounds.adjusted(-margin, -margin, margin, margin)

    def paint(self, painter: QPainter | None, *_: object, **__: object) -> None:
        if painter is None or (device := painter.device()) is None:
            return
        placed = painter.transform()
        if self._in_spots and len(self.points) <= _MOST_SPOT_DOTS:
            painter.setPen(pg.mkPen(self.color, width=_SPOT_PIXELS))
            painter.drawPoints(self.points)
            return
        painter.setPen(QPen(self.color, 0))
        # Wide dots take Qt's slow path, so a larger dot is made of four thin ones.
        scale, room = device.devicePixelRatioF(), placed.mapRect(self._bounds)
        sparse = room.width() * room.height() > _SPARSE_PIXELS_A_DOT * len(self.points)
        shifts = (0.0, 1 / scale) if scale > 1.6 or sparse else (0.0,)
        for right, down in product(shifts, shifts):
            painter.setTransform(placed * QTransform.fromTranslate(right, down))
            painter.drawPoints(self.points)


def _cells_filled(x: Values, y: Values) -> int:
    """A periodic orbit's dots fall on a few spots, which must be drawn large to be seen."""
    across, down = (((v - v.min()) / (np.ptp(v) or 1) * (_GRID - 1)).astype(int) for v in (x, y))
    return int(np.count_nonzero(np.bincount(across * _GRID + down)))


class SeriesItems:
    """A line, its markers or dots, and its interval."""

    def __init__(self, box: Any) -> None:
        self.line = pg.PlotCurveItem(connect="finite")
        self.markers = pg.ScatterPlotItem(pen=None, size=7)
        self.cloud = Cloud()
        self.interval = QGraphicsPathItem()
        self._style: tuple[object, ...] = ()
        for item in (self.interval, self.line, self.markers, self.cloud):
            box.addItem(item, ignoreBounds=True)

    def hide(self) -> None:
        for item in (self.interval, self.line, self.markers, self.cloud):
            item.hide()

    def show(self, series: Series, chart: Chart, *, bold: bool) -> tuple[Values, Values]:
        """Draw the series, and return the positions that the axes should take in."""
        x, y = x_on_axis(series.x, chart), on_axis(series.y, chart.log_y)
        sparse = series.style in ("marked", "points")
        wide = (sparse or bold) and len(x) <= _MOST_WIDE_POINTS and not series.muted
        crowded = len(x) > _MOST_LARGE_MARKERS
        self._set_style(series, wide=wide, smooth=len(x) <= _MOST_SMOOTH_POINTS, crowded=crowded)
        self.line.setVisible(series.style in ("line", "marked", "steps"))
        marked = series.style == "points" or (sparse and not crowded)
        self.markers.setVisible(marked)
        self.cloud.setVisible(series.style == "cloud")
        self.interval.setVisible(series.interval is not None)
        if series.style == "steps":
            # Only the corners, so that dashes run on along a level.
            turns = np.flatnonzero(np.diff(y, prepend=np.nan) != 0)
            corners = np.r_[turns, len(y) - 1] if len(y) else turns
            steps_x, steps_y = np.repeat(x[corners], 2)[1:], np.repeat(y[corners], 2)[:-1]
            self.line.setData(steps_x, steps_y, connect="finite")
        elif series.style in ("line", "marked"):
            self.line.setData(x, y, connect="finite")
        placed = np.isfinite(x + y)
        if marked:
            self.markers.setData(x[placed], y[placed])
        elif series.style == "cloud":
            self.cloud.set_points(x[placed], y[placed])
        if series.interval is None:
            return x, y
        low, high = (on_axis(bound, chart.log_y) for bound in series.interval)
        low = np.where(np.isnan(low), y, low)
        self.interval.setPath(_bars(x, low, high) if marked else _band(x, low, high))
        # One wide stretch of a band must not flatten all the curves.
        return x, np.concatenate([y, low, high]) if marked else y

    def _set_style(self, series: Series, *, wide: bool, smooth: bool, crowded: bool) -> None:
        look = (series.channel, series.style, series.dashed, series.muted, wide, smooth, crowded)
        if look == self._style:
            return
        self._style = look
        color, channel = color_of(series), series.channel
        dashes = Qt.PenStyle.DashLine if series.dashed else Qt.PenStyle.SolidLine
        width = 2 if wide else 1
        unmarked = series.style == "steps" or (series.style == "marked" and crowded)
        if wide and unmarked and channel is not None:
            width = _LEVEL_WIDTHS[channel % len(_LEVEL_WIDTHS)] - series.dashed
        pen = pg.mkPen(color, width=width, style=dashes)
        pen.setCapStyle(Qt.PenCapStyle.FlatCap)
        if series.dashed:
            pen.setDashPattern([7 / width, 5 / width])  # As long, whatever the width.
        self.line.setPen(pen)
        self.line.setZValue(1 if channel is None else -width)  # The wider lies behind.
        self.line.opts["antialias"] = smooth and series.style != "steps"
        hollow = channel is not None and series.style in ("marked", "points")
        symbol, _, size = _MARKERS[(channel or 0) % len(_MARKERS)] if hollow else ("o", "", 7)
        self.markers.setSymbol(symbol)
        self.markers.setSize(size * (0.55 if crowded else 1))
        self.markers.setPen(pg.mkPen(color, width=1.4) if hollow else None)
        self.markers.setBrush(None if hollow else color)
        self.cloud.color = color.lighter(115)
        bars = series.style in ("marked", "points") and not unmarked
        self.interval.setPen(pg.mkPen(color) if bars else QPen(Qt.PenStyle.NoPen))
        self.interval.setBrush(QColor(color.red(), color.green(), color.blue(), 60))


def _bars(x: Values, low: Values, high: Values) -> QPainterPath:
    known = np.isfinite(x + low + high)
    ends = np.column_stack([low[known], high[known]]).ravel()
    path: QPainterPath = pg.arrayToQPath(np.repeat(x[known], 2), ends, connect="pairs")
    return path


def _band(x: Values, low: Values, high: Values) -> QPainterPath:
    path = QPainterPath()
    known = np.flatnonzero(np.isfinite(x + low + high))
    for run in np.split(known, np.flatnonzero(np.diff(known) > 1) + 1):
        if len(run) > 1:
            back = run[::-1]
            path.addPath(pg.arrayToQPath(np.r_[x[run], x[back]], np.r_[low[run], high[back]]))
    return path


class GuideItems:
    """A dotted line across the plot, with its label."""

    def __init__(self, box: Any) -> None:
        self._box = box
        self.line = pg.InfiniteLine(pen=pg.mkPen(theme.TEXT + "c0", style=Qt.PenStyle.DotLine))
        self.label = pg.TextItem(color=theme.TEXT, fill=pg.mkBrush(theme.PANEL + "c0"))
        self.label.textItem.document().setDocumentMargin(1)
        for item in (self.line, self.label):
            box.addItem(item, ignoreBounds=True)
        self.line.setZValue(10)
        self.label.setZValue(50)

    def hide(self) -> None:
        self.line.hide()
        self.label.hide()

    def show(self, guide: Guide, at: float, taken: list[float]) -> None:
        """Draw the guide. `taken` holds the pixel at which each row of labels is free again."""
        (left, right), (bottom, top) = self._box.viewRange()
        upright = guide.axis == "x"
        if not (left <= at <= right if upright else bottom <= at <= top):
            self.hide()
            return
        self.line.setAngle(90 if upright else 0)
        self.line.setValue(at)
        self.line.show()
        self.label.setText(guide.label if len(guide.label) <= 32 else guide.label[:31] + "…")
        self.label.setVisible(bool(guide.label))
        if not upright:
            self.label.setAnchor((0, 1) if at < (bottom + 3 * top) / 4 else (0, 0))
            self.label.setPos(left, at)
            return
        width = self.label.textItem.boundingRect().width()
        pixel = (at - left) / (right - left) * self._box.width()
        flipped = pixel + width > self._box.width()
        begins = pixel - width if flipped else pixel
        level = next((level for level, free in enumerate(taken) if free <= begins), None)
        if level is None or not guide.label:
            self.label.hide()
            return
        taken[level] = begins + width + 4
        self.label.setAnchor((1.05 if flipped else -0.05, -level))
        self.label.setPos(at, top)
