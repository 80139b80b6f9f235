"""A whole capture at a glance, with the region that is analysed."""

from dataclasses import replace
from functools import partial
from typing import Any

import pyqtgraph as pg
from PyQt5.QtCore import QSignalBlocker, pyqtSignal
from PyQt5.QtGui import QColor

from ...analysis.workflows.views.overview import envelope_chart, stored_history, timeline_marks
from ...analysis.workflows.views.peaks import peaks_against_time
from ...charts.chart import Chart, Guide
from ...daq import Capture
from ..plots.channels import ChannelList, of_pair
from ..plots.chart_tabs import ChartTabs
from ..widgets import theme
from ..widgets.worker import Worker, explain

_TABS = {
    "Peaks": "The heights of successive peaks through the capture. Drag the light region.",
    "Readings": "The dimensions that were shown while it was recorded.",
    "Samples": "The signal itself. Zoom in to see single cycles.",
}
_QUICK_SAMPLES = 1_000_000
_NO_READINGS = "This file holds no live readings here. Compare analyses each of its segments."


class OverviewPane(ChartTabs):
    """Drag the region or its edges, or click to move it. Zooming in reads finer detail."""

    region_moved = pyqtSignal()

    def __init__(self) -> None:
        super().__init__("overview", _TABS)
        self.worker = Worker(self.show_outcome, newest_only=True)
        self.channels = ChannelList()
        self.add_control(self.channels)
        self._capture: Capture | None = None
        self._marks: tuple[Guide, ...] = ()
        self._added_marks: tuple[Guide, ...] = ()
        self._per_unit = 1.0
        self._box = self.plot.box
        self.channels.activated.connect(self.show_all)
        self.tabs.currentChanged.connect(self.show_all)
        self.region = pg.LinearRegionItem(
            brush=QColor(255, 255, 255, 30),
            hoverBrush=QColor(255, 255, 255, 48),
            pen=pg.mkPen(theme.TEXT, width=2),
            hoverPen=pg.mkPen(theme.WARNING, width=3),
        )
        self.region.setZValue(20)
        self.region.sigRegionChanged.connect(lambda: self.region_moved.emit())
        self._box.addItem(self.region, ignoreBounds=True)
        self._box.setMouseEnabled(y=False)
        self._box.sigRangeChangedManually.connect(self._read)
        self.plot.scene().sigMouseClicked.connect(self._move_region_to)

    @property
    def samples(self) -> tuple[int, int]:
        start, stop = (round(edge * self._per_unit) for edge in self.region.getRegion())
        return start, stop

    def show_capture(self, capture: Capture, part: tuple[int, int]) -> None:
        self._capture, self._marks, self._added_marks = capture, timeline_marks(capture), ()
        self.channels.offer(capture.channel_names)
        self._per_unit = capture.rate_hz or 1.0
        end = capture.samples / self._per_unit
        self._box.setLimits(xMin=0, xMax=end, minXRange=min(end, 20 / self._per_unit))
        with QSignalBlocker(self.region):
            self.region.setBounds((0, end))
            self.select(*part)
        self.plot.least_x = (0.0, end)
        self.show_all()

    def select(self, start: int, stop: int) -> None:
        self.region.setRegion((start / self._per_unit, stop / self._per_unit))

    def add_marks(self, marks: tuple[Guide, ...]) -> None:
        """Show these beside the capture's own, in place of any that were added before."""
        self._added_marks = marks
        if self.chart is not None:
            self._show(self.chart)

    def close_capture(self, message: str) -> None:
        self.worker.cancel()
        self._capture = None
        self.channels.hide()
        self.show_outcome(message)

    def show_all(self) -> None:
        self.worker.cancel()
        self.plot.undo_zoom()
        self._read()

    def _read(self) -> None:
        if (capture := self._capture) is None:
            return
        tab, channel, count = self.current, self.channels.channel, len(capture.channel_names)
        self.channels.setVisible(count > 1 and tab != "Readings")
        self.arrange_header()
        start, stop = 0, capture.samples
        if self.plot.zoomed:
            left, right = (round(edge * self._per_unit) for edge in self._box.viewRange()[0])
            start, stop = max(0, left), min(right + 1, stop)

        def draw() -> Chart:
            if tab == "Readings":
                history = stored_history(capture, start, stop)
                return of_pair(history, (channel, (channel + 1) % count), count)
            if tab == "Peaks":
                (peaks,) = peaks_against_time(capture, start, stop, [channel])
                if not peaks.empty:
                    return peaks
            return envelope_chart(capture, start, stop, channel)

        def failed(error: Exception) -> None:
            self.show_outcome(explain(error))

        def show_meanwhile(envelope: Chart) -> None:
            self._show(envelope)
            self.worker.submit(draw, self._show, failed)

        # The peaks of a long capture take a second, but its envelope is stored with it.
        if self.chart is None and tab == "Peaks" and stop - start > _QUICK_SAMPLES:
            envelope = partial(envelope_chart, capture, start, stop, channel)
            self.worker.submit(envelope, show_meanwhile, failed)
        else:
            self.worker.submit(draw, self._show, failed)

    def _show(self, chart: Chart) -> None:
        if chart.empty and not self.plot.zoomed:
            self.show_outcome(_NO_READINGS)
        elif self.plot.zoomed and self.chart is not None:
            # Under the same labels the zoom is kept, though single cycles replace the peaks.
            marks = self._marks + self._added_marks
            self.show_chart(replace(self.chart, series=chart.series, guides=marks))
        else:
            self.show_chart(replace(chart, guides=self._marks + self._added_marks))

    def _move_region_to(self, event: Any) -> None:
        inside = self._box.sceneBoundingRect().contains(event.scenePos())
        if self._capture is None or event.double() or event.button() != 1 or not inside:
            return
        middle = round(self._box.mapSceneToView(event.scenePos()).x() * self._per_unit)
        start, stop = self.samples
        if not start <= middle <= stop:
            segments = self._capture.segments
            clicked = next((s for s in segments if middle < s.stop), segments[-1])
            length = min(stop - start, len(clicked))
            first = max(clicked.start, min(middle - length // 2, clicked.stop - length))
            self.select(first, first + length)
