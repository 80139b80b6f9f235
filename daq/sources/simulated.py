"""The simulated bench: the circuit pair and a digitiser, as a source like any other."""

from dataclasses import replace
from typing import TYPE_CHECKING

from ...hardware.parts import DEFAULT_RESISTOR_OHM
from ..errors import InstrumentError
from ..simulation.digitizer import Digitizer
from ..simulation.systems import DivergenceError, check_resistance, find_system
from ..stream import Block, StreamInfo
from .pacer import Pacer
from .source import SourceSettings

if TYPE_CHECKING:
    from ..simulation.rig import Rig

_BLOCK_S = 0.02


class SimulatedBench:
    """Streams x1 and x2. `digitizer` gives the bits, noise and skew; the settings, the range."""

    def __init__(self, digitizer: Digitizer | None = None) -> None:
        self._digitizer = digitizer or Digitizer()
        self._resistance_ohm = DEFAULT_RESISTOR_OHM
        self._rig: Rig | None = None

    @property
    def resistance_ohm(self) -> float:
        return self._resistance_ohm

    def set_resistance(self, resistance_ohm: float) -> None:
        """Change the coupling resistor from the next block on, or before the start."""
        check_resistance(resistance_ohm)
        self._resistance_ohm = float(resistance_ohm)
        if self._rig is not None:
            self._rig.flow.couple(self._resistance_ohm)

    def start(self, settings: SourceSettings) -> StreamInfo:
        # This brings in numba, which is better loaded on the device thread than before a window.
        from ..simulation.rig import Rig

        self.close()
        try:
            rig = Rig(
                find_system("circuit", settings.board),
                self._resistance_ohm,
                digitizer=replace(self._digitizer, range_v=settings.range_v),
                rate_hz=settings.rate_hz,
                seed=settings.seed,
            )
        except ValueError as error:
            raise InstrumentError(str(error)) from error
        self._next_sample = 0
        self._block_samples = max(1, round(_BLOCK_S * settings.rate_hz))
        self._pacer = Pacer(settings.rate_hz, paced=settings.paced)
        self._rig = rig
        return replace(rig.info, block_interval_s=self._block_samples / settings.rate_hz)

    def read(self, timeout_s: float) -> Block | None:
        rig = self._rig
        if rig is None:
            raise InstrumentError("The simulated bench is not running. Start it first.")
        first = self._next_sample
        if not self._pacer.wait(first + self._block_samples, timeout_s):
            return None
        try:
            volts = rig.measure(self._block_samples)
        except DivergenceError as error:
            raise InstrumentError(str(error)) from error
        volts.flags.writeable = False
        self._next_sample += self._block_samples
        return Block(first, volts, resistance_ohm=self._resistance_ohm)

    def close(self) -> None:
        self._rig = None
