"""The coupling's course through a record, and the runs over which it was near enough constant."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from .equation import Floats

# "Near enough constant" is within this share of one value, beyond so many standard errors.
_STEADY = 0.04
_STEADY_SIGMAS = 2.5
_STILL = 0.005
_JUMP = 4
# Looking no further at first keeps the search through a long record linear.
_LOOK_AHEAD = 256


@dataclass(frozen=True, slots=True, eq=False)
class Track:
    """The mean of the two k, per second, in pieces of about a hundred cycles."""

    starts: NDArray[np.int64]
    stops: NDArray[np.int64]
    rates_per_s: Floats
    errors_per_s: Floats
    floor_per_s: float
    """A change of k that is too small to matter, however weak the coupling."""

    @classmethod
    def joined(cls, tracks: Sequence["Track"]) -> "Track":
        columns = ((t.starts, t.stops, t.rates_per_s, t.errors_per_s) for t in tracks)
        starts, stops, rates, errors = map(np.concatenate, zip(*columns, strict=True))
        return cls(starts, stops, rates, errors, tracks[0].floor_per_s)

    def __len__(self) -> int:
        return len(self.starts)

    @property
    def steady(self) -> bool:
        """Whether k was near enough constant throughout."""
        return self._steady_count(slice(None)) == len(self)

    @property
    def still(self) -> bool:
        """Whether k did not move at all, as far as its errors show."""
        rates, errors = self.rates_per_s, _STEADY_SIGMAS * self.errors_per_s
        return bool(np.max(rates - errors) - np.min(rates + errors) < _STILL * abs(rates.mean()))

    def newest_run(self) -> range:
        """Return the last pieces over which it was."""
        return self._settled(
            range(len(self) - self._steady_count(slice(None, None, -1)), len(self))
        )

    def runs(self, fewest: int) -> Iterator[range]:
        """Give, one after the other, each run of `fewest` or more pieces over which it was."""
        first = 0
        while first < len(self):
            count = self._steady_count(slice(first, first + _LOOK_AHEAD))
            if count == _LOOK_AHEAD:
                count = self._steady_count(slice(first, None))
            run = self._settled(range(first, first + count))
            if len(run) >= fewest:
                yield run
            first += count if len(run) >= fewest else 1

    def _steady_count(self, pieces: slice) -> int:
        """Count the first of these pieces that lie within reach of one k."""
        rates = self.rates_per_s[pieces]
        reach = self._reach(pieces)
        possible = np.maximum.accumulate(rates - reach) <= np.minimum.accumulate(rates + reach)
        return int(np.count_nonzero(possible))

    def _reach(self, pieces: slice) -> Floats:
        tolerance = np.maximum(_STEADY * np.abs(self.rates_per_s[pieces]), self.floor_per_s)
        return np.asarray(tolerance + _STEADY_SIGMAS * self.errors_per_s[pieces])

    def _settled(self, run: range) -> range:
        """Leave out a first piece that follows a jump: the circuit was still finding its orbit."""
        before = max(run.start - 2, 0)
        jump = abs(self.rates_per_s[run.start] - self.rates_per_s[before])
        return run[1:] if jump > _JUMP * self._reach(slice(run.start, run.start + 1))[0] else run
