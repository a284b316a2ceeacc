"""Finds the iterations of a program that has no layers, and those that run outside the marked ones."""

from collections import Counter
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from viewer.core.analysis.structure.labels import MOST_ITERATIONS
from viewer.core.analysis.structure.repeats.cutting import Stretch, best_cut, with_partial_ends
from viewer.core.analysis.structure.repeats.matching import reach, similarity
from viewer.core.analysis.structure.repeats.sequence import KernelSequence
from viewer.core.model.arrays import Ints, max_by, min_by, stable_order

_MOST_ANCHORS, _MOST_COMPARED = 24, 16
_LONGEST_REACH = 50_000
_LEAST_SHARE = 0.6


class KernelLoop(NamedTuple):
    """Kernels that repeat through most of the sequence."""

    places: Ints
    """Where each copy of the body starts. The last may be cut short."""
    body: str


def main_loop(sequence: KernelSequence) -> KernelLoop | None:
    """By the exact period, or else by the rarest kernel that comes at even distances with like kernels in between."""
    text = sequence.text
    period = text.find(text[: (len(text) + 1) // 2], 1)
    if period > 0 and text.startswith(text[period:]):
        return KernelLoop(np.arange(0, len(text), period), text[:period])
    letters = np.frombuffer(text.encode("utf-32-le", "surrogatepass"), "<u4").astype(np.int64)
    best: KernelLoop | None = None
    for anchor in _even_letters(letters):
        places = np.flatnonzero(letters == anchor)
        if (body := _body(sequence, places)) and (best is None or len(set(best.body) - set(body)) <= 2):
            best = KernelLoop(places, body)
        if best and len(best.places) > 3:  # fewer may be stray kernels that lie evenly by chance
            break
    return best


def _even_letters(letters: Ints) -> list[int]:
    """Those that mostly come at even distances through much of the text, rarest first."""
    places, counts = stable_order(letters), np.bincount(letters)
    ordered, distance = letters[places], np.diff(places)
    is_even = (ordered[2:] == ordered[:-2]) & (np.abs(np.diff(distance)) <= 1 + distance[1:] // 10)
    even_counts = np.bincount(ordered[2:][is_even], minlength=len(counts))
    span = max_by(ordered, places, len(counts), 0) - min_by(ordered, places, len(counts), 0)
    fitting = np.flatnonzero((counts >= 2) & (even_counts >= 0.6 * (counts - 2)) & (span >= len(letters) / 5))
    sorted_fitting = fitting[np.argsort(counts[fitting], kind="stable")]
    few = counts[sorted_fitting] <= 3
    return [*sorted_fitting[few][: _MOST_ANCHORS // 3].tolist(), *sorted_fitting[~few][:_MOST_ANCHORS].tolist()]


def _body(sequence: KernelSequence, places: Ints) -> str:
    """What usually lies from one of these places to the next, if repeating it makes most of the sequence."""
    text, first, last = sequence.text, int(places[0]), int(places[-1])
    every = max(1, len(places) // _MOST_COMPARED)
    pieces = [text[start:stop] for start, stop in zip(places[:-1:every], places[1::every], strict=False)]
    body = Counter(pieces).most_common(1)[0][0]
    before, after = _reaches(text, body, first, last)
    start, stop = first - before[1], last + after[1]
    copies = len(places) - 1 + (before[0] + after[0]) / min(len(body), _LONGEST_REACH)
    if copies < (1.3 if len(body) >= 20 else 2):
        return ""
    if not 0.8 <= (last - first) / (len(places) - 1) / len(body) <= 1.25:
        return ""
    is_most = sequence.share(stop - start, sequence.time_ns(start, stop)) >= _LEAST_SHARE
    return body if is_most and sum(similarity(piece, body) >= 0.7 for piece in pieces) >= 0.7 * len(pieces) else ""


def _reaches(text: str, body: str, first: int, last: int) -> tuple[tuple[int, int], tuple[int, int]]:
    """How far the body goes on repeating before the first place, and after the last."""
    size = min(len(body), _LONGEST_REACH)
    return reach(body[::-1], text[max(0, first - size) : first][::-1]), reach(body, text[last : last + size * 2])


def iterations_by_loop(sequence: KernelSequence, loop: KernelLoop) -> list[Stretch]:
    text, body, size, anchors = sequence.text, loop.body, len(loop.body), loop.places.tolist()
    (before, read_before), (after, read_after) = _reaches(text, body, anchors[0], anchors[-1])
    usual = [place for place in anchors[:256] if text.startswith(body, place)]
    cut = best_cut(sequence, body, usual, -before % size, after % size, is_loop=True)
    back = -cut % size
    start, stop = anchors[0] - read_before, anchors[-1] + read_after
    cuts = [_nearest(text, body[cut], place - back, place) for place in anchors]
    cuts = [place for place in cuts if place >= start] or [start]
    if stop - cuts[-1] >= size:
        cuts.append(min(stop, cuts[-1] + size + (read_after - after if after + back == size else 0)))
    stretches = [Stretch(first, last) for first, last in pairwise(cuts) if first < last]
    if not stretches:
        return []
    before_all = [Stretch(start, cuts[0], False)] if start < cuts[0] else []
    return [*before_all, *stretches, *([Stretch(cuts[-1], stop, False)] if cuts[-1] < stop else [])]


def _nearest(text: str, letter: str, guess: int, latest: int) -> int:
    """Stray kernels move an iteration's start a little from where it is expected."""
    nearby = (place for place in (guess, guess - 1, guess + 1, guess - 2, guess - 3) if 0 <= place <= latest)
    return next((place for place in nearby if text[place] == letter), guess)


def iterations_beside(text: str, usual: str, start: int, stop: int) -> tuple[list[Stretch], list[Stretch]]:
    """The iterations like the usual one before `start` and from `stop` on. A break stands at each of those."""
    before = _whole_copies(text[: max(0, start - 1)][::-1], usual[::-1])
    after = _whole_copies(text[stop + 1 :], usual)
    whole = [
        *(Stretch(start - 1 - last, start - 1 - first) for first, last in reversed(before)),
        Stretch(start - (start > 0), stop + (stop < len(text))),
        *(Stretch(stop + 1 + first, stop + 1 + last) for first, last in after),
    ]
    every = with_partial_ends(text, whole, usual)
    marked = every.index(whole[len(before)])
    return every[:marked], every[marked + 1 :]


def _whole_copies(text: str, usual: str) -> list[tuple[int, int]]:
    copies: list[tuple[int, int]] = []
    start, ending = 0, usual[-8:]
    while len(copies) < MOST_ITERATIONS:
        stop = start + len(usual)
        if not text.startswith(usual, start):
            slack = len(usual) // 20
            found = text.rfind(ending, max(start, stop - slack - len(ending)), stop + slack)
            stop = found + len(ending)
            if found < 0 or stop == len(text) < start + len(usual) or similarity(text[start:stop], usual) < 0.9:
                break
        copies.append((start, stop))
        start = stop
    return copies
