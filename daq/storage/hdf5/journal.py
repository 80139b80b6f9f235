"""A file whose changes reach the disk together or not at all.

HDF5 updates its indexes in place, so a crash or a full disk in the middle of a flush can ruin
samples that were stored long before. Here it writes to memory instead, and `commit` takes the
changes to the disk in three steps, each ended by a sync:

1. The new bytes, past the old end. Nothing refers to them yet.
2. A journal of the changes to old bytes, with a checksum, at the very end of the file.
3. Those changes themselves, in an order that keeps the file valid after each one.

Whoever opens the file through this class sees a whole journal as if step 3 were complete.
"""

import os
import struct
from io import FileIO
from typing import NamedTuple

from isal.isal_zlib import crc32

from ...errors import CaptureError
from ..files.disk import sync, write_at

_PATCH_HEAD = struct.Struct("<QQ")  # offset, length
_TRAILER = struct.Struct("<QI8s")  # the journal's length, its CRC-32, the mark
_MARK = b"TWINJRNL"
_SUPERBLOCK = struct.Struct("<8xB31xQ48x")  # its version and, if that is 0, the content's end
_INDEX_NODE = b"TREE"
_INDEX_LEVEL_BYTE = 5

SPARE_BYTES = 32 * 1024
"""With the header's size, the room kept so that a full disk still takes the reason for the end."""


class NoRoomError(OSError):
    """The file could not grow. It still holds exactly its last commit."""


class Patch(NamedTuple):
    offset: int
    data: bytes


class JournaledFile:
    """What h5py needs of a file in order to read it as of its last commit."""

    def __init__(self, file: FileIO) -> None:
        self._file = file
        self._position = 0
        self._size = file.seek(0, os.SEEK_END)
        self._patches = _read_journal(file, self._size)

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        self._position = offset + (self._size if whence == os.SEEK_END else 0)
        return self._position

    def tell(self) -> int:
        return self._position

    def read(self, size: int) -> bytes:
        data = bytearray(size)
        self.readinto(data)
        return bytes(data)

    def readinto(self, buffer: bytearray) -> int:
        view = memoryview(buffer).cast("B")
        self._fill(view, self._position)
        self._position += len(view)
        return len(view)

    def _fill(self, view: memoryview, offset: int) -> None:
        self._file.seek(offset)
        filled = 0
        while filled < len(view) and (count := self._file.readinto(view[filled:])):
            filled += count
        view[filled:] = bytes(len(view) - filled)
        for patch in self._patches:
            _overlay(view, offset, *patch)


class StagedFile(JournaledFile):
    """Also takes h5py's writes. These go to memory, so HDF5 never meets a failing disk.

    `header_bytes` is the extent of the datasets' descriptions, which change in a single write.
    """

    def __init__(self, file: FileIO, header_bytes: int = 0) -> None:
        super().__init__(file)
        self._header_bytes = max(header_bytes, _SUPERBLOCK.size)
        self._allocated = self._size
        self._apply(self._patches)
        self._committed, self._tail, self._patches = 0, bytearray(), []
        version, self._size = _SUPERBLOCK.unpack(self.read(_SUPERBLOCK.size))
        if version != 0:
            raise CaptureError(f"{file.name} was rewritten by another program. Rename it by hand.")
        self._committed = self._size

    def write(self, buffer: bytes) -> int:
        view = memoryview(buffer).cast("B")
        old = min(max(self._committed - self._position, 0), len(view))
        if old:
            self._patches.append(Patch(self._position, bytes(view[:old])))
        if old < len(view):
            start = self._position + old - self._committed
            self._tail += bytes(max(start - len(self._tail), 0))
            if start == len(self._tail):
                self._tail += view[old:]  # much faster than assigning to a slice
            else:
                self._tail[start : start + len(view) - old] = view[old:]
        self._position += len(view)
        self._size = max(self._size, self._position)
        return len(view)

    def truncate(self, size: int) -> int:
        self._size = max(self._size, size)
        return size

    def flush(self) -> None:
        """Do nothing: h5py calls this, but only `commit` touches the disk."""

    def commit(self, *, last: bool = False) -> None:
        """Put all that was written on the disk. After an error, open the file afresh."""
        patches = self._ordered_patches()
        journal = _journal(patches)
        needed = self._size + max(len(journal), 0 if last else self._header_bytes + SPARE_BYTES)
        self._tail += bytes(self._size - self._committed - len(self._tail))
        try:
            write_at(self._file, self._committed, self._tail)
            if needed > (end := max(self._allocated, self._size)):
                write_at(self._file, end, bytes(needed - end))
                self._allocated = needed
            sync(self._file)
        except OSError as error:
            raise NoRoomError(error.errno, error.strerror) from error
        write_at(self._file, self._allocated - len(journal), journal)
        sync(self._file)
        self._apply(patches)
        self._committed, self._tail, self._patches = self._size, bytearray(), []

    def trim(self) -> None:
        """Cut off the spare room and the spent journal, leaving a plain HDF5 file."""
        self._file.truncate(self._committed)
        sync(self._file)

    def _fill(self, view: memoryview, offset: int) -> None:
        super()._fill(view, offset)
        _overlay(view, offset, self._committed, self._tail)

    def _apply(self, patches: list[Patch]) -> None:
        for patch in patches:
            write_at(self._file, *patch)
        if patches:
            sync(self._file)

    def _ordered_patches(self) -> list[Patch]:
        """Order the changes for programs that know nothing of the journal.

        The new end of the file comes first. Index nodes go from the root down, so that a node
        gives up half its entries only once its parent knows their new place. The header, which
        says how long each dataset is, comes last.
        """
        extents = dict.fromkeys(
            (offset, len(data))
            for offset, data in self._patches
            if offset + len(data) > self._header_bytes
        )
        body = sorted((self._newest(*extent) for extent in extents), key=_index_level, reverse=True)
        self.seek(0)
        header = self.read(self._header_bytes)
        return [Patch(0, header[: _SUPERBLOCK.size]), *body, Patch(0, header)]

    def _newest(self, offset: int, length: int) -> Patch:
        """Return the latest contents of bytes that may have been written more than once."""
        view = memoryview(bytearray(length))
        for patch in self._patches:
            _overlay(view, offset, *patch)
        return Patch(offset, bytes(view))


def _index_level(patch: Patch) -> bytes:
    is_node = patch.data.startswith(_INDEX_NODE)
    return patch.data[_INDEX_LEVEL_BYTE : _INDEX_LEVEL_BYTE + 1] if is_node else b"\xff"


def _overlay(view: memoryview, view_offset: int, offset: int, data: bytes | bytearray) -> None:
    start, stop = max(view_offset, offset), min(view_offset + len(view), offset + len(data))
    if start < stop:
        view[start - view_offset : stop - view_offset] = data[start - offset : stop - offset]


def _journal(patches: list[Patch]) -> bytes:
    body = b"".join(_PATCH_HEAD.pack(offset, len(data)) + data for offset, data in patches)
    return body + _TRAILER.pack(len(body), crc32(body), _MARK)


def _read_journal(file: FileIO, size: int) -> list[Patch]:
    """Return the journal's patches, or none if it is missing or was not written whole."""
    file.seek(max(size - _TRAILER.size, 0))
    trailer = file.read(_TRAILER.size)
    if len(trailer) < _TRAILER.size:
        return []
    length, checksum, mark = _TRAILER.unpack(trailer)
    if mark != _MARK or length > size - _TRAILER.size:
        return []
    file.seek(size - _TRAILER.size - length)
    body = file.read(length)
    if crc32(body) != checksum:
        return []
    patches, position = [], 0
    while position < length:
        offset, count = _PATCH_HEAD.unpack_from(body, position)
        position += _PATCH_HEAD.size + count
        patches.append(Patch(offset, body[position - count : position]))
    return patches
