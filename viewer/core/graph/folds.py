"""Folds a diagram's siblings, and then its small steps, into nodes that can be opened."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Generator, Hashable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from viewer.core import units
from viewer.core.graph.diagram import Diagram, Edge, EdgeKind, Node, NodeKind
from viewer.core.graph.layers import layer_numbers
from viewer.core.graph.merging import MergedGraph, NodeSet, places_in, set_of
from viewer.core.graph.nodes import MOST_PAIRS_KEPT, count_and_time
from viewer.core.messages import _, ngettext
from viewer.core.progress import checkpoint

FOLD_PREFIX = "fold "
_SMALL_SHARE = 0.05
"""Of the time in the diagram. A larger node is never folded into one of another name."""
_TINY_SHARE = 0.005
"""Up to this, nodes may be folded under no name at all."""
_LIKE_TIMES = 4
"""Of siblings in order of time, each takes at most so many times as long as the one before."""
_FEWEST_NODES_LEFT = 2
_MOST_NAMES_LISTED = 8
_NUMBERING = re.compile(r"[\s_#.-]*\d+(?:[:_.]\d+)*$")
_LAST_WORD = re.compile(r"[_. ][^\W\d_]+$")


@dataclass(frozen=True)
class Fold:
    nodes: NodeSet
    name: str = ""
    """What siblings share. A fold of small steps has none."""
    host: Fold | None = None
    """The one that took in small steps, and whose name still goes for all. Every arrow is true of it."""

    @property
    def id(self) -> str:
        return f"{FOLD_PREFIX}{self.nodes:x}"


class FoldPlan:
    """The folds that a diagram allows, in the order in which they are worth making."""

    def __init__(self, diagram: Diagram, faulty: Collection[Hashable]) -> None:
        self._diagram, self._nodes = diagram, list(diagram.nodes.values())
        place_of = {node.id: place for place, node in enumerate(self._nodes)}
        self._edges = [(place_of[source], place_of[target]) for source, target in diagram.edges]
        self._layer = layer_numbers(list(diagram.nodes), list(diagram.edges))
        self._frame = {node: title for title, nodes in diagram.frames.items() for node in nodes}
        self._faulty = set_of(place_of[node] for node in faulty)
        self._total = sum(node.time for node in self._nodes)
        inferred = (ends for ends, edge in diagram.edges.items() if edge.kind is EdgeKind.INFERRED)
        pinned = {*diagram.focus, *(end for ends in inferred for end in ends if not diagram.is_of_the_model)}
        kinds = (NodeKind.TASK, NodeKind.HUB, NodeKind.GROUP, NodeKind.OPERATOR, NodeKind.STUB)
        self._foldable = [place_of[node.id] for node in self._nodes if node.kind in kinds and node.id not in pinned]

        graph = MergedGraph(len(self._nodes), self._edges)
        self.siblings = list(self._sibling_folds(graph))
        self.folds = self.siblings + list(self._small_step_folds(graph))

    def folded(self, count: int, expanded: Collection[str]) -> Diagram:
        """The diagram with the first so many folds, less those that were opened, and any that relied on those."""
        folds = self.folds[:count]
        opened = [fold for fold in folds if fold.id in expanded]
        graph, made = MergedGraph(len(self._nodes), self._edges), {}
        for fold in folds:
            is_open = any(not fold.nodes & ~other.nodes and fold.name == other.name for other in opened)
            if not is_open and graph.merge(fold.nodes):
                made[fold.nodes] = fold

        diagram = replace(self._diagram, nodes={}, edges={}, opened={})
        id_of: dict[Hashable, Hashable] = {}
        for nodes in sorted(graph.sets, key=lambda nodes: nodes & -nodes):
            members = self._members(nodes)
            node = self._node_for(made[nodes]) if nodes in made else members[0]
            diagram.add(node)
            id_of |= {member.id: node.id for member in members}
        for edge in self._diagram.edges.values():
            source, target = id_of[edge.source], id_of[edge.target]
            if source != target or edge.source == edge.target:
                moved = replace(edge, source=source, target=target)
                diagram.add_edge(
                    _joined(diagram.edges[source, target], moved) if (source, target) in diagram.edges else moved
                )
        diagram.frames = {title: [id_of[node] for node in nodes] for title, nodes in diagram.frames.items()}
        diagram.opened = {fold.id: id_of[_largest(self._members(fold.nodes)).id] for fold in opened}
        return diagram

    def _members(self, nodes: NodeSet) -> list[Node]:
        return [self._nodes[place] for place in places_in(nodes)]

    def _sibling_folds(self, graph: MergedGraph) -> Iterator[Fold]:
        """Nodes side by side that differ only in a number, and then small ones that end in the same word."""
        by_stem = self._alike(
            self._foldable, lambda node: _stem(node) and (_stem(node), self._layer[node.id], len(node.tasks))
        )
        for places in (places for alike in by_stem for places in self._of_like_time(alike)):
            if (yield from self._fold_siblings(graph, places, _shared_name)):
                continue
            # Those with the very same neighbours can always be folded.
            for twins in self._alike(places, lambda node: self._neighbours_of(graph, node)):
                yield from self._fold_siblings(graph, twins, _shared_name)
        alone = set(graph.sets)
        small = [place for place in self._foldable if 1 << place in alone and self._is_small_group(place)]
        for places in self._alike(small, _last_word):
            if all(graph.are_unordered(1 << one, 1 << other) for one in places for other in places if one < other):
                yield from self._fold_siblings(graph, places, lambda members: f"*{_last_word(members[0])}")

    def _fold_siblings(
        self, graph: MergedGraph, places: list[int], name_of: Callable[[Sequence[Node]], str]
    ) -> Generator[Fold, None, bool]:
        nodes = set_of(places)
        if len(graph.sets) - len(places) + 1 < _FEWEST_NODES_LEFT or not graph.merge(nodes):
            return False
        yield Fold(nodes, name_of(self._members(nodes)))
        return True

    def _neighbours_of(self, graph: MergedGraph, node: Node) -> Hashable:
        return frozenset(graph.neighbours(1 << self._nodes.index(node))) or None

    def _alike(self, places: list[int], trait: Callable[[Node], Hashable]) -> list[list[int]]:
        """Each set of several that share a trait, from left to right. Nodes with findings keep to themselves."""
        alike: dict[Hashable, list[int]] = {}
        for place in sorted(places, key=lambda place: self._layer[self._nodes[place].id]):
            node = self._nodes[place]
            if shared := trait(node):
                key = shared, node.kind, self._frame.get(node.id), self._faulty >> place & 1
                alike.setdefault(key, []).append(place)
        return [places for places in alike.values() if len(places) > 1]

    def _of_like_time(self, places: list[int]) -> list[list[int]]:
        """A node that took far longer than its namesakes is what the user is looking for, and must not be hidden."""
        runs: list[list[int]] = []
        for place in sorted(places, key=lambda place: self._nodes[place].time):
            if not runs or self._nodes[place].time > _LIKE_TIMES * self._nodes[runs[-1][-1]].time:
                runs.append([])
            runs[-1].append(place)
        return [run for run in runs if len(run) > 1]

    def _is_small_group(self, place: int) -> bool:
        return self._nodes[place].kind is NodeKind.GROUP and self._nodes[place].time < _SMALL_SHARE * self._total

    def _small_step_folds(self, graph: MergedGraph) -> Iterator[Fold]:
        """The smallest group joins its smallest neighbour, again and again. Findings and a graph's tasks stay."""
        kinds = (NodeKind.GROUP, NodeKind.TASK) if self._diagram.is_of_the_model else (NodeKind.GROUP,)
        groups = set_of(place for place in self._foldable if self._nodes[place].kind in kinds) & ~self._faulty
        time = {nodes: sum(node.time for node in self._members(nodes)) for nodes in graph.sets if not nodes & ~groups}
        hosts: dict[NodeSet, Fold | None] = {fold.nodes: fold for fold in (*map(Fold, time), *self.siblings)}

        def candidates() -> Iterator[tuple[NodeSet, NodeSet, Fold | None]]:
            for small in sorted(
                (nodes for nodes in time if time[nodes] < _SMALL_SHARE * self._total), key=time.__getitem__
            ):
                near = sorted(time.keys() & graph.neighbours(small), key=time.__getitem__)
                for other in near:
                    if hosts[other] and time[other] >= time[small] and graph.stands_for(other, small):
                        yield small, other, hosts[other]
                for other in (*near, *sorted(time.keys() - {small, *near}, key=time.__getitem__)):
                    is_tiny = time[small] + time[other] < _TINY_SHARE * self._total
                    if is_tiny and self._frame_of(small) == self._frame_of(other):
                        yield small, other, None

        while len(graph.sets) > _FEWEST_NODES_LEFT:
            checkpoint()
            merged = next((found for found in candidates() if graph.merge(found[0] | found[1])), None)
            if merged is None:
                return
            small, other, host = merged
            time[small | other], hosts[small | other] = time.pop(small) + time.pop(other), host
            yield Fold(small | other, host=host)

    def _frame_of(self, nodes: NodeSet) -> str | None:
        return self._frame.get(self._nodes[next(places_in(nodes))].id)

    def _node_for(self, fold: Fold) -> Node:
        members = self._members(fold.nodes)
        if members[0].kind is NodeKind.STUB:
            return replace(_fold_node(fold.id, f"{fold.name} ×{len(members):,}", "", members), kind=NodeKind.STUB)
        if fold.name:
            return _fold_node(fold.id, fold.name, f"×{len(members):,}", members)
        if fold.host is None:
            return _fold_node(fold.id, _("small operators"), f"×{len(members):,}", members)
        named = self._members(fold.host.nodes)
        count = len(members) - len(named)
        others = ngettext("+{count:,} other", "+{count:,} others", count).format(count=count)
        node = _fold_node(fold.id, fold.host.name or named[0].lines[0], others, members)
        # The time under a name is that name's own, as in the table. The tooltip has the whole.
        return replace(node, lines=tuple(filter(None, (node.lines[0], _time_of(named), others))))


def _stem(node: Node) -> str:
    return _NUMBERING.sub("", node.lines[0][:300])


def _last_word(node: Node) -> str:
    word = _LAST_WORD.search(node.lines[0][-300:])
    return word[0] if word else ""


def _shared_name(members: Sequence[Node]) -> str:
    """Such as `qk_norm` for `qk_norm_0` and `qk_norm_1`, or `leaf*` for `leaf0` and `leaf1`."""
    names, stem = {member.lines[0] for member in members}, _stem(members[0])
    if len(names) == 1:
        return names.pop()
    return f"{stem}*" if any(name[len(stem) :].isdigit() for name in names) else stem


def _largest(members: Sequence[Node]) -> Node:
    return max(members, key=lambda member: member.time)


def _time_of(members: Sequence[Node]) -> str:
    time = sum(member.time for member in members)
    return units.duration(time) if time else ""


def _fold_node(fold_id: str, name: str, count: str, members: Sequence[Node]) -> Node:
    time = sum(member.time for member in members)
    tasks = np.sort(np.concatenate([member.tasks for member in members]))
    lines = name, count, _time_of(members)
    names = list(dict.fromkeys(member.lines[0] for member in sorted(members, key=lambda member: -member.time)))
    contents = _(units.listed(names[:_MOST_NAMES_LISTED], len(names)))
    tooltip = "\n".join([contents, count_and_time(len(tasks), time) if len(tasks) else " · ".join(lines[1:])])
    return Node(
        fold_id,
        NodeKind.FOLD,
        tuple(filter(None, lines)),
        tasks,
        tooltip=tooltip,
        time=time,
        members=tuple(members),
    )


def _joined(one: Edge, other: Edge) -> Edge:
    """One arrow for two between the same nodes."""
    kind = EdgeKind.RECORDED if EdgeKind.RECORDED in (one.kind, other.kind) else one.kind
    pairs, count = (one.pairs + other.pairs)[:MOST_PAIRS_KEPT], one.count + other.count
    return Edge(one.source, one.target, kind, pairs=pairs, count=count, tooltip=one.tooltip)
