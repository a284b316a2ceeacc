"""The distinct matmuls of a trace, worst first."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from viewer.core.analysis.efficiency.rates import Efficiency
from viewer.core.analysis.kernels.matmuls import Matmul
from viewer.core.messages import N_
from viewer.core.model.arrays import Ints, groups
from viewer.core.model.notes import Note, NoteKind, NoteLog
from viewer.core.model.part import Part
from viewer.core.tuner.catlass import tuner_steps
from viewer.core.tuner.from_trace import operand_cell


@dataclass(frozen=True, eq=False)
class Problem:
    matmul: Matmul
    tasks: Ints
    total_ns: int
    lost_ns: float
    """Against the roofline. NaN if the device has no known peak for its type."""

    @property
    def operands(self) -> dict[str, str]:
        return {name: operand_cell(self.matmul, index) for index, name in enumerate("ABC")}


def problems_of(part: Part, efficiency: Efficiency) -> list[Problem]:
    """Operators of different types are one problem if they multiply the same."""
    alike: dict[object, tuple[Matmul, list[Ints]]] = {}
    rows = np.flatnonzero(efficiency.workloads.of_task >= 0)
    for number, places in groups(efficiency.workloads.of_task[rows]):
        if (matmul := efficiency.workloads.distinct[number].matmul) and matmul.m:
            key: tuple[object, ...] = matmul.m, matmul.n, matmul.k, matmul.batch_count or 1, matmul.group_count
            key += tuple(operand_cell(matmul, index) for index in range(3))
            alike.setdefault(key, (matmul, []))[1].append(rows[places])
    problems = []
    for matmul, pieces in alike.values():
        tasks, busy_ns = np.sort(np.concatenate(pieces)), part.tasks.busy_ns
        lost_ns = float(efficiency.of_tasks(tasks[busy_ns[tasks] > 0]).lost_ns.sum())
        problems.append(Problem(matmul, tasks, int(busy_ns[tasks].sum()), lost_ns))
    return sorted(problems, key=lambda problem: (-np.nan_to_num(problem.lost_ns, nan=-1), -problem.total_ns))


def notes_on_problems(part: Part, efficiency: Efficiency, problems: list[Problem]) -> tuple[Note, ...]:
    notes, place, workloads = NoteLog(), Path(part.name), efficiency.workloads
    is_unsized = np.array(
        [*(workload.matmul is not None and not workload.matmul.m for workload in workloads.distinct), False]
    )
    what = N_("a matmul whose shapes are missing or irregular was left out; type its shape, or give it with --shape")
    notes.add(NoteKind.MISSING, place, what, int(is_unsized[workloads.of_task].sum()))
    what = N_("the tuner takes no batch, so the command for a batched problem tunes one of its products")
    notes.add(NoteKind.ASSUMED, place, what, sum((problem.matmul.batch_count or 1) > 1 for problem in problems))
    for problem in problems:
        if caveat := tuner_steps(problem.matmul, efficiency.device).caveat:
            notes.add(NoteKind.ASSUMED, place, caveat)
    if not problems and not is_unsized.any():
        notes.add(NoteKind.MISSING, place, N_("it has no matmul that runs as a kernel of its own"))
    return notes.notes
