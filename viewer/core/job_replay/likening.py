"""Edits by which one rank becomes like another that does the same work."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from viewer.core.analysis.arrow import number_by_first_use
from viewer.core.cluster.figures import RankFigure
from viewer.core.job_replay.job_network import JobNetwork
from viewer.core.job_replay.longest_paths import longest_paths
from viewer.core.model.arrays import Floats, Ints, groups, turns
from viewer.core.model.rank_paths import FINISH, FIRST_ARRIVAL, ORIGIN, RankPaths, Stretches, arrival_node

_MOST_PEERS_ASKED = 15


def rows_of(network: JobNetwork, member: int) -> Ints:
    return np.arange(*network.first_row[member : member + 2])


def twin_rows(network: JobNetwork, member: int, peer: int) -> Ints | None:
    """For each of a member's collectives, the peer's own row for the same call. None if they make other calls.

    It goes by the turn within each group, as collectives that run at once may start in either order.
    """
    collectives, rows, peer_rows = network.cluster.matched.rows, rows_of(network, member), rows_of(network, peer)
    if len(rows) != len(peer_rows):
        return None

    def by_group(own: Ints) -> Ints:
        group = number_by_first_use(collectives.group.ids[own])[0]
        return np.lexsort((turns(group), group))

    for twin in (by_group(peer_rows)[np.argsort(by_group(rows))], np.arange(len(rows))):
        columns = collectives.family.ids, network.duration_ns >= 0
        if all(np.array_equal(column[rows], column[peer_rows[twin]]) for column in columns):
            return twin
    return None


def like_peer(network: JobNetwork, member: int, own: RankPaths, peer: int, peer_paths: RankPaths) -> RankPaths:
    """The member takes the peer's time between collectives. If theirs are not alike, its times are scaled to that."""
    twin = twin_rows(network, member, peer)
    if twin is None or own.is_from_summaries != peer_paths.is_from_summaries:
        computing, idle = (_ratio(network, figure, member, peer) for figure in (RankFigure.COMPUTING, RankFigure.FREE))
        return own.scaled(computing, idle, idle)
    node = np.arange(peer_paths.node_count, dtype=np.int32)
    node[_nodes(twin)] = _nodes(np.arange(len(twin)))
    old = peer_paths.stretches
    stretches = replace(old, source=node[old.source], target=node[old.target])
    return replace(own, stretches=stretches, node_count=peer_paths.node_count, begin_ns=peer_paths.begin_ns)


def gaining_alike(network: JobNetwork, member: int, own: RankPaths, peer: int, changed: RankPaths) -> RankPaths:
    """A member that has only summaries, with each stretch as much shorter as the same stretch of a changed peer."""
    twin = twin_rows(network, member, peer)
    gained_ns = _times_alone_ns(network.ranks[peer]) - _times_alone_ns(changed)
    gained_ns[1:] -= network.ranks[peer].begin_ns - changed.begin_ns
    old = own.stretches
    if twin is None:
        factor = max(0.0, 1 - gained_ns[FINISH] / max(1, old.length_ns.sum()))
        return own.scaled(factor, factor, factor)
    by_node_ns = gained_ns[np.append([ORIGIN, FINISH], _nodes(twin))]
    length_ns = (old.length_ns - by_node_ns[old.target] + by_node_ns[old.source]).clip(min=0)
    computing_ns = np.minimum(old.computing_ns, length_ns)
    return replace(own, stretches=Stretches(old.source, old.target, length_ns, computing_ns, old.host_ns))


def usual_link_factors(network: JobNetwork, member: int, typical: int) -> Floats:
    """By own row: how many times as long its transfers would take over links like its peers'.

    A slow link slows a whole collective, so each group is held against the same group of peers outside it. Where
    there is none, it goes by the time per byte that the member and a typical peer recorded.
    """
    cluster, rows = network.cluster, rows_of(network, member)
    matched, transfer_ns = cluster.matched, network.transfer_ns
    peers = np.flatnonzero(cluster.stage == cluster.stage[member])
    asked = np.random.default_rng(0).permutation(peers)[:_MOST_PEERS_ASKED].tolist()  # a stride may stay in one group
    twins = [rows_of(network, peer)[twin] for peer in asked if (twin := twin_rows(network, member, peer)) is not None]

    def pace(of: Ints) -> float:
        moving = of[(matched.rows.size_bytes[of] > 0) & (matched.rows.transit_ns[of] > 0)]
        return (
            float(matched.rows.transit_ns[moving].sum() / matched.rows.size_bytes[moving].sum()) if len(moving) else 0
        )

    factors, typical_rows = np.ones(len(rows)), rows_of(network, typical)
    for _group, places in groups(matched.rows.group.ids[rows]):
        own = rows[places]
        if outside := [twin[places] for twin in twins if (matched.key[twin[places]] != matched.key[own]).all()]:
            factors[places] = np.median([transfer_ns[of].sum() for of in outside]) / max(1, transfer_ns[own].sum())
        elif pace(own):
            on_same_links = np.isin(matched.rows.link.ids[typical_rows], matched.rows.link.ids[own])
            factors[places] = pace(typical_rows[on_same_links]) / pace(own) or 1
    return factors.clip(0, 1)


def _nodes(rows: Ints) -> Ints:
    """The arrival and the end of each, in turn."""
    return (arrival_node(rows)[:, None] + np.arange(2)).ravel()


def _ratio(network: JobNetwork, figure: RankFigure, member: int, peer: int) -> float:
    own_ns, usual_ns = network.cluster.figures.mean_ns(figure)[[member, peer]]
    return float(usual_ns / own_ns) if own_ns > 0 and usual_ns >= 0 else 1.0


def _times_alone_ns(paths: RankPaths) -> Ints:
    """When the rank starts, finishes, and reaches and leaves each collective, if those keep their durations."""
    rows, stretches = np.flatnonzero(paths.is_timed), paths.stretches
    source, target = (
        np.append(stretches.source, arrival_node(rows)),
        np.append(stretches.target, arrival_node(rows) + 1),
    )
    length_ns = np.append(stretches.length_ns, paths.duration_ns[rows])
    time_ns = longest_paths(source, target, length_ns, paths.node_count, paths.node_count)[0]
    return time_ns[: FIRST_ARRIVAL + 2 * len(paths.arrival_ns)]
