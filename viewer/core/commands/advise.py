"""`advise`: what to change, largest saving first."""

from collections.abc import Mapping
from functools import partial
from typing import Any

from viewer.core.advice import advising
from viewer.core.advice.advising import Counsel
from viewer.core.advice.rule import Subject
from viewer.core.analysis.verdict import verdict_of
from viewer.core.commands.result import Result
from viewer.core.errors import about
from viewer.core.pages.advice import advice_page, advice_verdict
from viewer.core.pages.evidence import Evidence
from viewer.core.pages.page import Page, Paragraph
from viewer.core.pages.verdict import verdict_sentence
from viewer.core.tables.advice import advice_table
from viewer.core.workspace.analysed import AnalysedPart
from viewer.core.workspace.givens import givens_for
from viewer.core.workspace.job import cluster_around
from viewer.core.workspace.trace import Trace


def run_advise(trace: Trace, part: str | None, device: str | None, shapes: Mapping[str, str]) -> Result:
    analysed = trace.analysed(part)
    with about(trace.path):
        givens, cluster = givens_for(analysed.analyses, device, shapes), cluster_around(trace.run, analysed.part)
        counsel = advising.advise(Subject(analysed.analyses, givens, cluster))
    return Result(partial(_document, analysed, counsel), partial(_page, analysed, counsel))


def _page(analysed: AnalysedPart, counsel: Counsel) -> Page:
    joint = advising.together(analysed.analyses, counsel.advice) if len(counsel.advice) > 1 else None
    page = advice_page(Evidence(analysed), counsel, None, joint)
    if verdict := verdict_of(analysed.analyses):
        page.blocks.insert(0, Paragraph(verdict_sentence(analysed.part, verdict)))
    return page


def _document(analysed: AnalysedPart, counsel: Counsel) -> dict[str, Any]:
    suggestions = [advice.suggestion for advice in counsel.advice]
    return {
        "part": analysed.part.name,
        "span_ns": counsel.span_ns if analysed.part.tasks.span_ns else None,
        "verdict": str(advice_verdict(Evidence(analysed), counsel)),
        "advice": [
            row | {"tasks": analysed.part.tasks.keys_of(suggestion.tasks), "sources": list(suggestion.sources)}
            for row, suggestion in zip(advice_table(counsel).to_pylist(), suggestions, strict=True)
        ],
        "coverage": [{"rule": rule.rule, "ran": rule.lack is None, "reason": rule.lack} for rule in counsel.coverage],
    }
