"""An oscilloscope as a source: deep single-shot records, one after another, with dead time."""

import math
import re
import threading
import time
from dataclasses import replace

import numpy as np

from ..address_options import split_options
from ..errors import InstrumentError
from ..stream import Block, Channel, StreamInfo
from .dialects.dialect import Dialect
from .dialects.known import recognize
from .link import BadReplyError, Link, parse_number
from .probes import Probes
from .resample import EDGE_SAMPLES, resample, resampled_rate_hz
from .shot import Record, Shot
from .source import SourceSettings

_FEWEST_SAMPLES = 10_000
"""A small memory may give shorter records than were asked for, but not shorter than this."""
_LEAST_RANGE = 0.9
"""A converter's calibration can leave it a little short of the range that was asked for."""


class _KnobTurnedError(BadReplyError):
    """A record was not taken with the settings that were made."""


class ScopeSource:
    """A VISA resource, and after it the channels if they are not the first two: `…,CH1,CH3`.

    A last `,probe=10` says what the leads are, whatever the oscilloscope was left at.

    `start` takes the first record, since only a record shows the rate and ranges that were
    granted. That takes seconds; `close`, from any thread, cuts it short.
    """

    def __init__(self, address: str) -> None:
        self._resource, self._channels, self._probe = _split(address)
        self._link: Link | None = None
        self._run: _Run | None = None
        self._closed = threading.Event()

    def start(self, settings: SourceSettings) -> StreamInfo:
        self.close()
        self._closed = closed = threading.Event()
        self._link = link = Link(self._resource)
        try:
            scope = recognize(link, self._channels)
            if max(self._channels) > scope.channel_count:
                raise InstrumentError(
                    f"The {scope.model} at {self._resource} has no channel {max(self._channels)}."
                )
            self._run = run = _Run(scope, settings, Probes(scope, self._probe), closed)
        except BaseException:
            self.close()
            raise
        return run.info

    def read(self, timeout_s: float) -> Block | None:
        if (run := self._run) is None:
            raise InstrumentError(f"The connection to {self._resource} is closed.")
        return run.read(timeout_s)

    def close(self) -> None:
        self._closed.set()
        link, self._link, self._run = self._link, None, None
        if link:
            link.close()


class _Run:
    """The steps that all dialects share, from setting up to blocks at the rate asked for."""

    def __init__(
        self, scope: Dialect, settings: SourceSettings, probes: Probes, closed: threading.Event
    ) -> None:
        self._scope, self._settings, self._probes, self._closed = scope, settings, probes, closed
        self._shot: Shot | None = None
        self._first: Record | None = None
        self._previous = np.empty(0, np.float32)
        self._is_retry = False
        self._next_sample = 0
        while True:
            self._set_channels()
            first = self._first_record()
            if probes.fit(first, settings.range_v):
                break
        self._waiting: Block | None = self._block(first, first.ended_at)
        # Later records are compared with this one, for which its samples are not needed.
        self._first, self._points = replace(first, volts=first.volts[:, :0].copy()), first.points
        self.info = self._describe(first, self._waiting)

    def read(self, timeout_s: float) -> Block | None:
        if self._waiting:
            block, self._waiting = self._waiting, None
            return block
        record = self._wait(timeout_s)
        if record is None or self._first is None:
            return None
        return self._block(record, self._first.ended_at)

    def _set_channels(self) -> None:
        self._scope.set_channels(self._settings.range_v)
        if self._probes.set():  # A new factor changes the scale.
            self._scope.set_channels(self._settings.range_v)

    def _first_record(self) -> Record:
        """Take records, with more memory or over less time, until one is sampled fast enough."""
        scope, rate_hz = self._scope, self._settings.rate_hz
        fewest = min(_FEWEST_SAMPLES, self._settings.record_samples)
        longest_s = max(scope.depths) / rate_hz
        found = "its time base allows no such record"
        self._asked_hz = rate_hz
        for _ in range(4):
            self._span_s = self._choose_span_s(longest_s)
            if self._span_s * rate_hz < fewest * (1 - 1e-6):
                break
            scope.set_timing(self._span_s, self._asked_hz)
            while (record := self._wait(math.inf)) is None:
                if self._closed.is_set():
                    raise InstrumentError(f"The connection to {scope.link.resource} was closed.")
            if record.rate_hz >= rate_hz * (1 - 1e-6):
                return record
            found = f"it took {record.points} points at {record.rate_hz:g} S/s"
            overhang = record.points / record.rate_hz / self._span_s
            if overhang > 1.01 and self._asked_hz == rate_hz:  # It records past its screen.
                self._asked_hz *= overhang
            else:
                longest_s = self._span_s * record.rate_hz / rate_hz
        raise InstrumentError(
            f"The {scope.model} at {scope.link.resource} cannot take {fewest} samples at "
            f"{rate_hz:g} S/s: {found}. Ask for another `rate_hz` or fewer `record_samples`."
        )

    def _choose_span_s(self, longest_s: float) -> float:
        """Return the shortest span that holds a record, or else the longest allowed."""
        span_s = 0.0
        for span_s in (s for s in self._scope.spans_s() if s <= longest_s * (1 + 1e-6)):
            samples = round(span_s * self._settings.rate_hz)
            edges = 0 if samples in self._scope.depths else 2 * EDGE_SAMPLES
            if samples >= self._settings.record_samples + edges:
                break
        return span_s

    def _wait(self, timeout_s: float) -> Record | None:
        """Wait for a sound record. A bad one is taken again once, from a fresh set-up."""
        scope = self._scope
        try:
            self._shot = self._shot or Shot(scope, self._span_s)
            record = self._shot.wait(timeout_s, self._closed)
            if record:
                self._check(record)
                self._shot, self._is_retry = None, False
            return record
        except BadReplyError as error:
            self._shot = None
            scope.link.resynchronize()
            # A record is discarded if somebody changed a setting, but the run goes on.
            is_fault = not (self._first and isinstance(error, _KnobTurnedError))
            if is_fault and self._is_retry:
                rejected = (f" It rejected {c} ({why})." for c, why in scope.panel.rejected.items())
                raise InstrumentError(
                    f"The {scope.model} at {scope.link.resource} gave a bad record twice: "
                    f"{error}.{''.join(rejected)} Press its Default key, or restart it."
                ) from error
            self._is_retry = is_fault
            self._set_channels()
            scope.set_timing(self._span_s, self._asked_hz)
            return None

    def _check(self, record: Record) -> None:
        scope, range_v = self._scope, self._settings.range_v
        if (
            change := scope.panel.changed(*scope.channel_settings(range_v))
            or self._probes.changed()
        ):
            raise _KnobTurnedError(change)
        for n, (low_v, high_v) in zip(scope.channels, record.limits_v, strict=True):
            if min(-low_v, high_v) < _LEAST_RANGE * range_v:
                raise _KnobTurnedError(f"CH{n} spans only {low_v:.3g} to {high_v:.3g} V")
        if self._first is None:
            wanted_s = min(self._span_s, self._settings.record_samples / self._settings.rate_hz)
            if record.points < 0.9 * wanted_s * record.rate_hz:
                raise BadReplyError(
                    f"it spans {record.points / record.rate_hz:g} s, not {self._span_s:g} s"
                )
        elif record.rate_hz != self._first.rate_hz or record.points < 0.99 * self._points:
            raise BadReplyError(
                f"it holds {record.points} points at {record.rate_hz:g} S/s, not {self._points} "
                f"at {self._first.rate_hz:g} S/s"
            )
        head = record.volts[:, :1000].copy()
        if not record.seen_running and np.array_equal(head, self._previous):
            raise BadReplyError("it did not arm, and still holds the record before")
        self._previous = head

    def _block(self, record: Record, first_ended_at: float) -> Block:
        rate_hz = self._settings.rate_hz
        volts = resample(record.volts, record.rate_hz, rate_hz, self._settings.record_samples)
        # Oscilloscopes have no clock that runs between records, so the computer's places them.
        first_sample = max(self._next_sample, round((record.ended_at - first_ended_at) * rate_hz))
        self._next_sample = first_sample + volts.shape[1]
        return Block(first_sample, volts, new_record=True)

    def _describe(self, first: Record, block: Block) -> StreamInfo:
        scope, settings = self._scope, self._settings
        rate_hz = resampled_rate_hz(first.rate_hz, settings.rate_hz)
        channels = tuple(
            Channel(f"CH{number}", "V", *limits_v, step_v)
            for number, limits_v, step_v in zip(
                scope.channels, first.limits_v, first.steps_v, strict=True
            )
        )
        snapshot = {
            "resource": scope.link.resource,
            "identity": scope.link.identity,
            "dialect": scope.family,
            "requested_rate_hz": settings.rate_hz,
            "requested_range_v": settings.range_v,
            "native_rate_hz": first.rate_hz,
            "native_points": first.points,
            "resampled": not math.isclose(first.rate_hz, rate_hz, rel_tol=1e-6),
            "record_samples": block.samples,
            "probe_factors": list(self._probes.factors.values()),
            "remarks": self._remarks(block),
        }
        reading_s = time.monotonic() - first.ended_at
        interval_s = 2 * max(self._span_s, first.points / first.rate_hz) + 2 * reading_s
        instrument = f"{scope.family.split()[0]} {scope.link.identity.split(',')[1].strip()}"
        return StreamInfo(rate_hz, channels, instrument, False, snapshot, interval_s)

    def _remarks(self, block: Block) -> list[str]:
        remarks = self._probes.remarks()
        if block.samples < self._settings.record_samples:
            remarks.append(f"The oscilloscope's memory holds records of {block.samples} samples.")
        if unconfirmed := sorted(self._scope.panel.unconfirmed):
            remarks.append(f"The oscilloscope does not confirm {', '.join(unconfirmed)}.")
        return remarks


def _split(address: str) -> tuple[str, tuple[int, ...], float | None]:
    is_printable = address.isprintable()
    address, options = split_options(address, ("probe",))
    probe = parse_number(options.get("probe", "1").lower().strip("x×"))
    if probe is None or probe <= 0:
        raise ValueError(f"{options['probe']!r} is not a probe factor. Write probe=10, at the end.")
    # A resource can hold a comma of its own, as in TCPIP0::host::gpib0,7::INSTR.
    match = re.fullmatch(r"(.+?)((?:\s*,\s*(?:C|CH|CHAN)?[1-8])*)", address, re.IGNORECASE)
    if not match or not is_printable:
        raise ValueError(f"{address!r} is not a VISA resource.")
    channels = tuple(int(number) for number in re.findall(r"\d", match[2])) or (1, 2)
    if len(set(channels)) < len(channels):
        raise ValueError(f"Name each channel of {match[1]} once.")
    return match[1], channels, probe if options else None
