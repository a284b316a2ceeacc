"""Recognises archives and workbooks, which are not opened, so that the user can be told what to do with them."""

from viewer.core.messages import N_, Message

SUFFIXES = (".zip", ".tar", ".gz", ".tgz", ".xz", ".txz", ".bz2", ".tbz2", ".zst", ".7z", ".rar", ".xlsx", ".xls")
SIGNATURE_BYTES = 512
_WORKBOOK = N_("it is an Excel workbook, which npuscope does not open; save the sheet as CSV")
_ARCHIVE = N_("it is a {format} archive, which npuscope does not open; unpack it")
_SIGNATURES = {
    "zip": (0, (b"PK\x03\x04", b"PK\x05\x06")),
    "tar": (257, (b"ustar\x00", b"ustar  \x00")),
    ".xz": (0, (b"\xfd7zXZ\x00",)),
    "bzip2": (4, (b"1AY&SY",)),
    "Zstandard": (0, (b"\x28\xb5\x2f\xfd",)),
    "7z": (0, (b"7z\xbc\xaf\x27\x1c",)),
    "RAR": (0, (b"Rar!\x1a\x07",)),
}
_OLD_OFFICE_FILE = b"\xd0\xcf\x11\xe0"


def how_to_unpack(name: str, start: bytes) -> Message | None:
    """What to tell the user about a file of this name and these first bytes. None if it is no archive."""
    format_name = next((key for key, (at, marks) in _SIGNATURES.items() if start.startswith(marks, at)), None)
    if name.lower().endswith((".xlsx", ".xls")) and (format_name == "zip" or start.startswith(_OLD_OFFICE_FILE)):
        return Message(_WORKBOOK)
    return Message(_ARCHIVE, format=format_name) if format_name else None


def is_about_an_archive(what: str) -> bool:
    """Whether a note's text came from `how_to_unpack`."""
    return isinstance(what, Message) and what.template in (_ARCHIVE, _WORKBOOK)
