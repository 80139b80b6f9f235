"""The report's words and figures: the findings, and each segment's details."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ....charts.chart import Chart
from ....daq import Capture
from ...methods.networks.influence import influence
from ...methods.networks.network import Network
from ...methods.result import Result
from ...methods.signal.description import Description
from ..reading import Reading, prepared_signals
from ..studies.changes import find_changes
from ..studies.forecasting import forecast_capture
from ..transition.transition import Transition
from ..views import portraits
from ..views.peaks import return_map_chart
from ..views.table import cells, exponent_cell
from .paper_table import ReportedSegment

_PORTRAIT_SAMPLES = 8000
_MOST_BIFURCATIONS = 4


@dataclass(frozen=True, slots=True, eq=False)
class Section:
    """A heading, some words and a figure, whose files take `name`."""

    name: str
    title: str
    text: str
    charts: tuple[Chart, ...]

    @property
    def drawn(self) -> list[Chart]:
        return [chart for chart in self.charts if not chart.empty]


def findings(transition: Transition) -> list[Section]:
    if transition.couplings < 2:
        return []
    charts = transition.charts()
    named = "; ".join(
        f"({letter}) {chart.title[0].lower()}{chart.title[1:]}"
        for letter, chart in zip("abcd", charts, strict=False)
    )
    remarks = (
        "Bars are 95% intervals.",
        "Each state is shaded as far as halfway to the next reading."
        * any(chart.bands for chart in charts),
        "A joint dimension without a bar is a lower bound."
        * any(reading.subspace.joint_at_least for reading in transition.readings),
        "The model's dimension is that of Kaplan and Yorke." * (transition.model is not None),
    )
    caption = " ".join((f"{named}.", *filter(None, remarks)))
    channels = min(max(len(r.peaks) for r in transition.readings), _MOST_BIFURCATIONS)
    return [
        Section("coupling", "The transition", caption, charts),
        Section(
            "bifurcation",
            "Bifurcation diagram",
            "Successive peaks at each setting: one value for period 1, n for period n, and a "
            "spread for chaos or quasi-periodic motion.",
            tuple(map(transition.bifurcation, range(channels))),
        ),
    ]


def changes_section(number: int, capture: Capture) -> Section:
    title = f"Change points in {capture.path.name if capture.path else 'the capture'}"
    return _of_results(f"changes-{number}", title, [find_changes(capture)])


def segment_sections(
    number: int, row: ReportedSegment, reading: Reading, signals: Description, chaos: bool
) -> list[Section]:
    capture, found, said = row.capture, reading.subspace, cells(reading)
    charts = _pictures(capture, reading)
    lines = [reading.summary()]
    if exponent := exponent_cell(reading)["Exponent"]:
        lines.append(f"Largest Lyapunov exponent: {exponent}.")
    if network := reading.network or _pair_as_network(reading):
        links = influence(signals, network=network)
        lines += links.findings
        charts += links.charts() if reading.network else ()
    lines.append(
        f"Samples {reading.start} to {reading.stop}; delays of "
        f"{', '.join(map(str, found.delays))} and a Theiler window of {found.theiler} samples."
    )
    title = ", ".join(
        filter(None, (row.file, f"segment {row.segment.index + 1}", reading.coupling))
    )
    answer = "; ".join(filter(None, (said["Dimensions"], said["Synchronization"])))
    sections = [Section(f"segment-{number}", f"{title}: {answer}", "\n".join(lines), charts)]
    if chaos:
        from ..studies.chaos import examine_chaos

        span = (capture, reading.start, reading.stop)
        results = [*examine_chaos(*span).results, forecast_capture(*span)]
        sections.append(_of_results(f"chaos-{number}", f"{title}: is it chaos?", results))
    return sections


def _pair_as_network(reading: Reading) -> Network | None:
    if (pair := reading.synchrony) is None:
        return None
    names = tuple(channel.name for channel in reading.subspace.channels)
    return Network(
        names, (("complete", pair.state), (pair.state, "complete")), pair.cycles_per_sample
    )


def _pictures(capture: Capture, reading: Reading) -> tuple[Chart, ...]:
    volts = capture.read(reading.start, min(reading.stop, reading.start + _PORTRAIT_SAMPLES))
    shown, info = prepared_signals(volts, capture.info).astype(np.float32), capture.info
    # A row of three for each of the first two channels.
    last_column = (reading.subspace.false_fraction_chart(), portraits.pair_portrait(shown, info))
    charts: list[Chart | None] = []
    for channel, (delay, last) in enumerate(
        zip(reading.subspace.delays, last_column, strict=False)
    ):
        portrait = portraits.delay_portrait(shown, info, channel, delay)
        charts += [portrait, return_map_chart(reading, channel), last]
    return (*filter(None, charts), *(reading.synchrony.charts() if reading.synchrony else ()))


def _of_results(name: str, title: str, results: Sequence[Result]) -> Section:
    charts = tuple(chart for result in results for chart in result.charts())
    return Section(name, title, "\n".join(result.summary() for result in results), charts)
