"""What a file says of its own numbers is used, and what had to be assumed is said."""

import numpy as np
import pytest

from twinscope.daq import AmbiguousFileError, CaptureError, load

from ..tables import ROWS, SIGNALS, assert_signals, body, remarks, spans
from .test_makers import LVM, lvm_heading

COUNTS = np.round(SIGNALS * 30)


def labels(capture):
    return [(channel.name, channel.unit) for channel in capture.info.channels]


def gw_instek(mode, *channels):
    """Each channel has two cells of every row."""
    lines = [
        f"Memory Length,{ROWS}",
        "Source,{name}",
        "Vertical Units,V",
        "Vertical Scale,{scale:.2E}",
        "Horizontal Units,s",
        "Sampling Period,2.00E-05",
        *[f"Mode,{mode}"] * bool(mode),
        "Waveform Data,",
    ]
    rows = [[line.format(name=name, scale=scale) for name, scale in channels] for line in lines]
    for n, counts in enumerate(COUNTS.T):
        cells = zip(counts, (scale for _, scale in channels), strict=False)
        detail = mode == "Detail"
        rows.append([f"{n * 2e-5:e},{c * s / 25:e}" if detail else f"{c:.0f}," for c, s in cells])
    return "".join(",".join(row) + ",\n" for row in rows)


@pytest.mark.parametrize("mode", ["Fast", "Detail", ""])
@pytest.mark.parametrize("channels", [[("CH2", 0.5)], [("CH1", 5.0), ("CH3", 0.02)]], ids=len)
def test_gw_insteks_counts_become_volts(read, mode, channels):
    capture = read(gw_instek(mode, *channels))
    assert (labels(capture), capture.rate_hz) == ([(name, "V") for name, _ in channels], 50_000)
    volts = [counts * scale / 25 for counts, (_, scale) in zip(COUNTS, channels, strict=False)]
    np.testing.assert_allclose(capture.signals, volts, rtol=1e-6)


@pytest.mark.parametrize("setting", ["Volts/Div,500mV", "YMULT,4.0E-2", "Vertical Scale,CH1:0.5"])
def test_counts_under_an_unknown_rule_are_never_called_volts(read, setting):
    text = f"Units,V\n{setting}\nCH1\n" + "".join(f"{count:.0f}\n" for count in COUNTS[0])
    with pytest.raises(AmbiguousFileError, match="counts") as refusal:
        read(text)
    assert refusal.value.option == "scale"
    assert_signals(read(text, scale=0.25), COUNTS[:1] / 4)
    unitless = read(text.removeprefix("Units,V\n"))
    assert labels(unitless) == [("CH1", "")]
    assert "scale is not applied" in remarks(unitless)


def test_whole_millivolts_and_coarse_volts_are_values(read):
    rows = "".join(f"{n},{count * 20:.2f}\n" for n, count in enumerate(COUNTS[0]))
    heading = "Channel :,CH1\nVoltage per ADC value:,20.00mV\nTime interval :,0.20uS\n\n"
    assert_signals(read(heading + "index,CH1_Voltage(mV)\n" + rows), COUNTS[:1] * 20)
    assert_signals(read("Vertical Scale,500\nindex,CH1 (V)\n" + rows), COUNTS[:1] * 20)


def block(name, cell, rows=range(ROWS), unit="V", clock="20.0uS"):
    return f"#CHANNEL:{name}\n#CLOCK={clock}\n#UNITS:{unit}\n\n" + body(cell, rows) + "\n\n"


@pytest.mark.parametrize("time", ["", "{t:e},"])
def test_a_block_for_each_channel_gives_channels(read, time):
    capture = read(block("CH1", time + "{a}") + block("CH2", time + "{b}", unit="mV"))
    assert (labels(capture), capture.rate_hz) == ([("CH1", "V"), ("CH2", "mV")], 50_000)
    assert (spans(capture), capture.notes) == ([(0, ROWS, "start", 0)], ())
    assert_signals(capture)


def test_blocks_are_read_by_their_own_headings(read):
    first = block("CH1", "{a}")
    assert len(read(first + block("CH1", "{b}")).segments) == 2
    assert_signals(read("# Channel 1\n" + body("{a}") + "# Channel 2\n" + body("{b}")))
    short = read(first + block("CH2", "{b}", range(100)))
    assert_signals(short, SIGNALS[:, :100])
    assert "first 100 samples" in remarks(short)
    for rest, message in {
        block("CH2", "{b}", clock="1mS"): "different sample intervals",
        block("CH1", "{b}", unit="mV"): "different units",
        block("CH2", "{b}") + first: "not one each",
    }.items():
        with pytest.raises(CaptureError, match=message):
            read(first + rest)


@pytest.mark.parametrize("heading", ["in s,C1 in V,C2 in mV", "t / s,C1 / V,C2/mV"])
def test_a_unit_may_follow_a_name_without_brackets(read, heading):
    assert labels(read(heading + "\n" + body("{t:e},{a},{b}"))) == [("C1", "V"), ("C2", "mV")]


@pytest.mark.parametrize(("stated", "units"), [("\tg", ["", "g"]), ("Volts\t", ["V", ""])])
def test_labviews_units_belong_to_their_own_columns(read, stated, units):
    capture = read(LVM + lvm_heading().replace("Volts\tVolts", stated) + body("\t{a}\t{b}"))
    assert [unit for _, unit in labels(capture)] == units


def test_labviews_start_times_line_up_its_channels(read):
    heading = lvm_heading().replace("0.0E+0\t0.0E+0", "0.0E+0\t2.0E-4")
    assert_signals(read(LVM + heading + body("\t{a}\t{b}")), [SIGNALS[0, 10:], SIGNALS[1, :-10]])


def test_stated_starts_line_up_a_pair_of_files(tmp_path):
    for name, start, cell in (("CH1", "-4e-04", "{n},{a},"), ("CH2", "-2e-04", "{n},{b},")):
        heading = f"X,{name},Start,Increment,\nSequence,Volt,{start},2e-05\n"
        (tmp_path / name).write_text(heading + body(cell))
    assert_signals(load([tmp_path / "CH1", tmp_path / "CH2"]), [SIGNALS[0, 10:], SIGNALS[1, :-10]])


def test_a_header_with_a_label_on_each_row(read):
    heading = (
        '"Model","DLM2000"\n"TraceName","CH1 ","CH2 "\n"BlockSize",120,120\n"VUnit","V ","A "\n'
        '"HResolution",2.0E-05,2.0E-05\n"HOffset",-1E-03,-1E-03\n"HUnit","s ","s "\n'
    )
    capture = read(heading + body(",{a},{b}"))
    assert (labels(capture), capture.rate_hz) == ([("CH1", "V"), ("CH2", "A")], 50_000)


@pytest.mark.parametrize("spelling", ["{:.4e}", "{:.4f}"])
def test_a_line_that_ends_inside_a_number_is_left_out(read, spelling):
    text = "a,b\n" + "\n".join(f"{a},{spelling.format(b)}" for a, b in SIGNALS.T)
    assert (read(text).samples, read(text).notes) == (ROWS, ())
    for lost in range(1, len(text.rpartition(",")[2]) + 2):
        for padding in ("", "\0" * 30):
            capture = read(text[:-lost] + padding)
            kept = capture.signals[:, np.isfinite(capture.signals[1])]
            np.testing.assert_array_equal(kept, np.float32(SIGNALS[:, :-1]))
    assert "cut short" in remarks(read(text[:-1]))


@pytest.mark.parametrize(("row", "empty"), [("{a},{b}", ",\n"), ("{a}", "\n")])
def test_empty_rows_between_samples_are_remarked_on(read, row, empty):
    capture = read(body(row, range(50)) + empty * 2 + body(row, range(50, ROWS)))
    assert capture.samples == ROWS
    assert "Empty rows are left out: 2" in remarks(capture)
    assert not read(empty + body(row) + empty).notes
    assert not read(body(row, end="\n" + empty)).notes


@pytest.mark.parametrize("title", ["Versuch 3, Spannung", "Run 3,Monday"])
def test_a_comma_in_a_title_does_not_halve_decimals(read, title):
    text = f"{title}\n" + body("{a:.1f}").replace(".", ",").replace("-", "")
    with pytest.raises(AmbiguousFileError, match="one number or two"):
        read(text)
    assert read(text, decimal="comma").signals.shape == (1, ROWS)


def test_a_word_above_a_single_column_is_a_gap_a_name_or_remarked_on(read):
    assert_signals(read("ERROR\n" + body("{a}")), [np.r_[np.nan, SIGNALS[0]]])
    assert not read("Voltage\n" + body("{a}")).notes
    assert "'oops', is taken as the channel's name" in remarks(read("oops\n" + body("{a}")))


@pytest.mark.parametrize(
    ("above", "name"),
    [
        ("Lab report", "x1"),
        ("Run 7", "x1"),
        ("Voltage across the second capacitor on Monday", "x1"),
        ('Results\n""', "x1"),
        ("# Source: Lab 2", "x1"),
        ("# Source: CH2", "CH2"),
        ("Lab report\n\nleft", "left"),
        ("Channel A", "Channel A"),
        ("Laser intensity\n", "Laser intensity"),
        ("Left drive (mV)", "Left drive"),
    ],
)
def test_a_title_above_a_single_column_is_not_its_name(read, above, name):
    capture = read(f"{above}\n" + body("{a}"))
    assert_signals(capture, SIGNALS[:1])
    assert (capture.channel_names, remarks(capture)) == ((name,), "")


@pytest.mark.parametrize("heading", ["t (s),a (V)\ns,V", "t \uff08s\uff09,a \uff08V\uff09"])
def test_a_unit_does_not_stay_in_the_name(read, heading):
    (channel,) = read(f"{heading}\n" + body("{t},{a}")).info.channels
    assert (channel.name, channel.unit) == ("a", "V")


@pytest.mark.parametrize(
    ("line", "expected", "rate_hz"),
    [
        ('"[10:00:0{s}] {t:.2f}, Ua(V): {a}, Ub(V): {b}"', [("Ua", "V"), ("Ub", "V")], 20),
        ("A0:{a},A1:{b}", [("A0", ""), ("A1", "")], None),
        ("10:00:{t:06.3f} -> {a},{b}", [("x1", ""), ("x2", "")], 20),
        ("t={ms:.0f} ms  left={a} V  right={b}mV", [("left", "V"), ("right", "mV")], 20),
        ('{{"time_ms": {ms:.0f}, "CH 1": {a}, "CH 2": {b}}}', [("CH 1", ""), ("CH 2", "")], 20),
        ("[{a}, {b}]", [("x1", ""), ("x2", "")], None),
        ("{t:.2f} s;{a} V;{b} V", [("x1", "V"), ("x2", "V")], 20),
    ],
)
def test_words_that_every_line_repeats_are_names_and_units(read, line, expected, rate_hz):
    rows = enumerate(SIGNALS.T)
    lines = [line.format(s=n // 20, t=n / 20, ms=n * 50, a=a, b=b) for n, (a, b) in rows]
    capture = read("\n".join(["booted", *lines[:50], "WiFi is back", *lines[50:], ""]))
    assert (labels(capture), capture.rate_hz) == (expected, rate_hz)
    assert remarks(capture) == "Lines that are not written like the others are left out: 1."
    assert_signals(capture)


def test_labelled_values_with_a_decimal_comma_need_a_word(read):
    text = body("U={a} I={b}").replace(".", ",")
    with pytest.raises(AmbiguousFileError):
        read(text)
    assert_signals(read(text, decimal="comma"))


def test_a_long_column_of_clock_times_reads_as_a_short_one_does(read):
    times = np.datetime64("2024-05-06T23:59:55") + np.arange(12_000).astype("m8[ms]")
    capture = read("when,a\n" + "".join(f"{t}+01:00,{n % 7}.5\n" for n, t in enumerate(times)))
    assert (spans(capture), capture.rate_hz) == ([(0, 12_000, "start", 0)], 1000)
    assert capture.info.settings["first_time_s"] == 86_395
