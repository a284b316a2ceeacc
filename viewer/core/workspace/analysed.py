"""A part with what has been worked out about it."""

import re
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from viewer.core.analysis.analyses import Analyses
from viewer.core.analysis.breakdown.host_time import slices_on_the_path
from viewer.core.analysis.diagnosis.plausibility import notes_on_figures
from viewer.core.analysis.intervals import Intervals
from viewer.core.analysis.scope import TimeRange, hull
from viewer.core.analysis.tiling.kernel_source import KernelSource
from viewer.core.analysis.timeline.activity import concurrency, group_activity, pipe_activity
from viewer.core.analysis.timeline.names import TaskClasses, by_family, by_name
from viewer.core.analysis.timeline.pixels import SlicesByPixel
from viewer.core.checks.causes import FindingGroup, groups_of
from viewer.core.checks.findings import Category, Report
from viewer.core.checks.registry import run_checks
from viewer.core.cluster.cluster import Cluster
from viewer.core.model.arrays import NONE, Flags, Floats, Ints, distinct, gather, mask_of, min_by, no_rows
from viewer.core.model.columns import Ragged, Text
from viewer.core.model.kernel_insides import Blocks
from viewer.core.model.notes import Note
from viewer.core.model.part import Part
from viewer.core.readers.chrome.args import args_of
from viewer.core.workspace.in_job import AnalysesInJob
from viewer.core.workspace.interval_tracks import (
    IntervalTrack,
    critical_path_track,
    idle_device_track,
    structure_tracks,
)
from viewer.core.workspace.outline import Outline
from viewer.core.workspace.run import Run
from viewer.core.workspace.source_files import source_reader
from viewer.core.workspace.target import Target

CATEGORIES = tuple(Category)
_OVERVIEW_BINS = 1024

PartKey = tuple[str, str]
"""A run's key and a part's name."""


@dataclass(frozen=True, eq=False)
class FindingMarks:
    """Where the findings are."""

    findings_of_task: Ragged
    """Places in the report."""
    of_task: Ints
    """The place in CATEGORIES of each task's gravest finding, or NONE."""
    slices: Ints
    """Those of marked tasks, rising."""
    of_lane: dict[int, Category]
    """The gravest finding on each lane that has one."""

    def category_of(self, tasks: Ints) -> Category | None:
        marks = self.of_task[tasks]
        marks = marks[marks >= 0]
        return CATEGORIES[marks.min()] if len(marks) else None


class AnalysedPart:
    """A part with its analyses, each worked out when first asked for, unless `prepared` has done it beforehand."""

    def __init__(self, run: Run, part: Part) -> None:
        self.run, self.part, self.analyses = run, part, Analyses(part)
        self.key: PartKey = run.key, part.name
        self._in_job = AnalysesInJob(self.analyses, None)
        self.source_folder: Path | None = None
        """Where the user says that the kernel's source is."""

    def kernel_source(self) -> KernelSource:
        """The source files as they are now."""
        if self.part.program is None:
            return KernelSource()
        return KernelSource(source_reader(self.run.plan_of(self.part.name).folder, self.source_folder))

    def in_job(self, cluster: Cluster | None) -> AnalysesInJob:
        """Those for the latest cluster are kept."""
        if (kept := self._in_job).cluster is not cluster:
            kept = self._in_job = AnalysesInJob(self.analyses, cluster)
        return kept

    def prepared(self) -> "AnalysedPart":
        """This part with everything worked out. The window calls it in the background, so that no click waits."""
        self.analyses.compute_all()
        for name, member in vars(AnalysedPart).items():
            if isinstance(member, cached_property):
                getattr(self, name)
        return self

    @property
    def outer(self) -> "AnalysedPart":
        """The run's part: this one, unless this is the inside of one of its kernels."""
        return self

    @property
    def whole(self) -> Target:
        """What leads to it as a whole."""
        return Target(*self.key)

    @property
    def notes(self) -> tuple[Note, ...]:
        """The part's notes and its run's."""
        return self.run.notes_so_far(self.part.name) + self.notes_on_figures

    @cached_property
    def notes_on_figures(self) -> tuple[Note, ...]:
        return notes_on_figures(self.analyses, self.run.plan_of(self.part.name).path)

    def args_of(self, slice_row: int) -> dict[str, Any]:
        """A slice's arguments. They are read from the file, so this may be slow."""
        return args_of(self.part, slice_row)

    @cached_property
    def report(self) -> Report:
        return run_checks(self.analyses).with_losses(self.run.losses())

    @cached_property
    def finding_groups(self) -> list[FindingGroup]:
        return groups_of(self.part, self.report.findings)

    @cached_property
    def marks(self) -> FindingMarks:
        findings, count = self.report.findings, len(self.part.tasks)
        task = np.fromiter(chain.from_iterable(finding.tasks for finding in findings), np.int64)
        finding = np.repeat(np.arange(len(findings)), [len(finding.tasks) for finding in findings])
        category = np.array([CATEGORIES.index(finding.category) for finding in findings], np.int8)
        of_task = np.full(count, NONE, np.int8)
        for place in reversed(range(len(CATEGORIES))):
            of_task[task[category[finding] == place]] = place
        slices = np.sort(self.part.executions.take(np.flatnonzero(of_task >= 0)).values)
        gravest = min_by(self.part.slices.lane[slices], of_task[self.part.slices.task[slices]], len(self.part.lanes))
        of_lane = {lane: CATEGORIES[place] for lane, place in enumerate(gravest.tolist()) if place < len(CATEGORIES)}
        return FindingMarks(Ragged.grouped(task, finding, count), of_task, slices, of_lane)

    @property
    def chain_tasks(self) -> Ints:
        return self.analyses.chain.tasks if self.analyses.chain else no_rows()

    @cached_property
    def on_chain(self) -> Flags:
        return mask_of(self.chain_tasks, len(self.part.tasks))

    @cached_property
    def slices_on_path(self) -> Flags:
        return slices_on_the_path(self.analyses)

    @cached_property
    def notable(self) -> Flags:
        """Which tasks have a finding, or are on the critical path."""
        notable: Flags = self.on_chain | (self.marks.of_task >= 0)
        return notable

    @cached_property
    def lane_has_tasks(self) -> Flags:
        """Which lanes have tasks. Hubs do not count."""
        slices = self.part.slices
        return mask_of(slices.lane[~gather(self.part.tasks.is_hub, slices.task, True)], len(self.part.lanes))

    @cached_property
    def lane_has_blocks(self) -> Flags:
        """Which lanes show one core's shares of the kernels that are on another lane."""
        return ~self.lane_has_tasks & (self.part.tables.get(Blocks) is not None)

    @cached_property
    def outline(self) -> Outline:
        return Outline(self.key, self.analyses, self.lane_has_tasks, self.lane_has_blocks, self.marks.of_lane)

    @cached_property
    def names(self) -> TaskClasses:
        return by_name(self.part)

    @cached_property
    def families(self) -> TaskClasses:
        return by_family(self.part)

    @cached_property
    def names_a_wait(self) -> Flags:
        """Which of the slices' distinct names are a stream's wait for an event."""
        names, is_wait = self.part.slices.name.values, re.compile(self.part.capture.runtime.wait).search
        return Text(np.arange(len(names)), names).where(is_wait)

    @cached_property
    def interval_tracks(self) -> list[IntervalTrack]:
        tracks = critical_path_track(self.analyses, self.names.of_task), idle_device_track(self.part)
        return [track.prepared() for track in (*structure_tracks(self.analyses), *tracks) if track]

    @cached_property
    def slow_groups(self) -> Ints:
        """The steps and layers that stand out from their peers, rising."""
        return distinct(np.concatenate([no_rows(), *(standout.groups for standout in self.analyses.standouts)]))

    @cached_property
    def batch_starts(self) -> tuple[Ints, Ints]:
        """The batches' numbers and when each began, in time order. Empty if there is only one."""
        tasks = self.part.tasks
        if len(self.analyses.batches) == 1:
            return no_rows(), no_rows()
        numbers, place = np.unique(tasks.batch[tasks.is_work], return_inverse=True)
        start_ns = min_by(place, tasks.start_ns[tasks.is_work], len(numbers))
        return numbers[np.argsort(start_ns)], np.sort(start_ns)

    @cached_property
    def has_steps(self) -> bool:
        return self.part.kernels is not None and bool((self.part.kernels.step >= 0).any())

    @cached_property
    def activity(self) -> dict[str, Intervals]:
        return group_activity(self.part)

    @cached_property
    def slices_by_pixel(self) -> SlicesByPixel:
        return SlicesByPixel(self.part.slices)

    @cached_property
    def pipe_activity(self) -> dict[int, Intervals]:
        return pipe_activity(self.part)

    @cached_property
    def captured_ns(self) -> TimeRange | None:
        """The captured range by the part's own clock, without wild outliers. None if nothing in it has a time."""
        return self.part.capture.focus_ns or hull(self._counter_times_ns())

    @cached_property
    def work_ns(self) -> TimeRange | None:
        """The time from the first task to the last, without wild outliers."""
        captured, work = self.captured_ns, self.part.tasks.span_ns
        if captured is None or work is None or self.part.capture.is_excerpt:
            return work
        begin_ns, end_ns = max(work[0], captured[0]), min(work[1], captured[1])
        return (begin_ns, end_ns) if begin_ns <= end_ns else work

    @cached_property
    def home_ns(self) -> TimeRange | None:
        """What the timeline opens on: the work, without a long wait before its first step; or all of an excerpt."""
        work, times = self.work_ns, self.analyses.group_times
        if work and times and 2 * self.analyses.backlog_ns > work[1] - work[0]:
            work = max(work[0], int(times.counted_from_ns(times.structure.children(NONE)).min())), work[1]
        return work if work and work[0] < work[1] and not self.part.capture.is_excerpt else self.captured_ns

    @cached_property
    def extent_ns(self) -> TimeRange | None:
        """The time range of everything, outliers and counters too."""
        slices = self.part.slices
        of_slices = (int(slices.start_ns.min()), int(slices.end_ns.max())) if len(slices) else None
        return hull([of_slices, *self._counter_times_ns()])

    @cached_property
    def concurrency(self) -> Floats:
        """How many tasks run at once, in even bins over `home_ns`."""
        return concurrency(self.part, *self.home_ns or (0, 1), _OVERVIEW_BINS)

    def _counter_times_ns(self) -> list[TimeRange]:
        return [
            (int(counter.time_ns[0]), int(counter.time_ns[-1]))
            for counter in self.part.counters
            if len(counter.time_ns)
        ]
