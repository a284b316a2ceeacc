"""The part of SFTP, version 3, that reads, over the pipes of an `ssh` process.

Python's SFTP libraries bring an ssh of their own, and wait for one folder or file before they open the next. Here no
request waits for the reply to an earlier one, so a thousand ranks cost few more round trips than one.
"""

from __future__ import annotations

import errno
import itertools
import os
import struct
import threading
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Future, wait
from contextlib import contextmanager, suppress
from enum import IntEnum
from typing import IO, NamedTuple

from viewer.core.progress import checkpoint

_POLL_S = 0.05
_VERSION, _READ_ONLY = 3, 1
_HAS_SIZE, _HAS_OWNER, _HAS_MODE, _HAS_TIMES, _HAS_EXTENSIONS = 1, 2, 4, 8, 1 << 31
_MOST_PENDING = 256
MOST_OPEN = 100
"""Servers limit the files that a session has open."""
_LONGEST_PACKET_BYTES = _MOST_NOISE_BYTES = 1 << 20


class Packet(IntEnum):
    INIT, VERSION, OPEN, CLOSE, READ = 1, 2, 3, 4, 5
    FSTAT, OPENDIR, READDIR, REALPATH, STAT = 8, 11, 12, 16, 17
    STATUS, HANDLE, DATA, NAME, ATTRS = 101, 102, 103, 104, 105


_END_OF_FILE, _ERRORS = 1, {2: errno.ENOENT, 3: errno.EACCES}
_GREETING = struct.pack(">BI", Packet.VERSION, _VERSION)


class SessionEndedError(Exception):
    """The other side has gone, or has said something that is not SFTP."""


class SftpError(OSError):
    """The server turned down one request."""

    errno: int

    def __init__(self, status: int) -> None:
        number = _ERRORS.get(status, errno.EIO)
        super().__init__(number, os.strerror(number))
        self.status = status


class Attributes(NamedTuple):
    mode: int
    size: int
    mtime_s: int


class SftpRequest(NamedTuple):
    kind: Packet
    body: bytes

    @staticmethod
    def about(kind: Packet, subject: str | bytes) -> SftpRequest:
        """One that takes only a path or a handle."""
        raw = subject if isinstance(subject, bytes) else subject.encode(errors="surrogateescape")
        return SftpRequest(kind, struct.pack(">I", len(raw)) + raw)

    @staticmethod
    def to_open(file: str) -> SftpRequest:
        return SftpRequest(Packet.OPEN, SftpRequest.about(Packet.OPEN, file).body + struct.pack(">II", _READ_ONLY, 0))

    @staticmethod
    def to_read(handle: bytes, offset: int, size: int) -> SftpRequest:
        return SftpRequest(Packet.READ, SftpRequest.about(Packet.READ, handle).body + struct.pack(">QI", offset, size))


class Reply:
    """Each way of reading it raises `SftpError` if the request failed."""

    def __init__(self, kind: int, body: bytes) -> None:
        self._kind, self._body, self._at = kind, body, 0

    def handle(self) -> bytes:
        self._expect(Packet.HANDLE)
        return self._string()

    def data(self) -> bytes:
        """Empty at the end of the file."""
        return self._string() if self._has_more(Packet.DATA) else b""

    def attributes(self) -> Attributes:
        self._expect(Packet.ATTRS)
        return self._attributes()

    def names(self) -> list[tuple[str, Attributes]]:
        """Empty at the end of the folder."""
        names = []
        for _ in range(self._number() if self._has_more(Packet.NAME) else 0):
            name, _as_ls_shows_it = self._string(), self._string()
            names.append((name.decode(errors="surrogateescape"), self._attributes()))
        return names

    def _has_more(self, kind: Packet) -> bool:
        try:
            self._expect(kind)
        except SftpError as error:
            if error.status == _END_OF_FILE:
                return False
            raise
        return True

    def _expect(self, kind: Packet) -> None:
        self._at = 0
        if self._kind == Packet.STATUS:
            raise SftpError(self._number())
        if self._kind != kind:
            raise SessionEndedError

    def _attributes(self) -> Attributes:
        flags = self._number()
        size = self._number(8) if flags & _HAS_SIZE else 0
        self._take(8 if flags & _HAS_OWNER else 0)
        mode = self._number() if flags & _HAS_MODE else 0
        _atime_s, mtime_s = (self._number(), self._number()) if flags & _HAS_TIMES else (0, 0)
        for _ in range(2 * self._number() if flags & _HAS_EXTENSIONS else 0):
            self._string()
        return Attributes(mode, size, mtime_s)

    def _string(self) -> bytes:
        return self._take(self._number())

    def _number(self, size: int = 4) -> int:
        return int.from_bytes(self._take(size), "big")

    def _take(self, size: int) -> bytes:
        self._at += size
        if self._at > len(self._body):
            raise SessionEndedError
        return self._body[self._at - size : self._at]


class Session:
    """Any thread may ask. A thread of its own hands out the replies, so one that is cancelled can just leave."""

    def __init__(self, to_server: IO[bytes], from_server: IO[bytes]) -> None:
        self._to_server, self._from_server = to_server, from_server
        self._ids, self._sending = itertools.count(), threading.Lock()
        self._pending: dict[int, Future[Reply]] = {}
        self.has_begun, self.has_ended = threading.Event(), threading.Event()
        self.noise = b""
        """What the server printed before it spoke SFTP, as login scripts do."""
        self._write(struct.pack(">BI", Packet.INIT, _VERSION))
        threading.Thread(target=self._listen, daemon=True).start()

    def send(self, request: SftpRequest) -> Future[Reply]:
        reply: Future[Reply] = Future()
        with self._sending:
            number = next(self._ids) % (1 << 32)
            self._pending[number] = reply
            self._write(struct.pack(">BI", request.kind, number) + request.body)
        return reply

    def receive(self, reply: Future[Reply]) -> Reply:
        while not reply.done():
            checkpoint()
            if self.has_ended.is_set() and not reply.done():
                raise SessionEndedError
            wait([reply], _POLL_S)
        return reply.result()

    def ask(self, request: SftpRequest) -> Reply:
        return self.receive(self.send(request))

    def ask_all(self, requests: Iterable[SftpRequest]) -> Iterator[Reply]:
        """The replies in order. Many requests cost about one round trip."""
        pending: deque[Future[Reply]] = deque()
        for request in requests:
            pending.append(self.send(request))
            if len(pending) >= _MOST_PENDING:
                yield self.receive(pending.popleft())
        while pending:
            yield self.receive(pending.popleft())

    @contextmanager
    def opened(self, requests: Sequence[SftpRequest]) -> Iterator[list[bytes | SftpError]]:
        """For each request to open something, its handle or why it has none. The block's end closes them."""
        openings = list(map(self.send, requests))
        try:
            yield list(map(self._handle_from, openings))
        finally:  # on a thread, as work that was cancelled must not wait for the replies
            threading.Thread(target=self._close, args=[openings], daemon=True).start()

    def _handle_from(self, opening: Future[Reply]) -> bytes | SftpError:
        try:
            return self.receive(opening).handle()
        except SftpError as error:
            return error

    def _close(self, openings: Sequence[Future[Reply]]) -> None:
        with suppress(SessionEndedError):
            for handle in map(self._handle_from, openings):
                if isinstance(handle, bytes):
                    self.send(SftpRequest.about(Packet.CLOSE, handle))

    def _write(self, packet: bytes) -> None:
        with suppress(OSError, ValueError):  # the listening thread finds that the session has ended
            self._to_server.write(struct.pack(">I", len(packet)) + packet)
            self._to_server.flush()

    def _listen(self) -> None:
        with suppress(OSError, ValueError, KeyError, SessionEndedError), self._from_server:
            self._skip_to_greeting()
            self.has_begun.set()
            while True:
                size, kind, number = struct.unpack(">IBI", self._read(9))
                self._pending.pop(number).set_result(Reply(kind, self._read(size - 5)))
        self.has_ended.set()

    def _skip_to_greeting(self) -> None:
        heard = bytearray()
        try:
            while not heard.endswith(_GREETING):
                if len(heard) > _MOST_NOISE_BYTES:
                    raise SessionEndedError
                heard += self._read(1)
        finally:
            self.noise = bytes(heard)
        self._read(int.from_bytes(heard[-9:-5], "big") - len(_GREETING))  # its extensions

    def _read(self, size: int) -> bytes:
        if not 0 <= size <= _LONGEST_PACKET_BYTES or len(data := self._from_server.read(size)) < size:
            raise SessionEndedError
        return data
