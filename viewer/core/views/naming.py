"""Between the rows of a part and the names that a saved view knows them by."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np

from viewer.core.analysis.structure.naming import depths_of
from viewer.core.model.arrays import Ints
from viewer.core.model.part import Part
from viewer.core.model.tasks import KeyStyle, Tasks
from viewer.core.storage.paths import real
from viewer.core.views.format import (
    SavedAlignment,
    SavedChange,
    SavedLane,
    SavedScaling,
    SavedSelection,
    SavedSlice,
    TaskName,
)
from viewer.core.whatif.changes import FollowAdvice, FollowJobAdvice, NamedChange, ScaleSelection
from viewer.core.whatif.scenario import Change
from viewer.core.workspace.alignment import Alignment, Anchor, FirstTask, Occurrence, Start, Step
from viewer.core.workspace.analysed import AnalysedPart
from viewer.core.workspace.outline import RowKey
from viewer.core.workspace.pointing import selection_of_groups, slice_key, slice_row
from viewer.core.workspace.privacy import without_folders
from viewer.core.workspace.selection import Selection
from viewer.core.workspace.source import Source
from viewer.core.workspace.target import SliceKey

_MOST_SELECTED = 2000
"""A larger selection is not worth its room in the file."""
_START = re.compile(r"@(-?\d{1,19})(#\d+)?$")


def task_names(tasks: Tasks, rows: Ints) -> list[TaskName]:
    if tasks.key_style is not KeyStyle.ORDINAL:
        return tasks.keys_of(rows)
    name_of = {row: name for name, row in _starting_at(tasks, tasks.start_ns[rows])}
    return [name_of[row] for row in rows.tolist()]


def tasks_named(tasks: Tasks, names: Sequence[TaskName]) -> Ints:
    """Leaving out those that it lacks."""
    if not names:
        row_of = {}
    elif tasks.key_style is KeyStyle.ORDINAL:
        starts_ns = (int(match[1]) for match in map(_START.search, names) if match)
        row_of = dict(_starting_at(tasks, np.array([ns for ns in starts_ns if -(1 << 63) <= ns < 1 << 63], np.int64)))
        row_of = {without_folders(name): row for name, row in row_of.items()} | row_of
    else:
        row_of = {key: row for row, key in enumerate(tasks.keys_of(np.arange(len(tasks))))}
    return np.array([row_of[name] for name in names if name in row_of], np.int64)


def _starting_at(tasks: Tasks, starts_ns: Ints) -> Iterator[tuple[TaskName, int]]:
    """Namesakes that start together are `Add@1200`, `Add@1200#2` and so on."""
    seen: Counter[str] = Counter()
    for row in np.flatnonzero(np.isin(tasks.start_ns, starts_ns)).tolist():
        name = f"{tasks.name[row]}@{tasks.start_ns[row]}"
        seen[name] += 1
        yield name if seen[name] == 1 else f"{name}#{seen[name]}", row


def lane_names(analysed: AnalysedPart) -> Iterator[tuple[RowKey, tuple[str, str | None, int]]]:
    """Each row of the timeline, with the fields of its `SavedLane`."""
    for group in analysed.outline.groups.values():
        yield group.key, (group.group, None, 0)
        seen: Counter[str] = Counter()
        for row in group.members:
            name = row.key[len(group.key)]
            yield row.key, (group.group, name, seen[name])
            seen[name] += 1


def name_in_full(names: Iterable[str], saved: str) -> str:
    """The one of these names that a view means, although it left out the folders in it."""
    names = list(names)
    return saved if saved in names else next((name for name in names if without_folders(name) == saved), saved)


def lane_in_full(part: Part, saved: SavedLane) -> SavedLane:
    group = name_in_full((lane.group for lane in part.lanes), saved.group)
    name = saved.lane and name_in_full((lane.name for lane in part.lanes if lane.group == group), saved.lane)
    return SavedLane(group, name, saved.twin)


def saved_selection(analysed: AnalysedPart, selection: Selection) -> SavedSelection:
    part, saved = analysed.part, SavedSelection(gap_ns=selection.gap)
    if selection.slice is not None:
        key = slice_key(part, selection.slice)
        saved.slice = SavedSlice(SavedLane(key.group, key.lane, key.lane_twin), key.depth, key.start_ns, key.twin)
    if selection.task is not None:
        (saved.task,) = task_names(part.tasks, np.array([selection.task]))
    if (structure := analysed.analyses.structure) and 0 < len(selection.groups) <= _MOST_SELECTED:
        names = task_names(part.tasks, structure.first_task[selection.groups])
        saved.groups = list(zip(names, depths_of(structure, selection.groups).tolist(), strict=True))
        saved.title = str(selection.title)
    elif len(selection.tasks) <= _MOST_SELECTED:
        saved.tasks, saved.title = task_names(part.tasks, selection.tasks), str(selection.title)
    if selection.finding is not None:
        saved.finding_rule = analysed.report.findings[selection.finding].rule
    return saved


def selection_of(analysed: AnalysedPart, saved: SavedSelection) -> Selection:
    """As much of a saved selection as the part has."""
    part, report = analysed.part, analysed.report
    tasks, task = tasks_named(part.tasks, saved.tasks), tasks_named(part.tasks, [saved.task] if saved.task else [])
    if saved.finding_rule:
        alike = (number for number, finding in enumerate(report.findings) if finding.rule == saved.finding_rule)
        candidates = (Selection.of_finding(report, number) for number in alike)
        return next((candidate for candidate in candidates if candidate.is_set(tasks)), Selection())
    if saved.groups:
        names, depths = zip(*saved.groups, strict=True)
        return selection_of_groups(analysed, tasks_named(part.tasks, names), depths, saved.title)
    if saved.slice:
        lane, place = lane_in_full(part, saved.slice.lane), saved.slice
        key = SliceKey(lane.group, lane.lane or "", lane.twin, place.depth, place.start_ns, place.twin)
        if (row := slice_row(part, key)) is not None:
            return Selection.of_slice(part, row, saved.gap_ns)
    return Selection.of_task(part, int(task[0])) if len(task) else Selection(tasks=tasks, title=saved.title)


def saved_changes(tasks: Tasks | None, changes: Sequence[Change]) -> list[SavedChange]:
    """The changes as a view saves them. Without the tasks, selections cannot be named and are left out."""
    saved: list[SavedChange] = []
    for change in changes:
        if isinstance(change, FollowAdvice):
            saved.append(FollowAdvice(without_folders(str(change.name)), change.rule, change.task))
        elif isinstance(change, FollowJobAdvice):
            saved.append(FollowJobAdvice(without_folders(str(change.name)), change.rule, change.parts))
        elif not isinstance(change, ScaleSelection):
            assert isinstance(change, NamedChange)
            saved.append(change)
        elif tasks is not None:
            names = task_names(tasks, tasks.with_key_numbers(change.keys))
            saved.append(SavedScaling(str(change.name), names, change.factor))
    return saved


def changes_of(tasks: Tasks, saved: Sequence[SavedChange]) -> list[Change]:
    def selection(scaling: SavedScaling) -> Change:
        return ScaleSelection(scaling.title, scaling.factor, tasks.key_numbers(tasks_named(tasks, scaling.tasks)))

    return [selection(change) if isinstance(change, SavedScaling) else change for change in saved]


def saved_alignment(alignment: Alignment) -> SavedAlignment:
    saved = SavedAlignment(moves_parts_apart=alignment.moves_parts_apart)
    match alignment.anchor:
        case FirstTask():
            saved.anchor = "first_task"
        case Step(number, position):
            saved.anchor, saved.step, saved.position = "step", number, position
        case Occurrence(part, name, is_task, position):
            saved.anchor, saved.part, saved.name, saved.is_task, saved.position = "slice", part, name, is_task, position
    return saved


def anchor_of(saved: SavedAlignment) -> Anchor:
    anchors: dict[str, Anchor] = {
        "start": Start(),
        "first_task": FirstTask(),
        "step": Step(saved.step, saved.position),
        "slice": Occurrence(saved.part, saved.name, saved.is_task, saved.position),
    }
    return anchors[saved.anchor]


def path_below(source: Source, path: Path) -> str:
    """A path relative to the source. Empty for one that is not below it."""
    path, root = real(path), real(source.path)
    return path.relative_to(root).as_posix() if root in path.parents else ""
