"""The toolbar: the views, the source, Preview, Record and Stop, and what is safe on disk."""

from collections.abc import Callable

from PyQt5.QtCore import QSize, Qt
from PyQt5.QtWidgets import QAction, QSizePolicy, QTabBar, QToolBar, QWidget

from ...daq.acquisition import KEEP_S
from ..live.bench import Bench
from ..widgets import theme
from ..widgets.controls import RIGHT, ElidedLabel, action, plain_tip

VIEWS = ("Live", "Sweep", "Stored")
_LAGGING_DISK_S = 1.0
_IDLE_STAGES = {"paused": "Paused", "prompting": "Waiting"}


class Toolbar(QToolBar):
    def __init__(
        self,
        parent: QWidget,
        bench: Bench,
        calibrate: QAction,
        choose_source: Callable[[], object],
        before_start: Callable[[], object],
    ) -> None:
        super().__init__("Toolbar", parent)
        self._bench = bench
        self.setMovable(False)
        self.setIconSize(QSize(14, 14))
        self.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self.views = QTabBar()
        self.views.setObjectName("views")
        self.views.setDrawBase(False)
        self.views.setUsesScrollButtons(False)
        for number, name in enumerate(VIEWS, start=1):
            self.views.setTabToolTip(self.views.addTab(name), plain_tip(f"Ctrl+{number}"))

        def starting(title: str, start: Callable[[], object], keys: str, tip: str) -> QAction:
            return action(self, title, lambda: (before_start(), start()), keys, tip)

        past = f"{KEEP_S:g} s"
        self.source = action(self, "Source…", choose_source, "Ctrl+I", "Choose the instrument.")
        self.preview = starting("Preview", bench.preview, "F5", "Watch without saving.")
        self.record = starting("Record", bench.record, "Ctrl+R", "Save from now on, to a new file.")
        self.record_past = starting(
            f"Record from {past} ago", lambda: bench.record(KEEP_S), "Ctrl+Shift+R", ""
        )
        tip = "Finish the recording; pressed again, stop the source."
        self.stop = action(self, "Stop", bench.stop, "Ctrl+.", tip)
        tip = "Save what was just previewed."
        self.keep = action(self, f"Keep the last {past}", bench.keep_last, "Ctrl+K", tip)
        for shape, control in (("preview", self.preview), ("record", self.record)):
            control.setIcon(theme.icon(shape))
            control.setCheckable(True)
        self.stop.setIcon(theme.icon("stop"))
        self.state = ElidedLabel()
        self.state.setAlignment(RIGHT)
        self.state.setSizePolicy(QSizePolicy.Expanding, QSizePolicy.Preferred)
        self.addWidget(self.views)
        self.addSeparator()
        self.addActions([self.source, calibrate])
        self.addSeparator()
        self.addActions([self.preview, self.record, self.stop])
        # On a narrow screen these give way to the state. They are in the menus too.
        self._spare = QToolBar()
        self._spare.setStyleSheet("QToolBar { padding: 0 }")
        self._spare.setMinimumWidth(1)
        self._spare.addAction(self.keep)
        self.addWidget(self._spare)
        self.addWidget(self.state)

    def add_commands(self, *commands: QAction) -> None:
        self._spare.addSeparator()
        self._spare.addActions(commands)

    def refresh(self) -> None:
        bench = self._bench
        recording = bench.recording is not None
        self.preview.setChecked(bench.running and not recording)
        self.record.setChecked(recording)
        for control in (self.source, self.preview, self.record_past):
            control.setEnabled(not recording)
        self.stop.setEnabled(bench.running)
        self.keep.setEnabled(not recording and bench.status.samples > 0)
        self.state.say(*self._state())
        # Not from its size hint, which is never under the minimum and so could only grow.
        self.state.setMinimumWidth(self.state.fontMetrics().horizontalAdvance(self.state.text()))

    def _state(self) -> tuple[str, str]:
        bench, status, recording = self._bench, self._bench.status, self._bench.recording
        fault = status.state.capitalize() if status.state in ("no data", "reconnecting") else ""
        if recording is not None:
            if recording.backlog_s > _LAGGING_DISK_S:
                fault = "Slow disk"
            doing = _IDLE_STAGES.get(bench.sweep.progress.stage) if bench.sweep else None
            return (
                f"● {fault or doing or 'Recording'} · {recording.safe_s:.1f} s safe on disk",
                "recording",
            )
        if bench.saving:
            return "Finishing the file…", "warning"
        if fault:
            return f"{fault} · nothing is being saved", "warning"
        if bench.running:
            return "Preview · nothing is being saved", "warning"
        return "Stopped", "muted"
