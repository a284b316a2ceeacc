"""A profile's kernels as a string with one letter for each operator, so that Python's string search finds repeats."""

from __future__ import annotations

import sys
from dataclasses import dataclass

import numpy as np

from viewer.core.model.arrays import NONE, Flags, Ints, gather, number_rows, offsets_of, run_starts
from viewer.core.model.columns import Text
from viewer.core.model.part import Part
from viewer.core.model.tasks import Role
from viewer.core.model.traits import Family, Purpose, Trait

BREAK = "\0"
"""A letter that no repeat crosses."""

# A kernel's class is one letter too. It is a capital for a backward kernel.
MATMUL, NORM, ATTENTION, PREFILL, DECODE, SOFTMAX, ROUTING = "m", "n", "a", "p", "d", "x", "r"
CONVOLUTION = "c"
LOOKUP, SAMPLING, LOSS, FILL, OPTIMIZER, POINTWISE, UNKNOWN = "e", "s", "l", "f", "o", "w", "u"
ANY_ATTENTION = ATTENTION + PREFILL + DECODE
HEAVY = ANY_ATTENTION + MATMUL + ROUTING + CONVOLUTION

_BY_FAMILY: dict[str, str] = {
    Family.ATTENTION: ATTENTION, Family.MATMUL: MATMUL, Family.CONVOLUTION: CONVOLUTION,
    Family.NORMALISATION: NORM, Family.ELEMENTWISE: POINTWISE, Family.CONVERSION: POINTWISE,
}  # fmt: skip
_BY_PURPOSE: dict[int, str] = {
    Purpose.LOOKUP: LOOKUP, Purpose.SOFTMAX: SOFTMAX, Purpose.ROUTING: ROUTING, Purpose.PREFILL: PREFILL,
    Purpose.DECODE: DECODE, Purpose.SAMPLING: SAMPLING, Purpose.LOSS: LOSS, Purpose.FILL: FILL,
    Purpose.OPTIMIZER: OPTIMIZER,
}  # fmt: skip
_CONCURRENT_SHARE = 0.3


@dataclass(frozen=True, eq=False)
class KernelSequence:
    """The kernels that compute, in start order, less those of streams that run beside the busiest."""

    text: str
    task: Ints
    """By letter of the text, and NONE at a break."""
    busy_before_ns: Ints
    """The running sum of the kernels' times, with one more row for the whole."""
    idle_before_ns: Ints
    class_by_letter: str

    @staticmethod
    def of(part: Part, iteration: Ints) -> KernelSequence:
        """With a break wherever the tasks' `iteration` changes."""
        tasks, task = part.tasks, _main_kernels(part)
        operators = _operators(part)
        # A name such as a backward call's Cast says more than the operator that it ends in.
        operator = 2 * operators.ids[task] + part.traits.has(Trait.BACKWARD)[task]
        example = np.full(2 * len(operators.values), NONE)
        example[operator] = task
        letter = np.cumsum(example >= 0)[operator] % sys.maxunicode
        classes = BREAK + _classes(part, example[example >= 0])
        idle_ns = (tasks.start_ns[task] - np.roll(tasks.end_ns[task], 1)).clip(min=0)
        breaks = np.flatnonzero(run_starts(iteration[task]))[1:]
        text = np.insert(letter, breaks, 0).astype("<u4").tobytes().decode("utf-32-le", "surrogatepass")
        busy_ns = np.insert(tasks.busy_ns[task], breaks, 0)
        idle_ns = np.insert(idle_ns, breaks, 0)
        return KernelSequence(text, np.insert(task, breaks, NONE), offsets_of(busy_ns), idle_ns, classes)

    def __len__(self) -> int:
        return len(self.text)

    def classes(self, letters: str) -> str:
        return letters.translate(self.class_by_letter)

    def has(self, letters: str, wanted: str) -> bool:
        """Whether any of these kernels is of a wanted class, forward or backward."""
        classes = self.classes(letters).lower()
        return any(one in classes for one in wanted)

    def is_backward(self, letters: str) -> bool:
        classes = self.classes(letters)
        return classes != classes.lower()

    def time_ns(self, start: int, stop: int) -> int:
        return int(self.busy_before_ns[stop] - self.busy_before_ns[start])

    def share(self, kernel_count: int, time_ns: int) -> float:
        """How much of the sequence that is, by count or by time, whichever is more."""
        return max(kernel_count / len(self), time_ns / max(1, self.time_ns(0, len(self))))

    def places(self, part: Part) -> Ints:
        """Each task's place in the text. One that is not in it has that of the last kernel to start before it."""
        own = np.flatnonzero(self.task >= 0)
        before = np.searchsorted(part.tasks.start_ns[self.task[own]], part.tasks.start_ns, "right") - 1
        place = np.where(part.tasks.is_work, own[before.clip(min=0)], NONE)
        place[self.task[own]] = own
        return place

    def values(self, by_task: Ints) -> Ints:
        """A column of the tasks, by letter."""
        return gather(by_task, self.task, NONE)


def _operators(part: Part) -> Text:
    """A C++ template's arguments say what it does, except that a matmul's only say how it is tiled."""
    traits = part.traits
    is_template = traits.name.where(lambda name: "<" in name)
    if not is_template.any():
        return traits.operator
    is_template &= ~traits.family.equals(Family.MATMUL, Family.ATTENTION)
    return traits.operator.with_rows(is_template, traits.name.take(is_template))


def _main_kernels(part: Part) -> Ints:
    """Streams that take turns are all kept, since each piece of a replayed graph may have its own."""
    tasks = part.tasks
    order = tasks.start_order
    task: Ints = order[(tasks.is_work & (tasks.role == Role.COMPUTE))[order]]
    if part.kernels is None or not len(task) or not np.ptp(part.kernels.stream[task]):
        return task
    stream, firsts = number_rows(part.kernels.stream[task])
    counts = np.bincount(stream)
    is_busiest = stream == counts.argmax()
    start_ns, end_ns = tasks.start_ns[task], tasks.end_ns[task]
    concurrent = np.bincount(stream, _overlaps(start_ns, end_ns, is_busiest))
    operator = part.traits.operator.ids[task]
    has_one_operator = np.bincount(stream, operator != operator[firsts][stream]) == 0
    is_aside = (concurrent >= _CONCURRENT_SHARE * counts) | (has_one_operator & (counts < counts.max() / 2))
    is_kept: Flags = is_busiest | ~is_aside[stream]
    return task[is_kept]


def _overlaps(start_ns: Ints, end_ns: Ints, is_main: Flags) -> Flags:
    """Which kernels run while one of the main ones does."""
    last = np.searchsorted(start_ns[is_main], end_ns) - 1
    return np.logical_and(last >= 0, end_ns[is_main][last] > start_ns)


def _classes(part: Part, task: Ints) -> str:
    traits = part.traits
    family = traits.family.take(task)
    classes = np.array([ord(_BY_FAMILY.get(name, UNKNOWN)) for name in family.values], np.uint8)[family.ids]
    multiplies = np.isin(classes, [ord(MATMUL), ord(CONVOLUTION)])
    for purpose, letter in _BY_PURPOSE.items():
        classes[(traits.purpose[task] == purpose) & (~multiplies | (letter == ROUTING))] = ord(letter)
    is_backward = traits.has(Trait.BACKWARD)[task] & (classes != ord(OPTIMIZER))
    classes[is_backward] -= ord("a") - ord("A")
    return classes.tobytes().decode()
