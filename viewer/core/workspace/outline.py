"""A part's lanes and counters under their headings, as the timeline lists them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from viewer.core.analysis.prose import translated
from viewer.core.checks.findings import Category
from viewer.core.messages import ngettext
from viewer.core.model.arrays import Flags
from viewer.core.model.part import Part
from viewer.core.model.timeline import Counter

RowKey = tuple[str, ...]
"""A part's key and then further names, so that it survives a reload."""


@dataclass(eq=False, slots=True)
class Row:
    key: RowKey
    title: str
    lane: int | None = None
    tracks: Sequence[range] = ()
    counter: Counter | None = None
    members: list[Row] = field(default_factory=list)
    """What a heading stands over."""
    group: str = ""
    category: Category | None = None
    """The gravest finding in it."""
    is_secondary: bool = False
    is_core: bool = False
    is_pipe: bool = False

    @property
    def is_heading(self) -> bool:
        return self.lane is None and self.counter is None

    @property
    def can_collapse(self) -> bool:
        return bool(self.members) or len(self.tracks) > 1


class Outline:
    def __init__(
        self,
        key: RowKey,
        part: Part,
        ready_counters: Sequence[Counter],
        lane_has_tasks: Flags,
        finding_on_lane: Mapping[int, Category],
    ) -> None:
        self._key = key
        self.groups: dict[str, Row] = {}
        self.of_lane: dict[int, Row] = {}
        for counter in ready_counters:
            self._group(counter.group).is_secondary = False
        self._add_lanes(part, lane_has_tasks, finding_on_lane)
        for counter in (*ready_counters, *part.counters):
            group = self._group(counter.group)
            title = translated(counter.name)
            group.members.append(Row((*group.key, counter.name), title, counter=counter, group=counter.group))
        for group in self.groups.values():
            found = {row.category for row in group.members}
            group.category = next((category for category in Category if category in found), None)

    def _group(self, name: str) -> Row:
        if name not in self.groups:
            self.groups[name] = Row((*self._key, name), translated(name), group=name, is_secondary=True)
        return self.groups[name]

    def _add_lanes(self, part: Part, has_tasks: Flags, finding_on_lane: Mapping[int, Category]) -> None:
        unused: dict[Row, list[int]] = {}
        for place, lane in enumerate(part.lanes):
            group, tracks = self._group(lane.group), part.slices.tracks(place)
            if lane.core_type and not tracks:
                unused.setdefault(group, []).append(place)
                continue
            self.of_lane[place] = row = Row((*group.key, lane.name, str(place)), lane.name, place, tracks)
            row.group, row.category = lane.group, finding_on_lane.get(place)
            row.is_secondary, row.is_core, row.is_pipe = not has_tasks[place], bool(lane.core_type), lane.is_pipe
            group.members.append(row)
            group.is_secondary &= row.is_secondary
        for group, lanes in unused.items():
            title = ngettext("{count:,} unused core", "{count:,} unused cores", len(lanes)).format(count=len(lanes))
            group.members.append(Row((*group.key, "unused"), title, lanes[0], group=group.group))
