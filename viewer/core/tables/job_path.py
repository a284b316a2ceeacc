"""The job's critical path, which crosses ranks."""

import numpy as np
import pyarrow as pa

from viewer.core.analysis import arrow
from viewer.core.cluster.cluster import Cluster
from viewer.core.job_replay.measured_path import CAUSES, MeasuredPath
from viewer.core.messages import N_, Message
from viewer.core.model.arrays import NONE, gather
from viewer.core.model.columns import Text
from viewer.core.tables.collectives import COLLECTIVES
from viewer.core.tables.columns import DURATION, FLAG, NUMBER, TEXT, Column
from viewer.core.tables.spec import JobTable, Rows


def _rows(cluster: Cluster, member: int | None) -> Rows:
    path, calls = MeasuredPath.of(cluster), cluster.matched.rows
    legs, names = path.legs, Text.of(record.name for record in cluster.records)
    is_summarised = np.array([record.paths is None for record in cluster.records])
    table = pa.table(
        {
            "part": arrow.text(names.gather(legs.member)),
            "step": arrow.ids(gather(calls.step, np.where(legs.until >= 0, legs.until, legs.after), NONE)),
            "offset_ns": path.offsets_ns[:-1],
            "duration_ns": np.diff(path.offsets_ns),
            **{cause: getattr(legs, cause) for cause in CAUSES},
            "ran_before": arrow.text(calls.ran_before.gather(np.where(legs.member >= 0, legs.until, NONE))),
            "collective": arrow.text(calls.name.gather(legs.until)),
            "from_summaries": gather(is_summarised, legs.member, False),
        }
    )
    return Rows(table if member is None else table.filter(legs.member == member))


JOB_PATH = JobTable(
    name="job-path",
    title=N_("Critical path of the job"),
    about=N_("One row for each leg, in time order: one rank's way to a collective, and then the transfer."),
    remark=N_("The legs add up to the job's length, which is that of its longest rank. The path is inferred."),
    applies=COLLECTIVES.applies,
    rows=_rows,
    columns=(
        Column("part", Message("Rank"), TEXT, Message("The part's name. Empty for time that no profile covers")),
        Column("step", Message("Step"), NUMBER, Message("The step's number")),
        Column("offset_ns", Message("Start"), DURATION, Message("How far into the job it begins")),
        Column("duration_ns", Message("Duration"), DURATION, Message("The sum of the next five")),
        Column("computing_ns", Message("Computing"), DURATION, Message("Kernels that compute")),
        Column("host_ns", Message("Waiting for the host"), DURATION, Message("The host's work on the path")),
        Column("idle_ns", Message("Device idle"), DURATION, Message("Dispatch, copies, and any other gap")),
        Column("unknown_ns", Message("Not profiled"), DURATION, Message("On a rank that was not being profiled")),
        Column("transfer_ns", Message("Transfer"), DURATION, Message("The collective, once all have arrived")),
        Column("ran_before", Message("It ran before"), TEXT, Message("The last arriver's compute task just before")),
        Column("collective", Message("Collective"), TEXT, Message("The one with which the leg ends")),
        Column(
            "from_summaries",
            Message("From summaries"),
            FLAG,
            Message("The rank's timeline was not read, so its computing and idle time are estimates"),
        ),
    ),
)
