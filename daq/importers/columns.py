"""What every importer finds in a file: columns of numbers, and what is said about them."""

import weakref
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from tempfile import TemporaryFile
from threading import Lock
from typing import IO, Any, Protocol, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ..errors import CaptureError

Floats: TypeAlias = NDArray[np.float64]

MAX_CHANNELS = 64
MAX_SAMPLES = 2_000_000_000
MAX_LOADED_BYTES = 4 * 2**30
"""For the formats that must be read whole: spreadsheets, waveforms, compressed MAT, ngspice."""

PIECE_SAMPLES = 2**16
"""Small enough to stay in the processor's cache."""
HELD_BYTES = 2**25
"""What a file's numbers may take of memory. Longer records stay on disk."""


class Values(Protocol):
    """A column's numbers, which may still be on disk."""

    def __len__(self) -> int: ...
    def __getitem__(self, span: slice, /) -> NDArray[Any]: ...


@dataclass(frozen=True, slots=True)
class LazyValues:
    """Values that are fetched only when a span of them is asked for."""

    length: int
    fetch: Callable[[slice], NDArray[Any]]

    def __len__(self) -> int:
        return self.length

    def __getitem__(self, span: slice, /) -> NDArray[Any]:
        return self.fetch(slice(*span.indices(self.length)[:2]))


class Spool:
    """Numbers that arrive in pieces. Past `held_bytes` they move to a nameless temporary file."""

    def __init__(self, pieces: Iterable[Floats] = (), held_bytes: int = HELD_BYTES // 4) -> None:
        self._held = np.empty(held_bytes // 8)  # It takes memory only as it is filled.
        self._file: IO[bytes] | None = None
        self._length, self._lock = 0, Lock()
        for piece in pieces:
            self.append(piece)

    def append(self, numbers: Floats) -> None:
        start, self._length = self._length, self._length + len(numbers)
        if self._length <= len(self._held):
            self._held[start : self._length] = numbers
            return
        if self._file is None:
            self._file = TemporaryFile()  # noqa: SIM115
            weakref.finalize(self, self._file.close)
            self._file.write(self._held[:start].data)
            self._held = np.empty(0)
        self._file.seek(8 * start)
        self._file.write(np.ascontiguousarray(numbers, np.float64).data)

    def __len__(self) -> int:
        return self._length

    def __getitem__(self, span: slice, /) -> Floats:
        if self._file is None:
            numbers = self._held[: self._length][span]
            numbers.flags.writeable = False
            return numbers
        rows = range(self._length)[span]
        with self._lock:
            self._file.seek(8 * rows.start)
            return np.frombuffer(self._file.read(8 * len(rows)))


@dataclass(frozen=True, slots=True, eq=False)
class Column:
    """An empty name or unit means that the file gives none."""

    name: str
    unit: str
    values: Values
    limits: tuple[float, float] | None = None
    label: str = ""
    """The file's own words, where the name and the unit were taken out of them."""

    def floats(self, start: int = 0, stop: int | None = None) -> Floats:
        return np.asarray(self.values[start:stop], dtype=np.float64)

    def head(self) -> Floats:
        """Return the finite values of the first rows."""
        head = self.floats(0, 4096)
        return head[np.isfinite(head)]

    def pieces(self) -> Iterator[tuple[int, Floats]]:
        """Walk through a column of any length in little memory."""
        for start in range(0, len(self.values), PIECE_SAMPLES):
            yield start, self.floats(start, start + PIECE_SAMPLES)

    def changes(self, is_change: Callable[[Floats], NDArray[np.bool_]]) -> NDArray[np.intp]:
        """Return the rows that follow a step which `is_change` marks, given a run of values."""
        found = [np.empty(0, np.intp)]
        for start in range(0, len(self.values) - 1, PIECE_SAMPLES):
            before = min(start, 1)  # A step may be judged by its neighbours.
            marked = is_change(self.floats(start - before, start + PIECE_SAMPLES + 2))
            found.append(start + 1 + np.flatnonzero(marked[before:][:PIECE_SAMPLES]))
        return np.concatenate(found)

    def rises_and_falls(self) -> tuple[int, int]:
        rises = falls = 0
        for start in range(0, len(self.values), PIECE_SAMPLES):
            values = self.floats(start, start + PIECE_SAMPLES + 1)
            rises += int(np.count_nonzero(values[1:] > values[:-1]))
            falls += int(np.count_nonzero(values[1:] < values[:-1]))
        return rises, falls

    def at(self, rows: NDArray[np.intp]) -> Floats:
        """Return the values in rising rows."""
        starts = np.unique(rows // PIECE_SAMPLES) * PIECE_SAMPLES
        groups = np.split(rows, np.searchsorted(rows, starts[1:]))
        found = [
            self.floats(start, start + PIECE_SAMPLES)[group - start]
            for start, group in zip(starts.tolist(), groups, strict=False)
        ]
        return np.concatenate([np.empty(0), *found])

    def derived(self, fetch: Callable[[slice], Floats], length: int | None = None) -> "Column":
        """Return the column with other values, which are worked out when they are read."""
        length = len(self.values) if length is None else length
        return replace(self, values=LazyValues(length, fetch))

    def part(self, start: int, stop: int) -> "Column":
        return self.derived(lambda s: self.floats(start + s.start, start + s.stop), stop - start)

    def scaled(self, gain: float) -> "Column":
        limits = self.limits and (self.limits[0] * gain, self.limits[1] * gain)
        return replace(self.derived(lambda s: gain * self.floats(s.start, s.stop)), limits=limits)

    def backwards(self) -> "Column":
        rows = len(self.values)
        return self.derived(lambda s: self.floats(rows - s.stop, rows - s.start)[::-1])

    def only(self, kept: NDArray[np.bool_]) -> "Column":
        pieces = (piece[kept[start : start + len(piece)]] for start, piece in self.pieces())
        return replace(self, values=Spool(pieces))

    def unwrapped(self, modulus: float) -> "Column":
        """Count on where the values roll over, as a clock does at midnight."""
        wraps = self.changes(lambda values: np.diff(values) < -modulus / 2)

        def fetch(span: slice) -> Floats:
            turns = np.searchsorted(wraps, np.arange(span.start, span.stop), "right")
            return self.floats(span.start, span.stop) + modulus * turns

        return self.derived(fetch) if len(wraps) else self


@dataclass(frozen=True, slots=True, eq=False)
class FileContents:
    """Columns of one length, of which some may be time."""

    columns: tuple[Column, ...]
    intervals_s: tuple[float, ...] = ()
    """The sample interval as the file states it: once, or once a channel."""
    starts_s: tuple[float, ...] = ()
    """When the first sample was taken, likewise."""
    resolutions: tuple[float, ...] = ()
    """The volts in one count of the converter, likewise."""
    saves_counts: bool = False
    """This maker is known to save counts, in a table that has no time column."""
    axis_unit: str = ""
    signal_names: tuple[str, ...] = ()
    signal_units: tuple[str, ...] = ()
    """These three are stated apart from the columns, and fill in what the columns lack."""
    interruptions: tuple[int, ...] = ()
    """Rows before which a new heading stands."""
    empty_rows: int = 0
    """How many were left out from between the samples."""
    instrument: str = ""
    remarks: tuple[str, ...] = ()
    """What the reader changed or left out."""
    exported: Mapping[str, Any] = field(default_factory=dict)
    """The description that `export` wrote beside the samples, if it wrote this file."""


def check_size(columns: int, samples: int = 0, loaded_bytes: int = 0) -> None:
    """Refuse, before reading it, what is past the limits."""
    # Every channel may bring its own time column, and a spacer or a remark.
    if columns > 4 * MAX_CHANNELS:
        raise too_many_channels(columns)
    if samples > MAX_SAMPLES:
        raise CaptureError(f"it has {samples:,} samples and the limit is {MAX_SAMPLES:,}; split it")
    if loaded_bytes > MAX_LOADED_BYTES:
        raise CaptureError(
            f"it holds {loaded_bytes / 2**30:.1f} GiB and the limit for its format is "
            f"{MAX_LOADED_BYTES // 2**30} GiB; split it, or save it as HDF5 or .npy"
        )


def not_a_waveform() -> CaptureError:
    return CaptureError("it holds a spectrum, not a record in time; export the waveform instead")


def too_many_channels(count: int) -> CaptureError:
    return CaptureError(
        f"it has {count} or more columns and the limit is {MAX_CHANNELS} channels; "
        "save it with a column a channel and a row a sample"
    )
