"""The trees that this process has open, and which of them a path lies in.

An archive is mounted as soon as a path leads into it. A server must be attached first, so no path that was read from a
file makes a connection.
"""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from viewer.core.model.notes import Note
from viewer.core.storage.archives.kinds import is_named_as_archive
from viewer.core.storage.archives.tree import ArchiveTree
from viewer.core.storage.copies import Copies, copies_for
from viewer.core.storage.ssh.address import Address, address_in
from viewer.core.storage.tree import MemberKind, Piece, Tree

if TYPE_CHECKING:
    from viewer.core.storage.ssh.tree import ServerTree

Item = TypeVar("Item")
Result = TypeVar("Result")

_archives: dict[Path, ArchiveTree] = {}
_mounted_names: set[str] = set()
"""An archive that was known by its content may have any name."""
_servers: dict[str, "ServerTree"] = {}
_uses_cache = ContextVar("uses_cache", default=False)


class Inside(NamedTuple):
    """A path in a tree."""

    tree: Tree
    name: str

    @property
    def kind(self) -> MemberKind | None:
        member = self.tree.find(self.name)
        return member.kind if member else None


class FileStatus(NamedTuple):
    size: int
    mtime_ns: int
    version: str
    """Differs once the file is written or replaced."""

    @staticmethod
    def of(stat: os.stat_result) -> "FileStatus":
        """The inode and its own time tell even if the size and the modification time were put back."""
        version = f"{stat.st_ino} {stat.st_size} {stat.st_mtime_ns} {stat.st_ctime_ns}"
        return FileStatus(stat.st_size, stat.st_mtime_ns, version)


def named_by_user(path: Path, use_cache: bool) -> Path:
    """The path in its usual spelling. If it is `host:path`, that host may be connected to from now on."""
    if not (address := address_in(path)):
        return path
    from viewer.core.storage.ssh.tree import ServerTree  # slow to import, and most commands meet no server

    if address.host not in _servers:
        _servers[address.host] = ServerTree(address.host, copies_for(use_cache))
    return address.as_path


def is_attached(address: Address) -> bool:
    return address.host in _servers


@contextmanager
def looking_afresh(path: Path, use_cache: bool) -> Iterator[None]:
    """The trees in and around a path are seen as they are now, and their copies are kept as `use_cache` says."""
    if (address := address_in(path)) and (server := _servers.get(address.host)):
        server.copies = copies_for(use_cache)
        server.refresh(address.name)
    resolved = real(path)
    for root in [root for root in list(_archives) if _overlap(root, resolved)]:
        del _archives[root]
    token = _uses_cache.set(use_cache)
    try:
        yield
    finally:
        _uses_cache.reset(token)


def _overlap(one: Path, other: Path) -> bool:
    return one.is_relative_to(other) or other.is_relative_to(one)


def real(path: Path) -> Path:
    """Absolute, and without links. For a server it goes by what has been seen of it, and so never waits."""
    if not (address := address_in(path)):
        return path.resolve()
    server = _servers.get(address.host)
    return server.path_of(server.real_name(address.name)) if server else address.as_path


def inside(path: Path) -> Inside | None:
    """Where a path lies, unless that is on this machine's disk. An archive itself lies in the folder that holds it."""
    for depth, name in reversed(list(enumerate(path.parts[:-1], 1))):
        if is_named_as_archive(name) or name in _mounted_names:
            root = Path(*path.parts[:depth])
            if root in _archives or is_file(root):
                return Inside(archive_at(root), "/".join(path.parts[depth:]))
    if _servers and (address := address_in(path)) and address.host in _servers:
        return Inside(_servers[address.host], address.name)
    return None


def archive_at(file: Path) -> ArchiveTree:
    """Whatever the file is called."""
    return _archives.get(file) or _archives.get(root := real(file)) or _mount(root, copies_for(_uses_cache.get()))


def _mount(root: Path, copies: Copies) -> ArchiveTree:
    _mounted_names.add(root.name)
    return _archives.setdefault(root, ArchiveTree(root, copies, lambda: status(root).version, partial(local, root)))


def is_file(path: Path) -> bool:
    return place.kind is MemberKind.FILE if (place := inside(path)) else path.is_file()


def status(path: Path) -> FileStatus:
    if not (place := inside(path)):
        return FileStatus.of(path.stat())
    member = place.tree.member(place.name)
    return FileStatus(member.size, member.mtime_ns, member.version)


def local(path: Path, piece: Piece = Piece.WHOLE) -> Path:
    """A file on this machine that holds the path's bytes: all of them, or that piece. Never show it to the user."""
    return place.tree.file_of(place.name, piece) if (place := inside(path)) else path


def notes_below(root: Path) -> list[Note]:
    """What the archives in and around a folder have to say about it."""
    archives = [archive for archive in list(_archives.values()) if _overlap(archive.root, root)]
    return [note for archive in archives for note in archive.notes if _overlap(Path(note.path), root)]


def sharing_copies(work: Callable[[Item], Result]) -> Callable[[Item], Result]:
    """The work, for another process. That shares this one's copies, or makes its own where it cannot see them."""
    shared = {root: archive.copies for root, archive in list(_archives.items())}
    return partial(_work_with, shared, work) if shared else work


def _work_with(shared: dict[Path, Copies], work: Callable[[Item], Result], item: Item) -> Result:
    for root, copies in shared.items():
        _mount(root, copies if os.access(copies.folder, os.R_OK | os.W_OK) else copies_for(use_cache=False))
    return work(item)
