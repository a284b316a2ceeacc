"""`dep_verify_dump/`: the tables that a run in debug mode 3 writes for verification."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from viewer.core.model.arrays import NONE, Flags, Ints, find_sorted, pair_keys
from viewer.core.model.columns import Rows
from viewer.core.model.dump import CellGrid, DeclaredOps, Dump, MemoryAccesses, Slot, SlotAccesses, Stitches
from viewer.core.model.notes import NoteKind, NoteLog
from viewer.core.readers.pypto.topology import Topology
from viewer.core.readers.tables import read_table
from viewer.core.readers.tables.schema import Schema
from viewer.core.readers.tolerance import Attempts

if TYPE_CHECKING:
    from viewer.core.readers.tables.table import Table

SCHEMAS = {
    "slot_mapping.csv": Schema.plain("a slot mapping", "runtimeSlotIdx tensorName", "funcRawName"),
    "static_topo.csv": Schema.plain(
        "a static topology", "funcKey opIdx incastSlots outcastSlots staticSuccessors", "rawName", "staticSuccessors"
    ),
    "slot_cell_table.csv": Schema.plain("a slot cell table", "slotIdx stitchPolicy", "cellShape cellCount"),
    "dyn_slot_access.csv": Schema.plain(
        "a slot access table", "seqNo slotIdx taskId accessType cellIdxList", "allConcrete"
    ),
    "dyn_stitch_edges.csv": Schema.plain(
        "a stitch edge table",
        "stitchKind slotIdx producerFuncKey producerOpIdx consumerFuncKey consumerOpIdx",
        "producerTaskId consumerTaskId",
    ),
    "mem_rawtensor_access.csv": Schema.plain(
        "a memory access table", "seqNo taskId accessType base end offset shape", "rawShape allConcrete rawMagic"
    ),
}


def read_dump(files: Mapping[str, Path], topology: Topology, attempts: Attempts) -> Dump | None:
    """`files` are keyed by their usual names."""

    def read(name: str, convert: Callable[[Table], Rows]) -> Rows | None:
        return attempts.read(files.get(name), lambda path, notes: convert(_table(path, name, files, notes)))

    if not files.keys() & SCHEMAS.keys():
        return None
    return Dump(
        slots=read("slot_mapping.csv", _slots) or {},
        partial_slots=read("slot_cell_table.csv", _partial_slots),
        declared=read("static_topo.csv", _declared),
        accesses=read("dyn_slot_access.csv", lambda table: _accesses(table, topology)),
        stitches=read("dyn_stitch_edges.csv", _stitches),
        memory=read("mem_rawtensor_access.csv", lambda table: _memory(table, topology)),
    )


def _table(path: Path, name: str, files: Mapping[str, Path], notes: NoteLog) -> Table:
    table = read_table(path, SCHEMAS[name], notes)
    # The runtime creates most of these with their first row, and cell accesses need cells.
    may_be_empty = name == "slot_mapping.csv" or (name == "slot_cell_table.csv" and "dyn_slot_access.csv" not in files)
    if not len(table) and not may_be_empty:
        notes.add(NoteKind.CUT_SHORT, path, "the file has a header but no rows")
    return table


def _slots(table: Table) -> dict[int, Slot]:
    (numbers,) = table.require_integers("runtimeSlotIdx")
    slots: dict[int, Slot] = {}
    names = zip(table.text("tensorName").tolist(), table.text("funcRawName").tolist(), strict=True)
    for number, (tensor, func) in zip(numbers.tolist(), names, strict=True):
        known = slots.get(number, Slot())  # several front-end slots may share one at run time
        tensors = dict.fromkeys(filter(None, [*known.tensor.split(";"), *tensor.split(";")]))
        slots[number] = Slot(";".join(tensors), known.func or func)
    return slots


def _partial_slots(table: Table) -> dict[int, CellGrid]:
    (slots,) = table.require_integers("slotIdx")
    shapes, counts = table.bracketed_lists("cellShape"), table.integers("cellCount")
    partial = np.flatnonzero(table.text("stitchPolicy").map(str.lower).equals("partial")).tolist()
    return {int(slots[row]): CellGrid(tuple(shapes[row].tolist()), int(counts[row])) for row in partial}


def _declared(table: Table) -> DeclaredOps:
    func_key, op_index = table.require_integers("funcKey", "opIdx")
    inputs, outputs = table.bracketed_lists("incastSlots"), table.bracketed_lists("outcastSlots")
    is_whole = not table.notes.incomplete(table.path)
    return DeclaredOps(func_key, op_index, table.text("rawName"), inputs, outputs, table.tail(), is_whole)


def _accesses(table: Table, topology: Topology) -> SlotAccesses:
    _keep_reads_and_writes(table)
    batch, ident, slot = table.require_integers("seqNo", "taskId", "slotIdx")
    task = _tasks(table, batch, ident, topology)
    return SlotAccesses(batch, task, slot, _writes(table), _concrete(table), table.bracketed_lists("cellIdxList"))


def _stitches(table: Table) -> Stitches:
    producer_func, producer_op, consumer_func, consumer_op = table.require_integers(
        "producerFuncKey", "producerOpIdx", "consumerFuncKey", "consumerOpIdx"
    )
    return Stitches(
        line=table.lines,
        kind=table.text("stitchKind").map(str.lower),
        slot=table.integers("slotIdx"),
        producer_func=producer_func,
        producer_op=producer_op,
        producer_id=table.integers("producerTaskId"),
        consumer_func=consumer_func,
        consumer_op=consumer_op,
        consumer_id=table.integers("consumerTaskId"),
    )


def _memory(table: Table, topology: Topology) -> MemoryAccesses:
    _keep_reads_and_writes(table)
    batch, ident = table.require_integers("seqNo", "taskId")
    return MemoryAccesses(
        line=table.lines,
        task=_tasks(table, batch, ident, topology),
        writes=_writes(table),
        concrete=_concrete(table),
        base=table.integers("base"),
        end=table.integers("end"),
        offset=table.bracketed_lists("offset"),
        shape=table.bracketed_lists("shape"),
        raw_shape=table.bracketed_lists("rawShape"),
        raw_magic=table.integers("rawMagic"),
    )


def _keep_reads_and_writes(table: Table) -> None:
    known = table.text("accessType").map(str.upper).equals("R", "W")
    table.note(~known, "a row whose accessType is neither R nor W was skipped")
    table.select(known)


def _writes(table: Table) -> Flags:
    return table.text("accessType").map(str.upper).equals("W")


def _concrete(table: Table) -> Flags:
    if "allConcrete" not in table:
        return np.ones(len(table), np.bool_)
    return table.text("allConcrete").map(str.lower).equals("1", "1.0", "true")


def _tasks(table: Table, batch: Ints, ident: Ints, topology: Topology) -> Ints:
    task = find_sorted(topology.keys, pair_keys(batch, ident))
    what = "a row names a task that is not in the task graph, which may be cut short or from another run"
    table.note(task == NONE, what, NoteKind.DAMAGED)
    return task
