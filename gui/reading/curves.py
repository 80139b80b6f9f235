"""The curves against coupling and the bifurcation diagram, which grow with the readings."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, cast

from ... import analysis
from ...analysis import Reading
from ...charts.chart import Chart
from ...hardware.board import Board
from ..context import WindowContext
from ..plots.channels import ChannelList, of_pair
from ..plots.chart_tabs import ChartTabs
from ..widgets.controls import action, flat_button
from ..widgets.worker import Worker, explain
from .results import ResultsDialog

if TYPE_CHECKING:
    from ...analysis import Transition, Twin
    from ...analysis.workflows.transition.transition import Panel

_BIFURCATION = "Bifurcation"
_TABS = {
    "Dimensions": "Each channel's dimension and the joint one, against the coupling. The states "
    "are shaded, and the way back is dashed.",
    "Frequency": "The frequency difference, which falls to zero as the phases lock.",
    "Similarity": "The least similarity function, which falls to zero with lag synchronization.",
    "Exponent": "The largest Lyapunov exponent. It is slow, so outside a sweep it is measured only "
    "while this tab is chosen.",
    _BIFURCATION: "The heights of successive peaks, against the coupling.",
}
_MODEL_TIP = (
    "Add, in grey, what the equations of the board in force predict: the Kaplan-Yorke dimension, "
    "the Lyapunov exponent and the resistor at which it locks."
)


class CurvesCard(ChartTabs):
    """`hint` stands in it until there are readings at two couplings."""

    def __init__(self, context: WindowContext, name: str, hint: str) -> None:
        super().__init__(f"{name} curves", _TABS, steady=True)
        self.hint = hint
        self.transition: Transition | None = None
        self.worker = Worker(self.show_outcome, newest_only=True)
        self.predictor = Worker(context.banner.error, newest_only=True)
        self._context = context
        self._drawn: tuple[object, ...] = ()
        self._modelled: Board | None = None
        self._twin: Twin | None = None
        self.channels = ChannelList()
        self.model = flat_button("Model", _MODEL_TIP)
        self.model.setCheckable(True)
        for control in (self.channels, self.model):
            control.hide()
            self.add_control(control)
        self._figure = action(self, "Export all the curves as one figure (PDF)…", self._export_all)
        self._onsets = action(self, "Show the onsets…", self._show_onsets)
        self._spectrum = action(self, "Show the model's Lyapunov spectrum…", self._show_model)
        for command in (self._figure, self._onsets, self._spectrum):
            self.add_command(command)

    def show_readings(
        self, readings: Sequence[Reading], board: Board | None, pair: tuple[int, int]
    ) -> None:
        """Call at every frame. `readings` must be the same object until they change."""
        self._follow_model(board if self.model.isChecked() else None)
        names = [channel.name for channel in readings[-1].subspace.channels] if readings else []
        self.channels.offer(names)
        tab, channel, twin = self.current, self.channels.channel, self._twin
        wanted = (readings, tab, channel, twin, pair, board is None, self.hint)
        if wanted == self._drawn or self.worker.busy:
            return
        self._drawn = wanted
        self.channels.setVisible(tab == _BIFURCATION and len(names) > 1)
        self.model.setVisible(board is not None and tab != _BIFURCATION)
        self.arrange_header()

        def draw() -> tuple["Transition", Chart | None]:
            found = analysis.Transition.of(readings, model=twin if readings else None)
            if found.couplings < 2:
                return found, _model_alone(twin, tab)
            if tab == _BIFURCATION:
                return found, found.bifurcation(channel)
            chart = found.chart(cast("Panel", tab.lower()))
            return found, chart and of_pair(chart, pair, len(names))

        def show(drawn: tuple["Transition", Chart | None]) -> None:
            self.transition, chart = drawn
            self._offer_commands()
            if self.transition.couplings < 2:
                self.show_outcome(chart or self.hint, titled=True)
            elif chart is None or chart.empty:
                self.show_outcome("None of the readings so far has this measure.")
            else:
                self.show_outcome(chart)

        if readings or twin:
            self.worker.submit(draw, show, lambda error: self.show_outcome(explain(error)))
        else:
            self.transition = None
            self._offer_commands()
            self.show_outcome(self.hint)

    @property
    def wants_exponent(self) -> bool:
        return self.current == "Exponent"

    @property
    def onsets_text(self) -> str:
        """Say, in a line each, between which couplings the states set in."""
        if (found := self.transition) is None:
            return ""
        lines = []
        for onset in found.onsets:
            line = f"{onset.state}: {' and '.join(map(found.swept.text, onset.bracket))}"
            lines.append(line + ", with hysteresis" * bool(onset.hysteresis))
        return "\n".join(lines)

    def _follow_model(self, board: Board | None) -> None:
        predictor = self.predictor
        self.model.setText(f"Model {predictor.progress:.0%}" if predictor.busy else "Model")
        if board == self._modelled:
            return
        self._modelled, self._twin = board, None
        predictor.cancel()
        if board is not None:
            predictor.submit(
                lambda: analysis.predict_transition(board, progress=predictor.report),
                lambda twin: setattr(self, "_twin", twin),
            )

    def _offer_commands(self) -> None:
        for command in (self._figure, self._onsets):
            command.setEnabled(self.transition is not None and bool(self.transition.readings))
        self._spectrum.setEnabled(self._twin is not None)

    def _show_onsets(self) -> None:
        if (found := self.transition) is not None:
            table = found.table() if found.onsets else None
            ResultsDialog(
                self._context, "The transition", [found], self, table, words=not table
            ).show()

    def _show_model(self) -> None:
        if (twin := self._twin) is not None:
            title = "The model's prediction; none of it is measured"
            ResultsDialog(self._context, title, [twin], self, twin.table()).show()

    def _export_all(self) -> None:
        if (transition := self.transition) is not None:
            self._context.write("Export the figure", "transition.pdf", transition.save_figure)


def _model_alone(twin: "Twin | None", tab: str) -> Chart | None:
    """Give the model's own chart, until there are measured curves to put it beside."""
    if twin is None or tab not in ("Exponent", "Dimensions"):
        return None
    spectrum, dimension = twin.charts()
    grey = tuple(replace(series, muted=True) for series in dimension.series)
    return spectrum if tab == "Exponent" else replace(dimension, series=grey)
