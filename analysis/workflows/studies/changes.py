"""Finds where a capture's dynamics changed without the program being told."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import pairwise

from ....daq import Capture, Segment
from ....daq.stream import Volts
from ...methods.changes.change_points import ChangePoints, changes_in_stretches
from ..windows import Window, readable_parts

_PIECE_SAMPLES = 262_144


def find_changes(
    capture: Capture,
    start: int = 0,
    stop: int | None = None,
    *,
    progress: Callable[[float], None] | None = None,
) -> ChangePoints:
    """Search each segment's settled samples, in bounded memory. Indices are the capture's.

    A boundary between segments is known already, and is not reported. A constant skew between
    the channels is no change, so the samples are used as stored.
    """
    parts = readable_parts(capture, start, stop)

    def pieces(part: Window) -> Iterator[Volts]:
        for first in range(part.start, part.stop, _PIECE_SAMPLES):
            if progress is not None:
                progress((first - parts[0].start) / (parts[-1].stop - parts[0].start))
            yield capture.read(first, min(first + _PIECE_SAMPLES, part.stop))

    stretches = ((part.start, pieces(part)) for part in parts)
    return changes_in_stretches(stretches, rate_hz=capture.rate_hz)


def split_at_changes(capture: Capture, start: int, stop: int) -> Capture:
    """Divide the segments further, where the dynamics changed within a range."""
    changes = sorted(map(int, find_changes(capture, start, stop).indices))
    segments: list[Segment] = []
    for segment in capture.segments:
        inside = [at for at in changes if segment.settled_start < at < segment.stop]
        for first, last in pairwise([segment.start, *inside, segment.stop]):
            settle = segment.settle_samples if first == segment.start else 0
            segments.append(replace(segment, start=first, stop=last, settle_samples=settle))
    return replace(capture, segments=tuple(segments))
