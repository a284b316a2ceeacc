"""Two tasks write one cell, and neither reaches the other."""

import numpy as np

from viewer.core.analysis.task_graph.reach import Reach
from viewer.core.checks.cells import DIFFERS_BY_LAUNCH, Cells, cell_details, cells_of, where_text
from viewer.core.checks.findings import Category, Severity
from viewer.core.checks.rule import Outcome, RuleInput
from viewer.core.messages import N_, Message
from viewer.core.model.arrays import Flags, Ints, distinct, groups, mask_of, no_rows, pair_keys, ranges, run_starts
from viewer.core.model.dump import DeclaredOps

_MOST_CHAINS_IN_PAIRS = 64
"""Up to here each writer is set against each chain. Beyond it, two passes over the graph for the cell cost less."""


def check(given: RuleInput, outcome: Outcome) -> None:
    cells, reach = given.shared(cells_of), given.analyses.reach
    judged = _judged_cells(given, cells, outcome)
    uses = np.flatnonzero(cells.use_writes & judged[cells.use_cell])
    uses = uses[np.lexsort((reach.rank[cells.use_task[uses]], cells.use_cell[uses]))]
    cell, task = cells.use_cell[uses], cells.use_task[uses]

    # A cell's writers are all ordered exactly if, in topological order, each reaches the next.
    before = np.flatnonzero(cell[:-1] == cell[1:])
    breaks = before[~reach.reaches(task[before], task[before + 1])]
    starts_chain = run_starts(cell) | mask_of(breaks + 1, len(cell))
    raced = np.flatnonzero(mask_of(cell[breaks], len(judged))[cell])
    racing = raced[_racing(reach, cell[raced], task[raced], starts_chain[raced])]

    for number, members in groups(cell[racing]):
        writers = sorted(task[racing[members]].tolist())
        gaps = breaks[slice(*np.searchsorted(breaks, racing[members[[0, -1]]]))]
        absent = tuple(zip(task[gaps].tolist(), task[gaps + 1].tolist(), strict=True))
        slot, cell_number = int(cells.slot[number]), int(cells.number[number])
        message = Message(
            "{count:,} tasks write {where} in no fixed order: {tasks}",
            count=len(writers),
            where=where_text(given.dump, slot, cell_number),
            tasks=given.named(writers),
        )
        details = cell_details(given.dump, slot, cell_number, *absent[0], other_writes=True)
        outcome.add(Category.OVERLAP, Severity.ERROR, message, writers, absent_edges=absent, **details)


def _judged_cells(given: RuleInput, cells: Cells, outcome: Outcome) -> Flags:
    count = len(cells.slot)
    writers = np.bincount(cells.use_cell[cells.use_writes], minlength=count)
    outcome.exempt((cells.is_whole & (writers > 0)).sum(), N_("in a slot that is written whole"))
    for reason, excused in cells.excuses.items():
        outcome.skip((excused & (writers > 0)).sum(), reason)
    if cells.excuses[DIFFERS_BY_LAUNCH].any():
        outcome.caveats.append(N_("cannot tell the launches apart; record one to a folder of its own"))
    judged = ~cells.excused & (writers > 0)
    accumulated = mask_of(cells.use_cell[cells.use_writes & cells.use_reads], count)
    unread = judged & (writers > 1) & ~accumulated & ~np.isin(cells.slot, _shared_slots(given.dump.declared))
    outcome.skip(unread.sum(), N_("that no writer reads, in a slot that no other root uses"))
    if given.dump.declared is None:
        outcome.remarks.append(N_("no static_topo.csv in the dump, so no slot counts as shared"))
    outcome.checked = int((judged & ~unread).sum())
    return np.logical_and(judged, ~unread)


def _shared_slots(declared: DeclaredOps | None) -> Ints:
    """Slots that are some function's input and some function's output, and that more than one lists."""
    if declared is None:
        return no_rows()
    lists = declared.input_slots, declared.output_slots
    listings = distinct(np.concatenate([pair_keys(slots.values, declared.func_key[slots.owners]) for slots in lists]))
    slots, functions = np.unique(listings >> 32, return_counts=True)
    shared: Ints = slots[(functions > 1) & np.isin(slots, lists[0].values) & np.isin(slots, lists[1].values)]
    return shared


def _racing(reach: Reach, cell: Ints, task: Ints, starts_chain: Flags) -> Flags:
    """Which writers are unordered with another of their cell. They are sorted by cell, then rank.

    In a chain each reaches the next. So to be ordered with all of another chain, a writer need only
    reach the head of a later one, or be reached from the end of an earlier one.
    """
    heads, ends = np.flatnonzero(starts_chain), np.flatnonzero(np.roll(starts_chain, -1))
    chain = np.cumsum(starts_chain) - 1
    first, stop = np.searchsorted(cell, cell, "left"), np.searchsorted(cell, cell, "right")
    earlier, later = chain - chain[first], chain[stop - 1] - chain
    is_crowded = earlier + later >= _MOST_CHAINS_IN_PAIRS

    racing = np.zeros(len(cell), np.bool_)
    racing[heads[earlier[heads] > 0]] = racing[ends[later[ends] > 0]] = True  # on either side of a break
    asked = np.flatnonzero(~racing & ~is_crowded)
    writer = np.repeat(asked, later[asked])
    racing[writer[~reach.reaches(task[writer], task[heads[ranges(chain[asked] + 1, later[asked])]])]] = True
    writer = np.repeat(asked, earlier[asked])
    racing[writer[~reach.reaches(task[ends[ranges(chain[first[asked]], earlier[asked])]], task[writer])]] = True

    known: dict[bytes, Flags] = {}  # neighbouring cells often have the very same writers
    for start in distinct(first[is_crowded & ~racing]).tolist():
        writers = task[start : stop[start]]
        if writers.tobytes() not in known:
            known[writers.tobytes()] = reach.unordered_within(writers)
        racing[start : stop[start]] = known[writers.tobytes()]
    return racing
