"""Converts rows of nothing but numbers, as most files have, in a third of Arrow's time.

Anything else is declined, and left to Arrow. Up to 15 digits give the nearest float64, as there;
more may differ in the last bits, far below what a float32 sample keeps.
"""

import numpy as np
from numpy.typing import NDArray

from ....jit import njit
from ..columns import Floats

_TAB, _LF, _CR, _SPACE, _PLUS, _MINUS, _ZERO, _NINE, _E = b"\t\n\r +-09e"
_LOWER_CASE = 0x20
_MOST_DIGITS = 19  # What 64 bits hold.
_POWERS = np.array([float(10**power) for power in range(64)])
# For speed, indices are unsigned (no test for a negative one) and _nrt=False turns off numba's
# reference counting.
_ONE, _TEN = np.uint64(1), np.uint64(10)


def plain_rows(
    data: memoryview, separator: str, decimal: str, is_number: list[bool]
) -> Floats | None:
    """Return the numbers as (columns, rows). Cells that `is_number` does not mark must be empty."""
    text = np.frombuffer(data, np.uint8)
    # Every scan stops at a line end, so this keeps them all inside the text.
    if not len(text) or text[-1] != _LF:
        return None
    numbers = np.empty((sum(is_number), np.count_nonzero(text == _LF)))
    is_plain = _convert(text, ord(separator), ord(decimal), np.array(is_number), numbers)
    return numbers if is_plain else None


@njit(cache=True, nogil=True, _nrt=False)
def _convert(
    text: NDArray[np.uint8],
    separator: int,
    decimal: int,
    is_number: NDArray[np.bool_],
    numbers: Floats,
) -> bool:
    at = np.uint64(0)
    for row in range(numbers.shape[1]):
        column = 0
        for cell in range(len(is_number)):
            at = _past_blanks(text, at, separator)
            if is_number[cell]:
                numbers[column, row], at = _number(text, at, decimal)
                if np.isnan(numbers[column, row]):
                    return False
                column += 1
            end, at = at, _past_blanks(text, at, separator)
            if cell == len(is_number) - 1:
                at += np.uint64(text[at] == _CR)
                is_ended = text[at] == _LF
            elif separator == _SPACE:
                is_ended, at = at > end, at - _ONE
            else:
                is_ended = text[at] == separator
            if not is_ended:
                return False
            at += _ONE
    return True


@njit(cache=True, nogil=True, _nrt=False, forceinline=True)
def _past_blanks(text: NDArray[np.uint8], at: np.uint64, separator: int) -> np.uint64:
    while text[at] == _SPACE or (text[at] == _TAB and separator == _SPACE):
        at += _ONE
    return at


@njit(cache=True, nogil=True, _nrt=False, forceinline=True)
def _digits(
    text: NDArray[np.uint8], at: np.uint64, value: np.uint64
) -> tuple[np.uint64, np.uint64]:
    """Append the digits at a place to `value`; return that and the place after them."""
    while _ZERO <= text[at] <= _NINE:
        value = value * _TEN + np.uint64(text[at] - _ZERO)
        at += _ONE
    return value, at


@njit(cache=True, nogil=True, _nrt=False, forceinline=True)
def _sign(text: NDArray[np.uint8], at: np.uint64) -> tuple[int, np.uint64]:
    is_negative = text[at] == _MINUS
    return 1 - 2 * is_negative, at + np.uint64(is_negative | (text[at] == _PLUS))


@njit(cache=True, nogil=True, _nrt=False, forceinline=True)
def _number(text: NDArray[np.uint8], at: np.uint64, decimal: int) -> tuple[float, np.uint64]:
    """Return the number at a place, or NaN, and the place after it."""
    sign, first = _sign(text, at)
    mantissa, at = _digits(text, first, np.uint64(0))
    digits, power = np.int64(at - first), np.int64(0)
    if text[at] == decimal:
        start = at + _ONE
        mantissa, at = _digits(text, start, mantissa)
        power = -np.int64(at - start)
        digits -= power
    if digits > _MOST_DIGITS:  # Zeros in front do not count, as in 0.00015000000000000001.
        while text[first] == _ZERO or text[first] == decimal:
            digits -= text[first] == _ZERO
            first += _ONE
    is_valid = 0 < digits <= _MOST_DIGITS
    if text[at] | _LOWER_CASE == _E:
        direction, start = _sign(text, at + _ONE)
        exponent, at = _digits(text, start, np.uint64(0))
        is_valid &= 0 < np.int64(at - start) <= 3
        power += direction * np.int64(exponent)
    if not (is_valid and abs(power) < len(_POWERS)):
        return np.nan, at
    size = mantissa / _POWERS[-power] if power < 0 else mantissa * _POWERS[power]
    return sign * size, at
