"""Fetches samples and rows from a capture when they are asked for, sparing what damage it can."""

import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from io import FileIO
from itertools import pairwise
from pathlib import Path
from typing import TypeVar, overload

import h5py
import numpy as np

from ...errors import CaptureError
from ...stream import StreamInfo, Volts
from ..damage import Damage, DamagedCaptureWarning, describe_damage
from ..files.paths import is_partial, locate
from ..overview import BIN_SAMPLES, Extremes, bin_extremes
from . import layout
from .checksums import Bin, read_checked
from .heaps import HeapCheckedFile
from .interrupts import ctrl_c_deferred

T = TypeVar("T")

SIGNATURE = b"\x89HDF\r\n\x1a\n"
DAMAGE_ERRORS = (
    OSError,
    RuntimeError,
    LookupError,
    ValueError,
    TypeError,
    AttributeError,
    OverflowError,
)
_ATTEMPTS_WHILE_GROWING = 5
_ROWS_AT_ONCE = 1024
_CHECKED_AT_ONCE = 2**22


def is_ours(file: h5py.File) -> bool:
    name = file.attrs.get("format")
    return isinstance(name, str) and name == layout.FORMAT


def inspect_file(path: Path, look: Callable[[h5py.File], T]) -> T:
    """Open the file, look at it and close it. A read that a commit cut across is made again."""
    for _ in range(_ATTEMPTS_WHILE_GROWING if is_partial(path) else 0):
        with suppress(CaptureError):
            return _inspect_once(locate(path), look)
    return _inspect_once(path, look)


def _inspect_once(path: Path, look: Callable[[h5py.File], T]) -> T:
    try:
        raw = FileIO(path)
    except OSError as error:
        cause = "it is a folder" if path.is_dir() else error.strerror
        raise CaptureError(f"Cannot read {path}: {cause}. Check the name.") from error
    with raw, ctrl_c_deferred():
        if (head := raw.read(len(SIGNATURE))) != SIGNATURE:
            raise CaptureError(f"{path} is {'not a Twinscope capture' if head else 'empty'}.")
        try:
            with h5py.File(HeapCheckedFile(raw), "r", rdcc_nbytes=0) as file:
                return look(file)
        except CaptureError:
            raise
        except DAMAGE_ERRORS as error:
            cause = "cut short" if "truncated" in str(error) else "damaged"
            raise CaptureError(f"{path} is {cause}. Copy it again from the original.") from error


@dataclass(frozen=True)
class StoredRun:
    """Finds a run again for each read, also after it has been given its final name."""

    path: Path
    run_id: str
    info: StreamInfo
    samples: int
    reported_bins: set[Bin] = field(default_factory=set)
    """The damaged bins that the user has been told of."""

    def inspect(self, look: Callable[[h5py.File], T]) -> T:
        def look_if_same(file: h5py.File) -> T:
            if not is_ours(file) or layout.read_run_id(file) != self.run_id:
                raise CaptureError(f"{self.path} has been replaced since it was opened.")
            return look(file)

        return inspect_file(locate(self.path), look_if_same)

    def read_samples(self, start: int, stop: int) -> Volts:
        volts = np.empty((len(self.info.channels), stop - start), np.float32)
        if news := self._read_into(volts, start, stop) - self.reported_bins:
            found = describe_damage(self._report(news, 0, self.samples), self.info.rate_hz)
            warnings.warn(f"{self.path}: {found}", DamagedCaptureWarning, stacklevel=3)
        return volts

    def check_samples(self, start: int, stop: int) -> list[Damage]:
        bins: set[Bin] = set()
        for first in range(start, stop, _CHECKED_AT_ONCE):  # Ctrl-C is heeded between reads.
            bins |= self._read_into(None, first, min(first + _CHECKED_AT_ONCE, stop))
        return self._report(bins, start, stop)

    def _read_into(self, volts: Volts | None, start: int, stop: int) -> set[Bin]:
        """Read a range, and return its damaged bins."""
        # A commit that cuts across the read can look like damage.
        for _ in range(_ATTEMPTS_WHILE_GROWING if is_partial(self.path) else 1):
            if not (bins := self.inspect(lambda file: read_checked(file, start, stop, volts))):
                break
        return bins

    def _report(self, bins: set[Bin], start: int, stop: int) -> list[Damage]:
        """Join neighbouring bins into ranges, within `start` to `stop`."""
        self.reported_bins.update(bins)
        firsts = sorted((row, number) for row, number in bins if (row, number - 1) not in bins)
        lasts = sorted((row, number) for row, number in bins if (row, number + 1) not in bins)
        names = self.info.channel_names
        found = (
            Damage(names[row], max(first * BIN_SAMPLES, start), min((last + 1) * BIN_SAMPLES, stop))
            for (row, first), (_, last) in zip(firsts, lasts, strict=True)
        )
        return sorted(found, key=lambda damage: damage.start)

    def read_bins(self, start: int, stop: int) -> Extremes:
        with suppress(CaptureError):
            return self.inspect(
                lambda file: (file[layout.LOWS][start:stop].T, file[layout.HIGHS][start:stop].T)
            )
        # The stored extremes are damaged, and the samples give them again.
        first, last = start * BIN_SAMPLES, stop * BIN_SAMPLES
        edges = pairwise([*range(first, last, _CHECKED_AT_ONCE), last])
        pieces = [bin_extremes(self.read_samples(*piece)) for piece in edges]
        lows, highs = np.concatenate(pieces, axis=2)
        return lows, highs

    def read_rows(self, table: layout.Table[T], rows: range) -> list[T]:
        """Read rows in rising order, leaving out those that are damaged."""
        with suppress(CaptureError):
            wanted = slice(rows.start, rows.stop, rows.step)
            return self.inspect(lambda file: layout.read_rows(file, table, wanted))

        def salvage(file: h5py.File) -> list[T]:
            values = []
            for row in rows:
                with suppress(*DAMAGE_ERRORS):
                    values += layout.read_rows(file, table, slice(row, row + 1))
            return values

        values = self.inspect(salvage)
        if lost := len(rows) - len(values):
            message = f"{self.path}: {lost:,} damaged rows of {table.group} are left out."
            warnings.warn(message, DamagedCaptureWarning, stacklevel=3)
        return values


class StoredRows(Sequence[T]):
    """A table's rows, fetched when asked for. It compares equal to a tuple of the same rows."""

    def __init__(self, run: StoredRun, table: layout.Table[T], length: int) -> None:
        self._run, self._table, self._rows = run, table, range(length)

    def __len__(self) -> int:
        return len(self._rows)

    @overload
    def __getitem__(self, index: int) -> T: ...
    @overload
    def __getitem__(self, index: slice) -> tuple[T, ...]: ...
    def __getitem__(self, index: int | slice) -> T | tuple[T, ...]:
        if not isinstance(index, slice):
            row = slice(self._rows[index], self._rows[index] + 1)
            return self._run.inspect(lambda file: layout.read_rows(file, self._table, row))[0]
        if not (rows := self._rows[index]):
            return ()
        values = self._run.read_rows(self._table, rows if rows.step > 0 else rows[::-1])
        return tuple(values if rows.step > 0 else reversed(values))

    def __iter__(self) -> Iterator[T]:
        for start in self._rows[::_ROWS_AT_ONCE]:
            yield from self[start : start + _ROWS_AT_ONCE]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and tuple(self) == tuple(other)

    def __repr__(self) -> str:
        return repr(self[:]) if len(self) <= 10 else f"<{len(self)} rows of {self._table.group}>"
