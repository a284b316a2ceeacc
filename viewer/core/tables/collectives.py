"""The table of collectives, across a job's ranks."""

import numpy as np
import pyarrow as pa

from viewer.core.analysis import arrow
from viewer.core.analysis.scope import Scope
from viewer.core.cluster.cluster import Cluster
from viewer.core.cluster.records import collective_tasks, tasks_of_rows
from viewer.core.messages import N_, Message
from viewer.core.model.arrays import (
    NONE,
    Ints,
    gather,
    number_rows,
)
from viewer.core.model.columns import Text, take_rows
from viewer.core.model.part import Part
from viewer.core.tables.columns import (
    BYTES,
    DURATION,
    INSTANT,
    NUMBER,
    RATE,
    TEXT,
    Column,
)
from viewer.core.tables.spec import JobTable, Rows


def collectives_table(cluster: Cluster, rows: Ints) -> pa.Table:
    """A row per collective per member. What needs another member is empty for one that is not matched."""
    matched, names = cluster.matched, Text.of(record.name for record in cluster.records)
    calls, last, is_matched = take_rows(matched.rows, rows), matched.last[rows], matched.is_matched[rows]
    waits = take_rows(cluster.waits, rows)
    transfer_ns, has_split = calls.duration_ns - waits.wait_ns, is_matched | waits.is_known
    moving_ns = np.where(calls.transit_ns > 0, calls.transit_ns, np.where(has_split, transfer_ns, 0))
    came_last = is_matched & ~waits.is_for_absent
    peer, firsts = number_rows(calls.group.ids, calls.peer)
    peer_ranks = [
        cluster.peer_rank(row) if own_peer >= 0 else None
        for row, own_peer in zip(rows[firsts], calls.peer[firsts], strict=True)
    ]
    role = calls.group.map(
        lambda group: cluster.numbering.groups[group].role if group in cluster.numbering.groups else ""
    )
    return pa.table(
        {
            "part": arrow.text(names.take(matched.member[rows])),
            "step": arrow.ids(calls.step),
            "name": arrow.text(calls.name),
            "group": arrow.text(calls.group),
            "role": arrow.text(role),
            "members": matched.member_count[rows],
            "start_ns": calls.start_ns,
            "duration_ns": calls.duration_ns,
            "wait_ns": arrow.ids(np.where(has_split, waits.wait_ns, NONE)),
            "transfer_ns": arrow.ids(np.where(has_split, transfer_ns, NONE)),
            "bytes": arrow.ids(calls.size_bytes),
            "gb_per_s": arrow.floats(
                np.where((calls.size_bytes > 0) & (moving_ns > 0), calls.size_bytes / moving_ns.clip(min=1), np.nan)
            ),
            "link": arrow.text(calls.link),
            "last_arriver": arrow.text(names.gather(np.where(came_last, matched.member[last], NONE))),
            "ran_before": arrow.text(matched.rows.ran_before.gather(np.where(came_last, last, NONE))),
            "peer_in_group": arrow.ids(calls.peer),
            "peer_rank": pa.array(peer_ranks, pa.int64()).take(peer),
            "peer_wait_ns": arrow.ids(calls.peer_wait_ns),
        }
    )


def longest_waits(cluster: Cluster) -> Ints:
    """One row of each collective, that of the member that waited longest; the longest of all first."""
    matched = cluster.matched
    rows = np.flatnonzero(matched.late_ns == 0)
    rows = rows[np.unique(matched.key[rows], return_index=True)[1]]
    return rows[np.lexsort((-matched.rows.duration_ns[rows], -cluster.waits.wait_ns[rows]))]


def collectives_in(part: Part, scope: Scope, cluster: Cluster) -> Rows:
    """Those of a part whose timeline is open, so that each leads to its task."""
    rows = np.flatnonzero(cluster.matched.member == cluster.member_named(part.name))
    calls = take_rows(cluster.matched.rows, rows)
    task, stretch = tasks_of_rows(part, calls), np.column_stack([calls.start_ns, calls.start_ns + calls.duration_ns])
    is_in_scope = gather(scope.tasks, task, bool(scope.tasks.all()))
    return Rows(collectives_table(cluster, rows[is_in_scope]), task=task[is_in_scope], stretch=stretch[is_in_scope])


def _rows(cluster: Cluster, member: int | None) -> Rows:
    members = cluster.matched.member
    return Rows(
        collectives_table(cluster, np.arange(len(members)) if member is None else np.flatnonzero(members == member))
    )


COLLECTIVES = JobTable(
    name="collectives",
    has_tab=True,
    applies=lambda analyses: not analyses.part.capture.is_simulated and len(collective_tasks(analyses.part)) > 0,
    title=N_("Collectives"),
    about=N_("One row for each member of each collective."),
    rows=_rows,
    columns=(
        Column("part", Message("Rank"), TEXT, Message("The part's name")),
        Column("step", Message("Step"), NUMBER, Message("The step's number")),
        Column("name", Message("Collective"), TEXT, Message("As on the timeline"), 230, is_main=True),
        Column("group", Message("Group"), TEXT, Message("Its communication group")),
        Column("role", Message("Role"), TEXT, Message("What the group is for, such as `tp`")),
        Column("members", Message("Members"), NUMBER, Message("How many of them are open")),
        Column("start_ns", Message("Start"), INSTANT, Message("When it began")),
        Column("duration_ns", Message("Duration"), DURATION, Message("From its start to its end")),
        Column(
            "wait_ns",
            Message("Wait"),
            DURATION,
            Message("Its duration, less that of the last member to arrive"),
            is_main=True,
            has_bar=True,
        ),
        Column(
            "transfer_ns",
            Message("Transfer"),
            DURATION,
            Message("The duration of the last member to arrive"),
            is_main=True,
        ),
        Column("bytes", Message("Moved"), BYTES, Message("What this member moved")),
        Column("gb_per_s", "GB/s", RATE, Message("Over the links' own transit time where that is known")),
        Column("link", Message("Link"), TEXT, Message("The kind of link")),
        Column("last_arriver", Message("Last to arrive"), TEXT, Message("The member that the others waited for")),
        Column("ran_before", Message("It ran before"), TEXT, Message("The last arriver's compute task just before")),
        Column("peer_in_group", Message("Peer in group"), NUMBER, Message("The peer's place in the group")),
        Column("peer_rank", Message("Peer"), NUMBER, Message("The rank that its longest Notify_Wait was for")),
        Column("peer_wait_ns", Message("Peer wait"), DURATION, Message("How long that wait was")),
    ),
    shown="name wait_ns transfer_ns last_arriver ran_before peer_rank peer_wait_ns bytes gb_per_s link duration_ns "
    "step role members",
)
