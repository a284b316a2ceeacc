"""The table of steps."""

import pyarrow as pa

from viewer.core.analysis.device.overlap import overlap_by_step, overlap_of
from viewer.core.messages import N_, Message
from viewer.core.tables.columns import DURATION, INSTANT, NUMBER, Column
from viewer.core.tables.spec import PartTable, Request, Rows

COMPUTING = Column("computing_ns", Message("Computing"), DURATION, Message("While any kernel computes"))
EXPOSED = Column(
    "communication_not_overlapped_ns",
    Message("Exposed comm."),
    DURATION,
    Message("Communication while no kernel computes"),
)
FREE = Column("free_ns", Message("Free"), DURATION, Message("While the device neither computes nor communicates"))
_COLUMNS = (
    Column("step", Message("Step"), NUMBER, Message("The step's number")),
    Column("start_ns", Message("Start"), INSTANT, Message("When it began")),
    Column("duration_ns", Message("Duration"), DURATION, Message("From its first task to the next step's first")),
    COMPUTING,
    Column("communication_ns", Message("Communication"), DURATION, Message("While any collective runs")),
    EXPOSED,
    FREE,
)


def _rows(request: Request) -> Rows:
    part, time_range = request.part, request.scope.time_range
    steps = overlap_by_step(part, time_range) or filter(None, [overlap_of(part, time_range)])
    rows = [
        {**vars(step), "start_ns": step.begin_ns, "duration_ns": step.window_ns, "free_ns": step.free_ns}
        for step in steps
    ]
    return Rows(pa.Table.from_pylist(rows, pa.schema({column.key: pa.int64() for column in _COLUMNS})))


STEPS = PartTable(
    name="steps",
    title=N_("Steps"),
    about=N_("One row for each step, in time order."),
    remark=N_("Where no steps are marked, one row with no number covers the run."),
    build=_rows,
    applies=lambda analyses: analyses.part.kernels is not None,
    otherwise=N_("it has no steps, which come from msprof, the PyTorch Profiler or TensorCast"),
    has_tab=True,
    columns=_COLUMNS,
)
