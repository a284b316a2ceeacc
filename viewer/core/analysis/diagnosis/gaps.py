"""Why one lane stood idle before one task."""

from dataclasses import dataclass

import numpy as np

from viewer.core.analysis.analyses import Analyses
from viewer.core.analysis.host.launches import GapCause, gap_causes
from viewer.core.analysis.scope import TimeRange
from viewer.core.analysis.waiting.dispatch import dispatch_causes
from viewer.core.analysis.waiting.idle_cores import IdleCause, causes_of


@dataclass(frozen=True)
class GraphGap:
    """Why a core of a task graph was idle. The times add up to the gap."""

    producer_ns: int
    unsubmitted_ns: int
    scheduler_busy_ns: int
    dispatch_ns: int
    """The rest."""
    producer: int | None
    """None for a hub."""
    is_for_batch: bool
    """The producer is the last task of the batch before."""
    root_causes: list[IdleCause]


@dataclass(frozen=True)
class LaunchGap:
    cause: GapCause
    call: int
    """The slice that launched the task."""
    launched_after_ns: int
    """From the gap's beginning; negative if the call came before it."""


def explain_gap(analyses: Analyses, gap: TimeRange, next_slice: int) -> GraphGap | LaunchGap | None:
    """Why a lane was idle. None if the trace records neither dependencies nor a launch for the task that follows."""
    part, waits = analyses.part, analyses.waits
    task = int(part.slices.task[next_slice])
    if waits and analyses.hold_ups and (place := waits.place_of(next_slice)) is not None:
        producer_ns = int(waits.producer_wait_since(gap[0], np.array([place]))[0])
        producer = int(waits.producer[task])
        known = dispatch_causes(part, *np.array([[next_slice], [gap[0] + producer_ns], [gap[1]]]))
        times_ns = producer_ns, int(known.unsubmitted_ns[0]), int(known.scheduler_busy_ns[0])
        dispatch_ns, is_for_batch = gap[1] - gap[0] - sum(times_ns), bool(waits.is_held_by_batch[task])
        causes = causes_of(part, analyses.hold_ups.blame(*np.array([[next_slice], [gap[0]], [gap[1]]])))
        return GraphGap(*times_ns, dispatch_ns, producer if producer >= 0 else None, is_for_batch, causes)
    call = int(analyses.launching_calls[task])
    cause = GapCause(int(gap_causes(part, *np.array([[call], [gap[0]], [gap[1]]]))[0]))
    if cause is GapCause.UNATTRIBUTED:
        return None
    return LaunchGap(cause, call, int(part.slices.start_ns[call]) - gap[0])
