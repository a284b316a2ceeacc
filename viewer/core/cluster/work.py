"""Tells a rank that has more to do from one that does the same more slowly."""

from collections.abc import Sequence

import numpy as np

from viewer.core.model.arrays import Floats, Ints, number_rows, offsets_of, sum_by
from viewer.core.model.columns import concat_rows
from viewer.core.model.communication import Work


def extra_work(works: Sequence[Work | None]) -> tuple[Floats, Floats]:
    """For each rank, its time and its number of kernels beyond those of the rank with least to do, in a step.

    The time is what its kernels take at the usual speed, so ranks that run the same kernels get the same, however slow.
    A rank whose work is unknown counts as a typical one.
    """
    extra = np.zeros((2, len(works)))
    known = {place: work for place, work in enumerate(works) if work is not None}
    if len(known) < 2:
        return extra[0], extra[1]
    rows = concat_rows(list(known.values()))
    rank = np.repeat(np.arange(len(known)), [len(work.count) for work in known.values()])
    alike = number_rows(rows.op_type.ids, rows.count)[0]
    by_count_ns = rows.count * _lower_medians(rows.op_type.ids, rows.time_ns / rows.count)
    usual_ns = np.where(np.bincount(alike)[alike] > 1, _lower_medians(alike, rows.time_ns * 1.0), by_count_ns)
    totals = np.array([sum_by(rank, column * 1.0, len(known)) for column in (usual_ns, rows.count)])
    totals -= totals[:, [totals[0].argmin()]]
    extra[:] = np.sort(totals)[:, [(len(known) - 1) // 2]]
    extra[:, list(known)] = totals
    return extra[0], extra[1]


def _lower_medians(ids: Ints, values: Floats) -> Floats:
    """For each row, that of the rows with its id."""
    counts = np.bincount(ids)
    medians: Floats = values[np.lexsort((values, ids))][(offsets_of(counts)[:-1] + (counts - 1) // 2)[ids]]
    return medians
