"""Plots described as data, so that figures, reports, the window and CSV all show the same."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

Style: TypeAlias = Literal["line", "marked", "points", "steps", "cloud"]
Ticks: TypeAlias = tuple[tuple[float, str], ...]

# Petroff's sequence (arXiv:2107.02270), which stays distinct under colour blindness.
CHANNEL_COLORS = (
    "#3f90da", "#ffa90e", "#bd1f01", "#94a4a2", "#832db6", "#a96b59", "#e76300", "#b9ac70",
)  # fmt: skip
JOINT_COLOR = "#009e73"
MUTED_COLOR = "#666666"
MOST_LEGEND_ENTRIES = 12

_MOST_MARKED = 60
_DENSE_DOTS = 1500
_MOST_NAMED_CELLS, _MOST_SIGNED_CELLS = 16, 20


def channel_color(channel: int | None) -> str:
    """Return a channel's colour; `None` stands for what belongs to all channels together."""
    return JOINT_COLOR if channel is None else CHANNEL_COLORS[channel % len(CHANNEL_COLORS)]


@dataclass(frozen=True, slots=True, eq=False)
class Series:
    """One curve. "marked" is a line with markers, "cloud" a dense scatter; NaN breaks a line."""

    label: str
    x: NDArray[Any]
    y: NDArray[Any]
    channel: int | None = None
    style: Style = "line"
    dashed: bool = False
    interval: tuple[NDArray[Any], NDArray[Any]] | None = None
    """Lower and upper bounds on `y`."""
    z: NDArray[Any] | None = None
    """Heights, in a chart that has a `z_label`."""
    muted: bool = False
    """Thin and grey, for what is not measured: a model's curve, a diagonal."""

    @property
    def color(self) -> str:
        return MUTED_COLOR if self.muted else channel_color(self.channel)

    @property
    def has_markers(self) -> bool:
        return self.style == "points" or (self.style == "marked" and len(self.x) <= _MOST_MARKED)

    @property
    def is_dense_cloud(self) -> bool:
        """Whether its dots are so many that they are better stored as pixels."""
        return self.style == "cloud" and len(self.x) >= _DENSE_DOTS


@dataclass(frozen=True, slots=True)
class Guide:
    """A labelled line across the plot: at a value of x, or of y."""

    label: str
    axis: Literal["x", "y"]
    value: float
    in_legend: bool = True
    """If not, a figure writes the label beside the line."""


class Band(NamedTuple):
    """A shaded range of x, behind the curves. `sign` marks it where colour is lost."""

    label: str
    low: float
    high: float
    color: str
    sign: str = ""


class Key(NamedTuple):
    """One kind of cell in a matrix."""

    label: str
    color: str
    sign: str = ""

    @property
    def sign_color(self) -> str:
        from PIL.ImageColor import getrgb

        return "white" if np.mean(getrgb(self.color)) < 128 else "black"


class Matrix(NamedTuple):
    """`cells[row, column]` indexes `keys`, or is -1. It lies at x = column, y = row, 0 on top."""

    cells: NDArray[np.int64]
    keys: tuple[Key, ...]

    @property
    def signed(self) -> bool:
        """Whether a cell has room for its sign."""
        return len(self.cells) <= _MOST_SIGNED_CELLS

    @property
    def name_stride(self) -> int:
        """There is room to name one in this many rows."""
        return math.ceil(len(self.cells) / _MOST_NAMED_CELLS)

    def legend(self) -> dict[str, Key]:
        """Give the keys that occur, each under its entry's text."""
        present = (key for at, key in enumerate(self.keys) if (self.cells == at).any())
        return {
            f"{key.sign}: " * bool(key.sign and self.signed) + key.label: key for key in present
        }


class Text(NamedTuple):
    label: str
    x: float
    y: float


@dataclass(frozen=True, slots=True, eq=False)
class Chart:
    """One pair of axes. Labels carry their units, and all text is plain text."""

    title: str
    x_label: str
    y_label: str
    series: tuple[Series, ...]
    guides: tuple[Guide, ...] = ()
    log_x: bool = False
    log_y: bool = False
    x_ticks: Ticks | None = None
    """Positions and labels, for an axis of whole numbers or of named settings."""
    y_ticks: Ticks | None = None
    x_knee: float | None = None
    """The x axis is linear up to here, and logarithmic beyond."""
    top_label: str = ""
    top_ticks: Ticks = ()
    """A second scale for x, along the top."""
    y_includes: tuple[float, ...] = ()
    """Values that the axis always takes in, so that it does not magnify a constant."""
    whole_y: bool = False
    bands: tuple[Band, ...] = ()
    matrix: Matrix | None = None
    z_label: str | None = None
    texts: tuple[Text, ...] = ()
    bare: bool = False
    """Without axes, and with x and y to the same scale."""

    @property
    def empty(self) -> bool:
        return self.matrix is None and not any(len(series.x) for series in self.series)

    def x_position(self, values: ArrayLike) -> NDArray[np.float64]:
        """Place values of x on a linear axis; those that have no place become NaN."""
        x = np.asarray(values, dtype=np.float64)
        if self.log_x:
            x = np.log10(np.where(x > 0, x, np.nan))
        elif self.x_knee:
            x = past_knee(x, self.x_knee)
        return np.where(np.isfinite(x), x, np.nan)


def past_knee(x: ArrayLike, knee: float) -> NDArray[np.float64]:
    """Keep values up to `knee`, and go on from there as a logarithm with the same slope."""
    return np.asarray(np.minimum(x, knee) + knee * np.log(np.maximum(x, knee) / knee))


def matrix_chart(
    title: str,
    x_label: str,
    y_label: str,
    names: Sequence[str],
    cells: NDArray[np.int64],
    keys: tuple[Key, ...],
) -> Chart:
    """Chart something that holds between each two of `names`."""
    ticks = tuple((float(place), name) for place, name in enumerate(names))
    return Chart(
        title, x_label, y_label, (), x_ticks=ticks, y_ticks=ticks, matrix=Matrix(cells, keys)
    )
