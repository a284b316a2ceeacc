"""What the window remembers: recent files, the theme and language, the source folder, the editor and the layout."""

import zlib
from pathlib import Path
from typing import NamedTuple

from PySide6.QtCore import QByteArray, QSettings

from viewer.core.messages import LANGUAGES
from viewer.core.names import encodable
from viewer.core.pages.page import Headline
from viewer.core.storage.paths import real
from viewer.core.views.folders import config_folder, views_folder
from viewer.ui.preferences.language import SYSTEM
from viewer.ui.preferences.recent import RecentCapture, recent_capture, stored_headline
from viewer.ui.preferences.theme import MODES

LAYOUT_VERSION = 1
_MOST_RECENT = 10
_HEADLINES = "headlines/"


class PaneLayout(NamedTuple):
    docks: QByteArray
    closed: list[str] | None
    """The names of the panes that the user closed. Where None, they are the ones that `docks` hides."""


class Settings:
    """One INI file. A value that is missing or unreadable gives its default."""

    def __init__(self, in_memory: bool = False) -> None:
        folder = config_folder()
        self._file = None if in_memory else QSettings(str(folder / "settings.ini"), QSettings.Format.IniFormat)
        self.views_folder = None if in_memory else views_folder()
        self._values = {key: self._file.value(key) for key in self._file.allKeys()} if self._file else {}

    @property
    def recent(self) -> list[Path]:
        stored = self._values.get("recent") or []
        return [Path(str(path)) for path in (stored if isinstance(stored, list) else [stored])]

    def remember(self, path: Path) -> None:
        paths = dict.fromkeys([real(path), *self.recent])
        # Qt would drop the bytes of a name that are not UTF-8, and so remember another path.
        self._write("recent", [name for name in map(str, paths) if encodable(name) == name][:_MOST_RECENT])
        for key in [key for key in self._values if key.startswith(_HEADLINES)]:
            if key not in map(_headline_key, self.recent):
                self._remove(key)

    @property
    def recent_captures(self) -> list[RecentCapture]:
        return [recent_capture(path, str(self._values.get(_headline_key(path), ""))) for path in self.recent]

    def keep_headline(self, path: Path, headline: Headline) -> None:
        key, stored = _headline_key(real(path)), stored_headline(headline)
        if real(path) in self.recent and stored != self._values.get(key):
            self._write(key, stored)

    @property
    def theme(self) -> str:
        stored = str(self._values.get("theme"))
        return stored if stored in MODES else MODES[0]

    @theme.setter
    def theme(self, mode: str) -> None:
        self._write("theme", mode)

    @property
    def language(self) -> str:
        stored = str(self._values.get("language"))
        return stored if stored in LANGUAGES else SYSTEM

    @language.setter
    def language(self, choice: str) -> None:
        self._write("language", choice)

    @property
    def source_folder(self) -> Path | None:
        stored = self._values.get("source_folder")
        return Path(stored) if stored and isinstance(stored, str) else None

    @source_folder.setter
    def source_folder(self, folder: Path) -> None:
        self._write("source_folder", str(folder))

    @property
    def editor(self) -> str:
        """A command in which `{file}` and `{line}` stand for where to go."""
        stored = self._values.get("editor")
        return stored if isinstance(stored, str) else ""

    @editor.setter
    def editor(self, command: str) -> None:
        self._write("editor", command)

    @property
    def layout(self) -> tuple[QByteArray, PaneLayout] | None:
        """The window's geometry, and its panes."""
        geometry, docks, closed = (self._values.get(key) for key in ("geometry", "docks", "closed_panes"))
        if isinstance(geometry, QByteArray) and isinstance(docks, QByteArray):
            return geometry, PaneLayout(docks, closed.split() if isinstance(closed, str) else None)
        return None

    def keep_layout(self, geometry: QByteArray, panes: PaneLayout) -> None:
        self._write("geometry", geometry)
        self._write("docks", panes.docks)
        self._write("closed_panes", " ".join(panes.closed or ()))

    def _write(self, key: str, value: object) -> None:
        self._values[key] = value
        if self._file:
            self._file.setValue(key, value)
            self._file.sync()

    def _remove(self, key: str) -> None:
        del self._values[key]
        if self._file:
            self._file.remove(key)


def _headline_key(path: Path) -> str:
    return f"{_HEADLINES}{zlib.crc32(bytes(path)):08x}"
