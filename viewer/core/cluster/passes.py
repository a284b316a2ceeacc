"""How long a pipeline's rank takes for its forward and backward passes, and for one layer of them."""

import numpy as np

from viewer.core.analysis.analyses import Analyses
from viewer.core.analysis.intervals import Intervals
from viewer.core.analysis.structure.labels import Phase
from viewer.core.analysis.structure.repeats.pipelines import sends_and_receives
from viewer.core.model.arrays import Flags, distinct, sum_by
from viewer.core.model.communication import PassTimes
from viewer.core.model.part import Part
from viewer.core.model.tasks import Role, Tasks


def pass_times(part: Part) -> PassTimes | None:
    """None for a rank that neither sends nor receives, or whose layers cannot be found.

    A kernel is charged with the gap before it, since a layer that moves takes its launches and collectives along.
    """
    tasks = part.tasks
    is_pair = sends_and_receives(part)
    if not is_pair.any() or (structure := Analyses(part).structure) is None:
        return None
    labels, rows = structure.labels, np.flatnonzero(tasks.is_work & (tasks.role == Role.COMPUTE))
    rows = rows[np.argsort(tasks.start_ns[rows], kind="stable")]
    if not (labels.layer[rows] >= 0).any():
        return None
    reach_ns = np.maximum.accumulate(tasks.end_ns[rows])
    since_ns = np.append(tasks.start_ns[rows[0]], reach_ns[:-1])
    start_ns = np.maximum(tasks.start_ns[rows], since_ns)

    # The gap in which a pass waits for its input is the pipeline's, and one outside the layers may be a wait too.
    layer, phase = labels.layer[rows], labels.phase[rows]
    opens_a_pass = _running(tasks, is_pair).between(since_ns, start_ns) > (start_ns - since_ns) // 2
    waited_ns = _running(tasks, tasks.is_work & (tasks.role == Role.COMMUNICATION)).between(since_ns, start_ns)
    time_ns = np.where(opens_a_pass, reach_ns - start_ns, reach_ns - since_ns - waited_ns * (layer < 0))
    time_ns[phase == Phase.OPTIMIZER] = 0

    count, is_in_layer = int(layer.max()) + 1, layer >= 0
    begun = np.searchsorted(np.sort(tasks.start_ns[is_pair]), since_ns)
    has_received = np.searchsorted(np.sort(tasks.end_ns[is_pair]), start_ns, "right") > begun  # all within its gap
    if count > 1 and len(distinct(layer[has_received & (layer > 0) & (phase != Phase.BACKWARD)])) == count - 1:
        return None  # the stage has one layer, and those repeats are its microbatches
    layers_ns = sum_by(layer[is_in_layer], time_ns[is_in_layer], count)
    steps = max(1, int((distinct(labels.iteration[rows]) >= 0).sum()))
    return PassTimes(int(time_ns.sum()) // steps, int(np.median(layers_ns)) // steps, count)


def _running(tasks: Tasks, among: Flags) -> Intervals:
    return Intervals.union(tasks.start_ns[among], tasks.end_ns[among])
