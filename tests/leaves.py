"""Small `program.json` files, whose leaves are written a statement at a time."""

import json

from tests.builders import analyses_of, write_json
from viewer.core.model.kernel_code import CompiledKernels

PIPES = {"S": 0, "V": 1, "M": 2, "MTE1": 3, "MTE2": 4, "MTE3": 5, "ALL": 6, "FIX": 10}
MEMORIES = {"UB": 0, "L1": 1, "L0A": 2, "L0B": 3, "L0C": 4, "DDR": 15}
KERNEL_SAMPLES = [
    *(f"pypto/sim-{name}" for name in ("attention", "batches", "overlap", "pipeline", "softmax")),
    "pypto/static-attention",
    *(f"kernels/sim-{name}" for name in ("history", "spill", "views")),
]


def expected_leaves(samples, folder):
    return json.loads((samples / "kernels/expected.json").read_text())["cann"][folder.split("/")[1]]["leaves"]


def kernels_of(path):
    return analyses_of(path).part.tables.get(CompiledKernels).kernels


def tensor(memory, begin=0, end=0, **more):
    return {"mem_type": {"asis": MEMORIES[memory]}, "mem_range": [begin, end], "shape": [8], **more}


def ub(begin, end, **more):
    return tensor("UB", begin, end, **more)


def ddr(mem_id):
    return tensor("DDR", mem_id=mem_id)


def op(opcode, reads=(), writes=(), latency=10, **more):
    return {"opcode": opcode, "ioperands": list(reads), "ooperands": list(writes), "latency": latency, **more}


def sync(opcode, setter, waiter, event=0):
    return op(opcode, latency=1, sync_queue={"pipe_id": PIPES[setter], "trig_pipe": PIPES[waiter], "event_id": event})


def flag(setter, waiter, event=0):
    return [sync("SYNC_SRC", setter, waiter, event), sync("SYNC_DST", setter, waiter, event)]


def barrier(pipe, opcode="BAR.V"):
    return sync(opcode, pipe, pipe, -1)


def leaf(number, statements, *, phase=True):
    """A statement's opmagic is its place in the list."""
    tensors, operations = [], [op("PHASE1", opmagic=1 << 20)] if phase else []

    def magic_of(operand):
        if isinstance(operand, int):
            return operand
        tensors.append({"magic": len(tensors), "rawtensor": len(tensors), **operand})
        return len(tensors) - 1

    for place, statement in enumerate(statements):
        operands = {side: list(map(magic_of, statement[side])) for side in ("ioperands", "ooperands")}
        operations.append(statement | operands | {"opmagic": place})
    function = {"hash": str(100 + number), "funcmagic": 100 + number, "rawname": f"leaf{number}", "graphtype": 3}
    return function | {"operations": operations, "tensors": tensors}


def write_leaves(folder, *bodies, calls=None):
    """A static run whose tasks call the leaves numbered in `calls`. The leaves' hashes count from 100."""
    calls = range(len(bodies)) if calls is None else calls
    root = {
        "hash": "1",
        "graphtype": 2,
        "functype": 1,
        "operations": [{"opmagic": task, "opcode": "CALL", "calleehash": 100 + n} for task, n in enumerate(calls)],
        "topo": {"entrys": [{"esg_id": task} for task in range(len(calls))]},
    }
    leaves = [body if isinstance(body, dict) else leaf(number, body) for number, body in enumerate(bodies)]
    write_json(folder / "program.json", {"version": "2.0", "entryhash": "1", "functions": [root, *leaves]})
    return folder
