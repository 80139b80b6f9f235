"""Writes a capture, or a range of it, as CSV, NPZ, MAT or our own HDF5."""

import csv
import io
import zipfile
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from ..errors import CaptureError
from ..importers import description, labels
from ..stream import Channel, Volts
from . import matlab
from .capture import Capture
from .files.new_file import new_file
from .files.paths import PathLike
from .table import safe_cell

_BLOCK_SAMPLES = 2**18


def export(
    capture: Capture,
    path: PathLike,
    start: int = 0,
    stop: int | None = None,
    *,
    progress: Callable[[float], None] | None = None,
) -> Path:
    """Write samples `start` up to `stop` to a new file, in the format that its suffix names.

    `progress` is called now and then with the fraction done.

    Raises:
        CaptureError: The name is taken, or the file cannot be written. No file is left.
    """
    path = Path(path).expanduser()
    part = capture.cut(start, stop)
    if progress is not None:
        part = _reporting(part, progress)
    suffix = path.suffix.lower()
    if suffix in (".h5", ".hdf5"):
        from .hdf5.writer import save

        return save(part, path)
    writers = {".csv": _write_csv, ".npz": _write_npz, ".mat": _write_mat}
    if suffix not in writers:
        raise CaptureError(f"Cannot tell the format of {path}. End it in .csv, .npz, .mat or .h5.")
    with new_file(path) as draft, draft.open("wb") as file:
        writers[suffix](part, file)
    return path


def _reporting(capture: Capture, progress: Callable[[float], None]) -> Capture:
    def read(start: int, stop: int) -> Volts:
        volts = capture.read(start, stop)
        progress(stop / capture.samples)
        return volts

    return replace(capture, read_samples=read)


def _blocks(capture: Capture) -> Iterator[tuple[int, int]]:
    for start in range(0, capture.samples, _BLOCK_SAMPLES):
        yield start, min(start + _BLOCK_SAMPLES, capture.samples)


def _time_name(capture: Capture) -> str:
    return "time_s" if capture.rate_hz else "sample"


def _write_csv(capture: Capture, file: BinaryIO) -> None:
    import pyarrow as pa
    from pyarrow.csv import WriteOptions, write_csv

    def wrapped(values: NDArray[Any]) -> Any:
        """`pa.array` would import pandas, which takes longer than most exports do."""
        data = pa.py_buffer(np.ascontiguousarray(values))
        return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), [None, data])

    marks = description.bookkeeping(capture, 0, 1)
    names = [_time_name(capture), *map(_column_label, capture.info.channels), *marks]
    heading = io.StringIO()
    csv.writer(heading, lineterminator="\n").writerow(map(safe_cell, names))
    file.write(heading.getvalue().encode("ascii" if heading.getvalue().isascii() else "utf-8-sig"))
    for start, stop in _blocks(capture):
        marks = description.bookkeeping(capture, start, stop)
        columns = [capture.times(start, stop), *capture.read(start, stop), *marks.values()]
        table = pa.Table.from_arrays(list(map(wrapped, columns)), names)
        write_csv(table, file, WriteOptions(include_header=False, batch_size=2**14))


def _column_label(channel: Channel) -> str:
    """Round brackets can be part of a name, so they only go round units that are well known."""
    if not channel.unit:
        return channel.name
    known = labels.is_signal_unit(channel.unit)
    return f"{channel.name} ({channel.unit})" if known else f"{channel.name} [{channel.unit}]"


def _small_variables(capture: Capture) -> dict[str, NDArray[Any]]:
    segments = capture.segments
    return {
        **({"rate_hz": np.array(capture.rate_hz, dtype=float)} if capture.rate_hz else {}),
        "channel_names": np.array(capture.channel_names),
        "channel_units": np.array([channel.unit for channel in capture.info.channels]),
        "segment_start": np.array([segment.start for segment in segments]),
        "segment_resistance_ohm": np.array([s.resistance_ohm for s in segments], dtype=float),
        description.VARIABLE: np.array(description.describe(capture)),
    }


def _write_npz(capture: Capture, file: BinaryIO) -> None:
    """Write what `numpy.savez` would, but a block at a time."""
    from numpy.lib import format as npy

    long: dict[str, tuple[str, tuple[int, ...], Callable[[int, int], NDArray[Any]]]] = {
        "signals": ("<f4", (len(capture.channel_names), capture.samples), capture.read),
        _time_name(capture): ("<f8", (capture.samples,), capture.times),
    }
    with zipfile.ZipFile(file, "w") as archive:
        for name, (dtype, shape, read) in long.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                header = {"descr": dtype, "fortran_order": True, "shape": shape}
                npy.write_array_header_1_0(member, header)
                for start, stop in _blocks(capture):
                    member.write(read(start, stop).astype(dtype).tobytes("F"))
        for name, array in _small_variables(capture).items():
            with archive.open(f"{name}.npy", "w") as member:
                npy.write_array(member, array, allow_pickle=False)


def _write_mat(capture: Capture, file: BinaryIO) -> None:
    samples, channels = capture.samples, len(capture.channel_names)
    if samples * max(4 * channels, 8) > matlab.MOST_BYTES:
        raise CaptureError(
            "A MAT variable holds at most 2 GB. Export a range with `start` and `stop`, "
            "or read the capture in MATLAB with h5read."
        )
    matlab.write_small(file, _small_variables(capture))
    signals = (capture.read(*span) for span in _blocks(capture))
    matlab.append_matrix(file, "signals", (samples, channels), "<f4", signals)
    times = (capture.times(*span)[None] for span in _blocks(capture))
    matlab.append_matrix(file, _time_name(capture), (samples, 1), "<f8", times)
