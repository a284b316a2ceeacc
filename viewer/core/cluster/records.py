"""A rank's record, from its part."""

from dataclasses import replace

import numpy as np

from viewer.core.analysis.arrow import number_by_first_use
from viewer.core.analysis.device.overlap import overlap_by_step, overlap_of
from viewer.core.analysis.intervals import Intervals
from viewer.core.model.arrays import NONE, Flags, Ints, find_in_turn, gather, mask_of, sum_by
from viewer.core.model.columns import Text, concat_rows, take_rows
from viewer.core.model.communication import IN_KERNELS, Collectives, Communication, RankRecord, StepTimes, Work
from viewer.core.model.part import Part
from viewer.core.model.tasks import Role
from viewer.core.model.traits import Family, Purpose, Trait


def record_of(part: Part, rank: int | None) -> RankRecord:
    return RankRecord(
        part.name, rank, _step_times(part), communication_of(part), part.capture.runtime, work=_work(part)
    )


def collective_tasks(part: Part) -> Ints:
    """The collectives' tasks in start order, with the kernels that communicate unless listed as a collective too."""
    is_collective = part.tasks.is_work & (part.tasks.role == Role.COMMUNICATION)
    tasks = np.flatnonzero(is_collective | _communicating_kernels(part)[0])
    return tasks[np.argsort(part.tasks.start_ns[tasks], kind="stable")]


def communication_of(part: Part) -> Communication:
    """A part's communication, with a row for each of `collective_tasks`."""
    known, tasks, rows = part.tables.get(Communication) or Communication(), part.tasks, collective_tasks(part)
    is_kernel, is_inside = (flags[rows] for flags in _communicating_kernels(part))
    family, is_pair = part.traits.exchange.take(rows), part.traits.has(Trait.PAIR)[rows]
    collectives = replace(
        Collectives.timed(_names(part, rows), tasks.start_ns[rows], tasks.duration_ns[rows], family, is_pair),
        group=Text(is_kernel.astype(np.int32), ("", IN_KERNELS)),
        ran_before=_ran_before(part, rows),
        follows_experts=_follows_experts(part, rows, family),
        is_in_kernel=is_kernel | is_inside,
    )
    if part.kernels:
        collectives = replace(collectives, step=part.kernels.step[rows].clip(min=NONE).astype(np.int32))
    return replace(known, collectives=_filled_in(collectives, known.collectives))


def combined(summary: RankRecord, of_part: RankRecord) -> RankRecord:
    """The summaries' figures win, so that all ranks' are of one kind. They lack the kernels that communicate."""
    first, second = summary.communication, of_part.communication
    collectives = second.collectives
    if first.collectives:
        kernels = take_rows(collectives, collectives.group.equals(IN_KERNELS))
        collectives = concat_rows([_filled_in(first.collectives, collectives), kernels])
        collectives = take_rows(collectives, np.argsort(collectives.start_ns, kind="stable"))
    communication = replace(
        first,
        collectives=collectives,
        traffic=first.traffic or second.traffic,
        communicating_types=second.communicating_types,
    )
    rank = summary.rank if of_part.rank is None else of_part.rank
    return replace(
        of_part, rank=rank, steps=summary.steps or of_part.steps, communication=communication, stage=summary.stage
    )


def tasks_of_rows(part: Part, rows: Collectives) -> Ints:
    """The task that each of the rank's own rows stands for, or NONE."""
    tasks = collective_tasks(part)
    return gather(tasks, _twins(rows.name, _names(part, tasks)), NONE)


def kernels_around(part: Part, collectives: Ints) -> Ints:
    """For each of these tasks, the kernel whose communication it is; or else itself. NONE stays NONE."""
    tasks, known = part.tasks, part.tables.get(Communication)
    if not (known and known.communicating_types):
        return collectives
    is_kernel, is_inside = _communicating_kernels(part)
    kernels = np.flatnonzero(tasks.is_work & tasks.op_type.equals(*known.communicating_types) & ~is_kernel)
    kernels = kernels[np.argsort(tasks.start_ns[kernels], kind="stable")]
    last = gather(kernels, np.searchsorted(tasks.start_ns[kernels], tasks.start_ns[collectives], "right") - 1, NONE)
    return np.where(gather(is_inside, collectives, False) & (last >= 0), last, collectives)


def _names(part: Part, tasks: Ints) -> Text:
    """NCCL's are C++ signatures, and a kernel's may differ from rank to rank."""
    known, types = part.tables.get(Communication), part.tasks.op_type.take(tasks).compact()
    if known and known.goes_by_order:
        return types
    is_kernel = part.tasks.role[tasks] == Role.COMPUTE
    return part.tasks.name.take(tasks).compact().with_rows(is_kernel, types.take(is_kernel))


def _communicating_kernels(part: Part) -> tuple[Flags, Flags]:
    """By task: the kernels that stand for their own communication, and the collectives that stand for a kernel's.

    Some versions list the communication of a fused matmul as a collective, which then starts while the kernel runs.
    """
    tasks, known = part.tasks, part.tables.get(Communication)
    is_kernel, is_inside = np.zeros((2, len(tasks)), np.bool_)
    for op_type in known.communicating_types if known else ():
        kernels = np.flatnonzero(tasks.is_work & tasks.op_type.equals(op_type))
        running = Intervals.union(tasks.start_ns[kernels], tasks.end_ns[kernels])
        collectives = np.flatnonzero(tasks.is_work & (tasks.role == Role.COMMUNICATION))
        inside = collectives[running.between(tasks.start_ns[collectives], tasks.start_ns[collectives] + 1) > 0]
        if part.traits.family.take(kernels).equals(Family.MATMUL).any() and 2 * len(inside) > len(kernels):
            is_inside[inside] = True
        else:
            is_kernel[kernels] = True
    return is_kernel, is_inside


def _work(part: Part) -> Work | None:
    """Medians over the steps, so that a step that the capture cut into does not count."""
    tasks = part.tasks
    rows = np.flatnonzero(tasks.is_work & (tasks.role == Role.COMPUTE))
    if part.kernels is None or not len(rows):
        return None
    rows = rows[part.kernels.step[rows] >= 0] if (part.kernels.step[rows] >= 0).any() else rows
    types, (step, firsts) = tasks.op_type.take(rows).compact(), number_by_first_use(part.kernels.step[rows])
    cell, shape = types.ids.astype(np.int64) * len(firsts) + step, (len(types.values), len(firsts))
    count, time_ns = (
        np.sort(sum_by(cell, column, shape[0] * shape[1]).reshape(shape))[:, len(firsts) // 2]
        for column in (np.ones(len(rows), np.int64), tasks.busy_ns[rows])
    )
    launches = np.bincount(types.ids)
    median_ns = tasks.busy_ns[rows[np.lexsort((tasks.busy_ns[rows], types.ids))]][
        np.cumsum(launches) - launches // 2 - 1
    ]
    return take_rows(Work(Text(np.arange(len(count)), types.values), count, time_ns, median_ns), count > 0)


def _twins(names: Text, others: Text) -> Ints:
    """For each name, the other of the same name and turn."""
    ids = Text.concat([names, others]).ids
    return find_in_turn(ids[len(names) :], ids[: len(names)])


def _step_times(part: Part) -> StepTimes | None:
    overlaps = overlap_by_step(part) or list(filter(None, [overlap_of(part)]))
    rows = [
        (
            NONE if times.step is None else times.step,
            times.computing_ns,
            times.communication_not_overlapped_ns,
            times.free_ns,
        )
        for times in overlaps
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


def _follows_experts(part: Part, collectives: Ints, family: Text) -> Flags:
    tasks, exchanges = part.tasks, np.flatnonzero(family.equals(Family.ALL_TO_ALL))
    is_expert = tasks.is_work & (part.traits.purpose == Purpose.ROUTING) & part.traits.family.equals(Family.MATMUL)
    ended = np.searchsorted(np.sort(tasks.end_ns[is_expert]), tasks.start_ns[collectives[exchanges]], "right")
    return mask_of(exchanges[np.diff(ended, prepend=0) > 0], len(collectives))


def _filled_in(base: Collectives, other: Collectives) -> Collectives:
    """What it does not know is taken from the other's rows."""
    twin = _twins(base.name, other.name)
    other_transfer_ns = gather(other.transfer_ns, twin, NONE)  # a timeline has all planes, and a summary only the main

    def number(known: Ints, otherwise: Ints) -> Ints:
        return np.where(known >= 0, known, gather(otherwise, twin, NONE))

    return replace(
        base,
        group=base.group.or_else(other.group.gather(twin)),
        step=number(base.step, other.step),
        is_pair=base.is_pair | gather(other.is_pair, twin, False),
        link=base.link.or_else(other.link.gather(twin)),
        size_bytes=number(base.size_bytes, other.size_bytes),
        transit_ns=number(base.transit_ns, other.transit_ns),
        transfer_ns=np.where(other_transfer_ns >= 0, other_transfer_ns, base.transfer_ns),
        peer=number(base.peer, other.peer),
        peer_wait_ns=number(base.peer_wait_ns, other.peer_wait_ns),
        ran_before=base.ran_before.or_else(other.ran_before.gather(twin)),
        follows_experts=base.follows_experts | gather(other.follows_experts, twin, False),
        is_in_kernel=base.is_in_kernel | gather(other.is_in_kernel, twin, False),
    )
