"""Why a profile's device has free time: what lies behind each gap between its tasks."""

from __future__ import annotations

import re
from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from viewer.core.analysis.analyses import Analyses
from viewer.core.analysis.breakdown.host_time import on_the_path
from viewer.core.analysis.host.launches import DeviceGaps, GapCause, device_gaps, stalled_ns
from viewer.core.analysis.intervals import Intervals
from viewer.core.analysis.scope import TimeRange, scope_of
from viewer.core.model.arrays import NO_TIME, Flags, Ints, gather, sum_by
from viewer.core.model.part import Part


class IdleReason(IntEnum):
    HOST = 0
    """The host had not yet launched the next task, or the device waited for its work in another way."""
    COPIES = 1
    UNRECORDED_WORK = 2
    """Inferred: the next task was launched long before it began, or a graph was launched and left no kernels."""
    DISPATCH = 3
    """The next task was already queued."""
    UNKNOWN = 4
    """The next task's launch is not in the capture."""


@dataclass(frozen=True, eq=False)
class IdleDevice:
    gaps: DeviceGaps
    reason: Ints
    """By gap."""

    @property
    def time_ns(self) -> Ints:
        """The idle time for each `IdleReason`."""
        return sum_by(self.reason, self.gaps.end_ns - self.gaps.start_ns, len(IdleReason))

    def because_of(self, reason: IdleReason) -> Intervals:
        return Intervals.union(self.gaps.start_ns[self.reason == reason], self.gaps.end_ns[self.reason == reason])


def idle_device(analyses: Analyses, time_range: TimeRange | None = None) -> IdleDevice:
    part, linked = analyses.part, analyses.launching_calls
    gaps = device_gaps(part, np.where(linked >= 0, linked, analyses.graph_launches), scope_of(part, time_range))

    def is_mostly(time_ns: Ints | int) -> Flags:
        return gaps.end_ns - gaps.start_ns < 2 * time_ns

    on_host_ns = sum(work.between(gaps.start_ns, gaps.end_ns) for work in on_the_path(analyses).values())
    reasons = [
        (IdleReason.UNRECORDED_WORK, _follows_an_empty_graph(analyses, gaps)),
        (IdleReason.HOST, is_mostly(on_host_ns)),
        (IdleReason.COPIES, is_mostly(_untasked_copies(part).between(gaps.start_ns, gaps.end_ns))),
        (IdleReason.UNRECORDED_WORK, is_mostly(stalled_ns(part, gaps.call, gaps.start_ns, gaps.end_ns))),
        (IdleReason.HOST, gaps.cause == GapCause.HOST_BOUND),
        (IdleReason.DISPATCH, gaps.cause == GapCause.QUEUED),
    ]
    reason = np.select([applies for _, applies in reasons], [reason for reason, _ in reasons], IdleReason.UNKNOWN)
    return IdleDevice(gaps, reason)


def empty_graph_launches(analyses: Analyses) -> Ints:
    """The host's calls that launched a graph of which no kernel was recorded."""
    host, part = analyses.host_calls, analyses.part
    launches = host.by_start(host.named(part.capture.runtime.graph_launch))
    unlinked_ns = part.tasks.start_ns[part.tasks.is_work & (analyses.launching_calls < 0)]
    may_have_kernels = host.start_ns[launches] <= unlinked_ns.max(initial=NO_TIME)
    has_kernels = np.isin(host.slice[launches], analyses.launching_calls)
    empty: Ints = launches[~(may_have_kernels | has_kernels)]
    return empty


def _follows_an_empty_graph(analyses: Analyses, gaps: DeviceGaps) -> Flags:
    """Such a graph was launched between the tasks on either side of the gap."""
    part = analyses.part
    graphs_ns = analyses.host_calls.start_ns[empty_graph_launches(analyses)]
    launches_ns = np.sort(part.slices.start_ns[analyses.launching_calls[analyses.launching_calls >= 0]])
    next_ns = gather(part.slices.start_ns, gaps.call, NO_TIME)
    previous_ns = gather(launches_ns, np.searchsorted(launches_ns, next_ns) - 1, NO_TIME)
    return np.greater(np.searchsorted(graphs_ns, next_ns), np.searchsorted(graphs_ns, previous_ns))


def _untasked_copies(part: Part) -> Intervals:
    """Ascend's copies are on its streams, but are no tasks."""
    slices = part.slices
    is_copy = (slices.task < 0) & slices.name.where(re.compile(part.capture.runtime.copy).search)
    return Intervals.union(slices.start_ns[is_copy], slices.end_ns[is_copy])
