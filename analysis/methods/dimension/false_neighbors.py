"""False nearest neighbours: Kennel's scalar tests, and one step of the multivariate method."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ....charts.chart import Chart, Series
from ..result import Record, Result
from ..search.cloud import Cloud, Rows, cloud_of
from ..search.lanes import kernel
from ..search.neighbors import Neighbors, checked_theiler, in_each_dimension, nearest_in_cloud
from ..signal.arrays import whole_number
from ..signal.inputs import SignalsLike, one_channel, signals_of
from .embedding import PerChannel, coordinate_starts, per_channel, settings_text, whole_vectors

MAX_DIMENSION = 1000
"""Coordinates of all channels together."""

_NO_PAIRS = "No point has a distinct neighbour: the signal is flat, or nearly all gaps."


@dataclass(frozen=True, eq=False, repr=False)
class FnnCurve(Result):
    """False fractions of one signal; entry 0 of each array is for dimension 1."""

    by_ratio: NDArray[np.float64]
    """Pairs whose next coordinates differ by more than `ratio` times their distance."""
    by_size: NDArray[np.float64]
    """Pairs that the next coordinate leaves more than `size_ratio` standard deviations apart."""
    combined: NDArray[np.float64]
    """Pairs that fail either test."""
    delay: int
    theiler: int
    ratio: float
    size_ratio: float

    @property
    def dimensions(self) -> NDArray[np.int64]:
        return np.arange(1, len(self.combined) + 1, dtype=np.int64)

    def summary(self) -> str:
        steps = (f"{m}: {f:.2%}" for m, f in zip(self.dimensions, self.combined, strict=True))
        return f"False neighbours by dimension, at delay {self.delay}: {', '.join(steps)}"

    def charts(self) -> tuple[Chart, ...]:
        series = (
            Series("either test", self.dimensions, 100 * self.combined, None, "marked"),
            Series("by ratio", self.dimensions, 100 * self.by_ratio, 0, dashed=True),
            Series("by size", self.dimensions, 100 * self.by_size, 1, dashed=True),
        )
        ticks = tuple((float(m), str(m)) for m in self.dimensions)
        title = "False nearest neighbours"
        return (Chart(title, "Dimension", "False neighbours (%)", series, x_ticks=ticks),)

    def to_records(self) -> list[Record]:
        return [
            {
                "dimension": row + 1,
                "by_ratio": float(self.by_ratio[row]),
                "by_size": float(self.by_size[row]),
                "combined": float(self.combined[row]),
                "delay": self.delay,
                "theiler": self.theiler,
                "ratio": self.ratio,
                "size_ratio": self.size_ratio,
                "version": self.version,
            }
            for row in range(len(self.combined))
        ]


def fnn_curve(
    signal: SignalsLike,
    delay: int,
    max_dimension: int,
    *,
    theiler: int,
    ratio: float = 10.0,
    size_ratio: float = 2.0,
) -> FnnCurve:
    """Run both tests of Kennel, Brown and Abarbanel for m = 1 to `max_dimension`.

    Phys. Rev. A 45, 3403 (1992). Each vector x(t), ..., x(t + (m - 1) delay) is paired with its
    nearest neighbour, and x(t + m delay) is added to both. The embedding dimension is the first
    m at which `combined` is near zero. For noise it never is: `by_ratio` falls, but only because
    neighbours grow distant, which `by_size` shows.

    Neighbours at distance zero or at most `theiler` samples away are passed over, and vectors
    that touch a gap (NaN) are left out.
    """
    values = one_channel(signal).values
    delay = whole_number(delay, "The delay", least=1)
    highest = whole_number(max_dimension, "The highest dimension", least=1)
    theiler = checked_theiler(theiler)
    ratio, size_ratio = _positive(ratio, "The ratio"), _positive(size_ratio, "The size ratio")
    _check_room(values, [highest], [delay], theiler)
    # A sample counts as a coordinate only if the next is known too. Then the vectors of every
    # dimension are the first coordinates of the same points, and those unfit for it hold a NaN.
    known, count = ~np.isnan(values[0]), values.shape[1] - delay
    both = np.full((2, count + highest * delay), np.nan)
    np.copyto(both[0, :count], values[0, :count], where=known[delay:])
    both[1, : len(known)] = values[0]
    starts = delay * np.arange(highest, dtype=np.int64)
    cloud, rows = _points(both, starts, known[:count] & known[delay:])
    signal = cloud.values[both.shape[1] :]
    size = size_ratio * float(signal[: len(known)][known].std())

    def test(dimension: int, neighbors: Neighbors) -> NDArray[np.float64]:
        by_ratio, by_size, _ = _verdicts(signal[dimension * delay :], neighbors, ratio, size)
        return _fractions([by_ratio, by_size, by_ratio | by_size])

    by_ratio, by_size, combined = np.array(in_each_dimension(test, cloud, rows, theiler)).T.copy()
    return FnnCurve(by_ratio, by_size, combined, delay, theiler, ratio, size_ratio)


def false_neighbors(
    signals: SignalsLike,
    dimensions: PerChannel,
    delays: PerChannel,
    *,
    theiler: int,
    ratio: float = 10.0,
) -> NDArray[np.float64]:
    """Return each channel's false fraction in the joint embedding of the signals as given.

    This is one step of the published multivariate method. A point and its nearest neighbour, at
    distance d, are false for a channel if that channel's next coordinate takes them to
    `ratio` * d or further apart. The channels are not standardised here, so their gains matter.
    Neighbours and gaps are treated as in `fnn_curve`.
    """
    return _fractions(false_pairs(signals, dimensions, delays, theiler=theiler, ratio=ratio))


def false_pairs(
    signals: SignalsLike,
    dimensions: PerChannel,
    delays: PerChannel,
    *,
    theiler: int,
    ratio: float = 10.0,
) -> NDArray[np.bool_]:
    """Return the verdicts behind `false_neighbors`, of shape (channels, pairs), in time order."""
    values = signals_of(signals).values
    counts = per_channel(dimensions, len(values), "dimension", least=1)
    steps = per_channel(delays, len(values), "delay", least=1)
    theiler, ratio = checked_theiler(theiler), _positive(ratio, "The ratio")
    _check_room(values, counts, steps, theiler)
    whole = whole_vectors(values, counts, steps, spare_delays=1)
    cloud, rows = _points(values, coordinate_starts(values, counts, steps), whole)
    neighbors = nearest_in_cloud(cloud, rows, theiler)
    following = (cloud.values[start:] for start in cloud.starts[np.cumsum(counts) - 1] + steps)
    return np.array([_verdicts(after, neighbors, ratio, math.inf)[2] for after in following])


def _points(
    values: NDArray[np.float64], starts: NDArray[np.int64], usable: NDArray[np.bool_]
) -> tuple[Cloud, Rows]:
    """Describe delay vectors where they lie in the signals, and list those to search."""
    if not (usable.any() and np.fmin.reduce(values, None) < np.fmax.reduce(values, None)):
        raise ValueError(_NO_PAIRS)
    cloud = cloud_of(values.ravel(), starts, 1, np.arange(len(usable), dtype=np.int32))
    rows = cloud.times.view(np.uint32)
    return cloud, rows if usable.all() else rows[usable]


def _verdicts(
    following: NDArray[np.float64], neighbors: Neighbors, ratio: float, size: float
) -> NDArray[np.bool_]:
    """Say which pairs each point's next coordinate shows false: by ratio, by size, by growth."""
    found, distances = neighbors
    paired = found >= 0
    count = np.count_nonzero(paired)
    if count == 0:
        raise ValueError(_NO_PAIRS)
    verdicts = np.empty((3, len(found)), dtype=bool)
    _test(following, following.take(found), distances, ratio, size, verdicts)
    return verdicts[:, :count] if paired[:count].all() else verdicts.compress(paired, axis=1)


@kernel
def _test(
    own: NDArray[np.float64],
    neighbors: NDArray[np.float64],
    distances: NDArray[np.float64],
    ratio: float,
    size: float,
    verdicts: NDArray[np.bool_],
) -> None:
    for row in range(len(distances)):
        distance, jump = distances[row], abs(own[row] - neighbors[row])
        grown = math.sqrt(distance * distance + jump * jump)
        verdicts[0, row] = jump > ratio * distance
        verdicts[1, row] = grown > size
        verdicts[2, row] = grown >= ratio * distance


def _fractions(verdicts: Iterable[NDArray[np.bool_]]) -> NDArray[np.float64]:
    return np.array([np.count_nonzero(row) / len(row) for row in verdicts])


def _check_room(
    values: NDArray[np.float64], dimensions: Sequence[int], delays: Sequence[int], theiler: int
) -> None:
    if sum(dimensions) > MAX_DIMENSION:
        raise ValueError(f"The dimension may be {MAX_DIMENSION} in all, not {sum(dimensions)}.")
    # With this many, every point has at least one other outside its window.
    span = max(m * delay for m, delay in zip(dimensions, delays, strict=True))
    needed = span + 2 * theiler + 2
    if values.shape[1] < needed:
        raise ValueError(
            f"{settings_text(dimensions, delays)}, with a Theiler window of {theiler}, takes at "
            f"least {needed} samples, and there are {values.shape[1]}."
        )


def _positive(value: float, name: str) -> float:
    if not value > 0:
        raise ValueError(f"{name} must be above zero, not {value}.")
    return float(value)
