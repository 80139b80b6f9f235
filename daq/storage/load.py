"""Opens any stored run: our own HDF5, or a file that another program wrote."""

from os import PathLike
from pathlib import Path

import numpy as np

from ..errors import CaptureError
from ..stream import Channel, StreamInfo
from .capture import Capture

CAPTURE_SUFFIXES = (
    ".h5", ".hdf5", ".hdf", ".nxs", ".csv", ".tsv", ".txt", ".dat", ".lvm", ".tdms", ".mat",
    ".npy", ".npz", ".wav", ".raw",
)  # fmt: skip


def load(
    path: str | PathLike[str],
    *,
    rate_hz: float | None = None,
    time_column: str | int | None = None,
    time_unit: str | None = None,
    dataset: str | None = None,
    decimal: str | None = None,
) -> Capture:
    """Open a capture, or a file of plain columns."""
    path = Path(path)
    if not path.is_file():
        raise CaptureError(f"{path}: there is no such file")
    if path.suffix not in (".npy", ".csv", ".txt"):
        from .reader import open_capture

        return open_capture(path)
    names: list[str] = []
    if path.suffix == ".npy":
        table = np.load(path)
        table = table.reshape(len(table), -1)
        table = table if len(table) < table.shape[1] else table.T
    else:
        lines = path.read_text("utf-8").replace(",", " ").splitlines()
        names = lines.pop(0).split() if lines[0][0].isalpha() else []
        table = np.loadtxt(lines, ndmin=2).T
    channels = tuple(map(Channel, names or [f"x{n + 1}" for n in range(len(table))]))
    info = StreamInfo(rate_hz, channels, "imported")
    return Capture.from_signals(table.astype(np.float32), info, path=path)
