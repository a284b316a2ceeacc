"""`program.json`: the compiled functions, joined to the tasks that ran them."""

import collections
import re
from functools import lru_cache
from pathlib import Path

import numpy as np

from viewer.core.messages import N_, Message
from viewer.core.model.arrays import NONE, number_rows
from viewer.core.model.notes import NoteKind, NoteLog
from viewer.core.model.program import Call, Leaf, Operator, Program, Region, Root, Tensor
from viewer.core.progress import checkpoint
from viewer.core.readers.documents import read_json
from viewer.core.readers.pypto import program_json as stored
from viewer.core.readers.pypto.json_types import signed
from viewer.core.readers.pypto.regions import boxes_of, expression
from viewer.core.readers.pypto.tiles import tile_of
from viewer.core.readers.pypto.topology import StaticTask, Topology, static_topology

_MOVES = re.compile("COPY|_TO_|VIEW|ASSEMBLE|RESHAPE|ALLOC")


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


def called_leaves(functions: list[stored.Function]) -> list[stored.Function]:
    callees = callee_hashes(functions)
    return [function for function in functions if signed(function.hash) in callees and not function.is_root]


def join_program(functions: list[stored.Function], topology: Topology, path: Path, notes: NoteLog) -> Program:
    roots = [function for function in functions if function.is_root]
    leaves = called_leaves(functions)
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
    return Program(tuple(models), tuple(calls), tuple(map(_leaf, leaves)), call_of_task)


class _Tensors:
    def __init__(self, function: stored.Function) -> None:
        self.raw = {raw.rawmagic: raw for raw in function.rawtensors}
        self._by_magic = {tensor.magic: self._model(tensor) for tensor in function.tensors}

    def of(self, magics: list[int]) -> tuple[Tensor, ...]:
        return tuple(filter(None, map(self._by_magic.get, magics)))

    def _model(self, tensor: stored.JsonTensor) -> Tensor:
        raw = self.raw.setdefault(tensor.rawtensor, stored.RawTensor(tensor.rawtensor))
        dtype, bits = stored.DTYPES.get(raw.datatype, ("", 0))
        memory = stored.MEMORIES.get(tensor.memory, "")
        return Tensor(tensor.magic, raw.rawmagic, raw.symbol, tensor.shape, dtype, bits, memory)


def _leaf(function: stored.Function) -> Leaf:
    checkpoint()
    tensors = _Tensors(function)
    operators = []
    for op in function.operations:
        inputs, outputs = tensors.of(op.ioperands), tensors.of(op.ooperands)
        tile = tile_of(op.opcode, inputs + outputs, op.tile)
        is_matmul, is_move = _nature_of(op.opcode)
        operators.append(
            Operator(op.opmagic, op.opcode, op.latency, inputs, outputs, op.source, tile, is_matmul, is_move)
        )
    return Leaf(function.name, tuple(operators), tuple(function.boundary))


@lru_cache(maxsize=1024)
def _nature_of(opcode: str) -> tuple[bool, bool]:
    """Whether it multiplies matrices, and whether it only moves data."""
    return opcode.startswith("A_MUL"), bool(_MOVES.search(opcode))


def _regions(
    call: stored.Operation, tensors: _Tensors, loop: stored.Loop | None, leaf: stored.Function | None
) -> tuple[Region, ...]:
    magics = call.ioperands + call.ooperands
    operands = tensors.of(magics)
    boxes = boxes_of(call.attr, len(magics), loop.itername if loop else "")
    if boxes is None or len(operands) != len(magics):
        return ()
    regions = []
    for place, (tensor, (offset, shape)) in enumerate(zip(operands, boxes, strict=True)):
        writes = place >= len(call.ioperands)
        atomic = writes and leaf is not None and _adds_atomically(leaf, tensor.raw_magic)
        regions.append(Region(tensor, writes, atomic, offset, shape, tensors.raw[tensor.raw_magic].rawshape))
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
