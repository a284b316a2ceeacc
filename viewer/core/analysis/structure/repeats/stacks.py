"""Finds the stacks of layers in a sequence of kernels, one kind of layer at a time."""

from collections import Counter
from dataclasses import dataclass
from itertools import chain, pairwise

from viewer.core.analysis.structure.repeats.copies import LayerStack, stack_times_ns, stacks_of
from viewer.core.analysis.structure.repeats.matching import similarity
from viewer.core.analysis.structure.repeats.sequence import (
    BREAK,
    CONVOLUTION,
    HEAVY,
    LOOKUP,
    NORM,
    SAMPLING,
    UNKNOWN,
    KernelSequence,
)
from viewer.core.analysis.structure.repeats.uneven import stacks_by_attention
from viewer.core.analysis.structure.repeats.units import (
    attends,
    block_count,
    divided,
    is_another_kind,
    proposed_units,
    rotated,
)
from viewer.core.progress import checkpoint

_MOST_KINDS = 12
_SAMPLE_SIZE = 48_000
"""Layers are learnt from so many kernels, however long the trace is, and then looked for in all of it."""
_FEW_LAYERS = 4


@dataclass(frozen=True)
class _Proposal:
    """A string of kernels that may be a layer, with the stacks that it would make."""

    unit: str
    layers: list[str]
    """The unit, divided."""
    stacks: list[LayerStack]
    covered: int

    @property
    def score(self) -> int:
        return self.covered - 3 * sum(stack.edits for stack in self.stacks)


def find_stacks(sequence: KernelSequence, text: str) -> list[LayerStack]:
    """The stacks, in order. `text` is the sequence's, with breaks in place of kernels that are not to be searched."""
    kinds = _kinds_of_layer(sequence, text)
    stacks = [stack for _layers, found in kinds for stack in found]
    if len(kinds) > 1:  # what is roughly one kind may be exactly another
        stacks, cores = [], [_cores(found, layers, text) for layers, found in kinds]
        for place, (layers, _found) in enumerate(kinds):
            taken = [(stack.start, stack.stop) for stack in stacks] + list(chain(*cores[place + 1 :]))
            stacks += stacks_of(sequence, layers, _without(text, taken))
    stacks = _of_some_weight(sequence, _merged(sorted(stacks, key=lambda stack: stack.start)))
    stacks = _merged(_with_odd_layers(sequence, stacks, text))
    if stacks and not any(attends(sequence, text[stack.start : stack.stop]) for stack in stacks):
        stacks = stacks_by_attention(sequence, text) or stacks  # those may be loops inside the layers
    return _mended(stacks, text) if _are_the_model(sequence, stacks, len(text) - text.count(BREAK)) else []


def _kinds_of_layer(sequence: KernelSequence, text: str) -> list[tuple[list[str], list[LayerStack]]]:
    """Largest first: the layers that take turns in a stack, and their stacks in what the earlier kinds left."""
    kinds: list[tuple[list[str], list[LayerStack]]] = []
    while len(kinds) < _MOST_KINDS:
        layers = _best_layers(sequence, _sample(text), [layer for layers, _found in kinds for layer in layers])
        found = stacks_of(sequence, layers, text) if layers else []
        if not found:
            break
        kinds.append((layers, found))
        text = _without(text, _cores(found, layers, text))
    return kinds


def _cores(stacks: list[LayerStack], layers: list[str], text: str) -> list[tuple[int, int]]:
    """Each stack from its first exact layer to its last; or all of each, if no stack has two."""
    cores = []
    for stack in stacks:
        if not stack.edits:
            cores.append((stack.start, stack.stop))
        elif len(exact := [(start, stop) for start, stop in pairwise(stack.bounds) if text[start:stop] in layers]) > 1:
            cores.append((exact[0][0], exact[-1][1]))
    return cores or [(stack.start, stack.stop) for stack in stacks]


def _sample(text: str) -> str:
    """The distinct pieces between breaks; or of a long text, its start, its middle and its end."""
    text = BREAK.join(dict.fromkeys(filter(None, text.replace(BREAK * 64, BREAK).split(BREAK))))
    if len(text) <= _SAMPLE_SIZE:
        return text
    third, middle = _SAMPLE_SIZE // 3, len(text) // 2
    return BREAK.join((text[:third], text[middle - third // 2 : middle + third // 2], text[-third:]))


def _without(text: str, stretches: list[tuple[int, int]]) -> str:
    pieces: list[str] = []
    done = 0
    for start, stop in sorted(stretches):
        pieces += text[done:start], BREAK * (stop - max(start, done))
        done = max(done, stop)
    return "".join(pieces) + text[done:]


def _best_layers(sequence: KernelSequence, text: str, known: list[str]) -> list[str]:
    """The kinds of layer that make up the largest stack."""
    proposals = []
    for unit in proposed_units(sequence, text):
        checkpoint()
        unit = rotated(sequence, unit, text)
        if unit * 2 not in text and any(len(unit) < 8 or similarity(unit, layer) >= 0.5 for layer in known):
            continue  # scraps of those, or of what lies around them
        if sequence.has(unit, SAMPLING) and any(layer[1:] in unit * 2 for layer in known):
            continue  # a short pass through those, such as a draft model's
        stacks = stacks_of(sequence, [unit], text)
        covered = sum(stack.stop - stack.start for stack in stacks)
        if covered >= len(text) / 20:
            proposals.append(_Proposal(unit, divided(sequence, unit), stacks, covered))
    sound = [
        proposal
        for proposal in sorted(proposals, key=lambda one: (-one.score, len(one.unit)))
        if proposal.score >= proposal.covered / 3
        and not (not known and _fills_the_trace(sequence, proposal, text))
        and not any(_holds_stack(sequence, proposal, inner) for inner in proposals)
    ]
    return next((one.layers for one in sound if not any(_is_fragment(one, other, text) for other in sound)), [])


def _is_fragment(inner: _Proposal, outer: _Proposal, text: str) -> bool:
    """Whether a unit only passes for the rest of a longer one, as attention's half of a layer may for the MLP's."""
    is_rough = 3 * sum(stack.edits for stack in inner.stacks) >= sum(map(len, inner.stacks))
    is_longer = 1.5 * len(inner.unit) <= len(outer.unit) <= 4 * len(inner.unit)
    return is_rough and is_longer and inner.unit in outer.unit * 2 and outer.unit * 2 in text


def _fills_the_trace(sequence: KernelSequence, proposal: _Proposal, text: str) -> bool:
    """Whether its copies are iterations. Layers leave other kernels over, such as the embedding and the head."""
    stacks, unit, own = proposal.stacks, proposal.unit, {*proposal.unit, BREAK}
    betweens = [text[one.stop : other.start] for one, other in pairwise(stacks)]
    betweens = [between for between in betweens if BREAK not in between or not own.issuperset(between)]
    sizes = Counter(map(len, stacks[1:-1]))
    are_uneven = len(stacks) > 3 and 2 * max(sizes.values()) <= sizes.total()
    are_strays = are_uneven and all(len(between) <= 3 for between in betweens)
    if betweens and not are_strays:
        return False
    before, after = text[: stacks[0].start], text[stacks[-1].stop :]
    if attends(sequence, unit) and sequence.has(unit, NORM):  # a pipeline's stage may lack either end
        return own.issuperset(before + after) and BREAK not in sequence.text
    return own.issuperset(before + after) or text.startswith(unit) or text.endswith(unit)


def _holds_stack(sequence: KernelSequence, outer: _Proposal, inner: _Proposal) -> bool:
    """Whether the outer unit is a pass through a stack of the inner, rather than a layer with a loop inside."""
    if len(inner.unit) >= len(outer.unit) or inner.covered < outer.covered / 3:
        return False
    if attends(sequence, outer.unit) and not attends(sequence, inner.unit):
        return False
    if sequence.has(outer.unit, HEAVY) and not sequence.has(inner.unit, HEAVY + UNKNOWN):
        return False
    is_half = block_count(sequence, inner.unit) == 1 and block_count(sequence, outer.unit) == 3
    if is_half and not sequence.has(outer.unit, LOOKUP + SAMPLING):  # a decoder attends twice
        return False
    start = (outer.unit * 2).find(inner.unit * 2)
    if start < 0:
        return False
    rest = (outer.unit * 2)[start : start + len(outer.unit)].replace(inner.unit, "")
    return len(outer.layers) < 3 or not is_another_kind(sequence, inner.unit, rest)


def _of_some_weight(sequence: KernelSequence, stacks: list[LayerStack]) -> list[LayerStack]:
    """Without the small loops that a model has beside its layers, such as those over its parameters."""
    times_ns: Counter[str] = Counter()
    for stack, time_ns in zip(stacks, stack_times_ns(sequence, stacks).tolist(), strict=True):
        times_ns[stack.unit] += time_ns
    any_attends = any(attends(sequence, unit) for unit in times_ns)
    any_is_heavy = any(sequence.has(unit, HEAVY) for unit in times_ns)

    def counts(unit: str) -> bool:
        share = times_ns[unit] / max(1, times_ns.total())
        if attends(sequence, unit):
            return True
        if any_is_heavy and not sequence.has(unit, HEAVY):
            return share >= 0.1 and 2 * sequence.classes(unit).lower().count(UNKNOWN) > len(unit)
        return share >= (0.1 if any_attends else 0.02)

    kept = set(filter(counts, times_ns))
    return [stack for stack in stacks if stack.unit in kept]


def _with_odd_layers(sequence: KernelSequence, stacks: list[LayerStack], text: str) -> list[LayerStack]:
    """With any lone layer before a stack that starts as its layers do, such as a dense one before experts."""
    for done, stack in zip([0, *(stack.stop for stack in stacks)], stacks, strict=False):
        unit = stack.unit
        opening = unit[1 : max(4, (len(unit) + 2) // 3)]  # a first layer's norm may have another name
        start = text.rfind(opening, max(done + 1, stack.start - 2 * len(unit)), max(0, stack.start - 1)) - 1
        odd = text[start : stack.start] if start >= 0 and len(unit) >= 6 else ""
        if 2 * len(odd) >= len(unit) > 0 and unit[1:] not in odd and not unit.endswith(odd):
            foreign = "".join(set(odd) - set(unit))
            if BREAK not in odd and not sequence.has(foreign, LOOKUP + SAMPLING):
                stack.starts.insert(0, start)
    return stacks


def _merged(stacks: list[LayerStack]) -> list[LayerStack]:
    """With a few layers of one kind joined to the many like them that they touch."""
    merged: list[LayerStack] = []
    for stack in stacks:
        if merged and merged[-1].stop == stack.start and _are_one_stack(merged[-1], stack):
            merged[-1] = merged[-1].joined(stack)
        else:
            merged.append(stack)
    return merged


def _are_one_stack(one: LayerStack, other: LayerStack) -> bool:
    fewer, more = sorted((len(one), len(other)))
    return similarity(one.unit, other.unit) >= (0.3 if fewer <= min(_FEW_LAYERS, more / 2) else 0.9)


def _mended(stacks: list[LayerStack], text: str) -> list[LayerStack]:
    """With the two pieces joined of any stack that stray kernels broke. The other iterations show its size."""
    counts = Counter((stack.unit, len(stack)) for stack in stacks)
    if len(counts) == 1:
        return stacks
    mended: list[LayerStack] = []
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


def _are_the_model(sequence: KernelSequence, stacks: list[LayerStack], searched: int) -> bool:
    """Whether they cover enough. A few like convolutions in a network without layers do not."""
    if not stacks:
        return False
    count = sum(stack.stop - stack.start for stack in stacks)
    time_ns = int(stack_times_ns(sequence, stacks).sum())
    share = max(count / searched, sequence.share(0, time_ns))
    units, longest = {stack.unit for stack in stacks}, max(map(len, stacks))
    has_attention = any(attends(sequence, unit) for unit in units)
    if not has_attention and any(sequence.has(unit, CONVOLUTION) for unit in units):
        # A library picks other kernels for each shape, so that only scraps of such a network repeat.
        kinds = {(stack.unit, len(stack)) for stack in stacks[1:-1]}
        is_rough = longest < _FEW_LAYERS or 50 * sum(stack.edits for stack in stacks) > count
        if len(kinds) > _FEW_LAYERS or (len(units) > 1 and is_rough):
            return False
    is_telling = has_attention or longest >= 8
    return share >= (0.15 if is_telling else 0.45)
