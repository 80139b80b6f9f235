"""What all benchmarks share: the clock, the table, the --quick flag and optional peers."""

import argparse
import importlib
import time
from typing import Any, NamedTuple


class Timing(NamedTuple):
    cpu_s: float
    wall_s: float
    value: Any


def measure(work, *, repeats=3, budget_s=2.0):
    """Time `work()`: the best of `repeats` runs, or of fewer once `budget_s` of CPU is spent.

    CPU time counts every thread of this process. Compile beforehand, with a small input.
    """
    cpu, wall = [], []
    while len(cpu) < repeats and (not cpu or sum(cpu) < budget_s):
        cpu_start, wall_start = time.process_time(), time.perf_counter()
        value = work()
        cpu.append(time.process_time() - cpu_start)
        wall.append(time.perf_counter() - wall_start)
    # Windows counts CPU time in ticks of 16 ms, so a short run can read as zero.
    return Timing(min(cpu) or min(wall), min(wall), value)


def peer(module):
    """Import a package that we compare with, or return None if it is not installed."""
    try:
        return importlib.import_module(module)
    except ImportError:
        return None


def parser(description):
    """Start a benchmark's command line, which always has --quick."""
    arguments = argparse.ArgumentParser(description=description)
    arguments.add_argument("--quick", action="store_true", help="small inputs only")
    return arguments


def print_table(title, header, rows):
    """Print a Markdown table. Floats get three significant digits, and None a dash."""
    cells = [[_cell(value) for value in row] for row in [header, *rows]]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    cells.insert(1, ["-" * width for width in widths])
    print(f"\n{title}\n")
    for row in cells:
        print("|", " | ".join(map(str.ljust, row, widths)), "|", flush=True)


def _cell(value):
    if value is None:
        return "-"
    if isinstance(value, float):
        return f"{value:.0f}" if abs(value) >= 100 else f"{value:.3g}"
    return str(value)
