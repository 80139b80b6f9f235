"""Calibration: from an uncoupled record to a board that behaves like the measured one."""

import math
from collections.abc import Sequence
from dataclasses import replace
from datetime import date

import numpy as np

from ....hardware.board import Board, Calibration
from ....hardware.parts import SUPPLY_V
from ...methods.circuit.band import frequency_of
from ...methods.circuit.coupling import require_enough
from ...methods.circuit.equation import Floats, Model
from ...methods.circuit.fit import OscillatorFit, fit_oscillator
from ...methods.circuit.independence import coupling_sign
from ...methods.signal.inputs import Signals, SignalsLike, signals_of
from .board_fit import BoardFit, FittedNumber
from .diagnosis import Observed, find_faults, likeliest_values, tolerance_covariance
from .numbers import NUMBERS, THRESHOLD, model_of, numbers_of, visible_parts
from .records import require_pair, require_whole_peaks, without_hum

_DESIGN = Board()
_MOST_SAMPLES = 2_000_000
_FEWEST_SAMPLES = 300
# With fewer samples a cycle than this, what was taken for the oscillation is noise.
_NOISE_PERIOD = 4
_OFF_SIGMAS = 3.0
_THRESHOLD_TOLERANCE = 0.06
_SUPPLY_RANGE_V = (9.0, 18.0)
_TRIAL_CORNER_HZ = 10.0
_SOUND_CHI2 = 20.0


def fit_board(signals: SignalsLike, *, rate_hz: float | None = None) -> BoardFit:
    """Fit the circuit's equations to x1 and x2, recorded with the coupling open.

    One second is plenty. Gains, offsets, hum, noise and AC coupling do no harm. A record that is
    coupled, clipped, too short or from another kind of circuit gives a fit that does not match,
    with the reason and without a board.
    """
    checked = signals_of(signals, rate_hz=rate_hz)
    rate_hz = require_pair(checked)
    checked = replace(checked, values=checked.values[:, :_MOST_SAMPLES])
    try:
        if (samples := checked.values.shape[1]) < _FEWEST_SAMPLES:
            raise ValueError(f"The record is too short: {samples} samples. Record for a second.")
        require_whole_peaks(checked)
        cleaned = without_hum(checked, rate_hz)
        trials = [(cleaned, _fit_pair(cleaned, rate_hz))]
        if cleaned is not checked:
            trials.append((checked, _fit_pair(checked, rate_hz)))
        checked, fits = min(trials, key=lambda trial: sum(fit.residual for fit in trial[1]))
    except ValueError as error:
        return BoardFit(reason=str(error))
    if reason := _refusal(checked, rate_hz, fits):
        return BoardFit(residual=max(fit.residual for fit in fits), reason=reason)
    return _interpret(checked, rate_hz, fits)


def _fit_pair(signals: Signals, rate_hz: float, high_pass_hz: float = 0.0) -> list[OscillatorFit]:
    fits = []
    for number, (name, signal) in enumerate(zip(signals.names, signals.values, strict=True), 1):
        frequency_hz = frequency_of(signal, rate_hz)
        if frequency_hz > rate_hz / _NOISE_PERIOD:
            raise ValueError(
                f"{name} does not oscillate, or is sampled far too slowly. Check its lead; an "
                f"oscillator dies if R{number}06 is too large, or R{number}04 or "
                f"R{number}09 too small."
            )
        require_enough(len(signal), rate_hz, frequency_hz)
        fits.append(
            fit_oscillator(
                signal,
                model_of(_DESIGN, number),
                rate_hz=rate_hz,
                frequency_hz=frequency_hz,
                high_pass_hz=high_pass_hz,
            )
        )
    return fits


def _refusal(signals: Signals, rate_hz: float, fits: Sequence[OscillatorFit]) -> str | None:
    design = (model_of(_DESIGN, 1), model_of(_DESIGN, 2))
    first, second = (m._replace(rates=fit.rates) for m, fit in zip(design, fits, strict=True))
    candidates: list[tuple[Model, Model]] = [(first, second)]
    if not all(fit.holds for fit in fits):
        candidates.append(design)
    misfits = [(n, fit) for n, fit in zip(signals.names, fits, strict=True) if not fit.holds]
    folded = all(fit.folded for fit in fits)
    if sign := coupling_sign(signals.values, candidates, rate_hz=rate_hz, folded=folded):
        return (
            f"The oscillators are coupled in this record: {sign}. Set the coupling resistor to "
            "open, check that each lead is on its own oscillator, and record again."
        )
    if not misfits:
        return None
    name, fit = misfits[0]
    return (
        f"{name} does not follow this circuit's equations, which leave {fit.residual:.1%} of its "
        f"slope unexplained ({fit.residual_without_fold:.1%} without the rectifier). It is another "
        "kind of circuit or another variable than x, or is coupled, noisy, or has a part far off."
    )


def _interpret(signals: Signals, rate_hz: float, fits: list[OscillatorFit]) -> BoardFit:
    """Separate the inputs' gains and AC coupling from the board's parts, and name any faults."""
    supply_v, in_volts, remarks = _supply_and_gains(signals, fits)
    observed = _observed(fits, supply_v, in_volts)
    faults = [find_faults(one) for one in observed]
    corner_hz = 0.0
    if not in_volts or _mean_is_blocked(signals, fits) or all(found != [] for found in faults):
        trial = _observed(_fit_pair(signals, rate_hz, _TRIAL_CORNER_HZ), supply_v, in_volts)
        if corner_hz := _corner_hz(observed, trial):
            fits = _fit_pair(signals, rate_hz, corner_hz)
            observed = _observed(fits, supply_v, in_volts)
            faults = [find_faults(one) for one in observed]
            remarks.append(
                f"The inputs seem AC coupled at {corner_hz:.0f} Hz, which is allowed for."
            )
    wrong = [fault.likeliest for found in faults for fault in found or ()]
    for one, found in zip(observed, faults, strict=True):
        if found is None:
            wrong += visible_parts(one.oscillator)
            remarks.append(
                f"Oscillator {one.oscillator} is too far from the design for a few parts to "
                "explain. Check its capacitors and the sampling rate."
            )
    unexplained = None in faults
    if all(faults) and not any(
        find_faults(replace(one, oscillator=3 - one.oscillator)) != [] for one in observed
    ):
        faults = []
        remarks.append("The leads of x1 and x2 seem swapped. This calibration holds as they are.")
    residual = max(fit.residual for fit in fits)
    numbers = [_fitted_numbers(one, in_volts) for one in observed]
    first, second = ({n.key: (n.value, n.error) for n in row} for row in numbers)
    calibration = Calibration(date.today().isoformat(), residual, first, second, corner_hz)
    return BoardFit(
        board=Board(likeliest_values(observed, wrong), supply_v, calibration),
        residual=residual,
        numbers=(*numbers[0], *numbers[1]),
        faults=tuple(fault for found in faults for fault in found or ()),
        unexplained=unexplained,
        remarks=tuple(remarks),
        signals=signals.values * np.sign([[fit.threshold] for fit in fits]),
    )


def _supply_and_gains(
    signals: Signals, fits: Sequence[OscillatorFit]
) -> tuple[float, bool, list[str]]:
    """Return the supply, whether the record is in the board's volts, and remarks.

    A gain scales θ and nothing else, as the supply does for both oscillators and R111 for one.
    """
    gains = np.array([fit.threshold for fit in fits]) / model_of(_DESIGN, 1).threshold_v
    errors = np.array([math.sqrt(f.covariance[-1, -1]) / abs(f.threshold) for f in fits])
    off = np.abs(np.log(np.abs(gains))) > _THRESHOLD_TOLERANCE + 2 * errors
    remarks = [
        f"{n} is inverted." for n, gain in zip(signals.names, gains, strict=True) if gain < 0
    ]
    direct = set(signals.units) <= {"", "V"} and not (off.any() and _mean_is_blocked(signals, fits))
    if direct and not off.all():
        return SUPPLY_V, True, remarks
    supply_v, (low_v, high_v) = SUPPLY_V * float(gains.mean()), _SUPPLY_RANGE_V
    if direct and low_v <= supply_v <= high_v and np.ptp(gains) < _THRESHOLD_TOLERANCE * gains[0]:
        remark = (
            f"Both thresholds point to a supply of {supply_v:.1f} V, or to a gain in both inputs."
        )
        return supply_v, True, [*remarks, remark]
    remark = (
        f"The inputs seem to have gains of {abs(gains[0]):.3g} and {abs(gains[1]):.3g}, so the "
        "thresholds are not checked."
    )
    return SUPPLY_V, False, [*remarks, remark]


def _mean_is_blocked(signals: Signals, fits: Sequence[OscillatorFit]) -> bool:
    means = np.nanmean(signals.values, axis=1)
    return all(abs(mean) < abs(fit.mean) / 4 for mean, fit in zip(means, fits, strict=True))


def _observed(fits: Sequence[OscillatorFit], supply_v: float, in_volts: bool) -> list[Observed]:
    found = []
    for number, fit in enumerate(fits, start=1):
        numbers, covariance = np.array([*fit.rates, abs(fit.threshold)]), fit.covariance.copy()
        if not in_volts:
            numbers[THRESHOLD] = numbers_of(_DESIGN, number)[THRESHOLD]
            covariance[THRESHOLD] = covariance[:, THRESHOLD] = 0
            covariance[THRESHOLD, THRESHOLD] = 1
        found.append(Observed(number, numbers, covariance, supply_v))
    return found


def _corner_hz(direct: Sequence[Observed], trial: Sequence[Observed]) -> float:
    """Return the AC corner that brings the sound oscillators nearest the design, if it is clear."""
    weighted = precision = 0.0
    for one, other in zip(direct, trial, strict=True):
        sizes = _design_numbers(one)
        inverse = np.linalg.inv(tolerance_covariance(one) / np.outer(sizes, sizes))
        slope = (other.numbers - one.numbers) / sizes / _TRIAL_CORNER_HZ
        gap = 1 - one.numbers / sizes
        along, length = float(slope @ inverse @ gap), float(slope @ inverse @ slope)
        if gap @ inverse @ gap - along**2 / length < _SOUND_CHI2:
            weighted, precision = weighted + along, precision + length
    return weighted / precision if weighted > 2 * math.sqrt(precision) else 0.0


def _design_numbers(observed: Observed) -> Floats:
    return numbers_of(Board(supply_v=observed.supply_v), observed.oscillator)


def _fitted_numbers(observed: Observed, in_volts: bool) -> list[FittedNumber]:
    errors, spreads = (
        np.sqrt(np.diag(c)) for c in (observed.covariance, tolerance_covariance(observed))
    )
    columns = np.array([observed.numbers, errors, _design_numbers(observed), spreads]).T.tolist()
    rows = [
        FittedNumber(
            observed.oscillator,
            *number,
            value,
            error,
            design,
            abs(value - design) > _OFF_SIGMAS * spread,
        )
        for number, (value, error, design, spread) in zip(NUMBERS, columns, strict=True)
    ]
    return rows if in_volts else rows[:THRESHOLD]
