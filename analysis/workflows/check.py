"""A short capture that proves the wiring: rate, levels, clipping and noise, and what to mend."""

import math
from dataclasses import asdict, dataclass
from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...charts.chart import Chart
from ...daq import Acquisition, InstrumentError, SourceSettings
from ...daq.sources.sound import FULL_SCALE, LOWER_THE_LEVEL
from ...daq.stream import Channel, StreamInfo, Volts
from ..methods.result import Record, Result
from ..methods.signal.description import describe
from ..methods.signal.inputs import measured_signals
from ..methods.signal.spectrum import Spectrum, spectrum
from .views.portraits import traces

_SECONDS = 1.0
_FEWEST_SAMPLES = 100
_MOST_SAMPLES = 1_000_000
_SHOWN_SAMPLES = 400

_MOST_NOISE = 0.05
_FEWEST_STEPS = 50
_FEWEST_SAMPLES_A_CYCLE = 8
_SAME_SIGNAL = 0.9995
_CHECK_THE_LEAD = "Check its lead and the circuit's supply."


@dataclass(frozen=True, slots=True)
class ChannelCheck:
    """One input's levels, in its `unit`. `None` stands for "not known"."""

    name: str
    range_low_v: float | None
    range_high_v: float | None
    lowest_v: float
    highest_v: float
    mean_v: float
    rms_v: float
    """About the mean."""
    noise_v: float
    """The rms of a white floor under the whole spectrum: an upper bound on white noise."""
    clipped_fraction: float
    frequency_hz: float | None
    skew_s: float
    skew_assumed: bool
    problem: str | None
    unit: str = "V"
    """Volts, but on an input with no calibration."""

    def summary(self) -> str:
        oscillation = f" at {self.frequency_hz:.0f} Hz" if self.frequency_hz else ""
        return (
            f"{self.name}: {self.lowest_v:.3g} to {self.highest_v:.3g} {self.unit}{oscillation}, "
            f"noise under {self.noise_v * 1e3:.3g} m{self.unit} rms, "
            f"{self.clipped_fraction:.2%} clipped"
        )


@dataclass(frozen=True, eq=False, repr=False)
class WiringCheck(Result):
    """What a short capture says of the wiring. It is sound if `problems` is empty."""

    info: StreamInfo
    samples: int
    channels: tuple[ChannelCheck, ...]
    problems: tuple[str, ...]
    remarks: tuple[str, ...]
    """What is worth knowing but need not be wrong."""
    first_volts: Volts
    spectrum: Spectrum

    @property
    def heading(self) -> str:
        info = self.info
        return f"{info.instrument}: {self.samples} samples at a rate of {info.rate_hz:.10g} S/s"

    @property
    def verdict(self) -> tuple[str, ...]:
        return (*self.remarks, *(self.problems or ("The wiring looks right.",)))

    def summary(self) -> str:
        return "\n".join((self.heading, *(each.summary() for each in self.channels), *self.verdict))

    def charts(self) -> tuple[Chart, ...]:
        return (traces(self.first_volts, self.info), *self.spectrum.charts())

    def to_records(self) -> list[Record]:
        return [{**asdict(each), "rate_hz": self.info.rate_hz} for each in self.channels]

    def to_json(self) -> dict[str, Any]:
        return {
            "instrument": self.info.instrument,
            "rate_hz": self.info.rate_hz,
            "samples": self.samples,
            "channels": [asdict(each) for each in self.channels],
            "problems": list(self.problems),
            "remarks": list(self.remarks),
            "settings": dict(self.info.settings),
            "version": self.version,
        }


def check_source(text: str, settings: SourceSettings | None = None) -> WiringCheck:
    """Capture one second from a source, and judge it. No coupler is touched.

    Raises:
        InstrumentError: The source cannot start, or fails.
    """
    settings = settings or SourceSettings()
    seconds = min(
        max(_SECONDS, _FEWEST_SAMPLES / settings.rate_hz), _MOST_SAMPLES / settings.rate_hz
    )
    with Acquisition(text, settings, "hand", seconds=seconds) as acquisition:
        while not acquisition.wait(0.1):
            pass
    status, newest = acquisition.status, acquisition.newest(_MOST_SAMPLES)
    if status.state == "failed" or status.info is None or newest is None:
        raise InstrumentError(status.message)
    return check_volts(newest.volts, status.info, gaps=status.gaps)


def check_volts(volts: Volts, info: StreamInfo, *, gaps: int = 0) -> WiringCheck:
    """Judge an unbroken stretch of samples as `check_source` does."""
    whole = np.isfinite(volts).all(axis=0)
    if np.count_nonzero(whole) < _FEWEST_SAMPLES // 2:
        raise InstrumentError(f"{info.instrument} gave too few unbroken samples to check.")
    volts, rate_hz = volts[:, whole], info.rate_hz or 1.0
    channels = tuple(
        _check_channel(row.astype(np.float64), channel, rate_hz)
        for row, channel in zip(volts, info.channels, strict=True)
    )
    problems = [f"{each.name} {each.problem}" for each in channels if each.problem]
    signals = measured_signals(volts, info)
    sound = [index for index, each in enumerate(channels) if not each.problem]
    for one, other in combinations(sound, 2):
        if np.corrcoef(signals.values[one], signals.values[other])[0, 1] > _SAME_SIGNAL:
            problems.append(
                f"{channels[one].name} and {channels[other].name} carry the same signal. Unless "
                "the circuits are strongly coupled, both leads are on one circuit, or an input "
                "is loose and echoes the other."
            )
    if gaps:
        problems.append("Samples were lost. Try a lower rate, or another USB port.")
    return WiringCheck(
        info,
        volts.shape[1],
        channels,
        tuple(problems),
        _remarks(info),
        volts[:, :_SHOWN_SAMPLES].copy(),
        spectrum(signals),
    )


def _check_channel(volts: NDArray[np.float64], channel: Channel, rate_hz: float) -> ChannelCheck:
    low_v, high_v = channel.low_v, channel.high_v
    limits = None if low_v is None or high_v is None else (low_v, high_v)
    rms_v, swing_v = float(volts.std()), float(np.ptp(volts))
    steps = swing_v / channel.step_v if channel.step_v else math.inf
    (described,) = describe(volts, rate_hz=rate_hz, limits=[limits]).channels
    waveform, motion, refusal = described.waveform, described.motion, described.refusal
    flat = waveform is None or steps < 3
    clipped, noise_share = described.clipped_fraction, described.noise or 0.0
    only_noise = motion is not None and motion.kind == "noise-like" and noise_share > 0.5
    period = math.nan if waveform is None or flat or only_noise else waveform.period
    frequency_hz = rate_hz / period if period > 0 else None
    problem = None
    if flat:
        problem = f"is flat at {volts.mean():.3g} {channel.unit}. {_CHECK_THE_LEAD}"
    elif refusal and refusal.cause == "mains hum":
        problem = (
            "carries mostly mains hum. Check its lead, the ground wire and the terminal setting."
        )
    elif frequency_hz is None:
        problem = f"carries only noise. {_CHECK_THE_LEAD}"
    elif clipped:
        remedy = LOWER_THE_LEVEL if channel.unit == FULL_SCALE else "Ask for a larger range."
        problem = f"is clipped in {100 * clipped:.2g}% of the samples. {remedy}"
    elif period < _FEWEST_SAMPLES_A_CYCLE:
        problem = f"has only {period:.1f} samples a cycle. Ask for a higher rate."
    elif steps < _FEWEST_STEPS:
        problem = f"spans only {steps:.0f} steps of the converter. Ask for a smaller range."
    elif noise_share > _MOST_NOISE:
        problem = f"has noise of {noise_share:.0%} of its size. Check the ground and the shields."
    elif remarks := described.interference.remarks:
        problem = f"has interference, which readings remove: {'; '.join(remarks)}."
    return ChannelCheck(
        name=channel.name,
        range_low_v=low_v,
        range_high_v=high_v,
        lowest_v=float(volts.min()),
        highest_v=float(volts.max()),
        mean_v=float(volts.mean()),
        rms_v=rms_v,
        noise_v=rms_v * noise_share,
        clipped_fraction=clipped,
        frequency_hz=frequency_hz,
        skew_s=channel.skew_s,
        skew_assumed=channel.skew_assumed,
        problem=problem,
        unit=channel.unit,
    )


def _remarks(info: StreamInfo) -> tuple[str, ...]:
    remarks = list(info.remarks)
    if info.settings.get("resampled"):
        remarks.append(
            f"The instrument samples at {info.settings['native_rate_hz']:.10g} S/s, which is "
            "filtered and resampled."
        )
    for channel in info.channels:
        if channel.skew_s:
            how = " (assumed: the device does not say)" if channel.skew_assumed else ""
            remarks.append(
                f"{channel.name} is sampled {channel.skew_s * 1e6:.3g} µs late{how}; analysis "
                "corrects for this."
            )
    return tuple(remarks)
