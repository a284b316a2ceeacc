"""The user's marks on disk. Each is a file of its own, so that no window can write over what another has added."""

import hashlib
import json
from contextlib import suppress
from pathlib import Path

import msgspec
from strenum import StrEnum

from viewer.core.errors import InputError, NpuscopeError
from viewer.core.export.writer import write_bytes
from viewer.core.storage.mounts import is_attached
from viewer.core.storage.ssh.address import address_in
from viewer.core.views.format import (
    SUFFIX,
    FileName,
    Measured,
    Predicted,
    Rate,
    SavedView,
    Stretch,
    Time,
    encoded,
    read_view,
)
from viewer.core.workspace.fingerprint import file_digest


class StoredMark(msgspec.Struct, frozen=True, omit_defaults=True):
    """A mark with the capture that it was made on. Users keep these, so a field may only be added, with a default."""

    text: str
    stretch_ns: Stretch
    """On the part's own clock."""
    run: FileName
    part: str
    zero_ns: Time | None = None
    """What the ruler showed as zero when the mark was made."""
    ticks_per_us: Rate | None = None
    """The clock rate that its times assume, if no file revealed it."""
    files: dict[FileName, str] = {}
    """The digest of each of its rank's data files, by absolute path."""
    fingerprint: str = ""
    """In place of `files`, in a mark that came from a remembered view and whose run has not been opened since."""


class CaptureState(StrEnum):
    PRESENT = "present"
    REPLACED = "replaced"
    MISSING = "missing"
    UNKNOWN = "unknown"


def state_of_capture(mark: StoredMark) -> CaptureState:
    """Whether the capture that a mark was made on is still where it was. This may read its files."""
    if not mark.files or any((address := address_in(Path(file))) and not is_attached(address) for file in mark.files):
        return CaptureState.UNKNOWN
    are_same = [now == digest for file, digest in mark.files.items() if (now := file_digest(Path(file)))]
    if not are_same:
        return CaptureState.MISSING
    return CaptureState.PRESENT if all(are_same) else CaptureState.REPLACED


class MarkStore:
    """The marks in a folder of remembered views, each under a key."""

    def __init__(self, views_folder: Path) -> None:
        self._views_folder, self._folder = views_folder, views_folder / "marks"
        self._has_looked_into_views = False

    def file_of(self, key: str) -> Path:
        return self._folder / f"{key}.json"

    def read(self) -> tuple[dict[str, StoredMark], list[Path]]:
        """Every mark, and the files that could not be read as one."""
        marks, damaged = self._take_from_views(), []
        for file in sorted(self._folder.glob("*.json")):
            try:
                marks[file.stem] = msgspec.convert(json.loads(file.read_bytes()), StoredMark)
            except FileNotFoundError:  # another window has just removed it
                continue
            except (OSError, ValueError, RecursionError, msgspec.ValidationError):
                damaged.append(file)
        return marks, damaged

    def write(self, key: str, mark: StoredMark) -> None:
        self._folder.mkdir(parents=True, exist_ok=True)
        write_bytes(self.file_of(key), encoded(mark), inputs=())

    def remove(self, key: str) -> None:
        self.file_of(key).unlink(missing_ok=True)

    def _take_from_view(self, file: Path) -> None:
        """Moves here the marks that a remembered view of format 1 still holds. It stays in that format."""
        if marks := _marks_in(read_view(file)):
            for key, mark in marks.items():
                if not self.file_of(key).exists():
                    self.write(key, mark)
            write_bytes(file, encoded(json.loads(file.read_bytes()) | {"marks": []}), inputs=())

    def _take_from_views(self) -> dict[str, StoredMark]:
        """Returns the marks that could not be moved, as in a folder that is read-only."""
        left: dict[str, StoredMark] = {}
        for file in () if self._has_looked_into_views else self._views_folder.glob(f"*-v1{SUFFIX}"):
            try:
                self._take_from_view(file)
            except (OSError, NpuscopeError):
                with suppress(InputError):
                    left |= _marks_in(read_view(file))
        self._has_looked_into_views = not left
        return left


def _marks_in(view: SavedView) -> dict[str, StoredMark]:
    """Under keys that follow from their contents, since several views may hold one mark."""
    sources, current = {run.id: run.source for run in view.runs}, view.current
    if current and isinstance(predicted := sources.get(current.run), Predicted):
        current = predicted.origin
    source = sources.get(current.run) if current else None
    if not (current and isinstance(source, Measured)):
        return {}
    root = next((saved.absolute_path for saved in view.inputs if saved.id == source.input), "")
    marks = (
        StoredMark(
            mark.text,
            (min(mark.stretch_ns), max(mark.stretch_ns)),
            str(Path(root, source.path)),
            current.part,
            ticks_per_us=source.ticks_per_us,
            fingerprint=source.fingerprint,
        )
        for mark in view.marks
    )
    return {hashlib.sha256(encoded(mark)).hexdigest()[:24]: mark for mark in marks}
