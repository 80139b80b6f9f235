"""Reads LabVIEW's TDMS, with DAQmx's scaling applied."""

import logging
import weakref
from dataclasses import replace
from functools import partial
from pathlib import Path
from threading import Lock
from typing import Any

import numpy as np
from nptdms import TdmsFile
from nptdms.log import log_manager

from ..columns import FileContents
from ..options import ImportOptions
from .variables import Variable, contents_of, is_signal_like, metadatum


def read_tdms(path: Path, options: ImportOptions) -> FileContents:
    # Its warnings would print pages of raw bytes; what matters of them is in `file_status`.
    log_manager.set_level(logging.ERROR)
    file, lock = TdmsFile.open(path), Lock()

    def fetch(channel: Any, index: tuple[slice]) -> Any:
        with lock:
            return channel[index[0]]

    # Finding a channel's pieces is slow, so the file stays open while anything can read it.
    weakref.finalize(fetch, file.close)
    variables = [
        Variable(
            # Channels are often named after their terminals: Dev1/ai0.
            f"{_unslashed(group.name)}/{_unslashed(channel.name)}",
            (len(channel),),
            channel.dtype,
            partial(fetch, channel),
            {key: metadatum(value) for key, value in channel.properties.items()},
            label=channel.name,
            start_s=_start_s(channel.properties),
        )
        for group in file.groups()
        for channel in group.channels()
        if is_signal_like((len(channel),), channel.dtype)
    ]
    metadata = {key: metadatum(value) for key, value in file.properties.items()}
    for group in file.groups():
        metadata |= {
            f"{_unslashed(group.name)}/{k}": metadatum(v) for k, v in group.properties.items()
        }
    status = file.file_status
    if not status.incomplete_final_segment:
        return contents_of(variables, metadata, options.dataset)
    # The last block may hold more of one channel than of the next.
    block = max((c.expected_length for c in (status.channel_statuses or {}).values()), default=0)
    even = []
    for variable in variables:
        lengths = (other.samples for other in variables if other.group == variable.group)
        shared = min(length for length in lengths if length >= variable.samples - block)
        even.append(replace(variable, shape=(shared,)))
    remark = "The file ends in the middle of a block; the samples before that are read."
    return replace(contents_of(even, metadata, options.dataset), remarks=(remark,))


def _start_s(properties: dict[str, Any]) -> float | None:
    start = properties.get("wf_start_time")
    if not isinstance(start, np.datetime64):
        return None
    since_s = (start - np.datetime64("2000-01-01")) / np.timedelta64(1, "s")
    return float(since_s + properties.get("wf_start_offset", 0.0))


def _unslashed(name: str) -> str:
    return name.replace("/", ".")
