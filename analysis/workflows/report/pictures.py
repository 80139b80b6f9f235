"""The field's standard pictures, of stored files."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any, Literal, NamedTuple, TypeAlias

from ....charts.chart import Chart
from ....daq import Capture, main_channels
from ....daq.storage.files.paths import PathLike
from ...methods.chaos.return_map import return_map
from ...methods.chaos.section import poincare_section
from ..batch.analyze import analyze_files
from ..batch.engine import Progress
from ..batch.inputs import load_inputs
from ..batch.selection import Selection
from ..file_couplings import Given
from ..reading import ReadingSettings
from ..views.peaks import peaks_against_time
from ..windows import describe_range, longest_part

Kind: TypeAlias = Literal["return-map", "section", "portrait", "peaks", "bifurcation", "transition"]
_MOST_SAMPLES, _MOST_PANELS = 200_000, 12


class Picture(NamedTuple):
    charts: tuple[Chart, ...]
    summary: str = ""
    remarks: tuple[str, ...] = ()
    failures: tuple[str, ...] = ()


def picture_of(
    kind: Kind,
    names: Iterable[PathLike],
    settings: ReadingSettings,
    selection: Selection,
    *,
    pair: bool,
    couplings: Given,
    quantity: str | None,
    importing: Mapping[str, Any],
    progress: Progress,
) -> Picture:
    """Give a panel for each channel of each file, or for all files against their coupling."""
    if kind in ("bifurcation", "transition"):
        found = analyze_files(
            names,
            settings.for_transition() if kind == "transition" else settings,
            selection,
            pair=pair,
            couplings=couplings,
            quantity=quantity,
            importing=importing,
            progress=progress,
        )
        transition = found.transition()
        if transition.couplings < 2:
            advice = (
                "Give a sweep, or give the files theirs with `ohms`, `couplings` or `quantity`."
            )
            raise ValueError(
                next(iter(found.failures), f"It takes two couplings or more. {advice}")
            )
        if kind == "transition":
            charts = transition.charts()
        else:
            channels = max(len(reading.peaks) for reading in transition.readings)
            _check_panels(channels)
            charts = tuple(map(transition.bifurcation, range(channels)))
        return Picture(charts, transition.summary(), found.remarks, found.failures)
    panels: list[tuple[str, Chart, str]] = []
    remarks: list[str] = []
    for whole in load_inputs(names, None, None, importing, pair=pair):
        capture = main_channels(whole, selection.channels)
        remarks += capture.info.settings.get("import_remarks", ())
        span = capture.sample_range(selection.start_s, selection.stop_s)
        name = f"{capture.path.name}, " if capture.path else ""
        panels += [(name, *panel) for panel in _panels(kind, capture, *span, settings)]
        _check_panels(len(panels))
    several = len({name for name, _, _ in panels}) > 1
    titled = tuple(replace(chart, title=name * several + chart.title) for name, chart, _ in panels)
    summary = "\n".join(name * several + said for name, _, said in panels if said)
    return Picture(titled, summary, tuple(remarks))


def _panels(
    kind: Kind, capture: Capture, start: int, stop: int, settings: ReadingSettings
) -> Iterable[tuple[Chart, str]]:
    if kind == "peaks":
        yield from ((chart, "") for chart in peaks_against_time(capture, start, stop))
        return
    part = longest_part(capture, start, stop, _MOST_SAMPLES)
    signals = describe_range(capture, part.start, part.stop)
    at = f" (segment {part.segment_index + 1})" * (len(capture.segments) > 1)
    for row, channel in enumerate(capture.info.channels):
        if kind == "return-map":
            peaks = return_map(signals.select(row))
            chart = peaks.chart(channel.unit, row)
            yield replace(chart, title=f"{channel.name}: {peaks.verdict}"), peaks.summary() + at
        else:
            delay = settings.delays[row % len(settings.delays)] if settings.delays else None
            section = poincare_section(signals.select(row), delay=delay)
            section = replace(section, unit=channel.unit, channel=row)
            chart = section.section_chart() if kind == "section" else section.portrait_chart()
            yield replace(chart, title=channel.name), section.summary() + at


def _check_panels(count: int) -> None:
    if count > _MOST_PANELS:
        raise ValueError(
            f"A figure holds at most {_MOST_PANELS} panels. Give fewer files, or choose `channels`."
        )
