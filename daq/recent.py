"""The newest samples of a stream, in bounded memory."""

from collections import deque
from dataclasses import dataclass, replace
from threading import Lock

import numpy as np

from .stream import Volts
from .timeline import Segment


@dataclass(frozen=True, slots=True, eq=False)
class Stretch:
    """Unbroken samples of one segment, placed by the count of samples received before them."""

    start: int
    volts: Volts
    segment: Segment
    """The segment as far as it has come."""
    missed_samples: int = 0
    """Sample periods of all the gaps so far; with `start`, this gives the time."""

    def __len__(self) -> int:
        return int(self.volts.shape[1])

    @property
    def stop(self) -> int:
        return self.start + len(self)

    def between(self, start: int, stop: int) -> "Stretch":
        """Return the part that lies in a range, which may be nothing."""
        start = min(max(start, self.start), self.stop)
        stop = max(start, stop)
        return replace(
            self, start=start, volts=self.volts[:, start - self.start : stop - self.start]
        )

    def settled(self) -> "Stretch":
        return self.between(self.segment.settled_start, self.stop)


class RecentSamples:
    """Keeps at least the last `capacity` samples. One thread adds, and any may look."""

    def __init__(self, capacity: int) -> None:
        self._capacity = capacity
        self._stretches: deque[Stretch] = deque()
        self._lock = Lock()

    def add(self, stretch: Stretch) -> None:
        with self._lock:
            self._stretches.append(stretch)
            while stretch.stop - self._stretches[0].stop >= self._capacity:
                self._stretches.popleft()

    def last(self, samples: int) -> list[Stretch]:
        """Return the last `samples` as they arrived, oldest first, across segments."""
        found: list[Stretch] = []
        with self._lock:
            for stretch in reversed(self._stretches):
                if samples <= 0:
                    break
                whole = len(stretch) <= samples
                found.append(
                    stretch if whole else stretch.between(stretch.stop - samples, stretch.stop)
                )
                samples -= len(stretch)
        return found[::-1]

    def newest(self, samples: int) -> Stretch | None:
        """Return up to `samples` from the end of the newest segment, as one stretch."""
        pieces = self.last(samples)
        if not pieces:
            return None
        pieces = [piece for piece in pieces if piece.start >= pieces[-1].segment.start]
        volts = np.concatenate([piece.volts for piece in pieces], axis=1)
        return replace(pieces[-1], start=pieces[0].start, volts=volts)
