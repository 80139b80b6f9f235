"""Times the readers against each format's usual library, or fuzzes them (--fuzz)."""

import tempfile
import time
import traceback
import warnings
from collections import Counter
from functools import partial
from importlib import import_module
from pathlib import Path

import h5py
import numpy as np
from scipy.io import loadmat

from tests.benchmarks.timing import measure, parser, peer, print_table
from twinscope.daq import Capture, CaptureError, export, load
from twinscope.daq.stream import Channel, StreamInfo


def write_hdf5(path, signals):
    with h5py.File(path, "w") as file:
        file["signals"] = signals


def read_hdf5(path):
    with h5py.File(path) as file:
        return file["signals"][:]


def write_export(path, signals):
    info = StreamInfo(20e3, (Channel("x1"), Channel("x2")), "noise")
    export(Capture.from_signals(signals, info), path)


def write_scope(path, signals):
    table = np.c_[np.arange(signals.shape[1]) / 20e3, signals.T]
    np.savetxt(path, table, ["%.6e", "%.2e", "%.2e"], ",", header="TIME,CH1,CH2", comments="")


def compare(folder, samples):
    signals = np.random.default_rng(0).normal(size=(2, samples)).astype(np.float32)
    formats = {
        "export.npz": (write_export, lambda path: dict(np.load(path))),
        "export.mat": (write_export, loadmat),
        "array.npy": (np.save, np.load),
        "array.h5": (write_hdf5, read_hdf5),
    }
    if pandas := peer("pandas"):
        formats["export.csv"] = write_export, pandas.read_csv
        formats["scope.csv"] = write_scope, pandas.read_csv
    for name, (write, read) in formats.items():
        write(path := folder / name, signals)
        ours = measure(partial(lambda path: load(path).signals, path), repeats=5)
        theirs = measure(partial(read, path), repeats=5)
        assert ours.value.shape == signals.shape
        path.unlink()
        ratios = theirs.cpu_s / ours.cpu_s, theirs.wall_s / ours.wall_s
        yield samples, name, 1e3 * ours.cpu_s, 1e3 * theirs.cpu_s, *ratios


def fuzz(folder, count):
    from openpyxl import Workbook

    from tests.daq.importers.arrays.test_arrays import TREES, WRITERS, A, B, write_tdms
    from tests.daq.importers.damage import damaged
    from tests.daq.importers.text.test_makers import PAIRS
    from tests.daq.importers.waveforms.test_reader import CODES, isf, keysight, lecroy, tektronix

    sound = [(".csv", text.encode()) for text, _ in PAIRS.values()]
    for name, write in WRITERS.items():
        write(folder / name, TREES["vectors and time"][0])
    write_tdms(folder / "a.tdms", {"run": {"a": A, "b": B}}, wf_increment=1e-3)
    sound += [(".isf", isf(1, CODES[0])), (".bin", keysight()), (".trc", lecroy(1, CODES[0], 2))]
    sound += [(".wfm", tektronix(CODES))]
    book = Workbook()
    for row in zip(A, B, strict=True):
        book.active.append(row)
    book.save(folder / "a.xlsx")
    sound += [(path.suffix, path.read_bytes()) for path in sorted(folder.iterdir())]
    random, outcomes, slowest_s = np.random.default_rng(0), Counter(), 0.0
    warnings.simplefilter("error", RuntimeWarning)
    for number in range(count):
        suffix, data = sound[number % len(sound)]
        path = folder / f"damaged{suffix}"
        path.write_bytes(damaged(data, random))
        began = time.process_time()
        try:
            capture = load(path)
            assert capture.signals.shape == (len(capture.channel_names), capture.samples)
            outcomes["a capture"] += 1
        except CaptureError:
            outcomes["a clear error"] += 1
        except Exception as error:
            traceback.print_exc()
            outcomes[f"{suffix}: {error!r}"[:150]] += 1
        slowest_s = max(slowest_s, time.process_time() - began)
    print_table(f"Slowest: {slowest_s:.2f} s", ["Outcome", "Files"], outcomes.most_common())


def main():
    arguments = parser(__doc__)
    arguments.add_argument("--fuzz", type=int, metavar="FILES")
    options = arguments.parse_args()
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        if options.fuzz:
            fuzz(Path(folder), options.fuzz)
            return
        import_module("numba")  # As any analysis does. Without it, Arrow reads all but long files.
        sizes = [1000, 40_000] if options.quick else [1000, 40_000, 1_000_000, 10_000_000]
        print_table(
            "Reading two channels",
            ["Samples", "File", "CPU ms", "Peer's", "Ratio", "By the wall clock"],
            [row for rows in sizes for row in compare(Path(folder), rows)],
        )


if __name__ == "__main__":
    main()
