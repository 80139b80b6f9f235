"""`twinscope network`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from ... import analysis
from .. import options
from ..figures import checked_figure, write_figure
from ..option_groups import FileRange, with_file_range
from ..output import console, say, showing_progress


@with_file_range
def network(
    out: Annotated[
        Path | None, Option(help="Also draw the matrices, in a new .pdf, .eps, .svg or .png.")
    ] = None,
    columns: options.Columns = None,
    as_json: options.Json = False,
    *,
    part: FileRange,
) -> None:
    """Find who drives whom, and which channels are synchronized."""
    figure = out and checked_figure(out)
    with showing_progress("Following the links"):
        found = analysis.examine_network(*part)
    if as_json:
        part.print_json(found.to_json())
    else:
        console().print(found.summary())
    if len(part.capture.segments) > 1:
        say("Only the longest segment of the range was read. Choose with `start` and `stop`.")
    if figure:
        write_figure(found.charts(), figure, columns)
