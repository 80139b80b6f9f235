import errno
import shutil
import sys

import pytest
from numpy.testing import assert_array_equal

from tests.daq.storage.runs import FINISHED, counting, names, running, wait_until
from twinscope.daq import load, recover
from twinscope.daq.storage.files import rescue

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="Windows keeps open files in place")


def move_to_trash(folder):
    (folder.parent / "Trash").mkdir()
    folder.rename(folder.parent / "Trash" / "data")


def replace_the_file(folder):
    (folder / "run.partial.h5").unlink()
    (folder / "run.partial.h5").write_bytes(b"theirs")


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "data").mkdir()
    return tmp_path / "data"


@pytest.mark.parametrize(
    ("mishap", "place"),
    [
        (shutil.rmtree, "run.h5"),
        (move_to_trash, "run.h5"),
        (lambda folder: folder.rename(folder.with_name("renamed")), "renamed/run.h5"),
        (lambda folder: (folder / "run.partial.h5").unlink(), "data/run.h5"),
        (lambda folder: (folder / "run.partial.h5").rename(folder / "moved.h5"), "data/run.h5"),
        (replace_the_file, "data/run-2.h5"),
    ],
)
def test_a_misplaced_file_is_safe_again_at_once_and_its_place_is_named(folder, mishap, place):
    recorder, place = running(folder / "run.h5", 1500), folder.parent / place
    mishap(folder)
    wait_until(lambda: recorder.warning)
    assert recorder.warning.endswith(f"{place}.")
    assert_array_equal(load(place).signals, counting(0, 1500))
    assert [result.outcome for result in recover(place)] == ["running"]
    recorder.write(counting(1500, 3000))
    assert recorder.close(FINISHED) == place
    assert_array_equal(load(place).signals, counting(0, 3000))


def test_a_folder_removed_just_before_stop_loses_nothing(folder):
    recorder = running(folder / "run.h5", 1500)
    shutil.rmtree(folder)
    assert load(recorder.close(FINISHED)).samples == 1500


def test_with_no_room_for_a_copy_the_run_goes_on_and_stop_tries_again(folder, monkeypatch):
    def fail(_):
        raise OSError(errno.ENOSPC, "full")

    monkeypatch.setattr(rescue, "fallback_paths", lambda wanted: [folder.parent / wanted.name])
    recorder = running(folder / "run.h5", 1500)
    with monkeypatch.context() as patch:
        patch.setattr(rescue, "sync", fail)
        shutil.rmtree(folder)
        wait_until(lambda: "make room" in recorder.warning)
    assert names(folder.parent) == []
    recorder.write(counting(1500, 3000))
    assert_array_equal(load(recorder.close(FINISHED)).signals, counting(0, 3000))
