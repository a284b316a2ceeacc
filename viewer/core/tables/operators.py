"""The table of tasks summed up by operator."""

from dataclasses import replace

import numpy as np
import pyarrow as pa

from viewer.core.analysis import arrow
from viewer.core.analysis.analyses import Analyses
from viewer.core.analysis.breakdown.operators import COMMUNICATION, COMPUTE, Grouping, Operators, operators_of
from viewer.core.cluster.one_rank import waits_by_task_ns
from viewer.core.messages import N_, Message, Term
from viewer.core.model.arrays import (
    Ints,
    run_offsets,
    sum_by,
)
from viewer.core.model.columns import Ragged, Text
from viewer.core.model.kernel_code import CompiledKernels
from viewer.core.tables.buffers import OPERATOR_BUFFER_COLUMNS, buffer_cells
from viewer.core.tables.columns import (
    COUNT,
    DURATION,
    SHARE,
    TEXT,
    Column,
    text_with,
)
from viewer.core.tables.rates import BOUND, LIMITED_BY, LIMITER_COLUMNS, limit_cells
from viewer.core.tables.spec import PartTable, Request, Rows
from viewer.core.whatif.savings import savings_if_twice_as_fast

SAVING = "saving_if_twice_as_fast_ns"
_REPLAYED_EDGES, _REPLAYED_EDGES_IF_INTERACTIVE = 100_000_000, 20_000_000
_COMPONENT = Message("Its share of the four components, not of the duration")


def _rows(request: Request) -> Rows:
    analyses, part, grouping = request.analyses, request.part, Grouping(request.grouping or Grouping.TYPE)
    operators = operators_of(analyses, request.scope, grouping)
    table, tasks = operators.table, operators.tasks
    cells, columns = limit_cells(analyses, tasks)
    if part.kernels and grouping is not Grouping.TYPE_AND_SHAPE:
        cells["main_shapes"] = _main_shapes(part.kernels.input_shapes, part.tasks.busy_ns, tasks)
    redundant = ["executions", "execution_mean_ns"] if table["executions"] == table["count"] else []
    redundant += [] if COMMUNICATION in table["share_of"].to_pylist() else ["share_of"]
    of_buffers, buffer_columns = buffer_cells(analyses, table["name"].to_pylist(), tasks)
    cells, columns = cells | of_buffers, [*columns, *buffer_columns]
    redundant += ["spilled_bytes"] if of_buffers and not any(of_buffers["spilled_bytes"].to_pylist()) else []
    table = pa.table([*table.columns, *cells.values()], [*table.column_names, *cells])
    if analyses.core_loads:
        columns = [*columns, *_summed_over_cores(is_spread="executions" not in redundant)]
    rows = Rows(table, tasks=tasks, columns=columns, redundant=redundant)
    return with_savings(rows, request) if request.wants(SAVING) else rows


def _summed_over_cores(*, is_spread: bool) -> list[Column]:
    """Titles for times that can exceed the run's length. `is_spread` if some task runs on several cores at once."""
    titles = {"total_ns": Message("Sum over cores")}
    if is_spread:
        titles |= {"count": Message("Tasks"), "mean_ns": Message("Mean sum"), "max_ns": Message("Max sum")}
    return [replace(column, title=titles[column.key]) for column in OPERATORS.columns if column.key in titles]


def with_savings(rows: Rows, request: Request) -> Rows:
    """The operators' rows with one more column, which takes a replay for each."""
    assert rows.tasks is not None
    most = _REPLAYED_EDGES_IF_INTERACTIVE if request.is_interactive else _REPLAYED_EDGES
    waits_ns = waits_by_task_ns(request.part, request.cluster())
    savings = savings_if_twice_as_fast(request.analyses, Operators(rows.table, rows.tasks), most, waits_ns)
    place = rows.table.column_names.index("execution_mean_ns") + 1
    return replace(rows, table=rows.table.add_column(place, SAVING, savings))


def _main_shapes(input_shapes: Text, busy_ns: Ints, tasks: Ragged) -> pa.Array:
    shapes, row = input_shapes.take(tasks.values), tasks.owners
    number, firsts = arrow.number_by_first_use(row, shapes.ids)
    by_row_and_time = np.lexsort((-sum_by(number, busy_ns[tasks.values], len(firsts)), row[firsts]))
    offsets = run_offsets(row[firsts][by_row_and_time])
    mains = zip(shapes.take(firsts[by_row_and_time[offsets[:-1]]]).tolist(), np.diff(offsets).tolist(), strict=True)
    return arrow.text(Text.of(f"{main}  +{count - 1:,}" if main and count > 1 else main for main, count in mains))


def _may_have_times(analyses: Analyses) -> bool:
    """A profile may have durations with no starts. A graph or a build that never ran has neither."""
    part = analyses.part
    return part.tasks.span_ns is not None or not (part.edges or part.tables.get(CompiledKernels))


OPERATORS = PartTable(
    name="operators",
    title=N_("Operators"),
    about=N_("One row for each operator type and kind, largest total first."),
    remark=N_("Each half of a mixed kernel has a row. Its saving is that of both halves being twice as fast."),
    build=_rows,
    applies=_may_have_times,
    groupings={"": N_("By type"), Grouping.NAME: N_("By name"), Grouping.TYPE_AND_SHAPE: N_("By type and shape")},
    has_tab=True,
    columns=(
        Column("name", Message("Operator"), TEXT, Message("The operator's type"), 260, is_main=True),
        Column("kind", Message("Kind"), TEXT, Message("The type of core, or the engine")),
        Column(
            "input_shapes",
            Message("Input shapes"),
            TEXT,
            Message("Only where the window groups by shape"),
            240,
            is_main=True,
        ),
        Column("count", Message("Count"), COUNT, Message("How many tasks")),
        Column(
            "total_ns",
            Message("Total"),
            DURATION,
            Message("Their busy time on all cores together, within any selected range"),
            is_main=True,
        ),
        Column("self_ns", Message("Self"), DURATION, Message("Total, less the time of nested tasks")),
        Column("mean_ns", Message("Mean"), DURATION, Message("Of one task, on all its cores together")),
        Column("p50_ns", "p50", DURATION, Message("The median task")),
        Column("p99_ns", "p99", DURATION, Message("The 99th percentile of the tasks, by nearest rank")),
        Column("min_ns", Message("Min"), DURATION, Message("The shortest task")),
        Column("max_ns", Message("Max"), DURATION, Message("The longest task")),
        Column(
            "share_of",
            Message("Share of"),
            text_with((COMPUTE, COMMUNICATION)),
            Message("`compute`, or `communication` for a collective"),
        ),
        Column(
            "share",
            Message("Share"),
            SHARE,
            Message("Of all compute time, or for a collective of all communication time"),
            is_main=True,
            has_bar=True,
        ),
        Column("bound", Message("Bound"), BOUND, Message("The bound that most of its time has")),
        Column("memory_share", Term("Memory", "as a bound"), SHARE, _COMPONENT),
        Column("communication_share", Message("Comm"), SHARE, _COMPONENT),
        Column("mma_share", "MMA", SHARE, _COMPONENT),
        Column("gp_share", "GP", SHARE, _COMPONENT),
        Column(
            "executions",
            Message("Executions"),
            COUNT,
            Message("A task that is spread over many cores runs once on each"),
        ),
        Column("execution_mean_ns", Message("Mean execution"), DURATION, Message("Of one task on one core")),
        Column(
            SAVING, Message("Saved at 2× speed"), DURATION, Message("How much shorter the whole run is predicted to be")
        ),
        *LIMITER_COLUMNS,
        LIMITED_BY,
        Column(
            "main_shapes",
            Message("Main shapes"),
            TEXT,
            Message("The input shapes with the most time, + how many others"),
            240,
        ),
        *OPERATOR_BUFFER_COLUMNS,
    ),
    shown=f"name input_shapes total_ns share share_of executions count limited_by {SAVING} spilled_bytes "
    "fullest_buffer buffer_share execution_mean_ns mean_ns max_ns busiest_pipe_ratio main_shapes kind self_ns p50_ns "
    "p99_ns memory_share communication_share mma_share gp_share",
)
