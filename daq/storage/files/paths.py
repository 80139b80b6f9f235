"""The names of a capture: `run.partial.h5` while it is written, then `run.h5`."""

import os
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import TypeAlias

from ...errors import CaptureError
from .disk import rename_new, sync_folder

PathLike: TypeAlias = str | os.PathLike[str]

EXPORT_SUFFIXES = (".csv", ".npz", ".mat")
_MARK = ".partial"
# A colon is not refused by the system: it names a hidden stream of another file.
_NOT_ON_WINDOWS = re.compile(r'[<>:"|?*]|^(CON|PRN|AUX|NUL|COM\d|LPT\d)(\.|$)', re.IGNORECASE)


def partial_path(path: Path) -> Path:
    return path.with_name(path.stem + _MARK + path.suffix)


def is_partial(path: Path) -> bool:
    return path.stem.endswith(_MARK) or path.suffix == _MARK


def final_path(partial: Path) -> Path:
    """Return the name that an unfinished capture is to have; any other name is its own."""
    if partial.stem.endswith(_MARK):
        return partial.with_name(partial.stem.removesuffix(_MARK) + partial.suffix)
    return partial.with_name(partial.name.removesuffix(_MARK))


def locate(path: PathLike) -> Path:
    """Return the file that holds a capture now, given either of its names."""
    path = Path(path)
    if path.exists() or not path.name:
        return path
    other = final_path(path) if is_partial(path) else partial_path(path)
    return other if other.is_file() else path


def check_new_file(path: PathLike) -> Path:
    """Return `path` if a new file can be made there, and make nothing.

    Raises:
        CaptureError: The name is taken, or its folder is missing or read-only.
    """
    path = Path(path).expanduser()
    try:
        problem = _why_not_new(path)
    except OSError as error:
        raise cannot_write(path, error) from error
    if problem:
        raise CaptureError(problem)
    return path


def cannot_write(path: PathLike, error: OSError) -> CaptureError:
    return CaptureError(
        f"Cannot write {path}: {error.strerror or error}. Choose another name or place."
    )


def _why_not_new(path: Path) -> str | None:
    folder = path.parent
    if sys.platform == "win32" and _NOT_ON_WINDOWS.search(path.name):
        return (
            f'Windows allows no file named {path.name}. Choose a name without < > : " | ? *, and '
            "not a device's, such as NUL or COM1."
        )
    if path.is_dir():
        return f"{path} is a folder. Name a file in it, such as {path / 'run.h5'}."
    if os.path.lexists(path):
        return f"{path} already exists and is never overwritten. Choose another name."
    if is_partial(path):
        return f"'{_MARK}' in {path} would mark it as unfinished. Choose another name."
    if not folder.is_dir():
        return f"Cannot write {path}: there is no folder {folder}. Make it, or choose another."
    if partial_path(path).exists():
        return (
            f"{partial_path(path)} holds a running or interrupted recording of that name. "
            f"Choose another name; `twinscope recover {folder}` finishes an interrupted one."
        )
    if not os.access(folder, os.W_OK):
        return f"Cannot write {path}: the folder is read-only. Choose another."
    return None


def numbered_names(path: Path) -> Iterator[Path]:
    """Yield `run.h5`, then `run-2.h5`, `run-3.h5` and so on."""
    yield path
    yield from (path.with_stem(f"{path.stem}-{number}") for number in count(2))


def free_name(path: Path, *, also_taken: Callable[[Path], bool] = lambda _: False) -> Path:
    """Return the first of `numbered_names` that no file has, finished or unfinished."""
    names = numbered_names(path)
    return next(name for name in names if not (os.path.lexists(locate(name)) or also_taken(name)))


def publish(partial: Path, wanted: Path) -> Path:
    """Give a closed file its final name, or a numbered one if another file has taken that."""
    for target in numbered_names(wanted):
        with suppress(FileExistsError):
            if target == wanted or not partial_path(target).exists():
                rename_new(partial, target)
                break
    sync_folder(target.parent)
    return target
