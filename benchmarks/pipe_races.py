"""Checking the flags of many kernels, and of one very long kernel."""

import json
import random
import statistics
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import viewer
from benchmarks.inputs import generated
from benchmarks.measure import expect, result

_V, _MTE2, _MTE3 = 1, 4, 5
_UB, _DDR = 0, 15
_SLOTS, _SLOT_BYTES, _OPERATIONS_PER_TILE = 4, 48 << 10, 5
_REPEATS = 3


def kernels(folder: Path) -> None:
    many_s, reading_s = _seconds(folder, 2000, 500, is_ragged=False)
    result("checking 2,000 kernels of 500 operations", f"{many_s:.2f} s", "", many_s, 5, " s")
    result("reading their `program.json`", f"{reading_s:.1f} s")
    long_s, _reading_s = _seconds(folder, 1, 20_000, is_ragged=False)
    result("checking one kernel of 20,000 operations", f"{long_s:.2f} s", "", long_s, 2, " s")
    ragged_s, _reading_s = _seconds(folder, 1, 20_000, is_ragged=True)
    result("the same with every tile at bytes of its own", f"{ragged_s:.2f} s", "", ragged_s, 2, " s")


def program(folder: Path, count: int, operations: int, is_ragged: bool = False) -> Path:
    """The folder of a run with so many kernels, of which the first has a race."""
    path = folder / f"kernels-{count}x{operations}{'-ragged' * is_ragged}" / "program.json"
    return generated(path, partial(_program, count, operations, is_ragged)).parent


def _seconds(folder: Path, count: int, operations: int, is_ragged: bool) -> tuple[float, float]:
    """Every rule on the loaded run, and the loading."""
    path = program(folder, count, operations, is_ragged)
    started = time.process_time()
    trace = viewer.load(path, use_cache=False)
    trace.part()
    reading_s, times_s = time.process_time() - started, []
    for _ in range(_REPEATS):
        started = time.process_time()
        report = viewer.check(trace)
        times_s.append(time.process_time() - started)
        expect("the kernels checked", report["coverage"][-1]["checked"], count)
        expect("the kernels that race", [finding["kernel"] for finding in report["findings"]], ["2"])
    return statistics.median(times_s), reading_s


def _program(count: int, operations: int, is_ragged: bool) -> Iterator[str]:
    """A task for each leaf. The first leaf has lost its last flag."""
    calls = [{"opmagic": task, "opcode": "CALL", "calleehash": 2 + task} for task in range(count)]
    topology = {"entrys": [{"esg_id": task} for task in range(count)]}
    root = {"hash": 1, "graphtype": 2, "functype": 1, "operations": calls, "topo": topology}
    yield f'{{"version": "2.0", "entryhash": "1", "functions": [{json.dumps(root)}'
    leaf = _leaf(operations, is_ragged)
    whole = json.dumps(leaf)
    last_wait = max(row for row, op in enumerate(leaf["operations"]) if op["opcode"] == "SYNC_DST")
    del leaf["operations"][last_wait - 1 : last_wait + 1]
    for number in range(count):
        yield f', {{"hash": {2 + number}, {(whole if number else json.dumps(leaf))[1:]}'
    yield "]}"


def _leaf(operation_count: int, is_ragged: bool) -> dict[str, Any]:
    """Tiles go through a ring of slots: a load, three vector operations and a store each."""
    noise = random.Random(1)
    tensors: list[dict[str, Any]] = []
    operations: list[dict[str, Any]] = []

    def tensor(memory: int, begin: int, size: int) -> int:
        placed = {"mem_type": {"asis": memory}, "mem_id": len(tensors), "mem_range": [begin, begin + size]}
        tensors.append({"magic": len(tensors), "rawtensor": len(tensors), "shape": [size // 4], **placed})
        return len(tensors) - 1

    def add(opcode: str, **fields: object) -> None:
        operations.append({"opmagic": len(operations), "opcode": opcode, "latency": 41, **fields})

    def sync(opcode: str, setter: int, waiter: int, event: int = 0) -> None:
        add(opcode, sync_queue={"pipe_id": setter, "trig_pipe": waiter, "event_id": event})

    def places() -> Iterator[tuple[int, int]]:
        """Each third of a slot holds one tensor."""
        for begin in range(0, _SLOT_BYTES, _SLOT_BYTES // 3):
            yield (begin + 32 * noise.randrange(256), 32 * noise.randrange(1, 256)) if is_ragged else (begin, 16384)

    source, target, tiles = tensor(_DDR, 0, 0), tensor(_DDR, 0, 0), operation_count // _OPERATIONS_PER_TILE
    for tile in range(tiles):
        slot = tile % _SLOTS
        x, y, z = (tensor(_UB, slot * _SLOT_BYTES + begin, size) for begin, size in places())
        if tile >= _SLOTS:
            sync("SYNC_DST", _MTE3, _MTE2, slot)
        add("COPY_IN", ioperands=[source], ooperands=[x])
        sync("SYNC_SRC", _MTE2, _V)
        sync("SYNC_DST", _MTE2, _V)
        add("EXP", ioperands=[x], ooperands=[y])
        sync("BAR.V", _V, _V)
        add("MUL", ioperands=[x, y], ooperands=[z])
        sync("BAR.V", _V, _V)
        add("ADD", ioperands=[z, y], ooperands=[z])
        sync("SYNC_SRC", _V, _MTE3)
        sync("SYNC_DST", _V, _MTE3)
        add("COPY_OUT", ioperands=[z], ooperands=[target])
        if tile + _SLOTS < tiles:
            sync("SYNC_SRC", _MTE3, _MTE2, slot)
    return {"graphtype": 3, "operations": operations, "tensors": tensors}
