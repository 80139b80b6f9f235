"""Reads the settings that stand above, beside or between the rows of a text file's table."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from .. import labels
from .cells import BLANKS, Notation, seconds_of_day

_NUMBER_SETTING = re.compile(
    r"(?P<key>[A-Za-z](?:0|[A-Za-z_/ ]{0,30}?)) *(?:[(\[](?P<key_unit>[^)\]]{1,10})[)\]])?"
    r"[ :=\t,;]+(?:[A-Za-z]+\d+: ?)?(?P<value>[+-]?(?>(?:\d+(?:[.,]\d*)?|\.\d+)(?:[eE][+-]?\d+)?))"
    r"(?![:./-]\d)(?P<thousands>[\t ,']\d{3}(?![\d.]))? *\(?(?P<unit>[A-Za-zµμ/]*)"
)
_IN_ONE_CELL = re.compile(r"\W*([^\W\d][^:=,;]*?)\s*[:=,;]+\s*(\S.*)")
_CHANNEL_TITLE = re.compile(r"(?i)\W*((?:ch|channel|kanal) ?(?:\d\d?|[a-h]))\W*")
# These have a cell over each channel. After others, "20,000" may be one number.
_LISTED_KEYS = ("deltax", "x0", "xinc", "xorg", "hresolution", "hoffset", "yunitlabel")


@dataclass(frozen=True)
class Settings:
    rows: list[list[str]]
    notation: Notation

    @cached_property
    def _cells(self) -> list[list[str]]:
        """Give a label its own cell, also where it was written as "#CHANNEL:CH1"."""
        found = []
        for row in filter(None, self.rows):
            first, *rest = [" ".join(row)] if self.notation.separator == BLANKS else row
            if title := not any(rest) and _CHANNEL_TITLE.fullmatch(first):
                found.append(["channel", title[1]])
            else:
                split = _IN_ONE_CELL.fullmatch(first[:200])
                found.append([*split.groups(), *rest] if split else row)
        return found

    @cached_property
    def keys(self) -> set[str]:
        return {labels.plain(row[0]) for row in self._cells}

    def row(self, *keys: str) -> list[str]:
        """Return the row nearest to the samples that opens with one of the labels."""
        return next((row for row in self._cells[::-1] if labels.plain(row[0]) in keys), [])

    def values(self, *keys: str) -> tuple[str, ...]:
        """Return the cells that follow a label, as "Source" is followed by "CH1"."""
        row = self.row(*keys)
        places = [at for at, cell in enumerate(row[:-1]) if labels.plain(cell) in keys]
        if len(places) > 1:
            return tuple(row[at + 1] for at in places)
        return tuple(cell.rpartition(":")[2].strip() for cell in row[1:] if cell)

    def channel_names(self) -> tuple[str, ...]:
        """Return names that stand among the settings; Keysight's head them, with no label."""
        top = self.rows[0] if self.rows else []
        names = self.values(*labels.NAME_KEYS)
        # "Source: CH1" names a channel, and "Source: Lab 2" does not.
        if names == self.values("source") and not any(map(labels.may_name_channel, names)):
            names = ()
        return names or tuple(top[1:] if top[:1] == [""] else ())

    def units(self) -> tuple[str, ...]:
        """Return the units that go to the channels in order, or the one that goes to all."""
        keys = (key for key in labels.UNIT_KEYS if key not in _LISTED_KEYS)
        return tuple(map(labels.unit_symbol, self.values(*keys)))

    def intervals_s(self) -> tuple[float, ...]:
        return self._numbers(labels.stated_interval)

    def resolutions(self) -> tuple[float, ...]:
        return self._numbers(labels.stated_resolution)

    def starts_s(self) -> tuple[float, ...]:
        """LabVIEW counts each channel's start from a time of day."""
        starts_s = self._numbers(labels.stated_start)
        row = next((row for row in reversed(self.rows) if row[:1] == ["Time"]), [])
        clocks = [seconds_of_day(cell) for cell in row[1:] if cell]
        if "x0" not in self.keys or None in clocks or len(clocks) != len(starts_s):
            return starts_s
        return tuple((clock or 0) + start for clock, start in zip(clocks, starts_s, strict=True))

    def describe_samples(self) -> bool:
        return bool(self.values(*labels.NAME_KEYS) or self.units() or self.intervals_s())

    def _numbers(self, meaning: labels.Meaning) -> tuple[float, ...]:
        """Return the first statement that has the meaning, with a value a channel."""
        for above, row in zip([[], *self.rows], self.rows, strict=False):
            lines = [(" " if self.notation.separator == BLANKS else "\t").join(row)]
            # Rigol and SignalExpress put the value under its label.
            for label, cell in zip(above, row, strict=False):
                if self.notation.kind(cell) == "number" and meaning(label, 1, ""):
                    lines = [f"{label}\t{cell}"]
            if row and labels.plain(row[0]) in _LISTED_KEYS:
                lines = [f"{row[0]}\t{cell}" for cell in row[1:]] or lines
            if found := tuple(n for line in lines for n in self._stated(line[:1000], meaning)):
                return found
        return ()

    def _stated(self, line: str, meaning: labels.Meaning) -> Iterator[float]:
        first_key = None
        for found in _NUMBER_SETTING.finditer(line):
            value, unit = found["value"], found["unit"] or found["key_unit"] or ""
            # "Rate: 20,000" is left unread rather than read as 20.
            if re.fullmatch(r"[1-9]\d{0,2}", value) and found["thousands"]:
                continue
            if (
                re.fullmatch(r"[1-9]\d{0,2}[.,]\d{3}", value)
                and "," in value + self.notation.decimal
            ):
                continue
            after = "".join(line[found.end() :].split("\t")[1:2])
            if not unit and (labels.seconds_in(after) or after.lower().endswith("hz")):
                unit = after
            for key in (found["key"], " ".join(found["key"].split()[-2:])):
                number = meaning(key, float(value.replace(",", ".")), unit)
                if number is not None and key == (first_key := first_key or key):
                    yield number
                    break
