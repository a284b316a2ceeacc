"""Fills in, from the repeats in the kernels, what the markers leave unknown."""

from collections import Counter
from dataclasses import replace
from itertools import pairwise

import numpy as np

from viewer.core.analysis.structure.labels import MOST_ITERATIONS, Iteration, Labels, Phase, Tier
from viewer.core.analysis.structure.markers.iterations import with_cut_ends
from viewer.core.analysis.structure.repeats.copies import LayerStack
from viewer.core.analysis.structure.repeats.corrections import kernels_named, stacks_starting_at
from viewer.core.analysis.structure.repeats.cutting import Stretch
from viewer.core.analysis.structure.repeats.iterations import iterations_by_stacks
from viewer.core.analysis.structure.repeats.labelling import KernelLabels, label_kernels
from viewer.core.analysis.structure.repeats.loops import KernelLoop, iterations_beside, iterations_by_loop, main_loop
from viewer.core.analysis.structure.repeats.modules import MODULE_NAMES
from viewer.core.analysis.structure.repeats.passes import StackPasses, passes_of
from viewer.core.analysis.structure.repeats.pipelines import cut_at_sends, sends_and_receives
from viewer.core.analysis.structure.repeats.sequence import BREAK, OPTIMIZER, KernelSequence
from viewer.core.analysis.structure.repeats.serving import serving_phases
from viewer.core.analysis.structure.repeats.stacks import find_stacks
from viewer.core.model.arrays import (
    NONE,
    Flags,
    Ints,
    distinct,
    gather,
    no_rows,
    number_rows,
    pair_keys,
    ranges,
    run_offsets,
    run_starts,
)
from viewer.core.model.columns import Text
from viewer.core.model.part import Part
from viewer.core.model.tasks import Role

_MODULES_OF_A_MODEL = 5


def with_inferred(part: Part, marked: Labels) -> Labels:
    sequence = KernelSequence.of(part, marked.iteration)
    if len(sequence) < 2:
        return marked
    place = sequence.places(part)
    labels = _with_neighbours(part, sequence, place, marked) if marked.iterations else marked
    stacks = find_stacks(sequence, _text_to_search(part, sequence, labels))
    passes = passes_of(sequence, cut_at_sends(stacks, distinct(place[sends_and_receives(part)]) + 1))
    loop = None if labels.iterations or passes.stacks else main_loop(sequence)
    if loop and len(loop.places) > MOST_ITERATIONS and not part.starts.layer:
        count = int((loop.places + len(loop.body) <= len(sequence)).sum())
        return replace(labels, unlisted_iterations=count, inferred=labels.inferred | {Tier.ITERATION})
    stretches = _stretches(sequence, labels) if labels.iterations else _inferred_iterations(sequence, passes, loop)
    if part.starts.layer and len(starts := distinct(place[kernels_named(part, part.starts.layer)])):
        is_refuted = not labels.iterations and len(stretches) >= len(starts) > 1  # those were the layers
        stacks = _corrected_stacks(sequence, passes.stacks, starts.tolist(), [] if is_refuted else stretches)
        passes = passes_of(sequence, stacks)
        stretches = _inferred_iterations(sequence, passes, loop) if is_refuted or not stretches else stretches
    if stretches and not labels.iterations:
        iterations = tuple(Iteration(number, one.is_whole, True) for number, one in enumerate(stretches, 1))
        iteration = gather(_numbered(stretches, len(sequence)), place, NONE)
        labels = replace(
            labels, iteration=iteration, iterations=iterations, inferred=labels.inferred | {Tier.ITERATION}
        )
    found = label_kernels(sequence, passes, stretches)
    return _with_serving_phases(part, _filled_in(part, labels, found, place), gather(found.module, place, 0))


def _inferred_iterations(sequence: KernelSequence, passes: StackPasses, loop: KernelLoop | None) -> list[Stretch]:
    if passes.stacks:
        return iterations_by_stacks(sequence, passes)
    is_one_step = sequence.is_backward(sequence.text) and sequence.has(sequence.text, OPTIMIZER)
    repeated = iterations_by_loop(sequence, loop) if loop else []
    return repeated or ([Stretch(0, len(sequence))] if is_one_step else [])


def _stretches(sequence: KernelSequence, labels: Labels) -> list[Stretch]:
    """The places of the iterations that are known."""
    iteration = sequence.values(labels.iteration)
    offsets = run_offsets(iteration)
    runs = zip(pairwise(offsets.tolist()), iteration[offsets[:-1]].tolist(), strict=True)
    return [Stretch(start, stop, labels.iterations[own].is_whole) for (start, stop), own in runs if own >= 0]


def _places_in(stretches: list[Stretch]) -> tuple[Ints, Ints]:
    """Each place that these hold, and how many each of them does."""
    start, stop, _is_whole = np.array(stretches, np.int64).reshape(-1, 3).T
    return ranges(start, stop - start), stop - start


def _numbered(stretches: list[Stretch], size: int) -> Ints:
    numbers, (places, counts) = np.full(size, NONE), _places_in(stretches)
    numbers[places] = np.repeat(np.arange(len(stretches)), counts)
    return numbers


def _with_neighbours(part: Part, sequence: KernelSequence, place: Ints, marked: Labels) -> Labels:
    """With the iterations that ran before and after the marked ones, as those launched before recording do."""
    stretches, text = _stretches(sequence, marked), sequence.text
    if not stretches or (stretches[0].start == 0 and stretches[-1].stop == len(text)):
        return marked
    texts = Counter(text[one.start : one.stop] for one in stretches if one.is_whole)
    usual = max(texts, key=lambda one: (texts[one], len(one)), default="")
    if not usual:
        return marked
    before, after = iterations_beside(text, usual, stretches[0].start, stretches[-1].stop)
    first, last = marked.iterations[0].number, marked.iterations[-1].number
    iterations = (
        *(Iteration(first - len(before) + turn, one.is_whole, True) for turn, one in enumerate(before)),
        *marked.iterations,
        *(Iteration(last + 1 + turn, one.is_whole, True) for turn, one in enumerate(after)),
    )
    added = gather(_numbered(before + after, len(text)), place, NONE)
    added[added >= len(before)] += len(marked.iterations)
    iteration = np.where(marked.iteration >= 0, marked.iteration + len(before), added)

    # Where their kernels are those of the usual iteration, so are their labels.
    model = next(one for one in stretches if text[one.start : one.stop] == usual)
    like = np.full(len(text), NONE)
    for start, stop, _is_whole in before + after:
        if start < model.start and usual.endswith(text[start:stop]):
            like[start:stop] = np.arange(model.stop - (stop - start), model.stop)
        elif usual.startswith(text[start:stop]):
            like[start:stop] = np.arange(model.start, model.start + stop - start)
    twin = _twins(part, sequence, place, gather(like, place, NONE), model)
    twin = np.where((marked.iteration < 0) & (marked.phase < 0) & (twin >= 0), twin, np.arange(len(twin)))
    return replace(
        marked,
        iteration=iteration,
        iterations=iterations,
        phase=marked.phase[twin],
        microbatch=marked.microbatch[twin],
        layer=marked.layer[twin],
        module=marked.module.take(twin),
        path=marked.path.take(twin),
    )


def _twins(part: Part, sequence: KernelSequence, place: Ints, like: Ints, model: Stretch) -> Ints:
    """By task: the kernel at the place that it is like; or for a collective, the model's collective nearest to that."""
    twin, communicates = gather(sequence.task, like, NONE), part.tasks.role == Role.COMMUNICATION
    ours = np.flatnonzero(communicates & (like >= 0))
    theirs = np.flatnonzero(communicates & (place >= model.start) & (place < model.stop))
    if len(theirs):
        theirs = theirs[np.argsort(place[theirs], kind="stable")]
        twin[ours] = theirs[np.searchsorted((place[theirs[:-1]] + place[theirs[1:]]) / 2, like[ours])]
    return twin


def _text_to_search(part: Part, sequence: KernelSequence, labels: Labels) -> str:
    """The sequence, less the iterations whose modules already say which layers there are, or that there are none."""
    if labels.stacks:
        is_settled = np.isin(labels.iteration, distinct(labels.iteration[labels.layer >= 0])) | (labels.iteration < 0)
        return _blanked(sequence, is_settled)
    in_forward = labels.path.take(np.isin(labels.phase, (Phase.FORWARD, NONE)) & part.tasks.is_work).compact()
    is_spelt_out = len(in_forward.values) > _MODULES_OF_A_MODEL and in_forward.where(bool).mean() > 0.5
    return BREAK * len(sequence) if is_spelt_out else sequence.text


def _blanked(sequence: KernelSequence, by_task: Flags) -> str:
    is_blank = gather(by_task, sequence.task, True)
    runs = pairwise(run_offsets(is_blank).tolist())
    return "".join(BREAK * (stop - start) if is_blank[start] else sequence.text[start:stop] for start, stop in runs)


def _corrected_stacks(
    sequence: KernelSequence, inferred: list[LayerStack], starts: list[int], iterations: list[Stretch]
) -> list[LayerStack]:
    """The user's, and any backward ones that have none of their kernels."""
    stacks = stacks_starting_at(sequence, starts, [one.stop for one in iterations])
    is_free = _numbered([Stretch(stack.start, stack.stop) for stack in stacks], len(sequence)) < 0
    backward = [one for one in inferred if sequence.is_backward(one.unit) and is_free[one.start : one.stop].all()]
    return sorted(stacks + backward, key=lambda stack: stack.start)


def _filled_in(part: Part, labels: Labels, found: KernelLabels, place: Ints) -> Labels:
    """What is marked stays. Only a module that holds several inferred layers gives way to those within each."""
    phase, layer = gather(found.phase, place, NONE), gather(found.layer, place, NONE)
    phase[(labels.phase >= 0) | (labels.iteration < 0)] = NONE
    layer[(labels.layer >= 0) | (labels.iteration < 0) | (labels.phase == Phase.OPTIMIZER)] = NONE
    module, buckets = Text(gather(found.module, place, 0), MODULE_NAMES), _gradient_buckets(part, found, place)
    layer[buckets], module.ids[buckets] = NONE, 0
    takes_module = (layer >= 0) | (~labels.module.where(bool) & (module.ids > 0) & (labels.phase != Phase.OPTIMIZER))
    added = {Tier.PHASE: phase >= 0, Tier.LAYER: layer >= 0, Tier.MODULE: takes_module & (module.ids > 0)}
    return replace(
        labels,
        phase=np.where(phase >= 0, phase, labels.phase),
        microbatch=labels.microbatch
        if labels.microbatch.any()
        else gather(found.microbatch, place, 0).astype(np.int64),
        layer=np.where(layer >= 0, layer, labels.layer),
        module=labels.module.with_rows(takes_module, module.take(takes_module)),
        path=labels.path.or_else(module.replaced(~takes_module, "")),
        stacks=labels.stacks or (found.stacks if added[Tier.LAYER].any() else ()),
        inferred=labels.inferred | {tier for tier, is_added in added.items() if is_added.any()},
    )


def _gradient_buckets(part: Part, found: KernelLabels, place: Ints) -> Ints:
    """The backward collectives of a kind that most layers lack. Such a one reduces the gradients of many modules."""
    rows: Ints = np.flatnonzero((part.tasks.role == Role.COMMUNICATION) & (place >= 0))
    rows = rows[found.phase[place[rows]] == Phase.BACKWARD]
    if not len(rows) or part.kernels is None:
        return no_rows()
    is_start = run_starts(found.layer, found.phase) & (found.layer >= 0) & (found.phase == Phase.BACKWARD)
    kind, firsts = number_rows(part.traits.operator.ids[rows], part.kernels.stream[rows])
    in_layer = found.layer[place[rows]] >= 0
    once_a_layer = number_rows(kind[in_layer], np.cumsum(is_start)[place[rows[in_layer]]])[1]
    layer_counts = np.bincount(kind[in_layer][once_a_layer], minlength=len(firsts))
    buckets: Ints = rows[2 * layer_counts[kind] <= is_start.sum()]
    return buckets


def _with_serving_phases(part: Part, labels: Labels, module: Ints) -> Labels:
    """For each pass that no marker calls more than a forward one."""
    if not labels.stacks or (labels.phase >= Phase.PREFILL).any() or (labels.phase == Phase.BACKWARD).any():
        return labels
    which, firsts = number_rows(pair_keys(labels.iteration + 1, labels.microbatch))
    which[labels.iteration < 0] = NONE
    phase = gather(serving_phases(part, which, len(firsts), labels.layer, module), which, NONE)
    if (phase < 0).all():
        return labels
    labels = replace(labels, phase=np.where(phase >= 0, phase, labels.phase), inferred=labels.inferred | {Tier.PHASE})
    if part.starts.iteration or any(iteration.is_inferred for iteration in labels.iterations):
        return labels
    # A prefill among decodes may have been taken for one of them that was cut short.
    return with_cut_ends(
        replace(labels, iterations=tuple(replace(one, is_whole=True) for one in labels.iterations)), part
    )
