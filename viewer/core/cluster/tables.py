"""A cluster as tables."""

import numpy as np
import pyarrow as pa

from viewer.core.analysis import arrow
from viewer.core.cluster.cluster import Cluster
from viewer.core.cluster.figures import Figure
from viewer.core.model.arrays import NONE, Ints, number_rows
from viewer.core.model.columns import Text, take_rows


def collectives_table(cluster: Cluster, rows: Ints) -> pa.Table:
    """A row per collective per member. What needs another member is empty for one that is not matched."""
    matched, names = cluster.matched, Text.of(record.name for record in cluster.records)
    own, last, is_matched = take_rows(matched.rows, rows), matched.last[rows], matched.is_matched[rows]
    waits = take_rows(cluster.waits, rows)
    transfer_ns, has_split = own.duration_ns - waits.wait_ns, is_matched | waits.is_known
    moving_ns = np.where(own.transit_ns > 0, own.transit_ns, np.where(has_split, transfer_ns, 0))
    came_last = is_matched & ~waits.is_for_absent
    peer, firsts = number_rows(own.group.ids, own.peer)
    peer_ranks = [
        cluster.peer_rank(row) if own_peer >= 0 else None
        for row, own_peer in zip(rows[firsts], own.peer[firsts], strict=True)
    ]
    role = own.group.map(
        lambda group: cluster.numbering.groups[group].role if group in cluster.numbering.groups else ""
    )
    return pa.table(
        {
            "part": arrow.text(names.take(matched.member[rows])),
            "step": arrow.ids(own.step),
            "name": arrow.text(own.name),
            "group": arrow.text(own.group),
            "role": arrow.text(role),
            "members": matched.member_count[rows],
            "start_ns": own.start_ns,
            "duration_ns": own.duration_ns,
            "wait_ns": arrow.ids(np.where(has_split, waits.wait_ns, NONE)),
            "transfer_ns": arrow.ids(np.where(has_split, transfer_ns, NONE)),
            "bytes": arrow.ids(own.size_bytes),
            "gb_per_s": arrow.floats(
                np.where((own.size_bytes > 0) & (moving_ns > 0), own.size_bytes / moving_ns.clip(min=1), np.nan)
            ),
            "link": arrow.text(own.link),
            "last_arriver": arrow.text(names.gather(np.where(came_last, matched.member[last], NONE))),
            "ran_before": arrow.text(matched.rows.ran_before.gather(np.where(came_last, last, NONE))),
            "peer_in_group": arrow.ids(own.peer),
            "peer_rank": pa.array(peer_ranks, pa.int64()).take(peer),
            "peer_wait_ns": arrow.ids(own.peer_wait_ns),
        }
    )


def longest_waits(cluster: Cluster) -> Ints:
    """One row of each collective, that of the member that waited longest; the longest of all first."""
    matched = cluster.matched
    rows = np.flatnonzero(matched.late_ns == 0)
    rows = rows[np.unique(matched.key[rows], return_index=True)[1]]
    return rows[np.lexsort((-matched.rows.duration_ns[rows], -cluster.waits.wait_ns[rows]))]


def ranks_table(cluster: Cluster, by_step: Figure) -> pa.Table:
    """A row per member: its roles, each figure's mean over the steps, and one figure for each step."""
    figures, causes = cluster.figures, {slow.member: str(slow.cause) for slow in cluster.slow}
    members = range(len(cluster.records))
    columns = {
        "part": pa.array([record.name for record in cluster.records], pa.string()),
        "slow": pa.array([causes.get(member) for member in members], pa.string()),
        **{f"role {role}": pa.array(own, pa.int64()) for role, own in cluster.places_by_role.items()},
        **{figure.name: arrow.floats(figures.mean_ns(figure)) for figure in Figure},
    }
    for place, step in enumerate(figures.steps.tolist()):
        times_ns = np.where(figures.has_step[:, place], figures.by_step_ns[by_step][:, place], NONE)
        columns |= {f"step {step}": arrow.ids(times_ns)} if step != NONE else {}
    columns["offset_ns"] = pa.array(list(map(cluster.clock_offset_ns, members)), pa.int64())
    return pa.table(columns)
