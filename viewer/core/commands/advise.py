"""`advise`: what to change, largest saving first."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from functools import partial
from typing import Any

from viewer.core.advice import advising
from viewer.core.advice.advising import AdviceReport, RuleCoverage
from viewer.core.advice.rule import AdviceContext, Suggestion
from viewer.core.analysis.analyses import Analyses
from viewer.core.analysis.efficiency.devices import device_named
from viewer.core.analysis.efficiency.rates import UserHints
from viewer.core.cluster.cluster import Cluster
from viewer.core.commands.result import Result
from viewer.core.errors import about
from viewer.core.messages import in_a_row
from viewer.core.pages.advice import advice_page, advice_verdict
from viewer.core.pages.cluster import cluster_headline
from viewer.core.pages.cluster_verdict import cautions, cluster_verdict
from viewer.core.pages.compiler_hints import hints_of
from viewer.core.pages.diagnosis import Diagnosis
from viewer.core.pages.evidence import Evidence
from viewer.core.pages.headline import part_headline
from viewer.core.pages.job_advice import job_advice_limits, job_advice_page, nothing_for_the_job
from viewer.core.pages.page import Page
from viewer.core.pages.text import RichText
from viewer.core.tables.advice import advice_table, job_advice_table
from viewer.core.workspace.analysed import AnalysedPart
from viewer.core.workspace.hints import hints_for
from viewer.core.workspace.job import Job, WorkerOptions, cluster_around
from viewer.core.workspace.job_advice import AdvisedJob, advise_on_job
from viewer.core.workspace.run import Run
from viewer.core.workspace.trace import Trace


def run_advise(trace: Trace, part: str | None, device: str | None, shapes: Mapping[str, str]) -> Result:
    analysed = trace.analysed(part)
    with about(trace.path):
        hints, cluster = hints_for(analysed.analyses, device, shapes), cluster_around(trace.run, analysed.part)
        advice_report = advising.advise(
            AdviceContext(analysed.analyses, hints, cluster, None, analysed.kernel_source())
        )
    return Result(
        partial(_document, analysed, cluster, hints, advice_report),
        partial(_page, analysed, cluster, hints, advice_report),
    )


def _own_fault(analysed: AnalysedPart, cluster: Cluster | None) -> RichText:
    """A slow rank waits for nobody, so none of its own advice would say that it is slow."""
    if cluster and cluster.member_named(analysed.part.name) in {slow.member for slow in cluster.slow}:
        return cluster_verdict(cluster)
    return RichText()


def _page(analysed: AnalysedPart, cluster: Cluster | None, hints: UserHints, advice_report: AdviceReport) -> Page:
    page = advice_page(Evidence(analysed), advice_report)
    lead = Page([part_headline(analysed, None, cluster, hints)])
    if own_fault := _own_fault(analysed, cluster):
        lead.paragraph(own_fault)
    page.blocks[:0] = lead.blocks
    return page


def _document(
    analysed: AnalysedPart, cluster: Cluster | None, hints: UserHints, advice_report: AdviceReport
) -> dict[str, Any]:
    suggestions = [advice.suggestion for advice in advice_report.advice]
    return {
        "part": analysed.part.name,
        "span_ns": advice_report.length_ns + analysed.analyses.backlog_ns if analysed.part.tasks.span_ns else None,
        "verdict": in_a_row(
            str(advice_verdict(Diagnosis(analysed, None, cluster, hints), advice_report)),
            str(_own_fault(analysed, cluster)),
        ),
        "advice": [
            row | {"tasks": analysed.part.tasks.keys_of(suggestion.tasks)} | _in_the_source(suggestion)
            for row, suggestion in zip(
                advice_table(advice_report, analysed.part.name).to_pylist(), suggestions, strict=True
            )
        ],
        "compiler_hints": [asdict(hint) for hint in hints_of(analysed.part)],
        "coverage": _coverage(advice_report.coverage),
    }


def advised_job(job: Job, device: str | None, shapes: Mapping[str, str], worker_options: WorkerOptions) -> AdvisedJob:
    """The shapes are checked against the first rank."""
    hints = UserHints(device_named(device) if device else None, shapes)
    if shapes and job.plan.parts:
        with about(job.source.path):
            hints = hints_for(Analyses(Run(job.plan, job.source).read_first()[0]), device, shapes)
    return advise_on_job(job, hints, None, worker_options)


def job_advice_result(advised: AdvisedJob) -> Result:
    return Result(partial(_job_document, advised), partial(_job_page, advised))


def _job_page(advised: AdvisedJob) -> Page:
    cluster = advised.report.cluster
    page = Page([cluster_headline(cluster, advised)])
    if limits := list(cautions(cluster)):
        page.sentences(*limits)
    page.blocks += job_advice_page(advised).blocks
    return page


def _job_document(advised: AdvisedJob) -> dict[str, Any]:
    report, cluster = advised.report, advised.report.cluster
    names = [record.name for record in cluster.records]
    rows = [
        row
        | {
            "part": None if advice.example is None else names[advice.example],
            "tasks": advised.shown[advice].task_keys if advice in advised.shown else [],
        }
        | _in_the_source(advice.suggestion)
        for row, advice in zip(job_advice_table(report).to_pylist(), report.advice, strict=True)
    ]
    return {
        "part": names[0],
        "parts": names,
        "span_ns": report.span_ns,
        "steps": report.steps,
        "verdict": in_a_row(str(cluster_verdict(cluster, advised)), "" if rows else nothing_for_the_job()),
        "cautions": [*cautions(cluster), *job_advice_limits(report)],
        "advice": rows,
        "compiler_hints": [],
        "coverage": _coverage(report.coverage),
    }


def _in_the_source(suggestion: Suggestion) -> dict[str, Any]:
    return {"sources": list(suggestion.sources), "edits": [edit.as_json() for edit in suggestion.edits]}


def _coverage(coverage: Sequence[RuleCoverage]) -> list[dict[str, Any]]:
    return [{"rule": rule, "ran": lack is None, "reason": lack} for rule, _title, lack in coverage]
