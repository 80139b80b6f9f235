"""Reads the binary waveforms of Rigol, Tektronix, Keysight, LeCroy, Siglent and others."""

import re
from pathlib import Path
from typing import Any

import numpy as np
from RigolWFM.wfm import Parse_WFM_Error, Wfm, detect_model

from ...errors import CaptureError
from .. import labels
from ..columns import Column, FileContents, check_size, not_a_waveform
from ..options import ImportOptions
from ..unreadable import unreadable
from .headers import HeaderFacts, read_header_facts

_UNITS = {"v": "V", "a": "A", "w": "W", "db": "dB"}
# The library holds each byte of a record as two float64.
_BYTES_PER_BYTE = 16


def read_waveform(path: Path, options: ImportOptions) -> FileContents:
    try:
        model = detect_model(str(path))
    except Parse_WFM_Error:
        raise unreadable(path) from None
    loaded_bytes = _BYTES_PER_BYTE * path.stat().st_size
    check_size(0, loaded_bytes=loaded_bytes)
    stated = read_header_facts(path, model)
    if stated.axis_unit and not labels.seconds_in(stated.axis_unit):
        raise not_a_waveform()
    first = _frame(path, model, 0)
    # The library gives one frame of a Tektronix FastFrame file for each reading of it.
    check_size(0, loaded_bytes=first.frame_count * path.stat().st_size)
    channels = [channel for channel in first.channels if channel.volts is not None]
    if not channels:
        raise CaptureError("it holds no analog channel")
    if len({len(channel.volts) for channel in channels}) > 1:
        raise CaptureError("its channels differ in length; save each in a file of its own")
    frames = [_volts(first), *(_volts(_frame(path, model, n)) for n in range(1, first.frame_count))]
    signals = np.concatenate(frames, axis=1)
    samples, segments = signals.shape[1], len(frames) * stated.segments
    return FileContents(
        tuple(
            Column(_name(channel, stated, path), _unit(channel, stated), volts)
            for channel, volts in zip(channels, signals, strict=True)
        ),
        intervals_s=tuple(map(_interval_s, channels)),
        starts_s=tuple(float(channel.times[0]) for channel in channels),
        interruptions=tuple(samples * n // segments for n in range(1, segments)),
        instrument=first.header_name,
        remarks=stated.remarks,
    )


def _frame(path: Path, model: str, number: int) -> Any:
    try:
        return Wfm.from_file(str(path), model, frame=number)
    except ValueError as error:
        if re.search("(?i)(not( yet)?|un) ?supported", str(error)):
            cause = str(error).partition(". ")[0].partition(" by the ")[0].partition(": '")[0]
            raise CaptureError(
                f"it is a kind of waveform that cannot be read ({cause}); save it as CSV"
            ) from error
        raise


def _volts(frame: Any) -> Any:
    return np.array([c.volts for c in frame.channels if c.volts is not None], np.float32)


def _name(channel: Any, stated: HeaderFacts, path: Path) -> str:
    """Spell it as the same oscilloscope's CSV does. A Tektronix .wfm may not name its channel."""
    if stated.name is None or not channel.name.startswith("CH"):
        return str(channel.name).replace(" ", "")
    return stated.name or "".join(re.findall(r"CH\d", path.stem.upper())[-1:])


def _unit(channel: Any, stated: HeaderFacts) -> str:
    return _UNITS.get(getattr(channel.unit, "name", ""), "") if stated.unit is None else stated.unit


def _interval_s(channel: Any) -> float:
    """Many headers hold 32 bits, in which 40 ns is 39.9999994 ns."""
    interval_s, times = float(channel.seconds_per_point), channel.times
    if len(times) > 100 and abs((times[-1] - times[0]) / len(times) / interval_s - 1) > 0.02:
        interval_s = float(times[-1] - times[0]) / (len(times) - 1)  # The channel has its own.
    return float(f"{interval_s:.7g}")
