"""The pyqtgraph items behind a chart's series and guides. Each is made once, then given data."""

from typing import Any, TypeAlias

import numpy as np
import pyqtgraph as pg
from numpy.typing import NDArray
from PyQt5.QtCore import Qt
from PyQt5.QtGui import QColor, QPainterPath, QPen
from PyQt5.QtWidgets import QGraphicsPathItem

from ..analysis.methods.chart import Chart, Guide, Series, channel_color
from . import theme

Values: TypeAlias = NDArray[np.float64]

_MOST_WIDE_POINTS = 400  # Qt draws wide or smoothed lines many times slower than thin ones.


def on_axis(values: Any, log: bool) -> Values:
    """Place values on a linear or logarithmic axis; those that have no place become NaN."""
    placed = np.asarray(values, dtype=np.float64)
    if log:
        placed = np.log10(np.where(placed > 0, placed, np.nan))
    return np.where(np.isfinite(placed), placed, np.nan)


class SeriesItems:
    """A line, its markers and its interval."""

    def __init__(self, box: Any) -> None:
        self.line = pg.PlotCurveItem(connect="finite")
        self.markers = pg.ScatterPlotItem(pen=None)
        self.interval = QGraphicsPathItem()
        self._look: tuple[object, ...] = ()
        for item in (self.interval, self.line, self.markers):
            box.addItem(item, ignoreBounds=True)

    def hide(self) -> None:
        for item in (self.interval, self.line, self.markers):
            item.hide()

    def show(self, series: Series, chart: Chart) -> tuple[Values, Values]:
        """Draw the series, and return the positions that the axes should take in."""
        x, y = on_axis(series.x, chart.log_x), on_axis(series.y, chart.log_y)
        sparse = series.style in ("marked", "points")
        self._dress(series, wide=series.style != "line" and len(x) <= _MOST_WIDE_POINTS)
        self.line.setVisible(series.style in ("line", "marked", "steps"))
        self.markers.setVisible(sparse or series.style == "cloud")
        self.interval.setVisible(series.interval is not None)
        if series.style == "steps":
            self.line.setData(np.repeat(x, 2)[1:], np.repeat(y, 2)[:-1], connect="finite")
        elif self.line.isVisible():
            self.line.setData(x, y, connect="finite")
        if self.markers.isVisible():
            placed = np.isfinite(x + y)
            self.markers.setData(x[placed], y[placed])
        if series.interval is None:
            return x, y
        low, high = (on_axis(bound, chart.log_y) for bound in series.interval)
        low = np.where(np.isnan(low), y, low)
        self.interval.setPath(_bars(x, low, high) if sparse else _band(x, low, high))
        return x, np.concatenate([y, low, high])

    def _dress(self, series: Series, *, wide: bool) -> None:
        look = (series.channel, series.style, series.dashed, wide)
        if look == self._look:
            return
        self._look = look
        color = QColor(channel_color(series.channel))
        dashes = Qt.PenStyle.DashLine if series.dashed else Qt.PenStyle.SolidLine
        self.line.setPen(pg.mkPen(color, width=2 if wide else 1, style=dashes))
        self.line.opts["antialias"] = wide
        self.markers.setBrush(color)
        self.markers.setSize(2 if series.style == "cloud" else 7)
        bars = series.style in ("marked", "points")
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
        self.line = pg.InfiniteLine(pen=pg.mkPen(theme.MUTED, style=Qt.PenStyle.DotLine))
        self.label = pg.TextItem(color=theme.TEXT, fill=pg.mkBrush(theme.PANEL + "c0"))
        self.label.textItem.document().setDocumentMargin(1)
        for item in (self.line, self.label):
            box.addItem(item, ignoreBounds=True)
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
