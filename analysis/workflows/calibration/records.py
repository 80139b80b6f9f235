"""What a record must be, before the circuit's equations are tried on it."""

from dataclasses import replace

import numpy as np

from ...methods.signal.arrays import standardized_with_scale
from ...methods.signal.hum import MAINS_HZ, find_hum
from ...methods.signal.inputs import Signals
from ...methods.signal.quality import clipped_fraction, is_flat

_MOST_CLIPPED = 0.002
_FEWEST_CLIPPED = 20


def require_pair(signals: Signals) -> float:
    """Return the sampling rate, or refuse signals that cannot be the board's x1 and x2."""
    if (count := len(signals.values)) != 2:
        raise ValueError(
            f"The board has two signals, x1 and x2, and this record has {count}. "
            "Choose two with `channels`."
        )
    if signals.rate_hz is None:
        raise ValueError("The circuit's equations need a time base. Give `rate_hz`.")
    return signals.rate_hz


def without_hum(signals: Signals, rate_hz: float) -> Signals:
    """Take out the mains' lines, whose harmonics reach into the band that is fitted.

    Without hum, `signals` itself comes back. With it, a periodic circuit's own line is lost too if
    it falls on a harmonic, so a caller whose fit is poor should also try the record as it was.
    """
    hums = []
    for channel in signals.values:
        standard, _, scale = standardized_with_scale(channel)
        hums.append(scale * find_hum(standard, [hz / rate_hz for hz in MAINS_HZ]).values)
    return replace(signals, values=signals.values - hums) if np.any(hums) else signals


def require_whole_peaks(signals: Signals) -> None:
    """Refuse a flat or clipped channel: the equations turn on the height of each peak."""
    for name, values, limits in zip(signals.names, signals.values, signals.limits, strict=True):
        if np.isnan(values).all() or is_flat(values):
            raise ValueError(f"{name} is flat. Check its lead and the circuit's supply.")
        # Where the range is known, a pile of equal peaks is more likely a coarse converter's.
        clipped = clipped_fraction(values, limits, look_for_piles=limits is None)
        if clipped > max(_MOST_CLIPPED, _FEWEST_CLIPPED / len(values)):
            raise ValueError(
                f"{name} is clipped in {100 * clipped:.2g}% of its samples. "
                "Record with a larger range or a lower gain."
            )
