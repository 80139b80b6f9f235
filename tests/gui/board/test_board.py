"""The measured resistor, the knob, and calibrating from the window."""

from dataclasses import replace

import numpy as np
import pytest
from PyQt5.QtWidgets import QFileDialog, QLineEdit

from tests.gui.conftest import SEEDED
from tests.gui.driving import answer_dialog, at_rest, chart_in, enter, fresh_reading, press, wait
from twinscope.analysis import Twin
from twinscope.daq import board_in, load, load_board, save, save_board, simulate
from twinscope.gui.board.parts_dialog import PartsDialog
from twinscope.gui.preferences import Setup
from twinscope.gui.reading.results import ResultsDialog
from twinscope.hardware.board import Board


def measured_kohm(window):
    tile = window.panel.readout.resistor
    shown = tile.title.text() == "Resistor, measured" and tile.large.value.unit == "kΩ"
    return float(tile.large.value.text) if shown else None


def test_the_knob_is_measured_and_draws_the_curves_both_ways(launch, home, monkeypatch):
    window = launch()
    knob, curves = window.live.coupling.knob, window.live.curves
    wait(lambda: measured_kohm(window) == pytest.approx(20, rel=0.04) and knob.isEnabled())
    assert "the design" in window.status.board.text()
    fresh_reading(window)
    press(window, "Record")
    for step in (130, 230, 170, 120, 80):
        knob.setValue(step)
        kohm = pytest.approx(window.bench.simulated.knob_ohm / 1e3, rel=0.04)
        wait(lambda kohm=kohm: measured_kohm(window) == kohm)
        wait(lambda kohm=kohm: (v := window.bench.live.visited) and v[-1].placed_ohm / 1e3 == kohm)
    assert "entered" not in window.panel.readout.resistor.detail.text()
    assert not any(preset.isChecked() for preset in window.live.coupling.presets.values())
    wait(lambda: curves.chart and {s.dashed for s in curves.chart.series} == {False, True})
    assert "lag" in [band.label for band in curves.chart.bands]
    assert len(set(chart_in(curves, "Bifurcation").series[0].x)) >= 3
    assert chart_in(window.live.pane, "Peaks").series[0].y.size > 100

    model = Twin(np.array([0.0, 1.0]), np.ones((2, 6)), np.array([4.0, 2.0]), 13e3)
    monkeypatch.setattr("twinscope.analysis.predict_transition", lambda *_, **__: model)
    curves.choose("Dimensions")
    press(curves, "Model")
    wait(lambda: curves.chart and [s.label for s in curves.chart.series if s.muted] == ["model"])

    assert not window.boards.calibrate.isEnabled()
    press(window, "Stop")
    press(window.banner, "Open")
    history = chart_in(window.stored.overview, "Readings")
    assert np.ptp(next(s for s in history.series if s.label == "joint").y) > 0.8


def test_a_turned_part_is_pointed_out_then_found_and_the_calibration_is_kept(launch, home):
    window = launch()
    fresh_reading(window)
    window.boards.parts.trigger()
    parts = window.findChild(PartsDialog)
    enter(parts.value, "lots")
    assert "'lots'" in parts.changed.text()
    enter(parts.value, "52")
    assert "Check its prefix" in parts.changed.text()
    enter(parts.value, "52k")
    parts.close()
    wait(lambda: "drifted" in window.panel.readout.remarks.text())
    press(window, "Calibrate")
    (fit,) = wait(lambda: window.findChild(ResultsDialog)).results
    assert "R106" in fit.suspects
    (file,) = home.glob("board_*.toml")
    wait(lambda: file.name in window.status.board.text())
    assert fresh_reading(window, "20k")
    wait(lambda: not window.panel.reading.measured.drifted)

    press(window, "Stop")
    press(window, "Record")
    wait(lambda: (recording := window.bench.recording) and recording.safe_s)
    assert window.bench.simulated.board["R106"] == 52e3
    press(window, "Stop")
    wait(lambda: "Saved" in window.banner.text)
    (capture,) = home.glob("*.h5")
    assert board_in(load(capture).info) == load_board(file)

    window.bench.use(replace(window.bench.setup, source=f"replay:{capture}"))
    assert window.bench.board_file is None


def test_by_hand_it_asks_for_an_open_coupling_and_refuses_a_coupled_record(launch, home):
    window = launch(setup=Setup(settings=SEEDED.settings, coupler="hand", resistance_ohm=10e3))
    fresh_reading(window)
    answer_dialog(lambda box: press(box, "It is open"))
    press(window, "Calibrate")
    wait(lambda: "No calibration was made" in window.banner.text)
    assert "coupled" in window.banner.text
    assert not list(home.glob("*.toml"))


def test_a_stored_capture_is_calibrated_and_then_measured(launch, captures, home):
    window = launch(captures / "steps.h5")
    fresh_reading(window)
    press(window, "Later")
    fresh_reading(window, "4.99k")
    assert window.panel.readout.resistor.title.text() == "Resistor, as entered"
    press(window, "Calibrate")
    wait(lambda: measured_kohm(window) == pytest.approx(4.99, rel=0.03))
    assert "your settings" not in window.status.method.text()
    answer_dialog(lambda dialog: (dialog.findChild(QLineEdit).setText("4k99"), dialog.accept()))
    window.boards.fix_scale.trigger()
    wait(lambda: "scale fixed by 4.99k" in window.status.board.text())
    window.boards.unload.trigger()
    wait(lambda: measured_kohm(window) is None)


def test_a_loaded_board_shows_that_the_entered_resistor_is_wrong(launch, home, monkeypatch):
    capture = simulate(samples=10_000, resistance_ohm=10e3, seed=1)
    wrong = tuple(replace(segment, resistance_ohm=20e3) for segment in capture.segments)
    save(replace(capture, segments=wrong), home / "wrong.h5")
    (home / "bad.toml").write_text("R999 = 1")
    files = iter([home / "bad.toml", save_board(Board(), home / "mine.toml")])
    monkeypatch.setattr(QFileDialog, "getOpenFileName", lambda *_: (str(next(files)), ""))
    window = launch(home / "wrong.h5")
    fresh_reading(window)
    window.boards.load.trigger()
    assert "bad.toml" in window.banner.text
    window.boards.load.trigger()
    at_rest(window)
    readout = window.panel.readout
    assert measured_kohm(window) == pytest.approx(10, rel=0.03)
    assert "but 20k entered" in readout.resistor.detail.text()
    assert "20k was entered" in readout.remarks.text()
    assert "mine.toml" in window.status.board.text()


def test_a_board_file_that_is_gone_can_be_put_away(launch, home):
    window = launch(
        setup=replace(SEEDED, settings=replace(SEEDED.settings, board=home / "gone.toml"))
    )
    wait(lambda: "gone.toml" in window.banner.text and window.boards.unload.isEnabled())
    assert not window.boards.calibrate.isEnabled()
    window.boards.unload.trigger()
    press(window, "Preview")
    wait(lambda: window.bench.status.samples)


def test_the_board_on_the_command_line_also_reads_the_file_that_is_named(launch, captures, home):
    settings = replace(SEEDED.settings, board=save_board(Board(), home / "mine.toml"))
    window = launch(captures / "12k.h5", Setup(settings=settings))
    wait(lambda: measured_kohm(window) == pytest.approx(12, rel=0.03))
    assert "mine.toml" in window.status.board.text()
