"""What an excerpt keeps of one part, and the records of its tasks."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from viewer.core.analysis.scope import TimeRange
from viewer.core.model.arrays import NEVER, NONE, Flags, Ints, distinct, mask_of
from viewer.core.model.columns import Ragged, Text, take_rows
from viewer.core.model.components import Components
from viewer.core.model.excerpt import ComponentsRecord, KernelRecord, TaskRecord
from viewer.core.model.kernels import Kernels
from viewer.core.model.part import Part
from viewer.core.model.tasks import Role
from viewer.core.model.timeline import Counter, Links
from viewer.core.progress import blocks
from viewer.core.workspace.privacy import is_stack_frame, without_folders


@dataclass(frozen=True, eq=False)
class Cut:
    """What a part has within a time range. All rows are the part's own, and rising."""

    part: Part
    range_ns: TimeRange
    slices: Ints
    tasks: Ints
    links: Links
    edge_source: Ints
    edge_target: Ints
    counters: tuple[Counter, ...]
    has_lost_stack_frames: bool

    @staticmethod
    def of(part: Part, range_ns: TimeRange, *, with_stack_frames: bool) -> Cut:
        """A task that runs in the range keeps its other executions too, so that its times stay as they are."""
        slices, (begin_ns, end_ns) = part.slices, range_ns
        is_kept = (slices.start_ns < end_ns) & ((slices.end_ns > begin_ns) | (slices.start_ns >= begin_ns))
        is_lost_frame = is_kept & slices.name.where(is_stack_frame) & (not with_stack_frames)
        is_kept &= ~is_lost_frame
        has_task = mask_of(slices.task[is_kept], len(part.tasks) + 1)  # NONE falls on the spare place
        has_task[NONE] = False
        is_kept |= has_task[slices.task]
        has_task = has_task[:NONE] | _untimed_hubs_between(part, has_task[:NONE])
        links = take_rows(part.links, is_kept[part.links.source] & is_kept[part.links.target])

        tasks = np.flatnonzero(has_task)
        successors = part.edges.successors.take(tasks) if part.edges else Ragged.of([])
        is_inside = has_task[successors.values]
        source, target = tasks[successors.owners[is_inside]], successors.values[is_inside]
        # Without its calls, a reader would take tasks that are launched together for a fault of timing.
        together = _overlap_by_design(part, source, target)
        first_slice = part.tasks.first_slice
        links = Links(
            np.append(links.source, first_slice[source[together]]),
            np.append(links.target, first_slice[target[together]]),
        )
        counters = tuple(clipped for counter in part.counters if len((clipped := _within(counter, range_ns)).time_ns))
        edges = source[~together], target[~together]
        return Cut(part, range_ns, np.flatnonzero(is_kept), tasks, links, *edges, counters, bool(is_lost_frame.any()))

    @property
    def is_empty(self) -> bool:
        """A counter that only holds its last value is not worth a file."""
        return not len(self.slices) and not any(counter.time_ns[-1] > self.range_ns[0] for counter in self.counters)

    @property
    def first_ns(self) -> int:
        """The first time of all that is kept, unless the cut is empty."""
        of_counters = (int(counter.time_ns[0]) for counter in self.counters)
        return int(self.part.slices.start_ns[self.slices].min(initial=min(of_counters, default=NEVER)))

    def task_records(self, part_number: int) -> Iterator[TaskRecord]:
        tasks, kernels, components = self.part.tasks, self.part.kernels, self.part.components
        successors, arrows = lists_by(self.edge_source, self.edge_target.tolist()), self._arrows_by_task()
        for block in blocks(len(self.tasks)):
            for task in self.tasks[block.start : block.stop].tolist():
                times_ns = int(tasks.start_ns[task]), int(tasks.end_ns[task]), int(tasks.busy_ns[task])
                yield TaskRecord(
                    part=part_number,
                    row=task,
                    key=(int(tasks.batch[task]), int(tasks.ident[task])),
                    name=tasks.name[task],
                    op_type=tasks.op_type[task],
                    kind=tasks.kind[task],
                    role=Role(tasks.role[task]),
                    times_ns=times_ns if tasks.is_timed[task] else None,
                    successors=successors.get(task, ()),
                    arrows=arrows.get(task, ()),
                    kernel=_kernel_record(kernels, task) if kernels else None,
                    components=_components_record(components, task) if components else None,
                )

    def _arrows_by_task(self) -> dict[int, tuple[tuple[int, int, int], ...]]:
        if not (self.part.edges and (arrows := self.part.edges.arrows)):
            return {}
        has_task = mask_of(self.tasks, len(self.part.tasks))
        kept = take_rows(arrows, has_task[arrows.source] & has_task[arrows.target])
        ends = zip(kept.target.tolist(), kept.leaves_ns.tolist(), kept.arrives_ns.tolist(), strict=True)
        return lists_by(kept.source, list(ends))


def without_folders_in_names(part: Part) -> Part:
    """The part with every path in the names of its slices, tasks, lanes and counters cut down to its last name."""
    bare, tasks = without_folders, part.tasks
    return replace(
        part,
        name=bare(part.name),
        slices=replace(part.slices, name=part.slices.name.map(bare)),
        tasks=replace(tasks, name=tasks.name.map(bare), op_type=tasks.op_type.map(bare), kind=tasks.kind.map(bare)),
        lanes=tuple(replace(lane, group=bare(lane.group), name=bare(lane.name)) for lane in part.lanes),
        counters=tuple(
            replace(counter, group=bare(counter.group), name=bare(counter.name)) for counter in part.counters
        ),
    )


def lists_by(owners: Ints, values: list[Any]) -> dict[int, tuple[Any, ...]]:
    lists = defaultdict(list)
    for owner, value in zip(owners.tolist(), values, strict=True):
        lists[owner].append(value)
    return {owner: tuple(listed) for owner, listed in lists.items()}


def _untimed_hubs_between(part: Part, is_kept: Flags) -> Flags:
    """They have no slice, but dependencies between kept tasks pass through them."""
    is_candidate = part.tasks.is_hub & ~part.tasks.is_timed
    if part.edges is None or not is_candidate.any():
        return np.zeros(len(is_kept), np.bool_)

    def reached(neighbours: Ragged) -> Flags:
        is_open = is_candidate.copy()
        last: Ints = np.flatnonzero(is_kept)
        while len(last):
            met = neighbours.take(last).values
            last = distinct(met[is_open[met]])
            is_open[last] = False
        return is_candidate & ~is_open

    return reached(part.edges.successors) & reached(part.edges.predecessors)


def _overlap_by_design(part: Part, source: Ints, target: Ints) -> Flags:
    if part.calls is None:
        return np.zeros(len(source), np.bool_)
    tasks, wrap_id = part.tasks, part.calls.wrap_id
    overlap: Flags = (wrap_id[source] >= 0) & (wrap_id[source] == wrap_id[target])
    overlap &= (tasks.end_ns[source] > tasks.start_ns[target]) & tasks.is_timed[target]
    return overlap


def _within(counter: Counter, range_ns: TimeRange) -> Counter:
    """The sample in force at the start is moved there, as it may be far older than all else that is kept."""
    first = max(0, int(np.searchsorted(counter.time_ns, range_ns[0], "right")) - 1)
    samples = slice(first, int(np.searchsorted(counter.time_ns, range_ns[1])))
    return replace(counter, time_ns=counter.time_ns[samples].clip(min=range_ns[0]), value=counter.value[samples])


def _kernel_record(kernels: Kernels, task: int) -> KernelRecord:
    columns = {name: getattr(kernels, name) for name in KernelRecord.__struct_fields__}
    cells: dict[str, Any] = {
        n: column[task] if isinstance(column, Text) else int(column[task]) for n, column in columns.items()
    }
    return KernelRecord(**cells)


def _components_record(components: Components, task: int) -> ComponentsRecord:
    seconds, pipes = components.seconds[task], components.pipes.of_row(task)
    return ComponentsRecord(
        seconds=tuple(seconds.tolist()) if np.isfinite(seconds).all() else None,
        source=components.source[task],
        is_estimate=bool(components.is_estimate[task]),
        busiest_pipe=components.busiest_pipe[task],
        pipes={name: round(ratio, 6) for name, ratio in pipes.items() if np.isfinite(ratio)},
    )
