"""Tells a table's signals from its time, counter and bookkeeping columns."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from itertools import takewhile
from typing import Literal, TypeAlias

import numpy as np

from ...errors import CaptureError
from .. import labels
from ..columns import Column, FileContents, Floats, not_a_waveform
from ..description import is_bookkeeping
from ..options import AmbiguousFileError, ImportOptions

Role: TypeAlias = Literal["signal", "time", "counter", "bookkeeping", "ramp"]
"""A ramp rises as time does, under a name that does not say so."""

_SECOND_FRACTIONS = ("s", "ms", "us", "ns")


@dataclass(frozen=True, slots=True)
class Roles:
    signals: tuple[Column, ...]
    time: Column | None = None
    counts: bool = False
    """`time` counts samples and says nothing of seconds."""
    counter_rises: bool = False
    """Another column numbers the rows upwards."""
    bookkeeping: Mapping[str, Column] = field(default_factory=dict)
    """What `export` writes beside the samples, by name."""

    def with_each(self, change: Callable[[Column], Column]) -> "Roles":
        """Change the rows of all columns but time."""
        bookkeeping = {name: change(column) for name, column in self.bookkeeping.items()}
        return replace(self, signals=tuple(map(change, self.signals)), bookkeeping=bookkeeping)


def assign_roles(contents: FileContents, options: ImportOptions) -> Roles:
    columns = contents.columns
    if str(options.time_column or "").lower() == "none":
        return Roles(columns)
    chosen = _position(columns, options.time_column)
    settled = chosen is not None
    roles: list[Role] = [
        "time" if at == chosen else _role(contents, at, settled=settled)
        for at in range(len(columns))
    ]
    if roles[0] == "ramp" and "time" not in roles:
        step = _usual_step(columns[0].head())
        if not (options.time_unit or any(unit_of_steps(step, s) for s in contents.intervals_s)):
            raise _may_be_time(f"its column {columns[0].name} rises as time does", "a signal")
        roles[0] = "time"

    def having(*wanted: Role) -> list[int]:
        return [at for at, role in enumerate(roles) if role in wanted]

    signals, times, counters = having("signal", "ramp"), having("time"), having("counter")
    if not signals:
        raise AmbiguousFileError(
            "it has a time or counter column but no signal; "
            "if that column is the signal, give `time_column=none`",
            "time_column",
            ("none",),
        )
    time = columns[counters[0]] if counters else None
    if times:
        clock = times[0] if chosen is None else chosen
        time = columns[clock]
        if not settled:
            rivals = takewhile(lambda at: roles[at] != "signal", range(clock + 1, len(roles)))
            time = _finer_clock(time, [columns[at] for at in rivals if at in times])
        signals = _sharing_time_column(columns, times, signals, clock, settled=settled)
    return Roles(
        tuple(columns[at] for at in signals),
        time,
        time is not None and _counts(time),
        bool(times) and any(_usual_step(columns[at].head()) > 0 for at in counters),
        {columns[at].name: columns[at] for at in having("bookkeeping")},
    )


def unit_of_steps(step: float, step_s: float, tolerance: float = 0.01) -> str:
    """Return the unit in which a step has the length that is known in seconds, if there is one."""
    sizes = {unit: step * labels.SECONDS_IN[unit] for unit in _SECOND_FRACTIONS}
    return next((unit for unit, s in sizes.items() if abs(s - step_s) <= tolerance * s), "")


def _position(columns: tuple[Column, ...], wanted: str | int | None) -> int | None:
    if wanted is None:
        return None
    text = str(wanted).strip().casefold()
    name, unit = labels.name_and_unit(text)
    labelled = [at for at, c in enumerate(columns) if (c.label or c.name).casefold() == text]
    named = [
        at
        for at, column in enumerate(columns)
        if column.name.casefold() == name
        and unit.casefold() in ("", column.unit.casefold())
        and labels.run_of(text) in ("", labels.run_of(column.label))
    ]
    if isinstance(wanted, str) and (found := labelled or named):
        if any(_differ(columns[found[0]], columns[at]) for at in found[1:]):
            raise _choose_time(f"it has {len(found)} columns called {wanted}", found)
        return found[0]
    if text.isdecimal() and 1 <= int(text) <= len(columns):
        return int(text) - 1
    known = ", ".join(c.label or c.name or str(at + 1) for at, c in enumerate(columns))
    raise CaptureError(f"it has no column {wanted!r} for `time_column`; its columns are {known}")


def _role(contents: FileContents, at: int, *, settled: bool) -> Role:
    column = contents.columns[at]
    if is_bookkeeping(column.name) and not column.unit:
        return "bookkeeping"
    if contents.exported and not column.name:
        return "signal"  # Of our own matrix, whatever its shape.
    head = column.head()
    steps = np.diff(head)
    rises, falls = np.count_nonzero(steps > 0), np.count_nonzero(steps < 0)
    one_way = min(rises, falls) * 4 <= max(rises, falls)
    if column.unit.lower().endswith("hz") and at == 0 and rises and not falls:
        raise not_a_waveform()
    if labels.is_signal_unit(column.unit):
        return "signal"
    if labels.is_time_name(column.name) or (labels.seconds_in(column.unit) and one_way):
        return "time"
    if at < 3 and one_way and (labels.seconds_in(column.name) or 0) >= 60 and not np.any(head % 1):
        return "counter"  # The hours or the minutes of a time that is spread over columns.
    hinted = bool(column.name) and bool(
        labels.may_name_time(column.name)
        or labels.is_counter_name(column.name)
        or labels.time_unit_ending(column.name)
    )
    if not one_way or not _looks_like_time(contents.columns, at, hinted=hinted, settled=settled):
        return "signal"
    if _counts(column):
        return "counter"
    return "time" if hinted or not column.name else "ramp"


def _looks_like_time(columns: tuple[Column, ...], at: int, *, hinted: bool, settled: bool) -> bool:
    """Judge by the values, for a column whose name does not decide."""
    column, head = columns[at], columns[at].head()
    if len(head) < (2 if hinted else 3 if at == 0 and not column.name else 8):
        return False
    typical = _usual_step(head)
    even = typical != 0 and np.mean(np.abs(np.diff(head) - typical) <= 0.01 * abs(typical)) > 0.8
    rises, falls = column.rises_and_falls()  # A slow signal may rise for all of its head.
    if not rises:
        return bool(even and (hinted or at == 0))
    if falls:
        restarts = (even or hinted) and falls * 20 < rises
        if restarts and at == 0 and not (hinted or settled or _counts(column)):
            raise _may_be_time("its first column rises evenly and starts again", "a sawtooth")
        return bool(restarts and (hinted or _counts(column)))
    line = np.linspace(head[0], head[-1], len(head))
    straight = np.abs(head - line).max() < 0.02 * (head[-1] - head[0])
    # Uneven steps, or times printed so coarsely that most repeat.
    steady = len(head) >= 50 and rises >= 10 and (hinted or rises >= 0.9 * len(column.values))
    leads = at == 0 or hinted or np.array_equal(head, columns[0].head())
    return bool(even or straight or (steady and leads))


def _may_be_time(finding: str, or_else: str) -> AmbiguousFileError:
    return AmbiguousFileError(
        f"{finding}, so it may be time or {or_else}; give `time_column=1` or `time_column=none`",
        "time_column",
        ("1", "none"),
    )


def _choose_time(finding: str, places: list[int]) -> AmbiguousFileError:
    choices = [str(at + 1) for at in places]
    message = f"{finding}; choose one time base with `time_column`: {' or '.join(choices)}"
    return AmbiguousFileError(message, "time_column", choices)


def _usual_step(head: Floats) -> float:
    return float(np.median(np.diff(head))) if len(head) > 1 else 0.0


def _counts(column: Column) -> bool:
    if column.unit:
        return column.unit.lower() in labels.COUNT_UNITS
    head = column.head()
    if len(head) < 2 or np.any(head % 1) or labels.time_unit_ending(column.name):
        return False
    named = bool(column.name) and labels.is_counter_name(column.name)
    return named or abs(_usual_step(head)) == 1


def _finer_clock(time: Column, rivals: list[Column]) -> Column:
    """A log may have the computer's coarse clock, and then the instrument's own."""
    head = time.head()
    for rival in rivals:
        own = rival.head()
        if len(np.unique(own)) > 1.1 * len(np.unique(head)) > 2:
            span_s = float(np.ptp(head)) * (labels.seconds_in(time.unit) or np.nan)
            if unit := unit_of_steps(float(np.ptp(own)), span_s, 0.3):
                return replace(rival, unit=unit)
    return time


def _sharing_time_column(
    columns: tuple[Column, ...], times: list[int], signals: list[int], clock: int, *, settled: bool
) -> list[int]:
    """Where channels bring their own time columns, keep those that share the chosen one's."""
    owner = {at: max((time for time in times if time < at), default=clock) for at in signals}
    owners = sorted(set(owner.values()))
    if len(owners) == 1:
        return signals
    apart = {at for at in owners if at != clock and _differ(columns[clock], columns[at])}
    if apart and not settled:
        raise _choose_time("its channels were sampled at different times", owners)
    return [at for at in signals if owner[at] not in apart] or signals


def _differ(time: Column, other: Column) -> bool:
    if labels.run_of(time.label) != labels.run_of(other.label):
        return True
    steps = np.abs(np.diff(time.head()))
    allowed = 1.5 * steps.sum() / max(len(steps), 1)
    pairs = zip(time.pieces(), other.pieces(), strict=True)
    return any(np.any(np.abs(ours - theirs) > allowed) for (_, ours), (_, theirs) in pairs)
