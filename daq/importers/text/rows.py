"""Converts the rows of a text table: a chunk at a time, and row by row where that fails."""

import os
import sys
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from ...errors import CaptureError
from ..columns import HELD_BYTES, Spool
from .cells import BLANKS, Converted, is_comment, seconds_of_day, split_lines
from .header import Header
from .layout import TableLayout, unreadable_cell
from .settings import Settings

# Between odd rows, fewer regular ones than this are quicker taken row by row.
_SHORTEST_RUN_BYTES = 1024
# Each holds two chunks in memory, and more would only wait for the disk.
_MOST_THREADS = 4
# These may be in every other row. Arrow's spellings are as long, so offsets hold.
_RESPELLED = {"∞".encode(): b"inf", b"#N/A": b" nan", b"N/A": b"nan"}
# Compiled code is three times as fast as Arrow. So much text in one process repays loading numba;
# once numba is loaded, a file of the second size repays loading the kernel.
_REPAYS_NUMBA_BYTES = 2**26
_REPAYS_KERNEL_BYTES = 2**19


@dataclass
class RowParser:
    """Takes a table's bytes in order, in chunks of whole lines."""

    layout: TableLayout
    header: Header
    encoding: str
    line_at: Callable[[int], int]
    """Gives the line number of a byte offset. It is slow, and only messages need it."""
    file_bytes: int
    bytes_in_all_files: ClassVar[int] = 0
    rows: int = 0
    filled_cells: Counter[int] = field(default_factory=Counter)
    blank_rows: list[NDArray[np.intp]] = field(default_factory=list)
    """Rows that have separators and nothing else."""
    headings: dict[int, Settings] = field(default_factory=dict)
    """The words that stand between samples, by the row that follows them."""
    ends_mid_line: bool = False
    columns_with_words: set[int] = field(default_factory=set)
    """Sparse columns in which words turned up."""
    words: list[tuple[int, int, list[str]]] = field(default_factory=list)
    """The lines of words since the last samples: chunk offset, line in it, cells."""

    @cached_property
    def columns(self) -> list[int]:
        named = {at for at, name in self.header.names.items() if name}
        sparse = (at for at in self.layout.sparse if at < self.layout.width or at in named)
        sparse = (at for at in sparse if self.header.holds_channel(at))
        return sorted([*self.layout.filled, *sparse])

    @cached_property
    def numbers(self) -> dict[int, Spool]:
        """Each column's numbers. An empty cell is NaN."""
        held_bytes = min(HELD_BYTES, 8 * self.file_bytes) // len(self.columns)
        return {at: Spool(held_bytes=held_bytes) for at in self.columns}

    def read(self, chunks: Iterator[tuple[int, memoryview, bool]]) -> None:
        """Take each chunk with its offset, and whether it is the last."""
        RowParser.bytes_in_all_files += self.file_bytes
        threads = min(os.cpu_count() or 1, _MOST_THREADS)
        with ThreadPoolExecutor(threads, "twinscope-text") as pool:
            while batch := list(islice(chunks, 2 * threads)):
                each = pool.map if len(batch) > 1 else map
                converted = each(self._convert, [data for _, data, _ in batch])
                for chunk, columns in zip(batch, converted, strict=True):
                    self._take(*chunk, columns)

    def _take(
        self, offset: int, data: memoryview, is_last: bool, converted: list[Converted] | None
    ) -> None:
        if converted is not None:
            return self._add(converted)
        whole, start = bytes(data), 0
        for mark, spelling in _RESPELLED.items():
            if mark in whole:
                data = memoryview(whole.replace(mark, spelling))
                return self._take(offset, data, is_last, self._convert(data))
        for run in self.layout.regular_rows.finditer(whole):
            if len(run[0]) > _SHORTEST_RUN_BYTES and (found := self._convert(memoryview(run[0]))):
                self._take_singly(whole[start : run.start()], offset + start, is_last=False)
                self._add(found)
                start = run.end()
        return self._take_singly(whole[start:], offset + start, is_last=is_last)

    def _add(self, converted: list[Converted]) -> None:
        if any(empty is None or not empty.all() for _, empty in converted):
            self._judge_words(self.rows)
        self._store(converted)

    def _store(self, converted: list[Converted]) -> None:
        for at, (numbers, empty) in zip(self.columns, converted, strict=True):
            self.numbers[at].append(numbers)
            self.filled_cells[at] += len(numbers) if empty is None else int(np.sum(~empty))
        empties = [empty for _, empty in converted if empty is not None]
        if len(empties) == len(converted):
            self.blank_rows.append(self.rows + np.flatnonzero(np.all(empties, axis=0)))
        self.rows += len(converted[0].numbers)

    def _convert(self, data: memoryview) -> list[Converted] | None:
        """Return the columns, or `None` if the chunk must be taken row by row."""
        layout = self.layout
        if layout.timestamps:
            if self.file_bytes < _REPAYS_KERNEL_BYTES:
                return None  # Row by row is quicker than loading Arrow's text functions.
        elif self.file_bytes >= _REPAYS_KERNEL_BYTES and (
            "numba" in sys.modules or self.bytes_in_all_files >= _REPAYS_NUMBA_BYTES
        ):
            from .plain_rows import plain_rows

            width = max(layout.width, layout.filled[-1] + 1)
            is_number = [at in layout.numeric for at in range(width)]
            separator, decimal, _ = layout.notation
            if (numbers := plain_rows(data, separator, decimal, is_number)) is not None:
                filled = dict(zip(layout.numeric, map(Converted, numbers), strict=True))
                rows = numbers.shape[1]
                return [
                    filled.get(at) or Converted(np.full(rows, np.nan), np.ones(rows, bool))
                    for at in self.columns
                ]
        from .arrow_rows import arrow_rows

        return arrow_rows(data, layout, self.columns)

    def _take_singly(self, data: bytes, offset: int, *, is_last: bool) -> None:
        layout, columns, text = self.layout, self.columns, data.decode(self.encoding, "replace")
        lines = split_lines(text.replace("\0", "").replace("\x1a", ""))
        rows = layout.notation.split(lines)
        tidy: list[list[str | None]] = []
        for line, row in enumerate(rows):
            if len(row) < 2 and not lines[line].strip():
                tidy += [[""] * len(columns)] * (layout.width == 1 and line < len(rows) - 1)
                continue
            cells = [self._cell(at, row[at]) if at < len(row) else "" for at in columns]
            if (None in cells or cells[0] == "" or layout.filled[0]) and layout.is_labelled(row):
                if not is_comment(row) or Settings([row], layout.notation).describe_samples():
                    self.words.append((offset, line, row))
                continue
            is_short = len(row) <= layout.filled[-1]
            if is_last and line == len(rows) - 1 and (is_short or None in cells):
                self.ends_mid_line = True
                continue
            if None in cells:
                raise unreadable_cell(self.line_at(offset) + line, row[columns[cells.index(None)]])
            if len(row) > layout.width and self._overflows(row):
                raise CaptureError(
                    f"line {self.line_at(offset) + line} has {len(row)} cells where the others "
                    f"have {layout.width}; mend or remove that line"
                )
            if layout.notation.separator == BLANKS and is_short:
                cells = ["nan"] * len(cells)  # Blanks do not show which cell is the empty one.
            if any(cells):
                self._judge_words(self.rows + len(tidy))
            tidy.append(cells if any(cells) or layout.width > 1 else ["nan"] * len(cells))
        if tidy:
            self._store([_converted(column) for column in zip(*tidy, strict=True)])

    def _cell(self, at: int, cell: str) -> str | None:
        """Respell a cell for `float`, or give `None` if it is unreadable."""
        if not cell:
            return ""
        if at in self.layout.timestamps:
            if (seconds := seconds_of_day(cell)) is not None:
                return repr(seconds)
        elif (number := self.layout.notation.number(cell)) is not None:
            return number
        if self.layout.notation.kind(cell) == "missing":
            return "nan"
        if at > self.layout.filled[0] and at in self.layout.sparse:
            self.columns_with_words.add(at)
            return ""
        return None

    def _overflows(self, row: list[str]) -> bool:
        """Numbers after the last column mean a shifted row; words there are a remark."""
        layout = self.layout
        if layout.has_side_header or layout.text or not self.header.holds_channel(layout.width):
            return False
        return (
            layout.notation.kind(row[layout.width]) == "number" and layout.width not in self.columns
        )

    def _judge_words(self, row_index: int) -> None:
        """Samples follow the pending lines of words, so those are a heading or a fault."""
        if not self.words:
            return
        words, self.words = self.words, []
        names, top = self.header.names_row, self.header.settings.rows
        first = self.layout.filled[0]
        for offset, line, row in words:
            if names[:1] == row[:1] and row not in top and any(row[first + 1 :]):
                raise CaptureError(
                    f"a table with other columns starts at line {self.line_at(offset) + line}; "
                    "save each table in a file of its own"
                )
        offset, line, row = words[0]
        if len(words) == 1 and row not in top and not is_comment(row):
            kinds = [self.layout.notation.kind(cell) for cell in row]
            if "number" in kinds or len(self.layout.filled) == 1:
                raise unreadable_cell(self.line_at(offset) + line, row[kinds.index("text")])
        if row_index:
            self.headings[row_index] = Settings([row for _, _, row in words], self.layout.notation)


def _converted(cells: Sequence[str | None]) -> Converted:
    numbers = np.array([float(cell or "nan") for cell in cells])
    return Converted(numbers, np.array([not cell for cell in cells]))
