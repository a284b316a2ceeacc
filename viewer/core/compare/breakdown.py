"""A run's time, split into rows that add up to it exactly. Two breakdowns therefore subtract."""

from collections import Counter
from dataclasses import dataclass
from fractions import Fraction
from math import lcm

import numpy as np

from viewer.core.analysis.host.launches import GapCause, gap_causes
from viewer.core.analysis.intervals import Intervals
from viewer.core.analysis.scope import TimeRange
from viewer.core.compare.side import Members, Side
from viewer.core.compare.timing import means_that_add_up
from viewer.core.model.arrays import NO_TIME, NONE, Flags, Ints, gather, sum_by
from viewer.core.model.columns import Text, concat_rows, take_rows
from viewer.core.model.tasks import Role, Tasks

IDLE_ROWS = {
    GapCause.HOST_BOUND: "idle: host-bound",
    GapCause.QUEUED: "idle: queued",
    GapCause.UNATTRIBUTED: "idle: unattributed",
}
ALL_IDLE = "idle"
FOR_BATCH, FOR_HUBS, FOR_DISPATCH = "wait: batch", "wait: hubs", "wait: dispatch"


@dataclass(frozen=True, eq=False)
class Breakdown:
    time_ns: dict[str, int]
    members: Members
    """Behind idle time or a wait is the task that ended it."""


@dataclass(frozen=True, eq=False)
class _Stretches:
    """Stretches of time, no two of which overlap."""

    task: Ints
    row: Text
    time_ns: Ints


def profile_breakdown(side: Side, row_of_task: Text) -> Breakdown:
    """An instant goes to the compute task that is running, else to the collective, else to a cause of idleness."""
    windows, weighted = side.timing.windows, []
    for stratum in side.timing.strata:
        counted = Intervals(windows.start_ns[stratum.places], windows.end_ns[stratum.places])
        weighted.append((_stretches(side, row_of_task, counted.gaps(*_all_time(side))), stratum.weight))
    return _summed(weighted)


def _stretches(side: Side, row_of_task: Text, not_counted: Intervals) -> list[_Stretches]:
    tasks = side.part.tasks
    pieces, busy = [], Intervals.union(tasks.start_ns[:0], tasks.end_ns[:0])
    for role in (Role.COMPUTE, Role.COMMUNICATION):
        rows = _in_start_order(tasks, tasks.is_work & (tasks.role == role))
        pieces.append(_Stretches(rows, row_of_task.take(rows), _time_as_earliest(tasks, rows, not_counted | busy)))
        busy |= Intervals.union(tasks.start_ns[rows], tasks.end_ns[rows])
    return [*pieces, _idle_pieces(side, busy, not_counted)]


def _all_time(side: Side) -> TimeRange:
    """The span, and the gap that the last step is given."""
    begin_ns, end_ns = side.timing.span
    return begin_ns, max(end_ns, int(side.timing.windows.end_ns[-1]))


def _time_as_earliest(tasks: Tasks, rows: Ints, taken: Intervals) -> Ints:
    """For how long each task was the earliest started of those running, outside the time that is taken.

    That begins once all earlier ones have ended:  0–10, 2–6 and 4–13 get 0–10, nothing and 10–13.
    """
    end_ns = np.maximum.accumulate(tasks.end_ns[rows])
    start_ns = np.maximum(tasks.start_ns[rows], np.append(NO_TIME, end_ns)[:-1])
    time_ns: Ints = end_ns - start_ns - taken.between(start_ns, end_ns)
    return time_ns


def _idle_pieces(side: Side, busy: Intervals, not_counted: Intervals) -> _Stretches:
    tasks, gaps = side.part.tasks, busy.gaps(*_all_time(side))
    rows = _in_start_order(tasks, tasks.is_work & (tasks.role <= Role.COMMUNICATION))
    next_task = np.append(rows, NONE)[np.searchsorted(tasks.start_ns[rows], gaps.end_ns)]
    cause = gap_causes(side.part, gather(side.analyses.launching_calls, next_task, NONE), gaps.start_ns, gaps.end_ns)
    if side.timing.estimated_gap_ns > 0 and len(cause):  # it is taken to be like the gap before the last step
        before = np.searchsorted(gaps.start_ns, side.timing.windows.start_ns[-1]) - 1
        cause[next_task == NONE] = cause[before]
    time_ns = gaps.end_ns - gaps.start_ns - not_counted.between(gaps.start_ns, gaps.end_ns)
    return _Stretches(next_task, Text(cause, tuple(IDLE_ROWS[gap_cause] for gap_cause in GapCause)), time_ns)


def _in_start_order(tasks: Tasks, wanted: Flags) -> Ints:
    rows = np.flatnonzero(wanted)
    return rows[np.argsort(tasks.start_ns[rows], kind="stable")]


def chain_breakdown(side: Side, row_of_task: Text) -> Breakdown:
    """The critical path's runs, and the waits between them."""
    chain, waits = side.analyses.chain, side.analyses.waits
    assert chain
    assert waits
    batch = side.part.tasks.batch[chain.tasks]
    opens_batch = np.append(False, batch[1:] != batch[:-1])
    for_batch_ns = np.where(opens_batch, chain.wait_ns, 0)
    # The chain's last task has ended, so only a hub can have kept the next from being ready.
    unready_ns = waits.ready_ns[chain.tasks] - (chain.start_ns - chain.wait_ns)
    for_hubs_ns = unready_ns.clip(0, chain.wait_ns - for_batch_ns)
    waits_ns = {
        FOR_BATCH: for_batch_ns,
        FOR_HUBS: for_hubs_ns,
        FOR_DISPATCH: chain.wait_ns - for_batch_ns - for_hubs_ns,
    }
    waited = [_Stretches(chain.tasks, Text.repeat(row, len(batch)), time_ns) for row, time_ns in waits_ns.items()]
    runs = _Stretches(chain.tasks, row_of_task.take(chain.tasks), chain.run_ns)
    return _summed([([runs, *waited], Fraction(1))])


def _summed(weighted: list[tuple[list[_Stretches], Fraction]]) -> Breakdown:
    common = lcm(*(weight.denominator for _pieces, weight in weighted))
    totals_ns, members = Counter[str](), []
    for pieces, weight in weighted:
        joined = concat_rows([take_rows(piece, piece.time_ns > 0) for piece in pieces])
        rows = joined.row.compact()
        for name, total_ns in zip(
            rows.values, sum_by(rows.ids, joined.time_ns, len(rows.values)).tolist(), strict=True
        ):
            totals_ns[name] += total_ns * int(weight * common)
        members.append(Members(joined.task, rows))
    names = sorted(totals_ns)  # so that like runs are rounded alike
    means_ns = means_that_add_up([totals_ns[name] for name in names], common)
    return Breakdown(dict(zip(names, means_ns, strict=True)), concat_rows(members))
