"""Real processes that are killed, signalled or out of space. The long runs are benchmarks."""

import math
import random
import signal
import sys
from contextlib import contextmanager

import pytest

from tests.benchmarks import safety
from tests.commands import run
from tests.daq.storage.runs import names, wait_until
from twinscope.daq import load

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals and limits")


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    return safety.counting_source(tmp_path_factory.mktemp("source"))


@contextmanager
def recording(folder, source, *arguments, **options):
    command = ("record", "--source", source, "--out", folder / "run.h5", *arguments)
    with safety.twinscope(*command, **options) as process:
        try:
            yield process
        finally:
            process.kill()


@pytest.mark.parametrize("moment", ["recording", "finishing", "recovering"])
def test_a_killed_recording_opens_in_h5py_and_recovers(tmp_path, source, moment):
    safety.kill_once(tmp_path, source, moment, random.Random(0), longest_s=0.5)
    assert load(tmp_path / "run.h5").ending.status in ("interrupted", "stopped")


@posix_only
@pytest.mark.parametrize(("name", "reason"), [("SIGINT", "Ctrl-C"), ("SIGTERM", "SIGTERM")])
def test_recover_leaves_another_process_alone_and_a_signal_finishes_its_file(
    tmp_path, source, name, reason
):
    partial = tmp_path / "run.partial.h5"
    with recording(tmp_path, source) as process:
        wait_until(lambda: partial.exists() and partial.stat().st_size and load(partial).samples)
        assert "left alone" in run("recover", tmp_path).out
        seen = load(partial).samples
        process.send_signal(getattr(signal, name))
        assert "Traceback" not in process.communicate(timeout=120)[1]
    capture = load(tmp_path / "run.h5")
    assert (names(tmp_path), capture.ending.status) == (["run.h5"], "stopped")
    assert reason in capture.ending.reason
    assert capture.samples >= seen
    safety.assert_in_order(capture)


@posix_only
def test_a_file_that_cannot_grow_ends_with_its_samples_and_the_reason(tmp_path, source):
    import resource

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (2_000_000, 2_000_000))

    with recording(tmp_path, source, "--unpaced", preexec_fn=limit) as process:
        message = process.communicate(timeout=120)[1]
    capture = load(tmp_path / "run.h5")
    assert (process.returncode, names(tmp_path)) == (1, ["run.h5"])
    assert "largest size" in capture.ending.reason
    assert message.endswith(f"twinscope: {capture.ending.reason}\n")
    assert capture.samples > 190_000
    safety.assert_in_order(capture)


def test_an_unpaced_recording_has_every_sample_in_order(tmp_path):
    assert safety.endure(tmp_path / "run.h5", 120)["samples in order, each channel"] == "2,400,000"


def test_two_megasamples_a_second_are_all_recorded_beside_live_analysis(tmp_path):
    figures = safety.keep_up(tmp_path / "run.h5", 1, buffer_s=math.inf)
    assert (figures["samples, each channel"], figures["gaps"]) == (1_000_000, 0)
