"""The one writer of capture files, behind the recorder, `save` and recovery."""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import datetime
from io import FileIO
from itertools import islice
from pathlib import Path
from typing import Any, TypeAlias

import h5py
import numpy as np
from isal import isal_zlib
from numpy.typing import NDArray

from ...errors import CaptureError
from ...stream import StreamInfo, Volts
from ...timeline import Ending, Segment
from ..capture import Capture
from ..files.disk import create_locked, remove_locked, still_named, sync_folder, write_at
from ..files.paths import (
    EXPORT_SUFFIXES,
    PathLike,
    cannot_write,
    check_new_file,
    final_path,
    partial_path,
    publish,
)
from ..files.rescue import moved_to, rescued_copy
from ..overview import BIN_SAMPLES, bin_extremes
from ..segments import sample_times
from . import layout
from .checksums import bin_checksums
from .interrupts import ctrl_c_deferred
from .journal import SPARE_BYTES, StagedFile

Entry: TypeAlias = Volts | tuple[layout.Table[Any], layout.Row]
"""Samples to append, or a row for one of the tables."""

BATCH_BYTES = 4 * 2**20
_BATCH_ROWS = 4096
_LONGEST_REASON = 2000


class CaptureWriter:
    """Appends to a locked `.partial` file, which is a whole capture after every `store`.

    Use `create` for a new capture. A recovery passes in the file alone, only to `finish` it.
    """

    def __init__(self, file: FileIO, header_bytes: int = 0) -> None:
        self._file = file
        self._header_bytes = header_bytes
        self._is_new = header_bytes > 0
        self._open()

    @classmethod
    def create(cls, path: PathLike, info: StreamInfo, started: datetime | None) -> "CaptureWriter":
        """Begin the capture that is to be named `path`."""
        if not info.channels:
            raise CaptureError("A capture needs at least one channel.")
        partial = partial_path(check_new_file(path)).absolute()
        if partial.suffix.lower() in EXPORT_SUFFIXES:
            raise CaptureError(
                f"A capture is HDF5, so end {path} in .h5; `twinscope export` converts it later."
            )
        header = layout.empty_capture(info, started)
        try:
            return cls(_new_locked_file(partial, header), len(header))
        except OSError as error:
            raise cannot_write(path, error) from error

    @property
    def partial(self) -> Path:
        return Path(self._file.name)

    def store(self, entries: Iterable[Entry]) -> None:
        """Append the entries and return once they are on the disk. On failure none of them is."""
        blocks, rows = [], defaultdict(list)
        for entry in entries:
            if isinstance(entry, tuple):
                rows[entry[0]].append(entry[1])
            else:
                blocks.append(entry)
        self._open_if_closed()
        first = self.samples
        try:
            for table, table_rows in rows.items():
                self._append_rows(table, table_rows)
            if blocks:
                self._append_samples(np.concatenate(blocks, axis=1, dtype=np.float32))
            self._hdf.flush()
            self._staged.commit()
        except Exception:
            self._hdf.close()  # What HDF5 has in memory is now ahead of the disk.
            raise
        if first == 0:
            sync_folder(self.partial.parent)

    def finish(self, ending: Ending) -> Path:
        """Store the ending, unless the file has one, then close it and give it its final name."""
        try:
            self._open_if_closed()
            if layout.read_text(self._hdf[layout.END_STATUS]) == layout.UNFINISHED:
                self._hdf[layout.END_REASON][()] = layout.storable(ending.reason[:_LONGEST_REASON])
                self._hdf[layout.END_STATUS][()] = np.bytes_(ending.status)
            self._hdf.close()
            self._staged.commit(last=True)
            self._staged.trim()
            ours = os.fstat(self._file.fileno())
        finally:
            self.close()
        wanted = final_path(self.partial)
        try:
            return publish(self.partial, wanted)
        except FileNotFoundError:
            # Windows renames only closed files, and closing unlocks: a recovery got in between.
            if os.path.samestat(ours, wanted.stat()):
                return wanted
            raise

    def close(self) -> None:
        """Leave the file as of its last `store`."""
        self._hdf.close()
        self._file.close()

    @property
    def misplaced(self) -> bool:
        """Whether someone has moved or removed the file, or its folder."""
        return not still_named(self._file)

    def rescue(self) -> bool:
        """Follow a misplaced file, or else go on in a copy. False means that no place took one."""
        if (path := moved_to(self._file)) is not None:
            self._file.name = path
            return True
        if (copy := rescued_copy(self._file, final_path(self.partial))) is None:
            return False
        self.close()
        self._file = copy
        return True

    def _open_if_closed(self) -> None:
        if not self._hdf:
            self._open()

    def _open(self) -> None:
        self._staged = StagedFile(self._file, self._header_bytes)
        self._hdf = h5py.File(self._staged, "r+", libver=layout.LIBRARY_BOUNDS, rdcc_nbytes=0)
        if self._is_new:
            self._prepare_to_append()

    def _prepare_to_append(self) -> None:
        self._checksums = [self._hdf[name] for name in layout.CHECKSUMS]
        self._channels = layout.channel_datasets(self._hdf)
        self._time, self._lows, self._highs = (
            self._hdf[name] for name in (layout.TIME, layout.LOWS, layout.HIGHS)
        )
        self._columns = {
            table: [self._hdf[table.group][name] for name in table.columns]
            for table in layout.TABLES
        }
        self._rate_hz = layout.read_rate_hz(self._hdf)
        has_segments = len(self._columns[layout.SEGMENTS][0])
        segments = layout.read_rows(self._hdf, layout.SEGMENTS) if has_segments else []
        self._gaps = [segment for segment in segments if segment.skipped_samples]
        self.samples = self._timed_samples = len(self._time)
        binned = len(self._lows) * BIN_SAMPLES
        self._unbinned: Volts = np.array([channel[binned:] for channel in self._channels])

    def _append_rows(self, table: layout.Table[Any], rows: list[layout.Row]) -> None:
        for dataset, values in zip(self._columns[table], zip(*rows, strict=True), strict=True):
            _extend(dataset, np.array(values, dataset.dtype))
        if table is layout.SEGMENTS:
            for segment in (layout.SEGMENTS.from_row(*row) for row in rows):
                if segment.skipped_samples:
                    self._gaps.append(segment)
                    self._timed_samples = min(self._timed_samples, segment.start)

    def _append_samples(self, volts: Volts) -> None:
        for dataset, values in zip(self._channels, volts, strict=True):
            _extend(dataset, values)
        self.samples += volts.shape[1]
        self._extend_time()
        volts = np.concatenate((self._unbinned, volts), axis=1)
        checksums = bin_checksums(volts)
        for dataset in self._checksums:
            _extend(dataset, checksums, at=len(self._lows))  # over that of a part-filled bin
        lows, highs = bin_extremes(volts)
        _extend(self._lows, lows.T)
        _extend(self._highs, highs.T)
        self._unbinned = volts[:, lows.shape[1] * BIN_SAMPLES :].copy()

    def _extend_time(self) -> None:
        """Write the time axis a whole chunk ahead, so that only a gap makes us write one twice."""
        size = layout.TIME_CHUNK_SAMPLES
        self._time.resize(self.samples, axis=0)
        while self._timed_samples < self.samples:
            start = self._timed_samples // size * size
            self._forget_gaps_before(start)
            times = sample_times(self._gaps, self._rate_hz, start, start + size)
            # HDF5's shuffle and gzip filters, done here because it is faster and frees the GIL.
            shuffled = times.astype("<f8").view(np.uint8).reshape(size, -1).T.tobytes()
            self._time.id.write_direct_chunk((start,), isal_zlib.compress(shuffled))
            self._timed_samples = start + size

    def _forget_gaps_before(self, sample: int) -> None:
        """Keep memory flat: of earlier gaps only the sum matters."""
        if past := [gap for gap in self._gaps if 0 < gap.start <= sample]:
            total = Segment(sample, sample, skipped_samples=sum(g.skipped_samples for g in past))
            self._gaps = [total, *(gap for gap in self._gaps if gap.start > sample)]


def save(capture: Capture, path: PathLike) -> Path:
    """Write a capture to a new file, in bounded memory, and return the file's name.

    Raises:
        CaptureError: The name is taken, or the file cannot be written. No file is left.
    """
    with ctrl_c_deferred() as heed_ctrl_c:
        writer = CaptureWriter.create(path, capture.info, capture.started)
        try:
            for batch in _batches(capture):
                heed_ctrl_c()
                writer.store(batch)
            published = writer.finish(capture.ending or Ending("finished"))
        except BaseException as error:
            writer.close()
            with suppress(OSError):
                writer.partial.unlink()
            if isinstance(error, OSError):
                raise cannot_write(path, error) from error
            raise
    return Path(path).expanduser().with_name(published.name)


def _new_locked_file(path: Path, header: bytes) -> FileIO:
    file = create_locked(path)
    try:
        write_at(file, 0, header + bytes(len(header) + SPARE_BYTES))
    except OSError:
        remove_locked(file)
        raise
    return file


def _batches(capture: Capture) -> Iterator[list[Entry]]:
    contents: tuple[Iterable[Any], ...] = (capture.segments, capture.notes, capture.readings)
    rows: Iterator[Entry] = (
        (table, table.to_row(value))
        for table, values in zip(layout.TABLES, contents, strict=True)
        for value in values
    )
    while len(batch := list(islice(rows, _BATCH_ROWS))) == _BATCH_ROWS:
        yield batch
    step = BATCH_BYTES // (4 * len(capture.channel_names))
    yield [*batch, capture.read(0, step)]
    for start in range(step, capture.samples, step):
        yield [capture.read(start, start + step)]


def _extend(dataset: h5py.Dataset, values: NDArray[Any], at: int | None = None) -> None:
    if len(values):
        at = len(dataset) if at is None else at
        dataset.resize(at + len(values), axis=0)
        dataset[at:] = values
