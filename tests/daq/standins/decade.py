"""Programmable decade resistors."""

import math
import re

from .scpi import Instrument, RejectedError, command, switch


class IetPrs(Instrument):
    """Ten digits, the last for 0.1 ohms. Those of decades that are not fitted are dropped."""

    def __init__(self, decades=6, smallest="1", slot=1, option=3):
        super().__init__(f"IET Labs,PRS-200-F-{decades}-{smallest}-{slot}-{option},D6-0211201,D6")
        self._decades, self._slot, self._option = decades, slot, option
        self.values_ohm = []

    @command("SOURce:DATA")
    def set_digits(self, text):
        if not re.fullmatch(r"\d{10}", text):
            raise RejectedError
        digits, top = [int(digit) for digit in reversed(text)], self._slot + self._decades
        ohms = sum(digits[place] * 10**place for place in range(self._slot, top)) / 10
        if digits[top] in (1, 5, 9) and self._option in (1, 3):
            ohms = math.inf
        elif digits[top] in (2, 3, 6, 7) and self._option in (2, 3):
            ohms = 0.0
        self.values_ohm.append(ohms)


class PlainBox(Instrument):
    """Takes ohms as a number, and has a switch for its terminals."""

    def __init__(self):
        super().__init__("ACME,R100,42,1.0")
        self._ohms, self._is_on = 100.0, False

    @property
    def ohms(self):
        return self._ohms if self._is_on else math.inf

    @command("RESistance")
    def set_ohms(self, ohms):
        if not 10 <= float(ohms) <= 300e3:
            raise RejectedError
        self._ohms = float(ohms)

    @command("OUTPut")
    def output(self, state):
        self._is_on = switch(state)
