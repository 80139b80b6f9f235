"""The state of every pair of channels, and the groups that are synchronized."""

from dataclasses import dataclass
from itertools import combinations
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from ....charts.chart import Chart, Key, matrix_chart
from ..fields import json_fields
from ..result import Record, Result
from ..search.neighbors import k_nearest
from ..signal.description import Describable, Description, describe
from ..signal.trace import complete, spread_indices, spread_times
from ..synchronization.oscillator import Oscillators
from ..synchronization.states import STATE_KEYS, STATES, SYNCHRONIZED, State, rank
from ..synchronization.synchrony import synchrony_of
from ..threads import in_parallel

if TYPE_CHECKING:
    from ..dimension.subspace import SubspaceDimensions

_MOST_UNSCREENED = 4
_LIBRARY, _QUERIES, _NEIGHBORS, _COORDINATES = 4000, 400, 8, 4
# Chance gives 0 ± 0.05, and the loosest locking of phases over 0.6.
_LEAST_CROSS_MAPPING = 0.3


@dataclass(frozen=True, eq=False, repr=False)
class Network(Result):
    """How each channel stands to each other. Channels are counted from 0."""

    names: tuple[str, ...]
    states: tuple[tuple[State, ...], ...]
    """Symmetric. A channel is completely synchronized with itself."""
    cycles_per_sample: tuple[float | None, ...] = ()

    def state(self, first: int, second: int) -> State:
        return self.states[first][second]

    @property
    def weakest(self) -> State:
        """The kind of synchronization that holds throughout."""
        return min((state for row in self.states for state in row), key=STATES.index)

    @property
    def ranks(self) -> NDArray[np.int64]:
        """`states` as numbers: 0 where a pair is not synchronized, and more the closer it is."""
        return np.array([[rank(state) for state in row] for row in self.states], np.int64)

    @property
    def groups(self) -> tuple[tuple[int, ...], ...]:
        """The sets of two or more channels that synchronized pairs join."""
        reached = self.ranks > 0
        for _ in range(len(reached).bit_length()):
            reached = reached @ reached
        found = {tuple(np.flatnonzero(row).tolist()) for row in reached if row.sum() > 1}
        return tuple(sorted(found))

    @property
    def groups_text(self) -> str:
        """Name each group and its loosest link: "x1, x2: phase; x3, x4: lag", or "none"."""
        said = []
        for group in self.groups:
            held = (self.state(*pair) for pair in combinations(group, 2))
            loosest = min((state for state in held if state in SYNCHRONIZED), key=rank)
            everyone = len(group) == len(self.names)
            said.append(
                f"{'all' if everyone else ', '.join(self.names[c] for c in group)}: {loosest}"
            )
        return "; ".join(said) or "none"

    def summary(self) -> str:
        return f"Synchronized groups: {self.groups_text}."

    def charts(self) -> tuple[Chart, ...]:
        cells = np.array([[STATES.index(state) for state in row] for row in self.states])
        np.fill_diagonal(cells, -1)
        keys: tuple[Key, ...] = tuple(STATE_KEYS[state] for state in STATES)
        return (matrix_chart("Synchronization of each pair", "", "", self.names, cells, keys),)

    def to_records(self) -> list[Record]:
        group_of = {c: number for number, group in enumerate(self.groups, 1) for c in group}
        return [
            {
                "first": self.names[first],
                "second": self.names[second],
                "state": self.state(first, second),
                "group": group_of.get(first)
                if group_of.get(first) == group_of.get(second)
                else None,
                "version": self.version,
            }
            for first, second in combinations(range(len(self.names)), 2)
        ]

    def to_json(self) -> dict[str, Any]:
        return json_fields(self) | {"groups": [[self.names[c] for c in g] for g in self.groups]}


def network_synchrony(
    signals: Describable,
    *,
    rate_hz: float | None = None,
    embedding: "SubspaceDimensions | None" = None,
) -> Network:
    """Name the state of every pair, as `synchrony` does of one, and find the groups.

    Among many channels, rhythms of which neither tells anything of the other are "none" at once.
    """
    description = describe(signals, rate_hz=rate_hz)
    count = len(description.channels)
    if count < 2:
        raise ValueError("Synchronization is between two channels or more, and there is only one.")
    oscillators, usable = Oscillators(description, embedding), description.usable
    pairs = list(combinations(range(count), 2))
    if count > _MOST_UNSCREENED:
        related = _cross_mapping(description) > _LEAST_CROSS_MAPPING
        # Without a rhythm, a signal tells nothing of its own copy after a long lag.
        forgetful = {c for c in usable if not _has_rhythm(oscillators, c)}
        pairs = [(a, b) for a, b in pairs if related[a, b] or related[b, a] or {a, b} <= forgetful]

    def examine(pair: tuple[int, int]) -> tuple[State, tuple[float | None, float | None]]:
        found = synchrony_of(oscillators, *pair)
        return found.state, found.cycles_per_sample

    states: list[list[State]] = [
        ["complete" if a == b else "none" for b in range(count)] for a in range(count)
    ]
    cycles = [
        1 / usable[c].period if c in usable and usable[c].is_flow else None for c in range(count)
    ]
    for (first, second), (state, rates) in zip(pairs, in_parallel(examine, pairs), strict=True):
        states[first][second] = states[second][first] = state
        for channel, counted in zip((first, second), rates, strict=True):
            cycles[channel] = counted or cycles[channel]
    names = tuple(channel.name for channel in description.channels)
    return Network(names, tuple(map(tuple, states)), tuple(cycles))


def _has_rhythm(oscillators: Oscillators, channel: int) -> bool:
    _, (alone,) = oscillators.stretches(channel)
    return alone.carrier.stands_out


def _cross_mapping(description: Description) -> NDArray[np.float64]:
    """Correlate each channel (a column) with what the neighbours in another (a row) tell of it."""
    usable, count = description.usable, len(description.channels)
    times = spread_times(description.samples, _LIBRARY).round()
    told = np.zeros((count, times.size))
    for channel, waveform in usable.items():
        told[channel] = np.nan_to_num(waveform.trace.at(times, [0])[0])
    skill = np.zeros((count, count))
    for channel, waveform in usable.items():
        offsets = waveform.own_delay * (np.arange(_COORDINATES) - _COORDINATES // 2)
        states = waveform.trace.at(times, offsets)
        whole = np.flatnonzero(complete(states))
        if whole.size <= _NEIGHBORS:
            continue
        queries = spread_indices(whole.size, _QUERIES)
        neighbors, _ = k_nearest(
            states.T[whole],
            _NEIGHBORS,
            theiler=_COORDINATES * waveform.own_delay,
            times=times[whole].astype(np.int64),
            queries=queries,
        )
        guessed, true = told[:, whole[neighbors]].mean(axis=2), told[:, whole[queries]]
        scale = np.sqrt(np.vecdot(guessed, guessed) * np.vecdot(true, true))
        skill[channel] = np.vecdot(guessed, true) / np.maximum(scale, 1e-12)
    return skill
