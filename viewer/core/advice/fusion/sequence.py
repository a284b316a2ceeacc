"""A profile's kernels in the order of their streams, in which chains are looked for."""

from __future__ import annotations

import re
from dataclasses import dataclass
from functools import cached_property
from math import prod
from string import ascii_letters

import numpy as np

from viewer.core.advice.rule import OTHER_KIND, AdviceContext, needed
from viewer.core.analysis.kernels.operands import operands_of
from viewer.core.analysis.structure.labels import Labels, Phase
from viewer.core.model.arrays import NEVER, Flags, Ints, ranges, run_offsets, run_starts
from viewer.core.model.columns import Ragged, Text
from viewer.core.model.part import Part
from viewer.core.model.tasks import Role
from viewer.core.model.traits import Engine, Family, Primitive, Trait
from viewer.core.progress import blocks

LONGEST_LAUNCH_NS = 500_000
"""A longer gap before a kernel is a wait for something else, and stays when the kernel goes."""
_LETTERS = dict(zip(Primitive, ascii_letters, strict=False))
_OTHER, _MOST_INPUTS = "_", 3


@dataclass(frozen=True, eq=False)
class StreamOrder:
    """One row per kernel that computes, by stream and start. A chain is a list of these rows."""

    part: Part
    labels: Labels
    task: Ints

    @staticmethod
    def of(context: AdviceContext) -> StreamOrder:
        part, structure = context.part, context.analyses.structure
        kernels = needed(None if part.capture.is_simulated else part.kernels, OTHER_KIND)
        computes = part.tasks.is_work & (part.tasks.role == Role.COMPUTE) & ~part.traits.has(Trait.SETS_MEMORY)
        task = np.flatnonzero(computes)
        needed(len(task), OTHER_KIND)
        task = task[np.lexsort((part.tasks.start_ns[task], kernels.stream[task]))]
        return StreamOrder(part, Labels.none(len(part.tasks)) if structure is None else structure.labels, task)

    def __len__(self) -> int:
        return len(self.task)

    @cached_property
    def time_ns(self) -> Ints:
        return self.part.tasks.busy_ns[self.task]

    @cached_property
    def layer(self) -> Ints:
        return self.labels.layer[self.task]

    @cached_property
    def phase(self) -> Ints:
        return self.labels.phase[self.task]

    @cached_property
    def is_training(self) -> bool:
        return bool((self.phase == Phase.BACKWARD).any() or self.part.traits.has(Trait.BACKWARD).any())

    @cached_property
    def operation(self) -> Text:
        """A kernel on the device's CPU has none: other advice is about those."""
        traits = self.part.traits
        operation = traits.operation.replaced(traits.family.equals(Family.MATMUL), Primitive.MATMUL.value)
        return operation.replaced(traits.runs_on(Engine.CPU), "").take(self.task)

    def does(self, *operations: Primitive) -> Flags:
        return self.operation.equals(*operations)

    @cached_property
    def starts_iteration(self) -> Flags:
        """Which kernels are their stream's first in an iteration."""
        assert self.part.kernels
        return run_starts(self.part.kernels.stream[self.task], self.labels.iteration[self.task])

    @cached_property
    def is_cut(self) -> Flags:
        """Which kernels cannot be fused with the one before: it is on another stream, or a collective is between."""
        tasks, kernels = self.part.tasks, self.part.kernels
        assert kernels
        collectives = np.flatnonzero(tasks.is_work & (tasks.role == Role.COMMUNICATION))
        collectives = collectives[np.argsort(tasks.start_ns[collectives], kind="stable")]
        following = np.searchsorted(tasks.start_ns[collectives], np.roll(tasks.end_ns[self.task], 1))
        waits = np.append(tasks.end_ns[collectives], NEVER)[following] <= tasks.start_ns[self.task]
        is_cut: Flags = run_starts(kernels.stream[self.task]) | waits
        return is_cut

    @cached_property
    def input_sizes(self) -> Ints:
        """The elements of each kernel's first few inputs. A scalar has none, and so has what is not recorded."""
        assert self.part.kernels
        return _sizes(self.part.kernels.input_shapes.take(self.task))

    @cached_property
    def output_size(self) -> Ints:
        assert self.part.kernels
        return _sizes(self.part.kernels.output_shapes.take(self.task))[:, 0]

    @property
    def sizes(self) -> Ints:
        return np.column_stack([self.input_sizes, self.output_size])

    @cached_property
    def gap_ns(self) -> Ints:
        """The time since the kernel before, where that is short enough to be its launch."""
        gap_ns = self.part.tasks.start_ns[self.task] - np.roll(self.part.tasks.end_ns[self.task], 1)
        return np.where((gap_ns > 0) & (gap_ns <= LONGEST_LAUNCH_NS), gap_ns, 0)

    @cached_property
    def may_read_previous(self) -> Flags:
        """A profile names no tensors, so only sizes can rule out that a kernel reads what the one before wrote."""
        written = np.roll(self.output_size, 1)
        fits = (self.input_sizes == written[:, None]).any(axis=1)
        may_read: Flags = fits | ((written == 0) & (self.output_size == 0))
        return may_read

    def matches(self, pattern: str) -> Ragged:
        """The chains that fit a regular expression whose words are operations, such as `cast? (mul | div)`."""
        letters = re.sub(r"[a-z_]+", lambda word: _LETTERS[Primitive(word[0])], pattern)
        spans = [match.span() for match in re.finditer(letters, self._spelled, re.VERBOSE)]
        first, end = np.array(spans, np.int64).reshape(-1, 2).T
        cuts = np.cumsum(self.is_cut)
        is_whole = cuts[first] == cuts[end - 1]
        first, counts = first[is_whole], (end - first)[is_whole]
        return Ragged.grouped(np.repeat(np.arange(len(first)), counts), ranges(first, counts), len(first))

    def runs(self, among: Flags, begins: Flags) -> Ragged:
        """The longest chains of neighbours among these kernels. One that `begins` is always a chain's first."""
        rows = np.flatnonzero(among)
        chain = np.cumsum(begins | run_starts(among))[rows]
        counts = np.diff(run_offsets(chain)) if len(rows) else rows
        return Ragged.grouped(np.repeat(np.arange(len(counts)), counts), rows, len(counts))

    @cached_property
    def _spelled(self) -> str:
        letters = [ord(_LETTERS[Primitive(name)] if name else _OTHER) for name in self.operation.values]
        return np.array(letters, np.uint8)[self.operation.ids].tobytes().decode()


def _sizes(shapes: Text) -> Ints:
    shapes = shapes.compact()
    sizes = np.zeros((len(shapes.values), _MOST_INPUTS), np.int64)
    for block in blocks(len(sizes)):
        for row in block:
            for place, operand in enumerate(operands_of(shapes.values[row], "", "")[:_MOST_INPUTS]):
                sizes[row, place] = min(prod(operand.shape), NEVER >> 8) if operand.shape else 0
    return sizes[shapes.ids]
