"""The table of the host's calls."""

import numpy as np

from viewer.core.analysis.breakdown.host_time import REST_ROWS, HostGrouping, call_times, host_table
from viewer.core.analysis.host.launches import device_gaps
from viewer.core.analysis.scope import scope_of
from viewer.core.messages import N_, Message
from viewer.core.model.arrays import NEVER, NO_TIME, NONE
from viewer.core.tables.columns import COUNT, DURATION, Column, text_with
from viewer.core.tables.spec import PartTable, Request, Rows


def _rows(request: Request) -> Rows:
    times, grouping = call_times(request.analyses, request.scope.time_range), HostGrouping[request.grouping or "CALL"]
    calls = host_table(request.analyses.host_calls, times, grouping, request.matching_slices)
    if (calls.costliest_slice != NONE).all():
        return Rows(calls.table, slice=calls.costliest_slice)
    # The idle time that no call has is spread over many gaps. Its row leads to the longest.
    begin_ns, end_ns = request.scope.time_range or (NO_TIME // 2, NEVER // 2)
    gaps = device_gaps(request.part, request.analyses.launching_calls, scope_of(request.part))
    place = (np.minimum(gaps.end_ns, end_ns) - np.maximum(gaps.start_ns, begin_ns)).argmax()
    longest = np.broadcast_to((gaps.start_ns[place], gaps.end_ns[place]), (len(calls.table), 2))
    return Rows(calls.table, slice=calls.costliest_slice, stretch=longest)


HOST = PartTable(
    name="host",
    title=N_("Host"),
    about=N_("One row for each name of a host call, most idle time first."),
    build=_rows,
    applies=lambda analyses: len(analyses.host_calls) > 0,
    otherwise=N_("it records no host calls, which only a profile's JSON timeline or database has"),
    groupings={
        "": N_("Every call"),
        HostGrouping.FRAMEWORK_CALL.name: N_("By framework call"),
        HostGrouping.MODULE.name: N_("By module"),
        HostGrouping.PYTHON_FRAME.name: N_("By Python frame"),
    },
    has_tab=True,
    columns=(
        Column(
            "name", Message("Name"), text_with(REST_ROWS.values()), Message("As on the timeline"), 240, is_main=True
        ),
        Column("count", Message("Count"), COUNT, Message("How many calls")),
        Column("total_ns", Message("Total"), DURATION, Message("With the calls inside")),
        Column(
            "self_ns", Message("Self"), DURATION, Message("Total, less the time that other rows have"), is_main=True
        ),
        Column(
            "idle_ns",
            Message("Device idle"),
            DURATION,
            Message("The device ran nothing, and waited for this self time"),
            is_main=True,
            has_bar=True,
        ),
    ),
    shown="name idle_ns self_ns total_ns count",
)
