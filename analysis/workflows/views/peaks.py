"""Charts of a channel's peaks: each against the last, and all against time or the coupling."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ....charts.chart import Chart, Series
from ....daq import Capture
from ...methods.chaos.return_map import next_peak_chart
from ...methods.signal.description import describe
from ...methods.signal.inputs import measured_signals
from ...methods.signal.trace import complete
from ..reading import Reading
from ..windows import describe_range
from .trends import Placed

_MOST_DOTS = 40_000
_PROBE_SAMPLES = 20_000
# The overview reads this many stretches of this many cycles each, however long the capture.
_STRETCHES, _CYCLES_PER_STRETCH, _MOST_SAMPLES = 400, 40, 8_000_000


def return_map_chart(reading: Reading, channel: int) -> Chart:
    """Chart each of a reading's newest peaks against the one before."""
    found, peaks = reading.subspace.channels[channel], _heights(reading, channel)
    period = reading.periods[channel] if reading.periods else None
    verdict = f"period {period}" if period else found.motion or found.cause or ""
    title = f"Return map of {found.name}{': ' * bool(verdict)}{verdict}"
    return next_peak_chart(title, peaks[:-1], peaks[1:], _unit(reading, channel), channel)


def peaks_of_readings(placed: Placed, channel: int) -> Chart:
    """Chart a column of peaks for each reading. Its place is taken to be in seconds."""
    having = [(at, reading) for at, reading in placed if channel < len(reading.peaks)]
    if not having:
        return Chart("Peaks", "Time (s)", "Peaks", ())
    each = max(8, _MOST_DOTS // len(having))
    columns = [_heights(reading, channel)[-each:] for _, reading in having]
    x = np.repeat([at for at, _ in having], [column.size for column in columns])
    newest = having[-1][1]
    name = newest.subspace.channels[channel].name
    cloud = Series("", x, np.concatenate(columns), channel, "cloud")
    return Chart(f"Peaks of {name}", "Time (s)", _label(name, _unit(newest, channel)), (cloud,))


def peaks_against_time(
    capture: Capture,
    start: int = 0,
    stop: int | None = None,
    channels: Sequence[int] | None = None,
) -> tuple[Chart, ...]:
    """Chart each channel's peaks against the recorded time.

    A long range is sampled in evenly spread stretches, so that the work stays bounded.
    """
    stop = capture.samples if stop is None else min(stop, capture.samples)
    chosen = range(len(capture.channel_names)) if channels is None else channels
    if not 0 <= start < stop:
        raise ValueError(f"There are no samples from {start} to {stop}.")
    capture = capture.select([capture.channel_names[channel] for channel in chosen])
    periods = _periods(capture, start, stop)
    length = round(_CYCLES_PER_STRETCH * max(periods))
    count = max(1, min(_STRETCHES, _MOST_SAMPLES // (length * len(periods))))
    if stop - start <= count * length:
        firsts, length = [start], stop - start
    else:
        firsts = np.linspace(start, stop - length, count).astype(int).tolist()
    stretches = [capture.read(first, first + length) for first in firsts]
    # One pass over them all, with a gap between each two.
    stride = length + round(2 * max(periods)) * (len(firsts) > 1)
    gap = np.full((len(periods), stride - length), np.nan, np.float32)
    joined = np.hstack([part for stretch in stretches for part in (stretch, gap)])
    found = describe(measured_signals(joined, capture.info)).channels
    charts = []
    for channel, info, described in zip(chosen, capture.info.channels, found, strict=True):
        peaks, kept = described.peaks, np.empty(0, np.intp)
        if waveform := described.waveform:
            # Where a stretch is cut off, its last value may pass for a peak.
            around = waveform.trace.at(peaks.times, [-waveform.own_delay, waveform.own_delay])
            kept = _thinned(np.flatnonzero(complete(around)))
        stretch, within = np.divmod(peaks.times, stride)
        times = (np.take(firsts, stretch.astype(int)) + within) / (capture.rate_hz or 1)
        cloud = Series("", times[kept], peaks.heights[kept], channel, "cloud")
        x_label = "Recorded time (s)" if capture.rate_hz else "Sample"
        charts.append(
            Chart(f"Peaks of {info.name}", x_label, _label(info.name, info.unit), (cloud,))
        )
    return tuple(charts)


def _periods(capture: Capture, start: int, stop: int) -> list[float]:
    """Give each channel's samples a cycle, from wherever in the range it oscillates."""
    length = min(stop - start, _PROBE_SAMPLES)
    periods = np.full(len(capture.channel_names), np.nan)
    for first in dict.fromkeys(((start + stop - length) // 2, start, stop - length)):
        if np.isnan(periods).any() and length > len(periods):
            found = describe_range(capture, first, first + length)
            cycles = [one.waveform.period if one.waveform else np.nan for one in found.channels]
            periods = np.where(np.isnan(periods), cycles, periods)
    return list(np.nan_to_num(periods, nan=length / 10).clip(2).tolist())


def _thinned(rows: NDArray[np.intp]) -> NDArray[np.intp]:
    """Thin at random, since an even stride would lose branches of a periodic orbit."""
    return np.sort(np.random.default_rng(0).permutation(rows)[:_MOST_DOTS])


def _heights(reading: Reading, channel: int) -> NDArray[np.float64]:
    return np.array(reading.peaks[channel] if reading.peaks else ())


def _unit(reading: Reading, channel: int) -> str:
    return reading.units[channel] if reading.units else ""


def _label(name: str, unit: str) -> str:
    return f"Peaks of {name} ({unit})" if unit else f"Peaks of {name}"
