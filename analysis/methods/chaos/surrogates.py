"""Tests whether signals are more than linear noise, seen through a sensor that may be curved."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from ....charts.chart import Chart, Series
from ..regression import fit, fitted
from ..result import Record, Result
from ..search.neighbors import nearest
from ..signal.arrays import standardized, whole_number
from ..signal.description import Describable, describe
from ..signal.gaps import longest_stretch
from ..threads import in_parallel
from .iaaft import Iaaft, generator

LEVEL = 0.05
MAX_SURROGATES = 9999

_LENGTHS = sorted(2**a * 3**b * 5**c for a in range(2, 13) for b in range(4) for c in range(3))
_MOST_SAMPLES, _FEWEST_SAMPLES = 4096, 200
_SAMPLES_A_DELAY = 2
_ROUNDS = 20
# In delays: the state, the linear forecast's memory, and how far ahead the forecasts look.
_COORDINATES, _MEMORY, _HORIZONS = 4, 8, (1, 2, 4)
_SPAN = _MEMORY - 1 + _HORIZONS[-1]
_DITHER = 0.1
_KNOTS = np.linspace(-2.5, 2.5, 9)


@dataclass(frozen=True, eq=False, repr=False)
class SurrogateTest(Result):
    """The signals' statistic among those of their surrogates, or why there is none."""

    channels: tuple[str, ...]
    """Those that took part."""
    seed: int | None
    reason: str | None = None
    statistic: float | None = None
    """How neighbouring states' errors of linear forecast correlate: about 0 for linear noise."""
    surrogate_statistics: NDArray[np.float64] = field(default_factory=lambda: np.empty(0))
    samples: int = 0
    """How many were tested, after thinning."""

    @property
    def p_value(self) -> float | None:
        """The chance that linear noise would rank as high; at least 1 / (surrogates + 1)."""
        if self.statistic is None:
            return None
        as_high = int(np.count_nonzero(self.surrogate_statistics >= self.statistic))
        return (as_high + 1) / (self.surrogate_statistics.size + 1)

    @property
    def nonlinear(self) -> bool | None:
        """Whether linear noise is rejected at the 5% level. A limit cycle can be nonlinear too."""
        return None if self.p_value is None else self.p_value <= LEVEL

    def summary(self) -> str:
        if self.p_value is None:
            return f"Surrogate test: none; {self.reason}"
        verdict = "not linear noise" if self.nonlinear else "cannot be told from linear noise"
        return (
            f"Surrogate test of {', '.join(self.channels)}: p = {self.p_value:.2g} against "
            f"{self.surrogate_statistics.size} surrogates; {verdict}"
        )

    def charts(self) -> tuple[Chart, ...]:
        if self.statistic is None:
            return ()
        count = self.surrogate_statistics.size
        below = 100 * np.arange(1, count + 1) / count
        return (
            Chart(
                "Surrogate test",
                "Correlation of neighbours' forecast errors",
                "Surrogates at or below (%)",
                (
                    Series("surrogates", np.sort(self.surrogate_statistics), below, 3, "points"),
                    Series("measured", np.full(2, self.statistic), np.array([0.0, 100.0])),
                ),
            ),
        )

    def to_records(self) -> list[Record]:
        return [
            {
                "method": "surrogates",
                "p_value": self.p_value,
                "nonlinear": self.nonlinear,
                "reason": self.reason,
                "statistic": self.statistic,
                "surrogates": self.surrogate_statistics.size,
                "channels": ",".join(self.channels),
                "samples": self.samples,
                "seed": self.seed,
                "version": self.version,
            }
        ]


def surrogate_test(
    signals: Describable,
    *,
    surrogates: int = 99,
    seed: int | None = 0,
    names: Sequence[str] | None = None,
) -> SurrogateTest:
    """Rank the signals among their IAAFT surrogates, by what a linear forecast leaves behind.

    The null hypothesis is steady linear Gaussian noise, with any spectra and cross-spectra and
    any monotonic distortion of each channel. Its forecast errors are independent of its past,
    whereas in a nonlinear system neighbouring states share theirs. Up to 4096 samples are
    tested, from the longest stretch without gaps, at about eight to a cycle. Channels that are
    flat or too short are left out.
    """
    count = whole_number(surrogates, "The number of surrogates", least=round(1 / LEVEL) - 1)
    if count > MAX_SURROGATES:
        raise ValueError(f"The number of surrogates may be {MAX_SURROGATES}, not {count}.")
    own, *others = generator(seed).spawn(count + 1)

    description = describe(signals, names=names)
    active = description.usable
    blank = SurrogateTest(tuple(description.channels[c].name for c in active), seed)
    if not active and (refusal := description.channels[0].refusal):
        return replace(blank, reason=refusal.reason)
    delay = min(one.own_delay for one in active.values())
    stride = max(1, delay // _SAMPLES_A_DELAY)
    stretch = longest_stretch(np.array([one.values for one in active.values()]))[1][:, ::stride]
    if stretch.shape[1] < _FEWEST_SAMPLES:
        needed = _FEWEST_SAMPLES * stride
        return replace(blank, reason=f"too short: {needed} samples without a gap are needed")

    lag = round(delay / stride)
    scores = standardized([_undistorted(row, lag) for row in _with_matching_ends(stretch)])
    iaaft = Iaaft(scores)
    statistics = in_parallel(
        lambda random: _shared_error(iaaft.surrogate(random, _ROUNDS), lag, random), others
    )
    return replace(
        blank,
        statistic=_shared_error(scores, lag, own),
        surrogate_statistics=np.array(statistics),
        samples=scores.shape[1],
    )


def _with_matching_ends(signals: NDArray[np.float64]) -> NDArray[np.float64]:
    """Cut a part whose end runs on into its start. A jump there would roughen the surrogates."""
    overlap = 4
    most = min(_MOST_SAMPLES, signals.shape[1] * 19 // 20)
    parts = []
    for length in [length for length in _LENGTHS if length <= most][-4:]:
        room = signals[:, : 2 * length]
        steps = np.square(room[:, length:] - room[:, :-length]).sum(axis=0)
        jumps = np.convolve(steps, np.ones(overlap), "valid")
        parts.append((jumps.min(), int(jumps.argmin()) + overlap // 2, length))
    _, start, length = min(parts)
    return signals[:, start : start + length]


def _undistorted(channel: NDArray[np.float64], lag: int) -> NDArray[np.float64]:
    """Undo any monotonic distortion: keep the values' order, and make them as linear as can be.

    Gaussian values in that order are not enough. A narrow band has few independent amplitudes, so
    its own values are not quite Gaussian, and forcing them to be would bend it.
    """
    from scipy.special import ndtri

    _, level, ties = np.unique(channel, return_inverse=True, return_counts=True)
    scores = ndtri((ties.cumsum() - ties / 2) / channel.size)[level]
    line = np.array([np.ones_like(scores), scores])
    bends = np.tanh(1.5 * (scores - _KNOTS[:, None]))
    bends -= fitted(fit(line, bends, ridge=1e-6), line)
    for _ in range(2):
        past, future = _past_and_future(np.vstack([scores, bends]), lag)
        weights = fit(past[:, 0], future[:, 0], ridge=_DITHER / 4)
        errors = future - np.einsum("hm,mcn->hcn", weights, past)
        errors = errors.swapaxes(0, 1).reshape(len(bends) + 1, -1)
        scores = scores - fitted(fit(errors[1:], errors[:1], ridge=0.003), bends)[0]
    levels = np.empty(ties.size)
    levels[level] = scores
    return np.asarray(np.sort(levels)[level])


def _past_and_future(
    signals: NDArray[np.floating], lag: int
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Give what the linear forecast reads and what it foretells, as (delays, channels, times)."""
    count = signals.shape[1] - lag * _SPAN
    delayed = np.stack([signals[:, lag * k :][:, :count] for k in range(_SPAN + 1)])
    return delayed[:_MEMORY], delayed[_MEMORY - 1 + np.array(_HORIZONS)]


def _shared_error(signals: NDArray[np.floating], lag: int, random: np.random.Generator) -> float:
    """Correlate each state's errors of linear forecast with those of its nearest neighbour."""
    # No surrogate's spectrum is exact. A little noise on all hides the difference that makes.
    past, future = _past_and_future(signals + _DITHER * random.standard_normal(signals.shape), lag)
    inputs, targets = (block.reshape(-1, past.shape[2]) for block in (past, future))
    errors = (targets - fitted(fit(inputs, targets, ridge=1e-3), inputs)).reshape(future.shape)
    errors -= errors.mean(axis=2, keepdims=True)
    errors /= errors.std(axis=2, keepdims=True)
    shared = []
    for channel in range(len(signals)):
        found, _ = nearest(past[-_COORDINATES:, channel].T, theiler=lag * _SPAN)
        shared.append(np.mean(errors[:, channel] * errors[:, channel, found]))
    return float(np.mean(shared))
