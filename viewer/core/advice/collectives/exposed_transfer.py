"""Data is moved between ranks while nothing computes."""

import re
from collections.abc import Iterator

import numpy as np

from viewer.core import units
from viewer.core.advice.collectives.waits import RankWaits, waited_by
from viewer.core.advice.rule import AdviceContext, Fix, Suggestion, costliest
from viewer.core.analysis.intervals import Intervals
from viewer.core.analysis.prose import sentences
from viewer.core.cluster.one_rank import how_to_tell_waits
from viewer.core.messages import N_, Message
from viewer.core.model.arrays import Ints
from viewer.core.model.communication import Communication
from viewer.core.model.part import Part
from viewer.core.model.tasks import Role
from viewer.core.model.traits import Family
from viewer.core.whatif.scenario import Scaling

WAITS_INCLUDED = Message("computing hides them, waits included")
"""The remedy where a rank's waits cannot be told from its transfers."""
_SMALL_BYTES, _NOTABLE_SHARE = 1 << 20, 0.25
_SERIAL_NUMBERS = re.compile(r"_[\d_]*$")


def suggest(context: AdviceContext) -> Iterator[Suggestion]:
    waited, columns = waited_by(context), context.part.tasks
    begin_ns, end_ns = columns.start_ns[waited.task] + waited.wait_ns, columns.end_ns[waited.task]
    exposed_ns = end_ns - begin_ns - computing_in(context.part).between(begin_ns, end_ns)
    if not len(rows := np.flatnonzero(exposed_ns > 0)):
        return
    operators = context.part.traits.operator.take(waited.task)
    types = operators.map(lambda name: _SERIAL_NUMBERS.sub("", units.bare_name(name)))
    ((name, worst),) = costliest(types, rows, exposed_ns, 1)
    tasks, is_sure = waited.task[rows], 2 * exposed_ns[waited.is_known].sum() > exposed_ns.sum()
    fix = _how_to_hide(context, waited, worst, name)
    fix = fix._replace(how=sentences(fix.how, *_sizes(context.part, waited, exposed_ns)))
    if is_sure:
        cause = N_("For {time}, data is transferred with no computing beside it, most of all in {name}.")
        remedy = Message("computing hides them")
    else:
        cause = N_("Nothing computes during some collectives, most of all {name}, and they may be waits.")
        remedy = WAITS_INCLUDED
        first = Message(
            "First tell waits from transfers: {remedy}. What follows helps only with transfers.",
            remedy=how_to_tell_waits(context.part, context.cluster),
        )
        fix = Fix(Message("Find out whether {name} waits or transfers", name=name), sentences(first, fix.how))
    yield Suggestion(
        Message(cause, name=name, time=units.duration(exposed_ns[rows].sum())),
        fix,
        [Scaling(tasks, 1 - exposed_ns[rows] / columns.busy_ns[tasks])],
        remedy,
        tasks,
    )


def computing_in(part: Part) -> Intervals:
    is_compute = part.tasks.is_work & (part.tasks.role == Role.COMPUTE)
    return Intervals.union(part.tasks.start_ns[is_compute], part.tasks.end_ns[is_compute])


def _how_to_hide(context: AdviceContext, waited: RankWaits, rows: Ints, name: str) -> Fix:
    """`rows` are the collectives of the costliest type, which is called `name`."""
    part, kind, group = context.part, waited.collectives.family, waited.collectives.group
    alike = waited.task[(kind.ids == kind.ids[rows[0]]) & np.isin(group.ids, group.ids[rows])]
    if _runs_beside_computing(part, alike) or (kind[rows[0]] == Family.ALL_REDUCE and _uses_ddp(part)):
        return Fix(
            Message("Send less in {name}, or start it earlier", name=name),
            Message("They are asynchronous already, but outlast the computing. Send less, or start them earlier."),
        )
    overlap = Message("Overlap {name} with computing", name=name)
    if kind[rows[0]] == Family.SEND_RECV:
        how = Message(
            "Start each send and receive ahead of computing that does not need it, as an interleaved pipeline does."
        )
        return Fix(overlap, how)
    if part.capture.is_pytorch and not _is_in_a_graph(context, waited.task[rows]):
        how = Message(
            "Overlap them with computing that does not need their result: "
            "async_op=True, or the framework's option to overlap communication."
        )
        return Fix(overlap, how, "async_op=True")
    how = Message("Split or move them, so that computing that does not need their result runs beside them.")
    return Fix(overlap, how)


def _sizes(part: Part, waited: RankWaits, exposed_ns: Ints) -> Iterator[str]:
    size_bytes, notable_ns = waited.collectives.size_bytes, _NOTABLE_SHARE * exposed_ns.sum()
    is_small = (size_bytes > 0) & (size_bytes < _SMALL_BYTES) & (exposed_ns > 0) & ~waited.collectives.is_pair
    if exposed_ns[is_small].sum() > notable_ns:
        if _uses_ddp(part) and waited.collectives.family.equals(Family.ALL_REDUCE)[is_small].all():
            fix = N_("{count:,} move under 1 MiB; gather them into larger buckets (bucket_cap_mb).")
        else:
            fix = N_("{count:,} move under 1 MiB; gather them into larger buckets.")
        yield Message(fix, count=is_small.sum())
    alignment_bytes = _library(part).alignment_bytes
    is_unaligned = (size_bytes > alignment_bytes) & (size_bytes % alignment_bytes > 0) & (exposed_ns > 0)
    if exposed_ns[is_unaligned].sum() > notable_ns:
        yield Message("{count:,} move unaligned sizes; pad them to a multiple of 512 bytes.", count=is_unaligned.sum())


def _library(part: Part) -> Communication:
    return part.tables.get(Communication) or Communication()


def _uses_ddp(part: Part) -> bool:
    """It always reduces gradients asynchronously."""
    return any(map(re.compile(part.capture.runtime.data_parallel).search, part.slices.name.values))


def _runs_beside_computing(part: Part, collectives: Ints) -> bool:
    """Whether a kernel starts and ends while one of them runs, which a blocking collective would not allow."""
    tasks = part.tasks
    compute = np.flatnonzero(tasks.is_work & (tasks.role == Role.COMPUTE) & (tasks.duration_ns > 0))
    running = Intervals.union(tasks.start_ns[collectives], tasks.end_ns[collectives])
    return bool((running.between(tasks.start_ns[compute], tasks.end_ns[compute]) == tasks.duration_ns[compute]).any())


def _is_in_a_graph(context: AdviceContext, tasks: Ints) -> bool:
    """A graph's replay makes no call that an option could be given to."""
    in_graph = context.in_graph
    return bool(in_graph[tasks].any() or 2 * in_graph.sum() > len(in_graph))
