import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from twinscope.daq import CaptureError, load
from twinscope.daq.importers.options import AmbiguousFileError
from twinscope.daq.importers.text import reader as text_importer
from twinscope.daq.importers.text.rows import RowParser

from ..damage import damaged
from ..tables import ROWS, SIGNALS, assert_signals, body
from .test_makers import PAIRS

GOOD = "t,a,b\n" + body("{t:e},{a},{b}")
TITLES = ["Run 7", "# saved on 2021-03-04", "Gain{0}10", "", "{0}{0}", "Model{0}X 2000{0}", "Größe"]


@st.composite
def layouts(draw):
    """Give a file's bytes, and the names, rate and signals that it holds."""
    separator = draw(st.sampled_from([",", ", ", ";", "\t", " ", "   ", "|"]))
    decimal = "." if "," in separator else draw(st.sampled_from(".,"))
    channels, rows = draw(st.integers(1, 4)), draw(st.integers(12, 150))
    signals = np.random.default_rng(draw(st.integers(0, 99))).normal(size=(channels, rows))
    spelling = draw(st.sampled_from(["{:.4f}", "{:+.5E}", "{:g}", "{!r}"]))
    cells = [[spelling.format(float(value)) for value in signal] for signal in signals]
    signals = np.array(cells, dtype=float)
    names = [f"CH{number + 1}" for number in range(channels)]
    heading = draw(st.sampled_from(["none", "names", "bracketed", "unit row"]))
    labels, units = list(names), ["V"] * channels
    clock = draw(st.sampled_from(["none", "counter", "time"]))
    unit = "s" if heading in ("none", "names") else draw(st.sampled_from(["s", "ms", "us"]))
    interval_s = draw(st.sampled_from([5e-5, 1 / 1024, 4e-9]))
    ticks = np.arange(rows) + draw(st.sampled_from([0, 1, -7]))
    if clock == "time":
        times = ticks * interval_s / {"s": 1, "ms": 1e-3, "us": 1e-6}[unit]
        cells, labels, units = (
            [[f"{t:.9e}" for t in times], *cells],
            ["Time", *labels],
            [unit, *units],
        )
    elif clock == "counter":
        cells, labels, units = (
            [list(map(str, ticks)), *cells],
            ["Index", *labels],
            ["samples", *units],
        )
    table = [[cell.replace(".", decimal) for cell in row] for row in zip(*cells, strict=True)]
    top = {
        "none": [],
        "names": [labels],
        "bracketed": [[f"{label} ({unit})" for label, unit in zip(labels, units, strict=True)]],
        "unit row": [labels, [f"[{unit}]" for unit in units]],
    }[heading]
    quote = draw(st.sampled_from(["", "", '"']))
    tail = draw(st.sampled_from(["", "", separator])) if len(cells) > 1 else ""
    lines = [separator.join(quote + cell + quote for cell in row) + tail for row in top + table]
    for place in draw(st.lists(st.integers(0, len(lines)), max_size=3)):
        lines.insert(place, "")
    if top:
        lines[:0] = [
            t.format(separator) for t in draw(st.lists(st.sampled_from(TITLES), max_size=4))
        ]
    end = draw(st.sampled_from(["\n", "\r\n", "\r"]))
    text = end.join(lines) + draw(st.sampled_from(["", end, end * 3]))
    data = text.encode(draw(st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"])))
    names = names if top else [f"x{number + 1}" for number in range(channels)]
    return data, tuple(names), 1 / interval_s if clock == "time" else None, signals


@settings(max_examples=200)
@given(layouts())
def test_layout_makes_no_difference(tmp_path_factory, layout):
    data, names, rate_hz, signals = layout
    path = tmp_path_factory.getbasetemp() / "generated.txt"
    path.write_bytes(data)
    try:
        capture = load(path)
    except AmbiguousFileError:
        # Only a lone column such as 1,25 can have two readings.
        assert (len(names), rate_hz) == (1, None)
        capture = load(path, decimal="comma")
    assert capture.channel_names == names
    assert capture.rate_hz == (rate_hz and pytest.approx(rate_hz, rel=1e-6))
    assert len(capture.segments) == 1
    assert_signals(capture, signals)


def test_damaged_text_gives_a_capture_or_one_line(tmp_path):
    random = np.random.default_rng(0)
    outcomes = set()
    for text, _ in list(PAIRS.values()) * 4:
        (tmp_path / "damaged.csv").write_bytes(damaged(text.encode(), random))
        try:
            capture = load(tmp_path / "damaged.csv")
            outcomes.add(capture.signals.shape == (len(capture.channel_names), capture.samples))
        except CaptureError as error:
            outcomes.add(str(error).count("\n") or "refused")
    assert outcomes == {True, "refused"}


@pytest.mark.parametrize("separator", [",", "\t", "  "])
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_only_the_odd_rows_are_taken_one_by_one(read, monkeypatch, separator, end):
    signals = np.round(np.random.default_rng(0).normal(size=(2, 3000)), 4)
    lines = [separator.join(map(str, row)) for row in signals.T]
    for n, word in ((500, "Overload"), (1500, "-"), (2999, "OVF")):
        lines[n], signals[0, n] = f"{word}{separator}{signals[1, n]}", np.nan
    lines.insert(2000, "# the door was opened")
    singly, take = [], RowParser._take_singly
    monkeypatch.setattr(
        RowParser, "_take_singly", lambda *a, **k: singly.append(len(a[1])) or take(*a, **k)
    )
    assert_signals(read(end.join([*lines, ""])), signals)
    assert sum(singly) < 100
    lines[2500] = f"1{separator}1.2.3"
    with pytest.raises(CaptureError, match=r"line 2501: '1\.2\.3'"):
        read(end.join(lines))


def test_a_long_file_is_read_in_chunks_of_which_few_need_tidying(read, monkeypatch):
    monkeypatch.setattr(text_importer, "_CHUNK_BYTES", 300_000)
    signals = np.round(np.random.default_rng(0).normal(size=(2, 40_000)), 4)
    lines = [f"{n * 5e-5:.5f},{a},{b}" for n, (a, b) in enumerate(signals.T)]
    lines[30_000] = f"1.5,N/A,{signals[1, 30_000]}"
    signals[0, 30_000] = np.nan
    capture = read("\r\n".join(["t,a,b", *lines, "2.0000,-"]))
    assert_signals(capture, signals)
    np.testing.assert_array_equal(capture.read(9_999, 31_001), np.float32(signals[:, 9_999:31_001]))
    lines[35_000] = "1.75,0.1,oops"
    with pytest.raises(CaptureError, match="line 35002: 'oops'"):
        read("\r\n".join(["t,a,b", *lines]))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "empty"),
        ("t,a,b\n", "no table of numbers"),
        ("Dear colleague,\nthe 2 circuits work.\n", "no table of numbers"),
        ("\0\1\2\3\0\0\0\0" * 99, "neither text nor"),
        (GOOD + "1,abc,2\n" + GOOD[6:], f"line {ROWS + 2}: 'abc'"),
        (GOOD + "abc,1,2\n" + GOOD[6:], f"line {ROWS + 2}: 'abc'"),
        (GOOD + "1,2,3,4,5\n" * 1 + GOOD[6:], "has 5 cells"),
        ("a,b\nca. 0.5,1.5\n" + body("{a},{b}"), "line 2: 'ca. 0.5'"),
        ("about 0.5\n" + body("{a}"), "line 1: 'about 0.5'"),
        ("(0.5)\n" + body("{a}"), "line 1"),
        ("Zeit,A\n(Takte),(V)\n" + body("{ms:.2f},{a}"), "'Takte' is no known unit"),
        (GOOD + "t,c,d\n" + GOOD[6:], "a table with other columns"),
        (body("{t:e},${a},{b}"), "line 1: '.0.1257'"),
        (body("{a} V,{b} V") + "5 mV,1 V\n", f"line {ROWS + 1}, '5 mV,1 V', has other units"),
        ("# gain: 1\n" * 1500 + GOOD, "1200 lines or 128 KiB, the limit"),
        (body("{a};{b}") + "1,5;2.5\n" * 2, "`decimal`"),
        (body("{t:.5f},{a},{b}").replace(".", ","), "commas both separate"),
        ("Time (ticks),a\n" + body("{n},{a}"), "`time_unit`"),
        ("Time,a\n" + body("{a},{b}"), "does not rise"),
        (body("{t:e}"), "`time_column=none`"),
        ("Frequency (Hz),Level (dB)\n" + body("{n},{a}"), "spectrum"),
        ("987;1\n1,234;2\n1,302;1\n998;5\n", "group thousands"),
        ("1.5," * 99 + "\n" + "2.5," * 99 + "\n", "limit is 64 channels"),
        ("1.5," * 99_999, "a row a sample"),
        ("".join(f"{1e9 + a:.4f}\n" for a in SIGNALS[0]), "subtract its offset"),
    ],
    ids=lambda value: value[:20] if len(value) < 40 else "",
)
def test_what_cannot_be_read_rightly_is_refused_with_its_cause(read, text, message):
    with pytest.raises(CaptureError, match=message) as refusal:
        read(text)
    assert "table.csv" in str(refusal.value)


def test_a_comma_between_whole_numbers_is_settled_by_evidence_or_by_the_user(read):
    rows = "512,498\n130,777\n842,15\n" * 5
    with pytest.raises(AmbiguousFileError) as refusal:
        read(rows)
    assert (refusal.value.option, refusal.value.choices) == ("decimal", ("point", "comma"))
    assert read(rows, decimal="point").signals[:, 0].tolist() == [512, 498]
    assert read(rows, decimal="comma").signals[:, 0].tolist() == [np.float32(512.498)]
    assert read("a,b\n" + rows).channel_names == ("a", "b")
    assert read(rows + "3,-4\n").signals.shape == (2, 16)
    assert read(rows + "3,04\n").signals.shape == (1, 16)


def test_thousands_are_read_once_the_decimal_mark_is_plain(read):
    assert read("987.5;1\n1,234.5;2\n−3;1\n").signals[0].tolist() == [987.5, 1234.5, -3]
    assert read("987;1\n1,234;2\n998;1\n", decimal="point").signals[0].tolist() == [987, 1234, 998]
