"""What the window remembers from one start to the next."""

import json
import os
from dataclasses import asdict, dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any, Self

import platformdirs
from PyQt5.QtCore import QIODevice, QSaveFile

from ..analysis.methods.result import VERSION
from ..analysis.workflows.reading import AUTOMATIC, ReadingSettings
from ..daq import SourceSettings
from ..daq.storage.files.paths import free_name

HOME_VARIABLE = "TWINSCOPE_HOME"
"""Names one folder for both the settings and the captures, in place of the user's own."""


@dataclass(frozen=True, slots=True)
class Setup:
    """A source, what is asked of it, and what sets the coupling resistor."""

    source: str = "sim"
    settings: SourceSettings = field(default_factory=SourceSettings)
    coupler: str | None = None
    resistance_ohm: float | None = None
    """The resistor to begin with. It is not remembered: the bench may have changed since."""

    def to_json(self) -> dict[str, Any]:
        board = self.settings.board
        settings = asdict(self.settings) | {"board": board and str(board), "seed": None}
        return {"source": self.source, "settings": settings, "coupler": self.coupler}

    @classmethod
    def from_json(cls, values: dict[str, Any]) -> Self:
        board = values["settings"]["board"]
        settings = SourceSettings(**values["settings"] | {"board": board and Path(board)})
        return cls(str(values["source"]), settings, values["coupler"] and str(values["coupler"]))


@dataclass(slots=True)
class Preferences:
    file: Path
    folder: Path
    """Where new captures go."""
    name: str = "run"
    """What their file names begin with."""
    setup: Setup = field(default_factory=Setup)
    reading: ReadingSettings = AUTOMATIC
    layout: dict[str, str] = field(default_factory=dict)
    """The state of the window and its controls, by their names."""
    couplings: dict[str, tuple[str, str]] = field(default_factory=dict)
    """What was typed for stored files, by their paths: the value, and any quantity."""

    @classmethod
    def load(cls) -> Self:
        """Read the saved preferences. Any that are damaged give way to the defaults."""
        home = os.environ.get(HOME_VARIABLE)
        file = Path(home or platformdirs.user_config_dir("twinscope", False)) / "window.json"
        folder = Path(home) if home else platformdirs.user_documents_path() / "Twinscope"
        try:
            saved = json.loads(file.read_text(encoding="utf-8"))
            return cls(
                file,
                Path(saved["folder"]),
                str(saved["name"]),
                Setup.from_json(saved["setup"]),
                ReadingSettings.from_json(saved["reading"], saved.get("version", "0.1.0")),
                {name: str(state) for name, state in saved["layout"].items()},
                {path: (str(a), str(b)) for path, (a, b) in saved.get("couplings", {}).items()},
            )
        except (OSError, ValueError, TypeError, KeyError, AttributeError):
            return cls(file, folder)

    def save(self) -> None:
        values = {
            "version": VERSION,
            "folder": str(self.folder),
            "name": self.name,
            "setup": self.setup.to_json(),
            "reading": self.reading.to_json(),
            "layout": self.layout,
            "couplings": self.couplings,
        }
        self.file.parent.mkdir(parents=True, exist_ok=True)
        file = QSaveFile(str(self.file))
        file.open(QIODevice.OpenModeFlag.WriteOnly)
        file.write(json.dumps(values, indent=2).encode())
        if not file.commit():
            raise OSError(f"The settings cannot be saved in {self.file}: {file.errorString()}.")

    def new_file(self, name: str | None = None, suffix: str = ".h5") -> Path:
        """Name a file that is not in use, by the date and time, and make its folder."""
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise OSError(
                f"The folder {self.folder} cannot be made ({error.strerror}). Choose another."
            ) from error
        safe = "".join(c if c.isalnum() or c in " .,=-_" else "_" for c in name or self.name)
        stem = f"{safe.strip(' .') or 'run'}_{datetime.now():%Y-%m-%d_%H-%M-%S}"
        return free_name(self.folder / f"{stem}{suffix}")
