"""Turns the way a user writes a source into the source. Drivers are imported only when named."""

from pathlib import Path

from .source import Source

SOURCE_FORMS = "sim, ni:Dev1/ai0,Dev1/ai1, visa:<VISA resource> or replay:<file>"


def open_source(text: str) -> Source:
    """Make the source that `text` names. No instrument is contacted until its `start`.

    Raises:
        ValueError: `text` is none of `sim`, `ni:<inputs>`, `visa:<resource>`, `replay:<file>`.
    """
    kind, _, target = (part.strip() for part in text.partition(":"))
    match kind.lower(), bool(target):
        case "sim", False:
            from .simulated import SimulatedBench

            return SimulatedBench()
        case "ni", True:
            from .ni import NiSource

            return NiSource(target)
        case "visa", True:
            from .scope import ScopeSource

            return ScopeSource(target)
        case "replay", True:
            from .replay import ReplaySource

            return ReplaySource(Path(target).expanduser())
    raise ValueError(f"{text!r} is not a source. Write {SOURCE_FORMS}.")
