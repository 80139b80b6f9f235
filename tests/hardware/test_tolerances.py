import numpy as np

from tests.benchmarks.tolerances import Outcome, examine, random_board
from twinscope.hardware.board import Board


def test_the_design_is_chaotic_and_locks_from_12k():
    assert examine(Board()) == Outcome(True, 12e3, True)


def test_one_periodic_oscillator_is_noticed():
    assert not examine(Board({"R206": 140e3})).both_chaotic


def test_boards_of_one_percent_parts_are_chaotic_and_lock_near_12k():
    random = np.random.default_rng(1)
    outcomes = [examine(random_board(random)) for _ in range(12)]
    assert sum(outcome.both_chaotic for outcome in outcomes) >= 10
    assert {outcome.locks_from_ohm for outcome in outcomes} <= {14e3, 12e3, 10e3}
