"""A stored run, whatever file it came from."""

import math
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, replace
from datetime import datetime, timedelta
from functools import partial
from numbers import Integral
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from ...charts.figure import AxesChoice, axes_list, draw_on, draw_stacked
from ..errors import CaptureError
from ..stream import StreamInfo, Volts
from ..timeline import Ending, Note, Segment, StoredReading
from .channels import ChannelChoice, channel_rows, row_named
from .damage import Damage, describe_damage
from .overview import Extremes, Overview, ReadExtremes, make_overview
from .segments import sample_times, segments_within
from .traces import trace_charts

if TYPE_CHECKING:
    import xarray
    from matplotlib.figure import Figure

_PLOTTED_POINTS = 4000


@dataclass(frozen=True, eq=False, repr=False)
class Capture:
    """Segments of samples, end to end. Samples are read only when asked for.

    `start` and `stop` are sample indices from 0, as in a slice; `start_s` and `stop_s` are seconds.
    """

    path: Path | None
    info: StreamInfo
    segments: tuple[Segment, ...]
    read_samples: Callable[[int, int], Volts]
    """Fetches a range that is known to be valid; callers use `read`."""
    notes: Sequence[Note] = ()
    readings: Sequence[StoredReading] = ()
    started: datetime | None = None
    ending: Ending | None = None
    """None for an imported file, and for a recording that is still running."""
    read_bins: ReadExtremes | None = None
    """Fetches the stored extremes of the samples that `read_samples` gives; see `overview`."""
    check_samples: Callable[[int, int], Sequence[Damage]] | None = None
    """Checks a range against its stored checksums, if it has any; see `find_damage`."""

    @classmethod
    def from_signals(
        cls,
        signals: Volts,
        info: StreamInfo,
        *,
        path: Path | None = None,
        segments: Sequence[Segment] | None = None,
        notes: Sequence[Note] = (),
    ) -> "Capture":
        """Wrap an array of shape (channels, samples); by default it is one segment."""
        if signals.ndim != 2 or len(signals) != len(info.channels):
            raise ValueError(
                f"Expected signals of shape ({len(info.channels)}, samples), not {signals.shape}."
            )
        whole = (Segment(0, signals.shape[1]),) if segments is None else tuple(segments)
        return cls(path, info, whole, lambda start, stop: signals[:, start:stop], tuple(notes))

    @property
    def rate_hz(self) -> float | None:
        return self.info.rate_hz

    @property
    def channel_names(self) -> tuple[str, ...]:
        return self.info.channel_names

    @property
    def samples(self) -> int:
        return self.segments[-1].stop if self.segments else 0

    @property
    def duration_s(self) -> float | None:
        """The recorded time, without the gaps."""
        return self.samples / self.rate_hz if self.rate_hz else None

    @property
    def length_text(self) -> str:
        """Say how long it is: "3 s (60,000 samples)"."""
        count = f"{self.samples:,} samples"
        return count if self.duration_s is None else f"{self.duration_s:.6g} s ({count})"

    @property
    def signals(self) -> Volts:
        """All segments end to end, as stored, of shape (channels, samples)."""
        return self.read(0, self.samples)

    def read(self, start: int | None = 0, stop: int | None = None) -> Volts:
        """Return samples `start` up to `stop`, which are clipped as in a slice."""
        span = self._span(start, stop)
        return self.read_samples(span.start, span.stop)

    def times(self, start: int | None = 0, stop: int | None = None) -> NDArray[np.float64]:
        """Return when those samples were taken, gaps included: seconds, or samples if no rate."""
        span = self._span(start, stop)
        return sample_times(self.segments, self.rate_hz, span.start, span.stop)

    def overview(
        self, points: int = 2000, start: int | None = 0, stop: int | None = None
    ) -> Overview:
        """Return the extremes of at most `points` stretches, in bounded memory."""
        span, channels = self._span(start, stop), len(self.info.channels)
        return make_overview(self.read_samples, self.read_bins, channels, span, points)

    def find_damage(self, start: int | None = 0, stop: int | None = None) -> tuple[Damage, ...]:
        """Check samples, by default all, against their checksums."""
        span = self._span(start, stop)
        found = self.check_samples(span.start, span.stop) if self.check_samples else ()
        return tuple(damage for damage in found if damage.channel in self.channel_names)

    def damage_text(self, start: int | None = 0, stop: int | None = None) -> str:
        """Say what `find_damage` finds; "" if the samples are sound."""
        found = self.find_damage(start, stop)
        return describe_damage(found, self.rate_hz) if found else ""

    def sample_range(
        self, start_s: float | None = None, stop_s: float | None = None
    ) -> tuple[int, int]:
        """Turn recorded seconds (samples, if there is no rate) into sample indices.

        `None` stands for either end, and a stop past the end means the end.
        """
        start, stop = start_s, stop_s
        unit, per_unit = ("s", self.rate_hz) if self.rate_hz else ("samples", 1.0)
        for value in (start, stop):
            if value is not None and (math.isnan(value) or value < 0):
                raise ValueError(f"A range starts and stops at 0 {unit} or later, not {value:g}.")
        first = round(min((start or 0) * per_unit, self.samples))
        last = self.samples if stop is None else round(min(stop * per_unit, self.samples))
        if start and first >= self.samples:
            raise ValueError(
                f"The start, {start:g} {unit}, is past the end of {self._name}, "
                f"which holds {self.length_text}."
            )
        if stop is not None and last <= first:
            raise ValueError(
                f"There are no samples from {start or 0:g} to {stop:g} {unit}. "
                "The stop must come after the start."
            )
        return first, last

    def between(self, start_s: float | None = None, stop_s: float | None = None) -> "Capture":
        """Keep a range of recorded seconds, as a capture of its own."""
        if self.rate_hz is None:
            raise ValueError(
                f"There is no time base in {self._name}, so `start_s` and `stop_s` mean nothing. "
                "Give `load` a `rate_hz`, or count samples with `cut(start, stop)`."
            )
        return self.cut(*self.sample_range(start_s, stop_s))

    def cut(self, start: int | None = 0, stop: int | None = None) -> "Capture":
        """Keep a range of samples, with the segments, notes and readings in it."""
        if not (span := self._span(start, stop)):
            raise CaptureError(f"That range holds no samples; the capture has {self.length_text}.")
        if len(span) == self.samples:
            return self
        first, last = span.start, span.stop
        offset_s = float(self.times(first, first + 1)[0]) if self.rate_hz else 0.0
        settings = dict(self.info.settings)
        if "first_time_s" in settings:
            settings["first_time_s"] += offset_s
        check = self.check_samples

        def check_part(start: int, stop: int) -> list[Damage]:
            found = check(first + start, first + stop) if check else ()
            return [Damage(d.channel, d.start - first, d.stop - first) for d in found]

        return replace(
            self,
            info=replace(self.info, settings=settings),
            segments=segments_within(self.segments, first, last),
            read_samples=lambda start, stop: self.read(first + start, first + stop),
            read_bins=None,
            check_samples=check_part if check else None,
            notes=[
                replace(n, sample=n.sample - first) for n in self.notes if first <= n.sample <= last
            ],
            readings=[
                replace(reading, start=reading.start - first, stop=reading.stop - first)
                for reading in self.readings
                if first <= reading.start and reading.stop <= last
            ],
            started=self.started and self.started + timedelta(seconds=offset_s),
        )

    def select(self, channels: ChannelChoice | None, *more: str | int) -> "Capture":
        """Keep some channels: `select("x2", "x1")`, or "x2,x1", or a list. None keeps all.

        A number counts from 1, as on an instrument.
        """
        if channels is None:
            return self
        if more:
            channels = [channels, *more] if isinstance(channels, str | int) else [*channels, *more]
        rows = channel_rows(channels, self.channel_names, self._name)
        if rows == list(range(len(self.info.channels))):
            return self

        def read_chosen(read_bins: ReadExtremes, start: int, stop: int) -> Extremes:
            lows, highs = read_bins(start, stop)
            return lows[rows], highs[rows]

        return replace(
            self,
            info=replace(self.info, channels=tuple(self.info.channels[row] for row in rows)),
            read_samples=lambda start, stop: self.read_samples(start, stop)[rows],
            read_bins=self.read_bins and partial(read_chosen, self.read_bins),
            readings=(),  # They were taken from all the channels.
        )

    def to_records(self) -> list[dict[str, Any]]:
        """Describe each segment in a row of plain values. `to_columns` gives the samples."""
        return [
            {
                "segment": number,
                "start": segment.start,
                "stop": segment.stop,
                "start_s": segment.start / self.rate_hz if self.rate_hz else None,
                "duration_s": len(segment) / self.rate_hz if self.rate_hz else None,
                **asdict(segment),
            }
            for number, segment in enumerate(self.segments, start=1)
        ]

    def to_columns(self, start: int | None = 0, stop: int | None = None) -> dict[str, NDArray[Any]]:
        """Give the time and each channel as named arrays, for `pandas.DataFrame`."""
        columns: dict[str, NDArray[Any]] = {
            "time_s" if self.rate_hz else "sample": self.times(start, stop)
        }
        for name, values in zip(self.channel_names, self.read(start, stop), strict=True):
            while name in columns:
                name += "_"
            columns[name] = values
        return columns

    def to_xarray(self) -> "xarray.Dataset":
        """Give the channels along `time` (or `sample`), with their units and the resistor."""
        try:
            import xarray
        except ImportError:
            raise ImportError("to_xarray needs xarray. Install it: pip install xarray") from None
        (_, times), *columns = self.to_columns().items()
        axis = "time" if self.rate_hz else "sample"
        coordinates = {axis: (axis, times, {"units": "s"} if self.rate_hz else {})}
        ohms = np.array([segment.resistance_ohm for segment in self.segments], float)
        if not np.isnan(ohms).all():
            each_sample = ohms.repeat([len(segment) for segment in self.segments])
            coordinates["resistance_ohm"] = (axis, each_sample, {"units": "ohm"})
        variables = {
            name + "_" * (name in coordinates): (axis, values, {"units": channel.unit})
            for (name, values), channel in zip(columns, self.info.channels, strict=True)
        }
        about = {"instrument": self.info.instrument, "rate_hz": self.rate_hz or math.nan}
        return xarray.Dataset(variables, coordinates, about)

    def plot(
        self,
        start_s: float | None = None,
        stop_s: float | None = None,
        *,
        ax: "AxesChoice | None" = None,
    ) -> "Figure":
        """Draw the channels against time, with segments and notes marked.

        A long range is drawn as its envelope, so no peak is missed. `ax` is one matplotlib Axes
        for all channels, or one for each.
        """
        envelope = self.overview(_PLOTTED_POINTS, *self.sample_range(start_s, stop_s))
        title = self.path.name if self.path else ""
        overlaid = ax is not None and len(axes_list(ax)) == 1
        charts = trace_charts(
            title, self.info, envelope, self.segments, self.notes, overlaid=overlaid
        )
        return draw_stacked(charts) if ax is None else draw_on(ax, charts)

    def __getitem__(self, name: str) -> NDArray[np.float32]:
        """Return one channel's samples: `capture["x1"]`."""
        if not isinstance(name, str):
            raise TypeError(
                f"Name a channel, as in capture[{self.channel_names[0]!r}]. For a part of the "
                "capture, use `between(start_s, stop_s)` or `read(start, stop)`."
            )
        if (row := row_named(name, self.channel_names)) is None:
            known = ", ".join(self.channel_names)
            raise KeyError(f"There is no channel '{name}' in {self._name}. It has {known}.")
        return self.select(row + 1).signals.reshape(-1)

    def __contains__(self, name: str) -> bool:
        return row_named(name, self.channel_names) is not None

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        return np.array(self.signals, dtype, copy=copy)

    def __repr__(self) -> str:
        rate = f"at {self.rate_hz:,.10g} S/s" if self.rate_hz else "with no time base"
        counts = {"segment": self.segments, "note": self.notes, "reading": self.readings}
        parts = [f"{self.length_text} of {', '.join(self.channel_names)} {rate}"]
        parts += [f"{len(v)} {noun}{'s' * (len(v) > 1)}" for noun, v in counts.items() if len(v)]
        parts += ["simulated"] * self.info.simulated
        parts += [self.ending.status] if self.ending else []
        return f"<Capture{f' {self.path.name}' if self.path else ''}: {'; '.join(parts)}>"

    @property
    def _name(self) -> str:
        return str(self.path or "the capture")

    def _span(self, start: int | None, stop: int | None) -> range:
        for keyword, index in (("start", start), ("stop", stop)):
            if not isinstance(index, Integral | None):
                raise TypeError(
                    f"`{keyword}` counts samples, so it must be a whole number, not {index!r}. "
                    "For seconds, use `capture.between(start_s, stop_s)`."
                )
        first, last, _ = slice(start, stop).indices(self.samples)
        return range(first, max(first, last))
