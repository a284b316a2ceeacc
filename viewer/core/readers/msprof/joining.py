"""Makes one part of a device's kernel table and its timeline, counting each task once."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np

from viewer.core.messages import N_
from viewer.core.model.arrays import NONE, Ints, gather, mask_of, number_rows, run_starts
from viewer.core.model.builder import arrange, draft_of, tasks_from_slices
from viewer.core.model.columns import Text, concat_rows, take_rows
from viewer.core.model.extra_tables import ExtraTables
from viewer.core.model.notes import NoteKind, NoteLog
from viewer.core.model.part import Capture, Chip, Part
from viewer.core.model.tasks import Role
from viewer.core.model.timeline import Links
from viewer.core.progress import report
from viewer.core.readers.msprof.chips import combined
from viewer.core.readers.msprof.collectives import (
    described_communication,
    note_fused_without_communication,
    repeats_collective,
    types_of,
)
from viewer.core.readers.msprof.rows import DeviceTimeline, KernelRows
from viewer.core.readers.msprof.runtime import NAMES
from viewer.core.readers.msprof.streams import places_in, stream_slices, timeline_of
from viewer.core.readers.msprof.task_types import COLLECTIVE_ENGINES, is_aiv_kernel, serves_collective
from viewer.core.readers.plausibility import vetted
from viewer.core.readers.steps import steps_of

_TOLERANCE_NS = 1000
"""The files of one run agree on a start to within about 30 ns."""
_HOW_TO_CAPTURE = N_(
    "profile with msprof --task-time=on, or add ProfilerActivity.NPU to the activities of torch_npu.profiler, "
    "and synchronise the device before profiling stops"
)
_UNCOUNTED_PIPE = N_("This chip does not count every pipe, and none of those that it counts is busy enough to decide.")


def join(
    name: str, device: int | None, table: KernelRows | None, timeline: DeviceTimeline | None, path: Path, notes: NoteLog
) -> Part:
    """The kernel table says what the tasks are. Without one, the timeline's kernels and collectives are."""
    report(N_("Joining tasks"))
    if table is None:
        assert timeline is not None
        table, rows = take_rows(timeline.described, timeline.is_work), timeline.candidates[timeline.is_work]
    elif timeline is None:
        timeline = timeline_of(table, np.ones(len(table), np.bool_))
        rows = timeline.candidates
    else:
        table, timeline, rows = _matched(table, timeline, path, notes)

    if (is_repeat := repeats_collective(table, path, notes)).any():
        table, rows = take_rows(table, ~is_repeat), rows[~is_repeat]
    note_fused_without_communication(table, path, notes)
    if (np.diff(table.start_ns) < 0).any():
        order = np.argsort(table.start_ns, kind="stable")
        table, rows = take_rows(table, order), rows[order]
    return vetted(_part(name, device, table, timeline, rows, path, notes), path, notes, _HOW_TO_CAPTURE)


def _part(
    name: str, device: int | None, table: KernelRows, timeline: DeviceTimeline, rows: Ints, path: Path, notes: NoteLog
) -> Part:
    """`rows` has the slice of each of the table's rows."""
    is_collective = table.engine.equals(*COLLECTIVE_ENGINES)
    serves = serves_collective(table.name)
    role = np.select([is_collective, serves], [Role.COMMUNICATION, Role.SERVES_COMMUNICATION], Role.COMPUTE)
    unnamed = Text.repeat("N/A", len(table))
    names = table.name.or_else(unnamed)
    types = types_of(table, names)
    slices, tasks = tasks_from_slices(timeline.slices, rows, table.engine.or_else(unnamed), op_type=types, role=role)
    kernels = table.kernels
    if (kernels.step == NONE).all():
        kernels = replace(kernels, step=steps_of(slices, timeline.links, rows))
    components = table.components.with_collectives(is_collective, table.end_ns - table.start_ns)
    undecided = int((components.busiest_pipe.where(bool) & ~components.source.where(bool)).sum())
    notes.add(NoteKind.MISSING, path, N_("a kernel lacks the counter of one pipe, so its bound is unknown"), undecided)
    return Part(
        name,
        timeline.lanes,
        slices,
        replace(tasks, name=names, start_ns=table.start_ns, end_ns=table.end_ns, busy_ns=table.end_ns - table.start_ns),
        timeline.counters,
        timeline.links,
        timeline.events,
        kernels=kernels,
        components=components,
        tables=ExtraTables(described_communication(timeline.communication, table, types)),
        capture=Capture(
            device=device, chip=_chip(table, timeline), how_to_learn_bounds=_UNCOUNTED_PIPE if undecided else ""
        ),
    )


def _chip(table: KernelRows, timeline: DeviceTimeline) -> Chip:
    """An idle chip slows its clock, so the highest counts."""
    drawn_mhz = [
        np.nan_to_num(counter.value).max(initial=0)
        for counter in timeline.counters
        if re.search(NAMES.clock, counter.name)
    ]
    return combined(timeline.described.chip, Chip(clock_mhz=round(max(drawn_mhz, default=0))), table.chip)


def _matched(
    table: KernelRows, timeline: DeviceTimeline, path: Path, notes: NoteLog
) -> tuple[KernelRows, DeviceTimeline, Ints]:
    """The table with what only the timeline knows; the timeline with a slice for every row; those slices."""
    match = _candidate_of_each_row(table, timeline.described)
    listed, other = table.kernels, timeline.described.kernels

    def filled(known: Ints, on_timeline: Ints) -> Ints:
        return np.where(known >= 0, known, gather(on_timeline, match, NONE))

    kernels = replace(
        listed,
        stream=filled(listed.stream, other.stream),
        task_id=filled(listed.task_id, other.task_id),
        batch_id=filled(listed.batch_id, other.batch_id),
    )
    table = replace(table, engine=table.engine.or_else(timeline.described.engine.gather(match)), kernels=kernels)
    table, match = _with_unlisted_collectives(table, match, timeline, path, notes)
    rows = gather(timeline.candidates, match, NONE)
    unlisted = timeline.is_work & ~mask_of(match[match >= 0], len(timeline.is_work))
    unlisted &= ~is_aiv_kernel(timeline.described.name)  # its collective stands for it
    notes.add(
        NoteKind.MISSING,
        path,
        N_("a kernel on the timeline has no row, so it is drawn but not counted"),
        int(unlisted.sum()),
    )
    if (match >= 0).all():
        return table, timeline, rows

    notes.add(
        NoteKind.MISSING, path, N_("a row has no slice on the timeline, and is drawn apart"), int((match < 0).sum())
    )
    new_lanes, draft = stream_slices(take_rows(table, match < 0), first_lane=len(timeline.lanes))
    lanes = (*timeline.lanes, *(replace(lane, group="Only in the kernel table") for lane in new_lanes))
    slices, order = arrange(lanes, concat_rows([draft_of(timeline.slices), draft]))
    places = places_in(order)
    rows[match < 0] = len(timeline.slices) + np.arange(len(draft))
    links = Links(places[timeline.links.source], places[timeline.links.target])
    return table, replace(timeline, lanes=lanes, slices=slices, links=links), places[rows]


def _with_unlisted_collectives(
    table: KernelRows, match: Ints, timeline: DeviceTimeline, path: Path, notes: NoteLog
) -> tuple[KernelRows, Ints]:
    """Many versions give the communication of a fused matmul (MC2) a slice, but no row. `match` grows alike."""
    described = timeline.described
    drawn_apart = set(table.name.take(match < 0).compact().values)
    is_unlisted = timeline.is_work & described.engine.equals(*COLLECTIVE_ENGINES) & ~is_aiv_kernel(described.name)
    is_unlisted &= ~mask_of(match[match >= 0], len(described)) & ~described.name.where(drawn_apart.__contains__)
    if not is_unlisted.any():
        return table, match
    what = N_("a collective on the timeline has no row, and was counted from the timeline")
    notes.add(NoteKind.REPAIRED, path, what, int(is_unlisted.sum()))
    added, by_start = take_rows(described, is_unlisted), np.argsort(table.start_ns, kind="stable")
    row_before = by_start[(np.searchsorted(table.start_ns[by_start], added.start_ns, "right") - 1).clip(min=0)]
    added = replace(added, kernels=replace(added.kernels, step=table.kernels.step[row_before]))
    return concat_rows([table, added]), np.append(match, np.flatnonzero(is_unlisted))


def _candidate_of_each_row(table: KernelRows, candidates: KernelRows) -> Ints:
    """Ids repeat and collectives have none, so each way of matching also asks for the nearest start."""
    count = len(table)
    stream = np.append(table.kernels.stream, candidates.kernels.stream)
    task_id = np.append(table.kernels.task_id, candidates.kernels.task_id)
    subtask = np.append(table.kernels.subtask, candidates.kernels.subtask)
    names = Text.concat([table.name, candidates.name]).ids
    start_ns, end_ns = (np.append(table.start_ns, candidates.start_ns), np.append(table.end_ns, candidates.end_ns))
    has_id = task_id >= 0
    everything = np.ones(len(has_id), np.bool_)
    ways = [((stream, task_id, subtask), has_id), ((stream, task_id), has_id), ((names,), everything)]
    ways.append((((end_ns - start_ns + 5) // 10,), everything))  # `task_time` may name the binary instead

    match = np.full(count, NONE)
    for columns, usable in ways:
        is_open = np.append(match < 0, ~mask_of(match[match >= 0], len(candidates)))
        members = np.flatnonzero(is_open & usable)
        key = number_rows(*(column[members] for column in columns))[0]
        order = np.lexsort((start_ns[members], key))
        rows, found = _nearest_across(members[order], key[order], start_ns, count)
        match[rows] = found - count
    return match


def _nearest_across(members: Ints, key: Ints, start_ns: Ints, row_count: int) -> tuple[Ints, Ints]:
    """Pair neighbours that share a key, one from each side, closest first. `members` are sorted by both."""
    left, right = members[:-1], members[1:]
    distance_ns = start_ns[right] - start_ns[left]
    fits = (key[:-1] == key[1:]) & ((left < row_count) != (right < row_count)) & (distance_ns <= _TOLERANCE_NS)
    pairs = np.sort([left[fits], right[fits]], axis=0)
    distance_ns = distance_ns[fits]
    for side in (0, 1):
        order = np.lexsort((distance_ns, pairs[side]))
        best = order[run_starts(pairs[side][order])]
        pairs, distance_ns = pairs[:, best], distance_ns[best]
    return pairs[0], pairs[1]
