"""Gives couplings to files that do not state them: from their names, a table or a list."""

import csv
import math
import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import TypeAlias

from ...daq import Capture
from ...daq.coupling import QUANTITY_KEY, coupling_label
from ...daq.storage.load import files_of
from ...hardware.values import parse_resistance

Given: TypeAlias = str | PathLike[str] | Sequence[str | float] | Mapping[str, str | float] | None
"""The word "names"; a table's path; a value for each file, in order or by name; or `None`."""

TABLE_NAME = "couplings.csv"
"""A table of this name among the files is read as their couplings."""
_MOST_TABLE_BYTES = 20_000_000

_RESISTOR_IN_NAME = re.compile(
    r"""(?<![^\W_])(?<!\d[.,])
    (?P<mark>(?:r(?:c|sel)?)[ _=-]?)?
    (?P<value>open|\d+(?-i:[kKMR])\d{1,3}|\d+(?:[.,]\d+)?\ ?(?:(?-i:[kKMR])|(?=\ ?(?:ohm|Ω)))
        |(?(mark)[1-9]\d{3,6}|(?!)))
    (?P<unit>\ ?(?:ohms?|Ω))?(?![^\W_]|[.,]\d)""",
    re.IGNORECASE | re.VERBOSE,
)
# Beside one of these words, "100k" counts something else.
_NOT_OHMS_BEFORE = re.compile(r"(?<![^\W_])(fs|rate|sr|n|len|length|depth|[rc]\d{3})[ _=-]$", re.I)
_NOT_OHMS_AFTER = re.compile(r"[ _-](samples?|sa|sps|points?|pts|hz)(?![^\W_])", re.I)
_NUMBER = re.compile(r"(?:(?<=[ _=])-)?\d+(?:[.,p]\d+)?")
_RESISTOR_HEADING = re.compile(
    r"(?:(?:coupling[ _]?)?(?:r|rc|rsel|resistor|resistance)|coupling|ohms?|value)"
    r"(?:[ _(\[/]*(?:in )?(?P<prefix>[kKM]?) ?(?:ohms?|Ω)?[)\]]?)",
    re.IGNORECASE,
)


@dataclass(frozen=True, slots=True)
class FileCoupling:
    """A resistor in ohms or, if there is a `quantity`, that quantity's value."""

    value: float
    quantity: str = ""
    """Its name and unit, such as "Rv (kΩ)"."""
    guessed: bool = False
    """It comes from the file's name, and so yields to what the file states."""

    @property
    def label(self) -> str:
        return coupling_label(None, self.value) if self.quantity else coupling_label(self.value)

    def applied_to(self, capture: Capture) -> Capture:
        """Return the capture with this coupling. Its file stays as it is."""
        stated = {(s.resistance_ohm, s.strength) for s in capture.segments} - {(None, None)}
        if stated and self.guessed and not self.quantity:
            return capture
        if len(stated) > 1:
            raise ValueError(
                f"{capture.path or 'The capture'} holds several couplings of its own, so it "
                "cannot be given one."
            )
        ohm, other = (None, self.value) if self.quantity else (self.value, None)
        segments = tuple(replace(s, resistance_ohm=ohm, strength=other) for s in capture.segments)
        settings = {**capture.info.settings, QUANTITY_KEY: self.quantity}
        if self.guessed:
            said = (
                f"{self.quantity or 'The coupling resistor'} is {self.label}, by the file's name."
            )
            settings["import_remarks"] = [*settings.get("import_remarks", ()), said]
        return replace(capture, segments=segments, info=replace(capture.info, settings=settings))


def without_table(paths: Sequence[Path], given: Given) -> tuple[list[Path], Given]:
    """Take a table of couplings out of the files, and let it stand in for their names."""
    named = (table := _table_path(given)) and table.resolve()
    tables = [p for p in paths if p.name.lower() == TABLE_NAME or (named and p.resolve() == named)]
    if given == "names" and len(tables) > 1:
        raise ValueError(
            f"There are {len(tables)} tables called {TABLE_NAME}. Choose with `couplings`."
        )
    given = tables[0] if tables and given == "names" else given
    return [path for path in paths if path not in tables], given


def file_couplings(
    paths: Sequence[Path], given: Given = "names", quantity: str | None = None
) -> dict[Path, FileCoupling]:
    """Find the coupling of each file that has one. Files that `given` omits go by their names.

    Without `quantity` the values are resistors, and a name needs one such as R12k, 4k7 or open.
    With it they are plain numbers, and the names must differ in just one number.
    """
    if given is None:
        return {}
    label, prefix = (quantity or "").strip(), ""
    entries: Mapping[str, str | float] = {}
    if table := _table_path(given):
        heading, entries = _read_table(table)
        resistors = _RESISTOR_HEADING.fullmatch(heading)
        label = label or ("" if resistors else heading)
        prefix = resistors["prefix"] if resistors else ""
    elif isinstance(given, Mapping):
        entries = given
    elif isinstance(given, Sequence) and not isinstance(given, str):
        if len(given) != len(paths):
            order = ", ".join(path.name for path in paths[:8]) + ", ..." * (len(paths) > 8)
            raise ValueError(
                f"There are {len(given)} couplings for {len(paths)} files. Give one for each, in "
                f"this order: {order}."
            )
        return {p: _coupling(p.name, v, label, "") for p, v in zip(paths, given, strict=True)}
    found = {
        path: _coupling(name, entries[name], label, prefix)
        for path, name in _matched(paths, entries)
    }
    if not label:
        return dict(_resistors_in_names(paths)) | found
    return found if entries else _numbers_in_names(paths, label)


def _table_path(given: Given) -> Path | None:
    return Path(given) if isinstance(given, str | PathLike) and given != "names" else None


def _coupling(name: str, value: str | float, quantity: str, prefix: str) -> FileCoupling:
    text = str(value).strip()
    if not quantity:
        plain_number = text.replace(",", "").replace(".", "").isdecimal()
        try:
            return FileCoupling(parse_resistance(text + prefix if plain_number else text))
        except ValueError as error:
            raise ValueError(f"The coupling of {name}: {error}") from None
    with suppress(ValueError):
        if math.isfinite(number := float(text.replace(",", ".").replace("−", "-"))):
            return FileCoupling(number, quantity)
    raise ValueError(
        f"{quantity} of {name} must be a plain number, such as 4.7, not {text[:40]!r}."
    )


def _spellings(path: Path) -> Iterator[str]:
    """Give the ways to name a file, the most exact first: by path, by name, and without suffix."""
    for file in files_of(path):
        parts = file.absolute().parts
        for first in range(len(parts)):
            yield _spelled(Path(*parts[first:]))
        yield _spelled(file)
        yield _spelled(file.stem)


def _spelled(name: str | Path) -> str:
    text = unicodedata.normalize("NFC", str(name)).strip()
    return text.replace("\\", "/").casefold().removeprefix("./")


def _matched(paths: Sequence[Path], entries: Mapping[str, object]) -> Iterator[tuple[Path, str]]:
    names = {_spelled(name): name for name in entries}
    matches = [(p, next((names[s] for s in _spellings(p) if s in names), None)) for p in paths]
    if entries and not any(name for _, name in matches):
        raise ValueError(
            f"The couplings name none of these files; they begin with {next(iter(entries))}."
        )
    return ((path, name) for path, name in matches if name is not None)


def _read_table(path: Path) -> tuple[str, dict[str, str]]:
    """Read rows of a file and its value. A heading above the values names the quantity."""
    if not path.is_file() or path.stat().st_size > _MOST_TABLE_BYTES:
        raise ValueError(
            f"{path} is no table of couplings. Give a small CSV file, or names, or none."
        )
    from charset_normalizer import from_path

    text = str(from_path(path).best() or "")
    separator = next((sign for sign in "\t;," if sign in text), " ")
    rows = csv.reader(text.splitlines(), delimiter=separator, skipinitialspace=True)
    heading, entries = "", dict[str, str]()
    for row in ([cell.strip() for cell in row] for row in rows):
        if len(row) < 2 or not all(row[:2]) or row[0].startswith("#"):
            continue
        name, value = row[:2]
        if separator == "," and re.fullmatch(r"\d+,\d+[kKM]?", ",".join(row[1:3])):
            raise ValueError(f"In {path}, {value},{row[2]} may be one value or two. Write a point.")
        if not entries and not re.match(r"[-+−.]?\d|(open|inf|∞|off)$", value, re.IGNORECASE):
            heading = unicodedata.normalize("NFKC", value)
        elif entries.setdefault(name, value) != value:
            raise ValueError(f"{path} gives {name} two values: {entries[name]} and {value}.")
    if not entries:
        raise ValueError(
            f"{path} holds no couplings. Write a row for each file, such as a.csv,12k."
        )
    return heading or "coupling", entries


def _resistors_in_names(paths: Sequence[Path]) -> Iterator[tuple[Path, FileCoupling]]:
    """An oscilloscope chooses the file's name, so the resistor may be in its folder's instead."""
    for path in paths:
        file = files_of(path)[0]
        found = _resistors_in(file.stem) or _resistors_in(file.parent.name, alone=True)
        if len(found) == 1:
            yield path, FileCoupling(found.pop(), guessed=True)


def _resistors_in(name: str, *, alone: bool = False) -> set[float]:
    """Prefer those marked as resistors, as in R12k and 12kohm. `alone` ones fill the whole name."""
    name, marked, bare = unicodedata.normalize("NFKC", name), set[float](), set[float]()
    for found in _RESISTOR_IN_NAME.finditer(name):
        before, after = name[: found.start()], name[found.end() :]
        sure = found["mark"] or found["unit"]
        if (alone and (before or after)) or _NOT_OHMS_BEFORE.search(before):
            continue
        if sure or not _NOT_OHMS_AFTER.match(after):
            with suppress(ValueError):
                (marked if sure else bare).add(parse_resistance(found["value"]))
    return marked or bare


def _numbers_in_names(paths: Sequence[Path], quantity: str) -> dict[Path, FileCoupling]:
    numbers = [_NUMBER.findall(files_of(path)[0].stem) for path in paths]
    columns = list(zip(*numbers, strict=True)) if len(set(map(len, numbers))) == 1 else []
    varying = [column for column in columns if len(set(column)) > 1 or len(columns) == 1]
    if len(varying) != 1:
        raise ValueError(
            f"Cannot find {quantity} in the files' names, which must differ in just one number. "
            "Give a table with `couplings`."
        )
    values = (float(re.sub("[,p]", ".", number)) for number in varying[0])
    return {p: FileCoupling(v, quantity, guessed=True) for p, v in zip(paths, values, strict=True)}
