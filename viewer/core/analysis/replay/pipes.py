"""A kernel as a network: its flags, the order on each pipe, and what a stalled instruction waited for."""

import numpy as np

from viewer.core.analysis.replay.network import Events, Network, Wait, Waiting, ranks_of
from viewer.core.model.arrays import NO_TIME, NONE, Ints, gather, groups, max_by, pair_keys
from viewer.core.model.columns import Text, concat_rows
from viewer.core.model.part import Part
from viewer.core.model.tasks import Edges, Role

_LONGEST_ISSUE_NS = 2
"""A few cycles. An instruction that starts any later than its known causes allow was held up by something else."""


def scheduled_network(part: Part, edges: Edges) -> Network:
    """A compiled kernel, each of whose operations starts as soon as its edges allow."""
    tasks = part.tasks
    events = Events(tasks.start_ns, tasks.duration_ns, tasks.first_slice, np.full(len(tasks), NONE))
    waits = Waiting.of(Wait.DEPENDENCY, edges.source, edges.target)
    return Network.in_time_order(events, [waits], np.arange(len(tasks)))


def pipe_network(part: Part, flags: Edges) -> Network:
    """A simulated kernel, whose events are instructions. A wait for a flag has no length, and comes when it is over."""
    tasks, lane = part.tasks, part.slices.lane[part.tasks.first_slice]
    time_ns = np.where(tasks.role == Role.WAIT, tasks.end_ns, tasks.start_ns)
    events = Events(time_ns, tasks.end_ns - time_ns, tasks.first_slice, np.full(len(tasks), NONE))
    rank, everyone = ranks_of(np.argsort(time_ns, kind="stable")), np.arange(len(tasks))
    known = concat_rows(
        [
            Waiting.of(Wait.DEPENDENCY, flags.source, flags.target),
            Waiting.of(Wait.CORE, _last_before(time_ns, time_ns, rank, lane), everyone),
        ]
    )
    is_stalled = (
        time_ns - max_by(known.target, events.end_ns[known.source], len(tasks), NO_TIME // 2) > _LONGEST_ISSUE_NS
    )
    core = Text.of(pipe.group for pipe in part.lanes).ids[lane]
    released_by = _last_before(events.end_ns, time_ns, rank, core)
    return Network.in_time_order(
        events, [known, Waiting.of(Wait.CORE, released_by[is_stalled], everyone[is_stalled])], everyone
    )


def _last_before(done_ns: Ints, start_ns: Ints, rank: Ints, group: Ints) -> Ints:
    """For each event, the last of its group that is done by its start, or NONE. Ties go by rank."""
    moment = np.unique(np.append(done_ns, start_ns), return_inverse=True)[1]
    done, start = pair_keys(moment[: len(rank)], rank), pair_keys(moment[len(rank) :], rank)
    last = np.full(len(rank), NONE)
    for _, rows in groups(group):
        in_turn = rows[np.argsort(done[rows])]
        last[rows] = gather(in_turn, np.searchsorted(done[in_turn], start[rows]) - 1, NONE)
    return last
