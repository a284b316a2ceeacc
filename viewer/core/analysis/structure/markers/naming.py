"""Gives each module of a tree its layer, its path, and a name that its peers in other layers share."""

from collections import Counter
from dataclasses import replace

import numpy as np

from viewer.core.analysis.structure.labels import Labels
from viewer.core.analysis.structure.markers.modules import ModuleNode, ModuleTree
from viewer.core.analysis.structure.markers.stacks import stacks_in, unwrapped
from viewer.core.model.arrays import NONE, Ints
from viewer.core.model.columns import Text


def with_modules(labels: Labels, tree: ModuleTree, module: Ints) -> Labels:
    """`module` is each task's node, or NONE."""
    stacks, count = stacks_in(tree), len(tree.nodes) + 1  # the last place is for NONE, which is the root's number
    layer_of, names, paths = np.full(count, NONE), [""] * count, [""] * count
    layers = [layer for stack in stacks for layer in stack]
    holders = {holder for layer in layers for holder in _ancestors(layer[0])}
    for node in tree.nodes:
        assert node.parent
        paths[node.number] = _joined(paths[node.parent.number], node.name)
        names[node.number] = node.name if node.parent in holders else _joined(names[node.parent.number], node.name)
    for number, layer in enumerate(layers):
        for member in layer:
            for node, name in _names_within(member, unwrapped(member).kind if len(layer) > 1 else ""):
                layer_of[node.number], names[node.number] = number, name
    return replace(
        labels,
        layer=layer_of[module],
        module=Text.of(names).take(module).compact(),
        path=Text.of(paths).take(module).compact(),
        stacks=tuple(map(len, stacks)),
    )


def _names_within(node: ModuleNode, name: str) -> list[tuple[ModuleNode, str]]:
    """A module and all in it. They go by their classes, and the second of a class is `Linear (2)`."""
    named, seen = [(node, name)], Counter[str]()
    is_wrapper = not name and unwrapped(node) is not node
    for child in node.children:
        seen[child.kind] += 1
        own = child.kind if seen[child.kind] == 1 else f"{child.kind} ({seen[child.kind]})"
        named += _names_within(child, "" if is_wrapper else _joined(name, own))
    return named


def _ancestors(node: ModuleNode) -> list[ModuleNode]:
    return [node.parent, *_ancestors(node.parent)] if node.parent else []


def _joined(path: str, name: str) -> str:
    return f"{path}/{name}" if path else name
