"""Reads pass dumps when they are asked for, and keeps the latest few."""

import hashlib
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Generic, TypeVar

from viewer.core.errors import InputError
from viewer.core.messages import N_, Message
from viewer.core.model.notes import Note, NoteKind, NoteLog
from viewer.core.readers.files import read_text

Dumped = TypeVar("Dumped")
_MOST_KEPT_BYTES = 128 << 20
"""Of text. What is made of it is smaller."""


class DumpStore(Generic[Dumped]):
    """Most dumps repeat the one before, so files with the same bytes are parsed once and give the same object."""

    def __init__(self, parse: Callable[[Path, bytes], Dumped]) -> None:
        self._parse, self._lock = parse, threading.Lock()
        self._digests: dict[str, bytes] = {}
        self._kept: dict[bytes, tuple[Dumped, int]] = {}
        """With the size of its text. The last was used last."""
        self._kept_bytes = 0
        self.damage: dict[str, Note] = {}
        """By path, for the dumps that were asked for and could not be read."""

    def get(self, path: str) -> Dumped | None:
        """None for an empty path, and for a dump that cannot be read."""
        if not path or path in self.damage:
            return None
        try:
            return self._recall(self._digests.get(path, b"")) or self._read(path)
        except InputError as error:
            what = Message("this dump was left out, because {cause}", cause=error.cause)
            self.damage[path] = Note(NoteKind.DAMAGED, path, what)
            return None

    def _read(self, path: str) -> Dumped:
        notes = NoteLog()
        text = read_text(Path(path), notes)
        if losses := [note.what for note in notes.notes if note.kind.loses_data]:
            raise InputError(Path(path), losses[0])
        if not text.strip():
            raise InputError(Path(path), N_("it is empty"))
        self._digests[path] = digest = hashlib.sha256(text).digest()
        return self._recall(digest) or self._keep(digest, self._parse(Path(path), text), len(text))

    def _recall(self, digest: bytes) -> Dumped | None:
        with self._lock:
            if digest not in self._kept:
                return None
            self._kept[digest] = self._kept.pop(digest)
            return self._kept[digest][0]

    def _keep(self, digest: bytes, dumped: Dumped, size: int) -> Dumped:
        with self._lock:
            if digest not in self._kept:
                self._kept[digest], self._kept_bytes = (dumped, size), self._kept_bytes + size
            while self._kept_bytes > _MOST_KEPT_BYTES and len(self._kept) > 2:
                self._kept_bytes -= self._kept.pop(next(iter(self._kept)))[1]
            return self._kept[digest][0]
