"""The table of every slice on the timeline."""

import numpy as np
import pyarrow as pa

from viewer.core.analysis import arrow
from viewer.core.messages import N_, Message
from viewer.core.model.columns import Text, take_rows
from viewer.core.model.timeline import SliceFlag
from viewer.core.tables.columns import (
    DURATION,
    FLAG,
    INSTANT,
    NUMBER,
    TASK_KEY,
    TEXT,
    Column,
)
from viewer.core.tables.spec import PartTable, Request, Rows


def _rows(request: Request) -> Rows:
    part = request.part
    rows = np.argsort(part.slices.start_ns, kind="stable")
    slices = take_rows(part.slices, rows)
    cells = {
        "name": arrow.text(slices.name),
        "group": arrow.text(Text.of(lane.group for lane in part.lanes).take(slices.lane)),
        "lane": arrow.text(Text.of(lane.name for lane in part.lanes).take(slices.lane)),
        "lane_id": slices.lane.astype(np.int32),
        "depth": slices.depth.astype(np.int32),
        "start_ns": slices.start_ns,
        "duration_ns": slices.end_ns - slices.start_ns,
        "instant": ~slices.is_span,
        "unfinished": (slices.flags & int(SliceFlag.UNFINISHED)).astype(np.bool_),
    }
    if request.wants("key"):
        cells["key"] = arrow.keys(part.tasks, np.arange(len(part.tasks))).take(arrow.ids(slices.task))
    return Rows(pa.table(cells), slice=rows)


SLICES = PartTable(
    name="slices",
    title=N_("Slices"),
    about=N_("One row for each slice and instant event on the timeline, the host's too, in start order."),
    build=_rows,
    columns=(
        Column("name", Message("Name"), TEXT, Message("As on the timeline")),
        Column("group", Message("Group"), TEXT, Message("The group of its lane")),
        Column("lane", Message("Lane"), TEXT, Message("Its core, stream or thread")),
        Column("lane_id", Message("Lane id"), NUMBER, Message("Tells apart two lanes of one name")),
        Column("depth", Message("Depth"), NUMBER, Message("0 is outermost")),
        Column("start_ns", Message("Start"), INSTANT, Message("When it began")),
        Column("duration_ns", Message("Duration"), DURATION, Message("From its start to its end")),
        Column("instant", Message("Instant"), FLAG, Message("Whether it is an event with no duration")),
        Column("unfinished", Message("Unfinished"), FLAG, Message("Whether its end was not recorded")),
        Column("key", Message("Key"), TASK_KEY, Message("Of its task, if it has one")),
    ),
)
