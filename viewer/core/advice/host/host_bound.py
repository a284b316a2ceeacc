"""The host cannot give the device work as fast as it runs it, for no more specific reason."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from viewer.core import units
from viewer.core.advice.host import graph_mode, pauses
from viewer.core.advice.host.synchronisation import without_synchronising
from viewer.core.advice.rule import LEAST_SHARE, AdviceContext, Fix, Suggestion
from viewer.core.analysis.breakdown.host_time import HostGrouping, call_times, host_table, on_the_path
from viewer.core.analysis.diagnosis.idle_device import IdleReason, idle_device
from viewer.core.analysis.host.launches import device_idle
from viewer.core.analysis.intervals import Intervals
from viewer.core.analysis.prose import sentences
from viewer.core.analysis.replay.network import HOST_WAITS, Network, Wait
from viewer.core.messages import N_, Message
from viewer.core.model.arrays import NONE, Ints
from viewer.core.whatif.predicting import predict
from viewer.core.whatif.scenario import Scenario, Trim

_LEAST_IDLE_SHARE, _MOST_CALLS = 0.05, 3
_FEW_GAPS, _MOSTLY = 3, 0.7


def suggest(context: AdviceContext) -> Iterator[Suggestion]:
    """Idle time that another rule explains counts neither in the cause nor in the saving."""
    analyses, slices, host = context.analyses, context.part.slices, pauses.host_of(context)
    paused, idle = pauses.all_pauses(context), idle_device(analyses)
    explained = Intervals.union(slices.start_ns[paused], slices.end_ns[paused])
    explained |= idle.because_of(IdleReason.UNRECORDED_WORK)
    unexplained = device_idle(context.part) - explained
    claimed_ns = _claimed_by_synchronisation_ns(context, paused)
    idle_ns = sum((on_path & unexplained).total_ns for on_path in on_the_path(analyses).values()) - claimed_ns
    if idle_ns < _LEAST_IDLE_SHARE * context.length_ns:
        return
    costs, worst = _costliest_calls(context, unexplained, idle_ns)
    late_ns = unexplained.between(idle.gaps.start_ns, idle.gaps.end_ns) * (idle.reason == IdleReason.HOST)
    if 2 * late_ns[context.in_graph[idle.gaps.next_task]].sum() > late_ns.sum():
        cause = Message("The device idles between graphs, while the host prepares the next.")
        fix = Fix(
            Message("Prepare the next step while this one runs"),
            Message("Prepare each step's inputs while the step before runs, or run several steps per launch."),
        )
    elif np.sort(late_ns)[-_FEW_GAPS:].sum() > _MOSTLY * (idle_ns + claimed_ns):
        cause = Message("The device idles mostly in a few long pauses of the host.")
        fix = Fix(
            Message("Warm up first, or remove the host's long pauses"),
            Message("If that is set-up on first use, warm up before you profile. Otherwise move it off this thread."),
        )
    else:
        cause = Message("The host cannot launch kernels fast enough, so the device idles between them.")
        fix = graph_mode.how_to_launch_less(context)
    remedy = (
        N_("the host keeps up, less the {time} that not synchronising saves. Some of its time is the profiler's own")
        if claimed_ns
        else N_("the host keeps up. Some of its time is the profiler's own")
    )
    yield Suggestion(
        cause,
        fix._replace(how=sentences(costs, fix.how)),
        [Trim(partial(_lateness_ns, context, explained))],
        Message(remedy, time=units.duration(claimed_ns)),
        np.sort(idle.gaps.next_task[2 * late_ns > idle.gaps.end_ns - idle.gaps.start_ns]),
        worst,
        pauses.python_line(host, int(host.rows_of(np.array([worst]))[0])),
        claimed_ns,
    )


def _claimed_by_synchronisation_ns(context: AdviceContext, paused: Ints) -> int:
    """What not synchronising saves, less any of that which comes from hiding the pauses."""
    analyses = context.analyses
    if analyses.path is None or not (analyses.path.kind == Wait.SYNC).any():
        return 0

    def span_ns(*trims: Trim) -> int:
        return predict(Scenario(analyses, trims)).predicted_ns

    no_waits = without_synchronising(analyses.host_calls)
    saving_ns, no_pauses = context.span_ns - span_ns(no_waits), Trim(partial(pauses.time_under_ns, context, paused))
    if len(paused) and saving_ns:
        saving_ns = min(saving_ns, span_ns(no_pauses) - span_ns(no_pauses, no_waits))
    return saving_ns if saving_ns >= LEAST_SHARE * context.length_ns else 0


def _costliest_calls(context: AdviceContext, during: Intervals, idle_ns: int) -> tuple[str, int]:
    """A sentence that names them, and the slice of the worst."""
    times = call_times(context.analyses, idle=during)
    calls = host_table(context.analyses.host_calls, times, HostGrouping.FRAMEWORK_CALL)
    rows = zip(calls.table.slice(0, _MOST_CALLS).to_pylist(), calls.costliest_slice.tolist(), strict=False)
    costly = [(row, call) for row, call in rows if row["idle_ns"] > _LEAST_IDLE_SHARE * idle_ns]
    costs = [
        Message(
            "{name} ({time})",
            name=row["name"] if call >= 0 else Message("the code between calls"),
            time=units.duration(row["idle_ns"]),
        )
        for row, call in costly
    ]
    worst = next((call for _row, call in costly if call >= 0), NONE)
    return Message("What costs most is {calls}.", calls=units.listed(costs)) if costs else "", worst


def _lateness_ns(context: AdviceContext, explained: Intervals, network: Network) -> Ints:
    """For each edge along a thread, the time in it that leaves the device idle. That shows one launch's delay later."""
    time_ns, edges, idle = network.events.time_ns, network.edges, device_idle(context.part)
    launches_ns = network.delay_ns[edges.kind == Wait.LAUNCH]
    delay_ns = int(np.median(launches_ns)) if len(launches_ns) else 0
    late = Intervals(idle.start_ns - delay_ns, idle.end_ns - delay_ns) - explained
    return np.where(np.isin(edges.kind, HOST_WAITS), late.between(time_ns[edges.source], time_ns[edges.target]), 0)
