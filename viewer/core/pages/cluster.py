"""A job's answer: the headline, each rank's step, and what to do first."""

from collections.abc import Collection, Iterator

import numpy as np

from viewer.core import units
from viewer.core.cluster.cluster import Cluster
from viewer.core.cluster.figures import RankFigure
from viewer.core.cluster.mean_steps import MeanSteps, StepPiece
from viewer.core.cluster.symptoms import has_a_fault, imbalanced_stages
from viewer.core.job_replay.measured_path import MeasuredPath
from viewer.core.messages import N_, _, ngettext
from viewer.core.model.arrays import NONE
from viewer.core.pages.cluster_verdict import cautions, cluster_verdict
from viewer.core.pages.job_advice import job_cards
from viewer.core.pages.job_path import write_job_path
from viewer.core.pages.page import Card, Headline, Page, Share, adding_up
from viewer.core.pages.parallelism import write_parallelism
from viewer.core.pages.text import Destination, Hue, RichText, faint, join
from viewer.core.tables.ranks import RANKS
from viewer.core.workspace.job_advice import AdvisedJob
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
_MOST_RANKS_PRINTED = 32


def cluster_headline(cluster: Cluster, advised: AdvisedJob | None = None) -> Headline:
    steps, why = MeanSteps.of(cluster.figures), cluster_verdict(cluster, advised)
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


def cluster_cards(cluster: Cluster, advised: AdvisedJob | None, run: Run | None = None) -> list[Card]:
    """The job's advice, or else where to look next. With the run, their buttons lead to the timelines."""
    if advised and advised.report.advice:
        return job_cards(advised, run, in_cluster=True)
    if advised is None and has_a_fault(cluster):
        return []  # it is still being priced
    title, member = _("Look inside one rank"), 0
    if stages := imbalanced_stages(cluster):
        title, member = (
            _("Look inside stage {stage}").format(stage=stages[0]),
            int((cluster.stage == stages[0]).argmax()),
        )
        cause = _("No move of layers would gain much. See what else that stage runs, or use more micro-batches.")
    elif np.bincount(cluster.stage).max() == 1:
        cause = _("A slow rank shows only beside others that do the same work.")
    else:
        cause = _("No rank here stands out, so see what the time of one goes to.")
    return [Card(title, RichText(), join(cause), buttons=tuple(_open_button(cluster, member, run)))]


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


def cluster_page(cluster: Cluster, advised: AdvisedJob | None = None) -> Page:
    """The page for the terminal and the report. Of many ranks, it has those that cause the most waiting."""
    page = Page([cluster_headline(cluster, advised)])
    page.sentences(*cluster_remarks(cluster))
    page.blocks += cluster_cards(cluster, advised)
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
