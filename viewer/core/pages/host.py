"""What the host was doing, and which line of Python led to a call."""

import re

import numpy as np

from viewer.core import units
from viewer.core.analysis.breakdown.host_time import (
    HostGrouping,
    HostTable,
    call_times,
    host_table,
    on_the_path,
)
from viewer.core.analysis.host.launches import launch_chain
from viewer.core.analysis.scope import TimeRange
from viewer.core.messages import N_, _
from viewer.core.model.arrays import NONE
from viewer.core.pages.evidence import Evidence
from viewer.core.pages.page import Page
from viewer.core.pages.text import Hue, RichText, bold, faint, join

_HEADINGS = {
    HostGrouping.FRAMEWORK_CALL: N_("What the host did while the device waited"),
    HostGrouping.MODULE: N_("The same, by module"),
    HostGrouping.PYTHON_FRAME: N_("The same, by Python frame"),
}
_MOST_ROWS, _MOST_FRAMES = 4, 12
_FILE_AND_LINE = re.compile(r"(.+)\((\d+)\): (.*)")


def write_host_on_path(page: Page, evidence: Evidence) -> None:
    if on_host_ns := sum(stretches.total_ns for stretches in on_the_path(evidence.analyses).values()):
        page.paragraph(_("{time} of the waiting is the host's work.").format(time=units.duration(on_host_ns)))


def write_host_during(page: Page, evidence: Evidence, time_range: TimeRange | None) -> None:
    times = call_times(evidence.analyses, time_range)
    for grouping, heading in _HEADINGS.items():
        calls = host_table(evidence.analyses.host_calls, times, grouping)
        rows = _idle_rows(evidence, calls)
        if (calls.costliest_slice[: len(rows)] != NONE).any():
            page.heading(_(heading))
            bars = ((call, [(Hue.WAITING, ns / times.all_idle_ns)], units.duration(ns)) for call, ns in rows)
            page.bars(bars, label_percent=60, value_percent=20)


def _idle_rows(evidence: Evidence, calls: HostTable) -> list[tuple[RichText, int]]:
    rows = zip(calls.table.slice(0, _MOST_ROWS).to_pylist(), calls.costliest_slice[:_MOST_ROWS].tolist(), strict=True)
    return [
        (faint(_(row["name"])) if call == NONE else evidence.slice(call), row["idle_ns"])
        for row, call in rows
        if row["idle_ns"]
    ]


def write_origin(page: Page, evidence: Evidence, row: int) -> None:
    """Write where a kernel or call came from: up the task queue to the operators, modules and frames around it."""
    host = evidence.analyses.host_calls
    calls = host.rows_of(np.array([row, *launch_chain(evidence.part, row)[::-1]]))
    stacks = [host.stack(call) for call in calls[calls >= 0].tolist()]
    stack = [call for call in max(stacks, key=len, default=[]) if host.slice[call] != row]

    def named(pattern: str) -> list[int]:
        return [call for call in stack if re.search(pattern, host.name[call])]

    names = host.runtime
    operators, modules, frames, own_frames = map(
        named, (names.operator, names.module, names.python_frame, names.user_frame)
    )
    if not (operators or modules or frames):
        return

    def links(calls: list[int], separator: str) -> RichText:
        return join(*(evidence.slice(int(host.slice[call])) for call in calls), separator=separator)

    page.heading(_("Called from"))
    page.values(
        [
            (_("Operator"), links(operators[-1:], "")),
            (_("Module"), links(modules[:_MOST_ROWS], _(" in "))),
            (_("Python line"), _python_line(evidence, host.name[(own_frames or frames)[0]]) if frames else None),
            (_("Stack"), links(frames[:_MOST_FRAMES], "\n")),
        ]
    )


def _python_line(evidence: Evidence, frame: str) -> RichText:
    match = _FILE_AND_LINE.match(frame)
    assert match
    return join(bold(evidence.source(f"{match[1]}:{match[2]}")), " ", faint(match[3]))
