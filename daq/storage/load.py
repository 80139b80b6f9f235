"""Opens any stored run: our own HDF5, or a file that another program wrote."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from ..errors import CaptureError
from ..importers.formats import WAVEFORM_SUFFIXES, format_of, import_file
from ..importers.options import ImportOptions
from ..importers.pair import join
from .capture import Capture
from .files.paths import PathLike, locate

CAPTURE_SUFFIXES = (
    ".h5", ".hdf5", ".hdf", ".nxs", ".csv", ".tsv", ".txt", ".dat", ".lvm", ".tdms", ".mat",
    ".npy", ".npz", ".wav", ".raw", ".xlsx", ".xlsm", ".xls", ".ods", *WAVEFORM_SUFFIXES,
)  # fmt: skip
"""What a folder is searched for. A file that is named outright may have any suffix."""


def load(
    path: PathLike | Sequence[PathLike],
    *,
    rate_hz: float | None = None,
    time_column: str | int | None = None,
    time_unit: str | None = None,
    dataset: str | None = None,
    decimal: str | None = None,
    scale: float | None = None,
) -> Capture:
    """Open a capture, finished or crashed, or import another program's file.

    Args:
        path: A file. Files that hold a channel each go in a list, or as "ch1.csv+ch2.csv".
        rate_hz: Samples a second, for a file that has no time base.
        time_column: Which column is time, by name or by position from 1; or "none".
        time_unit: That column's unit, such as "ms". "samples" ignores the file's time base.
        dataset: Which group or variables ("x,y") of a MAT, NPZ, HDF5 or TDMS file to take,
            or which sheet of a workbook.
        decimal: A text file's decimal mark: "point" or "comma".
        scale: A factor for an imported file's numbers: the volts in a count of the converter.

    Raises:
        CaptureError: The file cannot be read. If one of the keywords would settle the matter, it
            is an `AmbiguousFileError`, which names that keyword.
    """
    options = ImportOptions(rate_hz, time_column, time_unit, dataset, decimal, scale)
    paths = files_of(path)
    captures = [_load_one(one, options) for one in paths]
    if len(captures) == 1:
        return captures[0]
    name = pair_name(paths)
    try:
        return join(captures, name)
    except CaptureError as error:
        raise CaptureError(f"Cannot join {name}: {error}.") from None


def files_of(path: PathLike | Sequence[PathLike]) -> list[Path]:
    """Return the files that a name stands for. After a "+", a bare name is in the same folder."""
    if not isinstance(path, str | os.PathLike):
        if not path:
            raise CaptureError("The list of files is empty. Name at least one.")
        return [locate(Path(one).expanduser()) for one in path]
    whole = locate(Path(path).expanduser())
    text = str(whole)
    for at in (at for at, letter in enumerate(text) if letter == "+" and not whole.exists()):
        if (first := Path(text[:at])).is_file():
            beside = files_of(first.parent / text[at + 1 :])
            return [first, *(beside if beside[0].is_file() else files_of(text[at + 1 :]))]
    return [whole]


def pair_name(paths: Sequence[Path]) -> Path:
    """Write files as the one name that `files_of` takes apart again."""
    rest = [p.name if p.parent == paths[0].parent else str(p.absolute()) for p in paths[1:]]
    return Path("+".join([str(paths[0]), *rest]))


def main_channels(capture: Capture, chosen: str | Sequence[str | int] | None = None) -> Capture:
    """Keep the channels to analyse: those chosen, or else all but the duplicates.

    The "CH1 Peak Detect" that a Tektronix saves beside CH1 is the same probe.
    """
    if chosen is not None:
        return capture.select(chosen)
    names = capture.channel_names
    extra = {f"{name} Peak Detect" for name in names}
    return capture.select([name for name in names if name not in extra])


def _load_one(path: Path, options: ImportOptions) -> Capture:
    with _naming(path):
        if path.is_dir():
            raise CaptureError("it is a folder; name a file in it")
        if not path.exists():
            raise CaptureError("there is no such file; check the name")
        if not path.is_file():
            raise CaptureError("it is a pipe or a device; save its contents to a file first")
        format_name = format_of(path)
    capture = _own_capture(path) if format_name == "HDF5" else None
    with _naming(path):
        if capture is None:
            return import_file(path, format_name, options)
        options.refuse(
            "time_column", "time_unit", "dataset", "scale", because="it is Twinscope's own capture"
        )
    if options.rate_hz is None:
        return capture
    if capture.rate_hz and abs(options.rate_hz / capture.rate_hz - 1) > 0.01:
        raise CaptureError(f"{path} was recorded at {capture.rate_hz:g} S/s. Leave out `rate_hz`.")
    return replace(capture, info=replace(capture.info, rate_hz=capture.rate_hz or options.rate_hz))


@contextmanager
def _naming(path: Path) -> Iterator[None]:
    """The importers' messages say "it"; this puts the file's name in front."""
    try:
        yield
    except CaptureError as error:
        error.args = (f"Cannot read {path}: {error}.",)
        raise
    except OSError as error:
        raise CaptureError(f"Cannot read {path}: {error.strerror or error}.") from error


def _own_capture(path: Path) -> Capture | None:
    """Return `None` for another program's HDF5."""
    from .hdf5.reader import is_capture, open_capture

    try:
        return open_capture(path)
    except CaptureError:
        if is_capture(path):
            raise
    return None
