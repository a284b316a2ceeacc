"""The passes through a model, of which an iteration has one for each microbatch."""

import numpy as np

from viewer.core.analysis.structure.labels import Phase
from viewer.core.analysis.structure.markers.autograd import Autograd
from viewer.core.analysis.structure.markers.modules import ModuleCalls, ModuleTree
from viewer.core.analysis.structure.markers.ranges import Marks, carried_on
from viewer.core.model.arrays import NO_TIME, NONE, Ints, distinct, find_sorted, gather, no_rows, pair_keys, run_starts


def pass_starts_ns(marks: Marks, autograd: Autograd, modules: ModuleCalls, tree: ModuleTree, phase: Ints) -> Ints:
    """When the host began each forward pass, rising."""
    starts_ns = _model_calls_ns(modules, tree)
    if not len(starts_ns):
        starts_ns = np.sort(marks.ranges(marks.calls.runtime.markers.forward).start_ns)
    if not len(starts_ns):
        starts_ns = _first_operators_ns(marks, autograd)
    forward_ns, backward_ns = (np.sort(marks.launched_ns[phase == own]) for own in (Phase.FORWARD, Phase.BACKWARD))
    if not len(backward_ns):
        return starts_ns
    # After a backward pass, the next forward one begins at its mark or its first task, whichever comes first.
    further_ns = starts_ns[~run_starts(np.searchsorted(backward_ns, starts_ns))]
    either_ns = np.sort(np.append(starts_ns, forward_ns))
    return distinct(np.append(either_ns[run_starts(np.searchsorted(backward_ns, either_ns))], further_ns))


def microbatches(marks: Marks, autograd: Autograd, starts_ns: Ints, iteration: Ints, phase: Ints) -> Ints:
    """A backward task has the number of the forward pass that it belongs to."""
    microbatch = np.zeros(len(phase), np.int64)
    if len(starts_ns) < 2:
        return microbatch
    forward_call = np.where(autograd.nodes.parent < 0, autograd.forward_call, NONE)
    made_ns = gather(marks.calls.start_ns, carried_on(forward_call), NO_TIME)
    time_ns = gather(made_ns, autograd.node, NO_TIME)
    time_ns = np.where(time_ns == NO_TIME, marks.launched_ns, time_ns)
    key = pair_keys(iteration + 1, (np.searchsorted(starts_ns, time_ns, "right") - 1).clip(min=0))
    is_backward = (phase == Phase.BACKWARD) | (phase == Phase.RECOMPUTE)
    for tasks in map(np.flatnonzero, (phase == Phase.FORWARD, is_backward)):
        own = key[tasks]
        passes = distinct(own[run_starts(own)])
        within_iteration = np.arange(len(passes)) - np.searchsorted(passes >> 32, passes >> 32)
        microbatch[tasks] = within_iteration[find_sorted(passes, own)]
    return microbatch


def _model_calls_ns(modules: ModuleCalls, tree: ModuleTree) -> Ints:
    """The calls of the outermost module that does most, or of an earlier one that is called as often."""
    if not tree.root.children:
        return no_rows()
    calls = np.bincount(modules.node[~modules.is_recomputed], minlength=len(tree.nodes))
    heaviest = max(tree.root.children, key=lambda node: node.tasks)
    first = next(node for node in tree.root.children if calls[node.number] == calls[heaviest.number])
    return np.sort(modules.ranges.start_ns[(modules.node == first.number) & ~modules.is_recomputed])


def _first_operators_ns(marks: Marks, autograd: Autograd) -> Ints:
    """A backward pass visits its forward operators from the last to the first, so a jump ahead begins another."""
    is_linked = (autograd.forward_call >= 0) & (autograd.nodes.parent < 0)
    made_ns = marks.calls.start_ns[autograd.forward_call[is_linked]]
    return np.sort(made_ns[np.append(made_ns[1:] > made_ns[:-1], True)]) if len(made_ns) else no_rows()
