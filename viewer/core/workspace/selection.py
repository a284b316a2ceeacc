"""What is selected in one part, as rows. A `Target` says the same in names."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from viewer.core.analysis.analyses import Analyses
from viewer.core.analysis.lookup.touches import TensorKey, users_of
from viewer.core.analysis.scope import TimeRange
from viewer.core.analysis.structure.naming import groups_at
from viewer.core.analysis.structure.titles import peers_title, trail_title
from viewer.core.analysis.structure.tree import Structure
from viewer.core.checks.findings import Report
from viewer.core.graph.diagram import Level, Viewpoint
from viewer.core.graph.groups import groups_around, groups_down_to, median_of, tasks_of, viewpoint_in
from viewer.core.graph.viewpoints import breadcrumb
from viewer.core.model.arrays import Ints, distinct, find_sorted, no_rows
from viewer.core.model.part import Part
from viewer.core.model.pass_dumps import PassPlace
from viewer.core.workspace.target import BufferKey, EdgeKeys, Item, TaskKeys


@dataclass(frozen=True, eq=False)
class Selection:
    """A task, another slice, a set of tasks or groups, a finding or a gap; and where the graph pane stands."""

    task: int | None = None
    slice: int | None = None
    tasks: Ints = field(default_factory=no_rows)
    """Lit in every pane, when a set or a finding is selected."""
    title: str = ""
    finding: int | None = None
    gap: TimeRange | None = None
    """The idle time before `slice`."""
    viewpoint: Viewpoint = field(default_factory=Viewpoint)
    item: Item | None = None
    """An edge or a tensor, whose tasks are lit."""
    edges: tuple[tuple[int, int], ...] = ()
    """Those that the item names."""
    groups: Ints = field(default_factory=no_rows)
    """The iterations, phases, layers or modules that `tasks` are all the tasks of, rising."""
    outer_groups: Ints = field(default_factory=no_rows)
    """Those around them, rising."""
    passes: PassPlace | None = None
    """Set while the graph pane shows the compiler's pass dumps in place of the viewpoint."""

    @staticmethod
    def of_task(part: Part, task: int, viewpoint: Viewpoint | None = None) -> Selection:
        first = int(part.tasks.first_slice[task])
        return Selection(task, first if first >= 0 else None, viewpoint=viewpoint or Viewpoint(Level.TASK, task))

    @staticmethod
    def of_slice(part: Part, row: int, gap: TimeRange | None = None) -> Selection:
        task = int(part.slices.task[row])
        if task < 0:
            return Selection(slice=row, gap=gap, viewpoint=Viewpoint(Level.SLICE, row))
        return Selection(task, row, gap=gap, viewpoint=Viewpoint(Level.TASK, task))

    @staticmethod
    def of_groups(analyses: Analyses, groups: Ints, title: str = "", viewpoint: Viewpoint | None = None) -> Selection:
        """By default the graph pane stands in the median one."""
        structure, groups = analyses.structure, distinct(groups)
        if structure is None or not len(groups):
            return Selection()
        typical = median_of(analyses, groups)
        several = f"{peers_title(structure, typical)} ×{len(groups):,}"
        return Selection(
            tasks=tasks_of(structure, groups),
            title=title or (trail_title(structure, typical) if len(groups) == 1 else several),
            viewpoint=viewpoint or viewpoint_in(structure, typical),
            groups=groups,
            outer_groups=groups_around(structure, groups),
        )

    @staticmethod
    def of_finding(report: Report, number: int) -> Selection:
        finding = report.findings[number]
        involved = {*finding.tasks, *(task for edge in finding.absent_edges + finding.illegal_edges for task in edge)}
        tasks = np.array(sorted(involved), np.int64)
        return Selection(tasks=tasks, finding=number, viewpoint=Viewpoint(Level.WITNESS, number))

    @staticmethod
    def of_edges(part: Part, pairs: Sequence[tuple[int, int]], count: int, viewpoint: Viewpoint) -> Selection:
        ends = np.array(pairs, np.int64).T
        sources, targets = (TaskKeys(part.tasks.key_numbers(rows)) for rows in ends)
        item = EdgeKeys(sources, targets, count)
        return Selection(tasks=distinct(ends.ravel()), viewpoint=viewpoint, item=item, edges=tuple(pairs))

    @staticmethod
    def of_tensor(part: Part, tensor: TensorKey, viewpoint: Viewpoint) -> Selection:
        return Selection(tasks=np.union1d(*users_of(part, tensor)), viewpoint=viewpoint, item=tensor)

    @staticmethod
    def of_buffer(analyses: Analyses, key: BufferKey) -> Selection:
        """With the operations that touch it. Nothing is selected if the kernel has no such buffer or allocation."""
        boxes = analyses.buffer_map
        rows = boxes.drawn.get(key.buffer) if boxes else None
        if boxes is None or rows is None or (key.allocation is not None and key.allocation not in rows):
            return Selection()
        if key.allocation is None:
            return Selection(tasks=distinct(boxes.users.take(rows).values), item=key)
        viewpoint = Viewpoint(Level.TASK, int(boxes.writer[key.allocation]))
        return Selection(tasks=boxes.users[key.allocation], viewpoint=viewpoint, item=key)

    @staticmethod
    def at(analyses: Analyses, viewpoint: Viewpoint) -> Selection:
        """What a viewpoint in the graph is about."""
        part, level, subject = analyses.part, viewpoint.level, viewpoint.subject
        if level is Level.GROUP:
            return Selection.of_groups(analyses, np.array(groups_down_to(analyses.structure, viewpoint)[-1:], np.int64))
        if level is Level.TASK:
            return Selection.of_task(part, subject, viewpoint)
        if level is Level.INSTANCE and part.calls:
            tasks = part.calls.tasks_of(subject)
        elif level is Level.ROOT and part.calls:
            tasks = np.flatnonzero(part.calls.root_name.ids == subject)
        elif level is Level.TYPE:
            tasks = np.flatnonzero(part.tasks.op_type.ids == subject)
        else:
            return Selection(viewpoint=viewpoint)
        return Selection(tasks=tasks, title=breadcrumb(analyses, viewpoint)[-1][0], viewpoint=viewpoint)

    def __bool__(self) -> bool:
        return self.task is not None or self.slice is not None or self.finding is not None or len(self.tasks) > 0

    def is_set(self, tasks: Ints) -> bool:
        """Whether exactly these tasks are selected, as a set."""
        return len(tasks) > 0 and np.array_equal(self.tasks[:1], tasks[:1]) and np.array_equal(self.tasks, tasks)

    def trail(self, analyses: Analyses) -> list[tuple[str, Viewpoint]]:
        """The way down to where the graph stands. Where that is one of several groups, it leads to them all."""
        trail, groups = breadcrumb(analyses, self.viewpoint), groups_down_to(analyses.structure, self.viewpoint)
        if analyses.structure is None or len(self.groups) < 2 or not groups or groups[-1] not in self.groups:
            return trail
        shared = sum(self._lies_in(analyses.structure, group) for group in groups)
        return [*trail[: 1 + shared], (self.title, self.viewpoint)]

    def _lies_in(self, structure: Structure, group: int) -> bool:
        depth = len(structure.trail(group))
        return bool((groups_at(structure, structure.first_task[self.groups], depth) == group).all())

    def limit_after(self, before: Selection | None) -> Selection | None:
        """The groups that the user is in: these, or those from before if this lies within them."""
        if len(self.groups):
            return before if before and np.array_equal(before.groups, self.groups) else self
        if before is None or not self:
            return None
        tasks = self.tasks if self.task is None else np.array([self.task])
        return before if (find_sorted(before.tasks, tasks) >= 0).all() else None

    def time_in(self, part: Part) -> TimeRange | None:
        if self.slice is not None:
            start_ns = self.gap[0] if self.gap else int(part.slices.start_ns[self.slice])
            return start_ns, int(part.slices.end_ns[self.slice])
        timed = self.tasks[part.tasks.is_timed[self.tasks]]
        return (int(part.tasks.start_ns[timed].min()), int(part.tasks.end_ns[timed].max())) if len(timed) else None
