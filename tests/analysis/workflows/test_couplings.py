import pytest

from twinscope.analysis import parse_resistors, parse_strengths
from twinscope.analysis.workflows.couplings import parse_part_values


def test_strengths_are_read_as_typed():
    assert parse_strengths("0, 0.1:0.3:0.1 1") == [0, 0.1, 0.2, 0.3, 1]
    assert parse_strengths("0,02; 0,5") == [0.02, 0.5]
    for text in ("0,02", "0:1", "0:1:0", "weak", "0:1:1e-9", "nan", "1e999"):
        with pytest.raises(ValueError, match=text):
            parse_strengths(text)


@pytest.mark.parametrize("between", [",", ", ", " ", ";"])
def test_a_comma_between_two_ranges_is_no_decimal_comma(between):
    ranges = ("14k:11k:200", "10k:3k:500", "900:700:100", "600:400:200")
    assert parse_resistors(between.join(ranges)) == [
        *range(14_000, 10_999, -200),
        *range(10_000, 2_999, -500),
        *(900, 800, 700, 600, 400),
    ]


@pytest.mark.parametrize("text", ["4,7k", "20k:4k:2,5k", "4,7k:1k:100", "14k:11k:200,10k"])
def test_a_comma_that_could_be_decimal_is_still_refused(text):
    with pytest.raises(ValueError, match="one resistor or two"):
        parse_resistors(text)


@pytest.mark.parametrize("text", ["C101=1,2n", "R106=50:70:10", "c101=0.9:1.1:0.1"])
def test_a_part_without_its_prefix_is_refused(text):
    with pytest.raises(ValueError, match="Check its prefix"):
        parse_part_values(text)
