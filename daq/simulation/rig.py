"""A simulated system wired to a digitiser: what the live bench and `simulate` both run."""

import secrets
from dataclasses import asdict

import numpy as np

from ..stream import Channel, StreamInfo, Volts
from .digitizer import Digitizer
from .flow import Flow
from .systems import System


def chosen_seed(seed: int | None) -> int:
    """Draw a seed if none is given, so that the capture can record it."""
    if seed is not None and seed < 0:
        raise ValueError(f"The seed must be zero or more, not {seed}.")
    return secrets.randbits(31) if seed is None else int(seed)


class Rig:
    """Gives the same samples for a seed, however they are divided into blocks."""

    def __init__(
        self,
        system: System,
        coupling: float,
        *,
        digitizer: Digitizer | None,
        rate_hz: float,
        seed: int | None,
        all_variables: bool = False,
    ) -> None:
        """`all_variables` adds y and z, exactly: only x passes through the digitiser."""
        seed = chosen_seed(seed)
        self._random = np.random.default_rng(seed)
        self._digitizer = digitizer
        self._rate_hz = float(rate_hz)
        self.flow = Flow(system, coupling, self._random)
        self._skew_s = min(digitizer.skew_s, 0.5 / rate_hz) if digitizer else 0.0
        channels = [
            digitizer.channel(f"x{number}", system.unit, skew_s)
            if digitizer and variable == "x"
            else Channel(f"{variable}{number}", system.unit, skew_s=skew_s)
            for variable in ("xyz" if all_variables else "x")
            for number, skew_s in ((1, 0.0), (2, self._skew_s))
        ]
        settings = {
            "system": system.name,
            "seed": seed,
            "digitizer": None if digitizer is None else asdict(digitizer),
            **system.settings,
        }
        self.info = StreamInfo(self._rate_hz, tuple(channels), system.description, True, settings)

    def measure(self, samples: int) -> Volts:
        signals = self.flow.sample(
            samples, self._rate_hz, self._skew_s, rows=len(self.info.channels)
        )
        if self._digitizer is not None:
            self._digitizer.convert(signals[:2], self._random)
        return signals
