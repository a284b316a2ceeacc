"""Chooses the kernel at which one iteration ends and the next begins."""

from collections import Counter
from typing import NamedTuple

import numpy as np

from viewer.core.analysis.structure.repeats.sequence import BREAK, LOOKUP, OPTIMIZER, SAMPLING, KernelSequence
from viewer.core.model.arrays import Floats

_MOST_PLACES = 64
_LEAST_PAUSE_NS = 2_000


class Stretch(NamedTuple):
    """An iteration's places in the sequence."""

    start: int
    stop: int
    is_whole: bool = True


def best_cut(
    sequence: KernelSequence,
    letters: str,
    places: list[int],
    start: int | None,
    end: int | None,
    *,
    is_loop: bool = False,
) -> int:
    """Where to cut these letters, which stand at each of the places.

    `start` and `end` are the cuts at which the capture would start and end with a whole iteration. The letters of a
    loop are a whole iteration, so a cut after them is the same as one before.
    """
    classes = sequence.classes(letters)
    votes: Counter[int] = Counter({len(letters) // 2: 0})
    last = max(classes.rfind(OPTIMIZER), classes.rfind(SAMPLING))
    lookup = classes.find(LOOKUP, last + 1)
    cut_count = len(letters) + (not is_loop)
    pause = _longest_pause(sequence, places, cut_count)
    for cut, weight in ((start, 5), (end, 4), (pause, 6), (last + 1 or None, 2), (lookup if lookup >= 0 else None, 3)):
        if cut is not None:
            votes[cut % cut_count] += weight
    return votes.most_common(1)[0][0]


def _longest_pause(sequence: KernelSequence, places: list[int], length: int) -> int | None:
    """How far after each of the places the device usually idles, if that pause stands out from all the others."""
    rows = np.array(places[:_MOST_PLACES])[:, None] + np.arange(length)
    idle_ns = np.median(sequence.idle_before_ns[rows.clip(max=len(sequence) - 1)], axis=0)
    return outstanding_pause(idle_ns) if length > 1 else None


def outstanding_pause(idle_ns: Floats) -> int | None:
    """Which of these pauses is far longer than all the others."""
    longest = int(idle_ns.argmax())
    return longest if idle_ns[longest] > 3 * np.delete(idle_ns, longest).max(initial=0) + _LEAST_PAUSE_NS else None


def with_partial_ends(text: str, stretches: list[Stretch], usual: str) -> list[Stretch]:
    """With what comes before and after them, if it is part of an iteration and not set-up or clean-up."""
    known = {*usual, BREAK}

    def partial(start: int, stop: int) -> list[Stretch]:
        if not 0 < stop - start <= len(usual) * 1.1:
            return []
        foreign = sum(letter not in known for letter in text[start:stop])
        return [Stretch(start, stop, False)] if foreign <= (stop - start) // 5 else []

    return [*partial(0, stretches[0].start), *stretches, *partial(stretches[-1].stop, len(text))]
