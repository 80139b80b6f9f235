"""Part values as engineers write them: 4k7, 4.7 kΩ, 1n, open."""

import math
import re
import unicodedata
from dataclasses import dataclass

_OPEN_WORDS = frozenset({"open", "inf", "infinite", "infinity", "∞", "off"})
_VALUE = re.compile(
    r"(?P<number>(?:\d+[.,]?\d*|[.,]\d+)(?:e[+-]?\d{1,3})?) ?(?P<prefix>[^\W\d]*)"
    r"|(?P<whole>\d+)(?P<point>[^\W\d]+)(?P<fraction>\d+)",
    re.IGNORECASE,
)
_SPACED_THOUSANDS = re.compile(r"(?<=\d)[ '_](?=\d{3}(?!\d))")
_COMMA_OR_THOUSANDS = re.compile(r"[1-9]\d{0,2},\d{3}")


@dataclass(frozen=True, slots=True)
class _Quantity:
    name: str
    unit: re.Pattern[str]
    exponents: dict[str, int]
    examples: str


_RESISTANCE = _Quantity(
    "resistance",
    re.compile(r" ?(ohms?|Ω)$", re.IGNORECASE),
    {"": 0, "r": 0, "k": 3, "kilo": 3, "m": 6, "meg": 6, "mega": 6, "g": 9},
    "4k7, 4.7k, 4700, 1M or open",
)
_CAPACITANCE = _Quantity(
    "capacitance",
    re.compile(r" ?f$", re.IGNORECASE),
    {"": 0, "p": -12, "n": -9, "u": -6, "μ": -6},
    "1n, 1n2, 1.2 nF or 1200p",
)
_VOLTAGE = _Quantity(
    "voltage",
    re.compile(r"^(\+/?-|[±+-]) ?| ?v$", re.IGNORECASE),
    {"": 0, "v": 0},
    "15, 14.9 V or 14V9",
)


def parse_resistance(text: str) -> float:
    """Read ohms from 4k7, 4.7k, 4,7 kΩ, 4700 or 1M. "open" and "inf" give infinity."""
    if text.strip().lower() in _OPEN_WORDS:
        return math.inf
    return _parse(text, _RESISTANCE)


def parse_capacitance(text: str) -> float:
    """Read farads from 1n, 1n2, 1.2 nF, 1200p or 1e-9."""
    return _parse(text, _CAPACITANCE)


def parse_voltage(text: str) -> float:
    """Read the size of a supply, in volts, from 15, ±15 V, -14.9V or 14V9."""
    return _parse(text, _VOLTAGE)


def parse_part_value(reference: str, text: str) -> float:
    """Read ohms or farads, as the part's reference (R106, C101) asks."""
    return parse_resistance(text) if reference.startswith("R") else parse_capacitance(text)


def format_part_value(reference: str, value: float, digits: int = 4) -> str:
    """Write a resistor as "57.6k", or a capacitor as "1.2n"."""
    if reference.startswith("R"):
        return format_resistance(value, digits)
    return f"{float(f'{value * 1e9:.{digits}g}'):.15g}n"


def format_resistance(ohm: float, digits: int = 4) -> str:
    """Write ohms as "470", "4.99k", "2M" or "open"."""
    if math.isinf(ohm):
        return "open"
    rounded = float(f"{ohm:.{digits}g}")
    for scale, prefix in ((1e9, "G"), (1e6, "M"), (1e3, "k")):
        if rounded >= scale:
            return f"{rounded / scale:.15g}{prefix}"
    return f"{rounded:.15g}"


def _parse(text: str, quantity: _Quantity) -> float:
    def refusal(cause: str) -> ValueError:
        return ValueError(f"Cannot read {text[:40]!r} as a {quantity.name}: {cause}.")

    # NFKC folds the ohm and micro signs into Greek letters, and typeset spaces into plain ones.
    plain = " ".join(unicodedata.normalize("NFKC", text).replace("−", "-").split())
    plain = _SPACED_THOUSANDS.sub("", quantity.unit.sub("", plain)).removeprefix("+")
    match = _VALUE.fullmatch(plain.removeprefix("-")) if len(plain) < 40 else None
    prefix = (match["prefix"] or match["point"] or "") if match else ""
    if match is None or prefix.lower() not in quantity.exponents:
        raise refusal(f"write it like {quantity.examples}")
    if prefix == "m":
        raise refusal("a small m may mean milli or mega; write M for megohms")
    number = match["number"] or f"{match['whole']}.{match['fraction']}"
    if _COMMA_OR_THOUSANDS.fullmatch(number):
        as_thousands, as_decimal = number.replace(",", ""), number.replace(",", ".")
        raise refusal(f"it may mean {as_thousands}{prefix} or {as_decimal}{prefix}; write which")
    digits, _, exponent = number.replace(",", ".").lower().partition("e")
    # Shifting the exponent rounds once, so 8.06k is exactly 8060.
    value = float(f"{digits}e{int(exponent or 0) + quantity.exponents[prefix.lower()]}")
    if plain.startswith("-") or not 0 < value < math.inf:
        raise refusal(f"it must be above zero and finite, like {quantity.examples}")
    return value
