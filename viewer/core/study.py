"""A trace with all that the window needs worked out beforehand, so that no click waits for an analysis."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import chain

import numpy as np

from viewer.core.analysis.activity import concurrency, group_activity
from viewer.core.analysis.facts import Facts
from viewer.core.analysis.intervals import Intervals
from viewer.core.checks.findings import Category, Report
from viewer.core.checks.registry import run_checks
from viewer.core.model.arrays import NONE, Flags, Floats, Ints, mask_of, no_rows
from viewer.core.model.columns import Ragged
from viewer.core.model.trace import Part, Trace

CATEGORIES = tuple(Category)
_OVERVIEW_BINS = 1024


@dataclass(frozen=True, eq=False)
class PartStudy:
    facts: Facts
    report: Report
    findings_of_task: Ragged
    """Places in the report."""
    mark: Ints
    """Per task: the place in CATEGORIES of its gravest finding, or NONE."""
    marked_slices: Ints
    """Rising."""
    on_chain: Flags
    notable: Flags
    """Has a finding, or is on the critical chain."""
    lane_has_tasks: Flags
    activity: dict[str, Intervals]

    @property
    def part(self) -> Part:
        return self.facts.part

    def category_of(self, tasks: Ints) -> Category | None:
        marks = self.mark[tasks]
        marks = marks[marks >= 0]
        return CATEGORIES[marks.min()] if len(marks) else None


@dataclass(frozen=True, eq=False)
class Study:
    trace: Trace
    parts: tuple[PartStudy, ...]
    home_ns: tuple[int, int]
    """What the timeline opens on. Times are shown from its beginning."""
    extent_ns: tuple[int, int]
    """Everything, outliers and counters too."""
    concurrency: Floats
    """Over `home_ns`."""


def study_of(trace: Trace) -> Study:
    parts = trace.parts
    counters = [(int(c.time_ns[0]), int(c.time_ns[-1])) for part in parts for c in part.counters if len(c.time_ns)]
    slices = [(int(p.slices.start_ns.min()), int(p.slices.end_ns.max())) for p in parts if len(p.slices)]
    home_ns = _hull([part.focus_ns for part in parts if part.focus_ns] or counters)
    busy = np.sum([concurrency(part, *home_ns, _OVERVIEW_BINS) for part in parts], axis=0)
    return Study(trace, tuple(map(_part_study, parts)), home_ns, _hull([home_ns, *slices, *counters]), busy)


def _hull(ranges_ns: list[tuple[int, int]]) -> tuple[int, int]:
    begin_ns = min((begin for begin, _ in ranges_ns), default=0)
    return begin_ns, max([begin_ns + 10, *(end for _, end in ranges_ns)])


def _part_study(part: Part) -> PartStudy:
    facts, count = Facts(part), len(part.tasks)
    facts.compute_all()
    report = run_checks(facts)
    task = np.fromiter(chain.from_iterable(finding.tasks for finding in report.findings), np.int64)
    finding = np.repeat(np.arange(len(report.findings)), [len(finding.tasks) for finding in report.findings])
    category = np.array([CATEGORIES.index(finding.category) for finding in report.findings], np.int8)
    mark = np.full(count, NONE, np.int8)
    for place in reversed(range(len(CATEGORIES))):
        mark[task[category[finding] == place]] = place
    on_chain = mask_of(facts.chain.tasks if facts.chain else no_rows(), count)
    return PartStudy(
        facts=facts,
        report=report,
        findings_of_task=Ragged.grouped(task, finding, count),
        mark=mark,
        marked_slices=np.sort(part.executions.take(np.flatnonzero(mark >= 0)).values),
        on_chain=on_chain,
        notable=on_chain | (mark >= 0),
        lane_has_tasks=mask_of(part.slices.lane[part.slices.task >= 0], len(part.lanes)),
        activity=group_activity(part),
    )
