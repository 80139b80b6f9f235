"""Puts the rows of a table in the order of time, and mends its time column."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from ...errors import CaptureError
from ..columns import Column, Floats, Spool
from .roles import Roles

_COUNTER_BITS = (8, 16, 24, 32)


def in_order(roles: Roles, time: Column) -> tuple[Roles, Column, list[str]]:
    """Return the other columns and the time, with a remark for each change."""
    remarks = []
    timed = _is_finite(time)
    if not timed.any():
        raise CaptureError("its time column is empty; name another with `time_column`")
    if not timed.all():
        kept = timed.copy()
        for signal in roles.signals:
            kept |= _is_finite(signal)
        used = np.count_nonzero(kept)
        kept[: timed.argmax()] = kept[len(timed) - timed[::-1].argmax() :] = False
        if untimed := used - np.count_nonzero(kept):
            remarks.append(f"Rows at the ends that have no time are left out: {untimed}.")
        roles = roles.with_each(lambda column: column.only(kept))
        time = _interpolated(time.only(kept), np.flatnonzero(~timed[kept]))

    if time.floats(-1)[0] < time.floats(0, 1)[0] and not time.rises_and_falls()[0]:
        if roles.counter_rises:
            remarks.append(
                "Its times count down but its counter rises, so the rows keep their order."
            )
            return roles, time.scaled(-1), remarks
        remarks.append("The rows run from newest to oldest, and were turned round.")
        return roles.with_each(Column.backwards), time.backwards(), remarks
    if modulus := _modulus(time):
        remarks.append(f"Its counter is taken to roll over at {modulus:,}, with no break there.")
        return roles, time.unwrapped(modulus), remarks
    return roles, time, remarks


def _is_finite(column: Column) -> NDArray[np.bool_]:
    return np.concatenate([np.isfinite(values) for _, values in column.pieces()])


def _interpolated(time: Column, missing: NDArray[np.intp]) -> Column:
    if not len(missing):
        return time
    known = np.setdiff1d(np.r_[missing - 1, missing + 1], missing)
    times = time.at(known)

    def mended(start: int, values: Floats) -> Floats:
        rows = start + np.arange(len(values))
        return np.where(np.isfinite(values), values, np.interp(rows, known, times))

    return replace(time, values=Spool(mended(*piece) for piece in time.pieces()))


def _modulus(time: Column) -> int | None:
    """Return 2**bits if the times are a counter that rolls over with its usual step."""
    head = time.head()
    if len(head) < 3 or np.any(head % 1):
        return None
    rows = time.changes(lambda values: np.diff(values) < 0)
    falls, usual = time.at(rows - 1) - time.at(rows), np.median(np.diff(head))
    for bits in _COUNTER_BITS if len(rows) else ():
        steps = 2**bits - falls
        if np.all((steps > 0) & (steps < falls)) and np.median(steps) <= 1.5 * usual:
            return int(2**bits)
    return None
