"""The tables of edges and of the critical path."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from viewer.core.analysis import arrow
from viewer.core.analysis.replay.segments import segment_names
from viewer.core.messages import N_, Message
from viewer.core.model.arrays import (
    NONE,
    gather,
    no_rows,
)
from viewer.core.model.columns import Text
from viewer.core.tables.columns import (
    DURATION,
    FLAG,
    INSTANT,
    TASK_KEY,
    TEXT,
    Column,
)
from viewer.core.tables.spec import PartTable, Request, Rows


def _edges(request: Request) -> Rows:
    tasks, edges = request.part.tasks, request.part.edges
    source, target = (edges.source, edges.target) if edges else (no_rows(), no_rows())
    kind = arrow.text(Text.repeat("recorded", len(source)))
    return Rows(pa.table({"source": arrow.keys(tasks, source), "target": arrow.keys(tasks, target), "kind": kind}))


def _critical_path(request: Request) -> Rows:
    part, segments = request.part, request.analyses.segments
    assert segments is not None
    is_task = segments.task >= 0
    kind = Text(
        np.select([is_task, segments.thread >= 0, segments.is_wait], [0, 1, 2], 3), ("task", "host", "wait", "other")
    )
    lane = Text.of(lane.name for lane in part.lanes).gather(gather(part.slices.lane, segments.slice, NONE))
    cells = {
        "key": pc.if_else(is_task, arrow.keys(part.tasks, segments.task), None),
        "name": arrow.text(segment_names(part, segments)),
        "kind": arrow.text(kind),
        "lane": arrow.text(lane),
        "start_ns": segments.start_ns,
        "duration_ns": segments.end_ns - segments.start_ns,
        "inferred": np.full(len(segments), request.analyses.is_path_inferred),
    }
    return Rows(pa.table(cells), task=segments.task)


EDGES = PartTable(
    name="edges",
    title=N_("Edges"),
    about=N_("One row for each distinct recorded dependency."),
    build=_edges,
    applies=lambda analyses: analyses.part.edges is not None,
    columns=(
        Column("source", Message("Source task"), TASK_KEY, Message("The task that must end first")),
        Column("target", Message("Target task"), TASK_KEY, Message("The task that waits for it")),
        Column("kind", Message("Kind"), TEXT, Message("Always `recorded`")),
    ),
)
CRITICAL_PATH = PartTable(
    name="critical-path",
    title=N_("Critical Path"),
    about=N_("The critical path's tasks and waits, in time order. Their durations add up to the span."),
    build=_critical_path,
    applies=lambda analyses: analyses.segments is not None,
    otherwise=N_("it has no critical path, which needs timed tasks with dependencies or on streams"),
    columns=(
        Column("key", Message("Key"), TASK_KEY, Message("Of its task, if it has one")),
        Column("name", Message("Name"), TEXT, Message("What ran, or what was waited for")),
        Column("kind", Message("Kind"), TEXT, Message("`task`, `host`, `wait` or `other`")),
        Column("lane", Message("Lane"), TEXT, Message("Its core, stream or thread")),
        Column("start_ns", Message("Start"), INSTANT, Message("When it began")),
        Column("duration_ns", Message("Duration"), DURATION, Message("Its time on the path")),
        Column(
            "inferred",
            Message("Inferred"),
            FLAG,
            Message("Whether the path rests on dependencies that are not recorded"),
        ),
    ),
)
