"""Box-counting and correlation dimensions of a set of points."""

import math
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..regression import fitted, products
from ..search.neighbors import checked_theiler
from ..signal.description import describe
from ..signal.inputs import Recorded, SignalsLike
from .attractor import Attractor, attractor_of
from .boxes import MOST_AXES, count_boxes
from .fractal_result import FractalDimension, Kind
from .pairs import RADII, count_pairs
from .scaling import FEWEST_STEPS, SOLID, scaling_range

MAX_COORDINATES, MAX_VALUES = 200, 100_000_000
_FEWEST_POINTS = 200
_MOST_ASPECT, _ROUNDING = 10, 1e-6
_LARGEST_BOX, _MOST_SINGLE = 0.4, 0.3
_PROBED_POINTS, _MOST_PAIRS_A_RETURN = 100_000, 150
_FEWEST_PAIRS, _LARGEST_SHARE = 100, 0.15
# Boxes overhang a solid set's edge, which widens a ball by this share of their side.
_OVERHANG = 0.7


def box_counting_dimension(points: SignalsLike) -> FractalDimension:
    """Find d in N(ε) ∝ ε^-d, where N boxes of side ε cover points of shape (n, coordinates).

    Counts are averaged over turned and shifted grids. Boxes that the set visits but the sample
    missed are estimated from those with one, two and three points. Rows with NaN are left
    out. Where no range of sizes scales, `dimension` is `None` and `reason` says why. A time
    series or a capture is embedded first.
    """
    if attractor := _attractor_of_series(points):
        if attractor.reason:
            return FractalDimension("box-counting", attractor.reason)
        points = attractor.points()[0]
    blank, axes, _, unit = _prepared("box-counting", points)
    if blank.reason:
        return blank
    boxes = count_boxes(np.ascontiguousarray(axes[:MOST_AXES]))
    missed = boxes.missed
    sparse = np.flatnonzero(boxes.single > _MOST_SINGLE * boxes.occupied)
    shown = np.arange(len(missed)) > sparse.max(initial=0)
    sides, counts = boxes.sizes[shown], (boxes.occupied + missed)[shown]
    blank = replace(blank, sizes=unit * sides, curve=counts)
    errors = np.hypot(0.3 * missed[shown], np.sqrt(counts / boxes.orientations) / 2) / counts
    usable = sides <= _LARGEST_BOX
    # One box is occupied at any size, so it is left out of the count that should scale.
    result = _fitted(blank, usable, -np.log(np.maximum(counts - 1, 0.1)), errors, len(axes))
    if result.dimension and result.dimension > SOLID * len(axes) > 1:
        logs = result.dimension * np.log1p(_OVERHANG * sides) - np.log(counts)
        result = _fitted(blank, usable, logs, errors, len(axes))
    if result.dimension and result.uncertainty and result.dimension > 1.6 and len(axes) > 2:
        # From about two dimensions up the usable range is narrow, and the slope reads low.
        result = replace(result, uncertainty=math.hypot(result.uncertainty, result.dimension / 10))
    return result


def correlation_dimension(
    points: SignalsLike, *, theiler: int = 0, times: ArrayLike | None = None
) -> FractalDimension:
    """Find d in C(r) ∝ r^d, where C is the share of pairs closer than r.

    Grassberger and Procaccia, Phys. Rev. Lett. 50, 346 (1983), for points of shape
    (n, coordinates). Pairs at most `theiler` samples apart are left out: for a trajectory, give
    about one cycle. `times` is the sample of each point, by default its row. Coincident points
    and rows with NaN are left out too. Where no range of radii scales, `dimension` is `None`
    and `reason` says why. A time series or a capture is embedded first.
    """
    if attractor := _attractor_of_series(points):
        if attractor.reason:
            return FractalDimension("correlation", attractor.reason)
        (points, times), theiler = attractor.points(), theiler or attractor.reading.theiler
    theiler = checked_theiler(theiler)
    blank, axes, whole, unit = _prepared("correlation", points)
    blank = replace(blank, theiler=theiler)
    samples = np.arange(len(whole)) if times is None else np.asarray(times)
    if samples.shape != whole.shape or samples.dtype.kind not in "iu":
        raise ValueError(f"Times must be {len(whole)} whole numbers, one for each point.")
    if blank.reason:
        return blank
    if 2 * theiler >= np.ptp(samples[whole]):
        return replace(blank, reason="too short: the Theiler window covers most of the record")
    pairs = count_pairs(axes, samples[whole].astype(np.int64), theiler)
    shown = (pairs.counted >= _FEWEST_PAIRS) & (np.roll(pairs.share, 1) < 1 - 1e-9)
    shares, coincident = pairs.share[shown], pairs.coincident
    if pairs.share.min(where=pairs.share > 0, initial=1) > 0.5 / blank.points:
        # No pair is very close, so the points lie on a lattice, where each stands for its own cell.
        coincident = max(coincident, 1 / blank.points)
        shares = shares + coincident
    blank = replace(blank, sizes=unit * RADII[shown], curve=shares)
    # Distances mean little until they span several steps of a lattice, or of rounding.
    usable = (shares <= _LARGEST_SHARE) & (shares > 12 * coincident)
    errors = np.sqrt(_pairs_a_return(axes) / pairs.counted[shown])
    return _fitted(blank, usable, np.log(shares), errors, len(axes))


def _attractor_of_series(points: SignalsLike) -> Attractor | None:
    """Embed a capture or a time series. Return `None` for points, such as unordered values."""
    if isinstance(points, Recorded):
        return attractor_of(describe(points))
    columns = _as_columns(points)
    if len(columns) > 1 or columns.size < _FEWEST_POINTS:
        return None
    description = describe(columns)
    attractor, waveform = attractor_of(description), description.channels[0].waveform
    is_signal = waveform is not None and waveform.is_flow and waveform.cycles
    return attractor if is_signal or attractor.dimensions > (1,) else None


def _pairs_a_return(axes: NDArray[np.float64]) -> float:
    """Estimate how many pairs count as one: a flow that passes close to itself stays close."""
    probed = axes[:, :_PROBED_POINTS]
    square_step = max(float(np.square(np.diff(probed)).mean(axis=1).sum()), 1e-30)
    # 1 for independent points; for a flow, the square of the steps that it takes to cross the set.
    slowness = 2 * probed.var(axis=1).sum() / square_step
    return float(np.clip(3 * slowness - 2, 1, _MOST_PAIRS_A_RETURN))


def _fitted(
    blank: FractalDimension,
    usable: NDArray[np.bool_],
    logs: NDArray[np.float64],
    errors: NDArray[np.float64],
    axes: int,
) -> FractalDimension:
    if np.count_nonzero(usable) <= FEWEST_STEPS:
        why = "too few distinct points for a set of this many dimensions"
        return replace(blank, reason=f"no scaling range: {why}")
    found = scaling_range(
        logs[usable], errors[usable], axes, thin_edges=blank.kind == "box-counting"
    )
    if found is None:
        why = "the slope is not steady over even a fourfold range of sizes"
        return replace(blank, reason=f"no scaling range: {why}")
    low, high = blank.sizes[usable][[found.first, found.last]].tolist()
    return replace(blank, dimension=found.slope, uncertainty=found.error, scaling_range=(low, high))


def _prepared(
    kind: Kind, points: SignalsLike
) -> tuple[FractalDimension, NDArray[np.float64], NDArray[np.bool_], float]:
    """Turn the points to their principal axes and shrink them into the unit ball.

    Returns a result to fill in, the coordinates as (axes, points), which rows they are, and the
    ball's radius in the points' units.
    """
    columns = _as_columns(points)
    whole = np.asarray(~np.isnan(columns).any(axis=0))
    columns = columns if whole.all() else columns.compress(whole, axis=1)
    count = columns.shape[1]
    blank = FractalDimension(kind, points=count, coordinates=len(columns))
    if count < _FEWEST_POINTS:
        reason = f"too short: {count} points, and at least {_FEWEST_POINTS} are needed"
        return replace(blank, reason=reason), columns, whole, 0.0
    extents = np.ptp(columns, axis=1, keepdims=True)
    extent = float(extents.max())
    if extent == 0:
        return replace(blank, reason="flat: all the points coincide"), columns, whole, 0.0
    # A coordinate in other units would hide the set's shape; stretching changes no dimension.
    narrow = (extents < extent / _MOST_ASPECT) & (extents > _ROUNDING * np.abs(columns).max())
    columns = (columns - columns[:, :1]) / np.where(narrow, extents, extent)
    columns -= columns.mean(axis=1, keepdims=True)
    variances, directions = np.linalg.eigh(products(columns, columns))
    axes = fitted(directions.T[variances > 1e-14 * variances[-1]][::-1], columns)
    radius = 1.000001 * math.sqrt(np.einsum("in,in->n", axes, axes).max())
    return blank, axes / radius, whole, extent * radius


def _as_columns(points: Any) -> NDArray[np.float64]:
    shape = "Points must be real numbers of shape (points, coordinates)"
    try:
        array = np.ma.asarray(points) if np.ma.isMaskedArray(points) else np.asarray(points)
    except ValueError:
        raise ValueError(f"{shape}, with rows of equal length.") from None
    if array.dtype.kind not in "biuf":
        raise ValueError(f"{shape}, not {array.dtype.name}.")
    if array.ndim not in (1, 2) or 0 in array.shape[1:]:
        raise ValueError(f"{shape}, not {array.shape}.")
    array = array[:, None] if array.ndim == 1 else array
    if array.shape[1] > max(3, len(array)):
        raise ValueError(f"{shape}, and {array.shape} has fewer points; pass the transpose.")
    if array.shape[1] > MAX_COORDINATES:
        raise ValueError(f"Points may have {MAX_COORDINATES} coordinates, not {array.shape[1]}.")
    if array.size > MAX_VALUES:
        raise ValueError(f"{array.size:,} values are more than {MAX_VALUES:,}; give fewer points.")
    columns = np.ascontiguousarray(np.ma.filled(array.T.astype(np.float64, order="C"), np.nan))
    if np.isinf(columns).any():
        raise ValueError("Points must be finite; write NaN to mark one that is missing.")
    return columns
