import json
import math
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pytest

from twinscope.analysis import Reading, ReadingSettings, read_range, recompute
from twinscope.analysis.workflows.views.table import cells
from twinscope.daq import Capture, CaptureError, StoredReading, load, save, simulate

# Written by version 0.1.0, from `simulate(samples=8000, resistance_ohm=math.inf, seed=1)`.
RELEASED = StoredReading(
    *json.loads(Path(__file__).with_name("reading_0.1.0.json").read_text("utf-8"))
)


@pytest.fixture(scope="module")
def capture():
    return simulate(samples=8000, resistance_ohm=math.inf, seed=1)


def contains(new, old):
    """Say whether `new` has every key and value of `old`."""
    if isinstance(old, dict):
        return all(key in new and contains(new[key], value) for key, value in old.items())
    if isinstance(old, list):
        return len(new) == len(old) and all(map(contains, new, old))
    return new == old


@pytest.mark.parametrize("method", ["calibrated", "published"])
@pytest.mark.parametrize("signals", ["pair", "one", "noise and flat"])
def test_a_reading_comes_back_from_a_file_as_it_was_shown(capture, tmp_path, signals, method):
    if signals == "one":
        capture = capture.select("x1")
    elif signals == "noise and flat":
        noise = np.random.default_rng(0).normal(size=8000)
        capture = capture.from_signals(np.array([noise, 0 * noise], np.float32), capture.info)
    shown = read_range(capture, settings=ReadingSettings(method, delays=(5,)))
    path = save(replace(capture, readings=[shown.to_stored()]), tmp_path / "run.h5")
    back = Reading.from_stored(load(path).readings[0])
    assert (back.to_json(), back.to_records()) == (shown.to_json(), shown.to_records())
    assert (repr(back), cells(back)) == (repr(shown), cells(shown))
    assert (back.settings, back.resistance_ohm) == (shown.settings, shown.resistance_ohm)
    assert [c.cause for c in back.subspace.channels] == [c.cause for c in shown.subspace.channels]
    assert len(back.charts()) == len(shown.charts())


def test_a_released_reading_loads_and_keeps_every_key_and_value():
    reading = Reading.from_stored(RELEASED)
    assert (reading.dimensions, reading.resistance_ohm) == ((3, 3), math.inf)
    assert contains(reading.to_stored().result, RELEASED.result)


@dataclass(frozen=True)
class Added:
    resistance_ohm: float
    interval_ohm: tuple[float, float]


@dataclass(frozen=True, eq=False, repr=False)
class Later(Reading):
    added: Added | None = None


def test_a_new_field_needs_only_a_default():
    old = Later.from_stored(RELEASED)
    assert old.added is None
    added = Added(math.inf, (np.float32(5e4), math.inf))
    stored = replace(old, added=added).to_stored()
    result = json.loads(json.dumps(stored.result, allow_nan=False))
    assert Later.from_stored(replace(stored, result=result)).added == added


def test_another_versions_reading_keeps_its_version_and_recomputing_says_so(capture):
    stored = replace(RELEASED, result={**RELEASED.result, "version": "0.0.9"})
    assert Reading.from_stored(stored).to_json()["version"] == "0.0.9"
    again = recompute(capture, stored)
    assert "taken by 0.0.9" in repr(again)
    assert recompute(capture, again.to_stored()).recomputed_from is None


@pytest.mark.parametrize(("method", "ratio"), [("calibrated", 1.5), ("published", 6.0)])
def test_a_ratio_for_the_released_test_is_not_given_to_todays(capture, method, ratio):
    settings = {**RELEASED.settings, "method": method, "threshold": 0.04, "ratio": 6.0}
    stored = replace(RELEASED, settings=settings)
    assert recompute(capture, stored).subspace.ratio == ratio
    assert Reading.from_stored(stored).settings.ratio == 6.0


@pytest.mark.parametrize("result", [{}, {**RELEASED.result, "theiler": "many"}])
def test_a_damaged_reading_is_named(result):
    with pytest.raises(CaptureError, match="samples 0 to 8000"):
        Reading.from_stored(replace(RELEASED, result=result))


def test_seconds_are_not_taken_for_samples(capture):
    with pytest.raises(ValueError, match="sample_range"):
        read_range(capture, 0, 0.3)


def test_a_range_is_not_read_across_an_unannounced_change():
    runs = [
        simulate(samples=n, resistance_ohm=ohm, seed=4)
        for n, ohm in ((25_000, 1e6), (45_000, 4990))
    ]
    info = replace(runs[0].info, simulated=False, settings={})
    capture = Capture.from_signals(np.hstack([run.signals for run in runs]), info)
    reading = read_range(capture)
    assert (reading.start, reading.stop) == (pytest.approx(25_000, abs=500), 70_000)
    assert (reading.subspace.dimensions, reading.synchrony.state) == ((3, 3), "lag")
    assert read_range(capture, split=False).start == 0
