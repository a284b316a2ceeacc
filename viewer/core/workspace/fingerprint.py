"""Tells whether files still hold what they held, wherever they have been copied to."""

import hashlib
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

_MOST_SAMPLED, _PIECES, _PIECE_BYTES = 32, 16, 16 << 10


def fingerprint(files: Iterable[Path]) -> str:
    """Of all the sizes, and of 256 KiB from each of the largest. Saved views hold it, so the method may not change."""
    sized = sorted(((file.stat().st_size, file) for file in set(files) if file.is_file()), reverse=True)
    digest = hashlib.sha256(repr([size for size, _file in sized]).encode())
    for size, file in sized[:_MOST_SAMPLED]:
        with suppress(OSError), file.open("rb") as stream:
            for piece in range(_PIECES):
                stream.seek(max(0, size - _PIECE_BYTES) * piece // (_PIECES - 1))
                digest.update(stream.read(_PIECE_BYTES))
    return digest.hexdigest()[:16]
