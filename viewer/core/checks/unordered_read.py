"""A task reads a cell, and none of the cell's latest earlier writers reaches it."""

import numpy as np

from viewer.core.checks.cells import cell_details, cells_of, where_text
from viewer.core.checks.findings import Category, Severity
from viewer.core.checks.rule import Outcome, RuleInput
from viewer.core.errors import as_message
from viewer.core.messages import N_, Message
from viewer.core.model.arrays import mask_of, pair_keys, ranges


def check(given: RuleInput, outcome: Outcome) -> None:
    cells, calls = given.shared(cells_of), given.calls
    cell, task = cells.use_cell, cells.use_task
    is_written = mask_of(cell[cells.use_writes], len(cells.slot))
    only_reads = cells.use_reads & ~cells.use_writes & is_written[cell]
    outcome.exempt((only_reads & cells.is_whole[cell]).sum(), N_("of a cell in a slot that is written whole"))
    for reason, excused in cells.excuses.items():
        outcome.skip((only_reads & excused[cell]).sum(), Message("of a cell {reason}", reason=as_message(reason)))
    judged = only_reads & ~cells.excused[cell]
    outcome.skip((judged & ~cells.use_reads_concretely).sum(), N_("that are not concrete"))
    readers = np.flatnonzero(judged & cells.use_reads_concretely)
    outcome.checked = len(readers)

    # Uses are sorted by cell and task, and so also by cell and root instance.
    key = pair_keys(cell, calls.func_index(given.tasks.ident[task]))
    writers = np.flatnonzero(cells.use_writes)
    stop = np.searchsorted(key[writers], key[readers])
    has_earlier = (stop > 0) & (cell[writers[stop - 1]] == cell[readers])
    readers, stop = readers[has_earlier], stop[has_earlier]
    first = np.searchsorted(key[writers], key[writers[stop - 1]])

    asker = np.repeat(np.arange(len(readers)), stop - first)
    reached = given.analyses.reach.reaches(task[writers[ranges(first, stop - first)]], task[readers[asker]])
    for place in np.flatnonzero(~mask_of(asker[reached], len(readers))).tolist():
        reader, sources = int(task[readers[place]]), task[writers[first[place] : stop[place]]].tolist()
        slot, number = int(cells.slot[cell[readers[place]]]), int(cells.number[cell[readers[place]]])
        message = Message(
            "{reader} reads {where} without waiting for {writers} to write it",
            reader=given.part.label(reader),
            where=where_text(given.dump, slot, number),
            writers=given.named(sources),
        )
        details = cell_details(given.dump, slot, number, sources[-1], reader, other_writes=False)
        absent = ((sources[-1], reader),)
        outcome.add(Category.MISSING, Severity.WARNING, message, [*sources, reader], absent_edges=absent, **details)
