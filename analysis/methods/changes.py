"""Where, in a whole record, the dynamics changed."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .change_detector import ChangeDetector as ChangeDetector
from .chart import Chart, Guide, Series
from .result import Record, Result
from .signals import as_signals
from .spectrum import checked_rate

_CHART_POINTS = 4000
_MOST_GUIDES = 12


@dataclass(frozen=True, eq=False, repr=False)
class ChangePoints(Result):
    """The samples at which the dynamics changed, and the forecast error that was watched."""

    indices: tuple[int, ...]
    reason: str | None
    """Why no change could have been seen. With `None`, no indices means steady dynamics."""
    error_samples: NDArray[np.int64]
    log_errors: NDArray[np.float64]
    """The mean logarithm of the forecast error, in standard deviations, from each of those on."""
    rate_hz: float | None = None

    @property
    def times_s(self) -> tuple[float, ...] | None:
        return tuple(index / self.rate_hz for index in self.indices) if self.rate_hz else None

    def summary(self) -> str:
        if not self.indices:
            return self.reason or "The dynamics did not change."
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
        guides = tuple(Guide(f"change at {time:.6g}", "x", time) for time in changes)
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


def change_points(signals: ArrayLike, *, rate_hz: float | None = None) -> ChangePoints:
    """Find where the dynamics changed, from the errors of randomly distributed embeddings.

    This is `ChangeDetector` run over the record, so it needs some 100 cycles on either side of
    a change. Short, flat or noisy input gives no indices and a `.reason`.
    """
    return changes_in_stretches([(0, [as_signals(signals)])], rate_hz=rate_hz)


def changes_in_stretches(
    stretches: Iterable[tuple[int, Iterable[ArrayLike]]], *, rate_hz: float | None = None
) -> ChangePoints:
    """Search unbroken stretches, each given as its first sample's index and its pieces."""
    checked_rate(rate_hz)
    indices: list[int] = []
    reasons: list[str | None] = []
    samples, errors = [np.empty(0, np.int64)], [np.empty(0)]
    for origin, pieces in stretches:

        def listen(at: NDArray[np.int64], found: NDArray[np.float64], origin: int = origin) -> None:
            samples.append(origin + at)
            errors.append(found.mean(axis=1))

        detector = ChangeDetector(listen)
        indices += [origin + index for piece in pieces for index in detector.push(piece)]
        reasons.append(detector.reason)
    reason = None if indices or None in reasons else reasons[0]
    return ChangePoints(tuple(indices), reason, *_first_errors(samples, errors), rate_hz)


def _first_errors(
    samples: list[NDArray[np.int64]], errors: list[NDArray[np.float64]]
) -> tuple[NDArray[np.int64], NDArray[np.float64]]:
    """Blocks just after a change are scored twice; keep the old ensemble's, which show the step."""
    at = np.concatenate(samples)
    onward = at == np.maximum.accumulate(at)
    return at[onward], np.concatenate(errors)[onward]
