"""Recognises a file by its first bytes, whatever its name, and hands it to its importer."""

import errno
import re
import zipfile
from collections.abc import Callable
from importlib import import_module
from pathlib import Path

import numpy as np

from ..errors import CaptureError
from ..storage.capture import Capture
from .assembly import assemble
from .columns import FileContents
from .options import ImportOptions
from .unreadable import has_foreign_signature, unreadable

_HDF5 = b"\x89HDF\r\n\x1a\n"
# Each importer is loaded only when needed, since their libraries are slow to import.
_IMPORTERS = {
    "HDF5": ("arrays.hdf5", "read_hdf5"),
    "NumPy": ("arrays.npy", "read_npy"),
    "NPZ": ("arrays.npy", "read_npz"),
    "MAT": ("arrays.matlab", "read_mat"),
    "WAV": ("arrays.wav", "read_wav"),
    "TDMS": ("arrays.tdms", "read_tdms"),
    "ngspice raw": ("text.spice", "read_raw"),
    "ngspice": ("text.spice", "read_printed"),
    "a spreadsheet": ("text.spreadsheet", "read_spreadsheet"),
    "an oscilloscope's waveform": ("waveforms.reader", "read_waveform"),
    "text": ("text.reader", "read_text"),
}
_SIGNATURES = {
    b"\x93NUMPY": "NumPy", b"MATLAB 5.0": "MAT", b"RIFF": "WAV", b"RIFX": "WAV", b"RF64": "WAV",
    b"TDSm": "TDMS", b"\xd0\xcf\x11\xe0": "a spreadsheet",
}  # fmt: skip
WAVEFORM_SUFFIXES = (".wfm", ".bin", ".isf", ".trc")
# These waveforms open with text.
_WAVEFORM_MARKS = (b":CURV #", b":CURVE #", b"$PublicInfo", b'SaveItemType="Data"')


def format_of(path: Path) -> str:
    with path.open("rb") as file:
        head = file.read(2**16)
    if not head:
        raise CaptureError("it is empty")
    # HDF5 may follow a block of another program's, as it does in MATLAB's 7.3.
    if any(head.startswith(_HDF5, at) for at in (0, 512, 1024, 2048, 4096)):
        return "HDF5"
    for signature, name in _SIGNATURES.items():
        if head.startswith(signature):
            return name
    if head.startswith(b"PK\x03\x04"):
        return _format_of_archive(path)
    if has_foreign_signature(head):
        raise unreadable(path)
    # Version 4 of MAT has no signature.
    if path.suffix.lower() == ".mat" and b"\0" in head[:128]:
        return "MAT"
    if head.startswith(b"Title:") and b"\nPlotname:" in head:
        return "ngspice raw"
    # UTF-32 has three zero bytes in a row, and a crashed logger's file may end in many.
    zeros = b"\0" if path.suffix.lower() in WAVEFORM_SUFFIXES else b"\0" * 4
    if zeros in head[:8192].rstrip(b"\0") or any(mark in head[:8192] for mark in _WAVEFORM_MARKS):
        return "an oscilloscope's waveform"
    is_printed = b"Transient Analysis" in head and re.search(rb"---\s+Index   time", head)
    return "ngspice" if is_printed else "text"


def _format_of_archive(path: Path) -> str:
    try:
        with zipfile.ZipFile(path) as archive:
            names = archive.namelist()
    except zipfile.BadZipFile:
        raise CaptureError("it is a workbook or an archive that is damaged or cut short") from None
    if all(name.endswith(".npy") for name in names):
        return "NPZ"
    if any(name.startswith(("xl/workbook.", "content.xml")) for name in names):
        return "a spreadsheet"
    raise unreadable(path)


def import_file(path: Path, format_name: str, options: ImportOptions) -> Capture:
    module, function = _IMPORTERS[format_name]
    read: Callable[[Path, ImportOptions], FileContents]
    read = getattr(import_module(f".{module}", __package__), function)
    with np.errstate(all="ignore"):
        try:
            contents = read(path, options)
        except CaptureError:
            raise
        # The libraries answer a damaged file with errors of every kind.
        except Exception as error:
            if getattr(error, "errno", None) == errno.ENOSPC:
                raise CaptureError(
                    "the temporary folder has no room for its numbers; set TMPDIR to another"
                ) from error
            cause = str(error).partition("\n")[0][:200] or type(error).__name__
            raise CaptureError(
                f"it cannot be read as {format_name} ({cause}); it may be damaged or cut short"
            ) from error
        if format_name not in ("HDF5", "NPZ", "MAT", "TDMS", "a spreadsheet"):
            options.refuse("dataset", because="it is one table, with no datasets to choose from")
        return assemble(contents, path, options)
