"""The host cannot launch kernels as fast as the device runs them."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from viewer.core import units
from viewer.core.advice.host import pauses
from viewer.core.advice.rule import Subject, Suggestion
from viewer.core.analysis.arrow import number_by_first_use
from viewer.core.analysis.families import type_in_name
from viewer.core.analysis.host_time import HostGrouping, call_times, host_table, on_the_path
from viewer.core.analysis.intervals import Intervals
from viewer.core.analysis.launches import GapCause, device_gaps
from viewer.core.analysis.prose import sentences
from viewer.core.analysis.replay.network import HOST_WAITS, Network, Wait
from viewer.core.analysis.scope import scope_of
from viewer.core.messages import N_, Message
from viewer.core.model.arrays import NONE, Ints
from viewer.core.model.part import Part
from viewer.core.model.tasks import Role
from viewer.core.whatif.changes import Changes, Trim
from viewer.core.whatif.predicting import predict

_LEAST_IDLE_SHARE, _MOST_CALLS = 0.05, 3
_FEW_GAPS, _MOSTLY = 3, 0.7
_SMALL_NS, _RUN_LENGTH, _LEAST_RUNS = 20_000, 3, 8


def suggest(subject: Subject) -> Iterator[Suggestion]:
    """Idle time that another rule explains does not count."""
    analyses, part, host = subject.analyses, subject.part, pauses.host_of(subject)
    paused = pauses.slices_named(part, f"{pauses.DATA_LOADER}|{pauses.GARBAGE_COLLECTION}|{pauses.COMPILATION}")
    idle, under = pauses.device_idle(part), Intervals.union(part.slices.start_ns[paused], part.slices.end_ns[paused])
    stretches = [on_path & idle for on_path in on_the_path(analyses).values()]
    idle_ns = sum(own.total_ns - (own & under).total_ns for own in stretches)
    if analyses.path and (analyses.path.kind == Wait.SYNC).any():
        idle_ns -= subject.span_ns - predict(analyses, pauses.without_synchronising()).predicted_ns
    if idle_ns < _LEAST_IDLE_SHARE * subject.span_ns:
        return
    calls = host_table(host, call_times(analyses), HostGrouping.FRAMEWORK_CALL)
    rows = zip(calls.table.slice(0, _MOST_CALLS).to_pylist(), calls.costliest_slice.tolist(), strict=False)
    costly = [(row, call) for row, call in rows if row["idle_ns"] > _LEAST_IDLE_SHARE * idle_ns]
    names = [row["name"] if call >= 0 else Message("the code between calls") for row, call in costly]
    times = [units.duration(row["idle_ns"]) for row, _call in costly]
    costs = units.listed(
        [Message("{name} ({time})", name=name, time=time) for name, time in zip(names, times, strict=True)]
    )
    fixes = [Message("What costs most is {calls}.", calls=costs) if costly else ""]
    gaps = device_gaps(part, analyses.launching_calls, scope_of(part))
    is_late = (gaps.cause == GapCause.HOST_BOUND) & (
        2 * under.between(gaps.start_ns, gaps.end_ns) < gaps.end_ns - gaps.start_ns
    )
    late_ns = (gaps.end_ns - gaps.start_ns)[is_late]
    if late_ns[:_FEW_GAPS].sum() > _MOSTLY * idle_ns:
        title = N_("The device idles for {time} ({share}), mostly in a few long pauses of the host.")
        fixes.append(
            Message("If that is set-up on first use, warm up before you profile. Otherwise move it off this thread.")
        )
    else:
        title = N_("The host cannot launch fast enough: the device idles for {time} ({share}).")
        fixes += [Message("Use graph mode: torch.compile, or a captured graph."), _commonest_run(part)]
    worst = next((call for _row, call in costly if call >= 0), NONE)
    yield Suggestion(
        Message(title, time=units.duration(idle_ns), share=units.percent(idle_ns / subject.span_ns)),
        sentences(*fixes),
        Changes(trims=[Trim(Message("instant launches"), partial(_launching_ns, subject, paused))]),
        Message("launching takes no time, so that shorter gaps close too. Some of that time is the profiler's own"),
        np.sort(gaps.next_task[is_late]),
        worst,
        pauses.python_line(host, int(host.rows_of(np.array([worst]))[0])),
    )


def _launching_ns(subject: Subject, paused: Ints, network: Network) -> Ints:
    along_ns = np.where(np.isin(network.edges.kind, HOST_WAITS), network.delay_ns, 0)
    launching_ns: Ints = (along_ns - pauses.time_under_ns(subject, paused, network)).clip(min=0)
    return launching_ns


def _commonest_run(part: Part) -> str:
    tasks = np.flatnonzero(part.tasks.is_work & (part.tasks.role == Role.COMPUTE))
    if len(tasks) < _RUN_LENGTH:
        return ""
    runs = np.lib.stride_tricks.sliding_window_view(tasks[np.argsort(part.tasks.start_ns[tasks])], _RUN_LENGTH)
    runs = runs[(part.tasks.busy_ns[runs] < _SMALL_NS).all(axis=1)]
    if len(runs) < _LEAST_RUNS:
        return ""
    alike, firsts = number_by_first_use(*part.tasks.op_type.ids[runs].T)
    counts = np.bincount(alike)
    names = [
        units.bare_name(type_in_name(own)) for own in part.tasks.op_type.take(runs[firsts[counts.argmax()]]).tolist()
    ]
    if counts.max() < _LEAST_RUNS:
        return ""
    if len(set(names)) == 1:
        return Message("Or batch the many small {name} kernels into fewer.", name=names[0])
    return Message("Or fuse {run}, which runs {count:,} times.", run=" → ".join(names), count=int(counts.max()))
