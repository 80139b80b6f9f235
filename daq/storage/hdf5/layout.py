"""Version 1 of the capture format, as docs/format.md describes it.

Once released it is frozen: later versions may add to it, but must read it as it is here.
"""

import io
import json
import math
import re
import uuid
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from datetime import datetime
from functools import cache
from importlib.metadata import version
from typing import Any, Generic, TypeAlias, TypeVar

import h5py
import numpy as np

from ...stream import Channel, StreamInfo
from ...timeline import Note, Segment, StoredReading
from ..overview import BIN_SAMPLES

FORMAT = "twinscope capture"
FORMAT_VERSION = 1
LIBRARY_BOUNDS = ("earliest", "v108")
"""Structures that HDF5 1.8 reads, as in older MATLAB, and that have no "open for writing" flag."""

DATA = "entry/data"
TIME = "entry/data/time"
LOWS = "entry/overview/minimum"
HIGHS = "entry/overview/maximum"
CHECKSUM_GROUP = "entry/checksums"
CHECKSUMS = ("entry/checksums/crc32", "entry/checksums/crc32_copy")
"""Stored twice, so that a damaged checksum does not make sound samples count as damaged."""
END_STATUS = "entry/end_status"
END_REASON = "entry/end_reason"
UNFINISHED = "unfinished"

CHUNK_SAMPLES = 16_384
TIME_CHUNK_SAMPLES = 65_536
_CHUNK_ROWS = 128
_CHUNK_BINS = 512
_CHUNK_CHECKSUMS = 2048  # 8 kB, which keeps the two copies of one from sharing a page of the disk
_TEXT = h5py.string_dtype()
_CHANNEL_NUMBERS = ("low_v", "high_v", "step_v", "skew_s")

Row: TypeAlias = tuple[Any, ...]
T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class Table(Generic[T]):
    """A group of equally long datasets, one a column, and how a value becomes a row of them."""

    group: str
    columns: Mapping[str, Any]
    to_row: Callable[[T], Row]
    from_row: Callable[..., T]
    nexus_class: str = "NXcollection"


def storable(text: str) -> str:
    """Replace what HDF5 text cannot hold: NUL, and the stray surrogates of undecodable names."""
    return re.sub("[\0\ud800-\udfff]", "\ufffd", text)


def _to_json(values: Mapping[str, Any]) -> str:
    return json.dumps(dict(values), separators=(",", ":"), default=_plain_value)


def _plain_value(value: object) -> object:
    return value.tolist() if isinstance(value, np.generic | np.ndarray) else str(value)


def _nan_for_none(value: float | None) -> float:
    return math.nan if value is None else float(value)


def _none_for_nan(value: float) -> float | None:
    return None if math.isnan(value) else float(value)


SEGMENTS: Table[Segment] = Table(
    "entry/segments",
    {
        "start": "<i8",
        "cause": _TEXT,
        "resistance_ohm": "<f8",
        "strength": "<f8",
        "settle_samples": "<i8",
        "skipped_samples": "<i8",
    },
    lambda segment: (
        int(segment.start),
        storable(segment.cause),
        _nan_for_none(segment.resistance_ohm),
        _nan_for_none(segment.strength),
        int(segment.settle_samples),
        int(segment.skipped_samples),
    ),
    # A segment stops where the next starts, which the reader fills in.
    lambda start, cause, ohm, strength, *counts: Segment(
        start, start, cause, _none_for_nan(ohm), _none_for_nan(strength), *counts
    ),
)
NOTES: Table[Note] = Table(
    "entry/notes",
    {"sample": "<i8", "text": _TEXT, "kind": _TEXT},
    lambda note: (int(note.sample), storable(note.text), storable(note.kind)),
    Note,
    "NXnote",
)
READINGS: Table[StoredReading] = Table(
    "entry/readings",
    {"start": "<i8", "stop": "<i8", "settings": _TEXT, "result": _TEXT},
    lambda reading: (
        int(reading.start),
        int(reading.stop),
        _to_json(reading.settings),
        _to_json(reading.result),
    ),
    lambda start, stop, settings, result: StoredReading(
        start, stop, json.loads(settings), json.loads(result)
    ),
)
TABLES: tuple[Table[Any], ...] = (SEGMENTS, NOTES, READINGS)


def empty_capture(info: StreamInfo, started: datetime | None) -> bytes:
    """Return a whole file that describes the stream and has no samples yet."""
    image = io.BytesIO()
    with h5py.File(image, "w", libver=LIBRARY_BOUNDS) as file:
        file.attrs.update(
            format=FORMAT, format_version=FORMAT_VERSION, creator=_creator(), default="entry"
        )
        entry = _group(file, "entry", "NXentry", default="data")
        entry["entry_identifier"] = str(uuid.uuid4())
        if started is not None:
            entry["start_time"] = started.isoformat()
        file[END_STATUS] = np.array(UNFINISHED, "S16")
        file.create_dataset(END_REASON, (), _TEXT)
        instrument = _group(entry, "instrument", "NXinstrument")
        instrument["name"] = storable(info.instrument)
        instrument["simulated"] = np.uint8(info.simulated)
        instrument["settings"] = _to_json(info.settings)
        instrument["block_interval_s"] = float(info.block_interval_s)
        _describe_channels(file, info)
        _group(entry, "overview", "NXcollection", bin_samples=BIN_SAMPLES)
        for name in (LOWS, HIGHS):
            _growing(file, name, "<f4", (_CHUNK_BINS, len(info.channels)))
        _group(file, CHECKSUM_GROUP, "NXcollection", bin_samples=BIN_SAMPLES)
        for name in CHECKSUMS:
            rows = math.ceil(_CHUNK_CHECKSUMS / len(info.channels))
            _growing(file, name, "<u4", (rows, len(info.channels)))
        for table in TABLES:
            group = _group(file, table.group, table.nexus_class)
            for name, dtype in table.columns.items():
                _growing(group, name, dtype, (_CHUNK_ROWS,))
    return image.getvalue()


def channel_datasets(file: h5py.File) -> list[h5py.Dataset]:
    data = file[DATA]
    return [data[name] for name in data.attrs["channels"]]


def read_info(file: h5py.File) -> StreamInfo:
    instrument = file["entry/instrument"]
    return StreamInfo(
        rate_hz=read_rate_hz(file),
        channels=tuple(_read_channel(dataset.attrs) for dataset in channel_datasets(file)),
        instrument=read_text(instrument["name"]),
        simulated=bool(instrument["simulated"][()]),
        settings=json.loads(read_text(instrument["settings"])),
        block_interval_s=float(instrument["block_interval_s"][()]),
    )


def read_rate_hz(file: h5py.File) -> float | None:
    return _none_for_nan(file[DATA].attrs["rate_hz"])


def read_text(dataset: h5py.Dataset) -> str:
    return str(dataset.asstr()[()])


def read_run_id(file: h5py.File) -> str:
    return read_text(file["entry/entry_identifier"])


def read_rows(
    file: h5py.File, table: Table[T], rows: slice = slice(None), *, with_text: bool = True
) -> list[T]:
    def column(dataset: h5py.Dataset) -> list[Any]:
        if dataset.dtype.hasobject and not with_text:
            return [""] * len(range(len(dataset))[rows])
        return list((dataset.asstr() if dataset.dtype.hasobject else dataset)[rows].tolist())

    group = file[table.group]
    columns = (column(group[name]) for name in table.columns)
    return [table.from_row(*row) for row in zip(*columns, strict=True)]


def count_rows(file: h5py.File, table: Table[Any]) -> int:
    return _common_length(file[table.group], table.columns)


def count_samples(file: h5py.File) -> int:
    data = file[DATA]
    return _common_length(data, ["time", *data.attrs["channels"]])


def _common_length(group: h5py.Group, names: Iterable[str]) -> int:
    """ValueError means that the datasets differ in length. h5py's own objects are slow to make."""
    (length,) = {h5py.h5d.open(group.id, name.encode()).shape[0] for name in names}
    return int(length)


def _read_channel(attributes: Mapping[str, Any]) -> Channel:
    low_v, high_v, step_v, skew_s = (_none_for_nan(attributes[key]) for key in _CHANNEL_NUMBERS)
    name, unit, assumed = (attributes[key] for key in ("long_name", "units", "skew_assumed"))
    return Channel(name, unit, low_v, high_v, step_v, skew_s or 0.0, bool(assumed))


def _describe_channels(file: h5py.File, info: StreamInfo) -> None:
    names = _dataset_names(info.channel_names)
    data = _group(file, DATA, "NXdata", signal=names[0], axes="time", time_indices=0)
    data.attrs.update(channels=names, rate_hz=_nan_for_none(info.rate_hz))
    if names[1:]:
        data.attrs["auxiliary_signals"] = names[1:]
    time = _growing(file, TIME, "<f8", (TIME_CHUNK_SAMPLES,), shuffle=True, compression="gzip")
    time.attrs["units"] = "samples" if info.rate_hz is None else "s"
    time.make_scale("time")
    for name, channel in zip(names, info.channels, strict=True):
        dataset = _growing(data, name, "<f4", (CHUNK_SAMPLES,))
        dataset.dims[0].attach_scale(time)
        dataset.attrs.update(
            {key: _nan_for_none(getattr(channel, key)) for key in _CHANNEL_NUMBERS},
            long_name=storable(channel.name),
            units=storable(channel.unit),
            skew_assumed=np.uint8(channel.skew_assumed),
        )


def _dataset_names(channel_names: tuple[str, ...]) -> list[str]:
    """Make distinct names that NeXus, netCDF and MATLAB all accept: Dev1/ai0 becomes Dev1_ai0."""
    names: list[str] = []
    for position, channel_name in enumerate(channel_names, start=1):
        name = re.sub(r"[^A-Za-z0-9]+", "_", channel_name).strip("_")[:48]
        if not name[:1].isalpha():
            name = f"channel_{name or position}"
        while name in ("time", *names):
            name += f"_{position}"
        names.append(name)
    return names


def _group(parent: h5py.Group, name: str, nexus_class: str, **attributes: object) -> h5py.Group:
    group = parent.create_group(name)
    group.attrs.update(attributes, NX_class=nexus_class)
    return group


def _growing(
    parent: h5py.Group, name: str, dtype: object, chunks: tuple[int, ...], **filters: object
) -> h5py.Dataset:
    row = chunks[1:]
    return parent.create_dataset(
        name, (0, *row), dtype, maxshape=(None, *row), chunks=chunks, **filters
    )


@cache
def _creator() -> str:
    return f"twinscope {version('twinscope')}"
