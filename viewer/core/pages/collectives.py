"""One collective across its members, and one rank's waits for the others."""

import numpy as np

from viewer.core import units
from viewer.core.cluster.cluster import Cluster
from viewer.core.cluster.one_rank import RankInJob, where_waits_begin
from viewer.core.cluster.records import tasks_of_rows
from viewer.core.messages import _
from viewer.core.model.arrays import NONE, largest, number_rows, sum_by
from viewer.core.model.columns import take_rows
from viewer.core.model.part import Part
from viewer.core.pages.diagnosis import Diagnosis
from viewer.core.pages.following import absent_rank, write_waits_behind
from viewer.core.pages.page import Page
from viewer.core.pages.text import Hue, RichText, coloured, faint, join, link, sentence, shortened
from viewer.core.tables.collectives import collectives_table
from viewer.core.workspace.run import Run
from viewer.core.workspace.target import Target

_MOST_MEMBERS, _MOST_WAITS = 16, 3


def row_of_task(cluster: Cluster, part: Part, task: int) -> int | None:
    rows = np.flatnonzero(cluster.matched.member == cluster.member_named(part.name))
    of_task = rows[tasks_of_rows(part, take_rows(cluster.matched.rows, rows)) == task]
    return int(of_task[0]) if len(of_task) else None


def collective_page(cluster: Cluster, row: int, run: Run | None) -> Page:
    page = Page()
    page.title(shortened(cluster.matched.rows.name[row]), " ", faint(cluster.records[cluster.matched.member[row]].name))
    write_collective(page, cluster, row, run)
    return page


def write_collective(page: Page, cluster: Cluster, row: int, run: Run | None) -> None:
    matched, (cells,) = cluster.matched, collectives_table(cluster, np.array([row])).to_pylist()
    last = cells["last_arriver"] and _part_link(cells["last_arriver"], run)
    is_divided, wait_ns = cells["wait_ns"] is not None, cluster.waits.wait_ns
    write_waits_behind(page, cluster, row, run)
    page.values(
        [
            (_("Wait"), units.duration(cells["wait_ns"]) if is_divided else _("unknown: no other member is open")),
            (_("Transfer"), units.duration(cells["transfer_ns"]) if is_divided else None),
            (_("Last to arrive"), last),
            (_("It ran before"), cells["ran_before"] and shortened(cells["ran_before"])),
            (_("Longest wait"), _peer(cluster, cells["peer_in_group"], cells["peer_rank"], cells["peer_wait_ns"])),
            (_("Moved"), cells["bytes"] and units.byte_size(cells["bytes"])),
            (_("Bandwidth"), cells["gb_per_s"] and f"{cells['gb_per_s']:.3g} GB/s {cells['link'] or ''}"),
            (
                _("Group"),
                join(*filter(None, [cells["role"], cells["group"] and shortened(cells["group"])]), separator=" · "),
            ),
        ]
    )
    if is_divided and not cluster.waits.is_known[row]:
        message = _("Only the open ranks are compared, so the wait for an absent one counts as transfer here.")
        page.paragraph(coloured(Hue.DOUBTFUL, message))
    rows = np.flatnonzero(matched.key == matched.key[row])
    rows = rows[np.argsort(wait_ns[rows], kind="stable")]
    if len(rows) > 1:
        longest_ns, transfer_ns = max(1, int(matched.rows.duration_ns[rows].max())), matched.rows.duration_ns - wait_ns
        page.heading(_("Each member's wait, then the transfer"))
        page.bars(
            (
                (
                    _part_link(cluster.records[matched.member[other]].name, run),
                    [(Hue.WAITING, wait_ns[other] / longest_ns), (Hue.BUSY, transfer_ns[other] / longest_ns)],
                    units.duration(int(wait_ns[other])),
                )
                for other in rows[:_MOST_MEMBERS].tolist()
            ),
            label_percent=24,
        )


def write_longest_waits(page: Page, diagnosis: Diagnosis) -> None:
    wait_ns, rows = diagnosis.peer_waits_in_range_ns, []
    for task in sorted(largest(wait_ns, _MOST_WAITS).tolist(), key=lambda task: -wait_ns[task]):
        if time_ns := int(wait_ns[task]):
            name = diagnosis.part.tasks.name[task]
            label = diagnosis.tasks(shortened(name, 26), np.array([task]), name)
            rows.append((label, [(Hue.WAITING, time_ns / wait_ns.sum())], units.duration(time_ns)))
    page.heading(_("Collectives that waited longest"))
    page.bars(rows, label_percent=60, value_percent=20)


def awaited_rank(diagnosis: Diagnosis) -> RichText:
    """The rank that a part's collectives waited for longest, as words that follow "for"."""
    rank = RankInJob.of(diagnosis.part, diagnosis.cluster)
    cluster, matched, rows = rank.cluster, rank.cluster.matched, rank.rows
    is_absent = cluster.waits.is_for_absent[rows]
    awaited, firsts = number_rows(
        np.where(is_absent, NONE, matched.member[matched.last[rows]]),
        np.where(is_absent, matched.rows.group.ids[rows], NONE),
        cluster.waits.absent_peer[rows],
    )
    wait_ns = diagnosis.peer_waits_in_range_ns[rank.task]
    row = int(rows[firsts[sum_by(awaited, wait_ns, len(firsts)).argmax()]])
    if not cluster.waits.is_for_absent[row]:
        member = matched.member[matched.last[row]]
        name, stage = _part_link(cluster.records[member].name, diagnosis.analysed.run), int(cluster.stage[member])
        origin = where_waits_begin(cluster, int(member))
        if origin is not None and origin not in (member, matched.member[row]):
            first = _part_link(cluster.records[origin].name, diagnosis.analysed.run)
            return sentence(_("{rank}, through {neighbour}"), rank=first, neighbour=name)
        if stage == cluster.stage[matched.member[row]]:
            return name
        return sentence(_("{rank} in stage {stage}, as a pipeline's stages take turns"), rank=name, stage=stage)
    return join(absent_rank(cluster, row) or _("one whose profile is not open"))


def _peer(cluster: Cluster, number: int | None, rank: int | None, wait_ns: int | None) -> str | None:
    if number is None or wait_ns is None:
        return None
    if rank is None:
        message = _("{time} for rank {number} of the group")
    else:
        message = (
            _("{time} for rank {rank}, which is absent") if rank in cluster.absent else _("{time} for rank {rank}")
        )
    return message.format(time=units.duration(wait_ns), number=number, rank=rank)


def _part_link(name: str, run: Run | None) -> RichText:
    return link(name, Target(run.key, name)) if run and name in run.part_names else join(name)
