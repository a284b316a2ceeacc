"""One region of a tensor is copied in again, by the same task or by its siblings."""

from collections import Counter
from collections.abc import Iterator
from math import prod

import numpy as np

from viewer.core import units
from viewer.core.advice.graphs.cores import cores_of, merge_setting, tile_setting
from viewer.core.advice.rule import OTHER_KIND, AdviceContext, Fix, Suggestion, costliest, needed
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
_NO_PROGRAM = N_("it needs the run's program.json")


def suggest(context: AdviceContext) -> Iterator[Suggestion]:
    part = context.part
    needed(part.calls and context.analyses.core_loads, OTHER_KIND)
    program = needed(part.program, _NO_PROGRAM)
    known = np.flatnonzero(part.tasks.is_work & (program.call_of_task >= 0))
    for name, tasks in costliest(part.tasks.name, known, context.on_chain_ns, _MOST_TYPES):
        if (leaf := program.leaf(int(tasks[0]))) is None or not (copied_bytes := _copied_bytes(leaf)):
            continue
        if _spills(context, int(tasks[0])):  # its reloads are for want of room, and this advice would take more
            continue
        siblings = tasks[part.tasks.batch[tasks] == part.tasks.batch[tasks[0]]]
        core, cores = cores_of(part, tasks)
        needed_bytes, tensor, readers = _needed_bytes(
            context, siblings[:_MOST_SAMPLED], max(1, len(siblings) / len(cores))
        )
        repeated = 1 - needed_bytes / copied_bytes
        if not needed_bytes or repeated < _LEAST_REPEATED_SHARE:
            continue
        factor = length_with_fewer_loads(part, int(tasks[0]), 1 - repeated)
        if factor is None:  # with no flags to go by, the operators are taken to run one after another
            copying = sum(op.latency for op in _copies_in(leaf)) / max(1, sum(op.latency for op in leaf.operators))
            factor = 1 - copying * repeated
        if readers > 1:
            cause = N_("{readers:,} {name} tasks each load the same part of {tensor}; {share} of their loads could go.")
            setting = "cube_l1_reuse_setting" if core.engine is Engine.CUBE else "vec_nbuffer_setting"
            fix = Fix(
                Message("Merge the {name} tasks that share {tensor}", name=name, tensor=tensor),
                Message("Merge those that share it, with {setting}.", setting=merge_setting(part, tasks, setting)),
            )
        else:
            cause = N_("Each {name} task loads the same data more than once; {share} of its loads could go.")
            fix = Fix(
                Message("Have {name} load its data once", name=name),
                Message("Read it once and reuse the result, or enlarge {tile}.", tile=tile_setting(part, tasks)),
            )
        yield Suggestion(
            Message(cause, readers=readers, name=name, tensor=tensor, share=units.percent(repeated)),
            fix,
            [Scaling(tasks, factor)],
            Message("they skip those loads, whose time is estimated from the compiler's latencies"),
            tasks,
            sources=context.sources_of(tasks),
            is_estimated=True,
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
    return sum(op.outputs[0].size_bytes for op in _copies_in(leaf))


def _needed_bytes(context: AdviceContext, siblings: Ints, most_merged: float) -> tuple[float, str, int]:
    """What a task would load if siblings were merged, though never so far as to leave a core without one.

    Also the tensor that gains most by that, and how many read each part of it. 0 if any region is unknown.
    """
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
