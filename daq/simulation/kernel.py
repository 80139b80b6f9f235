"""The three systems' equations, and one Runge-Kutta integrator that samples any of them.

The step is fixed and samples are interpolated between steps, so a trajectory does not depend on
the sample rate, the skew or the size of the blocks. There is no fastmath, so that a seed gives
the same trajectory on every processor.
"""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from ...jit import njit

CIRCUIT, ROSSLER_PAIR, HYPERCHAOTIC_PAIR = range(3)
# In a round the fastest decay is by e^9, which leaves the separation well above rounding errors.
STEPS_A_ROUND, _SEPARATION = 100, 1e-7

State: TypeAlias = tuple[float, float, float, float, float, float, float]
"""x1, y1, z1, x2, y2, z2, w2. Only the hyperchaotic oscillator uses w2."""
Floats: TypeAlias = NDArray[np.float64]


@njit(cache=True, nogil=True, forceinline=True)
def _slope(system: int, c: Floats, state: State) -> State:
    x1, y1, z1, x2, y2, z2, w2 = state
    if system == CIRCUIT:
        # c holds two of hardware.board.Oscillator, its Coupling, and the op-amps' swing.
        swing = c[23]
        coupled = min(max(c[20] * x1 - c[21] * x2, -swing), swing)
        return (
            -(c[0] * x1 + c[1] * y1 + c[2] * z1) - c[3] * coupled,
            c[4] * x1 + c[5] * y1,
            c[6] * min(max(c[7] * (x1 - c[8]), 0.0), swing) - c[9] * z1,
            -(c[10] * x2 + c[11] * y2 + c[12] * z2) + c[13] * c[22] * coupled,
            c[14] * x2 + c[15] * y2,
            c[16] * min(max(c[17] * (x2 - c[18]), 0.0), swing) - c[19] * z2,
            0.0,
        )
    # c holds the coupling strength and the angular frequencies of the Rössler oscillators.
    pull = c[0] * (x2 - x1)
    dx1, dy1, dz1 = pull - (c[1] * y1 + z1), c[1] * x1 + 0.15 * y1, 0.2 + z1 * (x1 - 10.0)
    if system == ROSSLER_PAIR:
        dx2, dy2, dz2 = -(c[2] * y2 + z2) - pull, c[2] * x2 + 0.15 * y2, 0.2 + z2 * (x2 - 10.0)
        return dx1, dy1, dz1, dx2, dy2, dz2, 0.0
    return dx1, dy1, dz1, w2 + 0.25 * x2 + z2 - pull, 3.0 + y2 * w2, 0.05 * z2 - 0.5 * y2, -x2 - y2


@njit(cache=True, nogil=True, forceinline=True)
def _moved(state: State, slope: State, time: float) -> State:
    return (
        state[0] + time * slope[0],
        state[1] + time * slope[1],
        state[2] + time * slope[2],
        state[3] + time * slope[3],
        state[4] + time * slope[4],
        state[5] + time * slope[5],
        state[6] + time * slope[6],
    )


@njit(cache=True, nogil=True)
def integrate(
    system: int,
    coefficients: Floats,
    start: State,
    step: float,
    bound: float,
    gaps: tuple[float, float],
    position: float,
    out: NDArray[np.float32],
) -> tuple[State, float, bool]:
    """Fill the rows of `out` with x1 and x2 and, if it has six, with y1, y2, z1 and z2.

    `position` is the time from `start` to the first sample of x1, and `gaps` the times from x1's
    sample to x2's and from there to x1's next, all in steps. Returns the state and position to go
    on from, and whether every x and y stayed within ±`bound`.
    """
    before = after = start
    slope_before = slope_after = _slope(system, coefficients, start)
    position += 1.0  # From here on it counts from `before`, one step behind `after`.
    for sample in range(out.shape[1]):
        for channel in range(2):
            while position >= 1.0:
                before, slope_before = after, slope_after
                second = _slope(system, coefficients, _moved(before, slope_before, step / 2))
                third = _slope(system, coefficients, _moved(before, second, step / 2))
                fourth = _slope(system, coefficients, _moved(before, third, step))
                weighted = _moved(slope_before, _moved(second, third, 1.0), 2.0)
                after = _moved(_moved(before, weighted, step / 6), fourth, step / 6)
                slope_after = _slope(system, coefficients, after)
                position -= 1.0
                x1, y1, _, x2, y2, _, _ = after
                if not (
                    abs(x1) < bound and abs(y1) < bound and abs(x2) < bound and abs(y2) < bound
                ):
                    return after, position, False
            for variable in range(len(out) // 2):
                at = 3 * channel + variable
                start_value, rise = before[at], after[at] - before[at]
                leaving, arriving = step * slope_before[at], step * slope_after[at]
                # The cubic through both ends of the step, with their slopes.
                bend = (1.0 - position) * (leaving - rise) - position * (arriving - rise)
                value = start_value + position * (rise + (1.0 - position) * bend)
                out[2 * variable + channel, sample] = value
            position += gaps[channel]
    return before, position, True


@njit(cache=True, nogil=True)
def stretch(
    system: int,
    coefficients: Floats,
    state: State,
    step: float,
    bound: float,
    rounds: int,
    offsets: Floats,
    growth: Floats,
) -> tuple[State, bool]:
    """Follow an orbit and a neighbour along each row of `offsets`.

    After each round the offsets are made orthonormal again, and the logarithms of their lengths
    are added to `growth`. Returns the state, and whether it stayed within ±`bound`.
    """
    out, gaps, steps = np.empty((2, 1), np.float32), (0.0, 0.0), float(STEPS_A_ROUND)
    for _ in range(rounds):
        start = state
        state, _, bounded = integrate(system, coefficients, start, step, bound, gaps, steps, out)
        if not bounded:
            return state, False
        for row, v in enumerate(offsets):
            near = _moved(start, (v[0], v[1], v[2], v[3], v[4], v[5], v[6]), _SEPARATION)
            near = integrate(system, coefficients, near, step, 2 * bound, gaps, steps, out)[0]
            for at in range(7):
                v[at] = (near[at] - state[at]) / _SEPARATION
            for earlier in offsets[:row]:
                v -= (v * earlier).sum() * earlier
            length = np.sqrt((v * v).sum())
            v /= length
            growth[row] += np.log(length)
    return state, True
