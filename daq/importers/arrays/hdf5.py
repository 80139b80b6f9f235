"""Reads datasets from other programs' HDF5, which MATLAB's 7.3 files are too."""

from collections.abc import Iterator
from dataclasses import replace
from io import FileIO
from pathlib import Path
from typing import Any

import h5py
from numpy.typing import NDArray

from ...errors import CaptureError
from ...storage.hdf5.heaps import HeapCheckedFile
from ..columns import FileContents
from ..options import ImportOptions
from .mapped import mapped, opener
from .variables import Variable, contents_of, is_signal_like, metadatum

MAX_OBJECTS = 20_000
_STRING_CHARACTERS = 2**20


def read_hdf5(path: Path, options: ImportOptions) -> FileContents:
    variables: list[Variable] = []
    metadata: dict[str, Any] = {}
    with FileIO(path) as raw, h5py.File(HeapCheckedFile(raw), "r") as file:
        metadata |= _attributes(file)
        for count, (name, node) in enumerate(_nodes(file, "", ())):
            if count == MAX_OBJECTS:
                raise CaptureError(f"it holds more than {count:,} objects; copy out the signals")
            attributes = _attributes(node)
            if isinstance(node, h5py.Group):
                metadata |= {f"{name}/{key}": value for key, value in attributes.items()}
            elif not isinstance(node, h5py.Dataset) or not node.size or node.external:
                continue
            elif "MATLAB_empty" in attributes:
                continue  # What it holds is its shape.
            elif attributes.get("MATLAB_class") == ["char"] and node.size <= _STRING_CHARACTERS:
                metadata[name] = ["".join(map(chr, codes)).strip() for codes in node[()].T]
            elif is_signal_like(node.shape, node.dtype):
                if node.dtype.names != ("real", "imag"):
                    variables.append(replace(_variable(path, name, node), metadata=attributes))
            elif node.size <= 256 and (fact := metadatum(node[()])) is not None:
                units = attributes.get("units")
                metadata[f"{name} {units[0]}" if isinstance(units, list) else name] = fact
    return contents_of(variables, metadata, options.dataset)


def _nodes(node: Any, path: str, parents: tuple[Any, ...]) -> Iterator[tuple[str, Any]]:
    for name, child in _children(node):
        if child not in parents:
            yield f"{path}{name}", child
            yield from _nodes(child, f"{path}{name}/", (*parents, node))


def _children(node: Any) -> Iterator[tuple[str, Any]]:
    """MATLAB keeps the members of cells and struct arrays elsewhere, and refers to them."""
    if _is_references(node) and "MATLAB_class" in node.attrs:
        yield from _referred(node, "")
    for name in node if isinstance(node, h5py.Group) else ():
        # Links, which may lead to other files, are not followed.
        if name.startswith("#") or not isinstance(node.get(name, getlink=True), h5py.HardLink):
            continue
        child = node[name]
        if _is_references(child) and "MATLAB_class" in {*node.attrs} - {*child.attrs}:
            yield from _referred(child, f"/{name}")
        else:
            yield name, child


def _is_references(node: Any) -> bool:
    return isinstance(node, h5py.Dataset) and h5py.check_ref_dtype(node.dtype) is h5py.Reference


def _referred(node: Any, field: str) -> Iterator[tuple[str, Any]]:
    for number, reference in enumerate(node[()].flat, start=1):
        yield f"{number}{field}", node.file[reference]


def _attributes(node: Any) -> dict[str, Any]:
    found = {}
    for key in node.attrs:
        # References, which tie datasets to their axes, say nothing of the samples.
        if key not in ("DIMENSION_LIST", "REFERENCE_LIST", "MATLAB_fields"):
            found[key] = metadatum(node.attrs[key])
    return {key: fact for key, fact in found.items() if fact is not None}


def _variable(path: Path, name: str, node: Any) -> Variable:
    # A dataset that lies in one piece, as numpy would store it, is read faster without HDF5.
    is_plain = node.dtype.kind in "iuf" and node.id.get_type() == h5py.h5t.py_create(node.dtype)
    if is_plain and node.id.get_storage_size() and (offset := node.id.get_offset()):
        return mapped(name, opener(path), offset, (node.shape, False, node.dtype))
    absolute, inner_name = path.resolve(), node.name

    def fetch(index: tuple[Any, ...]) -> NDArray[Any]:
        with h5py.File(absolute, "r", locking=False) as file:
            values: NDArray[Any] = file[inner_name][index]
        return values

    return Variable(name, node.shape, node.dtype, fetch)
