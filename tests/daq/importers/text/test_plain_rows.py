import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from twinscope.daq import CaptureError
from twinscope.daq.importers.text import arrow_rows, layout, rows
from twinscope.daq.importers.text.plain_rows import plain_rows

from ..tables import assert_signals
from .test_makers import PAIRS


def convert(text, separator=",", decimal=".", is_number=(True, True)):
    return plain_rows(memoryview(text.encode()), separator, decimal, list(is_number))


@pytest.mark.parametrize("spelling", ["{:.4f}", "{:+.6E}", "{:g}", "{: .0f}", "{:.18e}"])
@pytest.mark.parametrize(
    ("between", "decimal", "end"), [(", ", ".", "\n"), (";", ",", " \r\n"), (" \t", ".", "\n")]
)
def test_numbers_are_those_that_python_reads(spelling, between, decimal, end):
    random = np.random.default_rng(0)
    values = random.normal(size=(500, 2)) * 10.0 ** random.integers(-9, 9, (500, 2))
    cells = [[spelling.format(value) for value in row] for row in values]
    text = "".join(between.join(row).replace(".", decimal) + end for row in cells)
    allowed = 5e-16 if "18" in spelling else 0
    found = convert(text, between[0], decimal)
    np.testing.assert_allclose(found.T, np.array(cells, float), rtol=allowed, atol=0)


def test_zeros_in_front_do_not_count_as_digits():
    found = convert("0.00015000000000000001,-0.0000000000000000000000125\n")
    np.testing.assert_allclose(found[:, 0], [1.5e-4, -1.25e-23], rtol=5e-16)


@settings(max_examples=300)
@given(st.lists(st.text("019.-+e, \r", max_size=5), min_size=2, max_size=2))
def test_what_is_not_two_numbers_is_declined(cells):
    line = ",".join(cells)
    if (found := convert(line + "\n")) is not None:
        assert found[:, 0].tolist() == pytest.approx([float(cell) for cell in line.split(",")])


@pytest.mark.parametrize(
    "text", ["1,2", "1,2\n\n", "1,\n", "1\n2\n", "1,2,3\n", "1,nan\n", "1,1e99\n", f"1,{10**20}\n"]
)
def test_odd_rows_are_left_to_arrow(text):
    assert convert(text) is None


@pytest.mark.parametrize("seed", range(4))
def test_the_layout_is_the_same_from_the_lines_that_matter_as_from_all(seed, monkeypatch):
    random, tables = np.random.default_rng(seed), []
    for text, _ in PAIRS.values():
        lines = text.splitlines()
        lines.insert(random.integers(len(lines)), random.choice(["", "# note", lines[-1] + ",7"]))
        tables.append(lines)

    def found(lines):
        try:
            return layout.find_layout(lines, None)
        except CaptureError as error:
            return str(error)

    quickly = list(map(found, tables))
    monkeypatch.setattr(layout, "_lines_that_matter", lambda lines, _: lines)
    assert quickly == list(map(found, tables))


def test_every_makers_file_reads_alike_with_it(read, monkeypatch):
    monkeypatch.setattr(rows, "_REPAYS_KERNEL_BYTES", 0)
    by_arrow, parse = set(), arrow_rows.arrow_rows
    for maker, (text, names) in PAIRS.items():
        monkeypatch.setattr(
            arrow_rows, "arrow_rows", lambda *given, m=maker: by_arrow.add(m) or parse(*given)
        )
        capture = read(text)
        assert capture.channel_names == names
        assert_signals(capture)
    assert not by_arrow & {"rigol counter", "labview", "ngspice wrdata", "picoscope in French"}
