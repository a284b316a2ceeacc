"""`advise`: what to change, largest saving first."""

from collections.abc import Mapping
from dataclasses import asdict
from functools import partial
from typing import Any

from viewer.core.advice import advising
from viewer.core.advice.advising import AdviceReport
from viewer.core.advice.rule import AdviceContext
from viewer.core.analysis.efficiency.rates import UserHints
from viewer.core.cluster.cluster import Cluster
from viewer.core.commands.result import Result
from viewer.core.errors import about
from viewer.core.pages.advice import advice_page, advice_verdict
from viewer.core.pages.compiler_hints import hints_of
from viewer.core.pages.diagnosis import Diagnosis
from viewer.core.pages.evidence import Evidence
from viewer.core.pages.headline import part_headline
from viewer.core.pages.page import Page
from viewer.core.tables.advice import advice_table
from viewer.core.workspace.analysed import AnalysedPart
from viewer.core.workspace.hints import hints_for
from viewer.core.workspace.job import cluster_around
from viewer.core.workspace.trace import Trace


def run_advise(trace: Trace, part: str | None, device: str | None, shapes: Mapping[str, str]) -> Result:
    analysed = trace.analysed(part)
    with about(trace.path):
        hints, cluster = hints_for(analysed.analyses, device, shapes), cluster_around(trace.run, analysed.part)
        advice_report = advising.advise(AdviceContext(analysed.analyses, hints, cluster))
    return Result(
        partial(_document, analysed, cluster, hints, advice_report),
        partial(_page, analysed, cluster, hints, advice_report),
    )


def _page(analysed: AnalysedPart, cluster: Cluster | None, hints: UserHints, advice_report: AdviceReport) -> Page:
    page = advice_page(Evidence(analysed), advice_report)
    page.blocks.insert(0, part_headline(analysed, None, cluster, hints))
    return page


def _document(
    analysed: AnalysedPart, cluster: Cluster | None, hints: UserHints, advice_report: AdviceReport
) -> dict[str, Any]:
    suggestions = [advice.suggestion for advice in advice_report.advice]
    return {
        "part": analysed.part.name,
        "span_ns": advice_report.length_ns + analysed.analyses.backlog_ns if analysed.part.tasks.span_ns else None,
        "verdict": str(advice_verdict(Diagnosis(analysed, None, cluster, hints), advice_report)),
        "advice": [
            row | {"tasks": analysed.part.tasks.keys_of(suggestion.tasks), "sources": list(suggestion.sources)}
            for row, suggestion in zip(advice_table(advice_report).to_pylist(), suggestions, strict=True)
        ],
        "compiler_hints": [asdict(hint) for hint in hints_of(analysed.part)],
        "coverage": [{"rule": rule.name, "ran": lack is None, "reason": lack} for rule, lack in advice_report.coverage],
    }
