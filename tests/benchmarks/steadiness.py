"""How well successive readings of a steady bench agree: `python -m tests.benchmarks.steadiness`."""

from collections import Counter

import numpy as np

from tests.benchmarks.timing import parser, print_table
from twinscope.analysis import subspace_dimensions
from twinscope.daq.simulation.simulate import simulate
from twinscope.hardware.parts import STANDARD_RESISTORS_OHM
from twinscope.hardware.values import format_resistance

COLUMNS = (
    "reading",
    "agree %",
    "firm %",
    "joint",
    "its scatter",
    "joint covered %",
    "m = 2 covered %",
)


def readings(ohm, window, count, seed=0):
    signals = simulate(samples=window * count, resistance_ohm=ohm, seed=seed).signals
    return [subspace_dimensions(part) for part in np.split(signals, count, axis=1)]


def agreement(results):
    """An interval covers if it holds the mean of all the readings."""
    ((usual, times),) = Counter(result.dimensions for result in results).most_common(1)
    joint = np.array([result.joint_dimension for result in results])
    low, high = np.array([result.joint_interval for result in results]).T
    planar = [result.curve(1)[2] for result in results]
    mean = np.mean([fraction.value for fraction in planar])
    values = (
        usual,
        100 * times / len(results),
        100 * np.mean([channel.firm for result in results for channel in result.channels]),
        joint.mean(),
        joint.std(),
        100 * np.mean((low <= joint.mean()) & (joint.mean() <= high)),
        100 * np.mean([fraction.low <= mean <= fraction.high for fraction in planar]),
    )
    return dict(zip(COLUMNS, values, strict=True))


def main():
    count = 5 if parser(__doc__).parse_args().quick else 40
    for window in (10_000, 40_000):
        rows = [
            [format_resistance(ohm), *agreement(readings(ohm, window, count)).values()]
            for ohm in STANDARD_RESISTORS_OHM
        ]
        print_table(f"{count} windows of {window} samples", ["resistor", *COLUMNS], rows)


if __name__ == "__main__":
    main()
