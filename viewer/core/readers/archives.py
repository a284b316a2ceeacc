"""What a scan makes of archives and workbooks: where to begin in those that open, and what to say of the others."""

from contextlib import suppress
from pathlib import Path

from viewer.core.errors import InputError
from viewer.core.messages import N_, Message
from viewer.core.storage.archives.kinds import archive_kind
from viewer.core.storage.mounts import archive_at
from viewer.core.storage.paths import local
from viewer.core.storage.tree import START_BYTES, Piece

SUFFIXES = (".zip", ".tar", ".gz", ".tgz", ".xz", ".txz", ".bz2", ".tbz2", ".zst", ".7z", ".rar", ".xlsx", ".xls")
_NOT_LOOKED_INTO = N_("this archive was not looked into; open it by itself")
_WORKBOOK = N_("it is an Excel workbook, which npuscope does not open; save the sheet as CSV")
_OTHER_FORMAT = N_("it is a {format} archive, which npuscope does not open; unpack it, or pack it as zip or tar.gz")
_SIGNATURES = {
    ".xz": (0, b"\xfd7zXZ\x00"),
    "bzip2": (4, b"1AY&SY"),
    "Zstandard": (0, b"\x28\xb5\x2f\xfd"),
    "7z": (0, b"7z\xbc\xaf\x27\x1c"),
    "RAR": (0, b"Rar!\x1a\x07"),
}
_OLD_OFFICE_FILE = b"\xd0\xcf\x11\xe0"


def is_archive(file: Path) -> bool:
    """Whether it is one that opens, whatever it is called."""
    return _opens(file.name, _start_of(file))


def why_not_opened(file: Path) -> Message | None:
    """What to do with a workbook, or an archive of another format. None for any other file."""
    start = _start_of(file)
    return None if _opens(file.name, start) else how_to_unpack(file.name, start)


def why_passed_over(file: Path) -> Message | None:
    """For a file that no reader took. None if it is no workbook, nor an archive of any format."""
    start = _start_of(file)
    return Message(_NOT_LOOKED_INTO) if _opens(file.name, start) else how_to_unpack(file.name, start)


def how_to_unpack(name: str, start: bytes) -> Message | None:
    """For a file that was taken for text, and has these first bytes. None if it is no archive or workbook."""
    if _is_workbook(name, start):
        return Message(_WORKBOOK)
    if not start.startswith(b"\x1f\x8b") and archive_kind(start):
        return Message(_NOT_LOOKED_INTO)
    format_name = next((key for key, (at, mark) in _SIGNATURES.items() if start.startswith(mark, at)), None)
    return Message(_OTHER_FORMAT, format=format_name) if format_name else None


def is_about_an_archive(what: str) -> bool:
    """Whether a note's text is one of this module's."""
    return isinstance(what, Message) and what.template in (_NOT_LOOKED_INTO, _OTHER_FORMAT, _WORKBOOK)


def packed_in(archive: Path) -> Path:
    """What was packed. That is the archive itself, as a folder, if its top has several things."""
    tree = archive_at(archive)
    names = [name for name in tree.members_in("") if name[0] != "."]
    return tree.path_of(tree.top or (names[0] if len(names) == 1 else ""))


def _opens(name: str, start: bytes) -> bool:
    return archive_kind(start) is not None and not _is_workbook(name, start)


def _is_workbook(name: str, start: bytes) -> bool:
    is_zip = start.startswith(b"PK\x03\x04")
    if name.lower().endswith((".xlsx", ".xlsm", ".xls")):
        return is_zip or start.startswith(_OLD_OFFICE_FILE)
    return is_zip and b"[Content_Types].xml" in start and b"xl/" in start


def _start_of(file: Path) -> bytes:
    with suppress(OSError, InputError), local(file, Piece.START).open("rb") as stream:
        return stream.read(START_BYTES)
    return b""
