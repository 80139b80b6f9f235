"""The library's messages, as the window words them."""

import pytest

from twinscope.daq import load
from twinscope.gui.widgets.keywords import in_words
from twinscope.gui.widgets.worker import explain


@pytest.mark.parametrize(
    ("message", "shown"),
    [
        ("leave out `rate_hz`", "leave out the sample rate"),
        ("give `time_unit=days` or s", "give “days” as the time unit or s"),
        ("choose one time base with `time_column`: a or b", "choose one time base: a or b"),
        ("Ask for another `rate_hz`.", "Ask for another sample rate."),
        ("Check `range_v` and `terminal`.", "Check the input range and the NI terminals."),
        ("Give `settle_time_s`.", "Give the settle time."),
        ("`mine`.csv is empty", "`mine`.csv is empty"),
    ],
)
def test_keywords_become_words_and_other_text_stays(message, shown):
    assert in_words(message) == shown


def test_an_importer_s_error_reaches_the_window_without_backticks(tmp_path):
    path = tmp_path / "a.csv"
    path.write_text("1\n2\n3\n")
    with pytest.raises(ValueError, match="`rate_hz`") as caught:
        load(path, rate_hz=-1)
    assert "the sample rate must be above zero" in explain(caught.value)
