"""Puts together all that a profile's markers say about its tasks."""

from dataclasses import replace

import numpy as np

from viewer.core.analysis.host.host_calls import HostCalls
from viewer.core.analysis.structure.labels import Labels
from viewer.core.analysis.structure.markers.autograd import Autograd
from viewer.core.analysis.structure.markers.iterations import (
    with_cut_ends,
    with_passes_as_iterations,
    with_serving_steps,
    with_steps,
)
from viewer.core.analysis.structure.markers.modules import ModuleCalls, ModuleTree
from viewer.core.analysis.structure.markers.naming import with_modules
from viewer.core.analysis.structure.markers.passes import microbatches, pass_starts_ns
from viewer.core.analysis.structure.markers.phases import marked_phases, with_forward_before_backward
from viewer.core.analysis.structure.markers.ranges import Marks
from viewer.core.analysis.structure.markers.scopes import scope_modules, scope_phases, scopes_of
from viewer.core.analysis.structure.markers.serving import ServingSteps
from viewer.core.model.arrays import NONE, Ints, gather
from viewer.core.model.columns import Text
from viewer.core.model.part import Part
from viewer.core.model.tasks import Role


def marked_labels(part: Part, host_calls: HostCalls) -> Labels:
    """The labels that markers give. A task belongs to the ranges around its launch, not around its own time."""
    assert part.kernels is not None
    marks, tree = Marks.of(part, host_calls), ModuleTree(part.capture.runtime.markers)
    autograd = Autograd.of(marks)
    modules = ModuleCalls.of(marks, autograd, tree)
    if not tree.nodes and any((scope := scopes_of(part.tasks.name, tree.names)).values):
        labels = with_steps(_by_scopes(part, scope, tree), part.kernels.step)
    else:
        labels = _by_ranges(part, part.kernels.step, marks, autograd, modules, tree)
    return with_cut_ends(labels, part)


def _by_scopes(part: Part, scope: Text, tree: ModuleTree) -> Labels:
    module = scope_modules(scope, part.tasks.start_order, tree)
    tree.measure(module)
    return with_modules(replace(Labels.none(len(scope)), phase=scope_phases(scope, tree.names)), tree, module)


def _by_ranges(
    part: Part, step: Ints, marks: Marks, autograd: Autograd, modules: ModuleCalls, tree: ModuleTree
) -> Labels:
    in_module = modules.holds_directly(autograd)
    phase = marked_phases(marks, autograd, modules, in_module)
    if not marks.ranges(part.capture.runtime.module):
        phase = with_forward_before_backward(phase, marks, autograd, step)
    labels = replace(Labels.none(len(phase)), phase=phase)
    if tree.nodes:
        own = np.where(in_module, gather(modules.node, modules.around_task, NONE), NONE)
        tree.measure(own)
        labels = with_modules(labels, tree, np.where(in_module, own, _forward_modules(part, autograd, modules)))

    if serving := ServingSteps.of(marks):
        return with_serving_steps(labels, serving, marks.launched_ns, step)
    starts_ns = pass_starts_ns(marks, autograd, modules, tree, phase)
    labels = with_steps(labels, step) if (step >= 0).any() else with_passes_as_iterations(labels, marks, starts_ns)
    return replace(labels, microbatch=microbatches(marks, autograd, starts_ns, labels.iteration, phase))


def _forward_modules(part: Part, autograd: Autograd, modules: ModuleCalls) -> Ints:
    """By task: the module whose gradient it computes, or NONE."""
    of_node = gather(modules.node, modules.ranges.around(autograd.forward_call), NONE)
    # A bucket of gradients is reduced when its last one is stored, but it is of many modules.
    is_bucket = gather(autograd.accumulates, autograd.node, False) & (part.tasks.role == Role.COMMUNICATION)
    return np.where(is_bucket, NONE, gather(of_node, autograd.node, NONE))
