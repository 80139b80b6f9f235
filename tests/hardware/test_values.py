import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from twinscope.hardware.values import (
    format_resistance,
    parse_capacitance,
    parse_resistance,
    parse_voltage,
)


@pytest.mark.parametrize(
    "text",
    [
        "4k7", "4K7", "4.7k", "4.7 kΩ", "4.7 k\N{OHM SIGN}", "4,7k", "4,7 kOhm", "4700",
        "4700R", "4.7e3", "4 700", "4\N{NO-BREAK SPACE}700 Ω", " 4k70 ", "+4.7k", "0.0047M",
        "4700 ohms", "4700.", "4.7 kiloohm", "4.7 k ohm",
    ],
)  # fmt: skip
def test_every_spelling_of_4k7(text):
    assert parse_resistance(text) == 4700


@pytest.mark.parametrize(
    ("text", "ohm"),
    [("1M", 1e6), ("1meg", 1e6), ("4M99", 4.99e6), ("8.06k", 8060), ("4R7", 4.7), (".5k", 500)],
)
def test_prefixes(text, ohm):
    assert parse_resistance(text) == ohm


@pytest.mark.parametrize("text", ["open", "OPEN", " Open ", "inf", "∞"])
def test_open(text):
    assert parse_resistance(text) == math.inf


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("4,700", "may mean 4700 or 4.700"),
        ("1m", "milli or mega"),
        ("1m5", "milli or mega"),
        ("-4k7", "above zero"),
        ("0", "above zero"),
        ("1e999", "finite"),
        *((text, "write it like 4k7") for text in ("", "nan", "k", "4k7k", "4.7k7", "1n", "1 2")),
    ],
)
def test_a_doubtful_resistance_is_refused_with_the_cause(text, cause):
    with pytest.raises(ValueError, match=cause):
        parse_resistance(text)


@given(st.text("0123456789.,eEkKmMRΩ -+_'²٣", max_size=10) | st.text(max_size=60))
def test_any_text_gives_a_positive_resistance_or_our_own_message(text):
    try:
        ohm = parse_resistance(text)
    except ValueError as error:
        ohm = str(error)
    assert ohm.startswith("Cannot read") if isinstance(ohm, str) else ohm > 0


@given(st.floats(1e-3, 1e11))
def test_a_written_value_reads_back_to_four_digits(ohm):
    assert parse_resistance(format_resistance(ohm)) == pytest.approx(ohm, rel=5.01e-4)


def test_written_values():
    written = [format_resistance(ohm) for ohm in (math.inf, 470, 4990, 20e3, 999_999.0, 2e6)]
    assert written == ["open", "470", "4.99k", "20k", "1M", "2M"]


@pytest.mark.parametrize("text", ["1n2", "1.2n", "1,2 nF", "1200pF", "0.0012µF", "1.2e-9"])
def test_capacitances(text):
    assert parse_capacitance(text) == 1.2e-9


@pytest.mark.parametrize("text", ["14.9", "14V9", "±14.9 V", "-14,9V", "+/-14.9V"])
def test_supplies(text):
    assert parse_voltage(text) == 14.9
