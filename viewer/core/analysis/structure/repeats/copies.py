"""Finds the runs of a layer's copies, in spite of stray kernels and of layers that differ a little."""

from __future__ import annotations

import re
from dataclasses import dataclass
from functools import cache, partial
from itertools import pairwise

from viewer.core.analysis.structure.repeats.matching import best_prefix, repeated_at_start
from viewer.core.analysis.structure.repeats.sequence import BREAK, FILL, LOOKUP, POINTWISE, SAMPLING, KernelSequence
from viewer.core.model.arrays import Ints
from viewer.core.progress import checkpoint

Copy = tuple[int, int, int]
"""Its start, its stop, and how many kernels were added, lost or changed."""
_MOST_STRAYS = 2


@dataclass(eq=False)
class LayerStack:
    """Layers that follow one another."""

    unit: str
    """The kernels of a usual layer. Stacks of one kind have the same."""
    starts: list[int]
    stop: int
    edits: int = 0

    def __len__(self) -> int:
        return len(self.starts)

    @property
    def start(self) -> int:
        return self.starts[0]

    @property
    def bounds(self) -> list[int]:
        return [*self.starts, self.stop]

    def joined(self, later: LayerStack) -> LayerStack:
        unit = self.unit if len(self) >= len(later) else later.unit
        return LayerStack(unit, self.starts + later.starts, later.stop, self.edits + later.edits)


def stacks_of(sequence: KernelSequence, layers: list[str], text: str) -> list[LayerStack]:
    """The runs of two or more of these kinds of layer."""
    unit = max(layers, key=layers.count)
    joins = cache(partial(is_stray, sequence))
    runs: list[list[Copy]] = []
    for copy in _copies(sequence, sorted(set(layers), key=lambda layer: (-len(layer), layer)), text):
        stop = runs[-1][-1][1] if runs else -1
        if runs and (stop == copy[0] or (copy[0] - stop <= len(unit) and joins(text[stop : copy[0]]))):
            runs[-1].append(copy)
        else:
            runs.append([copy])
    starts_longer = cache(partial(_starts_a_longer_layer, sequence, layers))
    stacks = []
    for one in (one for run in runs if len(run) > 1 for one in _passes(sequence, run, unit, text)):
        start, stop = one[-1][:2]
        if len(one) > 2 and starts_longer(text[start : start + 6 * (stop - start)], stop - start):
            one.pop()
        if len(one) > 1:
            stacks.append(LayerStack(unit, [copy[0] for copy in one], one[-1][1], _edits(one)))
    return stacks


def stack_times_ns(sequence: KernelSequence, stacks: list[LayerStack]) -> Ints:
    before_ns = sequence.busy_before_ns
    return before_ns[[stack.stop for stack in stacks]] - before_ns[[stack.starts[0] for stack in stacks]]


def _edits(run: list[Copy]) -> int:
    """Within the copies, and between them."""
    return run[-1][1] - run[0][0] - sum([stop - start - edits for start, stop, edits in run])


def is_stray(sequence: KernelSequence, between: str) -> bool:
    """Whether these kernels between two layers leave them in one stack."""
    if BREAK in between or sequence.has(between, LOOKUP):
        return False
    others = [one for one in sequence.classes(between) if one not in (POINTWISE, FILL)]
    return len(between) <= 1 or not others


def _passes(sequence: KernelSequence, run: list[Copy], unit: str, text: str) -> list[list[Copy]]:
    """The run, cut where it holds what also leads into it or follows it: there the model starts again."""
    start, stop = run[0][0], run[-1][1]
    cuts = [0]
    for place in range(1, len(run)):
        if run[place - 1][1] < run[place][0]:
            between = text[run[place - 1][1] : run[place][0]]
            before = text[max(0, start - len(between)) : start].rjust(len(between), BREAK)
            after = text[stop : stop + len(between)]
            ends = {after[:length] + before[length:] for length in range(len(between) + 1)}
            if between in ends and between not in unit and sequence.classes(between).strip(POINTWISE):
                cuts.append(place)
    if len(cuts) == 1:
        return [run]
    return [run[first:last] for first, last in pairwise([*cuts, len(run)])]


def _starts_a_longer_layer(sequence: KernelSequence, layers: list[str], text: str, size: int) -> bool:
    """Whether the copy at the text's start is only the start of a longer kind of layer, such as a decoder's."""
    longer = repeated_at_start(text, size + 1, 3 * size)
    return _is_another_layer(sequence, longer) and longer not in layers


def _is_another_layer(sequence: KernelSequence, repeat: str) -> bool:
    """One that samples a token is a whole pass, such as a draft model's."""
    return len(set(repeat)) > 2 and BREAK not in repeat and not sequence.has(repeat, SAMPLING)


def _copies(sequence: KernelSequence, layers: list[str], text: str) -> list[Copy]:
    """The exact copies, and the inexact ones that lead on from those."""
    mirrored = [layer[::-1] for layer in layers]

    @cache
    def in_gap(gap: str, follows_copy: bool, precedes_copy: bool) -> list[Copy]:
        checkpoint()
        after = _inexact_copies(sequence, layers, gap) if follows_copy else []
        rest = gap[after[-1][1] :] if after else gap
        before = _inexact_copies(sequence, mirrored, rest[::-1]) if precedes_copy else []
        return after + [(len(gap) - stop, len(gap) - start, edits) for start, stop, edits in reversed(before)]

    copies: list[Copy] = []
    done = 0
    for match in re.finditer("|".join(map(re.escape, layers)), text):
        start, stop = match.span()
        if start > done:
            copies += [(done + a, done + b, edits) for a, b, edits in in_gap(text[done:start], done > 0, True)]
        copies.append((start, stop, 0))
        done = stop
    return copies + [(done + a, done + b, edits) for a, b, edits in in_gap(text[done:], done > 0, False)]


def _inexact_copies(sequence: KernelSequence, layers: list[str], text: str) -> list[Copy]:
    """Those that the text starts with."""
    copies: list[Copy] = []
    done, size = 0, len(layers[0])
    while len(window := text[done : done + 6 * size].partition(BREAK)[0]) >= 3:
        found = [copy for layer in layers if (copy := _inexact_copy(sequence, layer, window))]
        if not found:
            break
        start, stop, edits = min(found, key=lambda copy: copy[2])
        repeats = (repeated_at_start(window[at:], size // 2 + 1, 3 * size) for at in {0, start})
        if any(_is_another_layer(sequence, repeat) for repeat in repeats):
            break
        copies.append((done + start, done + stop, edits))
        done += stop
        checkpoint()
    return copies


def _inexact_copy(sequence: KernelSequence, layer: str, text: str) -> Copy | None:
    stop, common = best_prefix(layer, text)
    if common < 3 or 3 * common <= 2 * len(layer):
        return None
    length, common = best_prefix(layer[::-1], text[:stop][::-1])
    start = stop - length
    if start > _MOST_STRAYS + len(layer) // 4 or 3 * common <= 2 * len(layer):
        return None
    if sequence.has("".join(set(text[start:stop]) - set(layer)), LOOKUP) and stop - start > common + 1:
        return None  # the model starts again within it
    classes = sequence.classes
    if start and text[start] != layer[0] and classes(text[start - 1]) == classes(layer[0]):
        start -= 1  # its first kernel has another name
    following = text[stop : stop + 1]
    if text[stop - 1] != layer[-1] and following != layer[0] and classes(following) == classes(layer[-1]):
        stop += 1
    return start, stop, max(len(layer), stop - start) - common
