"""The table of tasks."""

from collections.abc import Callable
from functools import partial

import numpy as np
import pyarrow as pa

from viewer.core.analysis import arrow
from viewer.core.analysis.kernels.bounds import BOUND_KEYS, Bound
from viewer.core.analysis.kernels.wording import limits_in_words
from viewer.core.analysis.structure.labels import Labels
from viewer.core.messages import N_, Message
from viewer.core.model.arrays import (
    NO_TIME,
    Ints,
)
from viewer.core.model.columns import Text
from viewer.core.tables.columns import (
    DURATION,
    INSTANT,
    NUMBER,
    SECONDS,
    TASK_KEY,
    TEXT,
    Column,
)
from viewer.core.tables.rates import (
    BOUND,
    LIMITED_BY,
    LIMITER_COLUMNS,
    PIPE_COLUMNS,
    RATE_COLUMNS,
    limited_by_column,
    pipe_cells,
    pipe_column,
    rate_cells,
)
from viewer.core.tables.spec import PartTable, Request, Rows
from viewer.core.tables.structure import ITERATION, LAYER, PHASE, place_cells

COMPONENT_COLUMNS = ("memory_time_s", "communication_time_s", "mma_ops_time_s", "gp_ops_time_s")
_MODULE = Column("module", Message("Module"), TEXT, Message("The path of the module that it belongs to"), 220)
_PLACE_COLUMNS = ITERATION, PHASE, LAYER, _MODULE
_Makers = dict[str, Callable[[], pa.Array]]
"""By key. A part may have millions of tasks, so only the columns that are wanted are made."""


def _rows(request: Request) -> Rows:
    analyses, components = request.analyses, request.part.components
    rows = request.part.tasks.start_order
    rows = rows[request.scope.tasks[rows]]
    cells = {key: make() for key, make in _makers(request, rows).items() if key == "name" or request.wants(key)}
    wants_rates = request.wants(*(column.key for column in RATE_COLUMNS))
    if wants_rates and any(load.operations or load.size_bytes for load in request.efficiency.workloads.distinct):
        rates = request.efficiency.of_tasks(rows)
        cells |= rate_cells(rates, rates.lost_ns)
    pipes = list(map(pipe_column, components.pipes.names)) if components else []
    if request.wants("limiter", *(column.key for column in pipes)) and analyses.limiters and components:
        cells |= {"limiter": arrow.text(analyses.limiters.name.take(rows)), **pipe_cells(components.pipes.take(rows))}
    columns = pipes
    if request.wants(LIMITED_BY.key) and analyses.bounds:
        words = limits_in_words(analyses.bounds, analyses.limiters, rows)
        cells[LIMITED_BY.key], columns = arrow.text(words), [*pipes, limited_by_column(words)]
    if request.part.kernels and request.wants(*(column.key for column in _PLACE_COLUMNS)):
        labels = Labels.none(len(request.part.tasks)) if analyses.structure is None else analyses.structure.labels
        cells |= {**place_cells(labels, rows), "module": arrow.text(labels.path.take(rows))}
    return Rows(pa.table(cells), task=rows, columns=columns)


def _makers(request: Request, rows: Ints) -> _Makers:
    analyses, part, tasks = request.analyses, request.part, request.part.tasks

    def text(column: Text) -> Callable[[], pa.Array]:
        return lambda: arrow.text(column.take(rows))

    def ids(column: Ints) -> Callable[[], pa.Array]:
        return lambda: arrow.ids(column[rows])

    def times(column_ns: Ints | None) -> pa.Array:
        return pa.nulls(len(rows), pa.int64()) if column_ns is None else arrow.times(column_ns[rows])

    def if_timed(column_ns: Ints) -> pa.Array:
        return times(np.where(tasks.is_timed | tasks.has_duration, column_ns, NO_TIME))

    def bound() -> pa.Array:
        if (bounds := analyses.bounds) is None:
            return arrow.text(Text.repeat("", len(rows)))
        return text(
            Text(bounds.bound, BOUND_KEYS).replaced(~tasks.has_duration & (bounds.bound == Bound.UNKNOWN), "")
        )()

    def component(place: int) -> pa.Array:
        bounds = analyses.bounds
        return arrow.floats(bounds.components.seconds[rows, place]) if bounds else pa.nulls(len(rows), pa.float64())

    makers: _Makers = {
        "key": lambda: arrow.keys(tasks, rows),
        "name": text(tasks.name),
        "kind": text(tasks.kind),
        "lane": lambda: arrow.text(Text.of(lane.name for lane in part.lanes).gather(analyses.records.lane[rows])),
        "start_ns": lambda: times(tasks.start_ns),
        "duration_ns": lambda: if_timed(tasks.duration_ns),
        "wait_ns": lambda: times(analyses.records.wait_ns),
        "stream_gap_ns": lambda: times(analyses.records.stream_gap_ns),
        "batch_id": lambda: arrow.ids(analyses.records.batch_id[rows]),
        "bound": bound,
        **{key: partial(component, place) for place, key in enumerate(COMPONENT_COLUMNS)},
        "slack_ns": lambda: times(floor.slack_ns if (floor := analyses.dependency_floor) else None),
        "type": text(tasks.op_type),
        "busy_ns": lambda: if_timed(tasks.busy_ns),
    }
    if request.wants("bound_source", "busiest_pipe", "busiest_pipe_ratio") and (bounds := analyses.bounds):
        makers |= {
            "bound_source": text(bounds.components.source),
            "busiest_pipe": text(bounds.components.busiest_pipe),
            "busiest_pipe_ratio": lambda: arrow.floats(bounds.components.busiest_ratio[rows]),
        }
    if kernels := part.kernels:
        makers |= {
            "device_id": ids(kernels.device),
            "stream_id": ids(kernels.stream),
            "task_id": ids(kernels.task_id),
            "subtask_id": ids(kernels.subtask),
            "model_id": ids(kernels.model),
            "step_id": ids(kernels.step),
            "input_shapes": text(kernels.input_shapes),
            "input_dtypes": text(kernels.input_dtypes),
            "output_shapes": text(kernels.output_shapes),
            "output_dtypes": text(kernels.output_dtypes),
        }
    return makers | {"replay_slack_ns": lambda: times(analyses.replay_slack_ns)}


TASKS = PartTable(
    name="tasks",
    title=N_("Tasks"),
    about=N_("One row for each task, in start order. Those without timings come last."),
    remark=PIPE_COLUMNS,
    build=_rows,
    has_tab=True,
    columns=(
        Column("key", Message("Key"), TASK_KEY, Message("Names the task within its part")),
        Column("name", Message("Name"), TEXT, Message("As on the timeline"), 260, is_main=True),
        Column("kind", Message("Kind"), TEXT, Message("The type of core, or the engine")),
        Column("lane", Message("Lane"), TEXT, Message("Its core, stream or thread")),
        Column("start_ns", Message("Start"), INSTANT, Message("When it began")),
        Column(
            "duration_ns",
            Message("Duration"),
            DURATION,
            Message("From its first execution's start to its last one's end"),
            is_main=True,
            has_bar=True,
        ),
        Column(
            "wait_ns", Message("Wait"), DURATION, Message("Since the end of the previous task anywhere on the device")
        ),
        Column(
            "stream_gap_ns", Message("Stream gap"), DURATION, Message("Since the end of the previous task on its lane")
        ),
        Column(
            "batch_id",
            Message("Batch"),
            NUMBER,
            Message("PyPTO's batch; in a profile, how often the task ids have started again"),
        ),
        Column("bound", Message("Bound"), BOUND, Message("The largest of its four components")),
        Column("memory_time_s", Message("Memory time"), SECONDS, Message("The component for moving data")),
        Column(
            "communication_time_s", Message("Communication time"), SECONDS, Message("The component for communication")
        ),
        Column("mma_ops_time_s", Message("MMA time"), SECONDS, Message("The component for the cube's arithmetic")),
        Column("gp_ops_time_s", Message("GP time"), SECONDS, Message("The component for other arithmetic")),
        Column(
            "slack_ns",
            Message("Dependency slack"),
            DURATION,
            Message("How much longer it could run before the dependency floor rises"),
        ),
        Column("type", Message("Type"), TEXT, Message("The operator's type")),
        Column("busy_ns", Message("Busy time"), DURATION, Message("The sum of its executions")),
        Column("bound_source", Message("Bound from"), TEXT, Message("What the components were taken from")),
        *LIMITER_COLUMNS,
        Column("device_id", Message("Device"), NUMBER, Message("As the profile records it")),
        Column("stream_id", Message("Stream"), NUMBER, Message("As the profile records it")),
        Column("task_id", Message("Task id"), NUMBER, Message("As the profile records it")),
        Column("subtask_id", Message("Sub-task"), NUMBER, Message("As the profile records it")),
        Column("model_id", Message("Model"), NUMBER, Message("As the profile records it")),
        Column("step_id", Message("Step"), NUMBER, Message("The step's number")),
        Column("input_shapes", Message("Input shapes"), TEXT, Message("As the profile records them")),
        Column("input_dtypes", Message("Input types"), TEXT, Message("As the profile records them")),
        Column("output_shapes", Message("Output shapes"), TEXT, Message("As the profile records them")),
        Column("output_dtypes", Message("Output types"), TEXT, Message("As the profile records them")),
        Column(
            "replay_slack_ns",
            Message("Replay slack"),
            DURATION,
            Message("How much longer it could run before the run ends later"),
        ),
        *RATE_COLUMNS,
        LIMITED_BY,
        *_PLACE_COLUMNS,
    ),
    shown="name duration_ns start_ns limited_by lane key kind iteration phase layer module replay_slack_ns "
    "busiest_pipe_ratio lost_ns tflops gb_per_s share_of_peak wait_ns stream_gap_ns type stream_id task_id batch_id "
    "subtask_id model_id step_id input_shapes output_shapes",
)
