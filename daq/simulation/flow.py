"""A system in motion: it keeps its state from one block of samples to the next."""

import math
from typing import cast

import numpy as np

from ..stream import Volts
from . import kernel
from .systems import DivergenceError, System

_KERNEL_SYSTEMS = {
    "circuit": kernel.CIRCUIT,
    "system2": kernel.ROSSLER_PAIR,
    "system3": kernel.HYPERCHAOTIC_PAIR,
}
TRANSIENT_S = 0.25
_LONGEST_AVERAGE_S = 1000
_ROUNDS_A_CALL = 1000  # Between calls, Ctrl-C is heard.


class Flow:
    """Starts from a random point, and is on the attractor by the time it is made."""

    def __init__(self, system: System, coupling: float, random: np.random.Generator) -> None:
        self._system = system
        self._step = system.step
        self._steps_per_s = system.units_per_s / self._step
        start = np.array(system.start)
        start[[0, 3]] += system.start_scatter * random.uniform(-1, 1, 2)
        self._state = cast(kernel.State, tuple(start.tolist()))
        self.couple(coupling)
        self._position = float(round(TRANSIENT_S * self._steps_per_s))
        self.sample(1, 1.0)  # Runs through the transient, which ends at that position.
        self._position = 0.0

    def become(self, system: System) -> None:
        """Go on from the present state with other part values."""
        step = system.step
        self._position *= self._step / step
        self._system, self._step, self._steps_per_s = system, step, system.units_per_s / step
        self.couple(self._coupling)

    def couple(self, coupling: float) -> None:
        """Change the resistor or strength, from the next sample on."""
        self._coefficients = np.array(self._system.coefficients(coupling), dtype=np.float64)
        self._coupling = coupling

    def sample(self, samples: int, rate_hz: float, skew_s: float = 0.0, *, rows: int = 2) -> Volts:
        """Return the next samples of x1 and x2 or, as six rows, of y1, y2, z1 and z2 too.

        The second oscillator's are taken `skew_s` after the first's.
        """
        period, skew = self._steps_per_s / rate_hz, self._steps_per_s * skew_s
        signals = np.empty((rows, samples), dtype=np.float32)
        self._state, self._position, bounded = kernel.integrate(
            _KERNEL_SYSTEMS[self._system.name],
            self._coefficients,
            self._state,
            self._step,
            float(self._system.bound),
            (skew, period - skew),
            self._position,
            signals,
        )
        if not bounded:
            raise DivergenceError(self._system.divergence(self._coupling))
        return signals

    def growth_per_s(
        self, offsets: kernel.Floats, seconds: float, aligning_s: float
    ) -> kernel.Floats:
        """Return how fast each of these small offsets grows, once they have had time to align."""
        if not 0 < seconds <= _LONGEST_AVERAGE_S:
            raise ValueError(
                f"`seconds` must be above 0 and at most {_LONGEST_AVERAGE_S}, not {seconds:g}."
            )
        system, state = _KERNEL_SYSTEMS[self._system.name], self._state
        round_s, bound = kernel.STEPS_A_ROUND / self._steps_per_s, float(self._system.bound)
        for span_s in (aligning_s, seconds):
            rounds, growth = math.ceil(span_s / round_s), np.zeros(len(offsets))
            for done in range(0, rounds, _ROUNDS_A_CALL):
                count = min(_ROUNDS_A_CALL, rounds - done)
                state, bounded = kernel.stretch(
                    system, self._coefficients, state, self._step, bound, count, offsets, growth
                )
                if not bounded:
                    raise DivergenceError(self._system.divergence(self._coupling))
        return growth / (rounds * round_s)
