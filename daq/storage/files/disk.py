"""The few file operations that differ between Linux, macOS and Windows."""

import errno
import os
import re
import struct
import sys
import time
from contextlib import suppress
from io import BufferedWriter, FileIO
from pathlib import Path

if sys.platform == "win32":
    import ctypes
    import msvcrt
else:
    import fcntl

# Windows and SMB forbid reading a locked byte, so the lock lies far beyond the end of any capture.
_LOCKED_BYTE = 2**42
_MOUNTS = Path("/proc/self/mountinfo")
_LOCK_WAITS_S = (0.01, 0.02, 0.04)
_BUSY_WAITS_S = (0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1.0, 2.0)


def try_lock(file: FileIO, *, shared: bool = False) -> bool:
    """Lock `file` until it is closed or the process dies. False means that another holds it.

    HDF5 takes the same kind of lock, so this also keeps other programs from writing to it.
    """
    try:
        if sys.platform == "win32":
            _lock_on_windows(file, shared)
        elif sys.platform == "linux" and _is_on_smb(file):
            # There flock covers the whole file, and would keep readers out of a recording.
            kind = fcntl.F_RDLCK if shared else fcntl.F_WRLCK
            fcntl.fcntl(file, fcntl.F_OFD_SETLK, struct.pack("hhqqq", kind, 0, _LOCKED_BYTE, 1, 0))
        else:
            fcntl.flock(file, (fcntl.LOCK_SH if shared else fcntl.LOCK_EX) | fcntl.LOCK_NB)
    except (BlockingIOError, PermissionError):
        return False
    return True


def _lock_on_windows(file: FileIO, shared: bool) -> None:
    """msvcrt has only exclusive locks, which fail beside the shared one of any HDF5 viewer."""
    if sys.platform == "win32":
        fail_at_once, exclusive, lock_violation = 1, 2, 33
        handle = ctypes.c_void_p(msvcrt.get_osfhandle(file.fileno()))
        overlapped = ctypes.create_string_buffer(struct.pack("PPQP", 0, 0, _LOCKED_BYTE, 0))
        flags = fail_at_once | (0 if shared else exclusive)
        kernel = ctypes.WinDLL("kernel32", use_last_error=True)
        if not kernel.LockFileEx(handle, flags, 0, 1, 0, overlapped):
            code = ctypes.get_last_error()
            raise BlockingIOError if code == lock_violation else ctypes.WinError(code)


def _is_on_smb(file: FileIO) -> bool:
    device = os.fstat(file.fileno()).st_dev
    mount = rf"^\d+ \d+ {os.major(device)}:{os.minor(device)} .* - (cifs|smb3) "
    with suppress(OSError):
        return bool(re.search(mount, _MOUNTS.read_text(errors="replace"), re.MULTILINE))
    return False


def lock(file: FileIO) -> bool:
    """Like `try_lock`, but outwait a reader that only looks whether the recording is running."""
    for wait_s in _LOCK_WAITS_S:
        if try_lock(file):
            return True
        time.sleep(wait_s)
    return try_lock(file)


def still_named(file: FileIO) -> bool:
    """Tell whether an open file has been neither removed nor renamed."""
    if sys.platform == "win32":
        return True  # It allows neither.
    return _is_at(file, Path(file.name))


def present_name(file: FileIO) -> Path | None:
    """Ask the system where an open file is now. None means that it has been removed."""
    with suppress(OSError):
        if sys.platform == "darwin":
            name = fcntl.fcntl(file, fcntl.F_GETPATH, bytes(1024))
            path = Path(os.fsdecode(name.partition(b"\0")[0]))
        else:
            path = Path(f"/proc/self/fd/{file.fileno()}").readlink()
        return path if _is_at(file, path) else None
    return None


def _is_at(file: FileIO, path: Path) -> bool:
    with suppress(OSError):
        return os.path.samestat(os.fstat(file.fileno()), path.stat())
    return False


def create_locked(path: Path) -> FileIO:
    """Make a new, empty file, and hold its lock."""
    while True:
        file = FileIO(path, "x+")
        try:
            locked = lock(file)
        except OSError:
            locked = True  # A disk without locks still records; recovery then refuses to act.
        if locked and still_named(file):
            return file
        file.close()  # A recovery took the empty file for a leftover.


def remove_locked(file: FileIO) -> None:
    """Remove and close a file, so that nobody can lock it in between and then lose it."""
    if sys.platform == "win32":
        file.close()  # If someone opens it now, Windows refuses the removal.
    Path(file.name).unlink()
    file.close()


def sync(file: FileIO | BufferedWriter) -> None:
    """Return once everything written to `file` would survive a power cut."""
    if sys.platform == "darwin":
        # There fsync stops at the drive's cache. Network shares refuse the stronger call.
        with suppress(OSError):
            fcntl.fcntl(file, fcntl.F_FULLFSYNC)
            return
    os.fsync(file.fileno())


def sync_folder(folder: Path) -> None:
    """Make new names in `folder` survive a power cut. Windows and some shares cannot be asked."""
    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def write_at(file: FileIO, offset: int, data: bytes | bytearray) -> None:
    """Write all of `data`: a nearly full disk takes only a part, without an error."""
    written = 0
    with memoryview(data) as view:
        while written < len(view):
            if sys.platform == "win32":
                file.seek(offset + written)
                written += file.write(view[written:])
            else:  # One system call, not two: after each, getting the GIL back can take 5 ms.
                written += os.pwrite(file.fileno(), view[written:], offset + written)


def rename_new(source: Path, target: Path) -> None:
    """Rename a closed file, raising FileExistsError rather than replacing `target`."""
    if sys.platform == "win32":
        _rename_when_free(source, target)
    else:
        _link_and_unlink(source, target)


def _rename_when_free(source: Path, target: Path) -> None:
    """Windows never replaces, but refuses while a virus scanner or a reader has the file open."""
    for wait_s in _BUSY_WAITS_S:
        with suppress(PermissionError):
            source.rename(target)
            return
        time.sleep(wait_s)
    source.rename(target)


def _link_and_unlink(source: Path, target: Path) -> None:
    try:
        os.link(source, target)
    except FileExistsError:
        # Both names are one file if the process was killed between the link and the unlink.
        if not os.path.samestat(source.lstat(), target.lstat()):
            raise
    except OSError as error:
        if error.errno == errno.ENOENT:
            raise
        # FAT and some shares have no links. There an empty file of our own holds the name.
        target.touch(exist_ok=False)
        try:
            source.replace(target)
        except OSError:
            target.unlink()
            raise
        return
    source.unlink(missing_ok=True)
