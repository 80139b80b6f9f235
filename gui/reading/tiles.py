"""The tiles of the readout: a value in large type, or a small one for each of many channels."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from PyQt5.QtCore import QEvent, QRectF, QSize, Qt, pyqtSignal
from PyQt5.QtGui import (
    QColor,
    QFont,
    QFontMetricsF,
    QHelpEvent,
    QMouseEvent,
    QPainter,
    QPaintEvent,
)
from PyQt5.QtWidgets import QSizePolicy, QToolTip, QWidget

from ..widgets import theme
from ..widgets.controls import Card, ElidedLabel, column, plain_tip

NO_VALUE = "–"
_UNIT_SHARE = 0.45
_ASIDE_SHARE = 0.62
_CAPTION_SHARE = 0.2
_CELL_SHAPE = 0.9
_NAMED_CELL_PIXELS = (40, 36)


class Value(NamedTuple):
    text: str = NO_VALUE
    unit: str = ""
    aside: str = ""
    """A second, smaller number, which stands above `caption`."""
    caption: str = ""


class LargeValue(QWidget):
    """A value drawn as large as its room allows. It keeps the size at which `widest` would fit."""

    def __init__(self, widest: Value) -> None:
        super().__init__()
        self.value = Value()
        self.color = QColor(theme.TEXT)
        self.dimmed = True
        self._widest = widest
        self.setSizePolicy(QSizePolicy.Expanding, QSizePolicy.Expanding)

    def minimumSizeHint(self) -> QSize:
        return QSize(30, 30)

    def show_value(self, value: Value, color: QColor, *, dimmed: bool) -> None:
        if (value, color, dimmed) != (self.value, self.color, self.dimmed):
            self.value, self.color, self.dimmed = value, color, dimmed
            self.setAccessibleName(" ".join(filter(None, value)))
            self.update()

    def paintEvent(self, event: QPaintEvent | None) -> None:
        widest = max(sum(self._widths(value, 100)) for value in (self._widest, self.value))
        tallest = QFontMetricsF(_font(self, 100)).capHeight()
        height_share = 0.6 if self.value.text.isalpha() else 0.8  # Letters reach below the line.
        size = 100 * min(height_share * self.height() / tallest, 0.92 * self.width() / widest)
        text, unit, aside, caption = self.value
        text_width, unit_width, aside_width = widths = self._widths(self.value, size)
        left, cap = (self.width() - sum(widths)) / 2, tallest * size / 100
        base = round((self.height() + cap) / 2)
        painter = QPainter(self)
        painter.setPen(QColor(theme.DISABLED) if self.dimmed else self.color)

        def write(words: str, font: QFont, middle: float, baseline: float) -> None:
            painter.setFont(font)
            begin = middle - QFontMetricsF(font).horizontalAdvance(words) / 2
            painter.drawText(round(begin), round(baseline), words)

        write(text, _font(self, size), left + text_width / 2, base)
        left += text_width
        write(f" {unit}", _font(self, _UNIT_SHARE * size, bold=False), left + unit_width / 2, base)
        middle = left + unit_width + 0.6 * aside_width
        write(aside, _font(self, _ASIDE_SHARE * size), middle, base - (1 - _ASIDE_SHARE) * cap)
        write(caption, _font(self, _CAPTION_SHARE * size, bold=False), middle, base)

    def _widths(self, value: Value, size: float) -> tuple[float, float, float]:
        def width(text: str, share: float, bold: bool = True) -> float:
            return QFontMetricsF(_font(self, share * size, bold=bold)).horizontalAdvance(text)

        unit = width(f" {value.unit}", _UNIT_SHARE, False) if value.unit else 0.0
        aside = max(width(value.aside, _ASIDE_SHARE), width(value.caption, _CAPTION_SHARE, False))
        return width(value.text, 1.0), unit, 1.5 * aside


class Tile(Card):
    """A title, a large value and a line of detail."""

    def __init__(self, title: str, widest: Value, tip: str, color: QColor | None = None) -> None:
        self.title = ElidedLabel(title, "heading")
        self.large = LargeValue(widest)
        self.detail = ElidedLabel("", "muted")
        self.color = color or QColor(theme.TEXT)
        self._tip = tip
        for line in (self.title, self.detail):
            line.setAlignment(Qt.AlignmentFlag.AlignHCenter)
        super().__init__(column(self.title, self.large, self.detail, margin=5, spacing=0))
        self.setSizePolicy(QSizePolicy.Ignored, QSizePolicy.Ignored)
        self.setMinimumHeight(76)

    def show_value(
        self, value: Value, detail: str, *, stale: bool, warn: bool = False, why: str = ""
    ) -> None:
        self.large.show_value(value, self.color, dimmed=stale)
        self.detail.say(detail, "warning" if warn and not stale else "muted")
        self.setToolTip(plain_tip(f"{why}\n\n{self._tip}".strip()))


class Cell(NamedTuple):
    name: str
    text: str
    marginal: bool
    tip: str


class ChannelGrid(QWidget):
    """A cell for each channel, with the chosen pair's lit."""

    clicked = pyqtSignal(int)

    def __init__(self) -> None:
        super().__init__()
        self.cells: Sequence[Cell] = ()
        self._lit: tuple[int, ...] = ()
        self._dimmed = False
        self.setSizePolicy(QSizePolicy.Expanding, QSizePolicy.Expanding)
        self.setCursor(Qt.CursorShape.PointingHandCursor)

    def show_cells(self, cells: Sequence[Cell], lit: tuple[int, ...], *, dimmed: bool) -> None:
        self.cells, self._lit, self._dimmed = cells, lit, dimmed
        self.update()

    def places(self) -> list[QRectF]:
        """Lay the cells out in as many rows as make them largest."""
        count = max(1, len(self.cells))
        rows = max(
            range(1, count + 1),
            key=lambda n: min(self.height() / n, self.width() / math.ceil(count / n) / _CELL_SHAPE),
        )
        columns = math.ceil(count / rows)
        width, height = self.width() / columns, self.height() / math.ceil(count / columns)
        return [
            QRectF(at % columns * width, at // columns * height, width - 1, height - 1)
            for at in range(len(self.cells))
        ]

    def paintEvent(self, event: QPaintEvent | None) -> None:
        painter, centre = QPainter(self), Qt.AlignmentFlag.AlignCenter
        for index, (cell, place) in enumerate(zip(self.cells, self.places(), strict=True)):
            lit = index in self._lit
            if lit:
                painter.fillRect(place, QColor(theme.BORDER))
            if place.width() >= _NAMED_CELL_PIXELS[0] and place.height() >= _NAMED_CELL_PIXELS[1]:
                painter.setFont(self.font())
                painter.setPen(QColor(theme.MUTED))
                metrics, line = self.fontMetrics(), self.fontMetrics().height()
                name = metrics.elidedText(cell.name, Qt.TextElideMode.ElideLeft, int(place.width()))
                painter.drawText(place.adjusted(0, place.height() - line, 0, 0), centre, name)
                place.adjust(0, 0, 0, -line)
            painter.setFont(_font(self, 0.8 * min(place.height(), place.width() / _CELL_SHAPE)))
            color = (
                theme.DISABLED if self._dimmed else theme.WARNING if cell.marginal else theme.TEXT
            )
            painter.setPen(QColor(color))
            painter.drawText(place, centre, cell.text)

    def mousePressEvent(self, event: QMouseEvent | None) -> None:
        if event is not None and (index := self._under(event)) is not None:
            self.clicked.emit(index)

    def event(self, event: QEvent | None) -> bool:
        if isinstance(event, QHelpEvent) and (index := self._under(event)) is not None:
            QToolTip.showText(event.globalPos(), plain_tip(self.cells[index].tip), self)
            return True
        return super().event(event)

    def _under(self, event: QMouseEvent | QHelpEvent) -> int | None:
        return next((n for n, at in enumerate(self.places()) if at.contains(event.pos())), None)


def _font(widget: QWidget, pixels: float, *, bold: bool = True) -> QFont:
    font = widget.font()
    font.setBold(bold)
    font.setPixelSize(max(9, int(pixels)))
    return font
