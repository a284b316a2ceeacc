"""How large an archive may be."""

from pathlib import Path

from viewer.core.errors import InputError
from viewer.core.messages import N_, Message

MAX_MEMBERS = 200_000
MAX_UNPACKED_BYTES = 256 << 30
MAX_EXPANSION = 500
"""Real traces shrink 10 to 100 times; a file made to fill memory or a disk, about 1,000 times."""
_EXPANSION_GRACE_BYTES = 32 << 20


def most_unpacked_bytes(packed_bytes: int) -> int:
    return _EXPANSION_GRACE_BYTES + MAX_EXPANSION * packed_bytes


def expands_too_much() -> Message:
    return Message("it expands over {limit} times, which is the limit", limit=MAX_EXPANSION)


def check_totals(archive: Path, members: int, unpacked_bytes: int = 0) -> None:
    if members > MAX_MEMBERS:
        cause = Message("it has over {limit:,} members, which is the limit; pack or unpack less", limit=MAX_MEMBERS)
        raise InputError(archive, cause)
    if unpacked_bytes > MAX_UNPACKED_BYTES:
        what = N_("it unpacks to over {limit} GiB, which is the limit; pack or unpack less")
        raise InputError(archive, Message(what, limit=MAX_UNPACKED_BYTES >> 30))
