"""Which rank is slow, and why."""

from collections.abc import Collection, Iterator

import numpy as np

from viewer.core import units
from viewer.core.advice.job.faults import SLOW_RANK
from viewer.core.advice.job.job_advising import JobAdviceReport
from viewer.core.cluster.blame import SlowRankCause
from viewer.core.cluster.cluster import Cluster
from viewer.core.cluster.experts import has_busy_experts
from viewer.core.cluster.symptoms import imbalanced_stages, longest_step_ns, notable_wait_for_absent
from viewer.core.messages import N_, _, ngettext
from viewer.core.model.arrays import NONE, number_rows, sum_by
from viewer.core.model.communication import IN_KERNELS
from viewer.core.pages.job_advice import saving_text
from viewer.core.pages.text import RichText, join, sentence
from viewer.core.workspace.job_advice import AdvisedJob

_SLOW = {
    SlowRankCause.DEVICE: N_("**{rank} is slow**: its **device** computes longer."),
    SlowRankCause.HOST: N_("**{rank} is slow**: its **host** leaves the device idle."),
    SlowRankCause.LINK: N_("**{rank} is slow**: its **link** moves data more slowly."),
    SlowRankCause.UNKNOWN: N_("**{rank} is slow** for an **unknown** cause."),
}
_BUSY_EXPERTS = N_("**{rank} is slow**: its **experts** compute longer.")
_LARGE_SHARE = 1 / 3
_MOST_NAMED = 3


def cluster_verdict(cluster: Cluster, advised: AdvisedJob | None = None) -> RichText:
    """With the advice, it says what a slow rank costs."""
    if cluster.slow:
        names, worst = [cluster.records[slow.member].name for slow in cluster.slow], cluster.slow[0]
        message = _BUSY_EXPERTS if has_busy_experts(cluster, worst) else _SLOW[worst.cause]
        lead = sentence(_(message), rank=names[0])
        others = ngettext("{ranks} is slow too.", "{ranks} are slow too.", len(names) - 1)
        too = [others.format(ranks=_(units.listed(names[1 : 1 + _MOST_NAMED], len(names) - 1)))] if names[1:] else []
        return join(
            lead,
            *too,
            *_costs(advised.report if advised else None),
            *_more_work(cluster),
            *_one_step(cluster),
            separator=" ",
        )
    is_partial = cluster.absent or any(note.kind.loses_data for note in cluster.notes)
    for_absent, imbalance = list(_wait_for_absent(cluster)), list(_imbalance(cluster))
    if len(cluster.records) == 1:
        lead = sentence(_("**One rank cannot be set against others.**"))
    elif np.bincount(cluster.stage).max() == 1:
        lead = sentence(_("**No two ranks do the same work**, so none can be called slow."))
    elif is_partial or for_absent or _undivided_share(cluster) > _LARGE_SHARE:
        lead = sentence(_("**None of these {count:,} ranks is slow.**"), count=len(cluster.records))
    elif imbalance:
        lead = join(imbalance.pop(), _("Within a stage, no rank is slow."), separator=" ")
    else:
        lead = sentence(_("**No rank is slow.**"))
    more = *for_absent, *_more_work(cluster), *_ahead_of_most(cluster), *imbalance, *_one_step(cluster)
    return join(lead, *more, separator=" ")


def _costs(report: JobAdviceReport | None) -> Iterator[str]:
    slow = [advice for advice in report.advice if advice.rule == SLOW_RANK] if report else []
    if report and slow:
        message = _("That costs the job {time}.") if len(slow) == 1 else _("Mending {ranks} alone would save {time}.")
        yield message.format(
            ranks=rank_names(report.cluster, slow[0].members), time=saving_text(report, slow[0].saving_ns)
        )


def _undivided_share(cluster: Cluster) -> float:
    """Of a step, the most that any rank spends in collectives which may hide a wait for a rank that is absent."""
    matched, waits, step_ns = cluster.matched, cluster.waits, longest_step_ns(cluster)
    undivided_ns = (matched.rows.duration_ns - waits.wait_ns) * (matched.is_matched & ~waits.is_known)
    by_member_ns = sum_by(matched.member, undivided_ns, len(cluster.records)) / cluster.figures.step_counts
    return float(by_member_ns.max()) / step_ns if step_ns else 0


def _wait_for_absent(cluster: Cluster) -> Iterator[RichText]:
    if longest := notable_wait_for_absent(cluster):
        peer, time = longest[0], units.duration(longest[1])
        if peer.rank is not None:
            message = _("The wait is for **rank {rank}**, whose profile is absent: {time} a step on average.")
        elif peer.number >= 0:
            message = _(
                "The wait is for **rank {number} of the group**, whose profile is absent: {time} a step on average."
            )
        else:
            message = _("The wait is for **a rank whose profile is absent**: {time} a step on average.")
        yield sentence(message, rank=peer.rank, number=peer.number, time=time)


def rank_names(cluster: Cluster, members: Collection[int]) -> str:
    return _(units.listed([cluster.records[member].name for member in members][:_MOST_NAMED], len(members)))


def _more_work(cluster: Cluster) -> Iterator[RichText]:
    if extra_ns := cluster.busier:
        message = ngettext(
            "The ranks **do different work**: {ranks} runs more kernels, for {time} a step.",
            "The ranks **do different work**: {ranks} run more kernels, for up to {time} a step.",
            len(extra_ns),
        )
        yield sentence(message, ranks=rank_names(cluster, extra_ns), time=units.duration(max(extra_ns.values())))


def _ahead_of_most(cluster: Cluster) -> Iterator[RichText]:
    if leads_ns := cluster.fast:
        message = _("But **most take {time} a step longer** than {ranks}.")
        yield sentence(message, time=units.duration(min(leads_ns.values())), ranks=rank_names(cluster, leads_ns))


def _one_step(cluster: Cluster) -> Iterator[str]:
    figures = cluster.figures
    if len(cluster.records) > 1 and figures.step_counts.max() == 1:
        if (figures.steps != NONE).any():
            yield _("Only one step was captured, and others may differ.")
        elif cluster.slow:
            yield _("The capture marks no steps, so it counts as one, and this may be chance.")


def _imbalance(cluster: Cluster) -> Iterator[RichText]:
    if stages := imbalanced_stages(cluster):
        (heavy, light), by_stage = stages, cluster.computing_by_stage_ns
        message = _(
            "The **stages are imbalanced**: stage {heavy} computes {most} a step, against {least} in stage {light}."
        )
        most, least = units.duration(by_stage[heavy]), units.duration(by_stage[light])
        yield sentence(message, heavy=heavy, light=light, most=most, least=least)


def cautions(cluster: Cluster) -> Iterator[str]:
    """What limits the verdict."""
    matched, absent = cluster.matched, cluster.absent
    if lost := [note for note in cluster.notes if note.kind.loses_data]:
        named = list({note.path: note for note in lost}.values())[:_MOST_NAMED]
        yield from (_("{note}.").format(note=_(note.message)) for note in named[:-1])
        message = _("{note}.") if len(lost) == len(named) else _("{note}; and {more:,} more.")
        yield message.format(note=_(named[-1].message), more=len(lost) - len(named))
    if absent:
        ranks = units.listed(list(map(str, absent[:8])), len(absent))
        yield ngettext("Rank {ranks} is absent.", "Ranks {ranks} are absent.", len(absent)).format(ranks=_(ranks))
    if len(cluster.records) == 1:
        return
    if not matched.count:
        yield _("No collective could be matched across ranks, so waits and clocks are unknown.")
    elif not matched.rows.group.where(lambda group: group and not group.startswith("…")).all():
        yield _("Some collectives have no group id, and are matched by name or order alone.")
    if (share := _undivided_share(cluster)) > _LARGE_SHARE:
        message = _(
            "The job may have ranks that are not here. A wait for one of them would count as transfer, "
            "which takes {share} of a step."
        )
        yield message.format(share=units.percent(min(share, 1)))
    if matched.shifted:
        message = _("The collectives of {ranks} are numbered differently, and were matched by when they end.")
        yield message.format(ranks=rank_names(cluster, matched.shifted))
    if matched.unaligned:
        message = _(
            "The collectives of {ranks} do not line up with the rest of their group, and were not matched to it."
        )
        yield message.format(ranks=rank_names(cluster, matched.unaligned))
    goes_by_order = any(record.communication.goes_by_order for record in cluster.records)
    if goes_by_order and not (matched.shifted or matched.unaligned) and _counts_differ(cluster):
        yield _("The members of a group ran different numbers of collectives, so matching them by order may be wrong.")
    if not absent and (unpaired := int((matched.rows.is_pair & ~matched.is_matched).sum())):
        message = ngettext(
            "{count:,} send or receive has no partner.", "{count:,} sends and receives have no partner.", unpaired
        )
        yield message.format(count=unpaired)
    if (matched.rows.is_in_kernel & (cluster.waits.wait_ns > 0)).any():
        yield _("Waits inside kernels that communicate count as communication here. The profiler calls them computing.")
    if cluster.stage.max() > 0 and any(record.stage is None for record in cluster.records):
        yield _("The stages are inferred from which ranks send to each other.")


def _counts_differ(cluster: Cluster) -> bool:
    rows = np.flatnonzero(~cluster.matched.rows.is_pair & ~cluster.matched.rows.group.equals(IN_KERNELS))
    group = cluster.matched.rows.group.ids[rows]
    return len(number_rows(group, cluster.matched.member_count[rows])[1]) > len(number_rows(group)[1])
