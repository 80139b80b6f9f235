"""Picks the dialect from an oscilloscope's answer to `*IDN?`."""

import re
from collections.abc import Sequence

from ... import plugins
from ...errors import InstrumentError
from ..link import Link
from .dialect import Dialect
from .keysight import InfiniiVision
from .rigol import RigolDho, RigolDs1000z, RigolMso5000
from .siglent import Siglent
from .siglent_xe import SiglentXe
from .tektronix import (
    TektronixDpo2000,
    TektronixMdo,
    TektronixSeries,
    TektronixTbs1000c,
    TektronixTbs2000,
)

DIALECTS: tuple[type[Dialect], ...] = (
    RigolDs1000z,
    RigolDho,
    RigolMso5000,
    InfiniiVision,
    TektronixTbs1000c,
    TektronixTbs2000,
    TektronixDpo2000,
    TektronixMdo,
    TektronixSeries,
    SiglentXe,
    Siglent,
)


def recognize(link: Link, channels: Sequence[int]) -> Dialect:
    """Return the dialect of the oscilloscope on `link`. An unknown model is sent nothing more."""
    # An instrument that was left with its headers on repeats the query.
    identity = link.identity.upper().removeprefix("*IDN").replace(" ", "")
    # Plug-ins come first, so that one can mend a model that a built-in dialect gets wrong.
    added, faults = plugins.ask_each("dialects", lambda _, dialect: _described(dialect))
    known = [*added, *map(_described, DIALECTS)]
    for dialect, _, models in known:
        if models.match(identity):
            return dialect(link, identity.split(",")[1], channels)
    raise InstrumentError(
        f"{link.resource} calls itself {link.identity[:80]!r}, which is not a supported "
        f"oscilloscope. These are: {', '.join(family for _, family, _ in known)}."
        + "".join(f" {fault}" for fault in faults)
    )


def _described(dialect: type[Dialect]) -> tuple[type[Dialect], str, re.Pattern[str]]:
    return dialect, dialect.family, re.compile(dialect.models)
