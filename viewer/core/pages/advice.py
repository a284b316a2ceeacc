"""What to change, and what that would save."""

from collections import Counter
from collections.abc import Sequence

from viewer.core import units
from viewer.core.advice.advising import Advice, AdviceReport, RuleCoverage, following, together
from viewer.core.advice.rule import LEAST_SHARE, OTHER_KIND
from viewer.core.analysis.analyses import Analyses
from viewer.core.analysis.diagnosis.division import Spent
from viewer.core.messages import _, in_a_row
from viewer.core.pages.compiler_hints import hint_cards
from viewer.core.pages.diagnosis import Diagnosis
from viewer.core.pages.evidence import Evidence
from viewer.core.pages.headline import verdict_text
from viewer.core.pages.page import Card, Page
from viewer.core.pages.portions import label_of_wait
from viewer.core.pages.text import Hue, RichText, TriedAdvice, bold, coloured, faint, join, sentence
from viewer.core.workspace.job_advice import target_of_suggestion

_MOST_SOURCES = 2


def advice_verdict(diagnosis: Diagnosis, advice_report: AdviceReport) -> RichText:
    why = verdict_text(diagnosis)
    return join(*filter(None, [why, None if advice_report.advice else _nothing_found(advice_report)]), separator=" ")


def advice_page(evidence: Evidence, advice_report: AdviceReport) -> Page:
    """Every card, what they would save together, and what was looked for."""
    page = Page([*advice_cards(evidence, advice_report)])
    if not advice_report.advice:
        page.paragraph(_nothing_found(advice_report))
    page.blocks += advice_in_all(evidence.analyses, advice_report).blocks
    return page


def advice_in_all(analyses: Analyses, advice_report: AdviceReport) -> Page:
    page = Page()
    if advice_report.unanswered:
        page.paragraph(_unanswered(advice_report))
    if len(advice_report.advice) > 1:
        joint = together(analyses, advice_report.advice)
        saving_ns = joint.replayed_ns - joint.predicted_ns
        if all(advice.suggestion.is_bound for advice in advice_report.advice):
            message = _("Savings do not add up. All of these together would save up to **{time}** ({share}).")
        else:
            message = _("Savings do not add up. All of these together would save about **{time}** ({share}).")
        page.heading(_("All together"))
        page.paragraph(
            sentence(message, time=units.duration(saving_ns), share=units.percent(saving_ns / advice_report.length_ns))
        )
    page.blocks += coverage_page(advice_report.coverage).blocks
    return page


def _nothing_found(advice_report: AdviceReport) -> str:
    if all(rule.lack == OTHER_KIND for rule in advice_report.coverage):
        return _("There is no advice for this kind of trace. It needs a task graph on cores, or a device's kernels.")
    if all(rule.lack for rule in advice_report.coverage):
        return _("There is no advice for this trace.")
    return _("Nothing was found that would save {share:.0%} of the run or more.").format(share=LEAST_SHARE)


def _unanswered(advice_report: AdviceReport) -> str:
    wait = advice_report.unanswered
    assert wait is not None
    message = _("“{cause}” costs more, {time}, but no change was found that would remove most of it.")
    dispatch = _("It is the runtime's delay in starting ready tasks. What-if shows what faster dispatch would save.")
    return in_a_row(
        message.format(cause=label_of_wait(wait.spent), time=units.duration(wait.time_ns)),
        dispatch if wait.spent is Spent.DISPATCH else "",
    )


def _saving(advice: Advice, advice_report: AdviceReport) -> RichText:
    time, share = units.duration(advice.saving_ns), f"{advice.saving_ns / advice_report.length_ns:.0%}"
    is_bound = advice.suggestion.is_bound
    saving = _("Saves up to {time} ({share})") if is_bound else _("Saves about {time} ({share})")
    return bold(saving.format(time=time, share=share))


def _rests_on(advice: Advice, advice_report: AdviceReport) -> str:
    if ends_ns := advice.suggestion.saving_range_ns(advice.saving_ns, advice_report.length_ns):
        return _("estimated, {low} to {high}").format(low=units.duration(ends_ns[0]), high=units.duration(ends_ns[1]))
    return _("estimated") if advice.suggestion.is_estimated else _("replayed")


def advice_cards(evidence: Evidence, advice_report: AdviceReport, scope: str = "") -> list[Card]:
    """One card for each piece of advice, and then the compiler's hints. `scope` says whose the savings are."""
    cards = [_card(evidence, advice_report, advice, scope) for advice in advice_report.advice]
    return cards + hint_cards(evidence.part)


def advice_remark(advice_report: AdviceReport | None) -> RichText:
    """What to say in place of cards. `advice_report` is None while it is being worked out."""
    if advice_report is None:
        return faint(_("Looking for what to change…"))
    if advice_report.advice:
        return faint(_unanswered(advice_report)) if advice_report.unanswered else RichText()
    lacks = Counter(rule.lack for rule in advice_report.coverage if rule.lack and rule.lack != OTHER_KIND)
    hints = [
        _("Some causes could not be looked for: {reason}.").format(reason=_(lack).rstrip(".。"))
        for lack, _count in lacks.most_common(1)
    ]
    return join(_nothing_found(advice_report), *map(faint, hints), separator=" ")


def coverage_page(coverage: Sequence[RuleCoverage]) -> Page:
    """What was looked for, and what could not be. Rules for other kinds of trace are left out."""
    by_lack: dict[str | None, list[str]] = {}
    for rule in coverage:
        by_lack.setdefault(rule.lack, []).append(_(rule.title))
    by_lack.pop(OTHER_KIND, None)
    page = Page()
    if ran := by_lack.pop(None, None):
        page.heading(_("Looked for"))
        page.paragraph(" · ".join(ran))
    if by_lack:
        page.heading(_("Could not look for"))
    for lack, titles in by_lack.items():
        what = _("Anything") if len(titles) == len(coverage) else " · ".join(titles)
        page.paragraph(sentence(_("{what}: {reason}."), what=what, reason=faint(_(lack or "").rstrip(".。"))))
    return page


def _card(evidence: Evidence, advice_report: AdviceReport, advice: Advice, scope: str) -> Card:
    suggestion, target = advice.suggestion, target_of_suggestion(evidence.analysed, advice.suggestion)
    rests_on = _rests_on(advice, advice_report)
    sources = list(dict.fromkeys(edit.source for edit in suggestion.edits if edit.source)) or suggestion.sources
    tried = TriedAdvice(following(evidence.part, advice))
    return Card(
        title=_(suggestion.fix.action),
        gain=join(coloured(Hue.GOOD, _saving(advice, advice_report)), faint(scope or rests_on), separator=" "),
        cause=join(*filter(None, [_(suggestion.cause), source_links(sources)]), separator=" "),
        code=suggestion.code,
        buttons=(*([(_("Show"), target)] if target else []), (_("Try in What-if"), tried)),
        detail=join(_(suggestion.fix.how), faint(_(suggestion.basis)), separator=" "),
    )


def source_links(sources: Sequence[str]) -> RichText:
    links = join(*map(Evidence.source, sources[:_MOST_SOURCES]), separator=", ")
    return sentence(_("See {sources}."), sources=links) if links else links
