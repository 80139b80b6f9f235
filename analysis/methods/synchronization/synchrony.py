"""Names the strongest kind of synchronization that holds between two signals."""

import math
from dataclasses import replace
from typing import TYPE_CHECKING, Literal, TypeAlias

import numpy as np

from ..signal.description import Describable, Description, describe
from ..signal.spectrum import FEWEST_CYCLES
from . import phase
from .oscillator import Oscillator, Oscillators, phases_of
from .similarity import similarity
from .states import State
from .synchrony_result import Synchrony

if TYPE_CHECKING:
    from ..dimension.subspace import SubspaceDimensions

_FEWEST_SAMPLES = 500
_CHART_POINTS = 2000

# docs/validation/synchrony.md gives the values measured on either side of each limit.
_SAME_SIGNAL = 0.1
_MAPPED = 0.1
_MAPPED_EXACTLY = 0.015
_MAPPED_BEYOND_PHASE = 0.25
_LOCKING = 0.65
_SLIPS_A_CYCLE = 0.002
_SHARED_WANDER, _SURROGATE_P = 3.5, 1e-4
_CLOCK_DRIFT_RAD = 0.03

_PhaseRelation: TypeAlias = Literal["no phase", "slipping", "wandering", "unproven", "locked"]


def synchrony(
    signals: Describable,
    *,
    rate_hz: float | None = None,
    embedding: "SubspaceDimensions | None" = None,
) -> Synchrony:
    """Name the state of a pair: none, unproven, phase, generalized, lag or complete.

    Gains, offsets, hum and drift do not matter. Skew between an array's channels reads as lag.
    `embedding` lends its dimensions and delays to the neighbour test. Flat, noisy or short input
    has the state "none", and `.reason` says why.
    """
    description = describe(signals, rate_hz=rate_hz)
    if (count := len(description.channels)) != 2:
        raise ValueError(f"Synchronization is between two channels, not {count}; choose two.")
    return synchrony_of(Oscillators(description, embedding), 0, 1)


def synchrony_of(oscillators: Oscillators, *channels: int) -> Synchrony:
    """Name the state of two of the channels. The reason calls them channels 1 and 2."""
    description = oscillators.description.select(*channels)
    blank = Synchrony("none", "", description.rate_hz, description.samples)
    for number, one in enumerate(description.channels, start=1):
        if one.refusal and (one.refusal.cause == "mains hum" or not one.waveform):
            why = f"Channel {number} is {one.refusal.reason}."
            return replace(blank, reason="Too short." if one.refusal.cause == "too short" else why)
    start, pair = oscillators.stretches(*channels)
    first, second = pair
    samples = len(first.values)
    if reason := _why_unusable(pair, samples):
        return replace(blank, samples=samples, reason=reason)

    period = max(first.period, second.period)
    match_limit = math.sqrt(_SAME_SIGNAL**2 + first.noise_share + second.noise_share)
    alike = similarity(first.transform.correlation(second.transform), period, match_limit)
    if abs(alike.best_lag) > period:
        lag = round(alike.best_lag)
        first = first.part(max(-lag, 0), samples - abs(lag))
        second = second.part(max(lag, 0), samples - abs(lag))
    result = replace(
        blank,
        samples=samples,
        similarity_at_zero=alike.at_zero,
        best_similarity=alike.best,
        best_lag_samples=alike.best_lag,
        inverted=alike.inverted,
        similarity_curve=np.array([alike.lags, alike.values]),
        mapping_errors=(_mapping_error(first, second), _mapping_error(second, first)),
    )
    if found := phases_of(first, second):
        result = _with_phases(result, found, start)
    mapped = [
        source
        for source, target in enumerate((second, first))
        if _is_mapped(result.mapping_errors[source], source, target, found)
    ]
    state, reason = _name(
        result, match_limit, mapped, _phase_relation(result, match_limit, description, found)
    )
    if alike.inverted:
        reason += " One of them is inverted: check the probes' polarity."
    return replace(result, state=state, reason=reason)


def _why_unusable(pair: list[Oscillator], samples: int) -> str | None:
    if samples < _FEWEST_SAMPLES:
        return f"Too short: {_FEWEST_SAMPLES} unbroken samples are needed, not {samples}."
    for number, one in enumerate(pair, start=1):
        if one.is_flat:
            return f"Channel {number} is flat."
    for number, one in enumerate(pair, start=1):
        needed = math.ceil(FEWEST_CYCLES * one.period)
        if samples < needed:
            return (
                f"Too short: channel {number} needs {needed} samples for {FEWEST_CYCLES} cycles, "
                f"and there are {samples}."
            )
        if one.is_white and not one.carrier.stands_out:
            return f"Channel {number} is noise: it has no rhythm and cannot be forecast."
    return None


def _mapping_error(source: Oscillator, target: Oscillator) -> float | None:
    return source.neighbor_map.error(target.values) if source.neighbor_map else None


def _with_phases(result: Synchrony, found: phase.Phases, start: int) -> Synchrony:
    difference = found.difference
    step = 1 + len(difference) // _CHART_POINTS
    cycles = difference[::step] / phase.TURN
    first, second = found.cycles_per_sample.tolist()
    locking, slips = phase.locking_and_slips(difference)
    wander, surrogate_p = phase.locking_evidence(found)
    return replace(
        result,
        cycles_per_sample=(first, second),
        phase_locking=locking,
        slips=slips,
        shared_wander=wander,
        surrogate_p=surrogate_p,
        phase_curve=np.array([start + found.samples[::step], cycles - round(cycles[0])]),
    )


def _is_mapped(
    error: float | None, source: int, target: Oscillator, found: phase.Phases | None
) -> bool:
    """A locked phase predicts most of a signal, so a mapping must predict most of the rest too."""
    if error is None or (beyond_noise := error**2 - target.noise_share) >= _MAPPED**2:
        return False
    if found is None or beyond_noise < _MAPPED_EXACTLY**2:
        return True
    rest = phase.error_from_phase_alone(found, source, target.values) ** 2 - target.noise_share
    return beyond_noise < _MAPPED_BEYOND_PHASE**2 * rest


def _phase_relation(
    result: Synchrony, match_limit: float, pair: Description, found: phase.Phases | None
) -> _PhaseRelation:
    if found is None:
        return "no phase"
    if (result.slips or 0) > _SLIPS_A_CYCLE * found.cycles.min():
        return "slipping"
    if (result.phase_locking or 0) < _LOCKING:
        return "wandering"
    # A lag of many cycles was picked as the best of many, so chance agreement is greater there.
    far = abs(result.best_lag_samples or 0) * found.cycles_per_sample.min() > 1
    same = (result.similarity_at_zero or 0) < match_limit
    needed = _SHARED_WANDER * (0.7 if same else 2 if far else 1)
    if (result.shared_wander or 0) >= needed or (result.surrogate_p or 0) < _SURROGATE_P:
        return "locked"
    # Regular motion has no wander to share, so a constant difference counts as locking.
    kinds = {pair.motions[c].kind if c in pair.motions else None for c in (0, 1)}
    regular = kinds <= {"periodic", "quasi-periodic"} or (same and "chaotic" not in kinds)
    steady = phase.drift_rad(found.difference) < _CLOCK_DRIFT_RAD
    return "locked" if regular and steady else "unproven"


def _name(
    result: Synchrony, match_limit: float, mapped: list[int], relation: _PhaseRelation
) -> tuple[State, str]:
    if relation == "unproven":
        return "unproven", (
            "The phases keep step, but independent oscillators of nearly equal frequency would "
            "too, in a record of this length; a longer one might tell."
        )
    if (result.similarity_at_zero or 0) < match_limit:
        return "complete", "The two signals are the same."
    if (result.best_similarity or 0) < match_limit:
        lag = result.best_lag_samples or 0
        leader, follower = (1, 2) if lag > 0 else (2, 1)
        return "lag", f"Channel {follower} repeats channel {leader} after {abs(lag):.2f} samples."
    if len(mapped) == 2:
        return "generalized", "The signals differ, but the state of each tells the other's."
    if mapped:
        return "generalized", f"The state of channel {mapped[0] + 1} tells the other's."
    if relation == "locked":
        return "phase", "The phases are locked, but neither state tells the other's amplitude."
    return "none", {
        "no phase": "Neither state tells the other's, and there is no rhythm to give a phase.",
        "slipping": "The phases slip past each other.",
        "wandering": "The phase difference wanders.",
    }[relation]
