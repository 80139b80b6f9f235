"""What a capture knows besides its samples, as it travels in an export.

NPZ and MAT carry all of it as JSON. CSV carries what a reading depends on in columns of plain
numbers, which any other program can read or pass over.
"""

import json
from collections.abc import Mapping
from dataclasses import asdict, replace
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..errors import CaptureError
from ..storage.capture import Capture
from ..stream import Channel
from ..timeline import Note, Segment
from .columns import Column

VARIABLE = "twinscope"
_SEGMENT, _SETTLING, _SKEW = "segment", "is_settling", "skew_s "
_COUPLINGS = {"resistance_ohm": "resistance_ohm", "coupling_strength": "strength"}


def is_bookkeeping(name: str) -> bool:
    return name.lower() in (_SEGMENT, _SETTLING, *_COUPLINGS) or name.startswith(_SKEW)


def bookkeeping(capture: Capture, start: int, stop: int) -> dict[str, NDArray[Any]]:
    """Return those rows of the columns that have something to say of this capture."""
    segments, rows = capture.segments, np.arange(start, stop)
    owners = np.searchsorted([segment.stop for segment in segments], rows, "right")
    columns: dict[str, NDArray[Any]] = {_SEGMENT: owners + 1} if len(segments) > 1 else {}
    for name, field in _COUPLINGS.items():
        values = np.array([getattr(segment, field) for segment in segments], dtype=float)
        columns |= {} if np.isnan(values).all() else {name: values[owners]}
    if any(segment.settle_samples for segment in segments):
        settled = np.array([segment.settled_start for segment in segments])
        columns[_SETTLING] = (rows < settled[owners]).astype(np.int8)
    skewed = (channel for channel in capture.info.channels if channel.skew_s)
    return columns | {_SKEW + c.name: np.full(len(rows), c.skew_s) for c in skewed}


def marked_breaks(columns: Mapping[str, Column]) -> list[NDArray[np.intp]]:
    """Return the rows at which the bookkeeping columns begin a segment."""
    return [
        column.changes(lambda values: np.diff(np.nan_to_num(values, nan=-1)) != 0)
        for name, column in columns.items()
        if name.lower() in (_SEGMENT, *_COUPLINGS)
    ]


def marked_fields(columns: Mapping[str, Column], starts: NDArray[np.intp]) -> list[dict[str, Any]]:
    """Return the coupling and the settling of the segments that begin at those rows."""
    fields: list[dict[str, Any]] = [{} for _ in starts]
    for name, column in columns.items():
        if field := _COUPLINGS.get(name.lower()):
            for found, value in zip(fields, column.at(starts).tolist(), strict=True):
                found[field] = value if value >= 0 else None
        elif name.lower() == _SETTLING:
            counts = np.zeros(len(starts), int)
            for start, flags in column.pieces():
                owners = np.searchsorted(starts, start + np.flatnonzero(flags > 0), "right") - 1
                counts += np.bincount(owners, minlength=len(starts))
            for found, count in zip(fields, counts.tolist(), strict=True):
                found["settle_samples"] = count
    return fields


def marked_skew_s(columns: Mapping[str, Column], channel_name: str) -> float:
    column = columns.get(_SKEW + channel_name)
    return float(column.head()[:1].sum()) if column else 0.0


def describe(capture: Capture) -> str:
    return json.dumps(
        {
            "info": asdict(replace(capture.info, settings=dict(capture.info.settings))),
            "segments": [asdict(segment) for segment in capture.segments],
            "notes": [asdict(note) for note in capture.notes],
        }
    )


def restore_description(capture: Capture, description: Mapping[str, Any]) -> Capture:
    """Restore what `describe` kept, unless the samples have been cut or picked from since."""
    try:
        info = dict(description["info"])
        info["channels"] = tuple(Channel(**channel) for channel in info["channels"])
        segments = tuple(Segment(**segment) for segment in description["segments"])
        notes = tuple(Note(**note) for note in description["notes"])
        restored = replace(capture.info, **{**info, "rate_hz": capture.rate_hz})
        whole = segments[0].start == 0 and all(a.stop == b.start for a, b in pairwise(segments))
    except (KeyError, IndexError, TypeError) as error:
        raise CaptureError(f"its variable {VARIABLE!r} is damaged; delete that variable") from error
    same = (segments[-1].stop, restored.channel_names) == (capture.samples, capture.channel_names)
    return (
        replace(capture, info=restored, segments=segments, notes=notes)
        if whole and same
        else capture
    )
