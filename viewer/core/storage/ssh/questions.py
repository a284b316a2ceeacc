"""What connecting must ask the user. A window offers to do the asking; without one, `ssh` asks in the terminal."""

import sys
from collections.abc import Callable
from concurrent.futures import Future, wait
from dataclasses import dataclass, field
from enum import Enum, auto

from viewer.core.errors import NpuscopeError
from viewer.core.messages import N_, Message, _
from viewer.core.progress import Cancelled, checkpoint
from viewer.core.storage.ssh.address import Address

POLL_S = 0.05


class QuestionKind(Enum):
    MAY_CONNECT = auto()
    """To a host that a file names, and the user has not."""
    SECRET = auto()
    YES_OR_NO = auto()
    NOTICE = auto()
    """It needs no answer, as when a security key wants a touch."""


@dataclass(frozen=True, eq=False)
class SshQuestion:
    host: str
    kind: QuestionKind
    text: str
    """The server may have chosen it."""
    answer: Future[str | None] = field(default_factory=Future)
    """None declines. It is cancelled once nobody waits for it."""


_show: Callable[[SshQuestion], None] | None = None


def ask_with(show: Callable[[SshQuestion], None] | None) -> None:
    """`show` is called on the thread that connects, and must return at once."""
    global _show
    _show = show


def can_ask() -> bool:
    return _show is not None


def ask(question: SshQuestion, is_withdrawn: Callable[[], bool] = lambda: False) -> str:
    """Wait for the answer. Declining cancels the work."""
    assert _show is not None
    _show(question)
    try:
        while not wait([question.answer], POLL_S).done:
            checkpoint()
            if is_withdrawn():
                return ""
    finally:
        question.answer.cancel()
    if (answer := question.answer.result()) is None:
        raise Cancelled
    return answer


def ask_to_connect(address: Address) -> None:
    """For an address that a saved view names. It returns only if the user agrees."""
    text = Message("This view shows {address}, which is on another machine.", address=address)
    if can_ask():
        ask(SshQuestion(address.host, QuestionKind.MAY_CONNECT, text))
        return
    if sys.stdin and sys.stdin.isatty() and sys.stderr.isatty():
        print(_(text), _("Connect to it? [y/N]"), end=" ", file=sys.stderr, flush=True)
        if sys.stdin.readline().strip().lower() in ("y", "yes"):
            return
    refusal = N_("{address}: a saved view connects nowhere unless you agree, in the window or in a terminal")
    raise NpuscopeError(Message(refusal, address=address))
