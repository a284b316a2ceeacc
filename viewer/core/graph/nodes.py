"""Nodes for tasks and for groups of them, and the recorded edges among those shown."""

from collections.abc import Hashable, Iterable, Sequence

import numpy as np

from viewer.core import units
from viewer.core.analysis.arrow import number_by_first_use
from viewer.core.analysis.timeline.names import joint_name, kernels_of
from viewer.core.graph.diagram import Diagram, Edge, EdgeKind, Level, Node, NodeKind, Viewpoint
from viewer.core.messages import _, ngettext
from viewer.core.model.arrays import Ints, distinct, no_rows
from viewer.core.model.columns import Ragged
from viewer.core.model.kernel_code import CompiledKernels
from viewer.core.model.part import Part
from viewer.core.model.traits import Engine
from viewer.core.progress import checkpoint

MOST_PAIRS_KEPT = 32
_MOST_BUNDLES = 600


def task_node(part: Part, task: int) -> Node:
    """A task's node, whose id is the task's row."""
    tasks = part.tasks
    if inside := part.inside:
        cycles = int(inside.kernel.statements.cycles[inside.statement[task]])
        detail = units.cycles(cycles) if cycles >= 0 else _("line {number}").format(number=part.label(task))
        hint = "\n".join([part.title(task), _(tasks.kind[task]), detail])
        return Node(task, NodeKind.TASK, (tasks.name[task], detail), np.array([task]), tooltip=hint)
    timing = units.duration(int(tasks.duration_ns[task])) if tasks.is_work[task] else ""
    kind = "" if tasks.is_hub[task] or part.traits.engine[task] == Engine.UNRECORDED else tasks.kind[task]
    lines = tasks.name[task], *filter(None, [timing, part.label(task), "" if timing else kind])
    compiled = part.tables.get(CompiledKernels)
    has_kernel = compiled is not None and len(compiled.of_task[task]) > 0
    node_kind = NodeKind.HUB if tasks.is_hub[task] else NodeKind.TASK
    return Node(task, node_kind, lines, np.array([task]), time=int(tasks.busy_ns[task]), has_kernel=has_kernel)


def group_node(part: Part, title: str, tasks: Ints, group: Viewpoint) -> Node:
    busy_ns = int(part.tasks.busy_ns[tasks].sum())
    offsets = part.executions.offsets
    executions = int((offsets[tasks + 1] - offsets[tasks]).sum())
    count, time = max(executions, len(tasks)), units.duration(busy_ns) if busy_ns else ""
    kernels = kernels_of(part, int(tasks[0])) if group.level is Level.TYPE and executions > len(tasks) else []
    if len(kernels) > 1:  # its time is that of them all, such as a cube and a vector kernel
        title = joint_name(kernels)
    lines = title, *filter(None, [f"×{count:,}" if count > 1 else "", time])
    tooltip = [" + ".join(kernels) if len(kernels) > 1 else title, count_and_time(len(tasks), busy_ns)]
    if executions > len(tasks):
        tooltip += [_("{count:,} runs of {time}").format(count=executions, time=units.duration(busy_ns / executions))]
    is_lone_task = group.level is Level.TYPE and len(tasks) == 1
    inside = Viewpoint(Level.TASK, int(tasks[0])) if is_lone_task else group
    return Node(group, NodeKind.GROUP, lines, tasks, inside, tooltip="\n".join(tooltip), time=busy_ns)


def count_and_time(count: int, busy_ns: int) -> str:
    tasks = ngettext("{count:,} task", "{count:,} tasks", count).format(count=count)
    return _("{tasks}, {time} of core time").format(tasks=tasks, time=units.duration(busy_ns)) if busy_ns else tasks


def more_node(more_id: str, count: int, tasks: Ints | None = None) -> Node:
    title = _("+{count:,} more").format(count=count)
    return Node(more_id, NodeKind.MORE, (title,), no_rows() if tasks is None else tasks)


def add_tasks(diagram: Diagram, part: Part, tasks: Iterable[int], hide_hubs: bool = False) -> None:
    """Add tasks, and every recorded edge among the diagram's tasks."""
    for task in tasks:
        diagram.add(task_node(part, task))
    if part.edges is None:
        return
    shown = np.array([node for node in diagram.nodes if isinstance(node, int)], np.int64)
    for task in shown.tolist():
        checkpoint()
        direct = part.edges.successors[task]
        if hide_hubs:
            beyond = neighbours(part, part.edges.successors, direct[part.tasks.is_hub[direct]], hide_hubs)
            for target in beyond[np.isin(beyond, shown)].tolist():
                diagram.connect(task, target, EdgeKind.INDIRECT)
        for target in direct[np.isin(direct, shown)].tolist():
            diagram.connect(task, target)


def neighbours(part: Part, adjacency: Ragged, tasks: Ints, hide_hubs: bool) -> Ints:
    """The tasks one step away, or, with hubs hidden, the first tasks beyond any hubs."""
    found = distinct(adjacency.take(tasks).values)
    passed = no_rows()
    while hide_hubs and len(hubs := np.setdiff1d(found[part.tasks.is_hub[found]], passed)):
        passed = np.append(passed, hubs)
        found = distinct(np.append(found, adjacency.take(hubs).values))
    return found[~part.tasks.is_hub[found]] if hide_hubs else found


def remove_redundant_edges(diagram: Diagram) -> None:
    """Remove each recorded edge that a longer path in the diagram implies, unless it is on the critical path."""
    ordering = (EdgeKind.RECORDED, EdgeKind.INDIRECT)
    after: dict[Hashable, set[Hashable]] = {node: set() for node in diagram.nodes}
    for edge in diagram.edges.values():
        if edge.kind in ordering and NodeKind.MORE not in (
            diagram.nodes[edge.source].kind,
            diagram.nodes[edge.target].kind,
        ):
            after[edge.source].add(edge.target)
    for source, targets in after.items():
        checkpoint()
        reached: set[Hashable] = set()
        pending = [far for near in targets for far in after[near]]
        while pending:
            if (node := pending.pop()) not in reached:
                reached.add(node)
                pending += after[node]
        if source not in reached:  # on a cycle every edge is implied by the others
            for target in targets & reached:
                if (source, target) not in diagram.critical:
                    del diagram.edges[source, target]
                    diagram.hides_edges = True


def add_bundles(
    diagram: Diagram, part: Part, ids: Sequence[Hashable], place_of_task: Ints, source: Ints, target: Ints
) -> None:
    """One arrow for all of these edges between two nodes. `place_of_task` says which of `ids` a task is in."""
    assert part.edges
    bundle, firsts = number_by_first_use(place_of_task[source], place_of_task[target])
    members = Ragged.grouped(bundle, np.arange(len(bundle)), len(firsts))
    for number in np.sort(np.argsort(-members.counts, kind="stable")[:_MOST_BUNDLES]).tolist():
        rows, count = members[number][:MOST_PAIRS_KEPT], len(members[number])
        pairs = zip(source[rows].tolist(), target[rows].tolist(), strict=True)
        recorded = tuple(pair for pair in pairs if pair[1] in part.edges.successors[pair[0]])  # others pass hubs
        ends = ids[place_of_task[source[rows[0]]]], ids[place_of_task[target[rows[0]]]]
        diagram.add_edge(Edge(*ends, pairs=recorded, count=count))
