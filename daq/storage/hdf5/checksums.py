"""A CRC-32 for each bin of each channel's samples, and reading that checks them.

HDF5's own Fletcher-32 would not do: it passes a zeroed chunk, and it rewrites a part-filled one,
samples that were already safe included.
"""

from contextlib import suppress
from typing import TypeAlias, cast

import h5py
import numpy as np
from isal.isal_zlib import crc32
from numpy.typing import NDArray

from ...stream import Volts
from ..overview import BIN_SAMPLES
from . import layout

Bin: TypeAlias = tuple[int, int]
"""A channel's row, and the bin's number in it."""

_PIECE_SAMPLES = 256 * BIN_SAMPLES
_UNREADABLE = (OSError, RuntimeError)


def bin_checksums(volts: Volts) -> NDArray[np.uint32]:
    """Return an array of shape (bins, channels). The last bin may be short."""
    whole = volts.shape[1] // BIN_SAMPLES * BIN_SAMPLES
    sums = []
    for row in volts:
        row = np.ascontiguousarray(row, "<f4")
        rest = [row[whole:]] if whole < len(row) else []
        sums.append(list(map(crc32, [*row[:whole].reshape(-1, BIN_SAMPLES), *rest])))
    return np.array(sums, np.uint32).T


def read_checked(file: h5py.File, start: int, stop: int, volts: Volts | None) -> set[Bin]:
    """Return the damaged bins of a range. Its samples go to `volts`, as NaN where damaged."""
    datasets = layout.channel_datasets(file)
    copies = [file[name] for name in layout.CHECKSUMS] if layout.CHECKSUM_GROUP in file else []
    if stop > len(datasets[0]):
        raise ValueError("it has lost samples since it was opened")
    bins: set[Bin] = set()
    # Only whole bins can be checked. Between pieces, a recorder that waits for h5py gets its turn.
    end = min(stop + -stop % BIN_SAMPLES, len(datasets[0]))
    for first in range(start - start % BIN_SAMPLES, end, _PIECE_SAMPLES):
        last = min(first + _PIECE_SAMPLES, end)
        wanted = None if volts is None else volts[:, max(first - start, 0) : last - start]
        fits = wanted is not None and wanted.shape[1] == last - first
        piece = cast(Volts, wanted) if fits else np.empty((len(datasets), last - first), np.float32)
        for dataset, row in zip(datasets, piece, strict=True):
            _read(dataset, row, first, salvage=bool(copies))
        for number, row in np.argwhere(_mismatches(piece, first // BIN_SAMPLES, copies)).tolist():
            piece[row, number * BIN_SAMPLES :][:BIN_SAMPLES] = np.nan
            bins.add((row, first // BIN_SAMPLES + number))
        if wanted is not None and not fits:
            wanted[:] = piece[:, max(start - first, 0) : stop - first]
    return bins


def _read(dataset: h5py.Dataset, row: Volts, first: int, *, salvage: bool) -> None:
    """With `salvage`, bins that a damaged index makes unreadable are NaN, and fail their check."""
    try:
        dataset.read_direct(row, np.s_[first : first + len(row)])
    except _UNREADABLE:
        if not salvage:
            raise
        row[:] = np.nan
        for at in range(0, len(row), BIN_SAMPLES):
            with suppress(*_UNREADABLE):
                row[at : at + BIN_SAMPLES] = dataset[first + at : first + at + BIN_SAMPLES]


def _mismatches(volts: Volts, first_bin: int, copies: list[h5py.Dataset]) -> NDArray[np.bool_]:
    """A bin is sound if either copy of its checksum agrees. Release 0.1.0 stored none."""
    if not copies:
        return np.zeros((0, len(volts)), bool)
    found = bin_checksums(volts)
    damaged = np.ones(found.shape, bool)
    for copy in copies:
        with suppress(*_UNREADABLE):
            stored = copy[first_bin : first_bin + len(found)]
            damaged[: len(stored)] &= stored != found[: len(stored)]
        if not damaged.any():
            break
    return damaged
