"""Whole captures of the circuit pair and of the paper's systems, made at full speed."""

import math
from collections.abc import Callable, Sequence
from typing import Literal, TypeAlias

import numpy as np

from ...hardware.parts import DEFAULT_RESISTOR_OHM, SMALLEST_RESISTOR_OHM, coupling_strength
from ..sources.source import SourceSettings
from ..storage.capture import Capture
from ..stream import StreamInfo, Volts
from ..timeline import Segment
from .digitizer import Digitizer
from .rig import Rig
from .systems import SETTLE_S, BoardLike, Circuit, System, find_system

Couplings: TypeAlias = float | Sequence[float]

_MOST_SAMPLES = 100_000_000
_MOST_SECONDS = 100_000
_BLOCK_SAMPLES = 32_768


def simulate(
    system: str = "circuit",
    *,
    samples: int,
    resistance_ohm: Couplings | None = None,
    strength: Couplings | None = None,
    seed: int | None = None,
    rate_hz: float = 20e3,
    board: BoardLike = None,
    digitizer: Digitizer | Literal["usual"] | None = "usual",
    all_variables: bool = False,
    progress: Callable[[float], None] | None = None,
) -> Capture:
    """Simulate x1 and x2, starting on the attractor.

    Args:
        system: "circuit", or the paper's "system2" or "system3".
        samples: How many a channel, at each coupling.
        resistance_ohm: The circuit's coupling resistor (`inf` is open); 20k by default. Several
            give one segment each, switched while the circuit runs on.
        strength: The paper's ε, or the circuit's k in place of a resistor; one or several.
        seed: The same seed gives the same samples. Without one, the capture records one.
        rate_hz: For the paper's systems, 20 kS/s is a sample every 0.3 units of time.
        board: Part values for the circuit: a `Board` or a TOML file.
        digitizer: `None` gives clean floats. "usual" is the simulated bench's digitiser for the
            circuit, and clean floats for the paper's systems.
        all_variables: Also give y1, y2, z1 and z2, after x1 and x2 and without the digitiser.
        progress: Called now and then with the fraction done.

    Raises:
        ValueError: A setting is out of range, or the system diverged (`DivergenceError`).
    """
    model = find_system(system, board)
    couplings = checked_couplings(model, resistance_ohm, strength)
    check_length(samples, len(couplings), rate_hz)
    if digitizer == "usual":
        digitizer = Digitizer() if isinstance(model, Circuit) else None
    rig = Rig(
        model,
        couplings[0],
        digitizer=digitizer,
        rate_hz=rate_hz,
        seed=seed,
        all_variables=all_variables,
    )

    def measure(coupling: float, count: int) -> Volts:
        rig.flow.couple(coupling)
        return rig.measure(count)

    return run_couplings(model, couplings, samples, rig.info, measure, progress)


def run_couplings(
    system: System,
    couplings: Sequence[float],
    samples: int,
    info: StreamInfo,
    measure: Callable[[float, int], Volts],
    progress: Callable[[float], None] | None,
) -> Capture:
    """Make a segment a coupling. `measure` gives so many further samples at a coupling."""
    samples, rate_hz = int(samples), info.rate_hz or 1.0
    signals = np.empty((len(info.channels), samples * len(couplings)), np.float32)
    # At most a second at a time, so that Ctrl-C is heard at low rates too.
    block = min(_BLOCK_SAMPLES, int(rate_hz))
    segments = []
    for number, coupling in enumerate(couplings):
        start, stop = number * samples, (number + 1) * samples
        for first in range(start, stop, block):
            last = min(first + block, stop)
            signals[:, first:last] = measure(coupling, last - first)
            if progress is not None:
                progress(last / signals.shape[1])
        segments.append(
            Segment(
                start,
                stop,
                cause="coupling" if start else "start",
                resistance_ohm=coupling if isinstance(system, Circuit) else None,
                strength=None if isinstance(system, Circuit) else coupling,
                settle_samples=round(SETTLE_S * rate_hz) if start else 0,
            )
        )
    return Capture.from_signals(signals, info, segments=segments)


def checked_couplings(
    system: System, resistance_ohm: Couplings | None, strength: Couplings | None
) -> list[float]:
    """Return the couplings in the system's own terms, all checked before any is run."""
    if resistance_ohm is not None and strength is not None:
        raise ValueError("Give a coupling resistor or a strength, not both.")
    if not isinstance(system, Circuit):
        if resistance_ohm is not None:
            raise ValueError(f"There is no resistor in {system.name}. Give a strength instead.")
        couplings = _listed(system.default_strength if strength is None else strength)
    elif strength is None:
        couplings = _listed(DEFAULT_RESISTOR_OHM if resistance_ohm is None else resistance_ohm)
    else:
        couplings = [_resistor_for(k) for k in _listed(strength)]
    for coupling in couplings:
        system.coefficients(coupling)
    return couplings


def _resistor_for(strength: float) -> float:
    strongest = coupling_strength(SMALLEST_RESISTOR_OHM)
    if not 0 <= strength <= strongest:
        raise ValueError(f"The circuit's strength is from 0 to {strongest:g}, not {strength:g}.")
    return coupling_strength(1.0) / strength if strength else math.inf


def _listed(couplings: Couplings) -> list[float]:
    listed = [float(coupling) for coupling in np.ravel(couplings)]
    if not listed:
        raise ValueError("The list of couplings is empty. Give at least one.")
    return listed


def check_length(samples: int, segments: int, rate_hz: float, channels: int = 2) -> None:
    SourceSettings(rate_hz=rate_hz)  # Raises for a rate that no source takes.
    if not samples >= 1 or samples % 1:
        raise ValueError(f"The number of samples must be whole and at least 1, not {samples}.")
    total = int(samples) * segments
    most = 2 * _MOST_SAMPLES // channels
    if total > most or total > _MOST_SECONDS * rate_hz:
        raise ValueError(
            f"One simulation holds at most {most:,} samples and {_MOST_SECONDS:,} s. "
            "For more, use `twinscope record --unpaced`, which streams to disk."
        )
