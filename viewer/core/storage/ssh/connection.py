"""One `ssh` process for each host, kept until npuscope ends, so that a password is asked for once.

It speaks SFTP, as scp does. So no shell ever sees a path, and it does not matter which tools the server has.
"""

import atexit
import os
import re
import shutil
import signal
import subprocess
import tempfile
import threading
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing, contextmanager, nullcontext, suppress

from viewer.core.messages import N_, Message
from viewer.core.progress import checkpoint, report
from viewer.core.storage.copies import StorageError
from viewer.core.storage.ssh.askpass import AskpassListener
from viewer.core.storage.ssh.questions import POLL_S, can_ask
from viewer.core.storage.ssh.sftp import Session, SessionEndedError

_OPTIONS = (
    "-C",
    # As for scp: what a config sets up for logins has no place in a copy.
    *("-T", "-x", "-a", "-oClearAllForwardings=yes", "-oPermitLocalCommand=no", "-oRemoteCommand=none"),
    "-oServerAliveInterval=15",  # or a dead link would be waited on for hours
)
_SFTP_SERVER = "exec env PATH=/usr/lib/openssh:/usr/libexec/openssh:/usr/libexec:/usr/lib/ssh sftp-server"
"""For an sshd whose config names no subsystem, as in many containers."""
_PATIENCE_S, _MOST_QUOTED = 2, 300
_ADVICE = {
    "REMOTE HOST IDENTIFICATION HAS CHANGED": N_(
        "its host key has changed, so it may not be the same machine. Run `ssh {host}` in a terminal for the details"
    ),
    "Host key verification failed": N_(
        "its host key is not trusted yet. Run `ssh {host}` once in a terminal, and check the key that it shows"
    ),
    "Permission denied (|Too many authentication failures": N_(
        "it refused the login ({said}). Check the user name, and that `ssh {host}` works in a terminal"
    ),
}
_NOT_A_CAUSE = re.compile(r"Warning: Permanently added|\*\* |debug\d:")
_SFTP_DID_NOT_START = N_("the login worked, but SFTP did not start ({said}). Check that `sftp {host}` works")
_NO_CONNECTION = N_("ssh could not connect ({said})")


class SshError(StorageError):
    """A host that cannot be reached, or no longer."""

    @staticmethod
    def about(host: str, cause: str) -> "SshError":
        return SshError(Message("{path}: {cause}", path=host, cause=cause))


class _NoSubsystemError(Exception):
    pass


class _Connection:
    def __init__(self, host: str, *, has_subsystem: bool) -> None:
        self._host, self._owner, self._is_detached = host, os.getpid(), can_ask()
        self._destination = host.replace("[", "").replace("]", "")
        words = ("-s", "--", self._destination, "sftp") if has_subsystem else ("--", self._destination, _SFTP_SERVER)
        program = shutil.which("ssh")
        if program is None:
            raise SshError.about(host, Message("there is no ssh on the PATH; install OpenSSH's client"))
        with closing(AskpassListener(host)) if self._is_detached else nullcontext() as askpass:
            self._stderr = tempfile.TemporaryFile("a+b")  # noqa: SIM115
            self._process = subprocess.Popen(
                [program, *_OPTIONS, *words],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=self._stderr,
                env={**os.environ, **askpass.environment} if askpass else None,
                start_new_session=self._is_detached,  # or it would ask in the terminal behind the window
            )
            assert self._process.stdin is not None
            assert self._process.stdout is not None
            self.session = Session(self._process.stdin, self._process.stdout)
            try:
                self._wait_for_login(askpass)
            except BaseException:
                self.close()
                raise

    def _wait_for_login(self, askpass: AskpassListener | None) -> None:
        while not self.session.has_begun.wait(POLL_S):
            if self.session.has_ended.is_set():
                raise SshError.about(self._host, self._why_it_failed())
            if askpass:
                report(Message("Connecting to {host}", host=self._host))
                askpass.ask_what_is_waiting()
            else:
                checkpoint()  # a progress bar would wipe out ssh's own question

    def _why_it_failed(self) -> Message:
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(_PATIENCE_S)
        self._stderr.seek(0)
        said = self._stderr.read().decode(errors="replace")
        if "subsystem request failed" in said:
            raise _NoSubsystemError
        if self._process.returncode == 255:  # ssh's own status; any other is that of the server's program
            template = next((advice for signs, advice in _ADVICE.items() if _has_any(said, signs)), _NO_CONNECTION)
        else:
            template, said = _SFTP_DID_NOT_START, f"{self.session.noise.decode(errors='replace')}\n{said}"
        return Message(template, host=self._destination, said=_last_lines(said))

    def close(self) -> None:
        if os.getpid() != self._owner:  # a forked worker has only a copy of the pipes
            return
        if self._is_detached and os.name == "posix" and self._process.poll() is None:
            os.killpg(self._process.pid, signal.SIGTERM)  # with it, a question that is still open
        self._process.terminate()  # unlike a kill, this lets it turn the terminal's echo back on
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(_PATIENCE_S)
        with suppress(OSError), self._stderr:
            assert self._process.stdin is not None
            self._process.stdin.close()


def _has_any(text: str, signs: str) -> bool:
    return any(sign in text for sign in signs.split("|"))


def _last_lines(text: str) -> str:
    lines = [line.strip().removeprefix("ssh: ").rstrip(".") for line in text.splitlines()]
    lines = [line for line in lines if line and not _NOT_A_CAUSE.match(line)]
    vague = 1 if lines and lines[-1].startswith("Connection closed") else 0  # a jump host's cause comes before it
    quoted = "; ".join(lines[-1 - 2 * vague :])[-_MOST_QUOTED:]
    return "".join(letter for letter in quoted if letter.isprintable()) or Message("it gave no reason")


_connections: dict[str, _Connection] = {}
_logging_in: defaultdict[str, threading.Lock] = defaultdict(threading.Lock)


@contextmanager
def session_with(host: str) -> Iterator[Session]:
    """The host's session. One that has ended, as when a laptop slept, is replaced."""
    connection = _live_connection(host) or _log_in(host)
    try:
        yield connection.session
    except SessionEndedError:
        connection.session.has_ended.set()
        cause = Message("the connection was lost. Try again; the files that had arrived are kept")
        raise SshError.about(host, cause) from None


def _live_connection(host: str) -> _Connection | None:
    connection = _connections.get(host)
    return None if connection is None or connection.session.has_ended.is_set() else connection


def _log_in(host: str) -> _Connection:
    if can_ask() and threading.current_thread() is threading.main_thread():  # it could not show a question meanwhile
        raise SshError.about(host, Message("the connection was lost; reload to connect again"))
    lock = _logging_in[host]
    while not lock.acquire(timeout=POLL_S):
        checkpoint()
    try:
        if connection := _live_connection(host):
            return connection
        if ended := _connections.pop(host, None):
            ended.close()
        try:
            _connections[host] = _Connection(host, has_subsystem=True)
        except _NoSubsystemError:
            _connections[host] = _Connection(host, has_subsystem=False)
        return _connections[host]
    finally:
        lock.release()


@atexit.register
def disconnect_all() -> None:
    while _connections:
        _connections.popitem()[1].close()
