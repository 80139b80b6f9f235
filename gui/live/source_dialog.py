"""Chooses a source and a coupler, says which drivers are missing, and checks the wiring."""

from dataclasses import replace

from PyQt5.QtCore import QSignalBlocker, Qt
from PyQt5.QtWidgets import QComboBox, QDialog, QDoubleSpinBox, QListWidget, QSpinBox, QWidget

from ...analysis.methods.result import Result
from ...daq import devices, plugins
from ...daq.couplers.address import COUPLER_FORMS, open_coupler
from ...daq.sources.address import SOURCE_FORMS, open_source
from ...daq.sources.source import Terminal
from ..context import WindowContext
from ..preferences import Setup
from ..reading.results import ResultsDialog
from ..widgets import dialogs
from ..widgets.controls import Label, button, field, form, plain_tip, row
from ..widgets.worker import Worker, explain
from .bench import Bench

_TERMINALS: dict[str, Terminal] = {
    "Automatic: RSE, if the device has it": "auto",
    "Single-ended, to ground (RSE)": "rse",
    "Single-ended, to AI SENSE (NRSE)": "nrse",
    "Differential": "diff",
    "Pseudodifferential": "pseudodiff",
}
_AUTOMATIC = "automatic"
_TYPED_SOURCES = {
    "Oscilloscope on the network": devices.NETWORK_SCOPE,
    "Replay a capture": "replay:",
}


class SourceDialog(QDialog):
    def __init__(self, context: WindowContext, bench: Bench) -> None:
        super().__init__(context.window)
        self.setWindowTitle("Source")
        self._context, self._bench = context, bench
        self._addresses: list[str] = []
        self._plugins = plugins.installed("sources")
        self._resume = False
        setup = bench.setup
        self.devices = QListWidget()
        self.devices.setFixedHeight(110)
        self.devices.currentRowChanged.connect(self._pick)
        self.missing = Label("", "muted", wrap=True)
        self.missing.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.address = field("sim", f"Write {SOURCE_FORMS}.")
        self.address.setText(setup.source)
        self.address.textChanged.connect(self._offer_what_applies)
        self.rate = _amount(setup.settings.rate_hz / 1e3, 1e4, " kS/s", "On each channel.")
        self.range = _amount(setup.settings.range_v, 1e3, " V", "Signals beyond this are clipped.")
        self.range.setPrefix("± ")
        self.terminal = QComboBox()
        self.terminal.addItems(_TERMINALS)
        self.terminal.setCurrentIndex(list(_TERMINALS.values()).index(setup.settings.terminal))
        self.terminal.setToolTip(plain_tip("How an NI device's inputs are referenced."))
        self.points = QSpinBox()
        self.points.setRange(1_000, 10_000_000)
        self.points.setSingleStep(50_000)
        self.points.setSuffix(" samples")
        self.points.setValue(setup.settings.record_samples)
        self.points.setToolTip(plain_tip("The length of one oscilloscope record."))
        self.coupler = QComboBox()
        self.coupler.setEditable(True)
        self.coupler.addItems([_AUTOMATIC, "hand", "decade:TCPIP0::ADDRESS::INSTR"])
        self.coupler.setCurrentText(setup.coupler or _AUTOMATIC)
        self.coupler.setToolTip(
            plain_tip(
                f"Write {COUPLER_FORMS}. Automatic is by hand, except on the simulated bench."
            )
        )
        self.problem = Label("", "warning", wrap=True)
        self.check = button(
            "Check the wiring", self._check, "Take a short capture: rate, levels, clipping, noise."
        )
        fields: dict[str, QWidget] = {
            "Address": self.address,
            "Rate": self.rate,
            "Input range": self.range,
            "NI terminals": self.terminal,
            "Scope record": self.points,
            "Resistor set by": self.coupler,
        }
        header = row(Label("Sources", "heading"), None, button("Look again", self._look))
        parts = (header, self.devices, self.missing, form(fields), self.problem)
        layout = dialogs.lay_out(self, parts, "Use this source", self._use, self.check)
        layout.setSizeConstraint(layout.SizeConstraint.SetFixedSize)
        self.devices.setMinimumWidth(520)
        self.worker = Worker(self.problem.setText, newest_only=True)
        self.finished.connect(self._leave)
        self._list({"The simulated bench": "sim"})
        self._offer_what_applies()
        self._look()

    def _look(self) -> None:
        self.missing.setText("Looking for instruments on this computer…")
        self.worker.submit(devices.list_devices, self._found)

    def _found(self, inventory: devices.Inventory) -> None:
        self._list({f"{d.description} ({d.address})": d.address for d in inventory.devices})
        self.missing.setText("\n\n".join(inventory.missing))
        couplers = (*(c for d in inventory.devices for c in d.couplers), *inventory.couplers)
        self.coupler.addItems(c for c in couplers if self.coupler.findText(c) < 0)

    def _list(self, found: dict[str, str]) -> None:
        entries = found | _TYPED_SOURCES
        self._addresses = list(entries.values())
        with QSignalBlocker(self.devices):
            self.devices.clear()
            self.devices.addItems(entries)
            if self.address.text() in self._addresses:
                self.devices.setCurrentRow(self._addresses.index(self.address.text()))

    def _pick(self, line: int) -> None:
        address = self._addresses[line]
        if address == "replay:":
            files = dialogs.captures(self, self._context.preferences.folder)
            address += str(files[0]) if files else ""
        self.address.setText(address)
        if (blank := address.find("ADDRESS")) >= 0:
            self.address.setFocus()
            self.address.setSelection(blank, len("ADDRESS"))

    def _offer_what_applies(self) -> None:
        kind = self.address.text().partition(":")[0].strip().lower()
        is_plugin = kind in self._plugins  # It may heed any setting.
        self.terminal.setEnabled(kind == "ni" or is_plugin)
        self.points.setEnabled(kind == "visa" or is_plugin)
        self.rate.setEnabled(kind != "replay")
        self.range.setEnabled(kind not in ("replay", "sound"))
        self.problem.clear()

    def _setup(self) -> Setup | None:
        address, coupler = self.address.text().strip(), self.coupler.currentText().strip()
        try:
            if "::ADDRESS::" in address + coupler:
                raise ValueError("Put the instrument's IP address in place of the word ADDRESS.")
            settings = replace(
                self._bench.setup.settings,
                rate_hz=round(1e3 * self.rate.value(), 3),
                range_v=self.range.value(),
                terminal=_TERMINALS[self.terminal.currentText()],
                record_samples=self.points.value(),
            )
            setup = Setup(address, settings, None if coupler in (_AUTOMATIC, "") else coupler)
            open_coupler(setup.coupler, open_source(address))  # Neither contacts anything.
        except (ValueError, OSError) as error:
            self.problem.setText(str(error))
            return None
        return setup

    def _use(self) -> None:
        if (setup := self._setup()) is not None:
            self._context.banner.hide()
            self._bench.use(setup)
            self.accept()

    def _check(self) -> None:
        if (setup := self._setup()) is None:
            return

        def check() -> Result:
            from ...analysis.workflows.check import check_source

            return check_source(setup.source, setup.settings)

        def show(result: Result) -> None:
            self._checked("")
            if self.isVisible():
                ResultsDialog(self._context, f"Check of {setup.source}", [result], self).show()

        # An instrument serves one capture at a time.
        self._resume = self._resume or self._bench.running
        self._bench.stop_source()
        self.check.setEnabled(False)
        self.problem.setText("Checking…")
        self._bench.worker.submit(check, show, lambda error: self._checked(explain(error)))

    def _checked(self, problem: str) -> None:
        self.check.setEnabled(True)
        self.problem.setText(problem)

    def _leave(self) -> None:
        self.worker.cancel()
        if self._resume:
            self._bench.preview()


class _Amount(QDoubleSpinBox):
    def textFromValue(self, value: float) -> str:  # noqa: N802
        """Drop the trailing zeros: to many readers, 20.000 is twenty thousand."""
        return self.locale().toString(value, "g", 9).replace(self.locale().groupSeparator(), "")


def _amount(value: float, most: float, unit: str, tip: str) -> QDoubleSpinBox:
    box = _Amount()
    box.setDecimals(3)
    box.setRange(0.001, most)
    box.setSuffix(unit)
    box.setValue(value)
    box.setToolTip(plain_tip(tip))
    return box
