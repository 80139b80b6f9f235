"""One stored file, as a job for the batch engine."""

import hashlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ....daq import Capture, CaptureError
from ....daq.storage.files.paths import is_partial
from ....daq.storage.load import files_of, load, main_channels
from ...methods.threads import thread_count
from ..file_couplings import FileCoupling
from ..reading import Reading, ReadingSettings, read_range
from ..windows import Window
from .engine import JobPlan
from .selection import FEWEST_SAMPLES, Selection, plan_capture


@dataclass(frozen=True, slots=True)
class _Opened:
    capture: Capture
    digest: str
    stamps: tuple[tuple[int, int], ...]


# A text file is parsed whole, so each process keeps the few that it is working on.
_opened: dict[str, _Opened] = {}


def close_files() -> None:
    _opened.clear()


@dataclass(frozen=True, slots=True)
class FileJob:
    """One file of a batch. Its methods run in a worker."""

    name: str
    path: Path
    settings: ReadingSettings
    selection: Selection
    importing: dict[str, Any]
    coupling: FileCoupling | None = None

    def plan(self) -> JobPlan:
        if self.path.is_dir():
            raise CaptureError("nothing in this folder has a suffix that Twinscope reads.")
        opened = self._open()
        capture = opened.capture
        plan = plan_capture(capture, self.selection, self.name, self.settings)
        longest = max((len(window) for _, windows in plan.parts for window in windows), default=0)
        if longest < FEWEST_SAMPLES:
            raise ValueError(
                f"too few samples: {longest} unbroken and settled, and at least "
                f"{FEWEST_SAMPLES} are needed. Record longer."
            )
        remarks = (*capture.info.settings.get("import_remarks", ()), *plan.remarks)
        identity = [opened.digest, capture.channel_names, self.importing, self.settings.to_json()]
        identity += [repr(self.coupling)] if self.coupling else []
        return JobPlan(plan.parts, identity, tuple(f"{self.name}: {remark}" for remark in remarks))

    def read(self, identity: Any, window: Window) -> Reading:
        digest = identity[0]
        opened = _opened.get(self._key(digest))
        if opened is None or opened.stamps != self._stamps():
            opened = self._open()
        reading = read_range(opened.capture, window.start, window.stop, self.settings, split=False)
        if opened.digest != digest or opened.stamps != self._stamps():
            raise CaptureError("it changed during the analysis. Analyse it again.")
        return reading

    def _key(self, digest: str) -> str:
        return repr((digest, self.path, self.selection.channels, self.importing, self.coupling))

    def _open(self) -> _Opened:
        stamps = self._stamps()
        capture = main_channels(load(self.path, **self.importing), self.selection.channels)
        capture = self.coupling.applied_to(capture) if self.coupling else capture
        opened = _Opened(capture, self._digest(capture), stamps)
        for key in list(_opened)[: -thread_count()]:
            _opened.pop(key, None)
        _opened[self._key(opened.digest)] = opened
        return opened

    def _is_growing(self) -> bool:
        return is_partial(files_of(self.path)[0])

    def _stamps(self) -> tuple[tuple[int, int], ...]:
        """A recording only grows, and its reader checks that it is still the same run."""
        stats = [file.stat() for file in files_of(self.path) if file.is_file()]
        return () if self._is_growing() else tuple((s.st_size, s.st_mtime_ns) for s in stats)

    def _digest(self, capture: Capture) -> str:
        """Hash the contents, since a changed file may keep its size and its date."""
        if self._is_growing() and capture.ending is None and capture.started:
            return f"{self.path.name} {capture.started.isoformat()}"
        digests = []
        for path in files_of(self.path):
            with path.open("rb") as file:
                digests.append(hashlib.file_digest(file, "sha256").hexdigest())
        return "+".join(digests)
