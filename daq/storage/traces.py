"""Draws a capture's channels against time with matplotlib."""

from itertools import cycle
from typing import TYPE_CHECKING

from matplotlib import color_sequences, pyplot
from matplotlib.figure import Figure

if TYPE_CHECKING:
    from .capture import Capture

_POINTS = 4000
_MOST_NOTES = 20
_NOTE_CHARACTERS = 30
_MARK_COLOR = "#555555"


def draw_traces(capture: "Capture", start: int, stop: int) -> Figure:
    """Draw one panel a channel. A long range is drawn as its envelope, so no peak is missed."""
    channels = capture.info.channels
    figure, panels = pyplot.subplots(
        len(channels),
        sharex=True,
        squeeze=False,
        figsize=(9, 1 + 1.7 * len(channels)),
        layout="constrained",
    )
    per_unit = capture.rate_hz or 1.0
    samples, values = capture.overview(_POINTS, start, stop).zigzag()
    joins = [s.start / per_unit for s in capture.segments if start < s.start < stop]
    colors = cycle(color_sequences["petroff10"])
    for axes, channel, trace, color in zip(panels[:, 0], channels, values, colors, strict=False):
        axes.plot(samples / per_unit, trace, color=color, linewidth=0.8)
        axes.vlines(joins, 0, 1, _MARK_COLOR, "dashed", transform=axes.get_xaxis_transform())
        unit = f" ({channel.unit})" if channel.unit else ""
        axes.set_ylabel(channel.name + unit, parse_math=False)
        axes.margins(x=0)
        axes.spines[["top", "right"]].set_visible(False)
    top, bottom = panels[0, 0], panels[-1, 0]
    for note in [note for note in capture.notes if start <= note.sample <= stop][:_MOST_NOTES]:
        top.text(
            note.sample / per_unit,
            1,
            "| " + " ".join(note.text.split())[:_NOTE_CHARACTERS],
            transform=top.get_xaxis_transform(),
            verticalalignment="bottom",
            fontsize="small",
            color=_MARK_COLOR,
            parse_math=False,
        )
    bottom.set_xlabel("Recorded time (s)" if capture.rate_hz else "Sample")
    if capture.path is not None:
        figure.suptitle(capture.path.name, parse_math=False)
    return figure
