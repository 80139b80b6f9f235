"""Keeps each finished reading of a batch, so that an interrupted batch can go on."""

import hashlib
import json
import time
from contextlib import suppress
from pathlib import Path

from platformdirs import user_cache_path

from ....daq import StoredReading
from ...methods.result import VERSION
from ..reading import Reading

_KEPT_S = 30 * 86_400


def checkpoint_folder() -> Path:
    return user_cache_path("twinscope", appauthor=False) / "unfinished"


class Checkpoint:
    """The readings of one input under one set of settings.

    Its name is a hash of `identity`, which must hold everything that a reading depends on. A
    checkpoint that cannot be read or written only costs time, so such faults are passed over.
    """

    def __init__(self, identity: object) -> None:
        name = hashlib.sha256(json.dumps([VERSION, identity], sort_keys=True).encode())
        self.name = name.hexdigest()
        self._path = checkpoint_folder() / f"{self.name}.jsonl"

    def exists(self) -> bool:
        with suppress(OSError):
            return self._path.is_file()
        return False

    def readings(self) -> dict[tuple[int, int], Reading]:
        """Give what was kept, by the range of samples."""
        found = {}
        with suppress(OSError), self._path.open("rb") as file:
            for line in file:
                with suppress(ValueError, TypeError):
                    reading = Reading.from_stored(StoredReading(*json.loads(line)))
                    found[reading.start, reading.stop] = reading
        return found

    def add(self, stored: StoredReading) -> None:
        line = json.dumps([stored.start, stored.stop, stored.settings, stored.result])
        with suppress(OSError):
            self._path.parent.mkdir(parents=True, exist_ok=True)
            with self._path.open("ab") as file:
                # The line end comes first, in case a crash cut the line before short.
                file.write(b"\n" + line.encode())

    def discard(self) -> None:
        with suppress(OSError):
            self._path.unlink()


def discard_stale_checkpoints() -> None:
    with suppress(OSError):
        for path in checkpoint_folder().glob("*.jsonl"):
            if time.time() - path.stat().st_mtime > _KEPT_S:
                path.unlink()
