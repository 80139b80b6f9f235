"""What the words in a file mean: names of time columns, units, and stated sample intervals."""

import math
import re
from collections.abc import Callable
from typing import TypeAlias

Meaning: TypeAlias = Callable[[str, float, str], float | None]
"""Takes a setting's key, number and unit; gives its value in SI if it is the one sought."""

SECONDS_IN = {
    **dict.fromkeys(("s", "sec", "secs", "second", "seconds", "sek", "sekunde", "sekunden"), 1.0),
    **dict.fromkeys(("ms", "msec", "millis", "millisecond", "milliseconds"), 1e-3),
    **dict.fromkeys(("us", "µs", "μs", "usec", "µsec", "μsec"), 1e-6),
    **dict.fromkeys(("micros", "microsecond", "microseconds"), 1e-6),
    **dict.fromkeys(("ns", "nsec", "nanosecond", "nanoseconds"), 1e-9),
    "ps": 1e-12,
    "\N{CYRILLIC SMALL LETTER ES}": 1.0,
    "мс": 1e-3,
    "мкс": 1e-6,
    "нс": 1e-9,
    **dict.fromkeys(("min", "minute", "minutes"), 60.0),
    **dict.fromkeys(("h", "hr", "hour", "hours"), 3600.0),
    **dict.fromkeys(("day", "days"), 86400.0),
}
COUNT_UNITS = ("sequence", "sample", "samples", "point", "points", "index", "no.")

_TIME_NAME = re.compile(
    r"(elapsed|relative|rel|sample)?"
    r"(time(stamp)?s?|zeit|temps|tiempo|tempo|tijd|tid|czas|время|时间|時間|시간)(axis|vector|\d*)"
    r"|elapsed|datetime|xaxis|xvalue|seconds?|millis|micros"
)
_WORDS = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[^\W\d_]+")
_RUN = re.compile(r"(?i)(?<![a-z])(run|trial|data set|versuch|messung|essai)[ _#]*(\d+)|^latest:")
_SHORT_TIME_NAMES = ("t", "ts", "x")
_TIME_WORDS = ("clock", "tick", "ticks", "epoch", "date", "stamp", "horizontal")
_COUNTER_NAMES = (
    "", "i", "k", "n", "no", "nr", "id", "idx", "row", "count", "counter", "step", "sampleno",
    "number", "samplenumber", "sampleindex", "unnamed0", *COUNT_UNITS,
)  # fmt: skip
_PREFIXES = {"": 1.0, "k": 1e3, "m": 1e6, "g": 1e9}
_SIGNAL_UNIT = re.compile(
    r"[pnuµμmkMG]?(V|A|W|Hz|Pa|N|Ω)|[mu]?v|(?i:(milli)?(volt(s|age)?|amp(ere)?s?|watts?)|a\.?u\.?)"
    r"|dB[mVu]?|°C|%|FS"
)
_CHANNEL_WORD = re.compile(
    r"(?i)\b(ch|ai|in|out|ref|[a-z]) ?\d+\b|^..?$|\w_|channel|volt|signal|value|ampl|intens|current"
    r"|input|output|probe|math|kanal|canal|spann|tensi"
)
_SPELLED_UNITS = {"volt": "V", "volts": "V", "voltage": "V", "ampere": "A", "amps": "A", "v": "V"}
_BRACKETED = re.compile(r"(.*?)\s*(?:\(\s*([^()]*?)\s*\)|\[\s*([^\[\]]*?)\s*\])")
_SUFFIXED = re.compile(r"(?i)(.*?)(?:\s+in\s+|^in\s+|\s*[/,]\s*|[_ ])(\S+)")

INTERVAL_KEYS = (
    "sampleinterval", "samplinginterval", "sampleperiod", "samplingperiod", "increment",
    "xincrement", "xincr", "xinc", "tinc", "tinterval", "deltax", "deltat", "dt", "timestep",
    "timeinterval", "wfincrement", "spacing", "hresolution", "horizinterval", "clock", "interval",
)  # fmt: skip
RATE_KEYS = (
    "samplerate", "samplingrate", "samplefrequency", "samplingfrequency", "samplingfreq", "rate",
    "fs", "sr", "scanrate", "acquisitionrate",
)  # fmt: skip
# These may mean something else, unless a unit of time follows.
_VAGUE_KEYS = ("clock", "interval")
START_KEYS = ("start", "t0", "tstart", "starttime", "x0", "xorg", "xorigin", "hoffset")
NAME_KEYS = ("source", "channel", "tracename", "channelname", "channelnames", "channeltitle")
UNIT_KEYS = (
    "channelunits", "verticalunits", "verticalunit", "yunitlabel", "yunits", "vunit", "units",
    "unit",
)  # fmt: skip
AXIS_UNIT_KEYS = ("horizontalunits", "xunits", "xdimension", "hunit", "timeunit", "timeunits")
MODEL_KEYS = ("model", "modelnumber", "instrument")
COUNTS_IN = {
    **dict.fromkeys(("verticalscale", "voltsdiv", "voltdiv", "vdiv", "vscale", "voltbase"), 25),
    **dict.fromkeys(("yinc", "yincrement", "ymult", "vresolution", "voltageperadcvalue"), 1),
}
"""Settings that give a vertical scale, with the counts that it spans on an 8-bit oscilloscope."""
COUNT_SAVERS = ({"memorylength", "verticalscale", "waveformdata"},)
"""The settings by which makers that save counts are known: GW Instek."""


def plain(label: str) -> str:
    """Reduce a label to its lower-case letters and digits, so that spellings compare equal."""
    return re.sub(r"[\W_]", "", label.casefold())


def is_time_name(name: str) -> bool:
    return _TIME_NAME.fullmatch(plain(name)) is not None


def may_name_time(name: str) -> bool:
    """Tell whether a word of the name hints at time, as in "t_rel" or "HostTime"."""
    if is_time_name(name) or plain(name) in _SHORT_TIME_NAMES:
        return True
    words = _WORDS.findall(name)
    # A capital T is a temperature.
    is_axis = "t" in words or plain(name).startswith(("xdata", "xtrace"))
    return is_axis or any(is_time_name(word) or word.lower() in _TIME_WORDS for word in words)


def may_name_channel(label: str) -> bool:
    """Tell "Channel A", "x1" or "Drive (mV)" from a title or any other words."""
    name, unit = name_and_unit(label)
    return bool(unit) or (len(name.split()) <= 3 and _CHANNEL_WORD.search(name) is not None)


def run_of(label: str) -> str:
    """Return the "Run #2" of "Time (s) Run #2", as teaching loggers head their columns."""
    return found[0].lower() if (found := _RUN.search(label)) else ""


def is_counter_name(name: str) -> bool:
    return plain(name) in _COUNTER_NAMES


def seconds_in(unit: str) -> float | None:
    return SECONDS_IN.get(unit.lower())


def time_unit_ending(name: str) -> str:
    """Return the "ms" of "clock_ms", for a column that is known to be time."""
    last = re.split(r"[\W_]+", name)[-1]
    return last if seconds_in(last) else ""


def is_signal_unit(unit: str) -> bool:
    return _SIGNAL_UNIT.fullmatch(unit) is not None


def is_unit(text: str) -> bool:
    return is_signal_unit(text) or text.lower() in (*SECONDS_IN, *COUNT_UNITS)


def unit_symbol(text: str) -> str:
    """Turn "(Volt)" into "V"; a word that only says that there is no unit becomes empty."""
    bare = text.strip("()[] ")
    return "" if bare.lower() in ("value", "unknown") else _SPELLED_UNITS.get(bare.lower(), bare)


def name_and_unit(label: str) -> tuple[str, str]:
    """Split "Time (ms)", "CH1 [V]", "t/s" or "time_us". "Response (Trigger)" stays whole."""
    label = label.strip().replace("\uff08", "(").replace("\uff09", ")")  # Full-width brackets.
    if len(label) > 200:
        return label[:200], ""
    if (found := re.match(r"(\w+) ?[(\[{](\w+)[)\]}]", label)) and (
        is_time_name(found[1]) and seconds_in(found[2])
    ):
        return found[1], found[2]  # Whatever follows, as in "Time (ms) Run 1".
    if found := _BRACKETED.fullmatch(label):
        name, unit = found[1], found[2] or found[3] or ""
        is_spice_probe = label[:2].lower() in ("v(", "i(")
        is_square = bool(found[3]) and not (unit.isdigit() or unit[:2].lower() in ("v(", "i("))
        is_time = is_time_name(name) or name == "t"
        if (is_unit(unit) or is_square or is_time) and not is_spice_probe:
            return name, unit_symbol(unit)
    elif (found := _SUFFIXED.fullmatch(label)) and seconds_in(found[2]):
        if not found[1] or may_name_time(found[1]):
            return found[1], found[2]
    elif (found := re.fullmatch(r"(.+?)(?:\s+(?i:in)\s+|\s*/\s*)(\S+)", label)) and is_unit(
        found[2]
    ):
        return found[1], unit_symbol(found[2])
    elif found := re.fullmatch(r"(?i)(t|time(?:stamp)?)([mun]s|sec)", label):
        return found[1], found[2]
    return label, ""


def stated_start(key: str, value: float, unit: str = "") -> float | None:
    """Return the time of the first sample, if the setting gives that."""
    seconds = seconds_in(unit or "s")
    return value * seconds if seconds and plain(key) in START_KEYS else None


def stated_resolution(key: str, value: float, unit: str = "") -> float | None:
    """Return the volts in a count that a setting such as "Vertical Scale" implies."""
    counts = COUNTS_IN.get(plain(key))
    volts = {"mv": 1e-3, "uv": 1e-6, "µv": 1e-6}.get(unit[:2].lower(), 1.0)
    return value * volts / counts if counts and value > 0 else None


def stated_interval(key: str, value: float, unit: str = "") -> float | None:
    """Return the seconds between samples that a setting such as "Sample rate (kHz)" states."""
    parts = re.fullmatch(
        rf"({'|'.join(INTERVAL_KEYS + RATE_KEYS)})(?:in)?([kmg]?hz|[mun]?s|[kmg]?sa?s)?", plain(key)
    )
    if not parts or not 1e-30 < value < math.inf:
        return None
    unit = unit or parts[2] or ""
    if parts[1] in INTERVAL_KEYS:
        seconds = seconds_in(unit or ("" if parts[1] in _VAGUE_KEYS else "s"))
        return seconds and value * seconds
    rate_unit = re.fullmatch(r"([kmg]?)(hz|sa?/?s|sps|samples/s)?", unit.lower())
    return 1 / (value * _PREFIXES[rate_unit[1]]) if rate_unit else None
