"""Advice, as the plain data that `advise --json` prints."""

from typing import Any

from viewer.core.advice.advising import Counsel
from viewer.core.pages.advice import advice_verdict
from viewer.core.pages.evidence import Evidence
from viewer.core.workspace.analysed import AnalysedPart


def advice_document(analysed: AnalysedPart, counsel: Counsel) -> dict[str, Any]:
    return {
        "part": analysed.part.name,
        "span_ns": counsel.span_ns if analysed.part.tasks.span_ns else None,
        "verdict": str(advice_verdict(Evidence(analysed), counsel)),
        "advice": [
            {
                "rule": own.rule,
                "title": own.suggestion.title,
                "saving_ns": own.saving_ns,
                "basis": own.basis,
                "fix": own.suggestion.fix,
                "tasks": analysed.part.tasks.keys_of(own.suggestion.tasks),
                "sources": list(own.suggestion.sources),
            }
            for own in counsel.advice
        ],
        "coverage": [{"rule": own.rule, "ran": own.lack is None, "reason": own.lack} for own in counsel.coverage],
    }
