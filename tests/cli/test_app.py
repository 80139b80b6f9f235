import os
import signal
import subprocess
import sys

import pytest

import twinscope.analysis
import twinscope.daq
from twinscope.analysis.methods.threads import thread_count

PROGRAM = [sys.executable, "-c", "from twinscope.cli.app import main; main()"]


def test_help_imports_no_numerical_library_and_survives_a_windows_code_page():
    environment = os.environ | {"PYTHONIOENCODING": "cp1252", "PYTHONPROFILEIMPORTTIME": "1"}
    done = subprocess.run([*PROGRAM, "monitor", "--help"], capture_output=True, env=environment)
    assert (done.returncode, b"--threshold" in done.stdout) == (0, True)
    assert b"typer" in done.stderr
    assert b"numpy" not in done.stderr


def test_analyze_loads_no_library_that_it_does_not_use_and_leaves_python_in_order(tmp_path):
    path = twinscope.daq.save(twinscope.daq.simulate(samples=5000, seed=1), tmp_path / "run.h5")
    script = """
import gc, sys
from twinscope.cli.app import main
try:
    main()
finally:
    unused = {"scipy.fft", "scipy.linalg", "scipy.special", "matplotlib", "pyarrow", "PyQt5"}
    print(unused & set(sys.modules), gc.isenabled())
    import scipy.linalg
"""
    done = subprocess.run([sys.executable, "-c", script, "analyze", path], capture_output=True)
    assert (done.returncode, done.stdout.splitlines()[-1]) == (0, b"set() True")


@pytest.mark.skipif(sys.platform != "linux", reason="other systems always have a display")
def test_with_no_display_the_bare_command_says_so_and_monitors_until_ctrl_c():
    displays = ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")
    environment = {name: value for name, value in os.environ.items() if name not in displays}
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "encoding": "utf-8"}
    with subprocess.Popen(PROGRAM, env=environment, **pipes) as program:
        heading, row = program.stdout.readline(), program.stdout.readline()
        program.send_signal(signal.SIGINT)
        _, messages = program.communicate(timeout=60)
    assert ("Dimensions" in heading, "20k" in row, "no display" in messages) == (True, True, True)
    assert program.returncode == 0


@pytest.mark.parametrize("package", [twinscope.analysis, twinscope.daq])
def test_every_public_name_loads_and_is_documented(package):
    assert [name for name in package.__all__ if not getattr(package, name).__doc__] == []


@pytest.mark.skipif(thread_count() < 2, reason="with one core nothing is compiled in parallel")
def test_on_a_first_start_a_second_process_compiles_the_search(tmp_path):
    script = """
import numpy as np
from twinscope.cli import startup
startup.begin()
startup.finish(with_kernels=True)
from numba.core import event
from twinscope.analysis.methods.search.neighbors import k_nearest
with event.install_recorder("numba:compile") as compiled:
    found, _ = k_nearest(np.arange(2000.0).reshape(-1, 4) ** 2, 3, theiler=1, queries=[0])
print(found.tolist(), len(compiled.buffer))
"""
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, env=environment)
    assert (done.stdout.strip(), done.stderr) == (b"[[2, 3, 4]] 0", b"")
