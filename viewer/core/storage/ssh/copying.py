"""Copies files from a server, with many reads on their way at once."""

import time
from collections import deque
from collections.abc import Iterator, Sequence
from itertools import islice

from viewer.core.errors import system_reason
from viewer.core.messages import N_, Message
from viewer.core.progress import report
from viewer.core.storage.ssh.address import server_path
from viewer.core.storage.ssh.sftp import MOST_OPEN, Packet, Reply, Session, SftpError, SftpRequest
from viewer.core.storage.tree import Failures, Member, Piece, Tree

_READ_BYTES = 32 << 10
"""Every server gives this much at once."""
_HAS_CHANGED = N_("it changed while it was being copied; reload it once it is written")


def copy_members(session: Session, members: Sequence[Member], piece: Piece, tree: Tree) -> Failures:
    _let_the_second_end(max(member.mtime_ns for member in members) / 1e9)
    copying = _Copying(session, piece, tree, sum(len(member.bytes_of(piece)) for member in members))
    for first in range(0, len(members), MOST_OPEN):
        copying.copy_together(members[first : first + MOST_OPEN])
    return copying.failures


def _let_the_second_end(mtime_s: float) -> None:
    """SFTP's times are whole seconds, so another write within a file's own would go unnoticed."""
    if 0 < (left_s := mtime_s + 1.02 - time.time()) <= 1.02:
        time.sleep(left_s)


class _Copying:
    def __init__(self, session: Session, piece: Piece, tree: Tree, total_bytes: int) -> None:
        self._session, self._piece, self._tree = session, piece, tree
        self._done_bytes, self._total_bytes = 0, total_bytes
        self.failures: Failures = {}

    def copy_together(self, members: Sequence[Member]) -> None:
        with self._session.opened([SftpRequest.to_open(server_path(member.name)) for member in members]) as results:
            handles = {}
            for member, result in zip(members, results, strict=True):
                if isinstance(result, SftpError):
                    self._fail(member, result)
                else:
                    handles[member] = result
            replies = self._session.ask_all(request for pair in handles.items() for request in self._requests(*pair))
            for member, handle in handles.items():
                own_replies = islice(replies, len(self._blocks(member)) + 1)
                try:
                    self._write(member, handle, own_replies)
                except (SftpError, EOFError) as error:
                    self._fail(member, error)
                    deque(own_replies, maxlen=0)  # the next member's come after them

    def _blocks(self, member: Member) -> range:
        return member.bytes_of(self._piece)[::_READ_BYTES]

    def _requests(self, member: Member, handle: bytes) -> Iterator[SftpRequest]:
        stop = member.bytes_of(self._piece).stop
        yield from (
            SftpRequest.to_read(handle, start, min(_READ_BYTES, stop - start)) for start in self._blocks(member)
        )
        yield SftpRequest.about(Packet.FSTAT, handle)

    def _write(self, member: Member, handle: bytes, replies: Iterator[Reply]) -> None:
        activity, stop = (
            Message("Copying {file}", file=member.name.rpartition("/")[2]),
            member.bytes_of(self._piece).stop,
        )
        with self._tree.writing(member, self._piece) as file:
            for start in self._blocks(member):
                data = self._completed(next(replies).data(), handle, start, min(_READ_BYTES, stop - start))
                self._done_bytes += file.write(data)
                report(activity, self._done_bytes / self._total_bytes)
            now = next(replies).attributes()
            if (now.size, now.mtime_s * 10**9) != (member.size, member.mtime_ns):
                raise EOFError

    def _completed(self, data: bytes, handle: bytes, start: int, size: int) -> bytes:
        """A server may give less than it was asked for."""
        while len(data) < size:
            if not (more := self._session.ask(SftpRequest.to_read(handle, start + len(data), size - len(data))).data()):
                raise EOFError
            data += more
        return data

    def _fail(self, member: Member, error: SftpError | EOFError) -> None:
        if isinstance(error, EOFError):
            self.failures[member] = _HAS_CHANGED
        else:
            self.failures[member] = Message("it cannot be read ({error})", error=system_reason(error))
