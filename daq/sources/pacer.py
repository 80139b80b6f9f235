"""Holds a source that could run at any speed to real time."""

import time

# After a longer stall, such as a laptop's sleep, the clock is let slip rather than chased.
_LONGEST_CATCH_UP_S = 5.0


class Pacer:
    """Sample 0 is due when it is made. Times count from then, so lateness never adds up."""

    def __init__(self, rate_hz: float, *, paced: bool = True) -> None:
        self._rate_hz = rate_hz
        self._paced = paced
        self._origin_s = time.perf_counter()

    def wait(self, samples: int, timeout_s: float) -> bool:
        """Sleep until `samples` in all are due, and say whether that was within the timeout."""
        if not self._paced:
            return True
        early_s = self._origin_s + samples / self._rate_hz - time.perf_counter()
        if early_s < -_LONGEST_CATCH_UP_S:
            self._origin_s -= early_s
        if early_s > 0:
            time.sleep(max(0.0, min(early_s, timeout_s)))
        return early_s <= max(0.0, timeout_s)
