"""Drawing the on-chip memory of a kernel with very many allocations."""

import json
import random
import statistics
import time
from collections.abc import Iterator
from pathlib import Path

from benchmarks.inputs import generated
from benchmarks.measure import expect, result
from benchmarks.window import new_window
from viewer.core.workspace.inside import target_inside
from viewer.core.workspace.source import Source

_BOXES, _SLOTS, _SLOT_BYTES = 20_000, 6, 32 << 10


def frames(folder: Path) -> None:
    """The slowest zoom, from all the boxes in view to a few."""
    path = folder / f"buffers-{_BOXES}" / "program.json"
    generated(path, _program)
    window = new_window()
    state, canvas = window.state, window.workbench.trace_view.timeline.buffers
    window.opener.open([Source(path.parent)])
    state.runner.settle()
    state.link_followed.emit(target_inside(state.current, 0, 0))
    state.runner.settle()
    expect("the boxes in view", len(canvas.bands()[0].edges.row), _BOXES)

    def paint_ms() -> float:
        started = time.process_time()
        canvas.repaint()
        return 1000 * (time.process_time() - started)

    medians_ms = []
    for _ in range(14):
        medians_ms.append(statistics.median(paint_ms() for _ in range(9)))
        state.viewport.zoom(2)
    result("drawing a buffer with 20,000 allocations", "", "", max(medians_ms), 16, " ms")
    window.close()


def _program() -> Iterator[str]:
    """One leaf, which loads tiles of any size into a ring of slots."""
    noise, tensors, operations = random.Random(1), [], [{"opmagic": _BOXES, "opcode": "PHASE1"}]
    for tile in range(_BOXES):
        begin = tile % _SLOTS * _SLOT_BYTES + 32 * noise.randrange(256)
        life = [100 * max(0, tile - _SLOTS + 1), 100 * (tile + 1)]
        placed = {"mem_id": tile, "mem_range": [begin, begin + 32 * noise.randrange(1, 768)], "life_range": life}
        tensors.append({"magic": tile, "rawtensor": tile, "shape": [8], "mem_type": {"asis": 0}, **placed})
        operands = {"ioperands": [_BOXES], "ooperands": [tile]}
        operations.append({"opmagic": tile, "opcode": "COPY_IN", "latency": 100, **operands})
    tensors.append({"magic": _BOXES, "rawtensor": _BOXES, "shape": [8], "mem_type": {"asis": 15}})
    call = {"opmagic": 0, "opcode": "CALL", "calleehash": 2}
    root = {"hash": 1, "graphtype": 2, "functype": 1, "operations": [call], "topo": {"entrys": [{"esg_id": 0}]}}
    leaf = {"hash": 2, "graphtype": 3, "operations": operations, "tensors": tensors}
    yield json.dumps({"version": "2.0", "entryhash": "1", "functions": [root, leaf]})
