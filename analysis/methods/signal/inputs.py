"""Takes signals as users hold them: an array, a capture, or a table of pandas or xarray."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol, TypeAlias, runtime_checkable

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .arrays import as_signals
from .skew import without_skew

Limits: TypeAlias = tuple[float, float] | None


@runtime_checkable
class Recorded(Protocol):
    """What the methods need of a `Capture`, which lies on a floor that they do not import."""

    @property
    def info(self) -> Any: ...
    @property
    def segments(self) -> Sequence[Any]: ...
    def read(self, start: int, stop: int) -> NDArray[np.float32]: ...


@dataclass(frozen=True, slots=True, eq=False)
class Signals:
    """Checked samples of shape (channels, samples), with what is known about them."""

    values: NDArray[np.float64]
    names: tuple[str, ...]
    rate_hz: float | None
    limits: tuple[Limits, ...]
    """Each channel's input range."""
    units: tuple[str, ...]


SignalsLike: TypeAlias = ArrayLike | Recorded | Signals
"""An array of shape (channels, samples), a `Capture`, or a table with a column a channel."""


def signals_of(
    given: SignalsLike,
    *,
    rate_hz: float | None = None,
    names: Sequence[str] | None = None,
    limits: Sequence[Limits] | None = None,
    as_stored: bool = False,
) -> Signals:
    """Check the input. The keywords replace what it says of itself.

    Of a capture, the settled samples are taken, without skew and with NaN where it has a gap;
    `as_stored` takes its samples as they are.
    """
    if isinstance(given, Signals):
        found = given
    elif isinstance(given, Recorded) and as_stored:
        found = _unnamed(given.read(0, given.segments[-1].stop), given.info.rate_hz)
        names = given.info.channel_names if names is None else names
    elif isinstance(given, Recorded):
        found = measured_signals(_settled(given), given.info)
    elif hasattr(given, "data_vars") or hasattr(given, "columns"):
        found = _from_table(given)
    else:
        found = _unnamed(given, None)
    count = len(found.values)
    for keyword, values in (("names", names), ("limits", limits)):
        if values is not None and len(values) != count:
            raise ValueError(
                f"{keyword} takes one entry for each of the {count} channels, not {len(values)}."
            )
    return Signals(
        found.values,
        found.names if names is None else tuple(map(str, names)),
        checked_rate(rate_hz) or found.rate_hz,
        found.limits if limits is None else tuple(limits),
        found.units,
    )


def measured_signals(volts: NDArray[np.floating], info: Any) -> Signals:
    """Put an instrument's samples on one time base. `info` is their `StreamInfo`."""
    channels = info.channels
    return Signals(
        without_skew(volts, [channel.skew_s * (info.rate_hz or 0.0) for channel in channels]),
        info.channel_names,
        info.rate_hz,
        tuple(None if None in (c.low_v, c.high_v) else (c.low_v, c.high_v) for c in channels),
        tuple(channel.unit for channel in channels),
    )


def one_channel(given: SignalsLike) -> Signals:
    signals = signals_of(given)
    if len(signals.values) != 1:
        raise ValueError(f"signal takes one channel, not {len(signals.values)}; choose one.")
    return signals


def checked_rate(rate_hz: float | None) -> float | None:
    if rate_hz is not None and not 0 < rate_hz < np.inf:
        raise ValueError(f"rate_hz, the sampling rate, must be above zero, not {rate_hz}.")
    return rate_hz


def _unnamed(array: ArrayLike, rate_hz: float | None) -> Signals:
    values = as_signals(array)
    names = tuple(f"x{number + 1}" for number in range(len(values)))
    return Signals(values, names, rate_hz, (None,) * len(values), ("",) * len(values))


def _settled(capture: Recorded) -> NDArray[np.float32]:
    segments = [s for s in capture.segments if s.settled_start < s.stop]
    if len({(segment.resistance_ohm, segment.strength) for segment in segments}) > 1:
        raise ValueError(
            "This capture holds several couplings, which one result would blend. Use "
            "analyze_capture, or give one segment's samples: capture.read(start, stop)."
        )
    if not segments:
        raise ValueError("This capture holds no settled samples.")
    # Wider than any gap that the methods bridge.
    gap = np.full((len(capture.info.channels), 8), np.nan, np.float32)
    parts = [part for s in segments for part in (gap, capture.read(s.settled_start, s.stop))]
    return np.hstack(parts[1:])


def _from_table(table: Any) -> Signals:
    """Take each column as a channel, but for those that only rise: they are clocks."""
    if hasattr(table, "data_vars"):
        table = table.to_dataframe()[list(table.data_vars)]
    frame, rate_hz, names = table.reset_index(), None, []
    for name, column in frame.items():
        steps = np.diff(column.to_numpy()) if column.dtype.kind in "iufmM" else np.empty(0)
        if steps.dtype.kind == "m":
            rate_hz = float(np.timedelta64(1, "s") / np.median(steps))
        elif not (steps.size and (steps > 0).all()):
            names.append(name)
        elif name in ("time_s", "time"):
            rate_hz = float(1 / np.median(steps))
    return signals_of(frame[names].to_numpy().T, names=names, rate_hz=rate_hz)
