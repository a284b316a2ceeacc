"""From a selection to a target, and back."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from viewer.core.analysis.lookup.touches import TensorKey
from viewer.core.analysis.structure.naming import depths_of, groups_at
from viewer.core.graph.diagram import Level, Viewpoint
from viewer.core.model.arrays import Ints
from viewer.core.model.part import Part
from viewer.core.model.pass_dumps import PassDumps
from viewer.core.model.tasks import Role
from viewer.core.workspace.analysed import AnalysedPart
from viewer.core.workspace.selection import Selection
from viewer.core.workspace.target import BufferKey, EdgeKeys, GraphKey, GroupKeys, SliceKey, Target, TaskKeys


def target_of(analysed: AnalysedPart, selection: Selection) -> Target:
    part = analysed.part
    if len(selection.groups):
        target = target_of_groups(analysed, selection.groups, selection.title)
        return replace(target, graph=graph_key(part, selection.viewpoint), passes=selection.passes)
    return replace(
        analysed.whole,
        task=None if selection.task is None else part.tasks.key(selection.task),
        tasks=TaskKeys(part.tasks.key_numbers(selection.tasks)),
        title=selection.title,
        slice=None if selection.slice is None else slice_key(part, selection.slice),
        gap=selection.gap,
        finding=selection.finding,
        graph=graph_key(part, selection.viewpoint),
        item=selection.item,
        passes=selection.passes,
    )


def target_of_groups(analysed: AnalysedPart, groups: Ints, title: str = "") -> Target:
    structure = analysed.analyses.structure
    assert structure is not None
    first_tasks = TaskKeys(analysed.part.tasks.key_numbers(structure.first_task[groups]))
    return Target(
        *analysed.key, title=title, groups=GroupKeys(first_tasks, tuple(depths_of(structure, groups).tolist()))
    )


def selection_of_groups(analysed: AnalysedPart, first_tasks: Ints, depths: Sequence[int], title: str) -> Selection:
    """Nothing is selected if the part has lost any of the first tasks."""
    structure = analysed.analyses.structure
    if structure is None or len(first_tasks) != len(depths):
        return Selection()
    groups = groups_at(structure, first_tasks, np.array(depths, np.int64))
    return Selection.of_groups(analysed.analyses, groups[groups >= 0], title)


def selection_at(analysed: AnalysedPart, target: Target, standing_at: Viewpoint) -> Selection:
    """As much of the target as the part has. `standing_at` serves if the target does not place the graph pane."""
    selection, dumps = _selection_in_run(analysed, target, standing_at), analysed.part.tables.get(PassDumps)
    is_dumped = dumps and target.passes and dumps.has(target.passes)
    return replace(selection, passes=target.passes) if is_dumped else selection


def _selection_in_run(analysed: AnalysedPart, target: Target, standing_at: Viewpoint) -> Selection:
    part = analysed.part
    task = None if target.task is None else part.tasks.find(target.task)
    if target.lead_up:
        task = _last_kernel_by(part, target.lead_up[1])
    row = None if target.slice is None else slice_row(part, target.slice)
    tasks = part.tasks.with_key_numbers(target.tasks.numbers)
    if target.finding is not None:
        is_there = target.finding < len(analysed.report.findings)
        selection = Selection.of_finding(analysed.report, target.finding) if is_there else Selection()
        selection = selection if selection.is_set(tasks) else Selection()  # or its number is another's by now
    elif target.groups:
        first_tasks = part.tasks.with_key_numbers(target.groups.first_tasks.numbers)
        selection = selection_of_groups(analysed, first_tasks, target.groups.depths, target.title)
    elif row is not None and int(part.slices.task[row]) == (-1 if task is None else task):
        selection = Selection.of_slice(part, row, target.gap)
    elif task is not None:
        selection = Selection.of_task(part, task)
    else:
        selection = Selection(tasks=tasks, title=target.title, viewpoint=standing_at if len(tasks) else Viewpoint())
    if isinstance(target.item, BufferKey):
        selection = Selection.of_buffer(analysed.analyses, target.item)
    elif isinstance(target.item, TensorKey):
        selection = Selection.of_tensor(part, target.item, standing_at)
    elif isinstance(target.item, EdgeKeys) and len(tasks) == len(target.tasks):
        ends = (
            part.tasks.with_key_numbers(keys.numbers).tolist() for keys in (target.item.sources, target.item.targets)
        )
        selection = Selection.of_edges(part, list(zip(*ends, strict=True)), target.item.count, standing_at)
    if target.graph and (viewpoint := _viewpoint(part, target.graph)):
        return replace(selection, viewpoint=viewpoint) if selection else Selection.at(analysed.analyses, viewpoint)
    return selection


def _last_kernel_by(part: Part, time_ns: int) -> int | None:
    """Failing that, the first task, which the host may have launched late."""
    tasks = part.tasks
    ended = np.flatnonzero(tasks.is_work & (tasks.role == Role.COMPUTE) & (tasks.end_ns <= time_ns))
    if len(ended):
        return int(ended[tasks.end_ns[ended].argmax()])
    return next(iter(tasks.start_order[tasks.is_work[tasks.start_order]][:1].tolist()), None)


def graph_key(part: Part, viewpoint: Viewpoint) -> GraphKey:
    subject, tasks = viewpoint.subject, part.tasks
    names: tuple[str, ...] = ()
    match viewpoint.level:
        case Level.TASK:
            names = (tasks.key(subject),)
        case Level.GROUP:
            return GraphKey(Level.GROUP, (tasks.key(subject),), viewpoint.other)
        case Level.PATHS:
            names = (tasks.key(subject), tasks.key(viewpoint.other))
        case Level.INSTANCE if part.calls:
            names = (tasks.key(int(part.calls.instance_offsets[subject])),)
        case Level.ROOT if part.calls:
            names = (part.calls.root_name.values[subject],)
        case Level.TYPE:
            names = (tasks.op_type.values[subject],)
    return GraphKey(viewpoint.level, names)


def _viewpoint(part: Part, key: GraphKey) -> Viewpoint | None:
    """None if the part lacks what it names. That of a slice or a finding comes with the selection instead."""
    level = key.level
    if level in (Level.RUN, Level.CHAIN):
        return Viewpoint(level)
    if level in (Level.TYPE, Level.ROOT):
        column = part.calls.root_name if level is Level.ROOT and part.calls else part.tasks.op_type
        return Viewpoint(level, column.values.index(key.names[0])) if key.names[0] in column.values else None
    tasks = [task for name in key.names if (task := part.tasks.find(name)) is not None]
    if not tasks or len(tasks) < len(key.names):
        return None
    if level is Level.INSTANCE:
        return Viewpoint(level, int(part.calls.instance[tasks[0]])) if part.calls else None
    return Viewpoint(level, tasks[0], key.depth) if level is Level.GROUP else Viewpoint(level, *tasks)


def slice_key(part: Part, row: int) -> SliceKey:
    slices = part.slices
    number, depth, start_ns = int(slices.lane[row]), int(slices.depth[row]), int(slices.start_ns[row])
    lane = part.lanes[number]
    lane_twin = _lanes_named(part, lane.group, lane.name).index(number)
    twin = row - _first_from(part, slices.tracks(number)[depth], start_ns)
    return SliceKey(lane.group, lane.name, lane_twin, depth, start_ns, twin)


def slice_row(part: Part, key: SliceKey) -> int | None:
    lanes = _lanes_named(part, key.group, key.lane)
    tracks = part.slices.tracks(lanes[key.lane_twin]) if key.lane_twin < len(lanes) else []
    if key.depth >= len(tracks):
        return None
    row = _first_from(part, tracks[key.depth], key.start_ns) + key.twin
    return row if row in tracks[key.depth] and part.slices.start_ns[row] == key.start_ns else None


def _lanes_named(part: Part, group: str, name: str) -> list[int]:
    return [number for number, lane in enumerate(part.lanes) if lane.name == name and lane.group == group]


def _first_from(part: Part, track: range, time_ns: int) -> int:
    return track.start + int(np.searchsorted(part.slices.start_ns[track.start : track.stop], time_ns))
