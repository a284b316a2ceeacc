"""Brings what `ssh` asks, such as a password, to a window.

`ssh` runs its askpass program for each question. That is npuscope again, which `relay`s the question to the
npuscope that started `ssh`, and prints the answer.
"""

import os
import queue
import secrets
import shutil
import sys
import sysconfig
import threading
from contextlib import suppress
from multiprocessing import AuthenticationError
from multiprocessing.connection import Client, Connection, Listener
from pathlib import Path

from viewer.core.storage.ssh.questions import QuestionKind, SshQuestion, ask

RELAY_VARIABLE = "NPUSCOPE_ASKPASS"


class AskpassListener:
    """Takes the questions of one `ssh`, which must be started with `environment`."""

    def __init__(self, host: str) -> None:
        key = secrets.token_hex()
        self._host, self._listener = host, Listener(authkey=key.encode())
        self._callers: queue.SimpleQueue[Connection] = queue.SimpleQueue()
        self._is_closing = False
        places = sysconfig.get_path("scripts"), str(Path(sys.argv[0]).absolute().parent), *os.get_exec_path()
        self.environment = {
            RELAY_VARIABLE: f"{key} {self._listener.address}",
            "SSH_ASKPASS": shutil.which("npuscope", path=os.pathsep.join(places)) or "npuscope",
            "SSH_ASKPASS_REQUIRE": "force",
            "DISPLAY": os.environ.get("DISPLAY") or "none",  # before OpenSSH 8.4, it asks only if this is set
        }
        self._thread = threading.Thread(target=self._listen, daemon=True)
        self._thread.start()

    def _listen(self) -> None:
        while not self._is_closing:
            with suppress(OSError, EOFError, AuthenticationError):
                self._callers.put(self._listener.accept())

    def ask_what_is_waiting(self) -> None:
        if self._callers.empty():
            return
        # Left open if the user declines: ssh would take a failing askpass for an empty password, and send it.
        caller = self._caller = self._callers.get()
        with suppress(OSError, EOFError):  # ssh has stopped waiting
            hint, text = (caller.recv_bytes().decode(errors="replace") for _ in range(2))
            answer = ask(SshQuestion(self._host, _kind_of(hint, text), text.strip()), is_withdrawn=caller.poll)
            caller.send_bytes(answer.encode())

    def close(self) -> None:
        self._is_closing = True
        Client(self._listener.address).close()  # only a caller wakes a listener
        self._thread.join()
        self._listener.close()


def _kind_of(hint: str, text: str) -> QuestionKind:
    if hint == "none":
        return QuestionKind.NOTICE
    is_about_a_host_key = "(yes/no" in text  # it comes with no hint
    return QuestionKind.YES_OR_NO if hint == "confirm" or is_about_a_host_key else QuestionKind.SECRET


def relay(question: str) -> int:
    """The askpass program. Its exit status says whether there was an answer."""
    key, address = os.environ[RELAY_VARIABLE].split(" ", 1)
    try:
        with Client(address, authkey=key.encode()) as window:
            window.send_bytes(os.environ.get("SSH_ASKPASS_PROMPT", "").encode())
            window.send_bytes(os.fsencode(question))
            sys.stdout.buffer.write(window.recv_bytes() + b"\n")
    except (OSError, EOFError):
        return 1
    return 0
