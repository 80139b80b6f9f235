"""`twinscope changes`."""

from ... import analysis
from .. import options
from ..option_groups import FileRange, with_file_range
from ..output import console, print_table, showing_progress


@with_file_range
def changes(as_json: options.Json = False, *, part: FileRange) -> None:
    """Find where the dynamics changed within a segment, as when a resistor was turned."""
    with showing_progress("Searching") as progress:
        found = analysis.find_changes(*part, progress=progress)
    if as_json:
        part.print_json(found.to_json())
        return
    if found.indices:
        times = [f"{time:.4f}" for time in found.times_s or ()] or [""] * len(found.indices)
        print_table(("Sample", "Time (s)"), zip(found.indices, times, strict=True))
    else:
        console().print(found.summary())
    if (segments := len(part.capture.segments)) > 1:
        console().print(
            f"Each of the file's {segments} segments was searched by itself; "
            "`twinscope info` lists their boundaries."
        )
