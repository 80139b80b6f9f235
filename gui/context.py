"""What every view may use: the banner, the preferences, and the ways out to files."""

import re
from collections.abc import Callable, Sequence
from pathlib import Path

from PyQt5.QtCore import QUrl
from PyQt5.QtGui import QDesktopServices
from PyQt5.QtWidgets import QWidget

from ..analysis import ReadingSettings
from ..analysis.methods.result import Record
from ..charts.chart import Chart
from ..daq import Capture, CaptureError
from .plots.chart_view import ChartView
from .plots.exporting import Zoom, export_chart, export_records
from .preferences import Preferences
from .widgets import dialogs
from .widgets.banner import Banner
from .widgets.worker import Worker

_REPORT_OPTIONS = (
    "Also save the figures (PDF, SVG) and the table (CSV, LaTeX)",
    "Add fractal dimensions, chaos tests, forecasts and changes (slower)",
    "Add what the calibrated board's equations predict",
)


class WindowContext:
    def __init__(self, window: QWidget, preferences: Preferences) -> None:
        self.window = window
        self.preferences = preferences
        self.banner = Banner(window)
        self.writer = Worker(self.banner.error)
        """Writes exports and reports. The window waits for it before it closes."""
        self._export_folder: Path | None = None

    def refresh(self) -> None:
        self.banner.show_progress(self.writer.progress if self.writer.busy else 0.0)

    def offer_exports(self, parent: QWidget) -> None:
        """Make the export menu of every plot inside `parent` work."""
        for view in parent.findChildren(ChartView):
            view.export_wanted.connect(self.export_chart)

    def export_chart(self, chart: Chart, suffix: str, zoom: Zoom) -> None:
        name = re.sub(r"\W+", "_", chart.title.lower()).strip("_") or "plot"
        self.write("Export the plot", name + suffix, lambda path: export_chart(chart, path, zoom))

    def export_table(self, name: str, records: list[Record]) -> None:
        self.write("Export the table", f"{name}.csv", lambda path: export_records(records, path))

    def report(
        self,
        paths: Sequence[Path],
        settings: ReadingSettings,
        load: Callable[[Path], Capture] | None = None,
    ) -> None:
        """Write a report. `load` opens a file with the channels and coupling chosen for it."""
        subject = paths[0].name if len(paths) == 1 else f"{len(paths)} captures"
        question = f"Write one HTML page on {subject}: the table, the portraits and the curves."
        if (answers := dialogs.ticks(self.window, question, _REPORT_OPTIONS)) is None:
            return
        extras, chaos, model = answers

        def opened(path: Path) -> Capture | Path:
            try:
                return load(path) if load else path
            except CaptureError:
                return path  # The report then stops, and says what is wrong with it.

        def write(path: Path) -> None:
            from ..analysis.workflows.report.page import EXTRA_FORMATS, write_report

            write_report(
                list(map(opened, paths)),
                path,
                settings,
                chaos=chaos,
                model=model,
                also=EXTRA_FORMATS if extras else (),
                overwrite=True,
                progress=self.writer.report,
            )

        name = paths[0].stem if len(paths) == 1 else "report"
        self.write("Write a report", paths[0].with_name(f"{name}.html"), write)

    def write(self, title: str, suggestion: str | Path, work: Callable[[Path], object]) -> None:
        """Ask where to write, do so in the background, and offer to open the file."""
        folder = self._export_folder or self.preferences.folder
        folder = folder if folder.is_dir() else Path.home()
        path = dialogs.new_file(self.window, title, folder / suggestion)
        if path is None:
            return
        self._export_folder = path.parent
        self.banner.notice(f"Writing {path.name}…", stay=True)
        self.writer.submit(
            lambda: work(path),
            lambda _: self.banner.notice(
                f"Wrote {path.name}.",
                ("Open", lambda: QDesktopServices.openUrl(QUrl.fromLocalFile(str(path)))),
                stay=True,
            ),
        )
