"""Pairs each wait for a flag with the statement that sets it."""

import numpy as np

from viewer.core.model.arrays import NONE, Ints, find_in_turn, gather
from viewer.core.model.kernel_code import CorePipe, Does, Statements


def flag_partners(statements: Statements) -> Ints:
    """For a wait the row of its set, and for a set that of its wait. NONE if it has none, or is no flag.

    Ids are reused, so the nth wait for a flag belongs to its nth set, which must come before it.
    """
    sets, waits = (np.flatnonzero(statements.does == does) for does in (Does.SET_FLAG, Does.WAIT_FLAG))
    flag = (statements.event.astype(np.int64) * len(CorePipe) + statements.from_pipe) * len(CorePipe)
    flag += statements.to_pipe
    set_of_wait = gather(sets, find_in_turn(flag[sets], flag[waits]), NONE)
    is_paired = (set_of_wait >= 0) & (set_of_wait < waits)
    partner = np.full(len(statements), NONE)
    partner[waits[is_paired]] = set_of_wait[is_paired]
    partner[set_of_wait[is_paired]] = waits[is_paired]
    return partner
