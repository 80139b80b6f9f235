"""Lays a table's rows out in time: the rate, the segments, and the gaps."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from ...errors import CaptureError
from ...timeline import Segment
from .. import labels
from ..columns import Column, FileContents, Floats, Spool, not_a_waveform
from ..description import marked_breaks, marked_fields, marked_skew_s
from ..options import AmbiguousFileError, ImportOptions
from .order import in_order
from .overlap import overlap, overlap_remark
from .roles import Roles, unit_of_steps
from .steps import TimeSteps, even_steps, irregular_steps, resample, runs

MAX_SEGMENTS = 100_000
# Frequent short dropouts would leave only segments too short to analyse, so they become NaN.
_FREQUENT_JUMPS = 20
_SHORT_DROPOUT_SAMPLES = 16
_SPREADSHEET_DAYS = range(32_874, 73_051)  # The years 1990 to 2099.
_UNIT_CHOICES = ("s", "ms", "us", "ns", "samples")


@dataclass(frozen=True, slots=True)
class TimeBase:
    signals: tuple[Column, ...]
    segments: tuple[Segment, ...]
    rate_hz: float | None
    first_time_s: float | None
    skews_s: tuple[float, ...]
    remarks: tuple[str, ...]


def find_time_base(contents: FileContents, roles: Roles, options: ImportOptions) -> TimeBase:
    if contents.axis_unit.lower() in ("hz", "frequency"):
        raise not_a_waveform()
    time, remarks = roles.time, list[str]()
    if (options.time_unit or "").lower() in labels.COUNT_UNITS:
        time, contents = None, replace(contents, intervals_s=(), starts_s=())
    elif time is None:
        options.refuse("time_unit", because="it has no time column to give a unit to")
    steps = even_steps(time) if time else None
    if time and not steps:
        roles, time, remarks = in_order(roles, time)
        # A spreadsheet may have rounded every time to one value.
        if any(time.rises_and_falls()) or not (contents.intervals_s or len(time.values) == 1):
            steps = even_steps(time) or irregular_steps(time)
    skews_s = tuple(marked_skew_s(roles.bookkeeping, signal.name) for signal in roles.signals)

    first_time_s, assumed = None, list[str]()
    if time and steps and (options.time_unit or not roles.counts):
        rate_hz, seconds, assumed = _rate_from_column(contents, time, steps, options)
        first_time_s = seconds and seconds * float(time.floats(0, 1)[0])
    else:
        stated = _one_interval(contents)
        own_hz = stated and 1 / (stated * (steps.interval if steps else 1))
        rate_hz = _agreed_rate(own_hz, options, stated != 1)
        first_time_s = max(contents.starts_s, default=None) if own_hz else None

    if not (time and steps):
        breaks = np.array(contents.interruptions, np.intp)
        steps = TimeSteps(1.0, 0.0, breaks, np.full(len(breaks), -1))
        if contents.empty_rows:
            remarks.append(
                f"Empty rows are left out: {contents.empty_rows}. If samples are missing there, "
                "write NaN in them."
            )
        starts_s = contents.starts_s
        if rate_hz and len(starts_s) == len(roles.signals) and len(set(starts_s)) > 1:
            roles, skews_s, remark = _lined_up(roles, starts_s, rate_hz, steps)
            remarks += remark
    elif not steps.even:
        roles, steps = _resampled(time, roles, steps)
        remarks.append(
            f"The time steps are uneven: {len(time.values)} rows were interpolated to "
            f"{len(roles.signals[0].values)} even samples (`time_unit=samples` keeps the rows)."
        )
    elif not roles.bookkeeping:
        roles, steps = _dropouts_filled(roles, steps)
    segments = _segments(steps, roles)
    return TimeBase(roles.signals, segments, rate_hz, first_time_s, skews_s, (*remarks, *assumed))


def _agreed_rate(
    own_hz: float | None, options: ImportOptions, certain: bool = True
) -> float | None:
    """Take the user's rate where the file has none, only implies one, or has it rounded."""
    if options.rate_hz is None:
        return None if own_hz is None else float(f"{own_hz:.12g}")
    if own_hz and certain and abs(options.rate_hz / own_hz - 1) > 0.01:
        raise CaptureError(
            f"it has its own rate of {own_hz:g} S/s, not {options.rate_hz:g}; "
            "leave out `rate_hz`, or overrule the file by adding `time_unit=samples`"
        )
    return options.rate_hz


def _one_interval(contents: FileContents) -> float | None:
    # LabVIEW writes 1 for a channel that has no timing.
    intervals = [
        interval for interval in contents.intervals_s if interval != 1
    ] or contents.intervals_s
    if intervals and max(intervals) > 1.001 * min(intervals):
        raise CaptureError(
            f"it states different sample intervals, {min(intervals):g} s and {max(intervals):g} s; "
            "take channels of one rate (`dataset`), or give `time_unit=samples` and `rate_hz`"
        )
    return intervals[0] if intervals else None


def _rate_from_column(
    contents: FileContents, time: Column, steps: TimeSteps, options: ImportOptions
) -> tuple[float | None, float | None, list[str]]:
    """Return the rate, the seconds in the time column's unit, and what had to be assumed."""
    unit = options.time_unit or time.unit or labels.time_unit_ending(time.name)
    stated = contents.intervals_s[0] if contents.intervals_s else None
    doubt = steps.uncertainty / steps.interval
    if not unit and stated:
        unit = unit_of_steps(steps.interval, stated, 0.01 + doubt)
    unit = unit or (contents.axis_unit if labels.seconds_in(contents.axis_unit) else "")
    if not unit and steps.interval >= 1:
        return options.rate_hz, None, []  # Clock ticks: 1 s or more is too slow to be real.
    if not unit and steps.interval < 1e-6 and time.floats(0, 1)[0] // 1 in _SPREADSHEET_DAYS:
        raise AmbiguousFileError(
            "its times may be a spreadsheet's dates, in days; give `time_unit=days` or s",
            "time_unit",
            ("days", "s"),
        )
    seconds = labels.seconds_in(unit or "s")
    if seconds is None:
        raise AmbiguousFileError(
            f"{unit!r} is no known unit of time; give `time_unit`: {', '.join(_UNIT_CHOICES)}",
            "time_unit",
            _UNIT_CHOICES,
        )
    interval_s = steps.interval * seconds
    if not 1e-18 < interval_s < 1e18:
        raise CaptureError(f"its time column steps by {interval_s:g} s; check `time_column`")
    # Prefer the header's interval where the column's rounding explains the difference.
    if stated and abs(stated / interval_s - 1) <= doubt + 1e-9:
        interval_s = stated
    own_hz = _rounded_rate(1 / interval_s, steps, interval_s == stated)
    rate_hz = _agreed_rate(own_hz, options, bool(unit))
    if unit or options.rate_hz:
        return rate_hz, seconds if unit else None, []
    remark = (
        f"Its times have no unit, so seconds are assumed: {own_hz:g} S/s. "
        "If they are not, give `time_unit`, such as ms."
    )
    return rate_hz, seconds, [remark]


def _rounded_rate(rate_hz: float, steps: TimeSteps, is_stated: bool) -> float:
    """Prefer 20 000 to 19 999.9997 where the times cannot tell them apart."""
    rounded = float(f"{rate_hz:.4g}")
    doubt = min(steps.uncertainty / steps.interval, 2e-5)
    return rounded if not is_stated and abs(rounded / rate_hz - 1) <= doubt else rate_hz


def _lined_up(
    roles: Roles, starts_s: tuple[float, ...], rate_hz: float, steps: TimeSteps
) -> tuple[Roles, tuple[float, ...], list[str]]:
    """Keep the time that all channels cover. What is left of a sample becomes their skew."""
    rows = len(roles.signals[0].values)
    offsets, samples = overlap(starts_s, [rows] * len(starts_s), rate_hz)
    if samples <= 0 or (samples < rows and len(steps.breaks)):
        raise CaptureError(
            f"its channels began up to {max(starts_s) - min(starts_s):g} s apart and do not line "
            "up; take channels of one acquisition, or give `time_unit=samples` to pair the rows"
        )
    signals = tuple(s.part(at, at + samples) for s, at in zip(roles.signals, offsets, strict=True))
    lags = [(s - max(starts_s)) * rate_hz + at for s, at in zip(starts_s, offsets, strict=True)]
    skews_s = tuple(round(lag - min(lags), 2) / rate_hz for lag in lags)
    return Roles(signals), skews_s, [overlap_remark(samples)] if samples < rows else []


def _resampled(time: Column, roles: Roles, steps: TimeSteps) -> tuple[Roles, TimeSteps]:
    _check_breaks(steps.breaks)
    signals = []
    for signal in roles.signals:
        even, stops = Spool(), []
        for run in runs(steps, len(time.values)):
            for piece in resample(time, signal, run, steps.interval):
                even.append(piece)
            stops.append(len(even))
        signals.append(replace(signal, values=even))
    return Roles(tuple(signals)), replace(steps, breaks=np.array(stops[:-1], np.intp))


def _dropouts_filled(roles: Roles, steps: TimeSteps) -> tuple[Roles, TimeSteps]:
    short = (steps.skipped > 0) & (steps.skipped <= _SHORT_DROPOUT_SAMPLES)
    if np.count_nonzero(short) <= _FREQUENT_JUMPS:
        return roles, steps
    places = np.repeat(steps.breaks[short], steps.skipped[short])

    def filled(start: int, values: Floats) -> Floats:
        first, last = np.searchsorted(places, [start, start + len(values)])
        return np.insert(values, places[first:last] - start, np.nan)

    roles = roles.with_each(lambda c: replace(c, values=Spool(filled(*p) for p in c.pieces())))
    breaks = steps.breaks + np.cumsum(steps.skipped * short)
    return roles, replace(steps, breaks=breaks[~short], skipped=steps.skipped[~short])


def _check_breaks(breaks: NDArray[np.intp]) -> None:
    if len(breaks) >= MAX_SEGMENTS:
        raise CaptureError(
            f"it breaks into more than {MAX_SEGMENTS:,} segments; "
            "give `time_unit=samples` to take the rows as they come"
        )


def _segments(steps: TimeSteps, roles: Roles) -> tuple[Segment, ...]:
    breaks = np.unique(np.concatenate([steps.breaks, *marked_breaks(roles.bookkeeping)]))
    _check_breaks(breaks)
    skipped = dict(zip(steps.breaks.tolist(), steps.skipped.tolist(), strict=True))
    spans = runs(replace(steps, breaks=breaks), len(roles.signals[0].values))
    marked = marked_fields(roles.bookkeeping, np.r_[0, breaks])
    segments: list[Segment] = []
    for (start, stop), fields in zip(spans, marked, strict=True):
        segment = Segment(start, stop, **fields)
        if segments:
            missing, before = max(skipped.get(start, 0), 0), segments[-1]
            recoupled = segment.resistance_ohm != before.resistance_ohm
            recoupled |= segment.strength != before.strength
            segment = replace(
                segment,
                cause="coupling" if recoupled else "gap" if missing else "record",
                skipped_samples=missing,
            )
        segments.append(segment)
    return tuple(segments)
