"""Local false neighbours (after Abarbanel and Kennel, Phys. Rev. E 47, 3057, 1993), with partners.

If m coordinates fix a channel's state, then within a small neighbourhood its next coordinate is a
smooth function of them and of whatever drives it. A neighbourhood is false if its futures still
scatter once that function is fitted. docs/method.md gives the reasons for each part.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import combinations_with_replacement, pairwise
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from ..regression import fit, fitted
from ..search.neighbors import k_nearest
from ..signal.trace import complete, spread_indices
from ..signal.waveform import Waveform
from ..threads import in_parallel
from .growth import FEWEST_PAIRS, Dimensions, false_fraction
from .subspace_result import FalseFraction

Floats: TypeAlias = NDArray[np.float64]

# Records of any length are thinned to the same number of points, and so to the same distances.
_POINTS, _NEIGHBORS = 10_000, 32
# A few neighbourhoods settle most cases; more are asked only if the threshold is within the error.
_QUERIES = (128, 640)
# The earlier coordinates that show how much of a scatter is noise, in delays before the first.
_EARLIER = np.array([-0.5, -1.0, -1.5])
_PARTNER_COORDINATES, _DRIVEN = 3, 1.4
# A scatter counts from this share of the neighbourhood's radius, which curvature accounts for,
# and from this many standard deviations. More than the last is not taken for noise.
_CURVATURE, _LEAST_SCATTER, _MOST_NOISE = 0.1, 0.01, 0.25


@dataclass(frozen=True, slots=True, eq=False)
class _Neighborhoods:
    """Blocks of shape (variables, neighbourhoods, neighbours)."""

    times: Floats
    """Of each neighbour's last coordinate, in the shape of one variable."""
    radii: Floats
    terms: Floats
    """Those of a quadratic in the channel's own coordinates."""
    earlier_and_next: Floats
    share_asked: float

    def scatter(self, drives: Floats | None) -> tuple[Floats, Floats]:
        """Give the rms that the fit leaves in each; then the same with the earlier coordinates."""
        blocks = [self.terms, self.earlier_and_next]
        rows = np.concatenate(blocks if drives is None else [drives, *blocks]).swapaxes(0, 1)
        count = rows.shape[1]
        # The last row of a Cholesky factor holds what each variable adds to the fit of the last.
        gram = rows @ rows.mT + 1e-10 * np.eye(count)
        squares = np.linalg.cholesky(gram)[:, -1, -1 - _EARLIER.size :] ** 2
        spare = _NEIGHBORS - count + 1
        return np.sqrt(squares.sum(axis=1) / (spare + _EARLIER.size)), np.sqrt(
            squares[:, -1] / spare
        )


@dataclass(frozen=True, slots=True, eq=False)
class CalibratedTest:
    channels: Mapping[int, Waveform]
    regular: frozenset[int]
    """The channels whose motion is periodic or quasi-periodic."""
    theiler: int
    ratio: float
    threshold: float
    _found: dict[tuple[int, int, int], _Neighborhoods | None] = field(default_factory=dict)
    _scatters: dict[object, tuple[Floats, Floats, _Neighborhoods]] = field(default_factory=dict)

    def __call__(self, dimensions: Dimensions) -> dict[int, FalseFraction | None]:
        apply = in_parallel if len(dimensions) > 2 else map
        fractions = apply(lambda channel: self._measure(channel, dimensions), dimensions)
        return dict(zip(dimensions, fractions, strict=True))

    def is_driven(self, channel: int, dimensions: Dimensions) -> bool:
        """Say whether partners account for much of what the channel alone would leave open."""
        for queries in _QUERIES:
            alone = self._scatter(channel, {channel: dimensions[channel]}, queries)
            together = self._scatter(channel, dimensions, queries)
            if not (alone and together):
                return False
            ratio = float(np.median(alone[0]) / np.median(together[0]))
            if abs(ratio - _DRIVEN) > 3 / math.sqrt(queries):
                break
        return ratio > _DRIVEN

    def _measure(self, channel: int, dimensions: Dimensions) -> FalseFraction | None:
        for queries in _QUERIES:
            if (found := self._scatter(channel, dimensions, queries)) is None:
                return None
            scatter, left, around = found
            # What is left of a slow noise can be foretold, like a further variable.
            noise = max(float(np.median(left)), self.channels[channel].residue)
            floor = max(self.ratio * min(noise, _MOST_NOISE), _LEAST_SCATTER)
            false = scatter > np.maximum(floor, _CURVATURE * around.radii)
            fraction = false_fraction(false, mutual=around.share_asked)
            if not fraction.low <= self.threshold <= fraction.high:
                break
        return fraction

    def _scatter(
        self, channel: int, dimensions: Dimensions, queries: int
    ) -> tuple[Floats, Floats, _Neighborhoods] | None:
        key = (channel, queries, *dimensions.items())
        if key not in self._scatters:
            around = self._neighborhoods(channel, dimensions[channel], queries)
            if around is None:
                return None
            drives = self._drives(around, channel, dimensions)
            self._scatters[key] = (*around.scatter(drives), around)
        return self._scatters[key]

    def _neighborhoods(self, channel: int, dimension: int, queries: int) -> _Neighborhoods | None:
        key = (channel, dimension, queries)
        if key not in self._found:
            self._found[key] = self._search(*key)
        return self._found[key]

    def _search(self, channel: int, dimension: int, queries: int) -> _Neighborhoods | None:
        waveform = self.channels[channel]
        delay = waveform.delay.samples
        earlier = _EARLIER * (1 if waveform.is_flow else 2)
        times = waveform.times(_POINTS, between_samples=channel in self.regular)
        rows = waveform.trace.at(times, delay * np.r_[np.arange(dimension), earlier, dimension])
        whole = complete(rows)
        times, rows = times[whole], rows.compress(whole, axis=1)
        if times.size < FEWEST_PAIRS:
            return None
        asked = spread_indices(times.size, queries)
        found, distances = k_nearest(
            rows[:dimension].T,
            _NEIGHBORS,
            theiler=self.theiler,
            times=times.astype(np.int64),
            queries=asked,
        )
        full = found[:, -1] >= 0
        if 2 * np.count_nonzero(full) < asked.size:
            return None
        asked, found, radii = asked[full], found[full], distances[full, -1]
        apart = rows.take(found, axis=1) - rows[:, asked, None]
        # The first, middle and last coordinates carry most of the curvature.
        bent = apart[sorted({0, dimension // 2, dimension - 1})] / np.sqrt(radii)[:, None]
        squares = (a * b for a, b in combinations_with_replacement(bent, 2))
        terms = np.stack([np.ones(found.shape), *apart[:dimension], *squares])
        last = times[found] + delay * (dimension - 1)
        return _Neighborhoods(last, radii, terms, apart[dimension:], asked.size / times.size)

    def _drives(
        self, around: _Neighborhoods, channel: int, dimensions: Dimensions
    ) -> Floats | None:
        """Give the partners' latest coordinates, as further terms of the fit.

        A neighbourhood has room for one partner's. Of several, those of the strongest are taken,
        and the one sum of all that fits every neighbourhood best.
        """
        partners = [
            self._latest(other, dimension, around.times)
            for other, dimension in dimensions.items()
            if other != channel
        ]
        if len(partners) <= 1:
            return partners[0] if partners else None
        basis = np.linalg.qr(around.terms.transpose(1, 2, 0))[0]
        block = np.concatenate([*partners, around.earlier_and_next[-1:]])
        left = block - (block.swapaxes(0, 1) @ basis @ basis.mT).swapaxes(0, 1)
        # Each neighbourhood counts alike, however wide its scatter.
        left /= np.maximum(left[-1].std(axis=1, keepdims=True), _LEAST_SCATTER)
        rows = left.reshape(len(left), -1)
        weights = fit(rows[:-1], rows[-1:], ridge=1e-3)
        edges = np.cumsum([0, *map(len, partners)])
        parts = (fitted(weights[:, a:b], rows[a:b]) for a, b in pairwise(edges))
        strongest = partners[int(np.argmax([part.std() for part in parts]))]
        return np.concatenate([strongest, np.einsum("tv,vnk->tnk", weights, block[:-1])])

    def _latest(self, channel: int, dimension: int, times: Floats) -> Floats:
        waveform = self.channels[channel]
        # A flow drives during the step ahead too, and a map only at its start.
        delays = 0.5 * waveform.is_flow - np.arange(min(dimension, _PARTNER_COORDINATES))
        offsets = waveform.delay.samples * delays
        latest = waveform.trace.at(times.ravel(), offsets).reshape(-1, *times.shape)
        latest[np.isnan(latest)] = 0
        return latest
