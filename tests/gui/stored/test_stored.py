"""Browsing and analysing stored captures."""

import shutil

import numpy as np
import pytest
from PyQt5.QtCore import QMimeData, Qt, QUrl
from PyQt5.QtGui import QDragEnterEvent, QDropEvent
from PyQt5.QtTest import QTest
from PyQt5.QtWidgets import QApplication, QFileDialog

from tests.daq.storage.runs import zero_a_page
from tests.gui.driving import (
    at_rest,
    chart_in,
    drag,
    enter,
    figures,
    fresh_reading,
    keys,
    pixel_of,
    press,
    wait,
)
from twinscope.analysis import read_range
from twinscope.daq import load, save, simulate
from twinscope.daq.storage.capture import Capture
from twinscope.daq.stream import Channel, StreamInfo
from twinscope.gui.plots.chart_view import ChartView
from twinscope.gui.reading.pictures import DETAILS, PORTRAITS
from twinscope.gui.reading.results import ResultsDialog
from twinscope.gui.stored.import_dialog import ImportDialog


def at(overview, seconds):
    return pixel_of(overview, seconds, np.mean(overview.plot.box.viewRange()[1]))


def settled(window):
    at_rest(window)
    return wait(lambda: (r := fresh_reading(window)) is window.stored.reading and r)


def test_the_region_is_analysed_wherever_it_is_put(launch, captures):
    window = launch(captures / "steps.h5")
    stored, capture = window.stored, load(captures / "steps.h5")
    first = settled(window)
    assert not window.bench.running
    assert (first.start, first.stop, first.coupling) == (0, 30_000, "open")
    assert figures(window)[:2] == ["3", "3"]
    labels = [items.label.toPlainText() for items in stored.overview.plot.guides]
    assert labels == ["open", "“<b>probe</b> moved”", "4.99k"]

    drag(
        stored.overview.plot.viewport(), [at(stored.overview, s) for s in np.linspace(0.75, 2.2, 6)]
    )
    dragged = settled(window)
    assert dragged.coupling == "4.99k"
    assert dragged.to_json() == read_range(capture, *stored.overview.samples).to_json()

    keys(window, "Alt+Left")
    assert settled(window).coupling == "open"
    enter(stored.edges[1], "1")
    assert settled(window).stop == 20_000
    QTest.mouseClick(stored.overview.plot.viewport(), Qt.LeftButton, pos=at(stored.overview, 2.9))
    assert (settled(window).start, settled(window).stop) == (40_000, 60_000)

    enter(stored.channels, "2")
    assert [channel.name for channel in settled(window).subspace.channels] == ["x2"]
    assert len(figures(window)) == 2
    enter(stored.channels, "x9")
    wait(lambda: "no channel 'x9'" in window.banner.text)


def test_each_picture_is_at_hand_and_every_axis_is_labelled(launch, captures):
    window = launch(captures / "12k.h5")
    settled(window)
    portrait, details = window.panel.portrait, window.panel.details
    charts = {tab: chart_in(portrait, tab) for tab in PORTRAITS}
    charts |= {tab: chart_in(details, tab) for tab in list(DETAILS)[:-1]}
    assert len({chart.title for chart in charts.values()}) == len(charts) == 11
    assert all(chart.x_label and chart.y_label for chart in charts.values())
    assert portrait.caption.text() == "Return map of x1: chaotic"
    portrait.channels.setCurrentText("x2")
    wait(lambda: "x2" in portrait.caption.text())
    details.choose("Who drives whom")
    wait(lambda: "they are locked" in details.message.text())


def test_the_overview_of_peaks_shows_where_the_dynamics_differ(launch, home):
    save(simulate(samples=8_000, resistance_ohm=[20e3, 12e3], seed=1), home / "two.h5")
    window = launch(home / "two.h5")
    settled(window)
    (peaks,) = window.stored.overview.chart.series
    assert np.ptp(peaks.y[peaks.x < 0.4]) > 2 * np.ptp(peaks.y[peaks.x > 0.5])
    window.stored.overview.choose("Readings")
    wait(lambda: "no live readings" in window.stored.overview.message.text())


def test_captures_are_listed_opened_and_compared(launch, captures):
    window = launch(captures)
    stored, files = window.stored, window.stored.list.files
    settled(window)
    assert sorted(files.item(n).text() for n in range(files.count())) == ["12k.h5", "steps.h5"]
    other = files.visualItemRect(files.item(1)).center()
    QTest.mouseClick(files.viewport(), Qt.LeftButton, pos=other)
    wait(lambda: stored.capture and stored.capture.path.name == files.item(1).text())
    files.selectAll()
    press(window, "Compare")
    pane = stored.studies.comparison
    wait(lambda: pane.readings and pane.isVisible())
    joint = next(s for s in chart_in(stored.curves).series if s.label == "joint")
    assert joint.x == pytest.approx([0, 1 / 12, 1 / 4.99])
    assert [band.label for band in stored.curves.chart.bands] == ["phase", "lag"]
    pane.table.cellDoubleClicked.emit([r.coupling for r in pane.readings].index("4.99k"), 0)
    fresh_reading(window, "4.99k")
    assert stored.overview.isVisible()


def test_files_are_dropped_on_the_window_or_chosen_and_never_held(
    launch, captures, home, monkeypatch
):
    window = launch(home)
    copy = shutil.copy(captures / "12k.h5", home / "copy.h5")
    before = copy.read_bytes()
    dropped = QMimeData()
    dropped.setUrls([QUrl.fromLocalFile(str(copy))])
    details = (window.rect().center(), Qt.CopyAction, dropped, Qt.LeftButton, Qt.NoModifier)
    for event in (QDragEnterEvent(*details), QDropEvent(*details)):
        QApplication.sendEvent(window, event)
    fresh_reading(window, "12k")
    assert copy.read_bytes() == before
    copy.unlink()
    window.stored.analyse()
    wait(lambda: "copy.h5" in window.panel.portrait.message.text())

    chosen = [str(captures / "steps.h5")]
    monkeypatch.setattr(QFileDialog, "getOpenFileNames", lambda *_: (chosen, ""))
    keys(window, "Ctrl+O")
    fresh_reading(window, "open")


@pytest.mark.parametrize("content", [None, b"", b"\x89HDF\r\n\x1a\n cut short"])
def test_a_bad_file_is_explained_in_the_window(launch, home, content):
    path = home / "bad.h5"
    if content is not None:
        path.write_bytes(content)
    window = launch(path)
    wait(lambda: "bad.h5" in window.banner.text)
    assert window.stored.capture is None


def test_channels_without_a_dimension_say_why_under_their_own_names(launch, home):
    rng = np.random.default_rng(0)
    good = simulate(samples=12_000, seed=3).signals[0]
    signals = np.array([good, np.zeros_like(good), rng.normal(size=len(good))], np.float32)
    signals[0, 500] = np.nan
    channels = tuple(map(Channel, ("<h1>a", "b & c", "noise")))
    save(Capture.from_signals(signals, StreamInfo(None, channels, "<i>rig")), home / "odd.h5")
    window = launch(home / "odd.h5")
    settled(window)
    readout = window.panel.readout
    assert [cell.text for cell in readout.grid.cells][1:] == ["–", "–"]
    assert "flat" in readout.channels[1].detail.text()
    assert "noise: noise-like" in readout.remarks.text()
    assert readout.channels[0].title.text().startswith("<h1>a")
    assert "<h1>a" in window.panel.portrait.plot.getAxis("bottom").label.toPlainText()
    assert "&lt;h1&gt;a" in window.panel.details.legend.text()
    assert window.stored.overview.chart.x_label == "Sample"


def test_measured_circuits_without_a_time_base_are_read(launch, shared):
    window = launch(shared / "data" / "measured" / "two_circuits.csv")
    settled(window)
    assert figures(window)[:2] == ["3", "3"]
    assert "Hz" not in window.panel.readout.frequency.detail.text()


def test_an_ambiguous_file_is_settled_by_a_question(launch, home):
    signals = simulate(samples=3_000, seed=3).signals
    np.savez(home / "two.npz", first=signals.T, second=signals.T[:2_000])

    window = launch(home / "two.npz")
    press(window.banner, "Import settings…")
    dialog = window.findChild(ImportDialog)
    dialog.fields["dataset"].setCurrentIndex(dialog.fields["dataset"].findText("second"))
    press(dialog, "Open")
    assert wait(lambda: window.stored.capture).samples == 2_000


def test_a_long_capture_is_never_read_whole_and_zooming_reads_detail(launch, home, monkeypatch):
    samples = 6_000_000
    wave = np.tile(simulate(samples=20_000, seed=1).signals[:1], samples // 20_000)
    save(Capture.from_signals(wave, StreamInfo(20e3, (Channel("x"),), "")), home / "long.h5")
    asked = []

    def counting(path):
        capture = load(path)
        read = capture.read_samples
        object.__setattr__(capture, "read_samples", lambda a, b: asked.append(b - a) or read(a, b))
        return capture

    monkeypatch.setattr("twinscope.gui.stored.files.load", counting)
    window = launch(home / "long.h5")
    settled(window)
    assert 0 < sum(asked) < samples / 3
    overview = window.stored.overview
    chart_in(overview, "Samples")
    overview.plot.box.setXRange(100, 100.01, padding=0)
    overview.plot.box.sigRangeChangedManually.emit([True, False])
    wait(lambda: overview.chart.series[0].x[0] == 100)
    np.testing.assert_array_equal(overview.chart.series[0].y[:400:2], wave[0, :200])
    press(overview, "Show all")
    wait(lambda: overview.plot.box.viewRange()[0][1] > 299)


@pytest.mark.parametrize(
    ("entry", "word"), [(0, "Lyapunov"), (1, "persistence"), (2, "locked"), (3, "hange")]
)
def test_the_further_methods_show_their_results(launch, captures, entry, word):
    window = launch(captures / "12k.h5")
    settled(window)
    window.stored.studies.menu.actions()[entry].trigger()
    wait(lambda: not window.stored.studies.worker.busy)
    assert not window.banner.text
    dialog = window.findChild(ResultsDialog)
    assert word in " ".join(result.summary() for result in dialog.results)
    charts = [
        chart.title for result in dialog.results for chart in result.charts() if not chart.empty
    ]
    assert [view.chart.title for view in dialog.findChildren(ChartView)] == charts
    dialog.grab()


def test_the_region_is_exported(launch, captures, tmp_path, save_as):
    window = launch(captures / "steps.h5")
    settled(window)
    enter(window.stored.edges[1], "0.1")
    path = save_as(tmp_path / "part.csv")
    window.stored.studies.menu.actions()[-1].trigger()
    wait(lambda: "Wrote" in window.banner.text)
    np.testing.assert_allclose(load(path).signals, load(captures / "steps.h5").read(0, 2_000))


def test_two_files_of_one_channel_are_a_pair_and_other_two_are_compared(launch, captures, home):
    halves = [home / "ch1.csv", home / "ch2.csv"]
    for path, signal in zip(halves, load(captures / "12k.h5").signals, strict=True):
        np.savetxt(path, signal)
    window = launch(home)
    window.open(halves[::-1])
    assert settled(window).synchrony.state == "phase"
    assert window.stored.capture.channel_names == ("ch1", "ch2")
    wait(lambda: len(window.stored.list.selected) == 2)
    assert window.stored.studies.paths == [window.stored.capture.path]
    window.open([captures / "12k.h5", captures / "steps.h5"])
    assert len(wait(lambda: window.stored.studies.comparison.readings)) == 3


@pytest.mark.filterwarnings("ignore::twinscope.daq.DamagedCaptureWarning")
def test_damage_in_the_region_is_named(launch, captures, tmp_path):
    window = launch(zero_a_page(shutil.copy(captures / "12k.h5", tmp_path / "run.h5"), 10_240))
    wait(lambda: "x1 from 0.512 to 0.5632 s" in window.banner.text)


def test_the_exponent_is_measured_once_its_tab_is_chosen(launch, captures):
    window = launch(captures / "steps.h5")
    press(window, "Compare")
    curves = window.stored.curves
    wait(lambda: curves.chart)
    assert not any(reading.exponent for reading in curves.transition.readings)
    curves.choose("Exponent")
    wait(lambda: curves.chart and "Lyapunov" in curves.chart.title)
    assert curves.chart.series[0].y[-1] == pytest.approx(480, rel=0.4)
