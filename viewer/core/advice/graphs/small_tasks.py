"""Many alike tasks are so short that dispatching them holds up the critical path."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from viewer.core import units
from viewer.core.advice.graphs.cores import (
    SMALL_NS,
    cores_of,
    is_spilling,
    margin_without_shapes,
    merge_setting,
    recorded_graph,
    tile_setting,
)
from viewer.core.advice.graphs.retiling.choosing import Retile, Symptom, is_modelled
from viewer.core.advice.graphs.retiling.suggesting import DISPATCH, retile_suggestion, retiles_for
from viewer.core.advice.rule import OTHER_KIND, AdviceContext, Fix, Suggestion, costliest, needed
from viewer.core.analysis.replay.network import Network
from viewer.core.analysis.replay.path import work_of_events
from viewer.core.messages import N_, Message
from viewer.core.model.arrays import Ints, sum_by
from viewer.core.model.part import Part
from viewer.core.model.traits import Engine
from viewer.core.whatif.scenario import Trim

_LEAST_COUNT, _MOST_TYPES = 16, 3
_LEAST_DISPATCH_SHARE = 0.1
"""Of their time on the chain."""


def suggest(context: AdviceContext) -> Iterator[Suggestion]:
    recorded_graph(context)
    yield from (_with_a_value(context, retile) for retile in retiles_for(context, Symptom.SHORT_TASKS))
    yield from _without_a_value(context)


def _action(name: str) -> str:
    return Message("Run {name} as fewer, larger tasks", name=name)


def _with_a_value(context: AdviceContext, retile: Retile) -> Suggestion:
    stage = retile.stage
    cause = Message(
        "{count:,} {name} tasks average only {mean}, and each must be dispatched and load its own data.",
        count=len(stage.tasks),
        name=stage.name,
        mean=units.duration(retile.before.task_ns),
    )
    return retile_suggestion(context, retile, cause, _action(stage.name))


def _without_a_value(context: AdviceContext) -> Iterator[Suggestion]:
    part, path = context.part, needed(context.analyses.path, OTHER_KIND)
    dispatched = (path.task >= 0) & np.isin(path.kind, DISPATCH)
    dispatch_ns = sum_by(path.task[dispatched], path.wait_ns[dispatched], len(part.tasks))
    is_small = (
        part.tasks.is_work & ~context.once(is_modelled) & (part.tasks.busy_ns < SMALL_NS * part.executions.counts)
    )
    by_name = {
        name: tasks
        for name, tasks in costliest(part.tasks.name, np.flatnonzero(is_small), dispatch_ns, _MOST_TYPES)
        if part.executions.counts[tasks].sum() >= _LEAST_COUNT
        and dispatch_ns[tasks].sum() >= _LEAST_DISPATCH_SHARE * context.on_chain_ns[tasks].sum()
        and not is_spilling(context, int(tasks[0]))
    }
    if not by_name:
        return
    (name, worst), tasks = next(iter(by_name.items())), np.sort(np.concatenate(list(by_name.values())))
    count, lost = int(part.executions.counts[tasks].sum()), units.duration(int(dispatch_ns[tasks].sum()))
    cause = N_("{count:,} {names} tasks average only {mean}, and the run waits {lost} for them to be dispatched.")
    mean = units.duration(part.tasks.busy_ns[tasks].sum() / count)
    setting = "cube_nbuffer_setting" if cores_of(part, worst)[0].engine is Engine.CUBE else "vec_nbuffer_setting"
    how = (
        N_("For {name}, enlarge {tile}, or merge with {setting}.") if part.calls else N_("Give each {name} more work.")
    )
    yield Suggestion(
        Message(cause, count=count, names=units.listed(list(by_name)), mean=mean, lost=lost),
        Fix(
            _action(name),
            Message(how, name=name, tile=tile_setting(context, worst), setting=merge_setting(part, worst, setting)),
        ),
        [Trim(partial(_dispatch_ns, part, tasks))],
        Message("they start as soon as they are ready"),
        tasks,
        sources=context.sources_of(tasks),
        is_estimated=True,
        is_bound=False,
        margin=margin_without_shapes(context, tasks),
    )


def _dispatch_ns(part: Part, tasks: Ints, network: Network) -> Ints:
    is_theirs = np.isin(work_of_events(part, network)[network.edges.target], tasks)
    return np.where(is_theirs & np.isin(network.edges.kind, DISPATCH), network.delay_ns.clip(min=0), 0)
