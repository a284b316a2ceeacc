"""The table of the experts' load on each rank."""

import pyarrow as pa

from viewer.core.analysis import arrow
from viewer.core.cluster.cluster import Cluster
from viewer.core.cluster.experts import expert_loads
from viewer.core.messages import N_, Message
from viewer.core.model.columns import Text
from viewer.core.tables.collectives import COLLECTIVES
from viewer.core.tables.columns import DURATION, NUMBER, TEXT, Column, Unit
from viewer.core.tables.spec import JobTable, Rows


def _rows(cluster: Cluster, member: int | None) -> Rows:
    loads, names = expert_loads(cluster), Text.of(record.name for record in cluster.records)
    table = pa.table(
        {
            "part": arrow.text(names.take(loads.members)).cast(pa.string()),
            "dispatch_wait_ns": arrow.rounded(loads.dispatch_wait_ns),
            "experts_ns": arrow.rounded(loads.experts_ns),
            "load": arrow.floats(loads.load),
            "combine_wait_ns": arrow.rounded(loads.combine_wait_ns),
            "waits_for": arrow.text(names.gather(loads.waits_for)).cast(pa.string()),
            "dispatch_caused_ns": arrow.rounded(loads.dispatch_caused_ns),
            "combine_caused_ns": arrow.rounded(loads.combine_caused_ns),
        }
    )
    return Rows(table if member is None else table.filter(loads.members == member))


EXPERTS = JobTable(
    name="experts",
    title=N_("Experts"),
    about=N_("One row for each rank that has experts. Its times are means over the steps."),
    rows=_rows,
    applies=COLLECTIVES.applies,
    applies_to_job=lambda cluster: len(expert_loads(cluster).members) > 0,
    columns=(
        Column("part", Message("Rank"), TEXT, Message("The part's name")),
        Column("dispatch_wait_ns", Message("Dispatch wait"), DURATION, Message("How long it waits to send its tokens")),
        Column(
            "experts_ns",
            Message("Experts"),
            DURATION,
            Message("From the end of each dispatch to the start of its combine"),
            has_bar=True,
        ),
        Column(
            "load",
            Message("Load"),
            Unit(NUMBER.name, "{:.2f}×".format),
            Message("The experts' time over its mean on the ranks that it exchanges with"),
        ),
        Column("combine_wait_ns", Message("Combine wait"), DURATION, Message("How long it waits for others' experts")),
        Column("waits_for", Message("Waits for"), TEXT, Message("The rank that it waits for longest in both")),
        Column(
            "dispatch_caused_ns",
            Message("Caused in dispatch"),
            DURATION,
            Message("How long the others waited where it came last"),
        ),
        Column(
            "combine_caused_ns",
            Message("Caused in combine"),
            DURATION,
            Message("How long the others waited where it came last"),
        ),
    ),
)
