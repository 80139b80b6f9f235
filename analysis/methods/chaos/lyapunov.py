"""The largest Lyapunov exponent, from measured signals."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import accumulate
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ....charts.chart import Chart, Guide, Series
from ..dimension.growth import COVERAGE, block_variance
from ..dimension.subspace import SubspaceDimensions
from ..result import Record, Result
from ..signal.description import Describable, describe
from ..signal.trace import complete
from ..threads import in_parallel
from .attractor import Attractor, attractor_of
from .tangent import Orbit, tangent_maps

_STATES_A_CYCLE, _MOST_STATES = 20, 200_000
_MOST_STEPS, _FEWEST_STEPS, _TURNING_STEPS = 1500, 60, 3
_STEPS_UNSCALED = 32
_CLEAR_OF_NOISE = 1.5
_FEWEST_TO_THIN = 1000
_REGULAR_FLOOR = 0.02
# The fits' bias, which no length of record removes: a share of the exponent, and a growth a step.
# The share is twice as large where the dimension is not firm.
_BIAS, _BIAS_A_STEP = 0.13, 0.02
# The share of the range of the settings' estimates that the interval takes on, either side.
_DISAGREEMENT = 0.75
# An interval wider than this share of the exponent says too little.
_MOST_ERROR = 0.6


class _Setting(NamedTuple):
    spare_coordinates: int
    step_delays: int
    ridges: tuple[float, ...] = (0.015,)
    """Each gives an estimate of its own."""


# The settings have different biases: from a folded embedding, from curvature and from noise.
_ONE_FLOW = (_Setting(1, 3), _Setting(3, 3, (0.015, 0.05)), _Setting(3, 1))
_COUPLED_FLOWS = (_Setting(0, 3), _Setting(0, 4), _Setting(1, 3))
_ONE_MAP = (_Setting(1, 2), _Setting(1, 1), _Setting(2, 2))


@dataclass(frozen=True, eq=False, repr=False)
class LyapunovExponent(Result):
    """The rate at which nearby states part, or the reason that it cannot be measured."""

    rate_hz: float | None
    reason: str | None = None
    exponent: float | None = None
    """In natural logarithms: per second, or per sample if there is no rate."""
    uncertainty: float | None = None
    """Half the width of an interval that holds the true value about 19 times in 20."""
    growth: NDArray[np.float64] = field(default_factory=lambda: np.empty(0))
    """The logarithm of a small displacement's length, after each step."""
    step_samples: int | None = None
    channels: tuple[str, ...] = ()
    """Those that took part."""

    @property
    def unit(self) -> str:
        return "per second" if self.rate_hz else "per sample"

    @property
    def positive(self) -> bool | None:
        """Whether the exponent is above zero by more than its uncertainty, as in chaos."""
        if self.exponent is None or self.uncertainty is None:
            return None
        return self.exponent > self.uncertainty

    def summary(self) -> str:
        if self.exponent is None or not self.uncertainty:
            return f"Largest Lyapunov exponent: none; {self.reason}"
        places = max(0, 1 - math.floor(math.log10(self.uncertainty)))
        value = f"{self.exponent:z.{places}f} ± {self.uncertainty:.{places}f} {self.unit}"
        meaning = "not measurably above zero, as in regular motion"
        if self.positive:
            doubling = math.log(2) / self.exponent
            time = f"{1e3 * doubling:.3g} ms" if self.rate_hz else f"{doubling:.3g} samples"
            meaning = f"positive, as in chaos: a small error doubles in {time}"
        return f"Largest Lyapunov exponent of {', '.join(self.channels)}: {value}; {meaning}"

    def charts(self) -> tuple[Chart, ...]:
        if self.exponent is None or self.step_samples is None:
            return ()
        times = np.arange(1, self.growth.size + 1) * self.step_samples / (self.rate_hz or 1)
        shown = slice(self.growth.size // 50, None)
        return (
            Chart(
                "Largest Lyapunov exponent",
                f"Time followed ({'s' if self.rate_hz else 'samples'})",
                f"Mean growth so far ({self.unit})",
                (Series("estimate", times[shown], (self.growth / times)[shown]),),
                (Guide("regular motion", "y", 0.0),),
            ),
        )

    def to_records(self) -> list[Record]:
        return [
            {
                "method": "lyapunov",
                "exponent": self.exponent,
                "uncertainty": self.uncertainty,
                "unit": self.unit,
                "positive": self.positive,
                "reason": self.reason,
                "channels": ",".join(self.channels),
                "step_samples": self.step_samples,
                "steps": self.growth.size,
                "version": self.version,
            }
        ]


def lyapunov_exponent(
    signals: Describable,
    *,
    rate_hz: float | None = None,
    embedding: SubspaceDimensions | None = None,
) -> LyapunovExponent:
    """Follow a small displacement along the orbit, and give its mean rate of growth.

    Args:
        signals: Shape (channels, samples). Give every subsystem that is coupled. NaN is a gap.
        rate_hz: Samples a second. Without it the exponent is per sample.
        embedding: `subspace_dimensions` of the same signals, to set the delays or to save time.

    Channels that are flat, noise-like or too short are left out. If that is all of them,
    `exponent` is `None` and `reason` says why.
    """
    description = describe(signals, rate_hz=rate_hz)
    return exponent_of(attractor_of(description, embedding), description.rate_hz)


def exponent_of(attractor: Attractor, rate_hz: float | None) -> LyapunovExponent:
    blank = LyapunovExponent(rate_hz, attractor.reason, channels=attractor.names)
    if blank.reason:
        return blank
    parts = [_estimate(part, blank) for part in attractor.parts()]
    # A part that cannot be measured may be the one that has the largest.
    return max(parts, key=lambda part: math.inf if part.exponent is None else part.exponent)


def _estimate(attractor: Attractor, blank: LyapunovExponent) -> LyapunovExponent:
    """Take the median over several settings, and count their disagreement as error."""
    settings: Sequence[_Setting] = _ONE_FLOW if attractor.is_flow else _ONE_MAP
    settings = _COUPLED_FLOWS if len(attractor.channels) > 1 else settings
    settings = settings[:1] if attractor.regular else settings
    steps = [setting.step_delays * attractor.delay for setting in settings for _ in setting.ridges]
    runs = [run for some in in_parallel(partial(_growths, attractor), settings) for run in some]
    if runs[0].size < _FEWEST_STEPS or not all(run.size for run in runs):
        needed = steps[0] * (_FEWEST_STEPS + 10)
        why = f"too short: at least {needed} samples are needed, in long stretches without gaps"
        return replace(blank, reason=why)
    rates = np.array([run.mean() / step for run, step in zip(runs, steps, strict=True)])
    rate, per_sample = float(np.median(rates)), blank.rate_hz or 1
    sampling = math.hypot(COVERAGE * math.sqrt(block_variance(runs[0])), _BIAS_A_STEP) / steps[0]
    bias = _BIAS * rate * (1 if attractor.firm else 2)
    error = math.hypot(sampling, bias, _DISAGREEMENT * float(np.ptp(rates)))
    if attractor.regular and not attractor.is_flow and rate < -error:
        why = "periodic: the same few values repeat, so it is below zero by an unknown amount"
        return replace(blank, reason=why)
    if not attractor.regular and error > _MOST_ERROR * rate:
        low, high = (f"{per_sample * x:.2g}" for x in (rates.min(), rates.max()))
        why = f"not settled: it reads from {low} to {high} {blank.unit} as the embedding changes"
        return replace(blank, reason=f"{why}; record for longer, with less noise or finer steps")
    shown = int(np.argmin(np.abs(rates - rate)))
    return replace(
        blank,
        exponent=rate * per_sample,
        uncertainty=error * per_sample,
        growth=runs[shown].cumsum(),
        step_samples=steps[shown],
    )


def _growths(attractor: Attractor, setting: _Setting) -> list[NDArray[np.float64]]:
    """Return the logarithm of the displacement's growth in each step, for each ridge."""
    dimensions = tuple(m + setting.spare_coordinates for m in attractor.dimensions)
    step = setting.step_delays * attractor.delay
    fastest = min(attractor.channels, key=lambda channel: channel.period)
    spacing = max(1, round(fastest.period / _STATES_A_CYCLE)) if attractor.is_flow else 1
    times = np.arange(0.0, fastest.values.size, spacing)
    times = times[~np.isnan(fastest.trace.at(times, [0])[0])][:_MOST_STATES]
    chain = np.arange(times[0] + step, times[-1], step)
    chain = chain[complete(*(attractor.states(t, dimensions) for t in (chain, chain + step)))]
    chain = chain[:_MOST_STEPS]
    if chain.size < _FEWEST_STEPS:
        return [np.empty(0) for _ in setting.ridges]
    # Around a limit cycle there is only noise, and a fit to that would find growth by chance.
    regular = attractor.regular
    floor = max(_REGULAR_FLOOR, 3 * attractor.noise) if regular else 0.0
    while True:
        every = np.union1d(times, chain)
        states = attractor.states(every, dimensions)
        whole = complete(states)
        orbit = Orbit(attractor, dimensions, step, every[whole], states.compress(whole, axis=1))
        points = np.searchsorted(orbit.times, chain)
        maps, radius = tangent_maps(orbit, points, setting.ridges, floor)
        # If the neighbours lie within the noise, a shorter record puts them farther apart.
        clear = radius > _CLEAR_OF_NOISE * max(
            attractor.noise, *(c.step for c in attractor.channels)
        )
        if regular or clear or times.size * spacing < _FEWEST_TO_THIN * step:
            break
        times = times[: times.size // 3]
    known = ~np.isnan(maps[0]).any(axis=(1, 2))
    return [_follow(some[known])[_settled(chain[known], step)] for some in maps]


def _follow(maps: NDArray[np.float64]) -> NDArray[np.float64]:
    """Carry a displacement through the maps, and give the logarithm of its growth in each."""
    start = vector = np.cos(np.arange(maps.shape[1]))
    runs = [np.empty(0)]
    for first in range(0, len(maps), _STEPS_UNSCALED):
        some = maps[first : first + _STEPS_UNSCALED]
        vectors = np.array([*accumulate(some, np.ndarray.dot, initial=vector)])
        lengths = np.sqrt(np.vecdot(vectors, vectors))
        runs.append(lengths[1:] / (lengths[:-1] + 1e-300))
        vector = vectors[-1] / lengths[-1] if lengths[-1] else start
    return np.asarray(np.log(np.concatenate(runs).clip(1e-9)))


def _settled(chain: NDArray[np.float64], step: int) -> NDArray[np.bool_]:
    """At the start and after a gap, the displacement must first turn to where it grows fastest."""
    settled = np.zeros(chain.size, dtype=bool)
    elapsed = chain[_TURNING_STEPS:] - chain[:-_TURNING_STEPS]
    settled[_TURNING_STEPS:] = elapsed == _TURNING_STEPS * step
    return settled
