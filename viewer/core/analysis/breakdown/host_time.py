"""Where the host's time went, and how much of it the device sat out."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from enum import Enum, auto

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from viewer.core.analysis.analyses import Analyses
from viewer.core.analysis.host.host_calls import HostCalls
from viewer.core.analysis.host.launches import device_idle
from viewer.core.analysis.intervals import Intervals
from viewer.core.analysis.scope import TimeRange
from viewer.core.messages import N_
from viewer.core.model.arrays import NEVER, NO_TIME, NONE, Flags, Ints, gather, groups, max_by, sum_by
from viewer.core.model.columns import take_rows


class HostGrouping(Enum):
    CALL = auto()
    """Each instant goes to the innermost call."""
    FRAMEWORK_CALL = auto()
    """To the outermost operator, or else the outermost call into the runtime."""
    MODULE = auto()
    """To the innermost module."""
    PYTHON_FRAME = auto()
    """To the innermost frame that is not the framework's own, or else the innermost."""


REST_ROWS = {
    HostGrouping.FRAMEWORK_CALL: N_("(between framework calls)"),
    HostGrouping.MODULE: N_("(outside any module)"),
    HostGrouping.PYTHON_FRAME: N_("(outside any Python frame)"),
}


@dataclass(frozen=True, eq=False)
class CallTimes:
    """Each host call's times within a range. Self and idle time leave out that of the calls inside."""

    is_in_range: Flags
    total_ns: Ints
    self_ns: Ints
    idle_ns: Ints
    """While the device ran nothing, and the critical path led through this call."""
    all_idle_ns: int
    """That of all calls, and of the time between them."""


@dataclass(frozen=True, eq=False)
class HostTable:
    table: pa.Table
    """By falling idle time, and then self time."""
    costliest_slice: Ints
    """For each row, the call with the most idle time, or else the longest. NONE for the time that no call has."""


def on_the_path(analyses: Analyses) -> dict[int, Intervals]:
    """For each thread, when the critical path runs along it."""
    segments = analyses.segments if len(analyses.host_calls) else None
    if segments is None:
        return {}
    segments = take_rows(segments, segments.thread >= 0)
    return {
        thread: Intervals(segments.start_ns[rows], segments.end_ns[rows]) for thread, rows in groups(segments.thread)
    }


def slices_on_the_path(analyses: Analyses) -> Flags:
    """The calls and the device's other slices that the critical path runs through."""
    host, is_on = analyses.host_calls, np.zeros(len(analyses.part.slices), np.bool_)
    if segments := analyses.segments:
        is_on[segments.slice[~segments.is_wait]] = True
    for thread, on_path in on_the_path(analyses).items():
        rows = host.thread == thread
        is_on[host.slice[rows]] = on_path.between(host.start_ns[rows], host.end_ns[rows]) > 0
    return is_on


def call_times(analyses: Analyses, time_range: TimeRange | None = None, idle: Intervals | None = None) -> CallTimes:
    """The host calls' times. `idle` is the part of the device's idle time that counts; by default all of it."""
    host, window = analyses.host_calls, time_range or (NO_TIME // 2, NEVER // 2)
    start_ns, end_ns = host.start_ns.clip(*window), host.end_ns.clip(*window)
    nested_end_ns = host.nested_end_ns.clip(start_ns, window[1])
    idle_ns, all_idle_ns = np.zeros(len(host), np.int64), 0
    if stretches := on_the_path(analyses):
        counted = (idle or device_idle(analyses.part)) & Intervals(*np.array(window)[:, None])
        for thread, on_path in stretches.items():
            rows, waited = host.thread == thread, on_path & counted
            idle_ns[rows] = waited.between(start_ns[rows], nested_end_ns[rows])
            all_idle_ns += waited.total_ns

    def exclusive(time_ns: Ints) -> Ints:
        inner_ns: Ints = sum_by(host.caller + 1, time_ns, len(host) + 1)[1:]
        return time_ns - inner_ns

    is_in_range = (end_ns > start_ns) | ((host.start_ns >= window[0]) & (host.start_ns < window[1]))
    return CallTimes(
        is_in_range, end_ns - start_ns, exclusive(nested_end_ns - start_ns), exclusive(idle_ns), all_idle_ns
    )


def host_table(
    host: HostCalls, times: CallTimes, grouping: HostGrouping = HostGrouping.CALL, matching: Flags | None = None
) -> HostTable:
    """One row per name. `matching` is by slice. Only recorded calls have a row, unless they are grouped."""
    owner = _owners(host, grouping)
    is_listed = (owner == np.arange(len(host))) & (True if matching is None else matching[host.slice])
    owned = np.flatnonzero(gather(is_listed, owner, False))
    self_ns, idle_ns = (sum_by(owner[owned], time_ns[owned], len(host)) for time_ns in (times.self_ns, times.idle_ns))
    calls = np.flatnonzero(is_listed & (times.is_in_range | (self_ns > 0)))
    name = host.name.take(calls).compact()
    sums = {"count": np.ones(len(host), np.int64), "total_ns": times.total_ns, "self_ns": self_ns, "idle_ns": idle_ns}
    columns = {key: sum_by(name.ids, values[calls], len(name.values)) for key, values in sums.items()}
    cost_ns = np.where(columns["idle_ns"][name.ids] > 0, idle_ns[calls], times.total_ns[calls])
    is_costliest = cost_ns == max_by(name.ids, cost_ns, len(name.values))[name.ids]
    costliest = max_by(name.ids[is_costliest], host.slice[calls[is_costliest]], len(name.values))
    table = _table(name.values, columns)
    rest_ns = times.all_idle_ns - int(columns["idle_ns"].sum())
    if rest_ns and matching is None and grouping is not HostGrouping.CALL:
        rest = {key: pa.array([rest_ns if key == "idle_ns" else None], pa.int64()) for key in sums}
        table, costliest = pa.concat_tables([table, _table((REST_ROWS[grouping],), rest)]), np.append(costliest, NONE)
    order = pc.sort_indices(table, [("idle_ns", "descending"), ("self_ns", "descending")]).to_numpy()
    return HostTable(table.take(order), costliest[order])


def _table(names: tuple[str, ...], columns: Mapping[str, object]) -> pa.Table:
    return pa.table({"name": pa.array(names, pa.string()), **columns})


def _owners(host: HostCalls, grouping: HostGrouping) -> Ints:
    """The call that each call's own time is booked to, or NONE."""
    names = host.runtime
    match grouping:
        case HostGrouping.CALL:
            return np.arange(len(host))
        case HostGrouping.MODULE:
            return host.innermost(host.named(names.module))
        case HostGrouping.FRAMEWORK_CALL:
            first, second = (host.outermost(host.named(pattern)) for pattern in (names.operator, names.call))
        case HostGrouping.PYTHON_FRAME:
            first, second = (host.innermost(host.named(pattern)) for pattern in (names.user_frame, names.python_frame))
    return np.where(first >= 0, first, second)
