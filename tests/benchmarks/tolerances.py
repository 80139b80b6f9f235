"""How many boards built from real parts will be chaotic, and where they will lock.

python -m tests.benchmarks.tolerances [--quick]
"""

import math
from collections import Counter
from dataclasses import dataclass

import numpy as np

from tests.benchmarks.timing import parser
from tests.hardware.measures import locked
from twinscope.daq import lyapunov_from_equations, simulate
from twinscope.daq.simulation.systems import DivergenceError
from twinscope.hardware.board import NOMINAL_VALUES, Board
from twinscope.hardware.parts import CORE_PARTS, STANDARD_RESISTORS_OHM
from twinscope.hardware.parts_list import specification
from twinscope.hardware.values import format_resistance

# The design's oscillators give 400 and 600 /s. Over 0.5 s, a limit cycle gives under 10 /s.
CHAOTIC_ABOVE_PER_S = 100
_SECONDS = 0.5


@dataclass(frozen=True)
class Outcome:
    both_chaotic: bool
    locks_from_ohm: float | None
    """The weakest setting from which every stronger one is locked too."""
    chaotic_when_locked: bool


def random_board(random, capacitor_tolerance=None):
    """Draw each value uniformly within its tolerance."""
    changes = {}
    for part in CORE_PARTS:
        if part.kind in ("resistor", "capacitor"):
            tolerance = specification(part).tolerance
            if part.kind == "capacitor" and capacitor_tolerance is not None:
                tolerance = capacitor_tolerance
            error = random.uniform(-tolerance, tolerance)
            changes[part.reference] = NOMINAL_VALUES[part.reference] * (1 + error)
    return Board(changes)


def examine(board):
    both_chaotic = all(_chaotic(_two_of(board, number), math.inf) for number in "12")
    locks_from_ohm = None
    for ohm in reversed(STANDARD_RESISTORS_OHM):
        if not locked(
            simulate(samples=round(_SECONDS * 20e3), resistance_ohm=ohm, seed=0, board=board)
        ):
            break
        locks_from_ohm = ohm
    return Outcome(
        both_chaotic, locks_from_ohm, locks_from_ohm is not None and _chaotic(board, locks_from_ohm)
    )


def _chaotic(board, ohm):
    exponent = lyapunov_from_equations(resistance_ohm=ohm, board=board, seconds=_SECONDS)
    return exponent > CHAOTIC_ABOVE_PER_S


def _two_of(board, number):
    """Copy one oscillator over the other, so that the largest exponent is that one's own."""
    copied = (name for name in NOMINAL_VALUES if name[1] in "12")
    return Board({name: board[name[0] + number + name[2:]] for name in copied})


def main(boards):
    for capacitor_tolerance in (0.01, 0.05):
        random, outcomes = np.random.default_rng(0), []
        for _ in range(boards):
            try:
                outcomes.append(examine(random_board(random, capacitor_tolerance)))
            except DivergenceError:
                continue
        counts = {
            "saturated": boards - len(outcomes),
            "both chaotic uncoupled": sum(outcome.both_chaotic for outcome in outcomes),
            "chaotic where they lock": sum(outcome.chaotic_when_locked for outcome in outcomes),
        }
        locking = Counter(outcome.locks_from_ohm or 0 for outcome in outcomes)
        for ohm, count in sorted(locking.items(), reverse=True):
            counts[f"lock from {format_resistance(ohm)}" if ohm else "never lock"] = count
        print(f"{boards} boards, 1% resistors, {capacitor_tolerance:.0%} capacitors")
        for name, count in counts.items():
            print(f"  {name:26}{count:5}{count / boards:8.1%}")


if __name__ == "__main__":
    main(20 if parser("Simulate boards of random parts.").parse_args().quick else 500)
