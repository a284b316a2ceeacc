"""`program.json`: the compiled functions, joined to the tasks that ran them."""

import collections
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from viewer.core.messages import N_, Message
from viewer.core.model.arrays import NONE, number_rows
from viewer.core.model.notes import NoteKind, NoteLog
from viewer.core.model.program import Call, Program, Region, Release, Root, Tensor
from viewer.core.progress import checkpoint
from viewer.core.readers.documents import read_json
from viewer.core.readers.pypto import program_json as stored
from viewer.core.readers.pypto.json_types import signed
from viewer.core.readers.pypto.program_leaves import read_leaf, tensor_columns
from viewer.core.readers.pypto.regions import boxes_of, expression
from viewer.core.readers.pypto.topology import StaticTask, Topology, static_topology


def read_functions(path: Path, notes: NoteLog) -> list[stored.Function]:
    return read_json(path, stored.Document, notes, record_depth=2).functions


def static_root(functions: list[stored.Function]) -> stored.Function | None:
    roots = [function for function in functions if function.is_root]
    return roots[0] if len(roots) == 1 and roots[0].functype in (stored.STATIC_FUNCTION, None) else None


def embedded_topology(functions: list[stored.Function]) -> Topology | None:
    """The graph that a static program carries itself."""
    root = static_root(functions)
    if root is None or root.topo is None:
        return None
    return static_topology([StaticTask(entry.esg_id, entry.out_graph) for entry in root.topo.entrys])


def callee_hashes(functions: list[stored.Function]) -> set[int]:
    return {signed(operation.calleehash) for root in functions if root.is_root for operation in root.operations} - {0}


def leaves_in(functions: list[stored.Function]) -> list[stored.Function]:
    """Those that a root calls. If there are none, as in a file that was trimmed or cut short, all block graphs."""
    callees = callee_hashes(functions)
    called = [function for function in functions if signed(function.hash) in callees and not function.is_root]
    return called or [function for function in functions if function.graphtype == stored.LEAF_GRAPH]


def join_program(functions: list[stored.Function], topology: Topology, path: Path, notes: NoteLog) -> Program:
    roots = [function for function in functions if function.is_root]
    leaves = leaves_in(functions)
    leaf_numbers = {signed(leaf.hash): number for number, leaf in enumerate(leaves)}

    models: list[Root] = []
    calls: list[Call] = []
    call_numbers: dict[tuple[int, int], int] = {}
    for root in roots:
        checkpoint()
        tile = next((f for f in functions if f.root_func_magic == root.funcmagic), None)
        loop = _enclosing_loop(tile, functions)
        tensors, cycles = _Tensors(root), _cycles_by_subgraph(tile)
        leaf_indexes = {magic: index for index, magic in enumerate(root.programs)}
        for operation in root.operations:
            leaf = leaf_numbers.get(signed(operation.calleehash))
            callee = None if leaf is None else leaves[leaf]
            call_numbers[signed(root.hash), operation.opmagic] = len(calls)
            regions = _regions(operation, tensors, loop, callee)
            if operation.states_regions and not regions:
                where = Message("op {number}", number=operation.opmagic)
                notes.add(NoteKind.DAMAGED, path, N_("a call's regions could not be read"), where=where)
            calls.append(
                Call(
                    root=len(models),
                    label=operation.label.label,
                    source=operation.source,
                    leaf=leaf,
                    leaf_index=leaf_indexes.get(callee.funcmagic) if callee else None,
                    cycles=cycles.get(operation.subgraphid),
                    operands=tensors.of(operation.ioperands + operation.ooperands),
                    regions=regions,
                )
            )
        boundary = tuple(tensor.raw_magic for tensor in tensors.of(root.boundary))
        models.append(Root(stored.short_name(root.rawname), _indexes(loop), boundary))

    if topology.is_static:
        call_of_task = np.where(topology.ident < (len(calls) if len(roots) == 1 else 0), topology.ident, NONE)
    else:
        numbers, firsts = number_rows(topology.root_hash, topology.opmagic)
        keys = zip(topology.root_hash[firsts].tolist(), topology.opmagic[firsts].tolist(), strict=True)
        call_of_task = np.array([call_numbers.get(key, NONE) for key in keys], np.int64)[numbers]
    kernel = next((f"{f.file}:{f.line}" for f in functions if f.functype == stored.KERNEL_FUNCTION and f.file), "")
    return Program(
        tuple(models), tuple(calls), tuple(map(read_leaf, leaves)), call_of_task, _release(functions), kernel
    )


def _release(functions: list[stored.Function]) -> Release:
    """No file states its version, but each function lists the pass options of its day."""
    for function in functions[:1]:
        if function.partition_algorithm is not None:
            return Release.LATER
        if function.vec_nbuffer_mode is not None:
            return Release.V0_1
        if function.partition_upper_bound is not None:
            return Release.V0_2
    return Release.UNKNOWN


class _Tensors:
    def __init__(self, function: stored.Function) -> None:
        self._raw_shapes = {raw.rawmagic: raw.rawshape for raw in function.rawtensors}
        self._by_magic = {tensor.magic: tensor for tensor in tensor_columns(function).tolist()}
        self.corners: dict[bytes, int] = {}

    def of(self, magics: Iterable[int]) -> tuple[Tensor, ...]:
        return tuple(filter(None, map(self._by_magic.get, magics)))

    def raw_shape(self, tensor: Tensor) -> tuple[int, ...]:
        return self._raw_shapes.get(tensor.raw_magic, ())


def _regions(
    call: stored.Operation, tensors: _Tensors, loop: stored.Loop | None, leaf: stored.Function | None
) -> tuple[Region, ...]:
    magics = call.ioperands + call.ooperands
    operands = tensors.of(magics)
    boxes = boxes_of(call.attr, len(magics), loop.itername if loop else "", tensors.corners)
    if boxes is None or len(operands) != len(magics):
        return ()
    regions = []
    for place, (tensor, (offset, shape, corner)) in enumerate(zip(operands, boxes, strict=True)):
        writes = place >= len(call.ioperands)
        atomic = writes and leaf is not None and _adds_atomically(leaf, tensor.raw_magic)
        regions.append(Region(tensor, writes, atomic, offset, shape, tensors.raw_shape(tensor), corner))
    return tuple(regions)


def _adds_atomically(leaf: stored.Function, raw_magic: int) -> bool:
    def is_atomic(operation: stored.Operation) -> bool:
        return any("atomic_add" in key and value for key, value in (operation.op_attr or {}).items())

    if not any(map(is_atomic, leaf.operations)):
        return False
    views = {tensor.magic for tensor in leaf.tensors if tensor.rawtensor == raw_magic}
    writers = [operation for operation in leaf.operations if views.intersection(operation.ooperands)]
    return not writers or any(map(is_atomic, writers))  # a shared leaf names only its first caller's tensors


def _enclosing_loop(function: stored.Function | None, functions: list[stored.Function]) -> stored.Loop | None:
    by_magic: dict[int | None, stored.Function] = {f.funcmagic: f for f in functions}
    while function is not None and function.dynamic is None:
        function = by_magic.pop(function.parent_funcmagic, None)  # popped, so that a ring of parents ends
    return function.dynamic if function else None


def _indexes(loop: stored.Loop | None) -> tuple[int, int, int] | None:
    match [expression(bound) for bound in ((loop.begin, loop.end, loop.step) if loop else ())]:
        case [(int(begin),), (int(end),), (int(step),)] if step:
            return begin, end, step
    return None


def _cycles_by_subgraph(tile: stored.Function | None) -> dict[int, int]:
    cycles: collections.Counter[int] = collections.Counter()
    for operation in tile.operations if tile else ():
        cycles[operation.subgraphid] += operation.latency
    return cycles
