"""The kinds of synchronization, their order, and how charts show each."""

from typing import Literal, TypeAlias, get_args

from ....charts.chart import Key

State: TypeAlias = Literal["none", "unproven", "phase", "generalized", "lag", "complete"]
STATES: tuple[State, ...] = get_args(State)
"""Weakest first. In "unproven" the phases keep step, but perhaps by chance."""
SYNCHRONIZED = STATES[STATES.index("phase") :]

# Stronger states are darker, so that the order holds in greyscale.
STATE_KEYS = {
    "none": Key("none", "#e6e6e6", ""),
    "unproven": Key("unproven", "#e9dfbd", "?"),
    "phase": Key("phase", "#bfe0b6", "P"),
    "generalized": Key("generalized", "#8fcdc4", "G"),
    "lag": Key("lag", "#5fa3cf", "L"),
    "complete": Key("complete", "#5465ad", "C"),
}


def rank(state: str | None) -> int:
    """Return 0 unless the state is one of `SYNCHRONIZED`, and more the stronger it is."""
    return SYNCHRONIZED.index(state) + 1 if state in SYNCHRONIZED else 0
