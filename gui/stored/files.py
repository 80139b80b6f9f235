"""What the user has said of stored files: how to import each, and at what coupling it was taken."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any

from ...analysis.workflows.file_couplings import TABLE_NAME, FileCoupling, file_couplings
from ...daq import Capture
from ...daq.storage.load import files_of, load, main_channels


@dataclass(frozen=True, slots=True)
class FileChoices:
    """Immutable, so that another thread may load with it. The files themselves are only read."""

    importing: dict[Path, dict[str, Any]] = field(default_factory=dict)
    """The keywords of `load`."""
    typed: dict[str, tuple[str, str]] = field(default_factory=dict)
    """By a file's whole path: its coupling as typed, and the quantity if that is no resistor."""

    def options(self, path: Path) -> dict[str, Any]:
        return self.importing.get(files_of(path)[0], {})

    def with_options(self, paths: Sequence[Path], options: dict[str, Any]) -> "FileChoices":
        files = (file for path in paths for file in files_of(path))
        return FileChoices(self.importing | dict.fromkeys(files, options), self.typed)

    def coupling(self, path: Path) -> FileCoupling | None:
        """Go by what was typed, or else by the folder's table, or else by the file's name."""
        if (typed := self.typed.get(str(path))) is not None:
            return file_couplings([path], [typed[0]], typed[1])[path]
        return found_coupling(path)

    def load(self, path: Path) -> Capture:
        capture = main_channels(load(path, **self.options(path)))
        try:
            coupling = self.coupling(path)
            return capture if coupling is None else coupling.applied_to(capture)
        except ValueError as error:
            raise ValueError(f"Cannot give {path.name} its coupling: {error}") from error


def found_coupling(path: Path) -> FileCoupling | None:
    table = files_of(path)[0].with_name(TABLE_NAME)
    if not table.is_file():
        return file_couplings([path]).get(path)
    changed = tuple(one.stat().st_mtime_ns for one in (table, table.parent))
    found = _couplings_beside(table, changed)
    return next((found[file] for file in files_of(path) if file in found), None)


@lru_cache(maxsize=4)
def _couplings_beside(table: Path, _changed: tuple[int, ...]) -> dict[Path, FileCoupling]:
    """Match the table to its whole folder once, and not once for each of hundreds of files."""
    return file_couplings([*filter(Path.is_file, table.parent.iterdir())], table)
