"""Proposes the strings of kernels that may be layers, and finds where such a unit starts and how it divides."""

import re
from collections import Counter
from itertools import pairwise

from viewer.core.analysis.structure.repeats.matching import common_length, exact_runs, reach, similarity
from viewer.core.analysis.structure.repeats.sequence import (
    ANY_ATTENTION,
    BREAK,
    LOOKUP,
    LOSS,
    MATMUL,
    NORM,
    OPTIMIZER,
    POINTWISE,
    ROUTING,
    SAMPLING,
    SOFTMAX,
    KernelSequence,
)

SHORTEST, LONGEST = 3, 2_048
_MOST_ANCHORS, _MOST_PROPOSALS, _MOST_ENDS = 256, 24, 128
_MOST_IN_A_CYCLE = 8
BLOCK = re.compile(f"{NORM}{POINTWISE}*[{MATMUL}{ROUTING}]")
"""How attention and an MLP each start. A norm of queries or keys is followed by no matmul."""


def proposed_units(sequence: KernelSequence, text: str) -> list[str]:
    """What most often lies between one occurrence of a kernel and its next. Each may start anywhere in its layer."""
    covered: Counter[str] = Counter()
    for letter, count in Counter(text.replace(BREAK, "")).most_common(_MOST_ANCHORS):
        if count < 2:
            break
        commonest = _between(letter, text)
        # Where every kernel comes twice in a layer, a longer string is needed that comes once.
        for unit, copies in commonest + (_between(commonest[0][0], text)[:1] if commonest else []):
            covered[unit] = (copies + 1) * len(unit)
    units: list[str] = []
    for unit, _count in covered.most_common():
        is_new = not any(len(unit) == len(other) and unit in other * 2 for other in units)
        if is_new and _may_be_a_layer(sequence, unit) and len(units) < _MOST_PROPOSALS:
            units.append(unit)
    return units


def _between(anchor: str, text: str) -> list[tuple[str, int]]:
    pieces = Counter(text.split(anchor)[1:-1]).most_common()
    return [(anchor + piece, count) for piece, count in pieces if BREAK not in piece][:2]


def _may_be_a_layer(sequence: KernelSequence, unit: str) -> bool:
    if len(unit) > LONGEST or len(set(unit)) < SHORTEST or sequence.has(unit, OPTIMIZER + LOSS):
        return False
    return (unit * 2).find(unit, 1) == len(unit) and (attends(sequence, unit) or not sequence.has(unit, SAMPLING))


def attends(sequence: KernelSequence, unit: str) -> bool:
    """Whether it has attention, fused or not."""
    return sequence.has(unit, ANY_ATTENTION + SOFTMAX)


def block_count(sequence: KernelSequence, unit: str) -> int:
    """How many times a norm leads to a matmul: once for attention, and once for an MLP."""
    return sum(block.start() < len(unit) for block in BLOCK.finditer(sequence.classes(unit * 2)))


def rotated(sequence: KernelSequence, unit: str, text: str) -> str:
    """The unit, turned to start where its layer does. That shows where its runs give way to other kernels."""
    size = len(unit)
    before_runs: Counter[str] = Counter()
    after_runs: Counter[str] = Counter()
    for start, stop in exact_runs(unit, text):
        before_runs[text[max(0, start - 2 * size) : start][::-1]] += stop - start
        after_runs[text[stop : stop + 2 * size]] += stop - start
    first, before = _usual_reach(unit[::-1], before_runs)
    last, _after = _usual_reach(unit, after_runs)
    first = -(first if first is not None else -(last or 0))
    spare = (last - first) % size if last is not None else 0
    classes = sequence.classes(unit)
    if sequence.is_backward(unit):  # the final norm comes first, and looks like the end of one more layer
        cut = first + spare if spare <= size / 2 else first
    elif (
        size - spare <= max(2, size / 3) and spare > size / 2 and classes[first % size] != NORM
    ):  # the outer layers lack kernels
        lacking = size - spare
        norms = [cut for cut in range(first - lacking - 2, first) if classes[cut % size] == NORM]
        cut = norms[0] if norms else first - (1 if lacking == 2 else lacking)  # each may lack one
    else:  # the final norm looks like the start of one more layer, and the first norm may have another name
        earliest = first - (sequence.classes(before) == NORM)
        latest = first + (spare if spare <= size / 2 else 0)
        cut = next((cut for cut in range(earliest, latest + 1) if classes[cut % size] == NORM), first)
    return unit[cut % size :] + unit[: cut % size]


def _usual_reach(unit: str, beyond_runs: Counter[str]) -> tuple[int | None, str]:
    """How far into the unit the repeating usually goes on beyond a run, and the letter that ends it."""
    votes: Counter[tuple[int, str]] = Counter()
    for text, count in beyond_runs.most_common(_MOST_ENDS):
        done, read = reach(unit, text)
        if read < 2 * len(unit) - 2:  # or else only a stray kernel ended the run
            ender = text[read : read + 1].strip(BREAK)
            votes[done % len(unit), ender] += count * (4 if ender else 1)  # a capture may be cut anywhere
    return votes.most_common(1)[0][0] if votes else (None, "")


def divided(sequence: KernelSequence, unit: str) -> list[str]:
    """The layers in a unit: itself, or several kinds that take turns, as sliding and full attention do."""
    counts = Counter(unit)
    anchors = [letter for letter, count in counts.items() if 2 <= count <= _MOST_IN_A_CYCLE]
    for anchor in sorted(anchors, key=lambda letter: -counts[letter]):
        layers = _cut_before(anchor, unit)
        if _take_turns(sequence, layers):
            return layers
    return [unit]


def _cut_before(anchor: str, unit: str) -> list[str]:
    """Each piece has the anchor once, and starts as the first piece does."""
    places = [place for place, letter in enumerate(unit) if letter == anchor]
    cuts = [0]
    for previous, place in pairwise(places):
        guess = max(previous + 1, place - places[0])
        alike = [cut for cut in range(previous + 1, place + 1) if unit[cut] == unit[0]]
        cuts.append(min(alike, key=lambda cut: (unit[cut + 1 : cut + 2] != unit[1], abs(cut - guess)), default=guess))
    return [unit[start:stop] for start, stop in pairwise([*cuts, len(unit)])]


def _take_turns(sequence: KernelSequence, layers: list[str]) -> bool:
    sizes = list(map(len, layers))
    if min(sizes) < 4 or max(sizes) > 2.5 * min(sizes) or len({sequence.is_backward(one) for one in layers}) > 1:
        return False
    alike = sum(map(similarity, layers, layers[1:] + layers[:1])) / len(layers)
    marks = ANY_ATTENTION if sequence.has("".join(layers), ANY_ATTENTION) else SOFTMAX
    attending = [sequence.has(layer, marks) for layer in layers]
    blocks = [block_count(sequence, layer) for layer in layers]
    if min(blocks) >= 2 and any(attending):
        return alike >= 0.4
    if any(attending) != all(attending) and (max(blocks) or len(layers) == 2):  # attention, then an MLP
        return False
    if min(blocks) < 2 <= max(blocks):  # attention to itself, then to an encoder with an MLP
        return False
    if len(set(layers)) == len(layers) > 2 and not all(attending):  # the convolutions of one block
        return False
    return alike >= 0.7 and (all(attending) or min(sizes) >= 5)


def is_another_kind(sequence: KernelSequence, layer: str, other: str) -> bool:
    """Whether it has other kernels in place of some of the layer's, and not just more, such as a model's head."""
    common = common_length(layer, other)
    if sequence.has("".join(set(other) - set(layer)), LOOKUP + SAMPLING) or similarity(layer, other) < 0.4:
        return False
    return len(other) - common <= 2 * (len(layer) - common) + 1
