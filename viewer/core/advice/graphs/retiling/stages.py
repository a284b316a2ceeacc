"""The run as stages: the tasks of one loop body that work on the same tiles."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import prod
from typing import NamedTuple

import numpy as np

from viewer.core.advice.graphs.cores import cores_of
from viewer.core.analysis.analyses import Analyses
from viewer.core.analysis.tiling.extents import Shape, pieces, tile_count
from viewer.core.analysis.tiling.lines import REDUCTIONS, TiledLine
from viewer.core.analysis.tiling.settings import TileSetting
from viewer.core.model.arrays import NONE, Ints, distinct, groups, mask_of, min_by, pair_keys, sum_by
from viewer.core.model.kernel_code import CompiledKernels
from viewer.core.model.part import Part
from viewer.core.model.program import DEVICE_MEMORY, Leaf
from viewer.core.progress import checkpoint


class TaskTraffic(NamedTuple):
    """What tasks copy to and from device memory, and what they compute."""

    loads: float = 0
    stores: float = 0
    moved_bytes: float = 0
    cycles: float = 0
    """Of computing, by the compiler's estimates."""

    def scaled(self, copies: float, volume: float) -> TaskTraffic:
        return TaskTraffic(self.loads * copies, self.stores * copies, self.moved_bytes * volume, self.cycles * volume)


@dataclass(frozen=True, eq=False)
class TileStage:
    """The counts are those of one loop step, unless they say otherwise."""

    settings: tuple[TileSetting, ...]
    """There are several where PyPTO fused their lines into one task. The first is that of `line`."""
    line: TiledLine
    """The one that has most tiles, or in a chain the one that has most rows in a tile."""
    chain: tuple[tuple[TileSetting, TiledLine], ...]
    """Its matmuls, if each task takes a band of rows through several. No option parts such a task."""
    reduced_axes: frozenset[int]
    name: str
    tasks: Ints
    """Of the whole run."""
    body: int
    cores: int
    rounds: int
    """How many groups of loop steps must run one after another."""
    links: int
    """How many tasks of one step must run one after another, as when a reduction is cut."""
    edges: float
    neighbours: float
    """The tasks and hubs at the edges' other ends."""
    is_first: bool
    """It waits for no task of its own step, so one hub releases all of its tasks."""
    is_alone: bool
    """Nor does any such task wait for it."""
    busy_ns: float
    path_ns: int
    """Its part of the whole run's critical path, with the waits for its tasks."""
    traffic: TaskTraffic
    spilled: TaskTraffic
    """The part of `traffic` that only makes room in a buffer."""

    @property
    def setting(self) -> TileSetting:
        return self.settings[0]

    @property
    def is_cube(self) -> bool:
        return self.setting.is_cube

    @property
    def steps(self) -> int:
        return self.line.steps

    @property
    def task_count(self) -> float:
        return len(self.tasks) / self.steps

    @property
    def ready_together(self) -> int:
        """How many of today's tasks could run at once."""
        return max(1, round(len(self.tasks) / self.rounds / self.links))

    def clipped(self, sides: Shape) -> Shape:
        return tuple(map(min, sides, self.line.extent))

    def shared_and_own(self, sides: Shape) -> tuple[int, int]:
        """A cube tile's m and n, with that of the operand first which merged tiles share."""
        m, _k, n = self.clipped(sides)
        return (m, n) if n < self.line.extent[2] else (n, m)

    def results(self, sides: Shape) -> int:
        """The tiles of its result. Each is a task, unless PyPTO merges them."""
        assert self.line.whole
        if self.chain:
            return self.line.whole.repeats * pieces(self.line.extent[0], sides[0])
        kept = [axis for axis in range(len(self.line.extent)) if axis not in self.reduced_axes]
        extent, own = (tuple(shape[axis] for axis in kept) for shape in (self.line.extent, sides))
        return self.line.whole.repeats * tile_count(extent, own)

    def cuts(self, sides: Shape) -> int:
        """The tiles that are reduced into one result."""
        return prod(-(-self.line.extent[axis] // sides[axis]) for axis in self.reduced_axes)


def tile_stages(analyses: Analyses, settings: Sequence[TileSetting]) -> list[TileStage]:
    """Those whose shapes and times the run shows, in the order of their first tasks."""
    if not settings or analyses.path is None or analyses.part.edges is None:
        return []
    measurer = _StageMeasurer(analyses)
    stages = (measurer.stage(lines, tasks) for lines, tasks in _fused(settings, len(analyses.part.tasks)))
    return sorted(filter(None, stages), key=lambda stage: stage.tasks[0])


def _fused(settings: Sequence[TileSetting], count: int) -> Iterator[tuple[list[tuple[TileSetting, TiledLine]], Ints]]:
    """The lines that share tasks, with those tasks."""
    lines = [(setting, line) for setting in settings for line in setting.lines]
    group_of_line, line_of_task = np.arange(len(lines)), np.full(count, NONE)
    for number, (_setting, line) in enumerate(lines):
        checkpoint()
        earlier = distinct(line_of_task[line.tasks])
        group_of_line[np.isin(group_of_line, group_of_line[earlier[earlier >= 0]])] = number
        line_of_task[line.tasks] = number
    for _group, numbers in groups(group_of_line):
        own = [lines[number] for number in numbers.tolist()]
        yield own, distinct(np.concatenate([line.tasks for _setting, line in own]))


def _chain_in(lines: Sequence[tuple[TileSetting, TiledLine]], tasks: int) -> tuple[tuple[TileSetting, TiledLine], ...]:
    """PyPTO fuses a matmul with one that takes its result, into a task for each band of the tallest tile."""
    if len(lines) < 2 or not all(setting.is_cube and line.whole for setting, line in lines):
        return ()
    chain = sorted(lines, key=lambda entry: (entry[1].tile.sides[0], entry[1].extent[1]), reverse=True)
    tallest = chain[0][1]
    assert tallest.whole
    bands = tallest.steps * tallest.whole.repeats * pieces(tallest.extent[0], tallest.tile.sides[0])
    return tuple(chain) if bands == tasks and len({line.extent[0] for _setting, line in lines}) == 1 else ()


class _StageMeasurer:
    def __init__(self, analyses: Analyses) -> None:
        part, path = analyses.part, analyses.path
        assert path
        self._analyses, self._part = analyses, part
        on_path = path.task >= 0
        self._path_ns = sum_by(path.task[on_path], (path.wait_ns + path.run_ns)[on_path], len(part.tasks))
        depth = analyses.dag.longest_before(part.tasks.is_work.astype(np.int64))
        self._turn = pair_keys(analyses.batches.ended_before[analyses.batches.of_task], depth)

    def stage(self, lines: Sequence[tuple[TileSetting, TiledLine]], tasks: Ints) -> TileStage | None:
        part, program, calls, edges = self._part, self._part.program, self._part.calls, self._part.edges
        assert program
        assert calls
        assert edges
        setting, line = max(lines, key=lambda entry: (entry[1].tile_count, prod(entry[1].extent)))
        if chain := _chain_in(lines, len(tasks)):
            setting, line = chain[0]
        is_plain = all(other.whole and own.is_cube == setting.is_cube for own, other in lines)
        if not is_plain or len(setting.sides) < len(line.extent) or not part.tasks.is_work[tasks].all():
            return None
        if not (busy_ns := int(part.tasks.busy_ns[tasks].sum())):
            return None
        reduces = any(operator.role in REDUCTIONS for _own, other in lines for operator in other.operators)
        reduced_axes = {axis for axis in setting.reduced_axes if reduces and axis < len(line.extent)}
        step = np.unique(calls.instance[tasks], return_inverse=True)[1]
        is_own = mask_of(tasks, len(part.tasks))
        feeding = edges.source[is_own[edges.target] & ~is_own[edges.source]]
        fed = edges.target[is_own[edges.source] & ~is_own[edges.target]]
        traffic, spilled = self._traffic(tasks)
        return TileStage(
            settings=tuple(dict.fromkeys([setting, *(own for own, _line in lines)])),
            line=line,
            chain=chain,
            reduced_axes=frozenset({1} if setting.is_cube else reduced_axes),
            name=part.tasks.name[int(tasks[0])],
            tasks=tasks,
            body=program.calls[program.call_of_task[tasks[0]]].root,
            cores=len(cores_of(part, tasks)[1]),
            rounds=len(distinct(min_by(step, self._turn[tasks], int(step.max()) + 1))),
            links=len(distinct(self._turn[tasks[step == 0]])),
            edges=(len(feeding) + len(fed)) / line.steps,
            neighbours=(len(distinct(feeding)) + len(distinct(fed))) / line.steps,
            is_first=not part.tasks.is_work[feeding].any(),
            is_alone=not part.tasks.is_work[np.append(feeding, fed)].any(),
            busy_ns=busy_ns / line.steps,
            path_ns=int(self._path_ns[tasks].sum()),
            traffic=traffic.scaled(1 / line.steps, 1 / line.steps),
            spilled=spilled.scaled(1 / line.steps, 1 / line.steps),
        )

    def _traffic(self, tasks: Ints) -> tuple[TaskTraffic, TaskTraffic]:
        """Of all these tasks, and of their spills."""
        program = self._part.program
        assert program
        by_leaf: dict[int | None, list[int]] = {}
        for _call, places in groups(program.call_of_task[tasks]):
            task = int(tasks[places[0]])
            by_leaf.setdefault(program.calls[program.call_of_task[task]].leaf, [task, 0])[1] += len(places)
        total = np.zeros((2, len(TaskTraffic._fields)))
        for leaf, (task, count) in by_leaf.items():
            checkpoint()
            if leaf is not None:
                total += count * np.array(_traffic_of(program.leaves[leaf], _spill_copies(self._part, task)))
        return TaskTraffic(*total[0].tolist()), TaskTraffic(*total[1].tolist())


def _spill_copies(part: Part, task: int) -> list[int]:
    """The magics of the operators that spill."""
    compiled = part.tables.get(CompiledKernels)
    codes = (compiled.kernels[place].statements for place in compiled.of_task[task].tolist()) if compiled else ()
    return [magic for code in codes for magic in code.ident[code.is_spill].tolist()]


def _traffic_of(leaf: Leaf, spill_copies: Sequence[int]) -> tuple[TaskTraffic, TaskTraffic]:
    code, tensors = leaf.columns, leaf.tensors
    off_chip = tensors.memory.equals(DEVICE_MEMORY)
    is_load = code.inputs.any_of(off_chip) & code.outputs.any_of(~off_chip)
    is_store = code.outputs.any_of(off_chip) & code.inputs.any_of(~off_chip) & ~is_load
    size_bytes = np.array([prod(shape) for shape in tensors.shape.tolist()] + [0], float)
    size_bytes[:-1] *= tensors.element_bits * ~off_chip / 8

    def among(rows: np.ndarray) -> TaskTraffic:
        moved = np.append(code.outputs.take(rows & is_load).values, code.inputs.take(rows & is_store).values)
        cycles = code.latency[rows & ~code.is_move & ~is_load & ~is_store].clip(min=0).sum()
        return TaskTraffic((rows & is_load).sum(), (rows & is_store).sum(), size_bytes[moved].sum(), cycles)

    return among(np.ones(len(code.magic), np.bool_)), among(np.isin(code.magic, spill_copies))
