"""Calibrate, and the other commands on the board. They act on whichever view is in sight."""

import math
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from PyQt5.QtWidgets import QAction

from ... import daq
from ...hardware.board import Board
from ...hardware.values import parse_resistance
from ..context import WindowContext
from ..live.bench import Bench
from ..reading.results import ResultsDialog
from ..widgets import dialogs
from ..widgets.controls import action
from ..widgets.worker import Worker, explain
from .parts_dialog import PartsDialog

if TYPE_CHECKING:
    from ...analysis import BoardFit

_CALIBRATE_TIP = (
    "Fit the circuit's equations to a second of uncoupled signal. The resistor is then measured "
    "in every reading, and wrong parts are named."
)
_KNOWN_RESISTOR = (
    "One resistor whose value you know fixes the scale in ohms; about 10k serves best. If you set "
    "the coupling by hand, fit it now. What is its value?"
)


class BoardUser(Protocol):
    """The running source, or the open capture."""

    @property
    def board(self) -> Board | None: ...

    @property
    def board_file(self) -> Path | None: ...

    @property
    def may_change_board(self) -> bool: ...

    @property
    def has_signals(self) -> bool: ...

    @property
    def opened_by_hand(self) -> bool:
        """Whether the user must take the coupling away for a calibration."""

    def use_board(self, board: Board | None, file: Path | None) -> None: ...

    def calibration(self) -> Callable[[], "BoardFit"]:
        """Return the work of calibrating, for another thread."""

    def scaling(self, board: Board, resistance_ohm: float) -> Callable[[], Board]:
        """Return the work of fixing the scale, for another thread."""


class BoardCommands:
    def __init__(self, context: WindowContext, bench: Bench, user: Callable[[], BoardUser]) -> None:
        self.worker = Worker(context.banner.error)
        self._context, self._bench, self._user = context, bench, user
        self._fit: BoardFit | None = None
        window = context.window
        self.calibrate = action(window, "Calibrate", self._calibrate, "Ctrl+B", _CALIBRATE_TIP)
        self.show_fit = action(window, "Show the last calibration", self._show_fit)
        self.fix_scale = action(window, "Fix the scale with a known resistor…", self._fix_scale)
        self.load = action(window, "Load a board…", self._load)
        self.unload = action(window, "Put the board away", lambda: user().use_board(None, None))
        self.parts = action(window, "Turn the simulated board's parts…", self.turn_parts)

    @property
    def menu(self) -> list[QAction | None]:
        fitting = (self.calibrate, self.show_fit, self.fix_scale)
        return [*fitting, None, self.load, self.unload, None, self.parts]

    def refresh(self) -> None:
        user = self._user()
        free = user.may_change_board and not self.worker.busy
        self.calibrate.setEnabled(free and user.has_signals)
        calibrated = user.board is not None and user.board.calibration is not None
        self.fix_scale.setEnabled(free and user.has_signals and calibrated)
        self.load.setEnabled(free)
        self.unload.setEnabled(free and user.board_file is not None)
        self.show_fit.setEnabled(self._fit is not None)
        self.parts.setEnabled(user is self._bench and self._bench.simulated is not None)

    def turn_parts(self) -> None:
        window = self._context.window
        (window.findChild(PartsDialog) or PartsDialog(self._context, self._bench)).show()

    def _calibrate(self) -> None:
        user, banner = self._user(), self._context.banner
        question = "Take the coupling away first: set the selector to open."
        if user.opened_by_hand and not dialogs.agreed(self._context.window, question, "It is open"):
            return
        calibrate = user.calibration()

        def work() -> "BoardFit":
            fit = calibrate()
            _ = fit.verdict  # This may simulate for a second, so keep it off the main thread.
            return fit

        def show(fit: "BoardFit") -> None:
            self._fit = fit
            if fit.board is None:
                banner.error(f"No calibration was made. {explain(ValueError(fit.reason))}")
            else:
                self._keep(user, fit.board, "Calibrated")
                self._show_fit()

        banner.notice("Calibrating…", stay=True)
        self.worker.submit(work, show)

    def _show_fit(self) -> None:
        if (fit := self._fit) is not None:
            table = fit.table() if fit.numbers else None
            ResultsDialog(self._context, "Calibration", [fit], self._context.window, table).show()

    def _fix_scale(self) -> None:
        user = self._user()
        answer = dialogs.text(self._context.window, _KNOWN_RESISTOR, "10k")
        if answer is None or (board := user.board) is None:
            return
        try:
            if math.isinf(resistance_ohm := parse_resistance(answer)):
                raise ValueError("An open coupling fixes no scale. Use a resistor of about 10k.")
        except ValueError as error:
            self._context.banner.error(explain(error))
            return
        self._context.banner.notice("Measuring the known resistor…", stay=True)
        work = user.scaling(board, resistance_ohm)
        self.worker.submit(work, lambda scaled: self._keep(user, scaled, "The scale is fixed"))

    def _keep(self, user: BoardUser, board: Board, done: str) -> None:
        """Save a fitted board beside the captures, and put it in force."""
        try:
            file = daq.save_board(board, self._context.preferences.new_file("board", ".toml"))
            user.use_board(board, file)
        except (ValueError, OSError) as error:
            self._context.banner.error(f"The board is not in force. {explain(error)}")
        else:
            self._context.banner.notice(f"{done}. The board is saved as {file.name}, and in force.")

    def _load(self) -> None:
        context = self._context
        if (file := dialogs.board_file(context.window, context.preferences.folder)) is not None:
            self.load_file(file)

    def load_file(self, file: Path) -> None:
        user, context = self._user(), self._context
        try:
            board = daq.load_board(file)
            user.use_board(board, file)
            if user is self._bench and self._bench.simulated is not None:
                self._bench.set_parts(board)
        except (ValueError, OSError) as error:
            context.banner.error(explain(error))
        else:
            context.banner.notice(f"{file.name} is in force: {board.description}.")
