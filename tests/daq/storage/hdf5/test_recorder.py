import errno
import math
import subprocess
import sys
import threading
import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from tests.daq.storage.runs import FINISHED, INFO, counting, names, recorded, running, wait_until
from twinscope.daq import Capture, CaptureError, recover, save
from twinscope.daq.storage.files.paths import check_new_file
from twinscope.daq.storage.hdf5 import journal
from twinscope.daq.storage.hdf5 import recorder as recorder_module
from twinscope.daq.storage.hdf5.reader import open_capture
from twinscope.daq.storage.hdf5.recorder import Recorder
from twinscope.daq.timeline import Ending, Note, Segment, StoredReading


def test_everything_handed_over_comes_back(tmp_path):
    note = Note(1500, "R = 4,7 kΩ; 混沌 🌀\n" * 20_000)
    reading = StoredReading(0, 900, {"delays": None}, {"dimensions": [3, None], "x": np.float32(2)})
    recorder = Recorder(tmp_path / "run.h5", INFO)
    recorder.begin_segment(Segment(0, 0, "start", resistance_ohm=math.inf))
    recorder.write(counting(0, 1000))
    recorder.begin_segment(Segment(0, 0, "coupling", resistance_ohm=4700.0, settle_samples=300))
    recorder.write(counting(1000, 1500))
    recorder.note(note)
    recorder.reading(reading)
    recorder.begin_segment(Segment(0, 0, "gap", strength=0.05, skipped_samples=77))
    recorder.write(counting(1500, 40_000))
    path = recorder.close(Ending("failed", "Unplugged."))

    capture = open_capture(path)
    assert names(tmp_path) == ["run.h5"]
    assert_array_equal(capture.signals, counting(0, 40_000))
    assert capture.segments == (
        Segment(0, 1000, "start", math.inf),
        Segment(1000, 1500, "coupling", 4700.0, settle_samples=300),
        Segment(1500, 40_000, "gap", strength=0.05, skipped_samples=77),
    )
    assert (capture.info, capture.notes, capture.readings) == (INFO, (note,), (reading,))
    assert capture.ending == Ending("failed", "Unplugged.")
    assert capture.started.tzinfo is not None
    assert recorder.safe_samples == recorder.samples == 40_000
    assert recorder.close(FINISHED) == path


def test_a_segment_without_samples_is_not_stored(tmp_path):
    recorder = running(tmp_path / "run.h5", 10)
    recorder.begin_segment(Segment(0, 0, "coupling", resistance_ohm=2e3))
    segments = open_capture(recorder.close(FINISHED)).segments
    assert segments == (Segment(0, 10),)


def test_characters_that_hdf5_cannot_hold_do_not_end_the_run(tmp_path):
    recorder = running(tmp_path / "run.h5", 10)
    recorder.note(Note(0, "a\0b\udcffc"))
    assert open_capture(recorder.close(FINISHED)).notes[0].text == "a\ufffdb\ufffdc"


def test_a_recording_without_samples_is_an_empty_capture(tmp_path):
    capture = open_capture(Recorder(tmp_path / "run.h5", INFO).close(FINISHED))
    assert (capture.signals.shape, capture.segments) == ((2, 0), ())
    assert capture.overview().low.shape == (2, 0)


def test_wrong_use_is_refused_and_spoils_nothing(tmp_path):
    recorder = running(tmp_path / "run.h5", 10)
    with pytest.raises(ValueError, match=r"shape \(2, samples\)"):
        recorder.write(counting(10, 20).T)
    path = recorder.close(FINISHED)
    with pytest.raises(ValueError, match="closed"):
        recorder.write(counting(10, 20))
    assert open_capture(path).samples == 10


def test_a_stalled_disk_shows_as_backlog_and_then_as_a_full_queue(tmp_path, disk, monkeypatch):
    monkeypatch.setattr(recorder_module, "QUEUE_BYTES", 8000)
    recorder = running(tmp_path / "run.h5", 1000)
    disk.ready.clear()
    buffer = counting(1000, 2000)
    recorder.write(buffer)
    buffer[:] = 0
    wait_until(lambda: recorder.wait_for_room(0) and recorder.backlog_s > 0.3)
    recorder.write(counting(2000, 4000))
    assert (recorder.wait_for_room(0), recorder.safe_samples) == (False, 1000)
    disk.ready.set()
    assert recorder.wait_for_room(60)
    assert_array_equal(open_capture(recorder.close(FINISHED)).signals, counting(0, 4000))
    assert recorder.backlog_s == 0


def test_memory_does_not_grow_with_samples_gaps_or_readings(tmp_path):
    recorder = Recorder(tmp_path / "run.h5", INFO)

    def record_a_while():
        for _ in range(200):
            recorder.begin_segment(Segment(0, 0, "gap", skipped_samples=3))
            recorder.write(np.zeros((2, 1000), np.float32))
            recorder.reading(StoredReading(0, 1, {}, {"text": "x" * 1000}))
        wait_until(lambda: recorder.backlog_s == 0)
        return tracemalloc.get_traced_memory()[0]

    tracemalloc.start()
    try:
        held = [record_a_while() for _ in range(6)]
    finally:
        tracemalloc.stop()
    recorder.close(FINISHED)
    assert min(held[3:]) < max(held[:3]) + 50_000


@pytest.mark.parametrize("room", [400_000, 1_000_000, 1_130_000, 3_000_000])
def test_a_full_disk_keeps_what_fits_and_the_reason(tmp_path, disk, room):
    disk.room = room
    recorder = Recorder(tmp_path / "run.h5", INFO)
    recorder.write(counting(0, 1_000_000))
    wait_until(lambda: recorder.error)
    recorder.write(counting(0, 1000))
    capture = open_capture(recorder.close(FINISHED))
    assert names(tmp_path) == ["run.h5"]
    assert capture.ending.status == "failed"
    assert "disk is full" in capture.ending.reason
    assert capture.samples == recorder.safe_samples > (0.9 * room - 300_000) / 8
    assert_array_equal(capture.signals, counting(0, capture.samples))


def test_a_disk_that_is_full_for_a_moment_loses_nothing(tmp_path, monkeypatch):
    recorder = running(tmp_path / "run.h5", 1500)
    faults = [OSError(errno.ENOSPC, "full")]

    def sync(file):
        if faults:
            raise faults.pop()

    monkeypatch.setattr(journal, "sync", sync)
    recorder.begin_segment(Segment(0, 0, "gap", skipped_samples=9))
    recorder.write(counting(1500, 50_000))
    capture = open_capture(recorder.close(FINISHED))
    assert (faults, capture.ending, len(capture.segments)) == ([], FINISHED, 2)
    assert_array_equal(capture.signals, counting(0, 50_000))


def test_a_disk_that_fails_for_good_says_where_the_samples_are(tmp_path, monkeypatch):
    def fail(*_):
        raise OSError(errno.EIO, "Input/output error")

    recorder = running(tmp_path / "run.h5", 1000)
    with monkeypatch.context() as patch:
        patch.setattr(journal, "write_at", fail)
        recorder.write(counting(1000, 2000))
        with pytest.raises(CaptureError, match=r"Input/output.*run\.partial\.h5.*recover"):
            recorder.close(FINISHED)
    recover(tmp_path)
    assert_array_equal(open_capture(tmp_path / "run.h5").signals, counting(0, 1000))


def test_a_name_taken_during_the_run_is_not_overwritten(tmp_path):
    recorder = running(tmp_path / "run.h5", 10)
    for name in ("run.h5", "run-2.h5"):
        (tmp_path / name).write_bytes(b"theirs")
    assert recorder.close(FINISHED) == tmp_path / "run-3.h5"
    assert (tmp_path / "run.h5").read_bytes() == (tmp_path / "run-2.h5").read_bytes() == b"theirs"


def test_of_recorders_that_race_for_a_name_only_one_starts(tmp_path):
    together, winners, refusals = threading.Barrier(4), [], []

    def start():
        together.wait()
        try:
            winners.append(Recorder(tmp_path / "run.h5", INFO))
        except CaptureError as error:
            refusals.append(error)

    threads = [threading.Thread(target=start) for _ in range(4)]
    for step in (threading.Thread.start, threading.Thread.join):
        for thread in threads:
            step(thread)
    assert (len(winners), len(refusals)) == (1, 3)
    assert winners[0].close(FINISHED) == tmp_path / "run.h5"


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("old.h5", "already exists"),
        ("left.h5", "twinscope recover"),
        ("new.partial.h5", "unfinished"),
        ("missing/run.h5", "no folder"),
        ("old.h5/run.h5", "no folder"),
        (".", "is a folder"),
        ("n" * 300 + ".h5", "Cannot write"),
    ],
)
def test_a_name_that_cannot_be_used_is_refused_with_its_cause(tmp_path, name, cause):
    for existing in ("old.h5", "left.partial.h5"):
        (tmp_path / existing).write_bytes(b"kept")
    with pytest.raises(CaptureError, match=cause):
        Recorder(tmp_path / name, INFO)
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"kept", b"kept"]


def test_checking_a_name_makes_no_file(tmp_path):
    assert check_new_file(str(tmp_path / "run.h5")) == tmp_path / "run.h5"
    assert names(tmp_path) == []


@pytest.mark.parametrize("name", ["run", "run.HDF5", "4.7k run [1].h5", "測定 é.h5", ".h5"])
def test_any_name_is_kept(tmp_path, name):
    assert recorded(tmp_path / name, 10) == tmp_path / name
    assert names(tmp_path) == [name]


def test_a_change_of_working_folder_does_not_lose_the_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    recorder = running("run.h5", 10)
    capture = open_capture("run.h5")
    monkeypatch.chdir(tmp_path.parent)
    recorder.close(FINISHED)
    assert names(tmp_path) == ["run.h5"]
    assert_array_equal(capture.signals, counting(0, 10))


def test_a_script_that_forgets_to_close_still_gets_its_file(tmp_path):
    script = (
        "import sys; from tests.daq.storage.runs import *;"
        "Recorder(sys.argv[1], INFO).write(counting(0, 5000))"
    )
    subprocess.run([sys.executable, "-c", script, tmp_path / "run.h5"], check=True, timeout=120)
    capture = open_capture(tmp_path / "run.h5")
    assert (names(tmp_path), capture.samples) == (["run.h5"], 5000)
    assert capture.ending.status == "interrupted"


def test_save_leaves_no_file_if_it_cannot_write_it_all(tmp_path, disk):
    disk.room = 500_000
    with pytest.raises(CaptureError, match="No space left"):
        save(Capture.from_signals(counting(0, 200_000), INFO), tmp_path / "run.h5")
    assert names(tmp_path) == []
