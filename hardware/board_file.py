"""The board file: a user's own part values, or a calibration, as a few lines of TOML."""

import json
import math
import re
import tomllib
from collections.abc import Iterator, Mapping
from dataclasses import asdict
from os import PathLike
from pathlib import Path

from .board import NOMINAL_VALUES, Board, Calibration
from .values import format_part_value, parse_part_value, parse_voltage

_LARGEST_FILE_BYTES = 100_000
_SUPPLY_RANGE_V = (5.0, 18.0)
# Further than this from the table, a value has almost certainly lost its prefix: 57.6 for 57.6k.
_LARGEST_FACTOR = 100
_AMPLIFIER_FEEDBACK = ("R107", "R207", "R112", "R212", "R302", "R305", "R307")
_PLAIN_CHARACTERS = str.maketrans("“”„\N{NO-BREAK SPACE}", '""" ')
# TOML needs "57k6" in quotes; this finds the values that were typed without them.
_BARE_VALUE = re.compile(r"""^([ \t]*[\w.-]+[ \t]*=[ \t]*)([^\s"'#\[{][^"#\r\n]*(?<!\s))""", re.M)
_FITTED_HEADING = """\
# Fitted by `twinscope calibrate`. Together these values behave like the board, but the signals
# show only six numbers an oscillator, so no single value is a measurement of its part.
"""


def load_board(path: str | PathLike[str]) -> Board:
    """Read lines such as `R106 = "57k6"`, `C101 = "1n"` and `supply = "12 V"`.

    Parts that are not named keep the table's values. Headings only group lines.
    """
    try:
        with Path(path).open("rb") as file:
            content = file.read(_LARGEST_FILE_BYTES + 1)
    except OSError as error:
        raise ValueError(f"Cannot read the board file {path}: {error.strerror}.") from error
    try:
        return _board(content)
    except tomllib.TOMLDecodeError as error:
        raise ValueError(f'{path}: {error}. Write one part a line: R106 = "57k6".') from error
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from error


def board_text(board: Board) -> str:
    """Write what `load_board` reads."""
    lines = [f'supply = "{board.supply_v:.7g} V"', "", "[parts]"]
    for reference, value in sorted(board.changes.items(), key=lambda item: (item[0][1], item[0])):
        lines.append(f'{reference} = "{format_part_value(reference, value, digits=7)}"')
    if board.calibration is None:
        return "\n".join(lines) + "\n"
    fitted = asdict(board.calibration)
    numbers = {name: fitted.pop(name) for name in ("oscillator1", "oscillator2")}
    lines += ["", "[calibration]", f"date = {json.dumps(fitted.pop('date'))}"]
    lines += [f"{name} = {value:.6g}" for name, value in fitted.items() if value is not None]
    for heading, table in numbers.items():
        lines += ["", f"[calibration.{heading}]", "# Each number, and its standard error."]
        lines += [f"{name} = [{value:.6g}, {error:.2g}]" for name, (value, error) in table.items()]
    return _FITTED_HEADING + "\n".join(lines) + "\n"


def _board(content: bytes) -> Board:
    if len(content) > _LARGEST_FILE_BYTES:
        raise ValueError("This is too large to be a board file, which lists a few part values.")
    # Guessing a code page goes wrong on a few lines, and TOML is Unicode by definition.
    decoded = content.decode(json.detect_encoding(content), errors="replace")
    values: dict[str, float] = {}
    quoted = _BARE_VALUE.sub(
        r'\1"\2"', "\n".join(decoded.translate(_PLAIN_CHARACTERS).splitlines())
    )
    table = tomllib.loads(quoted)
    calibration = _calibration(table.pop("calibration", None))
    for key, text in _entries(table):
        name = key.strip().upper()
        if name in values:
            raise ValueError(f"{key} is given twice. Keep one of the two.")
        values[name] = _supply(text) if name == "SUPPLY" else checked_part_value(name, text)
    if not values:
        raise ValueError('It names no part. Write one part a line: R106 = "57k6".')
    supply_v = values.pop("SUPPLY", Board.supply_v)
    return Board(values, supply_v, calibration)


def _calibration(table: object) -> Calibration | None:
    import msgspec

    try:
        return None if table is None else msgspec.convert(table, Calibration, strict=False)
    except ValueError as error:
        raise ValueError(f"Its [calibration] is damaged: {error}. Calibrate again.") from error


def _entries(table: Mapping[str, object]) -> Iterator[tuple[str, str]]:
    for key, value in table.items():
        if isinstance(value, dict):
            yield from _entries(value)
        else:
            yield key, str(value).strip()


def _supply(text: str) -> float:
    volts, (low, high) = parse_voltage(text), _SUPPLY_RANGE_V
    if not low <= volts <= high:
        raise ValueError(f"The supply must be from {low:g} to {high:g} V a rail, not {volts:g} V.")
    return volts


def checked_part_value(reference: str, text: str) -> float:
    """Read a part's value as typed, refusing one that the board cannot have."""
    if reference not in NOMINAL_VALUES:
        raise ValueError(
            f"The board has no resistor or capacitor called {reference}. Use the schematic's "
            "references (the paper's R1 is R101 and R201; Rg is R106 and R206), or supply."
        )
    try:
        value = parse_part_value(reference, text)
    except ValueError as error:
        raise ValueError(f"{reference}: {error}") from error
    if math.isinf(value) and reference in _AMPLIFIER_FEEDBACK:
        raise ValueError(f"{reference} cannot be left open: its op-amp would saturate.")
    nominal, unit = NOMINAL_VALUES[reference], "ohms" if reference.startswith("R") else "farads"
    if math.isfinite(value) and not 1 / _LARGEST_FACTOR <= value / nominal <= _LARGEST_FACTOR:
        raise ValueError(
            f"{reference} = {text} reads as {value:g} {unit}, over {_LARGEST_FACTOR} times away "
            f"from the design's {nominal:g}. Check its prefix (k, M, n, p)."
        )
    return value
