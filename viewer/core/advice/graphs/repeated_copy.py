"""Sibling tasks each copy in the same region of a tensor. One task's repeats are the compiler's doing."""

from collections import Counter
from collections.abc import Iterator
from math import prod

import numpy as np

from viewer.core import units
from viewer.core.advice.graphs.cores import cores_of, is_spilling, margin_without_shapes, merge_setting, needed_program
from viewer.core.advice.graphs.retiling.choosing import MERGE_OPTIONS, Retile, Symptom, is_modelled
from viewer.core.advice.graphs.retiling.suggesting import retile_suggestion, retiles_for
from viewer.core.advice.rule import AdviceContext, Fix, Suggestion, costliest
from viewer.core.analysis.lookup.touches import touches_of
from viewer.core.analysis.pipes.length import length_with_fewer_loads
from viewer.core.messages import N_, Message
from viewer.core.model.arrays import Ints
from viewer.core.model.program import DEVICE_MEMORY, Leaf, Operator
from viewer.core.model.traits import Engine
from viewer.core.whatif.scenario import Scaling

_MOST_TYPES, _MOST_SAMPLED = 3, 2000
_LEAST_REPEATED_SHARE = 0.25
_SHARED = N_("{readers:,} {name} tasks each load the same part of {tensor}; {share} of their loads could go.")
_MERGE = N_("Merge the {name} tasks that share {tensor}")


def suggest(context: AdviceContext) -> Iterator[Suggestion]:
    needed_program(context)
    yield from (_with_a_value(context, retile) for retile in retiles_for(context, Symptom.REPEATED_LOADS))
    yield from _without_a_value(context)


def _with_a_value(context: AdviceContext, retile: Retile) -> Suggestion:
    stage, before, after = retile.stage, retile.before, retile.after
    _share, tensor, readers = _shared(context, _siblings(context, stage.tasks), max(2, after.merged))
    share = units.percent(max(0, 1 - after.tasks * after.loads / max(1, before.tasks * before.loads)))
    if tensor:
        cause = Message(_SHARED, readers=readers, name=stage.name, tensor=tensor, share=share)
    else:
        cause = Message(
            "The {name} tasks load the same tiles; {share} of their loads could go.", name=stage.name, share=share
        )
    return retile_suggestion(
        context, retile, cause, Message(_MERGE, name=stage.name, tensor=tensor or Message("a tile"))
    )


def _siblings(context: AdviceContext, tasks: Ints) -> Ints:
    batch = context.part.tasks.batch
    siblings: Ints = tasks[batch[tasks] == batch[tasks[0]]]
    return siblings


def _without_a_value(context: AdviceContext) -> Iterator[Suggestion]:
    part, program = context.part, needed_program(context)
    others = np.flatnonzero(part.tasks.is_work & ~context.once(is_modelled) & (program.call_of_task >= 0))
    for name, tasks in costliest(part.tasks.name, others, context.on_chain_ns, _MOST_TYPES):
        if (leaf := program.leaf(int(tasks[0]))) is None or is_spilling(context, int(tasks[0])):
            continue
        siblings, (core, cores) = _siblings(context, tasks), cores_of(part, tasks)
        repeated, tensor, readers = _shared(context, siblings, max(1, len(siblings) / len(cores)))
        if repeated < _LEAST_REPEATED_SHARE:
            continue
        factor = length_with_fewer_loads(part, int(tasks[0]), 1 - repeated)
        if factor is None:  # with no flags to go by, the operators are taken to run one after another
            copying = sum(op.latency for op in _copies_in(leaf)) / max(1, sum(op.latency for op in leaf.operators))
            factor = 1 - copying * repeated
        setting = merge_setting(part, tasks, MERGE_OPTIONS[core.engine is Engine.CUBE])
        yield Suggestion(
            Message(_SHARED, readers=readers, name=name, tensor=tensor, share=units.percent(repeated)),
            Fix(
                Message(_MERGE, name=name, tensor=tensor),
                Message("Merge those that share it, with {setting}.", setting=setting),
            ),
            [Scaling(tasks, factor)],
            Message("they skip those loads, whose time is estimated from the compiler's latencies"),
            tasks,
            sources=context.sources_of(tasks),
            is_estimated=True,
            is_bound=False,
            margin=margin_without_shapes(context, tasks),
        )


def _copies_in(leaf: Leaf) -> list[Operator]:
    return [
        op
        for op in leaf.operators
        if op.inputs and op.outputs and op.inputs[0].memory == DEVICE_MEMORY != op.outputs[0].memory
    ]


def _shared(context: AdviceContext, siblings: Ints, most_merged: float) -> tuple[float, str, int]:
    """The share of their bytes that siblings would not load if they were merged, or 0 if any region is unknown.

    Also the tensor that gains most by that, and how many read each part of it.
    """
    sampled = siblings[:_MOST_SAMPLED].tolist()
    reads = [touch for task in sampled for touch in set(touches_of(context.analyses, task)) if not touch.writes]
    bits, total_bytes, saved_bytes, worst = _element_bits(context, sampled[0]), 0.0, 0.0, (0.0, "", 1)
    for touch, readers in Counter(reads).items():
        if touch.box is None or touch.dtype not in bits:
            return 0, "", 1
        all_bytes = readers * prod(touch.box.shape) * bits[touch.dtype] / 8
        spared_bytes = all_bytes - all_bytes / min(readers, most_merged)
        total_bytes, saved_bytes = total_bytes + all_bytes, saved_bytes + spared_bytes
        worst = max(worst, (spared_bytes, touch.tensor.name, readers)) if spared_bytes else worst
    return saved_bytes / max(1, total_bytes), worst[1], worst[2]


def _element_bits(context: AdviceContext, task: int) -> dict[str, int]:
    call = context.part.program.call(task) if context.part.program else None
    return {region.tensor.dtype: region.tensor.element_bits for region in call.regions} if call else {}
