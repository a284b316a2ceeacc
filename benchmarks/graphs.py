"""Generates PyPTO's task graphs and dependency dumps."""

from collections.abc import Callable, Iterable, Iterator
from itertools import product
from pathlib import Path

from benchmarks.inputs import generated

CORES, WRITERS_PER_TILE = 64, 100
_TOPOLOGY_HEADER = (
    "seqNo,taskId,rootIndex,rootHash,opmagic,leafIndex,leafHash,coreType,psgId,wrapId,staticSuccCount,successors\n"
)
_CELL_HEADER = "slotIdx,stitchPolicy,rootHash,funcKey,cellShape,cellCount,outcastCount\n"
_ACCESS_HEADER = "seqNo,slotIdx,funcIdx,opIdx,taskId,accessType,cellIdxList,allConcrete\n"
_STAGES, _CHAINED_CALLS, _CALLS_PER_BATCH, _OPS = 16, 4, 1024, 64


def timed_graph(folder: Path, tasks: int, *, is_polled: bool = False) -> Path:
    """Layers with a task for each core, of 1,000 ticks and 100 apart. Each feeds two of the next layer.

    If `is_polled`, they take 600. A scheduler for each 16 cores starts them 20 apart, and then polls twice for 640.
    """
    layers, name = tasks // CORES, f"{'polled' if is_polled else 'graph'}-{tasks}"
    period, duration, stagger = (1600, 600, 20) if is_polled else (1100, 1000, 0)

    def topology() -> Iterator[str]:
        yield _TOPOLOGY_HEADER
        for layer, core in product(range(layers), range(CORES)):
            fed = [(layer + 1) << 16 | (core + step) % CORES for step in (0, 1) if layer + 1 < layers]
            yield ",".join(map(str, (0, layer << 16 | core, 0, 7, core, 0, 9, 0, 0, -1, 0, *fed))) + "\n"

    def timings() -> Iterator[str]:
        for core in range(CORES):
            runs = (
                f'{{"taskId": {layer << 16 | core}, "execStart": {start}, "execEnd": {start + duration}}}'
                for layer, start in enumerate(range(core % 16 * stagger, layers * period, period))
            )
            yield f'{"," if core else "["}{{"blockIdx": {core}, "coreType": "AIV", "tasks": [{", ".join(runs)}]}}'
        yield "]"

    generated(folder / name / "dyn_topo.txt", topology)
    return generated(folder / name / "tilefwk_L1_prof_data.json", timings).parent


def dependency_dump(folder: Path, batches: int) -> Path:
    """Batches of 1,024 calls of 64 operations: 16 stages, each cell written by 4 chained calls. It is correct."""
    run = folder / f"dump-{batches}"
    files = {
        "dyn_topo.txt": lambda: _topology_lines(batches),
        "dep_verify_dump/static_topo.csv": _declared_lines,
        "dep_verify_dump/slot_cell_table.csv": _cell_lines,
        "dep_verify_dump/dyn_slot_access.csv": lambda: _access_lines(batches),
        "dep_verify_dump/dyn_stitch_edges.csv": lambda: _stitch_lines(batches),
    }
    for name, lines in files.items():
        generated(run / name, lines)
    return run


_CALLS_PER_STAGE = _CALLS_PER_BATCH // _STAGES
_CELLS = _CALLS_PER_STAGE // _CHAINED_CALLS
_LAST = _OPS - 1


def _static_successors(op: int) -> list[int]:
    return list(range(1, _LAST)) if op == 0 else [_LAST] if op < _LAST else []


def _stitched(call: int) -> list[tuple[int, int]]:
    """The calls and operations that wait for this call's last operation."""
    stage, place = divmod(call, _CALLS_PER_STAGE)
    if (place + 1) % _CHAINED_CALLS:
        return [(call + 1, _LAST)]
    readers = range(place // _CHAINED_CALLS, _CALLS_PER_STAGE, _CELLS) if stage + 1 < _STAGES else ()
    return [((stage + 1) * _CALLS_PER_STAGE + reader, 0) for reader in readers]


def _topology_lines(batches: int) -> Iterator[str]:
    yield _TOPOLOGY_HEADER
    for batch in range(batches):
        for call in range(_CALLS_PER_BATCH):
            stage = call // _CALLS_PER_STAGE
            for op in range(_OPS):
                static = [call << 16 | other for other in _static_successors(op)]
                stitched = [other << 16 | other_op for other, other_op in _stitched(call)] if op == _LAST else []
                origin = stage, 17 * 10**18 + stage, 10_000 + op, op % 3, 9 * 10**18 + op % 3, op % 2, op % 3
                yield ",".join(map(str, (batch, call << 16 | op, *origin, -1, len(static), *static, *stitched))) + "\n"


def _declared_lines() -> Iterator[str]:
    yield "funcKey,rootHash,rawName,opIdx,incastSlots,outcastSlots,staticSuccessors\n"
    for stage in range(_STAGES):
        for op in range(_OPS):
            declared = stage, 17 * 10**18 + stage, f'"stage{stage}"', op, f"[{stage};{stage + 1}]", f"[{stage + 1}]"
            yield ",".join(map(str, (*declared, *_static_successors(op)))) + "\n"


def _cell_lines() -> Iterator[str]:
    yield _CELL_HEADER
    yield from (f"{stage + 1},partial,0,-1,[64;128],{_CELLS},1\n" for stage in range(_STAGES))


def _access_lines(batches: int) -> Iterator[str]:
    yield _ACCESS_HEADER
    for batch in range(batches):
        for call in range(_CALLS_PER_BATCH):
            stage, place = divmod(call, _CALLS_PER_STAGE)
            yield f"{batch},{stage},{call},0,{call << 16},R,[{place % _CELLS}],1\n"
            for access in "WR" if place % _CHAINED_CALLS else "W":
                cell = place // _CHAINED_CALLS
                yield f"{batch},{stage + 1},{call},{_LAST},{call << 16 | _LAST},{access},[{cell}],1\n"


def _stitch_lines(batches: int) -> Iterator[str]:
    ends = (f"{end}{what}" for end in ("producer", "consumer") for what in ("FuncKey", "FuncIdx", "OpIdx", "TaskId"))
    yield f"stitchKind,slotIdx,{','.join(ends)}\n"
    for call in list(range(_CALLS_PER_BATCH)) * batches:
        stage = call // _CALLS_PER_STAGE
        for other, op in _stitched(call):
            consumer = f"{other // _CALLS_PER_STAGE},{other},{op},{other << 16 | op}"
            yield f"default,{stage + 1},{stage},{call},{_LAST},{call << 16 | _LAST},{consumer}\n"


def interleaved_writers(folder: Path, tasks: int) -> Path:
    """Tiles that take turns, each written by a chain of 100 tasks whose middle edge is lost."""
    run, tiles = folder / f"interleaved-{tasks}", tasks // WRITERS_PER_TILE

    def successors(task: int) -> list[int]:
        return [] if task // tiles + 1 in (WRITERS_PER_TILE // 2, WRITERS_PER_TILE) else [task + tiles]

    def accesses() -> Iterator[str]:
        yield _ACCESS_HEADER
        for task, access in product(range(tasks), "RW"):
            yield f"0,1,{task >> 16},{task & 0xFFFF},{task},{access},[{task % tiles}],1\n"

    generated(run / "dyn_topo.txt", lambda: _plain_topology_lines(tasks, successors))
    generated(run / "dep_verify_dump/dyn_slot_access.csv", accesses)
    generated(run / "dep_verify_dump/slot_cell_table.csv", lambda: [_CELL_HEADER, f"1,partial,0,-1,[8;8],{tiles},1\n"])
    return run


def reused_buffer(folder: Path, tasks: int) -> Path:
    """A correct chain, of which every task reads and writes all of one buffer."""
    run = folder / f"reuse-{tasks}"

    def accesses() -> Iterator[str]:
        yield "seqNo,funcIdx,opIdx,taskId,rootIndex,accessType,base,end,offset,shape,rawShape,location,allConcrete\n"
        for task, access in product(range(tasks), "RW"):
            yield f"0,{task >> 16},{task & 0xFFFF},{task},0,{access},4096,4352,[0;0],[8;8],[8;8],OUTCAST,1\n"

    generated(
        run / "dyn_topo.txt", lambda: _plain_topology_lines(tasks, lambda task: range(tasks)[task + 1 : task + 2])
    )
    generated(run / "dep_verify_dump/mem_rawtensor_access.csv", accesses)
    return run


def _plain_topology_lines(tasks: int, successors: Callable[[int], Iterable[int]]) -> Iterator[str]:
    yield _TOPOLOGY_HEADER
    for task in range(tasks):
        yield ",".join(map(str, (0, task, 0, 7, 1, 0, 9, 0, 0, -1, 0, *successors(task)))) + "\n"
