"""How long a stage would take with other tiles. Only the ratio to today's time is used, so constant errors cancel.

A task's time is a latency for each copy, plus its bytes and its arithmetic. The latency is whatever today's tasks took
beyond those two. A stage's time is that of its waves on the cores, or of its schedulers if they are slower.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from math import ceil, prod
from typing import NamedTuple

import numpy as np

from viewer.core.advice.graphs.retiling.stages import TaskTraffic, TileStage
from viewer.core.analysis.analyses import Analyses
from viewer.core.analysis.tiling.extents import pieces
from viewer.core.analysis.tiling.lines import TiledLine
from viewer.core.analysis.tiling.settings import TileSetting
from viewer.core.model.program import Tile

# An Atlas A2, as PyPTO's simulator and its platform file have it.
_CYCLES_PER_NS = 1.8
_SIMULATED_BYTES_PER_NS, _DEVICE_BYTES_PER_NS = 96 * _CYCLES_PER_NS, 32 * _CYCLES_PER_NS
_LONGEST_LOAD_LATENCY_NS = 1400 / _CYCLES_PER_NS
_STORE_TO_LOAD_LATENCY = 300 / 1400
_CUBE_BITS_PER_CYCLE = 16 * 16 * 16 * 16
"""It multiplies two blocks of 16 by 16 half-precision numbers."""
_SUM_BYTES = 4
_SAME_COUNT = 0.15
"""Tiles at an edge merge differently, so two counts of tasks that are this close have one cause."""


class Dispatch(NamedTuple):
    """What it costs to start tasks. The defaults are the simulator's, for runs that are too short to show theirs."""

    schedulers: int = 6
    task_ns: float = 111
    edge_ns: float = 217
    round_ns: float = 1600
    """For a scheduler to poll its cores once."""

    @property
    def gap_ns(self) -> float:
        """Between two tasks on one core."""
        return 1.5 * self.round_ns

    @staticmethod
    def of(analyses: Analyses) -> Dispatch:
        if (found := analyses.schedulers) and (found.is_recorded or (found.round_ns and found.resolve_ns)):
            return Dispatch(found.count, found.task_ns(0), found.resolve_ns, found.round_ns)
        if analyses.part.capture.is_simulated or analyses.graph_network is None:
            return Dispatch()
        gap_ns = float(np.median(analyses.graph_network.core_delay_ns.clip(min=0)))
        return Dispatch(edge_ns=0, round_ns=gap_ns / 1.5)


@dataclass(frozen=True)
class Tuning:
    """Settings that differ from today's."""

    tiles: Mapping[TileSetting, Tile] = field(default_factory=dict)
    merges: Mapping[bool, int] = field(default_factory=dict)
    """How many tiles make a task, by whether they are the cube's."""

    def __or__(self, other: Tuning) -> Tuning:
        return Tuning({**self.tiles, **other.tiles}, {**self.merges, **other.merges})

    def tile_of(self, stage: TileStage) -> Tile:
        return self.tiles.get(stage.setting, stage.setting.tile)


class StageCost(NamedTuple):
    """The counts are those of one loop step."""

    tasks: int
    merged: int
    """Tiles of the result in one task."""
    loads: float
    """Of one task."""
    task_ns: float
    waves: int
    time_ns: float
    """Of all steps."""


class CostModel:
    def __init__(self, analyses: Analyses, stages: Sequence[TileStage], set_merges: Mapping[bool, int]) -> None:
        """`set_merges` has the merge counts that the kernel's source is known to set."""
        self.stages, self._dispatch = stages, Dispatch.of(analyses)
        self._bytes_per_ns = _SIMULATED_BYTES_PER_NS if analyses.part.capture.is_simulated else _DEVICE_BYTES_PER_NS
        self._bodies: dict[int, list[TileStage]] = {}
        for stage in stages:
            self._bodies.setdefault(stage.body, []).append(stage)
        self._forced: dict[TileStage, int] = {}
        for stage in sorted(stages, key=lambda stage: stage.is_cube):
            if forced := self._forced_merge(stage, stage.is_cube in set_merges):
                self._forced[stage] = set_merges.get(stage.is_cube, forced)
        self._calibration = {stage: self._calibrated(stage) for stage in stages}
        self.today = {stage: self._cost_today(stage) for stage in stages}
        self.weight_ns = {stage: self._weight_ns(stage) for stage in stages}

    def changed(self, tuning: Tuning) -> dict[TileStage, StageCost]:
        """The stages that would change. One's tile can change how PyPTO merges another's."""
        bodies = {stage.body for stage in self.stages if stage.setting in tuning.tiles or tuning.merges}
        costs = {}
        for stage in (stage for body in bodies for stage in self._bodies[body]):
            tile, merged = tuning.tile_of(stage), self._merged(stage, tuning)
            if tile != stage.setting.tile or merged != self.today[stage].merged:
                costs[stage] = self._cost(stage, tile, merged)
        return costs

    def factor(self, stage: TileStage, cost: StageCost) -> float:
        return cost.time_ns / self.today[stage].time_ns

    def saving_ns(self, costs: Mapping[TileStage, StageCost]) -> float:
        """A stage gains only as far as the run waits for it, but may lose wherever it is."""
        factors = ((stage, self.factor(stage, cost)) for stage, cost in costs.items())
        return sum(
            (1 - factor) * max(self.weight_ns[stage], self.today[stage].time_ns * (factor > 1))
            for stage, factor in factors
        )

    def _weight_ns(self, stage: TileStage) -> float:
        """How long the run waits for it. Stages share schedulers, so the critical path tells only half."""
        body = self._bodies[stage.body]
        share = self.today[stage].time_ns / sum(self.today[other].time_ns for other in body)
        return (stage.path_ns + share * sum(other.path_ns for other in body)) / 2

    def _merged(self, stage: TileStage, tuning: Tuning) -> int:
        if stage.chain:
            return 1
        wanted = tuning.merges.get(stage.is_cube) or self._forced.get(stage) or self._own_merge(stage, tuning)
        return min(wanted, stage.results(tuning.tile_of(stage).sides))

    def _own_merge(self, stage: TileStage, tuning: Tuning) -> int:
        """How many tiles PyPTO 0.2.0 merges where no option says."""
        count = stage.results(tuning.tile_of(stage).sides)
        if not stage.is_cube:  # it merges only those that share a neighbour, so today's is the most that is known
            return 1 if stage.is_alone else max(1, min(count // stage.cores, _merged_today(stage)))
        body = self._bodies[stage.body]
        if stage is next(other for other in body if other.is_cube):  # it counts the vector tasks with the first matmul
            count += sum(self._task_count(other, tuning) for other in body if not other.is_cube)
        return max(1, count // (2 * stage.cores))

    def _task_count(self, stage: TileStage, tuning: Tuning) -> int:
        if stage.setting not in tuning.tiles and stage.is_cube not in tuning.merges:
            return round(stage.task_count)
        return pieces(stage.results(tuning.tile_of(stage).sides), self._merged(stage, tuning))

    def _forced_merge(self, stage: TileStage, is_set: bool) -> int | None:
        """Today's merge count, if an option must have set it."""
        expected, seen = self._own_merge(stage, Tuning()), _merged_today(stage)
        tasks = pieces(stage.results(stage.setting.sides), expected)
        is_own = seen == expected or abs(tasks - stage.task_count) <= _SAME_COUNT * tasks
        return None if is_own and not (is_set and (stage.is_cube or seen > 1)) else seen

    def _calibrated(self, stage: TileStage) -> tuple[float, float]:
        """The latency of a load, and the factor, with which the model gives today's task times."""
        traffic = self._traffic_today(stage)
        task_ns, streaming_ns = stage.busy_ns / stage.task_count, self._task_ns(traffic, 0)
        latency_ns = min(max(0, task_ns - streaming_ns) / max(_copies(traffic), 1e-9), _LONGEST_LOAD_LATENCY_NS)
        return latency_ns, task_ns / max(1, self._task_ns(traffic, latency_ns))

    def _traffic_today(self, stage: TileStage) -> TaskTraffic:
        if not stage.is_cube:
            return stage.traffic.scaled(1 / stage.task_count, 1 / stage.task_count)
        merged = stage.results(stage.setting.sides) / stage.task_count
        spilled = stage.spilled.scaled(1 / stage.task_count, 1 / stage.task_count)
        return TaskTraffic(*np.add(_cube_traffic(stage, stage.setting.tile, merged), spilled))

    def _task_ns(self, traffic: TaskTraffic, latency_ns: float) -> float:
        return (
            _copies(traffic) * latency_ns + traffic.moved_bytes / self._bytes_per_ns + traffic.cycles / _CYCLES_PER_NS
        )

    def _cost_today(self, stage: TileStage) -> StageCost:
        tasks, loads = max(1, round(stage.task_count)), stage.traffic.loads / stage.task_count
        task_ns = stage.busy_ns / stage.task_count
        merged = self._merged(stage, Tuning())
        return StageCost(tasks, merged, loads, task_ns, *self._on_cores(stage, tasks, stage.links, task_ns))

    def _cost(self, stage: TileStage, tile: Tile, merged: int) -> StageCost:
        tasks, links = pieces(stage.results(tile.sides), merged), 1
        traffic = (_cube_traffic if stage.is_cube else _vector_traffic)(stage, tile, merged)
        latency_ns, scale = self._calibration[stage]
        task_ns = scale * self._task_ns(traffic, latency_ns)
        if stage.cuts(tile.sides) > 1 or stage.cuts(stage.setting.sides) == 1:  # whatever chains its tasks stays
            links = stage.links
        waves, time_ns = self._on_cores(stage, tasks * links, links, task_ns / links)
        return StageCost(tasks * links, merged, traffic.loads / links, task_ns / links, waves, time_ns)

    def _on_cores(self, stage: TileStage, tasks: int, links: int, task_ns: float) -> tuple[int, float]:
        """The waves of the tasks that are ready together, and the time of all."""
        dispatch, steps = self._dispatch, stage.steps / stage.rounds
        ready = steps * tasks / links
        waves = ceil(ready / stage.cores)
        edges = steps * max(stage.edges * tasks / stage.task_count, stage.neighbours) / links
        serving_ns = (ready * dispatch.task_ns + edges * dispatch.edge_ns) / dispatch.schedulers
        # One scheduler releases all of a step's first tasks in turn, and has begun before the first starts.
        release_ns = stage.is_first * ready / min(steps, dispatch.schedulers) * dispatch.edge_ns - 2 * dispatch.round_ns
        first_wave = min(1, stage.cores / ready)
        ramp_ns = max(dispatch.round_ns, release_ns * first_wave, serving_ns * first_wave / 2)
        last_start_ns = max(
            ramp_ns + (waves - 1) * (task_ns + dispatch.gap_ns),
            release_ns,
            serving_ns * (1 - first_wave / 2) + (waves - 1) * dispatch.round_ns,  # the last wave is retired afterwards
        )
        turns = stage.rounds * links
        return waves, turns * (last_start_ns + task_ns) + (turns - stage.is_first) * dispatch.gap_ns


def _merged_today(stage: TileStage) -> int:
    return max(1, ceil(stage.results(stage.setting.sides) / stage.task_count - _SAME_COUNT))


def _copies(traffic: TaskTraffic) -> float:
    return traffic.loads + _STORE_TO_LOAD_LATENCY * traffic.stores


def _vector_traffic(stage: TileStage, tile: Tile, merged: float) -> TaskTraffic:
    """One task's: today's, less the spills, cut into other tiles."""
    today, sides = stage.setting.sides, tile.sides
    tiles_today, tiles = stage.results(today) * stage.cuts(today), merged * stage.cuts(sides)
    volume = tiles * prod(stage.clipped(sides)) / (tiles_today * prod(stage.clipped(today)))
    return TaskTraffic(*np.subtract(stage.traffic, stage.spilled).tolist()).scaled(tiles / tiles_today, volume)


def _cube_traffic(stage: TileStage, tile: Tile, merged: float) -> TaskTraffic:
    """One task's."""
    if not stage.chain:
        return _matmul_traffic(stage.setting, stage.line, tile, merged, stage.shared_and_own(tile.sides))
    rows, total = stage.clipped(tile.sides)[0], np.zeros(len(TaskTraffic._fields))
    for setting, line in stage.chain:
        own = tile if setting is stage.setting else setting.tile
        m = min(rows, own.sides[0]) if tile == stage.setting.tile else rows
        n = min(own.sides[2], line.extent[2])
        total += np.multiply(pieces(rows, m), _matmul_traffic(setting, line, own, pieces(line.extent[2], n), (m, n)))
    return TaskTraffic(*total.tolist())


def _matmul_traffic(
    setting: TileSetting, line: TiledLine, tile: Tile, count: float, sides: tuple[int, int]
) -> TaskTraffic:
    """Of `count` tiles that share the operand of the first side. All but the last piece is multiplied as one loads."""
    (shared, own), depth, bits = sides, line.extent[1], setting.element_bits
    loads_a, loads_b = (pieces(depth, side) for side in (tile.shapes[1][1], tile.shapes[1][-1]))
    loaded_bytes = (shared + count * own) * depth * bits / 8
    cycles = shared * depth * own * bits / _CUBE_BITS_PER_CYCLE / loads_b
    return TaskTraffic(loads_a + count * loads_b, 1, loaded_bytes + shared * own * _SUM_BYTES, cycles)
