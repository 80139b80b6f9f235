"""Box-counting and correlation dimensions of a set of points."""

import math
from dataclasses import dataclass, field, replace
from typing import Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .boxes import MOST_AXES, count_boxes
from .chart import Chart, Guide, Series
from .neighbors import checked_theiler
from .pairs import RADII, count_pairs
from .regression import fitted
from .result import Record, Result
from .scaling import FEWEST_STEPS, SOLID, STEPS_AN_OCTAVE, scaling_range

Kind: TypeAlias = Literal["box-counting", "correlation"]

MAX_COORDINATES, MAX_VALUES = 200, 100_000_000
_FEWEST_POINTS = 200
_LARGEST_BOX, _MOST_SINGLE = 0.4, 0.3
_FEWEST_PAIRS, _LARGEST_SHARE = 100, 0.1
# Boxes that stick out make a ball count as wider by this share of their side; other shapes, more.
_OVERHANG = 0.7


@dataclass(frozen=True, eq=False, repr=False)
class FractalDimension(Result):
    """A dimension with the curve and the range that gave it, or the reason that there is none."""

    kind: Kind
    reason: str | None = None
    dimension: float | None = None
    uncertainty: float | None = None
    """Half the width of an interval that holds the true value about 19 times in 20."""
    scaling_range: tuple[float, float] | None = None
    """The smallest and the largest size that were fitted, in the points' units."""
    sizes: NDArray[np.float64] = field(default_factory=lambda: np.empty(0))
    """The boxes' sides, or the radii."""
    curve: NDArray[np.float64] = field(default_factory=lambda: np.empty(0))
    """At each size: the boxes that the set occupies, or the share of pairs that are closer."""
    points: int = 0
    coordinates: int = 0
    theiler: int | None = None
    fnn_dimension: int | None = None
    """The embedding dimension that false neighbours found, if the points are its vectors."""

    @property
    def sufficient_embedding(self) -> int | None:
        """The least whole E > 2d, which unfolds any set of dimension d (Sauer, Yorke, Casdagli)."""
        if self.dimension is None or self.uncertainty is None:
            return None
        # A circle measured as 0.999 needs 3, as one measured as 1.001 does.
        return math.floor(2 * (self.dimension + min(self.uncertainty, 0.05))) + 1

    def summary(self) -> str:
        name = f"{self.kind.capitalize()} dimension"
        if self.dimension is None or self.scaling_range is None:
            return f"{name}: none; {self.reason}"
        low, high = self.scaling_range
        text = (
            f"{name}: {self.dimension:.2f} ± {max(self.uncertainty or 0, 0.01):.2f}, at sizes from "
            f"{low:.2g} to {high:.2g}; an embedding in {self.sufficient_embedding} dimensions is "
            "sufficient (E > 2d)"
        )
        if self.fnn_dimension is not None:
            text += f", and false neighbours found {self.fnn_dimension}"
        if self.dimension > 0.93 * self.coordinates:
            text += "; the points fill their space, as noise does, or a set in too few coordinates"
        return text

    def charts(self) -> tuple[Chart, ...]:
        if self.sizes.size <= STEPS_AN_OCTAVE:
            return ()
        name = f"{self.kind.capitalize()} dimension"
        boxes = self.kind == "box-counting"
        size, counted = ("Side of a box", "Boxes") if boxes else ("Radius", "Share of pairs")
        ends = tuple(
            Guide(label, "x", value)
            for label, value in zip(("fitted from", "to"), self.scaling_range or (), strict=False)
        )
        level = (
            () if self.dimension is None else (Guide(f"{self.dimension:.2f}", "y", self.dimension),)
        )
        octave = STEPS_AN_OCTAVE
        slopes = np.abs(np.log2(self.curve[octave:] / self.curve[:-octave]))
        curve = Series(counted.lower(), self.sizes, self.curve, None, "marked")
        local = Series("over an octave", self.sizes[:-octave] * math.sqrt(2), slopes)
        return (
            Chart(name, size, counted, (curve,), ends, log_x=True, log_y=True),
            Chart(f"{name}: local slope", size, "Slope", (local,), ends + level, log_x=True),
        )

    def to_records(self) -> list[Record]:
        low, high = self.scaling_range or (None, None)
        return [
            {
                "method": self.kind,
                "dimension": self.dimension,
                "uncertainty": self.uncertainty,
                "reason": self.reason,
                "smallest_size": low,
                "largest_size": high,
                "sufficient_embedding": self.sufficient_embedding,
                "fnn_dimension": self.fnn_dimension,
                "points": self.points,
                "coordinates": self.coordinates,
                "theiler": self.theiler,
                "version": self.version,
            }
        ]


def box_counting_dimension(points: ArrayLike) -> FractalDimension:
    """Find d in N(ε) ∝ ε^-d, where N boxes of side ε cover points of shape (n, coordinates).

    Counts are averaged over turned and shifted grids. Boxes that the set visits but the sample
    missed are estimated from those with one, two and three points. Rows with NaN are left
    out. Where no range of sizes scales, `dimension` is `None` and `reason` says why.
    """
    blank, axes, _, unit = _prepared("box-counting", points)
    if blank.reason:
        return blank
    boxes = count_boxes(np.ascontiguousarray(axes[:MOST_AXES]))
    missed = boxes.missed
    sparse = np.flatnonzero(boxes.single > _MOST_SINGLE * boxes.occupied)
    shown = np.arange(len(missed)) > sparse.max(initial=0)
    sides, counts = boxes.sizes[shown], (boxes.occupied + missed)[shown]
    blank = replace(blank, sizes=unit * sides, curve=counts)
    errors = np.hypot(0.3 * missed[shown], np.sqrt(counts / boxes.turns) / 2) / counts
    # However large the boxes, one is occupied. That one does not scale.
    usable = sides <= _LARGEST_BOX
    result = _fitted(blank, usable, -np.log(np.maximum(counts - 1, 0.1)), errors, len(axes))
    if result.dimension and result.dimension > SOLID * len(axes) > 1:
        logs = result.dimension * np.log1p(_OVERHANG * sides) - np.log(counts)
        return _fitted(blank, usable, logs, errors, len(axes))
    return result


def correlation_dimension(
    points: ArrayLike, *, theiler: int = 0, times: ArrayLike | None = None
) -> FractalDimension:
    """Find d in C(r) ∝ r^d, where C is the share of pairs closer than r.

    Grassberger and Procaccia, Phys. Rev. Lett. 50, 346 (1983), for points of shape
    (n, coordinates). Pairs at most `theiler` samples apart are left out: for a trajectory, give
    about one cycle. `times` is the sample of each point, by default its row. Coincident points
    and rows with NaN are left out too. Where no range of radii scales, `dimension` is `None`
    and `reason` says why.
    """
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
    shares = pairs.share[shown]
    blank = replace(blank, sizes=unit * RADII[shown], curve=shares)
    # Rounded points coincide, and distances mean little until they span several steps.
    usable = (shares <= _LARGEST_SHARE) & (shares > 20 * pairs.coincident)
    return _fitted(blank, usable, np.log(shares), pairs.counted[shown] ** -0.5, len(axes))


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
    kind: Kind, points: ArrayLike
) -> tuple[FractalDimension, NDArray[np.float64], NDArray[np.bool_], float]:
    """Turn the points to their principal axes and shrink them into the unit ball.

    Returns a result to fill in, the coordinates as (axes, points), which rows they are, and the
    ball's radius in the points' units.
    """
    columns = _as_columns(points)
    whole = ~np.isnan(columns).any(axis=0)
    columns = columns if whole.all() else columns.compress(whole, axis=1)
    count = columns.shape[1]
    blank = FractalDimension(kind, points=count, coordinates=len(columns))
    if count < _FEWEST_POINTS:
        reason = f"too short: {count} points, and at least {_FEWEST_POINTS} are needed"
        return replace(blank, reason=reason), columns, whole, 0.0
    extent = float(np.ptp(columns, axis=1).max())
    if extent == 0:
        return replace(blank, reason="flat: all the points coincide"), columns, whole, 0.0
    columns = (columns - columns[:, :1]) / extent
    columns -= columns.mean(axis=1, keepdims=True)
    variances, directions = np.linalg.eigh(np.einsum("in,jn->ij", columns, columns))
    axes = fitted(directions.T[variances > 1e-14 * variances[-1]][::-1], columns)
    radius = 1.000001 * math.sqrt(np.einsum("in,in->n", axes, axes).max())
    return blank, axes / radius, whole, extent * radius


def _as_columns(points: ArrayLike) -> NDArray[np.float64]:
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
    if array.shape[1] > MAX_COORDINATES:
        remedy = "pass the transpose" if array.shape[1] > len(array) else "choose fewer"
        raise ValueError(
            f"{shape}, with at most {MAX_COORDINATES} coordinates, not {array.shape}; {remedy}."
        )
    if array.size > MAX_VALUES:
        raise ValueError(f"{array.size:,} values are more than {MAX_VALUES:,}; give fewer points.")
    columns = np.ascontiguousarray(np.ma.filled(array.T.astype(np.float64, order="C"), np.nan))
    if np.isinf(columns).any():
        raise ValueError("Points must be finite; write NaN to mark one that is missing.")
    return columns
