"""What `analyze` and `scan` share: their options, the progress bar and the printing."""

import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Annotated, TypeAlias

from typer import Exit, Option

from .. import analysis
from . import options
from .option_groups import with_options
from .output import print_json, print_table, say, showing_progress
from .signals import INTERRUPTED_STATUS

Work: TypeAlias = Callable[..., "analysis.Analysis"]
Runner: TypeAlias = Callable[[Work], None]
"""Calls `analyze_files` or `scan_coupling` with the batch options, and prints what it finds."""


def _runner(
    out: Annotated[
        Path | None, Option(help="Also write the table to a new .csv or .json file.")
    ] = None,
    as_json: options.Json = False,
    as_csv: Annotated[
        bool, Option("--csv", help="Print CSV: a row for each channel in each window.")
    ] = False,
    scheduler: Annotated[
        str | None, Option(metavar="ADDRESS", help="Run on this Dask scheduler's workers.")
    ] = None,
) -> Runner:
    return partial(_run, out, as_json, as_csv, scheduler)


with_batch_options = with_options("run", _runner)


def print_onsets(transition: "analysis.Transition", *, aside: bool) -> None:
    """Show where each state sets in: `aside` as a message, where the output is for programs."""
    if transition.onsets and aside:
        say(transition.summary())
    elif transition.onsets:
        print_table(*transition.table())


def _run(out: Path | None, as_json: bool, as_csv: bool, scheduler: str | None, work: Work) -> None:
    """Show a batch's progress and then its results. Any failure makes the status 1."""
    from ..analysis.workflows.views.table import LEGEND, NOTHING
    from ..daq.storage.table import write_csv

    if as_json and as_csv:
        raise ValueError("Give --json or --csv, not both.")
    try:
        with showing_progress("Analysing") as progress:
            found = work(scheduler=scheduler, processes=True, out=out, progress=progress)
    except KeyboardInterrupt:
        say("Interrupted. The same command goes on from here.")
        raise Exit(INTERRUPTED_STATUS) from None

    if found.resumed_windows:
        say(f"Resumed an interrupted batch: {found.resumed_windows} windows were already read.")
    for remark in found.remarks:
        say(remark)
    if found.segments:
        if as_json:
            print_json(found.to_json())
        elif as_csv:
            write_csv(found.to_records(), sys.stdout)
        else:
            headings, rows = found.table()
            print_table(headings, rows)
            if {"?", NOTHING} & set("".join(row[headings.index("Dimensions")] for row in rows)):
                say(LEGEND)
        print_onsets(found.transition(), aside=as_json or as_csv)
        if out is not None:
            say(f"Wrote {out}.")
    for failure in found.failures:
        say(f"twinscope: {failure}")
    if found.failures:
        raise Exit(1)
