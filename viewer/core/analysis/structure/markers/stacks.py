"""Finds the stacks of layers in a tree of modules: the outermost siblings that repeat."""

import re
from collections import Counter
from functools import cache
from itertools import pairwise

from viewer.core.analysis.structure.markers.modules import ModuleNode, ModuleTree
from viewer.core.progress import checkpoint

Siblings = list[ModuleNode]
LayerStack = list[Siblings]
"""A layer is one module, or two where attention and feed-forward have no module around them."""

_FEWEST_TASKS_OF_A_LEAF = 3
_LEAST_SHARE_OF_A_PAIR = 0.25
"""Two modules of one class are common, as in two heads. They are layers only if they do much of the work."""


def stacks_in(tree: ModuleTree) -> list[LayerStack]:
    """The stacks of layers, in the order of a forward pass."""
    return _StackSearch(tree).stacks_below(tree.root)


def unwrapped(node: ModuleNode) -> ModuleNode:
    """The module inside wrappers, such as those that shard it or recompute it."""
    while len(node.children) == 1 and node.height > 1:
        node = node.children[0]
    return node


class _StackSearch:
    def __init__(self, tree: ModuleTree) -> None:
        self._names, self._all_tasks = tree.names, tree.root.tasks
        self._kind, self._members = cache(self._kind_of), cache(self._members_of)

    def stacks_below(self, node: ModuleNode) -> list[LayerStack]:
        checkpoint()
        members = self._members(node)
        runs = {run[0]: run for run in self._runs(members) if self._is_stack(run)}
        taken = {member for run in runs.values() for member in run}
        stacks = []
        for member in members:
            if member in runs:
                stacks += self._stacks_of(runs[member])
            elif member not in taken and member.children:
                stacks += self.stacks_below(member)
        return stacks

    def _stacks_of(self, run: Siblings) -> list[LayerStack]:
        """A run is a stack, unless its members hold the real ones: as stages of one, or as models of their own."""
        inner = [self._main_run(member, may_be_shallow=len(run) == 2) for member in run]
        if not all(inner):
            return [self._layers(run)]
        if len(run) > 2 and all(map(self._is_stage, run, inner)):
            return [self._layers([layer for own in inner for layer in own])]
        return [stack for member in run for stack in self.stacks_below(member)]

    def _is_stage(self, node: ModuleNode, layers: Siblings) -> bool:
        """Beside its layers it has at most one module, such as one that lowers the resolution."""
        return layers[0] in self._members(node) and len(self._members(node)) <= len(layers) + 1

    def _main_run(self, node: ModuleNode, may_be_shallow: bool) -> Siblings:
        """The layers that do most of a module's work. Experts repeat too, but are shallow, and follow attention."""
        members = self._members(node)
        has_attention = any(self._is(self._names.attention, member) for member in members)
        for run in self._runs(members):
            are_layers = all(unwrapped(layer).height > 1 for layer in run) or (may_be_shallow and len(run) > 2)
            are_halves = len(self._layers(run)) < len(run)
            if 2 * _tasks(run) > node.tasks and (are_halves or (are_layers and not has_attention)):
                return run
        main = [member for member in members if 2 * member.tasks > node.tasks and not has_attention]
        return self._main_run(main[0], may_be_shallow=False) if main else []

    def _layers(self, run: Siblings) -> LayerStack:
        are_halves = len(run) % 2 == 0 and all(self._is(self._names.attention, first) for first in run[::2])
        if are_halves and all(self._is(self._names.feed_forward, second) for second in run[1::2]):
            return [run[place : place + 2] for place in range(0, len(run), 2)]
        return [[member] for member in run]

    def _is_stack(self, run: Siblings) -> bool:
        return _tasks(run) > (0 if len(run) > 2 else _LEAST_SHARE_OF_A_PAIR * self._all_tasks)

    def _members_of(self, node: ModuleNode) -> Siblings:
        """Its children, with the contents of each list of layers in place of the list."""
        members = []
        for child in unwrapped(node).children:
            is_container = self._is(self._names.container, child)
            members += self._members(child) if is_container and self._runs(self._members(child)) else [child]
        return members

    def _runs(self, siblings: Siblings) -> list[Siblings]:
        """Those of a kind that repeats. Kinds that take turns are one run, and kinds that follow each other are two."""
        blocks = list(filter(self._may_be_layer, siblings))
        counts = Counter(map(self._kind, blocks))
        kinds = {block: self._kind(block) for block in blocks if counts[self._kind(block)] > 1}
        for one, other in [*pairwise(blocks), *pairwise(reversed(blocks))]:
            if one in kinds and other not in kinds and self._are_alike(one, other):
                kinds[other] = kinds[one]
        repeated = [block for block in blocks if block in kinds]
        last = {kinds[block]: place for place, block in enumerate(repeated)}
        runs, start, end = [], 0, 0
        for place, block in enumerate(repeated):
            if place == (end := max(end, last[kinds[block]])):
                runs.append(repeated[start : end + 1])
                start = end + 1
        return runs

    def _may_be_layer(self, node: ModuleNode) -> bool:
        if unwrapped(node).height < 2 and self._is(self._names.basic_module, node):
            return False
        return bool(node.children) or node.tasks >= _FEWEST_TASKS_OF_A_LEAF * node.calls

    def _are_alike(self, one: ModuleNode, other: ModuleNode) -> bool:
        """As a lone dense layer is to the layers with experts after it: most of their parts are of the same classes."""
        ours, theirs = ({self._kind(child) for child in unwrapped(node).children} for node in (one, other))
        shared = [kind for kind in ours & theirs if not re.search(self._names.basic_module, kind)]
        return bool(shared) and 2 * len(ours & theirs) >= len(ours | theirs)

    def _kind_of(self, node: ModuleNode) -> str:
        """All containers have one class, so they go by what they hold."""
        node = unwrapped(node)
        if self._is(self._names.container, node):
            return f"[{', '.join(map(self._kind, node.children))}]"
        return node.kind

    @staticmethod
    def _is(pattern: str, node: ModuleNode) -> bool:
        return bool(re.search(pattern, unwrapped(node).kind))


def _tasks(siblings: Siblings) -> int:
    return sum(node.tasks for node in siblings)
