"""Groups of options that commands share, each declared once as a function's parameters."""

import inspect
from collections.abc import Callable
from dataclasses import replace
from functools import wraps
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple, TypeAlias

from typer import Argument

from .. import analysis, daq
from . import options
from .output import print_json, say

Command: TypeAlias = Callable[..., Any]
Importing: TypeAlias = dict[str, Any]
"""Keywords for `load`: only those that the user gave."""


def with_options(keyword: str, gather: Callable[..., object]) -> Callable[[Command], Command]:
    """Show `gather`'s parameters in place of the command's `keyword`, which gets its result."""
    added = [p.replace(kind=p.KEYWORD_ONLY) for p in inspect.signature(gather).parameters.values()]

    def decorate(command: Command) -> Command:
        @wraps(command)
        def gathering(**arguments: Any) -> Any:
            gathered = gather(**{p.name: arguments.pop(p.name) for p in added})
            return command(**arguments, **{keyword: gathered})

        own = [p for p in inspect.signature(command).parameters.values() if p.name != keyword]
        gathering.__dict__["__signature__"] = inspect.Signature(own + added)
        gathering.__annotations__ = {p.name: p.annotation for p in own + added}
        return gathering

    return decorate


_option = options.panel("Reading other programs' files")


def _importing(
    rate_hz: Annotated[
        float | None, _option("Samples a second, for a file with no time base.", flag="--rate")
    ] = None,
    time_column: Annotated[
        str | None, _option("The time column, by name or position, or none.")
    ] = None,
    time_unit: Annotated[
        str | None, _option("Its unit (s, ms, us, ns), or samples to ignore it.")
    ] = None,
    dataset: Annotated[
        str | None, _option("The group or variables of a MAT, NPZ, HDF5 or TDMS; or a sheet.")
    ] = None,
    decimal: Annotated[
        Literal["point", "comma"] | None, _option("The decimal mark of a text file.")
    ] = None,
    scale: Annotated[
        float | None, _option("A factor for the numbers, such as the volts in a count.")
    ] = None,
) -> Importing:
    given = dict(locals())
    return {keyword: value for keyword, value in given.items() if value is not None}


with_import_options = with_options("importing", _importing)


FileCouplings: TypeAlias = dict[str, Any]
"""The keywords `couplings` and `quantity`."""
_old_files = options.panel("Couplings of files that do not state them")


def _file_couplings(
    couplings: Annotated[
        str,
        _old_files("A table with rows such as a.csv,12k; or names (R12k.csv, 4k7); or none."),
    ] = "names",
    ohms: Annotated[str | None, _old_files("A resistor for each file, in order: open,12k.")] = None,
    values: Annotated[str | None, _old_files("The same, for another --quantity: 45,69.5.")] = None,
    quantity: Annotated[
        str | None,
        _old_files("What was swept, with its unit: 'Rv (kΩ)'.", "the coupling resistor"),
    ] = None,
) -> FileCouplings:
    if (couplings != "names") + (ohms is not None) + (values is not None) > 1:
        raise ValueError("Give only one of --couplings, --ohms and --values.")
    given: object = None if couplings.lower() == "none" else couplings
    if ohms is not None:
        given = analysis.parse_resistors(ohms)
    elif values is not None:
        given, quantity = analysis.parse_strengths(values), quantity or "Coupling strength"
    return {"couplings": given, "quantity": quantity}


with_file_couplings = with_options("couplings", _file_couplings)


def say_remarks(capture: "daq.Capture") -> None:
    """Tell what was assumed, changed or left out in reading another program's file."""
    for remark in capture.info.settings.get("import_remarks", ()):
        say(remark)


class FileRange(NamedTuple):
    """The chosen channels of a capture, and a range of its samples."""

    capture: "daq.Capture"
    start: int
    stop: int

    def print_json(self, found: dict[str, Any]) -> None:
        print_json({"file": str(self.capture.path), **found})


@with_import_options
def _file_range(
    file: Annotated[Path, Argument(help="A capture, or a file of another program.")],
    channels: options.Channels = None,
    start: options.Start = None,
    stop: options.Stop = None,
    *,
    importing: Importing,
) -> FileRange:
    capture = daq.main_channels(daq.load(file, **importing), channels)
    say_remarks(capture)
    return FileRange(capture, *capture.sample_range(start, stop))


def _reading_settings(
    method: options.Method = "calibrated",
    threshold: options.Threshold = None,
    ratio: options.Ratio = None,
    delays: options.Delays = None,
    theiler: options.Theiler = None,
) -> "analysis.ReadingSettings":
    from ..analysis.workflows.reading import parse_delays

    return analysis.ReadingSettings(method, threshold, ratio, parse_delays(delays or ""), theiler)


with_reading_options = with_options("settings", _reading_settings)


@with_reading_options
def _calibrated_settings(
    board: options.Calibration = None, *, settings: "analysis.ReadingSettings"
) -> "analysis.ReadingSettings":
    return settings if board is None else replace(settings, board=daq.load_board(board))


with_file_range = with_options("part", _file_range)
with_calibrated_reading_options = with_options("settings", _calibrated_settings)
