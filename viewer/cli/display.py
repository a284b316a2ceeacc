"""Makes sure that Qt can start. Left to itself, it aborts with advice to reinstall."""

import ctypes
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec

from viewer.core.errors import NpuscopeError

_WITHOUT_A_WINDOW = "The commands summary, check and export need no display; see npuscope --help."
_QT_PACKAGES = ("PySide6", "pyqtgraph", "qtawesome")
_XCB_PACKAGES = {
    "libxcb-cursor.so.0": "libxcb-cursor0",
    "libxcb-icccm.so.4": "libxcb-icccm4",
    "libxcb-keysyms.so.1": "libxcb-keysyms1",
    "libxcb-shape.so.0": "libxcb-shape0",
    "libxkbcommon-x11.so.0": "libxkbcommon-x11-0",
}


def require_qt() -> None:
    if not all(map(find_spec, _QT_PACKAGES)):
        raise NpuscopeError(
            "the window, screenshot and report need Qt, which is not installed. On Linux aarch64 it is an extra: run "
            'pip install ".[window]" in a checkout. Or open the capture from your workstation, as npuscope host:path. '
            "The other commands work without it."
        )


def require_display() -> None:
    platform = os.environ.get("QT_QPA_PLATFORM") or ("wayland" if os.environ.get("WAYLAND_DISPLAY") else "xcb")
    if sys.platform != "linux" or platform != "xcb":
        return
    if not os.environ.get("DISPLAY"):
        raise NpuscopeError(f"there is no display to open a window on. {_WITHOUT_A_WINDOW} Nor does screenshot.")
    if missing := [package for library, package in _XCB_PACKAGES.items() if not _loads(library)]:
        raise NpuscopeError(f"the window needs system libraries; run: sudo apt-get install {' '.join(missing)}")
    if not _display_answers():
        raise NpuscopeError(f"the display {os.environ['DISPLAY']} does not answer. {_WITHOUT_A_WINDOW}")


@contextmanager
def importing_qt() -> Iterator[None]:
    require_qt()
    try:
        yield
    except ImportError as error:
        raise NpuscopeError(
            f"Qt cannot be loaded ({error}); the README lists what it needs. {_WITHOUT_A_WINDOW}"
        ) from error


def _loads(library: str) -> bool:
    try:
        ctypes.CDLL(library)
    except OSError:
        return False
    return True


def _display_answers() -> bool:
    xcb = ctypes.CDLL("libxcb.so.1")
    xcb.xcb_connect.restype = ctypes.c_void_p
    # Left open: an X server that loses its only client resets, and would refuse Qt a moment later.
    return not xcb.xcb_connection_has_error(ctypes.c_void_p(xcb.xcb_connect(None, None)))
