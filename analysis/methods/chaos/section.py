"""A Poincaré section, and the attractor in three delay coordinates."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ....charts.chart import Chart, Series
from ..result import Record, Result
from ..signal.arrays import whole_number
from ..signal.description import Describable, describe_one
from ..signal.trace import Trace, complete

# A crossing counts once the signal has gone this far past its mean, in standard deviations.
_CLEAR = 0.2
_POINTS_A_DELAY, _MOST_DELAYS = 10, 400


@dataclass(frozen=True, eq=False, repr=False)
class PoincareSection(Result):
    """Where the orbit in (x(t), x(t + τ), x(t + 2τ)) rises through the plane of x(t)'s mean.

    Period n gives n points, a torus a closed curve, and chaos of three variables a folded line.
    """

    name: str
    times: NDArray[np.float64]
    """Of the crossings, in samples and between them."""
    points: NDArray[np.float64]
    """Of shape (2, crossings): x(t + τ) and x(t + 2τ), in the signal's unit."""
    delay_samples: int
    orbit: NDArray[np.float64]
    """Of shape (3, points): the newest hundred cycles or so."""
    unit: str = ""
    channel: int = 0

    def summary(self) -> str:
        return f"{self.name}: {self.times.size} crossings, with τ = {self.delay_samples} samples"

    def section_chart(self) -> Chart:
        cloud = Series("", self.points[0], self.points[1], self.channel, "cloud")
        return Chart(f"Poincaré section of {self.name}", *self._labels[1:], (cloud,))

    def portrait_chart(self) -> Chart:
        x, y, z = self.orbit
        first, second, third = self._labels
        title = f"{self.name} in three dimensions, τ = {self.delay_samples} samples"
        return Chart(title, first, second, (Series("", x, y, self.channel, z=z),), z_label=third)

    def charts(self) -> tuple[Chart, ...]:
        return self.section_chart(), self.portrait_chart()

    def to_records(self) -> list[Record]:
        rows = zip(self.times.tolist(), *self.points.tolist(), strict=True)
        return [
            dict(zip(("sample", "one_delay_on", "two_delays_on"), r, strict=True)) for r in rows
        ]

    @property
    def _labels(self) -> tuple[str, str, str]:
        unit = f" ({self.unit})" if self.unit else ""
        return f"{self.name}(t){unit}", f"{self.name}(t + τ){unit}", f"{self.name}(t + 2τ){unit}"


def poincare_section(signal: Describable, *, delay: int | None = None) -> PoincareSection:
    """Cut one channel's attractor by a plane. `delay` is in samples, and chosen if not given."""
    delay = None if delay is None else whole_number(delay, "The delay", least=1)
    (channel,) = describe_one(signal).channels
    if (waveform := channel.waveform) is None:
        return section_of(np.empty(0), 1, channel.name)
    values = waveform.offset + waveform.scale * waveform.values
    return section_of(values, delay or waveform.own_delay, channel.name)


def section_of(
    values: NDArray[np.floating], delay: int, name: str, unit: str = "", channel: int = 0
) -> PoincareSection:
    """Cut raw samples, without describing them: quick enough for each frame of a display."""
    trace, offsets = Trace(np.array(values, np.float64)), delay * np.arange(3)
    times = _upward_crossings(trace)
    points = trace.at(times, offsets[1:])
    # Interpolated, since at twenty samples a cycle straight lines hide the attractor's shape.
    last = values.size - 2 * delay - 2
    moments = np.arange(max(1, last - _MOST_DELAYS * delay), last, delay / _POINTS_A_DELAY)
    whole = complete(points)
    orbit = trace.at(moments.astype(np.float64), offsets)
    return PoincareSection(name, times[whole], points[:, whole], delay, orbit, unit, channel)


def _upward_crossings(trace: Trace) -> NDArray[np.float64]:
    known = trace.values[~np.isnan(trace.values)]
    if known.size < 4:
        return np.empty(0)
    level = known.mean()
    height = trace.values - level
    clear = np.flatnonzero(np.abs(height) > _CLEAR * known.std())
    risen = clear[1:][(height[clear[:-1]] < 0) & (height[clear[1:]] > 0)]
    # Noise may cross several times on the way up; the last one stands for them.
    every = np.flatnonzero((height[:-1] <= 0) & (height[1:] > 0))
    last = np.unique(np.searchsorted(every, risen)) - 1
    before = every[last[last >= 0]]
    slope = height[before + 1] - height[before]
    times = before - height[before] / slope
    return np.asarray(times - ((trace.at(times, [0])[0] - level) / slope).clip(-0.5, 0.5))
