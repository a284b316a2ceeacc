"""Operators fall back to the AI CPU."""

from collections.abc import Iterator

import numpy as np

from viewer.core import units
from viewer.core.advice.kernels.engines import ascend_kernels
from viewer.core.advice.rule import AdviceContext, Fix, Suggestion, costliest
from viewer.core.analysis.kernels.operands import plain_dtype
from viewer.core.messages import Message
from viewer.core.model.tasks import Role
from viewer.core.model.traits import Engine, Trait
from viewer.core.whatif.scenario import Scaling

_MOST_NAMED = 3


def suggest(context: AdviceContext) -> Iterator[Suggestion]:
    kernels, columns, traits = ascend_kernels(context), context.part.tasks, context.part.traits
    is_fallback = traits.runs_on(Engine.CPU) & (columns.role == Role.COMPUTE) & ~traits.has(Trait.RUNTIME)
    tasks, types = np.flatnonzero(is_fallback & columns.is_work), traits.operator
    if not (worst := costliest(types, tasks, columns.busy_ns, _MOST_NAMED)):
        return
    dtypes = (plain_dtype(kernels.input_dtypes[rows[0]].split(";")[0]) for _name, rows in worst)
    named = [f"{name} ({dtype})" if dtype else name for (name, _own), dtype in zip(worst, dtypes, strict=True)]
    count = len(types.take(tasks).compact().values)
    cause = Message(
        "{types} falls back to the slower AI CPU, for {time}.",
        "{types} fall back to the slower AI CPU, for {time}.",
        types=units.listed(named, count),
        time=context.time_of(tasks),
        count=count,
    )
    how = Message(
        "Use an equivalent on the AI Core, such as a mask for indexing. A 64-bit dtype alone can be the cause."
    )
    yield Suggestion(
        cause,
        Fix(Message("Move {name} off the AI CPU", name=worst[0][0]), how),
        [Scaling(tasks, 0)],
        Message("they take no time"),
        tasks,
    )
