"""`tilefwk_prof_pmu.csv`: how many cycles each pipe of a core was busy, per task."""

from pathlib import Path

import numpy as np

from viewer.core.messages import N_
from viewer.core.model.arrays import find_sorted, pair_keys, sum_by
from viewer.core.model.components import Components
from viewer.core.model.notes import NoteKind, NoteLog
from viewer.core.model.tasks import Tasks
from viewer.core.readers.pipes import Pipe, components_from_cycles, pipe_counted_by
from viewer.core.readers.tables import read_table
from viewer.core.readers.tables.schema import Schema

SCHEMA = Schema(
    N_("a PyPTO PMU table"),
    {"batch": ("seqNo",), "ident": ("sub task id",), "cycles": ("total cycle", "total cycles")},
    required=("batch", "ident", "cycles"),
    keep_others=True,
)


def read_pmu(path: Path, tasks: Tasks, notes: NoteLog) -> Components | None:
    table = read_table(path, SCHEMA, notes)
    batch, ident, cycles = table.require_integers("batch", "ident", "cycles")
    task = find_sorted(pair_keys(tasks.batch, tasks.ident), pair_keys(batch, ident))
    table.note(task < 0, N_("a row for a task that the run does not have was skipped"))
    table.select(task >= 0)
    task, cycles = task[task >= 0], cycles[task >= 0]

    total = sum_by(task, cycles, len(tasks)).astype(np.float64)
    total[total == 0] = np.nan
    whole = np.ones(len(tasks))
    pipes = []
    for column in table.cells:
        if name := pipe_counted_by(column):
            busy = sum_by(task, np.nan_to_num(table.floats(column)), len(tasks))
            pipes.append(Pipe("", name, busy / total, whole))
    if not pipes:
        notes.add(NoteKind.MISSING, path, N_("its event group has no pipe counters, so it gives no bounds"))
        return None
    return components_from_cycles(pipes, tasks)
