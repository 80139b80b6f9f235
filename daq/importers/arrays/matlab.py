"""Reads MATLAB's .mat before 7.3."""

import math
import struct
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from scipy.io import loadmat, whosmat
from scipy.io.matlab import matfile_version

from ..columns import HELD_BYTES, FileContents, check_size
from ..options import ImportOptions
from .mapped import mapped, opener
from .variables import Variable, contents_of_tree

_HEADER_BYTES = 128
_FLOATS = {"single": (7, "<f4"), "double": (9, "<f8")}


def read_mat(path: Path, options: ImportOptions) -> FileContents:
    listed = whosmat(str(path), appendmat=False)
    on_disk = {variable.path: variable for variable in _long_matrices(path, listed)}
    others = [(name, shape) for name, shape, _ in listed if name not in on_disk]
    check_size(0, loaded_bytes=8 * sum(math.prod(shape) for _, shape in others))
    check_size(0, loaded_bytes=0 if on_disk else path.stat().st_size)
    # Given names, loadmat does not notice that a file is cut short, so give none if possible.
    names = [name for name, _ in others] if on_disk else None
    found = loadmat(str(path), appendmat=False, simplify_cells=True, variable_names=names) | on_disk
    tree = {name: found[name] for name, _, _ in listed if not name.startswith("__")}
    return contents_of_tree(tree, options.dataset)


def _long_matrices(
    path: Path, listed: Sequence[tuple[str, tuple[int, ...], str]]
) -> Iterator[Variable]:
    """Map the long uncompressed matrices, which SciPy would load whole."""
    if matfile_version(str(path), appendmat=False)[0] != 1:
        return
    with path.open("rb") as file:
        if not file.read(_HEADER_BYTES).endswith(b"IM"):
            return
        for name, shape, kind in listed:
            _, element_bytes = struct.unpack("<II", file.read(8))
            end = file.tell() + element_bytes
            code, number_format = _FLOATS.get(kind, (0, "u1"))
            dtype = np.dtype(number_format)
            size = math.prod(shape) * dtype.itemsize
            # A complex matrix is twice as long.
            if code and HELD_BYTES // 4 < size < element_bytes < 2 * size:
                offset = file.seek(end - size - -size % 8 - 8) + 8
                if file.read(8) == struct.pack("<II", code, size) and end <= path.stat().st_size:
                    yield mapped(name, opener(path), offset, (shape, True, dtype))
            file.seek(end)
