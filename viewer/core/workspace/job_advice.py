"""Gets the advice on a job: one pass over its ranks, and a second look at the few that show the evidence."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from typing import NamedTuple

from viewer.core.advice.job.job_advising import JobAdviceReport, advise_job, advise_on_faults, in_detail
from viewer.core.advice.job.remedy import JobAdvice
from viewer.core.advice.job.shared import advise_rank
from viewer.core.advice.rule import AdviceContext, Suggestion
from viewer.core.analysis.efficiency.rates import UserHints
from viewer.core.cluster.cluster import Cluster
from viewer.core.cluster.symptoms import has_a_fault
from viewer.core.errors import NpuscopeError, about
from viewer.core.job_replay.job_network import JobNetwork
from viewer.core.messages import _
from viewer.core.model.sweep import Sweep
from viewer.core.workspace.analysed import AnalysedPart
from viewer.core.workspace.job import Job, WorkerOptions
from viewer.core.workspace.job_reading import ask_ranks, job_network
from viewer.core.workspace.pointing import target_of
from viewer.core.workspace.run import SMALL_BYTES, Run
from viewer.core.workspace.selection import Selection
from viewer.core.workspace.target import Target, TaskKeys

_MOST_RANKS_READ_UNASKED = 32


class Shown(NamedTuple):
    """The evidence for a piece of advice, on its example."""

    target: Target | None
    task_keys: list[str]


@dataclass(frozen=True, eq=False)
class AdvisedJob:
    report: JobAdviceReport
    shown: Mapping[JobAdvice, Shown] = field(default_factory=dict)


def advise_on_job(job: Job, hints: UserHints, sweep: Sweep | None, worker_options: WorkerOptions) -> AdvisedJob:
    with about(job.source.path):
        asked = ask_ranks(job, partial(advise_rank, hints=hints, sweep=sweep), worker_options)
        report = advise_job(asked.network, asked.answers)
    del asked
    detailed: dict[JobAdvice, JobAdvice] = {}
    shown: dict[JobAdvice, Shown] = {}
    examples = {advice.example for advice in report.advice if advice.stands_for} - {*report.summarised}
    for member in examples:
        assert member is not None
        if analysed := _analysed(job, report.cluster.records[member].name):
            context = AdviceContext(analysed.analyses, hints, report.cluster, sweep)
            for advice in (advice for advice in report.advice if advice.example == member):
                detailed[advice] = new = in_detail(advice, context)
                keys = analysed.part.tasks.keys_of(new.suggestion.tasks)
                shown[new] = Shown(target_of_suggestion(analysed, new.suggestion), keys)
    return AdvisedJob(replace(report, advice=[detailed.get(advice, advice) for advice in report.advice]), shown)


def faults_of_job(job: Job, cluster: Cluster, worker_options: WorkerOptions) -> AdvisedJob | None:
    """What the cluster's verdict costs, or None if it blames nobody. A large job is replayed from its summaries."""
    if not has_a_fault(cluster):
        return None
    if sum(record.paths is not None for record in cluster.records) >= len(job.plan.parts):
        network = JobNetwork.of(cluster)
    elif is_quick_to_read(job):
        network = job_network(job, worker_options)
    else:
        network = JobNetwork.of(cluster, only_summaries=True)
    return AdvisedJob(advise_on_faults(network))


def is_quick_to_read(job: Job) -> bool:
    """Whether every timeline may be read though nobody asked for advice."""
    return len(job.ranks) <= _MOST_RANKS_READ_UNASKED and job.timeline_bytes <= SMALL_BYTES


def target_of_suggestion(analysed: AnalysedPart, suggestion: Suggestion) -> Target | None:
    tasks = analysed.part.tasks
    if suggestion.call >= 0:
        return target_of(analysed, Selection.of_slice(analysed.part, suggestion.call))
    if len(suggestion.tasks) == 1:
        return replace(analysed.whole, task=tasks.key(int(suggestion.tasks[0])))
    keys = TaskKeys(tasks.key_numbers(suggestion.tasks))
    return replace(analysed.whole, tasks=keys, title=_(suggestion.fix.action)) if keys else None


def _analysed(job: Job, name: str) -> AnalysedPart | None:
    run = Run(job.plan, job.source)
    with suppress(NpuscopeError):  # the advice then keeps the words that it has
        return next((AnalysedPart(run, part) for part in run.read_named(name) if part.name == name), None)
    return None
