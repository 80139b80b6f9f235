"""Keeps a recording's file when someone moves or removes it, or its folder, during the run."""

import os
import shutil
import tempfile
from contextlib import suppress
from io import FileIO
from pathlib import Path

from .disk import create_locked, present_name, remove_locked, sync, sync_folder
from .paths import free_name, is_partial, partial_path


def moved_to(file: FileIO) -> Path | None:
    """Return where an open recording has been moved, if it may go on there."""
    path = present_name(file)
    if path is None or not is_partial(path):
        return None
    # A file manager removes a folder by moving it to the trash, which will be emptied.
    return None if any(part.lstrip(".").startswith("Trash") for part in path.parts) else path


def fallback_paths(wanted: Path) -> list[Path]:
    """List free names for a capture, best first: in its folder, the one above, home and temp."""
    folder = wanted.absolute().parent
    folders = (folder, folder.parent, Path.home(), Path(tempfile.gettempdir()))
    return [free_name(place / wanted.name) for place in folders if os.access(place, os.W_OK)]


def rescued_copy(file: FileIO, wanted: Path) -> FileIO | None:
    """Copy an open file, which has its bytes even without a name, to the first place with room."""
    for path in fallback_paths(wanted):
        with suppress(OSError):
            return _copy(file, partial_path(path))
    return None


def _copy(file: FileIO, path: Path) -> FileIO:
    copy = create_locked(path)
    try:
        file.seek(0)
        with open(copy.fileno(), "wb", closefd=False) as buffered:
            shutil.copyfileobj(file, buffered)
        sync(copy)
    except OSError:
        remove_locked(copy)
        raise
    sync_folder(path.parent)
    return copy
