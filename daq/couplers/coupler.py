"""What every way of setting the coupling resistor promises."""

from typing import Protocol


class Coupler(Protocol):
    """Sets the coupling resistor. It contacts its instrument at the first `set_resistance`."""

    @property
    def description(self) -> str:
        """A few words for the screen and the capture."""

    @property
    def by_hand(self) -> bool:
        """Whether a person has to fit the resistor before `set_resistance` is called."""

    @property
    def settle_s(self) -> float:
        """How long after a change the samples are left out of the analysis."""

    def check(self, resistance_ohm: float) -> None:
        """Raise `ValueError`, naming the range, for a value that it cannot set."""

    def set_resistance(self, resistance_ohm: float) -> float:
        """Set the resistor (`inf` is open) and return the value that was really set."""

    def close(self) -> None:
        """Leave the outputs safe and release them. It never raises, and may be repeated."""
