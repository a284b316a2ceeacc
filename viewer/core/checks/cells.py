"""Who reads and writes each cell, and which cells the two cell rules may judge."""

import operator
from dataclasses import dataclass
from functools import reduce
from typing import Any

import numpy as np

from viewer.core.checks.findings import Access, Conflict
from viewer.core.checks.rule import RuleInput, needed
from viewer.core.messages import N_, Message
from viewer.core.model.arrays import (
    Flags,
    Ints,
    find_sorted,
    mask_of,
    no_rows,
    number_rows,
    pair_keys,
    ranges,
    run_starts,
)
from viewer.core.model.dump import Dump

DIFFERS_BY_LAUNCH = N_("that the folder's launches use differently")


@dataclass(frozen=True, eq=False)
class Cells:
    """The cells under check, each one batch's use of one cell of one slot. A *use* is all one task does to it."""

    slot: Ints
    number: Ints
    is_whole: Flags
    """Its slot is written whole, and so is ordered by stitching, not cell by cell."""
    excuses: dict[str, Flags]
    """The other cells that cannot be judged, by reason. No cell has two."""
    use_cell: Ints
    use_task: Ints
    """Uses are sorted by cell, then task."""
    use_writes: Flags
    use_reads: Flags
    use_reads_concretely: Flags

    @property
    def excused(self) -> Flags:
        return reduce(operator.or_, self.excuses.values(), self.is_whole)


def cells_of(given: RuleInput) -> Cells:
    dump = given.dump
    accesses = needed(dump.accesses, N_("no dyn_slot_access.csv in the dump"))
    partial_slots = needed(dump.partial_slots, N_("no slot_cell_table.csv in the dump"))
    row = accesses.cells.owners
    known = accesses.task[row] >= 0
    row, number = row[known], accesses.cells.values[known]
    cell, firsts = number_rows(accesses.batch[row], accesses.slot[row], number)
    batch, slot = accesses.batch[row[firsts]], accesses.slot[row[firsts]]

    order = np.argsort(pair_keys(cell, accesses.task[row]), kind="stable")  # keeps a task's first row first
    row, cell = row[order], cell[order]
    is_first = run_starts(cell, accesses.task[row])
    use, use_count = np.cumsum(is_first) - 1, int(is_first.sum())
    use_cell, is_write, is_concrete = cell[is_first], accesses.writes[row], accesses.concrete[row]
    writes, reads = mask_of(use[is_write], use_count), mask_of(use[~is_write], use_count)
    first_writes = np.flatnonzero(is_write)[run_starts(use[is_write])]

    partial = np.isin(slot, list(partial_slots))
    whole = ~partial & np.isin(slot, dump.whole_slots)
    vague = partial & mask_of(cell[first_writes[~is_concrete[first_writes]]], len(slot))
    reused = partial & ~vague & np.isin(pair_keys(batch, slot), _reused_slots(given))
    # Launches share the files, so only what every launch did is known to have happened together.
    is_of_some_launches = np.zeros(use_count, np.bool_)
    for counted in (is_write, ~is_write):
        times = np.bincount(use[counted], minlength=use_count)
        is_of_some_launches |= (times > 0) & (times < dump.launch_count)
    mixed = partial & ~vague & ~reused & mask_of(use_cell[is_of_some_launches], len(slot))
    excuses = {
        N_("in a slot that the cell table lacks"): ~partial & ~whole,
        N_("with a writer that is not concrete"): vague,
        N_("in a slot whose memory is reused"): reused,
        DIFFERS_BY_LAUNCH: mixed,
    }
    return Cells(
        slot=slot,
        number=number[firsts],
        is_whole=whole,
        excuses=excuses,
        use_cell=use_cell,
        use_task=accesses.task[row[is_first]],
        use_writes=writes,
        use_reads=reads,
        use_reads_concretely=mask_of(use[~is_write & is_concrete], use_count),
    )


def _reused_slots(given: RuleInput) -> Ints:
    """Keys of (batch, slot). A stitch has no batch, so it counts if just one batch holds both its tasks."""
    stitches, tasks = given.dump.stitches, given.tasks
    if stitches is None:
        return no_rows()
    rows = np.flatnonzero(stitches.kind.equals("reuse") & (stitches.slot >= 0))
    by_id = np.argsort(tasks.ident, kind="stable")
    first, last = (np.searchsorted(tasks.ident[by_id], stitches.consumer_id[rows], side) for side in ("left", "right"))
    row, batch = np.repeat(rows, last - first), tasks.batch[by_id[ranges(first, last - first)]]
    holds_both = find_sorted(pair_keys(tasks.batch, tasks.ident), pair_keys(batch, stitches.producer_id[row])) >= 0
    row, batch = row[holds_both], batch[holds_both]
    only = np.bincount(row)[row] == 1
    return pair_keys(batch[only], stitches.slot[row[only]])


def where_text(dump: Dump, slot: int, cell: int) -> Message:
    if tensor := dump.slot(slot).tensor:
        return Message("cell {cell} of {tensor} (slot {slot})", cell=cell, tensor=tensor, slot=slot)
    return Message("cell {cell} of slot {slot}", cell=cell, slot=slot)


def cell_details(dump: Dump, slot: int, cell: int, writer: int, other: int, other_writes: bool) -> dict[str, Any]:
    """The fields of a finding about two tasks that meet in a cell."""
    grid = (dump.partial_slots or {})[slot]
    unit = Message("cells of {shape}", shape=" × ".join(map(str, grid.cell_shape))) if grid.cell_shape else N_("cells")
    accesses = Access(writer, True, (cell,), (1,)), Access(other, other_writes, (cell,), (1,))
    conflict = Conflict((max(grid.cell_count, cell + 1),), *accesses, unit)
    names = dump.slot(slot)
    return {
        "slot": slot,
        "cell": cell,
        "tensor": names.tensor or None,
        "func": names.func or None,
        "conflict": conflict,
    }
