"""A server's files, as a tree. A folder is listed when it is first asked about, and stays so until it is refreshed."""

import errno
import posixpath
import stat
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from viewer.core.storage.copies import Copies
from viewer.core.storage.ssh.address import Address, server_path
from viewer.core.storage.ssh.connection import session_with
from viewer.core.storage.ssh.copying import copy_members
from viewer.core.storage.ssh.listing import list_folders
from viewer.core.storage.ssh.sftp import Attributes, Packet, Reply, Session, SftpError, SftpRequest
from viewer.core.storage.tree import Failures, Member, MemberKind, Piece, Tree


class ServerTree(Tree):
    """Its names begin with `/`, or with `~` for the home folder."""

    is_slow = True

    def __init__(self, host: str, copies: Copies) -> None:
        super().__init__(copies)
        self._host = host
        self._folders: dict[str, dict[str, Member] | int] = {}
        """The members of each, or the number of the error that it gave."""
        self._lone_members: dict[str, Member | None] = {}
        """Those that were asked about in a folder that is not listed."""
        self._links: dict[str, str] = {}
        self._scanned = ""

    def path_of(self, name: str) -> Path:
        return Address(self._host, name).as_path

    def real_name(self, name: str) -> str:
        folder, last = posixpath.split(name)
        if folder and last:
            name = posixpath.join(self.real_name(folder), last)
        return self._links.get(name, name)

    def refresh(self, name: str) -> None:
        """Forget what is known, as this is about to be scanned. Copies of unchanged files still count."""
        self._folders, self._lone_members, self._failures = {}, {}, {}
        with session_with(self._host) as session:
            self._resolve(session, [*reversed(_above(name)), name])
        self._scanned = self.real_name(name)

    def members_in(self, folder: str) -> Mapping[str, Member]:
        folder = self.real_name(folder or "/")
        if (members := self._folders.get(folder)) is None:
            listed = self._list([folder, *self._likely_next(folder)])
            self._folders |= listed
            members = listed[folder]
        if isinstance(members, int):
            raise self._error(members, folder)
        return members

    def find(self, name: str) -> Member | None:
        name = self.real_name(name)
        folder, last = posixpath.split(name)
        if last and (folder in self._folders or self._is_scanned(folder)):
            with suppress(OSError):
                return self.members_in(folder).get(last)
            return None
        known = self._lone_members
        if name not in known:
            with session_with(self._host) as session:
                known[name] = _member_in(session.ask(SftpRequest.about(Packet.STAT, server_path(name))), name)
        return known[name]

    def _fetch(self, members: Sequence[Member], piece: Piece) -> Failures:
        with session_with(self._host) as session:
            return copy_members(session, members, piece, self)

    def _read_ahead(self, member: Member, piece: Piece) -> Iterable[Member]:
        """A look at the start of one rank's file is followed by a look at every other rank's."""
        if piece is Piece.WHOLE:
            return ()
        return [other for other in self._scanned_members() if other.likeness == member.likeness]

    def _is_scanned(self, name: str) -> bool:
        return self._scanned in (name, *_above(name))

    def _scanned_members(self) -> list[Member]:
        folders = [members for name, members in list(self._folders.items()) if self._is_scanned(name)]
        return [member for members in folders if not isinstance(members, int) for member in members.values()]

    def _likely_next(self, folder: str) -> list[str]:
        """A scan goes level by level, so a level's folders are listed together."""
        return [
            member.name
            for member in (self._scanned_members() if self._is_scanned(folder) else ())
            if member.kind is MemberKind.FOLDER and not member.is_link and "/." not in member.name[len(self._scanned) :]
            if member.name.count("/") == folder.count("/") and member.name not in self._folders
        ]

    def _list(self, folders: Sequence[str]) -> dict[str, dict[str, Member] | int]:
        listed: dict[str, dict[str, Member] | int] = {}
        links: list[str] = []
        with session_with(self._host) as session:
            for folder, found in list_folders(session, list(dict.fromkeys(folders))).items():
                if isinstance(found, SftpError):
                    listed[folder] = found.errno
                else:
                    listed[folder] = {last: _member(posixpath.join(folder, last), seen) for last, seen in found.items()}
                    links += (posixpath.join(folder, last) for last, seen in found.items() if stat.S_ISLNK(seen.mode))
            self._resolve(session, links)
            replies = session.ask_all(SftpRequest.about(Packet.STAT, server_path(link)) for link in links)
            for link, reply in zip(links, replies, strict=True):
                folder, last = posixpath.split(link)
                members, target = listed[folder], _member_in(reply, self.real_name(link))
                assert not isinstance(members, int)
                members[last] = (target or members[last])._replace(is_link=True)
        return listed

    def _resolve(self, session: Session, names: Sequence[str]) -> None:
        """Learn where these lead. Outer ones must come first."""
        replies = session.ask_all(SftpRequest.about(Packet.REALPATH, server_path(name)) for name in names)
        for name, reply in zip(names, replies, strict=True):
            folder, last = posixpath.split(name)
            in_real_folder = posixpath.join(self.real_name(folder), last) if folder and last else name
            self._links.pop(in_real_folder, None)
            with suppress(SftpError, IndexError):
                self._links[in_real_folder] = reply.names()[0][0]


def _above(name: str) -> list[str]:
    folder, last = posixpath.split(name)
    return [folder, *_above(folder)] if folder and last else []


def _member(name: str, seen: Attributes) -> Member:
    kind = {stat.S_IFREG: MemberKind.FILE, stat.S_IFDIR: MemberKind.FOLDER}.get(stat.S_IFMT(seen.mode))
    return Member(name, seen.size, seen.mtime_s * 10**9, kind=kind or MemberKind.OTHER)


def _member_in(reply: Reply, name: str) -> Member | None:
    try:
        return _member(name, reply.attributes())
    except SftpError as error:
        # What may not be looked at is there, as far as anyone knows, and reading it says why it cannot be.
        return Member(name, kind=MemberKind.FOLDER) if error.errno == errno.EACCES else None
