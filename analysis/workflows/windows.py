"""Which ranges of a capture are read: never across segments, never while settling."""

import math
from dataclasses import dataclass
from itertools import pairwise
from numbers import Integral

from ...daq import Capture
from ..methods.signal.description import Description, describe
from ..methods.signal.inputs import measured_signals

LONGEST_WINDOW_SAMPLES = 500_000
"""The paper's longest record. A longer segment is covered by several windows."""
MOST_WINDOW_SAMPLES = 10 * LONGEST_WINDOW_SAMPLES
"""The longest window that a user may ask for."""
MOST_WINDOWS = 1_000_000


@dataclass(frozen=True, slots=True)
class Window:
    """Samples `start` up to `stop` of a capture, all in one segment."""

    segment_index: int
    start: int
    stop: int

    def __len__(self) -> int:
        return self.stop - self.start


def settled_parts(capture: Capture, start: int = 0, stop: int | None = None) -> list[Window]:
    """Return what each segment has, once settled, within a range."""
    if not isinstance(capture, Capture):
        raise TypeError(
            f"This takes a Capture, as twinscope.daq.load gives, not {type(capture).__name__}. "
            "The single methods, such as lyapunov_exponent, take arrays."
        )
    stop = capture.samples if stop is None else stop
    if not (isinstance(start, Integral) and isinstance(stop, Integral)):
        raise ValueError(
            f"start and stop count samples, so they cannot be {start} and {stop}. "
            "For seconds, pass *capture.sample_range(start_s, stop_s)."
        )
    parts = [
        (index, max(start, segment.settled_start), min(stop, segment.stop))
        for index, segment in enumerate(capture.segments)
    ]
    return [Window(index, first, last) for index, first, last in parts if first < last]


def readable_parts(capture: Capture, start: int = 0, stop: int | None = None) -> list[Window]:
    """Return `settled_parts`, refusing a range that has none."""
    parts = settled_parts(capture, start, stop)
    if not parts:
        raise ValueError("The range holds no settled samples; choose a later or a longer one.")
    return parts


def longest_part(
    capture: Capture, start: int = 0, stop: int | None = None, most_samples: int | None = None
) -> Window:
    """Return the longest settled, unbroken part of a range, or its middle `most_samples`."""
    part = max(readable_parts(capture, start, stop), key=len)
    if most_samples is None or len(part) <= most_samples:
        return part
    first = part.start + (len(part) - most_samples) // 2
    return Window(part.segment_index, first, first + most_samples)


def describe_range(capture: Capture, start: int, stop: int) -> Description:
    """Read unbroken samples, and prepare them for the methods."""
    if stop - start < len(capture.channel_names):
        raise ValueError(f"There are too few samples to analyse: only {stop - start}.")
    return describe(measured_signals(capture.read(start, stop), capture.info))


def plan_windows(
    capture: Capture,
    start: int = 0,
    stop: int | None = None,
    *,
    window_samples: int | None = None,
    step_samples: int | None = None,
) -> list[Window]:
    """Cover a range with windows.

    By default each segment is one window, or as few equal ones as will cover it. With
    `window_samples` they slide by `step_samples` (a whole window by default), and a segment
    that is shorter than one window is still read whole.
    """
    parts = settled_parts(capture, start, stop)
    if window_samples is None:
        return [window for part in parts for window in _equal_windows(part)]
    step = window_samples if step_samples is None else step_samples
    if min(window_samples, step) < 1:
        raise ValueError("The window and its step must each be at least one sample long.")
    if sum(len(part) // step for part in parts) > MOST_WINDOWS:
        raise ValueError(f"That makes over {MOST_WINDOWS} windows; choose a longer step.")
    return [
        Window(part.segment_index, first, min(first + window_samples, part.stop))
        for part in parts
        for first in range(part.start, max(part.start, part.stop - window_samples) + 1, step)
    ]


def _equal_windows(part: Window) -> list[Window]:
    count = math.ceil(len(part) / LONGEST_WINDOW_SAMPLES)
    edges = [part.start + len(part) * number // count for number in range(count + 1)]
    return [Window(part.segment_index, first, last) for first, last in pairwise(edges)]
