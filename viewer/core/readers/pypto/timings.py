"""When and where each task ran, from the device's or the simulator's own records."""

from __future__ import annotations

from dataclasses import dataclass, replace
from pathlib import Path

import msgspec
import numpy as np

from viewer.core.messages import N_
from viewer.core.model.arrays import NONE, Flags, Ints, find, pair_keys
from viewer.core.model.columns import take_rows
from viewer.core.model.notes import NoteKind, NoteLog
from viewer.core.readers.cores import HUB, Core, core_type, never_stamped, ticks_to_ns
from viewer.core.readers.documents import read_json
from viewer.core.readers.pypto.json_types import Id, Number, Ticks
from viewer.core.readers.pypto.roles import SIMULATOR_FOLDER

_A2_TICKS_PER_US, _ASCEND_950_TICKS_PER_US, _SIMULATOR_TICKS_PER_US = 50, 1000, 1800


@dataclass(frozen=True, eq=False)
class Timings:
    """The measured times of a run, one row per execution."""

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
    has_clock_of_950: bool = False

    @property
    def keys(self) -> Ints:
        return pair_keys(self.batch, self.ident)

    def ran_on(self, core_type: str) -> Flags:
        return np.array([core.type == core_type for core in self.cores], np.bool_)[self.core]

    def with_cores(self, cores: list[Core]) -> Timings:
        """These timings over another list of cores, which must include their own."""
        places = np.array([cores.index(core) for core in self.cores], np.int64)
        return replace(self, cores=tuple(cores), core=places[self.core])

    @property
    def usual_ticks_per_us(self) -> float:
        return _SIMULATOR_TICKS_PER_US if self.simulated else _A2_TICKS_PER_US

    def in_nanoseconds(self, ticks_per_us: float) -> Timings:
        start, end = ticks_to_ns(self.start, ticks_per_us), ticks_to_ns(self.end, ticks_per_us)
        return replace(self, start=start, end=end, has_clock_of_950=ticks_per_us == _ASCEND_950_TICKS_PER_US)


class _Execution(msgspec.Struct, rename="camel", gc=False):
    task_id: Number
    exec_start: Ticks
    exec_end: Ticks
    seq_no: Id = 0
    sub_graph_id: Number = NONE
    leaf_index: Number = NONE
    complete_seq: int | None = None


class _CoreRecord(msgspec.Struct, rename="camel"):
    block_idx: Id
    core_type: str
    tasks: list[_Execution] | None = None


def is_simulators(path: Path) -> bool:
    return path.parent.name == SIMULATOR_FOLDER


def _rows(runs: list[_Execution]) -> Ints:
    rows = [
        (run.seq_no, run.task_id, max(run.sub_graph_id, run.leaf_index), round(run.exec_start), round(run.exec_end))
        for run in runs
    ]
    return np.array(rows, np.int64).reshape(-1, 5)


def read_raw(path: Path, notes: NoteLog) -> Timings:
    records = read_json(path, list[_CoreRecord], notes, record_depth=3)
    owners = [Core(core_type(record.core_type), record.block_idx + 1) for record in records]
    cores = sorted(set(owners), key=lambda core: core.sort_key)
    rows = np.concatenate([_rows([]), *(_rows(record.tasks or []) for record in records)])
    batch, ident, leaf_index, start, end = rows.T
    core = np.repeat(np.array([cores.index(owner) for owner in owners], int), [len(r.tasks or ()) for r in records])
    first = next((record.tasks[0] for record in records if record.tasks), None)
    simulated = (first is not None and first.complete_seq is not None) or is_simulators(path)
    timings = Timings(
        path, tuple(cores), core, batch, ident, leaf_index, start, end, np.full(len(rows), NONE), simulated
    )

    sound = (start >= 0) & (end >= start) & (ident >> 32 == 0) & ~never_stamped(start)
    what = N_("a record that was never stamped, ends before it starts, or has an impossible id was skipped")
    notes.add(NoteKind.SKIPPED, path, what, int((~sound).sum()))
    return take_rows(timings, sound)


def revealed_ticks_per_us(raw: Timings, merged: Timings) -> float | None:
    """The rate at which a swimlane was converted from these records, if it was."""
    raw, merged = take_rows(raw, ~raw.ran_on(HUB)), take_rows(merged, ~merged.ran_on(HUB))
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
