"""Which rows the timeline shows and where: tracks, headings, lanes and counters, collapsed, pinned or hidden."""

from __future__ import annotations

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import accumulate, count

from viewer.core.messages import _
from viewer.core.workspace.analysed import PartKey
from viewer.core.workspace.interval_tracks import IntervalTrack
from viewer.core.workspace.outline import Row, RowKey
from viewer.core.workspace.shown_parts import ShownParts

HEADING_PX, COUNTER_PX, INTERVALS_PX, GROUPS_PX = 20, 30, 21, 18
TRACK_PX, COMPACT_TRACK_PX, THINNEST_TRACK_PX = 17, 9, 2
TEXT_MIN_PX = 13
"""A track that is thinner bears no text."""

_GROUP_GAP_PX, _REMARK_PX = 5, 14
_PIPE_PX, _UNDER_PIPE_PX = 20, 6
_BESIDE_PX = 28
"""The height of a heading that stands beside its lanes."""


class RowStack:
    """Rows from top to bottom. Finding those in view costs the same however many there are."""

    def __init__(self, rows: list[Row], heights_px: list[int]) -> None:
        self.rows = rows
        self.tops_px = [0, *accumulate(heights_px)]

    @cached_property
    def place_of(self) -> dict[Row, int]:
        return dict(zip(self.rows, count()))

    @property
    def height_px(self) -> int:
        return self.tops_px[-1]

    def height_of(self, row: Row) -> int:
        return self.tops_px[self.place_of[row] + 1] - self.tops_px[self.place_of[row]]

    def between(self, top_px: float, bottom_px: float) -> range:
        first = max(0, bisect_right(self.tops_px, top_px) - 1)
        return range(first, min(len(self.rows), bisect_right(self.tops_px, bottom_px)))


class TimelineRows:
    def __init__(self) -> None:
        self.groups: list[Row] = []
        self.collapsed: set[RowKey] = set()
        self.pinned_keys: set[RowKey] = set()
        self.hidden: set[RowKey] = set()
        self.track_px = self.core_px = TRACK_PX
        """The height of one track of a lane, and of a core's."""
        self.pinned = self.scrolling = RowStack([], [])
        self.beside: dict[Row, list[Row]] = {}
        """The headings that take no row, as they stand in the gutter, with the rows that they stand beside."""
        self._heading_beside: dict[Row, Row] = {}
        self._interval_rows: list[Row] = []
        self._shown_parts: ShownParts = ()
        self._place_of_part: dict[RowKey, int] = {}
        self._owners: dict[Row, str] = {}
        """What says which part a heading is of."""
        self._pin_headings: list[Row] = []
        """For each part, what says where its pinned lanes are from. None are needed while there is only one."""
        self._arranged: set[PartKey] = set()
        self._first: PartKey | None = None

    @property
    def pinned_parts(self) -> set[PartKey]:
        return {(key[0], key[1]) for key in self.pinned_keys}

    def load(self, shown_parts: ShownParts) -> None:
        """What the user has collapsed, pinned or hidden stays so, in any part that was here before."""
        has_several_runs = len({shown.analysed.run for shown in shown_parts}) > 1
        has_several_parts = has_several_runs or any(len(shown.analysed.run.part_names) > 1 for shown in shown_parts)
        self.groups, self._pin_headings, self._owners, self._shown_parts = [], [], {}, shown_parts
        self._place_of_part = {shown.analysed.key: place for place, shown in enumerate(shown_parts)}
        self._interval_rows = [row for row in self._interval_rows if row.key[:2] in self._place_of_part]
        for shown in shown_parts:
            groups = list(shown.analysed.outline.groups.values())
            if shown.analysed.key not in self._arranged:
                self._arranged.add(shown.analysed.key)
                self.collapsed |= shown.analysed.outline.first_collapsed
            self.groups += groups
            if has_several_parts:
                self._owners |= dict.fromkeys(groups, shown.title if has_several_runs else shown.analysed.part.name)
                self._pin_headings.append(Row(shown.analysed.key, _("Pinned from {part}").format(part=shown.title)))
        self.groups = self._like_beside_like()
        self.restack()

    def put_first(self, part: PartKey) -> None:
        """Put a part's lanes before those of the other parts of its run."""
        self._first = part
        self.load(self._shown_parts)

    def show_intervals(self, part: PartKey, tracks: Sequence[IntervalTrack]) -> None:
        """Pin these tracks of one part on top, in place of any others."""
        rows = self.pinned.rows[len(self._interval_rows) :]
        self._interval_rows = [Row((*part, "", track.title), track.title, intervals=track) for track in tracks]
        self.pinned = self._stacked([*self._interval_rows, *rows])

    @property
    def intervals_height_px(self) -> int:
        return sum(map(self._height_px, self._interval_rows))

    def owner_of_tracks(self, row: Row) -> str:
        """The part that the first track names as its own, while others are shown too."""
        is_needed = len(self._shown_parts) > 1 and row is self._interval_rows[0]
        return self._shown_parts[self.part_of(row)].analysed.part.name if is_needed and self._owners else ""

    def part_of(self, row: Row) -> int:
        """A place among the shown parts."""
        return self._place_of_part[row.key[:2]]

    def owner_of(self, heading: Row) -> str:
        """Empty while there is only one part."""
        return self._owners.get(heading, "")

    def title_of(self, row: Row) -> str:
        return f"{self._owners[row]} · {row.title}" if row in self._owners else row.title

    def heading_beside(self, row: Row) -> Row | None:
        """The heading that has this row's place in the gutter."""
        return self._heading_beside.get(row)

    def track_px_of(self, row: Row) -> int:
        if row.is_core:
            return self.track_px if row.key in self.pinned_keys else self.core_px
        if row.is_in_kernel and self.track_px == TRACK_PX:
            return _PIPE_PX
        return _BESIDE_PX if row in self._heading_beside else self.track_px

    def forget(self) -> None:
        self.collapsed, self.pinned_keys, self.hidden, self._arranged = set(), set(), set(), set()
        self.track_px = self.core_px = TRACK_PX
        self.load(())

    def restack(self) -> None:
        pinned_by_part: dict[int, list[Row]] = {}
        scrolling, self.beside, self._heading_beside = [], {}, {}
        for group in self.groups:
            shown = _without(group.members, self.hidden)
            unpinned = _without(shown, self.pinned_keys)
            if len(unpinned) < len(shown):
                part = self.part_of(group)
                above = pinned_by_part.setdefault(part, self._pin_headings[part : part + 1])
                above += [row for row in shown if row.key in self.pinned_keys]
            scrolling.append(group)
            if group.key not in self.collapsed:
                folded = {lane.key for row in unpinned if row.folds and row.key in self.collapsed for lane in row.folds}
                scrolling += (members := _without(unpinned, folded))
                if self._fits_beside(group, members):
                    self.beside[group] = members
                    self._heading_beside |= dict.fromkeys(members, group)
        pinned = [*self._interval_rows, *(row for part in sorted(pinned_by_part) for row in pinned_by_part[part])]
        self.pinned, self.scrolling = self._stacked(pinned), self._stacked(scrolling)

    @property
    def work_height_px(self) -> int:
        """The height of all that is open, down to the last lane with tasks."""
        rows, stop = self.scrolling.rows, len(self.scrolling.rows)
        while stop and (rows[stop - 1].is_secondary or not rows[stop - 1].tracks):
            stop -= 1
        return self.pinned.height_px + self.scrolling.tops_px[stop]

    @property
    def core_track_count(self) -> int:
        return sum(len(self.shown_tracks(row)) for row in self.scrolling.rows if row.is_core)

    def fit_cores(self, room_px: int, thinnest_px: int) -> None:
        """Make the cores' lanes just thin enough for every busy one to be in view."""
        cores = self.core_track_count
        widest_px = max(thinnest_px, min(TRACK_PX, room_px // cores)) if cores else TRACK_PX
        for core_px in range(widest_px, thinnest_px - 1, -1):
            self.set_heights(self.track_px, core_px)
            if not cores or self.work_height_px <= room_px:
                return

    def set_heights(self, track_px: int, core_px: int) -> None:
        if (track_px, core_px) != (self.track_px, self.core_px):
            self.track_px, self.core_px = track_px, core_px
            self.restack()

    def toggle(self, keys: set[RowKey], row: Row) -> None:
        keys ^= {row.key}
        self.restack()

    def shown_depths(self, row: Row) -> range:
        return row.collapsed_depths if row.key in self.collapsed else range(len(row.tracks))

    def shown_tracks(self, row: Row) -> Sequence[range]:
        depths = self.shown_depths(row)
        return row.tracks[depths.start : depths.stop]

    def row_of(self, part: int, lane: int) -> Row:
        """The lane's row; or if that is out of sight, the row that folds it, or else its group's heading."""
        group, *others = self._covers(part, lane)
        in_sight = (row for row in others[::-1] if row in self.scrolling.place_of or row in self.pinned.place_of)
        return next(in_sight, group)

    def uncover(self, part: int, lane: int, depth: int) -> None:
        *above, row = self._covers(part, lane)
        covers = set() if depth in row.collapsed_depths else {row.key}
        covers |= set() if row.key in self.pinned_keys else {cover.key for cover in above}
        if covers & self.collapsed or row.key in self.hidden:
            self.collapsed -= covers
            self.hidden.discard(row.key)
            self.restack()

    def hides_findings(self, row: Row) -> bool:
        if row.is_heading and row.key not in self.collapsed:
            return bool(self.hidden) and any(m.category and m.key in self.hidden for m in row.members)
        return row.category is not None

    def _covers(self, part: int, lane: int) -> list[Row]:
        """A lane's heading, any row that folds it, and its own row."""
        outline = self._shown_parts[part].analysed.outline
        row = outline.of_lane[lane]
        return [outline.groups[row.group], *([outline.fold_of[row]] if row in outline.fold_of else []), row]

    def _like_beside_like(self) -> list[Row]:
        """A rank's host follows its device, and what opens collapsed comes last.

        Runs take turns, so that like lies above like.
        """
        runs = [shown.analysed.run for shown in self._shown_parts]
        in_turn = sorted(range(len(runs)), key=lambda place: self._shown_parts[place].analysed.key != self._first)
        place_in_run = {
            place: sum(runs[other] is runs[place] for other in in_turn[:turn]) for turn, place in enumerate(in_turn)
        }
        turns: dict[tuple[int, bool, bool], Iterator[int]] = defaultdict(count)
        order = {}
        for group in self.groups:
            part, is_counters = self.part_of(group), all(row.counter for row in group.members)
            is_minor = group.key in self._shown_parts[part].analysed.outline.first_collapsed
            turn = next(turns[part, is_minor, group.is_secondary])
            order[group] = is_counters, is_minor, place_in_run[part], group.is_secondary, turn
        return sorted(self.groups, key=order.__getitem__)

    def _fits_beside(self, group: Row, members: list[Row]) -> bool:
        """Whether the gutter is free for the heading: lanes that are too thin for names, or only one."""
        if group.is_core:
            return self.core_px < TEXT_MIN_PX and sum(map(self._height_px, members)) >= _BESIDE_PX
        lanes = [row for row in members[:3] if not row.folds]
        return self.track_px == TRACK_PX and len(lanes) == 1 and len(lanes[0].tracks) == 1

    def _stacked(self, rows: list[Row]) -> RowStack:
        return RowStack(rows, list(map(self._height_px, rows)))

    def _height_px(self, row: Row) -> int:
        if row.is_in_kernel:
            return self.track_px_of(row) + _UNDER_PIPE_PX
        if row.tracks:
            return self.track_px_of(row) * (len(self.shown_tracks(row)) if len(row.tracks) > 1 else 1)
        if row.is_heading:
            return _GROUP_GAP_PX if row in self.beside else HEADING_PX
        if row.intervals is not None:
            return height_of_track(row.intervals)
        return COUNTER_PX if row.counter else _REMARK_PX


def height_of_track(track: IntervalTrack) -> int:
    return INTERVALS_PX if track.group is None else GROUPS_PX


def _without(rows: list[Row], keys: set[RowKey]) -> list[Row]:
    return [row for row in rows if row.key not in keys] if keys else rows
