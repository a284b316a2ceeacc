"""The leaves of `program.json` as compiled kernels: their operations on pipes, and their flags and barriers."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from itertools import chain
from pathlib import Path

import numpy as np

from viewer.core.messages import N_, Message
from viewer.core.model.arrays import NONE, Flags, Ints, gather, number_rows, stable_order
from viewer.core.model.columns import Ragged
from viewer.core.model.kernel_code import ByteAccesses, CompiledKernels, Does, KernelCode, Statements
from viewer.core.model.kernel_draft import unchecked_kernel
from viewer.core.model.notes import NoteKind, NoteLog
from viewer.core.model.program import Leaf, Program
from viewer.core.progress import checkpoint
from viewer.core.readers.pypto import program_json as stored
from viewer.core.readers.pypto.json_types import signed
from viewer.core.readers.pypto.program import callee_hashes, leaves_in
from viewer.core.readers.pypto.program_memory import places_of
from viewer.core.readers.pypto.program_pipes import ALL_PIPES, OFF_CHIP, PIPES_BY_NUMBER, has_pipe, pipes_of

_SYNCS = {"SYNC_SRC": Does.SET_FLAG, "SYNC_DST": Does.WAIT_FLAG}
_SYNCS |= dict.fromkeys(("BAR.V", "BAR.M", "BAR.ALL"), Does.BARRIER)
_ADDED_BY_INSERT_SYNC = frozenset({*_SYNCS, "PHASE1", "PHASE2"})
_BETWEEN_CORES = ("CV_SYNC_SRC", "CV_SYNC_DST", "FFTS_CROSS_CORE_SYNC", "WAIT_FLAG_DEV")
_synchronises = lru_cache(maxsize=1024)(re.compile(r"(?<![A-Z])SYNC|^BAR\b|_FLAG").search)
_MOST_CYCLES = 1 << 36
_MOST_EVENTS = 1 << 16
_UNKNOWN_PIPE = -2

_MIXED = N_("it mixes cube and vector code")
_UNKNOWN_SYNC = N_("it synchronises in an unknown way")
_NO_ADDRESSES = N_("its tensors have no addresses")
_NO_FLAGS = N_("it was written before its flags were inserted")
_DAMAGED = N_("its code is damaged")
_LOST = N_("its code could not be read")
_ABSENT = N_("the file does not hold its code")


def compiled_kernels(
    functions: list[stored.Function], program: Program, path: Path, notes: NoteLog
) -> CompiledKernels | None:
    """A kernel for each of the program's leaves, in their order, and then an empty one for each that it lacks."""
    callees = callee_hashes(functions)
    pairs = zip(leaves_in(functions), program.leaves, strict=True)
    kernels = [kernel_of(function, leaf, is_called=signed(function.hash) in callees) for function, leaf in pairs]
    if kernels or notes.incomplete(path):
        lacking = sorted(set(map(_key_of, callees)) - {kernel.key for kernel in kernels})
        why = _LOST if notes.incomplete(path) else _ABSENT
        kernels += [replace(unchecked_kernel(key, why), name="") for key in lacking]
    if not kernels:
        return None
    for kernel in kernels:
        if kernel.not_understood == _DAMAGED:
            what = N_("a leaf's code is damaged, so its pipes are not checked")
            notes.add(NoteKind.SUSPECT, path, what, where=Message("leaf {hash}", hash=kernel.key))
    if not any("BAR.V" in leaf.columns.opcode.values for leaf in program.leaves):  # no field names the chip
        kernels = [replace(kernel, needs_vector_barriers=False) for kernel in kernels]
    leaf_of_call = np.array([NONE if call.leaf is None else call.leaf for call in program.calls], np.int64)
    leaf = gather(leaf_of_call, program.call_of_task, NONE)
    tasks = np.flatnonzero(leaf >= 0)
    has_addresses = any(len(kernel.allocations.begin) for kernel in kernels)
    return CompiledKernels(tuple(kernels), Ragged.grouped(tasks, leaf[tasks], len(leaf)), has_addresses)


def kernel_of(function: stored.Function, leaf: Leaf, *, is_called: bool = True) -> KernelCode:
    """`leaf` has the function's columns. A leaf that a root calls is taken to have been through every pass."""
    checkpoint()
    return _LeafReader(function, leaf, is_called).read()


def _key_of(signed_hash: int) -> str:
    return str(signed_hash % (1 << 64))


@lru_cache(maxsize=4096)
def _sync_of(opcode: str, queue: stored.SyncQueue | None) -> tuple[int, int, int, int]:
    """What it does, its two pipes and its event. A barrier's letter names the kind of core, and not the pipe."""
    queue, does = queue or stored.SyncQueue(), _SYNCS[opcode]
    setter, waiter = (PIPES_BY_NUMBER.get(number, _UNKNOWN_PIPE) for number in (queue.pipe_id, queue.trig_pipe))
    if does is Does.BARRIER:
        pipe = NONE if opcode == "BAR.ALL" or queue.pipe_id == ALL_PIPES else setter
        return int(does), int(pipe), int(pipe), NONE
    if not 0 <= queue.event_id < _MOST_EVENTS:
        return int(does), _UNKNOWN_PIPE, _UNKNOWN_PIPE, NONE
    return int(does), int(setter), int(waiter), queue.event_id


class _LeafReader:
    """Its masks and columns have a row for each of the leaf's operators. Only some of those become statements."""

    def __init__(self, function: stored.Function, leaf: Leaf, is_called: bool) -> None:
        self._function, self._leaf, self._is_called = function, leaf, is_called
        self._places, self._allocations = places_of(function, leaf.tensors)
        code = self._code = leaf.columns
        self._is_sync = code.opcode.equals(*_SYNCS)
        self._has_pipe = code.opcode.where(has_pipe) & ~self._is_sync
        has_operands = code.inputs.counts + code.outputs.counts > 0
        self._is_operation = self._has_pipe & has_operands & ~code.opcode.where(_synchronises)
        self._does, self._from_pipe, self._to_pipe, self._event = self._roles()
        self._is_statement = self._is_operation | (
            self._is_sync & (np.minimum(self._from_pipe, self._to_pipe) != _UNKNOWN_PIPE)
        )
        self._is_mixed, self._is_spill = np.zeros((2, len(code.magic)), np.bool_)

    def read(self) -> KernelCode:
        self._read_attributes()
        code, kept = self._code, self._is_statement
        statements = Statements(
            does=self._does[kept].astype(np.int8),
            ident=code.magic[kept],
            opcode=code.opcode.take(kept).compact(),
            from_pipe=self._from_pipe[kept].astype(np.int8),
            to_pipe=self._to_pipe[kept].astype(np.int8),
            event=self._event[kept],
            cycles=(code.latency.clip(0, _MOST_CYCLES) * self._is_operation)[kept],
            source=code.source.replaced(self._is_sync, "").take(kept).compact(),
            is_spill=self._is_spill[kept],
        )
        reason, culprit = next(self._obstacles(), ("", ""))
        key = _key_of(signed(self._function.hash))
        return KernelCode(key, self._leaf.name, statements, self._accesses(), self._allocations, reason, culprit)

    def _roles(self) -> Ints:
        """Four columns: what each does, the pipe that it starts on, the one that it ends on, and its event."""
        code, operations = self._code, self._function.operations
        roles = np.full((len(operations), 4), [Does.OPERATE, NONE, NONE, NONE], np.int32)
        syncs = [operations[row] for row in np.flatnonzero(self._is_sync).tolist()]
        fields = chain.from_iterable([_sync_of(sync.opcode, sync.sync_queue) for sync in syncs])
        roles[self._is_sync] = np.fromiter(fields, np.int32).reshape(-1, 4)

        rows, buffers = np.flatnonzero(self._is_operation), self._places.buffer
        read, written = (self._memories(operands)[rows] for operands in (code.inputs, code.outputs))
        kinds, firsts = number_rows(code.opcode.ids[rows], read, written)

        def named(memories: int) -> frozenset[str]:
            return frozenset(name for bit, name in enumerate(buffers.values) if memories >> bit & 1)

        pipes = [pipes_of(code.opcode[rows[at]], named(read[at]), named(written[at])) for at in firsts.tolist()]
        roles[rows, 1:3] = np.array(pipes, np.int32).reshape(-1, 2)[kinds]
        return roles.T

    def _memories(self, operands: Ragged) -> Ints:
        """For each operator, a bit for each memory that has one of these operands."""
        bits = np.append(1 << self._places.buffer.ids.astype(np.int64), 0)
        memories = np.zeros(len(operands), np.int64)
        np.bitwise_or.at(memories, operands.owners, bits[operands.values])
        return memories

    def _read_attributes(self) -> None:
        for row, operation in enumerate(self._function.operations):
            if (operation.op_attr or operation.mix_core is not None) and self._is_operation[row]:
                attributes = operation.op_attr or {}
                self._is_mixed[row] = attributes.get("mixSubgraphCore", operation.mix_core) not in (None, -1)
                self._is_spill[row] = "workspace_base_offset" in attributes and self._count_spill(row)

    def _count_spill(self, row: int) -> bool:
        """Whether a copy goes through the leaf's own workspace. If it goes out, charge its source's allocation."""
        places, spilled = self._places, self._allocations.spilled_bytes
        reads, writes = (rows[rows >= 0].tolist() for rows in (self._code.inputs[row], self._code.outputs[row]))
        off_chip = [tensor for tensor in reads + writes if places.buffer[tensor] in OFF_CHIP]
        sizes = [size for tensor in off_chip if (size := int(places.end[tensor] - places.begin[tensor])) > 0]
        if sizes and reads and (held := places.allocation[reads[0]]) != NONE:
            spilled[held] = min(int(spilled[held]) + sizes[0], 1 << 62)
        return bool(sizes)

    def _accesses(self) -> ByteAccesses:
        inputs, outputs, places = self._code.inputs, self._code.outputs, self._places
        operator, tensor = np.append(inputs.owners, outputs.owners), np.append(inputs.values, outputs.values)
        rows = np.flatnonzero(self._is_operation[operator] & (tensor >= 0))
        rows = rows[stable_order(operator[rows])]
        tensor = tensor[rows]
        return ByteAccesses(
            statement=(np.cumsum(self._is_statement, dtype=np.int32) - 1)[operator[rows]],
            writes=rows >= len(inputs.values),
            buffer=places.buffer.take(tensor).compact(),
            begin=places.begin[tensor],
            end=places.end[tensor],
            allocation=places.allocation[tensor],
            storage=places.storage[tensor],
            tensor=self._leaf.tensors.name.take(tensor).compact(),
        )

    def _obstacles(self) -> Iterator[tuple[str, str]]:
        """Each reason why the leaf cannot be checked, with the first opcode that gives it. The gravest is first."""
        code, leaf, places = self._code, self._leaf, self._places
        if (leaf.touches(places.is_unplaced) & self._is_operation).any():
            yield _NO_ADDRESSES, ""
        is_damaged = leaf.touches(places.end < places.begin) | code.opcode.equals("")
        is_copy = code.opcode.where(lambda opcode: "COPY" in opcode)  # its pipe follows from both of its sides
        for operands in (code.inputs, code.outputs):
            is_damaged |= is_copy & (operands.counts == 0)
            is_damaged[operands.owners[operands.values == NONE]] = True
        culprits: dict[str, Flags] = {
            _DAMAGED: is_damaged & self._is_operation,
            _MIXED: self._is_mixed | code.opcode.equals(*_BETWEEN_CORES),
            _UNKNOWN_SYNC: (self._has_pipe | self._is_sync) & ~self._is_statement,
        }
        yield from ((why, code.opcode[int(rows.argmax())]) for why, rows in culprits.items() if rows.any())
        if self._is_statement.sum() > 1 and _ADDED_BY_INSERT_SYNC.isdisjoint(code.opcode.values):
            is_old = any(type(tensor.mem_range) is dict or tensor.oldest_mem_range for tensor in self._function.tensors)
            if is_old or not self._is_called:
                yield _NO_FLAGS, ""
