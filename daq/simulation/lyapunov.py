"""The circuit's six Lyapunov exponents, from its equations (Benettin et al. 1980)."""

import math

import numpy as np

from ...jit import njit
from .flow import Flow, check_averaging_time
from .kernel import Floats
from .systems import BoardLike, Circuit, DivergenceError, as_board

_ALIGNING_S = 0.05
_STEPS_A_ROUND = 20
_ROUNDS_A_CALL = 5000


def lyapunov_spectrum(
    *, resistance_ohm: float, board: BoardLike = None, seconds: float = 4.0, seed: int = 0
) -> Floats:
    """Return the six exponents, per second, largest first.

    They come from the equations of `board`, by default the design's, averaged over `seconds`.
    With 4 s each is good to about 20 per second.

    Raises:
        ValueError: A setting is out of range, or the circuit diverged (`DivergenceError`).
    """
    check_averaging_time(seconds)
    circuit = Circuit(as_board(board))
    flow = Flow(circuit, resistance_ohm, np.random.default_rng(seed))
    coefficients = np.array(circuit.coefficients(resistance_ohm))
    round_s = _STEPS_A_ROUND * circuit.step
    # The first column is the state, and the other six are tangent vectors.
    columns = np.column_stack([flow.state[:6], np.eye(6), np.zeros(6)])
    _follow(coefficients, columns, circuit.step, round(_ALIGNING_S / round_s))
    rounds, growth = math.ceil(seconds / round_s), np.zeros(6)
    # A call at a time, so that Ctrl-C is heard.
    for done in range(0, rounds, _ROUNDS_A_CALL):
        growth += _follow(coefficients, columns, circuit.step, min(_ROUNDS_A_CALL, rounds - done))
    if not np.isfinite(growth).all():
        raise DivergenceError(circuit.divergence(resistance_ohm))
    return np.sort(growth)[::-1] / (rounds * round_s)


def kaplan_yorke_dimension(exponents: Floats) -> float:
    """Return where the running sum of the exponents, largest first, falls to zero."""
    sums = np.cumsum(exponents)
    whole = int(np.count_nonzero(sums >= 0))
    return whole + float(sums[whole - 1] / -exponents[whole]) if 0 < whole < len(sums) else whole


@njit(cache=True, nogil=True)
def _follow(c: Floats, columns: Floats, step: float, rounds: int) -> Floats:
    """Advance `columns` by Runge-Kutta steps; return the logarithm of each tangent's growth."""
    growth = np.zeros(6)
    slope, trial, total = np.empty((6, 8)), np.empty((6, 8)), np.empty((6, 8))
    for _ in range(rounds):
        for _ in range(_STEPS_A_ROUND):
            _slopes(c, columns, slope)
            for stage in range(3):
                ahead, weight = step if stage == 2 else step / 2, 2.0 if stage else 1.0
                for i in range(6):
                    for j in range(8):
                        trial[i, j] = columns[i, j] + ahead * slope[i, j]
                        total[i, j] = (total[i, j] if stage else 0.0) + weight * slope[i, j]
                _slopes(c, trial, slope)
            for i in range(6):
                for j in range(8):
                    columns[i, j] += step / 6 * (total[i, j] + slope[i, j])
        x1, y1, _, x2, y2, _ = columns[:, 0]
        if not max(abs(x1), abs(y1), abs(x2), abs(y2)) < c[23]:
            return growth * np.nan
        _orthonormalise(columns, growth)
    return growth


@njit(cache=True, nogil=True, forceinline=True)
def _slopes(c: Floats, v: Floats, out: Floats) -> None:
    """Apply the equations, which are linear between the rectifiers' and op-amps' corners.

    `c` is as in `kernel`. The eighth column is padding, which lets the compiler vectorise.
    """
    swing = c[23]
    coupled = c[20] * v[0, 0] - c[21] * v[3, 0]
    passing = 1.0 if abs(coupled) < swing else 0.0
    for first, at, sign in ((0, 0, 1.0), (3, 10, -c[22])):
        rectified = c[at + 7] * (v[first, 0] - c[at + 8])
        gain = c[at + 6] * c[at + 7] if 0 < rectified < swing else 0.0
        into_x = sign * c[at + 3]
        for j in range(8):
            x, y, z = v[first, j], v[first + 1, j], v[first + 2, j]
            pull = passing * into_x * (c[20] * v[0, j] - c[21] * v[3, j])
            out[first, j] = -(c[at] * x + c[at + 1] * y + c[at + 2] * z) - pull
            out[first + 1, j] = c[at + 4] * x + c[at + 5] * y
            out[first + 2, j] = gain * x - c[at + 9] * z
        out[first, 0] -= (1 - passing) * into_x * math.copysign(swing, coupled)
        out[first + 2, 0] += c[at + 6] * min(max(rectified, 0.0), swing) - gain * v[first, 0]


@njit(cache=True, nogil=True)
def _orthonormalise(columns: Floats, growth: Floats) -> None:
    for j in range(1, 7):
        for earlier in range(1, j):
            along = 0.0
            for i in range(6):
                along += columns[i, j] * columns[i, earlier]
            for i in range(6):
                columns[i, j] -= along * columns[i, earlier]
        length = 0.0
        for i in range(6):
            length += columns[i, j] ** 2
        length = math.sqrt(length)
        for i in range(6):
            columns[i, j] /= length
        growth[j - 1] += math.log(length)
