"""Finds out whether a window can open. Qt itself aborts the process when it cannot."""

import ctypes
import os
import sys
from pathlib import Path

# The system libraries that Qt's wheels link to, and their Debian and Ubuntu packages.
_BASE_PACKAGES = {
    "libGL.so.1": "libgl1",
    "libglib-2.0.so.0": "libglib2.0-0",
    "libfontconfig.so.1": "libfontconfig1",
    "libfreetype.so.6": "libfreetype6",
    "libX11.so.6": "libx11-6",
    "libXext.so.6": "libxext6",
}
_X11_PACKAGES = {
    "libdbus-1.so.3": "libdbus-1-3",
    "libX11-xcb.so.1": "libx11-xcb1",
    "libxkbcommon.so.0": "libxkbcommon0",
    "libxkbcommon-x11.so.0": "libxkbcommon-x11-0",
    "libxcb-icccm.so.4": "libxcb-icccm4",
    "libxcb-image.so.0": "libxcb-image0",
    "libxcb-keysyms.so.1": "libxcb-keysyms1",
    "libxcb-randr.so.0": "libxcb-randr0",
    "libxcb-render.so.0": "libxcb-render0",
    "libxcb-render-util.so.0": "libxcb-render-util0",
    "libxcb-shape.so.0": "libxcb-shape0",
    "libxcb-shm.so.0": "libxcb-shm0",
    "libxcb-sync.so.1": "libxcb-sync1",
    "libxcb-xfixes.so.0": "libxcb-xfixes0",
    "libxcb-xinerama.so.0": "libxcb-xinerama0",
    "libxcb-xkb.so.1": "libxcb-xkb1",
}


def platform() -> str:
    """Name the Qt platform to use on Linux, or return "" if there is no display."""
    if chosen := os.environ.get("QT_QPA_PLATFORM"):
        return chosen.split(":")[0]
    if os.environ.get("DISPLAY"):
        return "xcb"
    return "wayland" if os.environ.get("WAYLAND_DISPLAY") else ""


def problem() -> str | None:
    """Say in one line why no window can open here, or return `None` if one can."""
    on_linux = sys.platform == "linux"
    if on_linux and not platform():
        return "There is no display to open the window on (DISPLAY is not set)."
    on_x11 = on_linux and platform() == "xcb"
    try:
        from PyQt5 import QtCore, QtWidgets  # noqa: F401

        if on_linux:
            plugins = Path(QtCore.QLibraryInfo.location(QtCore.QLibraryInfo.PluginsPath))
            plugin = plugins / "platforms" / f"libq{platform()}.so"
            if plugin.exists():
                ctypes.CDLL(str(plugin))
    except (ImportError, OSError) as error:
        needed = _BASE_PACKAGES | (_X11_PACKAGES if on_x11 else {})
        missing = [package for name, package in needed.items() if on_linux and not _loads(name)]
        if not missing:
            return f"Qt cannot be loaded ({error}). Install what it names, or reinstall PyQt5."
        return (
            "The window needs system libraries that are missing. On Debian or Ubuntu, run: "
            f"sudo apt install {' '.join(missing)}"
        )
    if on_x11 and not _x_server_answers():
        name = os.environ.get("DISPLAY", "")
        return f"There is no display to open the window on (DISPLAY={name} does not answer)."
    return None


def _loads(library: str) -> bool:
    try:
        ctypes.CDLL(library)
    except OSError:
        return False
    return True


def _x_server_answers() -> bool:
    xcb = ctypes.CDLL("libxcb.so.1")
    xcb.xcb_connect.restype = ctypes.c_void_p
    connection = ctypes.c_void_p(xcb.xcb_connect(None, None))
    # It stays open: an X server resets when its last client leaves, and would then refuse Qt.
    return not xcb.xcb_connection_has_error(connection)
