"""The task graph: `dyn_topo.txt` of a dynamic run, or `topo.json` of a static one."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import msgspec
import numpy as np

from viewer.core.messages import N_, Message
from viewer.core.model.arrays import NONE, Flags, Ints, distinct, no_rows, pair_keys, run_starts, sum_by
from viewer.core.model.columns import Ragged, Text, take_rows
from viewer.core.model.notes import NoteKind, NoteLog
from viewer.core.readers.cores import HUB
from viewer.core.readers.documents import read_json
from viewer.core.readers.pypto.evidence import note_blanks
from viewer.core.readers.pypto.json_types import Id
from viewer.core.readers.tables import read_table
from viewer.core.readers.tables.schema import Schema

DYNAMIC = Schema.plain(
    N_("a PyPTO task graph"),
    required="seqNo taskId rootIndex coreType successors",
    optional="rootHash opmagic leafHash funcHash psgId wrapId staticSuccCount",
    tail="successors",
)
STATIC_OP_BITS = 31
_CORE_TYPES = {0: "AIV", 1: "AIC", 2: "MIX", 3: "AICPU", 4: HUB, 5: "GMATOMIC", 6: "HUB_MIX", 20: "INVALID"}


@dataclass(frozen=True, eq=False)
class Topology:
    """A run's recorded task graph, one row per task. The columns mean what they do in `Calls`."""

    op_bits: int
    launch_count: int
    """The most times that its file listed one task."""
    listed: Flags
    batch: Ints
    ident: Ints
    core_type: Text
    label: Text
    merge_hint: Text
    leaf_name: Text
    root_index: Ints
    root_hash: Ints
    opmagic: Ints
    leaf_hash: Ints
    leaf_index: Ints
    wrap_id: Ints
    static_count: Ints
    successors: Ragged

    @staticmethod
    def bare(batch: Ints, ident: Ints, op_bits: int) -> Topology:
        """Tasks of which only the keys are known."""
        count = len(ident)
        none, no_hash, no_text = np.full(count, NONE), np.zeros(count, np.int64), Text.repeat("", count)
        return Topology(
            op_bits=op_bits,
            launch_count=1,
            listed=np.ones(count, np.bool_),
            batch=batch,
            ident=ident,
            core_type=no_text,
            label=no_text,
            merge_hint=no_text,
            leaf_name=no_text,
            root_index=none,
            root_hash=no_hash,
            opmagic=none,
            leaf_hash=no_hash,
            leaf_index=none,
            wrap_id=none,
            static_count=none,
            successors=Ragged(np.zeros(count + 1, np.int64), no_rows()),
        )

    @property
    def keys(self) -> Ints:
        return pair_keys(self.batch, self.ident)

    @property
    def is_static(self) -> bool:
        return self.op_bits == STATIC_OP_BITS


def infer_op_bits(ident: Ints) -> int:
    """The bit where the instance begins in a task id. No file says so. No root is large enough to reach bit 16."""
    return 16 if (ident >> 16 & 0xF).any() else 20


def read_dynamic(path: Path, notes: NoteLog) -> Topology:
    table = read_table(path, DYNAMIC, notes)
    batch, ident = table.require_integers("seqNo", "taskId")
    fits = (batch < 1 << 31) & (ident < 1 << 32)
    table.note(~fits, N_("a row whose seqNo or taskId is too large was skipped"))
    table.select(fits)
    batch, ident = batch[fits], ident[fits]

    def hashes(field: str) -> Ints:
        values = table.integers(field)
        return np.where(values == NONE, 0, values)

    note_blanks(table, "rootIndex", "rootHash", "opmagic", "staticSuccCount")
    codes, core_ids = np.unique(table.integers("coreType"), return_inverse=True)
    topology = replace(
        Topology.bare(batch, ident, 16 if "staticSuccCount" in table else infer_op_bits(ident)),
        core_type=Text.of(_CORE_TYPES.get(code, "") for code in codes.tolist()).take(core_ids),
        root_index=table.integers("rootIndex"),
        root_hash=hashes("rootHash"),
        opmagic=table.integers("opmagic"),
        leaf_hash=hashes("leafHash" if "leafHash" in table else "funcHash"),
        leaf_index=table.integers("psgId"),
        wrap_id=table.integers("wrapId"),
        static_count=table.integers("staticSuccCount"),
        successors=table.tail(),
    )
    has_no_count = (topology.static_count < NONE) | (topology.static_count > topology.successors.counts)
    table.note(has_no_count, N_("a row lists fewer successors than its staticSuccCount"), NoteKind.SUSPECT)
    table.note((topology.root_index < 0) & ~table.is_blank("rootIndex"), N_("rootIndex is negative or no number"))
    topology = in_key_order(topology, path, notes)
    _note_lost_rows(topology, path, notes)
    return topology


class StaticTask(msgspec.Struct, rename="camel"):
    task_id: Id
    successors: list[Id] | None = None
    func_name: str = ""
    semantic_label: str = ""


def read_static(path: Path, notes: NoteLog) -> Topology | None:
    """Read a static topology. None for the `null` that a dynamic program leaves."""
    tasks: list[StaticTask] | None = read_json(path, list[StaticTask] | None, notes, record_depth=1)  # type: ignore[arg-type]
    return None if tasks is None else in_key_order(static_topology(tasks), path, notes)


def static_topology(tasks: Sequence[StaticTask]) -> Topology:
    ident = np.array([task.task_id for task in tasks], np.int64)
    return replace(
        Topology.bare(np.zeros(len(ident), np.int64), ident, STATIC_OP_BITS),
        label=Text.of(task.semantic_label for task in tasks),
        leaf_name=Text.of(task.func_name for task in tasks),
        successors=Ragged.of([task.successors or () for task in tasks]),
    )


def in_key_order(topology: Topology, path: Path, notes: NoteLog) -> Topology:
    """Sort by key. A second launch into one folder appends its rows, so the last of a key stands."""
    keys = topology.keys
    if (keys[1:] > keys[:-1]).all():
        return topology
    order = np.argsort(keys, kind="stable")
    is_last = np.roll(run_starts(keys[order]), -1)
    successors = topology.successors
    content = (sum_by(successors.owners, (successors.values + 1) ** 2, len(keys)) ^ topology.leaf_hash)[order]
    differs = ~is_last & (content != np.roll(content, -1))
    what = N_("a task is listed again, as after a second launch into one folder; its last row was read")
    notes.add(NoteKind.SKIPPED, path, what, int((~is_last & ~differs).sum()))
    what = N_(
        "a task is listed again, as after a second launch into one folder; its last row was read, "
        "and the earlier one differs"
    )
    notes.add(NoteKind.DAMAGED, path, what, int(differs.sum()))
    launch_count = int(np.unique(keys, return_counts=True)[1].max())
    return replace(take_rows(topology, order[is_last]), launch_count=launch_count)


def _note_lost_rows(topology: Topology, path: Path, notes: NoteLog) -> None:
    """A file cut at a line's end looks whole, but its last batch names the tasks that would have followed."""
    if not len(topology.ident):
        notes.add(NoteKind.CUT_SHORT, path, N_("the file has a header but no tasks"))
        return
    last_id = int(topology.ident[-1])
    named = topology.successors.take(topology.batch == topology.batch[-1]).values
    beyond = distinct(named[named > last_id])
    op_mask = (1 << topology.op_bits) - 1
    follows = (beyond == last_id + 1) | (beyond & op_mask <= (topology.ident & op_mask).max())
    if follows.any():
        what = Message(
            "it seems cut short: it ends at task {last}, but names {next} as a successor",
            last=last_id,
            next=beyond[follows][0],
        )
        notes.add(NoteKind.CUT_SHORT, path, what)
