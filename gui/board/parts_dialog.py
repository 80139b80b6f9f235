"""Changes the simulated board's parts while it runs, as a soldering iron would."""

import math

from PyQt5.QtCore import QSignalBlocker, Qt
from PyQt5.QtWidgets import QComboBox, QDialog, QSlider

from ...hardware.board import NOMINAL_VALUES, Board
from ...hardware.board_file import checked_part_value
from ...hardware.parts import PARTS
from ...hardware.values import format_part_value
from ..context import WindowContext
from ..live.bench import Bench
from ..widgets.controls import Label, button, column, field, plain_tip, row
from ..widgets.worker import explain

_GAIN_RESISTOR = "R106"
_STEPS_AN_OCTAVE = 120
_OCTAVES = 2
_HINT = (
    "The calibration stays as it was, so the window will say that the board has drifted. Press "
    "Calibrate to have the changed part found."
)


class PartsDialog(QDialog):
    """It stands beside the window, so that the portraits can be watched."""

    def __init__(self, context: WindowContext, bench: Bench) -> None:
        super().__init__(context.window)
        self.setWindowTitle("The simulated board's parts")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._bench = bench
        self.part = QComboBox()
        self.part.setMaxVisibleItems(20)
        for part in PARTS:
            if part.reference in NOMINAL_VALUES and _is_simulated(part.reference):
                self.part.addItem(f"{part.reference}: {part.purpose}", part.reference)
        self.part.setCurrentIndex(self.part.findData(_GAIN_RESISTOR))
        self.part.currentIndexChanged.connect(self._show_board)
        self.slider = QSlider(Qt.Orientation.Horizontal)
        self.slider.setRange(-_OCTAVES * _STEPS_AN_OCTAVE, _OCTAVES * _STEPS_AN_OCTAVE)
        self.slider.setToolTip(plain_tip("From a quarter of the design's value to four times it."))
        self.slider.valueChanged.connect(self._slide)
        self.value = field("", "Type a value, such as 75k or 1n2, and press Enter.")
        self.value.setFixedWidth(80)
        self.value.returnPressed.connect(self._type)
        self.changed = Label("", wrap=True)
        reset = button("Back to the design", lambda: self._use(Board()))
        hint = Label(_HINT, "muted", wrap=True)
        parts = (self.part, row(self.slider, self.value), self.changed, hint)
        buttons = row(reset, None, button("Close", self.close))
        self.setLayout(column(*parts, buttons, margin=14, spacing=10))
        self.setMinimumWidth(420)
        self._show_board()

    @property
    def _board(self) -> Board:
        return self._bench.simulated.board if self._bench.simulated else Board()

    def _slide(self, steps: int) -> None:
        reference = self.part.currentData()
        value = NOMINAL_VALUES[reference] * 2 ** (steps / _STEPS_AN_OCTAVE)
        self._use(self._board.with_part(reference, float(f"{value:.3g}")))

    def _type(self) -> None:
        reference = self.part.currentData()
        try:
            value = checked_part_value(reference, self.value.text())
            self._use(self._board.with_part(reference, value))
        except ValueError as error:
            self.changed.say(explain(error), "warning")

    def _use(self, board: Board) -> None:
        try:
            self._bench.set_parts(board)
        except ValueError as error:
            self.changed.say(explain(error), "warning")
        else:
            self._show_board()

    def _show_board(self) -> None:
        board, reference = self._board, self.part.currentData()
        self.value.setText(format_part_value(reference, board[reference]))
        if self.sender() is not self.slider:
            octaves = min(math.log2(board[reference] / NOMINAL_VALUES[reference]), _OCTAVES)
            with QSignalBlocker(self.slider):
                self.slider.setValue(round(octaves * _STEPS_AN_OCTAVE))
        changes = ", ".join(
            f"{part} is {format_part_value(part, value)}, "
            f"not {format_part_value(part, NOMINAL_VALUES[part])}"
            for part, value in board.changes.items()
            if value != NOMINAL_VALUES[part]
        )
        self.changed.say(f"{changes or 'Every part is as designed'}.", "")


def _is_simulated(reference: str) -> bool:
    """Whether the part enters the equations. Many only protect the board, or keep it stable."""

    def numbers(board: Board) -> tuple[object, ...]:
        return board.oscillator(1), board.oscillator(2), board.coupling(math.pi * 1e3)

    return numbers(Board()) != numbers(Board({reference: 2 * NOMINAL_VALUES[reference]}))
