"""What a sweep knows about the matmuls of a trace."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from viewer.core.analysis.kernels.matmuls import Matmul
from viewer.core.model.arrays import Flags, Ints
from viewer.core.model.part import Part
from viewer.core.model.sweep import Sweep
from viewer.core.tuner.problems import Problem


@dataclass(frozen=True, eq=False)
class TunedMatmul:
    matmul: Matmul
    case: int
    time_ns: int
    has_other_layout: bool
    """No case has the matmul's layouts, so this one would need an operand transposed."""
    gainers: Ints
    """Those of the tasks that are slower than the case."""
    saving_ns: int
    """Over those."""

    @property
    def factor(self) -> float:
        """What the gainers' time would be multiplied by."""
        tuned_ns = self.time_ns * len(self.gainers)
        return tuned_ns / max(1, tuned_ns + self.saving_ns)


def best_tuned(sweep: Sweep, matmul: Matmul, part: Part, tasks: Ints) -> TunedMatmul | None:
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
    gainers = tasks[part.tasks.busy_ns[tasks] > time_ns]
    saving_ns = int((part.tasks.busy_ns[gainers] - time_ns).sum())
    return TunedMatmul(matmul, case, time_ns, not same_layout.any(), gainers, saving_ns)


def tuned_problems(sweep: Sweep, part: Part, problems: Sequence[Problem]) -> list[TunedMatmul]:
    """The problems that the sweep has a case for, largest saving first. A GPU's time promises nothing here."""
    found = (best_tuned(sweep, problem.matmul, part, problem.tasks) for problem in problems)
    return sorted(
        (tuned for tuned in found if tuned and not sweep.ran_on_gpu(tuned.case)), key=lambda tuned: -tuned.saving_ns
    )


def cases_of_size(sweep: Sweep, matmul: Matmul) -> Flags:
    """The measured cases with the matmul's m, n, k, batch count and group count."""
    same = sweep.is_measured & sweep.text("group_count").equals(str(matmul.group_count or "")) & bool(matmul.m)
    same &= np.nan_to_num(sweep.numbers("batch_count"), nan=1) == (matmul.batch_count or 1)
    for side in "mnk":
        same &= sweep.numbers(side) == getattr(matmul, side)
    return same
