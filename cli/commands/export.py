"""`twinscope export`: writes a capture for other programs, or an imported file as our HDF5."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from ... import daq
from .. import options
from ..option_groups import Importing, say_remarks, with_import_options
from ..output import say, showing_progress
from ..signals import INTERRUPTED_STATUS, heeding_signals


@with_import_options
def export(
    file: Annotated[Path, Argument(help="A capture, or any file that Twinscope reads.")],
    target: Annotated[
        Path | None, Argument(metavar="[OUT]", help="The file to write: .csv, .npz, .mat or .h5.")
    ] = None,
    out: Annotated[Path | None, Option("--out", help="The same, as an option.")] = None,
    channels: options.Channels = None,
    start: options.Start = None,
    stop: options.Stop = None,
    *,
    importing: Importing,
) -> None:
    """Write a capture, or a range of it, as CSV, NPZ, MAT or Twinscope's HDF5."""
    from ...daq.storage.files.paths import check_new_file

    path = target or out
    if path is None or (target and out):
        raise ValueError("Name one file to write, such as --out run.csv (or .npz, .mat, .h5).")
    check_new_file(path)
    capture = daq.load(file, **importing).select(channels)
    first, last = capture.sample_range(start, stop)
    say_remarks(capture)
    stop_reasons: list[str] = []
    with heeding_signals(stop_reasons.append), showing_progress("Exporting") as show:

        def progress(done: float) -> None:
            if stop_reasons:
                say(f"{stop_reasons[0]} Nothing was written.")
                raise Exit(INTERRUPTED_STATUS)
            show(done)

        written = daq.export(capture, path, first, last, progress=progress)
    say(f"Wrote {written}: {last - first:,} samples of {', '.join(capture.channel_names)}.")
