"""Folds a profile's tasks into a row of phases, stacks, modules or kernels."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from viewer.core import units
from viewer.core.analysis.analyses import Analyses
from viewer.core.analysis.structure.labels import Phase, Tier
from viewer.core.analysis.structure.naming import groups_at
from viewer.core.analysis.structure.peers import stack_of
from viewer.core.analysis.structure.titles import group_title, peers_title
from viewer.core.analysis.structure.tree import Structure
from viewer.core.graph.diagram import Diagram, DiagramOptions, EdgeKind, Node, NodeKind
from viewer.core.graph.groups import median_of, viewpoint_in
from viewer.core.graph.kernels import MOST_IN_A_ROW, by_type, kernel_node, set_node
from viewer.core.graph.nodes import more_node
from viewer.core.messages import N_, _
from viewer.core.model.arrays import NONE, Flags, Ints, distinct, gather, groups, largest, run_starts, sum_by
from viewer.core.model.tasks import Role

_CAPTION = N_("The model as it ran. Arrows are only the order in time, as no dependencies are recorded.")
_LEAST_SHARE = 0.04
"""Of a step's kernel time, for what runs outside the layers of a phase to have a node of its own."""
_NEARLY_ALL, _ALL_BUT_NOTHING = 0.9, 0.98
_MOST_TURNS = 24
"""Past this, groups that take turns are drawn once each."""


class ModelFolder:
    """Folds tasks into a row of nodes. Every array of tasks here is in time order."""

    def __init__(self, analyses: Analyses, structure: Structure, options: DiagramOptions) -> None:
        self._analyses, self._structure, self._options = analyses, structure, options
        self._part, self._tasks, self._labels = analyses.part, analyses.part.tasks, structure.labels

    def fold(self, tasks: Ints, depth: int, focus: int | None = None, *, among_all_peers: bool = False) -> Diagram:
        """`depth` groups lie around all of the tasks."""
        tasks = self._in_time_order(tasks)
        is_above_layers = self._structure.tier[self._below(tasks, depth)].min(initial=Tier.MODULE) <= Tier.LAYER
        has_phases = len(distinct(self._labels.phase[tasks][self._labels.phase[tasks] >= 0])) > 1
        if is_above_layers and (has_phases or (self._labels.layer[tasks] >= 0).any()):
            diagram = self._stacks(tasks, among_all_peers)
        else:
            diagram = self._row(tasks, depth, focus)
        for opened in self._options.expanded:  # a set of kernels that is no group is gone into by opening it
            if (node := diagram.nodes.get(opened)) and node.members:
                diagram = self._opened(node, depth)
        return diagram

    def _in_time_order(self, tasks: Ints) -> Ints:
        return tasks[np.argsort(self._tasks.start_ns[tasks], kind="stable")]

    def _below(self, tasks: Ints, depth: int) -> Ints:
        children = groups_at(self._structure, tasks, depth + 1)
        return distinct(children[children >= 0])

    def _opened(self, node: Node, depth: int) -> Diagram:
        """Of several microbatches, it shows the first."""
        phases, passes = self._labels.phase[node.tasks], self._labels.microbatch[node.tasks]
        if node.kind is NodeKind.STUB or (phases != phases[0]).any():
            diagram = by_type(self._part, node.tasks, self._options)
        else:
            diagram = self._row(node.tasks[passes == passes[0]], depth, None)
        diagram.note = " ".join(node.lines[:-1] or node.lines)
        if node.kind is not NodeKind.STUB and (count := len(distinct(passes))) > 1:
            diagram.note = _("{title}, one of {count:,}").format(title=diagram.note, count=count)
        return diagram

    def _stacks(self, tasks: Ints, among_all_peers: bool) -> Diagram:
        """Phase after phase, with its microbatches added up. Collectives and odds and ends stand apart."""
        labels, diagram = self._labels, Diagram(_(_CAPTION), may_fold=False)
        phases, is_in_layer = labels.phase[tasks], labels.layer[tasks] >= 0
        is_in_module = gather(self._structure.tier, self._structure.innermost[tasks], NONE) == Tier.MODULE
        is_in_a_card = is_in_layer | is_in_module | ((phases >= 0) & ~np.isin(phases, phases[is_in_layer]))
        is_aside = ~is_in_a_card & np.isin(self._tasks.role[tasks], (Role.COMMUNICATION, Role.WAIT))
        kernels = tasks[~is_aside]
        in_turn = sorted((rows for _phase, rows in groups(labels.phase[kernels] + 1)), key=lambda rows: rows[0])
        nodes = [node for rows in in_turn for node in self._sections(kernels[rows], len(in_turn) > 1, among_all_peers)]
        least_ns = _LEAST_SHARE * sum(node.time for node in nodes) * (len(in_turn) > 1)
        row = [node for node in nodes if node.phase is not None and (len(node.groups) or node.time >= least_ns)]
        _add_row(diagram, row)

        (whole_ns, exposed_ns), shown = self._times_of(tasks), [self._times_of(node.tasks) for node in row]
        exposed_ns = max(0, exposed_ns - sum(ns for _all, ns in shown)) if is_aside.any() else 0
        if is_aside.any():
            diagram.add(self._aside(tasks[is_aside], _("Communication"), exposed_ns))
        if rest := [node.tasks for node in nodes if node not in row]:
            rest_ns = max(0, whole_ns - exposed_ns - sum(node.time for node in row))
            diagram.add(self._aside(self._in_time_order(np.concatenate(rest)), _("Other and idle"), rest_ns))
        return diagram

    def _aside(self, tasks: Ints, title: str, time_ns: int) -> Node:
        """A pill. As a card, a long wait for another rank would dwarf the model."""
        return replace(self._loose_node(tasks, title), kind=NodeKind.STUB, lines=(title, units.duration(time_ns)))

    def _times_of(self, tasks: Ints) -> tuple[int, int]:
        """Their time and their exposed communication. Whole groups count as in the structure table, idle and all."""
        structure, times = self._structure, self._analyses.group_times
        assert times is not None
        chain = [structure.innermost[tasks]]
        while (chain[-1] >= 0).any():
            chain.append(gather(structure.parent, chain[-1], NONE))
        around, counts = np.unique(chain, return_counts=True)
        whole = around[(around >= 0) & (counts == times.task_count[around])]
        outermost, loose = whole[~np.isin(structure.parent[whole], whole)], tasks[~np.isin(chain[0], whole)]
        time_ns = times.time_ns[outermost].sum() + self._tasks.busy_ns[loose].sum()
        collectives = loose[self._tasks.role[loose] == Role.COMMUNICATION]
        return int(time_ns), int(times.communication_ns[outermost].sum() + self._tasks.busy_ns[collectives].sum())

    def _set_node(self, node_id: Hashable, title: str, tasks: Ints) -> Node:
        return set_node(self._part, node_id, title, tasks, self._times_of(tasks)[0])

    def _sections(self, tasks: Ints, names_phase: bool, among_all_peers: bool) -> Iterator[Node]:
        """One phase's stacks, and what runs before, between and after their layers."""
        layers, phase = self._labels.layer[tasks], int(self._labels.phase[tasks[0]])
        outside = layers < 0
        if outside.all():
            yield replace(self._phase_node(tasks), phase=phase) if phase >= 0 else self._loose_node(tasks)
            return
        begun, to_come = np.zeros((2, len(tasks)), np.bool_)
        for _pass, rows in groups(self._labels.microbatch[tasks]):
            begun[rows] = np.logical_or.accumulate(~outside[rows])
            to_come[rows] = np.logical_or.accumulate(~outside[rows][::-1])[::-1]
        title = Phase(phase).label if names_phase and phase >= 0 else ""

        def around(is_there: Flags, where: str) -> Iterator[Node]:
            if is_there.any():
                time_ns, exposed_ns = self._times_of(tasks[is_there])
                chief = _("Communication") if 2 * exposed_ns > time_ns else self._chief_modules(tasks[is_there])
                where = chief or where
                node = replace(self._loose_node(tasks[is_there], where), phase=phase)
                yield replace(node, lines=(where, title.lower(), node.lines[-1])) if title else node

        yield from around(outside & ~begun, _("before layers"))
        for _stack, rows in sorted(groups(stack_of(self._structure, layers[~outside])), key=lambda stack: stack[1][0]):
            yield replace(self._stack_node(tasks[~outside][rows], title, among_all_peers), phase=phase)
        yield from around(outside & begun & to_come, _("between layers"))
        yield from around(outside & begun & ~to_come, _("after layers"))

    def _chief_modules(self, tasks: Ints) -> str:
        """The one or two outermost modules that have nearly all of the time, if any do."""
        modules = self._labels.module.take(tasks).compact().map(lambda path: path.partition("/")[0])
        times_ns = sum_by(modules.ids, self._tasks.busy_ns[tasks], len(modules.values))
        longest = [number for number in np.argsort(-times_ns)[:2].tolist() if modules.values[number]]
        for count in range(1, len(longest) + 1):
            if times_ns[longest[:count]].sum() >= _NEARLY_ALL * times_ns.sum():
                in_turn = sorted(longest[:count], key=lambda number: int((modules.ids == number).argmax()))
                return ", ".join(modules.values[number] for number in in_turn)
        return ""

    def _groups_of(self, tasks: Ints, tier: Tier) -> Ints:
        structure, found = self._structure, distinct(self._structure.innermost[tasks])
        while (is_deeper := structure.tier[found] > tier).any():
            found = distinct(np.where(is_deeper, structure.parent[found], found))
        return found

    def _stack_node(self, tasks: Ints, title: str, among_all_peers: bool) -> Node:
        assert self._analyses.peers is not None
        layers, count = self._groups_of(tasks, Tier.LAYER), len(distinct(self._labels.layer[tasks]))
        typical = median_of(self._analyses, self._analyses.peers.of_group(layers[0]) if among_all_peers else layers)
        title = _("{phase} layers").format(phase=title) if title else peers_title(self._structure, typical)
        return self._group_node(f"{title} ×{count:,}", tasks, layers, typical)

    def _phase_node(self, tasks: Ints) -> Node:
        passes = self._groups_of(tasks, Tier.PHASE)
        typical = median_of(self._analyses, passes)
        return self._group_node(peers_title(self._structure, typical), tasks, passes, typical)

    def _group_node(self, title: str, tasks: Ints, held: Ints, typical: int) -> Node:
        inside = viewpoint_in(self._structure, typical)
        return replace(self._set_node(inside, title, tasks), inside=inside, groups=held)

    def _loose_node(self, tasks: Ints, title: str = "") -> Node:
        """Kernels that are no group. Without a title, they go by the type that took longest."""
        if len(tasks) == 1 and not title:
            return kernel_node(self._part, int(tasks[0]))
        node = self._set_node(f"kernels from {self._tasks.key(int(tasks[0]))} ({len(tasks)})", title, tasks)
        longest = tasks[largest(self._tasks.busy_ns[tasks], MOST_IN_A_ROW)].tolist()
        return replace(node, members=tuple(kernel_node(self._part, task) for task in longest))

    def _row(self, tasks: Ints, depth: int, focus: int | None) -> Diagram:
        """The groups and the kernels one level down. A group that is nearly all of them gives way to its own."""
        children, busy_ns = groups_at(self._structure, tasks, depth + 1), self._tasks.busy_ns[tasks] + 1
        while True:
            found, place = np.unique(children, return_inverse=True)
            shares = np.bincount(place, busy_ns) / busy_ns.sum()
            if (chief := int(found[shares.argmax()])) == NONE or shares.max() < _ALL_BUT_NOTHING:
                break
            is_inside, depth = children == chief, len(self._structure.trail(chief))
            children[is_inside] = groups_at(self._structure, tasks[is_inside], depth + 1)
        is_drawn = (children >= 0) | (self._tasks.role[tasks] != Role.WAIT) | (tasks == focus)
        if is_drawn.any():
            tasks, children = tasks[is_drawn], children[is_drawn]
        if (children >= 0).any():
            pieces = self._pieces(tasks, children, focus)
            children[tasks == focus] = NONE
        elif len(tasks) > MOST_IN_A_ROW and focus is None:
            return replace(by_type(self._part, tasks, self._options), note="")
        else:
            pieces = np.arange(len(tasks))

        diagram = Diagram(_(_CAPTION), focus=() if focus is None else (focus,))
        middle = 0 if focus is None else int(pieces[tasks == focus][0])
        first = max(0, middle - self._options.room("earlier", MOST_IN_A_ROW // 2))
        stop = max(middle, MOST_IN_A_ROW // 2) + self._options.room("later", MOST_IN_A_ROW // 2)
        shown = np.flatnonzero((pieces >= first) & (pieces < stop))
        nodes = [self._piece_node(tasks[shown[rows]], children[shown[rows[0]]]) for _, rows in groups(pieces[shown])]
        earlier = [more_node("earlier", first, tasks[pieces < first])] if first else []
        later = [more_node("later", left, tasks[pieces >= stop])] if (left := int(pieces.max()) + 1 - stop) > 0 else []
        _add_row(diagram, [*earlier, *nodes, *later])
        return diagram

    def _pieces(self, tasks: Ints, children: Ints, focus: int | None) -> Ints:
        """Each task's node, numbered in time order. A group has one for each time that it computes."""
        keys = np.where(tasks == focus, NONE - 1, children)
        computes = self._tasks.role[tasks] == Role.COMPUTE
        turns = np.zeros(len(tasks), np.int64)
        turns[computes] = np.cumsum(run_starts(keys[computes]))
        if turns.max() > _MOST_TURNS:
            turns[:] = 0
        for _key, rows in groups(keys - keys.min()):  # what runs beside the kernels joins its group's latest turn
            latest = np.maximum.accumulate(turns[rows])
            turns[rows] = np.where(latest, latest, latest[latest > 0].min(initial=_MOST_TURNS + 1))
        _keys, firsts, piece = np.unique(keys * (_MOST_TURNS + 2) + turns, return_index=True, return_inverse=True)
        numbers: Ints = np.argsort(np.argsort(firsts))[piece]
        return numbers

    def _piece_node(self, tasks: Ints, group: int) -> Node:
        if group == NONE:
            return self._loose_node(tasks)
        node = self._group_node(group_title(self._structure, group), tasks, np.array([group]), group)
        is_first_turn = self._structure.first_task[group] in tasks
        return node if is_first_turn else replace(node, id=(node.id, int(tasks[0])))


def _add_row(diagram: Diagram, nodes: Sequence[Node]) -> None:
    for node in nodes:
        diagram.add(node)
    for one, other in pairwise(nodes):
        diagram.connect(one.id, other.id, EdgeKind.INFERRED)
