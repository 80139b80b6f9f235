"""Remembers the window's place, and the state of every control that has been given a name."""

from collections.abc import Mapping

from PyQt5.QtCore import QByteArray, QSize
from PyQt5.QtWidgets import (
    QCheckBox,
    QComboBox,
    QDoubleSpinBox,
    QLineEdit,
    QSplitter,
    QTabBar,
    QWidget,
)

_FIRST_SIZE = QSize(1500, 860)
_FRAME = QSize(16, 48)
_FORGOTTEN = ("qt_", "views")  # Qt's own parts, and the view: the window opens on the live one.
_PROPERTIES = {
    QComboBox: "currentIndex",
    QTabBar: "currentIndex",
    QDoubleSpinBox: "value",
    QCheckBox: "checked",
    QLineEdit: "text",
}


def state(window: QWidget) -> dict[str, str]:
    saved = {"window": _text(window.saveGeometry())}
    for name, control in _named(window).items():
        if key := _PROPERTIES.get(type(control)):
            saved[name] = str(control.property(key))
        # One part alone in a splitter says nothing of the shares.
        elif isinstance(control, QSplitter) and sum(map(bool, control.sizes())) > 1:
            saved[name] = _text(control.saveState())
    return saved


def restore(window: QWidget, saved: Mapping[str, str]) -> None:
    if not window.restoreGeometry(_bytes(saved.get("window", ""))):
        screen = window.screen()
        room = screen.availableGeometry().size() - _FRAME if screen else _FIRST_SIZE
        window.resize(_FIRST_SIZE.boundedTo(room))
    for name, control in _named(window).items():
        if (text := saved.get(name)) is None:
            continue
        gone = isinstance(control, QComboBox) and text not in map(str, range(control.count()))
        if isinstance(control, QSplitter):
            control.restoreState(_bytes(text))
        elif not gone and (key := _PROPERTIES.get(type(control))):
            control.setProperty(key, text)  # Qt converts the text, or else ignores it.


def reset(window: QWidget) -> None:
    for splitter in window.findChildren(QSplitter):
        if sizes := splitter.property("first sizes"):
            splitter.setSizes(sizes)


def _named(window: QWidget) -> dict[str, QWidget]:
    return {
        name: control
        for control in window.findChildren(QWidget)
        if (name := control.objectName()) and not name.startswith(_FORGOTTEN)
    }


def _text(data: QByteArray) -> str:
    return data.toBase64().data().decode()


def _bytes(text: str) -> QByteArray:
    return QByteArray.fromBase64(text.encode())
