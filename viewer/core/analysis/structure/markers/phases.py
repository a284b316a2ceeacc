"""Each task's phase, from autograd, the modules' calls and the ranges that name a phase."""

import numpy as np

from viewer.core.analysis.structure.labels import Phase
from viewer.core.analysis.structure.markers.autograd import Autograd
from viewer.core.analysis.structure.markers.modules import ModuleCalls
from viewer.core.analysis.structure.markers.ranges import Marks, Ranges
from viewer.core.model.arrays import NEVER, NONE, Flags, Ints, distinct, gather


def marked_phases(marks: Marks, autograd: Autograd, modules: ModuleCalls, in_module: Flags) -> Ints:
    """`in_module` has the tasks that a module launched itself."""
    names, time_ns = marks.calls.runtime.markers, marks.launched_ns
    operators = Ranges(marks.calls, distinct(autograd.forward_call[autograd.forward_call >= 0]))
    in_operator = operators.around(marks.origin)
    # Recomputed code need not be in a module, but autograd then makes nodes of its operators.
    is_run_again = gather(operators.rows, in_operator, NONE) > gather(autograd.nodes.rows, autograd.node, NEVER)
    is_forward = in_module | (in_operator >= 0) | marks.ranges(names.forward).during(time_ns)
    in_optimizer = marks.ranges(names.optimizer).around(marks.origin) >= 0
    tests = {
        Phase.RECOMPUTE: in_module & gather(modules.is_recomputed, modules.around_task, False) | is_run_again,
        Phase.OPTIMIZER: in_optimizer & ~in_module & ~autograd.is_backward,  # its step may run a closure
        Phase.BACKWARD: autograd.is_backward | marks.ranges(names.backward).during(time_ns),
        Phase.PREFILL: marks.ranges(names.prefill).during(time_ns),
        Phase.DECODE: marks.ranges(names.decode).during(time_ns),
        Phase.FORWARD: is_forward,
    }
    return np.select(list(tests.values()), list(tests), NONE)


def with_forward_before_backward(phase: Ints, marks: Marks, autograd: Autograd, step: Ints) -> Ints:
    """Where no modules are recorded, forward is what else a step launches before a backward pass."""
    backward = np.flatnonzero(phase == Phase.BACKWARD)
    if not len(backward):
        return phase
    backward = backward[np.argsort(marks.launched_ns[backward], kind="stable")]
    unknown = np.flatnonzero((phase < 0) & (marks.origin >= 0) & ~autograd.on_its_thread)
    place = np.searchsorted(marks.launched_ns[backward], marks.launched_ns[unknown])
    unknown, following = unknown[place < len(backward)], backward[place[place < len(backward)]]
    updates_ns = np.sort(marks.ranges(marks.calls.runtime.markers.weight_update).start_ns)
    ours, theirs = (np.searchsorted(updates_ns, marks.launched_ns[tasks]) for tasks in (unknown, following))
    phase = phase.copy()
    phase[unknown[(ours == theirs) & (step[unknown] == step[following])]] = Phase.FORWARD
    return phase
