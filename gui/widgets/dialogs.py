"""The questions that the window puts to the user in a dialog of their own."""

from collections.abc import Callable, Sequence
from pathlib import Path

from PyQt5.QtCore import Qt
from PyQt5.QtWidgets import (
    QCheckBox,
    QDialog,
    QFileDialog,
    QLayout,
    QLineEdit,
    QMessageBox,
    QPushButton,
    QWidget,
)

from ...daq.storage.load import CAPTURE_SUFFIXES
from .controls import Label, button, column, row


def lay_out(
    dialog: QDialog,
    parts: Sequence[QWidget | QLayout],
    title: str,
    accept: Callable[[], object],
    *others: QPushButton,
) -> QLayout:
    """Put `parts` above the buttons: any `others`, the default one with its `title`, and Cancel."""
    default = button(title, accept, role="primary")
    buttons = row(*others, None, default, button("Cancel", dialog.reject))
    dialog.setLayout(layout := column(*parts, buttons, margin=14, spacing=10))
    default.setDefault(True)
    return layout


def captures(parent: QWidget, folder: Path) -> list[Path]:
    patterns = " ".join(f"*{suffix}" for suffix in CAPTURE_SUFFIXES)
    kinds = f"Captures and exports ({patterns});;All files (*)"
    names, _ = QFileDialog.getOpenFileNames(parent, "Open", str(folder), kinds)
    return [Path(name) for name in names]


def board_file(parent: QWidget, folder: Path) -> Path | None:
    kinds = "Boards (*.toml);;All files (*)"
    name, _ = QFileDialog.getOpenFileName(parent, "Load a board", str(folder), kinds)
    return Path(name) if name else None


def folder(parent: QWidget, title: str, start: Path) -> Path | None:
    name = QFileDialog.getExistingDirectory(parent, title, str(start))
    return Path(name) if name else None


def new_file(parent: QWidget, title: str, suggestion: Path) -> Path | None:
    """Ask where to write. The answer has the suggested suffix, so it never names a capture."""
    suffix = suggestion.suffix
    kind = f"{suffix[1:].upper()} (*{suffix})"
    name, _ = QFileDialog.getSaveFileName(parent, title, str(suggestion), kind)
    if not name:
        return None
    if name.lower().endswith(suffix):
        return Path(name)
    path = Path(name + suffix)
    if path.exists() and not agreed(parent, f"{path.name} already exists.", "Replace it"):
        return None
    return path


def agreed(parent: QWidget, question: str, yes: str, no: str = "Cancel") -> bool:
    """Ask before doing what cannot be undone. Enter and Escape both mean no."""
    box = QMessageBox(QMessageBox.NoIcon, "Twinscope", question, parent=parent)
    box.setTextFormat(Qt.TextFormat.PlainText)
    accept = box.addButton(yes, QMessageBox.AcceptRole)
    box.setDefaultButton(box.addButton(no, QMessageBox.RejectRole))
    box.exec()
    box.deleteLater()
    return box.clickedButton() is accept


def text(parent: QWidget, question: str, suggestion: str) -> str | None:
    """Ask for a line of text; `None` if the user cancels."""
    answer = QLineEdit(suggestion)
    answer.selectAll()
    return answer.text() if _accepted(parent, question, answer) else None


def ticks(parent: QWidget, question: str, options: Sequence[str]) -> list[bool] | None:
    """Ask which of `options` apply; `None` if the user cancels."""
    boxes = [QCheckBox(option) for option in options]
    return [box.isChecked() for box in boxes] if _accepted(parent, question, *boxes) else None


def _accepted(parent: QWidget, question: str, *controls: QWidget) -> bool:
    dialog = QDialog(parent)
    dialog.setWindowTitle("Twinscope")
    dialog.setMinimumWidth(420)
    lay_out(dialog, [Label(question, wrap=True), *controls], "Continue", dialog.accept)
    accepted = dialog.exec()
    dialog.deleteLater()
    return bool(accepted)
