"""What every source of samples promises."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Protocol, TypeAlias

from ..stream import Block, StreamInfo

Terminal: TypeAlias = Literal["auto", "rse", "nrse", "diff", "pseudodiff"]


@dataclass(frozen=True, slots=True)
class SourceSettings:
    """What the user asks for. A source ignores the fields that mean nothing to it."""

    rate_hz: float = 20_000.0
    range_v: float = 5.0
    """Inputs span at least -range_v to +range_v."""
    terminal: Terminal = "auto"
    """How a DAQ's inputs are referenced; "auto" is "rse" on a device that has it."""
    record_samples: int = 100_000
    """The length of one oscilloscope record."""
    paced: bool = True
    """Whether the simulated bench and replays keep to real time."""
    seed: int | None = None
    board: Path | None = None
    """A board file: the calibration in force and, on the simulated bench, its parts too."""

    def __post_init__(self) -> None:
        if not 1 <= self.rate_hz <= 1e7:
            raise ValueError(f"The rate must be from 1 S/s to 10 MS/s, not {self.rate_hz:g} S/s.")
        if not 1e-3 <= self.range_v <= 1e3:
            raise ValueError(f"The range must be from 1 mV to 1000 V, not {self.range_v:g} V.")
        if not 1_000 <= self.record_samples <= 10_000_000:
            raise ValueError(
                f"A record must hold 1000 to 10 million samples, not {self.record_samples}."
            )


class Source(Protocol):
    """A stream of blocks, driven by one thread. Making one touches no instrument."""

    def start(self, settings: SourceSettings) -> StreamInfo:
        """Begin at sample 0 and return what was granted. It may follow `close`, to reconnect.

        Raises:
            InstrumentError: It cannot start. Nothing is left open.
        """

    def read(self, timeout_s: float) -> Block | None:
        """Return the next block, or `None` if none was complete in about `timeout_s`.

        Raises:
            StreamInterruptedError: Samples were lost; close and start again to go on.
            InstrumentError: It cannot go on.
            EOFError: A finite source has given everything.
        """

    def close(self) -> None:
        """Release the instrument. It never raises, and is safe to call at any time."""
