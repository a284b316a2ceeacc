"""Builds the inside of a kernel as a part."""

from dataclasses import replace

import numpy as np

from viewer.core.analysis.pipes.data_flow import data_flow
from viewer.core.analysis.pipes.schedule import ordering_edges, schedule_of
from viewer.core.model.arrays import Ints, no_rows, offsets_of, pair_keys
from viewer.core.model.builder import arrange, draft_slices, finished, timed_tasks
from viewer.core.model.columns import Ragged, Text
from viewer.core.model.extra_tables import ExtraTables
from viewer.core.model.inside import PIPE_TITLES, PIPES, KernelInside
from viewer.core.model.kernel_code import CompiledKernels, KernelCode
from viewer.core.model.part import Capture, Part
from viewer.core.model.pass_dumps import PassDumps
from viewer.core.model.program import DEVICE_MEMORY, Leaf, Operator, Tensor
from viewer.core.model.tasks import Edges, KeyStyle
from viewer.core.model.timeline import Lane
from viewer.core.progress import checkpoint
from viewer.core.readers.traits import with_traits


def kernel_part(outer: Part, place: int, task: int | None) -> Part:
    """The inside of one of a part's compiled kernels. Its tensors have the names that this task gives them."""
    compiled, dumps = outer.tables.get(CompiledKernels), outer.tables.get(PassDumps)
    assert compiled is not None
    kernel, leaf = compiled.paths[place], leaf_of(outer, place)
    inside, edges = _inside(kernel, leaf)
    rows, tasks = inside.statement, np.arange(len(inside.statement))
    pipes, lane = np.unique(inside.pipe, return_inverse=True)
    lanes = tuple(Lane(PIPES, PIPE_TITLES[pipe], flat=True) for pipe in pipes.tolist())
    opcode = kernel.statements.opcode.take(rows).compact()
    name = _names(inside, leaf, operands_of(outer, task)) if leaf else opcode
    slices, _order = arrange(lanes, draft_slices(lane, inside.start[rows], inside.end[rows], name, task=tasks))
    kind, zeros = Text(lane, tuple(lane.name for lane in lanes)), np.zeros(len(rows), np.int32)
    alone = replace(compiled, kernels=(kernel,), of_task=Ragged(offsets_of(zeros), no_rows()))
    part = Part(
        outer.name,
        lanes,
        slices,
        timed_tasks(slices, KeyStyle.ORDINAL, zeros, tasks, name, opcode, kind, zeros),
        edges=edges,
        tables=ExtraTables(inside, alone, dumps and dumps.for_kernel(compiled.kernels[compiled.owner_of(place)].key)),
        capture=Capture(focus_ns=(0, inside.length), is_simulated=True, chip=outer.capture.chip),
    )
    return finished(with_traits(part))


def leaf_of(outer: Part, place: int) -> Leaf | None:
    """What `program.json` says of a compiled kernel's tensors and tiles."""
    return outer.program.leaves[place] if outer.program and place < len(outer.program.leaves) else None


def operators_by_magic(leaf: Leaf) -> dict[int, Operator]:
    return {operator.magic: operator for operator in leaf.operators}


def operands_of(outer: Part, task: int | None) -> dict[int, Tensor]:
    """A task's own operands, by the magics that stand for them in its leaf."""
    program = outer.program
    if task is None or not (program and (call := program.call(task)) and (leaf := program.leaf(task))):
        return {}
    return dict(zip(leaf.boundary, call.operands, strict=True)) if len(leaf.boundary) == len(call.operands) else {}


def _inside(kernel: KernelCode, leaf: Leaf | None) -> tuple[KernelInside, Edges]:
    code, schedule = kernel.statements, schedule_of(kernel.statements)
    rows, so_far = np.flatnonzero(code.is_operation), offsets_of(code.is_operation.astype(np.int64))
    # Without all of its flags, a schedule would let operations overlap that never do.
    is_scheduled = schedule.has_cycles and schedule.length > 0 and not kernel.not_understood
    start, end = (schedule.start, schedule.end) if is_scheduled else (so_far[:-1], so_far[1:])

    def between(source: Ints, target: Ints) -> Edges:
        return Edges.between(so_far[source], so_far[target], len(rows))

    order = ordering_edges(code)
    through = order.through[np.argsort(pair_keys(order.source, order.target))]
    inside = KernelInside(kernel, rows, start, end, is_scheduled, through, between(*data_flow(kernel, leaf)))
    return inside, between(order.source, order.target)


def _names(inside: KernelInside, leaf: Leaf, operands: dict[int, Tensor]) -> Text:
    """A copy goes by its tensor in device memory, as in `COPY_IN x`."""

    def name(operator: Operator, is_spill: bool) -> str:
        checkpoint()
        if is_spill:
            return f"{operator.opcode} (spill)"
        tensors = (*operator.outputs, *operator.inputs)
        off_chip = (operands.get(tensor.magic, tensor).name for tensor in tensors if tensor.memory == DEVICE_MEMORY)
        return f"{operator.opcode} {next(off_chip, '')}".rstrip()

    code, operators = inside.kernel.statements, operators_by_magic(leaf)
    magics, spills = (column[inside.statement].tolist() for column in (code.ident, code.is_spill))
    return Text.of(map(name, map(operators.__getitem__, magics), spills))
