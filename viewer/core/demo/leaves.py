"""The code of the demo's leaves: their operations, buffers and flags. One flag is left out on purpose."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from math import prod
from typing import Any, NamedTuple

from viewer.core.analysis.pipes.flags import flag_partners
from viewer.core.analysis.pipes.schedule import schedule_of
from viewer.core.checks.pipe_search import unordered_pairs
from viewer.core.demo.model import LOST_FLAG_SUBGRAPH, Subgraph
from viewer.core.model.kernel_code import CorePipe, Does, KernelCode
from viewer.core.model.kernel_draft import ByteRange, KernelDraft

SOURCE_FILE, FP16 = "synthetic_layer.py", 6
MEMORIES = {"UB": 0, "L1": 1, "L0A": 2, "L0B": 3, "L0C": 4, "DDR": 15}
_PIPE_NUMBERS = {CorePipe.V: 1, CorePipe.M: 2, CorePipe.MTE1: 3, CorePipe.MTE2: 4, CorePipe.MTE3: 5, CorePipe.FIX: 10}
_EVENT_IDS = 8

Json = dict[str, Any]


@dataclass(frozen=True, eq=False)
class _Held:
    """A tensor, and where it lies."""

    magic: int
    name: str
    shape: tuple[int, ...]
    memory: str
    begin: int = 0

    @property
    def bytes(self) -> ByteRange:
        if self.memory == "DDR":
            return ByteRange(self.memory, 0, 0, storage=self.magic)
        return ByteRange(self.memory, self.begin, self.begin + 2 * prod(self.shape))


class _Work(NamedTuple):
    opcode: str
    pipe: CorePipe
    cycles: int
    line: int
    reads: Sequence[_Held]
    result: _Held


class _Sync(NamedTuple):
    does: Does
    pipes: tuple[CorePipe, CorePipe]
    event: int


class _Allocator:
    """Gives each slot bytes of its own, so that tensors share bytes only by sharing a slot."""

    def __init__(self) -> None:
        self.tensors: list[_Held] = []
        self._slots: dict[tuple[str, str, int], int] = {}
        self._used: Counter[str] = Counter()

    def __call__(self, memory: str, name: str, shape: tuple[int, ...], turn: int = 0) -> _Held:
        """Turns alternate between two slots."""
        slot = memory, name, turn % 2
        if slot not in self._slots:
            self._slots[slot] = self._used[memory]
            self._used[memory] += 2 * prod(shape)
        self.tensors.append(_Held(100 + len(self.tensors), name, shape, memory, self._slots[slot]))
        return self.tensors[-1]


def leaf_code(subgraph: Subgraph, shape: tuple[int, int], source: int, target: int) -> Json:
    """A leaf's operations and on-chip tensors. `source` and `target` are the magics of its tensors in DDR."""
    allocate, ends = _Allocator(), (_Held(source, "", shape, "DDR"), _Held(target, "", shape, "DDR"))
    work = (_cube_work if subgraph.core_type == "AIC" else _vector_work)(subgraph, allocate, *ends)
    code = _synchronised(work, loses_a_flag=subgraph.label == LOST_FLAG_SUBGRAPH)
    schedule = schedule_of(_compiled(code).statements)

    def life_of(tensor: _Held) -> list[int]:
        rows = [row for row, op in enumerate(code) if isinstance(op, _Work) and tensor in (*op.reads, op.result)]
        return [int(schedule.start[rows].min()), int(schedule.end[rows].max())]

    barrier = "BAR.M" if subgraph.core_type == "AIC" else "BAR.V"
    return {
        "operations": [{"opmagic": 10_000 + row, **_record(item, barrier)} for row, item in enumerate(code)],
        "tensors": [
            {
                "magic": tensor.magic,
                "rawtensor": tensor.magic,
                "shape": tensor.shape,
                "mem_type": {"asis": MEMORIES[tensor.memory]},
                "mem_id": tensor.magic,
                "mem_range": [tensor.bytes.begin, tensor.bytes.end],
                "life_range": life_of(tensor),
            }
            for tensor in allocate.tensors
        ],
        "rawtensors": [
            {"rawmagic": tensor.magic, "symbol": tensor.name, "rawshape": tensor.shape, "datatype": FP16}
            for tensor in allocate.tensors
        ],
    }


def _cube_work(subgraph: Subgraph, allocate: _Allocator, source: _Held, target: _Held) -> list[_Work]:
    """A product in two steps along k."""
    (rows, columns), line = source.shape, subgraph.line
    product, work = allocate("L0C", "product", source.shape), []
    for turn in range(2):
        operands = []
        for name, memory in (("left", "L0A"), ("right", "L0B")):
            staged, operand = (allocate(place, name, (rows, columns // 2), turn) for place in ("L1", memory))
            work.append(_Work("COPY_IN", CorePipe.MTE2, 35, line, [source], staged))
            work.append(_Work(f"L1_TO_{memory}", CorePipe.MTE1, 20, line, [staged], operand))
            operands.append(operand)
        opcode, reads = ("A_MULACC_B", [*operands, product]) if turn else (subgraph.opcodes[0], operands)
        work.append(_Work(opcode, CorePipe.M, subgraph.ticks, line, reads, product))
    return [*work, _Work("COPY_OUT", CorePipe.FIX, 110, line, [product], target)]


def _vector_work(subgraph: Subgraph, allocate: _Allocator, source: _Held, target: _Held) -> list[_Work]:
    """The rows in pieces, each loaded while the one before is worked on."""
    turns = 4 if len(subgraph.opcodes) > 3 else 2
    rows, columns = source.shape[0] // turns, source.shape[1]
    work = []
    for turn in range(turns):
        values = allocate("UB", "input", (rows, columns), turn)
        work.append(_Work("COPY_IN", CorePipe.MTE2, 140, subgraph.line, [source], values))
        per_row: list[_Held] = []
        for line, opcode in enumerate(subgraph.opcodes, subgraph.line):
            if opcode.startswith("ROW"):
                reads, per_row = [values], [allocate("UB", opcode.lower(), (rows, 16), turn)]
                result = per_row[0]
            elif opcode == "SQRT":
                reads, result = per_row, per_row[0]
            else:
                reads, per_row = [values, *per_row], []
                result = values = values if opcode == "SUB" else allocate("UB", opcode.lower(), values.shape, turn)
            work.append(_Work(opcode, CorePipe.V, 65, line, reads, result))
        work.append(_Work("COPY_OUT", CorePipe.MTE3, 110, work[-1].line, [values], target))
    return work


def _synchronised(work: list[_Work], loses_a_flag: bool) -> list[_Work | _Sync]:
    """The operations with the flags and barriers that they need, less the first that holds back a load."""
    kernel = _compiled(work)
    before: defaultdict[int, list[_Sync]] = defaultdict(list)
    after: defaultdict[int, list[_Sync]] = defaultdict(list)
    used: Counter[tuple[CorePipe, CorePipe]] = Counter()
    for earlier, later in unordered_pairs(kernel, flag_partners(kernel.statements)):
        pipes = work[earlier].pipe, work[later].pipe
        if pipes[0] is pipes[1]:
            before[later].append(_Sync(Does.BARRIER, pipes, -1))
        elif used[pipes] or not (loses_a_flag and pipes[1] is CorePipe.MTE2):
            after[earlier].append(_Sync(Does.SET_FLAG, pipes, used[pipes] % _EVENT_IDS))
            before[later].append(_Sync(Does.WAIT_FLAG, pipes, used[pipes] % _EVENT_IDS))
        used[pipes] += 1
    code: list[_Work | _Sync] = []
    for row, operation in enumerate(work):
        code += [*before[row], operation, *after[row]]
    return code


def _compiled(code: Sequence[_Work | _Sync]) -> KernelCode:
    draft = KernelDraft()
    for row, item in enumerate(code):
        if isinstance(item, _Work):
            reads = [tensor.bytes for tensor in item.reads]
            draft.operate(row, item.opcode, (item.pipe, item.pipe), reads, [item.result.bytes], cycles=item.cycles)
        elif item.does is Does.BARRIER:
            draft.barrier(row, "", item.pipes[0])
        else:
            draft.flag(item.does, row, "", item.pipes, item.event)
    return draft.finished("", "")


def _record(item: _Work | _Sync, barrier: str) -> Json:
    if isinstance(item, _Work):
        operands = {"ioperands": [tensor.magic for tensor in item.reads], "ooperands": [item.result.magic]}
        return {"opcode": item.opcode, "latency": item.cycles, **operands, "file": SOURCE_FILE, "line": item.line}
    setter, waiter = (_PIPE_NUMBERS[pipe] for pipe in item.pipes)
    return {
        "opcode": {Does.SET_FLAG: "SYNC_SRC", Does.WAIT_FLAG: "SYNC_DST"}.get(item.does, barrier),
        "latency": 1,
        "sync_queue": {"pipe_id": setter, "trig_pipe": waiter, "event_id": item.event},
    }
