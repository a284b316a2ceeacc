"""Where a single kernel's time went: across its blocks on a board, or across its pipes in the simulator."""

import numpy as np

from viewer.core.analysis.breakdown.hot_spots import PipeLoad
from viewer.core.analysis.diagnosis.division import Claim, Division, Spent, first_claims
from viewer.core.analysis.scope import TimeRange
from viewer.core.model.arrays import Flags, distinct, mask_of, max_by, sum_by
from viewer.core.model.kernel_insides import Blocks
from viewer.core.model.part import Part
from viewer.core.model.tasks import Role


def across_blocks(part: Part, blocks: Blocks, window: TimeRange) -> Division:
    """Each kernel's mean block, then the wait for its slowest. Only blocks on the slowest one's type of core count."""
    tasks, count = part.tasks, len(part.tasks)
    most_ns = max_by(blocks.task, blocks.time_ns, count, 0)
    is_slowest = blocks.time_ns == most_ns[blocks.task]
    core_type = max_by(blocks.task[is_slowest], blocks.core_type.ids[is_slowest].astype(np.int64), count)
    counts = blocks.core_type.ids == core_type[blocks.task]
    total_ns = sum_by(blocks.task[counts], blocks.time_ns[counts], count)
    mean_ns = total_ns // np.bincount(blocks.task[counts], minlength=count).clip(min=1)
    rows, others = distinct(blocks.task), np.flatnonzero(tasks.is_work)
    start_ns, end_ns = tasks.start_ns[rows], tasks.end_ns[rows]
    mean_end_ns, last_end_ns = (np.minimum(start_ns + ns[rows], end_ns) for ns in (mean_ns, most_ns))
    claims = [
        Claim(Spent.BLOCK_WORK, rows, start_ns, mean_end_ns),
        Claim(Spent.SLOWEST_BLOCK, rows, mean_end_ns, last_end_ns),
        Claim(Spent.OUTSIDE_BLOCKS, rows, last_end_ns, end_ns),
        Claim(Spent.COMPUTING, others, tasks.start_ns[others], tasks.end_ns[others]),
    ]
    return first_claims(claims, window)


def across_pipes(part: Part, busiest: PipeLoad, window: TimeRange) -> Division:
    """When the busiest pipe works; else another on its core; else another core. A wait for a flag is no work."""
    tasks = part.tasks
    is_on_core = np.array([lane.group == busiest.core for lane in part.lanes])[part.slices.lane[tasks.first_slice]]
    works = tasks.is_work & (tasks.role != Role.WAIT)

    def claim(spent: Spent, mask: Flags) -> Claim:
        return Claim(spent, np.flatnonzero(mask), tasks.start_ns[mask], tasks.end_ns[mask])

    claims = [
        claim(Spent.BUSIEST_PIPE, works & mask_of(busiest.tasks, len(tasks))),
        claim(Spent.OTHER_PIPES, works & is_on_core),
        claim(Spent.OTHER_CORES, works),
        claim(Spent.IDLE, tasks.is_work),
    ]
    return first_claims(claims, window)
