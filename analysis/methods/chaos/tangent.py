"""Linear maps of small displacements along a measured orbit, fitted to the orbit's other passes.

The method is that of Sano and Sawada (Phys. Rev. Lett. 55, 1082, 1985), with three changes. Without
them it finds half the exponent of two coupled circuits, and twice that of a clean Lorenz flow:

- Neighbours are slid along their own orbits until they lie abreast of the point. Otherwise the
  spacing of the samples, not the number of passes, would set the size of a neighbourhood.
- Each channel's future is fitted to neighbours that are close in that channel above all. A
  subsystem bends sharply in its own variables, and gently in those that it is coupled to.
- Squares of the two widest directions take up the attractor's curvature, which would otherwise
  pass for a direction that grows twice as fast.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations_with_replacement, pairwise
from typing import Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ..search.neighbors import k_nearest
from .attractor import Attractor

Floats: TypeAlias = NDArray[np.float64]

_NEIGHBORS, _SPARE_NEIGHBORS = 16, 4
_OTHERS_WEIGHT = 0.03
# The point itself counts as this many neighbours, with no displacement before or after.
_OWN_VOTES = 4
_POWER_STEPS = 6
# Their neighbours stay in the cache.
_POINTS_AT_ONCE = 512


@dataclass(frozen=True, slots=True, eq=False)
class Orbit:
    """States at `times`, one a column. Each leads, `step` samples later, to one that is known."""

    attractor: Attractor
    dimensions: tuple[int, ...]
    step: int
    times: Floats
    states: Floats

    @property
    def neighbors(self) -> int:
        """How many passes each map is fitted to."""
        return max(_NEIGHBORS, 2 * len(self.states) + 4)

    def at(self, times: Floats, channel: int | None = None) -> Floats:
        """Give the states, or one channel's part, at times of any shape; coordinates come first."""
        sizes = [size if channel in (None, c) else 0 for c, size in enumerate(self.dimensions)]
        return self.attractor.states(times.ravel(), sizes).reshape(sum(sizes), *times.shape)

    def velocity(self, times: Floats, channel: int | None = None) -> Floats:
        reach = self.attractor.delay / 10
        return (self.at(times + reach, channel) - self.at(times - reach, channel)) / (2 * reach)


def tangent_maps(
    orbit: Orbit, points: NDArray[np.int64], ridges: Sequence[float], floor: float
) -> tuple[Floats, float]:
    """Fit a map M at each of the orbit's `points`: a displacement v becomes v @ M a step later.

    The maps have shape (ridges, points, size, size), and are NaN where gaps leave too few
    neighbours. A ridge penalty is a share of the neighbourhood's radius. Displacements under
    `floor` count as noise. Also returns the neighbourhoods' usual radius.
    """
    size, edges = len(orbit.states), np.cumsum((0, *orbit.dimensions))
    maps, radius = np.full((len(ridges), len(points), size, size), np.nan), np.inf
    wanted = orbit.neighbors
    for channel, own in enumerate(slice(*ends) for ends in pairwise(edges)):
        weights = np.full((size, 1), _OTHERS_WEIGHT)
        weights[own] = 1
        found, known = _passes(orbit, points, weights)
        radii = np.zeros(len(points))
        for first in range(0, len(points), _POINTS_AT_ONCE):
            some = slice(first, first + _POINTS_AT_ONCE)
            if not known[some].any():
                continue
            near = _Neighborhoods.of(
                orbit, points[some], found[some], known[some], channel, weights
            )
            radii[some] = np.sqrt(np.einsum("mkq,mkq->q", near.before, near.before) / wanted)
            fitted = _regression(near, own, ridges, floor) * weights[:, None] + near.along
            fitted[..., near.neighbors < size + _SPARE_NEIGHBORS] = np.nan
            maps[:, some, :, own] = np.moveaxis(fitted, -1, 1)
        radius = min(radius, float(np.median(radii)))
    return maps, radius


@dataclass(frozen=True, slots=True, eq=False)
class _Neighborhoods:
    """Displacements across the flow, of shape (coordinates, neighbours, points); 0 if missing."""

    before: Floats
    """Weighted for the channel whose future is fitted."""
    after: Floats
    """A step later, in that channel alone."""
    neighbors: NDArray[np.int64]
    along: Floats | float
    """The maps' part that needs no fit: a displacement along the flow stays one, of equal time."""

    @classmethod
    def of(
        cls,
        orbit: Orbit,
        points: NDArray[np.int64],
        found: NDArray[np.int64],
        known: NDArray[np.bool_],
        channel: int,
        weights: Floats,
    ) -> Self:
        """Slide the candidates of `_passes` abreast of their points, and keep the nearest."""
        now, is_flow = orbit.times[points], orbit.attractor.is_flow
        # The candidates of all the points, end to end.
        counts, candidates = known.sum(axis=1), found[known]
        then, origins = orbit.times[candidates], orbit.states[:, points].repeat(counts, axis=1)
        before = orbit.states.take(candidates, axis=1) - origins
        if is_flow:
            velocity = orbit.velocity(now)
            # Its product with a displacement is the time by which that leads along the flow.
            pace = velocity * weights**2 / (np.square(velocity * weights).sum(axis=0) + 1e-300)
            paces, limit = pace.repeat(counts, axis=1), orbit.attractor.delay / 2
            for _ in range(2):
                lead = np.einsum("mn,mn->n", before, paces)
                then -= np.where(np.isnan(lead), 0, lead.clip(-limit, limit))
                before = orbit.at(then)
                before -= origins
            lead = np.einsum("mn,mn->n", before, paces)
            before -= lead * velocity.repeat(counts, axis=1)
        before *= weights

        # Infinity stands for a gap, since NaN makes the sort several times slower.
        squares = np.full(known.shape, np.inf)
        squares[known] = np.fmin(np.einsum("mn,mn->n", before, before), np.inf)
        best = np.arange(len(points)), np.argsort(squares, axis=1)[:, : orbit.neighbors].T
        chosen = (known.cumsum().reshape(known.shape) - 1)[best]
        before = before.take(chosen, axis=1)
        after = orbit.at(then[chosen] + orbit.step, channel)
        after -= orbit.at(now + orbit.step, channel)[:, None]
        along = 0.0
        if is_flow:
            later = orbit.velocity(now + orbit.step, channel)
            after -= lead[chosen] * later[:, None]
            along = pace[:, None] * later
        missing = ~np.isfinite(squares[best] + after.sum(axis=0))
        before[:, missing] = after[:, missing] = 0
        return cls(before, after, np.count_nonzero(~missing, axis=0), along)


def _passes(
    orbit: Orbit, points: NDArray[np.int64], weights: Floats
) -> tuple[NDArray[np.int64], NDArray[np.bool_]]:
    """Give a row of the nearest states for each point, and mark the nearest of each pass."""
    apart = orbit.attractor.delay
    count = 5 * orbit.neighbors // 2 if orbit.attractor.is_flow else orbit.neighbors
    found, _ = k_nearest(
        (orbit.states * weights).T,
        count,
        theiler=3 * apart,
        times=orbit.times.astype(np.int64),
        queries=points,
    )
    if not orbit.attractor.is_flow:
        return found, found >= 0
    # Sorted by time; each carries its rank by distance in the remainder.
    found, ranks = np.divmod(np.sort(found * count + np.arange(count)), count)
    known = found >= 0
    same, nearer = np.diff(orbit.times[found]) < apart, ranks[:, 1:] < ranks[:, :-1]
    same &= known[:, :-1]
    known[:, :-1] &= ~(same & nearer)
    known[:, 1:] &= ~(same & ~nearer)
    return found, known


def _regression(near: _Neighborhoods, own: slice, ridges: Sequence[float], floor: float) -> Floats:
    """Give the slopes of `after` on `before`, for each of the `ridges`."""
    before, after = near.before, near.after
    widest = _widest_components(before[own])
    widest /= np.mean(widest[0] ** 2, axis=0) ** 0.25 + 1e-300
    bends = [a * b for a, b in combinations_with_replacement(widest, 2)]
    rows, size = np.concatenate([before, bends, after]), len(before) + len(bends)
    sums = rows.sum(axis=1)
    means = sums / (near.neighbors + _OWN_VOTES)
    spread = np.einsum("mkq,mkq->q", before, before) - (means * sums)[: len(before)].sum(axis=0)
    penalties = np.outer(np.square(ridges), spread) + before.shape[1] * floor**2 + 1e-30
    # Cholesky's method on all the points at once, which LAPACK would take one at a time.
    factor = np.empty((len(penalties), size, len(rows), rows.shape[-1]))
    for i in range(size):
        gram = np.einsum("kq,jkq->jq", rows[i], rows[i:])
        gram -= means[i] * sums[i:]
        row = gram - np.einsum("rkq,rkjq->rjq", factor[:, :i, i], factor[:, :i, i:])
        row[:, 0] = row[:, 0].clip(0) + penalties
        factor[:, i, i:] = row / np.sqrt(row[:, :1])
    slopes = factor[:, :, size:]
    for i in reversed(range(size)):
        slopes[:, i] -= np.einsum("rkq,rkjq->rjq", factor[:, i, i + 1 : size], slopes[:, i + 1 :])
        slopes[:, i] /= factor[:, i, i, None]
    return slopes[:, : len(before)]


def _widest_components(displacements: Floats) -> Floats:
    """Give the components along each neighbourhood's two widest directions, by power iteration."""
    scatter = np.einsum("ikq,jkq->ijq", displacements, displacements)
    components = []
    for _ in range(min(2, len(scatter))):
        scatter /= np.abs(np.trace(scatter)) + 1e-300
        direction = scatter[np.diagonal(scatter).argmax(axis=1), :, np.arange(scatter.shape[2])].T
        for _ in range(_POWER_STEPS):
            direction = np.einsum("ijq,jq->iq", scatter, direction)
        direction /= np.linalg.norm(direction, axis=0) + 1e-300
        components.append(np.einsum("ikq,iq->kq", displacements, direction))
        scatter -= np.einsum("ijq,jq->iq", scatter, direction)[:, None] * direction
    return np.array(components)
