"""Reads ngspice's raw files and its printed tables. What `wrdata` writes is plain text."""

import io
import re
from collections import defaultdict
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ...errors import CaptureError
from ..columns import Column, FileContents, check_size
from ..options import ImportOptions

_PRINTED_HEADING = re.compile(rb"(?m)^Index +(time(?: +\S+)+) *\n-{20,} *\n")

_TRANSIENT_PLOT = re.compile(
    rb"Plotname: *Transient.*\nFlags: *real.*\n(?:.*\n){2,8}?Variables:\s*\n"
    rb"((?:[ \t].*\n)+)(Binary|Values): *\r?\n"
)
_UNITS = {"time": "s", "voltage": "V", "current": "A"}


def read_raw(path: Path, options: ImportOptions) -> FileContents:
    data = _contents(path)
    plot = _TRANSIENT_PLOT.search(data)
    if plot is None:
        raise CaptureError("it holds no transient analysis; write one after `tran`")
    vectors = [line.split()[1:3] for line in plot[1].decode(errors="replace").splitlines()]
    check_size(len(vectors))
    following = data.find(b"Title:", plot.end())
    body = data[plot.end() : following if following > 0 else None]
    if plot[2] == b"Binary":
        values = _rows(np.frombuffer(body, "<f8", len(body) // 8), len(vectors))
    else:
        values = _rows(_numbers(body), len(vectors) + 1)[:, 1:]
    columns = [
        Column(name, _UNITS.get(kind, ""), values[:, at]) for at, (name, kind) in enumerate(vectors)
    ]
    return FileContents(tuple(columns), instrument="ngspice")


def read_printed(path: Path, options: ImportOptions) -> FileContents:
    """Join the pages of `print`, which puts vectors that do not fit in tables of their own."""
    # A whole row ends in a tab, also where it has lost its line end.
    text = re.sub(rb"\r\n?|(?<=\t)\Z", b"\n", _contents(path))
    pieces = _PRINTED_HEADING.split(text)
    pages: dict[bytes, list[bytes]] = defaultdict(list)
    for heading, page in zip(pieces[1::2], pieces[2::2], strict=True):
        pages[heading] += re.findall(rb"(?m)^\d+\t.*\n", page)
    columns: list[Column] = []
    for heading, lines in pages.items():
        names = heading.decode(errors="replace").split()
        values = _numbers(b"".join(lines)).reshape(len(lines), len(names) + 1)[:, 1:]
        if columns and not np.array_equal(values[:, 0], columns[0].floats()):
            raise CaptureError("it prints more than one analysis; write each to a file of its own")
        columns += [
            Column(name, _printed_unit(name), values[:, at])
            for at, name in enumerate(names)
            if at or not columns
        ]
    return FileContents(tuple(columns), instrument="ngspice")


def _printed_unit(name: str) -> str:
    return "s" if name == "time" else "A" if re.search(r"^i\(|#branch", name) else "V"


def _contents(path: Path) -> bytes:
    check_size(0, loaded_bytes=path.stat().st_size)
    return path.read_bytes()


def _numbers(text: bytes) -> NDArray[np.float64]:
    a_line_each = text.translate(bytes.maketrans(b" \t\r", b"\n\n\n"))
    return (
        np.loadtxt(io.BytesIO(a_line_each), comments=None, ndmin=1) if text.strip() else np.empty(0)
    )


def _rows(values: NDArray[np.float64], width: int) -> NDArray[np.float64]:
    """A run that was interrupted may end in the middle of a row."""
    return values[: len(values) // width * width].reshape(-1, width)
