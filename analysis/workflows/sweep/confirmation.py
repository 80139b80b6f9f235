"""Sees, from the signals, that a person has fitted the resistor that a sweep asks for."""

import time
from collections.abc import Callable

from ....daq import Acquisition
from ....hardware.board import Board
from ..calibration.measurement import MeasuredCoupling
from ..calibration.steady import measure_volts
from ..reading import ReadingSettings, board_in_force

_HELD_S = 0.8
_INTERVAL_S = 0.1
# The two halves of that time must agree within this share.
_UNCHANGED = 0.01
# Between two near resistors, the measured change must be within this share of the one asked for.
_CHANGE_TOLERANCE = 0.4


class ResistorWatch:
    """A resistor counts as fitted once it has been measured, unchanged, for most of a second."""

    def __init__(self, acquisition: Acquisition, settings: ReadingSettings) -> None:
        self._acquisition, self._settings = acquisition, settings
        self._asked_ohm: float | None = None
        self._confirmed: MeasuredCoupling | None = None

    @property
    def board(self) -> Board | None:
        info = self._acquisition.status.info
        return None if info is None else board_in_force(info, self._settings)

    def awaiting(self, resistance_ohm: float) -> Callable[[], bool]:
        """Begin a step, and return what says whether its resistor is now in place."""
        before_ohm, self._asked_ohm = self._asked_ohm, resistance_ohm
        before, self._confirmed = self._confirmed, None
        due = time.monotonic() + _HELD_S  # Time to see the prompt, and to answer it.

        def in_place() -> bool:
            nonlocal due, before
            if time.monotonic() < due:
                return False
            due, found = time.monotonic() + _INTERVAL_S, self._held()
            if found is None or found.contradicts(resistance_ohm):
                return False
            if before_ohm and before_ohm != resistance_ohm and not found.contradicts(before_ohm):
                # The two steps are nearer than the scale is known, so go by the change.
                before = before or found
                moved = 1 / found.resistance_ohm - 1 / before.resistance_ohm
                if abs(moved / (1 / resistance_ohm - 1 / before_ohm) - 1) > _CHANGE_TOLERANCE:
                    return False
            self._confirmed = found
            return True

        return in_place

    def _held(self) -> MeasuredCoupling | None:
        """Measure the newest samples, if their two halves agree."""
        info, board = self._acquisition.status.info, self.board
        if info is None or board is None:
            return None
        half = round(_HELD_S * (info.rate_hz or 1) / 2)
        newest = self._acquisition.newest(2 * half)
        if newest is None or len(newest) < 2 * half:
            return None
        early, late = (
            measure_volts(volts, info, board)[0]
            for volts in (newest.volts[:, :half], newest.volts[:, half:])
        )
        if not all(found.known and found.steady and not found.drifted for found in (early, late)):
            return None
        allowed = _UNCHANGED * late.strength + late.strength_error
        return late if abs(late.strength - early.strength) <= allowed else None
