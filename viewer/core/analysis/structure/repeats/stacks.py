"""Finds the stacks of layers in a sequence of kernels, one kind of layer at a time."""

from collections import Counter
from dataclasses import dataclass
from itertools import pairwise

from viewer.core.analysis.structure.repeats.copies import Stack, stacks_of
from viewer.core.analysis.structure.repeats.matching import similarity
from viewer.core.analysis.structure.repeats.sequence import BREAK, CONVOLUTION, HEAVY, NORM, UNKNOWN, KernelSequence
from viewer.core.analysis.structure.repeats.units import attends, differ_in_kind, divided, proposed_units, rotated
from viewer.core.progress import checkpoint

_MOST_KINDS = 12
_SAMPLE_SIZE = 48_000
"""Layers are learnt from so many kernels, however long the trace is, and then looked for in all of it."""
_FEW_LAYERS = 4


@dataclass(frozen=True)
class _Proposal:
    unit: str
    layers: list[str]
    """The unit, divided."""
    stacks: list[Stack]
    covered: int

    @property
    def score(self) -> int:
        return self.covered - 3 * sum(stack.edits for stack in self.stacks)


def find_stacks(sequence: KernelSequence, text: str) -> list[Stack]:
    """In order. `text` is the sequence's, with breaks in place of any kernels that are not to be searched."""
    stacks: list[Stack] = []
    rest, searched = text, len(text) - text.count(BREAK)
    for _ in range(_MOST_KINDS):
        layers = _best_layers(sequence, _sample(rest), is_first=not stacks)
        found = stacks_of(sequence, layers, rest) if layers else []
        if not found:
            break
        stacks += found
        rest = _without(rest, found)
    stacks = _merged(_with_odd_layers(_of_some_weight(sequence, sorted(stacks, key=lambda one: one.start)), text))
    return _mended(stacks, text) if _are_the_model(sequence, stacks, searched) else []


def _sample(text: str) -> str:
    """The distinct pieces between breaks; or of a long text, its start, its middle and its end."""
    text = BREAK.join(dict.fromkeys(filter(None, text.replace(BREAK * 64, BREAK).split(BREAK))))
    if len(text) <= _SAMPLE_SIZE:
        return text
    third, middle = _SAMPLE_SIZE // 3, len(text) // 2
    return BREAK.join((text[:third], text[middle - third // 2 : middle + third // 2], text[-third:]))


def _without(text: str, stacks: list[Stack]) -> str:
    pieces, done = [], 0
    for stack in stacks:
        pieces += text[done : stack.start], BREAK * (stack.stop - stack.start)
        done = stack.stop
    return "".join(pieces) + text[done:]


def _best_layers(sequence: KernelSequence, text: str, *, is_first: bool) -> list[str]:
    """The kinds of layer that make up the largest stack."""
    proposals = []
    for unit in proposed_units(sequence, text):
        checkpoint()
        unit = rotated(sequence, unit, text)
        stacks = stacks_of(sequence, [unit], text)
        covered = sum(stack.stop - stack.start for stack in stacks)
        if covered >= len(text) / 20:
            proposals.append(_Proposal(unit, divided(sequence, unit), stacks, covered))
    for proposal in sorted(proposals, key=lambda one: (-one.score, len(one.unit))):
        is_iteration = is_first and _fills_the_trace(sequence, proposal, text)
        if proposal.score >= proposal.covered / 3 and not is_iteration:
            if not any(_holds_stack(sequence, proposal, inner) for inner in proposals):
                return proposal.layers
    return []


def _fills_the_trace(sequence: KernelSequence, proposal: _Proposal, text: str) -> bool:
    """Whether its copies are iterations. Layers leave other kernels over, such as the embedding and the head."""
    stacks, unit, own = proposal.stacks, proposal.unit, {*proposal.unit, BREAK}
    betweens = [text[one.stop : other.start] for one, other in pairwise(stacks)]
    betweens = [between for between in betweens if between != BREAK]
    sizes = Counter(map(len, stacks[1:-1]))
    are_strays = (
        len(stacks) > 3 and 2 * max(sizes.values()) <= sizes.total() and max(map(len, betweens), default=0) <= 3
    )
    if betweens and not are_strays:
        return False
    before, after = text[: stacks[0].start], text[stacks[-1].stop :]
    if attends(sequence, unit) and sequence.has(unit, NORM):  # a pipeline's stage may lack either end
        return own.issuperset(before + after) and BREAK not in sequence.text
    return own.issuperset(before + after) or not before or not after


def _holds_stack(sequence: KernelSequence, outer: _Proposal, inner: _Proposal) -> bool:
    """Whether the outer unit is a pass through a stack of the inner, rather than a layer with a loop inside."""
    if len(inner.unit) >= len(outer.unit) or inner.covered < outer.covered / 3:
        return False
    if attends(sequence, outer.unit) and not attends(sequence, inner.unit):
        return False
    if sequence.has(outer.unit, HEAVY) and not sequence.has(inner.unit, HEAVY + UNKNOWN):
        return False
    if len(outer.layers) > 1 and differ_in_kind(outer.layers):
        return False
    return inner.unit * 2 in outer.unit * 2


def _of_some_weight(sequence: KernelSequence, stacks: list[Stack]) -> list[Stack]:
    """Without the small loops that a model has beside its layers, such as those over its parameters."""
    times_ns: Counter[str] = Counter()
    for stack in stacks:
        times_ns[stack.unit] += sequence.time_ns(stack.start, stack.stop)
    any_attends = any(attends(sequence, unit) for unit in times_ns)
    any_is_heavy = any(sequence.has(unit, HEAVY) for unit in times_ns)

    def counts(unit: str) -> bool:
        share = times_ns[unit] / max(1, times_ns.total())
        if attends(sequence, unit):
            return True
        if any_is_heavy and not sequence.has(unit, HEAVY):
            return share >= 0.1 and sequence.has(unit, UNKNOWN)
        return share >= (0.1 if any_attends else 0.02)

    kept = set(filter(counts, times_ns))
    return [stack for stack in stacks if stack.unit in kept]


def _with_odd_layers(stacks: list[Stack], text: str) -> list[Stack]:
    """With any lone layer before a stack that starts as its layers do, such as a dense one before those with experts."""
    for done, stack in zip([0, *(stack.stop for stack in stacks)], stacks, strict=False):
        unit = stack.unit
        opening = unit[1 : max(4, (len(unit) + 2) // 3)]  # a first layer's norm may have another name
        earliest = max(done + 1, stack.start - 2 * len(unit))
        start = text.rfind(opening, earliest, stack.start - 1) - 1
        if len(unit) >= 6 and start >= 0 and BREAK not in text[start : stack.start]:
            is_cut_short = start <= len(unit) and unit.endswith(text[start : stack.start])
            if not is_cut_short and (start > done or (done and stack.start - start >= len(unit) / 2)):
                stack.starts.insert(0, start)
    return stacks


def _merged(stacks: list[Stack]) -> list[Stack]:
    """With a few layers of one kind joined to the many like them that they touch."""
    merged: list[Stack] = []
    for stack in stacks:
        if merged and merged[-1].stop == stack.start and _are_one_stack(merged[-1], stack):
            merged[-1] = merged[-1].joined(stack)
        else:
            merged.append(stack)
    return merged


def _are_one_stack(one: Stack, other: Stack) -> bool:
    fewer, more = sorted((len(one), len(other)))
    return similarity(one.unit, other.unit) >= (0.3 if fewer <= min(_FEW_LAYERS, more / 2) else 0.9)


def _mended(stacks: list[Stack], text: str) -> list[Stack]:
    """With the two pieces joined of any stack that stray kernels broke. The other iterations show its size."""
    counts = Counter((stack.unit, len(stack)) for stack in stacks)
    mended: list[Stack] = []
    for stack in stacks:
        last = mended[-1] if mended else None
        if last and last.unit == stack.unit and BREAK not in text[last.stop : stack.start]:
            whole = counts[stack.unit, len(last) + len(stack)]
            is_near = stack.start - last.stop <= len(stack.unit)
            if is_near and whole > min(counts[stack.unit, len(last)], counts[stack.unit, len(stack)]):
                mended[-1] = last.joined(stack)
                continue
        mended.append(stack)
    return mended


def _are_the_model(sequence: KernelSequence, stacks: list[Stack], searched: int) -> bool:
    """Whether they cover enough. A few like convolutions in a network without layers do not."""
    if not stacks:
        return False
    count = sum(stack.stop - stack.start for stack in stacks)
    time_ns = sum(sequence.time_ns(stack.start, stack.stop) for stack in stacks)
    share = max(count / searched, sequence.share(0, time_ns))
    units, longest = {stack.unit for stack in stacks}, max(map(len, stacks))
    has_attention = any(attends(sequence, unit) for unit in units)
    if not has_attention and any(sequence.has(unit, CONVOLUTION) for unit in units):
        # A library picks other kernels for each shape, so that only scraps of such a network repeat.
        kinds = {(stack.unit, len(stack)) for stack in stacks[1:-1]}
        if len(kinds) > _FEW_LAYERS or (len(units) > 1 and longest < _FEW_LAYERS):
            return False
    is_telling = has_attention or longest >= 8
    return share >= (0.15 if is_telling else 0.45)
