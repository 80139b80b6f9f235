import math
import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from twinscope.daq.couplers.simulated import SimulatedCoupler
from twinscope.daq.errors import InstrumentError
from twinscope.daq.simulation.simulate import simulate
from twinscope.daq.sources import pacer
from twinscope.daq.sources.simulated import SimulatedBench
from twinscope.daq.sources.source import SourceSettings

UNPACED = SourceSettings(paced=False, seed=3)


class Clock:
    """Stands in for the time module: it moves only while somebody sleeps."""

    now_s = 100.0

    def perf_counter(self):
        return self.now_s

    def sleep(self, seconds):
        self.now_s += seconds


@pytest.fixture
def clock(monkeypatch):
    monkeypatch.setattr(pacer, "time", clock := Clock())
    return clock


def joined(blocks):
    return np.hstack([block.volts for block in blocks])


def test_it_starts_at_20k_in_unbroken_blocks_of_20_ms():
    bench = SimulatedBench()
    info = bench.start(UNPACED)
    blocks = [bench.read(1) for _ in range(3)]
    assert (info.rate_hz, info.channel_names, info.simulated) == (20e3, ("x1", "x2"), True)
    assert [block.first_sample for block in blocks] == [0, 400, 800]
    assert {block.resistance_ohm for block in blocks} == {20e3}
    assert not blocks[0].volts.flags.writeable


def test_a_seed_gives_simulates_samples_whatever_the_timing(clock):
    bench, random, blocks = SimulatedBench(), np.random.default_rng(0), []
    bench.start(SourceSettings(seed=3))
    while len(blocks) < 100:
        clock.sleep(random.exponential(0.005))
        if block := bench.read(random.exponential(0.005)):
            blocks.append(block)
            if len(blocks) == 50:
                SimulatedCoupler(bench).set_resistance(4990)
    whole = simulate(samples=20_000, resistance_ohm=[20e3, 4990], seed=3)
    assert_array_equal(joined(blocks), whole.signals)
    assert [block.resistance_ohm for block in blocks[49:51]] == [20e3, 4990]


def test_the_resistor_can_be_set_before_the_start_and_outlasts_a_restart():
    bench = SimulatedBench()
    assert SimulatedCoupler(bench).set_resistance(math.inf) == math.inf
    for _ in range(2):
        bench.start(UNPACED)
        wanted = simulate(samples=400, resistance_ohm=math.inf, seed=3)
        assert_array_equal(bench.read(1).volts, wanted.signals)
        bench.close()
    with pytest.raises(InstrumentError, match="not running"):
        bench.read(1)


@pytest.mark.parametrize("ohm", [999, 0, -1, math.nan])
def test_a_resistor_out_of_range_is_refused_and_changes_nothing(ohm):
    bench = SimulatedBench()
    coupler = SimulatedCoupler(bench)
    for attempt in (coupler.check, coupler.set_resistance):
        with pytest.raises(ValueError, match="from 1k up to open"):
            attempt(ohm)
    assert bench.resistance_ohm == 20e3


def test_too_small_a_range_clips():
    bench = SimulatedBench()
    info = bench.start(SourceSettings(paced=False, range_v=2, seed=0))
    assert bench.read(1).volts.max() == info.channels[0].high_v == 2


@pytest.mark.parametrize(("line", "cause"), [("R106 = 20k", "diverged"), ("R9 = 1k", "R9")])
def test_a_bad_board_stops_the_start(tmp_path, line, cause):
    (tmp_path / "board.toml").write_text(line, encoding="utf-8")
    with pytest.raises(InstrumentError, match=cause):
        SimulatedBench().start(SourceSettings(board=tmp_path / "board.toml"))


@pytest.mark.parametrize("rate_hz", [1, 20e3, 1e6])
def test_paced_samples_arrive_in_real_time(clock, rate_hz):
    bench, started_s = SimulatedBench(), clock.now_s
    info = bench.start(SourceSettings(rate_hz=rate_hz))
    assert bench.read(info.block_interval_s / 2) is None
    samples = sum(bench.read(2).samples for _ in range(3))
    assert clock.now_s - started_s == pytest.approx(samples / rate_hz)


def test_the_pacer_makes_up_a_short_delay_but_not_a_long_sleep(clock):
    pace = pacer.Pacer(1000)
    clock.sleep(1)
    assert pace.wait(500, 0)
    assert pace.wait(999, 0)
    assert not pace.wait(1100, 0)
    clock.sleep(3600)
    assert pace.wait(1100, 0)
    assert not pace.wait(1200, 0)


def test_making_a_bench_imports_nothing_heavy():
    script = (
        "import sys; from twinscope.daq.sources.simulated import SimulatedBench; SimulatedBench();"
        "print(*sorted({'numba', 'scipy', 'h5py'} & set(sys.modules)))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == ""
