"""The best tile for each setting, and the best merge counts, by the cost model."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from functools import partial
from math import log2, prod

import numpy as np

from viewer.core.advice.graphs.cores import SMALL_NS
from viewer.core.advice.graphs.retiling.candidates import in_step, tiles_to_try
from viewer.core.advice.graphs.retiling.costs import CostModel, StageCost, Tuning
from viewer.core.advice.graphs.retiling.stages import TileStage, tile_stages
from viewer.core.advice.rule import AdviceContext, Margin
from viewer.core.analysis.tiling.options import CUBE_L1_REUSE, VEC_NBUFFER
from viewer.core.analysis.tiling.settings import TileSetting
from viewer.core.model.arrays import Flags
from viewer.core.model.program import Tile
from viewer.core.progress import checkpoint

MERGE_OPTIONS = {True: CUBE_L1_REUSE, False: VEC_NBUFFER}
"""By whether they are for the cube."""
_MOST_SETTINGS = 6
_MERGE_COUNTS = (1, 2, 3, 4, 6, 8, 12, 16)
_AS_GOOD = 0.03
"""The model cannot tell apart times that are this close, so the smaller change is taken."""
_WORTH_AN_EDIT = 0.1
"""Of the time that is left."""
_ERROR_OF_SAVING, _ERROR_OF_TIME = 1.2, 0.2
"""A factor on the saving, and a share of the new time. benchmarks/advice_tally.py counts how often they hold."""


class Symptom(Enum):
    """What a change mends. Each is one rule's."""

    SPILLS = auto()
    IDLE_CORES = auto()
    SHORT_TASKS = auto()
    SMALL_LOADS = auto()
    REPEATED_LOADS = auto()


@dataclass(frozen=True, eq=False)
class Retile:
    tuning: Tuning
    costs: Mapping[TileStage, StageCost]
    model: CostModel
    saving_ns: float

    @property
    def stage(self) -> TileStage:
        """The one that gains most, of those that the change is made to."""
        tuning = self.tuning
        own = (stage for stage in self.costs if stage.setting in tuning.tiles or stage.is_cube in tuning.merges)
        return max(own, key=lambda stage: self.model.saving_ns({stage: self.costs[stage]}))

    @property
    def before(self) -> StageCost:
        return self.model.today[self.stage]

    @property
    def after(self) -> StageCost:
        return self.costs[self.stage]

    @property
    def time_ns(self) -> float:
        """What is left of the changed stages' part of the run."""
        return sum(self.model.weight_ns[stage] for stage in self.costs) - self.saving_ns

    @property
    def margin(self) -> Margin:
        """It is wider if the loop body has other stages, which may hide the gain or share in it."""
        bodies, weight_ns = {stage.body for stage in self.costs}, self.model.weight_ns
        others_ns = sum(weight_ns[stage] for stage in weight_ns if stage.body in bodies and stage not in self.costs)
        others = others_ns / max(1, others_ns + sum(weight_ns[stage] for stage in self.costs))
        return Margin(_ERROR_OF_SAVING + others, round(_ERROR_OF_TIME * self.time_ns))

    @property
    def is_sure_to_gain(self) -> bool:
        return self.margin.around(round(self.saving_ns))[0] > 0

    @property
    def symptom(self) -> Symptom:
        before, after = self.before, self.after
        if any(setting.spills for setting in self.tuning.tiles):
            return Symptom.SPILLS
        ready, cores = self.stage.ready_together, self.stage.cores
        if after.tasks > before.tasks and (ready < cores or (ready % cores and before.task_ns >= SMALL_NS)):
            return Symptom.IDLE_CORES
        if self._gains_most_by_its_last_wave:
            return Symptom.IDLE_CORES
        if self.tuning.merges:
            return Symptom.REPEATED_LOADS if self.stage.is_cube else Symptom.SHORT_TASKS
        if before.task_ns < SMALL_NS and after.tasks < before.tasks:
            return Symptom.SHORT_TASKS
        return Symptom.SMALL_LOADS

    @property
    def _gains_most_by_its_last_wave(self) -> bool:
        """The cores are used more evenly, which counts for more than any work that is spared."""
        before, after, ready, cores = self.before, self.after, self.stage.ready_together, self.stage.cores
        work = after.tasks * after.task_ns / (before.tasks * before.task_ns)
        waves_per_task = after.waves * before.tasks / (before.waves * after.tasks)
        return ready > cores and 0 < ready % cores < cores / 2 and waves_per_task < min(1, work)


def cost_model(context: AdviceContext) -> CostModel:
    stages = tile_stages(context.analyses, context.tile_settings)
    set_merges = {}
    for is_cube, option in MERGE_OPTIONS.items():
        near = next((stage.line.source for stage in stages if stage.is_cube == is_cube), "")
        value = use.value if (use := context.source.option(near, option)) else None
        counts = value if isinstance(value, dict) else {}
        count = counts.get(-1, counts.get("DEFAULT"))
        if isinstance(count, int) and count > 0 and set(counts) <= {-2, -1, "DEFAULT"}:
            set_merges[is_cube] = count
    return CostModel(context.analyses, stages, set_merges)


def is_modelled(context: AdviceContext) -> Flags:
    """The tasks whose tiles the model knows. Advice on them comes with a value, or not at all."""
    known = np.zeros(len(context.part.tasks), np.bool_)
    for stage in context.once(cost_model).stages:
        known[stage.tasks] = True
    return known


def retiles(context: AdviceContext) -> list[Retile]:
    """The single changes that should gain even if the model errs by as much as it usually does."""
    model = context.once(cost_model)
    found = [_best(model, tunings) for tunings in context.once(_new_tiles_by_setting).values()]
    found += [_best(model, _new_merges(model.stages, is_cube)) for is_cube in MERGE_OPTIONS]
    return [retile for retile in found if retile]


def joint_retile(context: AdviceContext) -> Retile | None:
    """New tiles for several settings, if that gains more than for one. Each is chosen given those before it."""
    model, choices = context.once(cost_model), context.once(_new_tiles_by_setting)
    singles = (retile for retile in context.once(retiles) if retile.tuning.tiles)
    if (first := max(singles, key=lambda retile: retile.saving_ns, default=None)) is None:
        return None
    joint = first
    for setting, tunings in choices.items():
        if setting not in joint.tuning.tiles and (both := _best(model, [joint.tuning | own for own in tunings])):
            joint = both if both.saving_ns - joint.saving_ns > _WORTH_AN_EDIT * both.time_ns else joint
    return None if joint is first else joint


def _new_tiles_by_setting(context: AdviceContext) -> dict[TileSetting, list[Tuning]]:
    """For the settings that the run waits for most. Of those that change in step, only the first is listed."""
    model, weight_ns = context.once(cost_model), Counter[TileSetting]()
    for stage in model.stages:
        weight_ns[stage.setting] += round(model.weight_ns[stage])
    found: dict[TileSetting, list[Tuning]] = {}
    for setting, _weight_ns in (+weight_ns).most_common(_MOST_SETTINGS):
        if found.keys().isdisjoint(_fused_with(model.stages, setting)):
            found[setting] = list(_new_tiles(model.stages, setting))
    return found


def with_whole_rows(context: AdviceContext, producer: int, consumer: int) -> Retile | None:
    """The best tile that gives a producer whole rows, if its consumer needs those, and no other advice has it."""
    model = context.once(cost_model)
    before, after = (next((own for own in model.stages if task in own.tasks), None) for task in (producer, consumer))
    if before is None or after is None or not after.reduced_axes or before.setting.spills:
        return None
    setting, columns = before.setting, before.line.extent[-1]
    tunings = context.once(_new_tiles_by_setting).get(setting, []) if setting.sides[-1] < columns else []
    found = _best(model, [tuning for tuning in tunings if tuning.tile_of(before).sides[-1] >= columns])
    return found if found and all(found.tuning != retile.tuning for retile in context.once(retiles)) else None


def _best(model: CostModel, tunings: Iterable[Tuning]) -> Retile | None:
    sure = []
    for tuning in tunings:
        checkpoint()
        costs = model.changed(tuning)
        retile = Retile(tuning, costs, model, model.saving_ns(costs))
        if retile.is_sure_to_gain and all(_fits_merged(stage, tuning, cost) for stage, cost in costs.items()):
            sure.append(retile)
    if not sure:
        return None
    best = max(sure, key=lambda retile: retile.saving_ns)
    least_ns = best.saving_ns - _AS_GOOD * max(0, best.time_ns)
    return min((retile for retile in sure if retile.saving_ns >= least_ns), key=_distance)


def _distance(retile: Retile) -> tuple[float, ...]:
    """How far it is from today's. Of equals, the one with the longest rows copies fastest."""
    pairs = [
        pair for setting, tile in retile.tuning.tiles.items() for pair in zip(setting.sides, tile.sides, strict=True)
    ]
    steps = round(sum(abs(log2(new / old)) for old, new in pairs), 6)
    return steps, *(-new for _old, new in reversed(pairs)), -retile.saving_ns


def _fits_merged(stage: TileStage, tuning: Tuning, cost: StageCost) -> bool:
    """Merged cube tiles keep all of the operand that they share in L1, beside a piece of the other."""
    if not stage.is_cube or cost.merged == 1:
        return True
    tile, uses = tuning.tile_of(stage), (use for leaf in stage.line.leaves for use in leaf.buffers)
    (shared, own), depth = stage.shared_and_own(tile.sides), stage.line.extent[1]
    needed_bytes = (shared * depth + own * min(depth, tile.shapes[1][-1])) * stage.setting.element_bits // 8
    return all(needed_bytes <= use.capacity_bytes for use in uses if use.buffer == "L1" and use.capacity_bytes)


def _fused_with(stages: Sequence[TileStage], setting: TileSetting) -> list[TileSetting]:
    """It is among them."""
    return list(dict.fromkeys(other for stage in stages if setting in stage.settings for other in stage.settings))


def _new_tiles(stages: Sequence[TileStage], setting: TileSetting) -> Iterator[Tuning]:
    fused = _fused_with(stages, setting)
    spills = any(other.spills for other in fused)
    for tile in tiles_to_try(setting):
        if tile == setting.tile or (spills and _volume(setting, tile) > _volume(setting, setting.tile)):
            continue
        tiles = dict(zip(fused, map(partial(in_step, setting, tile), fused), strict=True))
        changed = {other: own for other, own in tiles.items() if own and own != other.tile}
        if all(tiles.values()) and all(other.fit(own).fits for other, own in changed.items() if other is not setting):
            yield Tuning(changed)


def _volume(setting: TileSetting, tile: Tile) -> int:
    return prod(map(min, (shape[-1] for shape in tile.shapes) if tile.is_cube else tile.sides, setting.extent))


def _new_merges(stages: Sequence[TileStage], is_cube: bool) -> Iterator[Tuning]:
    own = [stage for stage in stages if stage.is_cube == is_cube]
    # Merging vector tiles that have neighbours would tie tasks to more of those, which the model does not follow.
    if own and not any(stage.setting.spills or stage.chain or not (is_cube or stage.is_alone) for stage in own):
        yield from (Tuning(merges={is_cube: count}) for count in _MERGE_COUNTS)
