"""Reads CSV and other text: oscilloscope exports, LabVIEW .lvm, plain columns."""

import io
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import IO

import numpy as np
from charset_normalizer import from_bytes
from numpy.typing import NDArray

from ...errors import CaptureError
from .. import labels
from ..columns import HELD_BYTES, Column, FileContents
from ..options import ImportOptions
from ..unreadable import unreadable
from .blocks import DAY_S, with_blocks
from .cells import Notation, is_comment, is_cut_short, split_lines
from .header import Header, read_header
from .labelled import LabelledLines, labelled_lines
from .layout import NoTableError, TableLayout, find_layout
from .rows import RowParser

_HEAD_BYTES = 2**17
_HEAD_LINES = 1200
_CHUNK_BYTES = 2**20
_TAIL_BYTES = 2**14
# A header's few letters cannot tell more code pages apart: "µs" would be taken for Chinese.
_ENCODINGS = ["ascii", "utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252", "latin_1"]
_FOOTER_LINES = 20
_LINE_END = re.compile(rb"\r\n|\r|\n")


def read_text(path: Path, options: ImportOptions) -> FileContents:
    with path.open("rb") as file:
        encoding = _encoding(file)
        if not encoding.startswith(("utf_16", "utf_32")):
            return _read(file, encoding, options.decimal_mark)
        # Arrow needs digits and separators of one byte.
        lines = io.TextIOWrapper(file, encoding, "replace")
        return read_lines((line.lstrip("\ufeff") for line in lines), options.decimal_mark)


def read_lines(
    lines: Iterable[str], decimal: str | None, labelled: LabelledLines | None = None
) -> FileContents:
    """Read a table from lines that have their line ends."""
    with SpooledTemporaryFile(HELD_BYTES) as file:
        lines = iter(lines)
        while text := "".join(islice(lines, 4096)):
            file.write(text.encode())
        file.seek(0)
        return _read(file, "utf_8", decimal, labelled)


def _read(
    file: IO[bytes], encoding: str, decimal: str | None, labelled: LabelledLines | None = None
) -> FileContents:
    origin = file.tell()
    head = file.read(_HEAD_BYTES)
    if len(head) == _HEAD_BYTES:
        head = head[: _whole_lines(head)]
    lines = split_lines(head.decode(encoding, "replace"))[:_HEAD_LINES]
    if not labelled and (found := labelled_lines(lines, decimal)):
        file.seek(origin)
        with io.TextIOWrapper(file, encoding, "replace") as text:
            return read_lines(found.plain(text), decimal or ".", found)
    size = file.seek(0, io.SEEK_END)
    try:
        layout = find_layout(lines, decimal)
    except NoTableError:
        if len(lines) < _HEAD_LINES and size <= origin + _HEAD_BYTES:
            raise
        limit = (
            f"its first {_HEAD_LINES} lines or {_HEAD_BYTES // 1024} KiB, the limit for a header"
        )
        raise NoTableError(limit, "if one follows, shorten the header") from None
    header = read_header(lines, layout)
    parser = RowParser(layout, header, encoding, partial(_line_at, file), size)
    header_ends = islice(_LINE_END.finditer(head), layout.first_line)
    start = origin + max((end.end() for end in header_ends), default=0)
    cut_bytes = _cut_line_bytes(file, start, size, layout.notation)
    parser.ends_mid_line = bool(cut_bytes)
    parser.read(_chunks(file, start, size - cut_bytes))
    return _contents(parser, layout, header, labelled)


def _encoding(file: io.BufferedReader) -> str:
    """Name the encoding, and leave the file at the start of its text."""
    head = file.read(_HEAD_BYTES // 8) + file.readline(_HEAD_BYTES)
    head += file.read(-len(head) % 4)
    matches = from_bytes(head, threshold=1.0, cp_isolation=_ENCODINGS)
    # Valid UTF-8 comes first: the library ranks for prose, and each ∞ lowers that score.
    match = min(matches, key=lambda found: found.encoding != "utf_8", default=None)
    if match is None or "\0\0" in str(match).rstrip("\0"):
        raise unreadable(Path(file.name))
    file.seek(len("\ufeff".encode()) if match.bom and match.encoding == "utf_8" else 0)
    return "utf_8" if match.encoding == "ascii" else match.encoding


def _cut_line_bytes(file: IO[bytes], start: int, size: int, notation: Notation) -> int:
    """Return the length of a last line that ends inside a number, or else 0."""
    file.seek(max(start, size - _TAIL_BYTES))
    *lines, tail = split_lines(file.read().decode("latin_1"))
    last = tail.rstrip("\0")
    if not last.strip():
        return 0
    *above, row = notation.split([*filter(str.strip, lines[1:]), last])
    if not row or notation.kind(row[-1]) != "number":
        return 0
    cells = [cells[len(row) - 1] for cells in above if len(cells) >= len(row)]
    numbers = [cell for cell in cells if notation.kind(cell) == "number"]
    return len(tail) if is_cut_short(row[-1], numbers) else 0


def _chunks(file: IO[bytes], offset: int, size: int) -> Iterator[tuple[int, memoryview, bool]]:
    while offset < size:
        file.seek(offset)
        data = file.read(min(_CHUNK_BYTES, size - offset))
        is_last = len(data) < _CHUNK_BYTES or offset + len(data) == size
        length = len(data) if is_last else _whole_lines(data)
        yield offset, memoryview(data)[:length], is_last
        offset = size if is_last else offset + length


def _whole_lines(data: bytes) -> int:
    """Return how many of the bytes make up whole lines."""
    if stop := data.rfind(b"\n") + 1 or data.rfind(b"\r") + 1:
        return stop
    raise CaptureError(
        f"it has a line of more than {len(data):,} characters; save it with a row a sample"
    )


def _line_at(file: IO[bytes], offset: int) -> int:
    chunks = (bytes(data) for _, data, _ in _chunks(file, 0, offset))
    return 1 + sum(data.count(b"\n") + data.count(b"\r") - data.count(b"\r\n") for data in chunks)


def _contents(
    parser: RowParser, layout: TableLayout, header: Header, labelled: LabelledLines | None
) -> FileContents:
    preamble = _preamble(parser) if parser.rows else []
    blank, closed_up = _blank_rows(parser)
    dropped = np.union1d(np.arange(len(preamble)), blank)
    rows = parser.rows - len(dropped)
    if not rows:
        raise CaptureError("it holds no samples")
    kept = np.ones(parser.rows if len(dropped) else 0, bool)
    kept[dropped] = False

    columns, left_out = [], list(layout.text)
    for at, numbers in parser.numbers.items():
        filled = parser.filled_cells[at]
        if at in layout.sparse and (filled * 10 < rows or at in parser.columns_with_words):
            left_out += [at] if filled else []
            continue
        label = "".join(header.names_row[at : at + 1])
        column = Column(header.names.get(at, ""), header.units.get(at, ""), numbers, label=label)
        column = column.only(kept) if len(dropped) else column
        if labelled:
            name, unit = labels.name_and_unit(labelled.names()[at])
            unit = unit or labels.unit_symbol(labelled.units()[at])
            column = replace(column, name=name or column.name, unit=unit or column.unit)
        if at in layout.timestamps:
            column = replace(column.unwrapped(DAY_S), name="time", unit="s")
        columns.append(column)

    settings = header.settings
    contents = FileContents(
        tuple(columns),
        intervals_s=settings.intervals_s() or (tuple(preamble[1:2]) if preamble[3:] else ()),
        starts_s=settings.starts_s(),
        resolutions=settings.resolutions(),
        saves_counts=any(keys <= settings.keys for keys in labels.COUNT_SAVERS),
        axis_unit="".join(settings.values(*labels.AXIS_UNIT_KEYS)[:1]),
        signal_names=settings.channel_names(),
        signal_units=settings.units(),
        empty_rows=closed_up,
        instrument="".join(settings.values(*labels.MODEL_KEYS)[:1]),
        remarks=tuple(_remarks(parser, left_out, labelled)),
    )
    below = {at - int(np.searchsorted(dropped, at)): h for at, h in parser.headings.items()}
    return with_blocks(contents, settings, {at: h for at, h in below.items() if 0 < at < rows})


def _remarks(
    parser: RowParser, left_out: list[int], labelled: LabelledLines | None
) -> Iterator[str]:
    header, layout = parser.header, parser.layout
    for at in filter(header.holds_channel, left_out):
        yield f"Column {header.names.get(at) or at + 1} is mostly words or empty, and is left out."
    if (footer := sum(not is_comment(row) for _, _, row in parser.words)) > _FOOTER_LINES:
        yield f"The {footer} lines after the table open with words, and are left out."
    if labelled and labelled.left_out:
        yield f"Lines that are not written like the others are left out: {labelled.left_out}."
    if parser.ends_mid_line:
        yield "The last line is cut short, and is left out."
    # A lone word may be the column's name, or may stand for a missing first sample.
    name = "".join(header.names_row)
    if layout.width == layout.first_line == 1 and name and not labels.may_name_channel(name):
        yield f"The first line, {name!r}, is taken as the channel's name and not as a sample."


def _preamble(parser: RowParser) -> list[float]:
    """Return the bare numbers above a table, if the first is its length and unlike any sample.

    In Tektronix's .dat there are four or five, and the second is the sample interval.
    """
    head = parser.numbers[parser.layout.filled[0]][:200]
    lines = parser.rows - head[0]
    if lines in range(1, 6) and len(head) == 200 and head[0] > 10 * np.abs(head[5:]).max():
        return [float(value) for value in head[: int(lines)]]
    return []


def _blank_rows(parser: RowParser) -> tuple[NDArray[np.intp], int]:
    """Return the blank rows to leave out, and how many of them may have stood for samples.

    A spreadsheet saves a blank row as empty cells; three or more in a row are a gap.
    """
    rows = np.concatenate([np.empty(0, np.intp), *parser.blank_rows])
    places = np.flatnonzero(np.diff(rows, prepend=-2) > 1)
    starts, lengths = rows[places], np.diff(places, append=len(rows))
    edges = np.array([0, *parser.headings, parser.rows])
    inside = edges[np.searchsorted(edges, starts)] > starts + lengths
    is_gap = inside & (lengths >= 3) & (parser.layout.width > 1)
    closed_up = int(lengths[inside & ~is_gap].sum())
    is_double_spaced = 3 * closed_up > parser.rows
    return rows[~np.repeat(is_gap, lengths)], 0 if is_double_spaced else closed_up
