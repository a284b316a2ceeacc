"""The leaves of `program.json` as compiled kernels: pipes, flags, byte ranges and allocations."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np

from viewer.core.messages import N_, Message
from viewer.core.model.arrays import NONE, gather
from viewer.core.model.columns import Ragged
from viewer.core.model.kernel_code import CompiledKernels, Does, KernelCode
from viewer.core.model.kernel_draft import AllocationRow, ByteRange, KernelDraft
from viewer.core.model.notes import NoteKind, NoteLog
from viewer.core.model.program import Program
from viewer.core.progress import checkpoint
from viewer.core.readers.pypto import program_json as stored
from viewer.core.readers.pypto.json_types import signed
from viewer.core.readers.pypto.program import called_leaves, callee_hashes
from viewer.core.readers.pypto.program_pipes import ALL_PIPES, OFF_CHIP, PIPES_BY_NUMBER, has_pipe, pipes_of

_FLAGS = {"SYNC_SRC": Does.SET_FLAG, "SYNC_DST": Does.WAIT_FLAG}
_BARRIERS = ("BAR.V", "BAR.M", "BAR.ALL")
_ADDED_BY_INSERT_SYNC = frozenset({*_FLAGS, *_BARRIERS, "PHASE1", "PHASE2"})
_BETWEEN_CORES = ("CV_SYNC_SRC", "CV_SYNC_DST", "FFTS_CROSS_CORE_SYNC", "WAIT_FLAG_DEV")
_SYNCHRONISES = re.compile(r"(?<![A-Z])SYNC|^BAR\b|_FLAG")
_BUFFERS = stored.MEMORIES | {number: f"FIX{number - 5}" for number in range(6, 12)}
"""The fix pipe's small buffers share a name, but not their addresses."""
_MOST_CYCLES = 1 << 36
_MOST_EVENTS = 1 << 16
_WILD = 1 << 48
"""No address, id or cycle is this large, but an unset one may be written as an unsigned -1."""

_MIXED = N_("it mixes cube and vector code")
_UNKNOWN_SYNC = N_("it synchronises in an unknown way")
_NO_ADDRESSES = N_("its tensors have no addresses")
_NO_FLAGS = N_("it was written before its flags were inserted")
_DAMAGED = N_("its code is damaged")
_LOST = N_("its code could not be read")


def compiled_kernels(
    functions: list[stored.Function], program: Program, path: Path, notes: NoteLog
) -> CompiledKernels | None:
    """A kernel for each of the program's leaves, in their order, and then an empty one for each that was lost."""
    kernels = [kernel_of(leaf) for leaf in called_leaves(functions)]
    if notes.incomplete(path):
        lost = sorted(set(map(_key_of, callee_hashes(functions))) - {kernel.key for kernel in kernels})
        kernels += [KernelDraft().finished(key, "", not_understood=_LOST) for key in lost]
    if not kernels:
        return None
    for kernel in kernels:
        if kernel.not_understood == _DAMAGED:
            what = N_("a leaf's code is damaged, so its pipes are not checked")
            notes.add(NoteKind.SUSPECT, path, what, where=Message("leaf {hash}", hash=kernel.key))
    if not any(kernel.statements.opcode.equals("BAR.V").any() for kernel in kernels):  # no field names the chip
        kernels = [replace(kernel, needs_vector_barriers=False) for kernel in kernels]
    leaf_of_call = np.array([NONE if call.leaf is None else call.leaf for call in program.calls], np.int64)
    leaf = gather(leaf_of_call, program.call_of_task, NONE)
    tasks = np.flatnonzero(leaf >= 0)
    has_addresses = any(len(kernel.allocations.begin) for kernel in kernels)
    return CompiledKernels(tuple(kernels), Ragged.grouped(tasks, leaf[tasks], len(leaf)), has_addresses)


def kernel_of(leaf: stored.Function) -> KernelCode:
    checkpoint()
    return _LeafReader(leaf).read()


def _key_of(signed_hash: int) -> str:
    return str(signed_hash % (1 << 64))


class _LeafReader:
    def __init__(self, leaf: stored.Function) -> None:
        self._leaf = leaf
        self._draft = KernelDraft()
        self._raw = {raw.rawmagic: raw for raw in leaf.rawtensors}
        self._subgraph = str(next((op.subgraphid for op in leaf.operations if op.subgraphid >= 0), -1))
        self._allocations: dict[object, int] = {}
        self._unplaced: set[int] = set()
        self._operands = {tensor.magic: self._operand(tensor) for tensor in leaf.tensors}
        self._obstacles: dict[str, str] = {}

    def read(self) -> KernelCode:
        operations = self._leaf.operations
        for operation in operations:
            opcode = operation.opcode
            if opcode in _FLAGS:
                self._add_flag(operation)
            elif opcode in _BARRIERS:
                self._add_barrier(operation)
            elif opcode in _BETWEEN_CORES:
                self._obstacles.setdefault(_MIXED, opcode)
            elif has_pipe(opcode):
                self._add_operation(operation)
        if len(self._draft) > 1 and _ADDED_BY_INSERT_SYNC.isdisjoint(operation.opcode for operation in operations):
            self._obstacles.setdefault(_NO_FLAGS, "")
        reasons = (_NO_ADDRESSES, _DAMAGED, _MIXED, _UNKNOWN_SYNC, _NO_FLAGS)
        reason = next(filter(self._obstacles.__contains__, reasons), "")
        key, culprit = _key_of(signed(self._leaf.hash)), self._obstacles.get(reason, "")
        return self._draft.finished(key, self._leaf.name, not_understood=reason, culprit=culprit)

    def _add_flag(self, operation: stored.Operation) -> None:
        queue = operation.sync_queue or stored.SyncQueue()
        setter, waiter = PIPES_BY_NUMBER.get(queue.pipe_id), PIPES_BY_NUMBER.get(queue.trig_pipe)
        if setter is None or waiter is None or not 0 <= queue.event_id < _MOST_EVENTS:
            self._obstacles.setdefault(_UNKNOWN_SYNC, operation.opcode)
        else:
            does = _FLAGS[operation.opcode]
            self._draft.flag(does, operation.opmagic, operation.opcode, (setter, waiter), queue.event_id)

    def _add_barrier(self, operation: stored.Operation) -> None:
        """The opcode's letter names the kind of core, and not the pipe."""
        number = (operation.sync_queue or stored.SyncQueue()).pipe_id
        pipe = NONE if operation.opcode == "BAR.ALL" or number == ALL_PIPES else PIPES_BY_NUMBER.get(number)
        if pipe is None:
            self._obstacles.setdefault(_UNKNOWN_SYNC, operation.opcode)
        else:
            self._draft.barrier(operation.opmagic, operation.opcode, pipe)

    def _add_operation(self, operation: stored.Operation) -> None:
        opcode, attributes, operands = operation.opcode, operation.op_attr or {}, self._operands
        magics = operation.ioperands + operation.ooperands
        if not magics or _SYNCHRONISES.search(opcode):
            self._obstacles.setdefault(_UNKNOWN_SYNC, opcode)
            return
        reads = [operands[magic] for magic in operation.ioperands if magic in operands]
        writes = [operands[magic] for magic in operation.ooperands if magic in operands]
        if len(reads) + len(writes) < len(magics) or any(item.end < item.begin for item in reads + writes):
            self._obstacles.setdefault(_DAMAGED, opcode)
        if not self._unplaced.isdisjoint(magics):
            self._obstacles.setdefault(_NO_ADDRESSES, "")
        if attributes.get("mixSubgraphCore", operation.mix_core) not in (None, -1):
            self._obstacles.setdefault(_MIXED, opcode)
        is_spill = "workspace_base_offset" in attributes and self._count_spill(reads, writes)
        read, written = frozenset([item.buffer for item in reads]), frozenset([item.buffer for item in writes])
        self._draft.operate(
            operation.opmagic,
            opcode,
            pipes_of(opcode, read, written),
            reads,
            writes,
            cycles=min(max(operation.latency, 0), _MOST_CYCLES),
            source=operation.source,
            is_spill=is_spill,
        )

    def _count_spill(self, reads: list[ByteRange], writes: list[ByteRange]) -> bool:
        """Whether a copy goes through the leaf's own workspace. If it goes out, charge its source's allocation."""
        sizes = [item.end - item.begin for item in reads + writes if item.buffer in OFF_CHIP and item.end > item.begin]
        if sizes and reads and (row := reads[0].allocation) != NONE:
            held = self._draft.allocations[row]
            self._draft.allocations[row] = held._replace(spilled_bytes=min(held.spilled_bytes + sizes[0], 1 << 62))
        return bool(sizes)

    def _operand(self, tensor: stored.JsonTensor) -> ByteRange:
        buffer, raw = _BUFFERS.get(tensor.memory, ""), self._raw.get(tensor.rawtensor)
        name, (begin, end) = raw.symbol if raw else "", self._range_of(tensor)
        if buffer in OFF_CHIP:
            storage = tensor.mem_id if 0 <= tensor.mem_id < _WILD else max(tensor.rawtensor, 0)
            return ByteRange(buffer, begin, end, NONE, NONE if begin or end else storage, name)
        if not buffer or (begin == end and 0 not in tensor.shape):
            self._unplaced.add(tensor.magic)
            return ByteRange(buffer, 0, 0, tensor=name)
        allocation = self._allocate(tensor, buffer, begin, end) if begin < end else NONE
        return ByteRange(buffer, begin, end, allocation, NONE, name)

    def _range_of(self, tensor: stored.JsonTensor) -> stored.Span:
        stated = tensor.mem_range or tensor.oldest_mem_range or (0, 0)
        if isinstance(stated, dict):
            stated = next(iter(stated.values())) if len(stated) == 1 else stated.get(self._subgraph, (0, 0))
        return stated if 0 <= min(stated) <= max(stated) < _WILD else (0, 0)

    def _allocate(self, tensor: stored.JsonTensor, buffer: str, begin: int, end: int) -> int:
        """Views and results made in place share an allocation, and only the tensor that it was made for has a life."""
        rows = self._draft.allocations
        key = (buffer, tensor.mem_id) if tensor.mem_id >= 0 else (buffer, begin, end, tensor.rawtensor)
        row = self._allocations.setdefault(key, len(rows))
        born, freed = tensor.life_range if 0 <= tensor.life_range[0] <= tensor.life_range[1] < _WILD else (NONE, NONE)
        if row == len(rows):
            rows.append(AllocationRow(buffer, begin, end, born, freed, self._described(tensor)))
            return row
        held = rows[row]
        if born != NONE and held.born == NONE:
            held = held._replace(born=born, freed=freed, tensor=self._described(tensor))
        if begin < held.begin or end > held.end:
            held = held._replace(begin=min(begin, held.begin), end=max(end, held.end))
        rows[row] = held
        return row

    def _described(self, tensor: stored.JsonTensor) -> str:
        raw = self._raw.get(tensor.rawtensor) or stored.RawTensor(tensor.rawtensor)
        dtype, _bits = stored.DTYPES.get(raw.datatype, ("", 0))
        return " ".join(filter(None, [raw.symbol, "×".join(map(str, tensor.shape)), dtype]))
