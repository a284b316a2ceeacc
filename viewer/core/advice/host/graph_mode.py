"""How a run could launch less, given how much of it is compiled or captured already."""

import numpy as np

from viewer.core import units
from viewer.core.advice.rule import AdviceContext
from viewer.core.analysis.arrow import number_by_first_use
from viewer.core.analysis.prose import sentences
from viewer.core.messages import Message
from viewer.core.model.arrays import Flags
from viewer.core.model.part import Part
from viewer.core.model.tasks import Role

_SMALL_NS, _RUN_LENGTH, _LEAST_RUNS = 20_000, 3, 8


def how_to_launch_less(context: AdviceContext) -> str:
    is_single = context.part.tasks.is_work & ~context.in_graph
    if context.in_graph.any():
        fix = Message(
            "It replays graphs already. Capture the {count:,} task that is launched by itself too.",
            "It replays graphs already. Capture the {count:,} tasks that are launched one by one too.",
            count=int(is_single.sum()),
        )
    elif context.analyses.host_calls.named(context.part.capture.runtime.compiled).any():
        fix = Message('It is compiled already. Replay it as a captured graph too, with mode="reduce-overhead".')
    elif context.part.capture.is_pytorch:
        fix = Message("Use graph mode: torch.compile, or a captured graph.")
    else:
        fix = Message("Use graph mode: capture the launches once, in your framework or with aclmdlRICaptureBegin.")
    return sentences(fix, _commonest_run(context.part, is_single))


def _commonest_run(part: Part, among: Flags) -> str:
    tasks = np.flatnonzero(among & (part.tasks.role == Role.COMPUTE))
    if len(tasks) < _RUN_LENGTH:
        return ""
    runs = np.lib.stride_tricks.sliding_window_view(tasks[np.argsort(part.tasks.start_ns[tasks])], _RUN_LENGTH)
    runs = runs[(part.tasks.busy_ns[runs] < _SMALL_NS).all(axis=1)]
    if len(runs) < _LEAST_RUNS:
        return ""
    alike, firsts = number_by_first_use(*part.tasks.op_type.ids[runs].T)
    counts = np.bincount(alike)
    if counts.max() < _LEAST_RUNS:
        return ""
    names = list(map(units.bare_name, part.traits.operator.take(runs[firsts[counts.argmax()]]).tolist()))
    if len(set(names)) == 1:
        return Message("Or batch the many small {name} kernels into fewer.", name=names[0])
    return Message("Or fuse {run}, which runs {count:,} times.", run=" → ".join(names), count=int(counts.max()))
