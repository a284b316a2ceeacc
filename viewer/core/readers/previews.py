"""Lets a reader offer what it has so far, to be shown while it reads the rest.

As with progress, whoever listens travels in the thread's context. With nobody listening, no preview is built.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass
from pathlib import Path

from viewer.core.messages import Message
from viewer.core.model.builder import finished
from viewer.core.model.notes import NoteLog
from viewer.core.model.part import Part
from viewer.core.progress import unreported
from viewer.core.readers.traits import with_traits


@dataclass(frozen=True)
class Loading:
    """What a preview lacks."""

    missing: str
    """A sentence: a `Message`, or marked with `N_`."""
    has_all_kernels: bool = False
    """What is to come adds no kernel, so tables of kernels are already true."""


PartsListener = Callable[[Sequence[Part], Loading], None]

_listener: ContextVar[PartsListener | None] = ContextVar("listener", default=None)


@contextmanager
def offered_to(listener: PartsListener) -> Iterator[None]:
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


def previews_are_wanted() -> bool:
    return _listener.get() is not None


def offer(build: Callable[[NoteLog], Sequence[Part]], loading: Loading) -> None:
    """Build a preview and hand it over. Its notes are dropped, as most would only say that the rest is missing."""
    if listener := _listener.get():
        with suppress(Exception), unreported():  # a piece may be unreadable although the whole is not
            listener([finished(with_traits(part)) for part in build(NoteLog())], loading)


def rest_of(file: Path) -> Loading:
    return Loading(Message("The rest of {file} is still loading.", file=file.name))
