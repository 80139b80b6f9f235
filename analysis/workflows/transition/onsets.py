"""Between which two couplings each state sets in, on the way up and on the way back."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...methods.synchronization.states import SYNCHRONIZED, rank
from ..reading import Reading

PRECISION = 0.02
"""Refining ends when the stronger end of a bracket is within this share of the weaker."""
# Near its onset a state comes and goes, over up to this share of the coupling.
_FLICKER = 0.05


class Point(NamedTuple):
    x: float
    falling: bool
    """The coupling was stronger before."""
    reading: Reading


class Bracket(NamedTuple):
    """Two places on the axis: the state is absent at the one, and holds at the other."""

    absent: float
    holds: float

    @property
    def width(self) -> float:
        """As a share of the end nearer to zero."""
        nearer = min(map(abs, self))
        return abs(self.holds - self.absent) / nearer if nearer else math.inf


@dataclass(frozen=True, slots=True)
class Onset:
    """The weakest coupling at which this state, or a stronger one, was read."""

    state: str
    bracket: Bracket
    way_back: Bracket | None = None
    """Where it is lost as the coupling weakens, if that was seen."""
    outlasts: bool = False
    """On the way back it held down to the weakest coupling."""
    lapses: tuple[float, ...] = ()
    """Stronger couplings at which it was absent again."""

    @property
    def hysteresis(self) -> bool | None:
        """Whether it outlasts its onset on the way back, by more than flickering can explain.

        `None` without a way back, or if the two ways differ but the steps are too coarse to tell.
        """
        if self.way_back is None:
            return self.outlasts or None
        both_seen = Bracket(self.way_back.holds, self.bracket.absent)
        if (both_seen.holds - both_seen.absent) * (self.bracket.holds - self.bracket.absent) < 0:
            return False
        if both_seen.absent != both_seen.holds and both_seen.width > _FLICKER:
            return True
        return None if min(self.bracket.width, self.way_back.width) > 2 * PRECISION else False


def ranks_by_place(points: Iterable[Point]) -> dict[float, int]:
    """Give the state that most of the samples read at each place reach, in the order of x."""
    samples: dict[float, list[int]] = defaultdict(lambda: [0] * (len(SYNCHRONIZED) + 1))
    for x, _, reading in points:
        if reading.state is not None:
            samples[x][rank(reading.state)] += reading.stop - reading.start
    totals = {x: np.cumsum(samples[x]) for x in sorted(samples)}
    return {x: int(np.searchsorted(total, total[-1] / 2)) for x, total in totals.items()}


def find_onsets(points: Sequence[Point], *, either_way: bool) -> tuple[Onset, ...]:
    """Bracket each state that was read. With `either_way`, a larger x may be the weaker."""
    up, down = (ranks_by_place(p for p in points if p.falling == way) for way in (False, True))
    ends = [*up.values()]
    sign = -1 if either_way and ends and ends[0] > ends[-1] else 1
    if sign < 0 and down:
        up, down = down, up
    onsets = []
    for level, state in enumerate(SYNCHRONIZED, start=1):
        if level not in (*up.values(), *down.values()):
            continue
        rising, falling = ({x: r >= level for x, r in way.items()} for way in (up, down))
        # What is absent on the way back is absent on the way up, and what sets in on the way up
        # holds on the way back. The strongest coupling belongs to both ways.
        weakest, *_, strongest = sorted([*rising, *falling] * 2, reverse=sign < 0)
        lent = {x: holds for x, holds in falling.items() if not holds or x == strongest}
        if not (bracket := _first_change(lent | rising, sign)):
            continue
        back = _first_change({x: True for x in rising if rising[x]} | falling, sign)
        tried = any(sign * x <= sign * bracket.absent for x in falling)
        lapses = tuple(x for x in rising if sign * x > sign * bracket.holds and not rising[x])
        outlasts = falling.get(weakest, False)
        onsets.append(Onset(state, bracket, back if tried else None, outlasts, lapses))
    return tuple(onsets)


def _first_change(holds: dict[float, bool], sign: int) -> Bracket | None:
    places = sorted(holds, reverse=sign < 0)
    first = next((at for at, x in enumerate(places) if holds[x]), 0)
    return Bracket(places[first - 1], places[first]) if first else None
