import pytest

from twinscope.gui.widgets.controls import number


def test_a_comma_is_a_decimal_mark_unless_it_could_group_thousands():
    assert [number(text, "It") for text in ("1,5", " 0,125", "20000", " ")] == [
        1.5,
        0.125,
        2e4,
        None,
    ]
    with pytest.raises(ValueError, match=r"20000 or 20\.000"):
        number("20,000", "The rate")
