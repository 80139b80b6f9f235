"""The readout and the plots that the live, sweep and stored views share."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from PyQt5.QtCore import Qt
from PyQt5.QtWidgets import QScrollArea, QSizePolicy, QStackedWidget, QWidget

from ...analysis import Reading
from ...daq.stream import StreamInfo, Volts
from ..plots.channels import ChannelList
from ..plots.chart_tabs import ChartTabs
from ..widgets.controls import column, row, splitter
from .picture_card import PictureCard
from .pictures import DETAILS, NETWORK, PORTRAITS, USUAL_DELAY_SAMPLES, Scene
from .readout import Readout

SIDE_WIDTH = 250
_PORTRAIT_SAMPLES = 6_000
_TRACE_DELAYS = 60  # A delay is about a quarter of a cycle.
_WIDTH_FOR_THREE = 1_450


class ReadingPanel(QWidget):
    """Shows signals and a reading, wherever they came from.

    Each view brings its controls for `sides`, its curves against coupling for `curves`, and its
    own plot or table for `panes`.
    """

    def __init__(self) -> None:
        super().__init__()
        self.reading: Reading | None = None
        self.pair = (0, 1)
        self.readout = Readout()
        self.portrait = PictureCard("portrait", PORTRAITS)
        self.second_portrait = PictureCard("second portrait", PORTRAITS)
        self.second_portrait.choose("3-D")
        self.network = PictureCard("network", NETWORK)
        self.details = PictureCard("signal details", DETAILS)
        self.cards = (self.portrait, self.second_portrait, self.network, self.details)
        self.sides, self.curves, self.panes = (QStackedWidget() for _ in range(3))
        self.sides.setFixedWidth(SIDE_WIDTH)
        self.pair_lists = [ChannelList(f"The {n} of the pair.") for n in ("first", "second")]
        for place, choice in enumerate(self.pair_lists):
            self.network.add_control(choice)
            choice.activated.connect(partial(self._put_in_pair, place))
        self.network.plot.cell_clicked.connect(self.choose_pair)
        self.readout.grid.clicked.connect(lambda channel: self.choose_pair(self.pair[1], channel))
        self._scene: Scene | None = None
        self._names: tuple[str, ...] = ()
        self._stale_note: str | None = ""
        self._trace_samples = _TRACE_DELAYS * USUAL_DELAY_SAMPLES
        self._enlarged: ChartTabs | None = None
        self._only_readout = False
        self._offer_enlarging(*self.cards)

        pictures = ((self.portrait, 38), (self.second_portrait, 38), (self.network, 44))
        self._upper = splitter("pictures", *pictures, (self.curves, 62))
        self._lower = splitter("lower row", (self.details, 38), (self.panes, 62))
        self._plots = splitter("plots", (self._upper, 63), (self._lower, 37), vertical=True)
        self._below = QWidget()
        self._below.setLayout(row(self.sides, self._plots))
        rows = splitter("readout", (self.readout, 21), (self._below, 79), vertical=True)
        self.setLayout(column(rows))
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)

    @property
    def samples_wanted(self) -> int:
        """How many samples `show_signals` can use."""
        return max(_PORTRAIT_SAMPLES, 4 * self._trace_samples)

    def add_view(self, side: QWidget, curves: ChartTabs, pane: QWidget) -> None:
        scroll = QScrollArea()
        scroll.setFrameShape(QScrollArea.NoFrame)
        scroll.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        scroll.setWidgetResizable(True)
        scroll.setWidget(side)
        side.setSizePolicy(QSizePolicy.Ignored, QSizePolicy.Preferred)
        for stack, part in ((self.sides, scroll), (self.curves, curves), (self.panes, pane)):
            stack.addWidget(part)
        self._offer_enlarging(
            curves, *([pane] if isinstance(pane, ChartTabs) else pane.findChildren(ChartTabs))
        )

    def enter_view(self, view: int) -> None:
        for stack in (self.sides, self.curves, self.panes):
            stack.setCurrentIndex(view)
        self._enlarge(None)

    def show_only_readout(self, alone: bool) -> None:
        self._only_readout = alone
        self.readout.stack(alone)

    def choose_pair(self, first: int, second: int) -> None:
        if first == second:
            return
        self.pair = (first, second)
        for choice, channel in zip(self.pair_lists, self.pair, strict=True):
            choice.setCurrentIndex(channel)
        for card in (self.portrait, self.second_portrait):
            card.channels.offer(self._names)
            card.channels.setCurrentIndex(first)
        self.readout.show_reading(self.reading, self.pair, self._stale_note)
        self._scene = self._scene and replace(self._scene, pair=self.pair)

    def clear(self, message: str = "") -> None:
        self._scene = None
        self.show_reading(None, "")
        for card in self.cards:
            card.clear(message if card is self.portrait else "")

    def show_reading(self, reading: Reading | None, stale_note: str | None = None) -> None:
        if reading is self.reading and stale_note == self._stale_note:
            return
        self.reading, self._stale_note = reading, stale_note
        if reading is not None:
            self._name_channels(tuple(channel.name for channel in reading.subspace.channels))
            wanted = _TRACE_DELAYS * max(reading.subspace.delays)
            # A delay that wavers by a sample must not make the time axis waver with it.
            if not 0.6 < wanted / self._trace_samples < 1.7:
                self._trace_samples = max(100, wanted)
        self.readout.show_reading(reading, self.pair, stale_note)

    def show_signals(self, volts: Volts, info: StreamInfo, read_volts: Callable[[], Volts]) -> None:
        """Call after `show_reading`. `read_volts` gives its samples, on another thread."""
        self._name_channels(info.channel_names)
        self._scene = Scene(info, volts, self._trace_samples, self.reading, read_volts, self.pair)

    def refresh(self, *, with_curves: bool) -> None:
        """Draw whatever is in sight and has changed."""
        self._arrange(with_curves)
        for card in self.cards:
            if self._scene is not None and card.isVisible():
                card.show_scene(self._scene)
        self.network.plot.backdrop.mark(self.pair)

    def _arrange(self, with_curves: bool) -> None:
        many = len(self._names) > 2
        spare = not (many or with_curves) or (
            self._plots.width() >= _WIDTH_FOR_THREE and not (many and with_curves)
        )
        wanted: dict[QWidget, bool] = {
            **dict.fromkeys((self._upper, self._lower, self.portrait, self.details), True),
            self.second_portrait: spare,
            self.network: many,
            self.curves: with_curves,
            self.panes: True,
        }
        big = self._enlarged
        if big is not None and not big.isVisible():
            self._enlarge(big := None)
        for part, shown in wanted.items():
            part.setVisible(shown if big is None else part.isAncestorOf(big))
        self._below.setHidden(self._only_readout)

    def _offer_enlarging(self, *cards: ChartTabs) -> None:
        for card in cards:
            card.enlarge_wanted.connect(partial(self._toggle_enlarged, card))

    def _toggle_enlarged(self, card: ChartTabs) -> None:
        self._enlarge(None if card is self._enlarged else card)

    def _enlarge(self, card: ChartTabs | None) -> None:
        if self._enlarged is not None:
            self._enlarged.enlarge.setChecked(False)
        self._enlarged = card

    def _name_channels(self, names: tuple[str, ...]) -> None:
        if names != self._names:
            self._names, self.pair = names, (0, 1)
            for choice, channel in zip(self.pair_lists, self.pair, strict=True):
                choice.offer(names)
                choice.setCurrentIndex(channel)

    def _put_in_pair(self, place: int, channel: int) -> None:
        pair = list(self.pair)
        pair[place] = channel
        self.choose_pair(*(self.pair[::-1] if pair[0] == pair[1] else pair))
