"""What to change, and what that would save."""

from collections import Counter
from collections.abc import Collection
from dataclasses import replace
from enum import Enum, auto

from viewer.core import units
from viewer.core.advice.advising import Advice, AdviceReport
from viewer.core.advice.rule import LEAST_SHARE, OTHER_KIND, Suggestion
from viewer.core.messages import _
from viewer.core.pages.diagnosis import Diagnosis
from viewer.core.pages.evidence import Evidence, task_count
from viewer.core.pages.headline import verdict_text
from viewer.core.pages.page import Card, Page
from viewer.core.pages.text import Hue, RichText, TriedAdvice, bold, coloured, faint, join, link, sentence
from viewer.core.whatif.predicting import Prediction
from viewer.core.workspace.pointing import target_of
from viewer.core.workspace.selection import Selection
from viewer.core.workspace.target import AdviceToggle, Target, TaskKeys

_MOST_IN_THE_OVERVIEW, _MOST_SOURCES = 3, 3


class AdviceCommand(Enum):
    SHOW_ALL = auto()


def advice_verdict(evidence: Evidence, advice_report: AdviceReport) -> RichText:
    why = verdict_text(Diagnosis(evidence.analysed))
    return join(*filter(None, [why, None if advice_report.advice else _nothing_found(advice_report)]), separator=" ")


def write_top_advice(page: Page, evidence: Evidence, advice_report: AdviceReport | None) -> None:
    """Write the top advice. `advice_report` is None while it is being worked out."""
    if advice_report is None:
        page.paragraph(faint(_("Looking for what to change…")))
    elif advice_report.advice:
        count = len(advice_report.advice)
        more = _("all {count}").format(count=count) if count > 1 else _("details")
        page.heading(_("What to change"), " · ", link(more, AdviceCommand.SHOW_ALL))
        for advice in advice_report.advice[:_MOST_IN_THE_OVERVIEW]:
            page.sentences(coloured(Hue.GOOD, _saving(advice, advice_report)), _(advice.suggestion.title))
            page.sentences(faint("→ ", _(advice.suggestion.fix)), _evidence(evidence, advice))
    elif not all(rule.lack for rule in advice_report.coverage):
        page.sentences(faint(_nothing_found(advice_report)), link(_("See which ran."), AdviceCommand.SHOW_ALL))


def advice_page(
    evidence: Evidence, advice_report: AdviceReport, ticked: Collection[int] | None, joint: Prediction | None
) -> Page:
    """The advice page. `ticked` is None where nothing can be clicked. `joint` replays those, or else all."""
    page = Page()
    if not advice_report.advice:
        page.paragraph(_nothing_found(advice_report))
    elif joint:
        saving_ns = joint.replayed_ns - joint.predicted_ns
        message = (
            _("Together, the ticked ones would save up to **{time}** ({share}).")
            if ticked
            else _("Savings do not add up. All of these together would save up to **{time}** ({share}).")
        )
        page.paragraph(
            sentence(message, time=units.duration(saving_ns), share=units.percent(saving_ns / advice_report.span_ns))
        )
    elif len(advice_report.advice) > 1:
        page.paragraph(faint(_("Savings do not add up. Tick several to replay them together.")))
    for number, advice in enumerate(advice_report.advice):
        if ticked is None:
            lead = join(f"{number + 1}. ", _saving(advice, advice_report))
        else:
            lead = link(join("☑ " if number in ticked else "☐ ", _saving(advice, advice_report)), AdviceToggle(number))
        page.heading(join(lead, _(advice.suggestion.title), separator=" "))
        unsaid = [
            source for source in advice.suggestion.sources if ticked is not None or source not in advice.suggestion.fix
        ]
        sources = map(evidence.source, unsaid[:_MOST_SOURCES])  # in the window they are links, so worth repeating
        page.sentences(_(advice.suggestion.fix), None if ticked is None else _evidence(evidence, advice), *sources)
        page.paragraph(faint(_(advice.basis)))
    page.blocks += advice_coverage_page(advice_report).blocks
    return page


def _nothing_found(advice_report: AdviceReport) -> str:
    if all(rule.lack for rule in advice_report.coverage):
        return _("No advice rule could run on this trace.")
    return _("No rule that ran found a change worth {share:.0%} of the run.").format(share=LEAST_SHARE)


def _saving(advice: Advice, advice_report: AdviceReport) -> RichText:
    time, share = units.duration(advice.saving_ns), f"{advice.saving_ns / advice_report.span_ns:.0%}"
    return bold(_("Saves up to {time} ({share}).").format(time=time, share=share))


def _evidence(evidence: Evidence, advice: Advice) -> RichText:
    suggestion = advice.suggestion
    if suggestion.call >= 0:
        return sentence(_("See {call}."), call=evidence.slice(suggestion.call))
    tasks = evidence.tasks(task_count(len(suggestion.tasks)), suggestion.tasks, _(suggestion.title))
    return sentence(_("See {tasks}."), tasks=tasks) if len(suggestion.tasks) else RichText()


def advice_cards(evidence: Evidence, advice_report: AdviceReport) -> list[Card]:
    """One card for each piece of advice, in the report's order."""
    return [_card(evidence, advice_report, number) for number in range(len(advice_report.advice))]


def advice_remark(advice_report: AdviceReport | None) -> RichText:
    """What to say in place of cards. `advice_report` is None while it is being worked out."""
    if advice_report is None:
        return faint(_("Looking for what to change…"))
    if advice_report.advice:
        return RichText()
    lacks = Counter(lack for _rule, lack in advice_report.coverage if lack and lack != OTHER_KIND)
    hints = [_("Some checks need more: {reason}.").format(reason=_(lack)) for lack, _count in lacks.most_common(1)]
    return join(_nothing_found(advice_report), *map(faint, hints), separator=" ")


def advice_coverage_page(advice_report: AdviceReport) -> Page:
    """What was looked for, and what could not be. Rules for other kinds of trace are left out."""
    by_lack: dict[str | None, list[str]] = {}
    for rule, lack in advice_report.coverage:
        by_lack.setdefault(lack, []).append(_(rule.title))
    by_lack.pop(OTHER_KIND, None)
    page = Page()
    if ran := by_lack.pop(None, None):
        page.heading(_("Looked for"))
        page.paragraph(" · ".join(ran))
    if by_lack:
        page.heading(_("Could not look for"))
    for lack, titles in by_lack.items():
        what = _("Anything") if len(titles) == len(advice_report.coverage) else " · ".join(titles)
        page.paragraph(sentence(_("{what}: {reason}."), what=what, reason=faint(_(lack or ""))))
    return page


def _card(evidence: Evidence, advice_report: AdviceReport, number: int) -> Card:
    advice = advice_report.advice[number]
    suggestion, target = advice.suggestion, _target(evidence, advice.suggestion)
    return Card(
        title=_(suggestion.title),
        gain=join(coloured(Hue.GOOD, _saving(advice, advice_report))),
        cause=join(_(suggestion.fix)),
        buttons=(*([(_("Show"), target)] if target else []), (_("Try in What-if"), TriedAdvice(number))),
        detail=faint(_(advice.basis)),
    )


def _target(evidence: Evidence, suggestion: Suggestion) -> Target | None:
    if suggestion.call >= 0:
        return target_of(evidence.analysed, Selection.of_slice(evidence.part, suggestion.call))
    if len(suggestion.tasks) == 1:
        return replace(evidence.whole_part, task=evidence.part.tasks.key(int(suggestion.tasks[0])))
    keys = TaskKeys(evidence.part.tasks.key_numbers(suggestion.tasks))
    return replace(evidence.whole_part, tasks=keys, title=_(suggestion.title)) if keys else None


def joint_saving(advice_report: AdviceReport, joint: Prediction | None) -> RichText:
    """What the ticked pieces of advice would save, from `joint`, which replays them together."""
    if len(advice_report.advice) < 2:
        return RichText()
    if joint is None:
        return faint(_("Savings do not add up. Tick several to replay them together."))
    saving_ns = joint.replayed_ns - joint.predicted_ns
    message = _("Together, the ticked ones would save up to **{time}** ({share}).")
    return sentence(message, time=units.duration(saving_ns), share=units.percent(saving_ns / advice_report.span_ns))
