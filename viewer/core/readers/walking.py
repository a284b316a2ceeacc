"""Lists folders. What cannot be looked into is noted, as it may have held evidence."""

import os
from collections.abc import Callable, Collection, Iterator
from pathlib import Path

from viewer.core.errors import InputError, system_reason
from viewer.core.messages import N_, Message
from viewer.core.model.notes import NoteKind, NoteLog
from viewer.core.progress import report
from viewer.core.readers.reader import Entry
from viewer.core.storage.mounts import archive_at
from viewer.core.storage.paths import is_dir, is_remote, members_in, real
from viewer.core.storage.tree import Member, MemberKind

MAX_DEPTH = 6
MAX_ENTRIES = 200_000
_LEADS_NOWHERE = N_("this link leads nowhere ({error})")


def walk(root: Path, enters: Callable[[Entry], bool], archives: Collection[Path], notes: NoteLog) -> Iterator[Entry]:
    """All below a resolved folder but the folders themselves and what is hidden, shallow levels first.

    Each of these `archives` gives way to what was packed in it.
    """
    if members_in(root) is None:  # that the folder itself cannot be read is an error, not a note
        os.scandir(root).close()
    followed: set[tuple[Path, str]] = set()
    level, seen = [root], 0
    for _ in range(MAX_DEPTH + 1):
        next_level = []
        for folder in level:
            report(Message("Looking through {folder}", folder=folder.name))
            listed = entries_in(folder, notes)
            seen += len(listed)
            if seen > MAX_ENTRIES:
                cause = Message("it holds over {limit:,} files; open the run's own folder", limit=MAX_ENTRIES)
                raise InputError(root, cause)
            for entry in (_top_of(entry.path) if archives and entry.path in archives else entry for entry in listed):
                if not entry.is_folder:
                    yield entry
                elif _is_new(entry, followed) and enters(entry):
                    next_level.append(entry.path)
        level = next_level
    if level:
        what = Message("a folder over {limit} levels down was not looked into; open it by itself", limit=MAX_DEPTH)
        notes.add(NoteKind.SKIPPED, level[0], what, len(level))


def _top_of(archive: Path) -> Entry:
    top = archive / archive_at(archive).top
    return Entry(top.parent, top.name, is_folder=top == archive or is_dir(top))


def _is_new(folder: Entry, followed: set[tuple[Path, str]]) -> bool:
    """Whether it is no link back up, nor one that was followed already by another way."""
    if not folder.is_link:
        return True
    link, target = (real(folder.folder), folder.name), real(folder.path)
    if link in followed or any(real(up).is_relative_to(target) for up in folder.path.parents if up.parts):
        return False
    followed.add(link)
    return True


def entries_in(folder: Path, notes: NoteLog) -> list[Entry]:
    """A folder's entries by name, without hidden ones. A folder that does not exist has none."""
    try:
        if (members := members_in(folder)) is not None:
            return [_entry_in_tree(folder, name, members[name], notes) for name in sorted(members) if name[0] != "."]
        with os.scandir(folder) as items:
            shown = sorted((item for item in items if not item.name.startswith(".")), key=lambda item: item.name)
    except OSError as error:
        if os.path.lexists(folder) or (is_remote(folder) and not isinstance(error, FileNotFoundError)):
            what = Message("this folder cannot be read ({error})", error=system_reason(error))
            notes.add(NoteKind.DAMAGED, folder, what)
        return []
    return [_entry(folder, item, notes) for item in shown]


def _entry(folder: Path, item: os.DirEntry[str], notes: NoteLog) -> Entry:
    if item.is_symlink():
        try:
            item.stat()
        except OSError as error:
            notes.add(NoteKind.MISSING, folder / item.name, Message(_LEADS_NOWHERE, error=system_reason(error)))
            return Entry(folder, item.name, is_link=True, is_readable=False)
    is_folder = item.is_dir()
    return Entry(
        folder, item.name, is_folder=is_folder, is_link=item.is_symlink(), is_readable=is_folder or item.is_file()
    )


def _entry_in_tree(folder: Path, name: str, member: Member, notes: NoteLog) -> Entry:
    is_readable = member.kind is not MemberKind.OTHER
    if member.is_link and not is_readable:
        notes.add(NoteKind.MISSING, folder / name, Message(_LEADS_NOWHERE, error=Message("No such file or directory")))
    return Entry(
        folder, name, is_folder=member.kind is MemberKind.FOLDER, is_link=member.is_link, is_readable=is_readable
    )


def neighbours(
    folder: Path, notes: NoteLog, always_holds_evidence: Callable[[Path], object] = lambda _: False
) -> list[Entry]:
    """The files beside one that was opened by itself."""
    entries = entries_in(folder, notes)
    for entry in entries:
        if (entry.is_folder or not entry.is_readable) and entry.path.suffix and always_holds_evidence(entry.path):
            notes.add(NoteKind.DAMAGED, entry.path, N_("it should be a file of this run, but is none that can be read"))
    return [entry for entry in entries if entry.is_readable and not entry.is_folder]
