"""Puts back in their batches the records that are stamped with batch 0 whatever their own.

The 0.2.0 simulator does that to hubs, and a device to the tasks of its AI CPU.
"""

from dataclasses import replace

import numpy as np

from viewer.core.messages import N_
from viewer.core.model.arrays import NEVER, NO_TIME, Ints, distinct, groups, max_by, min_by
from viewer.core.model.columns import take_rows
from viewer.core.model.notes import NoteKind, NoteLog
from viewer.core.readers.cores import AICPU, HUB
from viewer.core.readers.pypto.timings import Timings
from viewer.core.readers.pypto.topology import Topology


def in_their_batches(timings: Timings, topology: Topology | None, notes: NoteLog) -> Timings:
    return _with_ai_cpu_tasks_placed(_with_hubs_placed(timings, topology, notes), topology, notes)


def _with_hubs_placed(timings: Timings, topology: Topology | None, notes: NoteLog) -> Timings:
    hubs = np.flatnonzero(timings.ran_on(HUB))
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
            what = N_("a hub that the simulator stamped with batch 0 was moved to its own batch")
            notes.add(NoteKind.REPAIRED, timings.path, what, int(np.count_nonzero(batch[hubs])))
            return replace(timings, batch=batch)
    what = N_("the simulator stamped the hubs of all batches with batch 0, so a hub's time was skipped")
    notes.add(NoteKind.SKIPPED, timings.path, what, len(hubs))
    return take_rows(timings, ~timings.ran_on(HUB))


def _with_ai_cpu_tasks_placed(timings: Timings, topology: Topology | None, notes: NoteLog) -> Timings:
    is_unplaced = timings.ran_on(AICPU)
    if not is_unplaced.any() or timings.batch[is_unplaced].any():
        return timings
    records, batch = np.flatnonzero(is_unplaced), timings.batch.copy()
    records = records[np.argsort(timings.start[records], kind="stable")]
    others = take_rows(timings, ~is_unplaced)
    listed = None if topology is None else take_rows(topology, topology.core_type.equals(AICPU))
    for ident, members in groups(timings.ident[records]):
        rows = records[members]
        batches = distinct(others.batch) if listed is None else listed.batch[listed.ident == ident]
        if listed is not None and len(batches) == len(rows):
            batch[rows] = batches
        elif len(batches):  # some records were lost, or there is no graph to count them against
            batch[rows] = _nearest_batches(others, batches, timings.start[rows])
    what = N_("an AI CPU record, which names no batch, was given to its own by order and time")
    notes.add(NoteKind.REPAIRED, timings.path, what, int(np.count_nonzero(batch[records])))
    return replace(timings, batch=batch)


def _nearest_batches(placed: Timings, batches: Ints, times: Ints) -> Ints:
    """For each time, the one of these rising batches whose other tasks ran nearest to it."""
    placed = take_rows(placed, np.isin(placed.batch, batches))
    number = np.searchsorted(batches, placed.batch)
    begins, ends = min_by(number, placed.start, len(batches)), max_by(number, placed.end, len(batches))
    timed = np.flatnonzero((begins != NEVER) & (ends != NO_TIME))
    if not len(timed):
        return np.full(len(times), batches[0])
    timed = timed[np.argsort(begins[timed], kind="stable")]
    borders = np.maximum.accumulate((ends[timed][:-1] + begins[timed][1:]) // 2)
    return batches[timed[np.searchsorted(borders, times)]]
