"""A card that shows one of several pictures of the scene, and redraws it no oftener than needed."""

from collections.abc import Mapping
from dataclasses import replace

from ..plots.channels import ChannelList
from ..plots.chart_tabs import ChartTabs
from ..widgets.worker import Worker, explain
from .pictures import Picture, Scene


class PictureCard(ChartTabs):
    def __init__(self, name: str, pictures: Mapping[str, Picture]) -> None:
        super().__init__(name, {title: one.tip for title, one in pictures.items()}, steady=True)
        self._pictures = pictures
        self.worker = Worker(self.show_outcome, newest_only=True)
        self.channels = ChannelList()
        self.channels.hide()
        self.add_control(self.channels)
        self._subject: tuple[object, ...] = ()
        self._drawn: object = None

    def clear(self, message: str = "") -> None:
        self.worker.cancel()
        self._subject = ()
        self.show_outcome(message)

    def show_scene(self, scene: Scene) -> None:
        picture, names = self._pictures[self.current], scene.info.channel_names
        self.channels.offer(names)
        subject = (picture, names, scene.pair, self.channels.channel)
        moment = scene if picture.redrawn == "frame" else scene.reading
        if subject != self._subject:
            self.clear("Working…" * (picture.redrawn == "slow" and scene.reading is not None))
            self._subject = subject
            self.channels.setVisible(picture.of_channel and len(names) > 1)
            self.arrange_header()
        elif moment is self._drawn or self.worker.busy:
            return
        self._drawn, scene = moment, replace(scene, channel=self.channels.channel)
        if picture.redrawn == "slow":
            self.worker.submit(
                lambda: picture.draw(scene),
                lambda outcome: self.show_outcome(outcome, titled=picture.titled),
                lambda error: self.show_outcome(explain(error)),
            )
            return
        try:
            self.show_outcome(picture.draw(scene), titled=picture.titled)
        except ValueError as error:
            self.show_outcome(explain(error))
