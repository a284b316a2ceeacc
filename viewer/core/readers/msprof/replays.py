"""Replays of a graph whose kernels were not recorded, as when it was captured before the profiler started."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from viewer.core.messages import N_
from viewer.core.model.arrays import Ints, mask_of
from viewer.core.model.columns import concat_rows, take_rows
from viewer.core.model.notes import NoteKind, NoteLog
from viewer.core.readers.msprof.rows import DeviceTimeline, KernelRows

_NAME = "Graph replay (kernels not recorded)"
_LEAST_NS = 20_000
"""A shorter wait may be for a graph that has no kernels."""


def with_empty_replays(
    table: KernelRows | None, timeline: DeviceTimeline | None, path: Path, notes: NoteLog
) -> tuple[KernelRows | None, DeviceTimeline | None]:
    """With a task for each such replay, so that its time does not count as free."""
    if timeline is None or not len(waits := _empty_replays(timeline, table)):
        return table, timeline
    what = N_("a graph's replay has no recorded kernels, so the wait for it counts as one computing task")
    notes.add(NoteKind.ASSUMED, path, what, len(waits))
    described, is_replay = timeline.described, mask_of(waits, len(timeline.is_work))
    described = replace(
        described,
        name=described.name.replaced(is_replay, _NAME),
        op_type=described.op_type.replaced(is_replay, _NAME),
        engine=described.engine.replaced(is_replay, "GRAPH"),
    )
    if table is not None:
        added, by_start = take_rows(described, waits), np.argsort(table.start_ns, kind="stable")
        row_before = by_start[(np.searchsorted(table.start_ns[by_start], added.start_ns) - 1).clip(min=0)]
        table = concat_rows(
            [table, replace(added, kernels=replace(added.kernels, step=table.kernels.step[row_before]))]
        )
    return table, replace(timeline, described=described, is_work=timeline.is_work | is_replay)


def _empty_replays(timeline: DeviceTimeline, table: KernelRows | None) -> Ints:
    """The launching stream starts a graph with MODEL_EXECUTE, and then waits in NOTIFY_WAIT until it has ended."""
    rows = timeline.described
    if not (starts_graph := rows.engine.equals("MODEL_EXECUTE") | rows.name.equals("MODEL_EXECUTE")).any():
        return np.flatnonzero(starts_graph)
    is_wait = rows.engine.equals("NOTIFY_WAIT") | rows.name.equals("NOTIFY_WAIT")
    order = np.lexsort((rows.start_ns, rows.kernels.stream))
    before, after = order[:-1], order[1:]
    waits = after[starts_graph[before] & is_wait[after] & (rows.kernels.stream[before] == rows.kernels.stream[after])]
    start_ns, end_ns = rows.start_ns[waits], rows.end_ns[waits]

    # Where the file gives no task a model's id, any kernel during the wait may be the graph's.
    kernels = take_rows(rows, timeline.is_work) if table is None else table
    in_graph = kernels.kernels.model >= 0
    kernel_ends_ns = np.sort(kernels.end_ns[in_graph] if in_graph.any() else kernels.end_ns)
    has_kernels = np.searchsorted(kernel_ends_ns, end_ns, "right") > np.searchsorted(kernel_ends_ns, start_ns, "right")
    empty: Ints = waits[~has_kernels & (end_ns - start_ns >= _LEAST_NS)]
    return empty
