"""Asks of a range of a capture which channels are synchronized, and who drives whom."""

from ....daq import Capture
from ...methods.networks.influence import Influence, influence
from ..windows import describe_range, longest_part

_MOST_SAMPLES = 200_000


def examine_network(capture: Capture, start: int = 0, stop: int | None = None) -> Influence:
    """Read the longest settled, unbroken part of a range of samples, or its middle."""
    part = longest_part(capture, start, stop, _MOST_SAMPLES)
    return influence(describe_range(capture, part.start, part.stop))
