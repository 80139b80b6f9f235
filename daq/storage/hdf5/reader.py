"""Opens our own captures: finished, interrupted or still growing. It never writes to them."""

from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from io import FileIO
from itertools import pairwise
from pathlib import Path
from typing import cast

import h5py

from ...errors import CaptureError
from ...timeline import Cause, Ending, EndStatus, Segment
from ..capture import Capture
from ..files.disk import try_lock
from ..files.paths import PathLike, locate
from . import layout
from .fetching import DAMAGE_ERRORS, SIGNATURE, StoredRows, StoredRun, inspect_file, is_ours

INTERRUPTED = Ending("interrupted", "The program or the computer stopped during the recording.")


def is_capture(path: PathLike) -> bool:
    """Tell whether the file is, or before some damage was, one of our captures, of any version."""
    path = locate(path)
    with suppress(CaptureError):
        return inspect_file(path, is_ours)
    with suppress(OSError), path.open("rb") as file:
        head = file.read(8192)
        return head.startswith(SIGNATURE) and layout.FORMAT.encode() in head
    return False


def open_capture(path: PathLike) -> Capture:
    """Open a capture by its final or its `.partial` name. The file is open only during a read.

    Raises:
        CaptureError: The file is missing, damaged, foreign or of a newer format.
    """
    found = locate(path)
    return inspect_file(found, lambda file: _describe(file, found))


def _describe(file: h5py.File, path: Path) -> Capture:
    if not is_ours(file):
        raise CaptureError(f"{path} is an HDF5 file, but not a Twinscope capture.")
    if (version := int(file.attrs["format_version"])) > layout.FORMAT_VERSION:
        raise CaptureError(
            f"{path} is in capture format {version}, and this Twinscope reads up to "
            f"{layout.FORMAT_VERSION}. Upgrade Twinscope."
        )
    info = layout.read_info(file)
    samples = layout.count_samples(file)
    stored = StoredRun(path.absolute(), layout.read_run_id(file), info, samples)
    started = file.get("entry/start_time")
    return Capture(
        path,
        info,
        _segments(file, samples),
        stored.read_samples,
        notes=StoredRows(stored, layout.NOTES, layout.count_rows(file, layout.NOTES)),
        readings=StoredRows(stored, layout.READINGS, layout.count_rows(file, layout.READINGS)),
        started=None if started is None else datetime.fromisoformat(layout.read_text(started)),
        ending=_ending(file, path),
        read_bins=stored.read_bins,
        check_samples=stored.check_samples if layout.CHECKSUM_GROUP in file else None,
    )


def _segments(file: h5py.File, samples: int) -> tuple[Segment, ...]:
    try:
        rows = layout.read_rows(file, layout.SEGMENTS)
    except DAMAGE_ERRORS:  # Damage to the causes, which are text, must not cost the samples.
        rows = layout.read_rows(file, layout.SEGMENTS, with_text=False)
    begun = [_with_cause(row) for row in rows if row.start < samples]
    if any(segment.resistance_ohm == 0 for segment in begun):
        raise ValueError("its resistors have been zeroed")
    starts = [*(segment.start for segment in begun), samples]
    if starts[0] != 0 or any(later < earlier for earlier, later in pairwise(starts)):
        raise ValueError("its segments are out of order")
    return tuple(replace(s, stop=stop) for s, stop in zip(begun, starts[1:], strict=True))


def _with_cause(segment: Segment) -> Segment:
    likely: Cause = "gap" if segment.skipped_samples else "coupling" if segment.start else "start"
    return replace(segment, cause=segment.cause or likely)


def _ending(file: h5py.File, path: Path) -> Ending | None:
    """Return None for a recording that is still running."""
    status = layout.read_text(file[layout.END_STATUS])
    if status != layout.UNFINISHED:
        reason = "The reason is lost, since the file is damaged."
        with suppress(*DAMAGE_ERRORS):
            reason = layout.read_text(file[layout.END_REASON])
        return Ending(cast(EndStatus, status), reason)
    with suppress(OSError), FileIO(path) as probe:
        if not try_lock(probe, shared=True):
            return None
    return INTERRUPTED
