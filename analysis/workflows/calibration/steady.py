"""Finds the samples over which the measured coupling was near enough constant."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

from ....daq import Capture, Segment
from ....daq.stream import StreamInfo, Volts
from ....hardware.board import Board
from ...methods.circuit.track import Track
from ...methods.signal.inputs import measured_signals
from .measurement import MeasuredCoupling, measurement

FEWEST_PIECES = 4
"""About 0.4 s: the shortest stretch that is worth a reading."""
_TRACKED_S = 2.0


def measure_volts(
    volts: Volts, info: StreamInfo, board: Board, *, dense: bool = False
) -> tuple[MeasuredCoupling, Track | None]:
    """Measure an instrument's samples; also give the coupling's course, if a fit was made."""
    # The fit allows for skew exactly, and sooner than the samples could be interpolated.
    aligned = replace(info, channels=tuple(replace(c, skew_s=0.0) for c in info.channels))
    signals = measured_signals(volts, aligned)
    skew_s = info.channels[-1].skew_s - info.channels[0].skew_s
    found, fit = measurement(signals, board, skew_s, dense=dense)
    return found, None if fit is None else fit.track


def steady_part(
    volts: Volts, info: StreamInfo, board: Board, *, newest: bool = False
) -> tuple[range, MeasuredCoupling]:
    """Return the longest steady range of samples, or the `newest`, with its coupling.

    That range, given alone, comes back whole, so a reading of it recomputes exactly. If none is
    long enough, the measurement is not `steady`.
    """
    part = whole = range(volts.shape[1])
    overall, track = measure_volts(volts, info, board)
    found = overall
    # After a large jump the equations may fail on the whole record, but the track is still usable.
    while track is not None and not track.steady:
        runs = [track.newest_run()] if newest else list(track.runs(FEWEST_PIECES))
        run = max(runs, key=len, default=range(0))
        if len(run) < FEWEST_PIECES:
            if newest and not found.known:
                tail = volts[:, -2 * int(track.stops[0] - track.starts[0]) :]
                found = replace(measure_volts(tail, info, board)[0], steady=False)
            break
        stop = None if run.stop == len(track) else int(track.stops[run[-1]])
        part = part[int(track.starts[run[0]]) if run.start else 0 : stop]
        found, track = measure_volts(volts[:, part.start : part.stop], info, board)
    return (part, found) if found.known else (whole, overall)


def split_at_turns(capture: Capture, board: Board, start: int, stop: int) -> Capture:
    """Divide the segments in a range wherever the coupling moved.

    Each new segment ends with a steady stretch, and counts what comes before it as settling.
    """
    segments = (
        part for one in capture.segments for part in _split(capture, one, board, start, stop)
    )
    return replace(capture, segments=tuple(segments))


def _split(
    capture: Capture, segment: Segment, board: Board, start: int, stop: int
) -> Iterator[Segment]:
    track = _track(capture, board, max(start, segment.settled_start), min(stop, segment.stop))
    runs = [] if track is None or track.steady else list(track.runs(FEWEST_PIECES))
    if track is None or not runs:
        yield segment
        return
    begins = segment.start
    for run in runs:
        first = int(track.starts[run[0]]) if run.start else segment.settled_start
        ends = segment.stop if run.stop == len(track) else int(track.stops[run[-1]])
        yield replace(segment, start=begins, stop=ends, settle_samples=max(0, first - begins))
        begins = ends
        segment = replace(segment, cause="coupling", skipped_samples=0)
    if begins < segment.stop:
        yield replace(segment, start=begins, settle_samples=segment.stop - begins)


def _track(capture: Capture, board: Board, start: int, stop: int) -> Track | None:
    if stop <= start or not capture.rate_hz:
        return None
    count = max(1, round((stop - start) / (_TRACKED_S * capture.rate_hz)))
    tracks = []
    for first, last in pairwise(start + (stop - start) * n // count for n in range(count + 1)):
        found, track = measure_volts(capture.read(first, last), capture.info, board, dense=True)
        if found.known and track is not None:
            tracks.append(replace(track, starts=track.starts + first, stops=track.stops + first))
    return Track.joined(tracks) if tracks else None
