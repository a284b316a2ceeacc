"""What a reader answers when it recognises a path."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from viewer.core.model.notes import Note, NoteLog
from viewer.core.model.trace import Part


@dataclass(frozen=True)
class Options:
    ticks_per_us: float | None = None
    """The clock rate of raw timings whose files do not reveal it."""


class Contents(NamedTuple):
    format: str
    parts: Sequence[Part]


@dataclass(frozen=True)
class Plan:
    files: tuple[Path, ...]
    """Every file that `read` depends on. The cache is keyed on them."""
    read: Callable[[Options, NoteLog], Contents]
    notes: tuple[Note, ...] = ()
    """On the files that were passed over."""
