"""Asks for the coupling of each file, for files that do not state their own."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from PyQt5.QtCore import Qt
from PyQt5.QtWidgets import QDialog, QLineEdit, QScrollArea, QWidget

from ...analysis.workflows.file_couplings import file_couplings
from ..widgets.controls import Label, field, form
from ..widgets.dialogs import lay_out
from ..widgets.worker import explain
from .files import FileChoices, found_coupling

_HINT = (
    "Type the resistor of each file, such as 4k7 or open. An empty field leaves it to the file, "
    "its name, or a couplings.csv beside it. With another quantity and no values, the number "
    "in each name is taken. The files are not changed."
)
_QUANTITY_TIP = (
    "If you swept something else, name it with its unit. The values are then plain numbers."
)
_ROW_PIXELS = 31


class CouplingsDialog(QDialog):
    def __init__(
        self,
        parent: QWidget,
        paths: Sequence[Path],
        files: FileChoices,
        apply: Callable[[FileChoices], object],
    ) -> None:
        super().__init__(parent)
        self.setWindowTitle("Couplings")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._files, self._apply = files, apply
        self.quantity = field("coupling resistor; or, say, Rv (kΩ)", _QUANTITY_TIP)
        self.values: dict[Path, QLineEdit] = {}
        for path in sorted(paths):
            value = self.values[path] = field("")
            with suppress(ValueError, OSError):  # Opening the file says what is wrong.
                value.setPlaceholderText(found.label if (found := found_coupling(path)) else "")
            if (typed := files.typed.get(str(path))) is not None:
                value.setText(typed[0])
                self.quantity.setText(typed[1])
        page = QWidget()
        page.setLayout(form({path.name: value for path, value in self.values.items()}))
        scroll = QScrollArea()
        scroll.setFrameShape(QScrollArea.NoFrame)
        scroll.setWidgetResizable(True)
        scroll.setWidget(page)
        self.problem = Label("", "warning", wrap=True)
        parts = (Label(_HINT, "muted", wrap=True), form({"Swept quantity": self.quantity}), scroll)
        lay_out(self, (*parts, self.problem), "OK", self._accept)
        self.resize(480, min(600, 210 + _ROW_PIXELS * len(paths)))
        next(iter(self.values.values())).setFocus()

    def _accept(self) -> None:
        quantity = self.quantity.text().strip()
        texts = {
            path: text for path, value in self.values.items() if (text := value.text().strip())
        }
        try:
            if quantity and not texts:
                named = file_couplings(list(self.values), "names", quantity)
                texts = {path: f"{found.value:.12g}" for path, found in named.items()}
            file_couplings(list(texts), list(texts.values()), quantity)
        except ValueError as error:
            self.problem.setText(explain(error))
            return
        kept = {name: v for name, v in self._files.typed.items() if Path(name) not in self.values}
        typed = kept | {str(path): (text, quantity) for path, text in texts.items()}
        self.accept()
        self._apply(FileChoices(self._files.importing, typed))
