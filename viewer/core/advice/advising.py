"""Runs the rules, prices what they suggest, and ranks it."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

from viewer.core.advice.registry import RULES, SPILLS
from viewer.core.advice.rule import AdviceContext, MissingInputError, Suggestion, needed
from viewer.core.analysis.analyses import Analyses
from viewer.core.analysis.diagnosis.division import Portion, Spent
from viewer.core.analysis.diagnosis.verdict import verdict_of
from viewer.core.analysis.scope import scope_of
from viewer.core.cluster.one_rank import waits_by_task_ns
from viewer.core.errors import RefusalError
from viewer.core.messages import N_, Message
from viewer.core.model.part import Part
from viewer.core.progress import report
from viewer.core.whatif.changes import FollowAdvice
from viewer.core.whatif.predicting import Prediction, predict
from viewer.core.whatif.scenario import Change, Scenario

_NOTABLE_SHARE = 0.1
_EXCERPT = N_("an excerpt lacks what led up to it; ask for advice on the whole capture")


class Advice(NamedTuple):
    rule: str
    suggestion: Suggestion
    saving_ns: int


class RuleCoverage(NamedTuple):
    rule: str
    title: str
    lack: str | None
    """Why it could not run. Not yet translated."""


@dataclass(frozen=True, eq=False)
class AdviceReport:
    advice: Sequence[Advice]
    """Spills first, as they distort the times that other advice rests on, and then the largest saving."""
    coverage: Sequence[RuleCoverage]
    length_ns: int
    """What the savings are shares of."""
    unanswered: Portion | None = None
    """The run's largest wait, if it is notable and all the advice would not recover half of it."""


def advise(context: AdviceContext) -> AdviceReport:
    advice, coverage = [], []
    for done, rule in enumerate(RULES):
        report(N_("Looking for what to change"), done / len(RULES))
        try:
            check_can_advise(context)
            savings_ns = context.savings_ns(rule.suggest)
        except MissingInputError as lack:
            coverage.append(RuleCoverage(rule.name, rule.title, lack.args[0]))
            continue
        coverage.append(RuleCoverage(rule.name, rule.title, None))
        advice += [Advice(rule.name, suggestion, saving_ns) for suggestion, saving_ns in savings_ns.items()]
    unanswered = _unanswered_wait(context, sum(piece.saving_ns for piece in advice)) if advice else None
    advice.sort(key=lambda piece: (piece.rule != SPILLS, -piece.saving_ns))
    return AdviceReport(advice, coverage, context.length_ns, unanswered)


def check_can_advise(context: AdviceContext) -> None:
    needed(not context.part.capture.is_excerpt, _EXCERPT)
    needed(context.span_ns, context.part.capture.how_to_record_timings or N_("no task is timed"))


def _unanswered_wait(context: AdviceContext, saving_ns: int) -> Portion | None:
    part = context.part
    division = verdict_of(context.analyses, scope_of(part), waits_by_task_ns(part, context.cluster)).division
    wait = division.less(Spent.UNRECORDED_WORK, context.analyses.backlog_ns).largest_wait
    return wait if wait and wait.time_ns > max(_NOTABLE_SHARE * context.length_ns, 2 * saving_ns) else None


def together(analyses: Analyses, advice: Sequence[Advice]) -> Prediction:
    """Savings do not add up: one remedy may move the critical path away from another's tasks."""
    return predict(Scenario(analyses, [change for item in _compatible(advice) for change in item.suggestion.remedy]))


def _compatible(advice: Sequence[Advice]) -> Iterator[Advice]:
    """Edits for the same tasks are alternatives, each priced against today's settings, so only the first counts."""
    edited: set[int] = set()
    for item in advice:
        tasks = item.suggestion.tasks.tolist() if item.suggestion.edits and item.suggestion.margin else []
        if edited.isdisjoint(tasks):
            edited.update(tasks)
            yield item


def following(part: Part, advice: Advice) -> FollowAdvice:
    """The advice as a change, which a what-if can list and a view can save."""
    return FollowAdvice(advice.suggestion.fix.action, advice.rule, _first_task(part, advice.suggestion))


def remedy_of(context: AdviceContext, change: FollowAdvice) -> Sequence[Change]:
    with suppress(MissingInputError):
        for rule in (rule for rule in RULES if rule.name == change.rule):
            for suggestion in rule.suggest(context):
                if _first_task(context.part, suggestion) == change.task:
                    return suggestion.remedy
    raise RefusalError(Message("the advice “{action}” no longer applies", action=change.name))


def _first_task(part: Part, suggestion: Suggestion) -> str:
    return part.tasks.key(int(suggestion.tasks.min())) if len(suggestion.tasks) else ""
