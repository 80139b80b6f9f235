"""Reads NumPy's .npy and .npz."""

import shutil
import weakref
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryFile
from threading import Lock
from typing import IO, Any

import numpy as np
from numpy.lib import format as npy

from ...errors import CaptureError
from ..columns import HELD_BYTES, FileContents, check_size
from ..options import ImportOptions
from .mapped import mapped, opener
from .variables import Variable, contents_of, contents_of_tree, is_signal_like


def read_npy(path: Path, options: ImportOptions) -> FileContents:
    array = np.load(path, mmap_mode="r", allow_pickle=False)
    if not is_signal_like(array.shape, array.dtype):
        raise CaptureError(
            f"it holds {array.dtype} of shape {array.shape}; "
            "save real numbers of shape (channels, samples) or (samples, channels)"
        )
    header = array.shape, not array.flags.c_contiguous, array.dtype
    variable = mapped("", opener(path), array.offset, header)
    return contents_of([variable], {}, None)


def read_npz(path: Path, options: ImportOptions) -> FileContents:
    tree: dict[str, Any] = {}
    with zipfile.ZipFile(path) as archive:
        for member in archive.infolist():
            name = member.filename.removesuffix(".npy")
            with archive.open(member) as file:
                is_old = npy.read_magic(file) == (1, 0)
                header = (npy.read_array_header_1_0 if is_old else npy.read_array_header_2_0)(file)
                shape, _, dtype = header
                if dtype.hasobject:
                    continue  # Pickled objects could run code, and are never signals.
                if member.file_size <= HELD_BYTES // 4:
                    file.seek(0)
                    tree[name] = npy.read_array(file, allow_pickle=False)
                elif is_signal_like(shape, dtype):
                    check_size(member.file_size // dtype.itemsize // max(shape), max(shape))
                    tree[name] = _unpacked(name, file, header)
    return contents_of_tree(tree, options.dataset)


def _unpacked(name: str, member: IO[bytes], header: Any) -> Variable:
    """Copy a long array to a nameless temporary file, which also verifies its checksum."""
    file, lock = TemporaryFile(), Lock()  # noqa: SIM115

    @contextmanager
    def opened() -> Iterator[IO[bytes]]:
        with lock:
            yield file

    weakref.finalize(opened, file.close)
    shutil.copyfileobj(member, file, 2**20)
    file.flush()
    return mapped(name, opened, 0, header)
