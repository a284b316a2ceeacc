"""A long kernel has too few blocks for the cores."""

from collections.abc import Iterator

import numpy as np

from viewer.core.advice.kernels.engines import LONG_NS, blocks_and_cores
from viewer.core.advice.rule import Subject, Suggestion, costliest
from viewer.core.analysis.blocks import balance_of
from viewer.core.messages import _
from viewer.core.model.arrays import Ints
from viewer.core.model.kernel_insides import Blocks
from viewer.core.whatif.changes import Changes, Scaling

_MOST_TYPES = 2


def suggest(subject: Subject) -> Iterator[Suggestion]:
    columns, measured = subject.part.tasks, subject.part.tables.get(Blocks)
    blocks, cores = _as_measured(subject, measured) if measured else blocks_and_cores(subject)
    few = np.flatnonzero((blocks > 0) & (2 * blocks <= cores))
    for name, tasks in costliest(columns.op_type, few, subject.on_chain_ns, _MOST_TYPES):
        main = tasks[columns.busy_ns[tasks].argmax()]
        factors = np.maximum(blocks[tasks] / cores[tasks], LONG_NS / 4 / columns.busy_ns[tasks])
        title = _("{name} runs for {time} on only {blocks} of the {cores} cores.")
        yield Suggestion(
            title.format(name=name, time=subject.time_of(tasks), blocks=blocks[main], cores=cores[main]),
            _("Tile it into {cores} blocks. If it is not your kernel, give it a larger leading dimension.").format(
                cores=cores[main]
            ),
            Changes([Scaling(_("{name} on every core").format(name=name), tasks, factors)]),
            _("its work is spread over every core"),
            tasks,
        )


def _as_measured(subject: Subject, measured: Blocks) -> tuple[Ints, Ints]:
    cube_cores = subject.analyses.efficiency(subject.givens).device.cube_cores
    blocks, cores = np.zeros((2, len(subject.part.tasks)), np.int64)
    for task in np.flatnonzero(subject.part.tasks.busy_ns >= LONG_NS).tolist():
        if balance := balance_of(measured, task):
            blocks[task], cores[task] = balance.count, cube_cores * (1 if balance.core_type == "cube" else 2)
    return blocks, cores
