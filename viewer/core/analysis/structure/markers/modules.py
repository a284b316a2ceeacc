"""The tree of a model's modules, from the ranges of their calls."""

from __future__ import annotations

import re
from collections import defaultdict
from dataclasses import dataclass, field

import numpy as np

from viewer.core.analysis.structure.markers.autograd import Autograd
from viewer.core.analysis.structure.markers.ranges import Marks, Ranges
from viewer.core.model.arrays import NONE, Flags, Ints, gather, number_rows, pair_keys, turns
from viewer.core.model.columns import Text
from viewer.core.model.marker_names import MarkerNames
from viewer.core.progress import checkpoint

MAX_DEPTH = 64
"""Modules that are nested deeper count as the one around them."""


@dataclass(eq=False)
class ModuleNode:
    """A module at one place in the tree. One that several others call has a node under each."""

    number: int
    name: str
    kind: str
    """Its name without what numbers it, which is usually its class."""
    parent: ModuleNode | None
    children: list[ModuleNode] = field(default_factory=list)
    """In the order of a forward pass."""
    calls: int = 0
    tasks: int = 0
    """How many its calls launch, with those of the modules in it."""
    height: int = 0
    """How many levels of modules it holds."""


class ModuleTree:
    """A model's modules. The nodes are numbered as they are added, so each comes after its parent."""

    def __init__(self, names: MarkerNames) -> None:
        self.names, self.root = names, ModuleNode(NONE, "", "", None)
        self.nodes: list[ModuleNode] = []
        self._by_name: dict[tuple[int, str], ModuleNode] = {}
        self._module_number = re.compile(names.module_number)

    def child(self, parent: int, name: str) -> ModuleNode:
        """It is added if it is new. The parent of the outermost modules is NONE."""
        if (parent, name) not in self._by_name:
            above = self.nodes[parent] if parent >= 0 else self.root
            node = ModuleNode(len(self.nodes), name, self._module_number.sub("", name), above)
            self._by_name[parent, name] = node
            self.nodes.append(node)
            above.children.append(node)
        return self._by_name[parent, name]

    def measure(self, module: Ints) -> None:
        """Fill in the nodes' tasks and heights, given the innermost node of each task."""
        counts = np.bincount(module + 1, minlength=len(self.nodes) + 1)[1:].tolist()
        for node in [*reversed(self.nodes), self.root]:
            node.tasks = sum(child.tasks for child in node.children) + (counts[node.number] if node.parent else 0)
            node.height = max((child.height + 1 for child in node.children), default=0)


@dataclass(frozen=True, eq=False)
class ModuleCalls:
    """The ranges in which modules were called, and the tasks that they launched."""

    ranges: Ranges
    node: Ints
    """By call: its module's number in the tree."""
    is_recomputed: Flags
    """By call: autograd made it, to get back what the forward pass did not keep."""
    around_task: Ints
    """By task: the innermost call around its launch, or NONE."""

    @staticmethod
    def of(marks: Marks, autograd: Autograd, tree: ModuleTree) -> ModuleCalls:
        runtime = marks.calls.runtime
        ranges = marks.ranges(runtime.module) or marks.ranges(runtime.markers.layer_range)
        in_node = autograd.nodes.around(ranges.rows)
        # A module that calls backward itself is not the parent of what autograd runs again.
        parent = np.where(gather(in_node, ranges.parent, NONE) == in_node, ranges.parent, NONE)
        name, node = _instance_names(ranges, parent, runtime.module, tree.names), np.full(len(ranges), NONE)
        _add_calls(tree, ranges, name, parent, in_node < 0, node)
        if (in_node >= 0).any():
            _find_again(tree, name, np.flatnonzero((in_node >= 0) & (parent < 0)), node)
            _add_calls(tree, ranges, name, parent, in_node >= 0, node)
        for module, calls in zip(tree.nodes, np.bincount(node, minlength=len(tree.nodes)).tolist(), strict=True):
            module.calls = calls
        return ModuleCalls(ranges, node, in_node >= 0, ranges.around(marks.origin))

    def holds_directly(self, autograd: Autograd) -> Flags:
        """Which tasks a module launched itself, and not through a backward pass that it began."""
        return gather(self.ranges.rows, self.around_task, NONE) > gather(autograd.nodes.rows, autograd.node, NONE)


def _instance_names(ranges: Ranges, parent: Ints, prefix: str, names: MarkerNames) -> Text:
    """Where ranges give only a class, its calls within one parent are taken for its instances, and numbered."""
    name = ranges.name.map(lambda text: re.sub(prefix, "", text).replace("/", "|"))
    unnumbered = np.flatnonzero(~name.where(re.compile(names.module_number).search) & (parent >= 0))
    if not len(unnumbered):
        return name
    turn = turns(number_rows(pair_keys(parent[unnumbered], name.ids[unnumbered]))[0])
    instance, firsts = number_rows(pair_keys(name.ids[unnumbered], turn))
    numbered = Text.of(f"{name[unnumbered[first]]}_{turn[first]}" for first in firsts.tolist())
    return name.with_rows(np.isin(np.arange(len(name)), unnumbered), numbered.take(instance))


def _add_calls(tree: ModuleTree, ranges: Ranges, name: Text, parent: Ints, wanted: Flags, node: Ints) -> None:
    """Fill in `node` for the wanted calls that have none, a level at a time."""
    left, depth = np.flatnonzero(wanted & (node < 0)), 0
    while len(left):
        checkpoint()
        above = gather(node, parent[left], NONE)
        is_ready = (parent[left] < 0) | (above >= 0)
        level, above, left, depth = left[is_ready], above[is_ready], left[~is_ready], depth + 1
        if depth > MAX_DEPTH:
            node[level] = above
            continue
        place, firsts = number_rows(pair_keys(above + 1, name.ids[level]))
        numbers = np.empty(len(firsts), np.int64)
        for new in np.argsort(ranges.start_ns[level[firsts]], kind="stable").tolist():
            numbers[new] = tree.child(int(above[firsts[new]]), name[level[firsts[new]]]).number
        node[level] = numbers[place]


def _find_again(tree: ModuleTree, name: Text, calls: Ints, node: Ints) -> None:
    """Recomputation begins in the middle of the tree, at the one node with that name."""
    numbers = defaultdict(list)
    for module in tree.nodes:
        numbers[module.name].append(module.number)
    only = [numbers[text][0] if len(numbers[text]) == 1 else NONE for text in name.values]
    node[calls] = np.array(only)[name.ids[calls]]
