"""Notices, as the samples arrive, that the dynamics have changed."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..signal.arrays import MAX_CHANNELS
from ..signal.description import describe
from ..signal.peaks import close_returns
from .regime import ErrorListener, Regime, Step
from .scales import Scales
from .steps import FEWEST_BLOCKS, MOST_RECENT_BLOCKS, best_split

# The time scales come from a pilot stretch, which doubles until it holds enough cycles.
_FIRST_PILOT_SAMPLES = 768
_LONGEST_PILOT_SAMPLES = 2_000_000
_PILOT_CYCLES = 20
_PIECE_SAMPLES = 65_536
_PLACING_MOMENTS = 1024
_NEAR_REPEAT = 0.03


class ChangeDetector:
    """Temporal change-point detection for a stream: causal, and in bounded memory.

    An ensemble learns to forecast the signals, and a change is a lasting step in its error, or
    in the signals' amplitudes and correlations. It then learns anew. How the stream is cut into
    pieces makes no difference. A change is reported 8 to 16 blocks after it happened: 0.1 to
    0.2 s for the circuit.
    """

    def __init__(self, listener: ErrorListener | None = None) -> None:
        self._listener = listener
        self._held = np.empty((0, 0))
        self._first = 0
        self._waiting: list[NDArray[np.float64]] = []
        self._pushed = 0
        self._regime: Regime | None = None
        self._next = 0
        self._pilot = _FIRST_PILOT_SAMPLES
        self._has_watched = self._has_forecast = self._has_moved = False

    @property
    def reason(self) -> str | None:
        """Why the samples so far could not have shown a change, if they could not."""
        if self._has_forecast:
            return None
        if self._has_watched and self._has_moved:
            return "The signals are noise: they cannot be forecast, so there is no law to change."
        if self._has_watched:
            return "The signals are flat."
        if self._regime is None:
            return f"Too short: {self._pushed} samples hold too few cycles to learn from."
        needed = self._regime.scales.reach + 2 * FEWEST_BLOCKS * self._regime.scales.block
        if needed <= self._pushed:
            return "Too few of the samples are clear of gaps."
        return f"Too short: {needed} samples are needed, and there are {self._pushed}."

    def push(self, signals: ArrayLike) -> list[int]:
        """Take the next samples, and return the changes that they confirm.

        Indices count from the first sample ever pushed. NaN is a gap.
        """
        values = self._checked(signals)
        found: list[int] = []
        for start in range(0, values.shape[1], _PIECE_SAMPLES):
            piece = values[:, start : start + _PIECE_SAMPLES].astype(np.float64)
            piece[np.isinf(piece)] = np.nan
            self._waiting.append(piece)
            self._pushed += piece.shape[1]
            if self._can_advance():
                self._held = np.hstack([self._held, *self._waiting])
                self._waiting.clear()
                while self._can_advance():
                    found += self._advance()
                self._forget()
        return found

    def _checked(self, signals: ArrayLike) -> NDArray[np.generic]:
        values = np.atleast_2d(signals)
        channels = len(self._held) or len(values)
        if values.ndim != 2 or len(values) != channels or not 0 < channels <= MAX_CHANNELS:
            raise ValueError(
                f"Each piece must have shape (channels, samples), with the same channels, at most "
                f"{MAX_CHANNELS}; this one has shape {values.shape}."
            )
        if not len(self._held):
            self._held = np.empty((channels, 0))
        return values

    def _can_advance(self) -> bool:
        wanted = self._pilot if self._regime is None else self._regime.scales.block
        return self._pushed - self._next >= wanted

    def _advance(self) -> list[int]:
        regime = self._regime
        if regime is None:
            self._measure_scales()
            return []
        block = regime.scales.block
        count = min((self._pushed - self._next) // block, regime.most_blocks)
        starts = range(self._next, self._next + count * block, block)
        step = regime.take(self._held, self._first, starts)
        self._next = starts.stop
        self._has_watched |= regime.ensemble is not None
        self._has_forecast |= regime.forecastable
        if step is None:
            return []
        # After a long gap, the step may lie before the samples that are still held.
        sample = max(step.sample, self._first + regime.scales.reach + block)
        is_change = step.statistics_moved or not self._nearly_repeats(step.confirmed, regime.scales)
        if step.errors_rose.any():
            sample = self._refined_onset(sample, step, regime)
        self._regime, self._next, self._pilot = None, sample + block, _FIRST_PILOT_SAMPLES
        return [sample] if is_change else []

    def _measure_scales(self) -> None:
        scales = Scales.of(self._samples(self._next, self._next + self._pilot))
        if self._pilot >= _PILOT_CYCLES * scales.period:
            self._has_moved |= scales.period > 1
            self._regime = Regime(scales, self._listener)
            self._next += scales.reach
        elif self._pilot < _LONGEST_PILOT_SAMPLES:
            self._pilot *= 2
        else:
            self._next += self._pilot

    def _nearly_repeats(self, stop: int, scales: Scales) -> bool:
        """Say whether they are now nearly periodic, as when a chaotic transient ends by itself."""
        after = self._samples(stop - (FEWEST_BLOCKS - 2) * scales.block, stop)
        return all(
            one.waveform
            and close_returns(one.peaks.longest_run()).min() < _NEAR_REPEAT * one.waveform.scale
            for one in describe(after).channels
        )

    def _refined_onset(self, sample: int, step: Step, regime: Regime) -> int:
        """Find where, within a block either way, the single forecasts begin to fail."""
        assert regime.ensemble is not None
        block = regime.scales.block
        times = np.arange(sample - block, sample + block, 1 + 2 * block // _PLACING_MOMENTS)
        errors = regime.ensemble.log_errors(
            regime.scales.copies(self._held, times[None] - self._first)[:, :, 0]
        )
        errors = errors[step.errors_rose].mean(axis=0)
        known = np.flatnonzero(~np.isnan(errors))
        return int(times[known[best_split(errors[known])]]) if len(known) > 1 else sample

    def _samples(self, start: int, stop: int) -> NDArray[np.float64]:
        return self._held[:, start - self._first : stop - self._first]

    def _forget(self) -> None:
        keep = min(self._next, self._pushed)
        if self._regime is not None:
            keep -= 2 * MOST_RECENT_BLOCKS * self._regime.scales.block
        if keep > self._first:
            self._held, self._first = self._held[:, keep - self._first :], keep
