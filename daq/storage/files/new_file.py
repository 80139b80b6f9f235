"""Makes a file appear whole or not at all, and never in place of another."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from .disk import rename_new, sync
from .paths import PathLike, cannot_write, check_new_file


@contextmanager
def new_file(path: PathLike) -> Iterator[Path]:
    """Give a draft to write and close, which then takes the name `path`."""
    path = check_new_file(path)
    draft = path.with_name(f".twinscope-{secrets.token_hex(6)}.tmp")
    try:
        yield draft
        with draft.open("ab") as file:
            sync(file)
        rename_new(draft, path)
    except OSError as error:
        raise cannot_write(path, error) from error
    finally:
        draft.unlink(missing_ok=True)
