"""What every view may use: the banner, the preferences, and the ways out to files."""

import re
from collections.abc import Callable, Sequence
from pathlib import Path

from PyQt5.QtCore import QUrl
from PyQt5.QtGui import QDesktopServices
from PyQt5.QtWidgets import QWidget

from ..analysis.methods.chart import Chart
from ..analysis.methods.result import Record
from . import asking
from .banner import Banner
from .chart_view import ChartView
from .exporting import export_chart, export_records
from .preferences import Preferences
from .worker import Worker


class Desk:
    def __init__(self, window: QWidget, preferences: Preferences) -> None:
        self.window = window
        self.preferences = preferences
        self.banner = Banner()
        self.writer = Worker(self.banner.error)
        """Writes exports and reports. The window waits for it before it closes."""
        self._export_folder: Path | None = None

    def offer_exports(self, parent: QWidget) -> None:
        """Make the export menu of every plot inside `parent` work."""
        for view in parent.findChildren(ChartView):
            view.export_wanted.connect(self.export_chart)

    def export_chart(self, chart: Chart, suffix: str) -> None:
        name = re.sub(r"\W+", "_", chart.title.lower()).strip("_") or "plot"
        self.write("Export the plot", name + suffix, lambda path: export_chart(chart, path))

    def export_table(self, name: str, records: list[Record]) -> None:
        self.write("Export the table", f"{name}.csv", lambda path: export_records(records, path))

    def report(self, captures: Sequence[Path]) -> None:
        settings = self.preferences.reading

        def write(path: Path) -> None:
            from ..analysis.workflows.report import write_report

            write_report(captures, path, settings, overwrite=True)

        name = captures[0].stem if len(captures) == 1 else "report"
        self.write("Write a report", captures[0].with_name(f"{name}.html"), write)

    def write(self, title: str, suggestion: str | Path, work: Callable[[Path], object]) -> None:
        """Ask where to write, do so in the background, and offer to open the file."""
        folder = self._export_folder or self.preferences.folder
        folder = folder if folder.is_dir() else Path.home()
        path = asking.new_file(self.window, title, folder / suggestion)
        if path is None:
            return
        self._export_folder = path.parent
        self.banner.notice(f"Writing {path.name}…", stay=True)
        self.writer.submit(
            lambda: work(path),
            lambda _: self.banner.notice(
                f"Wrote {path.name}.",
                ("Open", lambda: QDesktopServices.openUrl(QUrl.fromLocalFile(str(path)))),
            ),
        )
