"""Finds the files that hold the channels of one recording, by their names."""

import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

# As in F0001CH1, "run channel A", LeCroy's C2Trace0001 and Keysight's scope_0_1.
_CHANNEL = re.compile(
    r"(?<![a-z])(?:ch|chan|channel|kanal)[ _-]?(?:\d\d?(?!\d)|[a-d](?![a-z]))|(?<=[a-z])ch\d(?!\d)"
    r"|^c\d(?!\d)|(?:(?<=scope_\d_)|(?<=scope_\d\d_))\d$"
)
# As in run_x1 and run-left. These mean a channel only where they tell two files apart.
_MAYBE_CHANNEL = re.compile(
    r"(?<![a-z])(?:[xuv]\d|[abxy]|left|right|drive|response|master|slave)(?![a-z\d])"
)


def paired(files: Sequence[Path], *, named: bool) -> tuple[list[list[Path]], list[str]]:
    """Return the files of each recording, in order, and a line for each file that is left over.

    Files whose names differ only in the channel belong together, and so do two files of different
    channels that were `named` one by one. Names that show no channel are taken two by two.
    """
    groups, lone, rest = _grouped(files, _CHANNEL)
    if named and len(lone) == len(files) == len({_split(file, _CHANNEL)[1] for file in lone}) == 2:
        return [lone], []
    more, odd, unmarked = _grouped(rest, _MAYBE_CHANNEL)
    if more:
        groups, lone, rest = groups + more, lone + odd, unmarked
    causes = dict.fromkeys(lone, "no file of the same name holds another channel")
    if len(rest) % 2:
        causes |= dict.fromkeys(rest, f"{len(rest)} names show no channel, so cannot go two by two")
    else:
        groups += map(list, zip(rest[::2], rest[1::2], strict=True))
    places = {file: at for at, file in enumerate(files)}
    faults = [f"{file}: {why}. Name its pair as a.csv+b.csv." for file, why in causes.items()]
    return sorted(groups, key=lambda group: places[group[0]]), faults


def _grouped(
    files: Sequence[Path], channel: re.Pattern[str]
) -> tuple[list[list[Path]], list[Path], list[Path]]:
    """Return the groups, the files that have no partner, and those that show no channel."""
    by_recording = defaultdict(list)
    for file in files:
        by_recording[_split(file, channel)[0]].append(file)
    unmarked, found = by_recording.pop("", []), by_recording.values()
    return [g for g in found if len(g) > 1], [g[0] for g in found if len(g) == 1], unmarked


def _split(file: Path, channel: re.Pattern[str]) -> tuple[str, str]:
    """Return the path without its last mention of a channel, and that; or two empty texts."""
    stem = file.stem.casefold()
    if not (found := list(channel.finditer(stem))):
        return "", ""
    start, stop = found[-1].span()
    return f"{file.parent}/{stem[:start]}*{stem[stop:]}{file.suffix.lower()}", stem[start:stop]
