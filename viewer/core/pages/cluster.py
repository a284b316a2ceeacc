"""A job's answer: the headline, each rank's step, and what to do first."""

from collections.abc import Collection, Iterator
from dataclasses import replace
from enum import Enum, auto

import numpy as np

from viewer.core import units
from viewer.core.cluster.blame import SlowRank, SlowRankCause
from viewer.core.cluster.cluster import Cluster
from viewer.core.cluster.experts import has_busy_experts
from viewer.core.cluster.figures import RankFigure
from viewer.core.cluster.mean_steps import MeanSteps, StepPiece
from viewer.core.job_replay.measured_path import MeasuredPath
from viewer.core.messages import N_, _, ngettext
from viewer.core.model.arrays import NONE
from viewer.core.pages.cluster_verdict import (
    cautions,
    cluster_verdict,
    imbalanced_stages,
    notable_wait_for_absent,
    rank_names,
)
from viewer.core.pages.job_path import write_job_path
from viewer.core.pages.page import Card, Headline, Page, Share, adding_up
from viewer.core.pages.parallelism import write_parallelism
from viewer.core.pages.text import Destination, Hue, RichText, bold, coloured, faint, join, sentence
from viewer.core.tables.ranks import RANKS
from viewer.core.workspace.picks import slow_against_typical
from viewer.core.workspace.run import Run
from viewer.core.workspace.target import Target

PIECE_HUES = {
    StepPiece.COMPUTING: Hue.BUSY,
    StepPiece.COMMUNICATING: Hue.COMMUNICATION,
    StepPiece.WAITING: Hue.WAITING,
    StepPiece.IDLE: Hue.SECOND_WAITING,
}
PIECE_LABELS = {
    StepPiece.COMPUTING: N_("Computing"),
    StepPiece.COMMUNICATING: N_("Communication"),
    StepPiece.WAITING: N_("Waiting for peers"),
    StepPiece.IDLE: N_("Device idle"),
}
_REMEDIES = {
    SlowRankCause.DEVICE: (
        N_("Check the device of {rank}"),
        N_(
            "It computes for {own} a step, against {usual} on {peer}. "
            "Look at its clock, its temperature, and what else runs on it."
        ),
    ),
    SlowRankCause.HOST: (
        N_("Check the host of {rank}"),
        N_(
            "Its device is idle for {own} a step, against {usual} on {peer}. "
            "Look at its data loading and its CPU's load."
        ),
    ),
    SlowRankCause.LINK: (
        N_("Check the links of {rank}"),
        N_("The same data takes longer to reach it or leave it. The bandwidth of each link shows where."),
    ),
    SlowRankCause.UNKNOWN: (
        N_("Find what delays {rank}"),
        N_("It comes late to collectives, and its own times do not show why."),
    ),
}
_BUSY_EXPERTS = (
    N_("Spread the tokens of {rank} over other experts"),
    N_(
        "It computes for {own} a step, against {usual} on {peer}, but only its experts take longer. "
        "They probably get more tokens: look at the router's balance, and at which experts it holds."
    ),
)
_MOST_RANKS_PRINTED = 32


class ClusterLink(Enum):
    COMPARISON = auto()
    BANDWIDTH = auto()


def cluster_headline(cluster: Cluster) -> Headline:
    steps, why = MeanSteps.of(cluster.figures), cluster_verdict(cluster)
    if not (pieces_ns := steps.of_job()):
        count = len(cluster.records)
        return Headline(ngettext("{count:,} rank", "{count:,} ranks", count).format(count=count), why=why)
    step_ns, count = sum(pieces_ns.values()), len(steps.members)
    shares = (
        Share(_(PIECE_LABELS[piece]), PIECE_HUES[piece], time_ns / step_ns, units.duration(time_ns), piece)
        for piece, time_ns in pieces_ns.items()
        if time_ns
    )
    figure = (_("{time} a step") if _has_steps(cluster) else "{time}").format(time=units.duration(step_ns))
    caption = _("mean of {count:,} ranks").format(count=count) if count > 1 else cluster.records[steps.members[0]].name
    return Headline(figure, caption, adding_up(shares), why)


def _has_steps(cluster: Cluster) -> bool:
    return bool((cluster.figures.steps != NONE).any())


def steps_title(cluster: Cluster) -> str:
    return _("Each rank's mean step") if _has_steps(cluster) else _("Each rank's time")


def telling_members(cluster: Cluster, among: Collection[int], most: int) -> list[int]:
    """The slow ranks, and then those that cause the most waiting, in rank order."""
    by_wait_caused = np.argsort(-cluster.figures.total_ns(RankFigure.CAUSED), kind="stable").tolist()
    worst_first, wanted = dict.fromkeys([*(slow.member for slow in cluster.slow), *by_wait_caused]), set(among)
    return sorted([member for member in worst_first if member in wanted][:most])


def cluster_card(cluster: Cluster, run: Run | None = None) -> Card:
    """What to do about the first thing that the verdict says. With the run, its buttons lead to the timelines."""
    if cluster.slow:
        return _slow_rank_card(cluster, cluster.slow[0], run)
    card, member = _without_a_slow_rank(cluster)
    return replace(card, buttons=tuple(_open_button(cluster, member, run)))


def _slow_rank_card(cluster: Cluster, slow: SlowRank, run: Run | None) -> Card:
    title, cause = map(_, _REMEDIES[slow.cause])
    own_ns, usual_ns = np.nan_to_num(cluster.figures.mean_ns(cluster.telling_figure)[[slow.member, slow.typical]])
    peer = cluster.records[slow.typical].name
    if has_busy_experts(cluster, slow):
        title, cause = map(_, _BUSY_EXPERTS)
    buttons: list[tuple[str, Destination]] = []
    if slow.cause is SlowRankCause.LINK:
        buttons.append((_("Bandwidth"), ClusterLink.BANDWIDTH))
    elif request := slow_against_typical(run, cluster):
        buttons.append((_("Compare with {rank}").format(rank=request.base.part), ClusterLink.COMPARISON))
    return Card(
        title.format(rank=cluster.records[slow.member].name),
        coloured(Hue.GOOD, bold(_("Saves up to {time} a step").format(time=units.duration(slow.excess_ns)))),
        sentence(cause, own=units.duration(own_ns), usual=units.duration(usual_ns), peer=peer),
        buttons=(*buttons, *_open_button(cluster, slow.member, run)),
    )


def _without_a_slow_rank(cluster: Cluster) -> tuple[Card, int]:
    """The card, and the member to open."""

    def card(title: str, gain: str, cause: str, time_ns: float = 0, **names: object) -> Card:
        time = units.duration(time_ns)
        return Card(title.format(**names), sentence(gain, time=time, **names), sentence(cause, **names))

    if wait := notable_wait_for_absent(cluster):
        title = _("Capture every rank") if wait[0].rank is None else _("Capture rank {rank} too")
        gain, cause = _("The wait for it is **{time}** a step"), _("Only its own profile can show why it is late.")
        return card(title, gain, cause, wait[1], rank=wait[0].rank), 0
    if extra_ns := cluster.busier:
        member = max(extra_ns, key=extra_ns.__getitem__)
        gain, cause = _("{rank} has **{time}** more work a step"), _("It runs kernels that its peers do not.")
        name = cluster.records[member].name
        return card(_("Share the work out evenly"), gain, cause, extra_ns[member], rank=name), member
    if leads_ns := cluster.fast:
        member = min(leads_ns, key=leads_ns.__getitem__)
        gain, cause = _("Most ranks take **{time}** a step longer"), _("It does the same work in less time.")
        name = cluster.records[member].name
        return card(_("Find what {rank} does differently"), gain, cause, leads_ns[member], rank=name), member
    if stages := imbalanced_stages(cluster):
        (heavy, light), by_stage_ns = stages, cluster.computing_by_stage_ns
        members = np.flatnonzero(cluster.stage == heavy).tolist()
        title, gain, cause = (
            _("Move work from stage {heavy} to stage {light}"),
            _("Stage {heavy} computes **{time}** a step longer"),
            _("A pipeline runs at the pace of its slowest stage. Stage {heavy} is {ranks}."),
        )
        excess_ns, ranks = by_stage_ns[heavy] - by_stage_ns[light], rank_names(cluster, members)
        return card(title, gain, cause, excess_ns, heavy=heavy, light=light, ranks=ranks), members[0]
    if np.bincount(cluster.stage).max() == 1:
        return card(_("Look inside one rank"), "", _("A slow rank shows only beside others that do the same work.")), 0
    return card(_("Look inside one rank"), "", _("No rank here stands out, so see what the time of one goes to.")), 0


def _open_button(cluster: Cluster, member: int, run: Run | None) -> Iterator[tuple[str, Destination]]:
    name = cluster.records[member].name
    if run and name in run.part_names:
        yield _("Open {rank}").format(rank=name), Target(run.key, name)


def cluster_remarks(cluster: Cluster) -> Iterator[RichText]:
    """The cautions, and then what the figures rest on."""
    yield from map(join, cautions(cluster))
    if MeanSteps.of(cluster.figures).pieces_ns[StepPiece.WAITING].any():
        yield faint(_("Communication and waiting are measured together. How they divide is estimated."))
    if len(cluster.records) > 1:
        counts = _("{ranks:,} ranks, with {collectives:,} collectives matched.")
        yield faint(counts.format(ranks=len(cluster.records), collectives=cluster.matched.count))


def cluster_page(cluster: Cluster) -> Page:
    """The page for the terminal and the report. Of many ranks, it has those that cause the most waiting."""
    page = Page([cluster_headline(cluster)])
    page.sentences(*cluster_remarks(cluster))
    page.blocks.append(cluster_card(cluster))
    _write_steps(page, cluster)
    if len(cluster.records) > 1:
        write_job_path(page, MeasuredPath.of(cluster))
    write_parallelism(page, cluster)
    members = telling_members(cluster, range(len(cluster.records)), _MOST_RANKS_PRINTED)
    page.heading(_("Over the whole capture"))
    page.table(RANKS.rows(cluster, None).table.take(members), RANKS.columns)
    if len(members) < len(cluster.records):
        page.paragraph(
            _("These are the {count} that cause the most waiting; --json has all.").format(count=len(members))
        )
    return page


def _write_steps(page: Page, cluster: Cluster) -> None:
    steps = MeanSteps.of(cluster.figures)
    members = telling_members(cluster, steps.members.tolist(), _MOST_RANKS_PRINTED)
    if len(members) < 2:
        return
    by_name = {cluster.records[member].name: steps.of_member(member) for member in members}
    longest_ns = max(sum(pieces_ns.values()) for pieces_ns in by_name.values())
    page.heading(steps_title(cluster))
    rows = (
        (
            name,
            [(PIECE_HUES[piece], time_ns / longest_ns) for piece, time_ns in pieces_ns.items()],
            units.duration(sum(pieces_ns.values())),
        )
        for name, pieces_ns in by_name.items()
    )
    page.bars(rows, label_percent=12, value_percent=12)
