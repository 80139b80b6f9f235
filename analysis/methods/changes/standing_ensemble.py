"""A randomly distributed embedding that is fitted once and then forecasts a whole stream.

An exact Gaussian process for every sample is far too slow at 20 kS/s. Here each is sparse: a
few dozen Gaussian radial basis functions (RBFs) on training points, and a quadratic trend.

Both functions take `copies` of shape (channels, LAGS + 1, n): for each of n moments, the
standardised samples that lie 0, 1, ... LAGS delays back. Those at 0 are forecast from the rest.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray

from ..regression import products

LAGS = 8
_NEWEST_LAGS = 3
_MEMBERS = 3
_TUPLE_SIZE = 7
_CENTERS = 24
# A strong ridge penalty suits a piecewise linear law, like the circuit's; a weak one, a curved law.
_RIDGES = (1e-2, 1e-6)
# The weak penalty is used only where it cuts the median error to this share.
_WEAK_RIDGE_GAIN = 0.75
# Products over this many moments stay in the cache, and are too small to wake BLAS's threads.
_MOMENTS_AT_ONCE = 512
# In standard deviations. Below this, errors tell of rounding rather than of dynamics.
_ERROR_FLOOR = 3e-4

# The factors of each term of the trend: the constant and linear terms come first.
_FIRST, _SECOND = np.triu_indices(_TUPLE_SIZE + 1)
_PENALTIES = np.array(
    [
        np.diag([*np.where(_FIRST == 0, 1e-9, ridge * _TUPLE_SIZE**2), *[ridge] * _CENTERS])
        for ridge in _RIDGES
    ]
)


@dataclass(frozen=True, slots=True, eq=False)
class StandingEnsemble:
    """Every array starts with the axes (target channels, members)."""

    channels: NDArray[np.int64]
    lags: NDArray[np.int64]
    linear: NDArray[np.float32]
    """Rows that turn an `_extended` tuple into the RBFs' exponents, then the trend's factors."""
    rbf_weights: NDArray[np.float32]

    def log_errors(self, copies: NDArray[np.float32]) -> NDArray[np.float32]:
        return np.asarray(np.log(self.errors(copies) + _ERROR_FLOOR))

    def errors(self, copies: NDArray[np.float32]) -> NDArray[np.float32]:
        """Return the size of each forecast's error, of shape (channels, n)."""
        pieces = range(0, copies.shape[-1], _MOMENTS_AT_ONCE)
        forecasts = [self._forecast(copies[..., i : i + _MOMENTS_AT_ONCE]) for i in pieces]
        return np.asarray(np.abs(np.concatenate(forecasts, axis=-1) - copies[:, 0]))

    def _forecast(self, copies: NDArray[np.float32]) -> NDArray[np.float32]:
        inputs = _extended(copies[self.channels, self.lags])
        terms = self.linear @ inputs
        rbfs = (self.rbf_weights @ np.exp(terms[:, :, :_CENTERS]))[:, :, 0]
        trend = np.einsum("cmin,cmin->cmn", terms[:, :, _CENTERS:], inputs[:, :, :-1])
        votes = rbfs + trend
        # The median of three members, without sorting.
        return np.asarray(votes.sum(axis=1) - votes.max(axis=1) - votes.min(axis=1))


def fit_ensemble(
    copies: NDArray[np.float32], earlier: StandingEnsemble | None = None
) -> StandingEnsemble:
    """Fit every member by iteratively reweighted least squares.

    Least squares would be dominated by the few spikes of each cycle. A robust fit forecasts the
    other samples almost to the noise level, so that a small change in the dynamics shows.
    The members take turns, each weighting the moments by the errors of the one before. The first
    takes those of the `earlier` ensemble or, without one, of a preliminary round.
    """
    channels, lags = _draw_tuples(len(copies))
    inputs = _extended(copies[channels, lags])
    centers = inputs[..., :_CENTERS]
    # The product of such a row and an extended tuple is minus half their squared distance.
    exponents = centers[..., [-1, *range(1, _TUPLE_SIZE + 1), 0], :].mT / _TUPLE_SIZE
    first_errors = np.ones_like(copies[:, 0]) if earlier is None else earlier.errors(copies)
    weights = np.empty((*channels.shape[:2], len(_FIRST) + _CENTERS))
    for target, (wanted, errors) in enumerate(zip(copies[:, 0], first_errors, strict=True)):
        members = [_terms(inputs[target, m], exponents[target, m], wanted) for m in range(_MEMBERS)]
        if earlier is None:
            # Strong penalty only: the weak one follows the spikes, which then keep their weight.
            for terms in members:
                errors = _reweighted_fits(terms, errors)[1][0]
        for member, terms in enumerate(members):
            fits, misses = _reweighted_fits(terms, errors)
            strong, weak = _typical(misses)
            chosen = int(weak < _WEAK_RIDGE_GAIN * strong)
            weights[target, member], errors = fits[chosen], misses[chosen]

    form = np.zeros((*channels.shape[:2], _TUPLE_SIZE + 1, _TUPLE_SIZE + 2))
    form[..., _FIRST, _SECOND] = weights[..., : len(_FIRST)]
    linear = np.concatenate([exponents, form], axis=-2).astype(np.float32)
    rbf_weights = weights[..., None, len(_FIRST) :].astype(np.float32)
    return StandingEnsemble(channels, lags, linear, rbf_weights)


@cache
def _draw_tuples(count: int) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Draw, for each member, the newest copies of the target and a partner, and older ones."""
    random = np.random.default_rng(0)
    older = [(channel, lag + 1) for channel in range(count) for lag in range(_NEWEST_LAGS, LAGS)]
    tuples = []
    for target in np.repeat(range(count), _MEMBERS):
        pair = {target, (target + random.integers(1, max(count, 2))) % count}
        newest = [(channel, lag + 1) for channel in sorted(pair) for lag in range(_NEWEST_LAGS)]
        tuples.append(newest + random.permutation(older)[: _TUPLE_SIZE - len(newest)].tolist())
    drawn = np.array(tuples).reshape(count, _MEMBERS, _TUPLE_SIZE, 2)
    return drawn[..., 0], drawn[..., 1]


def _extended(tuples: NDArray[np.floating]) -> NDArray[np.floating]:
    """Put 1 before each tuple and minus half its squared length after it."""
    squares = np.einsum("...in,...in->...n", tuples, tuples)[..., None, :]
    return np.concatenate([np.ones_like(squares), tuples, squares / -2], axis=-2)


def _terms(
    inputs: NDArray[np.floating], exponents: NDArray[np.floating], wanted: NDArray[np.float32]
) -> NDArray[np.float32]:
    """Give a row for each term of the trend, then for each RBF, and last the wanted values."""
    terms = np.empty((len(_FIRST) + _CENTERS + 1, len(wanted)), np.float32)
    for row in range(_TUPLE_SIZE + 1):
        start = np.searchsorted(_FIRST, row)
        np.multiply(inputs[row], inputs[row:-1], out=terms[start : start + _TUPLE_SIZE + 1 - row])
    np.exp(exponents @ inputs, out=terms[len(_FIRST) : -1])
    terms[-1] = wanted
    return terms


def _reweighted_fits(
    terms: NDArray[np.float32], errors: NDArray[np.floating]
) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """Fit the last row to the others, and give the weights and new errors for each penalty."""
    sizes = errors / _typical(errors)
    trust = 1 / (1 + sizes**2 * sizes)
    # The terms are nearly collinear, so their products need double precision.
    trusted = (terms * np.sqrt(trust / trust.sum())).astype(np.float64)
    gram = products(trusted, trusted)
    weights = np.linalg.solve(gram[:-1, :-1] + _PENALTIES, gram[-1, :-1]).astype(np.float32)
    return weights, np.abs(weights @ terms[:-1] - terms[-1])


def _typical(errors: NDArray[np.floating]) -> NDArray[np.floating]:
    middle = errors.shape[-1] // 2
    return np.partition(errors, middle)[..., middle] + _ERROR_FLOOR
