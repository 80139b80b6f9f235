"""Where, in a whole record, the dynamics changed."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ....charts.chart import Chart, Guide, Series
from ..result import Record, Result
from ..signal.inputs import SignalsLike, checked_rate, signals_of
from .detector import ChangeDetector
from .steps import ERROR_RISE, STATISTIC_STEP
from .sudden_changes import sudden_changes

_CHART_POINTS = 4000
_MOST_GUIDES = 12
_SAME_CHANGE_SAMPLES = 1000
_NONE_DETECTED = (
    "No change was detected. To show, one must at least move an amplitude by "
    f"{STATISTIC_STEP:.0%} or a correlation by {STATISTIC_STEP}, or raise the forecast error by "
    f"{math.expm1(ERROR_RISE):.0%}."
)


@dataclass(frozen=True, eq=False, repr=False)
class ChangePoints(Result):
    """The samples at which the dynamics changed, and the forecast error that was watched."""

    indices: tuple[int, ...]
    reason: str | None
    """Why no change could have been seen. With `None`, no indices means that none was seen."""
    error_samples: NDArray[np.int64]
    log_errors: NDArray[np.float64]
    """The mean logarithm of the forecast error, in standard deviations, from each of those on."""
    rate_hz: float | None = None

    @property
    def times_s(self) -> tuple[float, ...] | None:
        return tuple(index / self.rate_hz for index in self.indices) if self.rate_hz else None

    def summary(self) -> str:
        if not self.indices:
            return self.reason or _NONE_DETECTED
        if self.times_s is None:
            return f"The dynamics changed at sample {', '.join(map(str, self.indices))}."
        return f"The dynamics changed at {', '.join(f'{time:.3f}' for time in self.times_s)} s."

    def charts(self) -> tuple[Chart, ...]:
        rate = self.rate_hz or 1.0
        group = 1 + len(self.log_errors) // _CHART_POINTS
        firsts = np.arange(0, len(self.log_errors), group)
        highest = np.maximum.reduceat(self.log_errors, firsts)
        times = self.error_samples[firsts] / rate
        changes = np.array(self.indices) / rate
        series = [Series("forecast error", times, np.exp(highest))]
        guides = tuple(
            Guide(f"change {n}", "x", time) for n, time in enumerate(changes.tolist(), 1)
        )
        if len(guides) > _MOST_GUIDES:
            heights = np.exp(np.interp(changes, times, highest))
            series, guides = [*series, Series("changes", changes, heights, 2, "points")], ()
        x_label = "Time (s)" if self.rate_hz else "Time (samples)"
        y_label = "Typical error (standard deviations)"
        return (Chart("Change points", x_label, y_label, tuple(series), guides, log_y=True),)

    def to_records(self) -> list[Record]:
        times = self.times_s or (None,) * len(self.indices)
        return [{"sample": i, "time_s": t} for i, t in zip(self.indices, times, strict=True)]

    def to_json(self) -> dict[str, Any]:
        return {
            "indices": list(self.indices),
            "times_s": None if self.times_s is None else list(self.times_s),
            "reason": self.reason,
            "version": self.version,
        }


def change_points(signals: SignalsLike, *, rate_hz: float | None = None) -> ChangePoints:
    """Find where the dynamics changed, from the errors of randomly distributed embeddings.

    This is `ChangeDetector` run over the record, so it needs some 100 cycles on either side of
    a change. Short, clean records of 8 or more variables are also searched sample by sample.
    Short, flat or noisy input gives no indices and a `.reason`.
    """
    given = signals_of(signals, rate_hz=rate_hz, as_stored=True)
    return changes_in_stretches([(0, [given.values])], rate_hz=given.rate_hz)


def changes_in_stretches(
    stretches: Iterable[tuple[int, Iterable[ArrayLike]]], *, rate_hz: float | None = None
) -> ChangePoints:
    """Search unbroken stretches, each given as its first sample's index and its pieces."""
    checked_rate(rate_hz)
    results = [(origin, _search(pieces)) for origin, pieces in stretches]
    reasons = [found.reason for _, found in results]
    return ChangePoints(
        indices=tuple(origin + index for origin, found in results for index in found.indices),
        reason=None if None in reasons else reasons[0],
        error_samples=np.concatenate([origin + found.error_samples for origin, found in results]),
        log_errors=np.concatenate([found.log_errors for _, found in results]),
        rate_hz=rate_hz,
    )


def _search(pieces: Iterable[ArrayLike]) -> ChangePoints:
    samples, errors = [np.empty(0, np.int64)], [np.empty(0)]

    def listen(starts: NDArray[np.int64], log_errors: NDArray[np.float64]) -> None:
        samples.append(starts)
        errors.append(log_errors.mean(axis=1))

    detector = ChangeDetector(listen)
    indices: list[int] = []
    whole = None
    for number, piece in enumerate(pieces):
        whole = piece if number == 0 else None
        indices += detector.push(piece)
    if whole is not None and (sudden := sudden_changes(np.atleast_2d(np.asarray(whole, float)))):
        indices = [
            i for i in indices if all(abs(i - j) > _SAME_CHANGE_SAMPLES for j in sudden.indices)
        ]
        return ChangePoints(
            tuple(sorted(indices + sudden.indices)), None, sudden.samples, sudden.log_errors
        )
    # Blocks just after a change are scored twice; the old ensemble's errors show the step.
    at = np.concatenate(samples)
    onward = at == np.maximum.accumulate(at)
    reason = None if indices else detector.reason
    return ChangePoints(tuple(indices), reason, at[onward], np.concatenate(errors)[onward])
