"""The status bar: the source, the board in force, and how the reading on show was made."""

from dataclasses import replace
from pathlib import Path

from PyQt5.QtWidgets import QStatusBar

from ...analysis import Reading, ReadingSettings
from ...daq import StreamInfo
from ...hardware.board import Board
from ..widgets.controls import RIGHT, ElidedLabel

_MOST_LISTED = 4


class StatusBar(QStatusBar):
    def __init__(self) -> None:
        super().__init__()
        self.setSizeGripEnabled(False)
        self.setContentsMargins(8, 0, 8, 0)
        self.simulated = ElidedLabel("SIMULATED", "warning")
        self.source = ElidedLabel("", "muted")
        self.method = ElidedLabel("", "muted")
        self.method.setAlignment(RIGHT)
        self.board = ElidedLabel("", "muted")
        self.setMinimumHeight(26)
        self.addWidget(self.simulated)
        self.addWidget(self.source)
        self.addWidget(self.board)
        self.addPermanentWidget(self.method, 1)

    def show_source(self, info: StreamInfo | None, remark: str = "") -> None:
        parts = []
        if info is not None:
            rate = f" at {info.rate_hz / 1e3:.6g} kS/s" if info.rate_hz else ""
            names = info.channel_names
            listed = ", ".join(names) if len(names) <= _MOST_LISTED else f"{len(names)} channels"
            parts = [info.instrument, listed + rate]
        self.simulated.setVisible(info is not None and info.simulated)
        self.source.say(" · ".join(filter(None, (*parts, remark))))

    def show_board(self, board: Board | None, file: Path | None) -> None:
        if board is None:
            self.board.say("·  Board: not calibrated", "muted")
        else:
            self.board.say(f"·  Board: {f'{file.name}, ' if file else ''}{board.description}", "")

    def show_method(self, reading: Reading | None, *, placed: bool) -> None:
        """`placed` says which samples were read, where that may be less than the region."""
        if reading is None:
            self.method.say("")
            return
        found, rate_hz = reading.subspace, reading.rate_hz
        start, stop = reading.start, reading.stop
        if not rate_hz:
            span = f"samples {start} to {stop}"
        elif placed:
            span = f"{start / rate_hz:.3f} to {stop / rate_hz:.3f} s"
        else:
            span = f"the last {(stop - start) / rate_hz:.1f} s"
        coupling = f" at {reading.coupling}" if placed and reading.coupling else ""
        by_hand = replace(reading.settings, board=None, exponent=None) != ReadingSettings(
            found.method
        )
        delays = ", ".join(map(str, found.delays))
        if len(found.delays) > _MOST_LISTED:
            delays = " to ".join(map(str, sorted({min(found.delays), max(found.delays)})))
        self.method.say(
            f"Reading of {span}{coupling} · {found.method} method"
            f"{', your settings' * by_hand} · τ = {delays} samples",
            "warning" if by_hand else "muted",
        )
