"""Finds the iterations of a model that has layers, from the order of its stacks and the kernels between them."""

from collections import Counter, defaultdict
from functools import cache
from itertools import pairwise

import numpy as np

from viewer.core.analysis.structure.repeats.copies import stack_times_ns
from viewer.core.analysis.structure.repeats.cutting import Stretch, best_cut, outstanding_pause, with_partial_ends
from viewer.core.analysis.structure.repeats.matching import best_prefix
from viewer.core.analysis.structure.repeats.passes import StackPasses
from viewer.core.analysis.structure.repeats.sequence import OPTIMIZER, SAMPLING, KernelSequence
from viewer.core.model.arrays import offsets_of, run_offsets

_LONGEST_PERIOD = 1_024
_LONGEST_END = 4_096
_MOST_AFTER_BACKWARD = 8

Round = tuple[int, int]
"""An iteration's first stack pass, and the one after its last."""


def iterations_by_stacks(sequence: KernelSequence, passes: StackPasses) -> list[Stretch]:
    rounds = _by_optimizer(sequence, passes) or _with_microbatches(sequence, passes, _by_period(sequence, passes))
    if len(rounds) < 2:
        return [Stretch(0, len(sequence), not passes.starts_cut and not passes.ends_cut)]
    epilogue, prologue = _around_the_cut(sequence, passes, rounds)

    @cache
    def cut_in(gap: str, is_last: bool) -> int:
        if epilogue and gap.startswith(epilogue):
            return len(epilogue)
        length, common = best_prefix(prologue[:_LONGEST_END][::-1], gap[::-1])
        if not is_last and len(prologue) <= _LONGEST_END and 2 * common >= len(prologue):
            return len(gap) - length
        if len(epilogue) > _LONGEST_END:
            return min(len(epilogue), len(gap))
        length, common = best_prefix(epilogue, gap)
        if 2 * common >= len(epilogue):
            return length
        return min(len(epilogue), len(gap)) if is_last else max(0, len(gap) - len(prologue))

    gaps, end = [first for first, _stop in rounds], rounds[-1][1]
    cuts = [passes.gap_start(gap) + cut_in(passes.gaps[gap], False) for gap in gaps]
    cuts[0] = passes.gap_start(gaps[0]) + _start_in_lead(passes.gaps[gaps[0]], epilogue, prologue, passes.gaps[1:])
    cuts.append(passes.gap_start(end) + cut_in(passes.gaps[end], True))
    counts = [stop - first for first, stop in rounds]
    usual = Counter(counts[1:-1] or [max(counts)]).most_common(1)[0][0]
    stretches = [Stretch(start, stop) for start, stop in pairwise(cuts)]
    lead, tail = passes.gaps[0], passes.gaps[-1]
    if not gaps[0] and (counts[0] < usual or passes.starts_cut or (lead != prologue and prologue.endswith(lead))):
        stretches[0] = Stretch(0, cuts[1], False)
    if end == len(passes) and (
        counts[-1] < usual or passes.ends_cut or (tail != epilogue and epilogue.startswith(tail))
    ):
        stretches[-1] = Stretch(cuts[-2], len(sequence), False)
    longest = max(stretches, key=lambda one: one.stop - one.start)
    return with_partial_ends(sequence.text, stretches, sequence.text[longest.start : longest.stop])


def _start_in_lead(lead: str, epilogue: str, prologue: str, later_gaps: list[str]) -> int:
    """Where the first iteration starts in the kernels before it. A prefill's prologue may not be the usual one."""
    if epilogue + lead in later_gaps:
        return 0
    length, common = best_prefix(prologue[-_LONGEST_END:][::-1], lead[::-1])
    start = len(lead) - length if 2 * common >= len(prologue) else max(0, len(lead) - len(prologue))
    return (
        0 if not lead.endswith(prologue) and start <= len(prologue) and not epilogue.endswith(lead[:start]) else start
    )


def _by_optimizer(sequence: KernelSequence, passes: StackPasses) -> list[Round]:
    updates = cache(lambda gap: sequence.has(gap, OPTIMIZER))
    ends = [gap for gap in range(1, len(passes) + 1) if updates(passes.gaps[gap])]
    return list(pairwise(sorted({0, *ends, len(passes)}))) if ends else []


def _by_period(sequence: KernelSequence, passes: StackPasses) -> list[Round]:
    """By the shortest order of stacks that most of them keep repeating."""
    text = passes.text
    start, stop, period = _longest_repeat(sequence, passes)
    if not period:
        return []
    first = start + _first_in_period(sequence, passes, start, stop, period)
    word = (text[start : start + period] * 2)[first - start :][:period]
    firsts, found = [], text.find(word)
    while found >= 0:
        firsts.append(found)
        found = text.find(word, found + period)
    if not firsts:
        return []
    end = firsts[-1] + period
    before = [0] if firsts[0] and word.endswith(text[: firsts[0]]) else []
    after = [len(text)] if end < len(text) and word.startswith(text[end:]) else []
    return list(pairwise([*before, *firsts, end, *after]))


def _longest_repeat(sequence: KernelSequence, passes: StackPasses) -> tuple[int, int, int]:
    """The start, stop and period of the stretch of stack passes that repeats for the longest time, or zeros."""
    letters = np.fromiter(map(ord, passes.text), np.int32)
    before_ns = offsets_of(1 + stack_times_ns(sequence, passes.stacks))
    best, best_ns = (0, 0, 0), 0
    for period in range(1, min(len(letters), _LONGEST_PERIOD)):
        repeats = letters[period:] == letters[:-period]
        offsets = run_offsets(repeats)
        times_ns = (before_ns[offsets[1:] + period] - before_ns[offsets[:-1]]) * repeats[offsets[:-1]]
        run = int(times_ns.argmax())
        repeat = int(offsets[run]), int(offsets[run + 1]) + period, period
        if times_ns[run] > best_ns and _may_be_iterations(passes, *repeat):
            best, best_ns = repeat, int(times_ns[run])
        if best_ns > 0.9 * before_ns[-1]:
            break
    start, stop, period = best
    word = set(passes.text[start : start + period])
    outside = Counter(letter for letter in passes.text if letter not in word)
    is_most = 2 * outside.total() < len(letters)
    # Encoders before a loop run once or twice. A stack that runs as often as the loop is another microbatch's.
    is_main_loop = (
        period and 2 * best_ns > before_ns[-1] and max(outside.values(), default=0) < (stop - start) // period
    )
    return best if is_most or is_main_loop else (0, 0, 0)


def _may_be_iterations(passes: StackPasses, start: int, stop: int, period: int) -> bool:
    word, gaps = set(passes.text[start : start + period]), passes.gaps
    if passes.backward and not (word & passes.backward and word - passes.backward):
        return False  # microbatches
    if stop - start >= 2 * period:
        return True
    starts_alike = set(gaps[0]) <= {*gaps[period], *passes.stacks[0].unit}
    return (
        stop - start == len(passes) and starts_alike and set(gaps[-1]) <= {*gaps[-1 - period], *passes.stacks[-1].unit}
    )


def _first_in_period(sequence: KernelSequence, passes: StackPasses, start: int, stop: int, period: int) -> int:
    """Which stack of the period starts an iteration."""

    def votes(offset: int) -> tuple[float, int]:
        gaps = range(start + (offset or period), stop, period)
        if not gaps:
            return 0, 0
        gap, before, after = passes.gaps[gaps[0]], passes.text[gaps[0] - 1], passes.text[gaps[0]]
        signs = (
            (5, not offset and not (passes.starts_cut and not start)),
            (4, (stop - start) % period == offset and not (passes.ends_cut and stop == len(passes))),
            (10, before in passes.backward and after not in passes.backward),
            (10, not passes.backward and sequence.has(gap, SAMPLING)),
            (6, offset == pausing),
        )
        return sum(weight for weight, holds in signs if holds), len(gap)

    def pause_ns(gap: int) -> int:
        return int(sequence.idle_before_ns[passes.gap_start(gap) : passes.stacks[gap].start + 1].max())

    pauses_ns = [min(map(pause_ns, range(start + (at or period), stop, period)[:3]), default=0) for at in range(period)]
    pausing = outstanding_pause(np.array(pauses_ns, np.float64))
    return max(range(period), key=votes)


def _with_microbatches(sequence: KernelSequence, passes: StackPasses, rounds: list[Round]) -> list[Round]:
    """Like passes are microbatches if other kernels run after every so many of them."""
    if len(rounds) > 1 and passes.backward and _updates_only_at_the_end(passes, rounds):
        return []
    if len(rounds) < 4 or (not passes.backward and sequence.has(passes.gaps[rounds[1][0]], SAMPLING)):
        return rounds
    units = [tuple(stack.unit for stack in passes.stacks[first:stop]) for first, stop in rounds]
    places = defaultdict(list)
    for place, (first, _stop) in enumerate(rounds[1:], 1):
        for letter in set(passes.gaps[first]):
            places[letter].append(place)
    at_the_ends = {*passes.gaps[0], *passes.gaps[-1]}
    for letter, found in sorted(places.items(), key=lambda item: len(item[1])):
        step = found[1] - found[0] if len(found) > 1 else found[0]
        if len(found) == 1 and not (letter in at_the_ends and 2 * step == len(rounds)):
            continue
        if step < 2 or found != list(range((found[0] - 1) % step + 1, len(rounds), step)):
            continue
        if len(found) - 1 + (found[0] == step) + (found[-1] + step == len(rounds)) < 2:  # whole iterations
            continue
        kinds = set(units[found[0] : found[0] + step])
        if len(kinds) == 1 or len(kinds) == step:  # or else a prefill starts each batch of decodes
            return list(pairwise([rounds[0][0], *(rounds[place][0] for place in found), rounds[-1][1]]))
    return rounds


def _updates_only_at_the_end(passes: StackPasses, rounds: list[Round]) -> bool:
    """Whether there is hardly room for an optimizer between the passes, while new kernels follow the last."""
    between = {passes.gaps[first] for first, _stop in rounds[1:]}
    known = set("".join(between))
    is_tight = max(map(len, between)) <= len(passes.gaps[0]) + _MOST_AFTER_BACKWARD
    return is_tight and sum(letter not in known for letter in passes.gaps[-1]) > 1


def _around_the_cut(sequence: KernelSequence, passes: StackPasses, rounds: list[Round]) -> tuple[str, str]:
    """The kernels that usually follow an iteration's last stack, and those that lead to the next one's first."""
    between = [first for first, _stop in rounds[1:]]
    gap = Counter(passes.gaps[first] for first in between).most_common(1)[0][0]
    places = [passes.gap_start(first) for first in between if passes.gaps[first] == gap]
    lead, tail = passes.gaps[rounds[0][0]][-_LONGEST_END:], passes.gaps[rounds[-1][1]][:_LONGEST_END]
    starts_whole = not passes.starts_cut and rounds[0][1] - rounds[0][0] >= rounds[1][1] - rounds[1][0]
    ends_whole = not passes.ends_cut and rounds[-1][1] - rounds[-1][0] >= rounds[-2][1] - rounds[-2][0]
    start = len(gap) - best_prefix(lead[::-1], gap[::-1]).length if starts_whole else None
    end = best_prefix(tail, gap).length if ends_whole else None
    if start == 0 and len(lead) > len(gap):  # it has more of an earlier iteration
        start = None
    if end == len(gap) < len(tail):
        end = None
    cut = best_cut(sequence, gap, places, start, end)
    return gap[:cut], gap[cut:]
