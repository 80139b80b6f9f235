"""Finds the sample interval and the breaks in a column of times.

Instruments print times with too few digits, drop samples and restart between records; simulators
take uneven steps. The explanations are tried from the simplest on.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from ...errors import CaptureError
from ..columns import PIECE_SAMPLES, Column, Floats

# A missing sample moves the times off their line by a whole interval. Less than this is jitter.
_SPREAD_INTERVALS = 0.8
# Fewer double steps than this are dropped samples, although rounding could explain them too.
_ROUNDING_EVIDENCE = 5
# The usual step of a long column is judged from this many runs of rows, spread over it.
_SAMPLED_RUNS, _SAMPLED_ROWS = 128, 4096
# A sample's effect on a cubic spline falls by a factor of 3.7 with each row.
_SPLINE_MARGIN = 32


@dataclass(frozen=True, slots=True, eq=False)
class TimeSteps:
    """All in the unit of the time column."""

    interval: float
    uncertainty: float = 0.0
    """How far the true interval may be from `interval`."""
    breaks: NDArray[np.intp] = field(default_factory=lambda: np.empty(0, np.intp))
    """The rows before which time jumps."""
    skipped: NDArray[np.int64] = field(default_factory=lambda: np.empty(0, np.int64))
    """The sample periods missing at each break; negative where time starts again."""
    even: bool = True


def even_steps(column: Column) -> TimeSteps | None:
    """Recognise the usual case, one unbroken run of even steps, without holding the column."""
    count = len(column.values)
    first, last = column.floats(0, 1)[0], column.floats(count - 1)[0]
    interval = float(last - first) / max(count - 1, 1)
    if not 0 < interval < np.inf:
        return None
    low, high, ramp = 0.0, 0.0, None
    for start, times in column.pieces():
        ramp = np.arange(len(times)) * interval if ramp is None else ramp[: len(times)]
        offsets, expected = times - ramp, first + start * interval
        low, high = min(offsets.min() - expected, low), max(offsets.max() - expected, high)
        if not high - low < _SPREAD_INTERVALS * interval:
            return None
    return TimeSteps(interval, 2 * float(high - low) / (count - 1))


def irregular_steps(column: Column) -> TimeSteps:
    """Explain finite times that are not one steady run."""
    rows = len(column.values)
    if rows <= _SAMPLED_RUNS * _SAMPLED_ROWS:
        sample = column.floats()[None]
    else:
        starts = np.linspace(0, rows - _SAMPLED_ROWS, _SAMPLED_RUNS).astype(int)
        sample = np.array([column.floats(start, start + _SAMPLED_ROWS) for start in starts])
    steps = np.diff(sample)
    if np.count_nonzero(steps > 0) <= 4 * np.count_nonzero(steps < 0):
        raise CaptureError(
            "its time column does not rise; name the right one with `time_column`, "
            "or give `time_unit=samples` to take the rows as they come"
        )
    return _rounded(column, sample) or _with_gaps(column, steps) or _uneven(column, steps)


def resample(
    time: Column, signal: Column, run: tuple[int, int], interval: float
) -> Iterator[Floats]:
    """Interpolate one unbroken run onto even steps. What touches a NaN stays NaN."""
    from scipy.interpolate import CubicSpline

    (first, stop), done = run, 0
    origin = time.floats(first, first + 1)[0]
    for start in range(first, stop, PIECE_SAMPLES):
        end = min(start + PIECE_SAMPLES, stop)
        low, high = max(start - _SPLINE_MARGIN, first), min(end + _SPLINE_MARGIN, stop)
        times, values = time.floats(low, high) - origin, signal.floats(low, high)
        grid = np.arange(done, int(times[end - 1 - low] / interval + 1e-6) + 1) * interval
        done += len(grid)
        distinct = np.r_[True, np.diff(times) > 0]
        times, values = times[distinct], values[distinct]
        even = np.interp(grid, times, values)
        # Straight lines between samples add corners, which a neighbour search takes for noise.
        known, wanted = np.isfinite(values), np.isfinite(even)
        if np.count_nonzero(known) >= 4:
            even[wanted] = CubicSpline(times[known], values[known])(grid[wanted])
        yield even


def _rounded(column: Column, sample: Floats) -> TimeSteps | None:
    """Even steps, printed so coarsely that times repeat or seem to skip."""
    resolution_at = _printed_resolution(sample.ravel())
    steps, resolution = np.diff(sample), resolution_at(sample)
    rounding = np.maximum(resolution[:, 1:], resolution[:, :-1])
    ordinary = (steps >= 0) & (steps <= 1.5 * np.median(steps) + 1.01 * rounding)
    if not steps[ordinary].any():
        return None
    typical = steps[ordinary].mean()
    odd = np.count_nonzero(ordinary & (np.abs(steps - typical) > 0.25 * typical))
    if odd < _ROUNDING_EVIDENCE:
        return None

    def is_jump(times: Floats) -> NDArray[np.bool_]:
        steps = np.diff(times)
        jumps, long = steps < 0, np.flatnonzero(steps > 1.5 * typical)
        rounding = np.maximum(resolution_at(times[long]), resolution_at(times[long + 1]))
        jumps[long] = steps[long] > 1.5 * typical + 1.01 * rounding
        return jumps

    # With few distinct times the fitted line is tilted, so more spread is allowed.
    stairs = np.mean(steps > 0) * len(column.values)
    allowed = resolution.max() * (1.1 if stairs > 100 else 2)
    return _straight_runs(column, column.changes(is_jump), allowed)


def _with_gaps(column: Column, steps: Floats) -> TimeSteps | None:
    typical = np.median(steps[steps > 0])

    def is_jump(steps: Floats) -> NDArray[np.bool_]:
        return np.asarray((steps <= 0) | (steps > 1.5 * typical))

    if np.mean(is_jump(steps)) > 0.25 or np.any(~is_jump(steps) & (steps < 0.5 * typical)):
        return None
    return _straight_runs(column, column.changes(lambda times: is_jump(np.diff(times))), 0.0)


def _straight_runs(column: Column, breaks: NDArray[np.intp], allowed: float) -> TimeSteps | None:
    """Accept the breaks if the runs between them are straight and share one slope."""
    starts = np.r_[0, breaks]
    lengths = np.diff(np.r_[starts, len(column.values)])
    origins, middles = column.at(starts), starts + (lengths - 1) / 2

    def pieces() -> Iterator[tuple[slice, NDArray[np.intp], Floats, Floats]]:
        """Give the runs in each piece, where they begin, and each row and time within its run."""
        for start, times in column.pieces():
            stop = start + len(times)
            first, last = np.searchsorted(breaks, [start, stop - 1], "right")
            runs = slice(first, last + 1)
            edges = np.maximum(starts[runs] - start, 0)
            counts = np.diff(edges, append=len(times))
            rows = np.arange(start, stop) - np.repeat(middles[runs], counts)
            yield runs, edges, rows, times - np.repeat(origins[runs], counts)

    sums = np.sum([(rows @ elapsed, rows @ rows) for _, _, rows, elapsed in pieces()], axis=0)
    interval = float(sums[0] / sums[1])
    lows, highs = np.full(len(starts), np.inf), np.full(len(starts), -np.inf)
    for runs, edges, rows, elapsed in pieces():
        offsets = elapsed - interval * rows
        lows[runs] = np.minimum(lows[runs], np.minimum.reduceat(offsets, edges))
        highs[runs] = np.maximum(highs[runs], np.maximum.reduceat(offsets, edges))
    spread = float(np.max(highs - lows))
    if not (interval > 0 and spread <= max(_SPREAD_INTERVALS * interval, allowed)):
        return None
    jumps = origins[1:] - column.at(breaks - 1)
    return TimeSteps(interval, 2 * spread / (lengths.max() - 1), breaks, _skipped(jumps, interval))


def _uneven(column: Column, steps: Floats) -> TimeSteps:
    """A solver lengthens its step gradually, so only a lone long step is a gap."""
    median = float(np.median(steps[steps > 0]))

    def is_jump(times: Floats) -> NDArray[np.bool_]:
        steps = np.diff(times)
        neighbors = np.maximum(np.r_[0, steps[:-1]], np.r_[steps[1:], 0])
        return np.asarray((steps < 0) | (steps > 2.5 * np.maximum(neighbors, median)))

    breaks, last = column.changes(is_jump), len(column.values) - 1
    jumps = column.at(breaks) - column.at(breaks - 1)
    elapsed = column.floats(last)[0] - column.floats(0, 1)[0] - jumps.sum()
    mean = float(elapsed / (last - len(breaks)))
    # A computer's clock stamps evenly taken samples in bursts. Interpolating would lose most.
    in_bursts = bool(np.mean(steps == 0) > 0.25)
    interval = median if median > mean / 2 and not in_bursts else mean
    return TimeSteps(interval, 0.0, breaks, _skipped(jumps, interval), even=in_bursts)


def _skipped(steps: Floats, interval: float) -> NDArray[np.int64]:
    return np.asarray(np.clip(np.rint(steps / interval) - 1, -1, 2.0**53), np.int64)


def _printed_resolution(sample: Floats) -> Callable[[Floats], Floats]:
    """Find how times were rounded: to fixed decimals, to significant digits or to float32."""
    some = sample[:: len(sample) // 5003 + 1]

    def magnitude(times: Floats) -> Floats:
        return np.asarray(10.0 ** np.floor(np.log10(np.maximum(np.abs(times), 1e-300))))

    def coarsest(values: Floats) -> float:
        for power in range(10):
            scaled = values * 10.0**power
            if np.all(np.abs(scaled - np.rint(scaled)) < 1e-5):
                return 10.0**-power
        return 0.0

    top = magnitude(np.abs(sample).max())
    decimals, digits = coarsest(some / top) * top, coarsest(some / magnitude(some))

    def printed(times: Floats) -> Floats:
        return np.asarray(np.maximum(decimals, digits * magnitude(times)))

    def with_float32(times: Floats) -> Floats:
        resolution, spacing = printed(times), np.spacing(np.abs(times.astype(np.float32)))
        return np.asarray(resolution + np.where(resolution < spacing, spacing, 0))

    # Many oscilloscopes count time in float32, and then print it with more digits than it has.
    single = some.astype(np.float32)
    allowed = np.maximum(0.51 * printed(some), 0.01 * np.spacing(np.abs(single)))
    return with_float32 if np.all(np.abs(single - some) <= allowed) else printed


def runs(steps: TimeSteps, rows: int) -> list[tuple[int, int]]:
    return list(pairwise([0, *steps.breaks.tolist(), rows]))
