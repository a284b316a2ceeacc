"""Tells whether files still hold what they held, wherever they have been copied to."""

import hashlib
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from viewer.core.errors import InputError
from viewer.core.messages import Message
from viewer.core.progress import report
from viewer.core.storage.paths import is_file, local, status
from viewer.core.workspace import cache

_DIGITS, _BLOCK_BYTES = 32, 1 << 20
_MOST_SAMPLED, _PIECES, _PIECE_BYTES = 32, 16, 16 << 10


def file_digest(file: Path, use_cache: bool = True) -> str:
    """A digest of all of a file's bytes, or "" if it cannot be read. A large file's is kept in the cache."""
    try:
        size = status(file).size
        if not (use_cache and size >= cache.MIN_SOURCE_BYTES):
            return _hashed(file, size)
        entry = cache.entry_for_file(file, "digest")
        with suppress(OSError, UnicodeError):
            if len(kept := entry.read_text()) == _DIGITS:
                return kept
        digest = _hashed(file, size)
    except (OSError, InputError):
        return ""
    with suppress(OSError):
        entry.parent.mkdir(parents=True, exist_ok=True)
        entry.write_text(digest)
    return digest


def _hashed(file: Path, size: int) -> str:
    digest, activity = hashlib.sha256(), Message("Taking a checksum of {file}", file=file.name)
    with local(file).open("rb") as stream:
        while block := stream.read(_BLOCK_BYTES):
            digest.update(block)
            if size > _BLOCK_BYTES:
                report(activity, stream.tell() / size)
    return digest.hexdigest()[:_DIGITS]


def joint_digest(digests: Iterable[str]) -> str:
    """One digest for several, in any order. Saved views hold it, so the method may not change."""
    return hashlib.sha256(" ".join(sorted(digests)).encode(errors="backslashreplace")).hexdigest()[:_DIGITS]


def sampled_fingerprint(files: Iterable[Path]) -> str:
    """What the first views hold in place of a digest: of all the sizes, and of 256 KiB from each of the largest."""
    sized = sorted(((status(file).size, file) for file in set(files) if is_file(file)), reverse=True)
    digest = hashlib.sha256(repr([size for size, _file in sized]).encode())
    for size, file in sized[:_MOST_SAMPLED]:
        with suppress(OSError), local(file).open("rb") as stream:
            for piece in range(_PIECES):
                stream.seek(max(0, size - _PIECE_BYTES) * piece // (_PIECES - 1))
                digest.update(stream.read(_PIECE_BYTES))
    return digest.hexdigest()[:16]
