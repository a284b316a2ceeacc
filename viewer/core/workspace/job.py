"""Summarises each rank of a job by itself, here or on other machines, and joins the records."""

from __future__ import annotations

import sys
from collections.abc import Callable, Collection, Generator, Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, is_dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from viewer.core.cluster.cluster import Cluster, join
from viewer.core.cluster.passes import pass_times
from viewer.core.cluster.records import collective_tasks, combined, record_of
from viewer.core.cluster.work import extra_work
from viewer.core.dask_cluster import map_on_cluster
from viewer.core.errors import InputError, all_causes, explained
from viewer.core.job_replay.rank_to_replay import RankToReplay
from viewer.core.messages import N_, Message
from viewer.core.model.columns import Text
from viewer.core.model.communication import RankRecord
from viewer.core.model.notes import Note, NoteKind, NoteLog
from viewer.core.model.part import Part
from viewer.core.processes import as_a_worker, map_in_processes
from viewer.core.progress import report
from viewer.core.readers.files import text_bytes
from viewer.core.readers.grouping import rank_in_words
from viewer.core.readers.plan import PartPlan, Records, RunPlan
from viewer.core.storage.copies import StorageError
from viewer.core.storage.mounts import sharing_copies
from viewer.core.storage.paths import exists, is_remote, is_slow, prefetch
from viewer.core.workspace import cache
from viewer.core.workspace.newest import newest_job, notes_on_job
from viewer.core.workspace.part_names import PartNames
from viewer.core.workspace.run import FEW_PARTS, SMALL_BYTES, Run
from viewer.core.workspace.source import Source

_MOST_WORKERS = 16
_WORTH_PROCESSES_BYTES, _BYTES_PER_RANK = 32 << 20, 100_000
"""Starting them takes about a second. Opening a rank's files costs as much as reading that many bytes."""
_MOST_LOOKED_INTO, _LARGEST_LOOKED_INTO_BYTES = 2, 512 << 20
_NOTABLE_SHARE_OF_EXCESS = 0.25

Found = TypeVar("Found")
Renamings = Mapping[tuple[Path, str], str]
"""The distinct name of each rank whose own clashes with another's, by its plan's path and that own name."""


@dataclass(frozen=True)
class WorkerOptions:
    workers: int | None = None
    """Local processes. By default one for each core, if the job is large enough to gain."""
    scheduler: str | None = None
    warn: Callable[[str], None] = report
    """It is told at once when a scheduler has no worker, or loses one."""


@dataclass(frozen=True, eq=False)
class Job:
    plan: RunPlan
    source: Source

    @staticmethod
    def at(source: Source) -> Job:
        return Job(newest_job(source), source)

    @property
    def ranks(self) -> tuple[PartPlan, ...]:
        return (*self.plan.parts, *self.plan.summarised)

    @property
    def timeline_bytes(self) -> int:
        return sum(map(_timeline_bytes, self.ranks))

    def renamings(self, own_names: Mapping[PartPlan, Sequence[str]] | None = None) -> Renamings:
        """As the run names its parts. Without the names that reading found, it goes by those that are expected."""
        own_names = own_names or {plan: [plan.name] for plan in self.ranks}
        names = PartNames(replace(self.plan, parts=self.ranks))
        names.learn(own_names)
        pairs = ((plan, pair) for plan in self.ranks for pair in zip(own_names[plan], names.of(plan), strict=True))
        return {(plan.path, own): distinct for plan, (own, distinct) in pairs if own != distinct}

    def cluster(self, worker_options: WorkerOptions) -> Cluster:
        """A small job's timelines are all read. Of a large one, summaries do, unless a sample belies them."""
        is_small = len(self.ranks) <= FEW_PARTS and self.timeline_bytes <= SMALL_BYTES
        found = self._summarise(self.ranks, is_small, worker_options)
        renamings = self.renamings({plan: [record.name for record in found[plan].records] for plan in self.ranks})

        def named(read: dict[PartPlan, Records]) -> dict[PartPlan, Records]:
            return {plan: renamed(plan, records, renamings) for plan, records in read.items()}

        found = named(found)
        cluster = self.join(found)
        closer, sample = ([], []) if is_small else (_worth_a_closer_look(cluster, found), _sample(cluster, found))
        if not (closer or sample):
            return cluster
        read = named(self._summarise(list(dict.fromkeys([*closer, *sample])), True, worker_options))
        if _summaries_mislead(cluster, [record for records in read.values() for record in records.records]):
            closer = _not_yet_read(found)
            read |= named(self._summarise([plan for plan in closer if plan not in read], True, worker_options))
        elif not closer:
            return cluster
        del cluster
        return self.join(found | {plan: read[plan] for plan in closer if read[plan].records})

    def join(self, found: dict[PartPlan, Records]) -> Cluster:
        notes = notes_on_job(self.plan)
        notes += [note for plan in self.ranks for note in found[plan].notes]
        records = [record for plan in self.ranks for record in found[plan].records]
        if not records:
            raise InputError(
                self.source.path, all_causes(N_("no rank can be read"), *(note.message for note in notes[:2]))
            )
        return join(records, notes)

    def _summarise(
        self, plans: Sequence[PartPlan], is_thorough: bool, worker_options: WorkerOptions
    ) -> dict[PartPlan, Records]:
        found: dict[PartPlan, Records] = {}
        entries: dict[PartPlan, Path] = {}
        for plan in plans if self.source.use_cache else ():
            report(N_("Summarising ranks"), len(found) / len(plans))
            with suppress(OSError):
                entries[plan] = cache.entry_for_records(plan, is_thorough)
                if kept := cache.fetch(entries[plan], Records):
                    found[plan] = compact(kept)
        missing = [plan for plan in plans if plan not in found]
        work = partial(summarise, is_thorough=is_thorough)
        with closing(map_ranks(work, missing, is_thorough, worker_options)) as results:
            for plan, result in results:
                report(N_("Summarising ranks"), len(found) / len(plans))
                found[plan] = left_out(plan, result) if isinstance(result, Exception) else compact(result)
                if plan in entries and not any(note.kind.loses_data for note in found[plan].notes):
                    cache.store(entries[plan], found[plan])
        if missing and missing[-1] in entries:
            cache.make_room()
        return found


def cluster_around(run: Run, part: Part) -> Cluster | None:
    """The part's job, whose other ranks tell a wait from a transfer. None if it is of no use, or unreadable."""
    if part.kernels and not part.capture.is_simulated and len(collective_tasks(part)):
        with suppress(InputError):  # whoever needs the ranks then says what is lacking
            return Job(run.plan, run.source).cluster(WorkerOptions())
    return None


def summarise(plan: PartPlan, is_thorough: bool) -> Records:
    """The rank's records. One from a timeline has its paths, so that the job's critical path needs no more reading."""
    found, parts = read_records(plan, is_thorough, Source(plan.path, use_cache=False))
    return replace(found, records=tuple(map(_with_paths, found.records, parts))) if parts else found


def _with_paths(record: RankRecord, part: Part) -> RankRecord:
    rank = RankToReplay(record, part)
    with suppress(Exception):  # one rank must not cost the others, and its summaries can stand in
        return replace(record, paths=rank.measured) if rank.analyses else record
    return record


def read_records(plan: PartPlan, is_thorough: bool, source: Source) -> tuple[Records, Sequence[Part]]:
    """A rank's records, from its summaries; and from its timeline too, if they fall short or `is_thorough`.

    With them comes the part behind each, if the timeline was read.
    """
    notes = NoteLog()
    try:
        summary = plan.summaries.read(notes) if plan.summaries else None
        if summary and summary.steps and summary.communication.collectives and not (is_thorough and plan.files):
            return Records((summary,), notes.notes), ()
        records, parts = _from_timeline(plan, summary, notes, source)
        return Records(records, notes.notes), parts
    except StorageError:
        raise
    except Exception as error:  # one rank must not cost the others
        return Records((), (*notes.notes, *left_out(plan, error).notes)), ()


def _from_timeline(
    plan: PartPlan, summary: RankRecord | None, notes: NoteLog, source: Source
) -> tuple[tuple[RankRecord, ...], Sequence[Part]]:
    try:
        with as_a_worker():
            reading = source.read(plan, NoteLog())
        parts = [replace(part, starts=source.starts) for part in reading.parts]
        if all(part.kernels and part.tasks.span_ns is None for part in parts):
            raise InputError(plan.path, N_("it has no timed tasks"))
    except InputError as error:
        if summary is None or not (summary.steps or summary.communication.collectives):
            raise
        what = Message("only the summaries count, because {cause}", cause=error.cause)
        notes.add(NoteKind.DAMAGED, error.path, what, bool(plan.files))
        return (summary,), ()
    for note in reading.notes:
        notes.add(note.kind, Path(note.path), note.what, note.count * note.kind.loses_data, note.where)
    if any(part.kernels is None for part in parts):
        raise InputError(plan.path, N_("it is no profile of a device"))
    records = tuple(replace(record_of(part, rank_in_words(part.name)), passes=pass_times(part)) for part in parts)
    return (combined(summary, records[0]),) if summary and len(records) == 1 else records, parts


def map_ranks(
    work: Callable[[PartPlan], Found], plans: Sequence[PartPlan], is_thorough: bool, worker_options: WorkerOptions
) -> Generator[tuple[PartPlan, Found | Exception], None, None]:
    """Each plan with what `work` made of it. `is_thorough` says whether that reads timelines."""
    if worker_options.scheduler and plans and is_remote(plans[0].path):
        cause = N_("a scheduler's workers cannot use this machine's ssh; give the path as they see it")
        raise InputError(plans[0].path, cause)
    if worker_options.scheduler:
        return map_on_cluster(sharing_copies(work), plans, worker_options.scheduler, worker_options.warn)
    prefetch(file for plan in plans if plan.summaries for file in plan.summaries.files)
    is_large = sum(_bytes_to_read(plan, is_thorough) for plan in plans) > _WORTH_PROCESSES_BYTES
    workers = min(len(plans), worker_options.workers or (_MOST_WORKERS if is_large else 1))
    if workers > 1 and not is_slow(plans[0].path):
        return map_in_processes(sharing_copies(work), plans, workers)
    return ((plan, work(plan)) for plan in plans)


def _timeline_bytes(plan: PartPlan) -> int:
    return text_bytes([file for file in plan.files if exists(file)])


def _bytes_to_read(plan: PartPlan, is_thorough: bool) -> int:
    summaries = [file for file in plan.summaries.files if exists(file)] if plan.summaries else []
    needs_timeline = is_thorough or len(summaries) < 2
    return _BYTES_PER_RANK + text_bytes(summaries) + (_timeline_bytes(plan) if needs_timeline else 0)


def _not_yet_read(found: dict[PartPlan, Records]) -> list[PartPlan]:
    """The ranks that have a timeline, and whose records are from their summaries alone."""
    return [
        plan
        for plan, records in found.items()
        if plan.files and records.records and all(record.work is None for record in records.records)
    ]


def _few(found: dict[PartPlan, Records], names: Collection[str], count: int) -> list[PartPlan]:
    plans = [plan for plan in _not_yet_read(found) if any(record.name in names for record in found[plan].records)]
    return [plan for plan in plans[-count:] if _timeline_bytes(plan) <= _LARGEST_LOOKED_INTO_BYTES]


def _worth_a_closer_look(cluster: Cluster, found: dict[PartPlan, Records]) -> list[PartPlan]:
    """Only a timeline tells what a slow rank ran before it was late, which absent rank is waited for, or the layers."""
    wanted = {cluster.records[slow.member].name for slow in cluster.slow[:_MOST_LOOKED_INTO]}
    if cluster.absent and not wanted:
        wanted = {record.name for record in cluster.records}
    if not wanted and len(computing_ns := cluster.computing_by_stage_ns) > 1:
        ends = (pick(computing_ns, key=computing_ns.__getitem__) for pick in (max, min))
        wanted = {cluster.records[np.flatnonzero(cluster.stage == stage)[0]].name for stage in ends}
    return _few(found, wanted, _MOST_LOOKED_INTO)


def _sample(cluster: Cluster, found: dict[PartPlan, Records]) -> list[PartPlan]:
    """One rank that is not slow, to see what the summaries leave out."""
    records = [cluster.records[cluster.slow[0].typical]] if cluster.slow else cluster.records
    return _few(found, {record.name for record in records}, 1)


def _summaries_mislead(cluster: Cluster, read: Sequence[RankRecord]) -> bool:
    """They show neither a wait inside a kernel, nor that a rank which computes longer has more to do."""
    if any(record.communication.communicating_types for record in read):
        return True
    if not cluster.slow:
        return False
    worst, works = cluster.slow[0], {record.name: record.work for record in read}
    extra_ns, _kernels = extra_work(
        [works.get(cluster.records[member].name) for member in (worst.member, worst.typical)]
    )
    return bool(extra_ns[0] > _NOTABLE_SHARE_OF_EXCESS * worst.excess_ns)


def renamed(plan: PartPlan, found: Records, renamings: Renamings) -> Records:
    records = (replace(one, name=renamings.get((plan.path, one.name), one.name)) for one in found.records)
    return replace(found, records=tuple(records)) if renamings else found


def compact(found: Records) -> Records:
    """Ranks share their collectives' names. A copy of each column lets go of the cache's file."""
    return replace(found, records=tuple(map(_copied, found.records)))


def _copied(value: Any) -> Any:
    if isinstance(value, Text):
        return Text(_copied(value.ids), tuple(map(sys.intern, value.values)))
    if isinstance(value, np.ndarray):
        is_uniform = len(value) and (value == value[0]).all()
        return np.broadcast_to(value[0], len(value)) if is_uniform else value.copy()
    if is_dataclass(value) and not isinstance(value, type):
        return replace(value, **{name: _copied(member) for name, member in vars(value).items()})
    return value


def left_out(plan: PartPlan, error: Exception) -> Records:
    cause = error.cause if isinstance(error, InputError) else explained(error)
    what = Message("{rank} was left out, because {cause}", rank=plan.name, cause=cause)
    return Records((), (Note(NoteKind.DAMAGED, str(plan.path), what),))
