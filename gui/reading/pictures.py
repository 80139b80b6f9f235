"""Every plot that can be made of the signals and the reading on show, by the name on its tab."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

from ... import analysis
from ...analysis import Reading, Synchrony
from ...analysis.methods.signal.description import describe
from ...analysis.methods.signal.inputs import measured_signals
from ...analysis.workflows.pairs import pair_synchrony
from ...analysis.workflows.views import portraits
from ...analysis.workflows.views.peaks import return_map_chart
from ...charts.chart import Chart
from ...daq.stream import StreamInfo, Volts
from ..plots.channels import of_pair

USUAL_DELAY_SAMPLES = 5
_DOTS_A_DELAY = 10
_NO_READING = "Waiting for a reading…"
_NEEDS_TWO = "This compares two channels."


@dataclass(frozen=True, slots=True, eq=False)
class Scene:
    """What the plots are made from."""

    info: StreamInfo
    volts: Volts
    """The newest samples, which change with every frame."""
    trace_samples: int
    reading: Reading | None
    read_volts: Callable[[], Volts]
    """Gives the reading's samples. It may be slow."""
    pair: tuple[int, int]
    channel: int = 0

    @property
    def delay(self) -> int:
        delays = self.reading.subspace.delays if self.reading else ()
        return delays[self.channel] if delays else USUAL_DELAY_SAMPLES

    def of_pair(self, chart: Chart) -> Chart:
        return of_pair(chart, self.pair, len(self.info.channels))


class Picture(NamedTuple):
    tip: str
    draw: Callable[[Scene], Chart | str]
    """Gives the chart, or the reason that there is none."""
    redrawn: Literal["frame", "reading", "slow"] = "frame"
    """At each frame, or at each reading. "slow" is at each reading, on another thread."""
    of_channel: bool = False
    titled: bool = False
    """Its chart's title says something that the tab does not."""


def _thinned(chart: Chart, scene: Scene) -> Chart:
    """Leave out the samples of an oversampled signal that would add nothing but drawing time."""
    kept = slice(None, None, max(1, scene.delay // _DOTS_A_DELAY))
    series = (
        replace(one, x=one.x[kept], y=one.y[kept], z=None if one.z is None else one.z[kept])
        for one in chart.series
    )
    return replace(chart, series=tuple(series))


def _unless_empty(chart: Chart, reason: str) -> Chart | str:
    return reason if chart.empty else chart


def _of_reading(draw: Callable[[Scene, Reading], Chart | str]) -> Callable[[Scene], Chart | str]:
    return lambda scene: _NO_READING if scene.reading is None else draw(scene, scene.reading)


def _of_synchrony(draw: Callable[[Synchrony], Chart]) -> Callable[[Scene], Chart | str]:
    @_of_reading
    def picture(scene: Scene, reading: Reading) -> Chart | str:
        if len(scene.info.channels) < 2:
            return _NEEDS_TWO
        found = reading.synchrony or pair_synchrony(
            reading, scene.read_volts(), scene.info, scene.pair
        )
        return _unless_empty(draw(found), found.reason)

    return picture


def _signals(scene: Scene) -> Chart:
    traces = portraits.traces(scene.volts[:, -scene.trace_samples :], scene.info)
    return _thinned(scene.of_pair(traces), scene)


def _pair(scene: Scene) -> Chart:
    chart = portraits.pair_portrait(scene.volts, scene.info, scene.pair)
    return _delayed(scene) if chart is None else _thinned(chart, scene)


def _delayed(scene: Scene) -> Chart:
    chart = portraits.delay_portrait(scene.volts, scene.info, scene.channel, scene.delay)
    return _thinned(chart, scene)


def _space(scene: Scene) -> Chart:
    chart = portraits.space_portrait(scene.volts, scene.info, scene.channel, scene.delay)
    return _thinned(chart, scene)


@_of_reading
def _section(scene: Scene, _: Reading) -> Chart | str:
    named, volts = scene.info.channels[scene.channel], scene.read_volts()[[scene.channel]]
    signal = describe(volts, rate_hz=scene.info.rate_hz, names=[named.name])
    found = analysis.poincare_section(signal, delay=scene.delay)
    chart = replace(found, unit=named.unit, channel=scene.channel).section_chart()
    return _unless_empty(chart, "This channel does not oscillate.")


@_of_reading
def _return_map(scene: Scene, reading: Reading) -> Chart | str:
    chart = return_map_chart(reading, scene.channel)
    return _unless_empty(chart, "This channel has no peaks.")


@_of_reading
def _false_neighbours(scene: Scene, reading: Reading) -> Chart | str:
    chart = scene.of_pair(reading.subspace.false_fraction_chart())
    return _unless_empty(chart, "No neighbours were tested; the line above the plots says why.")


@_of_reading
def _information(scene: Scene, reading: Reading) -> Chart | str:
    chart = scene.of_pair(reading.subspace.information_chart())
    return _unless_empty(chart, "No delay was measured.")


@_of_reading
def _spectrum(scene: Scene, _: Reading) -> Chart | str:
    found = analysis.spectrum(measured_signals(scene.read_volts(), scene.info))
    return _unless_empty(scene.of_pair(found.charts()[0]), found.summary())


@_of_reading
def _states(_: Scene, reading: Reading) -> Chart | str:
    return reading.network.charts()[0] if reading.network else ""


@_of_reading
def _influence(scene: Scene, _: Reading) -> Chart | str:
    if len(scene.info.channels) < 2:
        return _NEEDS_TWO
    found = analysis.influence(measured_signals(scene.read_volts(), scene.info))
    return found.charts()[0] if len(scene.info.channels) > 2 else found.summary()


_INFLUENCE = Picture(
    "Which channel acts directly on which. Between locked channels it cannot tell.",
    _influence,
    "slow",
)
PORTRAITS = {
    "Pair": Picture("One signal against the other: a cloud that thins as they lock.", _pair),
    "Delay": Picture("A signal against itself, a delay τ later.", _delayed, of_channel=True),
    "3-D": Picture(
        "The delay portrait in three dimensions. Drag to turn it.", _space, of_channel=True
    ),
    "Section": Picture(
        "The Poincaré section: where the orbit crosses a plane. A cycle leaves a few points.",
        _section,
        "slow",
        of_channel=True,
    ),
    "Return map": Picture(
        "Each peak against the one before, with the period if there is one.",
        _return_map,
        "reading",
        of_channel=True,
        titled=True,
    ),
}
DETAILS = {
    "Signals": Picture("The signals against time.", _signals),
    "False neighbours": Picture(
        "The share of false neighbours at each dimension, with the threshold.",
        _false_neighbours,
        "reading",
    ),
    "Spectrum": Picture(
        "Chaos shows a broad floor under its peaks; a limit cycle, sharp lines only.",
        _spectrum,
        "slow",
    ),
    "Choice of delay": Picture(
        "Mutual information against delay, with the delay that was chosen.", _information, "reading"
    ),
    "Phase": Picture(
        "The phase difference: flat when locked, a staircase when it slips.",
        _of_synchrony(Synchrony.phase_chart),
        "slow",
    ),
    "Lag": Picture(
        "The similarity function, which falls to zero at the lag of lag synchronization.",
        _of_synchrony(Synchrony.similarity_chart),
        "slow",
    ),
    "Who drives whom": _INFLUENCE,
}
NETWORK = {
    "Pairs": Picture("The state of every pair. Click a cell to choose it.", _states, "reading"),
    "Who drives whom": _INFLUENCE,
}
