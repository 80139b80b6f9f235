"""Fits the coupling and, where a record clearly needs it, the skew or the board's drift too."""

import math
from dataclasses import replace

import numpy as np

from .balance import ERRORS, RATIO, SKEW, UNKNOWNS, Balance, Solution
from .equation import Floats
from .terms import FOLD, GROWTH, OTHER_SLOPE, SELF, Terms

SIGNIFICANT = 3.5
"""In standard errors."""
_MOST_PASSES = 9
_SLOW_SAMPLING = 13
_PIECES_WHILE_ITERATING = 4
_THRESHOLD_STEP = 0.1
_THRESHOLD_FOUND = 0.007
_THRESHOLDS = [errors.stop - 1 for errors in ERRORS]
# The widths of the priors. First those of α / ω and the logarithms of ω², g, κ and d, on a board
# as calibrated and on one that has drifted; then the skew's, and that of the ratio of the gains.
_CALIBRATED = (0.003, 0.001, 0.005, 0.02, 0.005)
_DRIFTED = (0.03, 0.05, 0.1, 0.2, 0.1)
_UNKNOWN_SKEW = 0.1
_GAIN_RATIO = 0.03
# The change in each that counts as drift, and how much more noise can feign, at this residual.
_DRIFT = np.array([0.015, 0.01, 0.04, 0.1, 0.04])
_BIAS = np.array([0.015, 0.01, 0.04, 0.2, 0.04])
_BIASING_RESIDUAL = 0.025
_ALIKE_PEAKS = 0.2
# From this k / ω on, both skew and a change in the difference of the frequencies pass for coupling,
# so finding either adds a relative error to k.
_LOCKED = 0.16
_ERROR_WITH_SKEW = 0.12
_ERROR_PER_DRIFT = 0.05
_MOST_ADDED_ERROR = 0.25
# The model's own errors can feign this much skew, in radians of the oscillation (0.007 is 1 µs).
_FEIGNED_SKEW, _FEIGNED_LOCKED_SKEW = 0.015, 0.01
_CLEAN_SKEW_ERROR = 0.008
_FAR_BETTER = 0.8


class Search:
    """θ enters through the rectifier, so the terms are filtered anew until it stops moving."""

    def __init__(self, pair: tuple[Terms, Terms], skew: float) -> None:
        self._pair, self.skew = pair, skew
        self._values = np.zeros(UNKNOWNS)
        self._values[RATIO] = self._expected_ratio()

    def converge(
        self,
        known: tuple[float, ...] = _CALIBRATED,
        *,
        free_skew: bool = False,
        debias: bool = True,
    ) -> Solution:
        count = len(self._pair[0].wave.fine)
        some_pieces = slice(None, None, math.ceil(count / _PIECES_WHILE_ITERATING))
        # The fewer the samples a cycle, the more there is to restore.
        fewest = 3 if self._pair[0].wave.band.period > _SLOW_SAMPLING else 5
        for passes in range(1, _MOST_PASSES):
            self.balance = Balance(self._pair, self.skew, some_pieces)
            self.balance.track(self._values)
            self._values = self._solve(known, free_skew=free_skew, debias=debias).values
            # A threshold above nearly every peak is found only through the other, in larger steps.
            folds = self.balance.size(FOLD)
            upward = np.where(folds < folds.max() / 4, 4 * _THRESHOLD_STEP, _THRESHOLD_STEP)
            steps = np.clip(self._values[_THRESHOLDS], -_THRESHOLD_STEP, upward)
            self.skew += free_skew * self._values[SKEW]
            self._values[[SKEW, *_THRESHOLDS]] = 0
            for terms, step in zip(self._pair, steps, strict=True):
                terms.advance(float(step))
            if passes >= fewest and np.abs(steps).max() < _THRESHOLD_FOUND:
                break
        self.balance = Balance(self._pair, self.skew)
        self.balance.track(self._values)
        self._best = self._solve(known, free_skew=free_skew, debias=debias)
        return self._best

    def allow_for_skew_and_drift(self, *, still: bool) -> tuple[Solution, Floats]:
        """Free the skew or the board's numbers, if either has clearly moved. Return the drift."""
        locked = bool(self._best.values[:2].mean() > _LOCKED)
        skewed = self._solve(_CALIBRATED, free_skew=True, debias=False)
        clean = self.balance.random_error(skewed, SKEW) < _CLEAN_SKEW_ERROR
        drift = self._drift(self._best, locked=locked)
        # Each can pass for the other, so a skew counts only if it leaves no drift to explain.
        if self._is_skewed(skewed, locked=locked, clean=clean, still=still) and not (
            drift.any() and self._drift(skewed, locked=locked, free_skew=True).any()
        ):
            best = self.converge(free_skew=True, debias=clean)
            return with_relative_error(best, _ERROR_WITH_SKEW * best.values[:2].mean()), 0 * drift
        if drift.any() and not locked:
            return self.converge(_DRIFTED, debias=False), drift
        added = _ERROR_PER_DRIFT * np.max(np.abs(drift) / _DRIFT)
        return with_relative_error(self._best, added), drift

    def _is_skewed(self, skewed: Solution, *, locked: bool, clean: bool, still: bool) -> bool:
        """Say whether the skew that a fit found is real.

        In a locked pair only the shape of the peaks tells skew from coupling. Noise hides that, and
        noise, a moving k and the model's errors all feign the skew that weakens k.
        """
        found, limit = skewed.values[SKEW], SIGNIFICANT * self.balance.random_error(skewed, SKEW)
        if abs(found) < limit:
            return False
        unskewed = self._solve(_CALIBRATED, debias=False)
        weakens = bool(skewed.values[:2].sum() < unskewed.values[:2].sum())
        may_be_feigned = (weakens or not clean) if locked else (weakens and not still)
        if may_be_feigned:
            far_better = skewed.variances.sum() < _FAR_BETTER * unskewed.variances.sum()
            error = math.sqrt(skewed.covariance[SKEW, SKEW])
            return bool(far_better and abs(found) > SIGNIFICANT * error)
        limit = max(limit, _FEIGNED_LOCKED_SKEW if locked else _FEIGNED_SKEW)
        # The correction for noise is rough, so the skew must show both with it and without it.
        debiased = self._solve(_CALIBRATED, free_skew=True).values[SKEW]
        return bool(min(abs(found), debiased * np.sign(found)) > limit)

    def _drift(self, fit: Solution, *, locked: bool, free_skew: bool = False) -> Floats:
        """Return each change in the board's numbers that is beyond doubt and matters; else 0."""
        # With these left free, a locked pair's k is barely bounded, so it is held at the fit's.
        held = fit.values[:2] if locked else None
        drifted = self._solve(_DRIFTED, free_skew=free_skew, held_coupling=held, debias=locked)
        shifts = np.array([drifted.values[errors][:5] for errors in ERRORS])
        residuals = np.sqrt(drifted.variances / self.balance.size(OTHER_SLOPE))
        clear = np.zeros(shifts.shape, dtype=bool)
        growth, fold = GROWTH - SELF, FOLD - SELF
        for own, terms in enumerate(self._pair):
            covariance = drifted.covariance[ERRORS[own], ERRORS[own]][:5, :5]
            bias = _BIAS * (residuals[own] / _BIASING_RESIDUAL) ** 2
            limits = np.maximum(_DRIFT, SIGNIFICANT * np.sqrt(np.diag(covariance))) + bias
            found = clear[own]
            found[:] = np.abs(shifts[own]) > limits
            # g − α is known far better than either.
            net = np.array([-1, 0, terms.model.rates.y_growth / terms.wave.band.omega, 0, 0])
            limit = max(_DRIFT[0], SIGNIFICANT * math.sqrt(net @ covariance @ net)) + bias[0]
            found[growth] |= not (locked or found[0]) and abs(net @ shifts[own]) > limit
            found[0] &= not locked  # There a difference in α passes for one in the gains.
            found[fold] = found[fold] and terms.wave.peak_excess(terms.threshold)[1] < _ALIKE_PEAKS
        return np.asarray(shifts * clear)

    def _solve(
        self,
        known: tuple[float, ...],
        *,
        free_skew: bool = False,
        held_coupling: Floats | None = None,
        debias: bool = True,
    ) -> Solution:
        centre = np.zeros(UNKNOWNS)
        centre[RATIO] = self._expected_ratio()
        widths = np.array([3, 3, 3, _UNKNOWN_SKEW if free_skew else 1e-5, *(*known, 0.2) * 2])
        if held_coupling is not None:
            centre[:2], widths[:2] = held_coupling, 1e-5
        # The thresholds go with the ratio of the gains, which places one that is never reached.
        tie = np.zeros(UNKNOWNS)
        first, second = (max(terms.threshold, 0.1) for terms in self._pair)
        tie[[RATIO, *_THRESHOLDS]] = np.array([1, -1 / first, 1 / second]) / _GAIN_RATIO
        prior = np.diag(widths**-2) + np.outer(tie, tie)
        return self.balance.solve(self._values, centre, prior, debias=debias)

    def _expected_ratio(self) -> float:
        """Each threshold is known in volts, so together they give the ratio of the gains."""
        first, second = (max(t.threshold, 0.1) / t.model.threshold_v for t in self._pair)
        return math.log(first / second)


def with_relative_error(solution: Solution, share: float) -> Solution:
    """Add a standard error of this share to the unknowns."""
    added = solution.values * min(share, _MOST_ADDED_ERROR)
    return replace(solution, covariance=solution.covariance + np.outer(added, added))
