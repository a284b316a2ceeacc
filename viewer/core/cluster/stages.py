"""A pipeline's stages: their bubbles, and what shifting work between them would do to each."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import permutations
from statistics import median_low
from typing import NamedTuple

import numpy as np

from viewer.core import units
from viewer.core.cluster.cluster import Cluster, once_per_cluster
from viewer.core.cluster.figures import RankFigure
from viewer.core.errors import RefusalError
from viewer.core.messages import Message
from viewer.core.model.arrays import Floats, Ints, groups, mask_of, sum_by
from viewer.core.model.communication import PassTimes

_ALIKE = 0.02
"""Loads that differ by less than this share are equal, but for noise."""
_LAYERS_ALIKE = 1.5


@dataclass(frozen=True, eq=False)
class Stage:
    """One stage of a pipeline. Its times are in the mean step, and NaN where they are unknown."""

    number: int
    members: Ints
    step_ns: float
    computing_ns: float
    bubble_ns: float
    """Its wait for other stages. It is an estimate: all of that wait that the exposed communication has room for."""
    layers: int | None
    load_ns: float
    """Its forward and backward passes, with their launches and collectives. With no timeline, its computing."""
    layer_ns: float
    """One layer's part of that. Where its own layers are unknown, another stage's stand in."""


class LayerMove(NamedTuple):
    source: int
    target: int
    layers: int


def _is_pipeline(cluster: Cluster) -> bool:
    """Also where the ranks of only one stage are open, if their groups say so."""
    has_group = any(group.role == "pp" and len(group.ranks) > 1 for group in cluster.records[0].communication.groups)
    return has_group or bool(cluster.stage.max() > 0)


@once_per_cluster
def pipeline_stages(cluster: Cluster) -> Sequence[Stage]:
    """Those that have an open rank, in order. A job that is no pipeline has none."""
    if not _is_pipeline(cluster):
        return []
    figures, bubbles_ns = cluster.figures, _bubbles_ns(cluster)
    computing_ns = figures.mean_ns(RankFigure.COMPUTING)
    step_ns = computing_ns + figures.mean_ns(RankFigure.EXPOSED) + figures.mean_ns(RankFigure.FREE)
    stages = []
    for number, members in groups(cluster.stage):
        passes = _usual([found for member in members if (found := cluster.records[member].passes)])
        step, computing, bubble = (_mean(times_ns[members]) for times_ns in (step_ns, computing_ns, bubbles_ns))
        layers = (passes.layers, passes.total_ns, passes.layer_ns) if passes else (None, np.nan, np.nan)
        stages.append(Stage(number, members, step, computing, bubble, *layers))
    return _with_loads_filled_in(stages)


def _bubbles_ns(cluster: Cluster) -> Floats:
    """By member: its waits in sends and receives, and wherever a rank of another stage came last."""
    matched, waits, count = cluster.matched, cluster.waits, len(cluster.records)
    stage = cluster.stage[matched.member]
    is_bubble = matched.rows.is_pair | ((stage[matched.last] != stage) & ~waits.is_for_absent)
    waited_ns = sum_by(matched.member, waits.wait_ns * is_bubble, count) / cluster.figures.step_counts
    is_known = mask_of(matched.member[is_bubble & waits.is_seen], count)
    return np.where(is_known, np.fmin(waited_ns, cluster.figures.mean_ns(RankFigure.EXPOSED)), np.nan)


def _mean(values: Floats) -> float:
    return float(known.mean()) if len(known := values[~np.isnan(values)]) else np.nan


def _usual(passes: Sequence[PassTimes]) -> PassTimes | None:
    """So that one slow rank does not make its stage look heavy."""
    return median_low(passes) if passes else None


def _with_loads_filled_in(stages: list[Stage]) -> list[Stage]:
    """A stage with no layers is taken to be like the one with most, in which they are found most surely.

    So is one whose layers are far longer or shorter than that one's, and few: those repeats are something else.
    """
    known = [stage for stage in stages if stage.layers and stage.computing_ns > 0]
    if not known:
        return [replace(stage, load_ns=stage.computing_ns) for stage in stages]
    model = max(known, key=lambda stage: stage.layers or 0)

    def filled_in(stage: Stage) -> Stage:
        if stage.layers is None:
            load_ns = stage.computing_ns * model.load_ns / model.computing_ns
            return replace(stage, load_ns=load_ns, layer_ns=model.layer_ns)
        if stage.layers <= 2 and not 1 / _LAYERS_ALIKE < stage.layer_ns / max(model.layer_ns, 1) < _LAYERS_ALIKE:
            return replace(stage, layers=None, layer_ns=model.layer_ns)
        return stage

    return list(map(filled_in, stages))


def evening_factors(stages: Sequence[Stage]) -> dict[int, float]:
    """By stage: how many times as long it would take if all had the same load."""
    loads_ns = {stage.number: stage.load_ns for stage in _comparable(stages)}
    mean_ns = sum(loads_ns.values()) / len(loads_ns)
    return {number: mean_ns / load_ns for number, load_ns in loads_ns.items()}


def moving_factors(stages: Sequence[Stage], moves: Sequence[LayerMove]) -> dict[int, float]:
    """By stage: how many times as long it would take after these moves."""
    by_number, gained = {stage.number: stage for stage in _comparable(stages)}, dict[int, int]()
    for move in moves:
        if move.source == move.target or not (move.layers >= 1 and move.layers % 1 == 0):
            raise RefusalError(Message("a move takes two different stages, and a whole number of layers from 1 up"))
        for number, layers in ((move.source, -move.layers), (move.target, move.layers)):
            if number not in by_number:
                known = units.listed(list(map(str, by_number)))
                raise RefusalError(Message("it has no stage {number}; it has {stages}", number=number, stages=known))
            gained[number] = gained.get(number, 0) + layers
    factors = {}
    for number, layers in gained.items():
        stage = by_number[number]
        if np.isnan(stage.layer_ns):
            raise RefusalError(Message("no layers were found in any stage; that takes a rank's kernels"))
        if -layers > _layers_to_give(stage):
            cause = Message(
                "stage {number} cannot give up more than {count:,} layer",
                "stage {number} cannot give up more than {count:,} layers",
                number=number,
                count=_layers_to_give(stage),
            )
            raise RefusalError(cause)
        factors[number] = max(0.0, 1 + layers * stage.layer_ns / stage.load_ns)
    return factors


def _comparable(stages: Sequence[Stage]) -> list[Stage]:
    if len(timed := [stage for stage in stages if stage.load_ns > 0]) < 2:
        raise RefusalError(Message("it is no pipeline with the times of two or more stages"))
    return timed


def _layers_to_give(stage: Stage) -> int:
    return int(stage.load_ns // stage.layer_ns) if stage.layers is None else stage.layers


def promising_moves(stages: Sequence[Stage]) -> list[LayerMove]:
    """The moves off the heaviest stage that lighten the pipeline, best first. Of equals, the shortest and smallest.

    The pace is set by the heaviest stage, and where two are as heavy, no one move helps.
    """
    stages = [stage for stage in stages if stage.load_ns > 0 and stage.layer_ns > 0]
    longest_ns, found = max((stage.load_ns for stage in stages), default=0), []
    for source, target in permutations(stages, 2):
        if source.load_ns < longest_ns:
            continue
        others_ns = max((stage.load_ns for stage in stages if stage not in (source, target)), default=0)
        for layers in range(1, _layers_to_give(source) + (source.layers is not None and source is stages[-1])):
            loads_ns = source.load_ns - layers * source.layer_ns, target.load_ns + layers * target.layer_ns
            if (share := max(*loads_ns, others_ns) / longest_ns) < 1 - _ALIKE:
                found.append((share, LayerMove(source.number, target.number, layers)))
    least = min((share for share, _move in found), default=0)

    def order(share: float, move: LayerMove) -> tuple[float, int, int]:
        return max(share, least + _ALIKE), abs(move.source - move.target), move.layers

    found.sort(key=lambda entry: order(*entry))
    return [move for _share, move in found]
