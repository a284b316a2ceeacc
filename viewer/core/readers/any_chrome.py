"""Chrome traces that stand by themselves. Metadata may come last, so the producer is known only after reading."""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from viewer.core.errors import InputError, all_causes
from viewer.core.messages import N_
from viewer.core.model.notes import NoteLog
from viewer.core.readers import tensorcast
from viewer.core.readers.chrome import plain
from viewer.core.readers.chrome.stream import looks_like_trace
from viewer.core.readers.chrome.timeline import ChromeTimeline, read_timeline
from viewer.core.readers.files import tail
from viewer.core.readers.grouping import rank_in_words
from viewer.core.readers.kineto import run as kineto
from viewer.core.readers.msprof import run as msprof
from viewer.core.readers.msprof_op import simulator
from viewer.core.readers.plan import Contents, PartPlan, ReadOptions
from viewer.core.readers.reader import ClaimedFiles, Entry, Reader

PRODUCERS: tuple[Callable[[ChromeTimeline, NoteLog], Contents | None], ...] = (
    tensorcast.interpret,
    simulator.interpret,
    msprof.interpret,
    kineto.interpret,
)
"""Each returns None for a trace that is not its own."""
_KINETO_OPENING = re.compile(r'\s*\{\s*"schemaVersion"\s*:\s*\d+\s*,\s*"deviceProperties"')
"""A large job's metadata may fill the head, and put the events beyond it."""
_STATED_RANK = re.compile(r'"distributedInfo"\s*:\s*\{[^{}]*?"rank"\s*:\s*"?(\d{1,9})')


class _TraceFile(NamedTuple):
    rank: int | None


def _role_by_content(file: Entry) -> _TraceFile | None:
    if not (looks_like_trace(file.head) or _KINETO_OPENING.match(file.head)):
        return None
    # Kineto may state the rank after the events.
    stated = _STATED_RANK.search(file.head) or _STATED_RANK.search(tail(file.path).decode("latin-1"))
    ranks = (int(stated[1]) if stated else None, rank_in_words(file.name), rank_in_words(file.folder.name))
    return _TraceFile(next((rank for rank in ranks if rank is not None), None))


def _plans_in(claimed: ClaimedFiles[_TraceFile]) -> list[PartPlan]:
    """A rank counts only among others, and not those of an `old/` folder further down."""
    by_depth: dict[int, dict[Path, int | None]] = {}
    for folder, roles in claimed.roles.items():
        for name, role in roles.items():
            by_depth.setdefault(claimed.depth_of(folder, name), {})[folder / name] = role.rank
    plans = []
    for ranks in by_depth.values():
        is_job = len(set(ranks.values()) - {None}) > 1
        plans += [_plan(path, rank if is_job else None) for path, rank in ranks.items()]
    return plans


def _plan_around(file: Entry) -> PartPlan | None:
    # `traceEvents` may lie beyond the head, so any JSON that no other reader wanted is worth a try.
    return _plan(file.path, None) if file.head.lstrip().startswith(("[", "{")) else None


def _plan(path: Path, rank: int | None) -> PartPlan:
    name = "main" if rank is None else f"rank{rank}"
    return PartPlan(name, path, (path,), partial(_read, path, rank), rank=rank, is_name_known=rank is not None)


def _read(path: Path, rank: int | None, _: ReadOptions, notes: NoteLog) -> Contents:
    timeline = read_timeline([path], notes, preview=lambda first, notes: _interpreted(first, rank, notes).parts)
    if not len(timeline.slices) and not timeline.counters:
        causes = [note.what for note in notes.notes][:1]
        raise InputError(path, all_causes(N_("it holds no slices or counters of a Chrome trace"), *causes))
    return _interpreted(timeline, rank, notes)


def _interpreted(timeline: ChromeTimeline, rank: int | None, notes: NoteLog) -> Contents:
    known = next(filter(None, (interpret(timeline, notes) for interpret in PRODUCERS)), None)
    format_name, parts = known or plain.interpret(timeline, notes)
    if rank is not None:
        parts = [replace(part, name=f"rank{rank}-{part.name}" if len(parts) > 1 else f"rank{rank}") for part in parts]
    return Contents(format_name, parts)


READER = Reader(N_("Chrome trace"), _plan_around, role_by_content=_role_by_content, plans_in=_plans_in)
