"""Finds the signals among the named arrays of a MAT, NPZ, HDF5 or TDMS file."""

import json
import re
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ...errors import CaptureError
from .. import description, labels
from ..columns import Column, FileContents, LazyValues, Values, check_size
from ..options import AmbiguousFileError

Metadata: TypeAlias = Mapping[str, Any]
"""Numbers, words and lists of words, by their path in the file."""

# Longer arrays stay on disk, and are read a window at a time.
_HELD_VALUES = 2**20
_SETTING_VALUES = 16
_CHANNEL_GROUP = re.compile(r"(?i)(ch|chan|channel|kanal|ai|memory|function|math)[ _]?\w{1,2}")


@dataclass(frozen=True, slots=True, eq=False)
class Variable:
    """An array that may still be on disk. Its path has "/" between groups."""

    path: str
    shape: tuple[int, ...]
    dtype: np.dtype[Any]
    fetch: Callable[[tuple[Any, ...]], NDArray[Any]]
    """Indexes the array as numpy would."""
    metadata: Metadata = field(default_factory=dict)
    label: str = ""
    """Its name, where the path cannot spell that."""
    start_s: float | None = None
    """When its first sample was taken, where the format has a way of its own to say that."""

    @classmethod
    def holding(cls, path: str, array: NDArray[Any]) -> "Variable":
        return cls(path, array.shape, array.dtype, array.__getitem__)

    @property
    def group(self) -> str:
        return self.path.rpartition("/")[0]

    @property
    def name(self) -> str:
        return self.label or self.path.rpartition("/")[2]

    @property
    def samples(self) -> int:
        return max(self.shape)

    @property
    def width(self) -> int:
        return len(self.dtype.names or ()) or int(np.prod(self.shape, dtype=float)) // self.samples


def is_signal_like(shape: tuple[int, ...], dtype: np.dtype[Any]) -> bool:
    long_axes = sum(length > 1 for length in shape)
    if dtype.names:
        return long_axes == 1 and all(shape)
    return dtype.kind in "iufM" and 1 <= long_axes <= 2 and all(shape)


def metadatum(value: Any) -> Any:
    """Turn a small array, or an attribute, into a number, a word or a list of words."""
    array = np.asarray(value)
    if array.dtype.kind in "iuf" and array.size == 1:
        return float(array.item())
    if array.dtype.kind in "USO" and array.size <= 256:
        items = [
            item.decode(errors="replace") if isinstance(item, bytes) else item
            for item in array.flat
        ]
        if items and all(isinstance(item, str) for item in items):
            return [str(item).strip() for item in items]
    return None


def contents_of_tree(tree: Mapping[str, Any], dataset: str | None) -> FileContents:
    """Take arrays that are nested in dictionaries and lists."""
    variables, metadata = [], {}

    def visit(path: str, node: Any) -> None:
        if isinstance(node, np.ndarray) and is_signal_like(node.shape, node.dtype):
            node = Variable.holding(path, node)
        if isinstance(node, Variable):
            variables.extend([node] * is_signal_like(node.shape, node.dtype))
        elif isinstance(node, Mapping):
            for name, child in node.items():
                visit(f"{path}/{name}".lstrip("/"), child)
        elif not isinstance(node, list) and (found := metadatum(node)) is not None:
            metadata[path] = found
        elif isinstance(node, list) or (getattr(node, "dtype", None) == "O" and node.ndim):
            for at, child in enumerate(node):
                visit(f"{path}/{at + 1}", child)

    visit("", tree)
    return contents_of(variables, metadata, dataset)


def contents_of(
    variables: Sequence[Variable], metadata: Metadata, dataset: str | None
) -> FileContents:
    if not variables:
        raise CaptureError("it holds no array of real numbers with one or two axes")
    if description.VARIABLE in metadata:
        variables = [v for v in variables if not v.path.startswith("segment_")] or variables
    chosen = _named(variables, dataset) if dataset else _main_signals(variables)
    check_size(sum(variable.width for variable in chosen), chosen[0].samples)
    spread = len({variable.group for variable in chosen if not _is_time(variable)}) > 1
    known = [_metadata_near(variable, metadata) for variable in chosen]
    columns = [
        column
        for variable, near in zip(chosen, known, strict=True)
        for column in _columns(variable, near, by_group=spread)
    ]
    intervals = [_stated(labels.stated_interval, near) for near in known]
    if not any(intervals):
        # Take a rate from any group of settings, but not from a group of other signals.
        runs = tuple(f"{v.group}/" for v in variables if v.group and v.samples > _SETTING_VALUES)
        intervals = [
            _stated(labels.stated_interval, {k: v})
            for k, v in metadata.items()
            if not k.startswith(runs)
        ]
    names = _words(known[-1], "channelnames", "channels")
    if (
        len(names) == 1 == sum(not _is_time(variable) for variable in chosen)
        and chosen[-1].width == 1
    ):
        columns[-1] = replace(columns[-1], name=names[0])
    signals = [pair for pair in zip(chosen, known, strict=True) if not _is_time(pair[0])]
    starts_s = [
        _stated(labels.stated_start, n) if v.start_s is None else v.start_s for v, n in signals
    ]
    resolutions = [_stated(labels.stated_resolution, near) for _, near in signals]
    exported = known[0].get(description.VARIABLE)
    return FileContents(
        tuple(columns),
        intervals_s=tuple(filter(None, intervals)),
        starts_s=tuple(start_s for start_s in starts_s if start_s is not None),
        resolutions=() if "yinc" in known[-1] else tuple(filter(None, resolutions)),
        axis_unit="".join(_words(known[0], *labels.AXIS_UNIT_KEYS)[:1]),
        signal_names=tuple(names),
        signal_units=tuple(map(labels.unit_symbol, _words(known[-1], *labels.UNIT_KEYS))),
        instrument="".join(_words(known[0], *labels.MODEL_KEYS)[:1]),
        exported=json.loads(exported[0]) if isinstance(exported, list) else {},
    )


def _is_time(variable: Variable) -> bool:
    name = labels.name_and_unit(variable.name)[0]
    return variable.width == 1 and (labels.is_time_name(name) or name.lower() in ("t", "sample"))


def _main_signals(variables: Sequence[Variable]) -> list[Variable]:
    """Take the long arrays, if they plainly belong together; short ones are settings."""
    longest = max(variable.samples for variable in variables)
    long = [
        v
        for v in variables
        if v.samples == longest or v.samples > max(longest / 20, _SETTING_VALUES)
    ]
    signals = [variable for variable in long if not _is_time(variable)]
    sets: dict[tuple[str, int], list[Variable]] = defaultdict(list)
    for variable in signals:
        parent, _, group = variable.group.rpartition("/")
        sets[
            parent if _CHANNEL_GROUP.fullmatch(group) else variable.group, variable.samples
        ].append(variable)
    if len(sets) <= 1 and (len(signals) <= 1 or all(v.width == 1 for v in signals)):
        return _with_time(signals, variables) if signals else long
    choices = [
        choice
        for found in sets.values()
        for choice in (
            [",".join(v.path for v in found)]
            if all(v.width == 1 for v in found)
            else [v.path for v in found]
        )
    ]
    raise AmbiguousFileError(
        f"it holds more than one set of signals; choose with `dataset`: {_listed(choices)}",
        "dataset",
        choices,
    )


def _named(variables: Sequence[Variable], dataset: str) -> list[Variable]:
    def spelled(path: str) -> str:
        return path.replace(".", "/").strip("/ ").casefold()

    whole = any(spelled(dataset) in (spelled(v.path), spelled(v.group)) for v in variables)
    chosen: list[Variable] = []
    for name in [dataset] if whole else dataset.split(","):
        wanted = spelled(name)
        found = (
            [v for v in variables if v.path == name.strip("/ ")]
            or [v for v in variables if spelled(v.path) == wanted]
            or [v for v in variables if f"/{wanted}/" in f"/{spelled(v.path)}/"]
        )
        if not found:
            paths = _listed([variable.path for variable in variables])
            raise CaptureError(f"it has no dataset {name!r}; its datasets are {paths}")
        chosen += found if len(found) == 1 else _main_signals(found)
    if len({variable.samples for variable in chosen}) > 1:
        lengths = _listed([f"{variable.path} has {variable.samples}" for variable in chosen])
        raise CaptureError(f"the datasets differ in length ({lengths}); choose ones of one length")
    return _with_time(chosen, variables)


def _with_time(signals: list[Variable], variables: Sequence[Variable]) -> list[Variable]:
    if any(map(_is_time, signals)):
        return signals
    first = signals[0]
    times = [v for v in variables if _is_time(v) and v.samples == first.samples]
    near = [v for v in times if f"{first.group}/".startswith(f"{v.group}/".lstrip("/"))]
    return sorted(near, key=lambda v: -len(v.group))[:1] + signals


def _listed(names: Sequence[str]) -> str:
    return "; ".join(names[:12]) + ("; ..." if len(names) > 12 else "")


def _metadata_near(variable: Variable, metadata: Metadata) -> dict[str, Any]:
    """Gather the metadata of the groups that hold a variable; the nearer overrule the farther."""
    near = {}
    for path in sorted(metadata, key=lambda path: path.count("/")):
        group, _, name = path.rpartition("/")
        if not group or variable.path.startswith(f"{group}/"):
            near[labels.plain(name)] = metadata[path]
    return near | {labels.plain(name): value for name, value in variable.metadata.items()}


def _words(metadata: Metadata, *keys: str) -> list[str]:
    return next((metadata[key] for key in keys if isinstance(metadata.get(key), list)), [])


def _stated(meaning: labels.Meaning, metadata: Metadata) -> float | None:
    """Return the nearest number that has the meaning."""
    numbers = [(path.rpartition("/")[2], v) for path, v in metadata.items() if isinstance(v, float)]
    found = (meaning(key, value, "") for key, value in reversed(numbers))
    return next((number for number in found if number is not None), None)


def _columns(variable: Variable, metadata: Metadata, *, by_group: bool) -> list[Column]:
    axis = variable.shape.index(variable.samples)
    across = [at for at, length in enumerate(variable.shape) if length > 1 and at != axis]
    own = {labels.plain(key): value for key, value in variable.metadata.items()}
    # NetCDF's packing, or else the codes of a Keysight oscilloscope.
    gain = own.get("scalefactor", metadata.get("yinc") if variable.dtype.kind in "iu" else None)
    offset = own.get("addoffset", metadata.get("yorg", 0.0))
    scaled = isinstance(gain, float) and isinstance(offset, float) and not _is_time(variable)

    def values(position: int, member: str | None = None) -> Values:
        def fetch(span: slice) -> NDArray[Any]:
            index = [
                span if at == axis else position * (at in across)
                for at in range(len(variable.shape))
            ]
            part = variable.fetch(tuple(index))
            part = part[member] if member else part
            return part * gain + offset if scaled else part

        deferred = LazyValues(variable.samples, fetch)
        return deferred[:] if variable.samples * variable.width <= _HELD_VALUES else deferred

    if variable.dtype.kind == "M":
        timestamps = values(0)[:]
        return [Column("time", "s", (timestamps - timestamps[0]) / np.timedelta64(1, "s"))]
    if members := variable.dtype.names:
        numeric = [name for name in members if variable.dtype[name].kind in "iuf"]
        return [_column(name, values(0, name)) for name in numeric]
    units = _words(own, "units", "unit", "unitstring") or (
        [] if _is_time(variable) else _words(metadata, "yunits")
    )
    unit = labels.unit_symbol(units[0].partition(" since ")[0]) if len(units) == 1 else ""
    if variable.width > 1:
        # One unit for a whole matrix must not hide a time column in it.
        names = _words(metadata, "columns", "columnnames")
        names = names if len(names) == variable.width else [""] * variable.width
        return [_column(name, values(at)) for at, name in enumerate(names)]
    group = variable.group.rpartition("/")[2]
    by_group = (by_group or bool(_CHANNEL_GROUP.fullmatch(group))) and not _is_time(variable)
    name, own_unit = labels.name_and_unit(group if by_group and group else variable.name)
    return [Column(name, unit or own_unit, values(0), label=variable.name)]


def _column(label: str, values: Values) -> Column:
    return Column(*labels.name_and_unit(label), values, label=label)
