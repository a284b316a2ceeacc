"""Inside a kernel, a flag or a barrier orders every two operations that conflict, and every wait has a set."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import islice

import numpy as np

from viewer.core import units
from viewer.core.analysis.pipes.conflicts import conflicts_between, touches_of
from viewer.core.analysis.pipes.flags import flag_partners
from viewer.core.checks.findings import Category, Hazard, KernelFault, Severity
from viewer.core.checks.pipe_search import UnorderedPair, unordered_pairs
from viewer.core.checks.rule import OTHER_KIND, Outcome, RuleInput, needed
from viewer.core.errors import as_message
from viewer.core.messages import N_, Message
from viewer.core.model.arrays import NONE, Ints
from viewer.core.model.columns import Ragged
from viewer.core.model.kernel_code import CompiledKernels, CorePipe, Does, KernelCode
from viewer.core.model.tasks import KeyStyle
from viewer.core.progress import checkpoint

_MOST_PER_KERNEL, _MOST_NAMED = 50, 50
_CUBE_PIPES = (CorePipe.MTE1, CorePipe.M, CorePipe.FIX)
_NO_CODE = {
    KeyStyle.BATCH: N_("no leaves of a program.json"),
    KeyStyle.RING: N_("no kernel code; open the build folder, which has it in ptoas"),
}
_RACES = {
    Hazard.READ_AFTER_WRITE: N_("In {kernel}, {later} reads {place} and may race with {earlier}, which writes there"),
    Hazard.WRITE_AFTER_READ: N_("In {kernel}, {later} writes {place} and may race with {earlier}, which reads there"),
    Hazard.WRITE_AFTER_WRITE: N_("In {kernel}, {later} writes {place} and may race with {earlier}, which writes there"),
}


def check(given: RuleInput, outcome: Outcome) -> None:
    compiled = needed(given.part.tables.get(CompiledKernels), _NO_CODE.get(given.tasks.key_style, OTHER_KIND))
    callers = Ragged.grouped(compiled.of_task.values, compiled.of_task.owners, len(compiled.kernels))
    obstacles: dict[str, list[str]] = {}
    without_barriers: list[str] = []
    for place, kernel in enumerate(compiled.kernels):
        checkpoint()
        if kernel.not_understood:
            name = f"{_title(kernel)} [{kernel.culprit}]" if kernel.culprit else _title(kernel)
            obstacles.setdefault(kernel.not_understood, []).append(name)
            continue
        outcome.checked += 1
        found_before, in_doubt, tasks = len(outcome.findings), set[str](), callers[place].tolist()
        _check_path(outcome, place, kernel, tasks, in_doubt)
        if kernel.else_path and len(outcome.findings) == found_before:  # it would repeat what both paths share
            path = compiled.paths.index(kernel.else_path)
            _check_path(outcome, path, replace(kernel.else_path, key=kernel.key), tasks, in_doubt)
        without_barriers += in_doubt

    for reason, names in obstacles.items():
        why = Message("not understood ({names}: {reason})", names=_listed(names), reason=as_message(reason))
        # A compiler that writes no addresses at all leaves the run as it would be without its file.
        (outcome.skip if compiled.has_addresses else outcome.exempt)(len(names), why)
    if without_barriers:
        doubt = N_("the order on each pipe of {names}, as no vector barrier shows that this chip needs any")
        outcome.doubts.append(Message(doubt, names=_listed(without_barriers)))
    if partly := [f"{_title(each)}:{each.unreached_line}" for each in compiled.kernels if each.unreached_line]:
        doubt = N_("a branch that only some inputs or late turns of a loop take, at {lines}")
        outcome.doubts.append(Message(doubt, lines=_listed(partly)))


def _check_path(outcome: Outcome, place: int, code: KernelCode, tasks: list[int], in_doubt: set[str]) -> None:
    partners = flag_partners(code.statements)
    for faults in (_lone_waits(place, code, partners), _races(place, code, partners, in_doubt)):
        _report(outcome, code, _each_once(faults), tasks)


def _report(outcome: Outcome, kernel: KernelCode, faults: Iterator[KernelFault], tasks: list[int]) -> None:
    for fault in islice(faults, _MOST_PER_KERNEL):
        category = Category.OVERLAP if fault.hazard is Hazard.WRITE_AFTER_WRITE else Category.MISSING
        details = {"func": kernel.name, "tensor": fault.tensor or None, "in_kernel": fault}
        outcome.add(category, Severity.ERROR, _in_words(fault), tasks, **details)
    if next(faults, None):
        remark = N_("only the first {count:,} faults of a kind in a kernel are listed")
        outcome.remarks[:] = [Message(remark, count=_MOST_PER_KERNEL)]


def _each_once(faults: Iterator[KernelFault]) -> Iterator[KernelFault]:
    """Each turn of a loop has the faults of its lines."""
    seen: set[tuple[int, ...]] = set()
    for fault in faults:
        checkpoint()
        if fault.operations not in seen:
            seen.add(fault.operations)
            yield fault


def _lone_waits(place: int, kernel: KernelCode, partners: Ints) -> Iterator[KernelFault]:
    code = kernel.statements
    for row in np.flatnonzero((code.does == Does.WAIT_FLAG) & (partners == NONE)).tolist():
        pipes = CorePipe(code.from_pipe[row]), CorePipe(code.to_pipe[row])
        flag = f"{pipes[0].name} → {pipes[1].name} #{code.event[row]}"
        needs = Message("set {flag} before this wait", flag=flag)
        yield _fault(place, kernel, (row,))(Hazard.WAIT_WITHOUT_SET, pipes, (needs,))


def _races(place: int, kernel: KernelCode, partners: Ints, in_doubt: set[str]) -> Iterator[KernelFault]:
    """The kernel's title joins `in_doubt` if it has a pair that races on some chips only."""
    code = kernel.statements
    keeps_order = not kernel.needs_vector_barriers and not np.isin(code.to_pipe, _CUBE_PIPES).any()
    for pair in unordered_pairs(kernel, partners):
        pipe = code.to_pipe[pair.earlier]
        is_lenient = keeps_order or (pipe == CorePipe.V and not kernel.needs_vector_barriers)
        if is_lenient and pipe == code.from_pipe[pair.later]:
            in_doubt.add(_title(kernel))
        else:
            yield _race(place, kernel, pair)


def _race(place: int, kernel: KernelCode, pair: UnorderedPair) -> KernelFault:
    code, (earlier, later) = kernel.statements, pair
    touches = (touches_of(kernel, row) for row in pair)
    one, other = conflicts_between(next(touches), next(touches), code.from_pipe[earlier] == code.from_pipe[later])[0]
    hazard = Hazard.WRITE_AFTER_WRITE if one.writes else Hazard.WRITE_AFTER_READ
    pipes = CorePipe(code.to_pipe[earlier]), CorePipe(code.from_pipe[later])
    before, after = code.opcode[earlier], code.opcode[later]
    needs: tuple[Message, ...]
    if pipes[0] is pipes[1]:
        needs = (Message("barrier on {pipe} after {opcode}", pipe=pipes[0].name, opcode=before),)
        needs += (Message("and before {opcode}", opcode=after),)
    else:
        needs = (Message("set {flag} after {opcode}", flag=f"{pipes[0].name} → {pipes[1].name}", opcode=before),)
        needs += (Message("wait before {opcode}", opcode=after),)
    return _fault(place, kernel, pair)(
        hazard if other.writes else Hazard.READ_AFTER_WRITE,
        pipes,
        needs,
        buffer=one.buffer,
        begin=max(one.begin, other.begin),
        end=min(one.end, other.end),
        tensor="" if one.storage == NONE else one.tensor,
    )


def _fault(place: int, kernel: KernelCode, rows: tuple[int, ...]) -> partial[KernelFault]:
    code = kernel.statements
    idents = tuple(int(code.ident[row]) for row in rows)
    opcodes, sources = (tuple(column[row] for row in rows) for column in (code.opcode, code.source))
    return partial(KernelFault, place, kernel.key, kernel.name, tuple(rows), idents, opcodes, sources)


def _in_words(fault: KernelFault) -> Message:
    named = [f"{opcode} {ident}" for opcode, ident in zip(fault.opcodes, fault.operations, strict=True)]
    kernel = fault.name or fault.key
    if fault.hazard is Hazard.WAIT_WITHOUT_SET:
        return Message(
            "In {kernel}, {wait} makes {waiter} wait for a flag that {setter} has not set, so the core may hang",
            kernel=kernel,
            wait=named[0],
            setter=fault.pipes[0].name,
            waiter=fault.pipes[1].name,
        )
    return Message(_RACES[fault.hazard], kernel=kernel, earlier=named[0], later=named[1], place=fault.shared_bytes)


def _title(kernel: KernelCode) -> str:
    return kernel.key if kernel.name in ("", kernel.key) else f"{kernel.name} {kernel.key}"


def _listed(names: list[str]) -> Message:
    return units.listed(names[:_MOST_NAMED], len(names))
