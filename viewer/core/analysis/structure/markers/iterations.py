"""Iterations from a trace's steps, or else from the passes that it marks; and which of them the capture cut."""

from dataclasses import replace

import numpy as np

from viewer.core.analysis.structure.labels import Iteration, Labels, Phase, Tier
from viewer.core.analysis.structure.markers.ranges import Marks
from viewer.core.analysis.structure.markers.serving import ServingSteps
from viewer.core.model.arrays import NO_TIME, NONE, Ints, distinct, find_sorted, max_by, min_by, run_starts
from viewer.core.model.part import Part
from viewer.core.model.tasks import Role

_END_TASKS, _NEAR_THE_END = 4, 16
"""Streams run side by side, so an iteration's last few kernels need only be near the end of another."""


def with_steps(labels: Labels, step: Ints) -> Labels:
    numbers, iteration = _numbered(step)
    return replace(labels, iteration=iteration, iterations=tuple(map(Iteration, numbers.tolist())))


def with_serving_steps(labels: Labels, steps: ServingSteps, launched_ns: Ints, profiler_step: Ints) -> Labels:
    """They keep the profiler's numbers if it marks the same steps."""
    used, iteration = _numbered(steps.at(launched_ns))
    inside = np.flatnonzero(iteration >= 0)
    numbers = min_by(iteration[inside], profiler_step[inside], len(used))
    if (numbers < 0).any() or (np.diff(numbers) <= 0).any():
        numbers = np.arange(len(used)) + 1
    iterations = tuple(
        Iteration(number, tokens=tokens if tokens >= 0 else None)
        for number, tokens in zip(numbers.tolist(), steps.tokens[used].tolist(), strict=True)
    )
    said = np.append(steps.phase[used], NONE)[iteration]
    phase = np.where((said < 0) & (labels.phase >= Phase.PREFILL), labels.phase, said)
    return replace(labels, iteration=iteration, iterations=iterations, phase=phase)


def with_passes_as_iterations(labels: Labels, marks: Marks, starts_ns: Ints) -> Labels:
    """Where no steps are marked, an iteration is a pass; or in training, the passes up to an update of the weights."""
    names = marks.calls.runtime.markers
    updates_ns = np.sort(marks.ranges(names.weight_update).start_ns)
    if len(named := marks.ranges(names.prefill, names.decode)):
        starts_ns = np.sort(named.start_ns[named.parent < 0])
    elif len(updates_ns):
        starts_ns = starts_ns[run_starts(np.searchsorted(updates_ns, starts_ns))]
    if len(starts_ns) < (1 if len(updates_ns) else 2):
        return labels
    place = np.searchsorted(starts_ns, marks.launched_ns, "right") - 1
    has_earlier_end = ((place < 0) & np.isin(labels.phase, (Phase.BACKWARD, Phase.RECOMPUTE))).any()
    place = place + 1 if has_earlier_end else place.clip(min=0)
    used, iteration = _numbered(np.where(marks.launched_ns == NO_TIME, NONE, place))
    iterations = [Iteration(number + 1, is_inferred=True) for number in range(len(used))]
    if has_earlier_end:
        iterations[0] = replace(iterations[0], is_whole=False)
    if len(updates_ns) and updates_ns[-1] < starts_ns[-1]:
        iterations[-1] = replace(iterations[-1], is_whole=False)
    inferred = labels.inferred | {Tier.ITERATION}
    return replace(labels, iteration=iteration, iterations=tuple(iterations), inferred=inferred)


def with_cut_ends(labels: Labels, part: Part) -> Labels:
    """The first or last iteration is not whole if it has fewer kernels than its peers, and lacks their outer end."""
    count = len(labels.iterations)
    if count < 2:
        return labels
    order = part.tasks.start_order
    order = order[((part.tasks.role == Role.COMPUTE) & (labels.iteration >= 0))[order]]
    iteration, operator = labels.iteration[order], part.traits.operator.ids[order]
    sizes = np.bincount(iteration, minlength=count)
    kind = max_by(iteration, labels.phase[order], count, NONE).clip(min=Phase.OPTIMIZER)  # all of training is one kind
    iterations = list(labels.iterations)
    for end, direction in ((0, 1), (count - 1, -1)):
        peers = np.setdiff1d(np.flatnonzero(kind == kind[end]), [end])
        peers = inner if len(inner := np.setdiff1d(peers, [0, count - 1])) else peers
        if not len(peers) or sizes[end] >= sizes[peers].min():
            continue
        ours, theirs = (operator[iteration == own][::direction] for own in (end, peers[::direction][0]))
        are_all_equal = len(peers) > 1 and np.ptp(sizes[peers]) == 0
        is_piece = are_all_equal and np.array_equal(ours[::-1], theirs[::-1][: len(ours)])
        if is_piece or not np.isin(theirs[:_END_TASKS], ours[:_NEAR_THE_END]).all():
            iterations[end] = replace(iterations[end], is_whole=False)
    return replace(labels, iterations=tuple(iterations))


def _numbered(key: Ints) -> tuple[Ints, Ints]:
    """The distinct keys that are not negative, and each row's place among them or NONE."""
    changes = key[run_starts(key)]
    used = distinct(changes[changes >= 0])
    return used, find_sorted(used, key)
