"""A rank's record, from its part."""

from dataclasses import replace

import numpy as np

from viewer.core.analysis.overlap import overlap_by_step, overlap_of
from viewer.core.model.arrays import NONE, Ints, find_in_turn, gather
from viewer.core.model.columns import Text
from viewer.core.model.communication import Collectives, Communication, RankRecord, StepTimes
from viewer.core.model.part import Part
from viewer.core.model.tasks import Role


def record_of(part: Part, rank: int | None) -> RankRecord:
    return RankRecord(part.name, rank, _step_times(part), communication_of(part))


def collective_tasks(part: Part) -> Ints:
    """In start order."""
    tasks = np.flatnonzero(part.tasks.is_work & (part.tasks.role == Role.COMMUNICATION))
    return tasks[np.argsort(part.tasks.start_ns[tasks], kind="stable")]


def communication_of(part: Part) -> Communication:
    """With a row for each of `collective_tasks`."""
    known, tasks, rows = part.tables.get(Communication) or Communication(), part.tasks, collective_tasks(part)
    collectives = replace(
        Collectives.timed(_names(part, rows), tasks.start_ns[rows], tasks.duration_ns[rows]),
        ran_before=_ran_before(part, rows),
    )
    if part.kernels:
        collectives = replace(collectives, step=part.kernels.step[rows].astype(np.int32))
    return replace(known, collectives=_filled_in(collectives, known.collectives))


def combined(summary: RankRecord, of_part: RankRecord) -> RankRecord:
    """The summaries' figures win, so that all ranks' are of one kind."""
    first, second = summary.communication, of_part.communication
    communication = replace(
        first,
        collectives=_filled_in(first.collectives, second.collectives) if first.collectives else second.collectives,
        traffic=first.traffic or second.traffic,
    )
    rank = summary.rank if of_part.rank is None else of_part.rank
    return RankRecord(of_part.name, rank, summary.steps or of_part.steps, communication, summary.stage)


def tasks_of_rows(part: Part, rows: Collectives) -> Ints:
    """The task that each of the rank's own rows stands for, or NONE."""
    tasks = collective_tasks(part)
    return gather(tasks, _twins(rows.name, _names(part, tasks)), NONE)


def _names(part: Part, tasks: Ints) -> Text:
    """NCCL's are C++ signatures."""
    known = part.tables.get(Communication)
    return (part.tasks.op_type if known and known.goes_by_order else part.tasks.name).take(tasks).compact()


def _twins(names: Text, others: Text) -> Ints:
    """For each name, the other of the same name and turn."""
    ids = Text.concat([names, others]).ids
    return find_in_turn(ids[len(names) :], ids[: len(names)])


def _step_times(part: Part) -> StepTimes | None:
    overlaps = overlap_by_step(part) or list(filter(None, [overlap_of(part)]))
    rows = [
        (NONE if own.step is None else own.step, own.computing_ns, own.communication_not_overlapped_ns, own.free_ns)
        for own in overlaps
    ]
    if (whole := overlap_of(part)) and whole.begin_ns < overlaps[0].begin_ns:
        before = overlap_of(part, (whole.begin_ns, overlaps[0].begin_ns))
        assert before
        rows.insert(0, (NONE, before.computing_ns, before.communication_not_overlapped_ns, before.free_ns))
    return StepTimes(*np.array(rows, np.int64).T) if rows else None


def _ran_before(part: Part, collectives: Ints) -> Text:
    tasks = part.tasks
    compute = np.flatnonzero(tasks.is_work & (tasks.role == Role.COMPUTE))
    compute = compute[np.argsort(tasks.end_ns[compute], kind="stable")]
    ended = np.searchsorted(tasks.end_ns[compute], tasks.start_ns[collectives], "right")
    return tasks.op_type.gather(gather(compute, ended - 1, NONE)).compact()


def _filled_in(own: Collectives, other: Collectives) -> Collectives:
    """What it does not know is taken from the other's rows."""
    twin = _twins(own.name, other.name)

    def number(known: Ints, otherwise: Ints) -> Ints:
        return np.where(known >= 0, known, gather(otherwise, twin, NONE))

    return replace(
        own,
        group=own.group.or_else(other.group.gather(twin)),
        step=number(own.step, other.step),
        is_pair=own.is_pair | gather(other.is_pair, twin, False),
        link=own.link.or_else(other.link.gather(twin)),
        size_bytes=number(own.size_bytes, other.size_bytes),
        transit_ns=number(own.transit_ns, other.transit_ns),
        peer=number(own.peer, other.peer),
        peer_wait_ns=number(own.peer_wait_ns, other.peer_wait_ns),
        ran_before=own.ran_before.or_else(other.ran_before.gather(twin)),
    )
