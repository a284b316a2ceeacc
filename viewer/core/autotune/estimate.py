"""A rough time for any point of the space, from how each tile call's tasks went in the captures so far."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from math import prod
from typing import NamedTuple

import numpy as np

from viewer.core.analysis.tiling.options import CUBE_L1_REUSE, CUBE_NBUFFER, VEC_NBUFFER
from viewer.core.analysis.tiling.settings import TileSetting
from viewer.core.autotune.readings import BaseReading, Load
from viewer.core.autotune.space import Space, merge_count
from viewer.core.autotune.surrogate import Features, GaussianProcess
from viewer.core.autotune.tile_values import as_tile, loaded_sides, parts
from viewer.core.autotune.trial import Setting, SettingKind
from viewer.core.model.arrays import Floats, Ints
from viewer.core.model.program import Tile

_DISPATCH_NS = 100
"""What one more task adds to a run, as all of them queue for the schedulers."""
_FIXED_COST_BYTES = 65_536
"""Starting a piece of work costs about as much as moving this much."""
_SPILL_FACTOR, _CUT_REDUCTION_FACTOR = 2.5, 1.5
"""How much more work there is if a tile spills, and if a reduction's partial results must be combined."""
_SELF_MERGED_TASKS = 48
"""Left to itself, PyPTO merges cube tiles for as long as a loop step keeps this many tasks."""


class TileCost(NamedTuple):
    """What a tile implies, before any trial."""

    tiles: float
    step_tiles: float
    """Those of one loop step, which are all that can be merged."""
    work: float
    """In no unit: only its ratio to another tile's is used."""


class StageEstimate:
    """One tile call's tasks. Arithmetic guesses their number and time, and the captures correct the guess."""

    def __init__(
        self, space: Space, place: int, tiling: TileSetting, cores: int, points: Ints, loads: Sequence[Load]
    ) -> None:
        self.place, self._space, self._cores = place, space, cores
        dimension = space.dimensions[place]
        setting = dimension.setting
        costs = [_cost(tiling, as_tile(setting, value)) for value in dimension.values]
        self._tiles, self._step_tiles, self._work = np.transpose(costs)
        names = (CUBE_L1_REUSE, CUBE_NBUFFER) if tiling.is_cube else (VEC_NBUFFER,)
        self.options = {
            other: np.array([merge_count(value) for value in option.values])
            for other, option in enumerate(space.dimensions)
            if option.setting.kind is SettingKind.PASS_OPTION
            and option.setting.name in names
            and option.setting.kernel == setting.kernel
        }
        """The count that each value holds, for each dimension that merges these tasks."""
        features, (tasks, work) = self._features(points), self._by_arithmetic(points)
        self._task_error = GaussianProcess(features, np.log(np.array([load.tasks for load in loads]) / tasks))
        self._busy_error = GaussianProcess(features, np.log(np.array([load.busy_ns for load in loads]) / work))

    def coordinates(self, points: Ints) -> Floats:
        """The tile, and how much of each merge takes effect. Counts that come to the same are as good as one point."""
        tile = self._space.dimensions[self.place].coordinates[points[:, self.place]]
        is_many = self._step_tiles[points[:, self.place]] > _SELF_MERGED_TASKS
        is_left_to_pypto = [is_many & (counts[points[:, option]] == 0) for option, counts in self.options.items()]
        return np.column_stack([tile, *np.log2(self._merges(points)), *np.multiply(is_left_to_pypto, 0.5)])

    def time_ns(self, points: Ints) -> Floats:
        """The waves of tasks that the cores run, and their dispatch."""
        features, (tasks, work) = self._features(points), self._by_arithmetic(points)
        tasks = (tasks * np.exp(self._task_error.mean(features))).round().clip(min=1)
        busy_ns = work * np.exp(self._busy_error.mean(features))
        time_ns: Floats = np.ceil(tasks / self._cores) * busy_ns / tasks + _DISPATCH_NS * tasks
        return time_ns

    def _features(self, points: Ints) -> list[Features]:
        variables = [
            dimension.coordinates[points[:, place]]
            for place, dimension in enumerate(self._space.dimensions)
            if dimension.setting.kind is SettingKind.VARIABLE
        ]
        return [Features(np.column_stack([self.coordinates(points), *variables]))]

    def _merges(self, points: Ints) -> list[Floats]:
        """For each option, how many tiles it makes into one task."""
        left, merges = self._step_tiles[points[:, self.place]], []
        for option, counts in self.options.items():
            merges_itself = self._space.dimensions[option].setting.name == CUBE_L1_REUSE
            count = counts[points[:, option]]
            count_if_unset = (left // _SELF_MERGED_TASKS).clip(min=1) if merges_itself else 1
            after = np.ceil(left / np.where(count, count, count_if_unset))
            merges.append(left / after)
            left = after
        return merges

    def _by_arithmetic(self, points: Ints) -> tuple[Floats, Floats]:
        """The number of tasks, and their work. Merged tiles are taken to share half of theirs."""
        tile, merged = points[:, self.place], np.prod(self._merges(points), axis=0)
        return self._tiles[tile] / merged, self._work[tile] * (1 + 1 / merged) / 2


class Estimate:
    """The sum of the stages' times. It ignores how they overlap, so it ranks points better than it times them."""

    def __init__(self, space: Space, base: BaseReading, points: Ints, loads: Sequence[Mapping[Setting, Load]]) -> None:
        self._stages = []
        for place, dimension in enumerate(space.dimensions):
            call = dimension.setting
            if seen := {row: by_call[call] for row, by_call in enumerate(loads) if call in by_call}:
                tiling, cores = base.tilings[call], base.cores[call]
                self._stages.append(StageEstimate(space, place, tiling, cores, points[list(seen)], list(seen.values())))
        self._space = space

    def log_time(self, points: Ints) -> Floats:
        """All zero for a command without tile calls."""
        log_time: Floats = np.log(sum((stage.time_ns(points) for stage in self._stages), np.ones(len(points))))
        return log_time

    def weights(self, point: Ints) -> Floats:
        """How much each dimension is likely to matter near this point. A tile call's follows its time."""
        weights = np.ones(len(self._space.dimensions))
        times_ns = np.array([stage.time_ns(point[None])[0] for stage in self._stages])
        weights[[stage.place for stage in self._stages]] = times_ns / times_ns.max(initial=1)
        return weights

    def features(self, points: Ints, weights: Floats) -> list[Features]:
        """A group for each stage, with its merges, and one for each other dimension that varies."""
        groups = [Features(stage.coordinates(points), weights[stage.place]) for stage in self._stages]
        covered = {place for stage in self._stages for place in (stage.place, *stage.options)}
        return groups + [
            Features(dimension.coordinates[points[:, place]])
            for place, dimension in enumerate(self._space.dimensions)
            if place not in covered and len(dimension.values) > 1
        ]


@lru_cache(maxsize=2**17)
def _cost(tiling: TileSetting, tile: Tile) -> TileCost:
    sides = [min(side, whole) for side, whole in zip(loaded_sides(tile), tiling.extent, strict=False)]
    cuts = parts(tiling, sides)
    if tile.is_cube:
        step_tiles, elements = cuts[0] * cuts[2], (sides[0] + sides[2]) * sides[1]
    else:
        step_tiles, elements = prod(cuts), prod(sides)
    tiles = tiling.tile_count_with(tile)
    pieces = tiles * prod(cuts) / step_tiles
    work = pieces * (_FIXED_COST_BYTES + elements * tiling.element_bits / 8)
    if any(count > 1 and axis in tiling.reduced_axes for axis, count in enumerate(cuts)):
        work *= _CUT_REDUCTION_FACTOR
    return TileCost(tiles, step_tiles, work * (_SPILL_FACTOR if tiling.fit(tile).spills else 1))
