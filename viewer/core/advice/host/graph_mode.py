"""How a run could launch less, given how much of it is compiled or captured already."""

import numpy as np

from viewer.core import units
from viewer.core.advice.rule import AdviceContext, Fix
from viewer.core.analysis.arrow import number_by_first_use
from viewer.core.analysis.prose import sentences
from viewer.core.messages import Message
from viewer.core.model.arrays import Flags
from viewer.core.model.part import Part
from viewer.core.model.tasks import Role

_SMALL_NS, _RUN_LENGTH, _LEAST_RUNS = 20_000, 3, 8
_COMPILE = 'model = torch.compile(model, mode="reduce-overhead")'
_CAPTURE_ON_ASCEND = "model = torch_npu.npu.make_graphed_callables(model, (sample_input,))"


def how_to_launch_less(context: AdviceContext) -> Fix:
    is_single = context.part.tasks.is_work & ~context.in_graph
    fix = _use_a_graph(context, int(is_single.sum()))
    return fix._replace(how=sentences(fix.how, _commonest_run(context.part, is_single)))


def _use_a_graph(context: AdviceContext, single_count: int) -> Fix:
    capture, action = context.part.capture, Message("Launch the step as a graph")
    if context.in_graph.any():
        how = Message(
            "It replays graphs already. Capture the {count:,} task that is launched by itself too.",
            "It replays graphs already. Capture the {count:,} tasks that are launched one by one too.",
            count=single_count,
        )
        return Fix(Message("Capture the rest of the step in a graph"), how)
    if context.analyses.host_calls.named(capture.runtime.compiled).any():
        how = Message('It is compiled already. Replay it as a captured graph too, with mode="reduce-overhead".')
        return Fix(action, how, 'mode="reduce-overhead"')
    if capture.is_pytorch:
        how = Message("Use graph mode: torch.compile, or a captured graph. A captured graph needs fixed shapes.")
        return Fix(action, how, _CAPTURE_ON_ASCEND if capture.is_ascend else _COMPILE)
    how = Message("Use graph mode: capture the launches once, in your framework or with aclmdlRICaptureBegin.")
    return Fix(action, how)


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
