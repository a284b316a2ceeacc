"""Asks where to save, and saves in the background."""

from collections.abc import Callable, Sequence
from pathlib import Path

from PySide6.QtCore import QBuffer, QIODevice
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QFileDialog, QWidget

from viewer.core.model.notes import Note
from viewer.ui.jobs import Jobs

TABLE_FORMATS = {".csv": "CSV", ".parquet": "Parquet"}


def ask_path(parent: QWidget, name: str, formats: dict[str, str]) -> Path | None:
    """`formats` names each suffix. A name typed without one gets the chosen format's."""
    filters = {f"{title} (*{suffix})": suffix for suffix, title in formats.items()}
    typed, chosen = QFileDialog.getSaveFileName(parent, "Save", name + next(iter(formats)), ";;".join(filters))
    if not typed:
        return None
    path = Path(typed)
    completed = path.with_name(path.name + filters.get(chosen, next(iter(formats))))
    # The dialog asked about overwriting only the name as typed.
    return path if path.suffix or completed.exists() else completed


def save(
    parent: QWidget, jobs: Jobs, name: str, formats: dict[str, str], write: Callable[[Path], Sequence[Note] | None]
) -> None:
    """`write` runs off the GUI thread, and may return notes for the user."""
    if path := ask_path(parent, name, formats):

        def announce(notes: Sequence[Note] | None) -> None:
            jobs.announced.emit(". ".join([f"Saved {path}", *(note.message for note in notes or ())]))

        jobs.start(("save", path), lambda: write(path), announce)


def png_bytes(image: QImage) -> bytes:
    buffer = QBuffer()
    buffer.open(QIODevice.OpenModeFlag.WriteOnly)
    image.save(buffer, "PNG")  # type: ignore[call-overload]  # the stub wants bytes, which fail
    return bytes(buffer.data().data())
