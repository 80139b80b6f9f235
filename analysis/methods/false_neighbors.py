"""False nearest neighbours: Kennel's scalar tests, and one step of the multivariate method."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .chart import Chart, Series
from .embedding import Embedding, PerChannel, embed, per_channel
from .neighbors import nearest
from .result import Record, Result
from .signals import as_signals, whole_number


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
    signal: ArrayLike,
    delay: int,
    max_dimension: int,
    *,
    theiler: int,
    ratio: float = 10.0,
    size_ratio: float = 2.0,
) -> FnnCurve:
    """Run both tests of Kennel, Brown and Abarbanel (1992) for m = 1 to `max_dimension`."""
    values = as_signals(signal)
    delay = whole_number(delay, "The delay", least=1)
    size = size_ratio * np.nanstd(values)
    fractions = []
    for m in range(1, max_dimension + 1):
        here, there, distance = _pairs(embed(values, m, delay, spare_delays=1), theiler)
        following = values[0, m * delay :]
        jump = np.abs(following[here] - following[there])
        by_ratio, by_size = jump > ratio * distance, np.hypot(distance, jump) > size
        fractions.append((by_ratio.mean(), by_size.mean(), (by_ratio | by_size).mean()))
    by_ratio, by_size, combined = np.transpose(fractions)
    return FnnCurve(by_ratio, by_size, combined, delay, theiler, ratio, size_ratio)


def false_neighbors(
    signals: ArrayLike,
    dimensions: PerChannel,
    delays: PerChannel,
    *,
    theiler: int,
    ratio: float = 10.0,
) -> NDArray[np.float64]:
    """Return each channel's false fraction in the joint embedding of the signals as given."""
    values = as_signals(signals)
    counts = per_channel(dimensions, len(values), "dimension", least=1)
    steps = per_channel(delays, len(values), "delay", least=1)
    here, there, distance = _pairs(embed(values, counts, steps, spare_delays=1), theiler)
    fractions = []
    for channel, count, step in zip(values, counts, steps, strict=True):
        jump = channel[here + count * step] - channel[there + count * step]
        fractions.append(np.mean(np.sqrt(distance**2 + jump**2) >= ratio * distance))
    return np.array(fractions)


def _pairs(
    embedding: Embedding, theiler: int
) -> tuple[NDArray[np.int64], NDArray[np.int64], NDArray[np.float64]]:
    indices, distances = nearest(embedding.points, theiler=theiler, times=embedding.times)
    found = indices >= 0
    if not found.any():
        raise ValueError("No point has a neighbour: the signal is flat or too short.")
    return embedding.times[found], embedding.times[indices[found]], distances[found]
