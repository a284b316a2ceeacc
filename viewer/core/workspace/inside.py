"""A kernel of a run, opened so that the panes can show its inside."""

from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from viewer.core.analysis.pipes.waits import FlagArrows, PipeWaits, flag_arrows, pipe_waits
from viewer.core.checks.findings import Finding, KernelFault, Races, Report
from viewer.core.checks.registry import check_kernel
from viewer.core.messages import Message, _
from viewer.core.model.inside import KernelInside
from viewer.core.model.kernel_code import CompiledKernels, KernelCode
from viewer.core.model.notes import Note
from viewer.core.model.part import Part
from viewer.core.model.program import Operator
from viewer.core.workspace.analysed import AnalysedPart
from viewer.core.workspace.kernel_part import kernel_part, leaf_of, operators_by_magic
from viewer.core.workspace.target import KernelKey, Target, TaskKeys


class AnalysedKernel(AnalysedPart):
    """The inside of one of a part's kernels, as one of its tasks runs it. A kernel that no task runs has None."""

    def __init__(self, outer: AnalysedPart, place: int, task: int | None) -> None:
        super().__init__(outer.run, kernel_part(outer.part, place, task))
        inside = self.part.inside
        assert inside is not None
        self._outer, self.place, self.task = outer, place, task
        self.inside: KernelInside = inside
        self.key = outer.run.key, f"{outer.part.name} › {inside.kernel.key}"
        self.waits: PipeWaits = pipe_waits(self.part)
        self.flags: FlagArrows = flag_arrows(self.part, self.waits)
        leaf = leaf_of(outer.part, place)
        self._operators = operators_by_magic(leaf) if leaf else {}

    @property
    def outer(self) -> AnalysedPart:
        return self._outer

    @property
    def whole(self) -> Target:
        return target_inside(self.outer, self.place, self.task)

    @property
    def name(self) -> str:
        """A leaf goes by its task's name, as its own is the compiler's."""
        kernel = self.inside.kernel
        if self.place >= len(_compiled(self.outer.part).kernels):
            return kernel.key
        is_named = self.task is None or kernel.name == kernel.key
        return (kernel.name or kernel.key) if is_named else self.outer.part.tasks.name[self.task or 0]

    @property
    def title(self) -> str:
        if self.task is None:
            return self.name
        return _("inside {name} ({task})").format(name=self.name, task=self.outer.part.label(self.task))

    @property
    def siblings(self) -> dict[str, Target]:
        """Its task's kernels by name, and their else paths. It is among them."""
        compiled, siblings = _compiled(self.outer.part), {}
        own = [compiled.owner_of(self.place)] if self.task is None else kernels_of_task(self.outer.part, self.task)
        for place in own:
            kernel = compiled.kernels[place]
            siblings[kernel.name] = target_inside(self.outer, place, self.task)
            if path := kernel.else_path:
                siblings[path.key] = target_inside(self.outer, compiled.paths.index(path), self.task)
        return siblings

    @property
    def notes(self) -> tuple[Note, ...]:
        return self.outer.notes

    def args_of(self, slice_row: int) -> dict[str, Any]:
        return {}

    def operator(self, task: int) -> Operator | None:
        """An operation as `program.json` has it."""
        return self._operators.get(int(self.inside.kernel.statements.ident[self.inside.statement[task]]))

    @cached_property
    def callers(self) -> list[int]:
        """The run's tasks that have this kernel."""
        return _callers(self.outer.part, self.place)

    @cached_property
    def report(self) -> Report:
        """The kernel's own findings, whose tasks are its operations."""
        report = check_kernel(self.analyses)
        if any(finding.in_kernel and finding.in_kernel.kernel for finding in report.findings):
            why = Message("Its else path, which is not drawn here, has a finding. See the findings of the run.")
            return replace(report, findings=(), races=Races.PARTLY, races_reason=why)
        return replace(report, findings=tuple(self._among_operations(finding) for finding in report.findings))

    def _among_operations(self, finding: Finding) -> Finding:
        assert finding.in_kernel is not None
        tasks = operations_at_fault(self.inside.kernel, finding.in_kernel)
        return replace(finding, tasks=tasks, absent_edges=((tasks[0], tasks[1]),) if len(tasks) == 2 else ())


def kernels_of_task(part: Part, task: int) -> list[int]:
    """Places among the part's compiled kernels."""
    compiled = part.tables.get(CompiledKernels)
    places: list[int] = compiled.of_task[task].tolist() if compiled else []
    return places


def kernel_run_by(part: Part, task: int, slice_row: int | None = None) -> int | None:
    """The place of a task's kernel. Of a mixed task's two, it is the one that the slice ran."""
    places, name = kernels_of_task(part, task), None if slice_row is None else part.slices.name[slice_row]
    named = (place for place in places if _compiled(part).kernels[place].name == name)
    return next(named, next(iter(places), None))


def target_inside(outer: AnalysedPart, place: int, task: int | None) -> Target:
    key = KernelKey(_compiled(outer.part).paths[place].key, None if task is None else outer.part.tasks.key(task))
    return replace(outer.whole, kernel=key)


def target_in_first_caller(outer: AnalysedPart, place: int) -> Target:
    return target_inside(outer, place, next(iter(_callers(outer.part, place)), None))


def kernel_called(outer: AnalysedPart, name: str) -> Target | None:
    """The kernel with this name or hash, in the first task that runs it."""
    compiled = outer.part.tables.get(CompiledKernels)
    for place, kernel in enumerate(compiled.paths if compiled else ()):
        if name in (kernel.key, kernel.name):
            return target_in_first_caller(outer, place)
    return None


def target_of_fault(outer: AnalysedPart, number: int, task: int | None = None) -> Target:
    """A finding of the run, as it is seen inside its kernel: in this task, or else in the first that has it."""
    findings = outer.report.findings
    fault, callers = findings[number].in_kernel, findings[number].tasks
    assert fault is not None
    before = sum(other.in_kernel is not None and other.in_kernel.kernel == fault.kernel for other in findings[:number])
    operations = operations_at_fault(_compiled(outer.part).paths[fault.kernel], fault)
    target = target_inside(outer, fault.kernel, task if task in callers else next(iter(callers), None))
    return replace(target, finding=before, tasks=TaskKeys(np.array(operations, np.int64)))


def operations_at_fault(kernel: KernelCode, fault: KernelFault) -> tuple[int, ...]:
    """As tasks of the kernel's inside. A wait that nothing sets has the operation that it holds up, if any."""
    code = kernel.statements
    rows = np.flatnonzero(code.is_operation)
    if len(fault.statements) == 2:
        return tuple(np.searchsorted(rows, fault.statements).tolist())
    is_held_up = (rows > fault.statements[0]) & (code.from_pipe[rows] == fault.pipes[1])
    return tuple(np.flatnonzero(is_held_up)[:1].tolist())


def open_kernel(outer: AnalysedPart, key: KernelKey) -> AnalysedKernel | None:
    """None if the part has lost it. A task that was compiled anew leads to the kernel that it has now."""
    compiled, task = outer.part.tables.get(CompiledKernels), outer.part.tasks.find(key.task or "")
    if compiled is None:
        return None
    of_task = [] if task is None else kernels_of_task(outer.part, task)
    named = [place for place, kernel in enumerate(compiled.paths) if kernel.key == key.kernel]
    places = [place for place in named if compiled.owner_of(place) in of_task] or of_task or named
    if not places:
        return None
    kernel = AnalysedKernel(outer, places[0], task if of_task else None)
    kernel.prepared()
    return kernel


def _callers(part: Part, place: int) -> list[int]:
    compiled = _compiled(part)
    callers: list[int] = compiled.of_task.owners[compiled.of_task.values == compiled.owner_of(place)].tolist()
    return callers


def _compiled(part: Part) -> CompiledKernels:
    compiled = part.tables.get(CompiledKernels)
    assert compiled is not None
    return compiled
