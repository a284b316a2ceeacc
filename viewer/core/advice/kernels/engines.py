"""What the rules for Ascend's kernels share."""

import numpy as np

from viewer.core.advice.rule import OTHER_KIND, Subject, needed
from viewer.core.analysis.blocks import balance_of
from viewer.core.messages import N_
from viewer.core.model.arrays import Ints
from viewer.core.model.kernel_insides import Blocks
from viewer.core.model.kernels import Kernels

LONG_NS = 20_000
"""A shorter kernel is mostly its own start-up, which more cores do not shorten."""
_VECTOR, _CUBE = ("AI_VECTOR_CORE", "MIX_AIV"), ("AI_CORE", "MIX_AIC")
AI_CORES = (*_VECTOR, *_CUBE)
NEEDS_LEVEL_1 = N_("it needs each kernel's type, blocks and shapes: profile at Level1 or higher")


def ascend_kernels(subject: Subject) -> Kernels:
    kernels, kind = needed(subject.part.kernels, OTHER_KIND), subject.part.tasks.kind
    needed(kind.equals(*AI_CORES, "AI_CPU").any(), NEEDS_LEVEL_1 if kind.equals("N/A").any() else OTHER_KIND)
    return kernels


def blocks_and_cores(subject: Subject) -> tuple[Ints, Ints]:
    """By task: its blocks, and the cores that could have run them. Both are 0 where that is unknown or it is short."""
    tasks, cube_cores = subject.part.tasks, subject.analyses.efficiency(subject.givens).device.cube_cores
    if measured := subject.part.tables.get(Blocks):
        blocks: Ints = np.zeros(len(tasks), np.int64)
        cores: Ints = np.zeros(len(tasks), np.int64)
        for task in range(len(tasks)):
            if balance := balance_of(measured, task):
                blocks[task], cores[task] = balance.count, cube_cores * (1 if balance.core_type == "cube" else 2)
    else:
        blocks = ascend_kernels(subject).block_count
        cores = np.select([tasks.kind.equals(*_VECTOR), tasks.kind.equals(*_CUBE)], [2 * cube_cores, cube_cores])
    needed((blocks > 0).any(), NEEDS_LEVEL_1)
    counts = (blocks > 0) & (cores > 0) & (tasks.busy_ns >= LONG_NS)
    return blocks * counts, cores * counts
