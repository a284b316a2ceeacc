"""Writes the demo of a race in PyPTO's own file formats, so that the ordinary readers open it."""

import json
from collections.abc import Iterable
from pathlib import Path

from viewer.core.demo import model
from viewer.core.demo.model import JOIN, PARTS, ROOTS, TENSORS, DemoTask
from viewer.core.demo.program import leaf_hash, opmagic, program_document, root_hash

_CLOCK_START = 5_000_000


def write_demo(folder: Path) -> Path:
    tasks = model.build_tasks()
    dump = folder / "dep_verify_dump"
    dump.mkdir(parents=True)
    (folder / "program.json").write_text(json.dumps(program_document()))
    (folder / "tilefwk_L1_prof_data.json").write_text(json.dumps(_timings(tasks)))
    _write_rows(
        folder / "dyn_topo.txt",
        "seqNo,taskId,rootIndex,rootHash,opmagic,leafIndex,leafHash,coreType,psgId,wrapId,staticSuccCount,successors",
        map(_topology_row, tasks),
    )
    _write_declarations(dump)
    _write_rows(
        dump / "dyn_slot_access.csv",
        "seqNo,slotIdx,funcIdx,opIdx,taskId,accessType,cellIdxList,allConcrete",
        (
            (0, slot, t.func_index, t.op_index, t.id, access, f"[{t.tile}]", 1)
            for t in tasks
            for slot, access in _accesses(t)
        ),
    )
    _write_rows(
        dump / "dyn_stitch_edges.csv",
        "stitchKind,slotIdx,producerFuncKey,producerFuncIdx,producerOpIdx,producerTaskId,"
        "consumerFuncKey,consumerFuncIdx,consumerOpIdx,consumerTaskId",
        (_stitch_row(producer, consumer) for producer in tasks for consumer in producer.stitched),
    )
    return folder


def _write_rows(path: Path, header: str, rows: Iterable[Iterable[object]]) -> None:
    path.write_text("".join(f"{line}\n" for line in (header, *(",".join(map(str, row)) for row in rows))))


def _write_declarations(dump: Path) -> None:
    _write_rows(
        dump / "slot_mapping.csv",
        "frontendSlotIdx,runtimeSlotIdx,slotRole,tensorName,funcRawName",
        ((slot, slot, "INTERNAL", f'"{name}"', '""') for slot, name in enumerate(TENSORS)),
    )
    _write_rows(
        dump / "slot_cell_table.csv",
        "slotIdx,stitchPolicy,rootHash,funcKey,cellShape,cellCount,outcastCount",
        ((slot, "partial", 0, -1, f"[{model.TILE_ROWS};{model.TILE_COLUMNS}]", model.TILES, 1) for slot in (1, 2, 3)),
    )
    _write_rows(
        dump / "static_topo.csv",
        "funcKey,rootHash,rawName,opIdx,incastSlots,outcastSlots,staticSuccessors",
        (
            (
                key,
                root_hash(key),
                f'"TENSOR_{root.name}_root"',
                op,
                f"[{key};{key + 1}]",
                f"[{key + 1}]",
                *([JOIN] if op < JOIN else []),
            )
            for key, root in enumerate(ROOTS)
            for op in range(PARTS + 1)
        ),
    )


def _topology_row(task: DemoTask) -> tuple[int, ...]:
    leaf = int(task.op_index == JOIN)
    origin = (
        task.root,
        root_hash(task.root),
        opmagic(task.op_index),
        2 * task.root + leaf,
        leaf_hash(task.root, task.op_index),
    )
    successors = (successor.id for successor in task.static + task.stitched)
    return 0, task.id, *origin, int(task.subgraph.core_type == "AIC"), leaf, -1, len(task.static), *successors


def _accesses(task: DemoTask) -> list[tuple[int, str]]:
    if task.op_index != JOIN:
        return [(task.root, "R")]
    return [(task.root + 1, access) for access in ("WR" if ROOTS[task.root].calls_per_tile > 1 else "W")]


def _stitch_row(producer: DemoTask, consumer: DemoTask) -> tuple[object, ...]:
    is_planted = (consumer.root, consumer.tile, consumer.op_index) == (2, model.WRONG_SLOT_TILE, 0)
    ends = (value for task in (producer, consumer) for value in (task.root, task.func_index, task.op_index, task.id))
    return "default", producer.root if is_planted else producer.root + 1, *ends


def _timings(tasks: list[DemoTask]) -> list[dict[str, object]]:
    """With `completeSeq`, which marks them as simulated."""
    types = [core_type for core_type, count in model.CORES.items() for _ in range(count)]
    return [
        {
            "blockIdx": core,
            "coreType": core_type,
            "tasks": [
                {
                    "seqNo": 0,
                    "taskId": t.id,
                    "execStart": _CLOCK_START + t.start,
                    "execEnd": _CLOCK_START + t.end,
                    "completeSeq": place,
                }
                for place, t in enumerate(tasks)
                if t.core == core
            ],
        }
        for core, core_type in enumerate(types)
    ]
