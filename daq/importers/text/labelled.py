"""Strips the words that a logger repeats on every line, as in "12:00:01 -> x: 0.5 V, y: 1.2 V".

What is the same in every line is a name, a unit or punctuation. What is left is a plain table.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import islice

from ...errors import CaptureError
from .. import labels
from ..options import AmbiguousFileError
from .cells import COMMENT_MARKS, TIMESTAMP_PATTERN

_VALUE = (
    r"(?<![\w.])(?>{timestamp}|[+-]?(?:\d+(?:{mark}\d+)?|{mark}\d+)(?:[eE][+-]?\d+)?"
    r"|-?(?i:nan|inf|ovf)\b)(?!\s*(?:\(\w+\)\s*)?\"?[:=])"
)
_NAME = re.compile(r"([^\W\d][^,;|\t:=\"']*?)[\"']?\s*[:=]\s*[\"'\[(]?$")
_UNIT = re.compile(r" ?([^\s,;|\"\])]+)")
_BARE_NUMBERS = re.compile(r"[0-9\s.,;eE+-]*")
_SAMPLED_LINES = 50


@dataclass
class LabelledLines:
    value: re.Pattern[str]
    words: tuple[str, ...]
    """What stands before, between and after the values."""
    left_out: int = field(default=0, init=False)

    def names(self) -> list[str]:
        """Return each column's label, which may be empty."""
        units = ["", *self.units()]
        words = (w.lstrip().removeprefix(u) for w, u in zip(self.words[:-1], units, strict=False))
        return [found[1] if (found := _NAME.search(word)) else "" for word in words]

    def units(self) -> list[str]:
        found = (_UNIT.match(word) for word in self.words[1:])
        return [unit[1] if unit and labels.is_unit(unit[1]) else "" for unit in found]

    def plain(self, lines: Iterable[str]) -> Iterator[str]:
        """Give the values between tabs. Other lines become comments, so line numbers hold."""
        spaced = (r"\s*".join(map(re.escape, word.split())) for word in self.words)
        form = re.compile(r"\s*" + rf"\s*({self.value.pattern})\s*".join(spaced) + r"\s*")
        begun = False
        for number, line in enumerate(lines, start=1):
            end = "\n" * line.endswith("\n")
            if found := form.fullmatch(line):
                begun = True
                yield "\t".join(found.groups()) + end
                continue
            is_whole = begun and end and len(self.value.findall(line)) == len(self.words) - 1
            if is_whole and any(self.units()):
                raise CaptureError(
                    f"line {number}, {line.strip()[:40]!r}, has other units than the rest; "
                    "write all of a column in one unit"
                )
            self.left_out += begun and bool(line.strip())
            cells = re.split("[,;]", line.strip())
            is_names_row = len(cells) == len(self.words) - 1
            yield "# " + ("\t".join(cells) if is_names_row else " ".join(line.split())) + end


def labelled_lines(lines: list[str], decimal: str | None) -> LabelledLines | None:
    """Find the form that most of the lines share, if it has more in it than separators."""
    filled = (line.strip()[:2000] for line in reversed(lines) if line.strip())
    sample = list(islice((s for s in filled if not s.startswith(COMMENT_MARKS)), _SAMPLED_LINES))
    if sum(map(bool, map(_BARE_NUMBERS.fullmatch, sample))) > 0.4 * len(sample):
        return None
    timestamp = re.sub(r"\((?!\?)", "(?:", TIMESTAMP_PATTERN)
    value = re.compile(_VALUE.format(timestamp=timestamp, mark=re.escape(decimal or ".")))
    forms = Counter(tuple(re.sub(" +", " ", word) for word in value.split(line)) for line in sample)
    ((words, count),) = forms.most_common(1) or [((), 0)]
    # A date or a misspelt number has fallen apart into several values.
    if count < max(0.6 * len(sample), 3) or len(words) < 2 or {"-", "/", ".", ""} & {*words[1:-1]}:
        return None
    found = LabelledLines(value, words)
    named = any(found.names()) or (any(found.units()) and not re.search(r"\w", words[0]))
    if not (
        named or words[0].lstrip('"') in ("[", "(", "{") or any("->" in word for word in words)
    ):
        return None
    if named and decimal is None and "," in words[1:-1] and not any("." in line for line in sample):
        raise AmbiguousFileError(
            f"in {sample[0][:40]!r} a comma may mark decimals or separate values; "
            "give `decimal=comma` for the one, or `decimal=point` for the other",
            "decimal",
            ("point", "comma"),
        )
    return found
