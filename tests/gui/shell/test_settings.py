"""The source picker, the analysis settings, and what is remembered."""

import json

import pytest
from PyQt5.QtWidgets import QDialog, QSplitter

from tests.gui.driving import at_rest, enter, find_button, fresh_reading, keys, press, run_for, wait
from twinscope.analysis import ReadingSettings
from twinscope.daq import devices, load
from twinscope.daq.devices import Device, Inventory
from twinscope.gui.preferences import Preferences, Setup
from twinscope.gui.reading.results import ResultsDialog
from twinscope.gui.shell import layout_memory

NI = Device("ni:Dev1/ai0,Dev1/ai1", "NI USB-6009", ("ao:Dev1/ao0",))


@pytest.fixture(autouse=True)
def inventory(monkeypatch):
    found = Inventory((Device("sim", "The simulated bench"), NI), ("No VISA backend.",))
    monkeypatch.setattr(devices, "list_devices", lambda: found)


def test_the_picker_lists_devices_and_what_is_missing_and_refuses_nonsense(launch, home):
    window = launch(home)
    press(window, "Source…")
    dialog = window.dialog
    wait(lambda: dialog.missing.text() == "No VISA backend.")
    assert not dialog.terminal.isEnabled()
    dialog.devices.setCurrentRow(1)
    assert dialog.address.text() == NI.address
    assert dialog.terminal.isEnabled()
    assert dialog.coupler.findText("ao:Dev1/ao0") >= 0
    dialog.devices.setCurrentRow(2)
    press(dialog, "Use this source")
    assert "in place of the word ADDRESS" in dialog.problem.text()
    enter(dialog.address, "scope")
    assert "is not a source" in dialog.problem.text()
    assert dialog.isVisible()
    assert not window.bench.running


def test_the_wiring_is_checked_and_the_source_is_used_at_its_new_rate(launch):
    window = launch()
    keys(window, "Ctrl+I")
    dialog = window.dialog
    enter(dialog.rate, "25", confirm=False)
    dialog.rate.interpretText()
    press(dialog, "Check the wiring")
    (result,) = wait(lambda: dialog.findChild(ResultsDialog)).results
    assert "x1" in result.summary()
    press(dialog, "Use this source")
    wait(lambda: "25 kS/s" in window.status.source.text())


def test_a_source_is_offered_again_but_never_contacted_unasked(launch, captures):
    window = launch()
    press(window, "Source…")
    enter(window.dialog.address, f"replay:{captures / '12k.h5'}")
    wait(lambda: window.bench.status.resistance_ohm == 12e3)
    wait(lambda: not window.bench.running and window.panel.reading)
    window.close()
    window = launch(setup=Setup())
    assert window.bench.setup.source == "sim"
    press(window.banner, "Use it again")
    wait(lambda: window.bench.status.resistance_ohm == 12e3)


def test_a_source_that_cannot_start_says_why_and_leaves_no_file(launch, home):
    window = launch(setup=Setup(f"replay:{home / 'gone.h5'}"))
    keys(window, "Ctrl+R")
    wait(lambda: "gone.h5" in window.banner.text and not window.bench.saving)
    assert find_button(window.banner, "Choose a source…")
    assert not list(home.glob("*.h5"))


def test_a_stale_layout_leaves_each_control_usable(launch):
    window = launch()
    stale = {"sweep order": "99", "portrait": "99", "sweep seconds": "long", "sweep refine": "1"}
    layout_memory.restore(window, stale)
    sweep, shown = window.sweep, window.panel.portrait.current
    assert (sweep.order.currentIndex(), shown, sweep.seconds.value()) == (0, "Pair", 5)
    assert sweep.refine.isChecked()
    sweep.refine.setChecked(False)
    saved = layout_memory.state(window)
    sweep.refine.setChecked(True)
    layout_memory.restore(window, saved)
    assert not sweep.refine.isChecked()


def test_settings_apply_at_once_and_are_remembered_with_the_layout(launch, captures):
    window = launch(captures / "12k.h5")
    delays = fresh_reading(window).subspace.delays
    keys(window, "Ctrl+,")
    dialog = window.dialog
    wait(lambda: dialog.delays.placeholderText() == "automatic: now {}, {}".format(*delays))
    enter(dialog.ratio, "0.5")
    assert "above 1" in dialog.problem.text()
    dialog.ratio.clear()
    dialog.method.setCurrentIndex(1)
    enter(dialog.threshold, "1,5 %", confirm=False)
    enter(dialog.delays, "7")
    wait(lambda: "published method, your settings · τ = 7, 7" in window.status.method.text())
    assert window.panel.reading.subspace.threshold == 0.015

    window.panel.details.choose("Phase")
    window.sweep.resistors.setText("open, 1k")
    window.findChild(QSplitter, "readout").setSizes([200, 400])
    sizes = window.findChild(QSplitter, "readout").sizes()
    window.close()
    again = launch(captures / "12k.h5")
    assert fresh_reading(again).subspace.delays == (7, 7)
    assert again.panel.details.current == "Phase"
    assert again.sweep.resistors.text() == "open, 1k"
    assert again.findChild(QSplitter, "readout").sizes() == pytest.approx(sizes, abs=3)
    keys(again, "Ctrl+,")
    press(again.dialog, "All automatic")
    wait(lambda: "calibrated method · τ" in again.status.method.text())


@pytest.mark.parametrize("text", ["", "{", "[]", '{"folder": 3}', "\x00\xff"])
def test_damaged_preferences_give_way_to_the_defaults(home, text):
    (home / "window.json").write_text(text, encoding="latin-1")
    assert Preferences.load() == Preferences(home / "window.json", home)


def test_the_released_windows_threshold_and_ratio_are_dropped_but_todays_are_kept(home):
    own = ReadingSettings(threshold=0.04, ratio=6.0, theiler=30)
    Preferences(home / "window.json", home, "board 2", reading=own).save()
    assert Preferences.load().reading == own
    saved = json.loads((home / "window.json").read_text("utf-8"))
    del saved["version"], saved["couplings"]
    (home / "window.json").write_text(json.dumps(saved), "utf-8")
    upgraded = Preferences.load()
    assert (upgraded.name, upgraded.reading) == ("board 2", ReadingSettings(theiler=30))


def test_automatic_names_never_repeat(home):
    preferences, names = Preferences.load(), set()
    for number in range(4):
        path = preferences.new_file()
        names.add(path)
        path.with_suffix(".partial.h5" if number % 2 else ".h5").touch()
    assert len(names) == 4


def test_every_view_fits_a_small_screen_and_the_readout_can_fill_it(launch, captures):
    window = launch(captures / "steps.h5")
    fresh_reading(window)
    window.banner.error("A long message. " * 30)
    for view in range(3):
        window.show_view(view)
        least = window.minimumSizeHint()
        assert least.width() <= 1024
        assert least.height() <= 620
    figure = window.panel.readout.joint.large
    assert figure.height() > 50
    keys(window, "F9")
    wait(lambda: figure.height() > 200)


def test_a_replay_cannot_be_turned_and_begins_again_with_its_first_resistor(launch, captures):
    window = launch(setup=Setup(f"replay:{captures / 'steps.h5'}"))
    wait(lambda: window.bench.status.resistance_ohm == 4990 and not window.bench.running)
    wait(lambda: not window.live.coupling.isEnabled())
    keys(window, "Ctrl+R")
    saved = wait(lambda: window.bench.recording or window.bench.acquisition.recording)
    wait(saved.outcome.done)
    assert [s.resistance_ohm for s in load(saved.path).segments] == [float("inf"), 4990]


def test_closed_dialogs_are_deleted(launch, captures):
    window = launch(captures / "12k.h5")
    for choose in (window.choose_settings, window.choose_source, window.choose_settings):
        choose()
    window.dialog.reject()
    assert window.findChildren(QDialog)
    wait(lambda: not window.findChildren(QDialog))


def test_the_banner_moves_nothing_and_a_plot_can_take_the_room_of_all(launch, captures):
    window = launch(captures / "12k.h5")
    window.resize(1366, 728)
    fresh_reading(window)
    at_rest(window)
    plot = window.panel.portrait.plot

    def place():
        run_for(0.1)
        return plot.mapTo(window, plot.rect().topLeft()), plot.size()

    before = place()
    assert plot.box.height() > 220
    window.banner.error("A long message. " * 30)
    assert place() == before
    assert window.rect().contains(window.banner.geometry())
    assert window.banner.label.heightForWidth(window.banner.label.width()) <= window.banner.height()
    window.panel.portrait.enlarge.click()
    wait(lambda: plot.box.height() > 380 and plot.box.width() > 900)
    window.panel.portrait.enlarge.click()
    assert place() == before
