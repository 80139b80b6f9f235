"""The captures in a folder, newest first."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from PyQt5.QtCore import QSignalBlocker, Qt, pyqtSignal
from PyQt5.QtWidgets import QAbstractItemView, QListWidget, QSizePolicy

from ...daq.storage.files.paths import is_partial
from ...daq.storage.load import CAPTURE_SUFFIXES
from ..widgets import dialogs
from ..widgets.controls import Card, ElidedLabel, button, column, plain_tip, row
from ..widgets.worker import Worker


class CaptureList(Card):
    chosen = pyqtSignal(object)
    """The user has picked this one file."""

    def __init__(self, show_error: Callable[[str], object]) -> None:
        self.folder: Path | None = None
        self.title = ElidedLabel("", "heading")
        self.files = QListWidget()
        self.files.setSelectionMode(QAbstractItemView.ExtendedSelection)
        self.files.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.files.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.files.setUniformItemSizes(True)
        self.files.setMinimumHeight(60)
        self.files.setSizePolicy(QSizePolicy.Ignored, QSizePolicy.Ignored)
        self.files.setToolTip(plain_tip("Hold Ctrl or Shift to select several."))
        header = row(self.title, button("Folder…", self._choose_folder, "Browse another folder."))
        header.setStretch(0, 1)
        self.body = column(header, self.files, margin=10)
        self.body.setStretch(1, 1)
        super().__init__(self.body)
        self.worker = Worker(show_error, newest_only=True)
        self._paths: list[Path] = []
        self.files.itemSelectionChanged.connect(self._picked)

    @property
    def selected(self) -> list[Path]:
        """Oldest first."""
        lines = sorted((index.row() for index in self.files.selectedIndexes()), reverse=True)
        return [self._paths[line] for line in lines]

    def show_folder(
        self, folder: Path, select: Sequence[Path] | None = None, *, pick: bool = False
    ) -> None:
        """List a folder in the background. With `pick`, its newest recording is then chosen."""
        self.folder = folder
        self.title.say(folder.name or str(folder))
        self.title.setToolTip(plain_tip(str(folder)))
        self.worker.cancel()
        self.worker.submit(
            lambda: _captures_in(folder), lambda paths: self._fill(paths, select, pick)
        )

    def _fill(self, paths: list[Path], select: Sequence[Path] | None, pick: bool) -> None:
        wanted = set(self.selected if select is None else select)
        with QSignalBlocker(self.files):
            self.files.clear()
            self._paths = paths
            self.files.addItems(path.name for path in paths)
            for line, path in enumerate(paths):
                if path in wanted and (item := self.files.item(line)) is not None:
                    item.setSelected(True)
                    self.files.scrollToItem(item)
        own = [n for n, path in enumerate(paths) if path.suffix == ".h5" and not is_partial(path)]
        if pick and own and not self.selected:
            self.files.setCurrentRow(own[0])

    def _picked(self) -> None:
        if len(selected := self.selected) == 1:
            self.chosen.emit(selected[0])

    def _choose_folder(self) -> None:
        if folder := dialogs.folder(self, "Browse captures in", self.folder or Path.home()):
            self.show_folder(folder, pick=True)


def _captures_in(folder: Path) -> list[Path]:
    dated = []
    for path in folder.iterdir() if folder.is_dir() else ():
        if path.suffix.lower() in CAPTURE_SUFFIXES:
            with suppress(OSError):  # A broken link, or a recording that has just been renamed.
                dated.append((path.stat().st_mtime, path))
    return [path for _, path in sorted(dated, reverse=True)]
