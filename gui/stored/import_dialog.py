"""Every choice that `load` offers for another program's file."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from PyQt5.QtCore import Qt
from PyQt5.QtWidgets import QComboBox, QDialog, QWidget

from ...daq import AmbiguousFileError
from ...daq.importers.options import ImportOptions
from ..widgets.controls import Label, form, number, plain_tip
from ..widgets.dialogs import lay_out
from ..widgets.worker import explain


class Option(NamedTuple):
    name: str
    tip: str
    choices: tuple[str, ...] = ()
    numeric: bool = False


OPTIONS = {
    "rate_hz": Option("Sample rate (S/s)", "For a file that has no time base.", numeric=True),
    "time_column": Option("Time column", "By name or by position from 1; or none.", ("none",)),
    "time_unit": Option(
        "Time unit",
        "That column's unit. Samples ignores the file's time base.",
        ("s", "ms", "us", "ns", "days", "samples"),
    ),
    "dataset": Option("Data set", "The group, sheet or variables (x,y) to take."),
    "decimal": Option("Decimal mark", "Of a text file.", ("point", "comma")),
    "scale": Option("Scale", "A factor for the numbers: the volts in one count.", numeric=True),
}


class ImportDialog(QDialog):
    """With a `fault`, it shows what went wrong, and offers the choices that would settle it."""

    def __init__(
        self,
        parent: QWidget,
        subject: str,
        options: Mapping[str, Any],
        apply: Callable[[dict[str, Any]], object],
        fault: Exception | None = None,
    ) -> None:
        super().__init__(parent)
        self.setWindowTitle(f"Import settings for {subject}")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._apply = apply
        self.fields: dict[str, QComboBox] = {}
        asked = fault if isinstance(fault, AmbiguousFileError) else AmbiguousFileError("")
        for keyword, option in OPTIONS.items():
            box = self.fields[keyword] = QComboBox()
            box.setEditable(True)
            box.setInsertPolicy(QComboBox.NoInsert)
            box.setCompleter(None)
            if (typed := box.lineEdit()) is not None:
                typed.setPlaceholderText("as the file says")
            box.setToolTip(plain_tip(option.tip))
            box.addItems(["", *((keyword == asked.option and asked.choices) or option.choices)])
            value = options.get(keyword, "")
            box.setCurrentText(f"{value:.12g}" if isinstance(value, float) else value)
        self.problem = Label(explain(fault) if fault else "", "warning", wrap=True)
        fields = form({OPTIONS[keyword].name: box for keyword, box in self.fields.items()})
        hint = Label("The file itself is not changed.", "muted")
        lay_out(self, (self.problem, fields, hint), "Open", self._accept)
        self.setMinimumWidth(460)
        if asked.option in self.fields:
            self.fields[asked.option].setFocus()

    def _accept(self) -> None:
        try:
            options: dict[str, Any] = {
                keyword: number(text, OPTIONS[keyword].name) if OPTIONS[keyword].numeric else text
                for keyword, box in self.fields.items()
                if (text := box.currentText().strip())
            }
            ImportOptions(**options)
        except ValueError as error:
            self.problem.setText(explain(error))
        else:
            self.accept()
            self._apply(options)
