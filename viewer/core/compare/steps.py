"""A part's steps: the iterations that its trace marks, or else those that are inferred from its kernels."""

from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from viewer.core.analysis.analyses import Analyses
from viewer.core.analysis.arrow import number_by_first_use
from viewer.core.analysis.device.overlap import step_windows
from viewer.core.analysis.scope import TimeRange
from viewer.core.analysis.structure.labels import Labels, Phase, Tier
from viewer.core.analysis.structure.peers import serving_phase
from viewer.core.model.arrays import NONE, Ints, gather, sum_by
from viewer.core.model.tasks import Role


@dataclass(frozen=True)
class StepFacts:
    extent: TimeRange
    """From its first task to the end of its last, without a wait for work from before the capture."""
    kind: Phase | None = None
    """Prefill, decode or mixed, if it serves requests."""
    tokens: int | None = None
    is_partial: bool = False
    """Whether it is the first or last, and only some of it was captured."""
    is_inferred: bool = False
    lag_ns: int = 0
    """For a partial one: how much longer its kernels took than the same ones do in a whole step."""


def step_of_task(analyses: Analyses) -> Ints:
    """Each task's step number, which is negative if it has none."""
    part, structure = analyses.part, analyses.structure
    if structure is None:
        return part.kernels.step if part.kernels else np.full(len(part.tasks), NONE)
    return gather(_numbers(structure.labels), structure.labels.iteration, NONE)


def steps_of(analyses: Analyses) -> dict[int, StepFacts]:
    """By number, in time order."""
    if (times := analyses.group_times) is None:
        return {}
    structure = times.structure
    labels, groups = structure.labels, np.flatnonzero(structure.tier == Tier.ITERATION)
    places = labels.iteration[structure.first_task[groups]]
    columns = times.counted_from_ns(groups), _numbers(labels)[places], structure.end_ns[groups]
    rows = zip(*(column.tolist() for column in (*columns, places, serving_phase(structure)[groups])), strict=True)
    steps = {}
    for begin_ns, number, end_ns, place, kind in rows:
        if number >= 0:
            found, phase = labels.iterations[place], Phase(kind) if kind >= 0 else None
            steps[number] = StepFacts((begin_ns, end_ns), phase, found.tokens, not found.is_whole, found.is_inferred)
    steps = _in_time_order(steps)
    steps |= {step: replace(steps[step], is_partial=False) for step in list(steps)[1:-1] if steps[step].is_partial}
    steps |= _with_lags(analyses, steps)
    return _one_after_another(steps) if any(facts.kind for facts in steps.values()) else steps


def _with_lags(analyses: Analyses, steps: dict[int, StepFacts]) -> dict[int, StepFacts]:
    """The partial steps. An operator that no whole step has counts in full."""
    part, partial = analyses.part, {step: facts for step, facts in steps.items() if facts.is_partial}
    if not (partial and part.kernels):
        return {}
    rows = np.flatnonzero(part.tasks.is_work & (part.tasks.role == Role.COMPUTE))
    operator, firsts = number_by_first_use(part.traits.operator.ids[rows], part.kernels.input_shapes.ids[rows])
    step, time_ns = step_of_task(analyses)[rows], part.tasks.duration_ns[rows]
    for number, facts in partial.items():
        peers = [peer for peer, other in steps.items() if not other.is_partial and facts.kind in (None, other.kind)]
        is_peer = np.isin(step, peers)
        counts = np.bincount(operator[is_peer], minlength=len(firsts)).clip(min=1)
        usual_ns = sum_by(operator[is_peer], time_ns[is_peer], len(firsts)) // counts
        partial[number] = replace(facts, lag_ns=int((time_ns - usual_ns[operator])[step == number].sum()))
    return partial


def _one_after_another(steps: dict[int, StepFacts]) -> dict[int, StepFacts]:
    """A server copies a step's inputs while the one before still runs. That must not charge a prefill to a decode."""
    later = {}
    for (_, before), (step, facts) in pairwise(steps.items()):
        if facts.extent[0] < before.extent[1] < facts.extent[1]:
            later[step] = replace(facts, extent=(before.extent[1], facts.extent[1]))
    return _in_time_order(steps | later)


def _in_time_order(steps: dict[int, StepFacts]) -> dict[int, StepFacts]:
    """Without those that have no time of their own."""
    in_order = sorted(steps, key=lambda step: (steps[step].extent[0], step))
    return {step: steps[step] for step in step_windows({step: steps[step].extent for step in in_order})}


def _numbers(labels: Labels) -> Ints:
    """By iteration. Where some are marked, the others are what ran before or after the recording, and get NONE."""
    numbers = np.array([iteration.number for iteration in labels.iterations], np.int64)
    is_marked = np.array([not iteration.is_inferred for iteration in labels.iterations], np.bool_)
    counts = is_marked | ~is_marked.any()
    are_distinct = len(set(numbers[counts].tolist())) == counts.sum()
    return np.where(counts, numbers if are_distinct else np.cumsum(counts), NONE)
