"""The running instrument as the window drives it. No call here keeps the window waiting."""

import math
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PyQt5.QtCore import QObject, pyqtSignal

from ... import analysis
from ...analysis import LiveMonitor, LiveUpdate, Sweep, SweepPlan
from ...daq import Ending, Note, Recording, StreamInfo, board_in
from ...daq.acquisition import KEEP_S, Acquisition, Status
from ...daq.couplers.simulated import SimulatedCoupler
from ...daq.sources.simulated import SimulatedBench
from ...hardware.board import Board
from ..preferences import Preferences, Setup
from ..widgets.worker import Worker, explain

if TYPE_CHECKING:
    from ...analysis import BoardFit

_STOPPED = Status("ended")
_RELEASE_S = 10.0


class Bench(QObject):
    """Owns one acquisition at a time, with its monitor, its recordings and its sweep."""

    failed = pyqtSignal(str)
    source_failed = pyqtSignal(str)
    changed = pyqtSignal()
    """The dynamics changed, and no new resistor was entered."""
    began = pyqtSignal(object)
    """The path of a new recording."""
    saved = pyqtSignal(object, object)
    """A finished file, and its `Recording`."""

    def __init__(self, preferences: Preferences, setup: Setup, note: str | None = None) -> None:
        super().__init__()
        self.setup = setup
        self.acquisition: Acquisition | None = None
        self.monitor: LiveMonitor | None = None
        self.sweep: Sweep | None = None
        self.worker = Worker(self.failed.emit)
        """Opens, checks and releases instruments, one after the other."""
        self._preferences = preferences
        self._first_note = note
        self._on_start: list[Callable[[Acquisition], object]] | None = None
        """What to do with the source that is being opened; `None` unless one is."""
        self._stopped = True
        self._changes_s: tuple[float, ...] = ()
        self._unsaved: list[Recording] = []
        self._pending_resistors: list[Future[float]] = []
        self._board_by_info: tuple[StreamInfo | None, Board | None] = (None, None)
        self._board_is_of_source = False
        self._parts: Board | None = None

    @property
    def status(self) -> Status:
        if self._on_start is not None:
            return Status("starting")
        return self.acquisition.status if self.acquisition else _STOPPED

    @property
    def live(self) -> LiveUpdate:
        return self.monitor.latest if self.monitor else LiveUpdate()

    @property
    def running(self) -> bool:
        return self._on_start is not None or not self._stopped

    @property
    def recording(self) -> Recording | None:
        """The recording under way."""
        recording = self.acquisition.recording if self.acquisition else None
        return recording if recording is not None and recording.active else None

    @property
    def saving(self) -> bool:
        return bool(self._unsaved)

    @property
    def sweeping(self) -> bool:
        return self.sweep is not None and self.sweep.progress.stage != "over"

    @property
    def may_set_resistor(self) -> bool:
        """Whether the resistor is the user's to set."""
        return not (self.sweeping or self.status.replayed)

    @property
    def time_s(self) -> float:
        """The present moment, on the axis of the history."""
        info, newest = self.status.info, self.acquisition.newest(1) if self.acquisition else None
        if info is None or newest is None:
            return 0.0
        return (newest.stop + newest.missed_samples) / (info.rate_hz or 1.0)

    @property
    def simulated(self) -> SimulatedBench | None:
        """The simulated bench, with its knob and its parts, if that is the source."""
        coupler = self.acquisition and self.acquisition.coupler
        return coupler.bench if isinstance(coupler, SimulatedCoupler) else None

    @property
    def board(self) -> Board | None:
        """The calibration in force."""
        if (info := self.status.info) is not self._board_by_info[0]:
            self._board_by_info = (info, board_in(info) if info else None)
        return self._board_by_info[1]

    @property
    def board_file(self) -> Path | None:
        return self.setup.settings.board

    @property
    def may_change_board(self) -> bool:
        """A capture holds one calibration, so it stays while one is recorded."""
        return self.recording is None and (self.has_signals or not self.running)

    @property
    def has_signals(self) -> bool:
        return self.running and self.status.info is not None

    @property
    def opened_by_hand(self) -> bool:
        status, measured = self.status, self.live.measured
        ohm = measured.resistance_ohm if measured and measured.known else status.resistance_ohm
        by_hand = self.acquisition is not None and self.acquisition.coupler.by_hand
        return by_hand and not status.replayed and ohm != math.inf

    def use_board(self, board: Board | None, file: Path | None) -> None:
        """Put a board in force now, and whenever this source starts again."""
        if self.status.info is not None:
            self._running().use_board(board)
        self.setup = replace(self.setup, settings=replace(self.setup.settings, board=file))
        self._board_is_of_source = True
        self.clear_curves()
        if self.simulated is None:
            self._preferences.setup = self.setup
        elif self.status.info is not None:
            self._parts = self.simulated.board

    def calibration(self) -> Callable[[], "BoardFit"]:
        return partial(analysis.calibrate_live, self._running())

    def scaling(self, board: Board, resistance_ohm: float) -> Callable[[], Board]:
        return partial(analysis.fix_scale_live, self._running(), board, resistance_ohm)

    def set_parts(self, board: Board) -> None:
        """Change the simulated board, now and whenever it starts again."""
        if self.simulated is not None:
            self.simulated.set_board(board)
            self._parts = board
            self.clear_curves()

    def clear_curves(self) -> None:
        if self.monitor is not None:
            self.monitor.clear_curves()

    def preview(self, then: Callable[[Acquisition], object] | None = None) -> None:
        """Start the source unless it runs, and call `then` as soon as there is an acquisition."""
        actions = [] if then is None else [then]
        if self._on_start is not None:
            self._on_start += actions
        elif self.acquisition is not None and not self._stopped:
            self._act(self.acquisition, actions)
        else:
            setup = self.setup
            self._on_start = actions
            self.worker.submit(
                lambda: Acquisition(
                    setup.source, setup.settings, setup.coupler, resistance_ohm=setup.resistance_ohm
                ),
                lambda acquisition: self._started(acquisition, actions),
                lambda error: self._failed_to_start(error, actions),
            )

    def use(self, setup: Setup) -> None:
        self.stop_source()
        if setup.source != self.setup.source:
            # A calibration holds one instrument's skew and coupling, and one board's numbers.
            if self._board_is_of_source and setup.settings.board == self.board_file:
                setup = replace(setup, settings=replace(setup.settings, board=None))
            self._board_is_of_source, self._parts = False, None
        self.acquisition = self.monitor = None
        self.setup = self._preferences.setup = setup
        self.preview()

    def record(self, keep_s: float = 0.0) -> None:
        def begin(acquisition: Acquisition) -> None:
            self._track(acquisition.start_recording(self._preferences.new_file(), keep_s))

        if self.recording is None:
            self.preview(begin)

    def keep_last(self) -> None:
        """Save the recent past as a capture of its own, even if the source has stopped since."""

        def keep(acquisition: Acquisition) -> None:
            self._track(acquisition.start_recording(self._preferences.new_file(), KEEP_S))
            acquisition.stop_recording(Ending("finished", "Kept from the preview."))

        if self.acquisition is not None:
            self._act(self.acquisition, [keep])

    def start_sweep(self, plan: SweepPlan) -> None:
        def begin(acquisition: Acquisition) -> None:
            path = self._preferences.new_file("sweep")
            self.sweep = Sweep(acquisition, plan, path, self._preferences.reading)
            self._track(self.sweep.recording)
            self.sweep.start()

        self.preview(begin)

    def set_resistance(self, resistance_ohm: float) -> None:
        self.preview(lambda a: self._pending_resistors.append(a.set_resistance(resistance_ohm)))

    def apply_settings(self, *, exponent: bool) -> None:
        """Have the live readings follow the preferences, and measure the exponent if asked."""
        settings = self._preferences.reading
        if self.monitor is not None:
            self.monitor.settings = settings.for_transition() if exponent else settings

    def stop(self) -> None:
        """End the sweep or the recording and go on previewing; with neither, stop the source."""
        if self.sweep is not None and self.sweeping:
            self.sweep.abort()
        elif self.acquisition is not None and self.recording is not None:
            self.acquisition.stop_recording()
        else:
            self.stop_source()

    def stop_source(self) -> None:
        self._on_start = None
        acquisition = self.acquisition
        if acquisition is None or self._stopped:
            return
        self._stopped = True
        status = acquisition.status
        resistance_ohm = status.resistance_ohm or (
            self.simulated.knob_ohm if self.simulated else None
        )
        if resistance_ohm is not None and not status.replayed:
            self.setup = replace(self.setup, resistance_ohm=resistance_ohm)
        if self.monitor is not None:
            self.monitor.stop(wait=False)
        # A file that cannot be finished is reported by `poll`.
        self.worker.submit(acquisition.stop, lambda _: None, lambda _: None)

    def poll(self) -> None:
        """Pass on what has happened on the other threads."""
        # Taken first, so that the news of a file always follows the fault that ended it.
        finished = [recording for recording in self._unsaved if recording.outcome.done()]
        status = self.status
        if self.acquisition and not self._stopped and (self.acquisition.wait(0) or status.over):
            status = self.status
            self.stop_source()
            if status.state == "failed":
                self._parts = None  # They may have made the simulation diverge.
                self.source_failed.emit(status.message)
            elif self.monitor is not None:  # A replay has run out.
                self.worker.submit(self.monitor.finish, lambda _: None)
        if self._parts and status.info and self.simulated and self.simulated.board != self._parts:
            self.simulated.set_board(self._parts)
        before, self._changes_s = self._changes_s, self.live.changes_s[-1:]
        if self._changes_s not in (before, ()) and not self.sweeping:
            self.changed.emit()
        for setting in [future for future in self._pending_resistors if future.done()]:
            self._pending_resistors.remove(setting)
            if (error := setting.exception()) is not None and not self._stopped:
                self.failed.emit(explain(error))
        for recording in finished:
            self._unsaved.remove(recording)
            if (error := recording.outcome.exception()) is not None:
                self.failed.emit(explain(error))
            elif (path := recording.outcome.result()) is not None:
                self.saved.emit(path, recording)
            elif (end := recording.ending) and end.status == "failed" and not status.over:
                self.failed.emit(end.reason)

    def shut_down(self, reason: str) -> list[Path]:
        """Release everything and wait for the files, which are returned."""
        self._on_start, self._stopped = None, True
        if self.monitor is not None:
            self.monitor.stop(wait=False)
        if self.acquisition is not None:
            self.acquisition.stop(Ending("stopped", reason))
        self.worker.wait(_RELEASE_S)
        unsaved, self._unsaved = self._unsaved, []
        return [path for recording in unsaved if (path := recording.outcome.result())]

    def _running(self) -> Acquisition:
        if self.acquisition is None:
            raise ValueError("No source is running. Press Preview first.")
        return self.acquisition

    def _started(self, acquisition: Acquisition, actions: list[Callable[..., object]]) -> None:
        if actions is not self._on_start:
            return  # Stopped again before it began.
        self._on_start, self._stopped = None, False
        self.acquisition = acquisition
        self.monitor = LiveMonitor(acquisition, self._preferences.reading)
        self._act(acquisition, actions)
        acquisition.start()
        self.monitor.start()

    def _failed_to_start(self, error: Exception, actions: list[Callable[..., object]]) -> None:
        if actions is self._on_start:
            self._on_start = None
            self.source_failed.emit(explain(error))

    def _act(self, acquisition: Acquisition, actions: list[Callable[..., object]]) -> None:
        for action in actions:
            try:
                action(acquisition)
            except (ValueError, OSError) as error:
                self.failed.emit(explain(error))

    def _track(self, recording: Recording) -> None:
        self._unsaved.append(recording)
        self.began.emit(recording.path)
        if self._first_note and self.acquisition is not None:
            recording.note(Note(self.acquisition.status.samples, self._first_note))
