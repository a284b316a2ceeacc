"""Which tasks autograd launched, and the forward operator whose gradient each computes."""

from __future__ import annotations

import re
from dataclasses import dataclass

import numpy as np

from viewer.core.analysis.structure.markers.ranges import Marks, Ranges, carried_on
from viewer.core.model.arrays import NONE, Flags, Ints, gather, max_by, run_starts

_NEARLY_ALL = 0.8


@dataclass(frozen=True, eq=False)
class Autograd:
    """Autograd's nodes, and the tasks that they launched."""

    nodes: Ranges
    forward_call: Ints
    """By node: the operator that made it, or NONE. One that stores a gradient has that of the node before it."""
    accumulates: Flags
    node: Ints
    """By task: the innermost node around its launch, or NONE."""
    is_backward: Flags
    on_its_thread: Flags
    """By task: it was launched by a thread that does next to nothing but backward."""

    @staticmethod
    def of(marks: Marks) -> Autograd:
        names = marks.calls.runtime.markers
        whole = marks.ranges(names.autograd_node)
        nodes = whole or marks.ranges(names.bare_autograd_node)
        accumulates, node = nodes.name.where(re.compile(names.accumulation).search), nodes.around(marks.origin)
        on_its_thread = _is_on_its_thread(marks, node) if nodes else node >= 0
        is_backward = node >= 0 if whole else (node >= 0) | on_its_thread  # older versions add gradients between nodes
        return Autograd(nodes, _forward_calls(marks, nodes, accumulates), accumulates, node, is_backward, on_its_thread)


def _forward_calls(marks: Marks, nodes: Ranges, accumulates: Flags) -> Ints:
    if not len(nodes):
        return nodes.rows
    source, target = marks.links.source, marks.links.target
    node = nodes.around(target)
    is_gradient = (node >= 0) & (marks.calls.end_ns[source] <= nodes.start_ns[node])
    forward_call = max_by(node[is_gradient], source[is_gradient], len(nodes), NONE)
    # Autograd stores a gradient as soon as it has been computed.
    return forward_call[carried_on(np.where(accumulates & ~run_starts(nodes.thread), NONE, np.arange(len(nodes))))]


def _is_on_its_thread(marks: Marks, node: Ints) -> Flags:
    thread, count = gather(marks.calls.thread, marks.origin, NONE) + 1, len(marks.calls.threads) + 1
    in_nodes, launches = np.bincount(thread[node >= 0], minlength=count), np.bincount(thread, minlength=count)
    is_on_it: Flags = (in_nodes > _NEARLY_ALL * launches)[thread] & (np.count_nonzero(launches[1:]) > 1)
    return is_on_it
