"""Small widgets in the window's style. Whatever text they are given stays plain text."""

import html
import re
from collections.abc import Callable, Mapping

from PyQt5.QtCore import QSize, Qt
from PyQt5.QtGui import QPainter, QPaintEvent
from PyQt5.QtWidgets import (
    QAction,
    QBoxLayout,
    QFormLayout,
    QFrame,
    QHBoxLayout,
    QLabel,
    QLayout,
    QLineEdit,
    QPushButton,
    QSplitter,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

from . import theme

GAP = 6
RIGHT = Qt.Alignment(Qt.AlignmentFlag.AlignRight) | Qt.AlignmentFlag.AlignVCenter


def _slot(run: Callable[[], object]) -> Callable[..., None]:
    """Wrap a function so that it may be connected to any signal, whatever that carries."""

    def call(*_: object) -> None:
        run()

    return call


def plain_tip(text: str) -> str:
    """Make a tooltip that wraps, and in which markup is shown instead of obeyed."""
    return f"<qt>{html.escape(text).replace(chr(10), '<br>')}</qt>" if text else ""


def set_role(widget: QWidget, role: str) -> None:
    """Choose one of the theme's looks for a widget."""
    if widget.property("role") != role:
        widget.setProperty("role", role)
        if style := widget.style():
            style.unpolish(widget)
            style.polish(widget)


class Label(QLabel):
    def __init__(self, text: str = "", role: str = "", *, wrap: bool = False) -> None:
        super().__init__()
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setWordWrap(wrap)
        self.setProperty("role", role)
        self.setText(text)

    def say(self, text: str, role: str | None = None) -> None:
        self.setText(text)
        if role is not None:
            set_role(self, role)


class ElidedLabel(Label):
    """One line that never widens the window: it is cut short, and whole in its tooltip."""

    def say(self, text: str, role: str | None = None) -> None:
        if text != self.text():
            self.setToolTip(plain_tip(text))
        super().say(text, role)

    def minimumSizeHint(self) -> QSize:
        return QSize(20, self.fontMetrics().height())

    def paintEvent(self, event: QPaintEvent | None) -> None:
        text = self.fontMetrics().elidedText(
            self.text(), Qt.TextElideMode.ElideRight, self.width() + 1
        )
        QPainter(self).drawText(self.rect(), int(self.alignment()), text)


def button(text: str, on_click: Callable[[], object], tip: str = "", role: str = "") -> QPushButton:
    made = QPushButton(text)
    made.setToolTip(plain_tip(tip))
    made.setProperty("role", role)
    made.setAutoDefault(False)
    made.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    made.clicked.connect(_slot(on_click))
    return made


def flat_button(text: str, tip: str, icon: str = "") -> QToolButton:
    """Make a quiet button, for the corner of a card."""
    made = QToolButton()
    made.setText(text)
    made.setAccessibleName(text or icon)
    made.setToolTip(plain_tip(tip))
    made.setProperty("role", "flat")
    if icon:
        made.setIcon(theme.icon(icon))
        made.setIconSize(QSize(12, 12))
    return made


def action(
    parent: QWidget, text: str, run: Callable[[], object], keys: str = "", tip: str = ""
) -> QAction:
    made = QAction(text, parent)
    made.setIconText(text)
    made.setShortcut(keys)
    made.setToolTip(plain_tip(f"{tip or text} ({keys})" if keys else tip))
    made.triggered.connect(_slot(run))
    return made


def field(placeholder: str, tip: str = "") -> QLineEdit:
    made = QLineEdit()
    made.setPlaceholderText(placeholder)
    made.setToolTip(plain_tip(tip))
    return made


def number(text: str, name: str) -> float | None:
    """Read a field that holds a number, or nothing."""
    if re.fullmatch(r"[1-9]\d{0,2},\d{3}", text := text.strip()):
        either = f"{text.replace(',', '')} or {text.replace(',', '.')}"
        raise ValueError(f"{name} may mean {either}. Write which.")
    try:
        return float(text.replace(",", ".")) if text else None
    except ValueError:
        raise ValueError(f"{name} must be a number, not {text!r}.") from None


def form(rows: Mapping[str, QWidget]) -> QFormLayout:
    """Put a name before each control. The name shares the control's tooltip."""
    layout = QFormLayout()
    layout.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
    for name, control in rows.items():
        label = Label(name, "muted")
        label.setToolTip(control.toolTip())
        layout.addRow(label, control)
    return layout


def row(*parts: QWidget | QLayout | None, margin: int = 0, spacing: int = GAP) -> QBoxLayout:
    """Lay parts out from left to right; `None` takes up the spare room."""
    return _filled(QHBoxLayout(), parts, margin, spacing)


def column(*parts: QWidget | QLayout | None, margin: int = 0, spacing: int = GAP) -> QBoxLayout:
    """Lay parts out from top to bottom; `None` takes up the spare room."""
    return _filled(QVBoxLayout(), parts, margin, spacing)


def _filled(
    layout: QBoxLayout, parts: tuple[QWidget | QLayout | None, ...], margin: int, spacing: int
) -> QBoxLayout:
    layout.setContentsMargins(margin, margin, margin, margin)
    layout.setSpacing(spacing)
    for part in parts:
        if part is None:
            layout.addStretch(1)
        elif isinstance(part, QLayout):
            layout.addLayout(part)
        else:
            layout.addWidget(part)
    return layout


class Card(QFrame):
    def __init__(self, layout: QLayout | None = None) -> None:
        super().__init__()
        self.setProperty("role", "card")
        if layout is not None:
            self.setLayout(layout)


def splitter(name: str, *parts: tuple[QWidget, int], vertical: bool = False) -> QSplitter:
    """Share room between widgets by weight. Its position is remembered under `name`."""
    made = QSplitter(Qt.Orientation.Vertical if vertical else Qt.Orientation.Horizontal)
    made.setObjectName(name)
    made.setHandleWidth(GAP)
    made.setChildrenCollapsible(False)
    for widget, _ in parts:
        made.addWidget(widget)
    sizes = [100 * weight for _, weight in parts]
    made.setSizes(sizes)
    made.setProperty("first sizes", sizes)
    return made
