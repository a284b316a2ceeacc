"""Chooses the steps of two runs that stand against each other."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from statistics import mean

from viewer.core.analysis.structure.labels import Phase
from viewer.core.analysis.structure.warm_up import slow_starts, warm_up_count
from viewer.core.compare.kinds import nothing_in_common
from viewer.core.compare.timing import Per, Timing

Pair = tuple[Timing, Timing]


def alike(base: Timing, new: Timing) -> Pair:
    """The two, measured so that neither gains by its warm-up, or by how many steps of which kinds it has."""
    if base.per is Per.RUN:
        return base, new
    pair = _each((base, new), lambda timing: timing.whole_run().per_step(timing.skipped, timing.finds_warm_up))
    if nothing_in_common(*pair):
        return pair
    base, new = _of_shared_kinds(*pair)
    return _equally_long((_without_warm_up(base, new), _without_warm_up(new, base)))


def _each(pair: Pair, change: Callable[[Timing], Timing]) -> Pair:
    return change(pair[0]), change(pair[1])


def _of_shared_kinds(base: Timing, new: Timing) -> Pair:
    shared = base.kinds.keys() & new.kinds.keys()
    if not shared - {None}:
        return base, new
    mix = {kind: len(steps) for kind, steps in base.kinds.items() if kind in shared}

    def paired(timing: Timing) -> Timing:
        unpaired = frozenset(step for step in timing.kept_steps if timing.facts[step].kind not in shared)
        return replace(timing, unpaired=unpaired, mix=mix)

    return _each((base, new), paired)


def _without_warm_up(timing: Timing, other: Timing) -> Timing:
    if not (timing.finds_warm_up and timing.is_known):
        return timing
    warm_up: set[int] = set()
    for kind, kept in timing.kinds.items():
        steps = _whole_steps(timing, kind)
        first = steps[: _warm_up_count(timing, steps, other, _whole_steps(other, kind))]
        if set(kept) - set(first):
            warm_up.update(first)
    return replace(timing, warm_up=frozenset(warm_up) - timing.skipped)


def _whole_steps(timing: Timing, kind: Phase | None) -> list[int]:
    return [step for step, facts in timing.facts.items() if facts.kind is kind and not facts.is_partial]


def _warm_up_count(timing: Timing, steps: Sequence[int], other: Timing, other_steps: Sequence[int]) -> int:
    """Where the other run has a warm-up, a milder slow start is one too, lest one just pass the test and one not."""
    ours, theirs = (
        (run.times_of(whole), [run.facts[step].tokens for step in whole])
        for run, whole in ((timing, steps), (other, other_steps))
    )
    count, other_count = warm_up_count(*ours), warm_up_count(*theirs)
    if _is_all_warm_up(ours[0], theirs[0], other_count) or _is_all_warm_up(theirs[0], ours[0], count):
        return min(count, other_count)  # so that the first steps of both stand against each other
    return max([count, *(slow for slow in slow_starts(*ours) if slow <= other_count)])


def _is_all_warm_up(times_ns: Sequence[int], other_ns: Sequence[int], other_count: int) -> bool:
    """Whether a capture ended within the other's warm-up, and is more like that than like what followed it."""
    if not 0 < len(times_ns) <= other_count:
        return False
    return mean(times_ns) ** 2 > mean(other_ns[: len(times_ns)]) * mean(other_ns[other_count:])


def _equally_long(pair: Pair) -> Pair:
    """Cuts both to as many steps as both have, if the longer one's later steps are most of the difference.

    A step that recurs every so often weighs more among fewer steps.
    """
    base, new = whole = _measured_alike(pair)
    first = _measured_alike((_cut(base, new), _cut(new, base)), mix_of=base)
    whole_ns, first_ns = (after.time_ns - before.time_ns for before, after in (whole, first))
    return whole if 2 * abs(whole_ns - first_ns) <= max(abs(whole_ns), abs(first_ns)) else first


def _cut(timing: Timing, other: Timing) -> Timing:
    pairs = zip(timing.strata, other.strata, strict=True)
    surplus = (step for ours, theirs in pairs for step in timing.steps_in(ours)[len(theirs.places) :])
    return replace(timing, surplus=frozenset(surplus))


def _measured_alike(pair: Pair, mix_of: Timing | None = None) -> Pair:
    """With the base's mix. A last step alone has no gap to go by, so then neither counts gaps."""
    base, counts_gaps = mix_of or pair[0], all(timing.shows_a_gap for timing in pair)
    mix = {kind: len(steps) for kind, steps in base.kinds.items()} if base.mix else {}
    return _each(pair, lambda timing: replace(timing, mix=mix, counts_gaps=counts_gaps))
