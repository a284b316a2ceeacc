"""An optimizer that runs several kernels for each parameter."""

from collections.abc import Iterator

import numpy as np

from viewer.core.advice.fusion import calls
from viewer.core.advice.fusion.pricing import cost_of, estimate
from viewer.core.advice.fusion.sequence import StreamOrder
from viewer.core.advice.rule import AdviceContext, Suggestion
from viewer.core.analysis.structure.labels import Phase
from viewer.core.messages import N_, Message
from viewer.core.model.arrays import distinct
from viewer.core.model.traits import FUSIBLE, Primitive

_LEAST_KERNELS, _MOSTLY = 50, 0.9


def suggest(context: AdviceContext) -> Iterator[Suggestion]:
    """Joining the parameters moves as many bytes as before. Only each kernel's start-up goes."""
    sequence = context.once(StreamOrder.of)
    in_optimizer = sequence.phase == Phase.OPTIMIZER
    rows = np.flatnonzero(in_optimizer & sequence.does(*FUSIBLE, Primitive.COPY, Primitive.FILL))
    steps = len(distinct(sequence.labels.iteration[sequence.task[rows]]))
    time_ns = sequence.time_ns[rows]
    if len(rows) < _LEAST_KERNELS * max(1, steps) or time_ns.sum() < _MOSTLY * sequence.time_ns[in_optimizer].sum():
        return
    is_adaptive = (in_optimizer & sequence.does(Primitive.SQRT, Primitive.RSQRT)).any()
    cause = N_("It updates the parameters one by one, in {count:,} kernels a step, which take {time} in all.")
    yield from estimate(
        context,
        rows,
        1 - time_ns.min() / time_ns.clip(min=1),
        Message(cause, count=round(len(rows) / steps), time=cost_of(context, rows)),
        calls.fix_for(
            context, Message("Use a fused optimizer"), calls.ADAM if is_adaptive else calls.SGD, calls.GPU_OPTIMIZER
        ),
        Message("each of its kernels is shorter by the time of the shortest"),
    )
