"""Converts rows of numbers, clock times and empty cells with Arrow's CSV reader."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
from pyarrow import csv

from .cells import BLANKS, Converted
from .layout import TableLayout

_CLOCK_TIME = r"(?P<h>\d\d?):(?P<m>\d\d):(?P<s>\d\d(?:\.\d+)?)(?:Z|[+-][\d:]{2,5})?$"


def arrow_rows(
    data: memoryview, layout: TableLayout, columns: Sequence[int]
) -> list[Converted] | None:
    """Return those columns, or `None` if any row is irregular."""
    notation = layout.notation
    types = {str(at): pa.string() if at in layout.timestamps else pa.float64() for at in columns}
    # In a single column, an empty line is an empty row and "" is how pandas writes NaN.
    has_separators = layout.width > 1
    try:
        table = csv.read_csv(
            pa.BufferReader(_single_blanks(data) if notation.separator == BLANKS else data),
            csv.ReadOptions(column_names=list(map(str, range(layout.width))), use_threads=False),
            csv.ParseOptions(delimiter=notation.separator, ignore_empty_lines=has_separators),
            csv.ConvertOptions(
                column_types=types,
                include_columns=list(types),
                include_missing_columns=True,
                null_values=[""],
                quoted_strings_can_be_null=has_separators,
                decimal_point=notation.decimal,
            ),
        )
        if not len(table):
            return None
        return [
            _converted(_seconds_of_day(cells) if at in layout.timestamps else cells)
            for at, cells in zip(
                columns, table.combine_chunks().to_batches()[0].columns, strict=True
            )
        ]
    except pa.ArrowInvalid:
        return None


def _converted(cells: Any) -> Converted:
    """Arrow's own `to_numpy` imports pandas, which takes longer than most files do."""
    validity, data = cells.buffers()
    numbers = np.frombuffer(data, np.float64, len(cells))
    if not cells.null_count:
        return Converted(numbers)
    bits = np.unpackbits(np.frombuffer(validity, np.uint8), count=len(cells), bitorder="little")
    return Converted(np.where(bits, numbers, np.nan), bits == 0)


def _seconds_of_day(cells: Any) -> Any:
    """Do for a column of the usual 24-hour times what `seconds_of_day` does for any one."""
    import pyarrow.compute as pc

    parts = pc.extract_regex(cells, _CLOCK_TIME)
    if parts.null_count:
        raise pa.ArrowInvalid
    hours, minutes, seconds = (part.cast(pa.float64()) for part in parts.flatten())
    return pc.add(pc.multiply(pc.add(pc.multiply(hours, 60), minutes), 60), seconds)


def _single_blanks(data: memoryview) -> Any:
    """Leave one space between cells and none at the ends of a line, since Arrow needs that."""
    text = np.frombuffer(data, np.uint8)
    blank = (text == ord(" ")) | (text == ord("\t"))
    text = text[~(blank & np.r_[True, text[:-1] <= ord(" ")])]
    text[text == ord("\t")] = ord(" ")
    trailing = (text == ord(" ")) & np.r_[text[1:] < ord(" "), True]
    return text[~trailing] if trailing.any() else text
