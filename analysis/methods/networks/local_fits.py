"""How much the other channels add to a forecast of one channel from its own past.

Near each of some states of the target, its next value is fitted on its own delay coordinates, to
second order, and on a few of each other channel's. A channel's gain is the share by which the
fit's residual grows without it: Granger's test, made local so that it holds for nonlinear laws.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ..regression import fit
from ..search.neighbors import k_nearest
from ..signal.trace import complete, spread_indices, spread_times
from ..signal.waveform import Waveform

Floats: TypeAlias = NDArray[np.float64]

_OWN_COORDINATES, _SOURCE_COORDINATES = 4, 3
_SEARCHED_IN_A_MAP = 2
_NEIGHBORS, _NEIGHBORHOODS, _MOST_STATES = 120, 64, 40_000
# In standard deviations. On clean data, what is left below this is the interpolation's own error.
_LEAST_RESIDUAL = 1e-3
_RIDGE = 1e-4
_UNMIXING_STEPS = 4


@dataclass(frozen=True, slots=True, eq=False)
class Neighborhoods:
    """Arrays have a row for each neighbourhood, then one for each state in it."""

    target: Waveform
    times: Floats
    own: Floats
    """The target's next value, and then its delay coordinates."""
    states: int
    """How many there were to choose from."""

    @classmethod
    def of(cls, target: Waveform, known: Sequence[Waveform]) -> Self | None:
        """Choose them where no channel of `known` has a gap. `None` if there are too few states."""
        delay = target.own_delay
        # Smoothing leaves the noise of states that lie closer in time alike.
        spacing = max(1, round(delay / 2))
        times = spacing * np.floor(spread_times(target.values.size // spacing, _MOST_STATES))
        own = _own(target, delay, times)
        gapped = (_past(one, times) for one in known if one.known_samples < one.values.size)
        reach = max((one.own_delay + one.trace.stride) * _SOURCE_COORDINATES for one in known)
        whole = complete(own, *gapped) & (times > reach)
        times, own = times[whole], own.T[whole]
        if times.size < 3 * _NEIGHBORS:
            return None
        centers = spread_indices(times.size, _NEIGHBORHOODS)
        near, _ = k_nearest(_searched(target, own), _NEIGHBORS, theiler=0, queries=centers)
        near = near[near[:, -1] >= 0]
        return cls(target, times[near], own[near], times.size) if near.size else None

    def past(self, source: Waveform) -> Floats:
        """Give a source's delay coordinates, as terms for the fits."""
        return self._shaped(_past(source, self.times.ravel()))

    def course(self, source: Waveform) -> Floats:
        """Give its values during the forecast, over which it can hand on what drives it."""
        offsets = self.target.own_delay * np.array([0.5, 1.0])
        return self._shaped(source.trace.at(self.times.ravel(), offsets))

    def gains_singly(self, sources: Sequence[Waveform]) -> Floats:
        """Give each source's gain if it were the only one."""
        basis, _ = np.linalg.qr(self._own_terms())
        rest = self.own[..., :1] - basis @ (basis.mT @ self.own[..., :1])
        squares = np.square(rest).sum(axis=(1, 2))
        freedom = _NEIGHBORS - basis.shape[2] - _SOURCE_COORDINATES
        gains = []
        for terms in map(self.past, sources):
            terms = terms - basis @ (basis.mT @ terms)
            explained = _quadratic_form(_gram(terms), (terms.mT @ rest)[..., 0])
            without = squares / (freedom + _SOURCE_COORDINATES)
            gains.append(_gain(without, (squares - explained) / freedom))
        return np.array(gains)

    def gains(self, blocks: Sequence[Floats], left_out: Sequence[Sequence[int]]) -> Floats:
        """Fit on all the blocks of terms, and give the gain of each set of them in `left_out`."""
        terms, inverse, weights, rest = self._fit(blocks)
        squares, freedom = np.vecdot(rest, rest), _NEIGHBORS - terms.shape[2]
        edges = np.cumsum([0, *(block.shape[2] for block in blocks)])
        gains = []
        for positions in left_out:
            at = np.concatenate([np.arange(edges[p], edges[p + 1]) for p in positions])
            # What a refit without these terms would add to the sum of squares.
            explained = _quadratic_form(inverse[:, at[:, None], at], weights[:, at])
            gains.append(_gain((squares + explained) / (freedom + at.size), squares / freedom))
        return np.array(gains)

    def unmixed(self, sources: Sequence[Waveform], blocks: Sequence[Floats]) -> tuple[Self, Floats]:
        """Take out of the target the share of each source that best suits a fit on `blocks`.

        That undoes crosstalk, but no coupling. The shares, which are returned too, are in
        standard deviations, and found by the Gauss-Newton method.
        """
        delay, times = self.target.own_delay, self.times.ravel()
        leaks = np.stack([self._shaped(_own(source, delay, times)) for source in sources], axis=3)
        shares, around = np.zeros(len(sources)), self
        linear = sum(block.shape[2] for block in blocks) + 1 + np.arange(_OWN_COORDINATES)
        for _ in range(_UNMIXING_STEPS):
            terms, inverse, weights, rest = around._fit(blocks)
            slopes = leaks[:, :, 0] - np.einsum("qc,qkcs->qks", weights[:, linear], leaks[:, :, 1:])
            slopes -= terms @ (inverse @ (terms.mT @ slopes))
            scale = np.hypot(rest.std(axis=1, keepdims=True), _LEAST_RESIDUAL)
            rows = (slopes / scale[..., None]).reshape(-1, len(sources))
            shares += fit(rows.T, (rest / scale).reshape(1, -1), ridge=_RIDGE)[0]
            around = replace(self, own=self.own - leaks @ shares)
        return around, shares

    def _fit(self, blocks: Sequence[Floats]) -> tuple[Floats, Floats, Floats, Floats]:
        """Return all the terms, their inverse Gram matrices, the weights and the residuals."""
        terms, values = np.concatenate([*blocks, self._own_terms()], axis=2), self.own[..., :1]
        inverse = np.asarray(np.linalg.inv(_gram(terms)), np.float64)
        weights = inverse @ (terms.mT @ values)
        return terms, inverse, weights[..., 0], (values - terms @ weights)[..., 0]

    def _own_terms(self) -> Floats:
        offsets = self.own - self.own[:, :1]
        searched = _searched(self.target, offsets)
        first, second = np.triu_indices(searched.shape[2])
        # Scaled to about the size of the linear terms, so that the ridge treats both alike.
        bends = 10 * searched[..., first] * searched[..., second]
        return np.concatenate([np.ones((*self.times.shape, 1)), offsets[..., 1:], bends], axis=2)

    def _shaped(self, rows: Floats) -> Floats:
        return np.asarray(np.nan_to_num(rows).T.reshape(*self.times.shape, -1))


def _own(channel: Waveform, delay: int, times: Floats) -> Floats:
    return channel.trace.at(times, delay * (1 - np.arange(1 + _OWN_COORDINATES)))


def _searched(target: Waveform, own: Floats) -> Floats:
    return own[..., 1 : None if target.is_flow else 1 + _SEARCHED_IN_A_MAP]


def _past(source: Waveform, times: Floats) -> Floats:
    return source.trace.at(times, -source.own_delay * np.arange(_SOURCE_COORDINATES))


def _gram(terms: Floats) -> Floats:
    return np.asarray(terms.mT @ terms + _NEIGHBORS * _RIDGE**2 * np.eye(terms.shape[2]))


def _quadratic_form(matrices: Floats, vectors: Floats) -> Floats:
    """Return v' M⁻¹ v for each neighbourhood."""
    return np.asarray(np.vecdot(vectors, np.linalg.solve(matrices, vectors[..., None])[..., 0]))


def _gain(variance_without: Floats, variance_with: Floats) -> float:
    floor = _LEAST_RESIDUAL**2
    return float(np.sqrt(np.median((variance_without + floor) / (variance_with + floor))) - 1)
