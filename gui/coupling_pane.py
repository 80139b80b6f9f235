"""Readings against the coupling, as a table and as plots: a sweep, or several captures."""

from collections.abc import Sequence

from PyQt5.QtCore import Qt
from PyQt5.QtWidgets import QAbstractItemView, QAction, QTableWidget, QTableWidgetItem, QWidget

from ..analysis.methods.chart import Chart
from ..analysis.workflows import cells
from ..analysis.workflows.reading import Reading
from ..analysis.workflows.trends import against_coupling
from .chart_tabs import ChartTabs
from .controls import Card, column, plain_tip, splitter
from .desk import Desk

_COLUMNS = ("Coupling", "m₁, m₂", "Joint", "State")
_PLOTS = {
    "Dimensions": "Each channel's dimension and the joint one. The way back is dashed.",
    "State": "The kind of synchronization at each coupling.",
    "Locking": "How constant the phase difference is, from 0 to 1.",
}


class CouplingPane(QWidget):
    def __init__(self, desk: Desk, name: str, hint: str) -> None:
        super().__init__()
        self.readings: tuple[Reading, ...] = ()
        self._files: Sequence[str] = ()
        self._charts: tuple[Chart, ...] = ()
        self._desk, self._hint = desk, hint
        self.table = table = QTableWidget(0, len(_COLUMNS))
        table.setHorizontalHeaderLabels(_COLUMNS)
        table.setEditTriggers(QAbstractItemView.NoEditTriggers)
        table.setSelectionBehavior(QAbstractItemView.SelectRows)
        table.setSelectionMode(QAbstractItemView.SingleSelection)
        table.setShowGrid(False)
        table.setTabKeyNavigation(False)
        table.setToolTip(plain_tip(f"{cells.LEGEND} Right-click to export the table."))
        if (rows := table.verticalHeader()) and (columns := table.horizontalHeader()):
            rows.hide()
            rows.setDefaultSectionSize(22)
            columns.setStretchLastSection(True)
            columns.setHighlightSections(False)
            columns.setDefaultAlignment(Qt.AlignmentFlag.AlignLeft)
        table.resizeColumnsToContents()
        self.export = QAction("Export the table (CSV)…", self)
        self.export.triggered.connect(self._export)
        table.addAction(self.export)
        table.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
        self.plots = ChartTabs(f"{name} plot", _PLOTS)
        self.plots.tabs.currentChanged.connect(self._show_plot)
        parts = ((Card(column(table, margin=4)), 44), (self.plots, 56))
        self.setLayout(column(splitter(f"{name} table", *parts)))
        self.show_readings(())

    def show_readings(self, readings: Sequence[Reading], files: Sequence[str] = ()) -> None:
        self.readings, self._files = tuple(readings), files
        self.export.setEnabled(bool(readings))
        self.table.setRowCount(len(readings))
        for line, reading in enumerate(readings):
            dimensions, joint, state, remarks = cells.cells(reading)
            tip = plain_tip("\n".join(filter(None, (files[line] if files else "", remarks))))
            name = reading.coupling or (files[line] if files else cells.NOTHING)
            for place, text in enumerate((name, dimensions, joint, state)):
                item = QTableWidgetItem(text)
                item.setToolTip(tip)
                self.table.setItem(line, place, item)
        self.table.resizeColumnsToContents()
        self._charts = against_coupling(readings)
        self._show_plot()

    def _show_plot(self) -> None:
        place = self.plots.tabs.currentIndex()
        if not self.readings:
            self.plots.view.show_message(self._hint)
        elif not self._charts[0].series:
            self.plots.view.show_message("These captures do not say what their coupling was.")
        elif place < len(self._charts):
            self.plots.view.show_chart(self._charts[place])
        else:
            self.plots.view.show_message("This compares two channels.")

    def _export(self) -> None:
        records = [
            ({"file": self._files[line]} if self._files else {}) | record
            for line, reading in enumerate(self.readings)
            for record in reading.to_records()
        ]
        self._desk.export_table("against_coupling", records)
