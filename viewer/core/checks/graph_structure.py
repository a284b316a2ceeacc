"""The graph has no cycle, and no edge to a task that does not exist."""

from collections import deque
from itertools import pairwise

import numpy as np

from viewer.core.checks.findings import Category, Severity
from viewer.core.checks.rule import Outcome, RuleInput
from viewer.core.messages import N_, Message


def check(given: RuleInput, outcome: Outcome) -> None:
    edges, dag, label = given.edges, given.analyses.dag, given.part.label
    outcome.checked = len(edges) + len(edges.dangling_key)
    on_cycles = edges.source[dag.cyclic_edges]
    if edges.arrows:  # a request and its reply join two slices both ways, and rightly, if both run forwards
        backwards = edges.arrows.source[edges.arrows.leaves_ns > edges.arrows.arrives_ns]
        on_cycles = on_cycles[np.isin(dag.rank[on_cycles], dag.rank[backwards])]
        outcome.exempt(len(dag.cyclic_edges) - len(on_cycles), N_("in a ring of flows that all run forwards in time"))
    for start in on_cycles[np.unique(dag.rank[on_cycles], return_index=True)[1]].tolist():
        cycle = _shortest_cycle(given, start)
        shown = [*map(label, cycle[:6]), *(["…"] if len(cycle) > 6 else []), label(start)]
        message = Message("A cycle, in which no task can ever start: {tasks}", tasks=" → ".join(shown))
        outcome.add(Category.LINKAGE, Severity.ERROR, message, cycle, illegal_edges=tuple(pairwise([*cycle, start])))
    for task, absent in zip(edges.dangling_task.tolist(), edges.dangling_key, strict=True):
        message = Message("{task} has an edge to {absent}, which does not exist", task=label(task), absent=absent)
        outcome.add(Category.LINKAGE, Severity.WARNING, message, [task])


def _shortest_cycle(given: RuleInput, start: int) -> list[int]:
    rank, successors = given.analyses.dag.rank, given.edges.successors
    came_from: dict[int, int] = {}
    queue = deque([start])
    while start not in came_from:
        task = queue.popleft()
        for after in successors[task].tolist():
            if rank[after] == rank[start] and after not in came_from:
                came_from[after] = task
                queue.append(after)
    cycle = [came_from[start]]
    while cycle[-1] != start:
        cycle.append(came_from[cycle[-1]])
    return cycle[::-1]
