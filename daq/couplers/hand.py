"""The coupler that is a person: they fit the resistor, and tell us its value."""


class HandCoupler:
    """Takes the user's word for the resistor."""

    description = "by hand"
    by_hand = True
    # The value is entered after the switch is turned, so only the last bounce is left to wait for.
    settle_s = 0.2

    def check(self, resistance_ohm: float) -> None:
        if not resistance_ohm > 0:
            raise ValueError(
                f"The coupling resistor must be above 0 ohms, or open, not {resistance_ohm:g}."
            )

    def set_resistance(self, resistance_ohm: float) -> float:
        self.check(resistance_ohm)
        return resistance_ohm

    def close(self) -> None:
        """There is no output to make safe."""
