import json

import numpy as np
import pytest

from twinscope.daq import load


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
        assert not capture.notes, name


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
