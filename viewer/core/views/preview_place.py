"""Carries the user's place from a preview to the next, and at last to the whole.

Rows, depths and even lanes' names change as more is read. A slice's name and times do not, so they lead the way.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from viewer.core.analysis.scope import TimeRange, scope_of
from viewer.core.analysis.timeline.activity import gap_around
from viewer.core.model.part import Part
from viewer.core.views.naming import lane_names
from viewer.core.views.restoring import Restored
from viewer.core.views.view_position import LaneChoices, ViewPosition
from viewer.core.workspace.analysed import AnalysedPart
from viewer.core.workspace.opening import PartGroup
from viewer.core.workspace.outline import Row, RowKey
from viewer.core.workspace.previewed import PreviewedRank
from viewer.core.workspace.selection import Selection

_MOST_RENAMED_LANES = 64
"""Each takes a pass over the slices to find."""


@dataclass(frozen=True, eq=False)
class PlaceInPreview:
    preview: PreviewedRank
    position: ViewPosition

    def part_group_among(self, part_groups: Iterable[PartGroup]) -> PartGroup | None:
        """The one that the preview was of."""
        return next((group for group in part_groups if self._of_its_rank(group)), None)

    def in_preview(self, later: PreviewedRank) -> ViewPosition:
        return self._carried_to(later.parts)

    def in_whole(self, part_group: PartGroup) -> ViewPosition:
        return self._carried_to(self._of_its_rank(part_group))

    def overriding(self, restored: Restored) -> Restored:
        """A view without its own place. It keeps what the user made there, such as marks, pins and what-ifs."""
        here, opened = restored.view_position, restored.opened
        read = (group for group in (*opened.part_groups, *restored.read_first) if group[0].run in opened.runs)
        if here is None or (part_group := self.part_group_among(read)) is None:
            return restored
        made = ViewPosition(
            here.current, marks=here.marks, lanes=LaneChoices(here.lanes.pinned), question=here.question
        )
        made.what_ifs, made.what_if_ranks = here.what_ifs, here.what_if_ranks
        opened = replace(opened, part_groups=list(dict.fromkeys([*opened.part_groups, part_group])))
        return replace(restored, opened=opened, view_position=made)

    def _of_its_rank(self, part_group: PartGroup) -> list[AnalysedPart]:
        return [part for part in part_group if part.run.plan_of(part.part.name) is self.preview.plan]

    def _carried_to(self, parts: Sequence[AnalysedPart]) -> ViewPosition:
        here, lanes = self.position, LaneChoices(top_cut_px=self.position.lanes.top_cut_px)
        assert here.current is not None
        for before in self.preview.parts:
            _carry_lanes(here.lanes, before, _same_part(before, parts), lanes)
        current = _same_part(here.current, parts)
        selection = _same_selection(here.selection, here.current.part, current.part, here.time_range_ns)
        return replace(here, current=current, selection=selection, lanes=lanes)


def _same_part(before: AnalysedPart, parts: Sequence[AnalysedPart]) -> AnalysedPart:
    """Its name may have gained a folder or a device."""
    namesakes = (part for part in parts if before.part.name in part.part.name.split())
    return next(namesakes, parts[0])


def _carry_lanes(chosen: LaneChoices, before: AnalysedPart, now: AnalysedPart, into: LaneChoices) -> None:
    """Rows that the user has seen stay collapsed or not. New ones open as usual."""
    key_now = dict(_same_rows(before, now, first={chosen.top, *chosen.pinned, *chosen.hidden}))

    def carried(keys: Iterable[RowKey]) -> set[RowKey]:
        return {key_now[key] for key in keys if key in key_now}

    unseen = now.outline.first_collapsed - carried(row.key for row in _rows_of(before) if row.can_collapse)
    into.collapsed[now.key] = unseen | carried(chosen.collapsed[before.key])
    into.pinned |= carried(chosen.pinned)
    into.hidden |= carried(chosen.hidden)
    into.top = key_now.get(chosen.top or (), into.top)


def _rows_of(analysed: AnalysedPart) -> Iterator[Row]:
    for group in analysed.outline.groups.values():
        yield group
        yield from group.members


def _same_rows(before: AnalysedPart, now: AnalysedPart, first: set[RowKey | None]) -> Iterator[tuple[RowKey, RowKey]]:
    """Each row's key then and now: by its name, or else by where one of its slices is now."""
    name_then, key_now = dict(lane_names(before)), {name: key for key, name in lane_names(now)}
    yield from ((key, key_now[name]) for key, name in name_then.items() if name in key_now)
    renamed = [row for row in _rows_of(before) if name_then[row.key] not in key_now]
    for row in sorted(renamed, key=lambda row: (row.key not in first, not row.is_heading))[:_MOST_RENAMED_LANES]:
        tracks = next((lane.tracks for lane in (row, *row.members) if lane.tracks), None)
        if tracks and (found := _same_slice(tracks[0][0], before.part, now.part)) is not None:
            lane = now.outline.of_lane[int(now.part.slices.lane[found])]
            yield row.key, now.outline.groups[lane.group].key if row.is_heading else lane.key


def _same_slice(row: int, before: Part, now: Part) -> int | None:
    """Of those that start with it, the most alike. One that was unfinished has another end by now."""
    then, slices = before.slices, now.slices
    lane = before.lanes[then.lane[row]]

    def likeness(other: int) -> tuple[bool, ...]:
        other_lane = now.lanes[slices.lane[other]]
        return (
            slices.name[other] == then.name[row],
            slices.end_ns[other] == then.end_ns[row],
            (other_lane.group, other_lane.name) == (lane.group, lane.name),
            other_lane.name == lane.name,
            slices.event[other] == then.event[row],
        )

    best = max(np.flatnonzero(slices.start_ns == then.start_ns[row]).tolist(), key=likeness, default=None)
    return best if best is not None and any(likeness(best)[:2]) else None


def _same_selection(selection: Selection, before: Part, now: Part, time_range: TimeRange | None) -> Selection:
    if len(selection.tasks):
        return _same_operator(selection, before, now, time_range)
    row = None if selection.slice is None else _same_slice(selection.slice, before, now)
    if row is None:
        return Selection()
    if selection.gap is None:
        return Selection.of_slice(now, row)
    still_idle = gap_around(now, now.slices.tracks(int(now.slices.lane[row])), sum(selection.gap) // 2)
    return Selection.of_slice(now, *still_idle) if still_idle else Selection()


def _same_operator(selection: Selection, before: Part, now: Part, time_range: TimeRange | None) -> Selection:
    """The only sets in a preview are an operator's tasks. Those that were read later join them."""
    first, tasks = int(selection.tasks[0]), now.tasks
    is_alike = tasks.op_type.equals(before.tasks.op_type[first])
    is_alike &= tasks.kind.equals(*before.tasks.kind.take(selection.tasks).compact().values)
    alike = np.flatnonzero(is_alike & scope_of(now, time_range).work)
    return Selection(tasks=alike, title=selection.title) if len(alike) else Selection()
