"""Runs the op-amp-level netlist in ngspice: a slow, independent check on the simulated bench."""

import re
import shutil
import subprocess
import tempfile
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ...hardware.netlist import TRANSIENT_S, spice_netlist
from ...hardware.parts import DEFAULT_RESISTOR_OHM
from ..storage.capture import Capture
from ..stream import Channel, StreamInfo
from ..timeline import Segment
from .systems import BoardLike, Circuit, as_board, check_resistance

_RATE_HZ = 20e3
_MOST_SECONDS = 30


def simulate_in_spice(
    *, seconds: float, resistance_ohm: float = DEFAULT_RESISTOR_OHM, board: BoardLike = None
) -> Capture:
    """Return the voltages at the two output sockets, at 20 kS/s and with no digitiser."""
    from scipy.interpolate import CubicSpline

    check_resistance(resistance_ohm)
    if not 0.001 <= seconds <= _MOST_SECONDS:
        raise ValueError(f"A SPICE run lasts from 0.001 to {_MOST_SECONDS} s, not {seconds:g} s.")
    circuit = Circuit(as_board(board))
    waves = run_ngspice(spice_netlist(circuit.board, resistance_ohm, seconds))
    times_s = TRANSIENT_S + np.arange(1, round(seconds * _RATE_HZ) + 1) / _RATE_HZ
    outputs = CubicSpline(waves["time"], np.stack([waves["v(out1)"], waves["v(out2)"]]), axis=1)
    channels = (Channel("x1"), Channel("x2"))
    info = StreamInfo(_RATE_HZ, channels, "Circuit pair in ngspice", True, circuit.settings)
    segment = Segment(0, len(times_s), resistance_ohm=resistance_ohm)
    return Capture.from_signals(outputs(times_s).astype(np.float32), info, segments=[segment])


def run_ngspice(netlist: str) -> dict[str, NDArray[np.float64]]:
    """Return the saved waveforms by name ("time", "v(x1)"), at ngspice's own uneven steps."""
    program = shutil.which("ngspice_con") or shutil.which("ngspice")  # Windows' console build.
    if program is None:
        raise OSError("ngspice was not found. Install it and put it on the PATH.")
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "run.cir").write_text(netlist, encoding="ascii")
        command = [program, "--no-spiceinit", "--batch", "--rawfile", "run.raw", "run.cir"]
        done = subprocess.run(command, cwd=folder, capture_output=True, check=False)
        raw = Path(folder, "run.raw")
        if done.returncode or not raw.exists():
            complaint = " ".join(done.stderr.decode(errors="replace").split())
            raise OSError(f"ngspice failed: {complaint[-300:]}")
        header, _, values = raw.read_bytes().partition(b"Binary:\n")
    names = re.findall(r"^\t\d+\t(\S+)", header.decode(errors="replace"), re.MULTILINE)
    return dict(zip(names, np.frombuffer(values).reshape(-1, len(names)).T, strict=True))
