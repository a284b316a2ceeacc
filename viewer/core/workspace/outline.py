"""A part's lanes and counters under their headings, as the timeline lists them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from viewer.core.analysis.analyses import Analyses
from viewer.core.analysis.prose import translated
from viewer.core.checks.findings import Category
from viewer.core.messages import Term, _, ngettext
from viewer.core.model.arrays import Flags, mask_of
from viewer.core.model.tasks import Role
from viewer.core.model.timeline import Counter, Slices
from viewer.core.workspace.interval_tracks import IntervalTrack

RowKey = tuple[str, ...]
"""A part's key and then further names, so that it survives a reload."""

_HOST_DEPTH = 3
_WRAPPER_SHARE = 0.8
"""Of a thread's time. So long a call only holds the others."""
_LEAST_HOST_SHARE = 0.1
"""Of the slices of the busiest group of threads. One with fewer is a profiler's own bookkeeping."""


@dataclass(eq=False, slots=True)
class Row:
    key: RowKey
    title: str
    lane: int | None = None
    tracks: Sequence[range] = ()
    counter: Counter | None = None
    intervals: IntervalTrack | None = None
    members: list[Row] = field(default_factory=list)
    """What a heading stands over."""
    folds: list[Row] = field(default_factory=list)
    """The lanes after it that this row hides while it is collapsed."""
    group: str = ""
    summary: str = ""
    """What a heading says under or after its title."""
    category: Category | None = None
    """The gravest finding in it."""
    collapsed_depths: range = range(1)
    """Which of its tracks stay in view while it is collapsed."""
    is_secondary: bool = False
    is_core: bool = False
    """One of many alike, which are made thin so that all are in view; or the heading of such."""
    is_pipe: bool = False
    is_in_kernel: bool = False
    """A pipe of a compiled kernel. It is taller than other lanes, and leaves room for the flags' arrows."""

    @property
    def is_heading(self) -> bool:
        return self.lane is None and self.counter is None and self.intervals is None and not self.folds

    @property
    def can_collapse(self) -> bool:
        return bool(self.members or self.folds) or len(self.tracks) > len(self.collapsed_depths)


class Outline:
    def __init__(
        self,
        key: RowKey,
        analyses: Analyses,
        lane_has_tasks: Flags,
        lane_has_blocks: Flags,
        finding_on_lane: Mapping[int, Category],
    ) -> None:
        self._key, self._part = key, analyses.part
        self.groups: dict[str, Row] = {}
        self.of_lane: dict[int, Row] = {}
        self.fold_of: dict[Row, Row] = {}
        self._add_lanes(lane_has_tasks, lane_has_blocks, finding_on_lane)
        self._summarise_cores(analyses)
        if self._part.kernels:
            self._arrange_profile()
        for counter in (*analyses.ready_counters, *self._part.counters):
            group = self._group(counter.group)
            title = translated(counter.name)
            group.members.append(Row((*group.key, counter.name), title, counter=counter, group=counter.group))
        for group in self.groups.values():
            found = {row.category for row in group.members}
            group.category = next((category for category in Category if category in found), None)
        self.first_collapsed = self._first_collapsed()

    def _first_collapsed(self) -> set[RowKey]:
        """What is folded when the part opens: all but the work, and on a profile the threads that launch it."""
        groups = self.groups.values()
        if all(group.is_secondary for group in groups):
            return set()
        host = None if any(group.is_core for group in groups) else self._main_host()
        rows = (row for group in groups for row in group.members if row.can_collapse)
        return {
            *(group.key for group in groups if group.is_secondary and group is not host),
            *(row.key for row in rows if row.is_secondary or row.is_pipe),
        }

    def _main_host(self) -> Row | None:
        """The first of the host's groups that does much. Profilers list the framework before the layers below it."""
        hosts = [group for group in self.groups.values() if group.is_secondary]
        threads = [group for group in hosts if any(map(self._is_thread, group.members))]
        sizes = {group: sum(len(track) for row in group.members for track in row.tracks) for group in threads or hosts}
        least = max(1, _LEAST_HOST_SHARE * max(sizes.values(), default=0))
        return next((group for group, size in sizes.items() if size >= least), None)

    def _is_thread(self, row: Row) -> bool:
        return row.lane is not None and bool(self._part.lanes[row.lane].thread)

    def _group(self, name: str) -> Row:
        if name not in self.groups:
            self.groups[name] = Row((*self._key, name), translated(name), group=name, is_secondary=True)
        return self.groups[name]

    def _add_lanes(self, has_tasks: Flags, has_blocks: Flags, finding_on_lane: Mapping[int, Category]) -> None:
        unused: dict[Row, list[int]] = {}
        for place, lane in enumerate(self._part.lanes):
            tracks = self._part.slices.tracks(place)
            if not tracks:
                if lane.core_type:
                    unused.setdefault(self._group(lane.group), []).append(place)
                continue
            group = self._group(lane.group)
            row = Row((*group.key, lane.name, str(place)), translated(lane.name), place, tracks)
            row.group, row.category, row.is_pipe = lane.group, finding_on_lane.get(place), lane.is_pipe
            row.is_secondary = not (has_tasks[place] or has_blocks[place])
            row.is_in_kernel = self._part.inside is not None
            row.is_core = bool(lane.core_type or has_blocks[place])
            if lane.thread and row.is_secondary:
                row.collapsed_depths = _telling_depths(self._part.slices, tracks)
            self.of_lane[place] = row
            group.members.append(row)
            group.is_secondary &= row.is_secondary
            group.is_core |= row.is_core
        for group, lanes in unused.items():
            title = ngettext("{count:,} unused core", "{count:,} unused cores", len(lanes)).format(count=len(lanes))
            group.members.append(Row((*group.key, "unused"), title, lanes[0], group=group.group))

    def _summarise_cores(self, analyses: Analyses) -> None:
        span_ns, loads = self._part.tasks.span_ns, {load.core_type: load for load in analyses.core_loads}
        for group in self.groups.values():
            lane = self._part.lanes[group.members[0].lane or 0]
            if span_ns and (load := loads.get(lane.core_type)):
                share = load.utilisation(span_ns[1] - span_ns[0])
                busy = "<1%" if 0 < share < 0.005 else f"{share:.0%}"
                group.summary = _("{count:,} · {share} busy").format(count=load.cores, share=busy)
            elif group.is_core and not lane.core_type:
                count = len(group.members)
                group.summary = ngettext("{count:,} core", "{count:,} cores", count).format(count=count)

    def _arrange_profile(self) -> None:
        """Call the device's groups by what they do, and fold their lanes that run no task, such as HCCL's planes."""
        tasks, slices = self._part.tasks, self._part.slices
        computes, communicates = (
            mask_of(slices.lane[tasks.first_slice[tasks.is_timed & (tasks.role == role)]], len(self._part.lanes))
            for role in (Role.COMPUTE, Role.COMMUNICATION)
        )
        for group in (group for group in self.groups.values() if not group.is_secondary):
            lanes = np.array([row.lane for row in group.members])
            if computes[lanes].any() != communicates[lanes].any():
                title = _(Term("Compute", "as lanes")) if computes[lanes].any() else _("Communication")
                group.title, group.summary = title, "" if group.title == title else group.title
            rest = [row for row in group.members if row.is_secondary]
            if len(rest) > 1:
                title = ngettext("{count:,} more lane", "{count:,} more lanes", len(rest)).format(count=len(rest))
                fold = Row((*group.key, "more lanes"), title, folds=rest, group=group.group, is_secondary=True)
                group.members = [*(row for row in group.members if not row.is_secondary), fold, *rest]
                self.fold_of |= dict.fromkeys(rest, fold)


def _telling_depths(slices: Slices, tracks: Sequence[range]) -> range:
    """A few of a thread's depths, below the calls that hold all the rest, such as `main`."""
    whole_ns = slices.end_ns[tracks[0][-1]] - slices.start_ns[tracks[0][0]]
    rows = (slice(track.start, track.stop) for track in tracks)
    longest_ns = ((slices.end_ns[track] - slices.start_ns[track]).max() for track in rows)
    first = next((depth for depth, length_ns in enumerate(longest_ns) if length_ns < _WRAPPER_SHARE * whole_ns), 0)
    stop = min(len(tracks), first + _HOST_DEPTH)
    return range(max(0, stop - _HOST_DEPTH), stop)
