"""The table of steps, and of the gaps in which the device was idle."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa

from viewer.core.analysis import arrow
from viewer.core.analysis.device.overlap import Overlap, overlap_by_step, overlap_of
from viewer.core.analysis.host.launches import GapCause, device_gaps
from viewer.core.messages import N_, Message
from viewer.core.tables.columns import DURATION, INSTANT, NUMBER, TEXT, Column, Unit
from viewer.core.tables.spec import PartTable, Request, Rows

COMPUTING = Column("computing_ns", Message("Computing"), DURATION, Message("While any kernel computes"))
EXPOSED = Column(
    "communication_not_overlapped_ns",
    Message("Exposed comm."),
    DURATION,
    Message("Communication while no kernel computes"),
)
FREE = Column(
    "free_ns",
    Message("Device idle"),
    DURATION,
    Message("While it neither computes nor communicates; the profiler's Free"),
)
_COLUMNS = (
    Column("step", Message("Step"), NUMBER, Message("The step's number"), is_main=True),
    Column("start_ns", Message("Start"), INSTANT, Message("When it began")),
    Column(
        "duration_ns",
        Message("Duration"),
        DURATION,
        Message("From its first task to the next step's first"),
        is_main=True,
        has_bar=True,
    ),
    COMPUTING,
    Column("communication_ns", Message("Communication"), DURATION, Message("While any collective runs")),
    EXPOSED,
    FREE,
)
_TIMES = f"duration_ns {COMPUTING.key} {EXPOSED.key} {FREE.key} communication_ns"


def overlap_rows(overlaps: Sequence[Overlap]) -> Rows:
    cells = [
        {**vars(overlap), "start_ns": overlap.begin_ns, "duration_ns": overlap.window_ns, "free_ns": overlap.free_ns}
        for overlap in overlaps
    ]
    return Rows(
        pa.Table.from_pylist(cells, pa.schema({column.key: pa.int64() for column in _COLUMNS})),
        stretch=np.array([(overlap.begin_ns, overlap.end_ns) for overlap in overlaps], np.int64),
        redundant=() if any(overlap.communication_ns for overlap in overlaps) else (EXPOSED.key, "communication_ns"),
    )


def _steps(request: Request) -> Rows:
    part, time_range = request.part, request.scope.time_range
    return overlap_rows(overlap_by_step(part, time_range) or list(filter(None, [overlap_of(part, time_range)])))


def _gaps(request: Request) -> Rows:
    part = request.part
    gaps = device_gaps(part, request.analyses.launching_calls, request.scope)
    cells = {
        "next": arrow.text(part.tasks.name.take(gaps.next_task)),
        "duration_ns": gaps.end_ns - gaps.start_ns,
        "cause": pa.array([cause.name for cause in GapCause]).take(gaps.cause),
        "call": arrow.text(part.slices.name.gather(gaps.call)),
        "start_ns": gaps.start_ns,
    }
    gap = np.column_stack([gaps.start_ns, gaps.end_ns])
    return Rows(pa.table(cells), slice=part.tasks.first_slice[gaps.next_task], gap=gap)


STEPS = PartTable(
    name="steps",
    title=N_("Steps"),
    about=N_("One row for each step, in time order."),
    remark=N_("Where no steps are marked, one row with no number covers the run."),
    build=_steps,
    applies=lambda analyses: analyses.part.kernels is not None,
    otherwise=N_("it has no steps, which come from msprof, the PyTorch Profiler or TensorCast"),
    has_tab=True,
    columns=_COLUMNS,
    shown=f"step {_TIMES} start_ns",
)
STEPS_BY_PART = replace(
    STEPS,
    columns=(Column("part", Message("Part"), TEXT, Message("The part's name"), is_main=True), *_COLUMNS),
    shown=f"part {_TIMES}",
)
"""The same figures for each part on the timeline. Only the window has it, as it has the next."""
IDLE_GAPS = PartTable(
    name="idle-gaps",
    title=N_("Idle gaps"),
    about=N_("One row for each time that the device ran nothing, longest first."),
    build=_gaps,
    applies=STEPS.applies,
    columns=(
        Column("next", Message("Idle before"), TEXT, Message("The task that ended the gap"), 200, is_main=True),
        Column(
            "duration_ns",
            Message("Duration"),
            DURATION,
            Message("From its start to its end"),
            is_main=True,
            has_bar=True,
        ),
        Column(
            "cause",
            Message("Cause"),
            Unit(TEXT.name, lambda name: GapCause[name].label),
            Message("Host-bound if the task was launched during the gap, and queued if before it"),
            is_main=True,
        ),
        Column("call", Message("Launched by"), TEXT, Message("The host's call that launched the task"), 200),
        Column("start_ns", Message("Start"), INSTANT, Message("When it began")),
    ),
)
