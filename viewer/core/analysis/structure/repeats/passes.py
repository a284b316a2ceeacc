"""Tells which stacks are the same part of the model, run again."""

from collections import Counter
from dataclasses import dataclass
from itertools import pairwise

from viewer.core.analysis.structure.repeats.copies import LayerStack
from viewer.core.analysis.structure.repeats.matching import similarity
from viewer.core.analysis.structure.repeats.sequence import (
    BREAK,
    DECODE,
    MATMUL,
    PREFILL,
    SAMPLING,
    UNKNOWN,
    KernelSequence,
)


@dataclass(frozen=True, eq=False)
class StackPasses:
    """Each pass through a stack, in order."""

    stacks: list[LayerStack]
    text: str
    """A letter for each. Prefill and decode have the same, although their kernels differ."""
    sizes: dict[str, int]
    """By letter: how many layers it has, where the capture does not cut it."""
    backward: set[str]
    gaps: list[str]
    """The kernels before each, and lastly those after them all."""
    starts_cut: bool
    ends_cut: bool
    """Whether the capture starts within the first, or ends within the last."""

    def __len__(self) -> int:
        return len(self.stacks)

    def gap_start(self, gap: int) -> int:
        return self.stacks[gap - 1].stop if gap else 0


def passes_of(sequence: KernelSequence, stacks: list[LayerStack]) -> StackPasses:
    bounds = zip([0, *(stack.stop for stack in stacks)], [*(stack.start for stack in stacks), None], strict=True)
    gaps = [sequence.text[start:stop] for start, stop in bounds]
    kinds = [(stack.unit, len(stack)) for stack in stacks]
    if not stacks:
        return StackPasses([], "", {}, set(), gaps, False, False)
    starts_cut, ends_cut = _is_cut(kinds, gaps[0]), _is_cut(kinds[::-1], gaps[-1])
    if len(stacks) == 2 and not sequence.has(gaps[1], MATMUL + SAMPLING + UNKNOWN):  # no head lies between them
        starts_cut = ends_cut = False
    if starts_cut:
        kinds[0] = _uncut(kinds)
    if ends_cut:
        kinds[-1] = _uncut(kinds[::-1])
    usual = _usual_sizes(kinds)
    kinds = [usual[kind] for kind in kinds]
    letters = _letters(sequence, kinds, gaps)
    sizes = {letter: size for (_unit, size), letter in letters.items()}
    backward = {letter for (unit, _size), letter in letters.items() if sequence.is_backward(unit)}
    return StackPasses(stacks, "".join(map(letters.__getitem__, kinds)), sizes, backward, gaps, starts_cut, ends_cut)


StackKind = tuple[str, int]
"""Its usual layer and its size."""


def _is_cut(kinds: list[StackKind], beyond: str) -> bool:
    """Whether the first is smaller than its like, and has only pieces of its own layers beyond it."""
    unit, size = kinds[0]
    foreign = sum(letter not in unit for letter in beyond[: 3 * len(unit)])
    return len(beyond) < 2 * len(unit) and foreign <= len(beyond) // 4 and _uncut(kinds)[1] > size


def _uncut(kinds: list[StackKind]) -> StackKind:
    unit, size = kinds[0]
    larger = (kind for kind in kinds[1:] if kind[1] > size and similarity(kind[0], unit) >= 0.6)
    same = next((kind for kind in kinds[1:] if kind[0] == unit and kind[1] >= size), None)
    return same or next(larger, kinds[0])


def _usual_sizes(kinds: list[StackKind]) -> dict[StackKind, StackKind]:
    """A rare size that is one or two off a common one is a miscount."""
    counts = Counter(kinds)
    usual = {}
    for unit, size in counts:
        near = max(((unit, other) for other in range(size - 2, size + 3)), key=counts.__getitem__)
        usual[unit, size] = near if counts[near] >= 2 * counts[unit, size] and counts[near] > 2 else (unit, size)
    return usual


def _letters(sequence: KernelSequence, kinds: list[StackKind], gaps: list[str]) -> dict[StackKind, str]:
    """Kinds of one size share a letter if the same head follows them."""
    after = dict.fromkeys(kinds, "")
    for (kind, gap), _count in reversed(Counter(zip(kinds, gaps[1:], strict=True)).most_common()):
        after[kind] = gap.partition(BREAK)[0]
    runs_again = {kind for kind, later in pairwise(kinds) if kind == later}

    def are_one(one: StackKind, other: StackKind) -> bool:
        if one[1] != other[1] or sequence.is_backward(one[0]) != sequence.is_backward(other[0]):
            return False
        if all(sequence.has(after[kind], SAMPLING) for kind in (one, other)):
            return True
        are_named = all(sequence.has(kind[0], PREFILL + DECODE) for kind in (one, other))
        if are_named and sequence.has(one[0], DECODE) != sequence.has(other[0], DECODE):
            return True
        shorter, longer = sorted((after[one], after[other]), key=len)
        if not shorter or sequence.is_backward(one[0]):
            return similarity(one[0], other[0]) >= 0.8
        least = 0.4 if {one, other} & runs_again else 0.75
        return longer.startswith(shorter) or similarity(shorter, longer) >= least

    letters: dict[StackKind, str] = {}
    first_of_size: dict[int, list[StackKind]] = {}
    for kind in after:
        same_size = first_of_size.setdefault(kind[1], [])
        like = next((other for other in same_size if are_one(kind, other)), None)
        letters[kind] = letters[like] if like else chr(len(letters) + 1)
        same_size.append(kind)
    return letters
