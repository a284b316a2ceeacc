"""Reads each rank of a job once, here or on other machines, and keeps only what a replay of the job needs."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Generic, TypeVar

from viewer.core.cluster.cluster import rank_order
from viewer.core.errors import InputError, NpuscopeError
from viewer.core.job_replay.job_network import JobNetwork
from viewer.core.job_replay.rank_to_replay import RankToReplay
from viewer.core.messages import N_
from viewer.core.model.notes import NoteLog
from viewer.core.model.part import Part
from viewer.core.model.rank_paths import RankPaths
from viewer.core.progress import report
from viewer.core.readers.plan import PartPlan, Records
from viewer.core.workspace.job import Job, Renamings, WorkerOptions, compact, left_out, map_ranks, read_records, renamed
from viewer.core.workspace.newest import scan_for_newest
from viewer.core.workspace.run import FEW_PARTS
from viewer.core.workspace.source import Source
from viewer.core.workspace.trace import Trace

Answer = TypeVar("Answer")


@dataclass(frozen=True, eq=False)
class AskedJob(Generic[Answer]):
    network: JobNetwork
    answers: Sequence[Answer]
    """By member."""


@dataclass(frozen=True, eq=False)
class _AskedRank(Generic[Answer]):
    found: Records
    replies: Sequence[tuple[RankPaths, Answer]] = ()
    """For each record."""
    refusal: NpuscopeError | None = None
    own_names: Sequence[str] = ()
    """What the reader calls each record."""


def opened_as_job(given: Trace | Source, part: str | None) -> Job | Trace:
    """The whole job, if it is one of several profiled ranks and no `part` is asked for; or else the trace."""
    try:
        trace = Trace(given, scan_for_newest(given), lazy=True) if isinstance(given, Source) else given
    except InputError as error:
        with suppress(InputError):  # ranks that left only summaries are no trace
            if isinstance(given, Source) and part is None and len((job := Job.at(given)).ranks) > 1:
                return job
        raise error from None
    return Job(trace.run.plan, trace.run.source) if part is None and _is_job(trace) else trace


def _is_job(trace: Trace) -> bool:
    """A simulator's models, or a task graph's devices, are several parts too."""
    plan = trace.run.plan
    if len(plan.ranks) == 1:
        return _is_profile(trace.part()) and len(trace.part_names) > 1
    if any(rank.summaries for rank in plan.ranks):
        return True
    for rank in plan.parts:
        with suppress(InputError):
            return all(map(_is_profile, trace.run.source.read(rank, NoteLog()).parts))
    return False


def _is_profile(part: Part) -> bool:
    return part.kernels is not None and not part.capture.is_simulated


def ask_ranks(job: Job, ask: Callable[[RankToReplay], Answer], worker_options: WorkerOptions) -> AskedJob[Answer]:
    """The job's network, and what `ask` made of each rank. It and its answers must be small, and fit for pickling.

    An `NpuscopeError` that it raises is raised here. Any other failure costs only that rank.
    """
    asked = _ask_each(job, ask, renamings := job.renamings(), worker_options)
    own_names = {plan: asked[plan].own_names for plan in job.ranks}
    used = {key: renamings[key] for plan in asked for own in own_names[plan] if (key := (plan.path, own)) in renamings}
    if used != (renamings := job.renamings(own_names)):  # `ask` may go by names, and reading proved them wrong
        asked = _ask_each(job, ask, renamings, worker_options)
    found = {plan: rank.found for plan, rank in asked.items()}
    replies = dict(pair for rank in asked.values() for pair in zip(rank.found.records, rank.replies, strict=True))
    del asked
    cluster = job.join(found)
    in_order = sorted((record for plan in job.ranks for record in found[plan].records), key=rank_order)
    paths, answers = zip(*map(replies.pop, in_order), strict=True)
    del found, in_order
    return AskedJob(JobNetwork(cluster, paths), answers)


def _ask_each(
    job: Job, ask: Callable[[RankToReplay], Answer], renamings: Renamings, worker_options: WorkerOptions
) -> dict[PartPlan, _AskedRank[Answer]]:
    answered: dict[PartPlan, _AskedRank[Answer]] = {}
    is_cached = job.source.use_cache and len(job.ranks) <= FEW_PARTS and not worker_options.scheduler
    work = partial(_ask_rank, ask=ask, source=replace(job.source, use_cache=is_cached), renamings=renamings)
    with closing(map_ranks(work, job.ranks, True, worker_options)) as results:
        for plan, result in results:
            report(N_("Replaying ranks"), len(answered) / len(job.ranks))
            asked = _AskedRank(left_out(plan, result)) if isinstance(result, Exception) else result
            if asked.refusal:
                raise asked.refusal
            answered[plan] = replace(asked, found=compact(asked.found))
    return answered


def job_network(job: Job, worker_options: WorkerOptions) -> JobNetwork:
    return ask_ranks(job, _nothing, worker_options).network


def _nothing(_rank: RankToReplay) -> None:
    return None


def _ask_rank(
    plan: PartPlan, ask: Callable[[RankToReplay], Answer], source: Source, renamings: Renamings
) -> _AskedRank[Answer]:
    found, parts = read_records(plan, True, source)
    own_names, found = [record.name for record in found.records], renamed(plan, found, renamings)
    ranks = [RankToReplay(record, parts[place] if parts else None) for place, record in enumerate(found.records)]
    try:
        return _AskedRank(found, [(rank.measured, ask(rank)) for rank in ranks], own_names=own_names)
    except Exception as error:  # one rank must not cost the others
        if isinstance(error, NpuscopeError) and not isinstance(error, InputError):
            return _AskedRank(found, refusal=error.with_traceback(None))
        return _AskedRank(Records((), (*found.notes, *left_out(plan, error).notes)))
