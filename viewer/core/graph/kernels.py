"""Nodes for a profile's kernels, singly and in sets."""

from collections.abc import Hashable
from dataclasses import replace

import numpy as np

from viewer.core import units
from viewer.core.analysis.timeline.names import short_forms
from viewer.core.graph.diagram import Diagram, DiagramOptions, Level, Node, NodeKind, Viewpoint
from viewer.core.graph.nodes import more_node, task_node
from viewer.core.messages import _, ngettext
from viewer.core.model.arrays import Ints, sum_by
from viewer.core.model.part import Part

MOST_IN_A_ROW = 40
_MOST_TYPES, _MOST_TYPES_NAMED = 10, 4


def kernel_node(part: Part, task: int) -> Node:
    """It goes by its type, since a kernel's name can run to hundreds of letters."""
    node = task_node(part, task)
    time = [units.duration(int(part.tasks.busy_ns[task]))] if part.tasks.has_duration[task] else []
    lines = _short(part.traits.operator[task] or node.lines[0]), *time
    return replace(node, lines=lines, tooltip="\n".join([node.lines[0][:300], *time]))


def set_node(part: Part, node_id: Hashable, title: str, tasks: Ints, time_ns: int | None = None) -> Node:
    """Without a title, it goes by the type that took longest. By default its time is that of the kernels."""
    types, times_ns = _types_by_time(part, tasks)
    names = [_short(part.traits.operator.values[number]) for number in types[:_MOST_TYPES_NAMED].tolist()]
    time_ns = int(times_ns.sum()) if time_ns is None else time_ns
    time = units.duration(time_ns)
    others = f"×{len(tasks):,}" if len(types) == 1 else _("+{count:,} more").format(count=len(tasks) - 1)
    lines = (title, time) if title else (names[0], others, time) if len(tasks) > 1 else (names[0], time)
    if not (time_ns or part.tasks.has_duration[tasks].any()):  # as in a build that never ran
        return Node(node_id, NodeKind.GROUP, lines[:-1], tasks, tooltip="\n".join(names))
    count = ngettext("{count:,} kernel takes {time}", "{count:,} kernels take {time}", len(tasks))
    tooltip = [*filter(None, [title]), count.format(count=len(tasks), time=units.duration(int(times_ns.sum())))]
    tooltip += [f"{name}: {units.duration(ns)}" for name, ns in zip(names, times_ns.tolist(), strict=False)]
    return Node(node_id, NodeKind.GROUP, lines, tasks, tooltip="\n".join(tooltip), time=time_ns)


def by_type(part: Part, tasks: Ints, options: DiagramOptions) -> Diagram:
    """For more kernels than a row can show. Going into a type leads to its longest kernel."""
    diagram = Diagram(_("Kernels by type, the most time first. No dependencies are recorded."), may_fold=False)
    diagram.note = _("by type")
    types, ids = _types_by_time(part, tasks)[0], part.traits.operator.ids[tasks]
    room = options.room("types", _MOST_TYPES)
    for number in types[:room].tolist():
        alike = tasks[ids == number]
        longest = Viewpoint(Level.TASK, int(alike[part.tasks.busy_ns[alike].argmax()]))
        diagram.add(replace(set_node(part, ("type", number), "", alike), inside=longest))
    if len(types) > room:
        diagram.add(more_node("types", len(types) - room, tasks[np.isin(ids, types[room:])]))
    return diagram


def _types_by_time(part: Part, tasks: Ints) -> tuple[Ints, Ints]:
    types, place = np.unique(part.traits.operator.ids[tasks], return_inverse=True)
    times_ns = sum_by(place, part.tasks.busy_ns[tasks], len(types))
    order = np.argsort(-times_ns, kind="stable")
    return types[order], times_ns[order]


def _short(name: str) -> str:
    return short_forms(name)[1].removesuffix("_kernel").rstrip("_") or _("unnamed")
