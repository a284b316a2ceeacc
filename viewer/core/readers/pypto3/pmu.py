"""`pmu.csv`: one group of hardware counters, with a row for each time that a core ran a task."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from viewer.core.errors import InputError
from viewer.core.messages import N_
from viewer.core.model.arrays import NONE, Flags, Floats, Ints, find_sorted, sum_by
from viewer.core.model.columns import Readings, take_rows
from viewer.core.model.components import Components
from viewer.core.model.notes import NoteKind, NoteLog
from viewer.core.model.task_counters import TaskCounters
from viewer.core.model.tasks import Tasks
from viewer.core.readers.pipes import Pipe, components_from_cycles, pipe_counted_by
from viewer.core.readers.pypto3.deps import DepsTask
from viewer.core.readers.pypto3.ids import as_column, outer_task_of
from viewer.core.readers.tables import read_table
from viewer.core.readers.tables.schema import Schema

_FIELDS = ("task_id", "func_id", "core_type", "pmu_total_cycles", "thread_id", "core_id", "event_type", "run_epoch")
SCHEMA = Schema(
    N_("a PyPTO 3 PMU table"),
    {field: (field,) for field in _FIELDS},
    required=_FIELDS[:4],
    keep_others=True,
    texts=("task_id",),
)
_TASK_ID = re.compile(r"0[xX][0-9a-fA-F]{1,16}")
_SIDES = ("aic", "aiv")
"""By `core_type`. CANN's PyPTO numbers them the other way round."""
_HIGHEST_RATIO = 2
"""The counters are not read at one instant, so a ratio may be a little over 1."""
_ABSENT_PIPES = {"aic": ("vec",), "aiv": ("mac", "mte1", "fixpipe")}


@dataclass(frozen=True, eq=False)
class PmuRows:
    path: Path
    task_id: Ints
    kernel_id: Ints
    core_type: Ints
    cycles: Ints
    epoch: Ints
    counters: Readings

    def of_launch(self, epoch: int | None) -> "PmuRows":
        """Counters are often taken in a launch of their own. Every launch then gets those of the last."""
        is_own = self.epoch == epoch
        return take_rows(self, is_own if is_own.any() else self.epoch == self.epoch.max(initial=NONE))

    @property
    def tasks(self) -> dict[int, DepsTask]:
        """What the rows tell of each task, for a run that recorded nothing else."""
        kernel_ids: dict[int, list[int]] = {}
        columns = (self.task_id.view(np.uint64), self.core_type, self.kernel_id)
        for task_id, core_type, kernel_id in zip(*(column.tolist() for column in columns), strict=True):
            kernel_ids.setdefault(task_id, [NONE, NONE])[core_type] = kernel_id
        return {task_id: DepsTask(task_id, kernel_ids=ids) for task_id, ids in kernel_ids.items()}


def read_pmu(path: Path, notes: NoteLog) -> PmuRows:
    table = read_table(path, SCHEMA, notes)
    is_sound = table.text("task_id").where(_TASK_ID.fullmatch) & np.isin(table.integers("core_type"), (0, 1))
    table.note(~is_sound, N_("a row with no hexadecimal task id, or with an unknown core type, was skipped"))
    table.select(is_sound)
    if not len(table):
        raise InputError(path, N_("it has no counters of any task"))
    core_type, cycles = table.require_integers("core_type", "pmu_total_cycles")
    ids = table.text("task_id").compact()
    task_id = as_column([int(text, 16) for text in ids.values])[ids.ids]
    counters = Readings.of({name: table.floats(name) for name in table.cells if name not in _FIELDS}, len(table))
    return PmuRows(path, task_id, table.integers("func_id"), core_type, cycles, table.integers("run_epoch"), counters)


def counters_of(
    tasks: Tasks, rows: PmuRows, submitted: Mapping[int, DepsTask], notes: NoteLog
) -> tuple[Components | None, TaskCounters | None]:
    """Pipe ratios and bounds if the group counts busy cycles, and the counters that give none."""
    task = _task_of_each(rows, tasks, submitted)
    what = N_("a row for a task that the run does not have was skipped")
    notes.add(NoteKind.SKIPPED, rows.path, what, int((task < 0).sum()))
    rows, task = take_rows(rows, task >= 0), task[task >= 0]

    def summed(values: Floats, chosen: Flags) -> Floats:
        chosen = chosen & ~np.isnan(values)
        is_counted = np.bincount(task[chosen], minlength=len(tasks)) > 0
        return np.where(is_counted, sum_by(task[chosen], values[chosen], len(tasks)), np.nan)

    pipes, others = [], {}
    for column in rows.counters.names:
        counts, name = rows.counters[column], pipe_counted_by(column)
        if name is None:
            others[column] = summed(counts, np.ones(len(task), np.bool_))
            continue
        for core_type, side in enumerate(_SIDES):
            chosen = (rows.core_type == core_type) & (rows.cycles > 0) & ~np.isnan(counts)
            is_impossible = chosen & (counts > _HIGHEST_RATIO * rows.cycles)
            what = N_("a pipe's busy cycles are far above the row's total, and were skipped")
            notes.add(NoteKind.SUSPECT, rows.path, what, int(is_impossible.sum()))
            chosen &= ~is_impossible
            if chosen.any() and name not in _ABSENT_PIPES[side]:
                ratio = summed(counts, chosen) / summed(rows.cycles.astype(np.float64), chosen)
                pipes.append(Pipe(side, name, ratio, np.ones(len(tasks))))
    if len(others) == len(rows.counters.names):
        notes.add(NoteKind.MISSING, rows.path, N_("its event group has no pipe counters, so it gives no bounds"))
    pipes.sort(key=lambda pipe: pipe.side)
    components = components_from_cycles(pipes, tasks) if pipes else None
    return components, TaskCounters(Readings.of(others, len(tasks))) if others else None


def _task_of_each(rows: PmuRows, tasks: Tasks, submitted: Mapping[int, DepsTask]) -> Ints:
    """NONE where there is no such task, or it has another kernel, as when the file is left from another program."""
    graphs = {task_id for task_id, task in submitted.items() if task.has_no_kernel}

    def owner(task_id: int, kernel_id: int) -> int:
        if task := submitted.get(task_id):
            return task_id if kernel_id < 0 or not task.kernel_ids or kernel_id in task.kernel_ids else NONE
        outer = outer_task_of(task_id, graphs)
        return task_id if outer is None else outer

    pairs, pair_of_row = np.unique(np.column_stack([rows.task_id, rows.kernel_id]), axis=0, return_inverse=True)
    owners = [owner(task_id % (1 << 64), kernel_id) for task_id, kernel_id in pairs.tolist()]
    return find_sorted(tasks.ident, as_column(owners))[pair_of_row.ravel()]
