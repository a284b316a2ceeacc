"""Which archives npuscope opens, by their names and by their first bytes."""

import re
import zlib
from contextlib import suppress
from enum import Enum

_SUFFIXES = (".zip", ".tar", ".tar.gz", ".tgz")
_SUFFIX = re.compile(rf"(?<=.)({'|'.join(map(re.escape, _SUFFIXES))})$", re.IGNORECASE)
_TAR_MARKS, _TAR_MARK_AT, _TAR_HEADER_BYTES = (b"ustar\x00", b"ustar  \x00"), 257, 512


class ArchiveKind(Enum):
    ZIP = "zip"
    TAR = "tar"
    GZIPPED_TAR = "tar.gz"


def is_named_as_archive(name: str) -> bool:
    return name.lower().endswith(_SUFFIXES)


def unpacked_name(name: str) -> str:
    """`rank3` for `rank3.tar.gz`, and any other name as it is."""
    return _SUFFIX.sub("", name) if is_named_as_archive(name) else name


def archive_kind(start: bytes) -> ArchiveKind | None:
    """What a file is that begins so. A few kilobytes are enough."""
    if start.startswith((b"PK\x03\x04", b"PK\x05\x06")):
        return ArchiveKind.ZIP
    if start.startswith(_TAR_MARKS, _TAR_MARK_AT):
        return ArchiveKind.TAR
    with suppress(zlib.error):
        header = zlib.decompressobj(16 + zlib.MAX_WBITS).decompress(start, _TAR_HEADER_BYTES)
        if header.startswith(_TAR_MARKS, _TAR_MARK_AT):
            return ArchiveKind.GZIPPED_TAR
    return None
