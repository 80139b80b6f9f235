"""Cao's statistics E1 and E2 (Physica D 110, 43, 1997)."""

import math
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from ....charts.chart import Chart, Guide, Series
from ..dimension.embedding import embed
from ..result import Record, Result
from ..search.neighbors import checked_theiler, nearest
from ..signal import refusals
from ..signal.arrays import whole_number
from ..signal.description import Describable, describe_one, longest_cycle
from ..signal.motion import Kind
from ..signal.trace import spread_indices
from ..threads import in_parallel

MAX_DIMENSION = 50
_MOST_QUERIES = 5000
_LEVEL = 0.85
# E2 of independent values stays this near 1, in standard errors of a mean of that many pairs.
_CHANCE = 5.0


@dataclass(frozen=True, eq=False, repr=False)
class CaoStatistics(Result):
    """Entry 0 of each array is for dimension 1. They are empty if there is a `reason`."""

    name: str
    reason: str | None = None
    e1: NDArray[np.float64] = field(default_factory=lambda: np.empty(0))
    """Levels off near 1 from the dimension that unfolds the attractor."""
    e2: NDArray[np.float64] = field(default_factory=lambda: np.empty(0))
    """Is 1 at every dimension if the past says nothing of the future."""
    delay: int | None = None
    theiler: int | None = None
    pairs: int = 0
    motion: Kind | None = None
    """As `subspace_dimensions` names it. E1 levels off for filtered noise too."""
    channel: int = 0
    """The signal's position in its capture, which gives its colour."""

    @property
    def dimensions(self) -> NDArray[np.int64]:
        return np.arange(1, self.e1.size + 1, dtype=np.int64)

    @property
    def predictable(self) -> bool | None:
        """Whether E2 leaves 1. It does for filtered noise too, so this is no sign of chaos."""
        if self.reason:
            return None
        return bool(np.abs(self.e2 - 1).max() > max(0.1, _CHANCE / math.sqrt(self.pairs)))

    @property
    def dimension(self) -> int | None:
        """Where E1 levels off; `None` if it does not, or if the signal is noise."""
        level = int(np.flatnonzero(self.e1 < _LEVEL).max(initial=-1)) + 2
        signal = self.predictable and self.motion != "noise-like"
        return level if signal and level < self.e1.size else None

    def summary(self) -> str:
        title = f"Cao's statistics of {self.name}"
        if self.reason:
            return f"{title}: none; {self.reason}"
        if not self.predictable:
            return f"{title}: E2 stays at 1, as for independent random values, so no dimension"
        if self.motion == "noise-like":
            return f"{title}: E2 differs from 1, but no more is seen than in filtered noise"
        level = f"levels off at dimension {self.dimension}"
        e1 = level if self.dimension else f"has not levelled off by dimension {self.e1.size}"
        return f"{title}: E1 {e1}; E2 differs from 1, so the past bears on the future"

    def charts(self) -> tuple[Chart, ...]:
        if self.reason:
            return ()
        series = (
            Series("E1", self.dimensions, self.e1, self.channel, "marked"),
            Series("E2", self.dimensions, self.e2, self.channel, "marked", dashed=True),
        )
        ticks = tuple((float(m), str(m)) for m in self.dimensions)
        title, guides = f"Cao's statistics of {self.name}", (Guide("E2 of white noise", "y", 1.0),)
        return (Chart(title, "Dimension", "Ratio", series, guides, x_ticks=ticks),)

    def to_records(self) -> list[Record]:
        shared = {
            "method": "cao",
            "channel": self.name,
            "dimension": self.dimension,
            "predictable": self.predictable,
            "motion": self.motion,
            "reason": self.reason,
            "delay_samples": self.delay,
            "theiler": self.theiler,
            "version": self.version,
        }
        rows = zip(self.dimensions.tolist(), self.e1.tolist(), self.e2.tolist(), strict=True)
        return [shared | {"m": m, "e1": e1, "e2": e2} for m, e1, e2 in rows] or [shared]


def cao_statistics(
    signal: Describable,
    delay: int | None = None,
    max_dimension: int = 8,
    *,
    theiler: int | None = None,
    name: str = "the signal",
) -> CaoStatistics:
    """Give E1 and E2 of one channel, for m = 1 to `max_dimension`.

    Delay vectors are paired with their nearest neighbours, and one more coordinate is added.
    E1(m) is the mean factor by which that stretches a pair in dimension m + 1, over the same in
    dimension m. E2(m) is that ratio for the mean difference in the added coordinate. Distances
    are Euclidean, and the means are over at most 5000 vectors, from all over the record.

    The delay and the Theiler window are by default those of `subspace_dimensions`.
    """
    delay = None if delay is None else whole_number(delay, "The delay", least=1)
    theiler = None if theiler is None else checked_theiler(theiler)
    highest = whole_number(max_dimension, "The highest dimension", least=1)
    if highest > MAX_DIMENSION:
        raise ValueError(f"The highest dimension may be {MAX_DIMENSION}, not {highest}.")

    description = describe_one(signal)
    if refusal := description.channels[0].refusal:
        return CaoStatistics(name, refusal.reason)
    channel, motion = description.usable[0].with_delay(delay), description.motions.get(0)
    delay = channel.delay.samples
    window = longest_cycle([channel]) if theiler is None else theiler
    blank = CaoStatistics(name, delay=delay, theiler=window, motion=motion.kind if motion else None)
    too_short = replace(blank, reason=refusals.too_few_vectors(channel, highest + 2, window).reason)
    try:
        # Values that repeat but for rounding must coincide, lest the rounding choose the pairs.
        vectors = embed(channel.values.round(6), highest + 2, delay)
    except ValueError:
        return too_short
    points, times = vectors.points, vectors.times
    queries = spread_indices(len(times), _MOST_QUERIES)

    def means(m: int) -> tuple[float, float, int]:
        found, distances = nearest(points[:, :m], theiler=window, times=times, queries=queries)
        paired = found >= 0
        jumps = np.abs(points[queries, m] - points[found, m])[paired]
        stretch = np.hypot(1, jumps / distances[paired])
        return stretch.sum() / max(jumps.size, 1), jumps.sum() / max(jumps.size, 1), jumps.size

    stretch, jump, pairs = np.array(in_parallel(means, range(highest + 1, 0, -1))[::-1]).T
    if pairs.min() < 100:
        return too_short
    if jump.min() == 0:
        return replace(blank, reason="periodic: the same few values repeat exactly")
    return replace(
        blank, e1=stretch[1:] / stretch[:-1], e2=jump[1:] / jump[:-1], pairs=int(pairs.min())
    )
