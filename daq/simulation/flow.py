"""A system in motion: it keeps its state from one block of samples to the next."""

import copy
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
_RENORMALISE_S = 0.002
_SEPARATION = 1e-8


def check_averaging_time(seconds: float) -> None:
    if not 0 < seconds <= _LONGEST_AVERAGE_S:
        raise ValueError(
            f"`seconds` must be above 0 and at most {_LONGEST_AVERAGE_S}, not {seconds:g}."
        )


class Flow:
    """Starts from a random point, and is on the attractor by the time it is made."""

    def __init__(self, system: System, coupling: float, random: np.random.Generator) -> None:
        self._system = system
        self._step = system.step
        self._steps_per_s = system.units_per_s / self._step
        self._position = 0.0
        start = np.array(system.start)
        start[[0, 3]] += system.start_scatter * random.uniform(-1, 1, 2)
        self._state = cast(kernel.State, tuple(start.tolist()))
        self.couple(coupling)
        self.skip(TRANSIENT_S)

    @property
    def state(self) -> kernel.State:
        return self._state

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

    def skip(self, seconds: float) -> None:
        """Run on, unobserved, for a whole number of steps."""
        self._position = float(round(seconds * self._steps_per_s))
        self.sample(1, 1.0)
        self._position = 0.0

    def lyapunov_exponent_per_s(self, seconds: float) -> float:
        """Average the growth of a tiny offset, which is renormalised every 2 ms (Benettin)."""
        twin = copy.copy(self)
        direction = np.array([1.0, 1.0, 1.0, -0.5, 0.5, 0.5, 0.0])
        aligning, growth = round(TRANSIENT_S / _RENORMALISE_S), []
        for _ in range(aligning + max(1, round(seconds / _RENORMALISE_S))):
            offset = direction * (_SEPARATION / np.linalg.norm(direction))
            twin._state = cast(kernel.State, tuple(np.add(self._state, offset).tolist()))
            self.skip(_RENORMALISE_S)
            twin.skip(_RENORMALISE_S)
            direction = np.subtract(twin._state, self._state)
            growth.append(np.linalg.norm(direction) / _SEPARATION)
        return float(np.mean(np.log(growth[aligning:])) / _RENORMALISE_S)
