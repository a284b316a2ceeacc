"""Finds the copies of a string in another, exactly or with a few letters added, lost or changed."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from viewer.core.analysis.structure.repeats.sequence import BREAK

_EDITS = ((1, 1), (1, 0), (0, 1))


class PrefixMatch(NamedTuple):
    length: int
    common: int
    """How many letters it has in common with the pattern, in order."""


def common_lengths(pattern: str, text: str) -> Iterator[int]:
    """The length of the longest common subsequence of the pattern and each prefix of the text, a row at a time."""
    places: dict[str, int] = {}
    for place, letter in enumerate(pattern):
        places[letter] = places.get(letter, 0) | 1 << place
    unmatched = everything = (1 << len(pattern)) - 1
    for letter in text:
        matched = unmatched & places.get(letter, 0)
        unmatched = (unmatched + matched | unmatched - matched) & everything
        yield len(pattern) - unmatched.bit_count()


def common_length(one: str, other: str) -> int:
    return max(common_lengths(one, other), default=0)


def similarity(one: str, other: str) -> float:
    """The share of their letters that two strings have in common, in any order."""
    return 1 if one == other else 2 * (Counter(one) & Counter(other)).total() / (len(one) + len(other))


def best_prefix(pattern: str, text: str) -> PrefixMatch:
    """The start of the text that is most like the pattern."""
    if text.startswith(pattern):
        return PrefixMatch(len(pattern), len(pattern))
    best, best_score = (0, 0), 0
    for length, common in enumerate(common_lengths(pattern, text[: 2 * len(pattern) + 2]), 1):
        if 5 * common - 2 * length > best_score:
            best, best_score = (length, common), 5 * common - 2 * length
    return PrefixMatch(*best)


def exact_runs(unit: str, text: str) -> Iterator[tuple[int, int]]:
    """Where each run of one copy or more starts and stops."""
    stop = 0
    while (start := text.find(unit, stop)) >= 0:
        stop = start + len(unit)
        while text.startswith(unit, stop):
            stop += len(unit)
        yield start, stop


def reach(unit: str, text: str) -> tuple[int, int]:
    """How far the text goes on repeating the unit, past single edits: in letters of the unit, and of the text."""
    pattern = unit * (len(text) // len(unit) + 2)
    text = text.partition(BREAK)[0]
    done = read = 0
    while read < len(text) and done < len(pattern):
        if text[read] == pattern[done]:
            done, read = done + 1, read + 1
            continue
        for lost, added in _EDITS:
            if text[read + added : read + added + 2] == pattern[done + lost : done + lost + 2]:
                done, read = done + lost, read + added
                break
        else:
            break
    return done, read


@lru_cache(maxsize=256)
def repeated_at_start(text: str, shortest: int, longest: int) -> str:
    """The shortest string of such a length that the text starts with twice, if there is one."""
    match = re.match(rf"(?s)(.{{{shortest},{longest}}}?)\1", text)
    return match[1] if match else ""
