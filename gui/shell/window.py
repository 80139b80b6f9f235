"""The main window: joins the views to the bench, and pulls what to show on a timer."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from PyQt5.QtCore import Qt, QTimer
from PyQt5.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent
from PyQt5.QtWidgets import QDialog, QMainWindow, QWidget

from ...analysis import ReadingSettings
from ...daq import Recording, Recovery, Status, recover
from ..board.commands import BoardCommands, BoardUser
from ..context import WindowContext
from ..live.bench import Bench
from ..live.feed import PlotFeed
from ..live.source_dialog import SourceDialog
from ..live.view import LiveView
from ..preferences import Preferences, Setup
from ..reading.panel import SIDE_WIDTH, ReadingPanel
from ..reading.results import ResultsDialog
from ..stored.view import StoredView
from ..sweep.view import SweepView
from ..widgets import dialogs
from ..widgets.controls import GAP, column
from ..widgets.worker import Worker
from . import layout_memory
from .settings_dialog import SettingsDialog
from .status import StatusBar
from .toolbar import Toolbar

LIVE, SWEEP, STORED = range(3)
FRAME_MS = 30
_EXPORT_WAIT_S = 60.0


class MainWindow(QMainWindow):
    def __init__(self, preferences: Preferences, setup: Setup, note: str | None = None) -> None:
        super().__init__()
        self.setWindowTitle("Twinscope")
        self.setAcceptDrops(True)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.NoContextMenu)
        self.preferences = preferences
        self.context = WindowContext(self, preferences)
        self.banner = self.context.banner
        self._announced: object = None
        self.bench = Bench(preferences, setup, note)
        self.bench.failed.connect(self.banner.error)
        self.bench.source_failed.connect(self._source_failed)
        self.bench.saved.connect(self._saved)
        self.bench.began.connect(self._remember_folder)
        self.bench.changed.connect(self._dynamics_changed)
        self.panel = ReadingPanel()
        self.panel.readout.details_wanted.connect(self._show_details)
        self.live = LiveView(self.context, self.bench, self.panel)
        self.sweep = SweepView(self.context, self.bench, self.panel, self.open)
        self.stored = StoredView(self.context, self.panel)
        self.boards = BoardCommands(self.context, self.bench, self._board_user)
        self.toolbar = Toolbar(
            self, self.bench, self.boards.calibrate, self.choose_source, self._before_start
        )
        self.status = StatusBar()
        self.dialog: QDialog | None = None
        """The source or settings dialog that is open."""
        self.closing_faults: list[str] = []
        self.saved_on_closing: list[Path] = []
        self._views = (self.live, self.sweep, self.stored)
        self._feed = PlotFeed(self.bench, self.panel)
        self._fault = ""
        self._closed = False

        for view in self._views:
            self.panel.add_view(view, view.curves, view.pane)
        centre = QWidget()
        centre.setLayout(column(self.panel))
        centre.setContentsMargins(GAP, GAP, GAP, 0)
        self.banner.left = SIDE_WIDTH + 2 * GAP
        self.setCentralWidget(centre)
        self.addToolBar(self.toolbar)
        self.setStatusBar(self.status)
        self.context.offer_exports(self)
        self.toolbar.views.currentChanged.connect(self._enter_view)
        layout_memory.restore(self, preferences.layout)
        self.panel.setFocus()

        self._timer = QTimer(self)
        self._timer.setTimerType(Qt.TimerType.PreciseTimer)
        self._timer.timeout.connect(self.refresh)
        self._timer.start(FRAME_MS)

    @property
    def view(self) -> int:
        return self.toolbar.views.currentIndex()

    @property
    def workers(self) -> list[Worker]:
        """The workers to cancel on closing: all but those that write files."""
        curves = [view.curves for view in self._views]
        stored = (self.stored.worker, self.stored.studies.worker, self.stored.overview.worker)
        return [
            *(card.worker for card in self.panel.cards),
            *(worker for card in curves for worker in (card.worker, card.predictor)),
            *stored,
            self.boards.worker,
        ]

    def show_view(self, view: int) -> None:
        self.toolbar.views.setCurrentIndex(view)

    def open(self, paths: Sequence[Path], part: tuple[int, int] | None = None) -> None:
        if paths:
            self.stored.open(paths, part)
            self.show_view(STORED)

    def ask_and_open(self) -> None:
        self.open(dialogs.captures(self, self.stored.list.folder or self.preferences.folder))

    def choose_source(self) -> None:
        self._new_dialog(SourceDialog(self.context, self.bench)).open()

    def choose_settings(self) -> None:
        self._new_dialog(SettingsDialog(self, self.preferences.reading, self._set_reading)).show()

    def offer_source(self, setup: Setup) -> None:
        def use() -> None:
            if self.bench.recording is None:
                self.bench.use(setup)
            else:
                self.banner.notice("Stop the recording first.", ("Use it again", use), stay=True)

        news = f"This is the simulated bench. Last time the source was {setup.source}."
        self.banner.notice(news, ("Use it again", use), stay=True)

    def recover_recordings(self) -> None:
        """Finish whatever a crash left in the captures' folder, and say so."""
        folder = self.preferences.folder
        self.context.writer.submit(
            lambda: recover(folder) if folder.is_dir() else [], self._recovered
        )

    def refresh(self) -> None:
        self.bench.poll()
        self.bench.apply_settings(exponent=self.view == LIVE and self.live.curves.wants_exponent)
        self.toolbar.refresh()
        self.context.refresh()
        status = self.bench.status
        self._report_fault(status)
        self.boards.refresh()
        self.live.pane.collect(self.bench.live)
        self._views[self.view].refresh()
        if self.view == STORED:
            self.status.show_source(self.stored.capture.info if self.stored.capture else None)
        elif not self.isMinimized():
            gaps = f"{status.gaps} gap{'s' * (status.gaps > 1)}" if status.gaps else ""
            self.status.show_source(status.info, gaps if status.info else self.bench.setup.source)
            self._feed.show(status)
        self.panel.refresh(with_curves=self._views[self.view].has_curves)
        self.status.show_board(self._board_user().board, self._board_user().board_file)
        self.status.show_method(self.panel.reading, placed=self.view == STORED)
        if isinstance(self.dialog, SettingsDialog):
            self.dialog.show_automatic(self.panel.reading)

    def shut_down(self, reason: str) -> None:
        """Finish every file, release the instruments and remember the layout, without asking."""
        if self._closed:
            return
        self._closed = True
        self._timer.stop()
        for worker in self.workers:
            worker.cancel()
        self.preferences.layout = layout_memory.state(self)
        self.hide()
        steps: tuple[Callable[[], object], ...] = (
            lambda: self.saved_on_closing.extend(self.bench.shut_down(reason)),
            lambda: self.context.writer.wait(_EXPORT_WAIT_S),
            self.preferences.save,
        )
        for step in steps:
            try:
                step()
            except (ValueError, OSError) as error:
                self.closing_faults.append(str(error))

    def closeEvent(self, event: QCloseEvent | None) -> None:
        recording = None if self._closed else self.bench.recording
        if event is not None and recording is not None:
            question = f"{recording.path.name} is still being recorded."
            if not dialogs.agreed(self, question, "Save it and quit", "Go on recording"):
                event.ignore()
                return
        self.shut_down("The window was closed.")
        for dialog in self.findChildren(QDialog):
            dialog.hide()

    def dragEnterEvent(self, event: QDragEnterEvent | None) -> None:
        if event is not None and _dropped(event):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent | None) -> None:
        if event is not None:
            self.open(_dropped(event))

    def _board_user(self) -> BoardUser:
        return self.stored.boards if self.view == STORED else self.bench

    def _show_details(self) -> None:
        if (reading := self.panel.reading) is not None:
            ResultsDialog(self.context, self.status.method.text(), [reading], self).show()

    def _dynamics_changed(self) -> None:
        asking = " If you turned the resistor, enter its new value." * (self.bench.board is None)
        self.banner.notice(f"The dynamics have changed.{asking}")

    def _enter_view(self, view: int) -> None:
        self.panel.enter_view(view)
        self.panel.setFocus()
        self._feed.redraw()
        if view == STORED:
            self.stored.enter()
        self.refresh()

    def _report_fault(self, status: Status) -> None:
        if status.info is not self._announced:
            self._announced = status.info
            if status.info is not None and status.info.remarks:
                self.banner.notice(" ".join(status.info.remarks), stay=True)
        fault = (
            status.message if status.state in ("no data", "disk stalled", "reconnecting") else ""
        )
        fault = fault or (self.bench.recording.warning if self.bench.recording else "")
        fault = fault or (self.bench.live.error if self.bench.running else "")
        if fault == self._fault:
            return
        if fault:
            self.banner.error(fault)
        elif self.banner.text == self._fault and self.bench.running:
            self.banner.hide()
        self._fault = fault

    def _before_start(self) -> None:
        self.banner.clear_error()
        if self.view == STORED:
            self.show_view(LIVE)

    def _new_dialog(self, dialog: QDialog) -> QDialog:
        if self.dialog is not None:
            self.dialog.close()
        self.dialog = dialog
        dialog.finished.connect(lambda: self._discard(dialog))
        return dialog

    def _discard(self, dialog: QDialog) -> None:
        if self.dialog is dialog:
            self.dialog = None
        # A wiring check that is still running reports to its dialog, so wait in line behind it.
        self.bench.worker.submit(lambda: None, lambda _: dialog.deleteLater())

    def _set_reading(self, settings: ReadingSettings) -> None:
        self.preferences.reading = settings
        self.stored.analyse_again()

    def _remember_folder(self) -> None:
        """After a crash, the next start must know where to look for the recording."""
        with suppress(OSError):  # Closing the window reports it.
            self.preferences.save()

    def _source_failed(self, message: str) -> None:
        self.banner.error(message, ("Choose a source…", self.choose_source))

    def _saved(self, path: Path, recording: Recording) -> None:
        news = f"Saved {recording.recorded_s:.1f} s as {path if recording.warning else path.name}."
        show = ("Open", lambda: self.open([path]))
        if recording.ending is not None and recording.ending.status == "failed":
            self.banner.error(f"The recording ended early: {recording.ending.reason} {news}", show)
        else:
            self.banner.notice(news, show)
        if self.view == STORED:
            self.stored.enter()

    def _recovered(self, found: list[Recovery]) -> None:
        files = [one.path for one in found if one.outcome == "recovered"]
        show = ("Open", lambda: self.open(files[-1:])) if files else None
        if failures := [one.message for one in found if one.outcome == "failed"]:
            self.banner.error(" ".join(failures), show)
        elif files:
            names = ", ".join(path.name for path in files)
            self.banner.notice(f"Recovered what was interrupted: {names}.", show, stay=True)


def _dropped(event: QDropEvent) -> list[Path]:
    urls = data.urls() if (data := event.mimeData()) is not None else []
    return [Path(url.toLocalFile()) for url in urls if url.isLocalFile()]
