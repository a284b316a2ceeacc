"""The tracks of labelled intervals that are pinned above the lanes, and sum a part up.

To add one, make an `IntervalTrack` of it here and list it in `AnalysedPart.interval_tracks`.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from viewer.core.analysis.analyses import Analyses
from viewer.core.analysis.diagnosis.queues import with_queues
from viewer.core.analysis.intervals import Intervals
from viewer.core.analysis.replay.network import Wait
from viewer.core.analysis.replay.segments import HOST_WORK, WAIT_NAMES, segment_names
from viewer.core.analysis.structure.labels import Tier
from viewer.core.analysis.structure.times import GroupTimes
from viewer.core.analysis.timeline.pixels import SlicesByPixel
from viewer.core.cluster.cluster import Cluster
from viewer.core.cluster.one_rank import RankInJob, waits_by_task_ns
from viewer.core.messages import N_, _
from viewer.core.model.arrays import (
    NEVER,
    NO_TIME,
    NONE,
    Flags,
    Floats,
    Ints,
    gather,
    mask_of,
    max_by,
    min_by,
    no_rows,
    offsets_of,
    run_starts,
    sum_by,
)
from viewer.core.model.columns import Text, take_rows
from viewer.core.model.part import Part
from viewer.core.model.tasks import Role, Tasks
from viewer.core.model.timeline import Slices

_LEAST_TURN = 0.03
"""Of a group's longest turn."""


@dataclass(frozen=True, eq=False)
class IntervalTrack:
    """Intervals in time order that do not overlap. Its words are in the user's language."""

    title: str
    meaning: str
    start_ns: Ints
    end_ns: Ints
    label: Text
    slice: Ints
    """What a click selects. It also gives its colour to an interval that is no wait."""
    is_wait: Flags
    is_inferred: bool = False
    is_path: bool = False
    """Its title lights the critical path."""
    are_gaps: bool = False
    """Each interval is the idle time before its slice."""
    are_peer_waits: bool = False
    """Each interval leads to the rank that it waited for."""
    group: Ints | None = None
    """The step, phase or layer that each interval is, or is a turn of. It is selected in place of the slice."""

    def __len__(self) -> int:
        return len(self.start_ns)

    def emptied(self) -> IntervalTrack:
        return take_rows(self, no_rows())

    def prepared(self) -> IntervalTrack:
        """This track, ready to be drawn at no cost."""
        self.in_view(0, 1, 1)
        self.cover(np.arange(2))
        return self

    def in_view(self, begin_ns: int, end_ns: int, width_px: int) -> Ints:
        """The interval or NONE for each pixel."""
        return self._by_pixel.in_view([range(len(self))], begin_ns, end_ns, width_px)

    def cover(self, edges_ns: Ints) -> Floats:
        """The share of the time between each two edges that the intervals cover."""
        started = np.searchsorted(self.start_ns, edges_ns)
        to_come_ns = (gather(self.end_ns, started - 1, 0) - edges_ns).clip(min=0) * (started > 0)
        shares: Floats = np.diff(self._so_far_ns[started] - to_come_ns) / np.diff(edges_ns).clip(min=1)
        return shares

    @cached_property
    def _so_far_ns(self) -> Ints:
        return offsets_of(self.end_ns - self.start_ns)

    @cached_property
    def _by_pixel(self) -> SlicesByPixel:
        zeros = np.broadcast_to(np.int32(0), len(self))
        return SlicesByPixel(Slices(zeros, zeros, self.start_ns, self.end_ns, self.label, zeros, zeros, zeros))


def structure_tracks(analyses: Analyses) -> list[IntervalTrack]:
    """One each for steps, phases and layers, where they are known."""
    structure, times, tasks = analyses.structure, analyses.group_times, analyses.part.tasks
    if structure is None or times is None:
        return []
    titles = {Tier.ITERATION: _("Step"), Tier.PHASE: _("Phase"), Tier.LAYER: _("Layer")}
    meaning = _("Click one to limit the tables to it. Double-click or Enter goes in, and Esc comes out.")
    in_order, tracks = tasks.start_order[tasks.is_work[tasks.start_order]], list[IntervalTrack]()
    group = structure.innermost[in_order]
    for tier in reversed(titles):
        while (is_deeper := gather(structure.tier, group, NONE) > tier).any():
            group = np.where(is_deeper, gather(structure.parent, group, NONE), group)
        is_held = gather(structure.tier, group, NONE) == tier
        if is_held.any():
            turn, start_ns, end_ns = _turns(times, tasks, in_order[is_held], group[is_held])
            track = IntervalTrack(
                titles[tier],
                meaning,
                start_ns,
                end_ns,
                Text.repeat("", len(turn)),
                tasks.first_slice[structure.first_task[turn]],
                np.zeros(len(turn), np.bool_),
                is_inferred=tier in structure.labels.inferred,
                group=turn,
            )
            tracks.insert(0, track)
    return tracks


def _turns(times: GroupTimes, tasks: Tasks, in_order: Ints, group: Ints) -> tuple[Ints, Ints, Ints]:
    """Each turn's group, start and end. Kernels decide whose turn it is, as a collective may outlast its group."""
    structure, computes = times.structure, tasks.role[in_order] == Role.COMPUTE
    decides = computes | ~mask_of(group[computes], len(structure))[group]
    in_order, group = in_order[decides], group[decides]
    run = np.cumsum(run_starts(group)) - 1
    run_ns = sum_by(run, tasks.busy_ns[in_order], int(run[-1]) + 1)[run]
    counts = run_ns >= _LEAST_TURN * max_by(group, run_ns, len(structure))[group]  # or a stray kernel splits a bar
    in_order, group = in_order[counts], group[counts]
    firsts = np.flatnonzero(run_starts(group))
    turn, start_ns = group[firsts], tasks.start_ns[in_order[firsts]]
    end_ns = np.minimum(np.maximum.reduceat(tasks.end_ns[in_order], firsts), np.append(start_ns[1:], NEVER))

    # As far as the neighbours leave room, a group's bars reach over all the time that the tables give it.
    places = np.arange(len(turn))
    is_first, is_last = (places == pick(turn, places, len(structure))[turn] for pick in (min_by, max_by))
    own_start_ns = times.counted_from_ns(turn)
    own_end_ns = np.maximum(structure.end_ns[turn], own_start_ns + times.time_ns[turn])
    start_ns = np.where(is_first, np.maximum(own_start_ns, np.append(NO_TIME, end_ns[:-1])), start_ns)
    start_ns = np.minimum(start_ns, end_ns)
    return turn, start_ns, np.where(is_last, np.minimum(own_end_ns, np.append(start_ns[1:], NEVER)), end_ns)


def critical_path_track(analyses: Analyses, task_names: Text) -> IntervalTrack | None:
    segments = analyses.segments
    if segments is None or segments.is_wait.all():
        return None
    segments, is_queue = with_queues(analyses, segments)
    label, is_task = segment_names(analyses.part, segments).compact(), segments.task >= 0
    if analyses.core_loads:  # in the headline's words
        is_dispatch = segments.is_wait & np.isin(segments.wait, (NONE, Wait.START, Wait.CORE))
        label = label.replaced(is_dispatch, WAIT_NAMES[Wait.DEPENDENCY]).replaced(is_queue, N_("waiting for a core"))
    is_ours = segments.is_wait | label.equals(HOST_WORK)
    label = label.with_rows(is_ours, label.take(is_ours).compact().map(_))
    label = label.with_rows(is_task, task_names.take(segments.task[is_task]).compact())
    running = np.flatnonzero(~segments.is_wait)
    next_to_run = running[np.searchsorted(running, np.arange(len(segments))).clip(max=len(running) - 1)]
    meaning = _("What decided when the run ended. Amber is waiting. Click the title, or press C, to light it.")
    if analyses.part.inside:
        meaning = _("The operations that decide the kernel's length. Click the title, or press C, to light them.")
    return IntervalTrack(
        _("Critical path"),
        meaning,
        segments.start_ns,
        segments.end_ns,
        label,
        segments.slice[next_to_run],
        segments.is_wait,
        is_inferred=analyses.is_path_inferred,
        is_path=True,
    )


def idle_device_track(part: Part) -> IntervalTrack | None:
    """A profile's free time, as `device/overlap.py` counts it."""
    tasks = part.tasks
    if part.kernels is None or tasks.span_ns is None:
        return None
    timed = tasks.start_order[tasks.is_work[tasks.start_order]]
    busy = timed[np.isin(tasks.role[timed], (Role.COMPUTE, Role.COMMUNICATION))]
    gaps = Intervals.union(tasks.start_ns[busy], tasks.end_ns[busy]).gaps(*tasks.span_ns)
    if not len(busy) or not len(gaps.start_ns):
        return None
    place = np.searchsorted(tasks.start_ns[busy], gaps.end_ns)
    following = np.append(busy, timed[-1])[place]  # the span may end with a copy
    return IntervalTrack(
        _("Device idle"),
        _("The device neither computes nor communicates. Click a gap to see why."),
        gaps.start_ns,
        gaps.end_ns,
        Text.repeat(_("idle"), len(following)),
        tasks.first_slice[following],
        np.ones(len(following), np.bool_),
        are_gaps=True,
    )


def peer_waits_track(part: Part, cluster: Cluster | None) -> IntervalTrack | None:
    """The first part of each collective, in which it waits for other ranks, as far as that can be told."""
    tasks, waits_ns = part.tasks, waits_by_task_ns(part, cluster)
    waiting = np.flatnonzero((waits_ns > 0) & tasks.is_work)
    if not len(waiting):
        return None
    waiting = waiting[np.argsort(tasks.start_ns[waiting], kind="stable")]
    end_ns = tasks.start_ns[waiting] + waits_ns[waiting]
    start_ns = np.maximum(tasks.start_ns[waiting], np.maximum.accumulate(np.append(NO_TIME, end_ns[:-1])))
    track = IntervalTrack(
        _("Waits for ranks"),
        _("Each collective's wait for other ranks, drawn from its start. Click one, or press Enter, to follow it."),
        start_ns,
        end_ns,
        _whom_each_waits_for(RankInJob.of(part, cluster), len(tasks)).take(waiting),
        tasks.first_slice[waiting],
        np.ones(len(waiting), np.bool_),
        are_peer_waits=True,
    )
    return take_rows(track, start_ns < end_ns).prepared()


def _whom_each_waits_for(rank: RankInJob, task_count: int) -> Text:
    """By task. A rank is named only if most of the wait was for it."""
    matched, waits = rank.cluster.matched, take_rows(rank.cluster.waits, rank.rows)
    last = matched.member[matched.last[rank.rows]]
    is_named = (last != matched.member[rank.rows]) & ~waits.is_for_absent & (2 * waits.culprit_ns >= waits.wait_ns)
    member = np.full(task_count, NONE)
    member[rank.task[is_named]] = last[is_named]
    named = (_("waits for {rank}").format(rank=record.name) for record in rank.cluster.records)
    return Text(member + 1, (_("waits for other ranks"), *named))
