"""A made-up attention layer, its schedule on made-up cores, and four planted faults.

Every root has the same shape: four tasks each compute a quarter of a tile, and a fifth joins them.
"""

import heapq
import random
from dataclasses import dataclass, field

TILES, PARTS, TILE_ROWS, TILE_COLUMNS = 12, 4, 64, 512
JOIN = PARTS
"""The operation index of a root's fifth task."""
CORES = {"AIC": 8, "AIV": 12}
TICKS_PER_US = 50
_DISPATCH_TICKS = 9


@dataclass(frozen=True)
class Subgraph:
    label: str
    core_type: str
    opcodes: tuple[str, ...]
    ticks: int
    line: int


@dataclass(frozen=True)
class DemoRoot:
    name: str
    calls_per_tile: int
    """More than one call accumulates into the tile, so each must wait for the one before."""
    part: Subgraph
    join: Subgraph


ROOTS = (
    DemoRoot(
        "norm",
        1,
        Subgraph("square", "AIV", ("MUL",), 70, 12),
        Subgraph("rms_scale", "AIV", ("ROWSUM", "SQRT", "DIV"), 110, 14),
    ),
    DemoRoot(
        "proj", 3, Subgraph("matmul", "AIC", ("A_MUL_B",), 150, 21), Subgraph("accumulate", "AIV", ("ADD",), 170, 23)
    ),
    DemoRoot(
        "attend",
        1,
        Subgraph("scores", "AIC", ("A_MUL_B",), 120, 31),
        Subgraph("softmax", "AIV", ("ROWMAX", "SUB", "EXP", "ROWSUM", "DIV"), 330, 33),
    ),
)
TENSORS = ("x", "x_norm", "qkv", "probs")
"""By slot. Root i reads slot i and writes slot i + 1."""
RACED_TILE, LOST_EDGE_TILE, WRONG_SLOT_TILE = 4, 7, 10
LOST_FLAG_SUBGRAPH = "softmax"


@dataclass(eq=False)
class DemoTask:
    root: int
    func_index: int
    op_index: int
    tile: int
    static: list["DemoTask"] = field(default_factory=list)
    stitched: list["DemoTask"] = field(default_factory=list)
    core: int = 0
    start: int = 0
    end: int = 0

    @property
    def id(self) -> int:
        return self.func_index << 16 | self.op_index

    @property
    def subgraph(self) -> Subgraph:
        return ROOTS[self.root].join if self.op_index == JOIN else ROOTS[self.root].part


def build_tasks() -> list[DemoTask]:
    tasks: list[DemoTask] = []
    finished: dict[tuple[int, int], DemoTask] = {}
    for number, root in enumerate(ROOTS):
        for tile in range(TILES):
            for call in range(root.calls_per_tile):
                *parts, join = instance = [DemoTask(number, len(tasks) // 5, op, tile) for op in range(PARTS + 1)]
                tasks += instance
                for part in parts:
                    if (root.name, tile, part.op_index) != ("attend", LOST_EDGE_TILE, 3):
                        part.static.append(join)
                if number:
                    finished[number - 1, tile].stitched += parts
                if call and (tile, call) != (RACED_TILE, 1):
                    finished[number, tile].stitched.append(join)
                finished[number, tile] = join
    _schedule(tasks)
    return tasks


def _schedule(tasks: list[DemoTask]) -> None:
    """Each task goes, as soon as it is ready, to the core of its type that is free first."""
    noise = random.Random(1)
    waiting = dict.fromkeys(tasks, 0)
    for task in tasks:
        for successor in task.static + task.stitched:
            waiting[successor] += 1
    ready = [(0, task.id, task) for task in tasks if not waiting[task]]
    free = {"AIC": [(0, core) for core in range(CORES["AIC"])]}
    free["AIV"] = [(0, CORES["AIC"] + core) for core in range(CORES["AIV"])]
    dispatched = 0
    while ready:
        ready_at, _, task = heapq.heappop(ready)
        free_at, task.core = heapq.heappop(free[task.subgraph.core_type])
        dispatched = max(dispatched + 2, ready_at)
        task.start = max(dispatched, free_at) + _DISPATCH_TICKS
        task.end = task.start + round(task.subgraph.ticks * noise.uniform(0.85, 1.25))
        heapq.heappush(free[task.subgraph.core_type], (task.end, task.core))
        for successor in task.static + task.stitched:
            waiting[successor] -= 1
            successor.start = max(successor.start, task.end)
            if not waiting[successor]:
                heapq.heappush(ready, (successor.start, successor.id, successor))
