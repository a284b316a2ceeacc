"""Every slice of the timeline as a table."""

import numpy as np
import pyarrow as pa

from viewer.core.analysis import arrow
from viewer.core.model.columns import Text, take_rows
from viewer.core.model.part import Part
from viewer.core.model.timeline import SliceFlag


def slice_table(part: Part) -> pa.Table:
    """In start order. A slice comes before those nested in it."""
    slices = take_rows(part.slices, np.argsort(part.slices.start_ns, kind="stable"))
    keys = arrow.keys(part.tasks, np.arange(len(part.tasks)))
    return pa.table(
        {
            "name": arrow.text(slices.name),
            "group": arrow.text(Text.of(lane.group for lane in part.lanes).take(slices.lane)),
            "lane": arrow.text(Text.of(lane.name for lane in part.lanes).take(slices.lane)),
            "lane_id": slices.lane.astype(np.int32),
            "depth": slices.depth.astype(np.int32),
            "start_ns": slices.start_ns,
            "duration_ns": slices.end_ns - slices.start_ns,
            "instant": ~slices.is_span,
            "unfinished": (slices.flags & int(SliceFlag.UNFINISHED)).astype(np.bool_),
            "key": keys.take(arrow.ids(slices.task)),
        }
    )
