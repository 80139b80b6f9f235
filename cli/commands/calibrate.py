"""`twinscope calibrate`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from ... import analysis, daq
from ...daq.sources.address import SOURCE_FORMS
from .. import options
from ..option_groups import Importing, with_import_options
from ..output import console, print_json, print_table, say, showing_progress

if TYPE_CHECKING:
    from ...hardware.board import Board

_capturing = options.panel("Capturing")


@with_import_options
def calibrate(
    file: Annotated[
        Path | None,
        Argument(help="A record with the coupling open, or a sweep that has such a step."),
    ] = None,
    out: Annotated[Path | None, Option(help="The new board file, for --board.")] = None,
    known: Annotated[
        str | None, Option(help="A known coupling resistor, to fix the scale in ohms: 10k.")
    ] = None,
    known_file: Annotated[
        Path | None, Option(help="The record made with it.", show_default="the same file")
    ] = None,
    predict: Annotated[
        bool, Option("--predict", help="Add the board's Lyapunov spectrum, and where it will lock.")
    ] = False,
    channels: options.Channels = None,
    start: options.Start = None,
    stop: options.Stop = None,
    source: Annotated[str | None, _capturing(f"In place of a file: {SOURCE_FORMS}.", "sim")] = None,
    range_v: options.Range = 5.0,
    coupler: options.Coupler = None,
    terminal: options.Terminal = "auto",
    points: options.Points = 100_000,
    seed: options.Seed = None,
    board: options.Board = None,
    unpaced: options.Unpaced = False,
    as_json: options.Json = False,
    *,
    importing: Importing,
) -> None:
    """Fit the circuit's equations to an uncoupled record, and say what is wrong with the board."""
    from ...analysis.workflows.calibration.sources import stored_record
    from ...daq.storage.files.paths import check_new_file
    from ...hardware.values import parse_resistance

    if file is not None and source is not None:
        raise ValueError("Give a file or --source, not both.")
    if known_file is not None and known is None:
        raise ValueError("Give the resistor of --known-file with --known.")
    out = out and check_new_file(out)
    known_ohm = None if known is None else parse_resistance(known)

    def load(path: Path) -> "daq.Capture":
        return daq.main_channels(daq.load(path, **importing), channels)

    if file is None:
        rate_hz = importing.get("rate_hz", daq.SourceSettings().rate_hz)
        settings = daq.SourceSettings(rate_hz, range_v, terminal, points, not unpaced, seed, board)
        with daq.Acquisition(source or "sim", settings, coupler) as acquisition:
            say("Taking one second, with the coupling open.")
            fit = analysis.calibrate_live(acquisition)
            fitted = _board_of(fit, as_json)
            if known_ohm and known_file is None:
                _ask_for(known, acquisition)
                fitted = analysis.fix_scale_live(acquisition, fitted, known_ohm)
    else:
        capture = load(file)
        fit = analysis.calibrate_capture(capture, *capture.sample_range(start, stop))
        fitted = _board_of(fit, as_json)
    if known_ohm and (path := known_file or file):
        fitted = analysis.fix_scale(stored_record(load(path), known_ohm), fitted, known_ohm)
    if out is not None:
        daq.save_board(fitted, out)
    _report(fit, fitted, predict, as_json)
    say(f"Wrote {out}. Give it to other commands with --board." if out else "Keep it with --out.")


def _board_of(fit: "analysis.BoardFit", as_json: bool) -> "Board":
    if fit.board is not None:
        return fit.board
    if as_json:
        print_json(fit.to_json())
    raise ValueError(fit.reason)


def _ask_for(resistor: str | None, acquisition: "daq.Acquisition") -> None:
    if acquisition.coupler.by_hand:
        say(f"Set the coupling resistor to {resistor}, then press Enter.")
        if not sys.stdin.readline():
            raise ValueError("The input ended before the known resistor was confirmed.")


def _report(fit: "analysis.BoardFit", board: "Board", predict: bool, as_json: bool) -> None:
    twin = None
    if predict:
        with showing_progress("Running the board's twin") as progress:
            twin = analysis.predict_transition(board, progress=progress)
    if as_json:
        print_json(fit.to_json() | {"board": board.to_json(), "twin": twin and twin.to_json()})
        return
    print_table(*fit.table())
    console().print("\n".join(fit.verdict))
    if twin is not None:
        print_table(*twin.table(), title="The model's figures, not measured")
        console().print(twin.summary())
