"""Draws one chart on one matplotlib Axes, so that it can be read in greyscale too."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from .chart import (
    MOST_LEGEND_ENTRIES,
    MUTED_COLOR,
    Chart,
    Guide,
    Matrix,
    Series,
    Ticks,
    channel_color,
    past_knee,
)
from .projection import DEFAULT_VIEW, projected

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_Inks: TypeAlias = dict[int | None, Any]

# Open shapes, each smaller than the one before, stay visible where equal values coincide.
_MARKERS = (("s", 5.5), ("o", 3.6), ("^", 3.4), ("D", 3.2), ("v", 3.6), ("P", 3.6))
_BAND_EDGE: dict[str, Any] = {"edgecolor": "#bbbbbb", "linewidth": 0.3}


def projection_of(chart: Chart) -> str | None:
    """Name the kind of Axes that the chart needs. Those in three dimensions turn when dragged."""
    return None if chart.z_label is None else "3d"


def draw_panel(chart: Chart, axes: "Axes", title: str, *, for_print: bool = False) -> None:
    """`for_print` takes darker inks, and black where there is nothing to tell apart."""
    from matplotlib import rcParams

    inks = _inks(chart, for_print)
    if chart.z_label is not None and axes.name == "3d":
        _draw_solid(chart, axes, inks)
    else:
        _draw_flat(chart if chart.z_label is None else projected(chart), axes, inks)
    above = rcParams["font.size"] * 2.8 * bool(chart.top_ticks)
    axes.set_title(plain(title), y=1.0, pad=rcParams["axes.titlepad"] + above)


def legend_entries(panels: Sequence["Axes"]) -> dict[str, Any]:
    """Give each label once. "x1, way back" and "x2, way back" share the entry "way back"."""
    from matplotlib.lines import Line2D

    entries: dict[str, Any] = {}
    for axes in panels:
        handles, labels = axes.get_legend_handles_labels()
        entries |= {
            label: h for label, h in zip(labels, handles, strict=True) if label not in entries
        }
    for label in list(entries):
        name, _, way = label.rpartition(", ")
        if name in entries:
            back: dict[str, Any] = {
                "marker": "o",
                "markersize": 3,
                "markerfacecolor": "none",
                "linewidth": 0.9,
            }
            entries[way] = Line2D(
                [], [], color=MUTED_COLOR, ls=entries.pop(label).get_linestyle(), **back
            )
    return entries


def add_legend(chart: Chart, axes: "Axes") -> None:
    entries = legend_entries([axes])
    style: dict[str, Any] = {"fontsize": "small", "framealpha": 0.8, "handlelength": 2}
    if chart.matrix:
        style |= {
            "loc": "upper left",
            "bbox_to_anchor": (1, 1),
            "frameon": False,
            "handlelength": 1,
        }
    if chart.matrix or 1 < len(entries) <= MOST_LEGEND_ENTRIES:
        axes.legend(entries.values(), entries, ncols=1 + (len(entries) > 6), **style)


def plain(text: str) -> str:
    """Keep a user's dollar signs from being typeset as mathematics."""
    return text.replace("$", r"\$")


def _inks(chart: Chart, for_print: bool) -> _Inks:
    from matplotlib.colors import to_rgb

    channels = {series.channel for series in chart.series if not series.muted}
    if not for_print:
        return {channel: channel_color(channel) for channel in channels}
    if len(channels) == 1:
        return dict.fromkeys(channels, "black")
    return {
        channel: "black" if channel is None else np.multiply(to_rgb(channel_color(channel)), 0.8)
        for channel in channels
    }


def _draw_flat(chart: Chart, axes: "Axes", inks: _Inks) -> None:
    axes.set(
        xlabel=plain(chart.x_label),
        # Named ticks fill the margin, and need no label.
        ylabel="" if chart.y_ticks and not chart.matrix else plain(chart.y_label),
        xscale="log" if chart.log_x else "linear",
        yscale="log" if chart.log_y else "linear",
    )
    if knee := chart.x_knee:
        axes.set_xscale(
            "function",
            functions=(
                lambda x: past_knee(x, knee),
                lambda at: np.where(at > knee, knee * np.exp(np.minimum(at / knee, 99) - 1), at),
            ),
        )
    for series in chart.series:
        _draw_series(series, axes, MUTED_COLOR if series.muted else inks[series.channel])
    _draw_guides(chart.guides, axes)
    _draw_bands(chart, axes)
    for text in chart.texts:
        axes.text(text.x, text.y, plain(text.label), ha="center", va="center")
    if chart.y_includes:
        axes.update_datalim([(0, y) for y in chart.y_includes], updatex=False)
    axes.autoscale_view()
    if chart.whole_y:
        axes.locator_params("y", integer=True, nbins=6)
    if chart.matrix:
        _draw_matrix(chart, chart.matrix, axes)
        return
    for axis, ticks in ((axes.xaxis, chart.x_ticks), (axes.yaxis, chart.y_ticks)):
        if ticks is not None:
            _name_ticks(axis, ticks)
    if chart.top_ticks:
        _draw_top_scale(chart, axes)
    if chart.bare:
        axes.set_axis_off()
        axes.set_aspect("equal")


def _draw_series(series: Series, axes: "Axes", color: Any) -> None:
    style = {"color": color, "label": plain(series.label), **_style(series)}
    axes.plot(series.x, series.y, **style)
    if series.interval is None:
        return
    if "marker" in style:
        axes.vlines(series.x, *series.interval, color=color, linewidth=0.7)
    else:
        axes.fill_between(series.x, *series.interval, color=color, alpha=0.2, linewidth=0)


def _style(series: Series) -> dict[str, Any]:
    if series.style == "cloud":
        size = 1.6 if series.is_dense_cloud else 3.0
        dots = {"marker": ".", "markersize": size, "markeredgewidth": 0}
        return {"linestyle": "none", "rasterized": series.is_dense_cloud, **dots}
    style: dict[str, Any] = {
        "linestyle": "none" if series.style == "points" else "--" if series.dashed else "-",
        "linewidth": 0.7 if series.muted else 1.0,
        "drawstyle": "steps-post" if series.style == "steps" else "default",
    }
    if series.has_markers:
        shape, size = ("o", 3.0)
        if series.channel is not None:
            shape, size = _MARKERS[series.channel % len(_MARKERS)]
        style |= {"marker": shape, "markersize": size, "markeredgewidth": 0.8}
        if series.channel is not None or series.dashed:
            style["markerfacecolor"] = "none"
    return style


def _draw_solid(chart: Chart, axes: Any, inks: _Inks) -> None:
    for series in chart.series:
        style = _style(series) | {"linewidth": 0.2, "color": inks[series.channel]}
        axes.plot(series.x, series.y, series.z, **style)
    axes.set(xlabel=plain(chart.x_label), ylabel=plain(chart.y_label))
    axes.set_zlabel(plain(chart.z_label or ""))
    axes.view_init(azim=DEFAULT_VIEW[0], elev=DEFAULT_VIEW[1])
    axes.set_box_aspect(None, zoom=0.85)
    for axis in (axes.xaxis, axes.yaxis, axes.zaxis):
        axis.set_pane_color("white")
        axis.get_major_locator().set_params(nbins=3, steps=[1, 2, 5, 10])
        axis.labelpad = -1
        axis.set_tick_params(pad=-1)


def _draw_guides(guides: Sequence[Guide], axes: "Axes") -> None:
    style: dict[str, Any] = {"color": MUTED_COLOR, "linestyle": ":", "linewidth": 0.9}
    bare = []
    for guide in guides:
        label, upright = plain(guide.label), guide.axis == "x"
        if upright and not label:
            bare.append(guide.value)
            continue
        line = axes.axvline if upright else axes.axhline
        drawn = line(guide.value, label=label * guide.in_legend, **style)
        if not guide.in_legend:
            box = {"facecolor": "white", "alpha": 0.8, "linewidth": 0, "pad": 1}
            axes.annotate(label, (1, 1), xycoords=drawn, va="top", fontsize="small", bbox=box)
    if bare:  # In one artist, since an oscilloscope's capture has thousands of records.
        axes.vlines(bare, 0, 1, transform=axes.get_xaxis_transform(), **style)


def _draw_bands(chart: Chart, axes: "Axes") -> None:
    from matplotlib.colors import to_rgb

    for band in chart.bands:
        # Paler by mixing, since EPS has no transparency.
        pale = tuple(0.66 + 0.34 * part for part in to_rgb(band.color))
        label = plain(f"{band.sign}: {band.label}" if band.sign else band.label)
        axes.axvspan(band.low, band.high, facecolor=pale, zorder=0, label=label, **_BAND_EDGE)
    if any(band.sign for band in chart.bands):
        axes.set_ymargin(0.16)
    ends = chart.x_position([end for band in chart.bands for end in (band.low, band.high)])
    for band, (low, high) in zip(chart.bands, ends.reshape(-1, 2), strict=True):
        if band.sign and high - low > 0.025 * np.ptp(ends):
            middle = axes.xaxis.get_transform().inverted().transform([(low + high) / 2])[0]
            place = axes.get_xaxis_transform()
            axes.text(middle, 0.97, band.sign, transform=place, ha="center", va="top", size="small")


def _draw_top_scale(chart: Chart, axes: "Axes") -> None:
    """Minor ticks carry it, so that it follows the axis through any zoom."""
    axes.xaxis.remove_overlapping_locs = False
    _name_ticks(axes.xaxis, chart.top_ticks, minor=True)
    axes.tick_params("x", which="major", top=False)
    axes.tick_params(
        "x",
        which="minor",
        top=True,
        labeltop=True,
        bottom=False,
        labelbottom=False,
        direction="out",
        length=2.5,
        pad=2,
    )
    axes.annotate(
        plain(chart.top_label),
        (0.5, 1),
        (0, 1.9),
        xycoords="axes fraction",
        textcoords="offset fontsize",
        ha="center",
        va="bottom",
    )


def _draw_matrix(chart: Chart, matrix: Matrix, axes: "Axes") -> None:
    from matplotlib.colors import ListedColormap

    cells, keys = matrix
    edges = np.arange(len(cells) + 1) - 0.5
    colors = ListedColormap([key.color for key in keys])
    axes.pcolormesh(
        edges,
        edges,
        np.ma.masked_less(cells, 0),
        cmap=colors,
        vmin=-0.5,
        vmax=len(keys) - 0.5,
        edgecolors="white",
        linewidth=0.8 * matrix.signed,
    )
    for label, key in matrix.legend().items():
        axes.fill([], [], facecolor=key.color, edgecolor=MUTED_COLOR, linewidth=0.4, label=label)
    for row, column in np.argwhere(cells >= 0) if matrix.signed else ():
        if (key := keys[cells[row, column]]).sign:
            axes.text(
                column, row, key.sign, ha="center", va="center", color=key.sign_color, size="small"
            )
    every = matrix.name_stride
    names = (chart.x_ticks or ())[::every]
    _name_ticks(axes.xaxis, names)
    _name_ticks(axes.yaxis, (chart.y_ticks or ())[::every])
    crowded = sum(len(name) + 1 for _, name in names) > 24
    axes.tick_params(length=0)
    axes.tick_params("x", labelrotation=90 * crowded)
    axes.set(xlim=edges[[0, -1]], ylim=edges[[-1, 0]], aspect="equal", frame_on=False)


def _name_ticks(axis: Any, ticks: Ticks, *, minor: bool = False) -> None:
    axis.set_ticks([at for at, _ in ticks], [plain(text) for _, text in ticks], minor=minor)
