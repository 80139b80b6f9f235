"""Turns a converter's counts into volts, or stops where counts would pass for volts."""

import numpy as np

from .columns import Column, FileContents
from .options import AmbiguousFileError, ImportOptions


def in_units(
    signals: tuple[Column, ...], contents: FileContents, options: ImportOptions, *, timed: bool
) -> tuple[tuple[Column, ...], list[str]]:
    """Return the signals, which already have their names and units, and a remark if any."""
    if options.scale is not None:
        return tuple(signal.scaled(options.scale) for signal in signals), []
    resolutions = contents.resolutions
    if not resolutions:
        return signals, []
    if contents.saves_counts and not timed and len(resolutions) == len(signals):
        pairs = zip(signals, resolutions, strict=True)
        return tuple(s.scaled(volts) if _is_whole(s) else s for s, volts in pairs), []
    # With a resolution under 1 V, a column of whole numbers must be counts.
    counts = [s for s in signals if _is_whole(s) and len(np.unique(s.head())) > 3]
    for signal in counts if max(resolutions) < 1 else ():
        if signal.unit == "V":
            raise AmbiguousFileError(
                f"{signal.name} holds only whole numbers where its header gives a finer scale, so "
                "they seem to be the converter's counts; give the volts in a count as `scale`",
                "scale",
            )
        if not signal.unit:
            remark = "Its numbers have no unit, and the header's vertical scale is not applied."
            return signals, [remark]
    return signals, []


def _is_whole(signal: Column) -> bool:
    return not np.any(signal.head() % 1)
