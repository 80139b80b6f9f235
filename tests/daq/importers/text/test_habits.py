"""Files as loggers, scripts and spreadsheets leave them."""

import numpy as np
import pytest

from twinscope.daq import CaptureError, simulate

CODES = np.round(simulate(samples=1000, seed=1).signals * 100 + 512).astype(int)


def rows(pattern, codes=CODES):
    return "".join(pattern.format(*row, n=n) + "\n" for n, row in enumerate(codes.T))


@pytest.mark.parametrize(
    "pattern", ["{0} {1}", "{0},{1}", "{0} {1}.0", "{0},{1}.0", "{0:04},{1:04}"]
)
def test_two_columns_of_three_digit_codes_are_not_one_number(read, pattern):
    np.testing.assert_array_equal(read(rows(pattern)).signals, CODES)


@pytest.mark.parametrize("opening", ["", "a,b\n"])
@pytest.mark.parametrize("pattern", ["{0},{1}", "{0},{1}.0"])
def test_naming_the_decimal_point_does_not_join_codes_into_thousands(read, opening, pattern):
    capture = read(opening + rows(pattern, CODES[:, :60]), decimal="point")
    np.testing.assert_array_equal(capture.signals, CODES[:, :60])


@pytest.mark.parametrize("pattern", ["{0},{n:03}", "1 {0},{n:03}"])
def test_one_column_with_a_decimal_comma_stays_one(read, pattern):
    assert read(rows(pattern)).signals.shape == (1, 1000)


def test_samples_stamped_in_bursts_are_all_kept(read):
    arrivals = np.repeat(np.arange(63) * 0.015625 + 1.7e9, 16)
    capture = read("".join(f"{t:.6f},{a},{b}\n" for t, a, b in zip(arrivals, *CODES, strict=False)))
    np.testing.assert_array_equal(capture.signals, CODES)
    assert capture.rate_hz == pytest.approx(1024, rel=0.01)


def test_clock_times_that_excel_has_cut_to_minutes(read):
    lines = (f"{n // 600:02}:{n % 600 / 10:04.1f},{a},{b}\n" for n, (a, b) in enumerate(CODES.T))
    capture = read("Time,a,b\n" + "".join(lines))
    np.testing.assert_array_equal(capture.signals, CODES)
    assert capture.rate_hz == 10


@pytest.mark.parametrize(
    "setting", ["# Sample interval: 5e-5", "dt [us]: 50", "Sampling frequency = 20 kHz"]
)
def test_a_rate_stated_above_columns_with_blanks(read, setting):
    assert read(f"{setting}\n" + rows("{0}.5 {1}.5")).rate_hz == 20_000


def test_a_point_that_may_group_thousands_gives_no_rate(read):
    assert read("Sample rate: 20.000 Hz\n" + rows("{0},5;{1},5")).rate_hz is None


def test_russian_time_units(read):
    assert read("Время;A;B\n(мкс);(V);(V)\n" + rows("{n};{0};{1}")).rate_hz == 1e6


@pytest.mark.parametrize("cell", ['""', "#WERT!", "#VALEUR!", "#N/D"])
@pytest.mark.parametrize("footer", ["", "The end\n"])
def test_a_missing_value_in_a_single_column_is_a_gap(read, cell, footer):
    capture = read(rows("{0}") + cell + "\n" + rows("{1}") + footer)
    np.testing.assert_array_equal(capture.signals[0], np.r_[CODES[0], np.nan, CODES[1]])


@pytest.mark.parametrize("opening", ["Logger run 3", "12"])
def test_codes_under_a_title_or_the_tail_of_a_line(read, opening):
    np.testing.assert_array_equal(read(f"{opening}\n" + rows("{0},{1}")).signals, CODES)


@pytest.mark.parametrize(
    "pattern", ["{n},1,{0}\n{n},2,{1}", "{n},CH1,{0}\n{n},CH2,{1}", "A,{0}\nB,{1}"]
)
def test_rows_that_take_turns_between_channels_are_refused(read, pattern):
    with pytest.raises(CaptureError, match="take turns"):
        read(rows(pattern))


@pytest.mark.parametrize(
    ("name", "cell"), [("Time (ms) Run #1", "{n}"), ("Time {ms}", "{n}"), ("t", "12:00:00:{n:03}")]
)
def test_other_ways_to_write_milliseconds(read, name, cell):
    assert read(f"{name},a,b\n" + rows(cell + ",{0},{1}")).rate_hz == 1000


@pytest.mark.parametrize(
    ("opening", "rate_hz"),
    [
        ("1000\n5e-05\n500\n0.3", 20_000),
        ("1000", None),
        ("start times:\n3/1/2020 12:00:00.000000\ndt:\n0.000050\ndata:", 20_000),
        ("Time interval :,50.00000uS\nCH1", 20_000),
    ],
)
def test_settings_on_lines_of_their_own_are_not_samples(read, opening, rate_hz):
    capture = read(f"{opening}\n" + rows("{0}", CODES / 128))
    np.testing.assert_array_equal(capture.signals, CODES[:1] / 128)
    assert capture.rate_hz == rate_hz


def test_a_first_code_that_happens_to_equal_the_length_is_a_sample(read):
    assert read("1000\n" + rows("{0}")).samples == 1001
