"""What `pathlib` does, for paths that may lead into an archive or onto a server.

Such a path, like `job.zip/rank0/trace_view.json` or `npu1:/data/job`, is the only name that its file has. The system
cannot open it, so code that goes around these functions fails, and never reads a file that is only partly there.
"""

import fnmatch
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from viewer.core.storage.archives.kinds import is_named_as_archive
from viewer.core.storage.archives.tree import ArchiveTree
from viewer.core.storage.mounts import inside
from viewer.core.storage.mounts import is_file as is_file
from viewer.core.storage.mounts import local as local
from viewer.core.storage.mounts import real as real
from viewer.core.storage.mounts import status as status
from viewer.core.storage.ssh.address import address_in
from viewer.core.storage.tree import Member, MemberKind, Piece, Tree


def is_remote(path: Path) -> bool:
    return address_in(path) is not None


def absolute(path: Path) -> Path:
    """Unlike `real`, it keeps links."""
    return path if is_remote(path) else path.absolute()


def is_dir(path: Path) -> bool:
    return place.kind is MemberKind.FOLDER if (place := inside(path)) else path.is_dir()


def exists(path: Path) -> bool:
    return place.kind is not None if (place := inside(path)) else path.exists()


def may_exist(path: Path) -> bool:
    """It opens no archive and no connection, and so is quick."""
    return is_remote(path) or path.exists() or any(is_named_as_archive(up.name) and up.is_file() for up in path.parents)


def is_slow(path: Path) -> bool:
    """Whether the files around this one are better fetched by one process, many at once."""
    return is_remote(path) or bool((place := inside(path)) and place.tree.is_slow)


def as_unpacked(path: Path) -> Path:
    """Where it would lie if the archives on its way were unpacked: `job/rank3/a` for `job/rank3.zip/rank3/a`."""
    place = inside(path)
    if not (place and isinstance(place.tree, ArchiveTree)):
        return path
    return as_unpacked(path.parents[place.name.count("/")]).parent / place.tree.as_unpacked(place.name)


def folder_as_unpacked(folder: Path) -> Path:
    """The same for a folder, which may be an archive itself."""
    return as_unpacked(folder / "_").parent


def members_in(folder: Path) -> Mapping[str, Member] | None:
    """Of a folder in a tree, or of an archive's top. None for a folder on this machine's disk."""
    child = inside(folder / "_")
    return child and child.tree.members_in(child.name.removesuffix("_").removesuffix("/"))


def glob(folder: Path, pattern: str) -> list[Path]:
    """Sorted. The pattern has no `**`."""
    try:
        members = members_in(folder)
    except OSError:
        return []
    if members is None:
        return sorted(folder.glob(pattern))
    first, _, rest = pattern.partition("/")
    matches = sorted(name for name in members if fnmatch.fnmatchcase(name, first))
    if not rest:
        return [folder / name for name in matches]
    return [path for name in matches if members[name].kind is MemberKind.FOLDER for path in glob(folder / name, rest)]


def prefetch(files: Iterable[Path]) -> None:
    """Says that these are about to be read, so that a slow tree fetches them at once. Reading works without it."""
    batches: dict[Tree, list[Member]] = {}
    for file in files:
        if (place := inside(file)) and place.tree.is_slow:
            with suppress(OSError):  # whoever reads it says that it is gone
                batches.setdefault(place.tree, []).append(place.tree.member(place.name))
    for tree, members in batches.items():
        tree.fetch(members, Piece.WHOLE)
