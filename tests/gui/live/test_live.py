"""The live view on the simulated bench."""

import shutil
import sys
import threading
from dataclasses import replace

import numpy as np
import pytest
from PyQt5.QtWidgets import QApplication

from tests.gui.conftest import SEEDED
from tests.gui.driving import (
    answer_dialog,
    chart_in,
    enter,
    figures,
    fresh_reading,
    keys,
    press,
    run_for,
    wait,
)
from twinscope.analysis.workflows.live import monitor as live
from twinscope.analysis.workflows.reading import recompute
from twinscope.daq import load
from twinscope.daq.errors import CaptureError
from twinscope.daq.sources.simulated import SimulatedBench
from twinscope.daq.storage.files.paths import is_partial
from twinscope.daq.storage.hdf5 import journal, recorder
from twinscope.daq.storage.hdf5.recorder import Recorder


def only_capture(home):
    (path,) = home.glob("*.h5")
    assert not is_partial(path)
    return load(path)


def recording_has(window, seconds):
    return wait(lambda: (r := window.bench.recording) and r.safe_s >= seconds)


def likeness(window):
    (cloud,) = window.panel.portrait.chart.series
    return np.corrcoef(cloud.x, cloud.y)[0, 1]


def test_turning_the_resistor_moves_the_portraits_and_the_stored_readings_recompute(launch, home):
    window = launch()
    wait(lambda: window.panel.details.chart)
    assert "nothing is being saved" in window.toolbar.state.text()
    assert window.status.simulated.isVisible()
    press(window, "Record")
    wait(lambda: (r := fresh_reading(window, "20k")).stop - r.start >= 30_000)
    weak, weak_likeness = window.panel.reading, likeness(window)
    assert figures(window) == ["3", "3", f"{weak.subspace.joint_dimension:.2f}", "none"]
    tile = window.panel.readout.channels[0]
    assert tile.large.value.aside == str(weak.subspace.alone[0]) > "3"
    assert abs(float(window.panel.readout.frequency.large.value.text) - 100) < 10
    false = chart_in(window.panel.details, "False neighbours")
    assert false.guides[0].value == 100 * weak.subspace.threshold

    notes = set()
    press(window, "4.99k")
    wait(lambda: notes.add(window.panel.readout.remarks.text()) or "Settling…" in notes)
    strong = fresh_reading(window, "4.99k")
    assert strong.subspace.joint_dimension < weak.subspace.joint_dimension - 0.8
    assert likeness(window) > 0.8 > weak_likeness
    assert "4.99k" in [guide.label for guide in window.live.pane.chart.guides]
    assert "4.99k entered" in window.panel.readout.resistor.detail.text()

    keys(window, "Ctrl+N")
    enter(QApplication.focusWidget(), "<i>locked</i>")
    mark = wait(lambda: next((g for g in window.live.pane.chart.guides if "<i>" in g.label), None))
    assert f"Noted at {mark.value:.1f} s" in window.live.log.toPlainText()
    assert mark.value == pytest.approx(window.bench.live.time_s, abs=5)
    assert "s safe on disk" in window.toolbar.state.text()
    press(window, "Stop")
    wait(lambda: "Saved" in window.banner.text)
    assert window.bench.running

    capture = only_capture(home)
    assert [segment.resistance_ohm for segment in capture.segments] == [20e3, 4990]
    assert [note.text for note in capture.notes if note.kind == "user"] == ["<i>locked</i>"]
    joint = strong.subspace.joint_dimension
    stored = next(one for one in capture.readings if one.result["joint_dimension"] == joint)
    assert stored.start >= capture.segments[1].settled_start
    assert recompute(capture, stored).subspace.to_json() == strong.subspace.to_json()
    press(window.banner, "Open")
    wait(lambda: window.stored.capture and window.stored.capture.path == capture.path)


def test_resistors_are_typed_or_stepped_and_a_bad_one_is_explained(launch):
    window = launch()
    enter(window.live.coupling.typed, "4k7")
    wait(lambda: window.bench.status.resistance_ohm == 4700)
    keys(window, "Ctrl+Down")
    wait(lambda: window.live.coupling.presets[4990].isChecked())
    keys(window, "Ctrl+Up")
    wait(lambda: window.bench.status.resistance_ohm == 1000)
    enter(window.live.coupling.typed, "<b>lots")
    assert "'<b>lots'" in window.banner.text
    assert window.bench.status.resistance_ohm == 1000


def test_the_past_can_be_kept_even_after_stop_and_preview_starts_again(launch, home):
    window = launch()
    enter(window.live.name, "day 1/a")
    wait(lambda: window.bench.status.samples >= 4_000)
    press(window, "Stop")
    wait(lambda: not window.bench.worker.busy)
    seen = window.bench.acquisition.newest(10**6).volts
    press(window, "Keep the last 30 s")
    wait(lambda: "Saved" in window.banner.text)
    capture = only_capture(home)
    assert capture.path.name.startswith("day 1_a_20")
    np.testing.assert_array_equal(capture.signals, seen)
    assert window.toolbar.state.text() == "Stopped"
    keys(window, "F5")
    wait(lambda: window.bench.status.state == "running")


def test_closing_while_recording_asks_and_then_saves(launch, home):
    window = launch(note="from the command line")
    keys(window, "Ctrl+R")
    recording_has(window, 0.1)
    assert not window.toolbar.source.isEnabled()
    answer_dialog(lambda box: box.reject())
    assert not window.close()
    assert window.bench.recording is not None
    answer_dialog(lambda box: press(box, "Save it and quit"))
    assert window.close()
    capture = only_capture(home)
    assert capture.ending.reason == "The window was closed."
    assert capture.notes[0].text == "from the command line"


def test_an_interrupted_recording_is_finished_at_the_next_start(launch, home, tmp_path):
    window = launch()
    press(window, "Record")
    recording_has(window, 0.1)
    (partial,) = home.glob("*.partial.h5")
    shutil.copy(partial, tmp_path / "crashed")
    window.shut_down("")
    shutil.move(tmp_path / "crashed", home / "lost.partial.h5")
    window = launch()
    wait(lambda: "Recovered what was interrupted: lost.h5" in window.banner.text)
    assert load(home / "lost.h5").duration_s >= 0.1


def test_a_silent_source_is_shown_until_it_speaks_again(launch, monkeypatch):
    window = launch()
    wait(lambda: window.panel.details.chart)
    read = SimulatedBench.read
    with monkeypatch.context() as patch:
        patch.setattr(SimulatedBench, "read", lambda bench, wait_s: read(bench, wait_s) and None)
        wait(lambda: "No data" in window.banner.text)
        assert window.panel.readout.joint.large.dimmed
    wait(lambda: not window.banner.text)


def test_an_unplugged_source_leaves_its_file_and_says_why(launch, home, monkeypatch):
    def unplugged(*_):
        raise OSError("The cable is out.")

    window = launch()
    press(window, "Record")
    recording_has(window, 0.1)
    monkeypatch.setattr(SimulatedBench, "read", unplugged)
    wait(lambda: "The cable is out. Saved" in window.banner.text)
    assert only_capture(home).ending.status == "failed"
    assert not window.bench.running


def test_a_failing_disk_is_shown_and_the_preview_goes_on(launch, monkeypatch):
    window = launch()
    press(window, "Record")
    recording_has(window, 0.1)

    def full(*_):
        raise CaptureError("The disk is full.")

    monkeypatch.setattr(Recorder, "write", full)
    wait(lambda: "ended early: The disk is full." in window.banner.text)
    wait(lambda: "nothing is being saved" in window.toolbar.state.text())


def test_a_crash_in_the_analysis_is_shown_and_the_recording_goes_on(launch, monkeypatch):
    monkeypatch.setattr(live, "read_stretch", lambda *_: 1 / 0)
    window = launch()
    press(window, "Record")
    wait(lambda: "ZeroDivisionError" in window.banner.text)
    recording_has(window, window.bench.recording.safe_s + 0.1)


def test_a_folder_that_cannot_be_made_is_explained(launch, home):
    window = launch()
    (home / "file").touch()
    window.preferences.folder = home / "file" / "captures"
    press(window, "Record")
    wait(lambda: "cannot be made" in window.banner.text)
    wait(lambda: not window.toolbar.record.isChecked())


def test_a_change_that_the_monitor_finds_is_marked_and_asked_about(launch, monkeypatch):
    pushed = []

    def notice_once(_, volts):
        pushed.append(volts.shape[1])
        return [sum(pushed)] if len(pushed) == 3 else []

    monkeypatch.setattr(live.ChangeDetector, "push", notice_once)
    window = launch()
    wait(lambda: "The dynamics have changed" in window.banner.text)
    wait(lambda: (c := window.live.pane.chart) and "changed" in [g.label for g in c.guides])


def test_slow_blocks_are_played_out_over_several_frames(launch, monkeypatch):
    monkeypatch.setattr("twinscope.daq.sources.simulated._BLOCK_S", 0.25)
    window, frames = launch(), {}

    def frames_of_one_block():
        if (chart := window.panel.details.chart) is not None:
            frames.setdefault(window.bench.status.samples, set()).add(chart.series[0].y.tobytes())
        return max(map(len, frames.values()), default=0)

    wait(lambda: frames_of_one_block() >= 3)


def test_clipping_is_shown_under_the_number(launch):
    window = launch(setup=replace(SEEDED, settings=replace(SEEDED.settings, range_v=2.0)))
    fresh_reading(window)
    assert "clipped" in window.panel.readout.remarks.text()


def test_a_narrow_window_still_shows_what_is_safe_on_disk(launch):
    window = launch()
    window.resize(1000, 600)
    keys(window, "Ctrl+R")
    state = window.toolbar.state
    wait(lambda: "safe on disk" in state.text())
    run_for(0.1)
    assert state.isVisible()
    assert state.geometry().right() <= window.width() == 1000


def test_the_toolbars_buttons_get_their_room_back_after_a_recording(launch):
    window = launch()
    state = window.toolbar.state
    wait(lambda: "Preview" in state.text())
    width = state.minimumWidth()
    keys(window, "Ctrl+R")
    wait(lambda: state.minimumWidth() > width)
    keys(window, "Ctrl+.")
    wait(lambda: "Preview" in state.text())
    assert state.minimumWidth() == width


def test_a_note_made_in_the_preview_is_kept_with_its_samples(launch, home):
    window = launch(note="from the command line")
    wait(window.toolbar.keep.isEnabled)
    enter(window.live.note, "locked")
    keys(window, "Ctrl+K")
    wait(lambda: "Saved" in window.banner.text)
    notes = [note.text for note in only_capture(home).notes if note.kind == "user"]
    assert notes == ["locked", "from the command line"]


def test_a_stalled_disk_is_named_and_stop_leaves_the_window_alive(launch, home, monkeypatch):
    monkeypatch.setattr(recorder, "QUEUE_BYTES", 1000)
    window, answers = launch(), threading.Event()
    press(window, "Record")
    recording_has(window, 0.1)
    monkeypatch.setattr(journal, "sync", lambda file: answers.wait(120))
    try:
        wait(lambda: "disk has stalled" in window.banner.text)
        press(window, "Stop")
        before = window.bench.status.samples
        wait(lambda: window.bench.status.samples > before)
        assert window.bench.saving
    finally:
        answers.set()
    wait(lambda: "Saved" in window.banner.text)
    assert only_capture(home).ending.reason == "Stopped by the user. The disk had stalled."


@pytest.mark.skipif(sys.platform == "win32", reason="Windows keeps open files in place")
def test_the_window_says_where_a_removed_folders_samples_go(launch, home):
    window = launch()
    press(window, "Record")
    recording_has(window, 0.1)
    rescued = home.parent / window.bench.recording.path.name
    shutil.rmtree(home)
    wait(lambda: str(rescued) in window.banner.text)
    press(window, "Stop")
    wait(lambda: "Saved" in window.banner.text and str(rescued) in window.banner.text)
    assert load(rescued).duration_s >= 0.1


def test_live_readings_have_the_exponent_only_while_its_tab_is_chosen(launch):
    window = launch()
    assert not fresh_reading(window).settings.exponent
    window.live.curves.choose("Exponent")
    wait(lambda: window.panel.reading.settings.exponent)
    assert "your settings" not in window.status.method.text()
    window.live.curves.choose("Dimensions")
    wait(lambda: not window.panel.reading.settings.exponent)
