"""A programmable decade resistor, set by SCPI commands from a template."""

import atexit
import math
import re
import threading
import warnings
from contextlib import suppress
from dataclasses import dataclass

from ...hardware.values import format_resistance, parse_resistance
from ..address_options import split_options
from ..errors import InstrumentError
from ..sources.link import Link

_FIELD = re.compile(r"\{ohms(?::(0?\d{0,2}(?:\.\d)?[efg]))?\}|\{steps(?::(0?\d{0,2}d))?\}")
# Decades, the smallest one, its place in the command's digits, and the open/short option.
_IET_MODEL = re.compile(r"IET[^,]*,\s*PRS-20[01]-\w-(\d)-(10{0,2})([mKkM]?)-(\d)-([0-3])")
_IET_PREFIXES = {"m": 1e-3, "": 1.0, "k": 1e3, "K": 1e3, "M": 1e6}
_REJECTED = 1 << 4 | 1 << 5  # The execution and command error bits of *ESR?.


@dataclass(frozen=True, slots=True)
class _Box:
    """The commands and range of one decade resistor."""

    template: str
    open_command: str | None
    step_ohm: float
    lowest_ohm: float
    highest_ohm: float

    def __post_init__(self) -> None:
        for command in (_FIELD.sub("", self.template), self.open_command or ""):
            if not (command.isascii() and command.isprintable()) or set(command) & set("{}?"):
                raise ValueError(
                    "A decade resistor's command is one line of plain text with no query, and no "
                    "field but {ohms} or {steps}, as in set=RES {ohms}."
                )
        if not _FIELD.search(self.template):
            raise ValueError("Say where the value goes in the command, as in set=RES {ohms}.")
        if not self.open_command and math.isinf(self.highest_ohm):
            raise ValueError(
                "Give the decade resistor a safe state to be left in: the command that opens it "
                "(open=OUTP OFF) or its largest value (max=1M)."
            )
        if not self.step_ohm < math.inf > self.lowest_ohm <= self.highest_ohm:
            raise ValueError("A decade resistor's step and min must be values, and min below max.")

    def check(self, resistance_ohm: float) -> None:
        if resistance_ohm == math.inf:
            if self.open_command:
                return
        elif self.lowest_ohm <= resistance_ohm <= self.highest_ohm:
            return
        top = format_resistance(self.highest_ohm) if self.highest_ohm < math.inf else "any value"
        raise ValueError(
            f"The decade resistor covers {format_resistance(self.lowest_ohm)} to {top}"
            f"{' and open' if self.open_command else ''}, not {format_resistance(resistance_ohm)}."
        )

    def command(self, resistance_ohm: float) -> tuple[str, float]:
        """Return the command for the nearest value that the box has, and that value."""
        self.check(resistance_ohm)
        if self.open_command and resistance_ohm == math.inf:
            return self.open_command, math.inf
        steps = round(resistance_ohm / self.step_ohm)
        if steps * self.step_ohm > self.highest_ohm * (1 + 1e-12):
            steps -= 1
        ohms = round(steps * self.step_ohm, 6)

        def fill(field: re.Match[str]) -> str:
            if field[0].startswith("{ohms"):
                return format(ohms, field[1] or ".12g")
            return format(steps, field[2] or "d")

        return _FIELD.sub(fill, self.template), ohms


class DecadeCoupler:
    """An IET PRS-200 needs only its VISA resource; others add `,set=RES {ohms},max=1M`.

    No box is known to tell its resistance, so the value returned is the one commanded.
    """

    by_hand = False
    # The relays pass through stray values while they switch.
    settle_s = 0.5

    def __init__(self, text: str) -> None:
        self._resource, options = split_options(text, ("set", "open", "min", "max", "step"))
        self.description = f"decade resistor at {self._resource}, as commanded"
        self._box = _described_box(options) if options else None
        self._link: Link | None = None
        self._is_driven = False
        self._lock = threading.RLock()

    def check(self, resistance_ohm: float) -> None:
        """An IET box tells its range when it is first set; until then any resistor passes."""
        if self._box:
            self._box.check(resistance_ohm)
        elif not resistance_ohm > 0:
            raise ValueError("A decade resistor takes values above 0 ohms.")

    def set_resistance(self, resistance_ohm: float) -> float:
        with self._lock:
            self._box = self._box or _iet_box(self._connect())
            command, granted_ohm = self._box.command(resistance_ohm)
            self._send(command)
        return granted_ohm

    def close(self) -> None:
        """Leave the box open, or at its largest value if it cannot open."""
        with self._lock:
            if self._is_driven and (box := self._box):
                try:
                    self._send(box.open_command or box.command(box.highest_ohm)[0])
                except InstrumentError as error:
                    warnings.warn(f"The decade resistor may still be set. {error}", stacklevel=1)
            self._is_driven = False
            atexit.unregister(self.close)
            self._disconnect()

    def _send(self, command: str) -> None:
        if self._link:
            # An idle connection may have been dropped long ago; a new one may work.
            with suppress(InstrumentError):
                return self._send_once(command)
            self._disconnect()
        return self._send_once(command)

    def _send_once(self, command: str) -> None:
        link = self._connect()
        if not self._is_driven:
            self._is_driven = True
            atexit.register(self.close)
        link.write("*CLS", command)
        if (status := link.optional_number("*ESR?")) is None:
            # A write succeeds even into a dead connection: only a reply shows that it arrived.
            link.resynchronize()
        if status and int(status) & _REJECTED:
            raise InstrumentError(
                f"The decade resistor at {self._resource} rejected {command!r}. Compare the "
                "command and its range with the manual."
            )

    def _connect(self) -> Link:
        self._link = self._link or Link(self._resource)
        return self._link

    def _disconnect(self) -> None:
        link, self._link = self._link, None
        if link:
            link.close()


def _described_box(options: dict[str, str]) -> _Box:
    step_ohm = parse_resistance(options.get("step", "0.1"))
    lowest_ohm = parse_resistance(options["min"]) if "min" in options else step_ohm
    highest_ohm = parse_resistance(options.get("max", "open"))
    return _Box(options.get("set", ""), options.get("open"), step_ohm, lowest_ohm, highest_ohm)


def _iet_box(link: Link) -> _Box:
    """Decades that are not fitted are dropped without a word, so the range must be known."""
    model = _IET_MODEL.match(link.identity)
    if not model:
        raise InstrumentError(
            f"{link.resource} calls itself {link.identity[:80]!r}, whose commands are not built "
            f"in. Give them: decade:{link.resource},set=RES {{ohms}},max=1M"
        )
    decades, place = int(model[1]), int(model[4])
    step_ohm = int(model[2]) * _IET_PREFIXES[model[3]]
    template = f"SOURce:DATA {{steps:0{10 - place}d}}{'0' * place}"
    # The digit above the top decade opens the box.
    opening = f"SOURce:DATA {10 ** (decades + place):010d}" if model[5] in "13" else None
    return _Box(template, opening, step_ohm, step_ohm, round(step_ohm * (10**decades - 1), 6))
