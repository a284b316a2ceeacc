"""Gives each kernel of an iteration its phase, microbatch, layer and module."""

from __future__ import annotations

import re
from collections import Counter
from dataclasses import dataclass
from functools import cache
from itertools import pairwise

import numpy as np

from viewer.core.analysis.structure.labels import Phase
from viewer.core.analysis.structure.repeats.cutting import Stretch
from viewer.core.analysis.structure.repeats.matching import best_prefix
from viewer.core.analysis.structure.repeats.modules import (
    InferredModule,
    modules_after_layers,
    modules_before_layers,
    modules_in_layer,
)
from viewer.core.analysis.structure.repeats.passes import StackPasses
from viewer.core.analysis.structure.repeats.sequence import (
    FILL,
    LOOKUP,
    LOSS,
    MATMUL,
    OPTIMIZER,
    KernelSequence,
)
from viewer.core.model.arrays import NONE, Ints
from viewer.core.progress import checkpoint

_BACKWARD = re.compile("[A-Z]")
_LAST_BACKWARD = re.compile(".*[A-Z]", re.DOTALL)
_SECOND_MATMULS = re.compile(f"{MATMUL}[^{MATMUL}]{{3,}}(?={MATMUL})")
_LONGEST_PROLOGUE = 1_024


@dataclass(frozen=True, eq=False)
class KernelLabels:
    """The columns have one row for each letter of the sequence."""

    phase: Ints
    microbatch: Ints
    layer: Ints
    module: Ints
    stacks: tuple[int, ...]


def label_kernels(sequence: KernelSequence, passes: StackPasses, iterations: list[Stretch]) -> KernelLabels:
    starts = [stack.start for stack in passes.stacks]
    firsts = np.searchsorted(starts, [one.start for one in iterations]).tolist()
    stops = np.searchsorted(starts, [one.stop for one in iterations]).tolist()
    orders = Counter(passes.text[a:b] for a, b, one in zip(firsts, stops, iterations, strict=True) if one.is_whole)
    usual = max(filter(None, orders), key=orders.__getitem__, default=passes.text)
    labeller = _Labeller(sequence, passes, usual)
    done: dict[tuple[str, str], int] = {}
    for first, stop, iteration in zip(firsts, stops, iterations, strict=True) if labeller.has_work else ():
        key = sequence.text[iteration.start : iteration.stop], passes.text[first:stop]
        like = done.setdefault(key, iteration.start) if iteration.is_whole else iteration.start
        if like == iteration.start:
            checkpoint()
            labeller.label(iteration, range(first, stop))
        else:
            labeller.columns[:, iteration.start : iteration.stop] = labeller.columns[:, like : like + len(key[0])]
    phase, microbatch, layer, module = labeller.columns
    return KernelLabels(phase, microbatch, layer, module, _sizes(passes, usual))


def _sizes(passes: StackPasses, order: str) -> tuple[int, ...]:
    forward = [letter for letter in dict.fromkeys(order) if letter not in passes.backward]
    return tuple(passes.sizes[letter] for letter in forward or reversed(dict.fromkeys(order)))


def _first_layers(passes: StackPasses, order: str) -> dict[str, int]:
    """By stack: the number of the layer that runs first. Backward passes count down."""
    numbers, up, down = {}, 0, sum(_sizes(passes, order)) - 1
    for letter in dict.fromkeys(order):
        if letter in passes.backward:
            numbers[letter], down = down, down - passes.sizes[letter]
        else:
            numbers[letter], up = up, up + passes.sizes[letter]
    return numbers


class _Labeller:
    def __init__(self, sequence: KernelSequence, passes: StackPasses, usual_order: str) -> None:
        self._sequence, self._passes, self._usual_order = sequence, passes, usual_order
        self.columns = np.zeros((4, len(sequence)), np.int32)
        self._phase, self._microbatch, self._layer, self._module = self.columns
        self._phase[:] = self._layer[:] = NONE
        self._classes = sequence.classes(sequence.text)
        self._trains = bool(_BACKWARD.search(self._classes))
        self.has_work = self._trains or bool(passes.stacks)
        self._forward_units = {stack.unit for stack in passes.stacks}
        self._forward_units = {unit for unit in self._forward_units if not sequence.is_backward(unit)}
        self._in_layer = cache(self._modules_and_recomputed)

    def label(self, iteration: Stretch, stacks: range) -> None:
        passes, (start, stop, is_whole) = self._passes, iteration
        order = passes.text[stacks.start : stacks.stop]
        numbers = _first_layers(passes, order) | ({} if is_whole else _first_layers(passes, self._usual_order))
        is_training = self._trains and (not is_whole or bool(_BACKWARD.search(self._classes, start, stop)))
        if not stacks:
            if is_training:
                self._label_without_layers(start, stop)
            return
        first_of = {}
        turns: Counter[str] = Counter()
        done, previous = start, None
        for stack, letter in zip(stacks, order, strict=True):
            is_backward, bounds = letter in passes.backward, passes.stacks[stack]
            first_of.setdefault(is_backward, letter)
            gap = slice(done, bounds.start)
            if previous is None:
                cut = done
            elif letter == first_of[is_backward]:
                cut = self._cut_between(
                    gap, previous in passes.backward, is_backward, start, passes.stacks[stacks[0]].start
                )
                self._label_after(slice(done, cut), previous in passes.backward, is_training)
            else:
                cut = bounds.start  # between two stacks of one pass
            if letter == first_of[is_backward]:
                self._label_before(slice(cut, bounds.start), is_backward)
            if is_training:
                self._phase[cut:stop] = Phase.BACKWARD if is_backward else Phase.FORWARD
            self._microbatch[cut:stop] = turns[letter]
            self._label_stack(stack, numbers[letter], is_backward)
            turns[letter] += 1
            done, previous = bounds.stop, letter
        if not is_training:
            self._label_after(slice(done, stop), False, False)
            self._label_update(done, stop, done if OPTIMIZER in self._classes[done:stop] else stop, exactly=True)
        elif previous in passes.backward:
            end = self._end_of_backward(done, stop)
            self._label_after(slice(done, end), True, True)
            self._label_update(done, stop, end)
        else:
            self._label_without_layers(done, stop)

    def _label_stack(self, stack: int, first: int, is_backward: bool) -> None:
        passes = self._passes
        bounds, step = passes.stacks[stack].bounds, -1 if is_backward else 1
        if not stack and passes.starts_cut:
            first += step * (passes.sizes[passes.text[0]] - len(passes.stacks[0]))
        numbers = (first + step * np.arange(len(bounds) - 1)).clip(min=0)
        self._layer[bounds[0] : bounds[-1]] = np.repeat(numbers, np.diff(bounds))
        layers = [self._in_layer(self._sequence.text[start:stop], is_backward) for start, stop in pairwise(bounds)]
        self._set_modules(bounds[0], b"".join(modules for modules, _count in layers))
        for start, (_modules, recomputed) in zip(bounds, layers, strict=False):
            if recomputed:
                self._phase[start : start + recomputed] = Phase.RECOMPUTE

    def _modules_and_recomputed(self, layer: str, is_backward: bool) -> tuple[bytes, int]:
        """Each kernel's module, and how many at the start of a backward layer run its forward layer again."""
        classes = self._sequence.classes(layer)
        if not is_backward:
            return modules_in_layer(classes), 0
        gradient = _BACKWARD.search(classes)
        before = layer[: gradient.start()] if gradient else ""
        matches = ((unit, best_prefix(unit, before)) for unit in self._forward_units)
        count = max((match.length for unit, match in matches if 3 * match.common > 2 * len(unit)), default=0)
        return modules_in_layer(classes[:count]) + modules_in_layer(classes[count:][::-1].lower())[::-1], count

    def _cut_between(
        self, gap: slice, after_backward: bool, before_backward: bool, start: int, first_layer: int
    ) -> int:
        """Where one pass ends and the next begins. The iteration's own start shows how a forward pass does."""
        if before_backward and not after_backward:
            return self._start_of_backward(gap.start, gap.stop)
        if before_backward:
            lookup = self._classes.rfind(LOOKUP.upper(), gap.start, gap.stop)
            seed = self._classes.rfind(FILL, gap.start, gap.stop)
            return max(gap.start, lookup + 1, seed)
        text = self._sequence.text
        prologue = text[max(start, first_layer - _LONGEST_PROLOGUE) : first_layer]
        return int(gap.stop) - best_prefix(prologue[::-1], text[gap][::-1]).length

    def _start_of_backward(self, start: int, stop: int) -> int:
        """At the fill that makes the first gradient. The head's gradients are plain matmuls, so names come too late."""
        named = _BACKWARD.search(self._classes, start, stop)
        latest = named.start() if named else stop
        loss = self._classes.rfind(LOSS, start, latest)
        second = _SECOND_MATMULS.search(self._classes, start, latest) if loss < 0 else None
        latest = second.end() if second else latest
        seed = self._classes.rfind(FILL, max(start, loss, second.start() if second else start), latest)
        return seed if seed >= 0 else loss + 1 if loss >= 0 else latest

    def _end_of_backward(self, start: int, stop: int) -> int:
        update = self._classes.find(OPTIMIZER, start, stop)
        named = _LAST_BACKWARD.match(self._classes, start, update if update >= 0 else stop)
        end = named.end() if named else start
        return max(end, self._classes.rfind(MATMUL, end, update if update >= 0 else stop) + 1)

    def _label_without_layers(self, start: int, stop: int) -> None:
        if named := _BACKWARD.search(self._classes, start, stop):
            loss = self._classes.rfind(LOSS, start, named.start())
            first = self._start_of_backward(loss, stop) if loss >= 0 else named.start()
            end = self._end_of_backward(named.start(), stop)
            self._phase[start:first], self._phase[first:end] = Phase.FORWARD, Phase.BACKWARD
            self._label_update(end, stop, end)

    def _label_update(self, start: int, stop: int, end_of_passes: int, *, exactly: bool = False) -> None:
        """What follows the last gradient is the optimizer's if one is named there, and is otherwise unknown."""
        update = self._classes.find(OPTIMIZER, start, stop)
        rest = slice(update if exactly and update >= 0 else end_of_passes, stop)
        self._phase[rest] = Phase.OPTIMIZER if update >= 0 else NONE
        self._microbatch[rest], self._module[rest] = 0, InferredModule.NONE

    def _label_before(self, gap: slice, is_backward: bool) -> None:
        classes = self._classes[gap].lower()
        if is_backward:
            self._set_modules(gap.start, modules_after_layers(classes[::-1], is_training=True)[::-1])
        else:
            self._set_modules(gap.start, modules_before_layers(classes))

    def _label_after(self, gap: slice, is_backward: bool, is_training: bool) -> None:
        classes = self._classes[gap].lower()
        if is_backward:
            self._set_modules(gap.start, modules_before_layers(classes[::-1])[::-1])
        else:
            self._set_modules(gap.start, modules_after_layers(classes, is_training=is_training))

    def _set_modules(self, start: int, modules: bytes) -> None:
        self._module[start : start + len(modules)] = np.frombuffer(modules, np.uint8)
