"""Lists of couplings as users type them: values, and ranges as first:last:step."""

import math
import re
from collections.abc import Callable

from ...hardware.board_file import checked_part_value
from ...hardware.values import parse_capacitance, parse_resistance

USUAL_RESISTORS = "open, 20k:10k:2k, 9k, 8.06k, 7k, 4.99k, 2k, 1k"
"""They show each of the design's states, and the paper's five settings."""
MOST_STEPS = 1_000
MOST_RUNS = 100_000
# In a list, "4,7k" and "4 700" could each be one resistor or two.
_ONE_OR_TWO = re.compile(r"(?<![\w.])\d{1,3}(?:,\d+[kKM]|[,\s]\d{3}(?![\w.]))")
_BLANK_BEFORE_UNIT = re.compile(r"(?<=[\dkKM])\s+(?=[kKMΩΩ]|ohm)", re.IGNORECASE)
_RANGE = r"[^,:\s]+:[^,:\s]+:[^,:\s]+"
# A comma between two whole ranges cannot be a decimal comma.
_COMMA_BETWEEN_RANGES = re.compile(rf"({_RANGE})[,\s]+(?={_RANGE})")


def parse_resistors(text: str) -> list[float]:
    """Read ohms, such as "open, 20k:12k:2k, 4k7"."""
    text = _tight(_BLANK_BEFORE_UNIT.sub("", text))
    if ";" not in text and (doubt := _ONE_OR_TWO.search(_COMMA_BETWEEN_RANGES.sub(r"\1;", text))):
        raise ValueError(
            f"{doubt[0]!r} could be one resistor or two. Write it like 4.7k or 4700, or "
            "separate the resistors with semicolons."
        )
    items = re.findall(r"[^;]*[^;\s]" if ";" in text else r"[^,\s]+", text)
    return [r for item in items for r in _values(item, parse_resistance, MOST_STEPS, "20k:12k:2k")]


def parse_strengths(text: str) -> list[float]:
    """Read coupling constants, such as "0, 0.01:0.1:0.01"."""
    if re.search(r"(?<![\d.])0,\d+(?![\d.])", text) and ";" not in text and "." not in text:
        raise ValueError(f"The strength {text} looks like a decimal comma. Write a point: 0.02.")
    items = re.findall(r"[^,;\s]+", _tight(text.replace(",", ".") if ";" in text else text))
    return [round(k, 12) for item in items for k in _values(item, _strength, MOST_RUNS, "0:1:0.1")]


def parse_part_values(text: str) -> tuple[str, list[float]]:
    """Read a part and its ohms or farads, such as "R106=50k:70k:2k" or "C101=0.9n,1n"."""
    reference, _, listed = (word.strip() for word in text.partition("="))
    if not listed:
        raise ValueError(f"Write a part and its values, such as R106=50k:70k:2k, not {text!r}.")
    if (reference := reference.upper()).startswith("C"):
        items = re.findall(r"[^;]*[^;\s]" if ";" in listed else r"[^,]*[^,\s]", listed)
        ranges = (_values(item, parse_capacitance, MOST_STEPS, "1n:2n:0.1n") for item in items)
        values = [value for listed_range in ranges for value in listed_range]
    else:
        values = parse_resistors(listed)
    return reference, [checked_part_value(reference, f"{value:.12g}") for value in values]


def _tight(text: str) -> str:
    return re.sub(r"\s*:\s*", ":", text)


def _strength(text: str) -> float:
    if not re.fullmatch(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d{1,2})?", text):
        raise ValueError(f"Cannot read the strength {text}. Write 0.02, or 0:0.2:0.02.")
    return float(text)


def _values(item: str, parse: Callable[[str], float], most: int, example: str) -> list[float]:
    values = [parse(part) for part in item.split(":")]
    if len(values) == 1:
        return values
    if len(values) != 3 or math.inf in values or not values[2]:
        raise ValueError(f"Write a range as first:last:step, such as {example}, not {item!r}.")
    first, last, step = values
    if (steps := abs((last - first) / step) + 1e-9) >= most:
        raise ValueError(f"{item} has over {most} steps; choose a larger step.")
    return [first + math.copysign(step, last - first) * n for n in range(math.floor(steps) + 1)]
