"""Many tasks as few nodes: by root, by root instance, or by type."""

from collections.abc import Callable

import numpy as np

from viewer.core.graph.diagram import Diagram, DiagramOptions, Level, Viewpoint
from viewer.core.graph.layers import layer_numbers
from viewer.core.graph.nodes import add_bundles, add_tasks, group_node, more_node
from viewer.core.messages import _, ngettext
from viewer.core.model.arrays import NONE, Ints, distinct, groups, mask_of, no_rows, pair_keys
from viewer.core.model.part import Part

MOST_TASKS = 48
MOST_GROUPS = 64
_MOST_OF_A_TYPE, _LONGEST_SHOWN = 96, 2
_MORE = "more"


def has_instances(part: Part) -> bool:
    return part.calls is not None and not part.calls.is_static and len(part.calls.instance_offsets) > 2


def is_folded_by_type(part: Part) -> bool:
    """Whether that is how the whole run is shown, even unasked."""
    return part.edges is not None and not has_instances(part) and len(part.tasks) > MOST_TASKS


def instance_title(part: Part, instance: int) -> str:
    assert part.calls is not None
    first = int(part.calls.instance_offsets[instance])
    batch = f"{part.tasks.batch[first]}:" if part.tasks.batch[-1] else ""
    return f"{part.calls.root_name[first]} #{batch}{part.tasks.ident[first] >> part.calls.op_bits}"


def whole_run(part: Part, options: DiagramOptions) -> Diagram:
    everything = np.arange(len(part.tasks))
    if options.by_type or not has_instances(part) or part.calls is None:
        return of_tasks(part, everything, options)
    roots = part.calls.root_name
    if len(part.calls.instance_offsets) - 1 <= MOST_GROUPS or len(roots.values) == 1:
        return by_instance(part, everything, options)
    diagram = _folded(part, everything, roots.ids, Level.ROOT, roots.values.__getitem__, options)
    diagram.caption = _("The run's roots, each with all its instances.")
    _explain_loops(diagram)
    return diagram


def by_instance(part: Part, tasks: Ints, options: DiagramOptions) -> Diagram:
    assert part.calls is not None
    diagram = _folded(part, tasks, part.calls.instance, Level.INSTANCE, lambda i: instance_title(part, i), options)
    diagram.caption = _("Root instances, each with all its tasks.")
    return diagram


def of_tasks(part: Part, tasks: Ints, options: DiagramOptions) -> Diagram:
    """The tasks themselves if they are few enough to read, and otherwise their types."""
    if len(tasks) <= MOST_TASKS and not options.by_type:
        return listed(part, tasks, options)
    types = part.tasks.op_type
    diagram = _folded(part, tasks, types.ids, Level.TYPE, types.values.__getitem__, options)
    diagram.caption = ngettext(
        "{count:,} task, folded by type.",
        "{count:,} tasks, folded by type.",
        len(tasks),
    ).format(count=len(tasks))
    _explain_loops(diagram)
    return diagram


def _explain_loops(diagram: Diagram) -> None:
    """Groups that take turns form a loop, although their tasks need not."""
    layer = layer_numbers(list(diagram.nodes), list(diagram.edges))
    if any(layer[source] > layer[target] for source, target in diagram.edges):
        diagram.caption = _("These take turns: an arrow that runs back leads to their next tasks.")
        diagram.needs_caption = True


def listed(part: Part, tasks: Ints, options: DiagramOptions, most: int = MOST_TASKS) -> Diagram:
    if options.hide_hubs:
        tasks = tasks[~part.tasks.is_hub[tasks]]
    diagram, room = Diagram(), options.room(_MORE, most)
    add_tasks(diagram, part, tasks[:room].tolist(), options.hide_hubs)
    if len(tasks) > room:
        diagram.add(more_node(_MORE, len(tasks) - room, tasks[room:]))
    return diagram


def of_one_type(part: Part, tasks: Ints, options: DiagramOptions) -> Diagram:
    """The tasks that took longest come first. A few of them stay in view when the rest are folded."""
    longest_first = tasks[np.argsort(-part.tasks.busy_ns[tasks], kind="stable")]
    diagram = listed(part, longest_first, options, _MOST_OF_A_TYPE)
    diagram.focus = tuple(node for node in diagram.nodes if node != _MORE)[:_LONGEST_SHOWN]
    return diagram


def _folded(
    part: Part, tasks: Ints, group_of_task: Ints, level: Level, title: Callable[[int], str], options: DiagramOptions
) -> Diagram:
    """A node per group, in order of first task, with the edges between two groups bundled into one."""
    source, target = _edges_among(part, tasks, options.hide_hubs and level is Level.TYPE)
    if options.hide_hubs and level is Level.TYPE:
        tasks = tasks[~part.tasks.is_hub[tasks]]
    numbers, firsts = np.unique(group_of_task[tasks], return_index=True)
    shown = numbers[np.argsort(firsts)][: options.room(_MORE, MOST_GROUPS)]
    slot_of_group = np.full(int(group_of_task.max(initial=0)) + 1, NONE)
    slot_of_group[shown] = np.arange(len(shown))
    slot = slot_of_group[group_of_task]

    diagram, visible = Diagram(), tasks[slot[tasks] >= 0]
    for place, members in groups(slot[visible]):
        diagram.add(group_node(part, title(int(shown[place])), visible[members], Viewpoint(level, int(shown[place]))))
    ids = list(diagram.nodes)
    if len(shown) < len(numbers):
        diagram.add(more_node(_MORE, len(numbers) - len(shown), tasks[slot[tasks] < 0]))

    between = (slot[source] >= 0) & (slot[target] >= 0) & (slot[source] != slot[target])
    add_bundles(diagram, part, ids, slot, source[between], target[between])
    return diagram


def _edges_among(part: Part, tasks: Ints, bypass_hubs: bool) -> tuple[Ints, Ints]:
    assert part.edges is not None
    is_hub, successors = part.tasks.is_hub, part.edges.successors
    lists = successors.take(tasks)
    source, target = tasks[lists.owners], lists.values
    if bypass_hubs:
        # Tasks of one type fold into one node, so one of them may stand for all that lead into a hub.
        stand_in = np.zeros(len(part.tasks.op_type.values), np.int64)
        stand_in[part.tasks.op_type.ids[tasks]] = tasks
        source, target = source[~is_hub[source]], target[~is_hub[source]]
        passed = no_rows()
        while is_hub[target].any():
            into = is_hub[target]
            fresh = np.setdiff1d(
                distinct(pair_keys(stand_in[part.tasks.op_type.ids[source[into]]], target[into])), passed
            )
            passed, beyond = np.append(passed, fresh), successors.take(fresh & 0xFFFFFFFF)
            source, target = (
                np.append(source[~into], fresh[beyond.owners] >> 32),
                np.append(target[~into], beyond.values),
            )
    inside = mask_of(tasks, len(is_hub))[target]
    return source[inside], target[inside]
