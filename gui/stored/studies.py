"""The slower analyses of stored captures: chaos, forecasts, changes and comparisons."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from PyQt5.QtWidgets import QMenu, QPushButton

from ... import analysis, daq
from ...analysis import Reading, ReadingSettings, Result
from ...charts.chart import Guide
from ...daq import Capture
from ...daq.storage.load import files_of
from ..context import WindowContext
from ..reading.results import ResultsDialog
from ..reading.table import ReadingsTable
from ..widgets.controls import button, plain_tip
from ..widgets.worker import Worker, explain
from .capture_list import CaptureList
from .overview import OverviewPane


class Studies:
    """Runs one study at a time in the background. The methods are imported at first use."""

    def __init__(
        self,
        context: WindowContext,
        overview: OverviewPane,
        captures: CaptureList,
        capture: Callable[[], Capture | None],
        loader: Callable[[], Callable[[Path], Capture]],
        settings: Callable[[], ReadingSettings],
    ) -> None:
        self.worker = Worker(context.banner.error, newest_only=True)
        self._context, self._capture = context, capture
        self._overview, self._list = overview, captures
        self._loader, self._settings = loader, settings
        self._doing, self._exponent = "", False
        self._compared: Sequence[Path] = ()
        self.comparison = ReadingsTable(context, "Analysing…")
        tip = "Show every segment of the selected captures against its coupling."
        self.compare = button("Compare", self._toggle_comparison, tip)
        self.compare.setCheckable(True)
        tip = "Write one HTML page on the selected captures."
        self.report = button("Report…", self.write_report, tip)
        self.menu = QMenu(context.window)
        self.menu.addAction("Is the region chaotic? Fractal dimension and tests", self._chaos)
        self.menu.addAction("Forecast the region", self._forecast)
        self.menu.addAction("Who drives whom in the region?", self._network)
        self.menu.addAction("Find where the dynamics changed", self._changes)
        self.menu.addSeparator()
        self.menu.addAction("Export the region's samples (CSV)…", self._export_samples)
        self.more = QPushButton("More analysis")
        self.more.setToolTip(
            plain_tip("Chaos tests, forecasts, who drives whom, and change points.")
        )
        self.more.setMenu(self.menu)

    @property
    def paths(self) -> list[Path]:
        """The selected captures, or else the open one, which may be joined from them."""
        capture, selected = self._capture(), self._list.selected
        if capture and capture.path and set(selected) <= set(files_of(capture.path)):
            return [capture.path]
        return selected

    def refresh(self, *, exponent: bool) -> None:
        """With `exponent`, a comparison measures the Lyapunov exponent too."""
        newly_wanted, self._exponent = exponent and not self._exponent, exponent
        measured = any(reading.settings.exponent for reading in self.comparison.readings)
        if newly_wanted and self.compare.isChecked() and not measured:
            self.compare_again()
        for control in (self.compare, self.report):
            control.setEnabled(bool(self._list.selected or self._capture()))
        share = f" {self.worker.progress:.0%}" if self.worker.progress else ""
        self.more.setText(f"{self._doing}…{share}" if self.worker.busy else "More analysis")

    def cancel(self) -> None:
        self.worker.cancel()
        if not self.comparison.readings:
            self.compare.setChecked(False)

    def write_report(self) -> None:
        if paths := self.paths:
            self._context.report(paths, self._settings(), self._loader())

    def compare_captures(self, paths: Sequence[Path]) -> None:
        def show(found: tuple[list[Reading], list[Path], list[str]]) -> None:
            readings, files, problems = found
            self.comparison.show_readings(readings, files)
            self.compare.setChecked(bool(readings))
            if problems:
                self._context.banner.error(" ".join(problems))

        self.worker.cancel()
        self._doing, self._compared = "Comparing", paths
        self.comparison.show_readings(())
        self.compare.setChecked(True)
        settings = self._settings().for_transition() if self._exponent else self._settings()
        self.worker.submit(partial(self._read_all, paths, self._loader(), settings), show)

    def compare_again(self) -> None:
        self.compare_captures(self._compared)

    def _toggle_comparison(self) -> None:
        if self.compare.isChecked():
            self.compare_captures(self.paths)
        else:
            self.cancel()

    def _read_all(
        self, paths: Sequence[Path], load: Callable[[Path], Capture], settings: ReadingSettings
    ) -> tuple[list[Reading], list[Path], list[str]]:
        readings, files, problems = [], [], []
        for number, path in enumerate(paths):

            def progress(done: int, total: int, number: int = number) -> None:
                self.worker.report(number + done / max(total, 1), len(paths))

            try:
                segments = analysis.analyze_capture(
                    load(path), settings, progress=progress
                ).segments
            except (ValueError, OSError) as error:
                problems.append(explain(error))
                continue
            found = [segment.reading for segment in segments if segment.reading is not None]
            if not found:
                problems.append(f"{path.name} has no segment that is long enough to read.")
            readings += found
            files += [path] * len(found)
        return readings, files, problems

    def _chaos(self) -> None:
        work = partial(analysis.examine_chaos, progress=self.worker.report)
        self._study("Testing for chaos", "Is it chaos?", lambda *part: work(*part).results)

    def _forecast(self) -> None:
        work = partial(analysis.forecast_capture, progress=self.worker.report)
        self._study("Forecasting", "Forecast", lambda *part: [work(*part)])

    def _network(self) -> None:
        work = analysis.examine_network
        self._study("Finding links", "Who drives whom", lambda *part: [work(*part)])

    def _changes(self) -> None:
        if (capture := self._capture()) is None:
            return

        def show(found: "analysis.ChangePoints") -> None:
            per_unit = capture.rate_hz or 1.0
            self._overview.add_marks(
                tuple(Guide("change", "x", i / per_unit) for i in found.indices)
            )
            self._show(f"Changes in {_name(capture)}", [found])

        self.cancel()
        self._doing = "Looking for changes"
        self.worker.submit(
            lambda: analysis.find_changes(capture, progress=self.worker.report), show
        )

    def _study(
        self, doing: str, title: str, work: Callable[[Capture, int, int], Sequence[Result]]
    ) -> None:
        if (capture := self._capture()) is None:
            return
        start, stop = self._overview.samples
        first, last = self._overview.region.getRegion()
        where = f"{first:.5g} to {last:.5g} s" if capture.rate_hz else f"samples {start} to {stop}"
        self.cancel()
        self._doing = doing
        show = partial(self._show, f"{title} · {_name(capture)}, {where}")
        self.worker.submit(lambda: work(capture, start, stop), show)

    def _show(self, title: str, results: Sequence[Result]) -> None:
        ResultsDialog(self._context, title, results, self._context.window).show()

    def _export_samples(self) -> None:
        if (capture := self._capture()) is None:
            return
        start, stop = self._overview.samples
        name = f"{Path(_name(capture)).stem}_region.csv"
        self._context.write(
            "Export the samples", name, lambda path: daq.export(capture, path, start, stop)
        )


def _name(capture: Capture) -> str:
    return capture.path.name if capture.path else "capture"
