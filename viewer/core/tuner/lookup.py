"""What a sweep knows about one matmul of a trace."""

from dataclasses import dataclass

import numpy as np

from viewer.core.analysis.matmuls import Matmul
from viewer.core.model.arrays import Flags, Ints
from viewer.core.model.part import Part
from viewer.core.model.sweep import Sweep


@dataclass(frozen=True)
class Tuned:
    case: int
    time_ns: int
    has_other_layout: bool
    """No case has the matmul's layouts, so this one would need an operand transposed."""
    saving_ns: int
    """For the one task. Negative if it already beats the sweep."""
    alike_count: int
    alike_saving_ns: int
    """Over the part's tasks of the same type and shapes, counting those that would gain."""


def best_tuned(sweep: Sweep, matmul: Matmul, part: Part, task: int) -> Tuned | None:
    """The fastest case of the same size and input types. C is not compared: some kinds put the accumulator there."""
    usable = cases_of_size(sweep, matmul)
    same_layout = usable.copy()
    for name, dtype, layout in zip("AB", matmul.dtypes, matmul.layouts, strict=False):
        usable &= sweep.cells[name].map(lambda cell: cell.partition(":")[0]).equals(dtype)
        if layout:
            same_layout &= sweep.cells[name].map(lambda cell: cell.partition(":")[2]).equals(layout, "")
    same_layout &= usable
    if not usable.any():
        return None
    case = int(sweep.fastest(1, same_layout if same_layout.any() else usable)[0])
    time_ns = round(float(sweep.duration_us[case]) * 1000)
    savings_ns = part.tasks.busy_ns[_alike(part, task)] - time_ns
    saving_ns = int(part.tasks.busy_ns[task]) - time_ns
    return Tuned(case, time_ns, not same_layout.any(), saving_ns, len(savings_ns), int(savings_ns.clip(min=0).sum()))


def cases_of_size(sweep: Sweep, matmul: Matmul) -> Flags:
    """The measured cases with the matmul's m, n, k and batch count. A grouped kernel computes something else."""
    same = sweep.is_measured & ~sweep.text("group_count").where(bool) & bool(matmul.m)
    same &= np.nan_to_num(sweep.numbers("batch_count"), nan=1) == (matmul.batch_count or 1)
    for side in "mnk":
        same &= sweep.numbers(side) == getattr(matmul, side)
    return same


def _alike(part: Part, task: int) -> Ints:
    kernels, alike = part.kernels, part.tasks.is_work.copy()
    shapes = (kernels.input_shapes, kernels.input_dtypes, kernels.output_shapes) if kernels else ()
    for column in (part.tasks.op_type, *shapes):
        alike &= column.ids == column.ids[task]
    return np.flatnonzero(alike)
