"""Finds layers by their attention, where a loop of varying length makes no two of them alike."""

import re
from collections import Counter
from itertools import pairwise

from viewer.core.analysis.structure.repeats.copies import LayerStack
from viewer.core.analysis.structure.repeats.sequence import ANY_ATTENTION, BREAK, KernelSequence
from viewer.core.analysis.structure.repeats.units import BLOCK
from viewer.core.progress import checkpoint

_FEWEST_LAYERS, _LONGEST_OPENING, _ENDING = 4, 256, 2
_ATTENTION = re.compile(f"[{ANY_ATTENTION}]")


def stacks_by_attention(sequence: KernelSequence, text: str) -> list[LayerStack]:
    """The stacks whose layers start at the norm before their attention. A kernel that most layers lack ends one."""
    starts = _layer_starts(sequence.classes(text), text)
    pieces = [text[start:stop] for start, stop in pairwise([*starts, len(text)])]
    if len(pieces) < _FEWEST_LAYERS:
        return []
    counts = Counter(letter for piece in pieces for letter in set(piece))
    usual = "".join(letter for letter, count in counts.items() if 2 * count > len(pieces) and letter != BREAK)
    unit = max(pieces[:-1], key=lambda piece: (set(piece) <= set(usual), -len(piece)))
    stacks, first = [], 0
    for place, piece in enumerate(pieces):
        checkpoint()
        size = len(piece) - len(piece.lstrip(usual))
        if size < len(piece) or place == len(pieces) - 1:
            end = piece.rfind(unit[-_ENDING:], 0, size)
            if place + 1 - first >= _FEWEST_LAYERS:
                stop = starts[place] + (size if end < 0 else end + _ENDING)
                stacks.append(LayerStack(unit, starts[first : place + 1], stop))
            first = place + 1
    return stacks if 2 * sum(map(len, stacks)) > len(pieces) else []


def _layer_starts(classes: str, text: str) -> list[int]:
    """Where the layers start. Empty unless nearly all run the same kernels from their norm to their attention."""
    openings, done = [], 0
    for attention in _ATTENTION.finditer(classes):
        blocks = list(BLOCK.finditer(classes, max(done, attention.start() - _LONGEST_OPENING), attention.start()))
        if blocks:
            start = blocks[-1].start()
            openings.append((start, text[start + 1 : attention.start()]))  # a first norm may have another name
        done = attention.end()
    counts = Counter(opening for _start, opening in openings)
    are_alike = sum(count for _opening, count in counts.most_common(2)) >= 0.8 * len(openings)
    return [start for start, _opening in openings] if are_alike else []
