"""One reading of a window of samples. Live and offline analysis both end here."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ...charts.chart import Chart
from ...daq import Capture, CaptureError, Segment, StoredReading, Stretch, board_in
from ...daq.coupling import QUANTITY_KEY, coupling_label, coupling_record
from ...daq.simulation.systems import as_board
from ...daq.stream import StreamInfo, Volts
from ...hardware.board import Board
from ..methods.chaos.lyapunov import lyapunov_exponent
from ..methods.dimension.settings import checked_settings
from ..methods.dimension.subspace import subspace_dimensions
from ..methods.dimension.subspace_result import Method, SubspaceDimensions
from ..methods.fields import from_fields, json_fields, scalars
from ..methods.networks.network import Network, network_synchrony
from ..methods.result import VERSION, Record, Result
from ..methods.signal.description import ChannelDescription, Description, describe
from ..methods.signal.inputs import measured_signals
from ..methods.synchronization.states import State
from ..methods.synchronization.synchrony import synchrony
from ..methods.synchronization.synchrony_result import Synchrony
from .calibration.measurement import MeasuredCoupling
from .calibration.steady import steady_part
from .studies.changes import split_at_changes
from .windows import longest_part

Approach: TypeAlias = Literal["rising", "falling"]


@dataclass(frozen=True, slots=True)
class ReadingSettings:
    """How to analyse. `None` leaves a value to the method, which is right for most signals."""

    method: Method = "calibrated"
    threshold: float | None = None
    ratio: float | None = None
    delays: tuple[int, ...] | None = None
    """In samples: one for all channels, or one each."""
    theiler: int | None = None
    window_s: float | None = None
    """How much of the newest signal a live reading takes."""
    board: Board | None = None
    """The calibration with which to measure the coupling, in place of the stream's own."""
    exponent: bool | None = None
    """Measure the largest Lyapunov exponent too, which slows a reading severalfold. Unless this is
    false, sweeps, scans and reports do."""

    def __post_init__(self) -> None:
        checked_settings(self.method, self.threshold, self.ratio, self.delays or (), self.theiler)
        object.__setattr__(self, "board", self.board and as_board(self.board))
        if self.window_s is not None and not 0 < self.window_s < math.inf:
            raise ValueError(f"The window must be more than 0 seconds, not {self.window_s:g}.")

    def for_transition(self) -> Self:
        return replace(self, exponent=True) if self.exponent is None else self

    def to_json(self) -> dict[str, Any]:
        return json_fields(self)

    @classmethod
    def from_json(cls, values: Mapping[str, Any], version: str | None = VERSION) -> Self:
        """Read settings that `version` of Twinscope saved, for use with today's methods."""
        settings = from_fields(cls, values)
        if version == "0.1.0" and settings.method == "calibrated":
            # They belonged to another test for false neighbours, and would mislead this one.
            return replace(settings, threshold=None, ratio=None)
        return settings


AUTOMATIC = ReadingSettings()
_KEPT_PEAKS, _KEPT_PEAKS_IN_ALL = 200, 2000
_MOST_CHANNELS_FOR_EXPONENT = 4
_PAIR_COLUMNS = ("phase_locking", "slips", "best_lag_samples")


def parse_delays(text: str) -> tuple[int, ...] | None:
    """Read delays as typed, such as "5" or "5, 6". Blank text leaves them automatic."""
    words = re.findall(r"[^\s,;]+", text)
    if not all(word.isdecimal() for word in words):
        raise ValueError(f"Delays are whole numbers of samples, such as 5 or 5,6, not {text!r}.")
    return tuple(map(int, words)) or None


@dataclass(frozen=True, eq=False, repr=False)
class Reading(Result):
    """The dimensions of samples `start` up to `stop` and, for a pair, its synchronization.

    Tables, JSON and charts are views of it. A new field needs only a default to be stored.
    """

    subspace: SubspaceDimensions
    synchrony: Synchrony | None
    settings: ReadingSettings
    start: int
    stop: int
    rate_hz: float | None
    resistance_ohm: float | None = None
    strength: float | None = None
    simulated: bool = False
    version: str = VERSION
    recomputed_from: str | None = None
    """Set by `recompute`, if another version took the stored reading."""
    measured: MeasuredCoupling | None = None
    """The coupling that the signals show, if a board is in force. `resistance_ohm` and `coupling`
    are always what was entered."""
    network: Network | None = None
    """The state of every pair, if there are three channels or more."""
    exponent: float | None = None
    """The largest Lyapunov exponent: per second, or per sample if there is no rate."""
    exponent_uncertainty: float | None = None
    peaks: tuple[tuple[float, ...], ...] = ()
    """Each channel's newest successive peaks. They are stored, but left out of `to_json`."""
    periods: tuple[int | None, ...] = ()
    """How many peaks make one repeat, in each channel that is periodic."""
    units: tuple[str, ...] = ()
    quantity: str = ""
    """The name and unit of what `strength` holds, if another quantity was swept."""
    approach: Approach | None = None
    """How the coupling came here, if not straight from the reading before."""

    @property
    def dimensions(self) -> tuple[int | None, ...]:
        return self.subspace.dimensions

    @property
    def coupling(self) -> str:
        return coupling_label(self.resistance_ohm, self.strength)

    @property
    def state(self) -> State | None:
        """The synchronization of the pair, or that which holds between all the channels."""
        if self.network is not None:
            return self.network.weakest
        return self.synchrony.state if self.synchrony else None

    @property
    def frequency_difference(self) -> float | None:
        """The highest mean frequency less the lowest: in hertz, or in cycles a sample."""
        found = self.synchrony or self.network
        known = [cycles for cycles in found.cycles_per_sample if cycles] if found else []
        return (max(known) - min(known)) * (self.rate_hz or 1) if len(known) > 1 else None

    @property
    def contradicted(self) -> bool:
        """Whether the signals rule out the resistor that was entered."""
        return self.measured is not None and self.measured.contradicts(self.resistance_ohm)

    @property
    def placed_ohm(self) -> float | None:
        """The resistance to plot it at: as entered, unless the measured one contradicts that."""
        found = self.measured
        if found is None or not found.known:
            return self.resistance_ohm
        if not found.steady:
            return None
        entered = self.resistance_ohm is not None and not self.contradicted
        return self.resistance_ohm if entered else found.resistance_ohm

    @property
    def coupling_remarks(self) -> tuple[str, ...]:
        if self.measured is None:
            return ()
        if not self.contradicted:
            return self.measured.remarks
        clash = f"{self.coupling} was entered, but the signals show {self.measured.label}"
        return (clash, *self.measured.remarks)

    def moved_to(self, start: int) -> Self:
        """Return the same reading, with its samples counted from elsewhere."""
        return replace(self, start=start, stop=start + self.stop - self.start)

    def summary(self) -> str:
        lines = [
            part.summary()
            for part in (self.subspace, self.synchrony, self.network, self.measured)
            if part is not None
        ]
        if self.contradicted:
            lines.append(f"Note: {self.coupling_remarks[0]}.")
        if self.recomputed_from:
            lines.append(
                f"Recomputed by Twinscope {self.version}. The stored reading was taken by "
                f"{self.recomputed_from}, and may differ."
            )
        return "\n".join(lines)

    def charts(self) -> tuple[Chart, ...]:
        found = self.synchrony or self.network
        return self.subspace.charts() + (found.charts() if found else ())

    def to_records(self) -> list[Record]:
        """Give a row for each channel."""
        shared = scalars(self._own_json())
        if pair := self.synchrony:
            shared |= {"synchrony": pair.state} | {key: getattr(pair, key) for key in _PAIR_COLUMNS}
        records = [self._place() | record | shared for record in self.subspace.to_records()]
        for record, period in zip(records, self.periods, strict=False):
            record["period"] = period
        for number, group in enumerate(self.network.groups if self.network else (), start=1):
            for channel in group:
                records[channel]["group"] = number
        return records

    def to_json(self) -> dict[str, Any]:
        pair = self.synchrony
        found = {"synchrony": pair.state, "synchronization": pair.to_json()} if pair else {}
        return self._place() | self.subspace.to_json() | self._own_json() | found

    def to_stored(self) -> StoredReading:
        # The place is stored beside the result, in the file's own count of samples.
        result = {key: v for key, v in self.to_json().items() if key not in ("start", "stop")}
        result["peaks"] = [list(heights) for heights in self.peaks]
        return StoredReading(self.start, self.stop, self.settings.to_json(), result)

    @classmethod
    def from_stored(cls, stored: StoredReading) -> Self:
        """Read back one of `capture.readings` as it was shown, but for the curves of its arrays."""
        place = {"start": stored.start, "stop": stored.stop}
        values: dict[str, Any] = {**stored.result, **place, "settings": stored.settings}
        try:
            pair = values.get("synchronization")
            values["synchrony"] = pair and {**pair, "rate_hz": values["rate_hz"]}
            values["subspace"] = SubspaceDimensions.fields_from_json(stored.result)
            if values["coupling"] == coupling_label(math.inf):  # JSON has null for its ohms.
                values["resistance_ohm"] = math.inf
            return from_fields(cls, values)
        except (KeyError, TypeError, ValueError) as error:
            raise CaptureError(
                f"The reading of samples {stored.start} to {stored.stop} cannot be read back "
                f"({error!r}). recompute() takes it again."
            ) from error

    def _place(self) -> Record:
        coupling = coupling_record(self.resistance_ohm, self.strength)
        return {"start": self.start, "stop": self.stop, "rate_hz": self.rate_hz, **coupling}

    def _own_json(self) -> dict[str, Any]:
        apart = (
            "subspace",
            "synchrony",
            "settings",
            "resistance_ohm",
            "measured",
            "network",
            "peaks",
        )
        own = json_fields(self, *apart)
        if self.network is not None:
            own["network"] = self.network.to_json()
        if (found := self.measured) is None:
            return own
        flat = found.to_records()[0] | {"coupling_remarks": "; ".join(self.coupling_remarks)}
        return own | flat | {"measured": found.to_json()}


def board_in_force(info: StreamInfo, settings: ReadingSettings) -> Board | None:
    """Return the calibration with which a stream's coupling is measured, if there is one."""
    return settings.board or (board_in(info) if len(info.channels) == 2 else None)


def prepared_signals(volts: Volts, info: StreamInfo) -> NDArray[np.float64]:
    """Return what every method is given: the samples, with the channels' skew removed."""
    return measured_signals(volts, info).values


def take_reading(
    volts: Volts,
    info: StreamInfo,
    settings: ReadingSettings = AUTOMATIC,
    *,
    start: int = 0,
    segment: Segment | None = None,
    measured: MeasuredCoupling | None = None,
) -> Reading:
    """Analyse unbroken samples, which begin at sample `start` and lie in `segment`.

    With a board in force the coupling is measured, unless it is given as `measured`. If it moved,
    only the longest part over which it was steady is read; the reading says which that was.
    """
    channels, samples = volts.shape
    if samples < channels:
        raise ValueError(f"There are too few samples to analyse: only {samples}.")
    if measured is None and (board := board_in_force(info, settings)) is not None:
        part, measured = steady_part(volts, info, board)
        volts, start, samples = volts[:, part.start : part.stop], start + part.start, len(part)
    signals = describe(measured_signals(volts, info))
    delays = settings.delays
    subspace = subspace_dimensions(
        signals,
        method=settings.method,
        delays=delays * channels if delays and len(delays) == 1 else delays,
        threshold=settings.threshold,
        ratio=settings.ratio,
        theiler=settings.theiler,
    )
    kept_peaks = min(_KEPT_PEAKS, _KEPT_PEAKS_IN_ALL // channels)
    reading = Reading(
        subspace,
        synchrony(signals, embedding=subspace) if channels == 2 else None,
        settings,
        start,
        start + samples,
        info.rate_hz,
        None if segment is None else segment.resistance_ohm,
        None if segment is None else segment.strength,
        info.simulated,
        measured=measured,
        network=network_synchrony(signals, embedding=subspace) if channels > 2 else None,
        peaks=tuple(_newest_peaks(channel, kept_peaks) for channel in signals.channels),
        periods=tuple(
            signals.motions[c].peaks_a_repeat if c in signals.motions else None
            for c in range(channels)
        ),
        units=tuple(channel.unit for channel in info.channels),
        quantity=info.settings.get(QUANTITY_KEY, ""),
    )
    return with_exponent(reading, signals) if settings.exponent else reading


def with_exponent(reading: Reading, signals: Description) -> Reading:
    """Add the largest Lyapunov exponent of the signals that were read."""
    if len(signals.channels) > _MOST_CHANNELS_FOR_EXPONENT:
        return reading
    found = lyapunov_exponent(signals, embedding=reading.subspace)
    return replace(reading, exponent=found.exponent, exponent_uncertainty=found.uncertainty)


def _newest_peaks(channel: ChannelDescription, count: int) -> tuple[float, ...]:
    if channel.waveform is None:
        return ()
    # Rounded far below the noise, so that they take little room in the file.
    places = 4 - math.floor(math.log10(channel.waveform.scale))
    return tuple(channel.peaks.longest_run().heights[-count:].round(places).tolist())


def read_stretch(
    stretch: Stretch,
    info: StreamInfo,
    settings: ReadingSettings,
    measured: MeasuredCoupling | None = None,
) -> Reading:
    """Analyse samples of a running stream."""
    return take_reading(
        stretch.volts,
        info,
        settings,
        start=stretch.start,
        segment=stretch.segment,
        measured=measured,
    )


def read_range(
    capture: Capture,
    start: int = 0,
    stop: int | None = None,
    settings: ReadingSettings = AUTOMATIC,
    *,
    most_samples: int | None = None,
    split: bool = True,
) -> Reading:
    """Analyse the longest settled, unbroken part of samples `start` up to `stop`.

    With `split`, an unannounced change of the dynamics also ends a part.
    """
    part = longest_part(capture, start, stop, most_samples)
    if split:
        capture = split_at_changes(capture, part.start, part.stop)
        part = longest_part(capture, part.start, part.stop)
    volts, segment = capture.read(part.start, part.stop), capture.segments[part.segment_index]
    return take_reading(volts, capture.info, settings, start=part.start, segment=segment)


def recompute(capture: Capture, stored: StoredReading) -> Reading:
    """Take again one of `capture.readings`: the same samples and settings, by today's method."""
    settings = ReadingSettings.from_json(stored.settings, stored.version)
    again = read_range(capture, stored.start, stored.stop, settings, split=False)
    again = replace(again, approach=stored.result.get("approach"))
    return again if stored.version == VERSION else replace(again, recomputed_from=stored.version)
