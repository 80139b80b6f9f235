"""The sweep view: plan the resistors, follow the progress, and watch the table grow."""

from collections.abc import Callable
from pathlib import Path

from PyQt5.QtCore import Qt
from PyQt5.QtWidgets import QCheckBox, QComboBox, QDoubleSpinBox, QProgressBar, QWidget

from ...analysis import Sweep
from ...analysis.workflows.couplings import USUAL_RESISTORS
from ...analysis.workflows.sweep.plan import USUAL_STEP_S, Direction, SweepPlan
from ...hardware.values import format_resistance
from ..context import WindowContext
from ..live.bench import Bench
from ..reading.curves import CurvesCard
from ..reading.panel import ReadingPanel
from ..reading.table import ReadingsTable
from ..widgets.controls import Card, Label, button, column, field, form, plain_tip, row

_ORDERS: dict[str, Direction] = {
    "As listed": "listed",
    "Weak to strong": "up",
    "Strong to weak": "down",
    "There and back": "both",
}
_MOST_LISTED = 8
_REFINE_TIP = (
    "After the listed resistors, halve each step in which the state changed, again and again."
)


class SweepView(QWidget):
    """The controls at the side. `curves` and `pane` go among the shared plots."""

    has_curves = True

    def __init__(
        self,
        context: WindowContext,
        bench: Bench,
        panel: ReadingPanel,
        open_capture: Callable[[list[Path], tuple[int, int] | None], object],
    ) -> None:
        super().__init__()
        self._context, self._bench, self._panel = context, bench, panel
        self._open_capture = open_capture
        self._plan: SweepPlan | None = None
        self.file: Path | None = None
        self.pane = ReadingsTable(context, "Each step adds a row here.")
        self.curves = CurvesCard(context, "sweep", "Each step of a sweep adds a point here.")
        self.pane.opened.connect(self._open)

        self.resistors = field(
            "open, 20k, 4k7", "Values (4k7, 4.7k, 4700, open) and ranges (first:last:step)."
        )
        self.resistors.setObjectName("sweep resistors")
        self.resistors.setText(USUAL_RESISTORS)
        self.resistors.setCursorPosition(0)
        self.seconds = QDoubleSpinBox()
        self.seconds.setObjectName("sweep seconds")
        self.seconds.setRange(0.1, 3600)
        self.seconds.setDecimals(1)
        self.seconds.setValue(USUAL_STEP_S)
        self.seconds.setSuffix(" s")
        self.seconds.setToolTip(plain_tip("How long to record at each resistor, once settled."))
        self.order = QComboBox()
        self.order.setObjectName("sweep order")
        self.order.addItems(_ORDERS)
        self.order.setToolTip(plain_tip("Going there and back shows any hysteresis."))
        self.refine = QCheckBox("Find each onset to 2%")
        self.refine.setObjectName("sweep refine")
        self.refine.setToolTip(plain_tip(_REFINE_TIP))
        self.steps = Label("", "muted", wrap=True)
        self.steps.setMinimumHeight(2 * self.steps.fontMetrics().lineSpacing() + 2)
        self.steps.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.start = button("Start the sweep", self._start, role="primary")
        for changed in (self.resistors.textChanged, self.seconds.valueChanged, self.refine.toggled):
            changed.connect(self._read_plan)
        self.order.currentIndexChanged.connect(self._read_plan)
        settings = form({"Each for": self.seconds, "Order": self.order})
        parts = (self.resistors, settings, self.refine, self.steps, self.start)
        self._planning = Card(column(Label("Resistors", "heading"), *parts, margin=10))

        self.stage = Label(wrap=True)
        self.bar = QProgressBar()
        self.bar.setTextVisible(False)
        self.left = Label("", "muted", wrap=True)
        self.prompt = Label("", "prompt", wrap=True)
        self.confirm = button("It is in place", lambda: self._tell(Sweep.confirm), role="primary")
        self.confirm.setAutoDefault(True)  # Enter then answers the prompt.
        self.pause = button("Pause", self._toggle_pause, "Finish this step, then hold.")
        self.skip = button("Skip", lambda: self._tell(Sweep.skip), "Go on to the next resistor.")
        self.abort = button("Abort", lambda: self._tell(Sweep.abort), "End now, and keep it all.")
        self.open = button("Open", self._open)
        self.report = button("Report…", self.write_report)
        self.onsets = Label("", wrap=True)
        self.onsets.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        progress = column(
            *(Label("Progress", "heading"), self.stage, self.bar, self.left),
            *(row(self.pause, self.skip, self.abort), self.prompt, self.confirm),
            *(row(self.open, self.report), self.onsets, None),
            margin=10,
        )
        self.setLayout(column(self._planning, Card(progress)))
        self._read_plan()

    def refresh(self) -> None:
        sweep, sweeping = self._bench.sweep, self._bench.sweeping
        self._planning.setEnabled(self._bench.may_set_resistor)
        self.start.setEnabled(self._plan is not None and self._bench.recording is None)
        for control in (self.pause, self.skip, self.abort):
            control.setVisible(sweeping)
        done = sweep is not None and sweep.outcome.done() and sweep.outcome.exception() is None
        self.file = sweep.outcome.result() if sweep is not None and done else None
        for control in (self.open, self.report):
            control.setVisible(self.file is not None)
        prompting = sweep is not None and sweep.progress.stage == "prompting"
        self.prompt.setVisible(prompting)
        if prompting == self.confirm.isHidden():
            self.confirm.setVisible(prompting)
            if prompting:
                self.confirm.setFocus()
        if sweep is None:
            idle = "Stop the recording first." if self._bench.recording else "Not started."
            self.stage.setText("A replay cannot be swept." if self._bench.status.replayed else idle)
        else:
            self._follow(sweep)
        self.curves.show_readings(self.pane.readings, self._bench.board, self._panel.pair)
        onsets = "" if prompting else self.curves.onsets_text
        self.onsets.setText(onsets and f"Each state sets in between:\n{onsets}")

    def write_report(self) -> None:
        if self.file is not None:
            self._context.report([self.file], self._context.preferences.reading)

    def _open(self, _: object = None, part: tuple[int, int] | None = None) -> None:
        if self.file is not None:
            self._open_capture([self.file], part)

    def _follow(self, sweep: Sweep) -> None:
        progress = sweep.progress
        count = progress.steps
        resistor = format_resistance(progress.resistance_ohm)
        self.bar.setValue(round(100 * progress.fraction))
        self.pause.setText("Resume" if sweep.paused else "Pause")
        self.prompt.setText(f"Set the resistor to {resistor}.")
        if progress.stage == "over":
            ending = sweep.recording.ending
            self.stage.setText(ending.reason if ending and ending.reason else "Finished.")
            news = f"{len(progress.readings)} of {count} steps were measured."
        else:
            stage = "waiting for you" if progress.stage == "prompting" else progress.stage
            step = "Refining" if progress.refining else f"Step {progress.step_index + 1} of {count}"
            self.stage.setText(f"{step}, {resistor}: {stage}")
            news = f"{'At least ' * sweep.plan.refine}{_duration_text(progress.seconds_left)} left"
            if progress.stage == "prompting" and sweep.confirms_itself:
                news = "It goes on by itself once the signals show that resistor."
        self.left.setText("\n".join((news, *progress.problems[-2:])))
        if progress.readings != self.pane.readings:
            self.pane.show_readings(progress.readings)
            self.pane.table.scrollToBottom()

    def _read_plan(self) -> None:
        order = _ORDERS[self.order.currentText()]
        try:
            self._plan = plan = SweepPlan.parse(
                self.resistors.text(), self.seconds.value(), order, refine=self.refine.isChecked()
            )
        except ValueError as error:
            self._plan = None
            self.steps.say(str(error), "warning")
            return
        names = [format_resistance(ohm) for ohm in plan.resistors_ohm]
        count = len(names)
        if count > _MOST_LISTED:
            names[_MOST_LISTED - 2 : -1] = ["…"]
        length = _duration_text(count * plan.seconds)
        self.steps.say(f"{count} step{'s' * (count > 1)}, {length}: {', '.join(names)}", "muted")

    def _start(self) -> None:
        if self._plan is not None:
            self._context.banner.hide()
            self._bench.start_sweep(self._plan)

    def _toggle_pause(self) -> None:
        self._tell(lambda sweep: sweep.resume() if sweep.paused else sweep.pause())

    def _tell(self, order: Callable[[Sweep], None]) -> None:
        if self._bench.sweep is not None:
            order(self._bench.sweep)


def _duration_text(seconds: float) -> str:
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes} min {rest} s" if minutes else f"{rest} s"
