"""What the rules for the host share: calls under which the device idles, and replays without them."""

import re
from collections.abc import Iterator
from functools import partial

import numpy as np

from viewer.core import units
from viewer.core.advice.rule import OTHER_KIND, AdviceContext, Fix, Suggestion, needed
from viewer.core.analysis.host.host_calls import HostCalls
from viewer.core.analysis.host.launches import device_idle
from viewer.core.analysis.intervals import Intervals
from viewer.core.analysis.replay.network import HOST_WAITS, Network
from viewer.core.messages import N_, Message
from viewer.core.model.arrays import NONE, Ints, gather, groups
from viewer.core.model.part import Part
from viewer.core.whatif.scenario import Trim

_NO_HOST = N_("it needs the host's calls: open the JSON timeline or the database, profiled with the CPU activity on")
_FILE_AND_LINE = re.compile(r"(.+)\((\d+)\): ")


def host_of(context: AdviceContext) -> HostCalls:
    needed(context.part.kernels and not context.part.capture.is_simulated, OTHER_KIND)
    return needed(context.analyses.host_calls, _NO_HOST)


def slices_named(part: Part, pattern: str) -> Ints:
    slices = part.slices
    return np.flatnonzero(slices.name.where(re.compile(pattern).search) & (slices.task < 0) & slices.is_span)


def graph_updates(host: HostCalls) -> Ints:
    """The slices of the calls that change a captured graph's tasks."""
    is_begin, is_end = host.named(host.runtime.update_begin), host.named(host.runtime.update_end)
    last_mark = np.maximum.accumulate(np.where(is_begin | is_end, np.arange(len(host)), NONE))
    is_between = gather(is_begin, last_mark, False) & (gather(host.thread, last_mark, NONE) == host.thread)
    updates: Ints = host.slice[is_between | is_end | host.named(host.runtime.graph_update)]
    return updates


def all_pauses(context: AdviceContext) -> Ints:
    """The slices that a rule of their own speaks for."""
    names = context.part.capture.runtime
    named = slices_named(context.part, f"{names.data_loader}|{names.garbage_collection}|{names.compilation}")
    return np.union1d(named, graph_updates(context.analyses.host_calls))


def time_under_ns(context: AdviceContext, calls: Ints, network: Network) -> Ints:
    """For each edge along a thread, its time under these slices. One that is on no thread stops them all."""
    part, threads, events, edges = context.part, context.analyses.host_calls.threads, network.events, network.edges
    of_lane = np.array([threads.index(lane.thread) if lane.thread else NONE for lane in part.lanes], np.int64)
    thread_of_call, under_ns = of_lane[part.slices.lane[calls]], np.zeros(len(edges), np.int64)
    along = np.flatnonzero(np.isin(edges.kind, HOST_WAITS))
    for thread, places in groups(events.thread[edges.target[along]]):
        on_thread, rows = calls[np.isin(thread_of_call, (thread, NONE))], along[places]
        under = Intervals.union(part.slices.start_ns[on_thread], part.slices.end_ns[on_thread])
        under_ns[rows] = under.between(events.time_ns[edges.source[rows]], events.time_ns[edges.target[rows]])
    return under_ns


def next_tasks(part: Part, times_ns: Ints) -> Ints:
    """The first to start after each time."""
    work = np.flatnonzero(part.tasks.is_work)
    work = work[np.argsort(part.tasks.start_ns[work], kind="stable")]
    found = np.unique(np.append(work, NONE)[np.searchsorted(part.tasks.start_ns[work], times_ns)])
    return found[found >= 0]


def python_line(host: HostCalls, call: int) -> tuple[str, ...]:
    """`file:line` of the innermost function outside the framework that led to a call, if stacks were recorded."""
    frames = (host.name[frame] for frame in (host.stack(call) if call >= 0 else ()))
    match = next((_FILE_AND_LINE.match(frame) for frame in frames if re.search(host.runtime.user_frame, frame)), None)
    return (f"{match[1]}:{match[2]}",) if match else ()


def suggest_for_pauses(context: AdviceContext, calls: Ints, cause: str, fix: Fix, remedy: str) -> Iterator[Suggestion]:
    """A suggestion about the pauses in these calls. `cause` takes the idle `time`."""
    part, host = context.part, host_of(context)
    start_ns, end_ns, idle = part.slices.start_ns[calls], part.slices.end_ns[calls], device_idle(part)
    pauses = Intervals.union(start_ns, end_ns)
    idle_ns = idle.between(pauses.start_ns, pauses.end_ns)
    if idle_ns.any():
        worst = int(calls[idle.between(start_ns, end_ns).argmax()])
        yield Suggestion(
            Message(cause, time=units.duration(int(idle_ns.sum()))),
            fix,
            [Trim(partial(time_under_ns, context, calls))],
            remedy,
            next_tasks(part, pauses.end_ns[idle_ns > 0]),
            worst,
            python_line(host, int(host.rows_of(np.array([worst]))[0])),
        )
