"""ngspice beside the simulated bench at every selector setting, and the build guide's figures.

python -m tests.benchmarks.spice [--figures docs/images]
"""

import math
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from tests.benchmarks.timing import parser, print_table
from tests.hardware.measures import frequencies_hz, locked, ranges_v
from twinscope.charts.chart import channel_color
from twinscope.daq import lyapunov_from_equations, simulate
from twinscope.daq.simulation.spice import run_ngspice, simulate_in_spice
from twinscope.hardware.netlist import spice_netlist
from twinscope.hardware.parts import STANDARD_RESISTORS_OHM
from twinscope.hardware.values import format_resistance

_PORTRAITS_OHM = (math.inf, 14e3, 12e3, 4990.0, 1e3)


def compare(resistors_ohm, seconds):
    """Return (ngspice, bench) captures of equal length, by resistor."""
    return {
        ohm: (
            simulate_in_spice(seconds=seconds, resistance_ohm=ohm),
            simulate(samples=round(seconds * 20e3), resistance_ohm=ohm, seed=0, digitizer=None),
        )
        for ohm in resistors_ohm
    }


def print_comparison(runs):
    rows = [
        (
            format_resistance(ohm),
            *("{:.0f} / {:.0f}".format(*frequencies_hz(run)) for run in pair),
            *("{:.2f} / {:.2f}".format(*ranges_v(run)) for run in pair),
            " / ".join("yes" if locked(run) else "no" for run in pair),
            lyapunov_from_equations(resistance_ohm=ohm, seconds=10),
        )
        for ohm, pair in runs.items()
    ]
    header = ("Rsel", "Hz, ngspice", "Hz, bench", "V, ngspice", "V, bench", "Locked", "Exponent /s")
    print_table("Frequency and range of x1 / x2", header, rows)
    for measure in (frequencies_hz, ranges_v):
        worst = max(np.abs(measure(a) / measure(b) - 1).max() for a, b in runs.values())
        print(f"Largest difference in {measure.__name__}: {worst:.1%}")


def comparison_figure(runs):
    figure = Figure(figsize=(9, 6.4), layout="constrained")
    above, below = figure.subfigures(2, height_ratios=(3, 2))
    portraits = above.subplots(2, len(_PORTRAITS_OHM), sharex=True, sharey=True)
    for column, ohm in zip(portraits.T, _PORTRAITS_OHM, strict=True):
        column[0].set_title(format_resistance(ohm))
        column[1].set_xlabel("x1 (V)")
        for axes, run in zip(column, runs[ohm], strict=True):
            axes.plot(*run.signals[:, :8000], ".", color="0.15", markersize=1, markeredgewidth=0)
    for axes, name in zip(portraits[:, 0], ("ngspice", "Simulated bench"), strict=True):
        axes.set_ylabel(f"{name}\nx2 (V)")
    names = [format_resistance(ohm) for ohm in runs]
    measures = {"Mean frequency (Hz)": frequencies_hz, "Range (V)": ranges_v}
    for axes, (label, measure) in zip(below.subplots(1, 2), measures.items(), strict=True):
        spice, bench = np.array(
            [[measure(run) for run in pair] for pair in runs.values()]
        ).T.swapaxes(0, 1)
        for channel in range(2):
            color, name = channel_color(channel), f"x{channel + 1}"
            axes.plot(names, bench[channel], color=color, label=f"{name}, bench")
            axes.plot(
                names, spice[channel], "o", color=color, fillstyle="none", label=f"{name}, ngspice"
            )
        axes.set(xlabel="Coupling resistor", ylabel=label)
        axes.tick_params(axis="x", labelsize=8)
    below.axes[0].legend(fontsize="small", ncols=2)
    below.axes[1].set_ylim(6, 7.6)
    return figure


def traces_figure():
    waves = run_ngspice(spice_netlist(resistance_ohm=math.inf, seconds=0.2))
    figure = Figure(figsize=(9, 4), layout="constrained")
    axes = figure.subplot_mosaic("xp;yp;zp", width_ratios=(3, 2))
    time_ms = (waves["time"] - waves["time"][0]) * 1e3
    shown = time_ms < 20
    for name in "xyz":
        axes[name].plot(time_ms[shown], waves[f"v({name}1)"][shown], color=channel_color(0))
        axes[name].set(ylabel=f"{name}1 (V)", xlim=(0, 20))
        axes[name].tick_params(labelbottom=name == "z")
    axes["z"].set_xlabel("Time (ms)")
    axes["p"].plot(waves["v(x1)"], waves["v(y1)"], color=channel_color(0), linewidth=0.3)
    axes["p"].set(xlabel="x1 (V)", ylabel="y1 (V)")
    return figure


def main():
    options = parser("Compare ngspice with the simulated bench.")
    options.add_argument("--figures", type=Path, help="a folder for spice.png and traces.png")
    asked = options.parse_args()
    runs = compare(STANDARD_RESISTORS_OHM, seconds=0.1 if asked.quick else 1.0)
    print_comparison(runs)
    if asked.figures:
        comparison_figure(runs).savefig(asked.figures / "spice.png", dpi=100)
        traces_figure().savefig(asked.figures / "traces.png", dpi=100)


if __name__ == "__main__":
    main()
