"""Runs the rules, prices what they suggest, and ranks it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from viewer.core.advice.registry import RULES
from viewer.core.advice.rule import LEAST_SHARE, AdviceContext, AdviceRule, MissingInputError, Suggestion, needed
from viewer.core.analysis.analyses import Analyses
from viewer.core.messages import N_, Message
from viewer.core.progress import report
from viewer.core.whatif.changes import Scenario
from viewer.core.whatif.predicting import Prediction, predict

_EXCERPT = N_("an excerpt lacks what led up to it; ask for advice on the whole capture")


class Advice(NamedTuple):
    rule: str
    suggestion: Suggestion
    saving_ns: int

    @property
    def basis(self) -> str:
        return Message("An upper bound, predicted by a replay in which {what}.", what=self.suggestion.remedy_in_words)


class RuleCoverage(NamedTuple):
    rule: AdviceRule
    lack: str | None
    """Why it could not run. Not yet translated."""


@dataclass(frozen=True, eq=False)
class AdviceReport:
    advice: Sequence[Advice]
    """Largest saving first."""
    coverage: Sequence[RuleCoverage]
    span_ns: int


def advise(context: AdviceContext) -> AdviceReport:
    advice, coverage = [], []
    for done, rule in enumerate(RULES):
        report(N_("Looking for what to change"), done / len(RULES))
        try:
            needed(not context.part.capture.is_excerpt, _EXCERPT)
            needed(context.span_ns, context.part.capture.how_to_record_timings or N_("no task is timed"))
            suggestions = list(rule.suggest(context))
        except MissingInputError as lack:
            coverage.append(RuleCoverage(rule, lack.args[0]))
            continue
        coverage.append(RuleCoverage(rule, None))
        for suggestion in suggestions:
            saving_ns = context.span_ns - predict(Scenario(context.analyses, suggestion.remedy)).predicted_ns
            saving_ns -= suggestion.claimed_ns
            if saving_ns >= LEAST_SHARE * context.span_ns:
                advice.append(Advice(rule.name, suggestion, saving_ns))
    return AdviceReport(sorted(advice, key=lambda piece: -piece.saving_ns), coverage, context.span_ns)


def together(analyses: Analyses, advice: Sequence[Advice]) -> Prediction:
    """Savings do not add up: one remedy may move the critical path away from another's tasks."""
    return predict(Scenario(analyses, [change for item in advice for change in item.suggestion.remedy]))
