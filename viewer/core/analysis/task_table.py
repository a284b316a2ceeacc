"""Tasks, edges and the critical path as tables."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from viewer.core.analysis import arrow
from viewer.core.analysis.analyses import Analyses
from viewer.core.analysis.bounds import BOUND_KEYS, Bound
from viewer.core.analysis.efficiency.rates import NOTHING_GIVEN, Givens
from viewer.core.analysis.efficiency_tables import task_columns
from viewer.core.analysis.replay.legs import Legs, leg_names
from viewer.core.model.arrays import NO_TIME, NONE, Ints, gather, no_rows
from viewer.core.model.columns import Text, take_rows
from viewer.core.model.part import Part

COMPONENT_COLUMNS = ("memory_time_s", "communication_time_s", "mma_ops_time_s", "gp_ops_time_s")


def task_table(analyses: Analyses, rows: Ints | None = None, givens: Givens = NOTHING_GIVEN) -> pa.Table:
    """Some tasks, or all of them in start order with untimed ones last."""
    part, records, bounds, floor = analyses.part, analyses.records, analyses.bounds, analyses.dependency_floor
    tasks = part.tasks
    rows = records.start_order if rows is None else rows
    start_ns, is_work = tasks.start_ns[rows], tasks.has_duration[rows]
    is_untimed = (start_ns == NO_TIME) & ~is_work
    bound = Text.repeat("", len(rows))
    if bounds:
        bound = Text(bounds.bound[rows], BOUND_KEYS).replaced(~is_work & (bounds.bound[rows] == Bound.UNKNOWN), "")
    nothing = pa.nulls(len(rows), pa.float64())
    columns = {
        "key": arrow.keys(tasks, rows),
        "name": arrow.text(tasks.name.take(rows)),
        "kind": arrow.text(tasks.kind.take(rows)),
        "lane": arrow.text(Text.of(lane.name for lane in part.lanes).gather(records.lane[rows])),
        "start_ns": arrow.times(start_ns),
        "duration_ns": arrow.times(np.where(is_untimed, NO_TIME, tasks.duration_ns[rows])),
        "wait_ns": arrow.times(records.wait_ns[rows]),
        "stream_gap_ns": arrow.times(records.stream_gap_ns[rows]),
        "batch_id": arrow.ids(records.batch_id[rows]),
        "bound": arrow.text(bound),
        **{
            name: arrow.floats(bounds.components.seconds[rows, place]) if bounds else nothing
            for place, name in enumerate(COMPONENT_COLUMNS)
        },
        "slack_ns": arrow.times(floor.slack_ns[rows]) if floor else nothing.cast(pa.int64()),
        "type": arrow.text(tasks.op_type.take(rows)),
        "busy_ns": arrow.times(np.where(is_untimed, NO_TIME, tasks.busy_ns[rows])),
    }
    if bounds:
        columns["bound_source"] = arrow.text(bounds.components.source.take(rows))
        columns["busiest_pipe"] = arrow.text(bounds.components.busiest_pipe.take(rows))
        columns["busiest_pipe_ratio"] = arrow.floats(bounds.components.busiest_ratio[rows])
    if part.kernels:
        kernels = take_rows(part.kernels, rows)
        columns |= {
            "device_id": arrow.ids(kernels.device),
            "stream_id": arrow.ids(kernels.stream),
            "task_id": arrow.ids(kernels.task_id),
            "subtask_id": arrow.ids(kernels.subtask),
            "model_id": arrow.ids(kernels.model),
            "step_id": arrow.ids(kernels.step),
            "input_shapes": arrow.text(kernels.input_shapes),
            "input_dtypes": arrow.text(kernels.input_dtypes),
            "output_shapes": arrow.text(kernels.output_shapes),
            "output_dtypes": arrow.text(kernels.output_dtypes),
        }
    slack_ns = analyses.replay_slack_ns
    columns["replay_slack_ns"] = nothing.cast(pa.int64()) if slack_ns is None else arrow.times(slack_ns[rows])
    return pa.table(columns | task_columns(analyses, analyses.efficiency(givens), rows))


def edge_table(part: Part) -> pa.Table:
    """The distinct recorded dependencies."""
    source, target = (part.edges.source, part.edges.target) if part.edges else (no_rows(), no_rows())
    kind = arrow.text(Text.repeat("recorded", len(source)))
    return pa.table({"source": arrow.keys(part.tasks, source), "target": arrow.keys(part.tasks, target), "kind": kind})


def path_table(part: Part, legs: Legs, is_inferred: bool) -> pa.Table:
    """The durations add up to the span."""
    slices, is_task = part.slices, legs.task >= 0
    kind = Text(np.select([is_task, legs.thread >= 0, legs.is_wait], [0, 1, 2], 3), ("task", "host", "wait", "other"))
    lane = Text.of(lane.name for lane in part.lanes).gather(gather(slices.lane, legs.slice, NONE))
    return pa.table(
        {
            "key": pc.if_else(is_task, arrow.keys(part.tasks, legs.task), None),
            "name": arrow.text(leg_names(part, legs)),
            "kind": arrow.text(kind),
            "lane": arrow.text(lane),
            "start_ns": legs.start_ns,
            "duration_ns": legs.end_ns - legs.start_ns,
            "inferred": np.full(len(legs), is_inferred),
        }
    )
