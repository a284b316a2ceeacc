"""A type's last wave leaves most cores idle, or it never fills half of them."""

from collections.abc import Iterator, Sequence
from functools import cache, partial
from math import ceil
from typing import NamedTuple

import numpy as np

from viewer.core import units
from viewer.core.advice.graphs.cores import SMALL_NS, core_name, cores_of, margin_without_shapes, tile_setting
from viewer.core.advice.graphs.retiling.choosing import Retile, Symptom, is_modelled
from viewer.core.advice.graphs.retiling.suggesting import retile_suggestion, retiles_for
from viewer.core.advice.rule import OTHER_KIND, AdviceContext, Fix, Suggestion, costliest, needed
from viewer.core.analysis.intervals import Intervals
from viewer.core.messages import N_, Message
from viewer.core.model.arrays import Ints, groups, max_by, min_by
from viewer.core.model.part import Part
from viewer.core.whatif.scenario import Scaling

_MOST_TYPES, _MOST_NAMED = 32, 3
_WORTH_SPREADING = 0.9
"""If the cores are any busier than this meanwhile, other tasks fill the holes."""
_FEW_CORES, _SPLIT = N_("{name} uses only {count} of the {cores} {core} cores."), N_("Split {name} into more tasks")


class _Uneven(NamedTuple):
    """The tasks of one type that could be spread better. The counts are those of its longest burst."""

    name: str
    scaling: Scaling
    executions: int
    at_once: int
    cores: int
    core: str
    """Their kind, such as cube."""

    @property
    def is_narrow(self) -> bool:
        return 2 * self.at_once < self.cores


def suggest(context: AdviceContext) -> Iterator[Suggestion]:
    part = context.part
    needed(context.analyses.core_loads, OTHER_KIND)
    yield from (_with_a_value(context, retile) for retile in retiles_for(context, Symptom.IDLE_CORES))
    busy_cores, others = cache(partial(_busy_cores, part)), part.tasks.is_work & ~context.once(is_modelled)
    found = []
    for name, tasks in costliest(part.tasks.name, np.flatnonzero(others), context.on_chain_ns, _MOST_TYPES):
        core, cores = cores_of(part, tasks)
        if core.core_type and (uneven := _uneven(context, name, tasks, len(cores), busy_cores(core.core_type))):
            found.append(uneven)
    for kernel in [group for group in found if not group.is_narrow][:_MOST_NAMED]:
        yield _for_a_thin_last_wave(context, kernel)
    if narrow := [group for group in found if group.is_narrow]:
        yield _for_too_few_tasks(context, narrow)


def _with_a_value(context: AdviceContext, retile: Retile) -> Suggestion:
    stage = retile.stage
    name, count, core = stage.name, stage.ready_together, core_name(cores_of(context.part, stage.tasks)[0])
    if count > stage.cores:
        cause = _thin_last_wave(name, count, stage.cores, core)
        action = N_("Even out {name} over the cores")
    else:
        cause = Message(_FEW_CORES, name=name, count=count, cores=stage.cores, core=core)
        action = _SPLIT
    return retile_suggestion(context, retile, cause, Message(action, name=name))


def _thin_last_wave(name: str, count: int, cores: int, core: str) -> str:
    waves = ceil(count / cores)
    return Message(
        "{count:,} {name} tasks on {cores} {core} cores take {waves} waves, and the last uses only {last} of them.",
        count=count,
        name=name,
        cores=cores,
        core=core,
        waves={2: Message("two"), 3: Message("three")}.get(waves, waves),
        last=count % cores,
    )


def _for_a_thin_last_wave(context: AdviceContext, kernel: _Uneven) -> Suggestion:
    cause = _thin_last_wave(kernel.name, kernel.executions, kernel.cores, kernel.core)
    action = Message("Cut {name} into a multiple of {cores} tasks", name=kernel.name, cores=kernel.cores)
    return _suggestion(context, [kernel], cause, action)


def _for_too_few_tasks(context: AdviceContext, narrow: Sequence[_Uneven]) -> Suggestion:
    first, others = narrow[0], [group.name for group in narrow[1:]]
    if others:
        cause = N_("{name} uses only {count} of the {cores} {core} cores; most also sit idle during {others}.")
    else:
        cause = _FEW_CORES
    named = units.listed(others[: _MOST_NAMED - 1], len(others)) if others else ""
    return _suggestion(
        context,
        narrow,
        Message(cause, name=first.name, count=first.at_once, cores=first.cores, core=first.core, others=named),
        Message(_SPLIT, name=first.name),
    )


def _suggestion(context: AdviceContext, uneven: Sequence[_Uneven], cause: str, action: str) -> Suggestion:
    first, tasks = uneven[0], np.sort(np.concatenate([group.scaling.tasks for group in uneven]))
    how = N_("Change {tile} so that the number of tasks that are ready together is a multiple of {cores}.")
    return Suggestion(
        cause,
        Fix(action, Message(how, tile=tile_setting(context, first.scaling.tasks), cores=first.cores)),
        [group.scaling for group in uneven],
        Message("their work is spread evenly over the idle cores"),
        tasks,
        sources=context.sources_of(tasks),
        is_estimated=True,
        is_bound=False,
        margin=margin_without_shapes(context, tasks),
    )


def _busy_cores(part: Part, core_type: str) -> list[Intervals]:
    slices, is_own = part.slices, np.array([lane.core_type == core_type for lane in part.lanes])
    rows = np.flatnonzero(is_own[slices.lane] & (slices.task >= 0))
    return [
        Intervals.union(slices.start_ns[rows[places]], slices.end_ns[rows[places]])
        for _lane, places in groups(slices.lane[rows])
    ]


def _uneven(context: AdviceContext, name: str, tasks: Ints, cores: int, busy: Sequence[Intervals]) -> _Uneven | None:
    part, runs = context.part, context.part.executions.take(tasks)
    start_ns, end_ns = part.slices.start_ns[runs.values], part.slices.end_ns[runs.values]
    if (usual_ns := int(np.median(end_ns - start_ns))) < SMALL_NS:
        return None
    burst_of_task = _bursts(context, tasks, usual_ns)
    burst, count = burst_of_task[runs.owners], int(burst_of_task.max()) + 1
    begin_ns, last_ns, executions = min_by(burst, start_ns, count), max_by(burst, end_ns, count), np.bincount(burst)
    running = np.searchsorted(np.sort(start_ns), start_ns, "right") - np.searchsorted(
        np.sort(end_ns), start_ns, "right"
    )
    at_once = max_by(burst, running, count)
    load = sum(core.between(begin_ns, last_ns) for core in busy) / (cores * (last_ns - begin_ns).clip(min=1))
    is_thin = (
        (executions > cores)
        & (at_once > cores / 2)
        & (2 * (executions % cores) > 0)
        & (2 * (executions % cores) < cores)
    )
    filled = np.where(is_thin, executions / (cores * np.ceil(executions / cores)), at_once / cores)
    factor = np.maximum(filled, load).clip(min=SMALL_NS / 2 / usual_ns)
    is_uneven = (is_thin | (2 * at_once < cores)) & (factor < _WORTH_SPREADING)
    if not is_uneven.any():
        return None
    main, chosen = np.where(is_uneven, last_ns - begin_ns, -1).argmax(), is_uneven[burst_of_task]
    scaling = Scaling(tasks[chosen], factor[burst_of_task[chosen]])
    return _Uneven(name, scaling, int(executions[main]), int(at_once[main]), cores, core_name(cores_of(part, tasks)[0]))


def _bursts(context: AdviceContext, tasks: Ints, usual_ns: int) -> Ints:
    """For each task, its burst: a stretch in which one of them is always ready or running."""
    columns, waits = context.part.tasks, context.analyses.waits
    start_ns = columns.start_ns[tasks]
    ready_ns = np.minimum(waits.ready_ns[tasks], start_ns) + 1 if waits else start_ns - usual_ns // 4
    bursts = Intervals.union(ready_ns, np.maximum(ready_ns, columns.end_ns[tasks]))
    return np.searchsorted(bursts.start_ns, ready_ns, "right") - 1
