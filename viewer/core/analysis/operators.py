"""Tasks summed up by operator."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pyarrow as pa
from strenum import StrEnum

from viewer.core.analysis import arrow
from viewer.core.analysis.analyses import Analyses
from viewer.core.analysis.bounds import BOUND_KEYS, Bound, Bounds
from viewer.core.analysis.efficiency_tables import limiter_columns
from viewer.core.analysis.scope import Scope
from viewer.core.model.arrays import NONE, Floats, Ints, offsets_of, run_offsets, stable_order, sum_by
from viewer.core.model.columns import Ragged, Text
from viewer.core.model.part import Part
from viewer.core.model.tasks import Role
from viewer.core.progress import checkpoint

SHARE_COLUMNS = ("memory_share", "communication_share", "mma_share", "gp_share")
_HISTOGRAM_BINS = 31


class Grouping(StrEnum):
    TYPE = "type"
    NAME = "name"
    TYPE_AND_SHAPE = "shape"


@dataclass(frozen=True, eq=False)
class Operators:
    table: pa.Table
    """Largest total first. Totals and shares count time within the range; the other figures, whole tasks."""
    tasks: Ragged
    """The tasks of each row."""
    row_of_task: Ints

    def row_of(self, task: int) -> int | None:
        return int(self.row_of_task[task]) if self.row_of_task[task] >= 0 else None


def executions_ns(part: Part, tasks: Ints) -> Ints:
    if part.tasks.span_ns is None:  # tasks with no start are not drawn, and ran once each
        return part.tasks.busy_ns[tasks]
    rows = part.executions.take(tasks).values
    durations_ns: Ints = part.slices.end_ns[rows] - part.slices.start_ns[rows]
    return durations_ns


def types_by_time(part: Part) -> list[str]:
    """Those of timed tasks, the longest in all first."""
    types = part.tasks.op_type.take(part.tasks.is_work).compact()
    total_ns = sum_by(types.ids, part.tasks.busy_ns[part.tasks.is_work], len(types.values))
    return [types.values[place] for place in np.argsort(-total_ns, kind="stable").tolist()]


def duration_histogram(durations_ns: Ints) -> tuple[Ints, Floats]:
    """Counts, and the edges of their bins."""
    low_ns, high_ns = float(durations_ns.min()), float(durations_ns.max())
    margin_ns = 0 if high_ns - low_ns > high_ns / 1000 else max(10, high_ns / 20)
    return np.histogram(durations_ns, _HISTOGRAM_BINS, (low_ns - margin_ns, high_ns + margin_ns))


def operators_of(
    analyses: Analyses, scope: Scope, grouping: Grouping = Grouping.TYPE, per_execution: bool = False
) -> Operators:
    """A task that is spread over many cores runs once on each. `per_execution` is for the mean and percentiles."""
    part, tasks = analyses.part, analyses.part.tasks
    rows = np.flatnonzero(scope.work)
    keys = {"name": tasks.name if grouping is Grouping.NAME else tasks.op_type, "kind": tasks.kind}
    if grouping is Grouping.TYPE_AND_SHAPE:
        keys["input_shapes"] = part.kernels.input_shapes if part.kernels else Text.repeat("", len(tasks))
    group, total_ns = _groups_by_falling_total([key.take(rows) for key in keys.values()], scope.time_ns[rows])

    counts = np.bincount(group, minlength=len(total_ns))
    members = Ragged(offsets_of(counts), rows[stable_order(group)])
    firsts = members.values[members.offsets[:-1]]
    checkpoint()
    executions = sum_by(group, part.executions.counts[rows].clip(min=1), len(counts))
    timed = executions if per_execution else counts
    offsets = offsets_of(timed)
    durations_ns = executions_ns(part, members.values) if per_execution else tasks.busy_ns[members.values]
    for first, stop in zip(offsets[:-1][timed > 1].tolist(), offsets[1:][timed > 1].tolist(), strict=True):
        durations_ns[first:stop].sort()
    busy_ns = sum_by(group, tasks.busy_ns[rows], len(counts))

    def percentile(percent: int) -> Ints:  # by nearest rank, so that it is a duration that occurred
        places: Ints = offsets[:-1] + -(-timed * percent // 100) - 1
        return durations_ns[places]

    communicates = (tasks.role[firsts] == Role.COMMUNICATION).astype(np.int8)
    columns = {
        **{name: arrow.text(key.take(firsts)) for name, key in keys.items()},
        "count": counts,
        "total_ns": total_ns,
        "self_ns": sum_by(group, _self_time_ns(part, scope.time_ns)[rows], len(counts)),
        "mean_ns": busy_ns / timed,
        "p50_ns": percentile(50),
        "p99_ns": percentile(99),
        "min_ns": durations_ns[offsets[:-1]],
        "max_ns": percentile(100),
        "share_of": arrow.text(Text(communicates, ("compute", "communication"))),
        "share": total_ns / sum_by(communicates, total_ns, 2)[communicates].clip(min=1),
    }
    row_of_task = np.full(len(tasks), NONE, np.int32)
    row_of_task[rows] = group
    columns |= _bound_columns(analyses.bounds, rows, group, len(counts), scope)
    columns |= {"executions": executions, "execution_mean_ns": busy_ns / executions}
    return Operators(pa.table(columns), members, row_of_task)


def with_limiters(analyses: Analyses, operators: Operators, table: pa.Table) -> pa.Table:
    """`table` has the operators' rows."""
    tasks, row = operators.tasks.values, operators.tasks.owners
    if analyses.limiters:
        for name, column in limiter_columns(analyses.limiters, tasks, row, analyses.part.tasks.busy_ns[tasks]).items():
            table = table.append_column(name, column)
    return table


def longest_in_all(key: Text, scope: Scope, count: int) -> list[tuple[str, Ints, int]]:
    """The values of a column with the most time, whatever engine ran them: each with its tasks and that time."""
    rows = np.flatnonzero(scope.work)
    group, total_ns = _groups_by_falling_total([key.take(rows)], scope.time_ns[rows])
    members = [rows[group == number] for number in range(min(count, len(total_ns)))]
    return [(key[tasks[0]], tasks, int(ns)) for tasks, ns in zip(members, total_ns, strict=False)]


def main_shapes(part: Part, operators: Operators) -> pa.Array:
    """For each row, the input shapes that most of its time is in, and how many others it has."""
    rows, row = operators.tasks.values, operators.tasks.owners
    shapes = part.kernels.input_shapes.take(rows) if part.kernels else Text.repeat("", len(rows))
    number, firsts = arrow.number_by_first_use(row, shapes.ids)
    by_row_and_time = np.lexsort((-sum_by(number, part.tasks.busy_ns[rows], len(firsts)), row[firsts]))
    offsets = run_offsets(row[firsts][by_row_and_time])
    mains = zip(shapes.take(firsts[by_row_and_time[offsets[:-1]]]).tolist(), np.diff(offsets).tolist(), strict=True)
    return arrow.text(Text.of(f"{main}  +{count - 1:,}" if main and count > 1 else main for main, count in mains))


def _groups_by_falling_total(keys: list[Text], time_ns: Ints) -> tuple[Ints, Ints]:
    group, firsts = arrow.number_by_first_use(*(key.ids for key in keys))
    total_ns = sum_by(group, time_ns, len(firsts))
    order = np.argsort(-total_ns, kind="stable")
    return np.argsort(order)[group], total_ns[order]


def _self_time_ns(part: Part, time_ns: Ints) -> Ints:
    """Each task's time less its children's. Only a plain trace's tasks nest; a device's merely overlap."""
    slices = part.slices
    if part.kernels or any(lane.core_type or lane.is_pipe for lane in part.lanes):
        return time_ns
    self_ns = time_ns.copy()
    for lane in range(len(part.lanes)):
        for outer, inner in pairwise(slices.tracks(lane)):
            checkpoint()
            child = np.arange(inner.start, inner.stop)
            parent = slices.last_started(outer, slices.start_ns[child])
            nested = (parent >= 0) & (slices.end_ns[parent] >= slices.end_ns[child])
            nested &= (slices.task[parent] >= 0) & (slices.task[child] >= 0)
            np.subtract.at(self_ns, slices.task[parent[nested]], time_ns[slices.task[child[nested]]])
    return self_ns


def _bound_columns(bounds: Bounds | None, rows: Ints, group: Ints, count: int, scope: Scope) -> dict[str, pa.Array]:
    """The bound that most of the time has, and each component's share of the four."""
    if bounds is None:
        return {"bound": pa.nulls(count, pa.string()), **dict.fromkeys(SHARE_COLUMNS, pa.nulls(count, pa.float64()))}
    # The 1 lets tasks of no duration vote too.
    by_bound = sum_by(group * len(Bound) + bounds.bound[rows], scope.time_ns[rows] + 1, count * len(Bound))
    seconds = np.array([sum_by(group, np.nan_to_num(bounds.components.seconds[rows, c]), count) for c in range(4)])
    total = seconds.sum(axis=0)
    shares = seconds / np.where(total > 0, total, np.nan)
    return {
        "bound": arrow.text(Text(by_bound.reshape(count, len(Bound)).argmax(axis=1), BOUND_KEYS)),
        **dict(zip(SHARE_COLUMNS, map(arrow.floats, shares), strict=True)),
    }
