"""How far each stretch of a flow lies off the sheet that like stretches form.

Within a small cell of its delay space an attractor is thin, and whatever is added to the signal
thickens it. The pull back towards the sheet is the score of a local Gaussian model, and so the
best detector of a weak addition. The flow's own slow content lies along the sheet, and feels none.
"""

from dataclasses import dataclass
from typing import Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ....jit import njit
from ..search.neighbors import k_nearest
from .trace import spread_indices

Floats: TypeAlias = NDArray[np.float64]

STEP = 0.27
"""From one coordinate to the next, in cycles. It keeps step with no harmonic."""
FAINTEST = 0.002
"""In standard deviations of the channel: less interference changes no result."""
_COORDINATES, _MEMBERS, _MOST_SPLITS = 7, 24, 8
_RETURNS = 4000
# Stretches are sorted mostly by shape, since their level may be a drift's. But the wings of a
# double scroll differ only in level.
_LEVEL_WEIGHT = 0.15


@dataclass(frozen=True, slots=True, eq=False)
class Misfit:
    cells: NDArray[np.int64]
    """The cell of the stretch that starts at each step; -1 if it has a gap."""
    counts: Floats
    precisions: Floats
    """The inverse of each cell's covariance."""

    @classmethod
    def of(cls, series: Floats) -> Self | None:
        """Fit a series that has a value at every `STEP`; `None` if too little of it is whole."""
        most = _MEMBERS // 2 << _MOST_SPLITS
        sample = _whole_stretches(series, most)[1]
        whole = len(sample) * max(series.size, most) // most
        splits = min(_MOST_SPLITS, (min(whole, 2 * len(sample)) // _MEMBERS).bit_length() - 1)
        if splits < 2:
            return None
        cells = np.empty(series.size - _COORDINATES + 1, np.int64)
        _find_cells(series, *_planes(sample, splits), cells)
        products = np.zeros((1 << splits, _COORDINATES + 1, _COORDINATES + 1))
        _add_products(series, cells, products)
        counts = np.maximum(products[:, -1, -1], 1)
        moments = products / counts[:, None, None]
        covariances = moments[:, :-1, :-1] - moments[:, :-1, -1:] * moments[:, -1:, :-1]
        precisions = np.linalg.inv(covariances + FAINTEST**2 * np.eye(_COORDINATES))
        # Ties among repeated values can leave a cell too few members to show a sheet.
        return cls(cells, counts, precisions * (counts > _COORDINATES + 1)[:, None, None])

    def pull(self, series: Floats) -> Floats:
        """Give the gradient of the misfit. It is linear in the series."""
        means, pulls = np.zeros(self.precisions.shape[:2]), np.zeros(series.size)
        _add_pulls(series, self.cells, self.counts, self.precisions, means, pulls)
        return pulls

    def stiffness(self, frequencies: Floats) -> Floats:
        """Give the mean pull on a unit sine of each frequency, in cycles a step."""
        total = np.einsum("c,cij->ij", self.counts, self.precisions) / self.cells.size
        by_lag = [np.trace(total, lag) * (2 if lag else 1) for lag in range(_COORDINATES)]
        grid = np.linspace(0, 0.5, 257)
        curve = np.cos(2 * np.pi * np.outer(grid, np.arange(_COORDINATES))) @ by_lag
        return np.asarray(np.interp(frequencies, grid, np.maximum(curve, 1e-9)))

    @property
    def share_seen(self) -> float:
        """The share of an addition that the cells do not take for part of their own sheet."""
        return float(1 - _COORDINATES / self.counts.mean())


def nearing(before: Floats, after: Floats) -> float:
    """Give the distance of a series' close returns after a cleaning, over that before it.

    Taking out what was added brings them closer. Taking out the flow's own content does not.
    """

    def close_return(series: Floats) -> float:
        starts, stretches = _whole_stretches(series, _RETURNS)
        if not starts.size:
            return np.inf
        asked, apart = np.arange(0, starts.size, 8), series.size // 10
        _, distances = k_nearest(stretches, 1, theiler=apart, times=starts, queries=asked)
        return float(np.sort(distances[:, 0])[asked.size // 4])

    return close_return(after) / close_return(before)


def _whole_stretches(series: Floats, most: int) -> tuple[NDArray[np.int64], Floats]:
    """Pick stretches from all over a series; give the starts and values of the unbroken ones."""
    starts = spread_indices(series.size - _COORDINATES, most)
    stretches = series[starts[:, None] + np.arange(_COORDINATES)]
    whole = ~np.isnan(stretches).any(axis=1)
    return starts[whole], stretches[whole]


def _planes(stretches: Floats, splits: int) -> tuple[Floats, Floats]:
    """Halve the stretches across their widest direction, again and again.

    Gives each plane's normal and offset. The halves of plane i are split by 2i + 1 and 2i + 2.
    """
    to_shape = np.eye(_COORDINATES) - (1 - _LEVEL_WEIGHT) / _COORDINATES
    kept = np.linspace(0, len(stretches) - 1, len(stretches) >> splits << splits).astype(np.int64)
    groups = np.einsum("nx,xy->ny", stretches[kept], to_shape)[None]
    normals, offsets = [], []
    for _ in range(splits):
        count, size = groups.shape[:2]
        few = groups[:, :: max(1, size // 64)]
        few = few - np.einsum("gnx->gx", few)[:, None] / few.shape[1]
        spread = few.mT @ few
        # Three squarings leave little but the widest direction, and are quicker than `eigh`.
        for _ in range(3):
            spread = spread @ spread
            spread /= np.einsum("gxx->g", spread)[:, None, None] + 1e-300
        widest = spread[np.arange(count), np.einsum("gxx->gx", spread).argmax(axis=1)]
        places = np.einsum("gnx,gx->gn", groups, widest)
        order = np.argsort(places, axis=1) + size * np.arange(count)[:, None]
        normals.append(widest @ to_shape)
        offsets.append(places.take(order[:, size // 2 - 1 : size // 2 + 1]).mean(axis=1))
        groups = groups.reshape(-1, _COORDINATES).take(order.reshape(2 * count, -1), axis=0)
    return np.concatenate(normals), np.concatenate(offsets)


@njit(cache=True, nogil=True)
def _find_cells(series: Floats, normals: Floats, offsets: Floats, cells: NDArray[np.int64]) -> None:
    for start in range(cells.size):
        plane, place = 0, 0.0
        while plane < offsets.size:
            place = 0.0
            for x in range(_COORDINATES):
                place += normals[plane, x] * series[np.uint64(start + x)]
            plane = 2 * plane + 1 + (place > offsets[plane])
        cells[start] = plane - offsets.size if place == place else -1


@njit(cache=True, nogil=True)
def _add_products(series: Floats, cells: NDArray[np.int64], products: Floats) -> None:
    """Each stretch counts with a last coordinate of 1, which gives the sums and the count too."""
    for start in range(cells.size):
        cell = cells[start]
        if cell >= 0:
            products[cell, _COORDINATES, _COORDINATES] += 1
            for x in range(_COORDINATES):
                value = series[np.uint64(start + x)]
                products[cell, x, _COORDINATES] += value
                products[cell, _COORDINATES, x] += value
                for y in range(_COORDINATES):
                    products[cell, x, y] += value * series[np.uint64(start + y)]


@njit(cache=True, nogil=True)
def _add_pulls(
    series: Floats,
    cells: NDArray[np.int64],
    counts: Floats,
    precisions: Floats,
    means: Floats,
    pulls: Floats,
) -> None:
    for start in range(cells.size):
        cell = cells[start]
        if cell >= 0:
            share = 1 / counts[cell]
            for x in range(_COORDINATES):
                means[cell, x] += share * series[np.uint64(start + x)]
    for start in range(cells.size):
        cell = cells[start]
        if cell >= 0:
            for x in range(_COORDINATES):
                pull = 0.0
                for y in range(_COORDINATES):
                    pull += precisions[cell, x, y] * (series[np.uint64(start + y)] - means[cell, y])
                pulls[np.uint64(start + x)] += pull
