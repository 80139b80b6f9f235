"""Times each command as a user runs it: a new process, by the wall clock, once compiled."""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.benchmarks.timing import measure, parser, print_table
from twinscope.daq import export, save, simulate

CASES = [
    "analyze run.h5",
    "analyze run.h5 --method published",
    "analyze run.csv",
    "info run.h5",
    "export run.h5 --out {new}.csv",
    "changes run.h5",
    "chaos run.h5",
    "forecast run.h5",
    "report run.h5 --out {new}.html",
    "simulate --seconds {seconds} --out {new}.h5",
]
STEPS = "--ohms open,40k,20k,16k,12k,10k,8k,6k,5k,4k,2k,1k --seconds 5 --seed 1"
# A sweep's capture holds its readings, and the report takes the Lyapunov exponents from those.
TWELVE_STEPS = {"sweep": f"sweep --unpaced {STEPS}", "simulate": f"simulate {STEPS}"}


def twinscope(words, folder):
    program = shutil.which("twinscope", path=Path(sys.executable).parent)
    subprocess.run([program, *words], cwd=folder, check=True, capture_output=True)


def wall_s(command, folder, seconds=0):
    def run():
        with tempfile.TemporaryDirectory() as fresh:
            words = [w.format(new=Path(fresh, "new"), seconds=seconds) for w in command.split()]
            twinscope(words, folder)

    return measure(run).wall_s


def report_beside_analysis(making):
    with tempfile.TemporaryDirectory() as folder:
        twinscope([*making.split(), "--out", "run.h5"], folder)
        analysis_s = wall_s("analyze run.h5", folder)
        report_s = wall_s("report run.h5 --out {new}.html", folder)
    return analysis_s, report_s, report_s / analysis_s


def main():
    sizes = [40_000] if parser(__doc__).parse_args().quick else [40_000, 500_000, 5_000_000]
    columns = []
    for samples in sizes:
        with tempfile.TemporaryDirectory() as folder:
            capture = simulate(samples=samples, seed=samples)
            save(capture, Path(folder, "run.h5"))
            export(capture, Path(folder, "run.csv"))
            columns.append([wall_s(case, folder, capture.duration_s) for case in CASES])
    names = [case.split(" --out")[0].split(" --seconds")[0] for case in CASES]
    header = ["Command", *(f"2 × {samples:,}" for samples in sizes)]
    print_table("Seconds, best of three", header, list(zip(names, *columns, strict=True)))
    rows = [(name, *report_beside_analysis(making)) for name, making in TWELVE_STEPS.items()]
    print_table("Twelve steps of 5 s", ["Written by", "analyze", "report", "Ratio"], rows)
    print(f"\n--help: {wall_s('--help', '.'):.2f} s")


if __name__ == "__main__":
    main()
