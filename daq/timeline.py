"""What happened during a run, placed by the index of the stored samples."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

Cause: TypeAlias = Literal["start", "coupling", "gap", "record"]
EndStatus: TypeAlias = Literal["finished", "stopped", "failed", "interrupted"]


@dataclass(frozen=True, slots=True)
class Segment:
    """An unbroken stretch at one coupling: samples `start` up to, but without, `stop`."""

    start: int
    stop: int
    cause: Cause = "start"
    resistance_ohm: float | None = None
    """The coupling resistor: `inf` is open, `None` is not known."""
    strength: float | None = None
    """The coupling constant of a simulated system that has no resistor."""
    settle_samples: int = 0
    """Samples at the start that analysis leaves out. It may exceed the segment's length."""
    skipped_samples: int = 0
    """Sample periods that passed, unrecorded, between the segment before and this one."""

    def __len__(self) -> int:
        return self.stop - self.start

    @property
    def settled_start(self) -> int:
        return min(self.start + self.settle_samples, self.stop)


@dataclass(frozen=True, slots=True)
class Note:
    """A remark by the user or the program; "change" marks dynamics that changed unannounced."""

    sample: int
    text: str
    kind: Literal["user", "gap", "change"] = "user"


@dataclass(frozen=True, slots=True)
class StoredReading:
    """A reading as a file holds it: its samples, its settings and what was shown, as JSON.

    `twinscope.analysis.Reading.from_stored` reads it back, and `recompute` takes it again.
    """

    start: int
    stop: int
    settings: Mapping[str, Any]
    result: Mapping[str, Any]

    @property
    def version(self) -> str | None:
        """The version of Twinscope that took it."""
        return self.result.get("version")


@dataclass(frozen=True, slots=True)
class Ending:
    """How a run ended: as planned, stopped by the user, by a fault, or by a crash."""

    status: EndStatus
    reason: str = ""
