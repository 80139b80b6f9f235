"""The stored view: browse captures, and analyse any region of one as it is moved."""

import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from PyQt5.QtCore import QSignalBlocker
from PyQt5.QtWidgets import QDoubleSpinBox, QStackedWidget, QWidget

from ...analysis import Reading, ReadingSettings, read_range
from ...analysis.workflows.windows import LONGEST_WINDOW_SAMPLES, plan_windows, settled_parts
from ...daq import Capture, CaptureError, board_in
from ...daq.coupling import coupling_label
from ...daq.storage.load import pair_name
from ...daq.stream import Volts
from ..context import WindowContext
from ..reading.curves import CurvesCard
from ..reading.panel import ReadingPanel
from ..widgets.controls import Card, ElidedLabel, Label, button, column, field, form, row
from ..widgets.keywords import in_words
from ..widgets.worker import Worker, explain
from .boards import StoredBoards
from .capture_list import CaptureList
from .couplings_dialog import CouplingsDialog
from .files import FileChoices
from .import_dialog import ImportDialog
from .overview import OverviewPane
from .studies import Studies

_SHOW_BUSY_AFTER_S = 0.4
_ANALYSING = "Analysing…"
_HINT = "Choose a capture from the list, or drop a file on the window."
_NO_COUPLINGS = (
    "Curves need readings at two couplings or more.\n"
    "Select more files, or press Couplings… to type those that the files do not state."
)
_COUPLINGS_TIP = "Type the coupling of each selected file, if it does not state its own."


class StoredView(QWidget):
    """The controls at the side. `curves` and `pane` go among the shared plots."""

    def __init__(self, context: WindowContext, panel: ReadingPanel) -> None:
        super().__init__()
        self.capture: Capture | None = None
        """The open capture, with the chosen channels only."""
        self.reading: Reading | None = None
        self.worker = Worker(context.banner.error, newest_only=True)
        self._context, self._panel = context, panel
        self._files = FileChoices(typed=context.preferences.couplings)
        self._whole: Capture | None = None
        self._volts: Volts | None = None
        self._note: str | None = ""
        self._drawn = False
        self._waiting_since: float | None = None

        self.overview = OverviewPane()
        self.overview.close_capture(_HINT)
        self.boards = StoredBoards(lambda: self.overview.samples, self.analyse_again)
        self.curves = CurvesCard(context, "stored", "")
        self.overview.region_moved.connect(self.analyse)
        self.list = CaptureList(context.banner.error)
        self.list.chosen.connect(self._load)
        self.studies = Studies(
            context, self.overview, self.list, lambda: self.capture, self._loader, self._settings
        )
        self.couplings = button("Couplings…", self.type_couplings, _COUPLINGS_TIP)
        commands = (self.studies.compare, self.couplings, self.studies.report)
        for command in commands:
            command.setStyleSheet("padding: 4px 3px")
        self.list.body.addLayout(row(*commands, spacing=4))
        self.studies.comparison.opened.connect(self._load)
        self.pane = QStackedWidget()
        self.pane.addWidget(self.overview)
        self.pane.addWidget(self.studies.comparison)

        self.name = ElidedLabel("No capture is open", "heading")
        self.facts = Label("", "muted", wrap=True)
        self.channels = field(
            "all", "Channels by name or by position from 1, such as x1,x2 or 1,3."
        )
        self.channels.editingFinished.connect(self._choose_channels)
        self.edges = (QDoubleSpinBox(), QDoubleSpinBox())
        for edge in self.edges:
            edge.setKeyboardTracking(False)
            edge.valueChanged.connect(self._type_region)
        self.earlier = button("Earlier", lambda: self.step(-1), "The segment before (Alt+Left).")
        self.later = button("Later", lambda: self.step(1), "The next segment (Alt+Right).")
        fields = form({"Channels": self.channels, "From": self.edges[0], "To": self.edges[1]})
        parts = (self.name, self.facts, fields, row(self.earlier, self.later), self.studies.more)
        self._details = Card(column(*parts, margin=10))
        layout = column(self.list, self._details)
        layout.setStretch(0, 1)
        self.setLayout(layout)

    @property
    def comparing(self) -> bool:
        return self.studies.compare.isChecked()

    has_curves = comparing

    def enter(self) -> None:
        self._drawn = False
        if not self.list.worker.busy:
            folder = self.list.folder or self._context.preferences.folder
            self.list.show_folder(folder, pick=self.capture is None and not self.worker.busy)

    def refresh(self) -> None:
        capture, volts = self.capture, self._volts
        self._details.setEnabled(capture is not None)
        self.studies.refresh(exponent=self.curves.wants_exponent)
        self.couplings.setEnabled(self.studies.compare.isEnabled())
        self.pane.setCurrentIndex(int(self.comparing))
        if self.comparing:
            compared = self.studies.comparison.readings
            self.curves.hint = _NO_COUPLINGS if compared else _ANALYSING
            self.curves.show_readings(compared, self.boards.board, self._panel.pair)
        # A quick answer replaces the last one directly, so that dragging does not flicker.
        if self._waiting_since and time.monotonic() - self._waiting_since > _SHOW_BUSY_AFTER_S:
            self._show(self.reading, volts, _ANALYSING)
        if self._drawn:
            return
        self._drawn = True
        if capture is None or volts is None:
            self._panel.clear(self._note or "")
        else:
            self._panel.show_reading(self.reading, self._note)
            first = volts[:, : self._panel.samples_wanted]
            self._panel.show_signals(first, capture.info, lambda: volts)
        self._panel.readout.show_coupling_of(self.reading, stale=self._note is not None)

    def open(self, paths: Sequence[Path], part: tuple[int, int] | None = None) -> None:
        """Show a folder or a capture. Two files of one channel are joined, and others compared."""
        paths = [path.expanduser().absolute() for path in paths]
        if paths[0].is_dir():
            self.list.show_folder(paths[0], pick=True)
            return
        self.list.show_folder(paths[0].parent, paths)

        def show(paired: bool) -> None:
            self._load(pair_name(sorted(paths)) if paired else paths[0], part)
            if len(paths) > 1 and not paired:
                self.studies.compare_captures(paths)

        if len(paths) == 2:
            self._close("Opening…")
            is_lone = partial(_is_lone_channel, self._files)
            self.worker.submit(lambda: all(map(is_lone, paths)), show, lambda _: show(False))
        else:
            show(False)

    def step(self, by: int) -> None:
        """Move the region to the next segment or the one before, or along the only one."""
        if self.capture is None:
            return
        start, stop = self.overview.samples
        parts = settled_parts(self.capture)
        middle = (start + stop) // 2
        beyond = [p for p in parts if (p.start > middle if by > 0 else p.stop <= middle)]
        if beyond:
            part = beyond[0 if by > 0 else -1]
            self.overview.select(part.start, min(part.stop, part.start + LONGEST_WINDOW_SAMPLES))
        elif len(parts) == 1:
            first = max(0, min(start + by * (stop - start), self.capture.samples - stop + start))
            self.overview.select(first, first + stop - start)

    def analyse(self) -> None:
        if (capture := self.capture) is None:
            return
        (start, stop), settings = self.overview.samples, self._settings()
        for edge, sample in zip(self.edges, (start, stop), strict=True):
            with QSignalBlocker(edge):
                edge.setValue(sample / (capture.rate_hz or 1.0))

        def read() -> tuple[Reading, Volts, str]:
            found = read_range(capture, start, stop, settings, most_samples=LONGEST_WINDOW_SAMPLES)
            span = found.start, found.stop
            return found, capture.read(*span), capture.damage_text(*span)

        def show(found: tuple[Reading, Volts, str]) -> None:
            reading, volts, damage = found
            self._show(reading, volts, None)
            if damage and damage != self._context.banner.text:
                self._context.banner.error(damage)

        self.worker.submit(read, show, self._show_no_reading)
        self._waiting_since = self._waiting_since or time.monotonic()

    def analyse_again(self) -> None:
        """The settings or the board have changed."""
        self.analyse()
        if self.comparing:
            self.studies.compare_again()

    def choose_importing(self, paths: Sequence[Path] = (), fault: Exception | None = None) -> None:
        """Ask how to import the selected files."""
        paths = paths or self.studies.paths
        subject = paths[0].name if len(paths) == 1 else f"{len(paths)} files"

        def apply(options: dict[str, Any]) -> None:
            self._reopen(self._files.with_options(paths, options), paths)

        ImportDialog(self, subject, self._files.options(paths[0]), apply, fault).open()

    def type_couplings(self) -> None:
        paths = self.studies.paths
        CouplingsDialog(self, paths, self._files, partial(self._reopen, paths=paths)).open()

    def _reopen(self, files: FileChoices, paths: Sequence[Path]) -> None:
        self._files, self._context.preferences.couplings = files, files.typed
        shown = self.capture.path if self.capture else None
        self._load(shown if shown is not None and shown in paths else paths[0])
        if len(paths) > 1:
            self.studies.compare_captures(paths)

    def _settings(self) -> ReadingSettings:
        return replace(self._context.preferences.reading, board=self.boards.chosen)

    def _loader(self) -> Callable[[Path], Capture]:
        """The open capture stands in for its file, with the channels chosen for it."""
        opened, files = self.capture, self._files
        return lambda path: opened if opened and opened.path == path else files.load(path)

    def _show(self, reading: Reading | None, volts: Volts | None, note: str | None) -> None:
        self.reading, self._volts, self._note, self._drawn = reading, volts, note, False
        self._waiting_since = time.monotonic() if note is None and self.worker.busy else None

    def _show_no_reading(self, error: Exception) -> None:
        self._show(None, None, explain(error))

    def _load(self, path: Path, part: tuple[int, int] | None = None) -> None:
        def failed(error: Exception) -> None:
            self._close(_HINT)
            settle = ("Import settings…", lambda: self.choose_importing([path], error))
            self._context.banner.error(
                explain(error), settle if isinstance(error, CaptureError) else None
            )

        self._context.banner.clear_error()
        self._close(f"Opening {path.name}…")
        self.studies.compare.setChecked(False)
        files = self._files
        self.worker.submit(
            lambda: _with_samples(files.load(path)), partial(self._opened, part=part), failed
        )

    def _close(self, message: str) -> None:
        self.worker.cancel()
        self.studies.cancel()
        self.capture = self._whole = None
        self.overview.close_capture(message)
        self.boards.show_capture(None, None)
        self.name.say("No capture is open")
        self.facts.clear()
        self.channels.clear()
        self._show(None, None, "")

    def _opened(self, capture: Capture, part: tuple[int, int] | None) -> None:
        self._whole = capture
        self.name.say(capture.path.name if capture.path else "")
        self.facts.setText(_facts(capture))
        if remarks := capture.info.settings.get("import_remarks"):
            settle = ("Import settings…", self.choose_importing)
            self._context.banner.notice(in_words(" ".join(remarks)), settle)
        self.channels.setPlaceholderText(", ".join(capture.channel_names))
        for edge in self.edges:
            with QSignalBlocker(edge):
                edge.setDecimals(3 if capture.rate_hz else 0)
                edge.setSuffix(" s" if capture.rate_hz else "")
                edge.setRange(0, capture.samples / (capture.rate_hz or 1.0))
        first = next(((w.start, w.stop) for w in plan_windows(capture)), (0, capture.samples))
        self._use(capture, part or first)

    def _use(self, capture: Capture, part: tuple[int, int] | None = None) -> None:
        self.capture, own = capture, None
        with suppress(CaptureError):  # The reading says what is wrong with it.
            own = board_in(capture.info)
        self.boards.show_capture(capture, own)
        self.overview.show_capture(capture, part or self.overview.samples)
        self._show(None, None, _ANALYSING)
        self.analyse()

    def _choose_channels(self) -> None:
        if self._whole is None or not self.channels.isModified():
            return
        self.channels.setModified(False)
        whole, chosen = self._whole, self.channels.text().strip() or None
        self._context.banner.clear_error()
        self.worker.submit(lambda: whole.select(chosen), self._use)

    def _type_region(self) -> None:
        per_unit = (self.capture and self.capture.rate_hz) or 1.0
        start, stop = (round(edge.value() * per_unit) for edge in self.edges)
        if start >= stop:  # An edge that passes the other takes it along.
            before, after = self.overview.samples
            moved_start = self.sender() is self.edges[0]
            length = after - before
            start, stop = (start, start + length) if moved_start else (stop - length, stop)
        self.overview.select(start, stop)


def _is_lone_channel(files: FileChoices, path: Path) -> bool:
    """Many oscilloscopes save a file a channel. One that names a coupling is a run of its own."""
    capture = files.load(path)
    labels = (coupling_label(part.resistance_ohm, part.strength) for part in capture.segments)
    return len(capture.channel_names) == 1 and not any(labels)


def _with_samples(capture: Capture) -> Capture:
    if not capture.samples:
        raise ValueError(f"{capture.path} holds no samples.")
    return capture


def _facts(capture: Capture) -> str:
    count = len(capture.segments)
    size = f"{capture.samples:,} samples, no time base"
    if capture.rate_hz:
        size = f"{capture.duration_s:.5g} s at {capture.rate_hz / 1e3:.5g} kS/s"
    lines = [size + f", {count} segments" * (count > 1), capture.info.instrument[:80]]
    if capture.started is not None:
        lines.append(f"{capture.started:%Y-%m-%d %H:%M}")
    if capture.ending is not None and capture.ending.status in ("failed", "interrupted"):
        lines.append(f"Ended early: {capture.ending.reason[:160]}")
    return "\n".join(lines)
