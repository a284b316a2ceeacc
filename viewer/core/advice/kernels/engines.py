"""What the rules for Ascend's kernels share."""

import numpy as np

from viewer.core.advice.fusion.other_chains import fused_tasks
from viewer.core.advice.rule import OTHER_KIND, AdviceContext, needed
from viewer.core.analysis.breakdown.blocks import balance_of
from viewer.core.messages import N_
from viewer.core.model.arrays import Ints
from viewer.core.model.kernel_insides import Blocks
from viewer.core.model.kernels import Kernels
from viewer.core.model.traits import Engine

LONG_NS = 20_000
"""A shorter kernel is mostly its own start-up, which more cores do not shorten."""
_UNDESCRIBED = N_("it needs each kernel's type, blocks and shapes, which this capture lacks")
_NEEDS_LEVEL_1 = N_("it needs each kernel's type, blocks and shapes: profile at Level1 or higher")
_NEEDS_TASK_TIME = N_("it needs each kernel's type, blocks and shapes: open a kernel table from msprof --task-time=l1")
_NO_CORE_COUNT = N_("the profile does not show how many cores its device has; name the device")


def how_to_describe_kernels(context: AdviceContext) -> str:
    """Why a rule lacks the kernels' types, blocks or shapes, with the option of this profiler that records them."""
    capture = context.part.capture
    if not capture.is_ascend or capture.describes_kernels:
        return _UNDESCRIBED
    return _NEEDS_LEVEL_1 if capture.is_pytorch or capture.profiler_level else _NEEDS_TASK_TIME


def ascend_kernels(context: AdviceContext) -> Kernels:
    kernels, traits = needed(context.part.kernels, OTHER_KIND), context.part.traits
    lack = how_to_describe_kernels(context) if traits.runs_on(Engine.UNRECORDED).any() else OTHER_KIND
    needed(traits.runs_on(Engine.CUBE, Engine.VECTOR, Engine.CPU).any(), lack)
    return kernels


def core_counts(context: AdviceContext) -> tuple[int, int]:
    """The device's cube and vector cores, as the user named it or the profile shows. Never those of an assumed one."""
    device, guess = context.hints.device, context.analyses.device_guess
    return (device.cube_cores, 2 * device.cube_cores) if device else (guess.cube_cores, guess.vector_cores)


def blocks_and_cores(context: AdviceContext) -> tuple[Ints, Ints]:
    """Each task's blocks, and the cores that could have run them. Both are 0 where unknown, or if it is short."""
    tasks, (cube_cores, vector_cores) = context.part.tasks, core_counts(context)
    if measured := context.part.tables.get(Blocks):
        blocks: Ints = np.zeros(len(tasks), np.int64)
        cores: Ints = np.zeros(len(tasks), np.int64)
        for task in range(len(tasks)):
            if balance := balance_of(measured, task):
                blocks[task], cores[task] = balance.count, cube_cores if balance.core_type == "cube" else vector_cores
    else:
        blocks, engine = ascend_kernels(context).block_count, context.part.traits.engine
        cores = np.select([engine == Engine.VECTOR, engine == Engine.CUBE], [vector_cores, cube_cores])
    needed((blocks > 0).any(), how_to_describe_kernels(context))
    needed(cube_cores, _NO_CORE_COUNT)
    counts = (blocks > 0) & (cores > 0) & (tasks.busy_ns >= LONG_NS) & ~fused_tasks(context)
    return blocks * counts, cores * counts
