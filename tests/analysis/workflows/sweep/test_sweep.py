import math
from threading import Event

import pytest

from tests.daq.scripted import ScriptedCoupler, wait_until
from tests.daq.standins.decade import IetPrs
from tests.daq.standins.fixtures import serve
from tests.daq.standins.scpi import command
from twinscope.analysis import Selection, Transition, analyze_capture
from twinscope.analysis.workflows.reading import recompute
from twinscope.analysis.workflows.sweep import run
from twinscope.analysis.workflows.sweep.plan import SweepPlan
from twinscope.analysis.workflows.sweep.run import Sweep
from twinscope.daq import Acquisition, InstrumentError, SourceSettings, load, open_source

__all__ = ["serve"]


@pytest.mark.parametrize(
    ("text", "direction", "ohms"),
    [
        ("open,20k,4k7", "listed", (math.inf, 20e3, 4700)),
        (" OPEN, 20 kΩ  4700,", "listed", (math.inf, 20e3, 4700)),
        ("20 000; 4,7k;", "listed", (20e3, 4700)),
        ("20000,12k", "listed", (20e3, 12e3)),
        ("20k : 15k : 2k", "listed", (20e3, 18e3, 16e3)),
        ("12k:16k:2k,open", "up", (math.inf, 16e3, 14e3, 12e3)),
        ("20k,open,12k", "down", (12e3, 20e3, math.inf)),
        ("open,20k,12k", "both", (math.inf, 20e3, 12e3, 20e3, math.inf)),
    ],
)
def test_plans_are_read_as_typed(text, direction, ohms):
    assert SweepPlan.parse(text, direction=direction).resistors_ohm == ohms


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "1 to 1000"),
        ("20k,4,7k", "one resistor or two"),
        ("20k 4 700", "one resistor or two"),
        ("4,700", "one resistor or two"),
        ("20k:12k", "first:last:step"),
        ("open:12k:1k", "first:last:step"),
        ("1M:1k:1", "larger step"),
        ("20k,twelve", "twelve"),
    ],
)
def test_unclear_plans_are_refused(text, cause):
    with pytest.raises(ValueError, match=cause):
        SweepPlan.parse(text)


def test_each_step_is_one_segment_whose_reading_recomputes(tmp_path):
    with Acquisition("sim") as acquisition:
        sweep = Sweep(acquisition, SweepPlan.parse("open,1k", 0.5, "both"), tmp_path / "s.h5")
        sweep.start()
        capture = load(sweep.outcome.result(120))
    found = [(s.resistance_ohm, len(s), s.settle_samples) for s in capture.segments]
    assert found == [(math.inf, 10_000, 0), (1e3, 10_000, 0), (math.inf, 10_000, 0)]
    assert capture.ending.status == "finished"
    readings = sweep.progress.readings
    again = [recompute(capture, stored).to_json() for stored in capture.readings]
    assert again == [reading.to_json() for reading in readings]
    dimensions = Transition.of(readings).chart("dimensions")
    assert (dimensions.top_ticks[0], dimensions.top_ticks[-1]) == ((0, "open"), (1, "1k"))
    assert [list(s.x) for s in dimensions.series if s.channel is None] == [[0, 1], [0]]
    assert readings[1].exponent == pytest.approx(500, rel=0.4)


def test_the_next_step_does_not_wait_for_the_reading(tmp_path, monkeypatch):
    release, read = Event(), run.read_stretch
    monkeypatch.setattr(run, "read_stretch", lambda *given: release.wait(60) and read(*given))
    with Acquisition("sim") as acquisition:
        sweep = Sweep(acquisition, SweepPlan.parse("20k,12k", 0.2), tmp_path / "s.h5")
        sweep.start()
        wait_until(lambda: sweep.progress.fraction == 1)
        assert not sweep.progress.readings
        release.set()
        capture = load(sweep.outcome.result(120))
    assert [stored.result["coupling"] for stored in capture.readings] == ["20k", "12k"]


class WiredBox(IetPrs):
    """A decade box in steps of 100 ohms, which is the simulated bench's coupling resistor."""

    def __init__(self, bench):
        super().__init__(decades=4, smallest="100", slot=3, option=1)
        self._bench = bench

    @command("SOURce:DATA")
    def set_digits(self, text):
        super().set_digits(text)
        self._bench.set_resistance(self.values_ohm[-1])


def test_a_decade_box_brackets_the_locking_and_the_capture_remembers_the_way(tmp_path, serve):
    server = serve(box := WiredBox(bench := open_source("sim")))
    settings = SourceSettings(seed=1, paced=False)
    with Acquisition(bench, settings, f"decade:{server.resource}") as acquisition:
        sweep = Sweep(acquisition, SweepPlan.parse("14k,12.5k", 1, refine=True), tmp_path / "s.h5")
        sweep.start()
        capture = load(sweep.outcome.result(120))
    readings = sweep.progress.readings
    low, high = Transition.of(readings).thresholds["phase"]
    assert 12.9e3 < low < high < min(1.021 * low, 13.7e3)
    assert {reading.approach for reading in readings[2:]} == {"rising", "falling"}
    assert box.values_ohm[:4] == [14e3, 12.5e3, 14e3, 13.2e3]
    assert sweep.progress.steps == len(readings) == len(capture.segments)
    again = analyze_capture(capture, selection=Selection(split=False))
    assert [s.reading.approach for s in again.segments] == [r.approach for r in readings]
    assert again.transition().thresholds["phase"] == (low, high)


def test_prompt_skip_pause_and_abort_keep_what_was_measured(tmp_path):
    coupler = ScriptedCoupler(by_hand=True)
    with Acquisition("sim", coupler=coupler) as acquisition:
        sweep = Sweep(acquisition, SweepPlan.parse("20k,18k,16k,14k", 600), tmp_path / "s.h5")

        def reach(step, stage):
            wait_until(lambda: ((p := sweep.progress).step_index, p.stage) == (step, stage))

        sweep.start()
        reach(0, "prompting")
        sweep.skip()
        reach(1, "prompting")
        sweep.confirm()
        reach(1, "recording")
        sweep.pause()
        sweep.skip()
        reach(2, "paused")
        sweep.resume()
        reach(2, "prompting")
        sweep.confirm()
        reach(2, "recording")
        sweep.abort()
        capture = load(sweep.outcome.result(120))
    assert (
        coupler.values == [segment.resistance_ohm for segment in capture.segments] == [18e3, 16e3]
    )
    assert [reading.coupling for reading in sweep.progress.readings] == ["18k", "16k"]
    assert capture.ending.status == "stopped"


def test_a_coupler_fault_ends_the_sweep_with_its_reason(tmp_path):
    coupler = ScriptedCoupler()
    with Acquisition("sim", coupler=coupler) as acquisition:
        with pytest.raises(ValueError, match="too strong"):
            Sweep(acquisition, SweepPlan((20e3, 10.0)), tmp_path / "s.h5")
        sweep = Sweep(acquisition, SweepPlan((20e3, 12e3), 600), tmp_path / "s.h5")
        sweep.start()
        wait_until(lambda: sweep.progress.stage == "recording")
        coupler.error = InstrumentError("The decade box does not answer.")
        sweep.skip()
        capture = load(sweep.outcome.result(120))
    assert (len(capture.segments), capture.ending.reason) == (1, str(coupler.error))
