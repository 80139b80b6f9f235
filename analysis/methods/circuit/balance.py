"""The two coupled equations, as a small least-squares problem on the products of their terms."""

import math
from dataclasses import dataclass

import numpy as np

from .equation import Floats
from .terms import IMBALANCE, OTHER, OTHER_SLOPE, SELF, TERMS, Terms
from .waveform import free_of_glitches

# The unknowns: k₁ and k₂ over ω, the logarithm of the ratio of the signals' true sizes, the skew
# times ω, and for each oscillator the errors in its numbers, in the order of their terms.
RATIO, SKEW = 2, 3
ERRORS = (slice(4, 10), slice(10, 16))
UNKNOWNS = 16
_POINTS_A_CYCLE = 2
# A floor on the variance of the mean imbalance, for the model's own errors, which do not average
# away. Without it, the faint harmonics of a clean, locked pair would outweigh the calibration.
_MODEL_VARIANCE = 1.5e-8
_NEWTON_STEPS = 3
_GLITCH_ERROR_FACTOR = 4


@dataclass(frozen=True, slots=True, eq=False)
class Solution:
    """The likeliest unknowns, with their covariance."""

    values: Floats
    covariance: Floats
    variances: Floats
    """What is left of each equation's imbalance."""


class Balance:
    """Both equations, over some pieces of the record."""

    def __init__(self, pair: tuple[Terms, Terms], skew: float, pieces: slice = slice(None)) -> None:
        """`skew` is how much later the second channel was sampled, times ω."""
        self._pair, band = pair, pair[0].wave.band
        earlier = np.exp(band.s * np.float32(-skew / band.omega))
        first, second = (terms.wave.spectrum for terms in pair)
        others = (second * earlier, first * earlier.conj())
        self.products = np.array([t.multiply(x, pieces) for t, x in zip(pair, others, strict=True)])
        """Of shape (2, pieces, terms, terms)."""
        self.points_a_piece = _POINTS_A_CYCLE * band.inner_cycles
        self.usable = np.ones(self.products.shape[1], dtype=bool)

    def solve(self, start: Floats, centre: Floats, prior: Floats, *, debias: bool) -> Solution:
        """Find the unknowns by Gauss-Newton steps, given a normal prior's centre and precision.

        Noise in a term shrinks its coefficient; `debias` takes that noise out of the products.
        """
        mean = self.products[:, self.usable].mean(axis=1)
        points = self.points_a_piece * self.usable.sum()
        noises = [self.noise(own, white=True) for own in (0, 1)]
        values, variances = start, np.zeros(2)
        for _ in range(_NEWTON_STEPS):
            curvature, gradient = prior.copy(), prior @ (values - centre)
            for own, (products, noise) in enumerate(zip(mean, noises, strict=True)):
                weights, slopes = _coefficients(values, own)
                variances[own] = variance = abs(weights @ products @ weights)
                share = debias * min(1.0, variance / (weights @ noise @ weights))
                precision = 1 / (variance / points + _MODEL_VARIANCE)
                curvature += precision * (slopes @ products @ slopes.T)
                gradient += precision * (slopes @ (products - share * noise) @ weights)
            values = values - np.linalg.solve(curvature, gradient)
        return Solution(values, np.linalg.inv(curvature).astype(np.float64), variances)

    def random_error(self, solution: Solution, unknown: int) -> float:
        """Return an unknown's standard error, without the part allowed for the model's errors."""
        variance = solution.variances.mean() / (self.points_a_piece * self.usable.sum())
        share = variance / (variance + _MODEL_VARIANCE)
        return math.sqrt(share * solution.covariance[unknown, unknown])

    def track(self, values: Floats) -> tuple[Floats, Floats, Floats]:
        """Fit a mean k / ω to each piece. Return those, their errors, and each equation's variance.

        The pieces that the equations then fit far worse than the rest are no longer `usable`.
        """
        weights, pulls = [], []
        for own in (0, 1):
            weight, slopes = _coefficients(values, own)
            weights.append(weight)
            pulls.append(slopes[own])

        def between(one: list[Floats], other: list[Floats]) -> Floats:
            return np.asarray(np.einsum("oi,opij,oj->op", one, self.products, other))

        left, cross = between(weights, weights), between(weights, pulls)
        pull = between(pulls, pulls) + _MODEL_VARIANCE  # Never zero, even for identical signals.
        steps = -cross.sum(axis=0) / pull.sum(axis=0)
        left = np.abs(left + 2 * steps * cross + steps**2 * pull)
        self.usable = free_of_glitches(left.sum(axis=0))
        errors = np.sqrt(left.mean(axis=0) / self.points_a_piece / pull.sum(axis=0))
        errors[~self.usable] *= _GLITCH_ERROR_FACTOR
        return values[:2].mean() + steps, errors, left[:, self.usable].mean(axis=1)

    def size(self, term: int) -> Floats:
        """Return a term's mean square in each equation."""
        return np.asarray(self.products[:, self.usable, term, term].mean(axis=1))

    def variances_from_noise(self, values: Floats) -> Floats:
        """Return what the channels' noise floors can leave of each equation's imbalance."""
        weights = [_coefficients(values, own)[0] for own in (0, 1)]
        return np.array([w @ self.noise(own, white=False) @ w for own, w in enumerate(weights)])

    def noise(self, own: int, *, white: bool) -> Floats:
        terms = self._pair[own]
        levels = [t.wave.noise if white else t.wave.floor for t in (terms, self._pair[1 - own])]
        return levels[0] ** 2 * terms.own_noise + levels[1] ** 2 * terms.other_noise


def _coefficients(values: Floats, own: int) -> tuple[Floats, Floats]:
    """Return the weight of each term in an equation, and its derivatives by the unknowns."""
    sign = 1 - 2 * own
    ratio = math.exp(sign * min(max(values[RATIO], -5.0), 5.0))
    k, skew = values[own], sign * values[SKEW]
    weights, slopes = np.zeros(TERMS), np.zeros((UNKNOWNS, TERMS))
    weights[IMBALANCE : SELF + 1] = 1, -k * ratio, k * ratio * skew, k
    weights[SELF:] += values[ERRORS[own]]
    slopes[own, OTHER : SELF + 1] = -ratio, ratio * skew, 1
    slopes[RATIO, OTHER:SELF] = sign * weights[OTHER:SELF]
    slopes[SKEW, OTHER_SLOPE] = sign * k * ratio
    slopes[ERRORS[own], SELF:] = np.eye(TERMS - SELF)
    return weights, slopes
