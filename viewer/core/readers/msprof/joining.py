"""Makes one part of a device's kernel table and its scene, counting each task once."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from viewer.core.model.arrays import NONE, Ints, gather, mask_of, number_rows, run_starts
from viewer.core.model.columns import Text, concat_rows, take_rows
from viewer.core.model.notes import NoteKind, NoteLog
from viewer.core.model.tasks import Role
from viewer.core.model.timeline import Links
from viewer.core.model.trace import Part
from viewer.core.progress import report
from viewer.core.readers.builder import arrange, focus_of, tasks_from_slices
from viewer.core.readers.msprof.rows import COLLECTIVE_ENGINES, KernelRows, Scene
from viewer.core.readers.msprof.streams import places_in, scene_of, stream_slices
from viewer.core.readers.steps import steps_of

_TOLERANCE_NS = 1000
"""The files of one run agree on a start to within about 30 ns."""


def join(name: str, table: KernelRows | None, scene: Scene | None, path: Path, notes: NoteLog) -> Part:
    """The kernel table says what the tasks are. Without one, the scene's kernels and collectives are."""
    report("Joining tasks")
    if table is None:
        assert scene is not None
        table, rows = take_rows(scene.described, scene.is_work), scene.candidates[scene.is_work]
    elif scene is None:
        scene = scene_of(table, np.ones(len(table), np.bool_))
        rows = scene.candidates
    else:
        table, scene, rows = _matched(table, scene, path, notes)

    if (np.diff(table.start_ns) < 0).any():
        order = np.argsort(table.start_ns, kind="stable")
        table, rows = take_rows(table, order), rows[order]
    role = np.where(table.engine.equals(*COLLECTIVE_ENGINES), Role.COMMUNICATION, Role.COMPUTE)
    unnamed = Text.repeat("N/A", len(table))
    names = table.name.or_else(unnamed)
    slices, tasks = tasks_from_slices(
        scene.slices, rows, table.engine.or_else(unnamed), op_type=table.op_type.or_else(names), role=role
    )
    kernels = table.kernels
    if (kernels.step == NONE).all():
        kernels = replace(kernels, step=steps_of(slices, scene.links, rows))
    return Part(
        name,
        scene.lanes,
        slices,
        replace(tasks, name=names, start_ns=table.start_ns, end_ns=table.end_ns, busy_ns=table.end_ns - table.start_ns),
        scene.counters,
        scene.links,
        scene.events,
        kernels=kernels,
        components=table.components.with_collectives(role == Role.COMMUNICATION, table.end_ns - table.start_ns),
        focus_ns=focus_of(slices, path, notes),
    )


def _matched(table: KernelRows, scene: Scene, path: Path, notes: NoteLog) -> tuple[KernelRows, Scene, Ints]:
    """The table with ids that only the scene knows; the scene with a slice for every row; those slices."""
    match = _candidate_of_each_row(table, scene.described)
    own, other = table.kernels, scene.described.kernels

    def filled(column: str) -> Ints:
        known: Ints = getattr(own, column)
        return np.where(known >= 0, known, gather(getattr(other, column), match, NONE))

    kernels = replace(own, stream=filled("stream"), task_id=filled("task_id"), batch_id=filled("batch_id"))
    table, rows = replace(table, kernels=kernels), gather(scene.candidates, match, NONE)
    unlisted = scene.is_work & ~mask_of(match[match >= 0], len(scene.is_work))
    notes.add(
        NoteKind.MISSING,
        path,
        "a kernel on the timeline has no row, so it is drawn but not counted",
        int(unlisted.sum()),
    )
    if (match >= 0).all():
        return table, scene, rows

    notes.add(NoteKind.MISSING, path, "a row has no slice on the timeline, and is drawn apart", int((match < 0).sum()))
    new_lanes, draft = stream_slices(take_rows(table, match < 0), first_lane=len(scene.lanes))
    lanes = (*scene.lanes, *(replace(lane, group="Only in the kernel table") for lane in new_lanes))
    slices, order = arrange(lanes, concat_rows([scene.slices, draft]))
    places = places_in(order)
    rows[match < 0] = len(scene.slices) + np.arange(len(draft))
    links = Links(places[scene.links.source], places[scene.links.target])
    return table, replace(scene, lanes=lanes, slices=slices, links=links), places[rows]


def _candidate_of_each_row(table: KernelRows, candidates: KernelRows) -> Ints:
    """Ids repeat and collectives have none, so each way of matching also asks for the nearest start."""
    count = len(table)
    stream, task_id, subtask = (
        np.append(getattr(table.kernels, column), getattr(candidates.kernels, column))
        for column in ("stream", "task_id", "subtask")
    )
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
