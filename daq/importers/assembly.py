"""Turns what an importer found into a capture."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import CaptureError
from ..storage.capture import Capture
from ..stream import Channel, StreamInfo, Volts
from ..timeline import Note
from . import labels
from .columns import MAX_CHANNELS, Column, FileContents, check_size, too_many_channels
from .description import restore_description
from .options import ImportOptions
from .scaling import in_units
from .timebase.roles import assign_roles
from .timebase.sampling import find_time_base

# SCPI instruments write 9.9e37 for infinity and 9.91e37 for "no value".
_NO_VALUE = 9e37
_READ_SAMPLES = 2**18


def assemble(contents: FileContents, path: Path, options: ImportOptions) -> Capture:
    if not contents.columns or not len(contents.columns[0].values):
        raise CaptureError("it holds no samples")
    check_size(len(contents.columns), len(contents.columns[0].values))
    roles = assign_roles(contents, options)
    if len(roles.signals) > MAX_CHANNELS:
        raise too_many_channels(len(roles.signals))
    signals = _named(roles.signals, contents)
    signals, scaling = in_units(signals, contents, options, timed=roles.time is not None)
    time_base = find_time_base(contents, replace(roles, signals=signals), options)
    for signal in time_base.signals:
        _check_fits_float32(signal)
    channels = tuple(
        replace(Channel(signal.name, signal.unit, *(signal.limits or (None, None))), skew_s=skew_s)
        for signal, skew_s in zip(time_base.signals, time_base.skews_s, strict=True)
    )

    remarks = [*contents.remarks, *scaling, *time_base.remarks]
    settings: dict[str, Any] = {"imported_from": path.name}
    if time_base.first_time_s is not None:
        settings["first_time_s"] = time_base.first_time_s
    if remarks:
        settings["import_remarks"] = remarks
    info = StreamInfo(
        time_base.rate_hz, channels, contents.instrument or "imported", settings=settings
    )
    notes = tuple(Note(0, remark) for remark in remarks)
    capture = Capture(path, info, time_base.segments, partial(_read, time_base.signals), notes)
    return (
        restore_description(capture, contents.exported)
        if contents.exported and options.scale is None
        else capture
    )


def distinct_names(names: Sequence[str]) -> list[str]:
    """Name the unnamed x1, x2, ..., and number the names that repeat."""
    names = [name or f"x{at + 1}" for at, name in enumerate(names)]
    while len(set(names)) < len(names):
        counts = Counter(names)
        names = [f"{name} {at + 1}" if counts[name] > 1 else name for at, name in enumerate(names)]
    return names


def _named(signals: tuple[Column, ...], contents: FileContents) -> tuple[Column, ...]:
    count = len(signals)
    names = contents.signal_names if len(contents.signal_names) == count else ("",) * count
    units = tuple(unit for unit in contents.signal_units if not labels.seconds_in(unit))
    if len(units) != count:
        units = (units[0] if len(set(units)) == 1 else "",) * count
    own = [signal.name or name for signal, name in zip(signals, names, strict=True)]
    printable = ["".join(c if c.isprintable() else " " for c in name).strip() for name in own]
    return tuple(
        replace(signal, name=name, unit=signal.unit or unit)
        for signal, name, unit in zip(signals, distinct_names(printable), units, strict=True)
    )


def _check_fits_float32(signal: Column) -> None:
    head = signal.head()
    head = head[np.abs(head) < _NO_VALUE]
    if len(np.unique(head.astype(np.float32))) * 10 < len(np.unique(head)) > 100:
        whole = signal.floats(0, 2**20)
        whole = whole[np.abs(whole) < _NO_VALUE]
        if np.ptp(whole) < 256 * np.spacing(np.float32(np.abs(whole).max())):
            raise CaptureError(
                f"channel {signal.name} varies by only {np.ptp(whole):.3g} about {whole[0]:.9g}, "
                "which 32-bit samples cannot hold; subtract its offset or rescale it"
            )


def _read(signals: tuple[Column, ...], start: int, stop: int) -> Volts:
    volts = np.empty((len(signals), stop - start), np.float32)
    for signal, row in zip(signals, volts, strict=True):
        for at in range(0, stop - start, _READ_SAMPLES):
            piece = row[at : at + _READ_SAMPLES]
            with np.errstate(over="ignore", invalid="ignore"):
                piece[:] = signal.values[start + at : start + at + len(piece)]
            if not -_NO_VALUE < piece.min() <= piece.max() < _NO_VALUE:
                piece[~(np.abs(piece) < _NO_VALUE)] = np.nan
    return volts
