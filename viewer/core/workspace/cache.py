"""Keeps what was read of each large rank, and every rank's record, as memory-mapped columns.

An entry is one file: the arrays, aligned; a MessagePack description of the parts that points at them; and
a footer with a checksum. The cache is disposable, so every failure here only costs time.
"""

import hashlib
import mmap
import os
import struct
import tempfile
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import IO, Any, TypeVar

import msgspec
import numpy as np
from isal.isal_zlib import crc32
from numpy.typing import NDArray

from viewer.core import side_work
from viewer.core.messages import N_, packed, unpacked
from viewer.core.model.extra_tables import SCHEMAS, ExtraTables
from viewer.core.model.part import Part
from viewer.core.model.timeline import Counter, Lane
from viewer.core.progress import checkpoint, report
from viewer.core.readers.files import text_bytes
from viewer.core.readers.plan import PartPlan, Reading, ReadOptions, Records
from viewer.core.storage import cache_folder, copies
from viewer.core.storage.paths import real, status

MIN_SOURCE_BYTES = 16 << 20
"""Anything smaller is read in a moment anyway."""
_FOOTER = struct.Struct("<QI")  # where the description starts; the CRC-32 of all before the footer
_ALIGNMENT = 64
_PIECE_BYTES = 32 << 20
_CORE = Path(__file__).parents[1]

Kept = TypeVar("Kept", Reading, Records)
Titled = TypeVar("Titled", Lane, Counter)


def entry_for(plan: PartPlan, options: ReadOptions) -> Path | None:
    """Where the plan's reading belongs, or None if it is too small to keep."""
    if text_bytes(plan.files) < MIN_SOURCE_BYTES:
        return None
    return _entry((*plan.files, *plan.side_files), options, plan.name)


def entry_for_records(plan: PartPlan, is_thorough: bool) -> Path:
    return _entry((*plan.files, *(plan.summaries.files if plan.summaries else ())), "records", is_thorough, plan.name)


def entry_for_file(file: Path, purpose: str) -> Path:
    """Where a small fact about the file as it is now belongs. It outlasts an upgrade of npuscope."""
    return _entry_of_version([file], purpose)


def _entry(files: Sequence[Path], *settings: object) -> Path:
    return _entry_of_version(files, _digest_of_code(_CORE), *settings)


def _entry_of_version(files: Sequence[Path], *settings: object) -> Path:
    identities = [status(file).version for file in files]
    key = repr((settings, [real(file) for file in files], identities))
    return cache_folder.location() / f"{hashlib.sha256(key.encode(errors='replace')).hexdigest()[:32]}.trace"


def fetch(entry: Path, kind: type[Kept]) -> Kept | None:
    side_work.wait_for(entry)
    try:
        with entry.open("rb") as file:
            mapped = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
            size = len(mapped) - _FOOTER.size
            description_start, expected = _FOOTER.unpack(mapped[size:])
            checksum = 0
            for start in range(0, size, _PIECE_BYTES):  # read, not mapped, so that it does not stay resident
                if start:
                    report(N_("Reading the cache"), start / size)
                checksum = crc32(file.read(min(_PIECE_BYTES, size - start)), checksum)
        if checksum != expected:
            return None

        def restore(wanted: type, stored: Any) -> Any:
            if wanted is ExtraTables:
                return ExtraTables(*(msgspec.convert(stored[name], SCHEMAS[name], dec_hook=restore) for name in stored))
            dtype, shape, offset = stored
            return np.frombuffer(mapped, dtype, int(np.prod(shape)), offset).reshape(shape)

        reading = msgspec.msgpack.decode(mapped[description_start:size], type=kind, dec_hook=restore)
    except (OSError, ValueError, struct.error, msgspec.DecodeError):
        return None
    with suppress(OSError):
        entry.touch()  # the least recently used entry goes first
    return _with_texts(reading, unpacked)


def keep(entry: Path, reading: Reading) -> None:
    """Store a reading and make room for it, as side work."""

    def write() -> None:
        store(entry, reading)
        make_room()

    side_work.start(entry, write)


def store(entry: Path, reading: Kept) -> None:
    """An entry that could not stay under the cap even alone is not written. Call `make_room` after the last."""
    with suppress(OSError, UnicodeError, OverflowError):
        arrays, description = _laid_out(_with_texts(reading, packed))
        if sum(_padded(array.nbytes) for array in arrays) + len(description) + _FOOTER.size > cache_folder.MAX_BYTES:
            return
        entry.parent.mkdir(parents=True, exist_ok=True)
        handle, temporary = tempfile.mkstemp(".partial", dir=entry.parent)
        try:
            with os.fdopen(handle, "wb") as file:
                _write(file, arrays, description)
            Path(temporary).replace(entry)
        finally:
            Path(temporary).unlink(missing_ok=True)


def _with_texts(reading: Kept, convert: Callable[[str], str]) -> Kept:
    notes = tuple(
        replace(note, path=convert(note.path), what=convert(note.what), where=convert(note.where))
        for note in reading.notes
    )
    if isinstance(reading, Records):
        return replace(reading, notes=notes)
    return replace(reading, notes=notes, parts=tuple(_with_titles(part, convert) for part in reading.parts))


def _with_titles(part: Part, convert: Callable[[str], str]) -> Part:
    def converted(titled: Titled) -> Titled:
        return replace(titled, group=convert(titled.group), name=convert(titled.name))

    return replace(part, lanes=tuple(map(converted, part.lanes)), counters=tuple(map(converted, part.counters)))


def _padded(size: int) -> int:
    return size + -size % _ALIGNMENT


def _laid_out(reading: Kept) -> tuple[list[NDArray[Any]], bytes]:
    """The arrays in the order that they are to be written, and the description that points at them."""
    arrays: list[NDArray[Any]] = []
    starts: dict[int, int] = {}
    offset = 0

    def describe(value: Any) -> object:
        nonlocal offset
        if isinstance(value, ExtraTables):
            return value.by_schema
        if isinstance(value, np.generic):
            return value.item()
        if id(value) not in starts:  # counters often share their times
            arrays.append(value)
            starts[id(value)], offset = offset, offset + _padded(value.nbytes)
        return value.dtype.str, value.shape, starts[id(value)]

    return arrays, msgspec.msgpack.encode(reading, enc_hook=describe)


def _write(file: IO[bytes], arrays: list[NDArray[Any]], description: bytes) -> None:
    checksum = 0
    for array in arrays:
        checkpoint()
        data = np.ascontiguousarray(array).reshape(-1).view(np.uint8).data
        for piece in (data, bytes(_padded(array.nbytes) - array.nbytes)):
            file.write(piece)
            checksum = crc32(piece, checksum)
    start = file.tell()
    file.write(description + _FOOTER.pack(start, crc32(description, checksum)))


def make_room() -> None:
    cache_folder.trim(cache_folder.location(), copies.IN_USE_S)


@cache
def _digest_of_code(package: Path) -> str:
    """A digest of every module in the package, so that nobody can forget to raise a version number."""
    digest = hashlib.sha256()
    for source in sorted(package.rglob("*.py")):
        digest.update(source.read_bytes())
    return digest.hexdigest()
