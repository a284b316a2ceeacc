"""Pairs each wait for a flag with the statement that sets it."""

from collections import defaultdict, deque

import numpy as np

from viewer.core.model.arrays import NONE, Ints
from viewer.core.model.kernel_code import CorePipe, Does, Statements


def flag_partners(statements: Statements) -> Ints:
    """For a wait the row of its set, and for a set that of its wait. NONE if it has none, or is no flag.

    Ids are reused, so a wait takes the oldest set of its flag that no wait has taken.
    """
    is_set = statements.does == Does.SET_FLAG
    rows = np.flatnonzero(is_set | (statements.does == Does.WAIT_FLAG))
    flags = (statements.event.astype(np.int64) * len(CorePipe) + statements.from_pipe) * len(CorePipe)
    flags += statements.to_pipe
    pending: defaultdict[int, deque[int]] = defaultdict(deque)
    sets, waits = [], []
    for row, flag, is_setting in zip(rows.tolist(), flags[rows].tolist(), is_set[rows].tolist(), strict=True):
        if is_setting:
            pending[flag].append(row)
        elif queue := pending[flag]:
            sets.append(queue.popleft())
            waits.append(row)
    partner = np.full(len(statements), NONE)
    partner[sets + waits] = waits + sets
    return partner
