"""Gives each kernel of an iteration its phase, microbatch, layer and module."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass
from functools import cache
from itertools import pairwise

import numpy as np

from viewer.core.analysis.structure.labels import Phase
from viewer.core.analysis.structure.repeats.cutting import Stretch
from viewer.core.analysis.structure.repeats.matching import best_prefix
from viewer.core.analysis.structure.repeats.modules import (
    modules_after_layers,
    modules_before_layers,
    modules_in_layer,
)
from viewer.core.analysis.structure.repeats.passes import StackPasses
from viewer.core.analysis.structure.repeats.sequence import (
    OPTIMIZER,
    KernelSequence,
)
from viewer.core.analysis.structure.repeats.training import (
    GRADIENT,
    backward_without_layers,
    end_of_backward,
    start_of_backward,
    start_of_next_backward,
)
from viewer.core.model.arrays import NONE, Ints
from viewer.core.progress import checkpoint

_LONGEST_PROLOGUE = 1_024


@dataclass(frozen=True, eq=False)
class KernelLabels:
    """The inferred labels, with one row for each letter of the sequence."""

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
    return tuple(passes.sizes[letter] for letter in forward or dict.fromkeys(order[::-1]))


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
    """Writes one iteration at a time into columns that have a row for each letter of the sequence."""

    def __init__(self, sequence: KernelSequence, passes: StackPasses, usual_order: str) -> None:
        self._sequence, self._passes, self._usual_order = sequence, passes, usual_order
        self.columns = np.zeros((4, len(sequence)), np.int32)
        self._phase, self._microbatch, self._layer, self._module = self.columns
        self._phase[:] = self._layer[:] = NONE
        self._classes = sequence.classes(sequence.text)
        self._has_gradients = bool(GRADIENT.search(self._classes))
        self.has_work = self._has_gradients or bool(passes.stacks)
        self._forward_units = {unit for unit in {one.unit for one in passes.stacks} if not sequence.is_backward(unit)}
        self._in_layer = cache(self._modules_and_recomputed)

    def label(self, iteration: Stretch, stacks: range) -> None:
        passes, (start, stop, is_whole) = self._passes, iteration
        if not stacks:
            self._label_without_layers(start, stop)
            return
        order = passes.text[stacks.start : stacks.stop]
        numbers = _first_layers(passes, order) | ({} if is_whole else _first_layers(passes, self._usual_order))
        trains = self._has_gradients and (not is_whole or bool(GRADIENT.search(self._classes, start, stop)))
        # With no gradient named, one stack can only be a forward one, which matters once it has others to be told from.
        knows_phases = trains or (len(numbers) == 1 and (len(order) > 1 or OPTIMIZER in self._classes[start:stop]))
        prologue = self._sequence.text[start : passes.stacks[stacks[0]].start][-_LONGEST_PROLOGUE:]
        first_by_direction = {letter in passes.backward: letter for letter in reversed(order)}
        turns: Counter[str] = Counter()
        done, was_backward = start, False
        for place, letter in zip(stacks, order, strict=True):
            stack, is_backward = passes.stacks[place], letter in passes.backward
            cut = stack.start
            if letter == first_by_direction[is_backward]:  # a pass starts
                cut = done + (self._cut(done, stack.start, was_backward, is_backward, prologue) if turns else 0)
                self._label_ends(done, cut, is_head=not was_backward, is_backward=was_backward, trains=trains)
                self._label_ends(cut, stack.start, is_head=is_backward, is_backward=is_backward, trains=trains)
            following = passes.stacks[place + 1].start if place + 1 < stacks.stop else stop
            if knows_phases:
                self._phase[cut:following] = Phase.BACKWARD if is_backward else Phase.FORWARD
            self._microbatch[cut:following] = turns[letter]
            self._label_stack(place, numbers[letter], is_backward)
            turns[letter] += 1
            done, was_backward = stack.stop, is_backward
        self._label_rest(done, stop, was_backward, trains)

    def _cut(self, start: int, stop: int, was_backward: bool, is_backward: bool, prologue: str) -> int:
        """How many of the kernels between two passes are the first's."""
        if is_backward:
            return (start_of_next_backward if was_backward else start_of_backward)(self._classes[start:stop])
        return stop - start - best_prefix(prologue[::-1], self._sequence.text[start:stop][::-1]).length

    def _label_stack(self, place: int, first: int, is_backward: bool) -> None:
        passes = self._passes
        bounds, step = passes.stacks[place].bounds, -1 if is_backward else 1
        if not place and passes.starts_cut:
            first += step * (passes.sizes[passes.text[0]] - len(passes.stacks[0]))
        layers = [self._in_layer(self._sequence.text[start:stop], is_backward) for start, stop in pairwise(bounds)]
        numbers = np.arange(first, first + step * len(layers), step)
        self._layer[bounds[0] : bounds[-1]] = np.maximum(numbers, 0).repeat([len(one) for one, _count in layers])
        self._set_modules(bounds[0], b"".join([modules for modules, _count in layers]))
        for start, (_modules, recomputed) in zip(bounds, layers if is_backward else (), strict=False):
            if recomputed:
                self._phase[start : start + recomputed] = Phase.RECOMPUTE

    def _modules_and_recomputed(self, layer: str, is_backward: bool) -> tuple[bytes, int]:
        """Each kernel's module, and how many at the start of a backward layer run its forward layer again."""
        classes = self._sequence.classes(layer)
        if not is_backward:
            return modules_in_layer(classes.lower()), 0
        gradient = GRADIENT.search(classes)
        matches = (
            (unit, best_prefix(unit, layer[: gradient.start() if gradient else 0])) for unit in self._forward_units
        )
        count = max((match.length for unit, match in matches if 3 * match.common > 2 * len(unit)), default=0)
        return modules_in_layer(classes[:count]) + modules_in_layer(classes[count:][::-1].lower())[::-1], count

    def _label_rest(self, start: int, stop: int, after_backward: bool, trains: bool) -> None:
        """What follows an iteration's last stack."""
        classes = self._classes[start:stop]
        if trains and not after_backward:
            self._label_without_layers(start, stop)
            return
        end = start + (end_of_backward(classes) if after_backward else len(classes.partition(OPTIMIZER)[0]))
        self._label_ends(start, end, is_head=not after_backward, is_backward=after_backward, trains=trains)
        self._label_update(end, stop)

    def _label_without_layers(self, start: int, stop: int) -> None:
        if backward := backward_without_layers(self._classes[start:stop]):
            first, end = start + backward[0], start + backward[1]
            self._phase[start:first], self._phase[first:end] = Phase.FORWARD, Phase.BACKWARD
            self._label_update(end, stop)

    def _label_update(self, start: int, stop: int) -> None:
        """What follows the last gradient is the optimizer's if one is named there, and is otherwise unknown."""
        self._phase[start:stop] = Phase.OPTIMIZER if OPTIMIZER in self._classes[start:stop] else NONE
        self._microbatch[start:stop] = 0

    def _label_ends(self, start: int, stop: int, *, is_head: bool, is_backward: bool, trains: bool) -> None:
        """The modules above the last layer, or below the first. A backward pass runs through them in reverse."""
        step = -1 if is_backward else 1
        classes = self._classes[start:stop].lower()[::step]
        modules = modules_after_layers(classes, is_training=trains) if is_head else modules_before_layers(classes)
        self._set_modules(start, modules[::step])

    def _set_modules(self, start: int, modules: bytes) -> None:
        self._module[start : start + len(modules)] = np.frombuffer(modules, np.uint8)
