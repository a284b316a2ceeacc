"""Which rows the timeline shows and where: headings, lanes and counters, collapsed, pinned or hidden."""

from __future__ import annotations

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import accumulate, count

from viewer.core.messages import _
from viewer.core.workspace.analysed import PartKey
from viewer.core.workspace.outline import Row, RowKey
from viewer.core.workspace.shown_parts import ShownParts

HEADING_PX, COUNTER_PX = 20, 30
TRACK_PX, COMPACT_TRACK_PX, THINNEST_TRACK_PX = 17, 9, 3

_THIN_TRACK_PX, _EMPTY_LANE_PX = 5, 17


class RowStack:
    """Rows from top to bottom. Finding those in view costs the same however many there are."""

    def __init__(self, rows: list[Row], heights_px: list[int]) -> None:
        self.rows = rows
        self.tops_px = [0, *accumulate(heights_px)]

    @cached_property
    def place_of(self) -> dict[Row, int]:
        return dict(zip(self.rows, count()))

    @cached_property
    def has_cores(self) -> bool:
        return any(row.is_core for row in self.rows)

    @property
    def height_px(self) -> int:
        return self.tops_px[-1]

    def between(self, top_px: float, bottom_px: float) -> range:
        first = max(0, bisect_right(self.tops_px, top_px) - 1)
        return range(first, min(len(self.rows), bisect_right(self.tops_px, bottom_px)))


class TimelineRows:
    def __init__(self) -> None:
        self.groups: list[Row] = []
        self.collapsed: set[RowKey] = set()
        self.pinned_keys: set[RowKey] = set()
        self.hidden: set[RowKey] = set()
        self.track_px = TRACK_PX
        self.pinned = self.scrolling = RowStack([], [])
        self._shown_parts: ShownParts = ()
        self._place_of_part: dict[RowKey, int] = {}
        self._prefixes: dict[Row, str] = {}
        """What says which part a heading is of."""
        self._pin_headings: list[Row] = []
        """For each part, what says where its pinned lanes are from. None are needed while there is only one."""
        self._arranged: set[PartKey] = set()

    @property
    def pinned_parts(self) -> set[PartKey]:
        return {(key[0], key[1]) for key in self.pinned_keys}

    def load(self, shown_parts: ShownParts) -> None:
        """What the user has collapsed, pinned or hidden stays so, in any part that was here before."""
        has_several_runs = len({shown.analysed.run for shown in shown_parts}) > 1
        has_several_parts = has_several_runs or any(len(shown.analysed.run.part_names) > 1 for shown in shown_parts)
        self.groups, self._pin_headings, self._prefixes, self._shown_parts = [], [], {}, shown_parts
        self._place_of_part = {shown.analysed.key: place for place, shown in enumerate(shown_parts)}
        for shown in shown_parts:
            owner = shown.title if has_several_runs else shown.analysed.part.name
            groups = list(shown.analysed.outline.groups.values())
            if shown.analysed.key not in self._arranged:
                self._arranged.add(shown.analysed.key)
                self.collapsed |= _first_collapsed(
                    groups, len(shown_parts) > 1 or bool(shown.analysed.analyses.core_loads)
                )
            self.groups += groups
            if has_several_parts:
                self._prefixes |= dict.fromkeys(groups, f"{owner} · ")
                self._pin_headings.append(Row(shown.analysed.key, _("Pinned from {part}").format(part=shown.title)))
        self.groups = self._like_beside_like()
        self.restack()

    def part_of(self, row: Row) -> int:
        """A place among the shown parts."""
        return self._place_of_part[row.key[:2]]

    def title_of(self, row: Row) -> str:
        return self._prefixes.get(row, "") + row.title

    def forget(self) -> None:
        self.collapsed, self.pinned_keys, self.hidden, self._arranged = set(), set(), set(), set()
        self.load(())

    def restack(self) -> None:
        pinned_by_part: dict[int, list[Row]] = {}
        scrolling = []
        for group in self.groups:
            shown = _without(group.members, self.hidden)
            unpinned = _without(shown, self.pinned_keys)
            if len(unpinned) < len(shown):
                part = self.part_of(group)
                above = pinned_by_part.setdefault(part, self._pin_headings[part : part + 1])
                above += [row for row in shown if row.key in self.pinned_keys]
            scrolling += [group] if group.key in self.collapsed else [group, *unpinned]
        pinned = [row for part in sorted(pinned_by_part) for row in pinned_by_part[part]]
        self.pinned, self.scrolling = (
            RowStack(rows, [self._height_px(row, self.track_px) for row in rows]) for rows in (pinned, scrolling)
        )

    def height_with(self, track_px: int) -> int:
        """The height of all that is open, down to the last lane with tasks."""
        rows = [*self.pinned.rows, *self.scrolling.rows]
        while rows and (rows[-1].is_secondary or not rows[-1].tracks):
            rows.pop()
        if track_px == self.track_px and len(rows) >= len(self.pinned.rows):  # then it is known already
            return self.pinned.height_px + self.scrolling.tops_px[len(rows) - len(self.pinned.rows)]
        return sum(self._height_px(row, track_px) for row in rows)

    def fit_cores(self, room_px: int, thinnest_px: int) -> None:
        """Make lanes just thin enough for every busy core to be in view. If need be, the counters above make way."""
        if not self.scrolling.has_cores:
            self.set_track_px(TRACK_PX)
            return
        if self.height_with(_THIN_TRACK_PX) > room_px:
            self.collapsed |= {group.key for group in self.groups if not any(row.tracks for row in group.members)}
            self.restack()
        fixed_px, per_px = self.height_with(0), self.height_with(1) - self.height_with(0)
        self.set_track_px(max(thinnest_px, min(TRACK_PX, (room_px - fixed_px) // max(1, per_px))))

    def set_track_px(self, track_px: int) -> None:
        if track_px != self.track_px:
            self.track_px = track_px
            self.restack()

    def toggle(self, keys: set[RowKey], row: Row) -> None:
        keys ^= {row.key}
        self.restack()

    def shown_tracks(self, row: Row) -> Sequence[range]:
        return row.tracks[:1] if row.key in self.collapsed else row.tracks

    def row_of(self, part: int, lane: int) -> Row:
        """The lane's row, or its group's heading if the lane is out of sight."""
        group, row = self._group_and_row(part, lane)
        return row if row in self.scrolling.place_of or row in self.pinned.place_of else group

    def uncover(self, part: int, lane: int, depth: int) -> None:
        group, row = self._group_and_row(part, lane)
        covers = {row.key} if depth else set()
        covers |= set() if row.key in self.pinned_keys else {group.key}
        if covers & self.collapsed or row.key in self.hidden:
            self.collapsed -= covers
            self.hidden.discard(row.key)
            self.restack()

    def hides_findings(self, row: Row) -> bool:
        if row.is_heading and row.key not in self.collapsed:
            return bool(self.hidden) and any(m.category and m.key in self.hidden for m in row.members)
        return row.category is not None

    def _group_and_row(self, part: int, lane: int) -> tuple[Row, Row]:
        outline = self._shown_parts[part].analysed.outline
        return outline.groups[outline.of_lane[lane].group], outline.of_lane[lane]

    def _like_beside_like(self) -> list[Row]:
        """A rank's host follows its device, and counters come last. Runs take turns, so that like lies above like."""
        runs = [shown.analysed.run for shown in self._shown_parts]
        place_in_run = [runs[:place].count(run) for place, run in enumerate(runs)]
        turns: dict[tuple[int, bool], Iterator[int]] = defaultdict(count)
        order = {}
        for group in self.groups:
            part, comes_last = self.part_of(group), group.is_secondary and all(row.counter for row in group.members)
            order[group] = comes_last, place_in_run[part], group.is_secondary, next(turns[part, group.is_secondary])
        return sorted(self.groups, key=order.__getitem__)

    def _height_px(self, row: Row, track_px: int) -> int:
        if row.lane is None:
            return HEADING_PX if row.is_heading else COUNTER_PX
        if len(row.tracks) > 1:
            return track_px * len(self.shown_tracks(row))
        return track_px if row.tracks else _EMPTY_LANE_PX


def _without(rows: list[Row], keys: set[RowKey]) -> list[Row]:
    return [row for row in rows if row.key not in keys] if keys else rows


def _first_collapsed(groups: list[Row], is_crowded: bool) -> set[RowKey]:
    """A host's lanes explain an idle device, so they stay open unless cores or ranks need the room."""
    busy = [group for group in groups if not group.is_secondary]
    if not busy:
        return set()
    hosts = [group for group in groups if group.is_secondary]
    return {
        *(group.key for group in hosts if is_crowded or not any(row.tracks for row in group.members)),
        *(row.key for group in busy for row in group.members if row.is_secondary or row.is_pipe),
    }
