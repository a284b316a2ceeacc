"""A long kernel has too few blocks for the cores."""

from collections.abc import Iterator

import numpy as np

from viewer.core.advice.kernels.engines import LONG_NS, blocks_and_cores
from viewer.core.advice.rule import AdviceContext, Fix, Suggestion
from viewer.core.analysis.arrow import number_by_first_use
from viewer.core.analysis.prose import sentences
from viewer.core.messages import N_, Message
from viewer.core.model.arrays import sum_by
from viewer.core.whatif.scenario import Scaling


def suggest(context: AdviceContext) -> Iterator[Suggestion]:
    columns, (blocks, cores) = context.part.tasks, blocks_and_cores(context)
    if not len(tasks := np.flatnonzero((blocks > 0) & (2 * blocks <= cores))):
        return
    factors = np.maximum(blocks[tasks] / cores[tasks], LONG_NS / 4 / columns.busy_ns[tasks])
    alike, firsts = number_by_first_use(columns.op_type.ids[tasks], blocks[tasks])
    worst = tasks[alike == sum_by(alike, context.on_chain_ns[tasks] * (1 - factors), len(firsts)).argmax()]
    name, core_count = columns.op_type[worst[0]], cores[worst[0]]
    cause = Message(
        "{name} runs for {time} on only {blocks} of the {cores} cores.",
        name=name,
        time=context.time_of(worst),
        blocks=blocks[worst[0]],
        cores=core_count,
    )
    how: str = Message(
        "Tile it into {cores} blocks. If it is not your kernel, give it a larger leading dimension.", cores=core_count
    )
    if len(firsts) > 1:
        others = N_("The saving counts all the kernels that use too few cores, which take {time}.")
        how = sentences(how, Message(others, time=context.time_of(tasks)))
    yield Suggestion(
        cause,
        Fix(Message("Spread {name} over all {cores} cores", name=name, cores=core_count), how),
        [Scaling(tasks, factors)],
        Message("their work is spread over every core"),
        tasks,
        is_estimated=True,
    )
