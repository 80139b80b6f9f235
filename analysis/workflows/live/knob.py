"""Follows a coupling that the user turns: its present value, and the readings along the way."""

import math
from collections.abc import Callable
from threading import Event, Thread

from ....daq import Acquisition
from ....daq.stream import StreamInfo, Volts
from ....hardware.board import Board
from ....hardware.parts import coupling_strength
from ..calibration.measurement import MeasuredCoupling
from ..calibration.steady import measure_volts
from ..reading import Reading, ReadingSettings, board_in_force

_FOLLOWED_S = 0.115
# A drift or a skew is checked on this many times as many samples.
_CONFIRMING = 3
_INTERVAL_S = 0.07
# A change of strength counts as a move from this share of it on, or this much near open.
_MOVE, _LEAST_MOVE = 0.02, 0.001
_QUIET_S = 5.0
_MOST_VISITED = 600


class KnobFollower:
    """Measures the newest samples on a thread of its own, which no slow reading holds up."""

    def __init__(self, acquisition: Acquisition, settings: Callable[[], ReadingSettings]) -> None:
        self.measured: MeasuredCoupling | None = None
        self._acquisition, self._settings = acquisition, settings
        self._stopping = Event()
        self._thread = Thread(target=self._run, name="twinscope-knob", daemon=True)

    def start(self) -> None:
        self._thread.start()

    def stop(self, *, wait: bool) -> None:
        self._stopping.set()
        if wait and self._thread.is_alive():
            self._thread.join()

    def _run(self) -> None:
        while not self._stopping.wait(_INTERVAL_S):
            try:
                self._measure()
            except Exception as error:
                self.measured = MeasuredCoupling(reason=f"The measurement failed: {error!r}")

    def _measure(self) -> None:
        info = self._acquisition.status.info
        if info is None or (board := board_in_force(info, self._settings())) is None:
            self.measured = None
            return
        samples = round(_FOLLOWED_S * (info.rate_hz or 1))
        newest = self._acquisition.newest(_CONFIRMING * samples)
        if newest is not None and len(newest) >= samples:
            self.measured = measure_newest(newest.volts, samples, info, board)


def measure_newest(volts: Volts, samples: int, info: StreamInfo, board: Board) -> MeasuredCoupling:
    """Measure the last few samples, or all of them if those few blame the board.

    A record too short to show a step of the coupling explains it by a drift or a skew.
    """
    found = measure_volts(volts[:, -samples:], info, board)[0]
    return measure_volts(volts, info, board)[0] if found.drifted or found.skew_s else found


class TurnWatch:
    """Knows when the coupling has lately moved, so that no alarm is raised over what follows."""

    def __init__(self) -> None:
        self._strength: float | None = None
        self._moved_s = -math.inf

    def turning(self, found: MeasuredCoupling, *, whole_window: bool, time_s: float) -> bool:
        """Take the measurement of the newest steady samples, which may be the `whole_window`."""
        if found.known:
            before = found.strength if self._strength is None else self._strength
            moved = _differ(found.strength, before, 3 * found.strength_error)
            if moved or not whole_window or not found.steady:
                self._moved_s = time_s
            self._strength = found.strength if moved else before
        return time_s - self._moved_s < _QUIET_S


class Visits:
    """The readings that draw the curves against coupling: the newest of each stop on the way."""

    def __init__(self) -> None:
        self.readings: tuple[Reading, ...] = ()
        self._stop_strength = math.inf

    def add(self, reading: Reading) -> None:
        if (ohm := reading.placed_ohm) is None:
            return
        strength, kept = coupling_strength(ohm), self.readings[-_MOST_VISITED:]
        if _differ(self._stop_strength, strength):
            self._stop_strength, self.readings = strength, (*kept, reading)
        else:
            self.readings = (*kept[:-1], reading)


def _differ(strength: float, other: float, noise: float = 0.0) -> bool:
    return abs(strength - other) > max(_MOVE * other, _LEAST_MOVE) + noise
