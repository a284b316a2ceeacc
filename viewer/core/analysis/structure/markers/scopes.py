"""Phases and modules from kernels' names, where a graph compiler names each kernel by its scope."""

import re

import numpy as np

from viewer.core.analysis.structure.labels import Phase
from viewer.core.analysis.structure.markers.modules import MAX_DEPTH, ModuleTree
from viewer.core.model.arrays import NONE, Ints
from viewer.core.model.columns import Text
from viewer.core.model.marker_names import MarkerNames
from viewer.core.progress import checkpoint


def scopes_of(name: Text, names: MarkerNames) -> Text:
    """Each kernel's scope, with a `/` at its end; or empty."""
    search = re.compile(names.scope).search
    return name.map(lambda text: match[1][: match[1].rfind("/") + 1] if "/" in text and (match := search(text)) else "")


def scope_phases(scope: Text, names: MarkerNames) -> Ints:
    patterns = {
        Phase.BACKWARD: names.backward_scope,
        Phase.RECOMPUTE: names.recompute_scope,
        Phase.OPTIMIZER: names.optimizer_scope,
        Phase.FORWARD: names.forward_scope,
    }
    return np.select([scope.where(re.compile(pattern).search) for pattern in patterns.values()], list(patterns), NONE)


def scope_modules(scope: Text, start_order: Ints, tree: ModuleTree) -> Ints:
    """Add the scopes' modules to the tree. Returns each task's."""
    is_module, list_member = re.compile(tree.names.scope_module).search, re.compile(tree.names.list_member).search
    innermost = np.full(len(scope.values), NONE)
    used, firsts = np.unique(scope.ids[start_order], return_index=True)
    for place in used[np.argsort(firsts)].tolist():
        checkpoint()
        for name in list(filter(is_module, scope.values[place].split("/")))[:MAX_DEPTH]:
            innermost[place] = tree.child(int(innermost[place]), name).number
    for node in tree.nodes:
        node.calls = 1
        # The compiler may run a late layer's casts first, so a list goes by its numbers.
        node.children.sort(key=lambda child: int(match[1]) if (match := list_member(child.name)) else NONE)
    return innermost[scope.ids]
