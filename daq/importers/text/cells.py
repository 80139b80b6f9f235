"""Splits lines of text into cells, and says what a cell holds."""

import csv
import re
from collections.abc import Iterable
from functools import lru_cache
from typing import Literal, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

CellKind: TypeAlias = Literal["blank", "number", "missing", "stamp", "text"]

BLANKS = " "
"""As a separator: any run of spaces and tabs."""
COMMENT_MARKS = ("#", "%", "//", "!", "*")

# Over-range and no-value marks of instruments, spreadsheets and C libraries.
_MISSING = re.compile(
    r"(?i)[+-]?(nan(\(ind\))?|inf(inity)?|∞|1\.#(inf|ind|qnan)0*|over(load|range)?|ovl?d?|ol|ovf)"
    r"|n[/.]?a\.?|k\.a\.|null|none|missing|err(or)?|tbd|-{1,4}|[–—?]|#(n/[abd]|nv|(?-i:[A-Z¡/0]+[!?]))"
)
# Excel saves a clock time that has decimals without its hour, as 59:01.5.
TIMESTAMP_PATTERN = (
    r"(?:[\d./-]{6,10}[T ,_]+)?(?:(\d\d?):|(?=\d\d:\d\d[.,]\d$))(\d\d):(\d\d(?:[.,]\d+|:\d{3})?)"
    r" ?([AaPp][Mm])?(?:Z|[+-][\d:]{2,5})?"
)
TIMESTAMP = re.compile(TIMESTAMP_PATTERN)
_NUMBER = r"[+-]?(?:\d+(?:{0}\d*)?|{0}\d+)(?:[eE][+-]?\d+)?"
_NUMBERS = {mark: re.compile(_NUMBER.format(re.escape(mark)), re.ASCII) for mark in ".,"}
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}([.,' \u00a0\u202f\u2019])\d{3}(?:\1\d{3})*([.,]\d+)?")


class Converted(NamedTuple):
    """A run of one column's cells. An empty one is NaN, and `empty` marks it."""

    numbers: NDArray[np.float64]
    empty: NDArray[np.bool_] | None = None


class Notation(NamedTuple):
    separator: str
    decimal: str
    decimal_is_certain: bool = False
    """The user named it, so that the other mark can only group thousands."""

    def split(self, lines: Iterable[str]) -> list[list[str]]:
        """Give each line its cells; an open quote never swallows the lines after it."""
        return [[cell.strip() for cell in self._cells(line)] for line in lines]

    def _cells(self, line: str) -> list[str]:
        if '"' not in line:
            return line.split(None if self.separator == BLANKS else self.separator)
        line = line.replace("\t", " ").strip() if self.separator == BLANKS else line
        return next(csv.reader([line], delimiter=self.separator, skipinitialspace=True), [])

    def number(self, cell: str) -> str | None:
        """Respell a number as programs write it, or give `None` for what is no number."""
        if not _NUMBERS[self.decimal].fullmatch(cell) or cell[-1] == ",":
            cell = cell.replace("−", "-").lstrip("'")
            if (grouped := _GROUPED.fullmatch(cell)) and grouped[1] != self.decimal:
                if grouped[1] in ".," and not (grouped[2] or self.decimal_is_certain):
                    return None
                cell = cell.replace(grouped[1], "")
            cell = re.sub(r"(?<=\d)[dD](?=[+-]\d)", "e", cell)
            if not _NUMBERS[self.decimal].fullmatch(cell) or cell[-1] == ",":
                return None
        return cell.replace(",", ".")

    def kind(self, cell: str) -> CellKind:
        if not cell:
            return "blank"
        if self.number(cell) is not None:
            return "number"
        if _MISSING.fullmatch(cell):
            return "missing"
        return "stamp" if TIMESTAMP.fullmatch(cell) else "text"

    def kinds(self, row: list[str]) -> list[CellKind]:
        return [_kind(self, cell) for cell in row]


_kind = lru_cache(maxsize=4096)(Notation.kind)


def seconds_of_day(stamp: str) -> float | None:
    """Read the time of day alone: dates are ambiguous, and the sample interval needs none."""
    if not (found := TIMESTAMP.fullmatch(stamp)):
        return None
    hours = int(found[1] or 0)
    if found[4]:
        hours = hours % 12 + 12 * (found[4].lower() == "pm")
    return hours * 3600 + int(found[2]) * 60 + float(re.sub("[,:]", ".", found[3]))


def is_cut_short(cell: str, above: list[str]) -> bool:
    """Tell whether a number lacks the last of the digits that all above it are written with."""
    for ending in (r"[.,eE].*", r"[eE].*"):
        forms = [re.sub(r"\d", "0", "".join(re.findall(ending, c))) for c in (cell, *above)]
        own, *usual = (form.replace("-", "+") for form in forms)
        if (
            len(usual) >= 30
            and len(set(usual)) == 1
            and usual[0].startswith(own)
            and usual[0] != own
        ):
            return True
    return False


def is_comment(row: list[str]) -> bool:
    return bool(row) and row[0].startswith(COMMENT_MARKS) and not _MISSING.fullmatch(row[0])


def split_lines(text: str) -> list[str]:
    """Split at the three kinds of line end, and not at form feeds as `splitlines` would."""
    return text.replace("\r\n", "\n").replace("\r", "\n").split("\n")
