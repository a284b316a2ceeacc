"""Keeps large parsed traces as memory-mapped columns, so that they reopen at once.

An entry is one file: the arrays, aligned; a MessagePack description of the trace that points at them; and
a footer with a checksum. The cache is disposable, so every failure here only costs time.
"""

import hashlib
import mmap
import os
import struct
import tempfile
import time
import zlib
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import IO, Any

import msgspec
import numpy as np
import platformdirs

from viewer.core.model.trace import Trace
from viewer.core.progress import report

MIN_SOURCE_BYTES = 16 << 20
"""Anything smaller is read in a moment anyway."""
MAX_CACHE_BYTES = 4 << 30
_FOOTER = struct.Struct("<QI")  # where the description starts; the CRC-32 of all before the footer
_ALIGNMENT = 64
_PIECE_BYTES = 32 << 20
_ABANDONED_AFTER_S = 3600


def folder() -> Path:
    return Path(os.environ.get("NPUSCOPE_CACHE_DIR") or platformdirs.user_cache_dir("npuscope"))


def entry_for(files: Sequence[Path], options: object) -> Path | None:
    """Where the trace of these files belongs, or None if it is too small to keep."""
    stats = [file.stat() for file in files]
    weight = sum(stat.st_size * (15 if file.suffix == ".gz" else 1) for file, stat in zip(files, stats, strict=True))
    if weight < MIN_SOURCE_BYTES:
        return None
    identities = [(stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns, stat.st_ino) for stat in stats]
    key = repr((_reader_version(), options, [file.resolve() for file in files], identities))
    return folder() / f"{hashlib.sha256(key.encode(errors='replace')).hexdigest()[:32]}.trace"


def fetch(entry: Path) -> Trace | None:
    try:
        with entry.open("rb") as file:
            mapped = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
            size = len(mapped) - _FOOTER.size
            description_start, expected = _FOOTER.unpack(mapped[size:])
            checksum = 0
            for start in range(0, size, _PIECE_BYTES):  # read, not mapped, so that it does not stay resident
                report("Reading the cache", start / size)
                checksum = zlib.crc32(file.read(min(_PIECE_BYTES, size - start)), checksum)
        if checksum != expected:
            return None

        def array(_: type, place: Any) -> Any:
            dtype, shape, offset = place
            return np.frombuffer(mapped, dtype, int(np.prod(shape)), offset).reshape(shape)

        trace = msgspec.msgpack.decode(mapped[description_start:size], type=Trace, dec_hook=array)
    except (OSError, ValueError, struct.error, msgspec.DecodeError):
        return None
    with suppress(OSError):
        entry.touch()  # the least recently used entry goes first
    return trace


def store(entry: Path, trace: Trace) -> None:
    report("Writing the cache")
    with suppress(OSError, UnicodeError, OverflowError):
        entry.parent.mkdir(parents=True, exist_ok=True)
        handle, temporary = tempfile.mkstemp(".partial", dir=entry.parent)
        try:
            with os.fdopen(handle, "wb") as file:
                _write(file, trace)
            Path(temporary).replace(entry)
        finally:
            Path(temporary).unlink(missing_ok=True)
        _trim(entry.parent)


def _write(file: IO[bytes], trace: Trace) -> None:
    checksum = 0

    def append(data: Any) -> int:
        nonlocal checksum
        start = file.tell()
        for piece in (data, bytes(-(start + len(data)) % _ALIGNMENT)):
            file.write(piece)
            checksum = zlib.crc32(piece, checksum)
        return start

    def place_of(array: Any) -> object:
        if isinstance(array, np.generic):
            return array.item()
        report("Writing the cache")
        return array.dtype.str, array.shape, append(np.ascontiguousarray(array).reshape(-1).view(np.uint8))

    description = msgspec.msgpack.encode(trace, enc_hook=place_of)
    start = file.tell()
    file.write(description + _FOOTER.pack(start, zlib.crc32(description, checksum)))


def _trim(cache_folder: Path) -> None:
    for partial in cache_folder.glob("tmp*.partial"):
        if time.time() - partial.stat().st_mtime > _ABANDONED_AFTER_S:
            partial.unlink()
    total = 0
    entries = cache_folder.glob("[0-9a-f]" * 32 + ".trace")  # the folder may hold the user's files too
    for entry in sorted(entries, key=lambda entry: entry.stat().st_mtime_ns, reverse=True):
        total += entry.stat().st_size
        if total > MAX_CACHE_BYTES:
            entry.unlink()


@cache
def _reader_version() -> str:
    """A digest of the readers' and the model's own code, so that nobody can forget to raise a number."""
    core = Path(__file__).parent
    sources = sorted([Path(__file__), *core.glob("model/*.py"), *core.glob("readers/**/*.py")])
    return hashlib.sha256(b"".join(source.read_bytes() for source in sources)).hexdigest()
