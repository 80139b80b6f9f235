"""The transition to synchronization: readings on a numeric axis, with the onset of each state."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby, pairwise
from typing import TYPE_CHECKING, Any, Literal, Self, TypeAlias, get_args

import numpy as np

from ....charts.chart import Band, Chart, Guide, Series
from ....charts.figure import AxesChoice, draw_stacked
from ....hardware.parts import coupling_strength
from ...methods.result import Record, Result
from ...methods.synchronization.states import STATE_KEYS, SYNCHRONIZED
from ..reading import Reading
from ..views.peaks import peaks_of_readings
from ..views.table import Table
from ..views.trends import dimensions_chart
from .axis import Swept
from .onsets import Bracket, Onset, Point, find_onsets, ranks_by_place

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from ..calibration.twin import Twin

Panel: TypeAlias = Literal["dimensions", "frequency", "similarity", "exponent"]
PANELS: tuple[Panel, ...] = get_args(Panel)
_MOST_LAPSES_NAMED, _MOST_CHANNELS_NAMED = 4, 9
# A weaker kind of synchronization over less than this share of the coupling gets no shade.
_BRIEF_LAPSE = 0.1


@dataclass(frozen=True, eq=False, repr=False)
class Transition(Result):
    """Readings against their coupling. For three channels or more, a state is that of all."""

    swept: Swept
    points: tuple[Point, ...]
    """In the order of x, which for a resistor is the strength."""
    model: "Twin | None" = None

    @classmethod
    def of(cls, *runs: Iterable[Reading], model: "Twin | None" = None) -> Self:
        """Place the readings of one run or several, each in the order in which it was taken.

        Those without a coupling, or with another kind than most have, are left out. `model`
        adds the curves that the board's equations predict.
        """
        listed = [[(Swept.of(reading), reading) for reading in run] for run in runs]
        kinds = Counter(kind for run in listed for kind, _ in run if kind)
        swept = kinds.most_common(1)[0][0] if kinds else Swept(True)
        points = [
            point
            for run in listed
            for point in _directed(swept, [reading for kind, reading in run if kind == swept])
        ]
        if not _goes_both_ways(points):
            points = [point._replace(falling=False) for point in points]
        return cls(swept, tuple(sorted(points, key=lambda point: point.x)), model)

    @property
    def readings(self) -> tuple[Reading, ...]:
        return tuple(point.reading for point in self.points)

    @property
    def couplings(self) -> int:
        """How many different ones were read."""
        return len({point.x for point in self.points})

    @cached_property
    def onsets(self) -> tuple[Onset, ...]:
        return find_onsets(self.points, either_way=bool(self.swept.quantity))

    @property
    def thresholds(self) -> dict[str, tuple[float, float]]:
        """For each state, the two couplings that bracket its onset: the smaller number first."""
        return {onset.state: self._values(onset.bracket) for onset in self.onsets}

    def table(self) -> Table:
        """Lay out the onsets."""
        text, rows = self.swept.text, []
        for onset in self.onsets:
            bracket, back = onset.bracket, onset.way_back
            lapses = [*map(text, onset.lapses[:_MOST_LAPSES_NAMED])]
            lapses += ["..."] * (len(onset.lapses) > _MOST_LAPSES_NAMED)
            lost = (
                f"lost between {text(back.holds)} and {text(back.absent)}" if back else "not lost"
            )
            hysteresis = {None: "unclear" if back else "", False: "none seen", True: lost}
            rows.append(
                {
                    "State": onset.state,
                    "Sets in between": f"{text(bracket.absent)} and {text(bracket.holds)}",
                    "Strength k": "{:.4g} to {:.4g}".format(*bracket) * self.swept.by_resistor,
                    "Width": f"{100 * bracket.width:.1f}%" * (bracket.width < 1),
                    "Hysteresis": hysteresis[onset.hysteresis],
                    "Absent again at": ", ".join(lapses),
                }
            )
        return Table.of(rows)

    def summary(self) -> str:
        if self.onsets:
            return self.table().to_text()
        if not self.points:
            return "No reading has a coupling."
        first, last = (self.swept.text(self.points[end].x) for end in (0, -1))
        pairs = any(reading.state for reading in self.readings)
        found = "No state sets in" if pairs else "One channel has no synchronization to follow"
        return f"{found} between {first} and {last}."

    def chart(self, name: Panel) -> Chart | None:
        """Chart one measure against the coupling; `None` if no reading has it."""
        per_second = all(reading.rate_hz for reading in self.readings)
        match name:
            case "dimensions":
                legs = ([(p.x, p.reading) for p in leg] for leg in self._legs)
                chart = dimensions_chart("Dimensions", "", *legs)
                if len({one.channel for one in chart.series}) > _MOST_CHANNELS_NAMED:
                    unnamed = (
                        replace(s, label=s.label * (s.channel is None)) for s in chart.series
                    )
                    chart = replace(chart, series=tuple(unnamed))
            case "frequency":
                label = "Δf (Hz)" if per_second else "Δf (1/sample)"
                chart = self._curve("Frequency difference", label, _frequency, (0.0,))
            case "similarity":
                chart = self._curve("Least similarity", "Least S(τ)", _similarity, (0.0, 1.0))
            case "exponent":
                label = "Largest λ (1/s)" if per_second else "Largest λ (1/sample)"
                chart = self._curve("Largest Lyapunov exponent", label, _exponent, (0.0,))
            case _:
                raise ValueError(f"There is no chart {name!r}. Choose from {', '.join(PANELS)}.")
        if all(point.reading.approach for point in self.points if point.falling):
            # Refining comes back to a few places only, which a line should not join.
            apart = (replace(one, style="points") if one.dashed else one for one in chart.series)
            chart = replace(chart, series=tuple(apart))
        return None if chart.empty else self._on_axis(self._with_model(name, chart))

    def bifurcation(self, channel: int = 0) -> Chart:
        """Chart a channel's peaks against the coupling."""
        peaks = peaks_of_readings([(point.x, point.reading) for point in self.points], channel)
        return self._on_axis(replace(peaks, title="Bifurcation diagram"))

    def charts(self) -> tuple[Chart, ...]:
        return tuple(chart for chart in map(self.chart, PANELS) if chart)

    def plot(self, ax: "AxesChoice | None" = None) -> "Figure":
        return (
            draw_stacked(charts) if ax is None and (charts := self.charts()) else super().plot(ax)
        )

    def to_records(self) -> list[Record]:
        """Give a row for each onset. An open resistor is `None`."""
        return [
            {
                "state": onset.state,
                "unit": "ohm" if self.swept.by_resistor else self.swept.quantity or "strength",
                **self._ends("", onset.bracket),
                "hysteresis": onset.hysteresis,
                **self._ends("way_back_", onset.way_back),
                "version": self.version,
            }
            for onset in self.onsets
        ]

    def to_json(self) -> dict[str, Any]:
        return {record.pop("state"): record for record in self.to_records()}

    def onsets_at(self, reading: Reading) -> dict[str, Any]:
        """Give, for the JSON of a reading, the onsets of the states that first hold there."""
        if Swept.of(reading) != self.swept or reading.approach == "falling":
            return {}
        here = [o.state for o in self.onsets if o.bracket.holds == self.swept.place(reading)]
        return {"onsets": {state: self.to_json()[state] for state in here}} if here else {}

    def _values(self, bracket: Bracket) -> tuple[float, float]:
        low, high = sorted(map(self.swept.value, bracket))
        return low, high

    def _ends(self, prefix: str, bracket: Bracket | None) -> Record:
        ends = self._values(bracket) if bracket else (math.inf, math.inf)
        named = zip(("low", "high"), ends, strict=True)
        return {prefix + name: end if math.isfinite(end) else None for name, end in named}

    @property
    def _legs(self) -> list[list[Point]]:
        legs = ([point for point in self.points if point.falling == way] for way in (False, True))
        return [leg for leg in legs if leg]

    def _curve(
        self,
        title: str,
        label: str,
        measure: Callable[[Reading], tuple[float | None, float | None]],
        includes: tuple[float, ...],
    ) -> Chart:
        series = []
        for back, leg in enumerate(self._legs):
            x = np.array([point.x for point in leg])
            y, error = np.array([measure(point.reading) for point in leg], float).T
            if np.isfinite(y).any():
                bounds = (y - error, y + error) if np.isfinite(error).any() else None
                series.append(Series("way back" * back, x, y, None, "marked", bool(back), bounds))
        return Chart(title, "", label, tuple(series), y_includes=includes)

    def _with_model(self, name: Panel, chart: Chart) -> Chart:
        if (model := self.model) is None or not self.swept.by_resistor:
            return chart
        # Only as far as the readings go, which the model must not crowd together.
        low, high = self.points[0].x, self.points[-1].x
        inside = model.strengths[(low < model.strengths) & (model.strengths < high)]
        x = np.array([low, *inside, high])
        predicted = {"dimensions": model.kaplan_yorke, "exponent": model.exponents_per_s[:, 0]}
        if name in predicted:
            curve = Series("model", x, np.interp(x, model.strengths, predicted[name]), muted=True)
            chart = replace(chart, series=(*chart.series, curve))
        locks = coupling_strength(model.locking_ohm or math.nan)
        return replace(chart, guides=(Guide("model locks", "x", locks),) * (low <= locks <= high))

    def _on_axis(self, chart: Chart) -> Chart:
        frame = self._frame
        axis = ("x_label", "x_ticks", "x_knee", "top_label", "top_ticks", "bands")
        return replace(chart, **{name: getattr(frame, name) for name in axis})

    @cached_property
    def _frame(self) -> Chart:
        frame = self.swept.frame([point.x for point in self.points])
        return replace(
            frame, bands=tuple(_bands(ranks_by_place(p for p in self.points if not p.falling)))
        )


def _directed(swept: Swept, run: Sequence[Reading]) -> Iterator[Point]:
    """Say of each reading whether the coupling fell to it. The first goes as the run sets out."""
    places = [swept.place(reading) for reading in run]
    falling = next((b < a for a, b in pairwise(places) if a != b), False)
    for before, x, reading in zip([*places[:1], *places], places, run, strict=False):
        falling = falling if x == before else x < before
        yield Point(x, reading.approach == "falling" if reading.approach else falling, reading)


def _goes_both_ways(points: Sequence[Point]) -> bool:
    """Couplings in no order are not a way out and a way back, unless they cover common ground."""
    if any(point.reading.approach for point in points):
        return True
    up, down = ({point.x for point in points if point.falling == way} for way in (False, True))
    return bool(up & down) or (
        min(len(up), len(down)) > 2 and max(min(up), min(down)) < min(max(up), max(down))
    )


def _bands(ranks: dict[float, int]) -> Iterator[Band]:
    """Shade each state as far as halfway to the next reading."""
    places = [*ranks]
    edges = [*places[:1], *((a + b) / 2 for a, b in pairwise(places)), *places[-1:]]
    levels = [*ranks.values()]
    for level, first, last in _runs(levels)[1:-1]:
        # A locked pair that hops between two stronger states within a reading shows neither.
        around = min(levels[first - 1], levels[last + 1])
        if 0 < level < around and Bracket(places[first], places[last]).width < _BRIEF_LAPSE:
            levels[first : last + 1] = [around] * (last + 1 - first)
    for level, first, last in _runs(levels):
        if level:
            key = STATE_KEYS[SYNCHRONIZED[level - 1]]
            yield Band(key.label, edges[first], edges[last + 1], key.color, key.sign)


def _runs(levels: Sequence[int]) -> list[tuple[int, int, int]]:
    """List each run of equal levels, with its first and last index."""
    runs = ([*run] for _, run in groupby(range(len(levels)), levels.__getitem__))
    return [(levels[run[0]], run[0], run[-1]) for run in runs]


def _frequency(reading: Reading) -> tuple[float | None, None]:
    return reading.frequency_difference, None


def _similarity(reading: Reading) -> tuple[float | None, None]:
    return reading.synchrony.best_similarity if reading.synchrony else None, None


def _exponent(reading: Reading) -> tuple[float | None, float | None]:
    return reading.exponent, reading.exponent_uncertainty
