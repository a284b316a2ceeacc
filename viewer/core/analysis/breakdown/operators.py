"""Tasks summed up by operator."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pyarrow as pa
from strenum import StrEnum

from viewer.core.analysis import arrow
from viewer.core.analysis.analyses import Analyses
from viewer.core.analysis.kernels.bounds import BOUND_KEYS, Bound, Bounds
from viewer.core.analysis.scope import Scope
from viewer.core.messages import N_
from viewer.core.model.arrays import NEVER, NO_TIME, Floats, Ints, offsets_of, stable_order, sum_by
from viewer.core.model.columns import Ragged, Text, concat_rows, take_rows
from viewer.core.model.part import Part
from viewer.core.model.tasks import Role
from viewer.core.progress import checkpoint

SHARE_COLUMNS = ("memory_share", "communication_share", "mma_share", "gp_share")
COMPUTE, COMMUNICATION = N_("compute"), N_("communication")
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


@dataclass(frozen=True, eq=False)
class OperatorCalls:
    """What is summed up: each task, or each half of a mixed kernel."""

    task: Ints
    name: Text
    kind: Text
    executions: Ints
    busy_ns: Ints
    time_ns: Ints
    """Within the range."""


def executions_ns(part: Part, tasks: Ints, kind: str) -> Ints:
    """The durations of their executions. Of a mixed kernel, only those on this kind of core."""
    if part.tasks.span_ns is None:  # tasks with no start are not drawn, and ran once each
        return part.tasks.busy_ns[tasks]
    rows = part.executions.take(tasks).values
    is_on_kind = _core_types(part, rows).equals(kind)
    rows = rows[is_on_kind] if is_on_kind.any() else rows
    durations_ns: Ints = part.slices.end_ns[rows] - part.slices.start_ns[rows]
    return durations_ns


def types_by_time(part: Part) -> list[str]:
    """The types of timed tasks, the longest in all first."""
    types = part.tasks.op_type.take(part.tasks.is_work).compact()
    total_ns = sum_by(types.ids, part.tasks.busy_ns[part.tasks.is_work], len(types.values))
    return [types.values[place] for place in np.argsort(-total_ns, kind="stable").tolist()]


def duration_histogram(durations_ns: Ints) -> tuple[Ints, Floats]:
    """Counts, and the edges of their bins."""
    low_ns, high_ns = float(durations_ns.min()), float(durations_ns.max())
    margin_ns = 0 if high_ns - low_ns > high_ns / 1000 else max(10, high_ns / 20)
    return np.histogram(durations_ns, _HISTOGRAM_BINS, (low_ns - margin_ns, high_ns + margin_ns))


def operators_of(analyses: Analyses, scope: Scope, grouping: Grouping = Grouping.TYPE) -> Operators:
    part, tasks = analyses.part, analyses.part.tasks
    calls = calls_of(part, scope, tasks.name if grouping is Grouping.NAME else tasks.op_type)
    keys = {"name": calls.name, "kind": calls.kind}
    if grouping is Grouping.TYPE_AND_SHAPE:
        shapes = part.kernels.input_shapes if part.kernels else Text.repeat("", len(tasks))
        keys["input_shapes"] = shapes.take(calls.task)
    group, total_ns = _groups_by_falling_total(list(keys.values()), calls.time_ns)

    counts, order = np.bincount(group, minlength=len(total_ns)), stable_order(group)
    offsets, durations_ns = offsets_of(counts), calls.busy_ns[order]
    firsts = order[offsets[:-1]]
    checkpoint()
    for first, stop in zip(offsets[:-1][counts > 1].tolist(), offsets[1:][counts > 1].tolist(), strict=True):
        durations_ns[first:stop].sort()
    busy_ns, executions = (sum_by(group, column, len(counts)) for column in (calls.busy_ns, calls.executions))

    def percentile(percent: int) -> Ints:  # by nearest rank, so that it is a duration that occurred
        places: Ints = offsets[:-1] + -(-counts * percent // 100) - 1
        return durations_ns[places]

    communicates = (tasks.role[calls.task[firsts]] == Role.COMMUNICATION).astype(np.int8)
    columns = {
        **{name: arrow.text(key.take(firsts)) for name, key in keys.items()},
        "count": counts,
        "total_ns": total_ns,
        "self_ns": total_ns - sum_by(group, _nested_ns(part, scope.time_ns)[calls.task], len(counts)),
        "mean_ns": busy_ns / counts,
        "p50_ns": percentile(50),
        "p99_ns": percentile(99),
        "min_ns": durations_ns[offsets[:-1]],
        "max_ns": percentile(100),
        "share_of": arrow.text(Text(communicates, (COMPUTE, COMMUNICATION))),
        "share": total_ns / sum_by(communicates, total_ns, 2)[communicates].clip(min=1),
        **_bound_columns(analyses.bounds, calls.task, group, len(counts), scope),
        "executions": executions,
        "execution_mean_ns": busy_ns / executions,
    }
    return Operators(pa.table(columns), Ragged(offsets, calls.task[order]))


def longest_in_all(part: Part, name: Text, scope: Scope, count: int) -> list[tuple[str, Ints, int]]:
    """The names with the most time, whatever engine ran them: each with its tasks and that time."""
    calls = calls_of(part, scope, name)
    group, total_ns = _groups_by_falling_total([calls.name], calls.time_ns)
    members = [np.flatnonzero(group == number) for number in range(min(count, len(total_ns)))]
    return [(calls.name[rows[0]], calls.task[rows], int(ns)) for rows, ns in zip(members, total_ns, strict=False)]


def calls_of(part: Part, scope: Scope, name: Text) -> OperatorCalls:
    """`name` is by task. Where that is a mixed kernel's own name, and not its family's, each half has its own."""
    tasks, slices, rows = part.tasks, part.slices, np.flatnonzero(scope.work)
    counts = np.bincount(slices.task[slices.task >= 0], minlength=len(tasks))[rows].clip(min=1)
    whole = OperatorCalls(
        rows, name.take(rows), tasks.kind.take(rows), counts, tasks.busy_ns[rows], scope.time_ns[rows]
    )
    if counts.max(initial=1) == 1:
        return whole
    executions = part.executions.take(rows[counts > 1]).values
    task, core_type = slices.task[executions], _core_types(part, executions)
    half, firsts = arrow.number_by_first_use(task, core_type.ids)
    names = Text.concat([name, tasks.name]).ids.reshape(2, -1)
    is_mixed = (np.bincount(task[firsts], minlength=len(tasks)) > 1) & (names[0] == names[1])
    ends_ns = np.array([slices.start_ns[executions], slices.end_ns[executions]])
    halves = OperatorCalls(
        task[firsts],
        slices.name.take(executions[firsts]),
        core_type.take(firsts),
        np.bincount(half),
        sum_by(half, np.ptp(ends_ns, axis=0), len(firsts)),
        sum_by(half, np.ptp(ends_ns.clip(*scope.time_range or (NO_TIME, NEVER)), axis=0), len(firsts)),
    )
    return concat_rows([take_rows(whole, ~is_mixed[rows]), take_rows(halves, is_mixed[halves.task])])


def _core_types(part: Part, slices: Ints) -> Text:
    return Text.of(lane.core_type for lane in part.lanes).take(part.slices.lane[slices])


def _groups_by_falling_total(keys: list[Text], time_ns: Ints) -> tuple[Ints, Ints]:
    group, firsts = arrow.number_by_first_use(*(key.ids for key in keys))
    total_ns = sum_by(group, time_ns, len(firsts))
    order = np.argsort(-total_ns, kind="stable")
    return np.argsort(order)[group], total_ns[order]


def _nested_ns(part: Part, time_ns: Ints) -> Ints:
    """The time of each task's children. Only a plain trace's tasks nest; a device's merely overlap."""
    slices, nested_ns = part.slices, np.zeros_like(time_ns)
    if part.kernels or any(lane.core_type or lane.is_pipe for lane in part.lanes):
        return nested_ns
    for lane in range(len(part.lanes)):
        for outer, inner in pairwise(slices.tracks(lane)):
            checkpoint()
            child = np.arange(inner.start, inner.stop)
            parent = slices.last_started(outer, slices.start_ns[child])
            nested = (parent >= 0) & (slices.end_ns[parent] >= slices.end_ns[child])
            nested &= (slices.task[parent] >= 0) & (slices.task[child] >= 0)
            np.add.at(nested_ns, slices.task[parent[nested]], time_ns[slices.task[child[nested]]])
    return nested_ns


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
