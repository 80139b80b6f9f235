import json

import numpy as np
import pytest

from twinscope.daq import load

from .tables import remarks


def test_every_real_export_loads_with_no_options(shared):
    folder = shared / "data" / "exports"
    cases = json.loads((folder / "expected.json").read_text("utf-8"))
    assert len(cases) >= 22
    for name, expected in cases.items():
        capture = load(folder / name)
        assert list(capture.channel_names) == [c or "x1" for c in expected["channels"]], name
        assert [len(segment) for segment in capture.segments] == [expected["n_samples"]], name
        assert 1 / capture.rate_hz == pytest.approx(expected["sample_interval_s"], rel=1e-4), name
        ends = [expected["first_values"], expected["last_values"]]
        np.testing.assert_allclose(capture.signals[:, [0, -1]].T, ends, rtol=1e-6, err_msg=name)
        assert not remarks(capture), name


@pytest.mark.parametrize("name", ["tek_t0.isf", "lecroy_1.trc"])
def test_real_waveforms_agree_with_other_readers(shared, name):
    folder = shared / "data" / "native"
    expected = json.loads((folder / "expected.json").read_text("utf-8"))[name]
    capture = load(folder / name)
    assert capture.samples == expected["n_samples"]
    assert 1 / capture.rate_hz == pytest.approx(expected["sample_interval_s"], rel=1e-6)
    ends = [expected["first_values"], expected["last_values"]]
    np.testing.assert_allclose(capture.signals[:, [0, -1]].T, ends, rtol=1e-6)


def test_a_rigol_waveform_has_the_levels_and_period_of_the_oscilloscopes_own_csv(shared):
    names = ("native/DS1102E-D.wfm", "exports/rigol/ds1102e.csv")
    captures = [load(shared / "data" / name) for name in names]
    levels = [np.percentile(capture.signals, [25, 75], axis=1) for capture in captures]
    np.testing.assert_allclose(*levels, atol=0.21)  # One count of the coarser channel.
    edges = [c.times()[1:][np.diff(c.signals[0] > 1.5)] for c in captures]
    assert np.diff(edges[0]).mean() == pytest.approx(np.diff(edges[1]).mean(), rel=0.01)


def test_a_waveform_without_its_calibration_is_not_called_volts(shared):
    capture = load(shared / "data" / "native" / "DS1054Z-ch1SquareCH2Uart.wfm")
    assert [channel.unit for channel in capture.info.channels] == ["a.u.", "a.u."]
    assert capture.rate_hz == 25e6
    assert "for volts, save a CSV" in remarks(capture)


@pytest.mark.parametrize(
    ("name", "shape"),
    [
        ("two_circuits.csv", (2, 29_800)),
        ("rossler_circuit.txt", (1, 30_000)),
        ("laser.npy", (1, 10_093)),
    ],
)
def test_measured_recordings_have_no_time_base(shared, name, shape):
    capture = load(shared / "data" / "measured" / name)
    assert (capture.signals.shape, capture.rate_hz) == (shape, None)
