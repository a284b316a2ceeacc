"""What ails a job apart from slow ranks: a long wait for an absent rank, or stages that differ."""

import numpy as np

from viewer.core.cluster.cluster import Cluster, Peer
from viewer.core.cluster.figures import RankFigure

_IMBALANCE, _NOTABLE_SHARE = 1.1, 0.05


def longest_step_ns(cluster: Cluster) -> float:
    step_ns = sum(
        cluster.figures.mean_ns(figure) for figure in (RankFigure.COMPUTING, RankFigure.EXPOSED, RankFigure.FREE)
    )
    return float(np.nan_to_num(step_ns).max())


def notable_wait_for_absent(cluster: Cluster) -> tuple[Peer, float] | None:
    longest = cluster.longest_wait_for_absent()
    return longest if longest and longest[1] > _NOTABLE_SHARE * longest_step_ns(cluster) else None


def imbalanced_stages(cluster: Cluster) -> tuple[int, int] | None:
    """The stages that compute most and least, if they differ enough to matter."""
    by_stage = cluster.computing_by_stage_ns
    if by_stage and max(by_stage.values()) > _IMBALANCE * min(by_stage.values()):
        return max(by_stage, key=by_stage.__getitem__), min(by_stage, key=by_stage.__getitem__)
    return None


def has_a_fault(cluster: Cluster) -> bool:
    """Whether some ranks hold up the others."""
    return bool(
        cluster.slow or cluster.busier or cluster.fast or imbalanced_stages(cluster) or notable_wait_for_absent(cluster)
    )
