"""Writes version 5 of MAT. SciPy needs each matrix whole, so the long ones are laid out here."""

import struct
from collections.abc import Iterable, Mapping
from typing import Any, BinaryIO, cast

import numpy as np
from numpy.typing import NDArray

# The format counts a variable's bytes in 31 bits.
MOST_BYTES = 2**31 - 2**10
_INT8, _INT32, _UINT32, _MATRIX = 1, 5, 6, 14
# By the bytes in a float: MATLAB's class, and the type of the stored numbers.
_FLOAT_CODES = {4: (7, 7), 8: (6, 9)}


def write_small(file: BinaryIO, variables: Mapping[str, NDArray[Any]]) -> None:
    """Begin the file. Words become a cell array rather than a padded matrix."""
    from scipy.io import savemat

    cells = {k: v.astype(object) for k, v in variables.items() if v.dtype.kind == "U" and v.ndim}
    savemat(cast(Any, file), {**variables, **cells}, oned_as="column")


def append_matrix(
    file: BinaryIO, name: str, shape: tuple[int, int], dtype: str, blocks: Iterable[NDArray[Any]]
) -> None:
    """Add a matrix of (samples, columns), from blocks of (columns, samples)."""
    item_bytes = np.dtype(dtype).itemsize
    matrix_class, number_type = _FLOAT_CODES[item_bytes]
    size = shape[0] * shape[1] * item_bytes
    header = (
        _element(_UINT32, struct.pack("<II", matrix_class, 0))
        + _element(_INT32, struct.pack("<ii", *shape))
        + _element(_INT8, name.encode("ascii"))
        + struct.pack("<II", number_type, size)
    )
    file.write(struct.pack("<II", _MATRIX, len(header) + size + -size % 8) + header)
    origin, done = file.tell(), 0
    for block in blocks:
        for column, values in enumerate(block):
            file.seek(origin + (column * shape[0] + done) * item_bytes)
            file.write(np.ascontiguousarray(values, dtype).data)
        done += block.shape[1]
    file.write(bytes(-size % 8))


def _element(kind: int, data: bytes) -> bytes:
    return struct.pack("<II", kind, len(data)) + data + bytes(-len(data) % 8)
