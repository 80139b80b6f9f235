"""When each stored sample was taken, counting the gaps between segments."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from ..timeline import Segment


def sample_times(
    segments: Iterable[Segment], rate_hz: float | None, start: int, stop: int
) -> NDArray[np.float64]:
    """Return the seconds (or sample periods, with no rate) from sample 0 to each of a range."""
    periods = np.arange(start, stop, dtype=np.float64)
    gaps = [(s.start, s.skipped_samples) for s in segments if s.skipped_samples and s.start]
    if gaps:
        starts, skipped = np.transpose(gaps)
        periods += np.append(0, np.cumsum(skipped))[np.searchsorted(starts, periods, "right")]
    periods /= rate_hz or 1.0
    return periods
