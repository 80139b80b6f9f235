"""The analysis settings. Each is automatic until the user says otherwise."""

from collections.abc import Callable

from PyQt5.QtWidgets import QComboBox, QDialog, QWidget

from ...analysis.methods.dimension.subspace_result import Method
from ...analysis.workflows.reading import AUTOMATIC, Reading, ReadingSettings, parse_delays
from ..widgets.controls import Label, button, field, form, number, plain_tip
from ..widgets.dialogs import lay_out

_METHODS: dict[str, Method] = {
    "Calibrated (recommended)": "calibrated",
    "As published by Boccaletti et al.": "published",
}


class SettingsDialog(QDialog):
    """Applies without closing, so that the effect can be watched."""

    def __init__(
        self,
        parent: QWidget,
        settings: ReadingSettings,
        apply: Callable[[ReadingSettings], object],
    ) -> None:
        super().__init__(parent)
        self.setWindowTitle("Analysis settings")
        self._apply = apply
        self.method = QComboBox()
        self.method.addItems(_METHODS)
        self.method.setToolTip(
            plain_tip(
                "The calibrated method allows for noise, resolution and window length. The "
                "published one is the paper's, which needs long and clean records."
            )
        )
        self.threshold = field(
            "", "A dimension is enough once fewer neighbours than this are false."
        )
        self.ratio = field(
            "", "A neighbour is false if one more coordinate moves it this much away."
        )
        self.delays = field(
            "",
            "The step between coordinates: one for all channels, or one each (5, 6). Automatic "
            "takes it from the mutual information.",
        )
        self.theiler = field("", "Points closer in time than this are not counted as neighbours.")
        self.span = field(
            "",
            "How much of the newest signal a live reading takes. Longer is steadier, and slower.",
        )
        self.problem = Label("", "warning", wrap=True)
        fields = {
            "Method": self.method,
            "Threshold δ (%)": self.threshold,
            "Distance ratio σ": self.ratio,
            "Delays τ (samples)": self.delays,
            "Theiler window (samples)": self.theiler,
            "Live window (s)": self.span,
        }
        others = (button("All automatic", self._reset), button("Apply", self.apply))
        hint = Label("Leave a field empty to have it chosen from the signal.", "muted")
        lay_out(self, (hint, form(fields), self.problem), "OK", self._accept, *others)
        self.setMinimumWidth(440)
        self._fill(settings)
        self.show_automatic(None)

    def show_automatic(self, reading: Reading | None) -> None:
        """Say in each empty field what is being used."""
        fields = (self.threshold, self.ratio, self.delays, self.theiler, self.span)
        now = [""] * len(fields)
        if reading is not None:
            found, asked = reading.subspace, reading.settings
            now[:4] = (
                f"{100 * found.threshold:.3g}" * (asked.threshold is None),
                f"{found.ratio:.3g}" * (asked.ratio is None),
                ", ".join(map(str, found.delays)) * (asked.delays is None),
                str(found.theiler) * (asked.theiler is None),
            )
        for control, value in zip(fields, now, strict=True):
            control.setPlaceholderText(f"automatic: now {value}" if value else "automatic")

    def apply(self) -> bool:
        try:
            percent = number(self.threshold.text().replace("%", ""), "The threshold")
            theiler = self.theiler.text().strip()
            if percent is not None and not 0 <= percent < 100:
                raise ValueError("The threshold must be from 0 up to 100%.")
            if theiler and not theiler.isdecimal():
                raise ValueError(f"The Theiler window is a whole number, not {theiler!r}.")
            settings = ReadingSettings(
                _METHODS[self.method.currentText()],
                None if percent is None else percent / 100,
                number(self.ratio.text(), "The ratio"),
                parse_delays(self.delays.text()),
                int(theiler) if theiler else None,
                number(self.span.text().strip().removesuffix("s"), "The window"),
            )
        except ValueError as error:
            self.problem.setText(str(error))
            return False
        self.problem.clear()
        self._apply(settings)
        return True

    def _accept(self) -> None:
        if self.apply():
            self.accept()

    def _reset(self) -> None:
        self._fill(AUTOMATIC)
        self.apply()

    def _fill(self, settings: ReadingSettings) -> None:
        self.method.setCurrentIndex(list(_METHODS.values()).index(settings.method))
        self.delays.setText(", ".join(map(str, settings.delays or ())))
        for control, value in (
            (self.threshold, None if settings.threshold is None else 100 * settings.threshold),
            (self.ratio, settings.ratio),
            (self.theiler, settings.theiler),
            (self.span, settings.window_s),
        ):
            control.setText("" if value is None else f"{value:.10g}")
