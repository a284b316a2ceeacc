"""Prices the advice on a job by what the job would save, and ranks it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import reduce

import numpy as np

from viewer.core import units
from viewer.core.advice.advising import RuleCoverage
from viewer.core.advice.collectives.exposed_transfer import WAITS_INCLUDED
from viewer.core.advice.job.faults import FAULT_TITLES, LATE_PEER, SLOW_RANK, UNEVEN_STAGES, UNEVEN_WORK, faults
from viewer.core.advice.job.remedy import ChangedJob, JobAdvice, JobProposal, Mend, names_of
from viewer.core.advice.job.shared import RankAdvice, on_every_rank, rank_coverage, remedy_on, shared_advice
from viewer.core.advice.job.transfers import EXPOSED_TRANSFER, exposed_transfers
from viewer.core.advice.registry import RULES
from viewer.core.advice.rule import LEAST_SHARE, OTHER_KIND, AdviceContext
from viewer.core.analysis.prose import sentences
from viewer.core.cluster.blame import SlowRankCause
from viewer.core.cluster.cluster import Cluster
from viewer.core.cluster.one_rank import what_tells_waits
from viewer.core.job_replay.job_network import JobNetwork
from viewer.core.messages import N_, Message
from viewer.core.model.arrays import NONE
from viewer.core.progress import report

_EXPLAINS = 0.6, 1.25
"""Advice that only slow ranks get is the cause of their fault if it saves between these shares of what that costs."""
_SYMPTOMS = "low_efficiency", "host_bound"
"""Their fixes change code that the healthy ranks run too."""
_NEEDS_A_TIMELINE = N_("it needs the ranks' timelines or kernel tables, and only summaries were read")


@dataclass(frozen=True, eq=False)
class JobAdviceReport:
    cluster: Cluster
    advice: Sequence[JobAdvice]
    """Largest saving first."""
    coverage: Sequence[RuleCoverage]
    span_ns: int
    together_ns: int
    """What all of it would save."""
    summarised: Sequence[int]
    """The members of which only summaries were read."""
    has_absent: bool
    is_complete: bool
    """Otherwise only faults were looked for."""

    @property
    def steps(self) -> int | None:
        """None if the capture marks none."""
        figures = self.cluster.figures
        return int(figures.step_counts.max()) if (figures.steps != NONE).any() else None


def advise_job(network: JobNetwork, ranks: Sequence[RankAdvice]) -> JobAdviceReport:
    """`ranks` are the answers of `advise_rank`, by member."""
    edits = [*exposed_transfers(network, [rank.exposed_ns for rank in ranks]), *faults(network)]
    kept = _worthwhile(network, [*shared_advice(network, ranks), *edits])
    found = _report(network, _explained_once(network.cluster, [advice for advice, _mend in kept]))
    together_ns = found.together_ns
    if len(found.advice) > 1:
        on_ranks = {member: rank.together for member, rank in enumerate(ranks) if rank.together}
        mends = [mend for _advice, mend in kept if any(mend is edit.mend for edit in edits)]
        together_ns = max(together_ns, mended(on_every_rank(on_ranks, ChangedJob(network)), mends).saving_ns())
    coverage = [*_job_coverage(network), *rank_coverage(ranks, _NEEDS_A_TIMELINE)]
    return replace(found, coverage=coverage, together_ns=together_ns, is_complete=True)


def advise_on_faults(network: JobNetwork) -> JobAdviceReport:
    """The part of the advice that prices the cluster's verdict."""
    return _report(network, [advice for advice, _mend in _worthwhile(network, list(faults(network)))])


def _worthwhile(network: JobNetwork, proposals: Sequence[JobProposal]) -> list[JobProposal]:
    unchanged, least_ns, priced = ChangedJob(network), LEAST_SHARE * network.measured.span_ns, []
    for done, (advice, mend) in enumerate(proposals):
        report(N_("Looking for what to change"), done / len(proposals))
        priced.append(JobProposal(replace(advice, saving_ns=max(0, mend(unchanged).saving_ns())), mend))
    return [
        proposal
        for proposal in _with_hidden_faults(unchanged, list(_less_claims(network.cluster, priced)))
        if proposal.advice.saving_ns >= least_ns or _is_in_verdict(proposal.advice)
    ]


def _report(network: JobNetwork, advice: Sequence[JobAdvice]) -> JobAdviceReport:
    return JobAdviceReport(
        network.cluster,
        sorted(advice, key=lambda one: (-one.saving_ns, not one.is_fault)),
        coverage=(),
        span_ns=network.measured.span_ns,
        together_ns=max((one.saving_ns for one in advice), default=0),
        summarised=[member for member, paths in enumerate(network.ranks) if paths.is_from_summaries],
        has_absent=len(network.absent.row) > 0 and not network.cluster.has_every_rank,
        is_complete=False,
    )


def mended(job: ChangedJob, mends: Sequence[Mend]) -> ChangedJob:
    return reduce(lambda changed, mend: mend(changed), mends, job)


def in_detail(advice: JobAdvice, context: AdviceContext) -> JobAdvice:
    """The advice with its example's tasks, and in the words that the example gets now that the job is known."""
    found = remedy_on(context, advice.stands_for) if advice.stands_for else []
    if not found:
        return advice
    keeps_words = advice.rule == SLOW_RANK or found[0].remedy_in_words == WAITS_INCLUDED  # the job left waits out
    words = advice.suggestion if keeps_words else found[0]
    words = replace(words, remedy_in_words=advice.suggestion.remedy_in_words) if advice.claimed_ns else words
    tasks = np.unique(np.concatenate([suggestion.tasks for suggestion in found]))
    return replace(advice, suggestion=replace(words, remedy=(), tasks=tasks, call=found[0].call))


def _is_in_verdict(advice: JobAdvice) -> bool:
    """The cluster names these ranks, so their advice stays even if something else hides what they cost."""
    return advice.is_fault and advice.rule != UNEVEN_STAGES


def _less_claims(cluster: Cluster, priced: Sequence[JobProposal]) -> Iterator[JobProposal]:
    """General advice leaves to more specific advice what that saves.

    So slow launches leave out synchronising, as on one rank, and exposed transfers leave out a slow link.
    """
    on_slow_links = {slow.member for slow in cluster.slow if slow.cause is SlowRankCause.LINK}
    by_links_ns = sum(
        one.saving_ns for one, _mend in priced if one.rule == SLOW_RANK and on_slow_links & {*one.members}
    )
    by_syncs_ns = sum(one.saving_ns for one, _mend in priced if one.rule == "synchronisation")
    for advice, mend in priced:
        claimed_ns = min(by_syncs_ns, advice.suggestion.claimed_ns)
        if advice.rule == EXPOSED_TRANSFER and (claimed_ns := by_links_ns):
            less = N_("computing hides them, less the {time} that mending the slow link saves")
            in_words = Message(less, time=units.duration(claimed_ns))
            advice = replace(advice, suggestion=replace(advice.suggestion, remedy_in_words=in_words))
        yield JobProposal(replace(advice, saving_ns=advice.saving_ns - claimed_ns, claimed_ns=claimed_ns), mend)


def _with_hidden_faults(unchanged: ChangedJob, priced: Sequence[JobProposal]) -> Iterator[JobProposal]:
    """A slow rank costs little while another is slower, so each is told what mending all of them would save."""
    cluster, slow = unchanged.network.cluster, [one for one in priced if one.advice.rule == SLOW_RANK]
    all_ns = mended(unchanged, [mend for _advice, mend in slow]).saving_ns() if len(slow) > 1 else 0
    for advice, mend in priced:
        if all_ns and advice.rule == SLOW_RANK:
            others = [rank.member for rank in cluster.slow if rank.member not in advice.members]
            steps = int(cluster.figures.step_counts.max())
            both = Message(
                "With {ranks} mended too, the job would save {time} a step.",
                ranks=names_of(cluster, others),
                time=units.duration(all_ns / steps),
            )
            advice = replace(
                advice, suggestion=replace(advice.suggestion, cause=sentences(advice.suggestion.cause, both))
            )
        yield JobProposal(advice, mend)


def _explained_once(cluster: Cluster, advice: Sequence[JobAdvice]) -> list[JobAdvice]:
    """What only the slow ranks are advised becomes part of their own advice, if it is the same fault."""
    result = list(advice)
    for fault in (one for one in advice if one.rule == SLOW_RANK and cluster.slow):
        least_ns, most_ns = (share * fault.saving_ns for share in _EXPLAINS)
        own = [one for one in result if one.stands_for and not one.is_fault and {*one.members} <= {*fault.members}]
        symptoms = [one for one in own if one.rule in _SYMPTOMS and one.saving_ns <= most_ns]
        symptoms += [one for one in own if one.rule == "synchronisation" and one.saving_ns < least_ns]
        causes = [one for one in own if least_ns <= one.saving_ns <= most_ns and one.rule not in _SYMPTOMS]
        cause = max(causes, key=lambda one: one.saving_ns, default=None)
        result = [one for one in result if one not in (fault, cause, *symptoms)]
        if cause:
            words, why = fault.suggestion, cause.suggestion
            fix = why.fix._replace(action=words.fix.action)
            if cause.rule == "synchronisation":  # peers may wait just as often, and lose nothing as their host is quick
                fix = fix._replace(how=sentences(words.fix.how, fix.how))
            words = replace(words, cause=sentences(words.cause, why.cause), fix=fix, sources=why.sources)
            fault = replace(fault, suggestion=words)
        if shown := cause or next(iter(symptoms), None):
            fault = replace(fault, example=shown.example, stands_for=shown.stands_for)
        result.append(fault)
    return result


def _job_coverage(network: JobNetwork) -> Iterator[RuleCoverage]:
    cluster = network.cluster
    alone = None if np.bincount(cluster.stage).max() > 1 else N_("no two ranks do the same work")
    has_kernels = sum(record.work is not None for record in cluster.records) > 1
    undivided = Message("nothing tells its waits from its transfers; {remedy}", remedy=what_tells_waits(cluster, None))
    silent = None if len(cluster.matched.key) else N_("it has no collectives")
    lacks = {
        SLOW_RANK: alone,
        UNEVEN_WORK: alone or (None if has_kernels else _NEEDS_A_TIMELINE),
        UNEVEN_STAGES: None if cluster.stage.max() > 0 else OTHER_KIND,
        LATE_PEER: silent or (None if cluster.waits.is_seen.any() else undivided),
        EXPOSED_TRANSFER: silent or (None if network.is_divided.any() else undivided),
    }
    titles = {rule.name: rule.title for rule in RULES} | FAULT_TITLES
    return (RuleCoverage(name, titles[name], lack) for name, lack in lacks.items())
