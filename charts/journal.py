"""Figures that go into a paper as they are: a journal's widths, type sizes and embedded fonts."""

import io
import math
import textwrap
from collections.abc import Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from string import ascii_lowercase
from typing import TYPE_CHECKING, Any

from .chart import Chart
from .panel import add_legend, draw_panel, legend_entries, projection_of

if TYPE_CHECKING:
    from matplotlib.figure import Figure

FORMATS = ("pdf", "eps", "svg", "png")
WIDTH_INCHES = {1: 3.375, 2: 7.0}
"""One and two columns of the Physical Review: 8.6 and 17.8 cm."""

_DOTS_PER_INCH, _LETTERS_PER_INCH = 600, 14
_STYLE: dict[Any, Any] = {
    # Both come with matplotlib. The first matches Times; the second has the rarer signs.
    "font.family": ["STIXGeneral", "DejaVu Sans"],
    "mathtext.fontset": "stix",
    "font.size": 9,
    "axes.titlesize": 9,
    "axes.titlelocation": "left",
    "axes.titlepad": 4,
    "axes.linewidth": 0.6,
    "grid.linewidth": 0.3,
    "xtick.direction": "in",
    "ytick.direction": "in",
    "xtick.major.width": 0.6,
    "ytick.major.width": 0.6,
    "ytick.right": True,
    "legend.edgecolor": "white",
    # 42 embeds TrueType. The default, Type 3, is refused by many publishers.
    "pdf.fonttype": 42,
    "ps.fonttype": 42,
}


def figure_format(path: str | PathLike[str]) -> str:
    if (kind := Path(path).suffix.lower()[1:]) not in FORMATS:
        raise ValueError(f"Cannot tell the format of {path}. End it in .pdf, .eps, .svg or .png.")
    return kind


def check_columns(columns: int | None) -> None:
    if columns not in (None, *WIDTH_INCHES):
        raise ValueError(f"A figure is 1 or 2 `columns` wide, not {columns}.")


def save_figure(
    charts: Sequence[Chart], path: str | PathLike[str], *, columns: int | None = None
) -> None:
    """Write the charts as one figure, in the format that the suffix names. See `figure_bytes`."""
    Path(path).write_bytes(figure_bytes(charts, figure_format(path), columns=columns))


def figure_bytes(
    charts: Sequence[Chart],
    kind: str,
    *,
    columns: int | None = None,
    dots_per_inch: int = _DOTS_PER_INCH,
) -> bytes:
    """Lay the charts out as lettered panels, one or two of a journal's columns wide.

    Charts of one x axis are stacked, and take one column unless told otherwise. So does a
    single chart; several others take two.
    """
    from matplotlib import style

    charts = [chart for chart in charts if not chart.empty]
    if not charts:
        raise ValueError("There is nothing to draw.")
    check_columns(columns)
    image = io.BytesIO()
    with style.context(["default", _STYLE]):
        if _share_x(charts):
            figure = _stacked(charts, WIDTH_INCHES[columns or 1])
        else:
            figure = _grid(charts, columns or min(len(charts), 2))
        figure.savefig(image, format=kind, dpi=dots_per_inch)
    return image.getvalue()


def _share_x(charts: Sequence[Chart]) -> bool:
    """Whether they plot different quantities against the same x axis."""
    first = charts[0]
    flat = first.z_label is None and first.matrix is None
    one_axis = len({(chart.x_label, chart.x_ticks) for chart in charts}) == 1
    return flat and one_axis and len({chart.y_label for chart in charts}) == len(charts)


def _new_figure(width: float, height: float) -> "Figure":
    from matplotlib.figure import Figure
    from matplotlib.layout_engine import ConstrainedLayoutEngine

    layout = ConstrainedLayoutEngine(w_pad=0.035, h_pad=0.035, hspace=0, wspace=0.02)
    return Figure((width, height), layout=layout)


def _stacked(charts: Sequence[Chart], width: float) -> "Figure":
    first, *others = charts
    each = (0.95 if others else 1.9) + 0.07 * width
    figure = _new_figure(width, 0.5 + 0.6 * bool(first.top_ticks) + each * len(charts))
    panels = list(figure.subplots(len(charts), sharex=True, squeeze=False)[:, 0])
    # The first goes last, since setting a shared axis's scale would clear its ticks along the top.
    for letter, chart, axes in [*zip(_letters(len(charts)), charts, panels, strict=True)][::-1]:
        if chart is not first:
            bands = tuple(band._replace(label="", sign="") for band in chart.bands)
            chart = replace(chart, top_ticks=(), bands=bands)
            axes.tick_params("x", which="minor", bottom=False, labelbottom=False)
        draw_panel(chart, axes, "", for_print=True)
        if axes is not panels[-1]:
            axes.set_xlabel("")
        # In the margin, where it can hide no data.
        axes.annotate(letter, (1, 1), (3, 0), "axes fraction", "offset points", va="top")
    figure.align_ylabels()
    if len(entries := legend_entries(panels)) > 1:
        figure.legend(
            entries.values(),
            entries,
            loc="outside lower center",
            ncols=math.ceil(len(entries) / math.ceil(len(entries) / round(width * 1.15))),
            frameon=False,
            fontsize=8,
            columnspacing=0.9,
            handlelength=1.6,
            handletextpad=0.4,
            borderpad=0,
        )
    return figure


def _grid(charts: Sequence[Chart], columns: int) -> "Figure":
    wide = len(charts) == 4 or any(chart.z_label for chart in charts)
    across = min(len(charts), 1 if columns == 1 else 2 if wide else 3)
    down, width = math.ceil(len(charts) / across), WIDTH_INCHES[columns]
    figure = _new_figure(width, down * min(0.85 * width / across, 2.9))
    for place, (letter, chart) in enumerate(zip(_letters(len(charts)), charts, strict=True), 1):
        axes = figure.add_subplot(down, across, place, projection=projection_of(chart))
        title = textwrap.fill(f"{letter} {chart.title}", round(_LETTERS_PER_INCH * width / across))
        draw_panel(chart, axes, title if letter else "", for_print=True)
        add_legend(chart, axes)
    return figure


def _letters(count: int) -> list[str]:
    if count == 1:
        return [""]
    return [f"({ascii_lowercase[at] if count <= 26 else at + 1})" for at in range(count)]
