"""A stored run, whatever file it came from."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from ..stream import StreamInfo, Volts
from ..timeline import Ending, Note, Segment, StoredReading
from .clock import sample_times
from .overview import Extremes, Overview, ReadExtremes, make_overview

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, eq=False, repr=False)
class Capture:
    """Segments of samples, end to end. Samples are read only when asked for."""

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

    def sample_range(
        self, start: float | None = None, stop: float | None = None
    ) -> tuple[int, int]:
        """Turn recorded seconds (samples, if there is no rate) into sample indices.

        `None` stands for either end, and a `stop` past the end means the end.
        """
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

    def select(self, channels: str | int | Sequence[str | int] | None) -> "Capture":
        """Keep some channels, by name or by position from 1: "x2,x1", [1, 3]. None keeps all."""
        if channels is None:
            return self
        if isinstance(channels, str):
            channels = [channels] if channels in self.channel_names else channels.split(",")
        elif isinstance(channels, int):
            channels = [channels]
        rows = [self._position(channel) for channel in channels]
        if not rows or len(set(rows)) < len(rows):
            raise ValueError(f"Choose one or more different channels of {self._channel_list}.")
        if rows == list(range(len(self.info.channels))):
            return self
        read_bins = self.read_bins

        def read_chosen_bins(start: int, stop: int) -> Extremes:
            assert read_bins is not None
            lows, highs = read_bins(start, stop)
            return lows[rows], highs[rows]

        return replace(
            self,
            info=replace(self.info, channels=tuple(self.info.channels[row] for row in rows)),
            read_samples=lambda start, stop: self.read_samples(start, stop)[rows],
            read_bins=read_chosen_bins if read_bins else None,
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
                "cause": segment.cause,
                "resistance_ohm": segment.resistance_ohm,
                "strength": segment.strength,
                "settle_samples": segment.settle_samples,
                "skipped_samples": segment.skipped_samples,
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

    def plot(self, start: float | None = None, stop: float | None = None) -> "Figure":
        """Draw each channel from `start` to `stop` seconds, with segments and notes marked."""
        from .traces import draw_traces

        return draw_traces(self, *self.sample_range(start, stop))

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

    @property
    def _channel_list(self) -> str:
        return f"{', '.join(self.channel_names)} (or 1 to {len(self.channel_names)})"

    def _span(self, start: int | None, stop: int | None) -> range:
        first, last, _ = slice(start, stop).indices(self.samples)
        return range(first, max(first, last))

    def _position(self, channel: str | int) -> int:
        """An exact name wins over a position, and that over a name in another letter case."""
        names = self.channel_names
        if channel in names:
            return names.index(channel)
        text = str(channel).strip()
        if isinstance(channel, str) and text in names:
            return names.index(text)
        if text.isdecimal() and 1 <= int(text) <= len(names):
            return int(text) - 1
        alike = [row for row, name in enumerate(names) if name.casefold() == text.casefold()]
        if len(alike) == 1:
            return alike[0]
        raise ValueError(
            f"There is no channel '{text}' in {self._name}. It has {self._channel_list}."
        )
