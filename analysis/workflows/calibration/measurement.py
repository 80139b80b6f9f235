"""The coupling as the signals show it, in the board's own ohms."""

import math
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from ....charts.chart import Chart
from ....daq.simulation.systems import BoardLike, as_board
from ....hardware.board import Board
from ....hardware.parts import coupling_resistance, coupling_strength
from ....hardware.values import format_resistance
from ...methods.circuit.coupling import CLEAN_RESIDUAL, CouplingFit, fit_coupling
from ...methods.fields import json_fields
from ...methods.result import Record, Result
from ...methods.signal.inputs import Signals, SignalsLike, signals_of
from .numbers import NUMBERS, model_of, rates_at_one_ohm
from .records import require_pair, require_whole_peaks, without_hum

_SIGMAS = 2.0
_SEEN_SIGMAS = 3.5
# "No coupling seen" is reported as open only if one this weak would have been seen.
_WEAK_STRENGTH = 0.02
# Standard errors of the scale in ohms. R103, R305 and the difference amplifier cannot be seen in
# an uncoupled record, and C101 only roughly.
_SCALE_ERROR = 0.015
_FIXED_SCALE_ERROR = 0.005
# What the error of a skew that was measured adds at a strength of 1.
_KEPT_SKEW_ERROR = 0.015
_RESISTOR_TOLERANCE = 0.015
# The two directions are unequal if they differ from their mean by this share, and one-way if the
# weaker is below the second share of the stronger.
_UNEQUAL = 0.06
_ONE_WAY = 0.25
_KNOWN_RESISTOR_ERROR = 0.025
_KNOWN_RESISTOR_RATIO = 1.2


@dataclass(frozen=True, eq=False, repr=False)
class MeasuredCoupling(Result):
    """The coupling that x1 and x2 show. Intervals are of 95%."""

    resistance_ohm: float = math.nan
    """Infinite if no coupling is seen, and NaN if the record cannot tell: `reason` says why."""
    interval_ohm: tuple[float, float] = (math.nan, math.nan)
    """It includes the tolerances that the scale in ohms rests on."""
    strength: float = math.nan
    """k in the equations: 1k over the resistor."""
    strength_error: float = math.nan
    """Its standard error, without that of the scale."""
    strengths: tuple[float, float] = (math.nan, math.nan)
    """How hard x2 pulls on x1, and x1 on x2."""
    steady: bool = True
    """If it was not, the values are means, and the interval spans its course."""
    drift: tuple[str, ...] = ()
    """Each of the board's numbers that has clearly left its calibration."""
    unequal: bool = False
    """The two directions clearly differ."""
    skew_s: float = 0.0
    """A skew that the instrument did not state, if one was found and allowed for."""
    residual: float = math.nan
    reason: str = ""

    @property
    def known(self) -> bool:
        return not self.reason

    @property
    def drifted(self) -> bool:
        return bool(self.drift)

    @property
    def label(self) -> str:
        """The resistor to three digits, "open", or "" if the record cannot tell."""
        if not self.known:
            return ""
        low, high = self.interval_ohm
        return rounded(self.resistance_ohm) if self.steady else f"{rounded(low)}–{rounded(high)}"

    @property
    def remarks(self) -> tuple[str, ...]:
        """Short phrases on what makes the value doubtful, or missing."""
        into_first, into_second = self.strengths
        said = (
            (self.reason, f"coupling not measured: {self.reason}"),
            (not self.steady, "the coupling changed during this reading"),
            (self.drift, f"the board has drifted from its calibration ({', '.join(self.drift)})"),
            (
                self.unequal,
                f"the pull is {into_first:.3g} on x1 but {into_second:.3g} on x2: the coupling is "
                "one-sided, or the board has drifted",
            ),
            (
                self.skew_s,
                f"x2 seems to be sampled {abs(self.skew_s) * 1e6:.0f} µs "
                f"{'later' if self.skew_s > 0 else 'earlier'} than stated; calibrate with a known "
                "resistor of about 10k",
            ),
        )
        return tuple(text for applies, text in said if applies)

    def contradicts(self, resistance_ohm: float | None) -> bool:
        """Say whether this cannot have been measured with a given 1% resistor."""
        if resistance_ohm is None or not self.known:
            return False
        (low, high), margin = self.interval_ohm, 1 + _RESISTOR_TOLERANCE
        return not low / margin <= resistance_ohm <= high * margin

    def summary(self) -> str:
        if not self.known:
            return f"The coupling cannot be measured. {self.reason}"
        low, high = map(rounded, self.interval_ohm)
        into_first, into_second = self.strengths
        found = (
            f"Measured coupling: none, so open or over {low}."
            if math.isinf(self.resistance_ohm)
            else f"Measured coupling: {rounded(self.resistance_ohm)} ({low} to {high}); strength "
            f"{into_first:.3g} on x1 and {into_second:.3g} on x2."
        )
        return " ".join((found, *(f"Note: {remark}." for remark in self.remarks)))

    def charts(self) -> tuple[Chart, ...]:
        return ()

    def to_json(self) -> dict[str, Any]:
        return json_fields(self)

    def to_records(self) -> list[Record]:
        """Give one row. As for an entered resistor, open has a label but no ohms."""
        values = {
            "resistance_ohm": self.resistance_ohm,
            "low_ohm": self.interval_ohm[0],
            "high_ohm": self.interval_ohm[1],
            "strength": self.strength,
            "strength_on_x1": self.strengths[0],
            "strength_on_x2": self.strengths[1],
        }
        record: Record = {"measured_coupling": self.label or None}
        return [
            record | {f"measured_{k}": v if math.isfinite(v) else None for k, v in values.items()}
        ]


def measure_coupling(
    signals: SignalsLike, board: BoardLike, *, rate_hz: float | None = None, skew_s: float = 0.0
) -> MeasuredCoupling:
    """Measure the coupling resistor from x1 and x2, of 50 cycles or more.

    Args:
        signals: An array of shape (2, samples), a `Capture` or a table. Gains, offsets, hum and
            noise do not matter.
        board: From `fit_board`, or a board file.
        rate_hz: Needed for an array.
        skew_s: How much later x2 was sampled than x1. A capture knows its own. A skew that is
            not stated is fitted: well above about 5k, but only roughly below.
    """
    checked = signals_of(signals, rate_hz=rate_hz)
    require_pair(checked)
    return measurement(checked, required_board(board), skew_s)[0]


def fix_scale(
    signals: SignalsLike, board: BoardLike, resistance_ohm: float, *, rate_hz: float | None = None
) -> Board:
    """Return the board with its scale in ohms set by a record made with a known resistor.

    About 10k serves best. A skew that the record shows is kept in the calibration too.
    """
    fitted = required_board(board)
    if fitted.calibration is None:
        raise ValueError("Only a calibrated board has a scale to fix. Calibrate it first.")
    found = measure_coupling(signals, fitted, rate_hz=rate_hz)
    known = format_resistance(resistance_ohm)
    if not found.known or not found.steady or found.drifted:
        raise ValueError(f"The record at {known} cannot fix the scale: {found.remarks[0]}")
    ratio = found.resistance_ohm / resistance_ohm
    if not 1 / _KNOWN_RESISTOR_RATIO < ratio < _KNOWN_RESISTOR_RATIO:
        raise ValueError(
            f"The known resistor is given as {known}, but the signals show {found.label}. "
            "Check the selector, then R103, R203 and R301 to R307."
        )
    if found.strength_error > _KNOWN_RESISTOR_ERROR * found.strength:
        raise ValueError(f"{known} is measured too roughly to fix the scale. Use about 10k.")
    skew_s = fitted.calibration.skew_s + found.skew_s
    calibration = replace(fitted.calibration, known_resistor_ohm=resistance_ohm, skew_s=skew_s)
    scaled = fitted.with_part("R305", fitted["R305"] / ratio)
    return replace(scaled, calibration=calibration)


def required_board(board: BoardLike) -> Board:
    if board is None:
        raise ValueError("There is no board. A fit that does not match gives none: see its reason.")
    return as_board(board)


def measurement(
    signals: Signals, board: Board, skew_s: float = 0.0, *, dense: bool = False
) -> tuple[MeasuredCoupling, CouplingFit | None]:
    """Measure, giving a reason in place of an error. The fit comes too, if one was made."""
    calibration = board.calibration
    try:
        rate_hz = require_pair(signals)
        require_whole_peaks(signals)
        fit_to = partial(
            fit_coupling,
            models=(model_of(board, 1), model_of(board, 2)),
            rate_hz=rate_hz,
            high_pass_hz=calibration.high_pass_hz if calibration else 0.0,
            skew_s=skew_s + (calibration.skew_s if calibration else 0.0),
            dense=dense,
        )
        cleaned = without_hum(signals, rate_hz)
        fit = fit_to(cleaned.values)
        if cleaned is not signals and fit.residual > CLEAN_RESIDUAL:
            fit = min(fit, fit_to(signals.values), key=lambda one: (not one.holds, one.residual))
    except ValueError as error:
        return MeasuredCoupling(reason=str(error)), None
    if not fit.holds:
        reason = "The signals do not follow this board's equations. Check the leads, or calibrate."
        return MeasuredCoupling(residual=fit.residual, reason=reason), fit
    return _in_ohms(fit, board), fit


def _scale_error(board: Board, strength: float) -> float:
    if board.calibration is None or not board.calibration.known_resistor_ohm:
        return _SCALE_ERROR
    from_skew = _KEPT_SKEW_ERROR * strength if board.calibration.skew_s else 0.0
    return math.hypot(_FIXED_SCALE_ERROR, from_skew)


def _in_ohms(fit: CouplingFit, board: Board) -> MeasuredCoupling:
    units = coupling_strength(1.0) / rates_at_one_ohm(board)
    strengths, covariance = fit.rates_per_s * units, fit.covariance * np.outer(units, units)
    steady, apart = fit.track.steady, np.array([0.5, -0.5])
    gap = abs(apart @ strengths) - _SEEN_SIGMAS * math.sqrt(apart @ covariance @ apart)
    unequal = steady and bool(gap > _UNEQUAL * abs(strengths.mean()))
    one_way = unequal and abs(strengths.min()) < _ONE_WAY * strengths.max()
    shares = np.eye(2)[strengths.argmax()] if one_way else np.full(2, 0.5)
    strength, error = float(shares @ strengths), math.sqrt(shares @ covariance @ shares)
    if strength < -_SEEN_SIGMAS * error:
        reason = "The pull comes out negative. Check that the leads of x1 and x2 are not swapped."
        return MeasuredCoupling(residual=fit.residual, reason=reason)
    reach = _SIGMAS * math.hypot(error, strength * _scale_error(board, strength))
    low, high = sorted(strengths.tolist()) if unequal and not one_way else (strength, strength)
    if not steady:
        course = fit.track.rates_per_s * units.mean()
        low, strength, high = float(course.min()), float(course.mean()), float(course.max())
    if strength < _SEEN_SIGMAS * error:
        if _SEEN_SIGMAS * error > _WEAK_STRENGTH:
            reason = "The record fits many couplings alike. Check the skew between the inputs."
            return MeasuredCoupling(residual=fit.residual, reason=reason)
        low, strength, high = 0.0, 0.0, max(high, 0.0)
    drift = (
        f"oscillator {oscillator + 1}'s {NUMBERS[number].name.split(',')[0]} by {change:+.0%}"
        for (oscillator, number), change in np.ndenumerate(fit.drift)
        if change
    )
    return MeasuredCoupling(
        coupling_resistance(strength),
        (coupling_resistance(high + reach), coupling_resistance(low - reach)),
        strength,
        error,
        (float(strengths[0]), float(strengths[1])),
        steady,
        tuple(drift),
        unequal,
        float(fit.skew_s),
        fit.residual,
    )


def rounded(ohm: float) -> str:
    """Write ohms to the three digits that a measurement is good for."""
    return format_resistance(ohm, digits=3)
