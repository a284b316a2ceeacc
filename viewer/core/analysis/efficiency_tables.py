"""Efficiency as table columns: for tasks, and summed up by shape."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from viewer.core.analysis import arrow
from viewer.core.analysis.analyses import Analyses
from viewer.core.analysis.efficiency.rates import Efficiency, Rates
from viewer.core.analysis.limiters import Limiters
from viewer.core.analysis.scope import Scope
from viewer.core.model.arrays import Floats, Ints, run_starts, sum_by
from viewer.core.model.columns import Ragged, Readings, Text

RATIO_SUFFIX = "_ratio"


@dataclass(frozen=True, eq=False)
class Shapes:
    table: pa.Table
    """Most time lost first; those without a roofline follow, by their total."""
    tasks: Ragged
    workload: Ints


def task_columns(analyses: Analyses, efficiency: Efficiency, tasks: Ints) -> dict[str, pa.Array]:
    columns: dict[str, pa.Array] = {}
    if any(own.operations or own.size_bytes for own in efficiency.workloads.distinct):
        rates = efficiency.of_tasks(tasks)
        columns |= _rate_columns(rates, rates.lost_ns)
    if analyses.limiters and (components := analyses.part.components):
        columns["limiter"] = arrow.text(analyses.limiters.name.take(tasks))
        columns |= _pipe_columns(components.pipes.take(tasks))
    return columns


def shapes_of(analyses: Analyses, efficiency: Efficiency, scope: Scope) -> Shapes:
    """Over whole tasks. Pipes are averaged over the time."""
    workloads, busy_ns = efficiency.workloads, analyses.part.tasks.busy_ns
    tasks = np.flatnonzero(scope.work & (workloads.of_task >= 0))
    shape, firsts = arrow.number_by_first_use(workloads.of_task[tasks])
    numbers, counts = workloads.of_task[tasks[firsts]], np.bincount(shape, minlength=len(firsts))
    total_ns = sum_by(shape, busy_ns[tasks], len(firsts))
    rates = efficiency.of_workloads(numbers, total_ns / counts)
    lost_ns = sum_by(shape, np.nan_to_num(efficiency.of_tasks(tasks).lost_ns), len(firsts))
    lost_ns = np.where(np.isnan(rates.lost_ns), np.nan, lost_ns)
    described = [workloads.distinct[number] for number in numbers.tolist()]
    columns = {
        "type": arrow.text(Text.of(own.op_type for own in described)),
        "size": arrow.text(Text.of(own.size for own in described)),
        "dtype": arrow.text(Text.of(own.dtype for own in described)),
        "input_shapes": arrow.text(Text.of(own.input_shapes for own in described)),
        "count": counts,
        "total_ns": total_ns,
        "mean_ns": total_ns / counts,
        **_rate_columns(rates, lost_ns),
        "assumption": arrow.text(Text.of(own.assumption for own in described)),
    }
    if analyses.limiters and (components := analyses.part.components):
        columns |= limiter_columns(analyses.limiters, tasks, shape, busy_ns[tasks])
        pipes = components.pipes.take(tasks)
        means = {name: _means(pipes[name], shape, busy_ns[tasks], len(firsts)) for name in pipes.names}
        columns |= _pipe_columns(Readings.of(means, len(firsts)))
    order = np.lexsort((-total_ns, -np.nan_to_num(lost_ns, nan=-1)))
    return Shapes(pa.table(columns).take(order), Ragged.grouped(shape, tasks, len(firsts)).take(order), numbers[order])


def limiter_columns(limiters: Limiters, tasks: Ints, group: Ints, time_ns: Ints) -> dict[str, pa.Array]:
    """For each group, the limiter and busiest pipe that most of its time has, and how busy that pipe was then."""
    name = limiters.name.take(tasks)
    alike, firsts = arrow.number_by_first_use(group, name.ids, limiters.busiest.ids[tasks])
    order = np.lexsort((-sum_by(alike, time_ns, len(firsts)), group[firsts]))
    main = order[run_starts(group[firsts][order])]
    return {
        "limiter": arrow.text(name.take(firsts[main])),
        "busiest_pipe": arrow.text(limiters.busiest.take(tasks[firsts[main]])),
        "busiest_pipe_ratio": arrow.floats(_means(limiters.ratio[tasks], alike, time_ns, len(firsts))[main].round(3)),
    }


def _means(values: Floats, group: Ints, time_ns: Ints, count: int) -> Floats:
    weights = np.where(np.isnan(values), 0, time_ns + 1e-9)
    totals = sum_by(group, weights, count)
    means: Floats = sum_by(group, np.nan_to_num(values) * weights, count) / np.where(totals > 0, totals, np.nan)
    return means


def _rate_columns(rates: Rates, lost_ns: Floats) -> dict[str, pa.Array]:
    return {
        "tflops": arrow.floats(rates.tflops),
        "gb_per_s": arrow.floats(rates.gb_per_s),
        "share_of_peak": arrow.floats(rates.share_of_peak),
        "share_of_roofline": arrow.floats(rates.share_of_roof),
        "lost_ns": arrow.floats(lost_ns.round()).cast(pa.int64()),
    }


def _pipe_columns(pipes: Readings) -> dict[str, pa.Array]:
    """Named as in a kernel table."""
    return {
        name.replace(" ", "_") + RATIO_SUFFIX: arrow.floats(pipes[name].astype(np.float64).round(3))
        for name in pipes.names
    }
