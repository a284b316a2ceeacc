"""Asks where to save, and saves in the background."""

from collections.abc import Callable, Sequence
from pathlib import Path

from PySide6.QtCore import QBuffer, QIODevice
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QFileDialog, QWidget

from viewer.core.export.writer import Inputs
from viewer.core.messages import ENGLISH, _, language, speaking
from viewer.core.model.notes import Note
from viewer.ui.background.runner import BackgroundRunner

TABLE_FORMATS = {".csv": "CSV", ".parquet": "Parquet", ".json": "JSON"}


def ask_path(parent: QWidget, name: str, formats: dict[str, str]) -> Path | None:
    """Ask where to save. `formats` names each suffix. A name typed without one gets the chosen format's."""
    filters = {f"{title} (*{suffix})": suffix for suffix, title in formats.items()}
    typed, chosen = QFileDialog.getSaveFileName(parent, _("Save"), name + next(iter(formats)), ";;".join(filters))
    if not typed:
        return None
    path = Path(typed)
    completed = path.with_name(path.name + filters.get(chosen, next(iter(formats))))
    # The dialog asked about overwriting only the name as typed.
    return path if path.suffix or completed.exists() else completed


class Saver:
    """Writes every file that the window saves, so that none can overwrite an open input."""

    def __init__(self, runner: BackgroundRunner, open_inputs: Callable[[], Inputs]) -> None:
        self._runner, self._open_inputs = runner, open_inputs
        self._last_folder = Path()
        self.includes_private = False
        """Whether reports, excerpts and saved views keep paths, source code and call stacks. It is never stored."""

    def save(
        self,
        parent: QWidget,
        name: str,
        formats: dict[str, str],
        write: Callable[[Path, Inputs], Sequence[Note] | None],
        *,
        is_for_people: bool = False,
    ) -> None:
        """`write` runs off the GUI thread. It is given the inputs to refuse, and may return notes for the user.

        A file is in English, which programs rely on, unless it is for people.
        """
        path = ask_path(parent, str(self._last_folder / name), formats)
        if path is None:
            return
        self._last_folder = path.parent

        def announce(notes: Sequence[Note] | None) -> None:
            saved = _("Saved {path}").format(path=path)
            self._runner.announced.emit(". ".join([saved, *(_(note.message) for note in notes or ())]))

        inputs = self._open_inputs()

        def work() -> Sequence[Note] | None:
            with speaking(language() if is_for_people else ENGLISH):
                return write(path, inputs)

        self._runner.start(("save", path), work, announce)


def png_bytes(image: QImage) -> bytes:
    buffer = QBuffer()
    buffer.open(QIODevice.OpenModeFlag.WriteOnly)
    image.save(buffer, "PNG")  # type: ignore[call-overload]  # the stub wants bytes, which fail
    return bytes(buffer.data().data())
