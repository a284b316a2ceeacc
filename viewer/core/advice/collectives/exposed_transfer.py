"""Data is moved between ranks while nothing computes."""

import re
from collections.abc import Iterator

import numpy as np

from viewer.core import units
from viewer.core.advice.collectives.waits import Waited, waited_by
from viewer.core.advice.rule import Subject, Suggestion, costliest
from viewer.core.analysis.families import type_in_name
from viewer.core.analysis.intervals import Intervals
from viewer.core.analysis.prose import sentences
from viewer.core.messages import N_, Message
from viewer.core.model.arrays import Ints
from viewer.core.model.tasks import Role
from viewer.core.whatif.changes import Changes, Scaling

_SMALL_BYTES, _ALIGNMENT_BYTES, _NOTABLE_SHARE = 1 << 20, 512, 0.25
_SERIAL_NUMBERS = re.compile(r"(-op\d+)?_+[\d_]*$")


def suggest(subject: Subject) -> Iterator[Suggestion]:
    waited, columns = waited_by(subject), subject.part.tasks
    is_compute = columns.is_work & (columns.role == Role.COMPUTE)
    computing = Intervals.union(columns.start_ns[is_compute], columns.end_ns[is_compute])
    begin_ns, end_ns = columns.start_ns[waited.task] + waited.wait_ns, columns.end_ns[waited.task]
    exposed_ns = end_ns - begin_ns - computing.between(begin_ns, end_ns)
    if not len(rows := np.flatnonzero(exposed_ns > 0)):
        return
    types = columns.op_type.take(waited.task).map(
        lambda name: _SERIAL_NUMBERS.sub("", units.bare_name(type_in_name(name)))
    )
    ((name, _rows),) = costliest(types, rows, exposed_ns, 1)
    tasks, is_sure = waited.task[rows], 2 * exposed_ns[waited.is_whole].sum() > exposed_ns.sum()
    if is_sure:
        title, remedy = (
            N_("{time} of transfers have no computing beside them, most of all {name}."),
            Message("computing hides them"),
        )
    else:
        title = N_("{time} of collectives have no computing beside them, most of all {name}. Some may be waits.")
        remedy = Message("computing hides them, waits included")
    yield Suggestion(
        Message(title, time=units.duration(int(exposed_ns.sum())), name=name),
        sentences(*_fixes(waited, exposed_ns, is_sure)),
        Changes([Scaling(Message("hidden transfers"), tasks, 1 - exposed_ns[rows] / columns.busy_ns[tasks])]),
        remedy,
        tasks,
    )


def _fixes(waited: Waited, exposed_ns: Ints, is_sure: bool) -> Iterator[str]:
    if not is_sure:
        yield Message("First tell waits from transfers: open all ranks together, profiled at Level1 or higher.")
    yield Message(
        "Overlap them with computing: async_op=True, or the framework's option to overlap gradient reduction."
    )
    size_bytes, notable_ns = waited.size_bytes, _NOTABLE_SHARE * exposed_ns.sum()
    is_small = (size_bytes > 0) & (size_bytes < _SMALL_BYTES) & (exposed_ns > 0)
    if exposed_ns[is_small].sum() > notable_ns:
        yield Message(
            "{count:,} move under 1 MiB; gather them into larger buckets (bucket_cap_mb).", count=is_small.sum()
        )
    is_unaligned = (size_bytes > _ALIGNMENT_BYTES) & (size_bytes % _ALIGNMENT_BYTES > 0) & (exposed_ns > 0)
    if exposed_ns[is_unaligned].sum() > notable_ns:
        yield Message("{count:,} are not a multiple of 512 bytes; pad them.", count=is_unaligned.sum())
