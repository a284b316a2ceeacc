"""The advice on a job. The cluster, the advice, the what-if and the report all take their cards from here."""

from collections.abc import Iterator
from dataclasses import replace
from enum import Enum, auto

from viewer.core import units
from viewer.core.advice.advising import Advice, AdviceReport
from viewer.core.advice.job.faults import LATE_PEER, SLOW_RANK, UNEVEN_WORK
from viewer.core.advice.job.following import following_on_job
from viewer.core.advice.job.job_advising import JobAdviceReport
from viewer.core.advice.job.remedy import JobAdvice, names_of
from viewer.core.advice.job.shared import key_of
from viewer.core.advice.rule import LEAST_SHARE
from viewer.core.cluster.blame import SlowRankCause
from viewer.core.messages import _, ngettext
from viewer.core.pages.advice import advice_cards, coverage_page, source_links
from viewer.core.pages.evidence import Evidence
from viewer.core.pages.page import Card, Page, whole_percent
from viewer.core.pages.text import Destination, Hue, RichText, TriedAdvice, bold, coloured, faint, join, sentence
from viewer.core.workspace.job_advice import AdvisedJob, target_of_suggestion
from viewer.core.workspace.picks import slow_against_typical
from viewer.core.workspace.run import Run
from viewer.core.workspace.target import Target


class ClusterLink(Enum):
    COMPARISON = auto()
    BANDWIDTH = auto()


def saving_text(report: JobAdviceReport, saving_ns: int) -> str:
    """In a step, where the capture marks steps."""
    time = units.duration(saving_ns / (report.steps or 1))
    return _("{time} a step").format(time=time) if report.steps else time


def job_cards(advised: AdvisedJob, run: Run | None = None, *, in_cluster: bool = False) -> list[Card]:
    """With the run, their buttons lead to the timelines. In the Cluster view, a slow rank's lead to its peers too."""
    return [_card(advised, advice, run, in_cluster) for advice in advised.report.advice]


def rank_cards(evidence: Evidence, own: AdviceReport, advised: AdvisedJob, *, of_all_ranks: bool) -> list[Card]:
    """A side pane: the job's cards for faults and for this rank, or all of them; then what helps this rank alone."""
    report, analysed = advised.report, evidence.analysed
    member = report.cluster.member_named(analysed.part.name)
    by_key = {key_of(advice.rule, advice.suggestion): advice.suggestion for advice in reversed(own.advice)}
    wanted = [advice for advice in report.advice if of_all_ranks or advice.is_fault or member in advice.members]
    cards = []
    for advice in wanted:
        card, here = _card(advised, advice, analysed.run, False), advice.stands_for and by_key.get(advice.stands_for)
        if here and member in advice.members and (target := target_of_suggestion(analysed, here)):
            card = replace(card, buttons=((_("Show"), target), card.buttons[-1]))
        cards.append(card)
    return cards + cards_for_rank_alone(evidence, own, advised)


def cards_for_rank_alone(evidence: Evidence, own: AdviceReport, advised: AdvisedJob) -> list[Card]:
    """A rank's own cards, less those that the job's advice says already."""
    of_job, member = advised.report.advice, advised.report.cluster.member_named(evidence.part.name)
    covered = {advice.stands_for for advice in of_job if member in advice.members}
    names_a_rank = any(advice.rule in (SLOW_RANK, UNEVEN_WORK, LATE_PEER) for advice in of_job)

    def is_new(advice: Advice) -> bool:
        is_same_fault = names_a_rank and advice.rule == LATE_PEER and advice.suggestion.parts is not None
        return not is_same_fault and key_of(advice.rule, advice.suggestion) not in covered

    return advice_cards(evidence, replace(own, advice=list(filter(is_new, own.advice))), _("this rank alone"))


def job_advice_page(advised: AdvisedJob) -> Page:
    """Every card, what they would save together, and what was looked for."""
    page = Page([*job_cards(advised)])
    if not advised.report.advice:
        page.paragraph(nothing_for_the_job())
    page.blocks += job_advice_in_all(advised.report).blocks
    return page


def job_advice_in_all(report: JobAdviceReport) -> Page:
    page = Page()
    if len(report.advice) > 1:
        message = _("Savings do not add up. All of these together would save up to **{time}** ({share}).")
        share = units.percent(report.together_ns / report.span_ns)
        page.heading(_("All together"))
        page.paragraph(sentence(message, time=saving_text(report, report.together_ns), share=share))
    if limits := list(job_advice_limits(report)):
        page.heading(_("What this leaves out"))
        page.sentences(*limits)
    page.blocks += coverage_page(report.coverage).blocks
    return page


def nothing_for_the_job() -> str:
    return _("Nothing was found that would save {share:.0%} of the job's time or more.").format(share=LEAST_SHARE)


def job_advice_limits(report: JobAdviceReport) -> Iterator[str]:
    cluster, summarised = report.cluster, report.summarised
    if len(summarised) == len(cluster.records):
        yield _(
            "Only summaries were read. They show neither kernels nor the host, nor what runs beside a collective, "
            "so savings are estimates."
        )
    elif summarised:
        message = ngettext(
            "{ranks} has only summaries. It is taken to gain from a change what the rest of its stage does.",
            "{ranks} have only summaries. They are taken to gain from a change what the rest of their stage does.",
            len(summarised),
        )
        yield message.format(ranks=_(names_of(cluster, summarised)))
    is_size_unknown = not (report.has_absent or cluster.has_every_rank)
    if is_size_unknown and (cluster.matched.is_matched & ~cluster.waits.is_known).any():
        message = _("Nothing says how many ranks the job has. These {count:,} are taken to be all.")
        yield message.format(count=len(cluster.records))
    if report.has_absent:
        yield _("Ranks that were not profiled are taken to gain from a change to most ranks, and from no other.")


def all_ranks(count: int, has_absent: bool) -> str:
    if has_absent:
        return _("the {count:,} profiled ranks").format(count=count)
    return _("both ranks") if count == 2 else _("all {count:,} ranks").format(count=count)


def _card(advised: AdvisedJob, advice: JobAdvice, run: Run | None, in_cluster: bool) -> Card:
    report, suggestion = advised.report, advice.suggestion
    cause = _(suggestion.cause), source_links(suggestion.sources)
    notes = _(suggestion.basis), *_whose_figures(report, advice)
    return Card(
        title=_(suggestion.fix.action),
        gain=_gain(report, advice),
        cause=join(*filter(None, cause), separator=" "),
        code=suggestion.code,
        buttons=(
            *(_buttons(advised, advice, run, in_cluster) if run else ()),
            (_("Try in What-if"), TriedAdvice(following_on_job(report.cluster, advice))),
        ),
        detail=join(_(suggestion.fix.how), *map(faint, notes), separator=" "),
    )


def _gain(report: JobAdviceReport, advice: JobAdvice) -> RichText:
    is_rough = len(report.summarised) == len(report.cluster.records)
    is_bound = advice.suggestion.is_bound and not is_rough
    saving = _("Saves up to {time} ({share})") if is_bound else _("Saves about {time} ({share})")
    time, share = saving_text(report, advice.saving_ns), whole_percent(advice.saving_ns / max(1, report.span_ns))
    scope = _("whole job")
    if is_rough or advice.suggestion.is_estimated:
        scope = _("whole job, from summaries") if is_rough else _("whole job, estimated")
    where = join(*filter(None, [faint(scope), _where_to_act(report, advice)]), separator=" · ")
    return join(coloured(Hue.GOOD, bold(saving.format(time=time, share=share))), where, separator="\n")


def _where_to_act(report: JobAdviceReport, advice: JobAdvice) -> RichText:
    cluster, count = report.cluster, len(advice.members)
    if count < len(cluster.records):
        ranks = _(names_of(cluster, advice.members))
    else:
        ranks = all_ranks(count, report.has_absent)
    return sentence(_("act on **{ranks}**"), ranks=ranks) if count else RichText()


def _whose_figures(report: JobAdviceReport, advice: JobAdvice) -> Iterator[str]:
    if (report.steps or 1) > 1:
        message = _("That is {time} over {count:,} steps.")
        yield message.format(time=units.duration(advice.saving_ns), count=report.steps)
    if advice.example is not None and len(advice.members) > 1 and not advice.is_fault:
        yield _("The cause gives the figures of {rank}, over the whole capture.").format(
            rank=report.cluster.records[advice.example].name
        )


def _buttons(advised: AdvisedJob, advice: JobAdvice, run: Run, in_cluster: bool) -> Iterator[tuple[str, Destination]]:
    cluster = advised.report.cluster
    if in_cluster and advice.rule == SLOW_RANK and cluster.slow:
        causes = {slow.cause for slow in cluster.slow if slow.member in advice.members}
        if SlowRankCause.LINK in causes:
            yield _("Bandwidth"), ClusterLink.BANDWIDTH
        elif (request := slow_against_typical(run, cluster)) and cluster.member_named(
            request.new.part
        ) in advice.members:
            yield _("Compare with {rank}").format(rank=request.base.part), ClusterLink.COMPARISON
    if (shown := advised.shown.get(advice)) and shown.target:
        yield _("Show"), replace(shown.target, run=run.key)
    elif advice.example is not None and (name := cluster.records[advice.example].name) in run.part_names:
        yield _("Open {rank}").format(rank=name), Target(run.key, name)
