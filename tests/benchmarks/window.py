"""The window's start-up times, and its frames, readings and memory while it records.

    python -m tests.benchmarks.window [--minutes N] [--first-start] [--hour]

Each start is `twinscope gui` in a new process, timed from before Python starts. It draws on the
display if there is one, and else offscreen. A frame is one painting of new samples. While it
records, the knob is turned slowly.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

_STARTS = 3
_ROWS = 6
_LAUNCHED = "TWINSCOPE_BENCHMARK_LAUNCHED"


class Probe:
    """Watches a window from inside its process, and prints what it saw as JSON."""

    def __init__(self, window, seconds):
        from PyQt5.QtCore import QTimer

        self.window, self.seconds = window, seconds
        self.seen = {"longest_pause_s": 0.0, "rows": []}
        self.frames = []
        self.painted = self.row = None
        self.looked = time.perf_counter()
        plot = window.panel.portrait.plot
        self.paint, plot.paintEvent = plot.paintEvent, self.count_frame
        self.timer = QTimer(timeout=self.look)
        self.timer.start(20)

    def note(self, event):
        self.seen.setdefault(event, time.time() - float(os.environ[_LAUNCHED]))

    def count_frame(self, event):
        self.paint(event)
        if self.window.panel.portrait.chart is not self.painted:
            self.painted = self.window.panel.portrait.chart
            self.frames.append(time.perf_counter())
            self.note("trace_s")

    def look(self):
        now, bench = time.perf_counter(), self.window.bench
        if "window_s" in self.seen and "reading_s" not in self.seen:
            self.seen["longest_pause_s"] = max(self.seen["longest_pause_s"], now - self.looked)
        self.looked = now
        self.note("window_s")
        if self.window.panel.reading is None:
            return
        if self.row is not None:  # To and fro in a minute, so that the curves keep growing.
            share = abs(2 * (now / 60 % 1) - 1)
            self.window.live.coupling.knob.setValue(round(90 + 170 * share))
        self.note("reading_s")
        self.seen.setdefault("cpu_s", time.process_time())
        if self.seconds and self.row is None:
            bench.record()
            self.begin_row()
        elif self.seconds and now - self.row[0] >= self.seconds / _ROWS:
            self.end_row()
        if not self.seconds or len(self.seen["rows"]) == _ROWS:
            self.timer.stop()
            self.seen["gaps"] = bench.status.gaps
            print(json.dumps(self.seen))
            self.window.shut_down("The benchmark is over.")
            self.window.close()
            from PyQt5.QtWidgets import QApplication

            QApplication.exit()

    def begin_row(self):
        self.frames.clear()
        readings = self.window.bench.live.reading_count
        self.row = (time.perf_counter(), time.thread_time(), time.process_time(), readings)

    def end_row(self):
        import numpy as np
        import psutil

        began, own_cpu_s, cpu_s, readings = self.row
        length_s, frames = time.perf_counter() - began, len(self.frames)
        self.seen["rows"].append(
            {
                "safe on disk (s)": self.window.bench.recording.safe_s,
                "frames/s": frames / length_s,
                "99% gap (ms)": 1e3 * np.percentile(np.diff(self.frames), 99) if frames > 1 else 0,
                "CPU a frame (ms)": 1e3 * (time.thread_time() - own_cpu_s) / max(frames, 1),
                "readings/s": (self.window.bench.live.reading_count - readings) / length_s,
                "cores": (time.process_time() - cpu_s) / length_s,
                "memory (MB)": psutil.Process().memory_info().rss / 1e6,
            }
        )
        self.begin_row()


def _be_watched(seconds):
    from twinscope.cli import startup
    from twinscope.cli.app import main

    finish, probes = startup.finish, []

    def finish_and_watch(**how):
        """Import the window no sooner than the command does."""
        finish(**how)
        from twinscope.gui import app

        open_window = app.open_window

        def open_watched(*arguments):
            window = open_window(*arguments)
            probes.append(Probe(window, seconds))
            return window

        app.open_window = open_watched

    startup.finish = finish_and_watch
    sys.argv[1:] = ["gui"]
    main()


def watch(seconds=0.0, *, compiled=True):
    """Start the window, let it record for `seconds` after its first reading, and report."""
    with tempfile.TemporaryDirectory() as folder:
        environment = os.environ | {"TWINSCOPE_HOME": folder, _LAUNCHED: str(time.time())}
        if sys.platform == "linux" and "DISPLAY" not in environment:
            environment["QT_QPA_PLATFORM"] = "offscreen"
        if not compiled:
            environment["NUMBA_CACHE_DIR"] = str(Path(folder, "kernels"))
        command = [sys.executable, "-m", "tests.benchmarks.window", "--watched", str(seconds)]
        root = Path(__file__).parents[2]
        ended = subprocess.run(command, env=environment, cwd=root, capture_output=True, text=True)
    if ended.returncode:
        raise RuntimeError(f"The window ended with status {ended.returncode}: {ended.stderr}")
    return json.loads(ended.stdout)


def open_an_hour():
    """Time the stored view on an hour's capture, in a window that has analysed before."""
    import numpy as np
    import psutil

    from tests.gui.driving import wait
    from twinscope.daq import save, simulate
    from twinscope.daq.storage.capture import Capture
    from twinscope.daq.timeline import Segment
    from twinscope.gui import app

    short = simulate(samples=600_000, seed=1)
    signals = short.signals

    def read(start, stop):
        return signals[:, np.arange(start, stop) % short.samples]

    with tempfile.TemporaryDirectory() as folder:
        os.environ["TWINSCOPE_HOME"] = folder
        if sys.platform == "linux" and "DISPLAY" not in os.environ:
            os.environ["QT_QPA_PLATFORM"] = "offscreen"
        hour = Capture(None, short.info, (Segment(0, 72_000_000),), read)
        paths = [save(one, Path(folder, f"{one.samples}.h5")) for one in (short, hour)]
        _qt = app.application()
        window = app.open_window(paths[0])
        wait(lambda: window.panel.reading and window.stored.overview.chart)
        memory, began = psutil.Process().memory_info().rss, time.perf_counter()
        window.open([paths[1]])
        wait(lambda: window.stored.overview.chart)
        drawn_s = time.perf_counter() - began
        wait(lambda: window.stored.reading)
        read_s = time.perf_counter() - began
        wait(lambda: not window.stored.overview.worker.busy)
        print(
            f"An hour's capture: envelope after {drawn_s:.2f} s, reading after {read_s:.2f} s, "
            f"peaks after {time.perf_counter() - began:.2f} s, "
            f"{(psutil.Process().memory_info().rss - memory) / 1e6:+.0f} MB"
        )
        window.shut_down("")


def _print_start(name, starts):
    window, trace, reading, cpu, pause = (
        statistics.median(start[key] for start in starts)
        for key in ("window_s", "trace_s", "reading_s", "cpu_s", "longest_pause_s")
    )
    print(
        f"{name}: window {window:.2f} s, first trace {trace:.2f} s, first reading {reading:.2f} s "
        f"({cpu:.2f} s of CPU), longest pause {pause:.2f} s"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--minutes", type=float, default=0.5, help="how long to record")
    parser.add_argument("--first-start", action="store_true", help="also with nothing compiled")
    parser.add_argument("--hour", action="store_true", help="also open an hour's capture (0.6 GB)")
    parser.add_argument("--watched", type=float, help=argparse.SUPPRESS)
    asked = parser.parse_args()
    if asked.watched is not None:
        _be_watched(asked.watched)
    watch()  # Compiles, if need be.
    _print_start(f"Start (median of {_STARTS})", [watch() for _ in range(_STARTS)])
    if asked.first_start:
        _print_start("First start ever", [watch(compiled=False)])
    if asked.hour:
        open_an_hour()
    if asked.minutes:
        run = watch(60 * asked.minutes)
        print("  ".join(run["rows"][0]))
        for row in run["rows"]:
            print("  ".join(f"{value:>{len(name)}.1f}" for name, value in row.items()))
        print(f"Gaps in the recording: {run['gaps']}")


if __name__ == "__main__":
    main()
