"""Who drives whom: the direct links between two or more oscillators."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ....charts.chart import Chart, Key, matrix_chart
from ..result import Record, Result
from ..signal.description import Describable, Description, describe
from ..signal.waveform import Waveform
from ..synchronization.states import rank
from ..threads import in_parallel
from .local_fits import Neighborhoods
from .network import Network, network_synchrony

# docs/validation/networks.md gives the gains measured with and without a link.
_LEAST_GAIN = 0.04
# In a short record the neighbourhoods overlap, and chance gains grow as one over its states.
_CHANCE_GAIN_STATES = 100
_LEFT_BY_A_RELAY = 0.25
_MOST_SOURCES = 10
_MOST_LISTED = 24
_KEYS = (
    Key("no link", "#e6e6e6", ""),
    Key("cannot tell", "#a9b7c6", "?"),
    Key("drives", "#1b4f86", "●"),
)


@dataclass(frozen=True, eq=False, repr=False)
class Influence(Result):
    """In each matrix, `[i, j]` is about channel j acting directly on channel i."""

    strength: NDArray[np.float64]
    """The share by which the error of forecasting i grows without j. It is no coupling constant."""
    links: NDArray[np.bool_]
    undecided: NDArray[np.bool_]
    """The record cannot tell, as between locked channels. `links` is false there."""
    network: Network
    remarks: tuple[str, ...] = ()

    @property
    def names(self) -> tuple[str, ...]:
        return self.network.names

    @property
    def findings(self) -> list[str]:
        """A sentence for each link, and for each thing that cannot be told."""
        names, lines = self.names, []
        for source, target in np.argwhere(self.links.T):
            gain = self.strength[target, source]
            lines.append(f"{names[source]} drives {names[target]} (strength {gain:.2f}).")
        if len(lines) > _MOST_LISTED:
            lines = [
                f"{name} drives {', '.join(np.compress(driven, names))}."
                for name, driven in zip(names, self.links.T, strict=True)
                if driven.any()
            ]
        if not lines and not (self.undecided | np.eye(len(names), dtype=bool)).all():
            lines.append("No channel is seen to drive another.")
        return [*lines, *self.remarks]

    def summary(self) -> str:
        return "\n".join([*self.findings, self.network.summary()])

    def charts(self) -> tuple[Chart, ...]:
        cells = np.where(np.eye(len(self.names)), -1, 2 * self.links + self.undecided)
        links = matrix_chart("Who drives whom", "Driver", "Driven", self.names, cells, _KEYS)
        return links, *self.network.charts()

    def to_records(self) -> list[Record]:
        return [
            {
                "driver": driver,
                "driven": driven,
                "link": None if self.undecided[i, j] else bool(self.links[i, j]),
                "strength": float(self.strength[i, j]),
                "state": self.network.state(i, j),
                "version": self.version,
            }
            for j, driver in enumerate(self.names)
            for i, driven in enumerate(self.names)
            if i != j
        ]

    def to_json(self) -> dict[str, Any]:
        matrices = {key: getattr(self, key).tolist() for key in ("strength", "links", "undecided")}
        said = {"remarks": list(self.remarks), "version": self.version}
        return self.network.to_json() | matrices | said


def influence(
    signals: Describable, *, rate_hz: float | None = None, network: Network | None = None
) -> Influence:
    """Find which channels act directly on which, among signals of shape (channels, samples).

    A channel drives another if it improves the forecast of that one beyond what all the rest
    give, so a path through a third channel is no link. A driver that was not recorded can
    pass for one. Between locked channels, or where crosstalk would look the same, it cannot tell.
    `network` is the `network_synchrony` of the same signals, to save time.
    """
    description = describe(signals, rate_hz=rate_hz)
    count, usable = len(description.channels), description.usable
    if count < 2:
        raise ValueError("Influence is between two channels or more, and there is only one.")
    network = network or network_synchrony(description)
    rows = in_parallel(lambda target: _Drivers(target, usable, network), range(count))
    links = np.array([row.links for row in rows])
    in_parallel(lambda row: row.prune(links), rows)
    strength, links, undecided = (
        np.array([getattr(row, name) for row in rows])
        for name in ("strength", "links", "undecided")
    )
    undecided |= (network.ranks > 0) | [channel not in usable for channel in range(count)]
    # What drives one of several copies of a motion seems to drive them all.
    copies = network.ranks > rank("phase")
    undecided |= links & (copies.astype(int) @ (links & ~undecided) > 1)
    np.fill_diagonal(undecided, False)
    remarks = tuple(_remarks(description, network, rows))
    return Influence(strength, links & ~undecided, undecided, network, remarks)


class _Drivers:
    """What acts on one channel: its row of each matrix."""

    def __init__(self, target: int, usable: dict[int, Waveform], network: Network) -> None:
        count = len(network.names)
        self._usable, self._locked = usable, network.ranks[target] > 0
        self.neighborhoods = near = target in usable and Neighborhoods.of(
            usable[target], [*usable.values()]
        )
        self.strength, self.undecided = np.zeros(count), np.full(count, not near)
        self.leaks: dict[int, float] = {}
        self._least = _LEAST_GAIN + (_CHANCE_GAIN_STATES / near.states if near else 0)
        sources = [channel for channel in usable if channel != target]
        if not near or not sources:
            return
        if len(sources) > _MOST_SOURCES:
            singly = near.gains_singly([usable[channel] for channel in sources])
            sources = [sources[at] for at in np.argsort(-singly)[:_MOST_SOURCES]]
        # Locked sources stand in for each other, so each group is also left out as a whole.
        groups = [list(g) for g in network.groups if target not in g and set(g) & set(sources)]
        left_out = [[at] for at in range(len(sources))]
        left_out += [[at for at, c in enumerate(sources) if c in group] for group in groups]
        gains = near.gains([near.past(usable[channel]) for channel in sources], left_out)
        self.strength[sources] = gains[: len(sources)].clip(0)
        for group, gain in zip(groups, gains[len(sources) :], strict=True):
            self.undecided[group] = gain > self._least and not self.links[group].any()

    @property
    def links(self) -> NDArray[np.bool_]:
        return self.strength > self._least

    def prune(self, all_links: NDArray[np.bool_]) -> None:
        """Test each link again: against a path through the other drivers, and against crosstalk."""
        if not (near := self.neighborhoods):
            return
        usable, drivers = self._usable, np.flatnonzero(self.links).tolist()
        for source in (driver for driver in drivers if not self._locked[driver]):
            others = [near.past(usable[c]) for c in drivers if c != source]
            relays = [c for c in drivers if all_links[c, source]]
            # In a map a relay takes a step of its own, so it cannot pass for a direct link.
            if relays and near.target.is_flow:
                courses = [near.course(usable[c]) for c in relays]
                (gain,) = near.gains([near.past(usable[source]), *others, *courses], [[0]])
                direct = gain > _LEFT_BY_A_RELAY * self.strength[source]
                self.strength[source] = min(gain, self.strength[source]) if direct else 0.0
            if self.links[source]:
                unmixed, shares = near.unmixed([usable[c] for c in drivers], others)
                (gain,) = unmixed.gains([near.past(usable[source]), *others], [[0]])
                if gain < self._least:
                    self.undecided[source] = True
                    self.leaks[source] = shares[drivers.index(source)]


def _remarks(description: Description, network: Network, rows: list[_Drivers]) -> Iterator[str]:
    names = network.names
    for group in network.groups:
        yield (
            f"Cannot tell who drives whom among {', '.join(names[c] for c in group)}: they are "
            "locked. Record them at a weaker coupling."
        )
    for channel, row in zip(description.channels, rows, strict=True):
        if channel.refusal:
            yield f"Cannot tell for {channel.name}: {channel.refusal.reason}."
        elif not row.neighborhoods:
            yield f"Cannot tell what drives {channel.name}: it has too few distinct states."
        for source, share in row.leaks.items():
            yield (
                f"Cannot tell whether {names[source]} drives {channel.name}: crosstalk of "
                f"{100 * abs(share):.2g}% between their inputs would look the same."
            )
