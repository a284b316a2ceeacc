"""The longest path to each node of a graph whose order is not known beforehand."""

import numpy as np

from viewer.core.model.arrays import NO_TIME, NONE, Ints, offsets_of, scalars
from viewer.core.progress import checkpoint

_NODES_PER_CHECKPOINT = 16_384


def longest_paths(
    source: Ints, target: Ints, length_ns: Ints, node_count: int, first_meeting: int
) -> tuple[Ints, Ints, int]:
    """Each node's time, the edge that set it or NONE, and how many meetings could not wait for all of their edges.

    A node that no edge leads to is at 0. Only collectives that were matched wrongly can make a cycle. Each meeting
    that it holds up then goes on with those who have come, and is no earlier than it was measured to be.
    """
    order = np.argsort(source, kind="stable")
    first = scalars(offsets_of(np.bincount(source, minlength=node_count)))
    heads, lengths = scalars(target[order]), scalars(length_ns[order])
    awaited = np.bincount(target, minlength=node_count)
    time_ns, causes = np.where(awaited > 0, NO_TIME, 0), np.full(node_count, NONE)
    time, cause, left = scalars(time_ns), scalars(causes), scalars(awaited)
    ready, done, unmet = np.flatnonzero(awaited == 0).tolist(), 0, 0
    while ready:
        node = ready.pop()
        now = time[node]
        for edge in range(first[node], first[node + 1]):
            head = heads[edge]
            still = left[head] = left[head] - 1
            if still >= 0 and now + lengths[edge] > time[head]:
                time[head], cause[head] = now + lengths[edge], edge
            if not still:
                ready.append(head)
        done += 1
        if not done % _NODES_PER_CHECKPOINT:
            checkpoint()
        if not ready and done < node_count:
            stuck = first_meeting + np.flatnonzero(((awaited > 0) & (causes >= 0))[first_meeting:])
            awaited[stuck], time_ns[stuck] = 0, time_ns[stuck].clip(min=0)
            ready, unmet = stuck.tolist(), unmet + len(stuck)
    return time_ns, np.where(causes >= 0, order[causes], NONE), unmet
