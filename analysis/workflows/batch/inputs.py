"""Turns the files, folders and patterns that a user names into the files of a batch."""

import glob
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from ....daq import Capture
from ....daq.storage.files.paths import PathLike
from ....daq.storage.load import CAPTURE_SUFFIXES, files_of, load, pair_name
from ..file_couplings import FileCoupling, Given, file_couplings, without_table
from .file_pairs import paired

# Excel keeps a ~$ file beside a workbook that is open.
_HIDDEN = (".", "~$")
_RESULTS_HEADING = b"file,segment,"


def find_inputs(names: Iterable[PathLike]) -> list[Path]:
    """List each file once, in order. A name that matches nothing stays, to be reported.

    Windows' shells leave patterns to the program.
    """
    found: dict[Path, Path] = {}
    for name in names:
        path = Path(name).expanduser()
        for match in sorted(_matches(path), key=_natural_order) or [path]:
            for file in (_in_folder(match) if match.is_dir() else []) or [match]:
                found.setdefault(file.resolve(), file)
    return list(found.values())


def find_coupled_inputs(
    names: Iterable[PathLike], couplings: Given, quantity: str | None, *, pair: bool = False
) -> tuple[dict[Path, FileCoupling | None], list[str]]:
    """List the files in order, each with its given coupling, and say which lack their pair."""
    listed, unpaired = list(names), list[str]()
    paths, couplings = without_table(find_inputs(listed), couplings)
    if pair:
        groups, unpaired = paired(paths, named=len(listed) == len(paths))
        paths = [pair_name(files_of(group)) for group in groups]
    found = file_couplings(paths, couplings, quantity)
    return {path: found.get(path) for path in paths}, unpaired


def load_inputs(
    names: Iterable[PathLike],
    couplings: Given,
    quantity: str | None,
    importing: Mapping[str, Any],
    *,
    pair: bool,
) -> Iterator[Capture]:
    """Open the files one by one, with their couplings. Any fault ends it."""
    inputs, unpaired = find_coupled_inputs(names, couplings, quantity, pair=pair)
    if unpaired:
        raise ValueError(unpaired[0])
    for path, coupling in inputs.items():
        capture = load(path, **importing)
        yield coupling.applied_to(capture) if coupling else capture


def _matches(path: Path) -> list[Path]:
    """Brackets are first taken as they stand, since folders have names such as "run [2]"."""
    for pattern in (str(path).replace("[", "[[]"), str(path)):
        if found := glob.glob(pattern, recursive=True):  # noqa: PTH207
            return list(map(Path, found))
    return []


def _in_folder(folder: Path) -> list[Path]:
    files = (
        path
        for path in folder.rglob("*")
        if path.suffix.lower() in CAPTURE_SUFFIXES
        and not any(part.startswith(_HIDDEN) for part in path.relative_to(folder).parts)
        and not path.name.lower().endswith(".wfm.bin")  # Read through the .bin beside it.
        and path.is_file()
        and not _is_results_table(path)
    )
    return sorted(files, key=_natural_order)


def _is_results_table(path: Path) -> bool:
    with suppress(OSError), path.open("rb") as file:
        return _RESULTS_HEADING in file.read(len(_RESULTS_HEADING) + 3)
    return False


def _natural_order(path: Path) -> list[tuple[str, int]]:
    """Put run2 before run10."""
    return [
        (text, int(n or -1)) for text, n in re.findall(r"(\D*)(\d{0,18})", str(path).casefold())
    ]
