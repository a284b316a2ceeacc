"""Diagrams of how tasks are connected: all paths between two, the critical path, and a finding's witness."""

from collections import deque
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from viewer.core import units
from viewer.core.analysis.analyses import Analyses
from viewer.core.analysis.replay.path import Chain
from viewer.core.checks.findings import Finding
from viewer.core.graph.diagram import Diagram, DiagramOptions, EdgeKind
from viewer.core.graph.folding import MOST_TASKS, of_tasks
from viewer.core.graph.nodes import add_tasks, more_node
from viewer.core.graph.surroundings import batch_edge
from viewer.core.messages import _, in_a_row, ngettext
from viewer.core.model.arrays import Flags
from viewer.core.model.columns import Ragged
from viewer.core.model.part import Part
from viewer.core.progress import checkpoint

_WITNESS_TASKS = 8
_MOST_ANCESTORS = 50_000
_LONGEST_PATH_SHOWN = 5


def between(analyses: Analyses, one: int, other: int, options: DiagramOptions) -> Diagram:
    part, rank = analyses.part, analyses.dag.rank
    assert part.edges is not None
    first, last = sorted((one, other), key=lambda task: rank[task])
    after_first = _search(part.edges.successors, first, len(rank), rank <= rank[last])
    if last not in after_first:
        caption = _("No path connects {one} and {other}: they are unordered.")
        diagram = Diagram(
            caption.format(one=part.label(one), other=part.label(other)), needs_caption=True, may_fold=False
        )
        add_tasks(diagram, part, [one, other])
        return diagram
    on_paths = sorted(after_first.keys() & _search(part.edges.predecessors, last, len(rank), rank >= rank[first]))
    diagram = of_tasks(part, np.array(on_paths), options)
    caption = _("All paths from {first} to {last}.").format(first=part.label(first), last=part.label(last))
    diagram.caption = in_a_row(caption, diagram.caption)
    return diagram


def shortest_path(part: Part, first: int, last: int) -> list[int]:
    """Its tasks, with both ends. Empty if there is none."""
    assert part.edges is not None
    toward_last = _search(part.edges.predecessors, last, len(part.tasks) + 1)
    path = [first] if first in toward_last else []
    while path and path[-1] != last:
        path.append(toward_last[path[-1]])
    return path


def chain_diagram(part: Part, chain: Chain, options: DiagramOptions) -> Diagram:
    room = options.room("earlier", MOST_TASKS)
    tasks, waits_ns = chain.tasks[-room:].tolist(), chain.wait_ns[-room:].tolist()
    diagram = Diagram(_("The critical path. Each arrow carries the wait before the next task."))
    diagram.note, diagram.may_fold = _("arrows carry the waits"), False
    add_tasks(diagram, part, tasks)
    recorded, by_core = set(diagram.edges), set(chain.by_core[-room:].tolist())
    diagram.edges.clear()
    for edge, wait_ns in zip(pairwise(tasks), waits_ns[1:], strict=True):
        wait = units.duration(wait_ns) if wait_ns else ""
        if part.tasks.batch[edge[0]] != part.tasks.batch[edge[1]] and edge[1] not in by_core:
            diagram.add_edge(batch_edge(*edge, wait))
        elif edge[1] in by_core:
            diagram.connect(*edge, EdgeKind.INFERRED, "\n".join([_("same core"), wait]).strip())
        else:
            diagram.connect(*edge, EdgeKind.RECORDED if edge in recorded else EdgeKind.INDIRECT, wait)
    if len(chain.tasks) > room:
        diagram.add(more_node("earlier", len(chain.tasks) - room, chain.tasks[:-room]))
        diagram.connect("earlier", tasks[0], EdgeKind.INDIRECT)
    return diagram


def witness(analyses: Analyses, finding: Finding, options: DiagramOptions) -> Diagram:
    """The finding's tasks, their nearest common ancestor and the paths from it, and the edges at fault."""
    part = analyses.part
    assert part.edges is not None
    faulty = [*finding.absent_edges, *finding.illegal_edges]
    involved = list(dict.fromkeys([*(task for edge in faulty for task in edge), *finding.tasks]))
    shown = involved[: options.room("tasks", _WITNESS_TASKS)]
    diagram = Diagram(focus=tuple(shown), may_fold=False)
    if not shown:
        diagram.caption = _("The task graph holds none of this finding's tasks.")
        diagram.needs_caption = True
    paths = _paths_from_common_ancestor(analyses, shown) if finding.absent_edges else []
    on_paths = [task for path in paths for task in (path if len(path) <= _LONGEST_PATH_SHOWN else path[:2] + path[-2:])]
    context = _context(part, shown) if not paths else []
    add_tasks(diagram, part, [*sorted({*shown, *on_paths}), *context])
    for path in paths:
        if len(path) > _LONGEST_PATH_SHOWN and (path[1], path[-2]) not in diagram.edges:
            via = ngettext("via {count:,} task", "via {count:,} tasks", len(path) - 4).format(count=len(path) - 4)
            diagram.connect(path[1], path[-2], EdgeKind.INDIRECT, via)
    for edge in finding.absent_edges:
        diagram.connect(*edge, EdgeKind.ABSENT, _("missing"))
    for edge in finding.illegal_edges:
        diagram.connect(
            *edge, EdgeKind.ILLEGAL, _("too early") if finding.rule == "rule_timing_order" else _("illegal")
        )
    if len(involved) > len(shown):
        diagram.add(more_node("tasks", len(involved) - len(shown), np.array(involved[len(shown) :])))

    if paths:
        caption = _("Their nearest common ancestor is {task}. The dashed edge is missing.")
        diagram.caption = caption.format(task=part.title(paths[0][0]))
        diagram.note = _("from their nearest common ancestor")
    elif finding.absent_edges:
        diagram.caption = _("No common ancestor is near: nothing orders these tasks. The dashed edge is missing.")
        diagram.note = _("nothing orders these tasks")
    return diagram


def _context(part: Part, tasks: Sequence[int]) -> list[int]:
    """A neighbour on each side, so that the tasks are not seen out of nowhere."""
    assert part.edges is not None
    sides = (part.edges.predecessors, part.edges.successors) if len(tasks) <= 4 else ()
    return [other for task in tasks for side in sides for other in side[task][:1].tolist()]


def _paths_from_common_ancestor(analyses: Analyses, tasks: Sequence[int]) -> list[list[int]]:
    assert analyses.part.edges is not None
    searches = [_search(analyses.part.edges.predecessors, task, _MOST_ANCESTORS) for task in tasks]
    common = set.intersection(*map(set, searches))
    if not common:
        return []
    ancestor = max(common, key=lambda task: analyses.dag.rank[task])
    paths = []
    for toward_task in searches:
        paths.append([ancestor])
        while toward_task[paths[-1][-1]] != paths[-1][-1]:
            paths[-1].append(toward_task[paths[-1][-1]])
    return paths


def _search(adjacency: Ragged, start: int, limit: int, allowed: Flags | None = None) -> dict[int, int]:
    """Breadth first: each task found, with the one that it was found from."""
    found_from = {start: start}
    queue = deque([start])
    while queue and len(found_from) < limit:
        checkpoint()
        task = queue.popleft()
        for other in adjacency[task].tolist():
            if other not in found_from and (allowed is None or allowed[other]):
                found_from[other] = task
                queue.append(other)
    return found_from
