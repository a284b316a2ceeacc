"""Where on the critical path the time lies that a verdict books as waiting for a core."""

import numpy as np

from viewer.core.analysis.analyses import Analyses
from viewer.core.analysis.replay.network import Wait
from viewer.core.analysis.replay.segments import PathSegments
from viewer.core.model.arrays import NONE, Flags, run_starts
from viewer.core.model.columns import take_rows


def with_queues(analyses: Analyses, segments: PathSegments) -> tuple[PathSegments, Flags]:
    """The segments, with a wait cut from the end of each task that held the next one's core; and which those are.

    The next task was ready throughout such a wait. Together they are at most the path's excess over the dependency
    floor, as in `along_path`. There are none unless dependencies limit the run.
    """
    path, floor, waits = analyses.path, analyses.dependency_floor, analyses.waits
    if not (path and floor and waits) or floor.floor_ns < (analyses.work_floor_ns or 0):
        return segments, np.zeros(len(segments), np.bool_)
    is_task = path.task >= 0
    holders = np.flatnonzero(is_task[:-1] & is_task[1:] & (path.kind[1:] == Wait.CORE))
    start_ns, end_ns = path.start_ns[holders], (path.start_ns + path.run_ns)[holders]
    queued_ns = end_ns - waits.ready_ns[path.task[holders + 1]].clip(start_ns, end_ns)
    excess_ns = max(0, int(path.run_ns[is_task].sum()) - floor.floor_ns)
    cut_ns = np.zeros(len(segments), np.int64)
    share = min(1, excess_ns / max(1, int(queued_ns.sum())))
    np.add.at(cut_ns, np.searchsorted(segments.end_ns, end_ns), np.rint(share * queued_ns).astype(np.int64))

    rows = np.repeat(np.arange(len(segments)), 1 + (cut_ns > 0))
    split, is_queue = take_rows(segments, rows), ~run_starts(rows)
    queues = np.flatnonzero(is_queue)
    split.start_ns[queues] = split.end_ns[queues - 1] = split.end_ns[queues] - cut_ns[rows[queues]]
    split.task[queues], split.slice[queues], split.wait[queues] = NONE, NONE, Wait.CORE
    return split, is_queue
