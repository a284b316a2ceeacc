"""What limits a task, in a few plain words: its class, and the pipe where counters name one."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from viewer.core.analysis.arrow import number_by_first_use
from viewer.core.analysis.kernels.bounds import Bound, Bounds
from viewer.core.analysis.kernels.limiters import Limit, LimitedTasks, Limiters
from viewer.core.messages import Message, Term
from viewer.core.model.arrays import Ints
from viewer.core.model.columns import Text


class PipeWords(NamedTuple):
    name: str
    bound: Bound
    """That of the tasks which it limits. Scalar work belongs to none."""
    job: Message
    """In a word or two."""
    work: Message
    """In a phrase."""


PIPE_WORDS = {
    "mac": PipeWords("MAC", Bound.MMA, Message("arithmetic"), Message("the cube's arithmetic")),
    "vec": PipeWords("VEC", Bound.GP, Message("arithmetic"), Message("vector arithmetic")),
    "mte1": PipeWords("MTE1", Bound.MMA, Message("feeding"), Message("moves from L1 to L0")),
    "mte2": PipeWords("MTE2", Bound.MEMORY, Message("loads"), Message("loads from device memory")),
    "mte3": PipeWords("MTE3", Bound.MEMORY, Message("stores"), Message("stores to device memory")),
    "fixpipe": PipeWords("FixPipe", Bound.MEMORY, Message("results"), Message("moves of the cube's results")),
    "scalar": PipeWords("Scalar", Bound.UNKNOWN, Message("control code"), Message("control and addressing")),
}
_CLASSES = {
    Bound.MEMORY: Term("Memory", "as a bound"),
    Bound.COMMUNICATION: Message("Communication"),
    Bound.MMA: Message("Cube"),
    Bound.GP: Message("Vector"),
}


def bare_pipe(pipe: str) -> str:
    """Without its side of the core: `mte2` for `aic mte2`."""
    return pipe.rpartition(" ")[2]


def limit_in_words(limited: LimitedTasks) -> Message:
    """Such as `Memory: loads (MTE2)`. The class is the full pipe's, even where the coarser bound has another."""
    if limited.limit is Limit.LATENCY:
        return Message("Latency: no pipe is full")
    full = [words for pipe, words in PIPE_WORDS.items() if pipe in map(bare_pipe, limited.pipes)]
    first, last = (_CLASSES.get(words.bound, Message("Scalar")) for words in (full[0], full[-1]))
    if first != last:
        return Message("{one} and {other}: both full", one=first, other=last)
    if len(full) > 1:
        return Message("{bound}: {one} and {other}", bound=first, one=full[0].job, other=full[1].job)
    if full[0].bound is Bound.UNKNOWN:
        return Message("{bound}: {job}", bound=first, job=full[0].job)
    return Message("{bound}: {job} ({pipe})", bound=first, job=full[0].job, pipe=full[0].name)


def merged_by_words(breakdown: Sequence[LimitedTasks]) -> list[LimitedTasks]:
    """With those that read alike as one, such as MTE2 on the cube's side and on the vector's. Most time first."""
    merged: dict[str, LimitedTasks] = {}
    for limited in breakdown:
        if (first := merged.setdefault(words := limit_in_words(limited), limited)) is not limited:
            tasks = np.sort(np.concatenate([first.tasks, limited.tasks]))
            time_ns = first.time_ns + limited.time_ns
            ratio = (first.ratio * first.time_ns + limited.ratio * limited.time_ns) / max(1, time_ns)
            merged[words] = replace(first, tasks=tasks, time_ns=time_ns, ratio=ratio)
    return sorted(merged.values(), key=lambda limited: -limited.time_ns)


def limits_in_words(bounds: Bounds, limiters: Limiters | None, tasks: Ints) -> Text:
    """For each task: by its pipe counters, or else its bound alone, or else nothing. The strings are `Message`s."""

    def words(task: int) -> str:
        if limiters and limiters.limit[task] != Limit.UNKNOWN:
            return limit_in_words(limiters.of_task(task))
        if (name := _CLASSES.get(Bound(bounds.bound[task]))) is None:
            return ""
        return Message("{bound} (estimated)", bound=name) if bounds.components.is_estimate[task] else name

    keys = [bounds.bound, bounds.components.is_estimate.view(np.int8)]
    keys += [limiters.limit, limiters.busiest.ids, limiters.second.ids] if limiters else []
    alike, firsts = number_by_first_use(*(key[tasks].astype(np.int64) for key in keys))
    return Text.of(map(words, tasks[firsts].tolist())).take(alike)
