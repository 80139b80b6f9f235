"""The base class for a family of oscilloscopes: its commands, and how to read a trace."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ..link import BadReplyError, Link, parse_number
from .panel import Command, Panel, Setting

State: TypeAlias = Literal["busy", "waiting", "stopped", "rolling"]
"""Filling the memory (before or after the trigger), ready for a trigger, done, or in roll mode."""

MOST_POINTS = 25_000_000
CHANNEL_SETTINGS = (
    Setting(":CHAN{n}:COUP DC"),
    Setting(":CHAN{n}:INV OFF"),
    Setting(":CHAN{n}:SCAL {volts}"),
    ":CHAN{n}:OFFS 0",
)

_LONGEST_ERROR_QUEUE = 32
_PREAMBLE = (
    "format", "type", "points", "count", "xinc", "xorigin", "xref", "yinc", "yorigin", "yref",
)  # fmt: skip


@dataclass(frozen=True, slots=True, eq=False)
class Trace:
    """One channel of a record: volts = (code - zero_code) * volts_per_code + offset_v."""

    codes: NDArray[np.integer[Any]]
    interval_s: float
    volts_per_code: float
    zero_code: float = 0.0
    offset_v: float = 0.0
    hole_code: int | None = None
    """The code that stands for "no sample here"."""

    def volts(self) -> NDArray[np.float32]:
        volts = self._scaled(self.codes)
        if self.hole_code is not None:
            volts[self.codes == self.hole_code] = np.nan
        return volts

    def limits_v(self) -> tuple[float, float]:
        codes = np.iinfo(self.codes.dtype)
        low, high = sorted(self._scaled(np.array([codes.min, codes.max])))
        return round(float(low), 6), round(float(high), 6)

    def _scaled(self, codes: NDArray[Any]) -> NDArray[np.float32]:
        volts = codes.astype(np.float32)
        volts -= self.zero_code
        volts *= self.volts_per_code
        volts += self.offset_v
        return volts


class Dialect(ABC):
    """Subclasses fill in the commands below and write `download`; `ScopeSource` does the rest."""

    family: ClassVar[str]
    models: ClassVar[str]
    """A regular expression for the start of "MAKER,MODEL", in capitals and without spaces."""

    completion_query: str | None = None
    """Asked after each command of the set-up, to wait for it: "*OPC?"."""
    error_query: str | None = None
    """Takes the oldest entry from the error queue, whose number is 0 if there is none."""

    prepare_commands: tuple[Command, ...] = ()
    """Undo what the last user may have left: averaging, peak detection, segmented memory."""
    channel_commands: tuple[Command, ...] = (
        ":CHAN{n}:DISP 1",
        ":CHAN{n}:COUP DC",
        ":CHAN{n}:SCAL {volts}",
        ":CHAN{n}:OFFS 0",
    )
    """Switch channel {n} on: 1 MΩ, DC-coupled, upright, centred on 0 V, at {volts} a division."""
    channel_off_command = ":CHAN{n}:DISP 0"
    probe_query = ":CHAN{n}:PROB?"
    probe_command: str | None = None
    """Set the probe factor of channel {n} to {factor}, which is a {gain} of 1/factor."""
    timing_commands: tuple[Command, ...]
    """Set {depth} points and {seconds} a division, with roll mode off."""
    arm_commands: tuple[str, ...]
    force_command: str
    state_query: str
    states: ClassVar[Mapping[str, State]]
    """The replies to `state_query`, in capitals. Any other means "busy"."""

    depths: tuple[int, ...]
    divisions = 10
    time_steps: tuple[float, ...] = (1, 2, 5)
    half_height_divisions = 4.0
    """How far the converter reaches on each side of the centre, which may be off the screen."""
    command_gap_s = 0.0

    def __init__(self, link: Link, model: str, channels: Sequence[int]) -> None:
        self.link, self.model, self.channels = link, model, tuple(channels)
        link.command_gap_s = self.command_gap_s
        self.panel = Panel(link, self.completion_query, self.read_errors)

    @property
    def channel_count(self) -> int:
        """Every maker here ends the model's number with its number of channels."""
        number = re.search(r"\d+", self.model)
        return int(number[0][-1]) if number and number[0][-1] in "2468" else 4

    def spans_s(self) -> list[float]:
        """List the lengths of time that a record can have, shortest first."""
        scales = _ladder(self.time_steps, range(-6, 2))
        return [round(scale * self.divisions, 9) for scale in scales if scale <= 50]

    def volts_per_division(self, range_v: float) -> float:
        scales = _ladder((1, 2, 5), range(-3, 3))
        return _first_from(scales, range_v / self.half_height_divisions)

    def channel_settings(self, range_v: float) -> list[Command]:
        """List what a record's volts depend on. It is read back again after each record."""
        volts = f"{self.volts_per_division(range_v):g}"
        channels = (
            c.format(n=n, volts=volts) for n in self.channels for c in self.channel_commands
        )
        return [*self.prepare_commands, *channels]

    def set_channels(self, range_v: float) -> None:
        self.read_errors()  # Those of earlier commands.
        self.panel.apply(*self.channel_settings(range_v))
        for n in sorted(set(range(1, self.channel_count + 1)) - set(self.channels)):
            self.panel.apply(self.channel_off_command.format(n=n))

    def set_timing(self, span_s: float, rate_hz: float) -> None:
        """Ask for records of `span_s`, with the least memory that gives `rate_hz` or more."""
        depth = self.spell_depth(int(_first_from(self.depths, span_s * rate_hz)))
        seconds = f"{span_s / self.divisions:g}"
        self.panel.apply(*(c.format(depth=depth, seconds=seconds) for c in self.timing_commands))

    def spell_depth(self, points: int) -> str:
        return str(points)

    def probe_factor(self, channel: int) -> float | None:
        return self.link.optional_number(self.probe_query.format(n=channel))

    def set_probe_factor(self, channel: int, factor: float) -> None:
        if command := self.probe_command:
            self.panel.apply(
                command.format(n=channel, factor=f"{factor:g}", gain=f"{1 / factor:g}")
            )

    def read_errors(self) -> str:
        """Empty the error queue, and return what was in it."""
        errors: list[str] = []
        while self.error_query and len(errors) < _LONGEST_ERROR_QUEUE:
            reply = self.link.ask_if_known(self.error_query) or "0"
            if not parse_number(reply.partition(",")[0]):
                break
            errors.append(reply[:80])
        return "; ".join(errors)

    def state(self) -> State:
        reply = self.link.ask(self.state_query)
        return self.states.get(reply.rpartition(" ")[2].upper(), "busy")

    @abstractmethod
    def download(self, channel: int) -> Trace:
        """Read the whole memory of one channel from the stopped oscilloscope."""

    def read_codes(
        self, points: float, dtype: str, page: Callable[[int], bytes]
    ) -> NDArray[np.integer[Any]]:
        """Collect `points` codes. `page` reads a block that begins at the point given, from 0."""
        if not 0 < points <= MOST_POINTS:
            raise BadReplyError(
                f"it reports {points:.0f} points, and 1 to {MOST_POINTS} can be read"
            )
        width, data = np.dtype(dtype).itemsize, bytearray()
        while len(data) < round(points) * width and (more := page(len(data) // width)):
            data += more
            if len(more) % width:
                break
        if len(data) != round(points) * width:
            raise BadReplyError(f"{len(data) // width} of {points:.0f} points came")
        return np.frombuffer(data, dtype)

    def read_whole(self, points: float, dtype: str, query: str) -> NDArray[np.integer[Any]]:
        """Read `points` codes that come as one block."""
        return self.read_codes(points, dtype, lambda at: b"" if at else self.link.block(query))

    def read_preamble(self) -> dict[str, float]:
        """Read the ten numbers by which Rigol and Keysight describe a trace."""
        # A DSO-X 2022A is known to answer a bare "+0" now and then.
        for _ in range(2):
            reply = self.link.ask(":WAV:PRE?")
            try:
                return dict(zip(_PREAMBLE, map(float, reply.split(",")), strict=True))
            except ValueError:
                continue
        raise BadReplyError(f"its preamble was {reply[:40]!r}")


def _ladder(steps: Sequence[float], powers: range) -> list[float]:
    return [float(f"{step}e{power}") for power in powers for step in steps]


def _first_from(choices: Sequence[float], least: float) -> float:
    return next((choice for choice in choices if choice >= least * (1 - 1e-9)), choices[-1])
