"""Walks a folder, shallow levels first."""

import os
from collections.abc import Callable, Iterator
from pathlib import Path

from viewer.core.errors import InputError
from viewer.core.model.notes import NoteKind, NoteLog
from viewer.core.progress import report
from viewer.core.readers.reader import Entry

MAX_DEPTH = 6
MAX_ENTRIES = 200_000


def walk(root: Path, enters: Callable[[Entry], bool], notes: NoteLog) -> Iterator[Entry]:
    """The regular files below a resolved folder, but for hidden ones. What cannot be looked into is noted."""
    level, seen = [root], 0
    for _ in range(MAX_DEPTH + 1):
        next_level = []
        for folder in level:
            listed = _listing(folder, root, notes)
            seen += len(listed)
            if seen > MAX_ENTRIES:
                raise InputError(root, f"it holds over {MAX_ENTRIES:,} files; open the run's own folder")
            for item in listed:
                is_file, is_folder = _kind_of(item, notes)
                if is_file:
                    yield Entry(folder, item.name)
                elif is_folder and enters(entry := Entry(folder, item.name, is_folder=True, is_link=item.is_symlink())):
                    next_level.append(entry.path)
        level = next_level
    if level:
        what = f"a folder over {MAX_DEPTH} levels down was not looked into; open it by itself"
        notes.add(NoteKind.SKIPPED, level[0], what, len(level))


def _listing(folder: Path, root: Path, notes: NoteLog) -> list[os.DirEntry[str]]:
    report(f"Looking through {folder.name}")
    try:
        with os.scandir(folder) as items:
            return sorted((item for item in items if not item.name.startswith(".")), key=lambda item: item.name)
    except OSError as error:
        if folder == root:
            raise
        notes.add(NoteKind.MISSING, folder, f"this folder cannot be read ({error.strerror})")
        return []


def _kind_of(item: os.DirEntry[str], notes: NoteLog) -> tuple[bool, bool]:
    """Whether it is a regular file, and whether it is a folder that does not lead back up."""
    if not item.is_symlink():
        return item.is_file(), item.is_dir()
    link = Path(item)
    try:
        link.stat()
    except OSError as error:
        notes.add(NoteKind.MISSING, link, f"this link leads nowhere ({error.strerror})")
        return False, False
    if not item.is_dir():
        return item.is_file(), False
    target = link.resolve()
    leads_back = any(up.resolve().is_relative_to(target) for up in link.parents)
    return False, not leads_back
