"""A whole capture at a glance, with the region that is analysed."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import pyqtgraph as pg
from PyQt5.QtCore import pyqtSignal
from PyQt5.QtGui import QColor

from ..analysis.methods.chart import Chart, Guide
from ..analysis.workflows.portraits import traces
from ..analysis.workflows.reading import coupling_label
from ..daq.storage.capture import Capture
from . import theme
from .chart_view import ChartView
from .worker import Worker

_POINTS = 1_000
_MOST_NOTES = 1_000


def overview_chart(capture: Capture, start: int = 0, stop: int | None = None) -> Chart:
    """Chart each channel's envelope. It reads the file, so it is called on another thread."""
    samples, values = capture.overview(_POINTS, start, stop).zigzag()
    chart = traces(values, capture.info)
    times = samples / (capture.rate_hz or 1.0)
    return replace(
        chart,
        title="Overview",
        x_label="Recorded time (s)" if capture.rate_hz else "Sample",
        series=tuple(replace(series, x=times) for series in chart.series),
    )


def capture_marks(capture: Capture) -> tuple[Guide, ...]:
    """Mark where each segment begins, and each note."""
    marks = [
        (s.start, "gap" if s.cause == "gap" else coupling_label(s.resistance_ohm, s.strength))
        for s in capture.segments
    ]
    marks += [
        (note.sample, "changed" if note.kind == "change" else f"“{' '.join(note.text.split())}”")
        for note in capture.notes[:_MOST_NOTES]
        if note.kind != "gap"
    ]
    return tuple(Guide(text, "x", sample / (capture.rate_hz or 1.0)) for sample, text in marks)


class OverviewPane(ChartView):
    """Drag the region or its edges, or click to move it. Zooming in reads finer detail."""

    region_moved = pyqtSignal()

    def __init__(self, show_error: Callable[[str], object]) -> None:
        super().__init__("Overview")
        self.worker = Worker(show_error, newest_only=True)
        self._capture: Capture | None = None
        self._whole: Chart | None = None
        self._marks: tuple[Guide, ...] = ()
        self._per_unit = 1.0
        self.region = pg.LinearRegionItem(
            brush=QColor(255, 255, 255, 45),
            hoverBrush=QColor(255, 255, 255, 70),
            pen=pg.mkPen(theme.TEXT, width=2),
            hoverPen=pg.mkPen(theme.WARNING, width=3),
        )
        self.region.setZValue(20)
        self.region.sigRegionChanged.connect(lambda: self.region_moved.emit())
        self.box.addItem(self.region, ignoreBounds=True)
        self.box.setMouseEnabled(y=False)
        self.box.sigRangeChangedManually.connect(self._read_detail)
        self.plot.scene().sigMouseClicked.connect(self._move_region_to)

    @property
    def samples(self) -> tuple[int, int]:
        start, stop = (round(edge * self._per_unit) for edge in self.region.getRegion())
        return start, stop

    def show_capture(self, capture: Capture, whole: Chart) -> None:
        self._capture, self._whole, self._marks = capture, whole, whole.guides
        self._per_unit = capture.rate_hz or 1.0
        end = capture.samples / self._per_unit
        self.box.setLimits(xMin=0, xMax=end, minXRange=min(end, 20 / self._per_unit))
        self.region.blockSignals(True)
        self.region.setBounds((0, end))
        self.region.blockSignals(False)
        self.show_all()

    def select(self, start: int, stop: int) -> None:
        self.region.setRegion((start / self._per_unit, stop / self._per_unit))

    def add_marks(self, marks: tuple[Guide, ...]) -> None:
        """Show these beside the capture's own, in place of any that were added before."""
        if self._whole is not None and self.chart is not None:
            self._whole = replace(self._whole, guides=self._marks + marks)
            self.show_chart(replace(self.chart, guides=self._whole.guides))

    def show_message(self, text: str) -> None:
        self._capture = self._whole = None
        super().show_message(text)

    def show_all(self) -> None:
        self.worker.cancel()
        self.chart = None
        super().show_all()
        if self._whole is not None:
            self.show_chart(self._whole)

    def _read_detail(self) -> None:
        if (capture := self._capture) is None:
            return
        left, right = (round(edge * self._per_unit) for edge in self.box.viewRange()[0])

        def show(chart: Chart) -> None:
            if self._whole is not None and capture is self._capture:
                self.show_chart(replace(chart, guides=self._whole.guides))

        self.worker.submit(lambda: overview_chart(capture, max(0, left), right + 1), show)

    def _move_region_to(self, event: Any) -> None:
        inside = self.box.sceneBoundingRect().contains(event.scenePos())
        if self._capture is None or event.double() or event.button() != 1 or not inside:
            return
        middle = round(self.box.mapSceneToView(event.scenePos()).x() * self._per_unit)
        start, stop = self.samples
        if not start <= middle <= stop:
            length = stop - start
            first = max(0, min(middle - length // 2, self._capture.samples - length))
            self.select(first, first + length)
