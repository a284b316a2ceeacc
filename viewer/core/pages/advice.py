"""What to change, and what that would save."""

from collections.abc import Collection
from enum import Enum, auto

from viewer.core import units
from viewer.core.advice.advising import Advice, AdviceReport
from viewer.core.advice.rule import LEAST_SHARE, OTHER_KIND
from viewer.core.analysis.diagnosis.verdict import verdict_of
from viewer.core.messages import _
from viewer.core.pages.evidence import Evidence, task_count
from viewer.core.pages.page import Page
from viewer.core.pages.text import Hue, RichText, bold, coloured, faint, join, link, sentence
from viewer.core.pages.verdict import verdict_sentence
from viewer.core.whatif.predicting import Prediction
from viewer.core.workspace.target import AdviceToggle

_MOST_IN_THE_OVERVIEW, _MOST_SOURCES = 3, 3


class AdviceCommand(Enum):
    SHOW_ALL = auto()


def advice_verdict(evidence: Evidence, advice_report: AdviceReport) -> RichText:
    verdict = verdict_of(evidence.analyses)
    why = verdict_sentence(evidence.part, verdict) if verdict else None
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
    _write_coverage(page, advice_report)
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


def _write_coverage(page: Page, advice_report: AdviceReport) -> None:
    by_lack: dict[str | None, list[str]] = {}
    for rule, lack in sorted(
        advice_report.coverage, key=lambda coverage: (coverage.lack is not None, coverage.lack == OTHER_KIND)
    ):
        by_lack.setdefault(lack, []).append(rule)
    page.heading(_("Rules"))
    page.values(
        (_("Did not run") if lack else _("Ran"), join(", ".join(rules), faint(": ", _(lack)) if lack else ""))
        for lack, rules in by_lack.items()
    )
