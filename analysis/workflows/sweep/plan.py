"""Which resistors a sweep visits, and for how long."""

import math
from dataclasses import dataclass
from typing import Literal, Self, TypeAlias

from ..couplings import MOST_STEPS, USUAL_RESISTORS, parse_resistors

Direction: TypeAlias = Literal["listed", "up", "down", "both"]
"""Up is towards stronger coupling, which is a smaller resistor. Both goes as listed, then back."""
USUAL_STEP_S = 5.0


@dataclass(frozen=True, slots=True)
class SweepPlan:
    """The resistors in the order of their steps (`inf` is open), and the length of a step."""

    resistors_ohm: tuple[float, ...]
    seconds: float = USUAL_STEP_S
    refine: bool = False
    """Then add steps that narrow each onset to 2%, and look for hysteresis there."""

    def __post_init__(self) -> None:
        if not 1 <= len(self.resistors_ohm) <= MOST_STEPS:
            raise ValueError(f"A sweep takes 1 to {MOST_STEPS} resistors, such as open,20k,12k.")
        if not 0 < self.seconds < math.inf:
            raise ValueError(f"A step must last more than 0 seconds, not {self.seconds:g}.")

    @classmethod
    def parse(
        cls,
        resistors: str = USUAL_RESISTORS,
        seconds: float = USUAL_STEP_S,
        direction: Direction = "listed",
        *,
        refine: bool = False,
    ) -> Self:
        """Read values and ranges (first:last:step), such as "open, 20k:12k:2k, 4k7"."""
        ohms = parse_resistors(resistors)
        if direction in ("up", "down"):
            ohms.sort(reverse=direction == "up")
        elif direction == "both":
            ohms += ohms[-2::-1]
        return cls(tuple(ohms), seconds, refine)
