"""Reads parts of an array that lies uncompressed in a file."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from operator import attrgetter
from pathlib import Path
from typing import IO, Any, Literal

import numpy as np
from numpy.typing import NDArray

from ...errors import CaptureError
from .variables import Variable


def opener(path: Path) -> Callable[[], IO[bytes]]:
    """Return a function that opens the file again, as long as it has not been written to."""
    path = path.resolve()  # The working folder may change.
    version = attrgetter("st_size", "st_mtime_ns")
    first = version(path.stat())

    def opened() -> IO[bytes]:
        if not path.is_file() or version(path.stat()) != first:
            raise CaptureError(f"{path} has changed or gone since it was opened. Open it again.")
        return path.open("rb")

    return opened


def mapped(
    name: str,
    opened: Callable[[], AbstractContextManager[IO[bytes]]],
    offset: int,
    header: tuple[tuple[int, ...], bool, np.dtype[Any]],
) -> Variable:
    """`header` is as in an .npy file: the shape, whether columns come first, and the type."""
    shape, is_fortran, dtype = header
    order: Literal["C", "F"] = "F" if is_fortran else "C"

    def fetch(index: tuple[Any, ...]) -> NDArray[Any]:
        # Mapped anew for each read, the file is neither locked nor kept in memory.
        with opened() as file:
            return np.array(np.memmap(file, dtype, "r", offset, shape, order)[index])

    return Variable(name, shape, dtype, fetch)
