"""Each operator and shape against the device's peaks."""

from dataclasses import replace

import numpy as np
import pyarrow as pa

from viewer.core.analysis import arrow
from viewer.core.analysis.analyses import Analyses
from viewer.core.messages import N_, Message, Term
from viewer.core.model.arrays import (
    sum_by,
)
from viewer.core.model.columns import Ragged, Readings, Text
from viewer.core.tables.columns import (
    COUNT,
    DURATION,
    TEXT,
    Column,
    text_with,
)
from viewer.core.tables.rates import (
    LIMITED_BY,
    LIMITER_COLUMNS,
    LOST,
    PIPE_COLUMNS,
    RATE_COLUMNS,
    limit_cells,
    notes_on_the_device,
    pipe_cells,
    pipe_column,
    rate_cells,
    time_weighted_means,
)
from viewer.core.tables.spec import PartTable, Request, Rows

_SHAPE = Column("shape", Message("Shape"), TEXT, Message("M×N×K for a matmul; otherwise the inputs"), 150, is_main=True)
_ASSUMPTION = Column(
    "assumption", Message("Assumption"), TEXT, Message("What the rates rest on that the profile does not record"), 420
)


def _rows(request: Request) -> Rows:
    analyses, efficiency = request.analyses, request.efficiency
    workloads, busy_ns = efficiency.workloads, request.part.tasks.busy_ns
    tasks = np.flatnonzero(request.scope.work & (workloads.of_task >= 0))
    shape, firsts = arrow.number_by_first_use(workloads.of_task[tasks])
    numbers, counts = workloads.of_task[tasks[firsts]], np.bincount(shape, minlength=len(firsts))
    total_ns = sum_by(shape, busy_ns[tasks], len(firsts))
    rates = efficiency.of_workloads(numbers, total_ns / counts)
    lost_ns = sum_by(shape, np.nan_to_num(efficiency.of_tasks(tasks).lost_ns), len(firsts))
    lost_ns = np.where(np.isnan(rates.lost_ns), np.nan, lost_ns)
    described = [workloads.distinct[number] for number in numbers.tolist()]
    sizes, assumptions = [load.size for load in described], [load.assumption for load in described]
    cells = {
        "type": arrow.text(Text.of(load.op_type for load in described)),
        "size": arrow.text(Text.of(sizes)),
        "dtype": arrow.text(Text.of(load.dtype for load in described)),
        "input_shapes": arrow.text(Text.of(load.input_shapes for load in described)),
        "count": counts,
        "total_ns": total_ns,
        "mean_ns": total_ns / counts,
        **rate_cells(rates, lost_ns),
        "assumption": arrow.text(Text.of(assumptions)),
    }
    columns = [replace(_SHAPE, unit=text_with(sizes)), replace(_ASSUMPTION, unit=text_with(assumptions))]
    members = Ragged.grouped(shape, tasks, len(firsts))
    limits, limit_columns = limit_cells(analyses, members)
    cells, columns = cells | limits, [*columns, *limit_columns]
    if analyses.limiters and (components := request.part.components):
        pipes = components.pipes.take(tasks)
        means = {pipe: time_weighted_means(pipes[pipe], shape, busy_ns[tasks], len(firsts)) for pipe in pipes.names}
        cells |= pipe_cells(Readings.of(means, len(firsts)))
        columns[1:1] = map(pipe_column, pipes.names)
    cells["shape"] = arrow.text(Text.of(load.size or load.input_shapes for load in described))
    order = np.lexsort((-total_ns, -np.nan_to_num(lost_ns, nan=-1)))
    return Rows(
        pa.table(cells).take(order), tasks=members.take(order), columns=columns, notes=notes_on_the_device(request)
    )


def _has_rates(analyses: Analyses) -> bool:
    return bool(analyses.part.kernels or analyses.limiters) or any(
        load.operations for load in analyses.workloads.distinct
    )


EFFICIENCY = PartTable(
    name="efficiency",
    title=N_("Efficiency"),
    about=N_("One row for each operator type and shape, most time lost first."),
    remark=PIPE_COLUMNS,
    build=_rows,
    applies=_has_rates,
    has_tab=True,
    columns=(
        Column("type", Message("Operator"), TEXT, Message("The operator's type"), 170, is_main=True),
        Column("size", Term("Size", "of a problem"), TEXT, Message("Of a matmul or an attention, such as M×N×K")),
        Column("dtype", Message("Type"), TEXT, Message("The data type that it computes in")),
        Column("input_shapes", Message("Input shapes"), TEXT, Message("As the profile records them")),
        Column("count", Message("Count"), COUNT, Message("How many tasks")),
        Column("total_ns", Message("Total"), DURATION, Message("Of the whole tasks")),
        Column("mean_ns", Message("Mean"), DURATION, Message("Of one task")),
        *(replace(column, is_main=True, has_bar=True) if column is LOST else column for column in RATE_COLUMNS),
        _ASSUMPTION,
        *LIMITER_COLUMNS,
        LIMITED_BY,
        _SHAPE,
    ),
    shown="type shape lost_ns share_of_peak limited_by total_ns count tflops gb_per_s busiest_pipe_ratio mean_ns dtype",
)
