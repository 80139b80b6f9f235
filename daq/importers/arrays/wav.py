"""Reads WAV, as fractions of full scale."""

import warnings
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.io import wavfile

from ..columns import Column, FileContents, LazyValues, check_size
from ..options import ImportOptions
from .mapped import mapped, opener
from .variables import Variable


def read_wav(path: Path, options: ImportOptions) -> FileContents:

    with warnings.catch_warnings(action="ignore", category=wavfile.WavFileWarning):
        try:
            rate_hz, frames = wavfile.read(path, mmap=True)
        except ValueError:
            # Neither 24-bit samples nor a recording that was cut short can be mapped.
            check_size(0, loaded_bytes=path.stat().st_size)
            rate_hz, frames = wavfile.read(path)
    frames = frames if frames.ndim == 2 else frames[:, None]
    check_size(frames.shape[1])
    if isinstance(frames, np.memmap):
        variable = mapped("", opener(path), frames.offset, (frames.shape, False, frames.dtype))
    else:
        variable = Variable.holding("", frames)
    is_pcm = frames.dtype.kind != "f"
    full_scale = 2.0 ** (8 * frames.itemsize - 1) if is_pcm else 1.0
    middle = full_scale if frames.dtype.kind == "u" else 0.0

    def fraction(channel: int, span: slice) -> NDArray[Any]:
        return (variable.fetch((span, channel)).astype(np.float32) - middle) / full_scale

    limits = (-1.0, 1 - 1 / full_scale) if is_pcm else None
    columns = [
        Column("", "FS", LazyValues(len(frames), partial(fraction, at)), limits)
        for at in range(frames.shape[1])
    ]
    return FileContents(tuple(columns), (1 / rate_hz,))
