"""Prices shifting work between a pipeline's stages."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from viewer.core.cluster.cluster import Cluster
from viewer.core.cluster.stages import LayerMove, evening_factors, moving_factors, pipeline_stages, promising_moves
from viewer.core.errors import RefusalError
from viewer.core.job_replay.job_network import JobNetwork
from viewer.core.messages import Message
from viewer.core.model.arrays import max_by, min_by
from viewer.core.model.rank_paths import RankPaths
from viewer.core.whatif.changes import EvenStages, MoveLayers
from viewer.core.whatif.scenario import Change

_MOST_MOVES_REPLAYED = 6
_NEGLIGIBLE_SHARE = 0.005
"""Of the job's span. A move that gains no more than this over a simpler one is not preferred."""


class PricedMove(NamedTuple):
    move: LayerMove
    saving_ns: int


def stage_factors(cluster: Cluster, changes: Sequence[Change]) -> dict[int, float]:
    """By stage: how many times as long these changes make it take. Empty if none of them shifts work."""
    moves = [LayerMove(one.from_stage, one.to_stage, one.count) for one in changes if isinstance(one, MoveLayers)]
    if any(isinstance(change, EvenStages) for change in changes):
        if moves:
            raise RefusalError(Message("the stages can be evened out, or layers moved, but not both"))
        return evening_factors(pipeline_stages(cluster))
    return moving_factors(pipeline_stages(cluster), moves) if moves else {}


def has_whole_pipelines(cluster: Cluster) -> bool:
    """Then any rank that is absent is of a stage that is open, and a shift of work changes it too."""
    return bool(cluster.matched.is_matched[cluster.matched.rows.is_pair].all())


def restaged(
    network: JobNetwork, factors: Mapping[int, float], changed: Mapping[int, RankPaths] | None = None
) -> dict[int, RankPaths]:
    """The paths, or the `changed` ones, with all that each stage does taking its factor times as long.

    Launches, the optimizer and the collectives within a stage follow its layers. What passes between stages stays.
    """
    cluster, paths = network.cluster, dict(changed or {})
    matched, stage = cluster.matched, cluster.stage[cluster.matched.member]
    keys = int(matched.key.max(initial=0)) + 1
    is_within = (min_by(matched.key, stage, keys) == max_by(matched.key, stage, keys))[matched.key]
    is_within &= ~matched.rows.is_pair
    for member, number in enumerate(cluster.stage.tolist()):
        if (factor := factors.get(number, 1)) != 1:
            rows = slice(*network.first_row[member : member + 2])
            scaled = paths.get(member, network.ranks[member]).scaled(factor, factor, factor)
            paths[member] = scaled.with_transfers(np.where(is_within[rows], factor, 1))
    return paths


def best_move(network: JobNetwork) -> PricedMove | None:
    """The move of layers that gains most. None if none gains, or no layers are known."""
    stages, best = pipeline_stages(network.cluster), None
    for move in promising_moves(stages)[:_MOST_MOVES_REPLAYED]:
        saving_ns = _saving_ns(network, moving_factors(stages, [move]))
        if saving_ns > (best.saving_ns if best else 0) + _NEGLIGIBLE_SHARE * network.measured.span_ns:
            best = PricedMove(move, saving_ns)
    return best


def _saving_ns(network: JobNetwork, factors: Mapping[int, float]) -> int:
    replay = network.replay(restaged(network, factors), absent_keep_pace=has_whole_pipelines(network.cluster))
    return network.measured.span_ns - replay.span_ns
