"""The simulated bench: the circuit pair and a digitiser, as a source like any other."""

import math
from dataclasses import replace
from typing import TYPE_CHECKING

from ...hardware.board import Board
from ...hardware.parts import DEFAULT_RESISTOR_OHM
from ..calibration import with_board
from ..errors import InstrumentError
from ..simulation.digitizer import Digitizer
from ..simulation.systems import Circuit, DivergenceError, as_board, check_resistance
from ..stream import Block, StreamInfo
from .pacer import Pacer
from .source import SourceSettings

if TYPE_CHECKING:
    from ..simulation.rig import Rig

_BLOCK_S = 0.02
# The share of the way to the knob's setting that the coupling goes in each block.
_GLIDE = 0.8
_TURNED_OHM = (21e3, 4e3)
_TURN_AND_BACK_S = 60.0


class SimulatedBench:
    """Streams x1 and x2. `digitizer` gives the bits, noise and skew; the settings, the range.

    It starts with its own board in force as the calibration. With `turning`, its knob goes slowly
    to and fro until somebody sets the coupling.
    """

    def __init__(self, digitizer: Digitizer | None = None, *, turning: bool = False) -> None:
        self._digitizer = digitizer or Digitizer()
        self.resistance_ohm = _TURNED_OHM[0] if turning else DEFAULT_RESISTOR_OHM
        self._turning = turning
        self.knob_ohm = self.resistance_ohm if turning else None
        """Where the knob is set, or `None` while a fixed resistor is in use."""
        self._circuit = self._running = Circuit(Board())
        self._rig: Rig | None = None

    @property
    def board(self) -> Board:
        return self._circuit.board

    def set_resistance(self, resistance_ohm: float) -> None:
        """Change the coupling resistor from the next block on, or before the start."""
        check_resistance(resistance_ohm)
        self._turning, self.knob_ohm, self.resistance_ohm = False, None, float(resistance_ohm)

    def turn_knob(self, resistance_ohm: float) -> None:
        """Glide to a coupling, from any thread. As on a real bench, the stream is not told it."""
        check_resistance(resistance_ohm)
        self._turning, self.knob_ohm = False, float(resistance_ohm)

    def set_board(self, board: Board) -> None:
        """Change the parts while it runs, from any thread. The calibration in force stays."""
        circuit = Circuit(board)
        _ = circuit.step  # It refuses a board that is too fast to simulate.
        self._circuit = circuit

    def start(self, settings: SourceSettings) -> StreamInfo:
        # This brings in numba, which is better loaded on the device thread than before a window.
        from ..simulation.rig import Rig

        self.close()
        try:
            self._circuit = self._running = Circuit(as_board(settings.board))
            rig = Rig(
                self._circuit,
                self.resistance_ohm,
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
        self._block_s = self._block_samples / settings.rate_hz
        return replace(with_board(rig.info, self.board), block_interval_s=self._block_s)

    def read(self, timeout_s: float) -> Block | None:
        rig = self._rig
        if rig is None:
            raise InstrumentError("The simulated bench is not running. Start it first.")
        first = self._next_sample
        if not self._pacer.wait(first + self._block_samples, timeout_s):
            return None
        knob_ohm = self._move_knob(first // self._block_samples * self._block_s)
        if (circuit := self._circuit) is not self._running:
            self._running = circuit
            rig.flow.become(circuit)
        rig.flow.couple(self.resistance_ohm)
        try:
            volts = rig.measure(self._block_samples)
        except DivergenceError as error:
            raise InstrumentError(str(error)) from error
        volts.flags.writeable = False
        self._next_sample += self._block_samples
        return Block(first, volts, resistance_ohm=None if knob_ohm else self.resistance_ohm)

    def close(self) -> None:
        self._rig = None

    def _move_knob(self, time_s: float) -> float | None:
        if self._turning:
            weakest, strongest = _TURNED_OHM
            share = 1 - abs(2 * (time_s / _TURN_AND_BACK_S % 1) - 1)
            self.knob_ohm = weakest * (strongest / weakest) ** share
        if (knob_ohm := self.knob_ohm) is not None:
            siemens = _GLIDE / knob_ohm + (1 - _GLIDE) / self.resistance_ohm
            arrived = math.isclose(siemens, 1 / knob_ohm, abs_tol=1e-9)
            self.resistance_ohm = knob_ohm if arrived else 1 / siemens
        return knob_ohm
