"""Rewords the library's messages for the window, where there are no keywords to type.

The library names a keyword between backticks: `rate_hz`, or with a value, `decimal=comma`.
"""

import re

_WORDS = {
    "board": "Board > Load a board",
    "channels": "Channels",
    "couplings": "the name couplings.csv",
    "dataset": "the data set",
    "decimal": "the decimal mark",
    "range_v": "the input range",
    "rate_hz": "the sample rate",
    "record_samples": "samples in the scope's record",
    "resistance_ohm": "the resistor",
    "resistors_ohm": "the resistors",
    "scale": "the scale",
    "seconds": "the duration",
    "terminal": "the NI terminals",
    "time_column": "the time column",
    "time_unit": "the time unit",
    "tran": "a .tran command",
}
# Advice to "name it with `keyword`" would only repeat itself once the keyword is in words.
_ADVICE = re.compile(r" (?:with|for) `(?:dataset|decimal|time_column|time_unit)`")
_KEYWORD = re.compile(rf"(another |larger )?`({'|'.join(_WORDS)}|[a-z]+_[a-z_]+)(?:=([^`]+))?`")
_UNIT = re.compile(r"_(hz|v|s|ohm|samples)$")


def in_words(message: str) -> str:
    def reword(found: re.Match[str]) -> str:
        adjective, keyword, value = found.groups()
        words = _WORDS.get(keyword) or f"the {_UNIT.sub('', keyword).replace('_', ' ')}"
        if adjective:
            return adjective + words.removeprefix("the ")
        return words if value is None else f"“{value}” as {words}"

    return _KEYWORD.sub(reword, _ADVICE.sub("", message))
