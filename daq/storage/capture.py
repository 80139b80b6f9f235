"""A stored run, whatever file it came from."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from ..stream import StreamInfo, Volts
from ..timeline import Ending, Note, Segment, StoredReading


@dataclass(frozen=True, eq=False, repr=False)
class Capture:
    """Segments of samples, end to end. Samples are read only when asked for."""

    path: Path | None
    info: StreamInfo
    segments: tuple[Segment, ...]
    read_samples: Callable[[int, int], Volts]
    """Fetches a range that is known to be valid; callers use `read`."""
    notes: tuple[Note, ...] = ()
    readings: Sequence[StoredReading] = ()
    started: datetime | None = None
    ending: Ending | None = None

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
    def signals(self) -> Volts:
        """All segments end to end, as stored, of shape (channels, samples)."""
        return self.read(0, self.samples)

    def read(self, start: int, stop: int) -> Volts:
        """Return samples `start` up to `stop`, which are clipped as in a slice."""
        start, stop, _ = slice(start, stop).indices(self.samples)
        return self.read_samples(start, max(start, stop))
