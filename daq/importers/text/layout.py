"""Finds the numeric table in the first lines of a text file, by rules that fit every maker."""

import re
from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby, pairwise

from ...errors import CaptureError
from ..columns import check_size
from ..options import AmbiguousFileError
from .cells import BLANKS, CellKind, Notation, is_comment

_SEPARATORS = ("\t", ";", "|", ",", BLANKS)
_DATE = re.compile(r"\d{1,4}([./-])\w{1,3}\1\d{1,4}.*|\d+ [A-Z][a-z]{2,8} \d{4}.*")
_CODES = re.compile(r"[+-]?\d+ [\d .]+")
_FEWEST_ROWS = 24
_ONES = str.maketrans("0123456789", "1" * 10)
_DECIMAL_CHOICES = ("point", "comma")


@dataclass(frozen=True)
class TableLayout:
    notation: Notation
    first_line: int
    """Where the samples begin, from 0."""
    width: int
    """The cells in a usual row, a trailing empty one included."""
    numeric: tuple[int, ...]
    timestamps: tuple[int, ...]
    """Columns of clock times, such as 12:00:00.25."""
    sparse: tuple[int, ...]
    """Columns that are mostly empty in the first lines, and may fill up later."""
    text: tuple[int, ...]
    has_side_header: bool
    """Settings stand beside the first samples rather than above them."""

    @cached_property
    def filled(self) -> tuple[int, ...]:
        return tuple(sorted(self.numeric + self.timestamps))

    @cached_property
    def regular_rows(self) -> re.Pattern[bytes]:
        """Matches a run of lines that have the usual cells, with digits where numbers belong."""
        separator, decimal = map(re.escape, (self.notation.separator, self.notation.decimal))
        number, other, margin = rf'[-+\deE" {decimal}]++(?<=[\d" ])', rf"[^{separator}\r\n]*+", ""
        if self.notation.separator == BLANKS:
            number, other = rf"[-+\deE{decimal}]++(?<=\d)", r"\S++"
            separator, margin = r"[ \t]++", r"[ \t]*+"
        row = separator.join(number if at in self.numeric else other for at in range(self.width))
        # A possessive repeat of the group would match a part of a line before Python 3.11.5.
        return re.compile(rf"(?<![^\r\n])(?:{margin}{row}{margin}(?:\r\n?|\n))+".encode())

    def is_labelled(self, row: list[str]) -> bool:
        """Tell whether a row opens with words, where the rows of samples have none."""
        first = self.filled[0]
        opening = range(first if self.has_side_header else 0, min(first + 1, len(row)))
        return is_comment(row) or any(
            at not in self.text and self.notation.kind(row[at]) == "text" and _is_word(row[at])
            for at in opening
        )


def _is_word(cell: str) -> bool:
    """Exclude misspelt numbers, which must be reported rather than skipped as labels."""
    return bool(_DATE.fullmatch(cell)) or not re.fullmatch(r"\W?\W?\d+[.,\uff0e][\d\WeE]+", cell)


def find_layout(lines: list[str], decimal: str | None) -> TableLayout:
    layout = _layout(lines, _notation(lines, decimal))
    body = [line for line in lines[layout.first_line :][:400] if re.match(r"\W*\d", line)]
    has_commas = layout.width == 1 and any("," in line for line in body)
    if has_commas and decimal != ",":
        is_two = _is_two_columns(lines[: layout.first_line], body)
        if is_two is None and decimal is None:
            raise AmbiguousFileError(
                f"{body[0].strip()[:40]!r} may be one number or two; "
                "give `decimal=comma` for one, or `decimal=point` for two",
                "decimal",
                _DECIMAL_CHOICES,
            )
        if is_two is not False:
            layout = _layout(lines, Notation(",", "."))
    rows = layout.notation.split(body)
    if decimal is None:
        _check_thousands(layout, rows)
    if layout.notation.separator == "," and not any('"' in line or "." in line for line in body):
        _check_commas(rows)
    _check_not_interleaved(layout, layout.notation.split(lines[layout.first_line :][:200]))
    return layout


def _notation(lines: list[str], decimal: str | None) -> Notation:
    """Take the separator and decimal mark under which most of the text is numbers."""
    filled = [line[:2000] for line in lines if line.strip()]
    sample = filled[:: len(filled) // 50 + 1]

    def covered(notation: Notation) -> int:
        # Alone on its line, "258 786" is two converter codes and not a number in thousands.
        rows = (row for row in notation.split(sample) if row[1:] or not _CODES.fullmatch(row[0]))
        cells = [cell for row in rows for cell in row]
        kinds = zip(cells, notation.kinds(cells), strict=True)
        return sum(len(cell) + 1 for cell, kind in kinds if kind in ("number", "stamp"))

    # The separators that the text lacks would all score alike, so the first stands for them.
    text = "".join(sample)
    scores = {
        notation: covered(notation)
        for separator in _SEPARATORS
        if separator in text or "\t" in text or separator == "\t"
        for mark in ([decimal] if decimal else ".,")
        for notation in [Notation(separator, mark, decimal is not None)]
    }
    # Splitting at blanks also finds the numbers in a header's sentences, which raises its score.
    # So the first separator within 10% of the best is taken.
    enough = 0.9 * max(scores.values())
    separator = next(notation.separator for notation, score in scores.items() if score >= enough)
    return max((d for d in scores if d.separator == separator), key=scores.__getitem__)


def _lines_that_matter(lines: list[str], notation: Notation) -> list[str]:
    """Where the lines end in like rows of numbers, keep only enough to outvote those above."""
    # With each digit written as 1, few lines differ. The last may be cut short.
    written = "\n".join(lines[:-1]).translate(_ONES).split("\n")
    distinct = list(set(written))
    kinds = dict(zip(distinct, map(notation.kinds, notation.split(distinct)), strict=True))
    last = kinds[written[-1]]
    if "number" not in last or "text" in last:
        return lines
    unlike = {form for form in distinct if kinds[form] != last}
    above = max((at + 1 for at, form in enumerate(written) if form in unlike), default=0)
    return lines[: 4 * above + _FEWEST_ROWS]


def _layout(lines: list[str], notation: Notation) -> TableLayout:
    rows = notation.split(_lines_that_matter(lines, notation))
    kinds = [[] if is_comment(row) else notation.kinds(row) for row in rows]
    body = _body(kinds)
    width = Counter(len(row) for row in body).most_common(1)[0][0]
    check_size(width)
    columns: dict[str, list[int]] = {"number": [], "stamp": [], "text": [], "sparse": []}
    for at in range(max(width, min(max(map(len, body)), width + 8))):
        count = Counter(row[at] for row in body if at < len(row))
        values = count["number"] + count["missing"]
        if count["stamp"] * 2 > len(body):
            columns["stamp"].append(at)
        elif count["text"] > count["number"] and (count["text"] + values) * 2 > len(body):
            columns["text"].append(at)
        else:
            columns["number" if values * 2 > len(body) else "sparse"].append(at)
    numeric, timestamps, text, sparse = (tuple(found) for found in columns.values())
    if not numeric:
        raise NoTableError
    margin = [at for at in sparse if at < min(numeric + timestamps)]
    has_side_header = len(margin) >= 2 and any(
        row[:1] == ["text"] and all(row[at : at + 1] == ["number"] for at in numeric)
        for row in kinds
    )
    layout = TableLayout(
        notation,
        0,
        width,
        numeric,
        timestamps,
        () if has_side_header else sparse,
        text,
        has_side_header,
    )
    layout = replace(layout, first_line=_first_line(layout, rows, kinds))
    _check_text_columns(layout, rows)
    return layout


def _body(kinds: list[list[CellKind]]) -> list[list[CellKind]]:
    """Pick the rows that are typical of the samples. In a header, rows open with a word."""
    numbered = [row for row in kinds if "number" in row]
    if not numbered:
        raise NoTableError
    plain = [row for row in numbered if _opening(row) != "text"]
    labelled_runs = groupby(filter(None, kinds), lambda row: "number" in row and _opening(row))
    longest = max((len(list(run)) for key, run in labelled_runs if key == "text"), default=0)
    if plain and longest <= max(len(plain), 50 if len(plain) > 1 else 5):
        return plain
    if longest < 3:
        raise NoTableError
    return [row for row in numbered if _opening(row) == "text"]


def _opening(row: list[CellKind]) -> CellKind:
    return next(kind for kind in row if kind != "blank")


class NoTableError(CaptureError):
    def __init__(self, where: str = "it", remedy: str = "save it with a column a channel") -> None:
        super().__init__(f"no table of numbers was found in {where}; {remedy}")


def _first_line(layout: TableLayout, rows: list[list[str]], kinds: list[list[CellKind]]) -> int:
    """Find the first run of sample rows; a line or two of numbers in a header is not one."""

    def holds_samples(at: int) -> bool:
        found = {kinds[at][column] for column in layout.filled if column < len(kinds[at])}
        valued = "number" in found or "stamp" in found or found == {"missing"}
        valued |= found == {"text"} and len(layout.filled) == 1
        is_rule = not "".join(rows[at]).strip("-")
        return valued and not is_rule and not layout.is_labelled(rows[at])

    used = [at for at, row in enumerate(rows) if any(row) and not is_comment(row)]
    found = [list(run) for holds, run in groupby(used, holds_samples) if holds]
    if not found:
        raise NoTableError
    run = next(run for run in found if len(run) >= min(3, max(map(len, found))))
    first = rows[run[0]]
    if run[0] and _is_mistyped_sample(layout, rows[run[0] - 1], is_first=run[0] == 1):
        raise unreadable_cell(run[0], rows[run[0] - 1][layout.filled[0]])
    is_title = len(first) <= layout.filled[-1] and len(first) < len(layout.filled) * 0.6
    if len(run) > 2 and (is_title or _numbers_columns(layout, [rows[at] for at in run[:20]])):
        return run[1]
    return run[0]


def _is_mistyped_sample(layout: TableLayout, row: list[str], *, is_first: bool) -> bool:
    """A row such as "ca. 0.5,1.2" would otherwise pass for the last line of the header."""
    first, *others = (row[at] if at < len(row) else "" for at in layout.filled)
    numbers = [layout.notation.kind(cell) == "number" for cell in others]
    # In a single column, it counts as a sample only on the first line; lower, it may be a setting.
    is_sample = all(numbers) if numbers else is_first and not re.search("[:=#%]", first)
    return bool(re.search(r"\s-?\d+[.,]\d+$", first) and is_sample)


def _numbers_columns(layout: TableLayout, rows: list[list[str]]) -> bool:
    """Recognise the heading 0,1 or ,0,1 that a table without names gets."""
    heading = rows[0][1:] if rows[0][:1] == [""] else rows[0]
    counting = [str(at) for at in range(len(heading) + 1)]
    if heading not in (counting[1:], counting[:-1]):
        return False
    firsts = [float(layout.notation.number(row[0]) or "nan") for row in rows]
    if len(heading) < len(rows[0]):
        return 0 in layout.numeric
    whole = all(value.is_integer() for value in firsts)
    return len(heading) > 1 and not whole and not all(a <= b for a, b in pairwise(firsts))


def _check_text_columns(layout: TableLayout, rows: list[list[str]]) -> None:
    """A column of words may be left out; one of numbers that we cannot read may not."""
    for at in layout.text:
        cells = [(n, row[at]) for n, row in enumerate(rows) if n >= layout.first_line and row[at:]]
        unread = [
            (n, cell)
            for n, cell in cells
            if re.match(r"[+\-−$€(]?[.,]?\d", cell)
            and layout.notation.kind(cell) == "text"
            and not _DATE.fullmatch(cell)
        ]
        if len(unread) * 4 > len(cells):
            raise unreadable_cell(unread[0][0] + 1, unread[0][1])


def _check_not_interleaved(layout: TableLayout, rows: list[list[str]]) -> None:
    """A table with a row for each channel at each time would be read as one jagged signal."""
    columns = list(zip(*filter(any, rows[:-1]), strict=False))
    for at, cells in enumerate(columns):
        period = len(set(cells))
        if not 1 < period <= len(cells) // 4 or cells[period:] != cells[:-period]:
            continue
        firsts, lasts = columns[0][::period], columns[0][period - 1 :: period]
        if at in layout.text or (firsts[: len(lasts)] == lasts and len(set(lasts)) > 1):
            raise CaptureError(
                f"its rows take turns between {', '.join(cells[:period])[:40]}; "
                "save it with a column a channel and a row a sample"
            )


def unreadable_cell(line: int, cell: str) -> CaptureError:
    if re.fullmatch(r"[+-]?[\d.,]+([eE][+-]?\d+)?", cell):
        return AmbiguousFileError(
            f"line {line}: {cell[:40]!r} does not fit the decimal mark of the other numbers; "
            "mend the cell, or name the mark with `decimal`",
            "decimal",
            _DECIMAL_CHOICES,
        )
    return CaptureError(f"line {line}: {cell[:40]!r} is not a plain number; mend or empty the cell")


def _is_two_columns(header: list[str], body: list[str]) -> bool | None:
    """Lines such as 12,5 hold either one number or two. `None` means that nothing tells."""
    pairs = [line.strip().split(",") for line in body]
    if any(re.search(r"\d,[\s+-]|^0\d+,", line.strip()) for line in body):
        return True
    if any(re.search(r'"|,0\d|^\s*-0,|[eE]', line) for line in body):
        return False
    # If these were decimals, about one in ten would have had a zero after the comma.
    halves = zip(*(pair for pair in pairs if pair[1:]), strict=False)
    if len(set(body)) >= 100 and all(len(set(half)) >= 20 for half in halves):
        return True
    if min(map(len, pairs)) < 2:
        return False
    if heading := [line for line in header if line.strip()][-1:]:
        # One comma in the heading means two columns, unless the heading may be a title.
        fractions = {pair[1] for pair in pairs}
        widths = {len(fraction) for fraction in fractions}
        is_title = ", " in heading[0] or widths == {1}
        if heading[0].count(",") != 1 or not (is_title and len(widths) == 1 < len(fractions) - 1):
            return heading[0].count(",") == 1
    if len(pairs) > 2 and all(
        a[0].isdecimal() and b[0] == str(int(a[0]) + 1) for a, b in pairwise(pairs)
    ):
        return True
    return None


def _check_thousands(layout: TableLayout, rows: list[list[str]]) -> None:
    """In a column that also holds 987, the cell 1,234 may be 1234 rather than 1.234."""
    for at in layout.numeric:
        cells = [row[at].lstrip("+-") for row in rows if at < len(row)]
        marked = [cell for cell in cells if layout.notation.decimal in cell]
        grouped = marked and all(re.fullmatch(r"[1-9]\d?[.,]\d{3}", cell) for cell in marked)
        if grouped and any(re.fullmatch(r"[1-9]\d\d", cell) for cell in cells):
            raise AmbiguousFileError(
                f"the mark in {marked[0]!r} may be decimal or may group thousands; "
                "name the decimal mark with `decimal=point` or `decimal=comma`",
                "decimal",
                _DECIMAL_CHOICES,
            )


def _check_commas(rows: list[list[str]]) -> None:
    """Refuse cells such as "-0" or "05", which are decimals that were split at their comma."""
    for whole, fraction in pairwise(zip(*rows, strict=False)):
        padded = [any(re.fullmatch(r"0\d+", cell) for cell in cells) for cells in (whole, fraction)]
        halved = all(map(str.isdecimal, fraction)) and (padded == [False, True] or "-0" in whole)
        if halved and len(rows[0]) > 2 and all(re.fullmatch(r"[+-]?\d+", cell) for cell in whole):
            raise CaptureError(
                f"in {','.join(rows[0])[:40]!r} commas both separate the columns and mark "
                "decimals; export it again with semicolons or tabs between the columns"
            )
