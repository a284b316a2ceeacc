"""Which ranks do the same work, and so may be set against each other."""

from collections.abc import Sequence

import numpy as np

from viewer.core.analysis.arrow import number_by_first_use
from viewer.core.cluster.matching import Matched
from viewer.core.model.arrays import Flags, Ints, min_by
from viewer.core.model.communication import RankRecord

_MAIN_ROLES = ("pp", "dp", "tp", "ep", "cp")


def stages_of(records: Sequence[RankRecord], matched: Matched) -> Ints:
    """Each rank's stage, by the metadata. Without it, ranks that send to each other are of different stages.

    A stage is then all that groups join without holding two ranks of one pipeline. Where that leaves each rank
    alone, though all communicate alike, they only pass data around, as in ring attention.
    """
    if all(record.stage is not None for record in records):
        return np.array([record.stage for record in records], np.int64)
    rows, count = matched.rows, len(records)
    if not rows.is_pair.any():
        return np.zeros(count, np.int64)
    is_paired = rows.is_pair & matched.is_matched
    link = np.where(is_paired, len(rows.group.values) + matched.key, rows.group.ids)
    pipeline = _joined(count, link, matched.member, is_paired if is_paired.any() else rows.is_pair)
    group, member = _memberships(rows.group.ids, matched.member, ~rows.is_pair)
    pipelines = np.bincount(group[number_by_first_use(group, pipeline[member])[1]], minlength=len(rows.group.values))
    stays_in_a_stage = pipelines == np.bincount(group, minlength=len(rows.group.values))
    stage = _joined(count, rows.group.ids, matched.member, ~rows.is_pair & stays_in_a_stage[rows.group.ids])
    is_a_ring = count > 2 and np.bincount(stage).max() == 1 and _all_communicate_alike(matched)
    return np.zeros(count, np.int64) if is_a_ring else np.unique(stage, return_inverse=True)[1]


def places_by_role(records: Sequence[RankRecord]) -> dict[str, list[int | None]]:
    """For each parallel role that all ranks have, each rank's place in its group. Roles that repeat are left out."""
    places: dict[str, list[int | None]] = {}
    for member, record in enumerate(records):
        for group in record.communication.groups:
            if group.role and not group.is_default and len(group.ranks) > 1 and record.rank in group.ranks:
                places.setdefault(group.role, [None] * len(records))[member] = group.ranks.index(record.rank)
    telling: dict[str, list[int | None]] = {}
    for role in dict.fromkeys([*(role for role in _MAIN_ROLES if role in places), *places]):
        if None not in places[role] and places[role] not in telling.values():
            telling[role] = places[role]
    return telling


def _all_communicate_alike(matched: Matched) -> bool:
    """The ends of a pipeline send and receive less often than its middle."""
    sends = np.bincount(matched.member, matched.rows.is_pair)
    return bool(np.ptp(sends) == 0 and np.ptp(np.bincount(matched.member)) == 0)


def _memberships(group: Ints, member: Ints, among: Flags) -> tuple[Ints, Ints]:
    firsts = number_by_first_use(group[among], member[among])[1]
    return group[among][firsts], member[among][firsts]


def _joined(count: int, group: Ints, member: Ints, among: Flags) -> Ints:
    """For each member, the lowest that the groups of these rows link it to."""
    (group, member), label = _memberships(group, member, among), np.arange(count)
    while True:
        lowest = min_by(group, label[member], int(group.max(initial=0)) + 1)
        lowered = np.minimum(label, min_by(member, lowest[group], count))
        if np.array_equal(lowered, label):
            return label
        label = lowered[lowered]
