"""Finds the names and units of a text table's columns in the lines above it."""

import re
from dataclasses import dataclass

from ...errors import CaptureError
from .. import labels
from .cells import BLANKS, is_comment
from .layout import TableLayout
from .settings import Settings

_SIDE_HEADER_ROWS = 40
_NOT_CHANNELS = ("comment", "comments", "start", "increment")
_HEADER_ENDS = ("data", "waveformdata", "endofheader")


@dataclass(frozen=True, slots=True)
class Header:
    names: dict[int, str]
    units: dict[int, str]
    """By the column's place in the row."""
    names_row: list[str]
    settings: Settings
    """Every row above the samples, and the cells beside them."""

    def holds_channel(self, at: int) -> bool:
        return labels.plain(self.names.get(at, "")) not in _NOT_CHANNELS


def read_header(lines: list[str], layout: TableLayout) -> Header:
    above = [line for line in lines[: layout.first_line] if re.search(r"[^\s,;|=#*_\"-]", line)]
    rows = layout.notation.split(above)
    if layout.has_side_header:
        beside = layout.notation.split(lines[layout.first_line :][:_SIDE_HEADER_ROWS])
        rows += [[c for at, c in enumerate(row) if at not in layout.filled] for row in beside]

    # Remarks may stand between the names and the samples.
    is_closed = _ends_in_settings(rows[: len(above)], layout)
    candidates = [] if is_closed else [_label_cells(line, layout) for line in above[:-7:-1]]
    found = [cells for cells in candidates if cells]
    names, units = (found[0] if found else []), []
    if found and _is_unit_row(found[0], found[1:2], layout):
        names, units = (found[1] if found[1:] else []), found[0]
    if names and not (units or _is_name_row(names, layout)):
        names = []
    if layout.width == 1 and names and not units and _is_title(names[0], lines, layout):
        names = []
    if above and not (names or is_closed):
        _check_not_halved(above[-1], lines[layout.first_line], layout)

    name_of, unit_of = {}, {at: labels.unit_symbol(unit) for at, unit in enumerate(units) if unit}
    for at, label in enumerate(names):
        name, unit = labels.name_and_unit(label)
        # Beside another unit in the row below, brackets are part of the name.
        name_of[at] = name if unit and unit_of.setdefault(at, unit) == unit else label.strip()[:200]
    # In a lone row such as "Second,Volt" the units are the only names that there are.
    if units and not names:
        name_of = {at: unit for at, unit in enumerate(units) if unit[:1] not in "(["}
    settings = Settings(rows, layout.notation)
    # A row of units among the settings may have a cell over each column, some of them empty.
    stated = settings.row(*labels.UNIT_KEYS)
    signals = [at for at in layout.numeric if not _may_be_time(name_of.get(at, ""))]
    if signals and signals[0] and len(stated) > signals[-1] and stated.count(stated[0]) == 1:
        unit_of = {at: labels.unit_symbol(stated[at]) for at in signals} | unit_of
    return Header(name_of, unit_of, names, settings)


def _is_title(label: str, lines: list[str], layout: TableLayout) -> bool:
    """Above a single column, only its words and an empty row tell a title from a name."""
    is_set_off = not lines[layout.first_line - 1].strip('" \t')
    return (is_set_off or " " in label) and not labels.may_name_channel(label)


def _may_be_time(name: str) -> bool:
    return labels.may_name_time(name) or labels.is_counter_name(name)


def _ends_in_settings(rows: list[list[str]], layout: TableLayout) -> bool:
    """Tell whether the header has no row of names, since it ends in a mark or in settings."""
    keys = [labels.plain("".join(row[:1])) for row in rows]
    # If the samples leave the first column empty, its cells label rows of settings.
    is_labelled = 0 in layout.sparse and any(key in labels.NAME_KEYS for key in keys[:-2])
    return len(keys) > 1 and (keys[-1] in _HEADER_ENDS or is_labelled)


def _label_cells(line: str, layout: TableLayout) -> list[str]:
    """Split a line into a label for each column, or give nothing if it has too few."""
    bare = re.sub(r"^\s*(#+|%|//)\s*(?=[^\s,;])", "", line)
    remark = bare != line
    needed = layout.filled[-1] + 1
    if layout.notation.separator != BLANKS:
        cells = layout.notation.split([bare])[0]
        labelled = [at for at in layout.filled if at < len(cells) and cells[at]]
        if len(labelled) >= min(2, len(layout.filled)) or labelled == list(layout.filled[1:]) != []:
            is_setting = len(layout.filled) == 1 and re.search(r"[:=`]|[,;]\s*[\d.]", cells[0])
            return (
                []
                if is_setting or cells[0].endswith((":", "="))
                else [c.lstrip("'") for c in cells]
            )
        if labelled and labels.is_unit(labels.unit_symbol(cells[labelled[0]])):
            return cells
        if not remark:
            return []
    if re.search(r":(\s|$)|=", bare):
        return []
    for pattern in (r"\s*\t\s*|\s{2,}", r"\s*[,;]\s*", r"\s+(?![(\[]|(?:\d+|[mun]?s)\b)", r"\s+"):
        cells = [cell.strip('"') for cell in re.split(pattern, bare.strip())]
        if len(cells) in (needed, layout.width):
            return cells
    quoted = layout.notation.split([bare])[0]
    return quoted if len(quoted) == layout.width and '"' in bare else []


def _is_unit_row(cells: list[str], above: list[list[str]], layout: TableLayout) -> bool:
    used = [cells[at] for at in layout.filled if at < len(cells) and cells[at]]
    bracketed = sum(cell[0] in "([" and cell[-1] in ")]" for cell in used)
    known = sum(labels.is_unit(cell) or not labels.unit_symbol(cell) for cell in used)
    if not (above and _is_name_row(above[0], layout)):
        return bracketed == len(used) or (known == len(used) and max(map(len, used)) > 1)
    opens_with_time = labels.seconds_in(used[0]) or used[0].lower() == "sequence"
    if opens_with_time and labels.may_name_time("".join(above[0][layout.filled[0] :][:1])):
        return True
    return 2 * bracketed >= len(used) or 2 * known > len(used)


def _is_name_row(cells: list[str], layout: TableLayout) -> bool:
    """Channels may be called 1 and 2, but only beside the name of a time column."""
    used = [cells[at] for at in layout.filled if at < len(cells) and cells[at]]
    numbers = [cell for cell in used if layout.notation.kind(cell) in ("number", "stamp")]
    if not all(cell.isdecimal() and len(cell) < 3 for cell in numbers) or is_comment(cells[1:]):
        return False
    first = labels.name_and_unit(used[0])[0] if used else ""
    return not numbers or len(numbers) == len(used) or labels.may_name_time(first)


def _check_not_halved(header: str, first_row: str, layout: TableLayout) -> None:
    names = header.strip(", ").count(",") + 1
    if (
        layout.notation.separator == ","
        and "." not in first_row
        and 2 * names == len(layout.numeric) > 2
    ):
        raise CaptureError(
            f"it names {names} columns and has {2 * names}, so commas seem both to separate the "
            "columns and to mark decimals; export it again with semicolons or tabs"
        )
