"""What a whole kernel moved along each memory path."""

import numpy as np

from viewer.core.analysis.arrow import number_by_first_use
from viewer.core.model.arrays import NONE, Floats, Ints, sum_by
from viewer.core.model.columns import concat_rows, take_rows
from viewer.core.model.kernel_insides import MemoryPaths


def with_kernel_totals(paths: MemoryPaths, busy_ns: Ints) -> MemoryPaths:
    """Each kernel's totals, whose block is NONE, and then its blocks' own rows."""
    both = concat_rows([_kernel_totals(paths, busy_ns), take_rows(paths, paths.block != NONE)])
    return take_rows(both, np.argsort(both.task, kind="stable"))


def _kernel_totals(paths: MemoryPaths, busy_ns: Ints) -> MemoryPaths:
    """All cores' bytes over the kernel's time. A peak is one core's, so the share is their mean over that time."""
    path, firsts = number_by_first_use(paths.task, paths.source.ids, paths.target.ids)
    first = take_rows(paths, firsts)

    def rate(size_bytes: Floats, tasks: Ints) -> Floats:
        return size_bytes / 2**30 / np.where(busy_ns[tasks] > 0, busy_ns[tasks] / 1e9, np.nan)

    over_kernel = rate(paths.size_bytes, paths.task) / np.where(paths.gib_per_s > 0, paths.gib_per_s, np.inf)
    size_bytes = sum_by(path, paths.size_bytes, len(firsts))
    return MemoryPaths(
        task=first.task,
        block=np.full(len(firsts), NONE),
        core=first.core.map(lambda core: core.rstrip("0123456789")),
        source=first.source,
        target=first.target,
        size_bytes=size_bytes,
        gib_per_s=rate(size_bytes, first.task),
        share_of_peak=sum_by(path, paths.share_of_peak * over_kernel, len(firsts)) / np.bincount(path),
        is_estimate=first.is_estimate,
    )
