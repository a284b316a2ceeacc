"""Where a wait leads: the rank and the kernel behind it, in words and as a target."""

from typing import NamedTuple

from viewer.core import units
from viewer.core.analysis.scope import TimeRange
from viewer.core.cluster.cluster import Cluster
from viewer.core.cluster.following import is_for_absent, waits_behind
from viewer.core.messages import _, in_a_row
from viewer.core.pages.page import Page
from viewer.core.pages.text import RichText, join, link, sentence, shortened
from viewer.core.workspace.run import Run
from viewer.core.workspace.target import Target


class Followed(NamedTuple):
    words: str
    target: Target | None = None
    """None where there is no timeline to go to. The words then say why."""


def follow_wait(cluster: Cluster, row: int, run: Run | None) -> Followed:
    """To the rank at which the delay began. If that was not profiled, to the last that waited for it."""
    waits = waits_behind(cluster, row)
    if not waits:
        return Followed(_("{rank} waited for no other rank here.").format(rank=_rank_of(cluster, row)))
    words = in_a_row(*(str(_in_words(cluster, wait, None)) for wait in waits))
    present = [wait for wait in waits if not is_for_absent(cluster, wait)]
    return to_stretch(*_behind(cluster, present[-1]), run, words) if present else Followed(words)


def to_stretch(rank: str, stretch: TimeRange, run: Run | None, words: str) -> Followed:
    """To a stretch of a rank's own time, and the kernel with which it ends."""
    if run and rank in run.part_names:
        return Followed(words, Target(run.key, rank, title=words, lead_up=stretch))
    return Followed(in_a_row(words, _("{rank} left only summaries, so it has no timeline.").format(rank=rank)))


def write_waits_behind(page: Page, cluster: Cluster, row: int, run: Run | None) -> None:
    if waits := waits_behind(cluster, row):
        page.sentences(*(_in_words(cluster, wait, run) for wait in waits))
        if target := follow_wait(cluster, row, run).target:
            page.paragraph(link(_("Follow the wait to {rank}").format(rank=target.part), target))


def absent_rank(cluster: Cluster, row: int) -> str:
    """Whom a row waits for that is absent, as words that follow "for"."""
    peer = cluster.absent_peer(row)
    if peer.rank is not None:
        return _("rank {rank}").format(rank=peer.rank)
    if peer.number >= 0:
        return _("rank {number} of the group").format(number=peer.number)
    return ""


def _in_words(cluster: Cluster, row: int, run: Run | None) -> RichText:
    waiter, time = _rank_of(cluster, row), units.duration(int(cluster.waits.wait_ns[row]))
    if is_for_absent(cluster, row):
        if rank := absent_rank(cluster, row):
            message = _("{waiter} waited {time} for {rank}, whose profile is not open.")
        else:
            message = _("{waiter} waited {time} for a rank whose profile is not open.")
        return sentence(message, waiter=waiter, time=time, rank=rank)
    rank, stretch = _behind(cluster, row)
    target = to_stretch(rank, stretch, run, "").target
    kernel = cluster.matched.rows.ran_before[cluster.matched.last[row]]
    if kernel and len(waits_behind(cluster, row)) == 1:
        message = _("{waiter} waited {time} for {rank}, which last ran {kernel}.")
    else:
        message = _("{waiter} waited {time} for {rank}.")
    late = link(rank, target) if target else join(rank)
    return sentence(message, waiter=waiter, time=time, rank=late, kernel=shortened(kernel))


def _behind(cluster: Cluster, row: int) -> tuple[str, TimeRange]:
    """The last to arrive, and the time for which the row waited, on that one's clock."""
    late = int(cluster.matched.last[row])
    arrival_ns = int(cluster.matched.rows.start_ns[late])
    return _rank_of(cluster, late), (arrival_ns - int(cluster.waits.wait_ns[row]), arrival_ns)


def _rank_of(cluster: Cluster, row: int) -> str:
    return cluster.records[int(cluster.matched.member[row])].name
