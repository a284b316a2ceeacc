"""The table of matmul problems to tune."""

import numpy as np
import pyarrow as pa

from viewer.core.analysis import arrow
from viewer.core.messages import N_, Message
from viewer.core.tables.columns import (
    COUNT,
    DURATION,
    NUMBER,
    TEXT,
    Column,
)
from viewer.core.tables.rates import LOST, TFLOPS, notes_on_the_device
from viewer.core.tables.spec import PartTable, Request, Rows
from viewer.core.tuner.catlass import tuner_steps
from viewer.core.tuner.problems import notes_on_problems, problems_of


def _rows(request: Request) -> Rows:
    part = request.part
    problems = problems_of(part, request.efficiency)
    matmuls = [problem.matmul for problem in problems]
    total_ns = np.array([problem.total_ns for problem in problems], np.int64)
    counts = np.array([len(problem.tasks) for problem in problems], np.int64)
    operations = np.array([matmul.operations for matmul in matmuls], np.float64)
    types = (part.tasks.op_type.take(problem.tasks).compact().values for problem in problems)
    steps = [tuner_steps(matmul, request.efficiency.device) for matmul in matmuls]
    cells = {
        **{side: pa.array([getattr(matmul, side) for matmul in matmuls], pa.int64()) for side in "mnk"},
        **{name: pa.array([problem.operands[name] for problem in problems], pa.string()) for name in "ABC"},
        "batch_count": pa.array([matmul.batch_count or 1 for matmul in matmuls], pa.int64()),
        "group_count": pa.array([matmul.group_count for matmul in matmuls], pa.int64()),
        "count": counts,
        "total_ns": total_ns,
        "mean_ns": (total_ns / counts).round().astype(np.int64),
        "lost_ns": arrow.floats(np.array([problem.lost_ns for problem in problems]).round()).cast(pa.int64()),
        "tflops": arrow.floats((operations * counts / np.where(total_ns > 0, total_ns, np.nan) / 1e3).round(2)),
        "operators": pa.array([" ".join(sorted(names)) for names in types], pa.string()),
        "command": pa.array([step.command for step in steps], pa.string()),
        "build": pa.array([step.build for step in steps], pa.string()),
        "search_space": pa.array([step.search_space for step in steps], pa.string()),
    }
    notes = [
        *notes_on_problems(part, request.efficiency, problems),
        *(notes_on_the_device(request) if problems else ()),
    ]
    return Rows(pa.table(cells), notes=notes)


PROBLEMS = PartTable(
    name="problems",
    title=N_("Matmul Problems to Tune"),
    about=N_("One row for each distinct matmul, most time lost first."),
    build=_rows,
    columns=(
        *(Column(side, side, NUMBER, Message("A side of the product, M×N×K")) for side in "mnk"),
        *(Column(name, name, TEXT, Message("An operand's type and layout")) for name in "ABC"),
        Column("batch_count", Message("Batches"), COUNT, Message("How many products one task computes")),
        Column("group_count", Message("Groups"), COUNT, Message("Of a grouped matmul")),
        Column("count", Message("Count"), COUNT, Message("How many tasks")),
        Column("total_ns", Message("Total"), DURATION, Message("Of the whole tasks")),
        Column("mean_ns", Message("Mean"), DURATION, Message("Of one task")),
        LOST,
        TFLOPS,
        Column("operators", Message("Operators"), TEXT, Message("The types that compute it")),
        Column("command", Message("Command"), TEXT, Message("The command that tunes it")),
        Column("build", Message("Build"), TEXT, Message("The command that builds the tuner with its kernels")),
        Column("search_space", Message("Search space"), TEXT, Message("What to add to CATLASS before that build")),
    ),
)
