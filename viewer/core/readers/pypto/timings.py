"""When and where each task ran, from the device's or the simulator's own records."""

from __future__ import annotations

from dataclasses import dataclass, replace
from pathlib import Path

import msgspec
import numpy as np

from viewer.core.model.arrays import NONE, Flags, Ints, find, pair_keys
from viewer.core.model.columns import take_rows
from viewer.core.model.notes import NoteKind, NoteLog
from viewer.core.readers.cores import HUB, Core, core_type, never_stamped, ticks_to_ns
from viewer.core.readers.documents import read_json
from viewer.core.readers.pypto.json_types import Id, Number
from viewer.core.readers.pypto.topology import Topology

_A2_TICKS_PER_US, _ASCEND_950_TICKS_PER_US, _SIMULATOR_TICKS_PER_US = 50, 1000, 1800


@dataclass(frozen=True, eq=False)
class Timings:
    """One row per execution."""

    path: Path
    cores: tuple[Core, ...]
    core: Ints
    batch: Ints
    ident: Ints
    leaf_index: Ints
    start: Ints
    end: Ints
    """In ticks as read from raw records; in nanoseconds after `in_nanoseconds`, or from a swimlane."""
    event: Ints
    simulated: bool = False

    @property
    def keys(self) -> Ints:
        return pair_keys(self.batch, self.ident)

    @property
    def on_hub(self) -> Flags:
        return np.array([core.type == HUB for core in self.cores], np.bool_)[self.core]

    @property
    def usual_ticks_per_us(self) -> float:
        return _SIMULATOR_TICKS_PER_US if self.simulated else _A2_TICKS_PER_US

    def in_nanoseconds(self, ticks_per_us: float) -> Timings:
        return replace(self, start=ticks_to_ns(self.start, ticks_per_us), end=ticks_to_ns(self.end, ticks_per_us))


class _Execution(msgspec.Struct, rename="camel", gc=False):
    task_id: Number
    exec_start: Number
    exec_end: Number
    seq_no: Id = 0
    sub_graph_id: Number = NONE
    leaf_index: Number = NONE
    complete_seq: int | None = None


class _CoreRecord(msgspec.Struct, rename="camel"):
    block_idx: Id
    core_type: str
    tasks: list[_Execution] | None = None


def read_raw(path: Path, notes: NoteLog) -> Timings:
    records = read_json(path, list[_CoreRecord], notes, record_depth=3)
    owners = [Core(core_type(record.core_type), record.block_idx + 1) for record in records]
    cores = sorted(set(owners), key=lambda core: core.sort_key)
    runs = [run for record in records for run in record.tasks or ()]
    rows = [
        (run.seq_no, run.task_id, max(run.sub_graph_id, run.leaf_index), run.exec_start, run.exec_end) for run in runs
    ]
    batch, ident, leaf_index, start, end = np.array(rows, np.int64).reshape(-1, 5).T
    core = np.repeat(np.array([cores.index(owner) for owner in owners], int), [len(r.tasks or ()) for r in records])
    simulated = any(run.complete_seq is not None for run in runs[:1])
    timings = Timings(
        path, tuple(cores), core, batch, ident, leaf_index, start, end, np.full(len(runs), NONE), simulated
    )

    sound = (start >= 0) & (end >= start) & (ident >> 32 == 0) & ~never_stamped(start)
    what = "a record that was never stamped, ends before it starts, or has an impossible id was skipped"
    notes.add(NoteKind.SKIPPED, path, what, int((~sound).sum()))
    return take_rows(timings, sound)


def revealed_ticks_per_us(raw: Timings, merged: Timings) -> float | None:
    """The rate at which a swimlane was converted from these records, if it was."""
    raw, merged = take_rows(raw, ~raw.on_hub), take_rows(merged, ~merged.on_hub)
    places = find(merged.keys, raw.keys)
    raw, merged = take_rows(raw, places >= 0), take_rows(merged, places[places >= 0])
    if not (merged.end - merged.start).sum():
        return None
    by_span = 1000 * int(raw.end.max() - raw.start.min()) / int(merged.end.max() - merged.start.min())
    by_busy_time = 1000 * int((raw.end - raw.start).sum()) / int((merged.end - merged.start).sum())
    if not by_span or abs(by_busy_time / by_span - 1) > 0.02:
        return None
    known = (_A2_TICKS_PER_US, _ASCEND_950_TICKS_PER_US, _SIMULATOR_TICKS_PER_US)
    return next((rate for rate in known if abs(by_span / rate - 1) < 0.005), by_span)


def with_hubs_in_their_batches(timings: Timings, topology: Topology | None, notes: NoteLog) -> Timings:
    """Undo a defect of the 0.2.0 simulator, which stamps the hubs of every batch with seqNo 0."""
    hubs = np.flatnonzero(timings.on_hub)
    if not len(hubs) or timings.batch[hubs].any() or not timings.batch.any():
        return timings
    if topology is not None:
        # Batches run in turn, so the k-th record of an id is the k-th batch to have such a hub.
        listed = np.flatnonzero(topology.core_type.where(lambda name: name.startswith(HUB)))
        listed = listed[np.lexsort((topology.batch[listed], topology.ident[listed]))]
        hubs = hubs[np.lexsort((timings.start[hubs], timings.ident[hubs]))]
        if np.array_equal(timings.ident[hubs], topology.ident[listed]):
            batch = timings.batch.copy()
            batch[hubs] = topology.batch[listed]
            what = "a hub that the simulator stamped with batch 0 was moved to its own batch"
            notes.add(NoteKind.REPAIRED, timings.path, what, int(np.count_nonzero(batch[hubs])))
            return replace(timings, batch=batch)
    what = "the simulator stamped the hubs of all batches with batch 0, so a hub's time was skipped"
    notes.add(NoteKind.SKIPPED, timings.path, what, len(hubs))
    return take_rows(timings, ~timings.on_hub)
