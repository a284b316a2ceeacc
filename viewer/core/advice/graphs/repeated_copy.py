"""One region of a tensor is copied in again, by the same task or by its siblings."""

from collections import Counter
from collections.abc import Iterator
from math import prod

import numpy as np

from viewer.core import units
from viewer.core.advice.graphs.cores import WITHOUT_SHAPES, cores_of, merge_setting, needed_program
from viewer.core.advice.graphs.retiling.choosing import Retile, Symptom, is_modelled
from viewer.core.advice.graphs.retiling.suggesting import retile_suggestion, retiles_for
from viewer.core.advice.rule import AdviceContext, Fix, Suggestion, costliest
from viewer.core.analysis.lookup.touches import touches_of
from viewer.core.analysis.pipes.length import length_with_fewer_loads
from viewer.core.messages import N_, Message
from viewer.core.model.arrays import Ints
from viewer.core.model.kernel_code import CompiledKernels
from viewer.core.model.program import DEVICE_MEMORY, Leaf, Operator
from viewer.core.model.traits import Engine
from viewer.core.whatif.changes import Scaling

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
    _bytes, tensor, readers = _needed_bytes(context, _siblings(context, stage.tasks), max(2, after.merged))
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
    return tasks[batch[tasks] == batch[tasks[0]]]


def _without_a_value(context: AdviceContext) -> Iterator[Suggestion]:
    part, program = context.part, needed_program(context)
    known = np.flatnonzero(part.tasks.is_work & (program.call_of_task >= 0))
    for name, tasks in costliest(part.tasks.name, known, context.on_chain_ns, _MOST_TYPES):
        if (leaf := program.leaf(int(tasks[0]))) is None or not (copied_bytes := _copied_bytes(leaf)):
            continue
        if _spills(context, int(tasks[0])):  # its reloads are for want of room, and this advice would take more
            continue
        siblings, (core, cores) = _siblings(context, tasks), cores_of(part, tasks)
        most_merged = 1 if context.once(is_modelled)[tasks[0]] else max(1, len(siblings) / len(cores))
        needed_bytes, tensor, readers = _needed_bytes(context, siblings, most_merged)
        repeated = 1 - needed_bytes / copied_bytes
        if not needed_bytes or repeated < _LEAST_REPEATED_SHARE:
            continue
        factor = length_with_fewer_loads(part, int(tasks[0]), 1 - repeated)
        if factor is None:  # with no flags to go by, the operators are taken to run one after another
            copying = sum(op.latency for op in _copies_in(leaf)) / max(1, sum(op.latency for op in leaf.operators))
            factor = 1 - copying * repeated
        if readers > 1:
            cause = _SHARED
            setting = "cube_l1_reuse_setting" if core.engine is Engine.CUBE else "vec_nbuffer_setting"
            fix = Fix(
                Message(_MERGE, name=name, tensor=tensor),
                Message("Merge those that share it, with {setting}.", setting=merge_setting(part, tasks, setting)),
            )
        else:
            cause = N_("Each {name} task loads the same data more than once; {share} of its loads could go.")
            fix = Fix(
                Message("Have {name} load its data once", name=name),
                Message("Read it once and reuse the result."),
            )
        yield Suggestion(
            Message(cause, readers=readers, name=name, tensor=tensor, share=units.percent(repeated)),
            fix,
            [Scaling(tasks, factor)],
            Message("they skip those loads, whose time is estimated from the compiler's latencies"),
            tasks,
            sources=context.sources_of(tasks),
            is_estimated=True,
            is_bound=False,
            margin=WITHOUT_SHAPES,
        )


def _spills(context: AdviceContext, task: int) -> bool:
    compiled = context.part.tables.get(CompiledKernels)
    places = compiled.of_task[task].tolist() if compiled else []
    return any(use.spills for place in places for use in context.analyses.buffer_uses[place])


def _copies_in(leaf: Leaf) -> list[Operator]:
    return [
        op
        for op in leaf.operators
        if op.inputs and op.outputs and op.inputs[0].memory == DEVICE_MEMORY != op.outputs[0].memory
    ]


def _copied_bytes(leaf: Leaf) -> int:
    """Where one source line became several copies of the same box, the compiler made them, and only one counts."""
    copies = {(op.source, op.inputs[0].magic) if op.source else place: op for place, op in enumerate(_copies_in(leaf))}
    return sum(op.outputs[0].size_bytes for op in copies.values())


def _needed_bytes(context: AdviceContext, siblings: Ints, most_merged: float) -> tuple[float, str, int]:
    """What a task would load if siblings were merged, though never so far as to leave a core without one.

    Also the tensor that gains most by that, and how many read each part of it. 0 if any region is unknown.
    """
    siblings = siblings[:_MOST_SAMPLED]
    reads = [touch for task in siblings.tolist() for touch in touches_of(context.analyses, task) if not touch.writes]
    bits, total_bytes, worst = _element_bits(context, int(siblings[0])), 0.0, (0.0, "", 1)
    for touch, readers in Counter(reads).items():
        if touch.box is None or touch.dtype not in bits:
            return 0, "", 1
        all_bytes = readers * prod(touch.box.shape) * bits[touch.dtype] / 8
        own_bytes = all_bytes / min(readers, most_merged)
        total_bytes += own_bytes
        if all_bytes - own_bytes > worst[0]:
            worst = all_bytes - own_bytes, touch.tensor.name, readers
    return total_bytes / len(siblings), worst[1], worst[2]


def _element_bits(context: AdviceContext, task: int) -> dict[str, int]:
    call = context.part.program.call(task) if context.part.program else None
    return {region.tensor.dtype: region.tensor.element_bits for region in call.regions} if call else {}
