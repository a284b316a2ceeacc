"""A kernel's blocks share its work unevenly, so most cores wait for a few."""

from collections.abc import Iterator

import numpy as np

from viewer.core import units
from viewer.core.advice.kernels.engines import blocks_and_cores, core_counts
from viewer.core.advice.rule import AdviceContext, Fix, Suggestion, costliest
from viewer.core.analysis.breakdown.blocks import balance_of
from viewer.core.analysis.prose import sentences
from viewer.core.messages import N_, Message
from viewer.core.model.arrays import Floats, Ints
from viewer.core.model.kernel_insides import Blocks
from viewer.core.whatif.scenario import Scaling

_MOST_TYPES, _UNEVEN = 2, 0.8


def suggest(context: AdviceContext) -> Iterator[Suggestion]:
    blocks = context.part.tables.get(Blocks)
    if blocks is None or any(core_counts(context)):
        yield from _by_their_count(context)
    if blocks:
        yield from _as_measured(context, blocks)


def _as_measured(context: AdviceContext, blocks: Blocks) -> Iterator[Suggestion]:
    columns = context.part.tasks
    uneven = {
        task: balance for task in range(len(columns)) if (balance := balance_of(blocks, task)) and balance.is_uneven
    }
    for name, tasks in costliest(columns.op_type, np.array(list(uneven), np.int64), columns.busy_ns, _MOST_TYPES):
        main = uneven[tasks[columns.busy_ns[tasks].argmax()]]
        spare_ns = np.array([uneven[task].most_ns - uneven[task].mean_ns for task in tasks])
        least, mean, most = map(units.duration, (main.least_ns, main.mean_ns, main.most_ns))
        cause = N_("The {count} blocks of {name} take from {least} to {most}, where an even share is {mean}.")
        idle = Message("{idle} blocks do next to nothing.", idle=main.idle_count) if main.idle_count else ""
        how = Message("Change its tiling so that every block gets the same work: cut finer, or along another axis.")
        yield _suggestion(
            Message(cause, count=main.count, name=name, least=least, most=most, mean=mean),
            Fix(Message("Give each block of {name} the same work", name=name), sentences(idle, how)),
            tasks,
            (1 - spare_ns / columns.busy_ns[tasks].clip(min=1)).clip(min=0),
        )


def _by_their_count(context: AdviceContext) -> Iterator[Suggestion]:
    """A count just over the cores must leave a thin last wave."""
    columns, (blocks, cores) = context.part.tasks, blocks_and_cores(context)
    filled = blocks / (-(-blocks // cores.clip(min=1)) * cores).clip(min=1)
    uneven = np.flatnonzero((blocks > cores) & (filled < _UNEVEN))
    for name, tasks in costliest(columns.op_type, uneven, context.on_chain_ns, _MOST_TYPES):
        main = tasks[columns.busy_ns[tasks].argmax()]
        cause = N_("{name} has {blocks} blocks for {cores} cores, so its last wave leaves most of them unused.")
        fix = Fix(
            Message("Tile {name} into a multiple of {cores} blocks", name=name, cores=cores[main]),
            Message("Each block runs on one core. Change the kernel's tiling, or the shape that it is given."),
        )
        yield _suggestion(Message(cause, name=name, blocks=blocks[main], cores=cores[main]), fix, tasks, filled[tasks])


def _suggestion(cause: str, fix: Fix, tasks: Ints, factors: Floats) -> Suggestion:
    remedy = [Scaling(tasks, factors)]
    return Suggestion(cause, fix, remedy, Message("every core has the same work"), tasks, is_estimated=True)
