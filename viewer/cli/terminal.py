"""Output for people: progress and warnings on stderr, tables on stdout."""

import os
import re
import sys
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager

from viewer.core.errors import NpuscopeError
from viewer.core.messages import _
from viewer.core.progress import Listener, Monitor

_QUIET_S = 0.3
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")


def hold_closed_streams() -> None:
    """Or the next file to be opened would take a closed one's number. Writing to a closed stdout still fails."""
    for name, access in (("stdin", os.O_RDONLY), ("stdout", os.O_RDONLY), ("stderr", os.O_WRONLY)):
        if getattr(sys, name) is None:
            descriptor = os.open(os.devnull, access)  # the lowest free number, which is the closed one
            os.set_inheritable(descriptor, True)
            setattr(sys, name, os.fdopen(descriptor, "r" if name == "stdin" else "w", encoding="utf-8"))


@contextmanager
def _writing_to_stdout() -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise NpuscopeError(f"standard output cannot be written ({error.strerror or error})") from error


def flush_stdout() -> None:
    with _writing_to_stdout():
        sys.stdout.flush()


def printable(text: str) -> str:
    """Text from a file must not steer the terminal, nor fail in its encoding."""
    encoding = sys.stdout.encoding or "utf-8"
    return _CONTROL.sub("\ufffd", text).encode(encoding, "replace").decode(encoding)


def say(text: str = "") -> None:
    with _writing_to_stdout():
        print(printable(text))


def warn(text: str) -> None:
    complain(_("note: {text}").format(text=_(text)))


def complain(text: str) -> None:
    """Print an error in one line, even if a file's name has several."""
    print("npuscope:", " ".join(printable(text).splitlines()), file=sys.stderr)


def print_json(text: str) -> None:
    with _writing_to_stdout():
        sys.stdout.flush()
        left = memoryview(text.encode())
        while left:  # an unbuffered stream takes what fits, and complains only at the next write
            left = left[sys.stdout.buffer.write(left) :]


def print_table(header: Sequence[str], rows: Iterable[Sequence[str]], right_aligned: Sequence[int] = ()) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    columns = (
        Column(title, justify="right" if place in right_aligned else "left", overflow="fold")
        for place, title in enumerate(header)
    )
    table = Table(*columns, box=box.SIMPLE_HEAD, show_header=any(header), show_edge=False, pad_edge=False)
    for row in rows:
        table.add_row(*(Text(printable(cell)) for cell in row))

    class RaisingConsole(Console):
        def on_broken_pipe(self) -> None:
            raise BrokenPipeError  # rich would exit with 1

    with _writing_to_stdout():
        RaisingConsole(width=None if sys.stdout.isatty() else 400).print(table)


@contextmanager
def showing_progress() -> Iterator[None]:
    """A bar that disappears afterwards, if stderr is a terminal.

    It waits a moment, so that quick work neither flickers nor imports rich, and workers are forked before its thread.
    """
    if not sys.stderr.isatty():
        yield
        return
    due, draw = time.monotonic() + _QUIET_S, None

    def show(activity: str, fraction: float | None) -> None:
        nonlocal draw
        if time.monotonic() >= due:
            draw = draw or shown.enter_context(_bar())
            draw(activity, fraction)

    with ExitStack() as shown, Monitor(show).watching():
        yield


@contextmanager
def _bar() -> Iterator[Listener]:
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

    columns = TextColumn("{task.description}", markup=False), BarColumn(), TimeElapsedColumn()
    with Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as progress:
        task = progress.add_task("", total=1)

        def draw(activity: str, fraction: float | None) -> None:
            progress.update(task, description=printable(_(activity)), completed=min(fraction or 0, 0.999))

        yield draw
