"""What the user asks to have read of a capture, and the segments and windows that cover it."""

import math
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

from ....daq import Capture
from ....daq.coupling import QUANTITY_KEY
from ..calibration.steady import split_at_turns
from ..reading import Approach, ReadingSettings, board_in_force
from ..studies.changes import split_at_changes
from ..windows import MOST_WINDOW_SAMPLES, Window, plan_windows
from .engine import JobPlan, Parts
from .results import SegmentAnalysis

# No signal can be read from fewer, so a shorter file is reported as a fault.
FEWEST_SAMPLES = 500


@dataclass(frozen=True, slots=True)
class Selection:
    """What to read of each file. All times are seconds; with no rate, a sample counts as one."""

    channels: str | Sequence[str | int] | None = None
    start_s: float | None = None
    stop_s: float | None = None
    window: float | None = None
    """The length of sliding windows. Without it, each segment is read whole."""
    step: float | None = None
    split: bool = True
    """Divide the segments further, where the dynamics changed unannounced."""

    def __post_init__(self) -> None:
        for name, value in (("window", self.window), ("step", self.step)):
            if value is not None and not 0 < value < math.inf:
                raise ValueError(f"`{name}` must be above zero and finite, not {value:g}.")
        if self.step and not self.window:
            raise ValueError("`step` moves a sliding window. Give its length with `window`.")


EVERYTHING = Selection()


def plan_capture(
    capture: Capture, selection: Selection, file: str, settings: ReadingSettings
) -> JobPlan:
    """Pair each segment in the range, as yet unread, with the windows that cover it."""
    start, stop = capture.sample_range(selection.start_s, selection.stop_s)
    # Asked before any read, which would warn of the same damage piece by piece.
    damage = capture.damage_text(start, stop)
    approaches = _approaches(capture)
    if (board := board_in_force(capture.info, settings)) is not None:
        capture = split_at_turns(capture, board, start, stop)
    if selection.split:
        capture = split_at_changes(capture, start, stop)
    windows = _windows(capture, start, stop, selection)
    by_segment = {
        at: list(found) for at, found in groupby(windows, lambda window: window.segment_index)
    }
    parts = [
        (
            SegmentAnalysis(
                file,
                index,
                max(segment.start, start),
                min(segment.stop, stop),
                capture.rate_hz,
                capture.channel_names,
                segment.resistance_ohm,
                segment.strength,
                approach=approaches.get(segment.start),
                quantity=capture.info.settings.get(QUANTITY_KEY, ""),
            ),
            by_segment.get(index, []),
        )
        for index, segment in enumerate(capture.segments)
        if segment.start < stop and segment.stop > start
    ]
    return JobPlan(
        parts, remarks=tuple(filter(None, (damage, *_remarks(capture, selection, parts))))
    )


def _windows(capture: Capture, start: int, stop: int, selection: Selection) -> list[Window]:
    length, step = (
        None if value is None else round(min(value * (capture.rate_hz or 1), capture.samples))
        for value in (selection.window, selection.step)
    )
    if selection.window and length is not None:
        longest = min(length, max(map(len, capture.segments)))
        if length < min(FEWEST_SAMPLES, capture.samples) or longest > MOST_WINDOW_SAMPLES:
            raise ValueError(
                f"`window={selection.window:g}` is {length:,} samples here; it takes seconds "
                f"(samples if there is no rate) that make {FEWEST_SAMPLES} to "
                f"{MOST_WINDOW_SAMPLES:,} samples."
            )
    windows = plan_windows(capture, start, stop, window_samples=length, step_samples=step)
    return [window for window in windows if len(window) >= len(capture.channel_names)]


def _approaches(capture: Capture) -> dict[int, Approach]:
    """Recall how a sweep came to the steps that refined it, by the segment's first sample."""
    if len(capture.readings) > len(capture.segments):
        return {}
    starts = [segment.start for segment in capture.segments]
    return {
        starts[bisect_right(starts, stored.start) - 1]: stored.result["approach"]
        for stored in capture.readings
        if stored.result.get("approach")
    }


def _remarks(capture: Capture, selection: Selection, parts: Parts) -> Iterator[str]:
    if unread := sum(part.stop - windows[-1].stop for part, windows in parts if windows):
        yield f"{unread:,} samples after the last whole window are not read."
    if capture.duration_s and (selection.window or 0) > capture.duration_s:
        yield f"`window` is in seconds, and longer than the {capture.duration_s:g} s recorded."
