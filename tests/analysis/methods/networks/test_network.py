from itertools import combinations

import numpy as np

from tests import signals as known
from twinscope.analysis import describe, network_synchrony, synchrony
from twinscope.daq import simulate_network


def test_each_pair_has_the_state_that_it_has_alone_whatever_the_gaps():
    links = "1:2,2:1,2:3,3:2,4:5,5:4"
    signals = simulate_network(links, samples=12_000, strength=0.2, seed=2).signals.copy()
    signals[0, 2000:2100] = signals[2, 9000:9500] = signals[3, 50::301] = np.nan
    description = describe(signals)
    found = network_synchrony(description)
    assert found.groups == ((0, 1, 2), (3, 4))
    for pair in combinations(range(5), 2):
        assert found.state(*pair) == synchrony(description.select(*pair)).state


def test_a_late_copy_without_a_rhythm_is_found_among_many():
    lorenz = known.flow("lorenz", 40_000)
    signals = [lorenz[first : first + 8000] for first in (0, 10_000, 20_000, 30_000, 700)]
    found = network_synchrony(signals)
    assert (found.groups, found.state(0, 4)) == (((0, 4),), "lag")
