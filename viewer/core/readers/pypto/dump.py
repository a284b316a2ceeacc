"""`dep_verify_dump/`: the tables that a run in debug mode 3 writes for verification."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from viewer.core import units
from viewer.core.messages import N_, Message
from viewer.core.model.arrays import NONE, Flags, Ints, find_sorted, mask_of, pair_keys
from viewer.core.model.columns import Rows
from viewer.core.model.dump import CellGrid, DeclaredOps, Dump, MemoryAccesses, Slot, SlotAccesses, Stitches
from viewer.core.model.notes import NoteKind, NoteLog
from viewer.core.readers.pypto.evidence import is_one_of, keep_known_words, note_blanks
from viewer.core.readers.pypto.topology import Topology
from viewer.core.readers.tables import read_table
from viewer.core.readers.tables.schema import Schema
from viewer.core.readers.tolerance import Attempts

if TYPE_CHECKING:
    from viewer.core.readers.tables.table import Table

_MEMORY_COLUMNS = ("funcIdx", "opIdx", "rootIndex", "rawShape", "location", "allConcrete")
"""PyPTO's checker refuses a memory table without these, though the rule can do without most."""
_MEMORY_OP_BITS = 16
_TRUE, _FALSE = ("1", "true", "1.0"), ("0", "false", "0.0")
_STITCH_KINDS = ("default", "fullCover", "reuse", "partial")
SCHEMAS = {
    "slot_mapping.csv": Schema.plain(N_("a slot mapping"), "runtimeSlotIdx tensorName", "funcRawName"),
    "static_topo.csv": Schema.plain(
        N_("a static topology"),
        "funcKey opIdx incastSlots outcastSlots staticSuccessors",
        "rawName",
        "staticSuccessors",
    ),
    "slot_cell_table.csv": Schema.plain(N_("a slot cell table"), "slotIdx stitchPolicy", "cellShape cellCount"),
    "dyn_slot_access.csv": Schema.plain(
        N_("a slot access table"), "seqNo slotIdx taskId accessType cellIdxList", "allConcrete"
    ),
    "dyn_stitch_edges.csv": Schema.plain(
        N_("a stitch edge table"),
        "stitchKind slotIdx producerFuncKey producerOpIdx consumerFuncKey consumerOpIdx",
        "producerTaskId consumerTaskId",
    ),
    "mem_rawtensor_access.csv": Schema.plain(
        N_("a memory access table"),
        "seqNo taskId accessType base end offset shape",
        " ".join([*_MEMORY_COLUMNS, "rawMagic"]),
    ),
}


def read_dump(files: Mapping[str, Path], topology: Topology, attempts: Attempts, notes: NoteLog) -> Dump | None:
    """Read a run's dump. `files` are keyed by their usual names."""

    def read(name: str, convert: Callable[[Table], Rows]) -> Rows | None:
        return attempts.read(files.get(name), lambda path, _: convert(_table(path, name, files, notes)))

    if not files.keys() & SCHEMAS.keys():
        return None
    grids = read("slot_cell_table.csv", _grids)
    dump = Dump(
        slots=read("slot_mapping.csv", _slots) or {},
        launch_count=topology.launch_count,
        partial_slots=None if grids is None else {slot: grid for slot, grid in grids.items() if grid},
        whole_slots=tuple(slot for slot, grid in (grids or {}).items() if grid is None),
        declared=read("static_topo.csv", _declared),
        accesses=read("dyn_slot_access.csv", lambda table: _accesses(table, topology, grids)),
        stitches=read("dyn_stitch_edges.csv", _stitches),
        memory=read("mem_rawtensor_access.csv", lambda table: _memory(table, topology)),
    )
    _note_absent_files(dump, files, topology, notes)
    return dump


def _note_absent_files(dump: Dump, files: Mapping[str, Path], topology: Topology, notes: NoteLog) -> None:
    """The runtime makes some files only with their first row, so it takes another file to show that one is lost."""
    stitches = dump.stitches
    has_cell_stitches = stitches is not None and stitches.kind.equals("default", "partial").any()
    has_stitches = ((topology.static_count >= 0) & (topology.static_count < topology.successors.counts)).any()
    absences = (
        ("dyn_slot_access.csv", "slot_cell_table.csv", NoteKind.DAMAGED, True),
        ("dyn_stitch_edges.csv", "static_topo.csv", NoteKind.DAMAGED, True),
        ("dyn_stitch_edges.csv", "dyn_slot_access.csv", NoteKind.DAMAGED, has_cell_stitches and dump.partial_slots),
        ("slot_cell_table.csv", "dyn_slot_access.csv", NoteKind.MISSING, dump.partial_slots),
        ("slot_cell_table.csv", "static_topo.csv", NoteKind.MISSING, True),
        ("static_topo.csv", "dyn_stitch_edges.csv", NoteKind.MISSING, has_stitches),
    )
    for witness, absent, kind, is_implied in absences:
        if is_implied and witness in files and absent not in files:
            notes.add(kind, files[witness], Message("{file}, which belongs with it, is not in the dump", file=absent))


def _table(path: Path, name: str, files: Mapping[str, Path], notes: NoteLog) -> Table:
    table = read_table(path, SCHEMAS[name], notes)
    # The runtime creates most of these with their first row, and cell accesses need cells.
    may_be_empty = name == "slot_mapping.csv" or (name == "slot_cell_table.csv" and "dyn_slot_access.csv" not in files)
    if not len(table) and not may_be_empty:
        notes.add(NoteKind.CUT_SHORT, path, N_("the file has a header but no rows"))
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


def _grids(table: Table) -> dict[int, CellGrid | None]:
    """None for a slot that is written whole."""
    keep_known_words(table, "stitchPolicy", ("partial", "fullcover"))
    (slots,) = table.require_integers("slotIdx")
    shapes, counts = table.bracketed_lists("cellShape"), table.integers("cellCount")
    partial = np.flatnonzero(is_one_of(table, "stitchPolicy", ("partial",))).tolist()
    grids = {int(slots[row]): CellGrid(tuple(shapes[row].tolist()), int(counts[row])) for row in partial}
    return dict.fromkeys(slots.tolist()) | grids


def _declared(table: Table) -> DeclaredOps:
    func_key, op_index = table.require_integers("funcKey", "opIdx")
    note_blanks(table, "incastSlots", "outcastSlots")
    inputs, outputs = table.bracketed_lists("incastSlots"), table.bracketed_lists("outcastSlots")
    is_whole = not table.notes.incomplete(table.path)
    return DeclaredOps(func_key, op_index, table.text("rawName"), inputs, outputs, table.tail(), is_whole)


def _accesses(table: Table, topology: Topology, grids: Collection[int] | None) -> SlotAccesses:
    _keep_known_accesses(table)
    batch, ident, slot = table.require_integers("seqNo", "taskId", "slotIdx")
    note_blanks(table, "cellIdxList")
    cells = table.bracketed_lists("cellIdxList")
    table.note(mask_of(cells.owners[cells.values < 0], len(table)), N_("a cell's number is negative"))
    if grids is not None:
        is_unlisted = _writes(table) & ~np.isin(slot, list(grids))
        table.note(is_unlisted, N_("a row writes a slot that the slot cell table lacks"), NoteKind.MISSING)
    return SlotAccesses(batch, _tasks(table, batch, ident, topology), slot, _writes(table), _concrete(table), cells)


def _stitches(table: Table) -> Stitches:
    producer_func, producer_op, consumer_func, consumer_op = table.require_integers(
        "producerFuncKey", "producerOpIdx", "consumerFuncKey", "consumerOpIdx"
    )
    note_blanks(table, "slotIdx", "producerTaskId", "consumerTaskId")
    what = Message("stitchKind is none of {kinds}", kinds=units.with_commas(_STITCH_KINDS))
    table.note(~is_one_of(table, "stitchKind", _STITCH_KINDS), what)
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
    _keep_known_accesses(table)
    batch, ident = table.require_integers("seqNo", "taskId")
    _note_what_pypto_refuses(table, ident, topology)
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


def _note_what_pypto_refuses(table: Table, ident: Ints, topology: Topology) -> None:
    if absent := [column for column in _MEMORY_COLUMNS if column not in table]:
        what: str = Message("it has no column for {fields}", fields=units.listed(absent))
        table.notes.add(NoteKind.DAMAGED, table.path, what)
    if topology.launch_count > 1:
        what = N_("the task graph lists tasks twice, so it holds several launches; record one to a folder of its own")
        table.notes.add(NoteKind.DAMAGED, table.path, what)
    note_blanks(table, "funcIdx", "opIdx", "rootIndex", "base", "end", "offset", "shape")
    table.integers("rootIndex")
    if "funcIdx" in table and "opIdx" in table:
        composed = table.integers("funcIdx") << _MEMORY_OP_BITS | table.integers("opIdx") & (1 << _MEMORY_OP_BITS) - 1
        table.note(composed != ident, N_("a row's taskId does not agree with its funcIdx and opIdx"))


def _keep_known_accesses(table: Table) -> None:
    keep_known_words(table, "accessType", ("R", "W"))
    keep_known_words(table, "allConcrete", (*_FALSE, *_TRUE))


def _writes(table: Table) -> Flags:
    return is_one_of(table, "accessType", ("W",))


def _concrete(table: Table) -> Flags:
    return ~is_one_of(table, "allConcrete", _FALSE)


def _tasks(table: Table, batch: Ints, ident: Ints, topology: Topology) -> Ints:
    task = np.where((batch | ident) >> 32 == 0, find_sorted(topology.keys, pair_keys(batch, ident)), NONE)
    what = N_("a row names a task that is not in the task graph, which may be cut short or from another run")
    table.note(task == NONE, what, NoteKind.DAMAGED)
    return task
