"""Sets the coupling resistor: by its buttons, by typing, or with the simulated bench's knob."""

import math
from functools import partial

from PyQt5.QtCore import QSignalBlocker, Qt
from PyQt5.QtWidgets import QGridLayout, QPushButton, QSlider, QWidget

from ...hardware.parts import STANDARD_RESISTORS_OHM
from ...hardware.values import format_resistance, parse_resistance
from ..context import WindowContext
from ..widgets.controls import Card, Label, button, column, field, plain_tip, row
from .bench import Bench

_COLUMNS = 5
_KNOB_STEPS = 400
_KNOB_OHM = (50e3, 1e3)
_KNOB_TIP = (
    "A potentiometer in place of the resistor. As on a real bench, the program is not told where "
    "it stands: it measures that from the signals. Turn it slowly."
)


class CouplingCard(Card):
    def __init__(self, context: WindowContext, bench: Bench) -> None:
        self._context, self._bench = context, bench
        self.knob = QSlider(Qt.Orientation.Horizontal)
        self.knob.setRange(0, _KNOB_STEPS)
        self.knob.setAccessibleName("Knob")
        self.knob.setToolTip(plain_tip(_KNOB_TIP))
        self.knob.valueChanged.connect(self._turn)
        self._knob_row = QWidget()
        self._knob_row.setLayout(row(Label("Knob", "muted"), self.knob))
        self._knob_row.hide()
        self.presets: dict[float, QPushButton] = {}
        grid = QGridLayout()
        grid.setSpacing(3)
        for place, ohm in enumerate(STANDARD_RESISTORS_OHM):
            tip = "A smaller resistor couples more strongly. Ctrl+Up and Ctrl+Down step through."
            preset = self.presets[ohm] = button(
                format_resistance(ohm), partial(self._set, ohm), tip
            )
            preset.setCheckable(True)
            preset.setStyleSheet("padding: 5px 0; min-width: 30px")
            grid.addWidget(preset, *divmod(place, _COLUMNS))
        self.typed = field("Other: 4k7, 15000…", "Type any resistor, and press Enter.")
        self.typed.returnPressed.connect(self._set_typed)
        self.hint = Label("", "muted", wrap=True)
        typing = row(self.typed, button("Set", self._set_typed))
        parts = (Label("Coupling resistor", "heading"), self._knob_row, grid, typing, self.hint)
        super().__init__(column(*parts, margin=10))

    def refresh(self) -> None:
        bench, resistance_ohm = self._bench, self._bench.status.resistance_ohm
        self.setEnabled(bench.may_set_resistor)
        for ohm, preset in self.presets.items():
            preset.setChecked(ohm == resistance_ohm)
        self._knob_row.setVisible(bench.simulated is not None)
        self.knob.setEnabled(bench.running)
        if bench.simulated is not None and not self.knob.isSliderDown():
            with QSignalBlocker(self.knob):
                self.knob.setValue(
                    _step_of(bench.simulated.knob_ohm or bench.simulated.resistance_ohm)
                )
        self.hint.setText(hint := self._who_sets_it())
        self.hint.setVisible(bool(hint))

    def step(self, stronger: bool) -> None:
        """Go to the next standard resistor."""
        bench = self._bench
        knob_ohm = bench.simulated and bench.simulated.knob_ohm
        now = bench.status.resistance_ohm or knob_ohm or STANDARD_RESISTORS_OHM[0]
        beyond = [ohm for ohm in self.presets if (ohm < now if stronger else ohm > now)]
        if beyond and bench.may_set_resistor:
            self._set(max(beyond) if stronger else min(beyond))

    def _who_sets_it(self) -> str:
        bench = self._bench
        if bench.acquisition is None:
            return ""
        coupler = bench.acquisition.coupler
        if bench.status.replayed:
            return "Set by the replayed file."
        if not coupler.by_hand:
            return "" if bench.simulated else f"Set by: {coupler.description}"
        if bench.board is not None:
            return "Just turn it: the resistor is measured. Entering it is optional."
        pair = bench.status.info is None or len(bench.status.info.channels) == 2
        return (
            "Fit the resistor, then enter it here." + " Or Calibrate, to have it measured." * pair
        )

    def _turn(self, step: int) -> None:
        if (simulated := self._bench.simulated) is not None:
            simulated.turn_knob(_ohm_at(step))

    def _set(self, resistance_ohm: float) -> None:
        self._context.banner.clear_error()
        # Setting it again would break a recording's segment for nothing.
        if resistance_ohm != self._bench.status.resistance_ohm or not self._bench.running:
            self._bench.set_resistance(resistance_ohm)

    def _set_typed(self) -> None:
        try:
            self._set(parse_resistance(self.typed.text()))
        except ValueError as error:
            self._context.banner.error(str(error))
        else:
            self.typed.clear()


def _ohm_at(step: int) -> float:
    """The knob is logarithmic, and open at its left end."""
    weakest, strongest = _KNOB_OHM
    ohm = max(weakest * (strongest / weakest) ** (step / _KNOB_STEPS), strongest)
    return ohm if step else math.inf


def _step_of(ohm: float) -> int:
    weakest, strongest = _KNOB_OHM
    return round(_KNOB_STEPS * math.log(min(ohm, weakest) / weakest, strongest / weakest))
