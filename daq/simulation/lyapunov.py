"""Lyapunov exponents from a system's equations rather than from data (Benettin et al. 1980)."""

import numpy as np

from .flow import Flow
from .kernel import Floats
from .simulate import checked_couplings
from .systems import BoardLike, find_system


def lyapunov_spectrum(
    *, resistance_ohm: float, board: BoardLike = None, seconds: float = 4.0, seed: int = 0
) -> Floats:
    """Return the circuit's six exponents, per second, largest first.

    They come from the equations of `board`, by default the design's, averaged over `seconds`.
    With 4 s each is good to about 20 per second.

    Raises:
        ValueError: A setting is out of range, or the circuit diverged (`DivergenceError`).
    """
    flow = Flow(find_system("circuit", board), resistance_ohm, np.random.default_rng(seed))
    return np.sort(flow.growth_per_s(np.eye(6, 7), seconds, aligning_s=0.05))[::-1]


def lyapunov_from_equations(
    system: str = "circuit",
    *,
    resistance_ohm: float | None = None,
    strength: float | None = None,
    seconds: float = 4.0,
    seed: int = 0,
    board: BoardLike = None,
) -> float:
    """Return the largest exponent of any of the systems, per second.

    It is positive on chaos, near zero on a limit cycle and negative at rest. The arguments are
    those of `simulate`; `seconds` is how long to average over.
    """
    model = find_system(system, board)
    coupling, *others = checked_couplings(model, resistance_ohm, strength)
    if others:
        raise ValueError("Give one coupling, not a list.")
    flow = Flow(model, coupling, np.random.default_rng(seed))
    direction = np.array([[1.0, 1.0, 1.0, -0.5, 0.5, 0.5, 0.0]])
    return float(flow.growth_per_s(direction, seconds, aligning_s=0.25)[0])


def kaplan_yorke_dimension(exponents: Floats) -> float:
    """Return where the running sum of the exponents, largest first, falls to zero."""
    sums = np.cumsum(exponents)
    whole = int(np.count_nonzero(sums >= 0))
    return whole + float(sums[whole - 1] / -exponents[whole]) if 0 < whole < len(sums) else whole
