"""Applies the user's word on which kernel starts an iteration or a layer."""

from collections import Counter
from dataclasses import replace
from difflib import get_close_matches
from functools import cache, reduce
from itertools import pairwise

import numpy as np

from viewer.core.analysis.structure.labels import Iteration, Labels, Tier
from viewer.core.analysis.structure.repeats.copies import LayerStack, is_stray
from viewer.core.analysis.structure.repeats.matching import best_prefix
from viewer.core.analysis.structure.repeats.sequence import BREAK, KernelSequence
from viewer.core.messages import Message
from viewer.core.model.arrays import NONE, Flags, distinct
from viewer.core.model.part import Part

_LONGEST_COMPARED = _MOST_SUGGESTED = 4_096


def kernels_named(part: Part, name: str) -> Flags:
    """The timed tasks that have this name or type."""
    tasks, traits = part.tasks, part.traits
    columns = tasks.name, tasks.op_type, traits.name, traits.operator
    return tasks.is_work & reduce(np.logical_or, (column.equals(name) for column in columns))


def no_such_kernel(part: Part, name: str) -> Message:
    """Why a name cannot start anything, with the one that may have been meant."""
    known = part.traits.operator.values[:_MOST_SUGGESTED] if part.kernels else ()
    close = [other for other in known if name.lower() in other.lower()] or get_close_matches(name, known, 1)
    if not close:
        return Message("no kernel has the name or type {name!r}", name=name)
    return Message(
        "no kernel has the name or type {name!r}; the closest is {other!r}", name=name, other=min(close, key=len)
    )


def corrected(part: Part, marked: Labels) -> Labels:
    """With the user's iterations in place of the marked ones, and without marked layers if the user gave others."""
    if part.starts.iteration and (is_start := kernels_named(part, part.starts.iteration)).any():
        marked = _with_iterations(part, marked, is_start)
    if part.starts.layer and kernels_named(part, part.starts.layer).any():
        unknown = Labels.none(len(part.tasks))
        marked = replace(marked, layer=unknown.layer, module=unknown.module, stacks=())
    return marked


def _with_iterations(part: Part, marked: Labels, is_start: Flags) -> Labels:
    """The last is cut short if it has fewer tasks than any other, by more than stray ones would explain."""
    tasks = part.tasks
    starts_ns = distinct(tasks.start_ns[is_start])
    iteration = np.where(tasks.is_work, np.searchsorted(starts_ns, tasks.start_ns, "right") - 1, NONE)
    counts = np.bincount(iteration[iteration >= 0])
    ends_whole = len(counts) == 1 or bool(counts[-1] >= 0.9 * counts[:-1].min())
    iterations = tuple(Iteration(place + 1, ends_whole or place < len(counts) - 1) for place in range(len(counts)))
    microbatch, inferred = np.zeros(len(tasks), np.int64), marked.inferred - {Tier.ITERATION}
    return replace(marked, iteration=iteration, iterations=iterations, microbatch=microbatch, inferred=inferred)


def stacks_starting_at(sequence: KernelSequence, starts: list[int], limits: list[int]) -> list[LayerStack]:
    """A layer runs to the next start. The last of a stack is as long as the others, and never passes a limit."""
    text = sequence.text
    limit_of = np.array([*limits, len(text)])[np.searchsorted(limits, starts, "right")].tolist()
    following = [*starts[1:], len(text) + 1]
    pieces = [text[start : min(stop, limit)] for start, stop, limit in zip(starts, following, limit_of, strict=True)]
    is_last = [stop >= limit or BREAK in piece for stop, limit, piece in zip(following, limit_of, pieces, strict=True)]
    counts = Counter(piece for piece, last in zip(pieces, is_last, strict=True) if not last)
    usual = sorted(counts, key=lambda piece: (-counts[piece], len(piece)))[:4]
    if not usual or counts[usual[0]] <= sum(is_last):  # no layer is like another of its stack
        usual = []

    @cache
    def size_if_last(piece: str, must_end: bool) -> int | None:
        """None if another layer follows at once, and 0 for what only starts like a layer, as a final norm does."""
        piece = piece.partition(BREAK)[0]
        others = [layer for layer in usual if len(layer) <= _LONGEST_COMPARED and (must_end or layer != piece)]
        layer = max(others, key=lambda layer: best_prefix(layer, piece).common / len(layer), default=piece)
        length, common = best_prefix(layer, piece)
        if must_end:
            return 0 if 2 * common < len(layer) else length if common == len(layer) else min(len(layer), len(piece))
        return length if length == common == len(layer) > 2 and not is_stray(sequence, piece[length:]) else None

    sizes = list(map(size_if_last, pieces, is_last))
    ends = [place + 1 for place, size in enumerate(sizes) if size is not None]
    stacks = []
    for first, stop in pairwise([0, *ends]):
        size = sizes[stop - 1] or 0
        if own := starts[first : stop - (not size)]:
            stacks.append(LayerStack(usual[0] if usual else pieces[0], own, starts[stop - 1] + size))
    return stacks
