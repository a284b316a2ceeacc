"""What each operator would save if it were twice as fast."""

import numpy as np
import pyarrow as pa

from viewer.core.analysis import arrow
from viewer.core.analysis.analyses import Analyses
from viewer.core.analysis.breakdown.operators import Operators
from viewer.core.model.arrays import NO_TIME, Ints, sum_by
from viewer.core.whatif.predicting import can_scale, replay_with
from viewer.core.whatif.scenario import Scaling, Scenario


def savings_if_twice_as_fast(analyses: Analyses, operators: Operators, most_steps: int, waits_ns: Ints) -> pa.Array:
    """One that is off the critical path saves nothing, and needs no replay.

    The others are replayed, by their time on the path, until `most_steps` edges have been followed. The rest are null.
    So are collectives whose waits, which are `waits_ns` by task, are unknown: only their transfers would be faster.
    """
    part, network, chain, groups = analyses.part, analyses.network, analyses.chain, operators.tasks
    if network is None or chain is None or part.tasks.span_ns is None:
        return pa.nulls(len(groups), pa.int64())
    of_task_ns = sum_by(chain.tasks, chain.run_ns, len(part.tasks))
    on_path_ns = sum_by(groups.owners, of_task_ns[groups.values], len(groups))
    savings_ns = np.where(on_path_ns > 0, NO_TIME, 0)
    count = min(int(np.count_nonzero(on_path_ns)), most_steps // max(1, len(network.edges)))
    for group in np.argsort(-on_path_ns, kind="stable")[:count].tolist():
        if can_scale(part, groups[group], waits_ns):
            faster = replay_with(network, Scenario(analyses, [Scaling(groups[group], 0.5)], waits_ns=waits_ns))
            savings_ns[group] = part.tasks.span_ns[1] - part.tasks.span_ns[0] - faster.span_ns
    return arrow.times(savings_ns)
